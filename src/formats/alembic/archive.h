/* An Ogawa archive as a tree of objects and properties. Only headers are read at first: samples
 * stay in the file until they are asked for. */
#ifndef MWI_FORMATS_ALEMBIC_ARCHIVE_H
#define MWI_FORMATS_ALEMBIC_ARCHIVE_H

#include "base/arena.h"
#include "base/blob.h"
#include "base/map.h"
#include "base/text.h"

/* The references of a group, or the bytes of a data block. */
typedef struct mwi_abc_span {
    const uint8_t *data;
    size_t count;
} mwi_abc_span;

typedef struct mwi_abc_sampling {
    double period; /* 0 when every time is listed */
    const double *times;
    size_t count;
} mwi_abc_sampling;

typedef enum mwi_abc_pod {
    MWI_ABC_BOOL,
    MWI_ABC_U8,
    MWI_ABC_I8,
    MWI_ABC_U16,
    MWI_ABC_I16,
    MWI_ABC_U32,
    MWI_ABC_I32,
    MWI_ABC_U64,
    MWI_ABC_I64,
    MWI_ABC_HALF,
    MWI_ABC_F32,
    MWI_ABC_F64,
    MWI_ABC_STRING,
    MWI_ABC_WIDE_STRING
} mwi_abc_pod;

typedef struct mwi_abc_property {
    const char *name;
    const char *metadata;
    const uint8_t *header; /* for messages */
    bool compound;
    struct mwi_abc_property *members;
    size_t member_count;

    bool array;
    mwi_abc_pod pod;
    uint32_t extent;
    uint32_t sample_count;
    uint32_t first_change; /* 0 when it is constant */
    uint32_t last_change;
    const mwi_abc_sampling *sampling;
    mwi_abc_span slots;
} mwi_abc_property;

/* An object's children follow each other, after it. Object 0 is the top. */
typedef struct mwi_abc_object {
    const char *name;
    const char *metadata;
    const uint8_t *header;
    const uint8_t *reference;
    mwi_abc_property properties;
    mw_index first_child;
    mw_index child_count;
    mw_index target; /* what it is an instance of, or else itself */
} mwi_abc_object;

typedef struct mwi_abc_archive {
    mwi_job *job;
    mwi_slice file;
    mwi_arena *arena;
    const char *metadata;
    const char *metadata_table[255];
    MWI_LIST(mwi_abc_sampling) samplings;
    MWI_LIST(mwi_abc_object) objects;
    mwi_map groups_seen;
    uint64_t bytes_seen;
} mwi_abc_archive;

/* The Ogawa container. A damaged reference fails the job and returns an empty span. */

void mwi_abc_set_error(const mwi_abc_archive *archive, const uint8_t *at, const char *format, ...)
    MWI_PRINTF(3, 4);
#define mwi_abc_fail(...) (mwi_abc_set_error(__VA_ARGS__), mwi_false())

mwi_abc_span mwi_abc_root(const mwi_abc_archive *archive);
mwi_abc_span mwi_abc_group(const mwi_abc_archive *archive, const uint8_t *reference);
mwi_abc_span mwi_abc_data(const mwi_abc_archive *archive, const uint8_t *reference);
bool mwi_abc_is_data(const uint8_t *reference);

static inline const uint8_t *mwi_abc_child(mwi_abc_span group, size_t index) {
    return group.data + 8 * index;
}

/* Objects and properties. */

/* `archive` has its job and file, and is otherwise zeros. Close it even on failure. */
bool mwi_abc_open(mwi_abc_archive *archive);
void mwi_abc_close(mwi_abc_archive *archive);

/* NULL when `compound` is, or the member is absent or has no samples. */
const mwi_abc_property *mwi_abc_member(const mwi_abc_property *compound, const char *name);

/* The same, and NULL also unless it holds numbers. */
const mwi_abc_property *mwi_abc_numeric(const mwi_abc_property *compound, const char *name);

/* A key's value, which ends at a semicolon or NUL, or NULL. */
const char *mwi_abc_metadata(const char *metadata, const char *key);
bool mwi_abc_metadata_is(const char *metadata, const char *key, const char *value);

/* instances.c */

/* Sets each object's target, and counts the objects that there are with all instances expanded. */
bool mwi_abc_resolve_instances(mwi_abc_archive *archive, uint64_t *expanded);

/* samples.c */

typedef struct mwi_abc_sample {
    const uint8_t *data;
    size_t count; /* of numbers, or of a string's bytes */
    mwi_abc_pod pod;
} mwi_abc_sample;

static inline bool mwi_abc_changes(const mwi_abc_property *property) {
    return property != NULL && property->first_change > 0;
}

double mwi_abc_sample_time(const mwi_abc_property *property, size_t index);

/* The index of the sample nearest to a time, the earlier on a tie. Repeated samples before the
 * first change and after the last count as one. */
size_t mwi_abc_nearest(const mwi_abc_property *property, double time);

/* The nearest sample, which is empty when `property` is NULL. */
mwi_abc_sample mwi_abc_sample_at(const mwi_abc_archive *archive, const mwi_abc_property *property,
                                 double time);
bool mwi_abc_same_sample(mwi_abc_sample a, mwi_abc_sample b);
const uint8_t *mwi_abc_address(mwi_abc_sample sample, size_t index);
double mwi_abc_number(mwi_abc_sample sample, size_t index);
void mwi_abc_numbers(mwi_abc_sample sample, size_t first, size_t count, double *out);

/* UINT32_MAX for a number that cannot be an index. */
uint32_t mwi_abc_index(mwi_abc_sample sample, size_t index);

#endif
