/* Posing one node at many times at once. Numbers are floats, laid out for vector code: a block has
 * each number at MWI_LANES times. Errors are carried as differences, so they stay accurate however
 * far the node is from the origin. */
#ifndef MWI_OPTIMIZE_MOTION_LANES_H
#define MWI_OPTIMIZE_MOTION_LANES_H

#include "optimize/motion/sampled_curve.h"

enum {
    MWI_LANES = 8
};

/* A translation, a rotation or a scale. A chosen translation is its difference from the source. */
typedef struct mwi_value_block {
    float v[4][MWI_LANES];
} mwi_value_block;

/* In the world, by columns. */
typedef struct mwi_pose_block {
    float axes[9][MWI_LANES];
    float drift[3][MWI_LANES]; /* the origin, less the source's */
} mwi_pose_block;

/* The blocks of all times, or one that holds at all of them. */
typedef struct mwi_value_row {
    const mwi_value_block *blocks;
    bool varies;
} mwi_value_row;

typedef struct mwi_lane_node {
    mwi_value_row source[3], chosen[3]; /* by property */
    bool fixed;                         /* it has `axes` in place of a rotation and a scale */
    float axes[9];
    float middle[3], half[3]; /* of its box */
    float radius; /* of a sphere about its origin that holds all that its descendants carry */
} mwi_lane_node;

/* A node in the source and as chosen, for a range of blocks. */
typedef struct mwi_lane_pose {
    mwi_pose_block *source, *chosen;
} mwi_lane_pose;

/* Slerps the keys at `blocks` blocks of times, which do not decrease. */
void mwi_lanes_play_rotations(const mw_context *ctx, const mwi_series *keys, const double *times,
                              size_t blocks, mwi_value_block *out);

void mwi_lanes_pose_source(const mw_context *ctx, const mwi_lane_node *node, size_t first,
                           size_t count, mwi_lane_pose parent, mwi_lane_pose own);

/* Returns the farthest that a point of the box is from its place in the source. `spheres` gets a
 * bound on that for the sphere, in each block. */
double mwi_lanes_pose_chosen(const mw_context *ctx, const mwi_lane_node *node, size_t first,
                             size_t count, mwi_lane_pose parent, mwi_lane_pose own, float *spheres);

/* The largest error of a rotation or a scale, as mwi_sampled_distance gives it or a little more. */
double mwi_lanes_distance(const mw_context *ctx, const mwi_value_block *a, mwi_value_row b,
                          size_t blocks, bool rotation);

#endif
