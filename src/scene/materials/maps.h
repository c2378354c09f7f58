/* Giving materials a new map, or taking one away. */
#ifndef MWI_SCENE_MATERIALS_MAPS_H
#define MWI_SCENE_MATERIALS_MAPS_H

#include "base/map.h"
#include "scene/texels.h"

#include <meshwright/edit_materials.h>

/* One map on its way into any number of materials. Set the first four fields. */
typedef struct mwi_map_change {
    mwi_job *job;
    mw_scene *scene;
    mw_map_kind kind;
    mwi_texture_list *released;

    const char *path;  /* for messages */
    const char *name;  /* of the image, in the arena */
    mwi_blob *file;    /* NULL when the map is removed */
    mwi_pixels pixels; /* `rgba` is NULL until they are needed */
    mw_index image;    /* the file as an image of the scene, or MW_NONE until it is needed */
    mwi_map packings;  /* images, by what was packed in them */
    mwi_map textures;  /* by image and sampler */
} mwi_map_change;

/* map_images.c */

/* Reads and checks the file, unless the map is to be removed. Close the change either way. */
bool mwi_map_change_open(mwi_map_change *change, const mw_map_edit *edit);
void mwi_map_change_close(mwi_map_change *change);

/* NULL if they cannot be had, which fails the job. */
const mwi_pixels *mwi_map_change_pixels(mwi_map_change *change);

/* The file as it is if glTF allows its kind, and otherwise a PNG. MW_NONE reports failure. */
mw_index mwi_map_change_image(mwi_map_change *change);

/* A PNG whose red, green and blue are those of three images, or 1 for MW_NONE. The change's own
 * channel comes from its file instead. MW_NONE if all would be white, or on failure. */
mw_index mwi_map_change_pack(mwi_map_change *change, const mw_index sources[3]);

/* The channel that holds an occlusion, roughness or metallic map. */
static inline size_t mwi_map_channel(mw_map_kind kind) {
    return (size_t)kind - MW_MAP_OCCLUSION;
}

/* maps.c */

extern const char *const mwi_map_slot_names[MW_MAP_EMISSIVE + 1];

/* Also sets the factors and the alpha mode that let the change show. */
void mwi_material_change_map(mwi_map_change *change, mw_index material);

#endif
