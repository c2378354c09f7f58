#include "render/canvas.h"

#include "base/threads.h"
#include "render/tile.h"

/* Columns and rows of tiles, with both ends included. */
typedef struct tile_range {
    uint16_t first[2];
    uint16_t last[2];
} tile_range;

static const tile_range no_tiles = {{UINT16_MAX, UINT16_MAX}, {0, 0}};

typedef struct painting {
    mwi_canvas *canvas;
    const mwi_drawing *drawing;
    mwi_pen pen;
    int size[2];
    uint8_t (*corner)[4]; /* the camera's first pixel */
    mwi_rgba background;
    tile_range *of_elements;
    tile_range *of_batches;
} painting;

/* An element that touches a row of tiles. */
typedef struct entry {
    uint32_t draw;
    uint32_t element;
    uint16_t first; /* columns */
    uint16_t last;
} entry;

typedef MWI_LIST(entry) entries;

bool mwi_canvas_create(mwi_job *job, const mw_render_opts *opts, mwi_canvas *canvas) {
    canvas->opts = opts;
    atomic_init(&canvas->marked, false);
    mwi_srgb_fill_levels(canvas->levels);
    if (!mwi_pixels_create(job, &canvas->pixels, opts->width, opts->height)) {
        return false;
    }
    for (size_t i = 0; i < mwi_pixel_count(&canvas->pixels); i++) {
        memcpy(canvas->pixels.rgba[i], opts->background, sizeof opts->background);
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
            const int64_t at = axis == 0 ? outline->spots[i].x : outline->spots[i].y;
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

static void place_batch(const painting *work, size_t index) {
    const mwi_batch *batch = &work->drawing->batches.items[index];
    const mwi_draw *draw = &work->drawing->draws.items[batch->draw];
    uint32_t corners[3 * MWI_BATCH_SIZE];
    mwi_draw_read_corners(draw, batch->first, batch->count, corners);
    tile_range all = no_tiles;
    for (size_t i = 0; i < batch->count; i++) {
        mwi_element element;
        mwi_outline outline;
        mwi_element_load(&element, work->pen.camera, draw, corners + i * draw->corner_count);
        const bool seen = mwi_element_outline(&element, &work->pen, &outline);
        const tile_range range = seen ? range_of(&outline, work->size) : no_tiles;
        work->of_elements[batch->start + i] = range;
        all.first[1] = (uint16_t)mwi_min(all.first[1], range.first[1]);
        all.last[1] = (uint16_t)mwi_max(all.last[1], range.last[1]);
    }
    work->of_batches[index] = all;
}

static void place_batches(void *data, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        place_batch(data, i);
    }
}

static bool touches_row(const tile_range *range, size_t row) {
    return range->first[1] <= row && row <= range->last[1];
}

/* The model's elements go in the first list, and those on top of it in the second. */
static bool list_row(mwi_job *job, const painting *work, size_t row, entries layers[2]) {
    const mwi_drawing *drawing = work->drawing;
    for (size_t b = 0; b < drawing->batches.count; b++) {
        if (!touches_row(&work->of_batches[b], row)) {
            continue;
        }
        const mwi_batch *batch = &drawing->batches.items[b];
        entries *list = &layers[drawing->draws.items[batch->draw].on_top];
        if (!MWI_RESERVE(job, list, batch->count)) {
            return false;
        }
        for (uint32_t i = 0; i < batch->count; i++) {
            const tile_range *range = &work->of_elements[batch->start + i];
            list->items[list->count] =
                (entry){batch->draw, batch->first + i, range->first[0], range->last[0]};
            list->count += touches_row(range, row);
        }
    }
    return true;
}

static bool draw_layer(const painting *work, mwi_tile *tile, const entries *list, size_t column) {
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
        const mwi_draw *draw = &work->drawing->draws.items[next->draw];
        uint32_t corners[3];
        mwi_draw_read_corners(draw, next->element, 1, corners);
        mwi_tile_draw(tile, draw, corners);
    }
    return begun && mwi_ok(tile->job) && mwi_tile_resolve(tile);
}

/* A pixel that nothing covers keeps the background's own bytes. */
static void store_tile(const painting *work, const mwi_tile *tile) {
    const mwi_canvas *canvas = work->canvas;
    for (int y = 0; y < tile->height; y++) {
        uint8_t(*row)[4] = work->corner + (size_t)(tile->top + y) * canvas->pixels.width;
        for (int x = 0; x < tile->width; x++) {
            const mwi_rgba drawn = tile->colors[y * MWI_TILE_SIDE + x];
            if (!(drawn[3] > 0)) {
                continue;
            }
            const mwi_rgba color = mwi_rgba_over(drawn, work->background);
            const mwi_rgba straight = color / color[3];
            uint8_t *pixel = row[tile->left + x];
            for (size_t k = 0; k < 3; k++) {
                pixel[k] = canvas->levels[lrintf(mwi_saturate(straight[k]) * MWI_LIGHT_STEPS)];
            }
            pixel[3] = (uint8_t)lrintf(mwi_saturate(color[3]) * UINT8_MAX);
        }
    }
}

