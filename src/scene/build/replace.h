#ifndef MWI_SCENE_BUILD_REPLACE_H
#define MWI_SCENE_BUILD_REPLACE_H

#include "scene/scene.h"

/* Gives a part of a geometry another mesh, which is retained. It needs the geometry's morph
 * targets, and no joints beyond those of the skins that move it. */
bool mwi_scene_replace_mesh(mwi_job *job, mw_scene *scene, mw_index geometry, size_t part,
                            mw_mesh *mesh);

#endif
