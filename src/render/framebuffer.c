/* Tile binning: primitives are first sorted into the tiles that they overlap, and then each tile is
 * rasterised alone. */
#include "base/threads.h"
#include "render/renderer.h"
#include "render/tile.h"

/* Columns and rows of tiles, with both ends included. */
typedef struct tile_range {
    uint16_t first[2];
    uint16_t last[2];
} tile_range;

static const tile_range no_tiles = {{UINT16_MAX, UINT16_MAX}, {0, 0}};

typedef struct raster_pass {
    mwi_framebuffer *framebuffer;
    const mwi_draw_list *draw_list;
    mwi_raster_state state;
    int size[2];
    uint8_t (*corner)[4]; /* the viewport's top left pixel */
    tile_range *of_primitives;
    tile_range *of_batches;
} raster_pass;

/* A primitive that touches a row of tiles. */
typedef struct entry {
    uint32_t draw;
    uint32_t primitive;
    uint16_t first; /* columns */
    uint16_t last;
} entry;

typedef MWI_LIST(entry) entries;

bool mwi_framebuffer_create(mwi_job *job, const mw_render_opts *opts,
                            mwi_framebuffer *framebuffer) {
    framebuffer->opts = opts;
    atomic_init(&framebuffer->marked, false);
    mwi_srgb_fill_levels(framebuffer->levels);
    for (size_t i = 0; i <= UINT8_MAX; i++) {
        framebuffer->lights[i] = (float)mwi_srgb_to_linear((double)i / UINT8_MAX);
    }
    if (!mwi_pixels_create(job, &framebuffer->pixels, opts->width, opts->height)) {
        return false;
    }
    for (size_t i = 0; i < mwi_pixel_count(&framebuffer->pixels); i++) {
        memcpy(framebuffer->pixels.rgba[i], opts->background, sizeof opts->background);
    }
    return true;
}

static tile_range range_of(const mwi_outline *outline, const int size[2]) {
    const int64_t side = (int64_t)MWI_TILE_SIDE * MWI_SUBPIXELS;
    tile_range range;
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t low = INT64_MAX;
        int64_t high = INT64_MIN;
        for (size_t i = 0; i < outline->count; i++) {
            const int64_t at =
                axis == 0 ? outline->screen_points[i].x : outline->screen_points[i].y;
            low = at < low ? at : low;
            high = at > high ? at : high;
        }
        const int64_t end = (int64_t)size[axis] * MWI_SUBPIXELS;
        if (high < 0 || low >= end) {
            return no_tiles;
        }
        range.first[axis] = (uint16_t)(low > 0 ? low / side : 0);
        range.last[axis] = (uint16_t)((high < end ? high : end - 1) / side);
    }
    return range;
}

static void bin_batch(const raster_pass *work, size_t index) {
    const mwi_batch *batch = &work->draw_list->batches.items[index];
    const mwi_draw *draw = &work->draw_list->draws.items[batch->draw];
    uint32_t corners[3 * MWI_BATCH_SIZE];
    mwi_mesh_read_primitives(draw->mesh, batch->first, batch->count, corners);
    tile_range all = no_tiles;
    for (size_t i = 0; i < batch->count; i++) {
        mwi_primitive primitive;
        mwi_outline outline;
        mwi_primitive_load(&primitive, work->state.camera, draw, corners + i * draw->corner_count);
        const bool seen = mwi_primitive_outline(&primitive, &work->state, &outline);
        const tile_range range = seen ? range_of(&outline, work->size) : no_tiles;
        work->of_primitives[batch->start + i] = range;
        all.first[1] = (uint16_t)mwi_min(all.first[1], range.first[1]);
        all.last[1] = (uint16_t)mwi_max(all.last[1], range.last[1]);
    }
    work->of_batches[index] = all;
}

static void bin_batches(void *data, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        bin_batch(data, i);
    }
}

static bool touches_row(const tile_range *range, size_t row) {
    return range->first[1] <= row && row <= range->last[1];
}

/* The model's primitives go in the first list, and the overlay's in the second. */
static bool list_row(mwi_job *job, const raster_pass *work, size_t row, entries layers[2]) {
    const mwi_draw_list *draw_list = work->draw_list;
    for (size_t b = 0; b < draw_list->batches.count; b++) {
        if (!touches_row(&work->of_batches[b], row)) {
            continue;
        }
        const mwi_batch *batch = &draw_list->batches.items[b];
        entries *list = &layers[draw_list->draws.items[batch->draw].on_top];
        if (!MWI_RESERVE(job, list, batch->count)) {
            return false;
        }
        for (uint32_t i = 0; i < batch->count; i++) {
            const tile_range *range = &work->of_primitives[batch->start + i];
            list->items[list->count] =
                (entry){batch->draw, batch->first + i, range->first[0], range->last[0]};
            list->count += touches_row(range, row);
        }
    }
    return true;
}

static bool draw_layer(const raster_pass *work, mwi_tile *tile, const entries *list,
                       size_t column) {
    bool begun = false;
    for (size_t i = 0; i < list->count; i++) {
        const entry *next = &list->items[i];
        if (next->first > column || next->last < column) {
            continue;
        }
        if (!begun) {
            mwi_tile_clear(tile);
            begun = true;
        }
        const mwi_draw *draw = &work->draw_list->draws.items[next->draw];
        uint32_t corners[3];
        mwi_mesh_read_primitives(draw->mesh, next->primitive, 1, corners);
        mwi_tile_draw(tile, draw, corners);
    }
    return begun && mwi_ok(tile->job) && mwi_tile_resolve(tile);
}

