/* Dual-quaternion skinning (Kavan and others, "Geometric Skinning with Approximate Dual Quaternion
 * Blending", 2008). It gives each vertex a matrix, as linear blending does, so the same kernels
 * then move the vertices. */
#ifndef MWI_MESH_DUAL_QUATERNIONS_H
#define MWI_MESH_DUAL_QUATERNIONS_H

#include "math/matrix.h"
#include "mesh/kernels.h"

/* A joint's matrix, without its translation, is its rotation after its stretch. */
typedef struct mwi_dual_joint {
    mwi_quat rotation;
    mwi_vec3 stretch[3]; /* columns */
    mwi_vec3 pivot;      /* where the joint was bound, in the mesh's frame */
} mwi_dual_joint;

/* Fills in all but the pivots. */
void mwi_dual_joints_split(mwi_dual_joint *joints, const mwi_matrix *matrices, size_t count);

/* What is gathered for a vertex. It starts as all zeros. */
typedef struct mwi_dual_sum {
    uint32_t strongest;
    double strongest_weight;
    mwi_vec3 pivot;
    mwi_quat real;
    mwi_quat dual;
    mwi_vec3 stretch[3];
} mwi_dual_sum;

/* A run of vertices that has been blended linearly. */
typedef struct mwi_dual_block {
    const mwi_skin_block *linear;
    const mwi_joint_matrix *matrices;
    const mwi_dual_joint *joints;
    mwi_dual_sum *sums;
} mwi_dual_block;

/* Two passes, each over every set of four joints and weights for each vertex. */
void mwi_dual_survey(const mwi_dual_block *block, const uint32_t *joints, const double *weights);
void mwi_dual_add(const mwi_dual_block *block, const uint32_t *joints, const double *weights);

/* Replaces the linear blends, or with `shares` mixes the two methods by each vertex's factor. */
void mwi_dual_finish(const mwi_dual_block *block, const double *shares);

#endif
