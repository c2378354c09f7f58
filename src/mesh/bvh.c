/* A linear BVH: items are sorted along a Morton curve, and each node splits at the highest bit in
 * which its keys differ (Lauterbach and others, "Fast BVH construction on GPUs", 2009). */
#include "mesh/bvh.h"

#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"

enum {
    LEAF_ITEMS = 4,
    CELLS = 1024,
    GRAIN = 1 << 14
};

typedef struct bvh_builder {
    mwi_bvh *bvh;
    uint64_t *keyed;
    mwi_vec3 low;
    double scale;
} bvh_builder;

static void load_triangle(const mwi_bvh *bvh, size_t triangle, mwi_vec3 corners[3]) {
    for (size_t k = 0; k < 3; k++) {
        corners[k] = mwi_vec3_at(bvh->positions, bvh->corners[3 * triangle + k]);
    }
}

static inline mw_bounds bounds_of(const mwi_bvh *bvh, size_t item) {
    if (bvh->boxes != NULL) {
        return bvh->boxes[item];
    }
    mw_bounds box = mwi_bounds_empty();
    for (size_t k = 0; k < 3; k++) {
        mwi_bounds_add(&box, mwi_vec3_at(bvh->positions, bvh->corners[3 * item + k]));
    }
    return box;
}

static inline mwi_vec3 centre_of(const mwi_bvh *bvh, size_t item) {
    if (bvh->boxes != NULL) {
        return mwi_bounds_centre(&bvh->boxes[item]);
    }
    mwi_vec3 p[3];
    load_triangle(bvh, item, p);
    return mwi_scale(mwi_add(p[0], mwi_add(p[1], p[2])), 1.0 / 3);
}

static void key_range(void *data, size_t begin, size_t end) {
    const bvh_builder *work = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_vec3 cell = mwi_scale(mwi_sub(centre_of(work->bvh, i), work->low), work->scale);
        const uint32_t key = mwi_morton_key((uint32_t)mwi_clamp(cell.x, 0, CELLS - 1),
                                            (uint32_t)mwi_clamp(cell.y, 0, CELLS - 1),
                                            (uint32_t)mwi_clamp(cell.z, 0, CELLS - 1));
        work->keyed[i] = mwi_keyed(key, (uint32_t)i);
    }
}

static void sort_items(const mw_context *ctx, bvh_builder *work, size_t count) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        mwi_bounds_add(&bounds, centre_of(work->bvh, i));
    }
    const mwi_vec3 size = mwi_bounds_size(&bounds);
    const double scale = CELLS / fmax(size.x, fmax(size.y, size.z));
    work->low = mwi_vec3_load(bounds.low);
    work->scale = isfinite(scale) ? scale : 0;
    mwi_parallel_for(ctx, count, GRAIN, key_range, work);
    mwi_sort_keyed(work->keyed, work->keyed + count, count);
    for (size_t i = 0; i < count; i++) {
        work->bvh->items[i] = (uint32_t)work->keyed[i];
    }
}

/* How many of the keys go to the first child. */
static uint32_t split_of(const uint64_t *keyed, uint32_t count) {
    const uint32_t differences = mwi_key_of(keyed[0]) ^ mwi_key_of(keyed[count - 1]);
    if (differences == 0) {
        return count / 2;
    }
    const uint32_t bit = 1U << (31 - __builtin_clz(differences));
    uint32_t low = 0;
    uint32_t high = count - 1;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        *((mwi_key_of(keyed[middle]) & bit) != 0 ? &high : &low) = middle;
    }
    return high;
}

static bool split_nodes(mwi_job *job, const bvh_builder *work) {
    mwi_bvh *bvh = work->bvh;
    for (size_t i = 0; i < bvh->nodes.count; i++) {
        const mwi_bvh_node node = bvh->nodes.items[i];
        if (node.count <= LEAF_ITEMS) {
            continue;
        }
        mwi_bvh_node *children = MWI_EXTEND(job, &bvh->nodes, 2);
        if (children == NULL) {
            return false;
        }
        const uint32_t split = split_of(work->keyed + node.first, node.count);
        children[0] = (mwi_bvh_node){.first = node.first, .count = split};
        children[1] = (mwi_bvh_node){.first = node.first + split, .count = node.count - split};
        bvh->nodes.items[i] = (mwi_bvh_node){.first = (uint32_t)bvh->nodes.count - 2};
    }
    return true;
}

