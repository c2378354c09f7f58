/* What a material's texture slots show, and how. */
#ifndef MWI_SCENE_SLOTS_H
#define MWI_SCENE_SLOTS_H

#include "scene/scene.h"

/* The slot whose UV set and transform a mesh's UVs follow: the base colour's, or else the first.
 * NULL when there is no material or no slot. */
const mw_texture_slot *mwi_leading_slot(const mw_material *material);

/* The image that a slot shows. MW_NONE if there is no slot or no image, or its file was missing. */
mw_index mwi_slot_image(const mw_scene *scene, const mw_texture_slot *slot);

/* What messages call an image: its name, or else its URI, or else nothing. */
const char *mwi_image_label(const mw_image *image);

/* Applies the slot's KHR_texture_transform to pairs of numbers. */
void mwi_slot_transform_uvs(const mw_texture_slot *slot, double *uvs, size_t count);

#endif
