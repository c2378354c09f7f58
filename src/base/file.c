#include "base/file.h"

#include "base/inputs.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/memory_files.h"
#include "base/path.h"
#include "base/sizes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_STEP = 32 << 20,
    SMALLEST_MAPPING = 64 << 10
};

void mwi_file_set_problem(mwi_file_problem *problem, mw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    problem->status = status;
    vsnprintf(problem->reason, sizeof problem->reason, format, arguments);
    va_end(arguments);
}

void mwi_file_set_system_problem(mwi_file_problem *problem, int error_number) {
    problem->status = MW_ERROR_IO;
    mwi_os_describe_error(error_number, problem->reason, sizeof problem->reason);
}

void mwi_file_tell(mwi_job *job, const char *path, mw_file_use use) {
    if (mwi_ok(job)) {
        mwi_inputs_note(job, path, use);
    }
    const mw_context_opts *opts = &job->ctx->opts;
    if (opts->on_file != NULL && mwi_ok(job)) {
        opts->on_file(opts->user, path, use);
    }
}

static bool within_limit(const mwi_job *job, uint64_t size, mwi_file_problem *problem) {
    const uint64_t limit = job->ctx->opts.max_file_bytes;
    if (size > limit) {
        mwi_file_set_problem(problem, MW_ERROR_LIMIT,
                             "it has %" PRIu64
                             " bytes, and the limit for a file is %" PRIu64 MWI_32_BIT_NOTE,
                             size, limit);
    }
    return size <= limit;
}

static mwi_blob *borrow(mwi_job *job, const char *path) {
    const mwi_memory_files *in_memory = mwi_memory_files_of(job->ctx);
    if (in_memory != NULL) {
        return mwi_memory_files_open(job, in_memory, path);
    }
    const mw_files *files = &job->ctx->opts.files;
    mw_bytes contents = {0};
    return files->read(files->user, path, &contents)
               ? mwi_blob_adopt(job, contents.data, contents.size, MWI_BLOB_LENT)
               : NULL;
}

static mwi_blob *read_by_callback(mwi_job *job, const char *path, mwi_file_problem *problem) {
    mwi_blob *blob = borrow(job, path);
    if (blob == NULL) {
        mwi_file_set_system_problem(problem, ENOENT);
        return NULL;
    }
    if (!within_limit(job, blob->size, problem)) {
        mwi_blob_release(blob);
        return NULL;
    }
    return blob;
}

/* `expected` is a guess: a pipe has no size, and a file may grow. */
static mwi_blob *read_to_end(mwi_job *job, int file, size_t expected, mwi_file_problem *problem) {
    MWI_LIST(char) bytes = {0};
    bool reading = MWI_RESERVE(job, &bytes, expected > 0 ? expected + 1 : SMALLEST_MAPPING);
    while (reading && mwi_progress(job, "reading", bytes.count, expected)) {
        const size_t room = mwi_min(bytes.capacity - bytes.count, READ_STEP);
        size_t got = 0;
        const int error = mwi_os_read(file, bytes.items + bytes.count, room, &got);
        if (error == 0 && got == 0) {
            return mwi_blob_adopt(job, bytes.items, bytes.count, MWI_BLOB_HEAP);
        }
        if (error != 0 && error != EINTR) {
            mwi_file_set_system_problem(problem, error);
            break;
        }
        bytes.count += got;
        reading = within_limit(job, bytes.count, problem) && MWI_RESERVE(job, &bytes, 1);
    }
    mwi_free(job->ctx, bytes.items);
    return NULL;
}

static mwi_blob *read_open_file(mwi_job *job, int file, mwi_stamp stamp, unsigned flags,
                                mwi_file_problem *problem) {
    if (stamp.folder || (!stamp.regular && !(flags & MWI_FILE_STREAMS))) {
        mwi_file_set_problem(problem, MW_ERROR_IO, "it is a %s, not a file",
                             stamp.folder ? "folder" : "device or a pipe");
        return NULL;
    }
    const uint64_t size = stamp.regular ? (uint64_t)stamp.size : 0;
    if ((flags & MWI_FILE_JSON) && size >= UINT32_MAX) {
        mwi_file_set_problem(problem, MW_ERROR_LIMIT,
                             "it has %" PRIu64 " bytes, and the limit for JSON is 4 GiB", size);
        return NULL;
    }
    const bool needs_no_limit = (flags & MWI_FILE_IN_PARTS) && size <= PTRDIFF_MAX;
    if (!needs_no_limit && !within_limit(job, size, problem)) {
        return NULL;
    }
    void *mapping =
        (flags & MWI_FILE_MAP) && size >= SMALLEST_MAPPING ? mwi_os_map(file, (size_t)size) : NULL;
    if (mapping != NULL) {
        return mwi_blob_adopt(job, mapping, (size_t)size, MWI_BLOB_MAPPED);
    }
    return within_limit(job, size, problem) ? read_to_end(job, file, (size_t)size, problem) : NULL;
}

