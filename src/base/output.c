#include "base/output.h"

#include "base/file.h"
#include "base/path.h"
#include "base/threads.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 256 << 10,
    WRITE_STEP = 16 << 20,
    ROWS_IN_PIECE = 8192,
    PIECES_IN_BATCH = 32
};

/* Fails the job, unless the errno value is 0. */
static bool check(mwi_output *output, const mwi_output_file *file, int error_number) {
    if (error_number == 0) {
        return true;
    }
    mwi_file_problem problem;
    mwi_file_set_system_problem(&problem, error_number);
    const char *subject = output->job->subject;
    output->job->subject = file->path;
    mwi_set_error(output->job, MW_ERROR_IO, "cannot be written: %s",
                  error_number == ENOENT ? "its folder does not exist" : problem.reason);
    output->job->subject = subject;
    return false;
}

static void write_through(mwi_output *output, mwi_output_file *file, const char *bytes,
                          size_t size) {
    while (size > 0 && mwi_progress(output->job, "writing", file->written, file->expected)) {
        const ssize_t done = write(file->draft.descriptor, bytes, mwi_min(size, WRITE_STEP));
        if (done >= 0) {
            bytes += done;
            size -= (size_t)done;
            file->written += (size_t)done;
        } else if (errno != EINTR) {
            check(output, file, errno);
        }
    }
}

static void flush_buffer(mwi_output *output, mwi_output_file *file) {
    write_through(output, file, file->buffered.bytes.items, file->buffered.bytes.count);
    file->buffered.bytes.count = 0;
}

static mwi_output_file *last_file(const mwi_output *output) {
    return output->files.count > 0 ? &output->files.items[output->files.count - 1] : NULL;
}

static bool is_on_disk(const mwi_output_file *file) {
    return file->draft.target != NULL;
}

static void finish_last_file(mwi_output *output) {
    mwi_output_file *file = last_file(output);
    if (file == NULL || !is_on_disk(file)) {
        return;
    }
    flush_buffer(output, file);
    mwi_text_free(&file->buffered);
    if (mwi_ok(output->job)) {
        check(output, file, mwi_draft_set_aside(&file->draft));
    }
}

