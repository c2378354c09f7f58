/* Which samples of a tile an element covers, by edge functions in whole numbers (Pineda, 1988). */
#include "render/tile.h"

enum {
    SAMPLE_STEP = MWI_SUBPIXELS / MWI_SAMPLE_GRID,
    DEEPEST_SINK = 6 /* in widths of a line: beyond that, what lies behind would show through */
};

/* An edge's function, which is not negative on its inner side. */
typedef struct edge {
    int64_t at_corner; /* of the tile */
    int64_t across;    /* its change from one pixel to the next */
    int64_t down;
    int64_t at_samples[MWI_SAMPLES]; /* what each adds to its pixel's corner */
    int64_t most;                    /* bounds of those */
    int64_t least;
} edge;

/* Pixels of the tile, with both ends included. */
typedef struct span {
    int first;
    int last;
} span;

void mwi_tile_clear(mwi_tile *tile) {
    tile->pieces.count = 0;
    tile->veils.count = 0;
    for (size_t i = 0; i < MWI_TILE_PIXELS; i++) {
        for (size_t s = 0; s < MWI_SAMPLES; s++) {
            tile->nearness[i][s] = -HUGE_VAL;
            tile->owners[i][s] = MW_NONE;
        }
        tile->first_veils[i] = MW_NONE;
    }
}