mwi_blob *mwi_file_read(mwi_job *job, const char *path, unsigned flags, mwi_file_problem *problem) {
    mwi_file_set_problem(problem, MW_ERROR_IO, "it could not be read");
    if (job->ctx->opts.files.read != NULL) {
        return read_by_callback(job, path, problem);
    }

    /* Opening a pipe that a model names would otherwise wait for ever. */
    int file = -1;
    mwi_stamp stamp;
    const int error = mwi_os_open(path, flags & MWI_FILE_STREAMS, &file, &stamp);
    if (error != 0) {
        mwi_file_set_system_problem(problem, error);
        return NULL;
    }
    mwi_blob *blob = read_open_file(job, file, stamp, flags, problem);
    mwi_os_close(file);
    return blob;
}

static char *simplified(mwi_job *job, const char *path) {
    char *copy = mwi_copy_string(job, path, strlen(path));
    if (copy != NULL) {
        mwi_path_simplify(copy);
    }
    return copy;
}

/* Nothing exists above files in memory, so a path that leads there is missing, and not denied. */
static char *resolve_for_callbacks(mwi_job *job, const char *path, mwi_file_problem *problem) {
    char *simple = simplified(job, path);
    if (simple != NULL && mwi_memory_files_of(job->ctx) != NULL &&
        !mwi_path_is_within(simple, "")) {
        mwi_file_set_system_problem(problem, ENOENT);
        mwi_free(job->ctx, simple);
        return NULL;
    }
    return simple;
}

char *mwi_file_resolve(mwi_job *job, const char *path, mwi_file_problem *problem) {
    mwi_file_set_problem(problem, MW_ERROR_IO, "it could not be found");
    if (job->ctx->opts.files.read != NULL) {
        return resolve_for_callbacks(job, path, problem);
    }
    mwi_os_path resolved;
    const int error = mwi_os_resolve(path, &resolved);
    if (error != 0) {
        mwi_file_set_system_problem(problem, error);
        return NULL;
    }
    return mwi_copy_string(job, resolved.text, strlen(resolved.text));
}

mwi_stamp mwi_stamp_of(mwi_job *job, const char *path) {
    if (job->ctx->opts.files.write == NULL) {
        return mwi_os_stat(path);
    }
    char *simple = simplified(job, path);
    const uint64_t hash = simple != NULL ? mwi_hash_bytes(simple, strlen(simple)) : 0;
    const mwi_stamp stamp = {.identity.inode = hash, .regular = simple != NULL};
    mwi_free(job->ctx, simple);
    return stamp;
}

mwi_file_type mwi_file_type_at(const mwi_job *job, const char *path) {
    const mw_files *files = &job->ctx->opts.files;
    if (files->write != NULL) {
        mw_bytes contents = {0};
        const bool exists = files->read != NULL && files->read(files->user, path, &contents);
        if (exists && files->release != NULL) {
            files->release(files->user, contents);
        }
        return exists ? MWI_FILE_TYPE_REGULAR : MWI_FILE_TYPE_NONE;
    }
    const mwi_stamp stamp = mwi_os_stat(path);
    if (mwi_os_is_link(path) || (stamp.size >= 0 && !stamp.regular)) {
        return MWI_FILE_TYPE_OTHER;
    }
    return stamp.regular ? MWI_FILE_TYPE_REGULAR : MWI_FILE_TYPE_NONE;
}

mwi_blob *mwi_file_read_input(mwi_job *job, const char *path, unsigned flags) {
    if (path == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no path to load from");
        return NULL;
    }
    mwi_file_problem problem = {0};
    mwi_blob *file = mwi_file_read(job, path, flags | MWI_FILE_STREAMS, &problem);
    if (file == NULL) {
        mwi_set_error(job, problem.status, "cannot be read: %s", problem.reason);
        return NULL;
    }
    mwi_file_tell(job, path, MW_FILE_READ);
    return file;
}

mwi_blob *mwi_file_from_memory(mwi_job *job, const void *data, size_t size) {
    const uint64_t limit = job->ctx->opts.max_file_bytes;
    if (data == NULL && size > 0) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no data to load from");
        return NULL;
    }
    if (size > limit) {
        mwi_set_error(job, MW_ERROR_LIMIT,
                      "it has %zu bytes, and the limit for a file is %" PRIu64 MWI_32_BIT_NOTE,
                      size, limit);
        return NULL;
    }
    mwi_blob *copy = mwi_blob_create(job, size, 1);
    if (copy != NULL && size > 0) {
        memcpy(copy->data, data, size);
    }
    return copy;
}
