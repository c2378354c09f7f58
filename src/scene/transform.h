/* Translating, rotating and scaling a whole scene. These edit the scene that they are given, and
 * return false if the job has failed. */
#ifndef MWI_SCENE_TRANSFORM_H
#define MWI_SCENE_TRANSFORM_H

#include "scene/scene.h"

/* As mw_scene_transform, for a matrix that is not singular. */
bool mwi_scene_transform(mwi_job *job, mw_scene *scene, const mwi_matrix *matrix);

/* Turns Z up to Y up if asked, and scales by a factor above 0. It rewrites no vertex: each root
 * gets a parent, and the lengths that ignore nodes are scaled. */
bool mwi_scene_reorient(mwi_job *job, mw_scene *scene, bool z_up, double scale);

/* Gives each root a parent with the transform and the matrix of `place`. */
bool mwi_scene_wrap_roots(mwi_job *job, mw_scene *scene, const mw_node *place);

/* Scales by a factor above 0 about the origin, and then translates. It rewrites no vertex and no
 * key of a node: a root takes the change, or gets a parent for it if it cannot. */
bool mwi_scene_scale_and_move(mwi_job *job, mw_scene *scene, double scale, mwi_vec3 shift);

/* Whether it is such a parent, which is known by its name: NODE_placement. */
bool mwi_node_is_placement(const mw_node *node);

/* Scales the lengths that cameras, lights and materials hold, and the keys that drive them. Those
 * in the world's units, which no node's scale reaches, take `world`. A volume's thickness is in its
 * mesh's units, and takes `mesh`. */
bool mwi_scene_scale_lengths(mwi_job *job, mw_scene *scene, double world, double mesh);

#endif
