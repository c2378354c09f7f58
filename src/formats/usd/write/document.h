/* A layer on its way out: a tree of specs with typed values, which is then written as text or as a
 * crate. Once the job has failed the calls here give a spare spec, so callers need not check. */
#ifndef MWI_FORMATS_USD_WRITE_DOCUMENT_H
#define MWI_FORMATS_USD_WRITE_DOCUMENT_H

#include "base/arena.h"
#include "base/map.h"
#include "base/output.h"

typedef enum mwi_usdw_type {
    MWI_USDW_BOOL,
    MWI_USDW_INT,
    MWI_USDW_FLOAT,
    MWI_USDW_FLOAT2,
    MWI_USDW_FLOAT3,
    MWI_USDW_FLOAT4,
    MWI_USDW_HALF3,
    MWI_USDW_DOUBLE3,
    MWI_USDW_POINT,
    MWI_USDW_NORMAL,
    MWI_USDW_VECTOR,
    MWI_USDW_COLOR,
    MWI_USDW_UV,
    MWI_USDW_QUAT, /* x, y, z, w */
    MWI_USDW_MATRIX,
    MWI_USDW_TOKEN,
    MWI_USDW_STRING,
    MWI_USDW_ASSET
} mwi_usdw_type;

/* How a type's components are held in memory. */
typedef enum mwi_usdw_storage {
    MWI_USDW_INTS,   /* int32_t */
    MWI_USDW_FLOATS, /* halves too */
    MWI_USDW_DOUBLES,
    MWI_USDW_TEXTS /* const char * */
} mwi_usdw_storage;

typedef struct mwi_usdw_type_row {
    const char *name;
    const char *array_name;
    mwi_usdw_storage storage;
    uint8_t width;
    uint8_t crate_type;
} mwi_usdw_type_row;

extern const mwi_usdw_type_row mwi_usdw_types[];

size_t mwi_usdw_element_size(mwi_usdw_type type);

#define MWI_USDW_SINGLE SIZE_MAX /* the count of a value that is not an array */
#define MWI_USDW_LARGEST_HALF 65504.0

/* The nearest finite 16-bit float. */
double mwi_usdw_round_to_half(double value);

typedef enum mwi_usdw_kind {
    MWI_USDW_PRIM,
    MWI_USDW_ATTRIBUTE,
    MWI_USDW_RELATIONSHIP
} mwi_usdw_kind;

typedef struct mwi_usdw_spec mwi_usdw_spec;

typedef struct mwi_usdw_prim_fields {
    const char *type_name;
    const char *display_name; /* the name that it had, if that is no identifier or was taken */
    const mwi_usdw_spec *reference;
    bool is_class;
    bool instanceable;
    bool binds_material;
    bool binds_skeleton;
} mwi_usdw_prim_fields;

typedef struct mwi_usdw_property_fields {
    mwi_usdw_type type;
    bool uniform;
    const char *interpolation;
    size_t element_size;
    size_t count;
    const void *value; /* the default, or NULL */

    const double *time_codes;
    const void *samples; /* `count` elements for each time code */
    size_t sample_count;

    const mwi_usdw_spec **targets; /* a relationship's, or an attribute's connection */
    size_t target_count;
} mwi_usdw_property_fields;

struct mwi_usdw_spec {
    mwi_usdw_kind kind;
    mw_index index; /* above its parent's and its earlier siblings' */
    const char *name;
    mwi_usdw_spec *parent;
    mwi_usdw_spec *first_child; /* prims and properties alike */
    mwi_usdw_spec *last_child;
    mwi_usdw_spec *next_sibling;
    union {
        mwi_usdw_prim_fields prim;
        mwi_usdw_property_fields property;
    };
};

typedef struct mwi_usdw_document {
    mwi_job *job;
    mwi_arena *arena;
    MWI_LIST(mwi_usdw_spec *) specs; /* the first is the pseudo-root */
    mwi_usdw_spec *root;             /* the default prim */
    double time_codes_per_second;    /* 0 when nothing moves */
    double end_time_code;

    mwi_map taken_names;
    mwi_usdw_spec spare;
} mwi_usdw_document;

/* Free it even on failure. */
bool mwi_usdw_document_create(mwi_job *job, mwi_usdw_document *document);
void mwi_usdw_document_free(mwi_usdw_document *document);

/* Zeroed, and freed with the document. NULL once the job has failed. */
void *mwi_usdw_alloc(mwi_usdw_document *document, size_t count, size_t size);
const char *mwi_usdw_format(mwi_usdw_document *document, const char *format, ...) MWI_PRINTF(2, 3);

/* An ASCII identifier like `wanted`, or else like `fallback`, that is new within `scope`. */
const char *mwi_usdw_identifier(mwi_usdw_document *document, const void *scope, const char *wanted,
                                const char *fallback);

/* A prim with no name is named after its type. */
mwi_usdw_spec *mwi_usdw_add_prim(mwi_usdw_document *document, mwi_usdw_spec *parent,
                                 const char *type_name, const char *name);

/* Borrows the name and the value, which may be NULL. */
mwi_usdw_spec *mwi_usdw_add_attribute(mwi_usdw_document *document, mwi_usdw_spec *prim,
                                      const char *name, mwi_usdw_type type, const void *value,
                                      size_t count);

/* Converts `count` elements to the type's storage. */
const void *mwi_usdw_store(mwi_usdw_document *document, mwi_usdw_type type, const double *numbers,
                           size_t count);

/* An attribute with one element, which is copied. */
mwi_usdw_spec *mwi_usdw_add_numbers(mwi_usdw_document *document, mwi_usdw_spec *prim,
                                    const char *name, mwi_usdw_type type, const double *numbers);
mwi_usdw_spec *mwi_usdw_add_text(mwi_usdw_document *document, mwi_usdw_spec *prim, const char *name,
                                 mwi_usdw_type type, const char *text);

mwi_usdw_spec *mwi_usdw_add_relationship(mwi_usdw_document *document, mwi_usdw_spec *prim,
                                         const char *name, const mwi_usdw_spec *target);
void mwi_usdw_add_target(mwi_usdw_document *document, mwi_usdw_spec *property,
                         const mwi_usdw_spec *target);

static inline void mwi_usdw_make_uniform(mwi_usdw_spec *attribute) {
    attribute->property.uniform = true;
}

/* Fills in the names of a prim's applied schemas, and returns how many there are. */
size_t mwi_usdw_api_schemas(const mwi_usdw_spec *prim, const char *names[2]);

static inline const void *mwi_usdw_sample(const mwi_usdw_property_fields *attribute, size_t index) {
    const size_t count = attribute->count == MWI_USDW_SINGLE ? 1 : attribute->count;
    return (const char *)attribute->samples +
           index * count * mwi_usdw_element_size(attribute->type);
}

/* text.c: to the output's open file. */
void mwi_usdw_write_text(const mwi_usdw_document *document, mwi_output *output);

/* crate.c, which needs MWI_WITH_LZ4: version 0.8.0, into `file`, which is empty. */
void mwi_usdw_write_crate(const mwi_usdw_document *document, mwi_text *file);

#endif
