/* Keeping the look of materials that lose their maps. A factor multiplies its map, so it is usually
 * 1, which alone would make the surface white metal. */
#ifndef MWI_SCENE_FOLD_MAPS_H
#define MWI_SCENE_FOLD_MAPS_H

#include "scene/scene.h"

/* Multiplies factors by their maps' means under the material's faces, and leaves the slots for the
 * caller to remove. `lost` has a flag for each texture, or is NULL for all. */
bool mwi_scene_fold_maps(mwi_job *job, mw_scene *scene, const bool *lost);

#endif
