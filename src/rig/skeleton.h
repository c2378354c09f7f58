/* The inside of a skeleton. */
#ifndef MWI_RIG_SKELETON_H
#define MWI_RIG_SKELETON_H

#include "base/arena.h"
#include "math/matrix.h"

#include <meshwright/skeleton.h>

struct mw_skeleton {
    mw_context *ctx;
    mwi_arena *arena;
    mw_bone *bones;
    size_t count;
    mw_index *order; /* the bones, parents first */
};

/* As mw_skeleton_create. */
mw_skeleton *mwi_skeleton_create(mwi_job *job, const mw_bone *bones, size_t count);

mwi_matrix mwi_bone_rest_frame(const mw_bone *bone);

/* The roll that turns the bone's Z as near to `z` as it can come. */
double mwi_bone_roll_towards(const mw_bone *bone, mwi_vec3 z);

#endif
