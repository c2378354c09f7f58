/* Most triangles of a dense model are a pixel or two wide, and many cover no sample. Those are
 * rasterised here, eight samples at a time, so that a tile sees only the ones that count. */
#include "render/binning.h"

#include "base/simd.h"
#include "base/threads.h"

enum {
    BATCH_CORNERS = 3 * MWI_BATCH_SIZE,
    CACHE_SLOTS = 2048,
    TINY_SIDE = 4, /* in pixels */
    MOST_QUADS = TINY_SIDE * TINY_SIDE / 4,
    UNPLACED = -(1 << 29) /* far enough from the image that no triangle with it is tiny */
};

static const mwi_pixel_range no_pixels = {{UINT16_MAX, UINT16_MAX}, {0, 0}};

/* In subpixels. */
typedef struct point {
    int32_t x, y;
} point;

/* One number for each sample of a pixel. */
typedef int32_t lanes __attribute__((vector_size(4 * MWI_SAMPLES)));

static inline int32_t lower(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static inline int32_t higher(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline point place_vertex(const mwi_camera *camera, const mwi_draw *draw, uint32_t vertex) {
    const mwi_projected projected = mwi_camera_project(camera, mwi_draw_point(draw, vertex));
    if (!mwi_needs_no_clipping(camera, &projected)) {
        return (point){UNPLACED, UNPLACED};
    }
    const mwi_screen_point snapped = mwi_screen_point_of(&projected);
    return (point){(int32_t)snapped.x, (int32_t)snapped.y};
}

/* A post-transform vertex cache for one batch. */
typedef struct vertex_cache {
    point points[BATCH_CORNERS];
    uint16_t of_corners[BATCH_CORNERS]; /* an index in `points` */
    uint32_t vertices[BATCH_CORNERS];   /* that the points are of */
    uint16_t slots[CACHE_SLOTS];        /* by the low bits of a vertex, an index in `vertices` */
} vertex_cache;

/* Neighbouring triangles mostly have neighbouring vertices, which need no search. Returns the
 * number of vertices, or 0 if they are too far apart. */
static size_t list_vertex_range(vertex_cache *cache, const uint32_t *corners, size_t corner_count) {
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (size_t i = 0; i < corner_count; i++) {
        first = corners[i] < first ? corners[i] : first;
        last = corners[i] > last ? corners[i] : last;
    }
    if (last - first >= corner_count) {
        return 0;
    }
    const size_t count = last - first + 1;
    for (size_t i = 0; i < corner_count; i++) {
        cache->of_corners[i] = (uint16_t)(corners[i] - first);
    }
    for (size_t i = 0; i < count; i++) {
        cache->vertices[i] = first + (uint32_t)i;
    }
    return count;
}

/* It has no branch to mispredict. Two vertices that share a slot may be listed more than once. */
static size_t list_vertices(vertex_cache *cache, const uint32_t *corners, size_t corner_count) {
    uint32_t count = 0;
    for (size_t i = 0; i < corner_count; i++) {
        uint16_t *slot = &cache->slots[corners[i] % CACHE_SLOTS];
        const uint32_t is_known =
            (uint32_t)(*slot < count) & (cache->vertices[*slot] == corners[i]);
        cache->vertices[count] = corners[i];
        *slot = cache->of_corners[i] = (uint16_t)(count + ((*slot - count) & -is_known));
        count += 1 - is_known;
    }
    return count;
}

static void fill_cache(vertex_cache *cache, const mwi_camera *camera, const mwi_draw *draw,
                       const uint32_t *corners, size_t corner_count) {
    size_t count = list_vertex_range(cache, corners, corner_count);
    if (count == 0) {
        count = list_vertices(cache, corners, corner_count);
    }
    for (size_t i = 0; i < count; i++) {
        cache->points[i] = place_vertex(camera, draw, cache->vertices[i]);
    }
}

/* The edge functions of a tiny triangle, which fit in 32 bits. They are those of tile.c. */
typedef struct tiny_edges {
    lanes at_first[3]; /* the samples of its range's first pixel */
    int32_t across[3];
    int32_t down[3];
} tiny_edges;

/* `sign` is -1 for corners that run anticlockwise. */
static inline void set_edges(tiny_edges *edges, const point corners[3], point origin,
                             int32_t sign) {
    lanes sample_x;
    lanes sample_y;
    memcpy(&sample_x, mwi_sample_x, sizeof sample_x);
    memcpy(&sample_y, mwi_sample_y, sizeof sample_y);
    for (size_t k = 0; k < 3; k++) {
        const point from = corners[k];
        const point to = corners[(k + 1) % 3];
        const int32_t per_x = sign * (from.y - to.y);
        const int32_t per_y = sign * (to.x - from.x);
        const bool is_top_left = per_x + (per_y > 0) > 0;
        const int32_t at_origin =
            per_x * (origin.x - from.x) + per_y * (origin.y - from.y) - !is_top_left;
        edges->at_first[k] =
            (sample_x * per_x + sample_y * per_y) * (MWI_SUBPIXELS / MWI_SAMPLE_GRID) + at_origin;
        edges->across[k] = per_x * MWI_SUBPIXELS;
        edges->down[k] = per_y * MWI_SUBPIXELS;
    }
}

static inline uint32_t cover_quad(const tiny_edges *edges, int32_t x, int32_t y) {
    typedef uint32_t bits __attribute__((vector_size(sizeof(lanes))));
    bits outside = {0};
    for (int32_t pixel = 0; pixel < 4; pixel++) {
        lanes signs = {0};
        for (size_t k = 0; k < 3; k++) {
            signs |= edges->at_first[k] + edges->across[k] * (x + pixel % 2) +
                     edges->down[k] * (y + pixel / 2);
        }
        outside |=
            (bits)(signs >> 31) & ((bits){1, 2, 4, 8, 16, 32, 64, 128} << (MWI_SAMPLES * pixel));
    }
    uint32_t all = 0;
    for (size_t s = 0; s < MWI_SAMPLES; s++) {
        all |= outside[s];
    }
    return ~all;
}

/* One batch on its way into a list, which has room for it. */
typedef struct binner {
    const mwi_raster_state *state;
    const mwi_draw *draw;
    bool keeps_backs;
    mwi_bin_entry *next;
} binner;

/* False if the triangle is not tiny, or does not start within the image. */
static inline bool bin_tiny_triangle(binner *work, const point p[3], size_t primitive) {
    const point low = {lower(p[0].x, lower(p[1].x, p[2].x)), lower(p[0].y, lower(p[1].y, p[2].y))};
    const point high = {higher(p[0].x, higher(p[1].x, p[2].x)),
                        higher(p[0].y, higher(p[1].y, p[2].y))};
    const point origin = {low.x & -MWI_SUBPIXELS, low.y & -MWI_SUBPIXELS};
    const point size = {high.x - origin.x, high.y - origin.y};
    if ((uint32_t)(low.x | low.y) >= (uint32_t)MW_LONGEST_PICTURE_SIDE * MWI_SUBPIXELS ||
        higher(size.x, size.y) >= TINY_SIDE * MWI_SUBPIXELS) {
        return false;
    }
    const int32_t area =
        (p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[1].y - p[0].y) * (p[2].x - p[0].x);
    const bool back = (area > 0) != work->draw->mirrored;
    if (area == 0 || back > work->keeps_backs) {
        return true;
    }
    tiny_edges edges;
    set_edges(&edges, p, origin, 2 * (area > 0) - 1);
    for (int32_t y = 0; y * MWI_SUBPIXELS <= size.y; y += 2) {
        for (int32_t x = 0; x * MWI_SUBPIXELS <= size.x; x += 2) {
            const uint32_t samples = cover_quad(&edges, x, y);
            const uint16_t left = (uint16_t)(origin.x / MWI_SUBPIXELS + x);
            const uint16_t top = (uint16_t)(origin.y / MWI_SUBPIXELS + y);
            *work->next =
                (mwi_bin_entry){{{left, top}, {(uint16_t)(left + 1), (uint16_t)(top + 1)}},
                                samples,
                                (uint16_t)primitive,
                                back};
            work->next += samples != 0;
        }
    }
    return true;
}

static bool find_range(const mwi_outline *outline, const mw_viewport *view,
                       mwi_pixel_range *range) {
    for (size_t axis = 0; axis < 2; axis++) {
        int32_t low = INT32_MAX;
        int32_t high = INT32_MIN;
        for (size_t i = 0; i < outline->count; i++) {
            const mwi_screen_point *corner = &outline->screen_points[i];
            low = lower(low, (int32_t)(axis == 0 ? corner->x : corner->y));
            high = higher(high, (int32_t)(axis == 0 ? corner->x : corner->y));
        }
        const int32_t end = (int32_t)(axis == 0 ? view->width : view->height) * MWI_SUBPIXELS;
        if (high < 0 || low >= end) {
            return false;
        }
        range->first[axis] = (uint16_t)(higher(low, 0) / MWI_SUBPIXELS);
        range->last[axis] = (uint16_t)(lower(high, end - 1) / MWI_SUBPIXELS);
    }
    return true;
}

static void bin_primitive(binner *work, const uint32_t *corners, size_t index) {
    mwi_primitive primitive;
    mwi_outline outline;
    mwi_primitive_load(&primitive, work->state->camera, work->draw, corners);
    *work->next = (mwi_bin_entry){.primitive = (uint16_t)index};
    work->next += mwi_primitive_outline(&primitive, work->state, &outline) &&
                  find_range(&outline, &work->state->camera->viewport, &work->next->range);
}

/* Returns the end of the entries. */
static mwi_bin_entry *bin_batch(const mwi_bins *bins, const mwi_batch *batch, vertex_cache *cache,
                                mwi_bin_entry *entries) {
    const mwi_draw *draw = &bins->draw_list->draws.items[batch->draw];
    binner work = {bins->state, draw, draw->shader->double_sided || bins->state->keeps_backs,
                   entries};
    uint32_t corners[BATCH_CORNERS];
    mwi_mesh_read_primitives(draw->mesh, batch->first, batch->count, corners);
    if (draw->corner_count < 3) {
        for (size_t i = 0; i < batch->count; i++) {
            bin_primitive(&work, corners + i * draw->corner_count, i);
        }
        return work.next;
    }
    fill_cache(cache, bins->state->camera, draw, corners, (size_t)3 * batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const uint16_t *own = cache->of_corners + 3 * i;
        const point points[3] = {cache->points[own[0]], cache->points[own[1]],
                                 cache->points[own[2]]};
        if (!bin_tiny_triangle(&work, points, i)) {
            bin_primitive(&work, corners + 3 * i, i);
        }
    }
    return work.next;
}

MWI_SIMD_VARIANT(mwi_bin_entry *, bin_batch,
                 (const mwi_bins *bins, const mwi_batch *batch, vertex_cache *cache,
                  mwi_bin_entry *entries),
                 return bin_batch(bins, batch, cache, entries))

static mwi_pixel_range range_of_entries(const mwi_bin_entry *entries, size_t begin, size_t end) {
    mwi_pixel_range all = no_pixels;
    for (size_t i = begin; i < end; i++) {
        for (size_t axis = 0; axis < 2; axis++) {
            all.first[axis] = (uint16_t)lower(all.first[axis], entries[i].range.first[axis]);
            all.last[axis] = (uint16_t)higher(all.last[axis], entries[i].range.last[axis]);
        }
    }
    return all;
}

static bool bin_group(mwi_job *job, void *data, size_t group) {
    const mwi_bins *bins = data;
    mwi_bin_entries *list = &bins->groups[group];
    vertex_cache cache = {0};
    const size_t end = mwi_min((group + 1) * MWI_BATCH_GRAIN, bins->draw_list->batches.count);
    for (size_t i = group * MWI_BATCH_GRAIN; i < end; i++) {
        const mwi_batch *batch = &bins->draw_list->batches.items[i];
        if (!MWI_RESERVE(job, list, (size_t)MOST_QUADS * batch->count)) {
            return false;
        }
        const size_t begin = list->count;
        list->count =
            (size_t)(MWI_TUNED(job->ctx, bin_batch)(bins, batch, &cache, list->items + begin) -
                     list->items);
        bins->runs[i] =
            (mwi_bin_run){range_of_entries(list->items, begin, list->count), i, begin, list->count};
    }
    return true;
}

bool mwi_bins_create(mwi_job *job, const mwi_draw_list *draw_list, const mwi_raster_state *state,
                     mwi_bins *bins) {
    const size_t groups = (draw_list->batches.count + MWI_BATCH_GRAIN - 1) / MWI_BATCH_GRAIN;
    *bins = (mwi_bins){.draw_list = draw_list, .state = state, .group_count = groups};
    bins->runs = mwi_alloc(job, draw_list->batches.count, sizeof *bins->runs);
    bins->groups = mwi_alloc_zeroed(job, groups, sizeof *bins->groups);
    return mwi_ok(job) && mwi_parallel_tasks(job, NULL, groups, bin_group, bins);
}

void mwi_bins_free(const mw_context *ctx, mwi_bins *bins) {
    for (size_t i = 0; bins->groups != NULL && i < bins->group_count; i++) {
        mwi_free(ctx, bins->groups[i].items);
    }
    mwi_free(ctx, bins->groups);
    mwi_free(ctx, bins->runs);
}

/* Whether a range meets the tiles that start at this pixel along an axis. */
static inline bool touches(const mwi_pixel_range *range, size_t axis, int start) {
    return (range->first[axis] < start + MWI_TILE_SIDE) & (range->last[axis] >= start);
}

static bool add_run(mwi_job *job, mwi_bin_row *row, mwi_bin_run run, const mwi_bin_entry *entries,
                    int top) {
    mwi_bin_entries *list = &row->entries;
    if (!MWI_RESERVE(job, list, run.end - run.begin) || !MWI_RESERVE(job, &row->runs, 1)) {
        return false;
    }
    size_t count = list->count;
    for (size_t i = run.begin; i < run.end; i++) {
        list->items[count] = entries[i];
        count += touches(&entries[i].range, 1, top);
    }
    row->runs.items[row->runs.count] = (mwi_bin_run){run.range, run.batch, list->count, count};
    row->runs.count += count > list->count;
    list->count = count;
    return true;
}

bool mwi_bins_list_row(mwi_job *job, const mwi_bins *bins, size_t row, mwi_bin_row layers[2]) {
    const mwi_draw_list *draw_list = bins->draw_list;
    const int top = (int)row * MWI_TILE_SIDE;
    for (size_t i = 0; i < draw_list->batches.count; i++) {
        if (touches(&bins->runs[i].range, 1, top)) {
            const bool on_top = draw_list->draws.items[draw_list->batches.items[i].draw].on_top;
            if (!add_run(job, &layers[on_top], bins->runs[i],
                         bins->groups[i / MWI_BATCH_GRAIN].items, top)) {
                return false;
            }
        }
    }
    return true;
}

void mwi_bin_row_free(const mw_context *ctx, mwi_bin_row *row) {
    mwi_free(ctx, row->entries.items);
    mwi_free(ctx, row->runs.items);
}

/* A batch's corners are read all at once where the tile has many of its primitives. */
static void draw_entries(mwi_tile *tile, const mwi_draw *draw, const mwi_batch *batch,
                         const mwi_bin_entry *const *entries, size_t count) {
    uint32_t corners[BATCH_CORNERS];
    const bool reads_all = count * 16 > batch->count;
    if (reads_all) {
        mwi_mesh_read_primitives(draw->mesh, batch->first, batch->count, corners);
    }
    for (size_t i = 0; i < count; i++) {
        const mwi_bin_entry *entry = entries[i];
        uint32_t *own = corners + (size_t)entry->primitive * draw->corner_count;
        if (!reads_all) {
            mwi_mesh_read_primitives(draw->mesh, batch->first + entry->primitive, 1, own);
        }
        if (entry->samples != 0) {
            const mwi_quad quad = {entry->range.first[0], entry->range.first[1], entry->samples,
                                   entry->back};
            mwi_tile_draw_quad(tile, draw, own, quad);
        } else {
            mwi_tile_draw(tile, draw, own);
        }
    }
}

bool mwi_bins_draw(const mwi_bins *bins, const mwi_bin_row *row, mwi_tile *tile) {
    const mwi_bin_entry *chosen[MOST_QUADS * MWI_BATCH_SIZE];
    bool begun = false;
    for (size_t r = 0; r < row->runs.count; r++) {
        const mwi_bin_run *run = &row->runs.items[r];
        if (!touches(&run->range, 0, tile->left)) {
            continue;
        }
        size_t count = 0;
        for (size_t i = run->begin; i < run->end; i++) {
            chosen[count] = &row->entries.items[i];
            count += touches(&row->entries.items[i].range, 0, tile->left);
        }
        if (count > 0 && !begun) {
            mwi_tile_clear(tile);
            begun = true;
        }
        const mwi_batch *batch = &bins->draw_list->batches.items[run->batch];
        draw_entries(tile, &bins->draw_list->draws.items[batch->draw], batch, chosen, count);
    }
    return begun;
}
