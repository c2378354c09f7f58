/* Our own small JSON files, such as skeletons and poses, which people write in any editor. Each is
 * an object that may have a "version". */
#ifndef MWI_BASE_JSON_FILE_H
#define MWI_BASE_JSON_FILE_H

#include "base/file.h"
#include "base/json_writer.h"

typedef struct mwi_json_file {
    mwi_json json;
    mwi_json_value *root; /* NULL once the job has failed */
    mwi_arena *arena;     /* for its strings */
    mwi_blob *text;
} mwi_json_file;

/* Decodes, parses, and checks the version. It takes ownership of `bytes`, which is NULL if the job
 * has failed. Close the file whatever the outcome. */
bool mwi_json_file_open(mwi_job *job, mwi_json_file *file, mwi_blob *bytes);
void mwi_json_file_close(mwi_json_file *file);

/* Warns of the members that were not taken, since they are most likely typing mistakes. */
void mwi_json_warn_of_unknown_keys(const mwi_json *json, mwi_json_value *object);

/* Makes such members an error that lists the `known` keys, for files where a typo would go
 * unseen. */
void mwi_json_refuse_unknown_keys(const mwi_json *json, mwi_json_value *object, const char *known);

/* Opens the root object, and writes the version. */
void mwi_json_file_begin(mwi_job *job, mwi_json_writer *writer);

/* Closes the root, and frees the writer. The text goes to `memory` or, without that, to `path`. */
bool mwi_json_file_end(mwi_json_writer *writer, const char *path, mw_bytes *memory);

#endif
