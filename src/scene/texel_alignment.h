/* Resampling two textures of a material onto one grid, so that their texels can be combined. */
#ifndef MWI_SCENE_TEXEL_ALIGNMENT_H
#define MWI_SCENE_TEXEL_ALIGNMENT_H

#include "scene/texels.h"

/* Afterwards the two have the same size, UV set, transform and wrapping, and look as they did on
 * the material's faces. What one grid cannot hold is a warning. */
bool mwi_texels_align(mwi_job *job, const mw_scene *scene, mw_index material, mwi_texels pair[2]);

#endif
