#include "base/file.h"

#include "base/inputs.h"
#include "base/memory.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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
#ifdef __GLIBC__
    char buffer[100];
    const char *reason = strerror_r(error_number, buffer, sizeof buffer);
#else
    char reason[100] = "";
    strerror_r(error_number, reason, sizeof reason);
#endif
    mwi_file_set_problem(problem, MW_ERROR_IO, "%s", reason);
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
                             "it has %" PRIu64 " bytes, and the limit for a file is %" PRIu64, size,
                             limit);
    }
    return size <= limit;
}

static mwi_blob *borrow(mwi_job *job, const char *path, mwi_file_problem *problem) {
    const mw_files *files = &job->ctx->opts.files;
    mw_bytes contents = {0};
    if (!files->read(files->user, path, &contents)) {
        mwi_file_set_system_problem(problem, ENOENT);
        return NULL;
    }
    mwi_blob *blob = mwi_blob_adopt(job, contents.data, contents.size, MWI_BLOB_LENT);
    if (blob != NULL && !within_limit(job, blob->size, problem)) {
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
        const ssize_t got = read(file, bytes.items + bytes.count, room);
        if (got == 0) {
            return mwi_blob_adopt(job, bytes.items, bytes.count, MWI_BLOB_HEAP);
        }
        if (got < 0 && errno != EINTR) {
            mwi_file_set_system_problem(problem, errno);
            break;
        }
        bytes.count += got > 0 ? (size_t)got : 0;
        reading = within_limit(job, bytes.count, problem) && MWI_RESERVE(job, &bytes, 1);
    }
    mwi_free(job->ctx, bytes.items);
    return NULL;
}

static mwi_blob *read_open_file(mwi_job *job, int file, unsigned flags, mwi_file_problem *problem) {
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        mwi_file_set_system_problem(problem, errno);
        return NULL;
    }
    const bool regular = S_ISREG(facts.st_mode);
    if (S_ISDIR(facts.st_mode) || (!regular && !(flags & MWI_FILE_STREAMS))) {
        mwi_file_set_problem(problem, MW_ERROR_IO, "it is a %s, not a file",
                             S_ISDIR(facts.st_mode) ? "folder" : "device or a pipe");
        return NULL;
    }
    const size_t size = regular ? (size_t)facts.st_size : 0;
    if ((flags & MWI_FILE_JSON) && size >= UINT32_MAX) {
        mwi_file_set_problem(problem, MW_ERROR_LIMIT,
                             "it has %zu bytes, and the limit for JSON is 4 GiB", size);
        return NULL;
    }
    if (!(flags & MWI_FILE_IN_PARTS) && !within_limit(job, size, problem)) {
        return NULL;
    }
    if ((flags & MWI_FILE_MAP) && size >= SMALLEST_MAPPING) {
        void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
        if (mapping != MAP_FAILED) {
            return mwi_blob_adopt(job, mapping, size, MWI_BLOB_MAPPED);
        }
    }
    return within_limit(job, size, problem) ? read_to_end(job, file, size, problem) : NULL;
}

mwi_blob *mwi_file_read(mwi_job *job, const char *path, unsigned flags, mwi_file_problem *problem) {
    mwi_file_set_problem(problem, MW_ERROR_IO, "it could not be read");
    if (job->ctx->opts.files.read != NULL) {
        return borrow(job, path, problem);
    }

    /* Opening a pipe that a model names would otherwise wait for ever. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | (flags & MWI_FILE_STREAMS ? 0 : O_NONBLOCK));
    if (file < 0) {
        mwi_file_set_system_problem(problem, errno);
        return NULL;
    }
    mwi_blob *blob = read_open_file(job, file, flags, problem);
    close(file);
    return blob;
}

char *mwi_file_resolve(mwi_job *job, const char *path, mwi_file_problem *problem) {
    mwi_file_set_problem(problem, MW_ERROR_IO, "it could not be found");
    if (job->ctx->opts.files.read != NULL) {
        char *copy = mwi_copy_string(job, path, strlen(path));
        if (copy != NULL) {
            mwi_path_simplify(copy);
        }
        return copy;
    }
    char resolved[PATH_MAX];
    if (realpath(path, resolved) == NULL) {
        mwi_file_set_system_problem(problem, errno);
        return NULL;
    }
    return mwi_copy_string(job, resolved, strlen(resolved));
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
        mwi_set_error(job, MW_ERROR_LIMIT, "it has %zu bytes, and the limit for a file is %" PRIu64,
                      size, limit);
        return NULL;
    }
    mwi_blob *copy = mwi_blob_create(job, size, 1);
    if (copy != NULL && size > 0) {
        memcpy(copy->data, data, size);
    }
    return copy;
}
