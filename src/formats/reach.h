/* Which files a model may refer to: the guard against path traversal. docs/textures.md gives the
 * rules. */
#ifndef MWI_FORMATS_REACH_H
#define MWI_FORMATS_REACH_H

#include "base/file.h"

#include <meshwright/io.h>

enum {
    MWI_TEXTURE_FOLDER_COUNT = 6,
    MWI_FOLDERS_ABOVE = 2 /* how far above the model a texture folder may lie */
};

extern const char *const mwi_texture_folders[MWI_TEXTURE_FOLDER_COUNT];

/* Whether the first component of a path is one of those, in any letter case. */
bool mwi_starts_with_texture_folder(const char *path);

/* Folders with their links resolved. Those that do not apply are NULL. */
typedef struct mwi_reach {
    char *root;
    char *own;
    char *extra;
    char *above[MWI_FOLDERS_ABOVE];
} mwi_reach;

typedef enum mwi_access {
    MWI_ACCESS_NONE,
    MWI_ACCESS_IMAGES,
    MWI_ACCESS_ALL
} mwi_access;

/* For a model in `folder`. A root that cannot be used fails the job. Free the reach either way. */
bool mwi_reach_find(mwi_job *job, const char *folder, const mw_load_opts *opts, mwi_reach *reach,
                    mwi_file_problem *problem);

/* For a model in a folder of an archive, which may read all of that archive. */
bool mwi_reach_in_archive(mwi_job *job, const char *folder, mwi_reach *reach);
void mwi_reach_free(const mw_context *ctx, mwi_reach *reach);

/* What the model may read at a resolved path, or below it if it is a folder. */
mwi_access mwi_reach_access(const mwi_reach *reach, const char *path, bool is_folder);

#endif
