/* Left-looking numeric factorisation of one supernode: copy the matrix's entries, subtract L D Lᵀ
 * of each descendant that updates it, then factor the dense block. Each thread writes only its own
 * band of rows, with scratch on the stack. */
#include "base/simd.h"
#include "base/threads.h"
#include "rig/sparse/lanes.h"

#include <float.h>

#define SMALL_PIVOT 1e-8 /* as a fraction of its diagonal */

typedef struct panel_work {
    const mwi_elimination *e;
    size_t index;
    const mwi_panel *panel;
} panel_work;

/* The first of the panel's rows from `begin` to `end` that is at or after `place`, or else `end`.
 */
static size_t find_row(const mwi_panel *panel, size_t begin, size_t end, uint32_t place) {
    size_t count = end - begin;
    while (count > 1) {
        const size_t half = count / 2;
        begin += panel->rows[begin + half - 1] < place ? half : 0;
        count -= half;
    }
    return begin + (count == 1 && panel->rows[begin] < place);
}

static void copy_entries(const panel_work *w, size_t begin, size_t end) {
    const mwi_order *order = &w->e->order;
    const mwi_sparse *matrix = order->matrix;
    const mwi_panel *panel = w->panel;
    double *values = mwi_panel_row(panel, begin);
    memset(values, 0, (size_t)(mwi_panel_row(panel, end) - values) * sizeof *values);
    for (size_t column = 0; column < panel->width; column++) {
        const uint32_t unknown = order->unknowns[panel->rows[column]];
        const uint32_t first = panel->rows[mwi_max(begin, column)];
        if (begin == 0) {
            mwi_panel_row(panel, column)[column] = matrix->diagonal[unknown];
        }
        for (size_t e = matrix->starts[unknown]; e < matrix->starts[unknown + 1]; e++) {
            const uint32_t place = order->places[matrix->columns[e]];
            if (place >= first && place <= panel->rows[end - 1]) {
                mwi_panel_row(panel, find_row(panel, begin, end, place))[column] =
                    matrix->values[e];
            }
        }
    }
}

/* Up to eight full rows of a panel. Spare lanes repeat the last. */
static void find_lines(const mwi_panel *panel, size_t row, size_t count, double *lines[MWI_LANES]) {
    for (size_t i = 0; i < MWI_LANES; i++) {
        lines[i] = mwi_panel_row(panel, row) + mwi_min(i, count - 1) * panel->width;
    }
}

static void load_column(double *const lines[MWI_LANES], size_t k, double times, mwi_lanes *x) {
    for (size_t i = 0; i < MWI_LANES; i++) {
        x->at[i] = lines[i][k] * times;
    }
}

/* Rows of an earlier panel, and the row of the band that each of them updates. */
typedef struct overlap {
    const mwi_panel *source;
    size_t begin, end;
    uint32_t first_column; /* of the band's panel */
    double pivots[MWI_MAX_PANEL_WIDTH];
    double *targets[MWI_BAND_HEIGHT];
} overlap;

/* Updates the `count` columns that are the source's rows from `first`. */
static void update_columns(const overlap *o, size_t first, size_t count) {
    mwi_lanes scaled[MWI_MAX_PANEL_WIDTH];
    double *lines[MWI_LANES];
    find_lines(o->source, first, count, lines);
    for (size_t k = 0; k < o->source->width; k++) {
        load_column(lines, k, o->pivots[k], &scaled[k]);
    }
    const uint32_t *places = o->source->rows + first;
    const bool adjacent = places[count - 1] - places[0] == count - 1;
    const size_t column = places[0] - o->first_column;
    for (size_t top = mwi_max(o->begin, first); top < o->end; top += MWI_TILE_HEIGHT) {
        mwi_lanes tile[MWI_TILE_HEIGHT];
        mwi_multiply_rows(o->source, top, o->end, scaled, tile);
        for (size_t i = 0; i < MWI_TILE_HEIGHT && top + i < o->end; i++) {
            double *target = o->targets[top + i - o->begin];
            const size_t to_diagonal = mwi_min(count, top + i - first + 1);
            if (adjacent && to_diagonal == MWI_LANES) {
                mwi_lanes_subtract((mwi_lanes *)(target + column), &tile[i]);
                continue;
            }
            for (size_t lane = 0; lane < to_diagonal; lane++) {
                target[places[lane] - o->first_column] -= tile[i].at[lane];
            }
        }
    }
}

/* A band of rows of the panel that is being factored. */
typedef struct band {
    size_t height;
    const uint32_t *places;
    double *lines[MWI_BAND_HEIGHT];
} band;

/* The source's rows are a subset of the band's, in the same order. */
static void find_overlap(const band *b, overlap *o) {
    const uint32_t *places = o->source->rows + o->begin;
    const size_t left = o->source->height - o->begin;
    size_t count = 0;
    for (size_t row = 0; row < b->height && count < left; row++) {
        if (b->places[row] == places[count]) {
            o->targets[count++] = b->lines[row];
        }
    }
    o->end = o->begin + count;
}

static void apply_update(const panel_work *w, mwi_update update, const band *b) {
    const mwi_panel *source = &w->e->factor->panels[update.source];
    overlap o;
    o.source = source;
    o.first_column = w->panel->rows[0];
    o.begin = b->places[0] == o.first_column
                  ? update.begin
                  : find_row(source, update.end, source->height, b->places[0]);
    find_overlap(b, &o);
    if (o.begin == o.end) {
        return;
    }
    for (size_t k = 0; k < source->width; k++) {
        o.pivots[k] = mwi_panel_row(source, k)[k];
    }
    for (size_t first = update.begin; first < update.end; first += MWI_LANES) {
        update_columns(&o, first, mwi_min(MWI_LANES, update.end - first));
    }
}