static int extent_of_tile(int start, int size) {
    return size - start < MWI_TILE_SIDE ? size - start : MWI_TILE_SIDE;
}

static void draw_tiles(const painting *work, mwi_tile *tile, const entries layers[2]) {
    for (tile->left = 0; tile->left < work->size[0] && mwi_ok(tile->job);
         tile->left += MWI_TILE_SIDE) {
        const size_t column = (size_t)tile->left / MWI_TILE_SIDE;
        tile->width = extent_of_tile(tile->left, work->size[0]);
        memset(tile->colors, 0, sizeof tile->colors);
        const bool model_shows = draw_layer(work, tile, &layers[0], column);
        if (draw_layer(work, tile, &layers[1], column) || model_shows) {
            store_tile(work, tile);
            atomic_store(&work->canvas->marked, true);
        }
    }
}

static bool draw_row(mwi_job *job, void *data, size_t row) {
    const painting *work = data;
    entries layers[2] = {0};
    const bool needed = list_row(job, work, row, layers) && layers[0].count + layers[1].count > 0;
    mwi_tile *tile = needed ? mwi_alloc_zeroed(job, 1, sizeof *tile) : NULL;
    if (tile != NULL) {
        tile->job = job;
        tile->pen = &work->pen;
        tile->has_wires = work->canvas->opts->edges;
        tile->top = (int)row * MWI_TILE_SIDE;
        tile->height = extent_of_tile(tile->top, work->size[1]);
        draw_tiles(work, tile, layers);
        mwi_free(job->ctx, tile->pieces.items);
        mwi_free(job->ctx, tile->veils.items);
        mwi_free(job->ctx, tile->ranks.items);
    }
    mwi_free(job->ctx, tile);
    mwi_free(job->ctx, layers[0].items);
    mwi_free(job->ctx, layers[1].items);
    return mwi_ok(job);
}

/* Points are about as wide as their spacing would be over a third of the picture, within limits. */
static mwi_pen choose_pen(const mwi_drawing *drawing, const mw_render_opts *opts) {
    const mw_viewport *view = &drawing->camera->viewport;
    const double scale = fmax(fmin(view->width, view->height) / 800, 1);
    const double points = (double)mwi_max(drawing->point_count, 1);
    const double spacing = sqrt(view->width * view->height / 3 / points);
    return (mwi_pen){.camera = drawing->camera,
                     .line_radius = 0.625 * scale,
                     .point_radius = mwi_clamp(spacing / 2, 0.75, 2 * scale),
                     .keeps_backs = opts->back_faces};
}

static mwi_rgba premultiplied(const uint8_t bytes[4]) {
    mwi_rgba color = mwi_rgba_grey(1);
    for (size_t k = 0; k < 3; k++) {
        color[k] = (float)mwi_srgb_to_linear(bytes[k] / 255.0);
    }
    return color * ((float)bytes[3] / 255);
}

bool mwi_canvas_draw(mwi_job *job, mwi_canvas *canvas, const mwi_drawing *drawing, size_t left,
                     size_t top) {
    const mw_viewport *view = &drawing->camera->viewport;
    painting work = {.canvas = canvas,
                     .drawing = drawing,
                     .pen = choose_pen(drawing, canvas->opts),
                     .size = {(int)view->width, (int)view->height},
                     .corner = canvas->pixels.rgba + top * canvas->pixels.width + left,
                     .background = premultiplied(canvas->opts->background),
                     .of_elements = mwi_alloc(job, drawing->element_count, sizeof(tile_range)),
                     .of_batches = mwi_alloc(job, drawing->batches.count, sizeof(tile_range))};
    if (mwi_ok(job)) {
        const size_t rows = ((size_t)work.size[1] + MWI_TILE_SIDE - 1) / MWI_TILE_SIDE;
        mwi_parallel_for(job->ctx, drawing->batches.count, MWI_BATCH_GRAIN, place_batches, &work);
        mwi_parallel_tasks(job, "drawing", rows, draw_row, &work);
    }
    mwi_free(job->ctx, work.of_elements);
    mwi_free(job->ctx, work.of_batches);
    return mwi_ok(job);
}
