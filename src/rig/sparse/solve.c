/* Forward and back substitution, with a right-hand side in each SIMD lane. A bone heats few
 * vertices and its heat decays quickly, so panels whose inputs are all zero are skipped. */
#include "base/simd.h"
#include "rig/sparse/lanes.h"

enum {
    ROWS_AT_ONCE = 32,
    PREFETCH_DISTANCE = 2
};

/* False if all are 0. */
static bool gather(const mwi_lanes *values, const uint32_t *rows, size_t count, mwi_lanes *x) {
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        mwi_lanes_copy(&x[i], &values[rows[i]]);
        uint64_t bits[MWI_LANES];
        memcpy(bits, &x[i], sizeof bits);
        for (size_t lane = 0; lane < MWI_LANES; lane++) {
            any |= bits[lane];
        }
    }
    return any != 0;
}

static void scatter(const mwi_panel *panel, const mwi_lanes *x, mwi_lanes *values) {
    for (size_t i = 0; i < panel->width; i++) {
        mwi_lanes_copy(&values[panel->rows[i]], &x[i]);
    }
}

static void step_forward(const mwi_panel *panel, mwi_lanes *values) {
    mwi_lanes x[MWI_MAX_PANEL_WIDTH];
    if (!gather(values, panel->rows, panel->width, x)) {
        return;
    }
    mwi_substitute_forward(panel, x);
    for (size_t row = panel->width; row < panel->height; row += MWI_TILE_HEIGHT) {
        mwi_lanes tile[MWI_TILE_HEIGHT];
        mwi_multiply_rows(panel, row, panel->height, x, tile);
        for (size_t i = 0; i < MWI_TILE_HEIGHT && row + i < panel->height; i++) {
            mwi_lanes_subtract(&values[panel->rows[row + i]], &tile[i]);
        }
    }
    mwi_divide_by_pivots(panel, x);
    scatter(panel, x, values);
}

/* Subtracts from x the transpose of `count` full rows from `row`, times their solutions. */
static void subtract_solved(const mwi_panel *panel, size_t row, size_t count,
                            const mwi_lanes *solved, mwi_lanes *x) {
    const size_t width = panel->width;
    for (size_t column = 0; column < width; column += MWI_TILE_HEIGHT) {
        const double *lines[MWI_TILE_HEIGHT];
        for (size_t i = 0; i < MWI_TILE_HEIGHT; i++) {
            lines[i] = mwi_panel_row(panel, row) + mwi_min(column + i, width - 1);
        }
        mwi_lanes tile[MWI_TILE_HEIGHT];
        mwi_multiply_tile(lines, width, solved, count, tile);
        for (size_t i = 0; i < MWI_TILE_HEIGHT && column + i < width; i++) {
            mwi_lanes_subtract(&x[column + i], &tile[i]);
        }
    }
}

/* Hardware prefetchers miss the backward traversal of panels, so it is prefetched explicitly. */
static void prefetch_rows(const mwi_panel *panel, size_t row) {
    const size_t end = mwi_panel_offset(panel->width, mwi_min(row + ROWS_AT_ONCE, panel->height));
    for (size_t i = mwi_panel_offset(panel->width, row); i < end; i += MWI_LANES) {
        __builtin_prefetch(panel->values + i);
    }
}

static void prefetch_panel(const mwi_panel *panel, const mwi_lanes *values) {
    prefetch_rows(panel, 0);
    for (size_t i = 0; i < panel->width; i++) {
        __builtin_prefetch(&values[panel->rows[i]].at[0]);
        __builtin_prefetch(&values[panel->rows[i]].at[MWI_LANES - 1]);
    }
}

static void step_back(const mwi_panel *panel, mwi_lanes *values) {
    mwi_lanes x[MWI_MAX_PANEL_WIDTH];
    bool any = gather(values, panel->rows, panel->width, x);
    for (size_t row = panel->width; row < panel->height; row += ROWS_AT_ONCE) {
        mwi_lanes solved[ROWS_AT_ONCE];
        const size_t count = mwi_min(ROWS_AT_ONCE, panel->height - row);
        if (gather(values, panel->rows + row, count, solved)) {
            prefetch_rows(panel, row + ROWS_AT_ONCE);
            subtract_solved(panel, row, count, solved, x);
            any = true;
        }
    }
    if (!any) {
        return;
    }
    for (size_t row = panel->width; row-- > 0;) {
        const double *line = mwi_panel_row(panel, row);
        mwi_lanes solved;
        mwi_lanes_copy(&solved, &x[row]);
        mwi_lanes_flush(&solved);
        mwi_lanes_copy(&values[panel->rows[row]], &solved);
        for (size_t k = 0; k < row; k++) {
            mwi_lanes_add_times(&x[k], &solved, -line[k]);
        }
    }
}

static void substitute(const mwi_factor *factor, mwi_lanes *values) {
    for (size_t i = 0; i < factor->panel_count; i++) {
        step_forward(&factor->panels[i], values);
    }
    for (size_t i = factor->panel_count; i-- > 0;) {
        if (i >= PREFETCH_DISTANCE) {
            prefetch_panel(&factor->panels[i - PREFETCH_DISTANCE], values);
        }
        step_back(&factor->panels[i], values);
    }
}
MWI_SIMD_VARIANT(void, substitute, (const mwi_factor *factor, mwi_lanes *values),
                 substitute(factor, values))

bool mwi_factor_solve(mwi_job *job, const mwi_factor *factor, double *values) {
    MWI_TUNED(job->ctx, substitute)(factor, (mwi_lanes *)values);
    return mwi_ok(job);
}
