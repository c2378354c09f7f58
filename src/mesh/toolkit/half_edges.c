#include "mesh/toolkit/half_edges.h"

#include "base/sort.h"
#include "base/threads.h"

typedef struct half_edge_builder {
    const mwi_surface *surface;
    const uint32_t *leaders;
    uint32_t *points; /* for each corner */
    mwi_fans fans;
    mwi_half_edge *items;
    mwi_half_edge *spare; /* touched only where a point has many half-edges */
} half_edge_builder;

/* Degenerate triangles go to an extra point, which is never visited. */
static void place_range(void *data, size_t begin, size_t end) {
    const half_edge_builder *work = data;
    const uint32_t nowhere = (uint32_t)work->surface->vertex_count;
    for (size_t i = begin; i < end; i++) {
        const uint32_t *corners = work->surface->corners + 3 * i;
        const bool collapsed = mwi_is_collapsed(corners, work->leaders);
        for (size_t k = 0; k < 3; k++) {
            work->points[3 * i + k] = collapsed ? nowhere : work->leaders[corners[k]];
        }
    }
}

static void sort_range(void *data, size_t begin, size_t end) {
    const half_edge_builder *work = data;
    const uint32_t *starts = work->fans.starts;
    for (size_t point = begin; point < end; point++) {
        for (size_t i = starts[point]; i < starts[point + 1]; i++) {
            const uint32_t side = work->fans.corners[i];
            work->items[i] = mwi_keyed(work->points[mwi_next_corner(side)], side);
        }
        mwi_sort_keyed(work->items + starts[point], work->spare + starts[point],
                       starts[point + 1] - starts[point]);
    }
}

bool mwi_half_edges_create(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                           mwi_half_edges *outgoing) {
    const size_t corner_count = 3 * surface->triangle_count;
    half_edge_builder work = {.surface = surface,
                              .leaders = leaders,
                              .points = mwi_alloc(job, corner_count, sizeof(uint32_t)),
                              .items = mwi_alloc(job, corner_count, sizeof(mwi_half_edge)),
                              .spare = mwi_alloc(job, corner_count, sizeof(mwi_half_edge))};
    if (mwi_ok(job)) {
        mwi_parallel_for(job->ctx, surface->triangle_count, MWI_VERTEX_GRAIN, place_range, &work);
        if (mwi_fans_create(job, work.points, corner_count, surface->vertex_count + 1,
                            &work.fans)) {
            mwi_parallel_for(job->ctx, surface->vertex_count, MWI_VERTEX_GRAIN, sort_range, &work);
        }
    }
    *outgoing = (mwi_half_edges){work.fans.starts, work.items};
    mwi_free(job->ctx, work.fans.corners);
    mwi_free(job->ctx, work.points);
    mwi_free(job->ctx, work.spare);
    return mwi_ok(job);
}

void mwi_half_edges_free(const mw_context *ctx, mwi_half_edges *outgoing) {
    mwi_free(ctx, outgoing->starts);
    mwi_free(ctx, outgoing->items);
    *outgoing = (mwi_half_edges){0};
}

/* The half-edges from `first` on that end at `to`. */
static mwi_half_edge_range range_from(const mwi_half_edges *outgoing, size_t point, size_t first,
                                      uint32_t to) {
    size_t end = first;
    while (end < outgoing->starts[point + 1] && mwi_key_of(outgoing->items[end]) == to) {
        end++;
    }
    return (mwi_half_edge_range){outgoing->items + first, end - first};
}

static mwi_half_edge_range range_between(const mwi_half_edges *outgoing, size_t from, uint32_t to) {
    size_t low = outgoing->starts[from];
    for (size_t high = outgoing->starts[from + 1]; low < high;) {
        const size_t middle = (low + high) / 2;
        if (mwi_key_of(outgoing->items[middle]) < to) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return range_from(outgoing, from, low, to);
}

typedef struct visit {
    const mwi_half_edges *outgoing;
    mwi_edge_visitor *visitor;
    void *data;
} visit;

static void visit_range(void *data, size_t begin, size_t end) {
    const visit *work = data;
    const mwi_half_edges *outgoing = work->outgoing;
    for (size_t point = begin; point < end; point++) {
        for (size_t i = outgoing->starts[point]; i < outgoing->starts[point + 1];) {
            const uint32_t other = mwi_key_of(outgoing->items[i]);
            const mwi_half_edge_range along = range_from(outgoing, point, i, other);
            const mwi_half_edge_range back = range_between(outgoing, other, (uint32_t)point);
            if (point < other || back.count == 0) {
                work->visitor(work->data, along, back);
            }
            i += along.count;
        }
    }
}

void mwi_half_edges_visit(const mw_context *ctx, const mwi_half_edges *outgoing, size_t point_count,
                          mwi_edge_visitor *visitor, void *data) {
    visit work = {outgoing, visitor, data};
    mwi_parallel_for(ctx, point_count, MWI_VERTEX_GRAIN, visit_range, &work);
}
