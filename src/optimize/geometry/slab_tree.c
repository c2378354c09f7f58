/* Collapsing a binary BVH, two levels at a time. */
#include "optimize/geometry/slab_tree.h"

#include "math/bounds.h"

static void set_child(mwi_slab_node *node, size_t lane, const mw_bounds *box, uint32_t child) {
    for (size_t k = 0; k < 3; k++) {
        node->low[k][lane] = box->low[k];
        node->high[k][lane] = box->high[k];
    }
    node->children[lane] = child;
}

/* Returns what its parent calls it. The depth of the BVH bounds the recursion. */
static uint32_t add_node(mwi_job *job, const mwi_bvh *bvh, const mwi_bvh_node *from,
                         mwi_slab_tree *tree) {
    if (from->count == 1 && tree->count > 0) {
        return MWI_SLAB_LEAF + bvh->items[from->first];
    }
    if (MWI_PUSH(job, tree) == NULL) {
        return 0;
    }
    const size_t index = tree->count - 1;
    mwi_slab_node node;
    size_t lane = 0;
    for (; lane < from->count; lane++) {
        const uint32_t item = bvh->items[from->first + lane];
        set_child(&node, lane, &bvh->boxes[item], MWI_SLAB_LEAF + item);
    }
    for (size_t i = 0; from->count == 0 && i < 2; i++) {
        const mwi_bvh_node *child = &bvh->nodes.items[from->first + i];
        const bool leaf = child->count > 0;
        const mwi_bvh_node *below = leaf ? child : &bvh->nodes.items[child->first];
        for (size_t k = 0; k < (leaf ? 1U : 2U); k++) {
            set_child(&node, lane++, &below[k].box, add_node(job, bvh, &below[k], tree));
        }
    }
    const mw_bounds empty = mwi_bounds_empty();
    for (; lane < 4; lane++) {
        set_child(&node, lane, &empty, 0);
    }
    tree->items[index] = node;
    return (uint32_t)index;
}

bool mwi_slab_tree_create(mwi_job *job, const mw_bounds *boxes, size_t count, mwi_slab_tree *tree) {
    mwi_bvh bvh;
    if (mwi_bvh_of_boxes(job, boxes, count, &bvh) && bvh.nodes.count > 0) {
        add_node(job, &bvh, bvh.nodes.items, tree);
    }
    mwi_bvh_free(job->ctx, &bvh);
    return mwi_ok(job);
}
