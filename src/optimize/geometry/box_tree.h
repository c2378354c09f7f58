/* A tree over boxes, and a walk to those that may hold a layer over some face. */
#ifndef MWI_OPTIMIZE_GEOMETRY_BOX_TREE_H
#define MWI_OPTIMIZE_GEOMETRY_BOX_TREE_H

#include "mesh/bvh.h"

enum {
    MWI_BOX_TREE_DEPTH = 66
};

/* It starts as all zeros. Add its boxes, and then build it. */
typedef struct mwi_box_tree {
    MWI_LIST(double) ends; /* the low and the high corner of each box */
    uint32_t *corners;
    mwi_bvh bvh;
} mwi_box_tree;

bool mwi_box_tree_add(mwi_job *job, mwi_box_tree *tree, const mw_bounds *box);
bool mwi_box_tree_build(mwi_job *job, mwi_box_tree *tree);
void mwi_box_tree_free(const mw_context *ctx, mwi_box_tree *tree);

/* What is in the box, and from `least` to `most` away from a plane, on either side. */
typedef struct mwi_slab {
    mw_bounds box;
    mwi_vec3 normal; /* a point's height is its dot product with this, plus `offset` */
    double offset;
    double least, most;
} mwi_slab;

typedef struct mwi_box_walk {
    const mwi_box_tree *tree;
    const mwi_slab *slab;
    size_t *steps_left;
    size_t next, end; /* within a leaf */
    size_t depth;
    uint32_t pending[MWI_BOX_TREE_DEPTH];
} mwi_box_walk;

/* The walk counts `steps_left` down, and ends early at 0. */
void mwi_box_walk_start(mwi_box_walk *walk, const mwi_box_tree *tree, const mwi_slab *slab,
                        size_t *steps_left);

/* The number of another box that meets the slab, or MW_NONE. */
mw_index mwi_box_walk_next(mwi_box_walk *walk);

static inline double mwi_dot_of_sizes(mwi_vec3 a, mwi_vec3 b) {
    return fabs(a.x * b.x) + fabs(a.y * b.y) + fabs(a.z * b.z);
}

#endif