/* What is left of column k below its diagonal, summed, once those before it are eliminated. The
 * full rows are still as they were assembled, so their sum is brought up to date here. */
static double column_sum(const mwi_panel *panel, size_t k) {
    double sums[MWI_MAX_PANEL_WIDTH] = {0};
    for (size_t row = panel->width; row < panel->height; row++) {
        for (size_t j = 0; j <= k; j++) {
            sums[j] += mwi_panel_row(panel, row)[j];
        }
    }
    for (size_t row = 1; row <= k; row++) {
        for (size_t j = 0; j < row; j++) {
            sums[row] -= mwi_panel_row(panel, row)[j] * sums[j];
        }
    }
    for (size_t row = k + 1; row < panel->width; row++) {
        sums[k] += mwi_panel_row(panel, row)[k];
    }
    return sums[k];
}

/* A pivot that is far below its diagonal has lost its digits by cancellation, but the rest of a
 * Laplacian's column has one sign and keeps them. The true pivot is at least their sum, and holding
 * it there keeps L within 1, so that one bad pivot cannot make the next one worse. */
static double safe_pivot(const panel_work *w, size_t k) {
    const mwi_order *order = &w->e->order;
    const double diagonal = order->matrix->diagonal[order->unknowns[w->panel->rows[k]]];
    const double pivot = mwi_panel_row(w->panel, k)[k];
    if (pivot > SMALL_PIVOT * diagonal + MWI_NEGLIGIBLE) {
        return pivot;
    }
    const double least = fmax(DBL_EPSILON * diagonal, MWI_NEGLIGIBLE);
    return fmax(fmax(pivot, least), fabs(column_sum(w->panel, k)));
}

static void factor_triangle(const panel_work *w) {
    const mwi_panel *panel = w->panel;
    for (size_t k = 0; k < panel->width; k++) {
        const double pivot = safe_pivot(w, k);
        mwi_panel_row(panel, k)[k] = pivot;
        const double inverse = 1 / pivot;
        double column[MWI_MAX_PANEL_WIDTH];
        for (size_t row = k + 1; row < panel->width; row++) {
            double *line = mwi_panel_row(panel, row);
            const double ratio = line[k] * inverse;
            const bool negligible = fabs(ratio) < MWI_NEGLIGIBLE;
            column[row] = negligible ? 0 : line[k];
            line[k] = negligible ? 0 : ratio;
            for (size_t j = k + 1; j <= row && !negligible; j++) {
                line[j] -= ratio * column[j];
            }
        }
    }
}

/* Each full row becomes D⁻¹ L⁻¹ times itself, by the triangle's L and D. */
static void divide_band(void *data, size_t begin, size_t end) {
    const panel_work *w = data;
    const mwi_panel *panel = w->panel;
    const size_t width = panel->width;
    for (size_t row = mwi_max(begin, width); row < end; row += MWI_LANES) {
        double *lines[MWI_LANES];
        find_lines(panel, row, end - row, lines);
        mwi_lanes x[MWI_MAX_PANEL_WIDTH];
        for (size_t k = 0; k < width; k++) {
            load_column(lines, k, 1, &x[k]);
        }
        mwi_substitute_forward(panel, x);
        mwi_divide_by_pivots(panel, x);
        for (size_t k = 0; k < width; k++) {
            for (size_t i = 0; i < MWI_LANES; i++) {
                lines[i][k] = x[k].at[i];
            }
        }
    }
}
MWI_SIMD_VARIANT(void, divide_band, (void *data, size_t begin, size_t end),
                 divide_band(data, begin, end))

/* The first band must hold the whole triangle. */
static void assemble_band(void *data, size_t begin, size_t end) {
    const panel_work *w = data;
    const mwi_elimination *e = w->e;
    band b;
    b.height = end - begin;
    b.places = w->panel->rows + begin;
    for (size_t row = 0; row < b.height; row++) {
        b.lines[row] = mwi_panel_row(w->panel, begin + row);
    }
    copy_entries(w, begin, end);
    for (size_t i = e->update_starts[w->index]; i < e->update_starts[w->index + 1]; i++) {
        apply_update(w, e->updates[i], &b);
    }
}
MWI_SIMD_VARIANT(void, assemble_band, (void *data, size_t begin, size_t end),
                 assemble_band(data, begin, end))

static void for_each_band(const mw_context *ctx, panel_work *w, bool shared, mwi_range_work *work) {
    const size_t height = w->panel->height;
    if (shared) {
        const size_t share = mwi_round_up(height / 2 / ctx->opts.threads, MWI_LANES);
        const size_t grain = mwi_min(mwi_max(share, MWI_MAX_PANEL_WIDTH), MWI_BAND_HEIGHT);
        mwi_parallel_for(ctx, height, grain, work, w);
        return;
    }
    for (size_t begin = 0; begin < height; begin += MWI_BAND_HEIGHT) {
        work(w, begin, mwi_min(begin + MWI_BAND_HEIGHT, height));
    }
}

void mwi_factor_panel(const mw_context *ctx, const mwi_elimination *e, size_t index, bool shared) {
    panel_work work = {e, index, &e->factor->panels[index]};
    for_each_band(ctx, &work, shared, MWI_TUNED(ctx, assemble_band));
    factor_triangle(&work);
    for_each_band(ctx, &work, shared, MWI_TUNED(ctx, divide_band));
}
