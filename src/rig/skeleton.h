/* The inside of a skeleton. */
#ifndef MWI_RIG_SKELETON_H
#define MWI_RIG_SKELETON_H

#include "base/arena.h"
#include "base/names.h"
#include "math/matrix.h"

#include <meshwright/skeleton.h>

struct mw_skeleton {
    mw_context *ctx;
    mwi_arena *arena;
    mw_bone *bones;
    size_t count;
    mw_index *order; /* the bones, parents first */
    mwi_names names;
    const char **former_names; /* from a file's "was", for each bone; NULL if not from a file */
    bool in_bind_pose; /* it was fitted to skinned meshes in that pose, whatever pose is stored */
};

/* The name of the joint that a bone says it stands for, or NULL. */
static inline const char *mwi_bone_former_name(const mw_skeleton *skeleton, size_t bone) {
    return skeleton->former_names != NULL ? skeleton->former_names[bone] : NULL;
}

/* As mw_skeleton_create. */
mw_skeleton *mwi_skeleton_create(mwi_job *job, const mw_bone *bones, size_t count);

/* The same for the bones of a skeleton file, whose errors give a JSON pointer. */
mw_skeleton *mwi_skeleton_create_from_file(mwi_job *job, const mw_bone *bones, size_t count);

/* Ends the job, and frees the skeleton if it has failed. */
mw_skeleton *mwi_skeleton_finish(mwi_job *job, mw_skeleton *skeleton, mw_error *err);

mwi_matrix mwi_bone_rest_frame(const mw_bone *bone);

/* The roll that turns the bone's Z as near to `z` as it can come. */
double mwi_bone_roll_towards(const mw_bone *bone, mwi_vec3 z);

#endif
