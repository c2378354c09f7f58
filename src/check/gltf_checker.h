/* What the passes over a glTF file share.
 *
 * The schema pass runs first, and turns each value that it reports into null, which reads as
 * absent. So later passes can trust every type, range and index, and a fault is reported once. */
#ifndef MWI_CHECK_GLTF_CHECKER_H
#define MWI_CHECK_GLTF_CHECKER_H

#include "base/json_pointer.h"
#include "formats/gltf/vocabulary.h"
#include "formats/source.h"

typedef enum mwi_gltf_list_id {
    MWI_ACCESSORS,
    MWI_ANIMATIONS,
    MWI_BUFFERS,
    MWI_VIEWS,
    MWI_CAMERAS,
    MWI_IMAGES,
    MWI_MATERIALS,
    MWI_MESHES,
    MWI_NODES,
    MWI_SAMPLERS,
    MWI_SCENES,
    MWI_SKINS,
    MWI_TEXTURES,
    MWI_LIGHT_LIST,
    MWI_VARIANT_LIST,
    MWI_CLIP_SAMPLERS, /* of the animation that is being checked */
    MWI_GLTF_LIST_COUNT
} mwi_gltf_list_id;

/* What an accessor or a buffer view holds. Each may serve one purpose only. */
typedef enum mwi_data_use {
    MWI_USE_NONE,
    MWI_USE_VERTICES,
    MWI_USE_INDICES,
    MWI_USE_BIND_MATRICES,
    MWI_USE_IMAGE,
    MWI_USE_TIMES,
    MWI_USE_KEYS,
    MWI_USE_OTHER
} mwi_data_use;

/* Sets of component formats: two bits for each mw_type, of which the upper is the normalized. */
enum {
    MWI_FORMAT_U8 = 1 << 2 * MW_U8,
    MWI_FORMAT_U16 = 1 << 2 * MW_U16,
    MWI_FORMAT_U32 = 1 << 2 * MW_U32,
    MWI_FORMAT_FLOAT = 1 << 2 * MW_F32,
    MWI_FORMAT_SIGNED = 1 << 2 * MW_I8 | 1 << 2 * MW_I16,
    MWI_FORMAT_UNSIGNED = MWI_FORMAT_U8 | MWI_FORMAT_U16,
    MWI_FORMAT_SNORM = MWI_FORMAT_SIGNED << 1,
    MWI_FORMAT_UNORM = MWI_FORMAT_UNSIGNED << 1
};

/* Sets of an accessor's types, in the order of mwi_gltf_shape_names. */
enum {
    MWI_SHAPE_SCALAR = 1,
    MWI_SHAPE_VEC2 = 2,
    MWI_SHAPE_VEC3 = 4,
    MWI_SHAPE_VEC4 = 8,
    MWI_SHAPE_MAT4 = 64
};

/* Rules for an accessor's values, which follow from what refers to it. */
typedef enum mwi_value_rule {
    MWI_UNIT_VECTORS,
    MWI_TANGENT_SIGNS,
    MWI_UNIT_RANGE,
    MWI_RISING_TIMES,
    MWI_UNIT_ROTATIONS,
    MWI_UNIT_SPLINE_ROTATIONS,
    MWI_AFFINE_MATRICES
} mwi_value_rule;

typedef struct mwi_checked_view {
    const uint8_t *data; /* NULL when its bytes cannot be had */
    uint64_t offset;
    uint64_t size; /* 0 when it is unknown */
    uint64_t stride;
    mwi_data_use use;
    const struct mwi_checked_accessor *first_attribute;
} mwi_checked_view;

typedef struct mwi_checked_accessor {
    mwi_json_value *object;
    mwi_checked_view *view;
    const uint8_t *data; /* NULL when its values cannot be had */
    uint8_t *expanded;   /* owns the data of a sparse accessor */
    uint64_t offset;
    uint64_t count; /* 0 when it is unknown */
    size_t stride;
    size_t element_size; /* 0 when the format is unknown */
    size_t component_size;
    size_t column_size;
    unsigned rows;
    unsigned columns;
    mw_type type;
    bool normalized;
    bool has_bounds;
    unsigned format;
    unsigned shape;
    double largest; /* of its first component */
    mwi_data_use use;
    unsigned rules_checked;
} mwi_checked_accessor;

/* What a material asks of the primitives that use it. */
typedef struct mwi_material_needs {
    uint64_t uv_sets;
    bool tangents;
    bool has_normal_map;
} mwi_material_needs;

typedef struct mwi_broken_rule {
    const char *code;
    size_t count;
    char pointer[MWI_JSON_POINTER_SIZE];
    char message[400];
} mwi_broken_rule;

