/* The tree of nodes. Nothing here recurses, so depth is no limit. */
#ifndef MWI_SCENE_NODES_H
#define MWI_SCENE_NODES_H

#include "scene/scene.h"

typedef MWI_LIST(mw_index) mwi_indices;

/* Adds a node with no parent and in no stage. Pointers to other nodes go stale. MW_NONE reports
 * failure. */
mw_index mwi_node_add(mwi_job *job, mw_scene *scene);

/* The caller fills in the `count` joints and their inverse bind matrices. NULL on failure. */
mw_skin *mwi_scene_add_skin(mwi_job *job, mw_scene *scene, size_t count);

/* Makes `child`, which has no parent, the last child of `parent`. */
void mwi_node_link(mw_scene *scene, mw_index parent, mw_index child);

/* A helper holds what its node cannot. It is named NODE_PURPOSE, and added as the last child. */
void mwi_node_name_helper(mwi_job *job, mw_scene *scene, mw_index helper, mw_index node,
                          const char *purpose);
mw_index mwi_node_add_helper(mwi_job *job, mw_scene *scene, mw_index node, const char *purpose);

/* Adds a node that takes `node`'s place in the tree and the stages, with `node` as its child. */
mw_index mwi_node_insert_parent(mwi_job *job, mw_scene *scene, mw_index node);

bool mwi_stage_add_root(mwi_job *job, mw_scene *scene, mw_index stage, mw_index node);

/* Adds a root to the default stage, which is made if there is none. */
bool mwi_scene_add_root(mwi_job *job, mw_scene *scene, mw_index node);

/* The node after this one in a walk of `root`'s subtree that has parents first, or MW_NONE. */
mw_index mwi_node_next(const mw_scene *scene, mw_index node, mw_index root);

/* Adds a stage's nodes to `nodes`, parents first. With MW_NONE, adds those of every tree. */
bool mwi_stage_list_nodes(mwi_job *job, const mw_scene *scene, mw_index stage, mwi_indices *nodes);

/* For each node, the top of its tree. The caller frees it. */
mw_index *mwi_nodes_find_tops(mwi_job *job, const mw_scene *scene);

/* Given those tops, a node that is its own ancestor, or MW_NONE. */
mw_index mwi_nodes_find_cycle(const mw_scene *scene, const mw_index *tops);

/* A node's place within its parent, in either form. A matrix with shear gives the nearest. */
mwi_matrix mwi_node_matrix(const mw_node *node);
mw_transform mwi_node_transform(const mw_node *node);

/* As stored. It walks up the tree, so a pose is the way to get many. */
mwi_matrix mwi_node_world(const mw_scene *scene, mw_index node);

bool mwi_node_set_matrix(mwi_job *job, mw_scene *scene, mw_index node, const mwi_matrix *matrix);

/* Hands a geometry and its instances to a node that has no instances of its own. */
void mwi_node_move_geometry(mw_node *from, mw_node *to);

/* NULL when the node has no such attribute. */
mw_array *mwi_node_instance_array(const mw_node *node, const char *name);

/* A GPU instance's transform within its node. */
mw_transform mwi_node_instance(const mw_context *ctx, const mw_node *node, size_t instance);

/* The number of morph targets of the node's geometry. */
size_t mwi_node_target_count(const mw_scene *scene, const mw_node *node);

#endif
