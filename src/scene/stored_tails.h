/* glTF has no tails, so a joint keeps its bone's in its extras, as "boneTail": a point in the
 * joint's own frame. */
#ifndef MWI_SCENE_STORED_TAILS_H
#define MWI_SCENE_STORED_TAILS_H

#include "scene/scene.h"

/* False if the node has none. Extras are free-form, so a value of another shape is no error. */
bool mwi_node_read_tail(mwi_job *job, const mw_node *node, mwi_vec3 *tail);

bool mwi_node_store_tail(mwi_job *job, mw_scene *scene, mw_index node, mwi_vec3 tail);

#endif
