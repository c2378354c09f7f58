/* What a reader is given: a file's bytes, and a guarded way to the files that it refers to. */
#ifndef MWI_FORMATS_SOURCE_H
#define MWI_FORMATS_SOURCE_H

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

#include <meshwright/io.h>

typedef struct mwi_opened_file {
    char *path; /* resolved */
    mwi_blob *blob;
} mwi_opened_file;

typedef struct mwi_source {
    mwi_job *job;
    const mw_load_opts *opts;
    mwi_slice bytes;
    const char *folder; /* where references start, or NULL when there may be none */
    char *boundary;     /* resolved on first use */
    MWI_LIST(mwi_opened_file) opened;
    mwi_map opened_by_hash;
    uint64_t total_bytes;
} mwi_source;

typedef enum mwi_reference_kind {
    MWI_REFERENCE_DATA,
    MWI_REFERENCE_IMAGE
} mwi_reference_kind;

/* A file that the model names, with forward slashes, if the rules in io.h allow it. The source
 * holds the reference, and reads no file twice. NULL with `problem` filled in. */
mwi_blob *mwi_source_open(mwi_source *source, const char *name, mwi_reference_kind kind,
                          mwi_file_problem *problem);

/* An image with this base name in any letter case, under the same rules: beside the model, in its
 * .fbm folder, or in a textures folder beside it or beside its folder. NULL if there is none. */
mwi_blob *mwi_source_search(mwi_source *source, const char *base_name);

void mwi_source_close(mwi_source *source);

#endif
