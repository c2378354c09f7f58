#include "formats/source.h"

#include "base/path.h"
#include "image/kinds.h"

#include <string.h>

bool mwi_source_prepare(mwi_source *source, mwi_file_problem *problem) {
    if (source->folder == NULL) {
        mwi_file_set_problem(problem, MW_ERROR_IO, "a model in memory has no folder to look in");
        return false;
    }
    if (source->folders.job != NULL) {
        return true;
    }
    mwi_file_set_problem(problem, MW_ERROR_IO, "it could not be found");
    const bool found =
        source->in_archive
            ? mwi_reach_in_archive(source->job, source->folder, &source->reach)
            : mwi_reach_find(source->job, source->folder, source->opts, &source->reach, problem);
    if (!found) {
        mwi_reach_free(source->job->ctx, &source->reach);
        return false;
    }
    source->folders = (mwi_folders){.job = source->job,
                                    .base = source->folder,
                                    .archives = source->in_archive ? source->archives : NULL};
    return true;
}

static bool prepare_archives(mwi_source *source) {
    if (source->archives == NULL) {
        source->archives = mwi_archives_create(source->job);
    }
    return source->archives != NULL;
}

const mwi_zip *mwi_source_enter(mwi_source *source) {
    if (!prepare_archives(source)) {
        return NULL;
    }
    const char *top = source->in_archive ? mwi_archives_join(source->archives, source->folder,
                                                             mwi_path_name(source->job->subject))
                                         : "";
    source->folder = top;
    source->in_archive = true;
    return top != NULL ? mwi_archives_mount(source->archives, top, source->bytes, NULL) : NULL;
}

static const char *start_of(const mwi_source *source, const char *name) {
    return mwi_path_has_root(name) || source->folder == NULL ? "" : source->folder;
}

const mwi_zip *mwi_source_mount(mwi_source *source, const char *name, mwi_slice bytes) {
    const char *path = prepare_archives(source)
                           ? mwi_archives_join(source->archives, start_of(source, name), name)
                           : NULL;
    return path != NULL ? mwi_archives_mount(source->archives, path, bytes, name) : NULL;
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

static void refuse(const mwi_source *source, const char *detail, mwi_file_problem *problem) {
    if (source->reach.root != NULL) {
        mwi_file_set_problem(problem, MW_ERROR_DENIED,
                             "it lies outside the root folder: give --root a folder that holds it");
    } else {
        mwi_file_set_problem(problem, MW_ERROR_DENIED,
                             "it lies outside the model's folder%s: to allow it, give --root a "
                             "folder that holds both",
                             detail);
    }
}

/* Only images may be read from a texture folder. Any other file is refused, with the reason. */
static mwi_blob *read_if_image(mwi_source *source, const char *path, mwi_file_problem *problem) {
    mwi_blob *blob = read_once(source, path, problem);
    if (blob == NULL) {
        return NULL;
    }
    const mwi_image_facts facts = mwi_image_probe(blob->data, blob->size);
    if (facts.width > 0) {
        return blob;
    }
    if (blob->size == 0 || facts.mime_type != NULL ||
        mwi_image_unsupported_kind(blob->data, blob->size) != NULL) {
        const char *fault = mwi_image_why_unread(blob->data, blob->size);
        mwi_file_set_problem(problem, mwi_image_fault_status(fault), "%s", fault);
    } else {
        refuse(source, " and is not an image", problem);
    }
    return NULL;
}

static mwi_blob *read_if_allowed(mwi_source *source, const char *path, mwi_reference_kind kind,
                                 mwi_file_problem *problem) {
    const mwi_access access = mwi_reach_access(&source->reach, path, false);
    if (access == MWI_ACCESS_ALL) {
        return read_once(source, path, problem);
    }
    if (access == MWI_ACCESS_IMAGES && kind == MWI_REFERENCE_IMAGE) {
        return read_if_image(source, path, problem);
    }
    refuse(source, "", problem);
    return NULL;
}

typedef struct attempt {
    mwi_blob *blob;
    bool resolved;
} attempt;

const char *mwi_source_member_subject(mwi_source *source, const char *archive, const char *member) {
    const char *subject = mwi_archives_join(source->archives, mwi_name_or_empty(archive), member);
    return subject != NULL ? subject : archive;
}

/* The archive itself was within reach, and it alone is an input. */
static attempt open_member(mwi_source *source, const char *joined, mwi_file_problem *problem) {
    char *path = mwi_archives_resolve(source->job, source->archives, joined, problem);
    const attempt result = {
        path != NULL ? mwi_archives_read(source->archives, path, problem) : NULL, path != NULL};
    mwi_free(source->job->ctx, path);
    return result;
}

static attempt open_as_spelled(mwi_source *source, const char *name, mwi_reference_kind kind,
                               bool tell_absence, mwi_file_problem *problem) {
    mwi_job *job = source->job;
    const char *danger = mwi_path_why_unsafe(name);
    if (danger != NULL) {
        mwi_file_set_problem(problem, MW_ERROR_IO, "%s", danger);
        return (attempt){0};
    }
    char *joined = mwi_path_join(job, start_of(source, name), name);
    if (joined != NULL && mwi_archives_cover(source->archives, joined)) {
        const attempt member = open_member(source, joined, problem);
        mwi_free(job->ctx, joined);
        return member;
    }
    char *path = joined != NULL ? mwi_file_resolve(job, joined, problem) : NULL;
    const size_t known = source->opened.count;
    const attempt result = {path != NULL ? read_if_allowed(source, path, kind, problem) : NULL,
                            path != NULL};
    if (source->opened.count > known) {
        mwi_file_tell(job, joined, MW_FILE_READ);
    } else if (result.blob == NULL && tell_absence) {
        mwi_file_tell(job, joined, MW_FILE_ABSENT);
    }
    mwi_free(job->ctx, joined);
    mwi_free(job->ctx, path);
    return result;
}

mwi_blob *mwi_source_try(mwi_source *source, const char *name, mwi_reference_kind kind,
                         mwi_file_problem *problem) {
    return open_as_spelled(source, name, kind, false, problem).blob;
}

mwi_blob *mwi_source_open(mwi_source *source, const char *name, mwi_reference_kind kind,
                          mwi_file_problem *problem) {
    const bool absolute = mwi_path_is_absolute(name);
    if (!mwi_source_prepare(source, problem)) {
        return NULL;
    }
    if (absolute && !mwi_path_has_root(name)) {
        mwi_file_set_problem(problem, MW_ERROR_IO, "it is on a network or another machine's drive");
        return NULL;
    }
    const attempt first = open_as_spelled(source, name, kind, true, problem);
    const char *respelled =
        first.resolved || absolute ? NULL : mwi_folders_respell(&source->folders, "", name);
    return respelled != NULL ? open_as_spelled(source, respelled, kind, true, problem).blob
                             : first.blob;
}

void mwi_source_close(mwi_source *source) {
    const mw_context *ctx = source->job->ctx;
    for (size_t i = 0; i < source->opened.count; i++) {
        mwi_free(ctx, source->opened.items[i].path);
        mwi_blob_release(source->opened.items[i].blob);
    }
    mwi_free(ctx, source->opened.items);
    mwi_map_free(ctx, &source->opened_by_hash);
    mwi_reach_free(ctx, &source->reach);
    mwi_free(ctx, source->nearby.items);
    mwi_free(ctx, source->under_root.items);
    if (source->folders.job != NULL) {
        mwi_folders_free(&source->folders);
    }
    mwi_archives_free(source->archives);
}
