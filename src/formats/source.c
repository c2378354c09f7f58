#include "formats/source.h"

#include "base/path.h"
#include "image/probe.h"

#include <string.h>

static bool find_boundary(mwi_source *source, mwi_file_problem *problem) {
    const char *root = source->opts->root;
    if (source->boundary == NULL) {
        source->boundary =
            mwi_file_resolve(source->job, root != NULL ? root : source->folder, problem);
    }
    if (source->boundary == NULL && root != NULL) {
        mwi_set_error(source->job, MW_ERROR_IO, "the root folder \"%s\" cannot be used: %s", root,
                      problem->reason);
    }
    return source->boundary != NULL;
}

static mwi_blob *read_once(mwi_source *source, const char *path, mwi_file_problem *problem) {
    mwi_job *job = source->job;
    const uint64_t hash = mwi_hash_bytes(path, strlen(path));
    const mw_index earlier = mwi_map_get(&source->opened_by_hash, hash);
    if (earlier != MW_NONE && strcmp(source->opened.items[earlier].path, path) == 0) {
        return source->opened.items[earlier].blob;
    }
    mwi_blob *blob = mwi_file_read(job, path, source->opts->map_files ? MWI_FILE_MAP : 0, problem);
    mwi_opened_file *file = blob != NULL ? MWI_PUSH(job, &source->opened) : NULL;
    if (file == NULL) {
        mwi_blob_release(blob);
        return NULL;
    }
    *file = (mwi_opened_file){mwi_copy_string(job, path, strlen(path)), blob};
    source->total_bytes += blob->size;
    const bool noted = file->path != NULL && mwi_map_set(job, &source->opened_by_hash, hash,
                                                         (mw_index)source->opened.count - 1);
    return noted ? blob : NULL;
}

static mwi_blob *read_if_allowed(mwi_source *source, const char *path, bool image_may_stray,
                                 mwi_file_problem *problem) {
    if (mwi_path_is_within(path, source->boundary)) {
        return read_once(source, path, problem);
    }
    const bool has_root = source->opts->root != NULL;
    if (image_may_stray && !has_root) {
        mwi_blob *blob = read_once(source, path, problem);
        if (blob == NULL || mwi_image_probe(blob->data, blob->size).width > 0) {
            return blob;
        }
    }
    mwi_file_set_problem(problem, MW_ERROR_DENIED, "it lies outside %s%s",
                         has_root ? "the root folder" : "the model's folder",
                         has_root          ? ""
                         : image_may_stray ? " and is not an image"
                                           : " (a root folder can widen that)");
    return NULL;
}

/* Windows and macOS find a file in any letter case, so models made there name them loosely. This
 * spells each step of `name` as its folder does. The caller frees the path. */
static char *join_as_on_disk(mwi_job *job, const char *folder, const char *name) {
    char *path = mwi_copy_string(job, folder, strlen(folder));
    while (path != NULL && *name != '\0') {
        const size_t length = strcspn(name, "/");
        char *step = mwi_copy_string(job, name, length);
        char *entry = step != NULL ? mwi_file_find_entry(job, path, step) : NULL;
        char *longer = entry != NULL ? mwi_path_join(job, path, entry) : NULL;
        mwi_free(job->ctx, step);
        mwi_free(job->ctx, entry);
        mwi_free(job->ctx, path);
        path = longer;
        name += length + strspn(name + length, "/");
    }
    return path;
}

/* Gives the resolved path, or NULL. `joined` is replaced if it took another spelling. */
static char *resolve_loosely(const mwi_source *source, const char *name, char **joined,
                             mwi_file_problem *problem) {
    mwi_job *job = source->job;
    char *path = mwi_file_resolve(job, *joined, problem);
    const bool may_respell = path == NULL && !mwi_path_is_absolute(name);
    char *respelled = may_respell ? join_as_on_disk(job, source->folder, name) : NULL;
    if (respelled == NULL) {
        return path;
    }
    mwi_file_tell(job, *joined, MW_FILE_ABSENT);
    mwi_free(job->ctx, *joined);
    *joined = respelled;
    return mwi_file_resolve(job, respelled, problem);
}

mwi_blob *mwi_source_open(mwi_source *source, const char *name, mwi_reference_kind kind,
                          mwi_file_problem *problem) {
    mwi_job *job = source->job;
    const bool absolute = mwi_path_is_absolute(name);
    if (source->folder == NULL) {
        mwi_file_set_problem(problem, MW_ERROR_IO, "a model in memory has no folder to look in");
        return NULL;
    }
    if (absolute && name[0] != '/') {
        mwi_file_set_problem(problem, MW_ERROR_IO, "it is on a network or another machine's drive");
        return NULL;
    }
    if (!find_boundary(source, problem)) {
        return NULL;
    }
    char *joined = mwi_path_join(job, absolute ? "" : source->folder, name);
    char *path = joined != NULL ? resolve_loosely(source, name, &joined, problem) : NULL;
    const bool image_may_stray = kind == MWI_REFERENCE_IMAGE && !absolute;
    const size_t known = source->opened.count;
    mwi_blob *blob = path != NULL ? read_if_allowed(source, path, image_may_stray, problem) : NULL;
    if (blob == NULL || source->opened.count > known) {
        mwi_file_tell(job, joined, blob != NULL ? MW_FILE_READ : MW_FILE_ABSENT);
    }
    mwi_free(job->ctx, joined);
    mwi_free(job->ctx, path);
    return blob;
}

void mwi_source_close(mwi_source *source) {
    const mw_context *ctx = source->job->ctx;
    for (size_t i = 0; i < source->opened.count; i++) {
        mwi_free(ctx, source->opened.items[i].path);
        mwi_blob_release(source->opened.items[i].blob);
    }
    mwi_free(ctx, source->opened.items);
    mwi_map_free(ctx, &source->opened_by_hash);
    mwi_free(ctx, source->boundary);
}
