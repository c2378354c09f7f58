/* Baking morph targets into the vertices. */
#ifndef MWI_SCENE_BAKE_H
#define MWI_SCENE_BAKE_H

#include "scene/scene.h"

/* Removes the targets of `scene`, a copy of `source`, and leaves each mesh in the shape of its
 * stored weights. A node with other weights than its geometry's first user gets a geometry of its
 * own. Skins and clips are left alone. */
bool mwi_scene_bake_morphs(mwi_job *job, mw_scene *scene, const mw_scene *source);

#endif
