/* Finding the nodes that may carry root motion. Files put it on the armature's node, on a root bone
 * or on the hips, under any name, so they are told by what hangs from them. */
#ifndef MWI_SCENE_ROOT_NODES_H
#define MWI_SCENE_ROOT_NODES_H

#include "scene/scene.h"

typedef enum mwi_root_role {
    MWI_ROOT_NONE,    /* a limb or a part: it moves within a body */
    MWI_ROOT_CARRIER, /* a body's topmost node, such as the hips, or a node above that */
    MWI_ROOT_FOLLOWER /* beside the hips, as IK targets and weapons are, so it may travel too */
} mwi_root_role;

typedef struct mwi_root_node {
    mwi_root_role role;
    mw_index main_child; /* the one that moves most vertices, or MW_NONE */
    unsigned depth;
} mwi_root_node;

/* One for each node, which the caller frees. */
mwi_root_node *mwi_find_root_nodes(mwi_job *job, const mw_scene *scene);

#endif
