/* Finding the boxes that meet a slab. The tree is a BVH with four children to a node, which are
 * tested at once in vector code. */
#ifndef MWI_OPTIMIZE_GEOMETRY_SLAB_TREE_H
#define MWI_OPTIMIZE_GEOMETRY_SLAB_TREE_H

#include "mesh/bvh.h"

#define MWI_SLAB_LEAF 0x80000000U

typedef double mwi_double4 __attribute__((vector_size(4 * sizeof(double)), aligned(8)));
typedef int64_t mwi_mask4 __attribute__((vector_size(4 * sizeof(int64_t))));

/* The part of a box that is from `least` to `most` away from a plane, on either side. */
typedef struct mwi_plane_slab {
    mw_bounds box;
    mwi_vec3 normal; /* a point's height is its dot product with this, plus `offset` */
    double offset;
    double least, most;
} mwi_plane_slab;

/* A lane with no child has an empty box. */
typedef struct mwi_slab_node {
    mwi_double4 low[3], high[3];
    uint32_t children[4]; /* a node, or MWI_SLAB_LEAF plus the number of a box */
} mwi_slab_node;

/* It starts as all zeros. Free its `items` even on failure. */
typedef MWI_LIST(mwi_slab_node) mwi_slab_tree;

bool mwi_slab_tree_create(mwi_job *job, const mw_bounds *boxes, size_t count, mwi_slab_tree *tree);

/* A traversal that counts `steps_left` down, by two for each node, and ends early at 0. */
typedef struct mwi_slab_search {
    const mwi_slab_node *nodes;
    const mwi_plane_slab *slab;
    size_t *steps_left;
    size_t depth;
    uint32_t pending[4 * MWI_BVH_STACK];
} mwi_slab_search;

/* An initialiser would clear the whole stack, which takes as long as a short search. */
static inline void mwi_slab_search_start(mwi_slab_search *walk, const mwi_slab_tree *tree,
                                         const mwi_plane_slab *slab, size_t *steps_left) {
    walk->nodes = tree->items;
    walk->slab = slab;
    walk->steps_left = steps_left;
    walk->depth = tree->count > 0;
    walk->pending[0] = 0;
}

static inline void mwi_slab_search_open(mwi_slab_search *walk, const mwi_slab_node *node) {
    const mwi_plane_slab *slab = walk->slab;
    const double normal[3] = {slab->normal.x, slab->normal.y, slab->normal.z};
    mwi_mask4 met = {-1, -1, -1, -1};
    mwi_double4 middle = {0};
    mwi_double4 radius = {0};
    for (size_t k = 0; k < 3; k++) {
        met &= (mwi_mask4)(node->low[k] <= slab->box.high[k]) &
               (mwi_mask4)(node->high[k] >= slab->box.low[k]);
        middle += (node->high[k] + node->low[k]) * (normal[k] / 2);
        radius += (node->high[k] - node->low[k]) * (fabs(normal[k]) / 2);
    }
    const mwi_double4 height = (mwi_double4)((mwi_mask4)(middle + slab->offset) & INT64_MAX);
    met &= (mwi_mask4)(height - radius <= slab->most) & (mwi_mask4)(height + radius > slab->least);
    size_t depth = walk->depth;
    for (size_t i = 0; i < 4; i++) {
        walk->pending[depth] = node->children[i];
        depth += (size_t)(met[i] & 1);
    }
    walk->depth = depth;
}

/* The next box that meets the slab, or MW_NONE. */
static inline mw_index mwi_slab_search_next(mwi_slab_search *walk) {
    while (walk->depth > 0) {
        const uint32_t next = walk->pending[--walk->depth];
        if (next >= MWI_SLAB_LEAF) {
            return next - MWI_SLAB_LEAF;
        }
        if (*walk->steps_left > 0) {
            *walk->steps_left -= mwi_min(2, *walk->steps_left);
            mwi_slab_search_open(walk, &walk->nodes[next]);
        }
    }
    return MW_NONE;
}

#endif
