#include "rig/brush.h"

#include "base/memory.h"
#include "base/sort.h"
#include "math/bounds.h"

enum {
    LEAF_SIZE = 16,
    LAST_CELL = 1023, /* along each axis of a Morton key */
    SORT_DEPTH = 5,   /* nested grids, enough to exhaust a double's precision */
    MAX_LEVELS = 32
};

/* Halves the coordinates first, so that their differences cannot overflow. */
static uint32_t cell_of(double value, double low, double half_size) {
    return (uint32_t)((value / 2 - low / 2) / half_size * LAST_CELL);
}

/* The low 32 bits of `items` are vertices. Crowded cells are sorted again within their own bounds,
 * since one distant outlier would leave all the other vertices in a single cell. */
static void morton_sort(const double *positions, uint64_t *items, uint64_t *spare, size_t count,
                        int depth) {
    mw_bounds box = mwi_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        mwi_bounds_add(&box, mwi_vec3_at(positions, (uint32_t)items[i]));
    }
    double half_size = 0;
    for (int axis = 0; axis < 3; axis++) {
        half_size = fmax(half_size, box.high[axis] / 2 - box.low[axis] / 2);
    }
    if (half_size == 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 p = mwi_vec3_at(positions, (uint32_t)items[i]);
        const uint32_t key =
            mwi_morton_key(cell_of(p.x, box.low[0], half_size), cell_of(p.y, box.low[1], half_size),
                           cell_of(p.z, box.low[2], half_size));
        items[i] = mwi_keyed(key, (uint32_t)items[i]);
    }
    mwi_sort_keyed(items, spare, count);
    for (size_t first = 0, end = 0; depth > 1 && first < count; first = end) {
        while (end < count && mwi_key_of(items[end]) == mwi_key_of(items[first])) {
            end++;
        }
        if (end - first > LEAF_SIZE) {
            morton_sort(positions, items + first, spare, end - first, depth - 1);
        }
    }
}

static void fit_boxes(const mwi_ball_index *index) {
    mw_bounds *leaves = index->boxes + index->leaf_count;
    for (size_t leaf = 0; leaf < index->leaf_count; leaf++) {
        leaves[leaf] = mwi_bounds_empty();
    }
    for (size_t i = 0; i < index->count; i++) {
        mwi_bounds_add(&leaves[i / LEAF_SIZE], index->positions[i]);
    }
    for (size_t node = index->leaf_count - 1; node > 0; node--) {
        index->boxes[node] = index->boxes[2 * node];
        mwi_bounds_join(&index->boxes[node], &index->boxes[2 * node + 1]);
    }
}

bool mwi_ball_index_create(mwi_job *job, const double *positions, size_t count,
                           mwi_ball_index *index) {
    *index = (mwi_ball_index){.count = count, .leaf_count = 1};
    while (index->leaf_count * LEAF_SIZE < count) {
        index->leaf_count *= 2;
    }
    index->boxes = mwi_alloc(job, 2 * index->leaf_count, sizeof *index->boxes);
    index->vertices = mwi_alloc(job, count, sizeof *index->vertices);
    index->positions = mwi_alloc(job, count, sizeof *index->positions);
    uint64_t *items = mwi_alloc(job, 2 * count, sizeof *items);
    if (mwi_ok(job)) {
        for (size_t i = 0; i < count; i++) {
            items[i] = i;
        }
        morton_sort(positions, items, items + count, count, SORT_DEPTH);
        for (size_t i = 0; i < count; i++) {
            index->vertices[i] = (uint32_t)items[i];
            index->positions[i] = mwi_vec3_at(positions, index->vertices[i]);
        }
        fit_boxes(index);
    }
    mwi_free(job->ctx, items);
    return mwi_ok(job);
}

void mwi_ball_index_free(const mw_context *ctx, mwi_ball_index *index) {
    mwi_free(ctx, index->boxes);
    mwi_free(ctx, index->vertices);
    mwi_free(ctx, index->positions);
    *index = (mwi_ball_index){0};
}

/* Divides first, since the square of a radius may vanish or overflow. */
static double reach_of(mwi_vec3 p, mwi_vec3 center, double radius) {
    const mwi_vec3 offset = mwi_sub(p, center);
    const mwi_vec3 share = {offset.x / radius, offset.y / radius, offset.z / radius};
    return mwi_dot(share, share);
}

/* The result is infinitely far away for an empty box. */
static mwi_vec3 nearest_in(const mw_bounds *box, mwi_vec3 p) {
    return (mwi_vec3){mwi_clamp(p.x, box->low[0], box->high[0]),
                      mwi_clamp(p.y, box->low[1], box->high[1]),
                      mwi_clamp(p.z, box->low[2], box->high[2])};
}

bool mwi_ball_index_search(const mwi_ball_index *index, mwi_vec3 center, double radius,
                           mwi_ball_visitor *visit, void *data) {
    size_t pending[MAX_LEVELS] = {1};
    size_t pending_count = radius > 0;
    while (pending_count > 0) {
        const size_t node = pending[--pending_count];
        if (reach_of(nearest_in(&index->boxes[node], center), center, radius) >= 1) {
            continue;
        }
        if (node < index->leaf_count) {
            pending[pending_count++] = 2 * node + 1;
            pending[pending_count++] = 2 * node;
            continue;
        }
        const size_t first = (node - index->leaf_count) * LEAF_SIZE;
        for (size_t i = first; i < mwi_min(first + LEAF_SIZE, index->count); i++) {
            const double reach = reach_of(index->positions[i], center, radius);
            if (reach < 1 && !visit(data, index->vertices[i], reach)) {
                return false;
            }
        }
    }
    return true;
}
