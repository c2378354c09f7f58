/* Sampling a map's alpha under a material's faces: an atlas may have transparent padding, or leaves
 * in one corner and bark in another. */
#ifndef MWI_SCENE_ALPHA_SAMPLING_H
#define MWI_SCENE_ALPHA_SAMPLING_H

#include "image/alpha.h"
#include "scene/scene.h"

/* `pixels` are those of the slot's image. With no such faces, the whole image is sampled. */
typedef void mwi_texel_visitor(void *data, uint32_t x, uint32_t y);
void mwi_sample_texels(const mw_scene *scene, mw_index material, const mw_texture_slot *slot,
                       const mwi_pixels *pixels, mwi_texel_visitor *visit, void *data);

mwi_alpha_stats mwi_sample_alpha(const mw_scene *scene, mw_index material,
                                 const mw_texture_slot *slot, const mwi_pixels *pixels);

#endif
