/* Writing JSON. Every function takes the member's key, or NULL for an array's element. */
#ifndef MWI_BASE_JSON_WRITER_H
#define MWI_BASE_JSON_WRITER_H

#include "base/json.h"

enum {
    MWI_JSON_WRITER_DEPTH = 16
};

typedef struct mwi_json_level {
    size_t start; /* of the container's key in the text, for taking an empty one back */
    size_t count;
    bool object;
    bool optional;
    bool multiline;
    const mwi_json *extra_json;
    mwi_json_value *extra;
    mwi_json parsed;
} mwi_json_level;

typedef struct mwi_json_writer {
    mwi_text text;
    bool indented;
    size_t depth;
    mwi_json_level levels[MWI_JSON_WRITER_DEPTH];
} mwi_json_writer;

void mwi_json_writer_init(mwi_json_writer *writer, mwi_job *job, bool indented);
void mwi_json_writer_free(mwi_json_writer *writer);

void mwi_json_open_object(mwi_json_writer *writer, const char *key);
void mwi_json_open_array(mwi_json_writer *writer, const char *key);

/* These leave no trace if they are still empty when closed. */
void mwi_json_maybe_object(mwi_json_writer *writer, const char *key);
void mwi_json_maybe_array(mwi_json_writer *writer, const char *key);

/* An object that also gets the members of `extra`, which may be NULL. What is written wins over
 * the extra members, and objects that both have are merged, to any depth. */
void mwi_json_open_merged(mwi_json_writer *writer, const char *key, const char *extra);

void mwi_json_close(mwi_json_writer *writer);

/* Closes several levels. */
void mwi_json_close_many(mwi_json_writer *writer, size_t count);

void mwi_json_put_bool(mwi_json_writer *writer, const char *key, bool value);
void mwi_json_put_unsigned(mwi_json_writer *writer, const char *key, uint64_t value);

/* A number that is not finite fails the job, since JSON cannot hold it. */
void mwi_json_put_double(mwi_json_writer *writer, const char *key, double value);
void mwi_json_put_doubles(mwi_json_writer *writer, const char *key, const double *values,
                          size_t count);

/* These write nothing for NULL, MW_NONE and an empty list. */
void mwi_json_put_string(mwi_json_writer *writer, const char *key, const char *value);
void mwi_json_put_index(mwi_json_writer *writer, const char *key, mw_index value);
void mwi_json_put_indices(mwi_json_writer *writer, const char *key, const mw_index *values,
                          size_t count);

/* Adds array elements that another writer wrote at the same depth, each on a line of its own. */
void mwi_json_put_elements(mwi_json_writer *writer, const mwi_text *elements, size_t count);

/* Leaves out what the extra members have under this key. */
void mwi_json_omit(mwi_json_writer *writer, const char *key);

/* Begins a value that the caller adds to the text itself. */
void mwi_json_put_key(mwi_json_writer *writer, const char *key);

#endif
