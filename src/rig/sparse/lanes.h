/* The dense kernels that factoring and solving share. They work on eight numbers side by side:
 * eight right-hand sides, or eight rows or columns of a panel. Lanes never mix, and each sum has a
 * fixed order, so the bits do not depend on the instructions or on how the work is cut up. */
#ifndef MWI_RIG_SPARSE_LANES_H
#define MWI_RIG_SPARSE_LANES_H

#include "rig/sparse/factor.h"

#include <math.h>

enum {
    MWI_LANES = MWI_SOLVE_WIDTH,
    MWI_TILE_HEIGHT = 4 /* its sums fill half of AVX2's registers */
};

/* Entries of L and solutions fade exponentially with distance, and denormal numbers can be a
 * hundred times slower. So anything smaller than this becomes 0: a product of three is still
 * normal. */
#define MWI_NEGLIGIBLE 1e-90

/* May be laid over any eight doubles. Plain loops let the compiler use the vectors that each SIMD
 * variant has: GCC's own vector types are several times slower where they are wider than the
 * registers. */
typedef struct mwi_lanes {
    double at[MWI_LANES];
} mwi_lanes;

static inline void mwi_lanes_subtract(mwi_lanes *restrict from, const mwi_lanes *restrict amount) {
    for (size_t i = 0; i < MWI_LANES; i++) {
        from->at[i] -= amount->at[i];
    }
}

static inline void mwi_lanes_copy(mwi_lanes *restrict to, const mwi_lanes *restrict from) {
    for (size_t i = 0; i < MWI_LANES; i++) {
        to->at[i] = from->at[i];
    }
}

static inline void mwi_lanes_add_times(mwi_lanes *restrict to, const mwi_lanes *restrict amount,
                                       double times) {
    for (size_t i = 0; i < MWI_LANES; i++) {
        to->at[i] += amount->at[i] * times;
    }
}

static inline void mwi_lanes_flush(mwi_lanes *x) {
#pragma GCC unroll 1
    for (size_t i = 0; i < MWI_LANES; i++) {
        x->at[i] = fabs(x->at[i]) < MWI_NEGLIGIBLE ? 0 : x->at[i];
    }
}

/* tile[i] = Σ lines[i][k · step] · x[k], for k below `count`. */
static inline void mwi_multiply_tile(const double *const lines[MWI_TILE_HEIGHT], size_t step,
                                     const mwi_lanes *x, size_t count,
                                     mwi_lanes tile[MWI_TILE_HEIGHT]) {
    mwi_lanes sums[MWI_TILE_HEIGHT] = {{{0}}};
    for (size_t k = 0; k < count; k++) {
        __asm__ volatile(""); /* or GCC makes vectors along k, at less than half the speed */
        for (size_t i = 0; i < MWI_TILE_HEIGHT; i++) {
            mwi_lanes_add_times(&sums[i], &x[k], lines[i][k * step]);
        }
    }
    for (size_t i = 0; i < MWI_TILE_HEIGHT; i++) {
        mwi_lanes_copy(&tile[i], &sums[i]);
    }
}

/* A tile of the panel's full rows from `row`, times x. Past `end` the last row is repeated. */
static inline void mwi_multiply_rows(const mwi_panel *panel, size_t row, size_t end,
                                     const mwi_lanes *x, mwi_lanes tile[MWI_TILE_HEIGHT]) {
    const size_t width = panel->width;
    const double *full_rows = mwi_panel_row(panel, width);
    const double *lines[MWI_TILE_HEIGHT];
    for (size_t i = 0; i < MWI_TILE_HEIGHT; i++) {
        lines[i] = full_rows + (mwi_min(row + i, end - 1) - width) * width;
    }
    mwi_multiply_tile(lines, 1, x, width, tile);
}

/* x = L⁻¹ x, for the panel's triangle. */
static inline void mwi_substitute_forward(const mwi_panel *panel, mwi_lanes *x) {
    const size_t count = panel->width;
    for (size_t row = 0; row < count; row += MWI_TILE_HEIGHT) {
        const double *lines[MWI_TILE_HEIGHT];
        for (size_t i = 0; i < MWI_TILE_HEIGHT; i++) {
            lines[i] = mwi_panel_row(panel, mwi_min(row + i, count - 1));
        }
        mwi_lanes tile[MWI_TILE_HEIGHT];
        mwi_multiply_tile(lines, 1, x, row, tile);
        for (size_t i = 0; i < MWI_TILE_HEIGHT && row + i < count; i++) {
            for (size_t k = row; k < row + i; k++) {
                mwi_lanes_add_times(&tile[i], &x[k], lines[i][k]);
            }
            mwi_lanes_subtract(&x[row + i], &tile[i]);
            mwi_lanes_flush(&x[row + i]);
        }
    }
}

/* x = D⁻¹ x, likewise. */
static inline void mwi_divide_by_pivots(const mwi_panel *panel, mwi_lanes *x) {
    for (size_t k = 0; k < panel->width; k++) {
        const double inverse = 1 / mwi_panel_row(panel, k)[k];
        for (size_t i = 0; i < MWI_LANES; i++) {
            x[k].at[i] *= inverse;
        }
        mwi_lanes_flush(&x[k]);
    }
}

#endif
