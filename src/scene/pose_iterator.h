/* An iterator over what a pose shows: each instance of each listed node that has a geometry. A node
 * without GPU instances counts as one instance.
 *
 *     for (mwi_pose_iterator it = mwi_pose_iterate(job, pose, nodes, count); mwi_pose_next(&it);)
 *
 * It ends early once the job has failed, and frees what it holds as it ends. So a loop that has
 * asked for a deformation must not break. */
#ifndef MWI_SCENE_POSE_ITERATOR_H
#define MWI_SCENE_POSE_ITERATOR_H

#include "scene/pose.h"

typedef struct mwi_pose_iterator {
    mw_index node;
    mw_index instance; /* from 0 within the node */
    const mw_geometry *geometry;
    mwi_matrix matrix; /* takes the output of mwi_pose_deform to the world */
    bool mirrored;     /* once transformed, triangles are clockwise from the front */
    bool hidden;       /* by KHR_node_visibility, or by a scale of 0 on every axis */

    /* Private. */
    mwi_job *job;
    const mw_pose *pose;
    const mw_index *nodes; /* those still to come */
    size_t node_count;
    mwi_deformation deformation;
} mwi_pose_iterator;

/* `nodes` is borrowed. mwi_stage_list_nodes gives those of a stage. */
mwi_pose_iterator mwi_pose_iterate(mwi_job *job, const mw_pose *pose, const mw_index *nodes,
                                   size_t count);
bool mwi_pose_next(mwi_pose_iterator *it);
bool mwi_pose_next_visible(mwi_pose_iterator *it);

/* The current node's morph weights and joint matrices, computed once for all its instances. NULL
 * if the job fails. */
const mwi_deformation *mwi_pose_current_deformation(mwi_pose_iterator *it);

/* Whether a skin or a morph target moves the node's vertices, so that they cannot be shared. */
bool mwi_pose_deforms(const mw_pose *pose, mw_index node);

/* glTF's skinning ignores the node's transform, but a negative determinant there still reverses
 * the winding. True for such a node. */
bool mwi_pose_mirrors_skin(const mw_pose *pose, mw_index node);

/* Fails if these nodes have more instances than the context's max_objects. */
bool mwi_check_instance_limit(mwi_job *job, const mw_scene *scene, const mwi_indices *nodes);

/* As mwi_pose_bounds, without the hidden instances. */
bool mwi_pose_visible_bounds(mwi_job *job, const mw_pose *pose, const mwi_indices *nodes,
                             mw_bounds *bounds);

/* The same, also without the vertices that no index refers to. */
bool mwi_pose_drawn_bounds(mwi_job *job, const mw_pose *pose, const mwi_indices *nodes,
                           mw_bounds *bounds);

#endif
