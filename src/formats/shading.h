/* What the readers share in turning other kinds of material into glTF's metallic-roughness. */
#ifndef MWI_FORMATS_SHADING_H
#define MWI_FORMATS_SHADING_H

#include "formats/bitmaps.h"
#include "scene/specular_glossiness.h"
#include "scene/texels.h"

/* The roughness whose highlight is as wide as that of Phong's exponent n: (2 ÷ (n + 2))^¼. */
double mwi_phong_roughness(double exponent);

/* A bitmap with its sampler and UV mapping. The slot has no name or texture yet. */
typedef struct mwi_texture_map {
    mw_index bitmap;
    mw_sampler sampler;
    mw_texture_slot slot;
} mwi_texture_map;

/* It repeats, on the first UV set, with no transform. */
mwi_texture_map mwi_texture_map_of(mw_index bitmap);

/* Adds a slot that shows `image` with the map's mapping. NULL when `image` is MW_NONE, or on
 * failure. */
mw_texture_slot *mwi_material_add_map(mwi_bitmaps *all, mw_material *material, const char *name,
                                      const mwi_texture_map *map, mw_index image);

/* Which of the two maps were used. */
typedef struct mwi_base_maps {
    bool color;
    bool mask;
} mwi_base_maps;

/* The base colour's texture, with alpha from a channel of the mask. Either bitmap may be MW_NONE,
 * and they may be the same one. */
mwi_base_maps mwi_material_add_base_maps(mwi_bitmaps *all, mw_material *material,
                                         const mwi_texture_map *color, const mwi_texture_map *mask,
                                         mwi_channel channel, bool inverted);

/* For a file that states the alpha mode, which is otherwise chosen by the colour map's alpha. */
void mwi_material_keep_alpha_mode(mwi_job *job, mw_scene *scene, mw_material *material);

/* From uv' = R S uv + offset, with v up. */
void mwi_slot_set_transform(mw_texture_slot *slot, const double offset[2], double radians,
                            const double scale[2]);

/* The names must outlive the scene. */
void mwi_material_add_parameter(mwi_job *job, mw_scene *scene, mw_material *material,
                                const char *extension, const char *name, const double *values,
                                size_t count);

/* Brings an emissive colour that is brighter than 1 into range, by giving it a strength. */
void mwi_material_split_emission(mwi_job *job, mw_scene *scene, mw_material *material);

/* `metallic` is the material's value, which holds where there is no bitmap of it. */
mw_index mwi_metallic_roughness_image(mwi_bitmaps *all, mwi_channel_source metal,
                                      mwi_channel_source rough, double metallic);

/* The rules that hold for the materials of every format but glTF. See docs/materials.md. */

/* Hints from a reader that glTF's fields cannot express. They are stored as parameters of the
 * material, so that copies keep them, until mwi_finish_materials removes them. */
typedef enum mwi_material_note {
    MWI_NOTE_ALPHA_STATED, /* the file gives the alpha mode outright */
    MWI_NOTE_ALPHA_LINKED, /* it names the colour map as the opacity map too */
    MWI_NOTE_ALPHA_MASKED, /* alpha comes from an opacity map of its own */
    MWI_NOTE_TINTED        /* vertex colours multiply the colour map */
} mwi_material_note;

/* A temporary slot for an opacity map that differs from the colour map in mapping or size, and so
 * has yet to be packed into its alpha. */
#define MWI_MASK_SLOT "maskTexture"

void mwi_material_add_note(mwi_job *job, mw_scene *scene, mw_material *material,
                           mwi_material_note note);
bool mwi_material_has_note(const mw_material *material, mwi_material_note note);

/* Applies the rules to what a reader has made. */
bool mwi_finish_materials(mwi_job *job, mw_scene *scene);

#endif
