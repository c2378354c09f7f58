/* What a reader is given: a file's bytes, and restricted access to the files that it refers to. */
#ifndef MWI_FORMATS_SOURCE_H
#define MWI_FORMATS_SOURCE_H

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/archives.h"
#include "formats/folders.h"
#include "formats/reach.h"

#include <meshwright/io.h>

typedef struct mwi_opened_file {
    char *path; /* resolved */
    mwi_blob *blob;
} mwi_opened_file;

/* A folder that the search looks in. */
typedef struct mwi_search_folder {
    const char *path; /* from the model's folder */
    size_t distance;
    const mwi_listing *listing; /* NULL if it is out of reach, a repeat, or cannot be listed */
} mwi_search_folder;

typedef MWI_LIST(mwi_search_folder) mwi_search_folders;

typedef struct mwi_source {
    mwi_job *job;
    const mw_load_opts *opts;
    mwi_slice bytes;
    const char *folder; /* where references start, or NULL when there may be none */
    MWI_LIST(mwi_opened_file) opened;
    mwi_map opened_by_hash;
    uint64_t total_bytes;
    bool unbounded;  /* the bytes are our own output, so no limit on decoded bytes applies */
    bool in_archive; /* `folder` is in an archive, and nothing outside that can be reached */

    /* These are filled on first use. */
    mwi_reach reach;
    mwi_folders folders;
    mwi_search_folders nearby;
    mwi_search_folders under_root;
    unsigned walks;
    mwi_archives *archives;
} mwi_source;

typedef enum mwi_reference_kind {
    MWI_REFERENCE_DATA,
    MWI_REFERENCE_IMAGE
} mwi_reference_kind;

/* A file that the model names, with forward slashes, if reach.h allows it. The source
 * holds the reference, and reads no file twice. NULL with `problem` filled in. */
mwi_blob *mwi_source_open(mwi_source *source, const char *name, mwi_reference_kind kind,
                          mwi_file_problem *problem);

/* The same for the search: only as it is spelled, and `on_file` is not told that it is absent. */
mwi_blob *mwi_source_try(mwi_source *source, const char *name, mwi_reference_kind kind,
                         mwi_file_problem *problem);

/* Moves into the zip that is the source's own bytes. From then on names start at the archive's top,
 * and only its members are opened and searched for. Call it before opening any file. */
const mwi_zip *mwi_source_enter(mwi_source *source);

/* Makes a zip that was opened as `name` a folder too, so that "name/member" opens a member, which
 * may be mounted in turn. A name is mounted once, however often this is called. Both calls fail
 * the job if they return NULL, and what they return lasts as long as the source. */
const mwi_zip *mwi_source_mount(mwi_source *source, const char *name, mwi_slice bytes);

/* What messages call a member of a mounted archive: "ARCHIVE/MEMBER". It lasts as long as the
 * source. Without memory for that, it is `archive`. */
const char *mwi_source_member_subject(mwi_source *source, const char *archive, const char *member);

/* Fills in `reach` and `folders`. False if the model can refer to no file. */
bool mwi_source_prepare(mwi_source *source, mwi_file_problem *problem);

void mwi_source_close(mwi_source *source);

/* The URIs by which glTF and Collada refer to buffers and images. */
bool mwi_uri_is_data(const char *uri, size_t length);
bool mwi_uri_is_remote(const char *uri);

/* Undoes percent-encoding, and leaves a % that starts no code as it is. Returns the new length. */
size_t mwi_uri_decode(const char *text, size_t length, char *out);

/* Adds a file name, with all but letters, digits and "-._~" percent-encoded. */
void mwi_uri_encode(mwi_text *text, const char *name);

#endif
