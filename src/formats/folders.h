/* The folders that one load has looked into. Each is listed once, however its path is spelled. */
#ifndef MWI_FORMATS_FOLDERS_H
#define MWI_FORMATS_FOLDERS_H

#include "base/arena.h"
#include "base/map.h"
#include "base/memory_files.h"
#include "base/names.h"

typedef struct mwi_entry {
    const char *name;
    bool may_be_folder; /* a link may be one */
    mw_index next;      /* whose stem has the same hash, or MW_NONE */
} mwi_entry;

typedef struct mwi_listing {
    MWI_LIST(mwi_entry) entries; /* sorted, so that no result depends on the file system's order */
    mwi_map by_stem;
} mwi_listing;

/* The entries whose stem is that of `name` in any case: the one that follows `after`, or the first
 * if that is NULL. NULL at the end. */
const mwi_entry *mwi_listing_next(const mwi_listing *listing, const char *name,
                                  const mwi_entry *after);

/* The entry of this name, or else the first that differs only in letter case and in how its
 * accents are stored, or else NULL. */
const mwi_entry *mwi_listing_find(const mwi_listing *listing, const char *name);

typedef struct mwi_folder {
    const char *real_path;
    mwi_listing *listing; /* NULL until it is asked for */
    bool readable;
    unsigned walk; /* the last traversal that visited it, which stops cycles of links */
} mwi_folder;

/* Initialise `job`, `base` and `archives`, and zero the rest. */
typedef struct mwi_folders {
    mwi_job *job;
    const char *base;              /* where relative paths start: the model's folder */
    struct mwi_archives *archives; /* the one that the model is in, or NULL */
    mwi_arena *arena;
    MWI_LIST(mwi_folder) known;
    mwi_names by_path;
    mwi_names by_real_path;
} mwi_folders;

void mwi_folders_free(mwi_folders *folders);

/* False when files come from the caller's own callbacks, which cannot list a folder. */
static inline bool mwi_folders_can_list(const mwi_folders *folders) {
    return folders->archives != NULL || folders->job->ctx->opts.files.read == NULL ||
           mwi_memory_files_of(folders->job->ctx) != NULL;
}

/* These return NULL if there is no such thing, if memory runs out, or if they are given a NULL
 * path. What they return lasts until the folders are freed. */

const char *mwi_folders_text(mwi_folders *folders, const char *text, size_t length);
const char *mwi_folders_join(mwi_folders *folders, const char *path, const char *name);

/* Resolves a path, which is "" for the base, and does not list it. The next call may move the
 * folder, though not its listing. */
mwi_folder *mwi_folders_get(mwi_folders *folders, const char *path);

const mwi_listing *mwi_folders_list(mwi_folders *folders, const char *path);

/* Windows and macOS find a file in any letter case, so models made there name them loosely. This
 * joins `steps` to `path`, each component in the letter case that it has on disk. */
const char *mwi_folders_respell(mwi_folders *folders, const char *path, const char *steps);

/* Reports a missing file to the context's `on_file`. With the name "", it reports the folder with a
 * slash after it, which means that any new subfolder could change the result. */
void mwi_folders_tell_absent(const mwi_folders *folders, const char *path, const char *name);

#endif