static inline int64_t lower(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t higher(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* A sample that is exactly on an edge belongs to the triangle only if that is a top or left one. */
static inline void set_edge(edge *e, mwi_spot from, mwi_spot to) {
    const int64_t per_x = from.y - to.y;
    const int64_t per_y = to.x - from.x;
    const bool is_top_left = per_x > 0 || (per_x == 0 && per_y > 0);
    e->at_corner = -per_x * from.x - per_y * from.y - !is_top_left;
    e->across = per_x * MWI_SUBPIXELS;
    e->down = per_y * MWI_SUBPIXELS;
    for (size_t s = 0; s < MWI_SAMPLES; s++) {
        e->at_samples[s] = SAMPLE_STEP * (per_x * mwi_sample_x[s] + per_y * mwi_sample_y[s]);
    }
    e->most = higher(e->across, 0) + higher(e->down, 0);
    e->least = lower(e->across, 0) + lower(e->down, 0);
}

static inline span span_of(int64_t a, int64_t b, int64_t c, int size) {
    const int64_t low = higher(lower(a, lower(b, c)), 0);
    const int64_t high = lower(higher(a, higher(b, c)), (int64_t)size * MWI_SUBPIXELS - 1);
    return high < low ? (span){0, -1}
                      : (span){(int)(low / MWI_SUBPIXELS), (int)(high / MWI_SUBPIXELS)};
}

/* The bitwise or of three numbers is negative if any of them is. */
static inline unsigned covered_samples(const edge edges[3], int x, int y) {
    int64_t values[3];
    for (size_t k = 0; k < 3; k++) {
        values[k] = edges[k].at_corner + edges[k].across * x + edges[k].down * y;
    }
    if (((values[0] + edges[0].most) | (values[1] + edges[1].most) | (values[2] + edges[2].most)) <
        0) {
        return 0;
    }
    if (((values[0] + edges[0].least) | (values[1] + edges[1].least) |
         (values[2] + edges[2].least)) >= 0) {
        return MWI_ALL_SAMPLES;
    }
    unsigned samples = 0;
    for (size_t s = 0; s < MWI_SAMPLES; s++) {
        const int64_t signs = (values[0] + edges[0].at_samples[s]) |
                              (values[1] + edges[1].at_samples[s]) |
                              (values[2] + edges[2].at_samples[s]);
        samples |= (unsigned)(signs >= 0) << s;
    }
    return samples;
}

/* Tests each sample only where the first few disagree, which is along the mask's outline. */
static unsigned unmasked_samples(const mwi_facet *facet, int x, int y, unsigned samples) {
    const size_t enough = 4;
    const float cutoff = facet->element.draw->paint->alpha_cutoff;
    unsigned kept = 0;
    size_t tested = 0;
    for (size_t s = MWI_SAMPLES; s-- > 0;) {
        if ((samples >> s & 1) == 0) {
            continue;
        }
        const float alpha = mwi_facet_alpha(facet, mwi_sample_place(x, mwi_sample_x[s]),
                                            mwi_sample_place(y, mwi_sample_y[s]));
        kept |= (unsigned)(alpha >= cutoff) << s;
        if (++tested == enough && (kept == 0 || kept >> s == samples >> s)) {
            return kept != 0 ? samples : 0;
        }
    }
    return kept;
}

static void add_veil(mwi_tile *tile, size_t pixel, unsigned samples) {
    mwi_veil *veil = MWI_PUSH(tile->job, &tile->veils);
    if (veil != NULL) {
        *veil = (mwi_veil){.piece = (uint32_t)tile->pieces.count,
                           .next = tile->first_veils[pixel],
                           .samples = samples};
        tile->first_veils[pixel] = (uint32_t)tile->veils.count - 1;
    }
}

/* Whether the piece shows in any of the samples. */
static inline bool contend(mwi_tile *tile, const mwi_tile_primitive *piece, int x, int y,
                           unsigned samples) {
    const mwi_paint *paint = piece->facet.element.draw->paint;
    const size_t pixel = (size_t)y * MWI_TILE_SIDE + (size_t)x;
    double nearness[MWI_SAMPLES];
    unsigned won = 0;
    for (unsigned left = samples; left != 0; left &= left - 1) {
        const size_t s = (size_t)__builtin_ctz(left);
        nearness[s] = mwi_tile_primitive_nearness(piece, x, y, s);
        won |= (unsigned)(nearness[s] >= tile->nearness[pixel][s]) << s;
    }
    if (won != 0 && paint->alpha_mode == MW_ALPHA_MASK) {
        won = unmasked_samples(&piece->facet, x, y, won);
    }
    if (won != 0 && mwi_paint_is_sheer(paint)) {
        add_veil(tile, pixel, won);
        return true;
    }
    for (unsigned left = won; left != 0; left &= left - 1) {
        const size_t s = (size_t)__builtin_ctz(left);
        tile->nearness[pixel][s] = nearness[s] - MWI_LEVEL * fabs(nearness[s]);
        tile->owners[pixel][s] = (uint32_t)tile->pieces.count;
    }
    return won != 0;
}

/* Lines and points come forward by the size of a pixel. Under wires, a face also sinks by as much
 * as it rises across a line's width. */
static double lift_of(const mwi_tile *tile, const mwi_tile_primitive *piece) {
    const mwi_draw *draw = piece->facet.element.draw;
    const bool is_face = draw->corner_count == 3;
    if (is_face && !tile->has_wires && !draw->on_top) {
        return 0;
    }
    const mwi_camera *camera = tile->pen->camera;
    const double pixel = (camera->viewport.parallel ? 1 : piece->least) / camera->focal;
    const double slope = fabs(piece->nearness.x) + fabs(piece->nearness.y);
    return is_face ? -tile->pen->line_radius * mwi_lesser(slope, 2 * DEEPEST_SINK * pixel) : pixel;
}

/* It waits for the first sample, since many triangles of a dense mesh cover none. */
static void measure_piece(const mwi_tile *tile, mwi_tile_primitive *piece) {
    const mwi_camera *camera = tile->pen->camera;
    mwi_element_planes(&piece->facet.element, tile->left, tile->top, piece->facet.planes);
    piece->measured = true;
    piece->nearness = (mwi_vec3){0, 0, 0};
    piece->least = HUGE_VAL;
    piece->most = -HUGE_VAL;
    for (size_t k = 0; k < 3; k++) {
        const mwi_projected *corner = &piece->facet.element.projected[k];
        const double value = mwi_camera_nearness(camera, corner);
        const double own = corner->w > 0 ? value / corner->w : HUGE_VAL;
        piece->nearness = mwi_add_scaled(piece->nearness, piece->facet.planes[k], value);
        piece->least = mwi_lesser(own, piece->least);
        piece->most = mwi_greater(own, piece->most);
    }
    piece->lift = lift_of(tile, piece);
}

/* The corners are clockwise, and counted from the tile's. */
static bool fill_triangle(mwi_tile *tile, mwi_tile_primitive *piece, mwi_spot a, mwi_spot b,
                          mwi_spot c) {
    const span columns = span_of(a.x, b.x, c.x, tile->width);
    const span rows = span_of(a.y, b.y, c.y, tile->height);
    edge edges[3];
    set_edge(&edges[0], a, b);
    set_edge(&edges[1], b, c);
    set_edge(&edges[2], c, a);
    bool shows = false;
    for (int y = rows.first; y <= rows.last; y++) {
        for (int x = columns.first; x <= columns.last; x++) {
            const unsigned samples = covered_samples(edges, x, y);
            if (samples != 0 && !piece->measured) {
                measure_piece(tile, piece);
            }
            shows |= samples != 0 && contend(tile, piece, x, y, samples);
        }
    }
    return shows;
}

/* The piece is made just past the end of the list, which takes it in only if it shows. */
void mwi_tile_draw(mwi_tile *tile, const mwi_draw *draw, const uint32_t *corners) {
    if (tile->pieces.count == tile->pieces.capacity && !MWI_RESERVE(tile->job, &tile->pieces, 64)) {
        return;
    }
    mwi_tile_primitive *piece = &tile->pieces.items[tile->pieces.count];
    mwi_facet *facet = &piece->facet;
    mwi_outline outline;
    mwi_element_load(&facet->element, tile->pen->camera, draw, corners);
    if (!mwi_element_outline(&facet->element, tile->pen, &outline)) {
        return;
    }
    facet->back = outline.back;
    piece->measured = false;

    mwi_spot *spots = outline.spots;
    for (size_t i = 0; i < outline.count; i++) {
        spots[i].x -= (int64_t)tile->left * MWI_SUBPIXELS;
        spots[i].y -= (int64_t)tile->top * MWI_SUBPIXELS;
    }
    bool shows = false;
    for (size_t i = 2; i < outline.count; i++) {
        if (mwi_spots_area(spots[0], spots[i - 1], spots[i]) > 0) {
            shows |= fill_triangle(tile, piece, spots[0], spots[i - 1], spots[i]);
        }
    }
    tile->pieces.count += shows;
}
