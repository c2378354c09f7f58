/* The state of reading one crate: its sections as tables, and the values that have been read. */
#ifndef MWI_FORMATS_USD_CRATE_CRATE_H
#define MWI_FORMATS_USD_CRATE_CRATE_H

#include "base/memory.h"
#include "formats/usd/crate/cursor.h"
#include "formats/usd/crate/format.h"

typedef struct mwi_crate_token {
    const char *text;
    mwi_usd_token interned; /* on first use */
} mwi_crate_token;

typedef struct mwi_crate_column {
    uint32_t *items;
    size_t count;
} mwi_crate_column;

/* Links are indices into the table of paths, plus 1. */
typedef struct mwi_crate_path {
    const mwi_usd_path *path; /* NULL for the empty path, and for one into a property */
    uint32_t token;           /* its last element */
    uint32_t first_child;
    uint32_t next_sibling;
    bool is_defined;
} mwi_crate_path;

/* How far a value unfolds, when the values that its dictionaries share are counted each time. */
typedef struct mwi_crate_extent {
    uint64_t values;
    unsigned depth;
} mwi_crate_extent;

typedef struct mwi_crate_known_value {
    mwi_usd_value value;
    mwi_crate_extent extent;
    const double *times; /* the value as the times of samples, once it has served so */
} mwi_crate_known_value;

typedef struct mwi_crate {
    mwi_job *job;
    mwi_usd_store *store;
    mwi_usd_layer *layer;
    unsigned version; /* the minor one */

    char *token_text;
    mwi_crate_token *tokens;
    size_t token_count;
    mwi_crate_column strings; /* each is a token */

    mwi_crate_cursor fields_place;
    mwi_crate_column field_names;
    uint64_t *field_reps;
    mwi_crate_column field_sets; /* runs of fields, each with an end mark */

    mwi_crate_path *paths;
    size_t path_count;

    mwi_crate_cursor specs_place;
    mwi_crate_column spec_paths;
    mwi_crate_column spec_field_sets;
    mwi_crate_column spec_types;

    const mwi_usd_path *owner; /* of the fields that are being read */
    const mwi_usd_storage *plain;
    const mwi_usd_storage *compressed;

    /* A file holds equal values once, and so do we. */
    MWI_LIST(mwi_crate_known_value) known;
    mwi_map known_by_rep;
    uint64_t value_bytes; /* of the file that they take up */
} mwi_crate;

/* ---- sections.c ---- */

/* Fills in the version and the tables. Fields and field sets then hold only valid indices. */
bool mwi_crate_read_sections(mwi_crate *crate);
void mwi_crate_free_sections(mwi_crate *crate);

/* These fail at the place of `in` if there is no such row. */
bool mwi_crate_has_row(const mwi_crate_cursor *in, uint64_t index, size_t count, const char *noun);
mwi_usd_token mwi_crate_token_at(mwi_crate *crate, const mwi_crate_cursor *in, uint32_t index);
mwi_usd_token mwi_crate_string_at(mwi_crate *crate, const mwi_crate_cursor *in, uint32_t index);
const mwi_usd_path *mwi_crate_path_at(mwi_crate *crate, const mwi_crate_cursor *in, uint32_t index);

/* Reads `count` compressed integers into a new column. */
bool mwi_crate_read_column(mwi_crate_cursor *in, uint64_t count, mwi_crate_column *column);

/* ---- paths.c ---- */

bool mwi_crate_read_paths(mwi_crate *crate, mwi_crate_cursor *in);

/* ---- numbers.c ---- */

bool mwi_crate_add_storages(mwi_crate *crate);
bool mwi_crate_is_numeric(mwi_crate_type type);

/* The count at the start of an array, in the form of this version. */
uint64_t mwi_crate_array_count(const mwi_crate *crate, mwi_crate_cursor *in);

bool mwi_crate_inlined_numbers(mwi_crate *crate, uint64_t rep, mwi_usd_value *out);

/* The value points into the file. A compressed array is checked, and decoded only if it is used. */
bool mwi_crate_stored_numbers(mwi_crate *crate, mwi_crate_cursor *in, uint64_t rep,
                              mwi_usd_value *out);

/* ---- values.c ---- */

bool mwi_crate_read_value(mwi_crate *crate, uint64_t rep, mwi_usd_value *out);

/* The rep of a value within another. It follows that value's data, which is stepped over. */
uint64_t mwi_crate_nested_rep(mwi_crate_cursor *in);

/* Zeroed items in the store, within the limits. */
void *mwi_crate_alloc(mwi_crate *crate, const mwi_crate_cursor *in, uint64_t count, size_t size);

/* ---- list_ops.c ---- */

/* Also a lone payload, as files before 0.8 have it. */
bool mwi_crate_read_list_op(mwi_crate *crate, mwi_crate_cursor *in, mwi_crate_type type,
                            mwi_usd_value *out);

/* Makes a list op of the field `subLayers`. `offsets_rep` is that of `subLayerOffsets`, or 0. */
bool mwi_crate_join_sublayers(mwi_crate *crate, uint64_t offsets_rep, mwi_usd_value *names);

#endif
