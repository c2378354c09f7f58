#ifndef MWI_SCENE_POSE_H
#define MWI_SCENE_POSE_H

#include "mesh/deform.h"
#include "scene/nodes.h"

#include <meshwright/pose.h>

typedef struct mwi_posed_node {
    mw_transform transform;
    const double *matrix; /* as in mw_node */
    double *weights;      /* NULL when there are no morph targets */
    bool hidden;
    bool hidden_in_tree; /* by itself or by a node above it */
    mwi_matrix world;
} mwi_posed_node;

struct mw_pose {
    const mw_scene *scene;
    mwi_posed_node *nodes;
    double *weights;
    mw_transform *bones; /* applied after each node's transform; NULL until set */
    mw_skinning skinning;
    bool follows_pointers;
};

mw_pose *mwi_pose_create(mwi_job *job, const mw_scene *scene);

/* As mw_pose_set_clip, with no checks or warnings. `clip` may be NULL. */
void mwi_pose_set_clip(mw_pose *pose, const mw_clip *clip, double time);

bool mwi_pose_has_bone(const mw_pose *pose, mw_index node);

/* A node's local matrix, times its bone's. */
mwi_matrix mwi_pose_local_matrix(const mw_pose *pose, mw_index node);

/* Gives a node of a copy of the pose's scene its posed transform and visibility. */
void mwi_pose_store_node(mwi_job *job, const mw_pose *pose, mw_index index, mw_scene *scene);

/* To set many bones with one update of the tree, change a copy of them all and hand it to the pose.
 * */
mw_transform *mwi_pose_copy_bones(mwi_job *job, const mw_pose *pose);
void mwi_pose_adopt_bones(mw_pose *pose, mw_transform *bones);

/* The node's morph weights, or NULL when all of them are 0. */
const double *mwi_pose_active_weights(const mw_pose *pose, mw_index node);

/* Whether the node has a skin, and a part with joints for it to move. */
bool mwi_node_is_skinned(const mw_scene *scene, const mw_node *node);

mwi_matrix mwi_skin_inverse_bind(const mw_context *ctx, const mw_skin *skin, size_t joint);

/* The skinning matrix, from the bind pose to the world. `joint` indexes the skin's joints. */
mwi_matrix mwi_pose_joint_matrix(const mw_pose *pose, const mw_skin *skin, size_t joint);

/* What deforms a node's geometry. Free the result's palette. */
bool mwi_pose_deformation(mwi_job *job, const mw_pose *pose, mw_index node, mwi_deformation *out);

/* The matrix that takes the output of mwi_pose_deform to the world. `instance` is ignored if the
 * node has no GPU instances. */
mwi_matrix mwi_pose_placement(const mw_pose *pose, mw_index node, size_t instance);

/* Morphs and skins one of the node's meshes. If the node is skinned, all its meshes come out in the
 * world's frame. */
void mwi_pose_deform(const mw_pose *pose, mw_index node, const mw_mesh *mesh,
                     const mwi_deformation *deformation, mwi_vertices out);

/* The positions alone. The caller frees them. */
double *mwi_pose_points(mwi_job *job, const mw_pose *pose, mw_index node, const mw_mesh *mesh,
                        const mwi_deformation *deformation);

/* The world bounding box of these nodes' geometries, hidden or not. */
bool mwi_pose_bounds(mwi_job *job, const mw_pose *pose, const mwi_indices *nodes,
                     mw_bounds *bounds);

#endif
