/* What the files that read UsdShade share.
 *
 *     gprim ─ bindings.c ─▶ Material ─ shaders.c ─▶ shader ─ materials.c, maps.c ─▶ mw_material
 *
 * network.c and mapping.c reduce the nodes behind each of a shader's inputs to one signal. */
#ifndef MWI_FORMATS_USD_SHADE_SHADE_H
#define MWI_FORMATS_USD_SHADE_SHADE_H

#include "formats/shading.h"
#include "formats/usd/importer.h"

/* Texture coordinates, with v up: `rows` times (u, v, 1). */
typedef struct mwi_usd_mapping {
    mwi_usd_token primvar; /* NULL for the set with the number `set` */
    uint32_t set;
    double rows[2][3];
} mwi_usd_mapping;

typedef enum mwi_usd_encoding {
    MWI_USD_AUTO, /* sRGB where it feeds a colour */
    MWI_USD_RAW,
    MWI_USD_SRGB
} mwi_usd_encoding;

typedef struct mwi_usd_texture {
    mw_index bitmap; /* MW_NONE if there is no texture */
    mwi_usd_encoding encoding;
    mwi_usd_mapping mapping;
    uint32_t wraps[2];
    bool borders[2]; /* transparent black lies beyond the clamped edges */
    bool nearest;
} mwi_usd_texture;

/* (texel[channel] × scale + bias) × primvar[primvar_channel]. A constant has a scale of 0. */
typedef struct mwi_usd_component {
    double scale;
    double bias;
    double fallback; /* in place of a primvar that the gprim lacks */
    uint8_t channel;
    uint8_t primvar_channel;
} mwi_usd_component;

/* What an input receives. A single number is in all four components. */
typedef struct mwi_usd_signal {
    mwi_usd_texture texture;
    const char *primvar; /* or NULL */
    mwi_usd_component components[4];
} mwi_usd_signal;

typedef enum mwi_usd_input {
    MWI_USD_BASE_COLOR,
    MWI_USD_OPACITY,
    MWI_USD_CUTOFF, /* 0 blends */
    MWI_USD_METALLIC,
    MWI_USD_ROUGHNESS,
    MWI_USD_NORMAL,
    MWI_USD_OCCLUSION,
    MWI_USD_EMISSION,
    MWI_USD_IOR,
    MWI_USD_SPECULAR,
    MWI_USD_SPECULAR_COLOR,
    MWI_USD_COAT,
    MWI_USD_COAT_ROUGHNESS,
    MWI_USD_COAT_NORMAL,
    MWI_USD_TRANSMISSION,
    MWI_USD_SHEEN_COLOR,
    MWI_USD_SHEEN_ROUGHNESS,
    MWI_USD_INPUT_COUNT
} mwi_usd_input;

/* A Material's surface, with the meanings that glTF gives to these inputs. */
typedef struct mwi_usd_shader {
    const mwi_usd_prim *material; /* NULL for gprims that have none */
    mwi_usd_signal inputs[MWI_USD_INPUT_COUNT];
} mwi_usd_shader;

struct mwi_usd_materials {
    struct mwi_usd_bindings **bindings; /* by a prim's index, each read on first use */
    mwi_map members;                    /* the rule for a path in a collection */
    MWI_LIST(mwi_usd_shader) shaders;
    mwi_map shaders_by_prim;
    mwi_map shaders_by_content; /* each instance has its own Material prims */
    mwi_map materials_by_use;
    MWI_LIST(struct mwi_usd_map) maps;
    MWI_LIST(struct mwi_usd_atlas) atlases;
    mwi_names atlases_by_path;
};

/* ---- bindings.c ---- */

/* The Material of a gprim or a subset, or NULL. */
const mwi_usd_prim *mwi_usd_bound_material(mwi_usd_importer *im, const mwi_usd_prim *prim);

/* ---- network.c ---- */

/* A walk over the nodes of one Material. */
typedef struct mwi_usd_network {
    mwi_usd_importer *im;
    const mwi_usd_prim *material;
    size_t steps; /* bounds the walk, since connections may loop or fan out */
    size_t depth;
} mwi_usd_network;

/* Where an input or an output leads, through node graphs and their interfaces. */
typedef struct mwi_usd_port {
    const mwi_usd_prim *node;    /* the Shader whose output it reaches, or NULL */
    const char *output;          /* without "outputs:" */
    mwi_usd_attribute attribute; /* the last on the way that has a value */
    const char *color_space;     /* of that attribute, or NULL */
} mwi_usd_port;

mwi_usd_port mwi_usd_follow(mwi_usd_network *net, const mwi_usd_prim *prim, const char *name);

/* Below, an input's `name` has no "inputs:". */
mwi_usd_port mwi_usd_follow_input(mwi_usd_network *net, const mwi_usd_prim *node, const char *name);

/* A Shader's `info:id`, or the name of its MDL definition, or "". */
const char *mwi_usd_node_id(const mwi_usd_prim *node);

