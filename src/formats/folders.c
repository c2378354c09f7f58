#include "formats/folders.h"

#include "base/file.h"
#include "base/path.h"

void mwi_folders_free(mwi_folders *folders) {
    const mw_context *ctx = folders->job->ctx;
    for (size_t i = 0; i < folders->known.count; i++) {
        if (folders->known.items[i].listing != NULL) {
            mwi_listing_free(ctx, folders->known.items[i].listing);
        }
    }
    mwi_free(ctx, folders->known.items);
    mwi_names_free(ctx, &folders->by_path);
    mwi_names_free(ctx, &folders->by_real_path);
    mwi_arena_release(folders->arena);
}

const char *mwi_folders_text(mwi_folders *folders, const char *text, size_t length) {
    if (folders->arena == NULL) {
        folders->arena = mwi_arena_create(folders->job, NULL);
    }
    return folders->arena != NULL ? mwi_arena_text(folders->job, folders->arena, text, length)
                                  : NULL;
}

/* Moves a string from the heap to the arena. */
static const char *keep(mwi_folders *folders, char *text) {
    const char *kept = text != NULL ? mwi_folders_text(folders, text, strlen(text)) : NULL;
    mwi_free(folders->job->ctx, text);
    return kept;
}

const char *mwi_folders_join(mwi_folders *folders, const char *path, const char *name) {
    return path != NULL && name != NULL ? keep(folders, mwi_path_join(folders->job, path, name))
                                        : NULL;
}

static const char *full_path(mwi_folders *folders, const char *path) {
    if (path[0] == '\0') {
        return folders->base[0] != '\0' ? folders->base : ".";
    }
    return path[0] == '/' ? path : mwi_folders_join(folders, folders->base, path);
}

static mw_index provide_folder(mwi_folders *folders, const char *real_path) {
    mwi_job *job = folders->job;
    const mw_index earlier = mwi_names_get(&folders->by_real_path, real_path);
    if (earlier != MW_NONE) {
        return earlier;
    }
    const mw_index index = (mw_index)folders->known.count;
    mwi_folder *folder = MWI_PUSH(job, &folders->known);
    if (folder == NULL) {
        return MW_NONE;
    }
    folder->real_path = real_path;
    return mwi_names_add(job, &folders->by_real_path, real_path, index) ? index : MW_NONE;
}

mwi_folder *mwi_folders_get(mwi_folders *folders, const char *path) {
    mwi_job *job = folders->job;
    mw_index index = mwi_names_get(&folders->by_path, path);
    if (index == MW_NONE && path != NULL && mwi_folders_are_real(folders)) {
        mwi_file_problem problem;
        const char *full = full_path(folders, path);
        const char *real =
            keep(folders, full != NULL ? mwi_file_resolve(job, full, &problem) : NULL);
        index = real != NULL ? provide_folder(folders, real) : MW_NONE;
        if (index != MW_NONE) {
            mwi_names_add(job, &folders->by_path, mwi_folders_text(folders, path, strlen(path)),
                          index);
        }
    }
    return index != MW_NONE ? &folders->known.items[index] : NULL;
}

const mwi_listing *mwi_folders_list(mwi_folders *folders, const char *path) {
    mwi_folder *folder = mwi_folders_get(folders, path);
    if (folder != NULL && folder->listing == NULL) {
        folder->listing = mwi_arena_alloc(folders->job, folders->arena, 1, sizeof(mwi_listing));
        folder->readable =
            folder->listing != NULL &&
            mwi_listing_read(folders->job, folders->arena, folder->real_path, folder->listing);
    }
    return folder != NULL && folder->readable ? folder->listing : NULL;
}

void mwi_folders_tell_absent(const mwi_folders *folders, const char *path, const char *name) {
    mwi_job *job = folders->job;
    if (path == NULL || name == NULL || !mwi_folders_are_real(folders)) {
        return;
    }
    char *folder = mwi_path_join(job, path[0] == '/' ? "" : folders->base, path);
    char *whole = folder != NULL ? mwi_path_join(job, folder, name) : NULL;
    if (whole != NULL) {
        mwi_file_tell(job, whole[0] != '\0' ? whole : "./", MW_FILE_ABSENT);
    }
    mwi_free(job->ctx, folder);
    mwi_free(job->ctx, whole);
}

static const char *respell_step(mwi_folders *folders, const char *path, const char *step) {
    if (step == NULL || strcmp(step, "..") == 0) {
        return step;
    }
    const mwi_listing *listing = mwi_folders_list(folders, path);
    const mwi_entry *entry = listing != NULL ? mwi_listing_find(listing, step) : NULL;
    return entry != NULL ? entry->name : NULL;
}

const char *mwi_folders_respell(mwi_folders *folders, const char *path, const char *steps) {
    enum {
        MOST_STEPS = 64 /* each costs a copy of the path so far */
    };
    for (size_t count = 0; path != NULL && steps != NULL && *steps != '\0'; count++) {
        const size_t length = strcspn(steps, "/");
        if (count == MOST_STEPS) {
            return NULL;
        }
        if (length > 1 || (length == 1 && steps[0] != '.')) {
            const char *step = mwi_folders_text(folders, steps, length);
            path = mwi_folders_join(folders, path, respell_step(folders, path, step));
        }
        steps += length + strspn(steps + length, "/");
    }
    return steps != NULL ? path : NULL;
}
