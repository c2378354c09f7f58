#include "base/stamp.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/path.h"

#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static mwi_stamp stamp_of_path(mwi_job *job, const char *path) {
    char *simple = mwi_copy_string(job, path, strlen(path));
    if (simple == NULL) {
        return (mwi_stamp){0};
    }
    mwi_path_simplify(simple);
    const mwi_stamp stamp = {.number = mwi_hash_bytes(simple, strlen(simple)), .regular = true};
    mwi_free(job->ctx, simple);
    return stamp;
}

mwi_stamp mwi_stamp_of(mwi_job *job, const char *path) {
    const mw_files *files = &job->ctx->opts.files;
    if (files->write != NULL) {
        return stamp_of_path(job, path);
    }
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return (mwi_stamp){0};
    }
    const uint64_t time =
        (uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec;
    return (mwi_stamp){(uint64_t)facts.st_dev, facts.st_ino, (uint64_t)facts.st_size, time,
                       S_ISREG(facts.st_mode)};
}

static bool can_borrow(const mw_files *files, const char *path) {
    mw_bytes contents = {0};
    const bool lent = files->read != NULL && files->read(files->user, path, &contents);
    if (lent && files->release != NULL) {
        files->release(files->user, contents);
    }
    return lent;
}

mwi_occupant mwi_occupant_of(const mwi_job *job, const char *path) {
    const mw_files *files = &job->ctx->opts.files;
    if (files->write != NULL) {
        return can_borrow(files, path) ? MWI_OCCUPANT_FILE : MWI_OCCUPANT_NONE;
    }
    struct stat facts;
    if (lstat(path, &facts) != 0) {
        return MWI_OCCUPANT_NONE;
    }
    return S_ISREG(facts.st_mode) ? MWI_OCCUPANT_FILE : MWI_OCCUPANT_OTHER;
}
