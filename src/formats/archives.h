/* The zips that one load has mounted. Each appears as a folder at its own path, so that its members
 * are opened, listed and searched for as other files are. */
#ifndef MWI_FORMATS_ARCHIVES_H
#define MWI_FORMATS_ARCHIVES_H

#include "base/file.h"
#include "base/zip.h"

typedef struct mwi_archives mwi_archives;

mwi_archives *mwi_archives_create(mwi_job *job);

/* These three accept NULL, which has nothing mounted. */
void mwi_archives_free(mwi_archives *all);

/* Whether the path is a mounted archive's, or lies in one. An archive at "" hides all else. */
bool mwi_archives_cover(mwi_archives *all, const char *path);

/* As mwi_file_resolve, which it calls for a path that is not covered. */
char *mwi_archives_resolve(mwi_job *job, mwi_archives *all, const char *path,
                           mwi_file_problem *problem);

/* Mounting a path again gives the same zip. `name` is as for mwi_zip_open. */
const mwi_zip *mwi_archives_mount(mwi_archives *all, const char *path, mwi_slice bytes,
                                  const char *name);

/* Takes a resolved path, and keeps the reference. A damaged member fails the job. */
mwi_blob *mwi_archives_read(mwi_archives *all, const char *path, mwi_file_problem *problem);

/* As mwi_os_list, for a resolved path. */
int mwi_archives_list(const mwi_archives *all, const char *folder, mwi_os_visitor *visit,
                      void *data);

/* join(folder, name), simplified. It lasts until the archives are freed. */
const char *mwi_archives_join(mwi_archives *all, const char *folder, const char *name);

#endif
