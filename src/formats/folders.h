/* The folders that one load has looked into. Each is listed once, however its path is spelled. */
#ifndef MWI_FORMATS_FOLDERS_H
#define MWI_FORMATS_FOLDERS_H

#include "base/listing.h"
#include "base/names.h"

typedef struct mwi_folder {
    const char *real_path;
    mwi_listing *listing; /* NULL until it is asked for */
    bool readable;
    unsigned walk; /* the last walk of the search that came here */
} mwi_folder;

/* It starts with its job and its base, and otherwise as zeros. */
typedef struct mwi_folders {
    mwi_job *job;
    const char *base; /* where relative paths start: the model's folder */
    mwi_arena *arena;
    MWI_LIST(mwi_folder) known;
    mwi_names by_path;
    mwi_names by_real_path;
} mwi_folders;

void mwi_folders_free(mwi_folders *folders);

/* Files that the context lends cannot be listed. */
static inline bool mwi_folders_are_real(const mwi_folders *folders) {
    return folders->job->ctx->opts.files.read == NULL;
}

/* Each of these gives NULL if there is no such thing or memory runs out, and takes a NULL path
 * for the same. What they give lasts until the folders are freed. */

const char *mwi_folders_text(mwi_folders *folders, const char *text, size_t length);
const char *mwi_folders_join(mwi_folders *folders, const char *path, const char *name);

/* Resolves a path, which is "" for the base, and does not list it. The next call may move the
 * folder, though not its listing. */
mwi_folder *mwi_folders_get(mwi_folders *folders, const char *path);

const mwi_listing *mwi_folders_list(mwi_folders *folders, const char *path);

/* Windows and macOS find a file in any letter case, so models made there name them loosely. This
 * joins `steps` to `path`, each spelled as its folder has it. */
const char *mwi_folders_respell(mwi_folders *folders, const char *path, const char *steps);

/* Tells the context's `on_file` of a name that was sought in a real folder. With the name "", it
 * tells of the folder with a slash after it, which stands for any new folder in it. */
void mwi_folders_tell_absent(const mwi_folders *folders, const char *path, const char *name);

#endif
