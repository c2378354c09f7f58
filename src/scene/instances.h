/* Giving a node GPU instances. */
#ifndef MWI_SCENE_INSTANCES_H
#define MWI_SCENE_INSTANCES_H

#include "scene/scene.h"

/* Draws the geometry of a node with no transform once at each of these places. They have no shear,
 * and either all of them mirror or none does. The node takes what they have in common. */
bool mwi_node_set_instances(mwi_job *job, mw_scene *scene, mw_index node, const mwi_matrix *places,
                            size_t count);

#endif
