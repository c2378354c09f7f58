/* Changing the materials that a scene has. docs/editing.md has the rules. */
#ifndef MESHWRIGHT_EDIT_MATERIALS_H
#define MESHWRIGHT_EDIT_MATERIALS_H

#include "material.h"

typedef enum mw_toggle {
    MW_TOGGLE_KEEP,
    MW_TOGGLE_OFF,
    MW_TOGGLE_ON
} mw_toggle;

typedef enum mw_map_kind {
    MW_MAP_COLOR,
    MW_MAP_NORMAL,
    MW_MAP_OCCLUSION, /* these three are read from red, green and blue, so an image may be grey, */
    MW_MAP_ROUGHNESS, /* or packed already */
    MW_MAP_METALLIC,
    MW_MAP_EMISSIVE
} mw_map_kind;

/* Fixed. An image file of any kind that can be read. All zeros keep the map that is there. */
typedef struct mw_map_edit {
    const char *path; /* with `data` it is only a name, and may be NULL */
    const void *data; /* the file's bytes, which are copied */
    size_t size;
    bool remove;
} mw_map_edit;

/* The defaults change nothing: each number is NAN. Factors are from 0 to 1, and colours are linear.
 * What is set here holds over what a new map or a new alpha would imply. */
typedef struct mw_material_edit_opts {
    size_t size;
    double base_color[4];
    double metallic;
    double roughness;
    double emissive[3];
    double alpha_cutoff;      /* for MW_ALPHA_MASK */
    mw_alpha_mode alpha_mode; /* counts only with `sets_alpha_mode` */
    bool sets_alpha_mode;
    mw_toggle double_sided;
    mw_toggle unlit;
    mw_toggle vertex_colors;               /* whether they tint the meshes that have the material */
    mw_map_edit maps[MW_MAP_EMISSIVE + 1]; /* by mw_map_kind */
} mw_material_edit_opts;

MW_API void mw_material_edit_opts_init(mw_material_edit_opts *opts, size_t size);

/* Textures, images and samplers that the edit leaves unused are removed, so their indices change.
 */
MW_API mw_status mw_scene_edit_material(mw_scene *scene, mw_index material,
                                        const mw_material_edit_opts *opts, mw_error *err);

/* The same for each material that a list of globs matches. "*" also reaches the parts that have no
 * material, which are given glTF's default one to edit. */
MW_API mw_status mw_scene_edit_materials(mw_scene *scene, const char *globs,
                                         const mw_material_edit_opts *opts, mw_error *err);

#endif
