/* Removing whole subtrees of nodes, joints among them. */
#ifndef MWI_SCENE_REMOVE_NODES_H
#define MWI_SCENE_REMOVE_NODES_H

#include "scene/scene.h"

/* Removes the chosen nodes of `edited`, a copy of `original`, with all below them and all that this
 * leaves unused. */
bool mwi_scene_remove_nodes(mwi_job *job, mw_scene *edited, const mw_scene *original,
                            const bool *chosen);

/* Takes out of every skin the joints that `removed` marks, and gives their weight to their nearest
 * kept ancestors. Each such joint must have one. */
bool mwi_skins_remove_joints(mwi_job *job, mw_scene *scene, const bool *removed);

#endif