static void bound_leaves(void *data, size_t begin, size_t end) {
    const mwi_bvh *bvh = data;
    for (mwi_bvh_node *node = bvh->nodes.items + begin; node < bvh->nodes.items + end; node++) {
        node->box = mwi_bounds_empty();
        for (size_t i = 0; i < node->count; i++) {
            const mw_bounds box = bounds_of(bvh, bvh->items[node->first + i]);
            mwi_bounds_join(&node->box, &box);
        }
    }
}

static void bound_nodes(const mw_context *ctx, mwi_bvh *bvh) {
    mwi_parallel_for(ctx, bvh->nodes.count, GRAIN, bound_leaves, bvh);
    for (size_t i = bvh->nodes.count; i-- > 0;) {
        mwi_bvh_node *node = &bvh->nodes.items[i];
        if (node->count == 0) {
            node->box = bvh->nodes.items[node->first].box;
            mwi_bounds_join(&node->box, &bvh->nodes.items[node->first + 1].box);
        }
    }
}

static bool build(mwi_job *job, size_t count, mwi_bvh *bvh) {
    bvh->items = mwi_alloc(job, count, sizeof *bvh->items);
    bvh_builder work = {.bvh = bvh, .keyed = mwi_alloc(job, count, 2 * sizeof(uint64_t))};
    if (count > 0 && bvh->items != NULL && work.keyed != NULL &&
        MWI_RESERVE(job, &bvh->nodes, count) && MWI_PUSH(job, &bvh->nodes) != NULL) {
        bvh->nodes.items[0].count = (uint32_t)count;
        sort_items(job->ctx, &work, count);
        if (split_nodes(job, &work)) {
            bound_nodes(job->ctx, bvh);
        }
    }
    mwi_free(job->ctx, work.keyed);
    return mwi_ok(job);
}

bool mwi_bvh_create(mwi_job *job, const double *positions, const uint32_t *corners, size_t count,
                    mwi_bvh *bvh) {
    *bvh = (mwi_bvh){.positions = positions, .corners = corners};
    return build(job, count, bvh);
}

bool mwi_bvh_of_boxes(mwi_job *job, const mw_bounds *boxes, size_t count, mwi_bvh *bvh) {
    *bvh = (mwi_bvh){.boxes = boxes};
    return build(job, count, bvh);
}

void mwi_bvh_free(const mw_context *ctx, mwi_bvh *bvh) {
    mwi_free(ctx, bvh->items);
    mwi_free(ctx, bvh->nodes.items);
    *bvh = (mwi_bvh){0};
}

typedef struct ray {
    double origin[3];
    double inverse[3]; /* of its extent on each axis */
} ray;

/* A segment that lies in a box's face gives NaN on that axis, which the comparisons ignore. */
static bool intersects_box(const ray *r, const mw_bounds *box) {
    double enter = 0;
    double leave = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        const bool forward = r->inverse[axis] >= 0;
        const double near =
            ((forward ? box->low : box->high)[axis] - r->origin[axis]) * r->inverse[axis];
        const double far =
            ((forward ? box->high : box->low)[axis] - r->origin[axis]) * r->inverse[axis];
        enter = near > enter ? near : enter;
        leave = far < leave ? far : leave;
    }
    return enter <= leave + 1e-12;
}

static ray ray_of(mwi_vec3 from, mwi_vec3 to) {
    const mwi_vec3 extent = mwi_sub(to, from);
    return (ray){{from.x, from.y, from.z}, {1 / extent.x, 1 / extent.y, 1 / extent.z}};
}

bool mwi_segment_meets_box(mwi_vec3 from, mwi_vec3 to, const mw_bounds *box) {
    const ray r = ray_of(from, to);
    return intersects_box(&r, box);
}

