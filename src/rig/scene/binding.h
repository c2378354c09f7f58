/* The steps that put a stage's meshes on new joints. */
#ifndef MWI_RIG_SCENE_BINDING_H
#define MWI_RIG_SCENE_BINDING_H

#include "rig/scene/character.h"
#include "rig/scene/retarget.h"

/* standing.c: fills `geometry`, which is empty, with what a node shows in the pose. It is in the
 * world's frame less `origin`, with its morph targets still to apply, and has no joints. */
bool mwi_stand_geometry(mwi_job *job, const mw_pose *pose, mw_index node, mwi_vec3 origin,
                        mw_scene *scene, mw_geometry *geometry);

/* lift.c: does that to all that the default stage shows, in a copy of the matches' scene. Each
 * geometry ends on a root that has no transform and no skin, and those are listed in `holders`.
 * `sources` gets the node that each came from. */
bool mwi_lift_meshes(mwi_job *job, const mwi_joint_matches *matches, mwi_vec3 origin,
                     mw_scene *scene, mwi_indices *holders, mwi_indices *sources);

/* joints.c: each adds a skin as the last, with a joint for each bone, all under one root that is in
 * no stage yet. The skin's meshes have `origin` taken off. `frames` has each bone's at rest. */
bool mwi_add_bones(mwi_job *job, mw_scene *scene, const mw_skeleton *skeleton,
                   const mwi_matrix *frames, mwi_vec3 origin);
bool mwi_add_model(mwi_job *job, mw_scene *scene, const mw_scene *model,
                   const mwi_character *character, mwi_vec3 origin);

/* old_skins.c: removes the skins that `before` used and `scene` does not, with those of their
 * joints and clips that have no other use. */
bool mwi_remove_old_skins(mwi_job *job, const mw_scene *before, mw_scene *scene);

#endif
