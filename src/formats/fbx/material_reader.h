/* Reading one material: its shader's values and maps, by the inputs that glTF has. */
#ifndef MWI_FORMATS_FBX_MATERIAL_READER_H
#define MWI_FORMATS_FBX_MATERIAL_READER_H

#include "formats/fbx/blender.h"
#include "formats/fbx/importer.h"
#include "formats/fbx/shaders.h"
#include "formats/shading.h"

typedef struct mwi_fbx_material_reader {
    mwi_fbx_importer *im;
    const mwi_fbx_object *object;
    const mwi_fbx_mesh *mesh; /* whose names for UV sets it goes by */
    const mwi_fbx_shader *shader;
    mwi_fbx_blender blender;
    mw_material *material;
    const mwi_fbx_link *used[MWI_FBX_INPUT_COUNT]; /* the link that each input's map came by */
    bool lost[MWI_FBX_INPUT_COUNT];                /* it has a map whose image cannot be had */
} mwi_fbx_material_reader;

/* Lambert or Phong, and not a vendor's shader. */
static inline bool mwi_fbx_is_stock(const mwi_fbx_material_reader *r) {
    return r->shader->mark == NULL;
}

static inline bool mwi_fbx_is_texture(const mwi_fbx_object *object) {
    return object->class == MWI_FBX_TEXTURE || object->class == MWI_FBX_LAYERED_TEXTURE;
}

/* material_reader.c. `names` are as in mwi_fbx_binding. */
const mwi_fbx_shader *mwi_fbx_shader_of(const mwi_fbx_tree *tree, const mwi_fbx_object *material);

/* Whether the material has the property itself, and not only by its template. */
bool mwi_fbx_material_states(const mwi_fbx_material_reader *r, const char *names);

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

/* Its picture is MW_NONE if the input has no map, or one that is switched off or lost. */
mwi_texture_map mwi_fbx_input_map(mwi_fbx_material_reader *r, mwi_fbx_input input);

/* NULL if `image` is MW_NONE. */
static inline mw_texture_slot *mwi_fbx_add_map(const mwi_fbx_material_reader *r, const char *slot,
                                               const mwi_texture_map *map, mw_index image) {
    return mwi_material_add_map(&r->im->pictures, r->material, slot, map, image);
}

/* texture_placement.c: the UV set, wraps and transform of a texture that has a file. */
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
