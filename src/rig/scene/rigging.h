/* One call of mw_scene_rig, and its steps. */
#ifndef MWI_RIG_SCENE_RIGGING_H
#define MWI_RIG_SCENE_RIGGING_H

#include "rig/scene/character.h"
#include "rig/skeleton.h"
#include "scene/pose.h"

#include <meshwright/rig.h>

typedef struct mwi_rigging {
    mwi_job *job;
    const mw_scene *source;
    mw_scene *scene; /* the copy that is edited */
    mw_weight_opts opts;

    mw_rig_report report;
    mwi_arena *names;        /* of the bones */
    MWI_LIST(mw_bone) bones; /* of all characters so far */
    MWI_LIST(bool) weighted;
    size_t first_bone; /* of the last character */
} mwi_rigging;

/* Adds a character's bones to the report. */
bool mwi_rigging_add_bones(mwi_rigging *work, const mw_skeleton *skeleton);

/* Writes a submesh's weights as mwi_merged_mesh_write does, and counts it in the report. */
bool mwi_rigging_write(mwi_rigging *work, const mwi_merged_mesh *merged, const mwi_submesh *submesh,
                       const mwi_weight_table *table, const mw_index *joints);

/* reweight.c: new weights for the scene's own skins. */
bool mwi_reweight(mwi_rigging *work);

/* bind.c: the default stage on new joints. One of `skeleton` and `model` is NULL. */
bool mwi_bind(mwi_rigging *work, const mw_skeleton *skeleton, const mw_scene *model);

/* Carrying a scene's clips from its old joints to the new ones that stand for them. */

/* Which bone stands for which of the scene's joints. It starts as all zeros. */
typedef struct mwi_joint_matches {
    const mw_pose *pose; /* of the scene as it was, in which its meshes are bound */
    bool is_bind_pose;   /* that is its bind pose, and not the stored one */
    const mw_skeleton *skeleton;
    size_t in_place;  /* how many bones have their heads on their joints */
    mw_index *joints; /* for each bone, an old node or MW_NONE */
    mw_index *bones;  /* for each old node, a bone or MW_NONE */
} mwi_joint_matches;

/* joint_matches.c: by name, and then, if `by_place`, by where their heads are. */
bool mwi_match_joints(mwi_job *job, const mw_pose *pose, const mw_skeleton *skeleton, bool by_place,
                      mwi_joint_matches *matches);
void mwi_joint_matches_free(const mw_context *ctx, mwi_joint_matches *matches);

/* rebind_clips.c: each bone's rest frame, for the caller to free. A bone whose joint a clip
 * stretches non-uniformly has that joint's axes, since a node can be scaled only along its own. */
mwi_matrix *mwi_rebind_frames(mwi_job *job, const mwi_joint_matches *matches);

/* Adds channels for the joints of the last skin of `scene`, which were bound in `frames`, to the
 * clips that it had. `model` is where those joints came from, or NULL; a clip that it has too is
 * left to it. */
bool mwi_rebind_clips(mwi_job *job, const mwi_joint_matches *matches, const mwi_matrix *frames,
                      const mw_scene *model, mw_scene *scene);

/* The steps that put a stage's meshes on new joints. */

/* bake_geometry.c: fills the empty `geometry` with a node's posed meshes, in world space relative
 * to `origin`. Morph targets are kept, and joints are removed. */
bool mwi_bake_geometry(mwi_job *job, const mw_pose *pose, mw_index node, mwi_vec3 origin,
                       mw_scene *scene, mw_geometry *geometry);

/* reparent.c: bakes every mesh of the default stage, and puts each on a root node with no transform
 * or skin. `mesh_nodes` gets those roots, and `sources` the original nodes. */
bool mwi_reparent_meshes(mwi_job *job, const mwi_joint_matches *matches, mwi_vec3 origin,
                         mw_scene *scene, mwi_indices *mesh_nodes, mwi_indices *sources);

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