/* Watertight: two triangles compute the same signed volume for the edge that they share. */
static bool crosses(const mwi_vec3 p[3], mwi_vec3 from, mwi_vec3 extent, mwi_crossing *crossing) {
    const mwi_vec3 a = mwi_sub(p[0], from);
    const mwi_vec3 b = mwi_sub(p[1], from);
    const mwi_vec3 c = mwi_sub(p[2], from);
    const mwi_vec3 across = mwi_cross(b, c);
    const double u = mwi_dot(extent, across);
    const double v = mwi_dot(extent, mwi_cross(c, a));
    const double w = mwi_dot(extent, mwi_cross(a, b));
    if (((u < 0) | (v < 0) | (w < 0)) == ((u > 0) | (v > 0) | (w > 0))) {
        return false;
    }
    crossing->along = mwi_dot(a, across) / (u + v + w);
    crossing->leaving = u + v + w > 0;
    return crossing->along >= 0 && crossing->along <= 1;
}

bool mwi_bvh_cast(const mwi_bvh *bvh, mwi_vec3 from, mwi_vec3 to, mwi_crossing_visitor *visit,
                  void *data) {
    const mwi_vec3 extent = mwi_sub(to, from);
    const ray r = ray_of(from, to);
    uint32_t pending[MWI_BVH_STACK] = {0};
    for (size_t depth = bvh->nodes.count > 0; depth > 0;) {
        const mwi_bvh_node *node = &bvh->nodes.items[pending[--depth]];
        if (!intersects_box(&r, &node->box)) {
            continue;
        }
        if (node->count == 0) {
            pending[depth++] = node->first;
            pending[depth++] = node->first + 1;
        }
        for (size_t i = 0; i < node->count; i++) {
            mwi_crossing crossing = {.triangle = bvh->items[node->first + i]};
            mwi_vec3 corners[3];
            load_triangle(bvh, crossing.triangle, corners);
            if (crosses(corners, from, extent, &crossing) && !visit(data, crossing)) {
                return false;
            }
        }
    }
    return true;
}

void mwi_bvh_overlaps(const mwi_bvh *bvh, const mw_bounds *box, mwi_overlap_visitor *visit,
                      void *data) {
    uint32_t pending[MWI_BVH_STACK] = {0};
    for (size_t depth = bvh->nodes.count > 0; depth > 0;) {
        const mwi_bvh_node *node = &bvh->nodes.items[pending[--depth]];
        if (!mwi_bounds_overlap(&node->box, box)) {
            continue;
        }
        if (node->count == 0) {
            pending[depth++] = node->first;
            pending[depth++] = node->first + 1;
        }
        for (size_t i = node->first; i < node->first + node->count; i++) {
            const mw_bounds own = bounds_of(bvh, bvh->items[i]);
            if (mwi_bounds_overlap(&own, box)) {
                visit(data, bvh->items[i]);
            }
        }
    }
}

static double squared_gap(const mw_bounds *box, mwi_vec3 p) {
    const mwi_vec3 gap = {p.x - mwi_clamp(p.x, box->low[0], box->high[0]),
                          p.y - mwi_clamp(p.y, box->low[1], box->high[1]),
                          p.z - mwi_clamp(p.z, box->low[2], box->high[2])};
    return mwi_dot(gap, gap);
}

mw_index mwi_bvh_nearest(const mwi_bvh *bvh, mwi_vec3 p, mwi_nearest *nearest) {
    mw_index best = MW_NONE;
    *nearest = (mwi_nearest){.squared_distance = HUGE_VAL};
    uint32_t pending[MWI_BVH_STACK] = {0};
    for (size_t depth = bvh->nodes.count > 0; depth > 0;) {
        const mwi_bvh_node *node = &bvh->nodes.items[pending[--depth]];
        if (squared_gap(&node->box, p) >= nearest->squared_distance) {
            continue;
        }
        if (node->count == 0) {
            const mwi_bvh_node *children = &bvh->nodes.items[node->first];
            const bool first_is_nearer =
                squared_gap(&children[0].box, p) < squared_gap(&children[1].box, p);
            pending[depth++] = node->first + first_is_nearer;
            pending[depth++] = node->first + !first_is_nearer;
        }
        for (size_t i = 0; i < node->count; i++) {
            mwi_vec3 corners[3];
            load_triangle(bvh, bvh->items[node->first + i], corners);
            const mwi_nearest found = mwi_triangle_nearest(corners, p);
            if (found.squared_distance < nearest->squared_distance) {
                *nearest = found;
                best = bvh->items[node->first + i];
            }
        }
    }
    return best;
}
