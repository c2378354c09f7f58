/* Named files in memory, as a context's file callbacks. Unlike other callbacks they can be listed,
 * so a model's side files and textures are searched for as they are on disk. */
#ifndef MWI_BASE_MEMORY_FILES_H
#define MWI_BASE_MEMORY_FILES_H

#include "base/blob.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/platform/platform.h"

typedef struct mwi_memory_file {
    char *name; /* a simplified relative path, with forward slashes */
    mwi_blob *bytes;
} mwi_memory_file;

/* Initialise `job`, and zero the rest. A scene shares the bytes, and may outlive the list. */
typedef struct mwi_memory_files {
    mwi_job *job;
    MWI_LIST(mwi_memory_file) list;
    mwi_names by_name;
} mwi_memory_files;

void mwi_memory_files_free(mwi_memory_files *files);

/* Adds or replaces a file, whose bytes the caller fills. A name loses its drive and its leading
 * slashes and "..", on every system alike. */
mwi_blob *mwi_memory_files_add(mwi_memory_files *files, const char *name, size_t size);

/* NULL if there is none. */
const mwi_memory_file *mwi_memory_files_find(const mwi_memory_files *files, const char *name);

/* The same for a path that a model gave, which cannot lead out of the top folder and back in. */
mwi_blob *mwi_memory_files_open(mwi_job *job, const mwi_memory_files *files, const char *path);

/* As mwi_os_list, for a simplified path. A subfolder is visited once. */
int mwi_memory_files_list(mwi_job *job, const mwi_memory_files *files, const char *folder,
                          mwi_os_visitor *visit, void *data);

/* Callbacks that write to `files`, and with `also_read` read from them in place of the disk. */
mw_files mwi_memory_files_callbacks(mwi_memory_files *files, bool also_read);

/* The files that a context reads, or NULL if it reads others. */
const mwi_memory_files *mwi_memory_files_of(const mw_context *ctx);

#endif
