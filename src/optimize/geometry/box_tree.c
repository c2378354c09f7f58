#include "optimize/geometry/box_tree.h"

#include "math/bounds.h"

bool mwi_box_tree_add(mwi_job *job, mwi_box_tree *tree, const mw_bounds *box) {
    double *ends = MWI_EXTEND(job, &tree->ends, 6);
    if (ends != NULL) {
        mwi_vec3_store(ends, mwi_vec3_load(box->low));
        mwi_vec3_store(ends + 3, mwi_vec3_load(box->high));
    }
    return ends != NULL;
}

/* The tree is of triangles, so a box goes in as one from its low corner to its high. */
bool mwi_box_tree_build(mwi_job *job, mwi_box_tree *tree) {
    const size_t count = tree->ends.count / 6;
    uint32_t *corners = tree->corners = mwi_alloc(job, count, 3 * sizeof *corners);
    for (size_t i = 0; corners != NULL && i < count; i++) {
        corners[3 * i] = (uint32_t)(2 * i);
        corners[3 * i + 1] = corners[3 * i + 2] = (uint32_t)(2 * i + 1);
    }
    return corners != NULL && mwi_bvh_create(job, tree->ends.items, corners, count, &tree->bvh);
}

void mwi_box_tree_free(const mw_context *ctx, mwi_box_tree *tree) {
    mwi_bvh_free(ctx, &tree->bvh);
    mwi_free(ctx, tree->ends.items);
    mwi_free(ctx, tree->corners);
}

void mwi_box_walk_start(mwi_box_walk *walk, const mwi_box_tree *tree, const mwi_slab *slab,
                        size_t *steps_left) {
    walk->tree = tree;
    walk->slab = slab;
    walk->steps_left = steps_left;
    walk->next = walk->end = 0;
    walk->depth = tree->bvh.nodes.count > 0;
    walk->pending[0] = 0;
}

static bool meets(const mwi_slab *slab, const mw_bounds *box) {
    if (!mwi_bounds_overlap(box, &slab->box)) {
        return false;
    }
    const double height = fabs(mwi_dot(slab->normal, mwi_bounds_centre(box)) + slab->offset);
    const double radius = mwi_dot_of_sizes(slab->normal, mwi_bounds_size(box)) / 2;
    return height - radius <= slab->most && height + radius > slab->least;
}

static bool next_leaf(mwi_box_walk *walk) {
    while (walk->depth > 0 && *walk->steps_left > 0) {
        --*walk->steps_left;
        const mwi_bvh_node *node = &walk->tree->bvh.nodes.items[walk->pending[--walk->depth]];
        if (!meets(walk->slab, &node->box)) {
            continue;
        }
        if (node->count > 0) {
            walk->next = node->first;
            walk->end = (size_t)node->first + node->count;
            return true;
        }
        walk->pending[walk->depth++] = node->first;
        walk->pending[walk->depth++] = node->first + 1;
    }
    return false;
}

mw_index mwi_box_walk_next(mwi_box_walk *walk) {
    while (walk->next < walk->end || next_leaf(walk)) {
        const mw_index number = walk->tree->bvh.triangles[walk->next++];
        const double *ends = walk->tree->ends.items + (size_t)6 * number;
        const mw_bounds box = {{ends[0], ends[1], ends[2]}, {ends[3], ends[4], ends[5]}};
        if (meets(walk->slab, &box)) {
            return number;
        }
    }
    return MW_NONE;
}