static mwi_rgba premultiplied(const mwi_framebuffer *framebuffer, const uint8_t bytes[4]) {
    const float *lights = framebuffer->lights;
    return (mwi_rgba){lights[bytes[0]], lights[bytes[1]], lights[bytes[2]], 1} *
           ((float)bytes[3] / UINT8_MAX);
}

/* The tile goes over the background and the shadow. A pixel that it leaves clear keeps its bytes.
 */
static void store_tile(const raster_pass *work, const mwi_tile *tile) {
    const mwi_framebuffer *framebuffer = work->framebuffer;
    for (int y = 0; y < tile->height; y++) {
        uint8_t(*row)[4] = work->corner + (size_t)(tile->top + y) * framebuffer->pixels.width;
        for (int x = 0; x < tile->width; x++) {
            const mwi_rgba drawn = tile->colors[y * MWI_TILE_SIDE + x];
            if (!(drawn[3] > 0)) {
                continue;
            }
            uint8_t *pixel = row[tile->left + x];
            const mwi_rgba color = mwi_rgba_over(drawn, premultiplied(framebuffer, pixel));
            const mwi_rgba straight = color / color[3];
            for (size_t k = 0; k < 3; k++) {
                pixel[k] = framebuffer->levels[lrintf(mwi_saturate(straight[k]) * MWI_LIGHT_STEPS)];
            }
            pixel[3] = (uint8_t)lrintf(mwi_saturate(color[3]) * UINT8_MAX);
        }
    }
}

static int extent_of_tile(int start, int size) {
    return size - start < MWI_TILE_SIDE ? size - start : MWI_TILE_SIDE;
}

static void draw_tiles(const raster_pass *work, mwi_tile *tile, const entries layers[2]) {
    for (tile->left = 0; tile->left < work->size[0] && mwi_ok(tile->job);
         tile->left += MWI_TILE_SIDE) {
        const size_t column = (size_t)tile->left / MWI_TILE_SIDE;
        tile->width = extent_of_tile(tile->left, work->size[0]);
        memset(tile->colors, 0, sizeof tile->colors);
        const bool model_shows = draw_layer(work, tile, &layers[0], column);
        if (draw_layer(work, tile, &layers[1], column) || model_shows) {
            store_tile(work, tile);
            atomic_store(&work->framebuffer->marked, true);
        }
    }
}

static bool draw_row(mwi_job *job, void *data, size_t row) {
    const raster_pass *work = data;
    entries layers[2] = {0};
    const bool needed = list_row(job, work, row, layers) && layers[0].count + layers[1].count > 0;
    mwi_tile *tile = needed ? mwi_alloc_zeroed(job, 1, sizeof *tile) : NULL;
    if (tile != NULL) {
        tile->job = job;
        tile->state = &work->state;
        tile->has_wires = work->framebuffer->opts->edges;
        tile->top = (int)row * MWI_TILE_SIDE;
        tile->height = extent_of_tile(tile->top, work->size[1]);
        draw_tiles(work, tile, layers);
        mwi_free(job->ctx, tile->bin.items);
        mwi_free(job->ctx, tile->fragments.items);
        mwi_free(job->ctx, tile->sorted.items);
    }
    mwi_free(job->ctx, tile);
    mwi_free(job->ctx, layers[0].items);
    mwi_free(job->ctx, layers[1].items);
    return mwi_ok(job);
}

/* Points are as wide as their spacing would be if they covered a third of the image, within limits.
 * */
static mwi_raster_state choose_raster_state(const mwi_draw_list *draw_list,
                                            const mw_render_opts *opts) {
    const mw_viewport *view = &draw_list->camera->viewport;
    const double scale = fmax(fmin(view->width, view->height) / 800, 1);
    const double points = (double)mwi_max(draw_list->point_count, 1);
    const double spacing = sqrt(view->width * view->height / 3 / points);
    return (mwi_raster_state){.camera = draw_list->camera,
                              .line_radius = 0.625 * scale,
                              .point_radius = mwi_clamp(spacing / 2, 0.75, 2 * scale),
                              .keeps_backs = opts->back_faces};
}

bool mwi_framebuffer_draw(mwi_job *job, mwi_framebuffer *framebuffer,
                          const mwi_draw_list *draw_list, size_t left, size_t top) {
    const mw_viewport *view = &draw_list->camera->viewport;
    raster_pass work = {.framebuffer = framebuffer,
                        .draw_list = draw_list,
                        .state = choose_raster_state(draw_list, framebuffer->opts),
                        .size = {(int)view->width, (int)view->height},
                        .corner = framebuffer->pixels.rgba + top * framebuffer->pixels.width + left,
                        .of_primitives =
                            mwi_alloc(job, draw_list->primitive_count, sizeof(tile_range)),
                        .of_batches = mwi_alloc(job, draw_list->batches.count, sizeof(tile_range))};
    if (mwi_ok(job)) {
        const size_t rows = ((size_t)work.size[1] + MWI_TILE_SIDE - 1) / MWI_TILE_SIDE;
        mwi_parallel_for(job->ctx, draw_list->batches.count, MWI_BATCH_GRAIN, bin_batches, &work);
        mwi_parallel_tasks(job, "drawing", rows, draw_row, &work);
    }
    mwi_free(job->ctx, work.of_primitives);
    mwi_free(job->ctx, work.of_batches);
    return mwi_ok(job);
}
