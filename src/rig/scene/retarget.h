/* Carrying a scene's clips from its old joints to the new ones that stand for them. */
#ifndef MWI_RIG_SCENE_RETARGET_H
#define MWI_RIG_SCENE_RETARGET_H

#include "rig/skeleton.h"
#include "scene/pose.h"

/* Which bone stands for which of the scene's joints. It starts as all zeros. */
typedef struct mwi_joint_matches {
    const mw_pose *pose; /* of the scene as it was, in which its meshes are bound */
    bool is_unposed;     /* that is its bind pose, and not the stored one */
    const mw_skeleton *skeleton;
    size_t in_place;  /* how many bones have their heads on their joints */
    mw_index *joints; /* for each bone, an old node or MW_NONE */
    mw_index *bones;  /* for each old node, a bone or MW_NONE */
} mwi_joint_matches;

/* joint_matches.c: by name, and then, if `by_place`, by where their heads are. */
bool mwi_match_joints(mwi_job *job, const mw_pose *pose, const mw_skeleton *skeleton, bool by_place,
                      mwi_joint_matches *matches);
void mwi_joint_matches_free(const mw_context *ctx, mwi_joint_matches *matches);

/* retarget.c: each bone's rest frame, for the caller to free. A bone whose joint a clip stretches
 * unevenly has that joint's axes, since a node can be scaled only along its own. */
mwi_matrix *mwi_retarget_frames(mwi_job *job, const mwi_joint_matches *matches);

/* Adds channels for the joints of the last skin of `scene`, which were bound in `frames`, to the
 * clips that it had. `model` is where those joints came from, or NULL; a clip that it has too is
 * left to it. */
bool mwi_retarget_clips(mwi_job *job, const mwi_joint_matches *matches, const mwi_matrix *frames,
                        const mw_scene *model, mw_scene *scene);

#endif
