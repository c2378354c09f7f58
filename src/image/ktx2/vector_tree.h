/* Tree-structured vector quantisation, which stops splitting where a leaf would not pay for itself:
 * Chou, Lookabaugh and Gray, "Optimal pruning with applications to tree-structured source coding
 * and modeling", 1989. */
#ifndef MWI_IMAGE_KTX2_VECTOR_TREE_H
#define MWI_IMAGE_KTX2_VECTOR_TREE_H

#include "base/job.h"

typedef float mwi_float4 __attribute__((vector_size(16), aligned(4)));

static inline float mwi_sum4(mwi_float4 v) {
    return (v[0] + v[2]) + (v[1] + v[3]);
}

typedef struct mwi_vector16 {
    mwi_float4 rows[4];
} mwi_vector16;

typedef struct mwi_tree_sample {
    mwi_vector16 vector;
    float weight;
} mwi_tree_sample;

/* The costs are in weighted squared error. */
typedef struct mwi_tree_limits {
    size_t most_leaves;
    float leaf_cost;
    float bit_cost; /* of each sample's path */
} mwi_tree_limits;

typedef struct mwi_tree_node {
    mwi_vector16 normal; /* of the plane between its children */
    float offset;
    uint32_t children; /* the first of two, or 0 */
    uint32_t leaf;
    uint32_t begin; /* its samples */
    uint32_t end;
} mwi_tree_node;

/* Reorders the samples. The caller frees the nodes, of which the first is the root. */
mwi_tree_node *mwi_vector_tree_build(mwi_job *job, mwi_tree_sample *samples, size_t count,
                                     const mwi_tree_limits *limits, size_t *leaf_count);

uint32_t mwi_vector_tree_find(const mwi_tree_node *nodes, const mwi_vector16 *vector);

/* Within 0.01, and the same on every system, which the C library's is not. */
float mwi_rough_log2(float value);

#endif