/* Whether it is this node of MaterialX's, of any type: "image" matches ND_image_color3. */
bool mwi_usd_is_mtlx(const mwi_usd_prim *node, const char *category);

/* An input that is absent, or that no signal can express, has its own value or else `usual`. */
mwi_usd_signal mwi_usd_read_signal(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                                   double usual);

/* The same for inputs that must be constant. A missing text is "". */
double mwi_usd_read_constant(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                             double usual);
const char *mwi_usd_read_token(mwi_usd_network *net, const mwi_usd_prim *node, const char *name);

/* The image that an asset input names, repeating on the first UV set. False if there is none. */
bool mwi_usd_read_image(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                        const mwi_usd_mapping *mapping, mwi_usd_signal *out);

/* Counted by `what`, which completes "material M has …, which was left out". */
void mwi_usd_warn_dropped(const mwi_usd_network *net, const char *what);
void mwi_usd_warn_of_node(const mwi_usd_network *net, const mwi_usd_prim *node);

/* Bracket a visit to a node. The first is false, with a warning, if the walk has gone too far. */
bool mwi_usd_enter_node(mwi_usd_network *net);
static inline void mwi_usd_leave_node(mwi_usd_network *net) {
    net->depth--;
}

/* ---- signals.c ---- */

mwi_usd_signal mwi_usd_constant(double value);
mwi_usd_signal mwi_usd_primvar_signal(const char *name, const mwi_usd_signal *fallback);

static inline bool mwi_usd_is_constant(const mwi_usd_signal *signal) {
    return signal->texture.bitmap == MW_NONE && signal->primvar == NULL;
}

/* Whether the texture reaches one of the first `count` components. */
bool mwi_usd_is_textured(const mwi_usd_signal *signal, size_t count);

/* Puts one component in all four. */
void mwi_usd_select(mwi_usd_signal *signal, size_t component);
void mwi_usd_scale(mwi_usd_signal *signal, double factor);

/* False, with `signal` as it was, if the result is no signal. */
bool mwi_usd_multiply(mwi_usd_signal *signal, const mwi_usd_signal *other);
bool mwi_usd_add(mwi_usd_signal *signal, const mwi_usd_signal *other);

/* From a normal map's levels, 0 to 1, to a direction whose x and y are scaled by `strength`. */
void mwi_usd_decode_normals(mwi_usd_signal *signal, double strength);

uint64_t mwi_usd_hash_numbers(uint64_t hash, const double *numbers, size_t count);
uint64_t mwi_usd_hash_signal(uint64_t hash, const mwi_usd_signal *signal);

/* ---- mapping.c ---- */

mwi_usd_mapping mwi_usd_plain_mapping(void);
mwi_usd_mapping mwi_usd_read_mapping(mwi_usd_network *net, const mwi_usd_prim *node,
                                     const char *name);

/* Follows a mapping with the scale, the counter-clockwise degrees and the offset that three of a
 * node's inputs give. */
void mwi_usd_transform_mapping(mwi_usd_network *net, const mwi_usd_prim *node,
                               const char *const names[3], mwi_usd_mapping *mapping);

/* The coordinates of one of MaterialX's image nodes. */
mwi_usd_mapping mwi_usd_read_image_mapping(mwi_usd_network *net, const mwi_usd_prim *node);

/* False if the mapping shears, which a slot cannot, or is not finite. */
bool mwi_usd_set_slot_transform(const mwi_usd_mapping *mapping, mw_texture_slot *slot);

/* ---- udim.c ---- */

/* Joins the tiles of a path with <UDIM> into the texture's bitmap, and fits its mapping to that. */
void mwi_usd_read_tiles(mwi_usd_importer *im, const mwi_usd_layer *layer, const char *pattern,
                        mwi_usd_texture *texture);

/* ---- shaders.c ---- */

/* A NULL material, or one with no shader that we know, shows displayColor and displayOpacity. */
void mwi_usd_read_shader(mwi_usd_importer *im, const mwi_usd_prim *material, mwi_usd_shader *out);

/* ---- maps.c: glTF's textures, packed from the channels of up to two images ---- */

typedef enum mwi_usd_fill {
    MWI_USD_UNREAD, /* it may hold anything */
    MWI_USD_WHITE,
    MWI_USD_COPIED
} mwi_usd_fill;

/* A copied channel holds encode(decode(source[channel]) × scale + bias). */
typedef struct mwi_usd_channel {
    mwi_usd_fill fill;
    uint8_t source;
    uint8_t channel;
    bool from_srgb;
    bool to_srgb;
    double scale;
    double bias;
} mwi_usd_channel;

typedef struct mwi_usd_map_source {
    mwi_texture_map map;
    bool borders[2];
} mwi_usd_map_source;

typedef struct mwi_usd_map {
    mw_index material;
    const char *extension; /* of the slot */
    const char *name;
    double strength;
    mwi_usd_map_source sources[2];
    size_t source_count;
    mwi_usd_channel channels[4];
} mwi_usd_map;

#endif
