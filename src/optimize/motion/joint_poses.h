/* The world matrices of all joints, as stored and through the clips, laid out for vector code. */
#ifndef MWI_OPTIMIZE_MOTION_JOINT_POSES_H
#define MWI_OPTIMIZE_MOTION_JOINT_POSES_H

#include "optimize/motion/rig.h"

enum {
    MWI_POSE_LANES = 8
};

/* One joint's matrix in several poses, by row, column and pose. */
typedef struct mwi_joint_block {
    float m[3][4][MWI_POSE_LANES];
} mwi_joint_block;

/* They serve only to compare joints with each other. So that floats can hold them, they leave out
 * the translations that all joints share, and are in units of `unit` metres. */
typedef struct mwi_joint_poses {
    mw_index *row_of;        /* for each joint in use and node above one, and else MW_NONE */
    mwi_joint_block *blocks; /* `block_count` for each row */
    size_t block_count;
    double unit;
} mwi_joint_poses;

/* Free them even on failure. */
bool mwi_joint_poses_create(mwi_job *job, const mwi_rig *rig, mwi_joint_poses *poses);
void mwi_joint_poses_free(const mw_context *ctx, mwi_joint_poses *poses);

static inline const mwi_joint_block *mwi_joint_poses_of(const mwi_joint_poses *poses,
                                                        mw_index node) {
    return poses->blocks + poses->row_of[node] * poses->block_count;
}

#endif
