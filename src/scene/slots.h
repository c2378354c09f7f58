/* The images, UV sets and transforms of a material's texture slots. */
#ifndef MWI_SCENE_SLOTS_H
#define MWI_SCENE_SLOTS_H

#include "scene/scene.h"

/* The slot whose UV set and transform a mesh's UVs follow: the base colour's, or else the first.
 * NULL when there is no material or no slot. */
const mw_texture_slot *mwi_leading_slot(const mw_material *material);

/* The normal map of one of a part's materials, or NULL. 0 is its own, and its mappings' follow. */
const mw_texture_slot *mwi_part_normal_map(const mw_scene *scene, const mw_part *part,
                                           size_t material);

/* The UV set that a part's tangents should come from: that of its material's normal map, or else of
 * the first among its variants, or else `otherwise`. */
uint32_t mwi_part_tangent_set(const mw_scene *scene, const mw_part *part, uint32_t otherwise);

/* The image that a slot shows. MW_NONE if there is no slot or no image, or its file was missing. */
mw_index mwi_slot_image(const mw_scene *scene, const mw_texture_slot *slot);

/* What messages call an image: its name, or else its URI, or else nothing. */
const char *mwi_image_label(const mw_image *image);

/* Applies the slot's KHR_texture_transform to pairs of numbers. */
void mwi_slot_transform_uvs(const mw_texture_slot *slot, double *uvs, size_t count);

#endif