/* A link stays a link: the file that it leads to is the one replaced. */
static bool follow_link(mwi_output *output, mwi_output_file *file) {
    struct stat facts;
    char resolved[PATH_MAX];
    const bool is_link = lstat(file->path, &facts) == 0 && S_ISLNK(facts.st_mode);
    if (!is_link || stat(file->path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        realpath(file->path, resolved) == NULL) {
        return true;
    }
    char *target = mwi_copy_string(output->job, resolved, strlen(resolved));
    if (target != NULL) {
        mwi_free(output->job->ctx, file->path);
        file->path = target;
    }
    return target != NULL;
}

static bool open_on_disk(mwi_output *output, mwi_output_file *file) {
    const unsigned serial = (unsigned)output->files.count;
    return follow_link(output, file) &&
           check(output, file, mwi_draft_open(&file->draft, file->path, file->expected, serial));
}

mwi_output mwi_output_begin(mwi_job *job, const char *path) {
    return (mwi_output){.job = job, .path = path};
}

static bool is_protected(mwi_job *job, const char *path) {
    const mw_context_opts *opts = &job->ctx->opts;
    return opts->is_protected != NULL && mwi_stamp_of(job, path).regular &&
           mwi_occupant_of(job, path) != MWI_OCCUPANT_NONE && opts->is_protected(opts->user, path);
}

bool mwi_output_must_spare(const mwi_output *output, const char *path) {
    return mwi_inputs_find(output->job, output->inputs, path) != MWI_INPUT_NONE ||
           is_protected(output->job, path);
}

static void check_main_target(mwi_output *output) {
    mwi_job *job = output->job;
    if (mwi_inputs_find(job, output->inputs, output->path) == MWI_INPUT_OTHER ||
        is_protected(job, output->path)) {
        const char *subject = job->subject;
        job->subject = output->path;
        mwi_set_error(job, MW_ERROR_DENIED,
                      "cannot be written: that would overwrite an input; choose another name");
        job->subject = subject;
    }
}

void mwi_output_watch(mwi_output *output, const char *path) {
    const mwi_stamp stamp = mwi_stamp_of(output->job, path);
    mwi_watched_file *watched = MWI_PUSH(output->job, &output->watched);
    if (watched != NULL) {
        *watched = (mwi_watched_file){path, stamp};
    }
}

bool mwi_output_open(mwi_output *output, const char *path, uint64_t size) {
    mwi_job *job = output->job;
    finish_last_file(output);
    if (path == NULL && output->path != NULL) {
        check_main_target(output);
    }
    mwi_output_file *file = mwi_job_flush(job) ? MWI_PUSH(job, &output->files) : NULL;
    if (file == NULL) {
        return false;
    }
    *file = (mwi_output_file){
        .buffered = mwi_text_begin(job), .draft = {.descriptor = -1}, .expected = size};
    path = path != NULL ? path : output->path;
    if (path != NULL) {
        file->path = mwi_copy_string(job, path, strlen(path));
    }
    if (file->path == NULL || job->ctx->opts.files.write != NULL) {
        return mwi_text_reserve(&file->buffered, size) != NULL && mwi_ok(job);
    }
    return open_on_disk(output, file);
}

void mwi_output_write(mwi_output *output, const void *bytes, size_t size) {
    mwi_output_file *file = last_file(output);
    if (file == NULL || !mwi_ok(output->job)) {
        return;
    }
    if (is_on_disk(file) && file->buffered.bytes.count + size > BUFFER_SIZE) {
        flush_buffer(output, file);
    }
    if (is_on_disk(file) && size > BUFFER_SIZE) {
        write_through(output, file, bytes, size);
    } else {
        mwi_text_add(&file->buffered, bytes, size);
    }
}

void mwi_output_drain(mwi_output *output, mwi_text *text) {
    mwi_output_write(output, text->bytes.items, text->bytes.count);
    text->bytes.count = 0;
}

typedef struct row_batch {
    mwi_row_formatter *format;
    const void *data;
    size_t first;
    size_t end;
    mwi_text pieces[PIECES_IN_BATCH];
} row_batch;

static bool format_piece(mwi_job *job, void *data, size_t index) {
    row_batch *batch = data;
    const size_t first = batch->first + index * ROWS_IN_PIECE;
    const size_t end = mwi_min(first + ROWS_IN_PIECE, batch->end);
    mwi_text text = batch->pieces[index]; /* a local copy, so that threads share no cache line */
    text.job = job;
    for (size_t row = first; row < end; row++) {
        batch->format(&text, batch->data, row);
    }
    batch->pieces[index] = text;
    return mwi_ok(job);
}

void mwi_output_rows(mwi_output *output, size_t count, mwi_row_formatter *format,
                     const void *data) {
    row_batch batch = {.format = format, .data = data};
    for (; batch.first < count && mwi_ok(output->job); batch.first = batch.end) {
        batch.end = mwi_min(batch.first + (size_t)ROWS_IN_PIECE * PIECES_IN_BATCH, count);
        const size_t pieces = (batch.end - batch.first + ROWS_IN_PIECE - 1) / ROWS_IN_PIECE;
        mwi_parallel_tasks(output->job, NULL, pieces, format_piece, &batch);
        for (size_t i = 0; i < pieces; i++) {
            mwi_output_drain(output, &batch.pieces[i]);
        }
    }
    for (size_t i = 0; i < PIECES_IN_BATCH; i++) {
        mwi_free(output->job->ctx, batch.pieces[i].bytes.items);
    }
}

static void put_in_place(mwi_output *output, mwi_output_file *file, mw_bytes *memory) {
    const mw_files *files = &output->job->ctx->opts.files;
    mwi_text *bytes = &file->buffered;
    if (file->path == NULL) {
        const size_t size = bytes->bytes.count;
        void *data = mwi_text_take(bytes);
        *memory = (mw_bytes){data, data != NULL ? size : 0};
    } else if (files->write != NULL) {
        if (!files->write(files->user, file->path, bytes->bytes.items, bytes->bytes.count)) {
            check(output, file, EIO);
        }
    } else {
        check(output, file, mwi_draft_replace_target(&file->draft));
    }
}

static bool may_go_on(void *job) {
    return mwi_progress(job, "writing", 1, 1);
}

static int lock_folder(mwi_job *job, const char *path) {
    char *folder = mwi_path_folder(job, path);
    const int lock = folder != NULL ? mwi_folder_lock(folder, may_go_on, job) : -1;
    mwi_free(job->ctx, folder);
    return lock;
}

/* What has gone into a pipe cannot be written again. */
static bool is_overtaken(const mwi_output *output) {
    const bool may_repeat = last_file(output)->draft.state != MWI_DRAFT_IN_PLACE;
    for (size_t i = 0; may_repeat && i < output->watched.count; i++) {
        const mwi_watched_file *watched = &output->watched.items[i];
        if (!mwi_same_stamp(watched->stamp, mwi_stamp_of(output->job, watched->path))) {
            return true;
        }
    }
    return false;
}

/* Returns how many files were put in place. */
static size_t put_all_in_place(mwi_output *output, mw_bytes *memory) {
    mwi_job *job = output->job;
    for (size_t i = 0; i < output->files.count && mwi_ok(job); i++) {
        mwi_output_file *file = &output->files.items[i];
        check(output, file, mwi_draft_close(&file->draft));
    }
    size_t placed = 0;
    while (placed < output->files.count && mwi_ok(job)) {
        put_in_place(output, &output->files.items[placed], memory);
        placed += mwi_ok(job);
    }
    return placed;
}

/* One rename is atomic. Several are not, so outputs with side files take turns. */
static size_t commit(mwi_output *output, mw_bytes *memory) {
    const bool takes_turn = mwi_ok(output->job) && !output->locked && output->watched.count > 0 &&
                            output->files.count > 0 && is_on_disk(last_file(output));
    const int lock = takes_turn ? lock_folder(output->job, output->path) : -1;
    output->overtaken = takes_turn && is_overtaken(output);
    const size_t placed = output->overtaken ? 0 : put_all_in_place(output, memory);
    mwi_folder_unlock(lock);
    return placed;
}

bool mwi_output_end(mwi_output *output, mw_bytes *memory) {
    mwi_job *job = output->job;
    finish_last_file(output);
    mwi_job_flush(job);
    may_go_on(job);
    const size_t placed = commit(output, memory);

    /* Those that took their names are told of even if a later one could not. */
    mwi_job teller = mwi_job_trial(job);
    for (size_t i = 0; i < output->files.count; i++) {
        mwi_output_file *file = &output->files.items[i];
        if (i < placed && file->path != NULL) {
            mwi_file_tell(&teller, file->path, MW_FILE_WRITTEN);
        }
        mwi_draft_discard(&file->draft);
        mwi_text_free(&file->buffered);
        mwi_free(job->ctx, file->path);
    }
    mwi_free(job->ctx, output->files.items);
    mwi_free(job->ctx, output->watched.items);
    mwi_arena_release(output->arena);
    return mwi_ok(job);
}

/* The second time it holds the lock throughout, so that there is no third. Its warnings have been
 * given already. */
static void save_again(mwi_job *job, const char *path, const mwi_input *inputs,
                       mwi_output_writer *write, void *data) {
    mwi_job again = mwi_job_trial(job);
    const int lock = lock_folder(&again, path);
    mwi_output output = {.job = &again, .path = path, .inputs = inputs, .locked = true};
    write(&output, data);
    mw_bytes unused = {0};
    mwi_output_end(&output, &unused);
    mwi_folder_unlock(lock);
    job->error = again.error;
    mwi_job_abandon(job, &again);
}

bool mwi_output_save(mwi_job *job, const char *path, mw_bytes *memory, const mwi_input *inputs,
                     mwi_output_writer *write, void *data) {
    mwi_output output = {.job = job, .path = path, .inputs = inputs};
    write(&output, data);
    if (mwi_output_end(&output, memory) && output.overtaken) {
        save_again(job, path, inputs, write, data);
    }
    return mwi_ok(job);
}

mw_status mw_bytes_save(mw_context *ctx, const void *data, size_t size, const char *path,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    if (path == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no path to save to");
        return mwi_job_end(&job, err);
    }
    mw_bytes unused = {0};
    mwi_output output = mwi_output_begin(&job, path);
    mwi_output_open(&output, NULL, size);
    mwi_output_write(&output, data, size);
    mwi_output_end(&output, &unused);
    return mwi_job_end(&job, err);
}