typedef struct mwi_gltf_checker {
    mwi_job *job;
    mwi_source *source;
    mwi_arena *arena;
    mwi_json json;
    mwi_json_value *root;
    bool is_glb;
    mwi_slice binary_chunk;
    MWI_LIST(mwi_broken_rule) broken;
    MWI_LIST(mwi_slice) decoded; /* from data URIs */
    mwi_map declared;            /* the hashes of the names in extensionsUsed */
    struct {
        mwi_json_value **items;
        size_t count;
    } lists[MWI_GLTF_LIST_COUNT];
    mwi_checked_view *views;
    mwi_checked_accessor *accessors;
    mwi_material_needs *materials;
} mwi_gltf_checker;

/* The passes, in the order in which they run. The first is false if no other can. */
bool mwi_check_gltf_schema(mwi_gltf_checker *c);
void mwi_check_gltf_buffers(mwi_gltf_checker *c);
void mwi_check_gltf_accessors(mwi_gltf_checker *c);
void mwi_check_gltf_images(mwi_gltf_checker *c);
void mwi_check_gltf_meshes(mwi_gltf_checker *c);
void mwi_check_gltf_nodes(mwi_gltf_checker *c);
void mwi_check_gltf_animations(mwi_gltf_checker *c);

/* `place` may be NULL for the whole file. */
void mwi_rule_broken(mwi_gltf_checker *c, const mwi_json_value *place, const char *code,
                     const char *format, ...) MWI_PRINTF(4, 5);

/* A number for a message, spelled the same in every locale. */
typedef struct mwi_number_text {
    char text[40];
} mwi_number_text;
mwi_number_text mwi_rule_spell(double value);

/* These give NULL or the fallback for what is absent, and accept a NULL object. */
static inline mwi_json_value *mwi_rule_member(const mwi_gltf_checker *c, mwi_json_value *object,
                                              const char *key) {
    return mwi_json_peek(&c->json, object, key);
}
mwi_json_value *mwi_rule_extension(const mwi_gltf_checker *c, mwi_json_value *object,
                                   const char *name);
double mwi_rule_value(const mwi_gltf_checker *c, const mwi_json_value *value, double fallback);
double mwi_rule_number(const mwi_gltf_checker *c, mwi_json_value *object, const char *key,
                       double fallback);
mw_index mwi_rule_index(const mwi_gltf_checker *c, const mwi_json_value *value);
mwi_json_value *mwi_rule_follow(const mwi_gltf_checker *c, mwi_json_value *object, const char *key,
                                mwi_gltf_list_id list);

/* A count, offset or length, or 0. */
static inline uint64_t mwi_rule_size(const mwi_gltf_checker *c, mwi_json_value *object,
                                     const char *key) {
    return (uint64_t)mwi_rule_number(c, object, key, 0);
}

/* Whether the schema pass has reported a member of the object. */
static inline bool mwi_rule_is_faulty(const mwi_json_value *object) {
    return object->use == MWI_JSON_TAKEN;
}

/* A string with its escapes undone, or "". */
const char *mwi_rule_string(mwi_gltf_checker *c, const mwi_json_value *value);
bool mwi_rule_declares(const mwi_gltf_checker *c, const char *extension);
void mwi_rule_index_list(mwi_gltf_checker *c, mwi_gltf_list_id list, mwi_json_value *array);

/* The view or accessor that `reference` names, or NULL. Reports a second purpose. */
mwi_checked_view *mwi_rule_use_view(mwi_gltf_checker *c, const mwi_json_value *reference,
                                    mwi_data_use use);
mwi_checked_accessor *mwi_rule_use_accessor(mwi_gltf_checker *c, const mwi_json_value *reference,
                                            mwi_data_use use);
void mwi_rule_set_view_use(mwi_gltf_checker *c, const mwi_json_value *place, mwi_checked_view *view,
                           mwi_data_use use);
const char *mwi_rule_use_name(mwi_data_use use);

/* Reports `code` unless the accessor has one of the shapes and one of the formats. */
bool mwi_rule_expect_format(mwi_gltf_checker *c, const mwi_json_value *place, const char *code,
                            const mwi_checked_accessor *accessor, unsigned shapes,
                            unsigned formats);

/* One element's components, either as stored or with normalization undone. */
void mwi_rule_read_stored(const mwi_checked_accessor *accessor, uint64_t element, double *out);
void mwi_rule_read(const mwi_checked_accessor *accessor, uint64_t element, double *out);

/* Checks that the values are finite and have the declared bounds, and notes the largest. */
void mwi_rule_check_bounds(mwi_gltf_checker *c, mwi_checked_accessor *accessor);

/* Each rule is checked once for an accessor, however many places refer to it. */
void mwi_rule_check_values(mwi_gltf_checker *c, const mwi_json_value *place,
                           mwi_checked_accessor *accessor, mwi_value_rule rule);

/* The number of morph targets of a mesh, which may be NULL. */
size_t mwi_rule_morph_count(const mwi_gltf_checker *c, mwi_json_value *mesh);

#endif
