#include "formats/folders.h"

#include "base/file.h"
#include "base/names.h"
#include "base/path.h"
#include "base/platform/platform.h"
#include "formats/archives.h"

#include <errno.h>
#include <stdlib.h>

static uint64_t hash_stem(const char *name) {
    return mwi_name_hash_in_any_case(name, mwi_path_stem_length(name));
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const mwi_entry *)a)->name, ((const mwi_entry *)b)->name);
}

static bool index_entries(mwi_job *job, mwi_listing *listing) {
    if (listing->entries.count > 0) {
        qsort(listing->entries.items, listing->entries.count, sizeof(mwi_entry), compare_entries);
    }
    for (size_t i = listing->entries.count; i-- > 0 && mwi_ok(job);) {
        mwi_entry *entry = &listing->entries.items[i];
        const uint64_t hash = hash_stem(entry->name);
        entry->next = mwi_map_get(&listing->by_stem, hash);
        mwi_map_set(job, &listing->by_stem, hash, (mw_index)i);
    }
    return mwi_ok(job);
}

typedef struct reader {
    mwi_job *job;
    mwi_arena *arena;
    mwi_listing *listing;
} reader;

static bool add_entry(void *data, const char *name, bool may_be_folder) {
    const reader *r = data;
    const char *kept = mwi_arena_string(r->job, r->arena, name);
    mwi_entry *entry = kept != NULL ? MWI_PUSH(r->job, &r->listing->entries) : NULL;
    if (entry != NULL) {
        *entry = (mwi_entry){kept, may_be_folder, MW_NONE};
    }
    return entry != NULL;
}

static int list_entries(const mwi_folders *folders, const char *folder, reader *r) {
    if (folders->archives != NULL) {
        return mwi_archives_list(folders->archives, folder, add_entry, r);
    }
    const mwi_memory_files *in_memory = mwi_memory_files_of(r->job->ctx);
    return in_memory != NULL ? mwi_memory_files_list(r->job, in_memory, folder, add_entry, r)
                             : mwi_os_list(folder, add_entry, r);
}

/* False if the folder cannot be listed; free the listing anyway. */
static bool read_listing(const mwi_folders *folders, const char *folder, mwi_listing *listing) {
    mwi_job *job = folders->job;
    *listing = (mwi_listing){0};
    const int error = list_entries(folders, folder, &(reader){job, folders->arena, listing});
    if (error == ENOMEM) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for a folder");
    }
    return index_entries(job, listing) && error == 0;
}

static void free_listing(const mw_context *ctx, mwi_listing *listing) {
    mwi_free(ctx, listing->entries.items);
    mwi_map_free(ctx, &listing->by_stem);
}

/* Stems are compared by their hashes alone, which have 64 bits. */
const mwi_entry *mwi_listing_next(const mwi_listing *listing, const char *name,
                                  const mwi_entry *after) {
    const mw_index index =
        after != NULL ? after->next : mwi_map_get(&listing->by_stem, hash_stem(name));
    return index != MW_NONE ? &listing->entries.items[index] : NULL;
}

const mwi_entry *mwi_listing_find(const mwi_listing *listing, const char *name) {
    const mwi_entry *alike = NULL;
    for (const mwi_entry *entry = NULL; (entry = mwi_listing_next(listing, name, entry)) != NULL;) {
        if (strcmp(entry->name, name) == 0) {
            return entry;
        }
        if (alike == NULL && mwi_names_alike_in_any_case(entry->name, name)) {
            alike = entry;
        }
    }
    return alike;
}

void mwi_folders_free(mwi_folders *folders) {
    const mw_context *ctx = folders->job->ctx;
    for (size_t i = 0; i < folders->known.count; i++) {
        if (folders->known.items[i].listing != NULL) {
            free_listing(ctx, folders->known.items[i].listing);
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
    return mwi_path_has_root(path) ? path : mwi_folders_join(folders, folders->base, path);
}

static mw_index find_or_add_folder(mwi_folders *folders, const char *real_path) {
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
    if (index == MW_NONE && path != NULL && mwi_folders_can_list(folders)) {
        mwi_file_problem problem;
        const char *full = full_path(folders, path);
        const char *real = keep(
            folders,
            full != NULL ? mwi_archives_resolve(job, folders->archives, full, &problem) : NULL);
        index = real != NULL ? find_or_add_folder(folders, real) : MW_NONE;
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
            folder->listing != NULL && read_listing(folders, folder->real_path, folder->listing);
    }
    return folder != NULL && folder->readable ? folder->listing : NULL;
}

void mwi_folders_tell_absent(const mwi_folders *folders, const char *path, const char *name) {
    mwi_job *job = folders->job;
    if (path == NULL || name == NULL || folders->archives != NULL ||
        !mwi_folders_can_list(folders)) {
        return;
    }
    char *folder = mwi_path_join(job, mwi_path_has_root(path) ? "" : folders->base, path);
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
        MAX_STEPS = 64 /* each costs a copy of the path so far */
    };
    for (size_t count = 0; path != NULL && steps != NULL && *steps != '\0'; count++) {
        const size_t length = strcspn(steps, "/");
        if (count == MAX_STEPS) {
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
