/* Reading one material: its shader's values and maps, by the inputs that glTF has. */
#ifndef MWI_FORMATS_FBX_MATERIAL_READER_H
#define MWI_FORMATS_FBX_MATERIAL_READER_H

#include "formats/fbx/importer.h"
#include "formats/shading.h"

#include <stdbool.h>
#include <stddef.h>

/* What each application's shader calls the inputs that glTF has. */

typedef enum mwi_fbx_input {
    MWI_FBX_BASE_COLOR,
    MWI_FBX_BASE_WEIGHT,
    MWI_FBX_OPACITY,
    MWI_FBX_METALLIC,
    MWI_FBX_ROUGHNESS,
    MWI_FBX_REFLECTANCE, /* the specular colour of a specular-glossiness shader */
    MWI_FBX_NORMAL,
    MWI_FBX_BUMP,
    MWI_FBX_OCCLUSION,
    MWI_FBX_EMISSIVE,
    MWI_FBX_EMISSIVE_WEIGHT,
    MWI_FBX_UV_OFFSET, /* of all maps */
    MWI_FBX_UV_SCALE,

    /* Those of the KHR_materials extensions. */
    MWI_FBX_SPECULAR,
    MWI_FBX_SPECULAR_COLOR,
    MWI_FBX_IOR,
    MWI_FBX_TRANSMISSION,
    MWI_FBX_TRANSMISSION_COLOR,
    MWI_FBX_THICKNESS,
    MWI_FBX_ATTENUATION_COLOR,
    MWI_FBX_ATTENUATION_DISTANCE,
    MWI_FBX_COAT,
    MWI_FBX_COAT_ROUGHNESS,
    MWI_FBX_COAT_NORMAL,
    MWI_FBX_SHEEN_COLOR,
    MWI_FBX_SHEEN_ROUGHNESS,
    MWI_FBX_INPUT_COUNT
} mwi_fbx_input;

/* Each is a list of property names with commas between, or NULL. A vendor's name is matched by what
 * follows its last "|", in any letter case. */
typedef struct mwi_fbx_binding {
    const char *value;
    const char *map;
    const char *enabled; /* a switch or a weight, without which the input does not count */
} mwi_fbx_binding;

typedef struct mwi_fbx_shader {
    const char *signature; /* a property that only this shader has; NULL for Lambert and Phong */
    mwi_fbx_binding inputs[MWI_FBX_INPUT_COUNT];
} mwi_fbx_shader;

/* The first whose mark a material has is its shader. The last has none. */
extern const mwi_fbx_shader mwi_fbx_shaders[];

typedef struct mwi_fbx_material_reader {
    mwi_fbx_importer *im;
    const mwi_fbx_object *object;
    const mwi_fbx_mesh *mesh; /* whose names for UV sets it goes by */
    const mwi_fbx_shader *shader;
    mwi_fbx_blender blender;
    mw_material *material;
    const mwi_fbx_link *used[MWI_FBX_INPUT_COUNT]; /* the link that each input's map came by */
    bool lost[MWI_FBX_INPUT_COUNT];                /* it has a map whose image cannot be loaded */
} mwi_fbx_material_reader;

/* Lambert or Phong, and not a vendor's shader. */
static inline bool mwi_fbx_is_classic(const mwi_fbx_material_reader *r) {
    return r->shader->signature == NULL;
}

static inline bool mwi_fbx_is_texture(const mwi_fbx_object *object) {
    return object->class == MWI_FBX_TEXTURE || object->class == MWI_FBX_LAYERED_TEXTURE;
}

/* material_reader.c. `names` are as in mwi_fbx_binding. */
const mwi_fbx_shader *mwi_fbx_shader_of(const mwi_fbx_tree *tree, const mwi_fbx_object *material);

/* Whether the material has the property itself, and not only by its template. */
bool mwi_fbx_material_has(const mwi_fbx_material_reader *r, const char *names);

/* Up to three numbers; one stands for all three. False, with `out` left alone, if it has none. */
bool mwi_fbx_material_numbers(const mwi_fbx_material_reader *r, const char *names, double out[3]);
double mwi_fbx_material_number(const mwi_fbx_material_reader *r, const char *names,
                               double fallback);

static inline bool mwi_fbx_input_color(const mwi_fbx_material_reader *r, mwi_fbx_input input,
                                       double out[3]) {
    return mwi_fbx_material_numbers(r, r->shader->inputs[input].value, out);
}

static inline double mwi_fbx_input_value(const mwi_fbx_material_reader *r, mwi_fbx_input input,
                                         double fallback) {
    return mwi_fbx_material_number(r, r->shader->inputs[input].value, fallback);
}

/* Its bitmap is MW_NONE if the input has no map, or one that is switched off or lost. */
mwi_texture_map mwi_fbx_input_map(mwi_fbx_material_reader *r, mwi_fbx_input input);

/* NULL if `image` is MW_NONE. */
static inline mw_texture_slot *mwi_fbx_add_map(const mwi_fbx_material_reader *r, const char *slot,
                                               const mwi_texture_map *map, mw_index image) {
    return mwi_material_add_map(&r->im->bitmaps, r->material, slot, map, image);
}

/* textures.c: the UV set, wrap modes and transform of a file texture. */
mwi_texture_map mwi_fbx_place_texture(const mwi_fbx_material_reader *r, mwi_fbx_map map);

/* textures.c: the texture with a file that stands for a layered one or a graph, or NULL. */
const mwi_fbx_object *mwi_fbx_file_texture(const mwi_fbx_tree *tree, const mwi_fbx_object *texture);

/* base_color.c: the colour, its opacity, and the tint of glass, which is the base colour in glTF.
 * It comes after the roughness and the extensions. */
void mwi_fbx_read_base_color(mwi_fbx_material_reader *r);

/* material_extensions.c */
void mwi_fbx_read_extensions(mwi_fbx_material_reader *r);

/* materials.c: adds the material to the scene. MW_NONE on failure. */
mw_index mwi_fbx_add_material(mwi_fbx_importer *im, const mwi_fbx_object *object,
                              const mwi_fbx_mesh *mesh);

#endif
