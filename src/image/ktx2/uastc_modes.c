/* An estimate has three parts: the texels' distance from their line, which no precision mends; the
 * weights' rounding, which is a share of the spread along the line; and the endpoints' rounding. */
#include "image/ktx2/uastc_modes.h"

#include "base/memory.h"
#include "base/simd.h"

#include <math.h>

enum {
    LANES = MWI_UASTC_SUBSET_LANES,
    TWO_SUBSET_PATTERNS = 49 /* those with three follow */
};

/* By the bits of a weight. */
static const float weight_shares[] = {0, 0.2F, 0.04F, 0.011F, 0.0027F, 0.0007F};

typedef struct subset_lines {
    float along[LANES];
    float across[LANES];
} subset_lines;

static size_t first_lane(size_t pattern) {
    return 2 * pattern + (pattern > TWO_SUBSET_PATTERNS ? pattern - TWO_SUBSET_PATTERNS : 0);
}

void mwi_uastc_fill_tables(const mw_context *ctx, mwi_uastc_tables *tables) {
    memset(tables, 0, sizeof *tables);
    tables->ctx = ctx;
    for (size_t mode = 0; mode < MWI_UASTC_MODES; mode++) {
        mwi_uastc_fill_range(&mwi_uastc_modes[mode], &tables->ranges[mode]);
    }
    float sizes[LANES] = {0};
    for (size_t pattern = 0; pattern < MWI_UASTC_PATTERNS; pattern++) {
        for (size_t i = 0; i < 16; i++) {
            const size_t lane = first_lane(pattern) + (mwi_uastc_patterns[pattern] >> 2 * i & 3);
            tables->members[i][lane] = 1;
            tables->inverse_sizes[lane] = 1 / ++sizes[lane];
        }
    }
}

static float endpoint_error(const mwi_uastc_mode *mode) {
    const float step = 255 / (float)((mode->radix << mode->endpoint_bits) - 1);
    return 0.5F * (step * step - 1);
}

static void propose(mwi_uastc_proposals *proposals, mwi_uastc_proposal proposal, float along,
                    float across) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[proposal.mode];
    proposal.error =
        0.8F * across + weight_shares[mode->weight_bits] * along + endpoint_error(mode);
    proposals->items[proposals->count++] = proposal;
}

/* A mode that stores what the texels lack only wastes precision. */
static bool suits(size_t mode, const mwi_uastc_texels *texels) {
    if (mwi_uastc_modes[mode].components == 2) {
        return texels->is_grey && (texels->channels == 4 || mwi_uastc_modes[mode].planes == 1);
    }
    return mwi_uastc_modes[mode].components == texels->channels;
}

void mwi_uastc_propose_whole(const mwi_uastc_texels *texels, mwi_uastc_proposals *proposals) {
    static const uint8_t single_plane[] = {0, 1, 5, 10, 12, 14, 15, 18};
    static const uint8_t dual_plane[] = {6, 11, 13, 17};
    proposals->count = 0;
    const mwi_uastc_axis all = mwi_uastc_find_axis(texels, 15);
    for (size_t k = 0; k < MWI_COUNT(single_plane); k++) {
        if (suits(single_plane[k], texels)) {
            propose(proposals, (mwi_uastc_proposal){.mode = single_plane[k]}, all.along,
                    all.across);
        }
    }
    for (uint8_t c = texels->is_grey ? 3 : 0; c < texels->channels; c++) {
        const mwi_uastc_axis rest = mwi_uastc_find_axis(texels, 15 ^ 1U << c);
        for (size_t k = 0; k < MWI_COUNT(dual_plane); k++) {
            if (suits(dual_plane[k], texels)) {
                propose(proposals, (mwi_uastc_proposal){.mode = dual_plane[k], .second_plane = c},
                        rest.along + texels->scatter[c][c], rest.across);
            }
        }
    }
}

static void sum_subsets(const mwi_uastc_tables *tables, const float values[16],
                        float *restrict sums) {
    for (size_t lane = 0; lane < LANES; lane++) {
        float rows[4];
        for (size_t y = 0; y < 4; y++) {
            const float(*members)[LANES] = tables->members + 4 * y;
            const float *row = values + 4 * y;
            rows[y] = (members[0][lane] * row[0] + members[1][lane] * row[1]) +
                      (members[2][lane] * row[2] + members[3][lane] * row[3]);
        }
        sums[lane] = (rows[0] + rows[1]) + (rows[2] + rows[3]);
    }
}

/* Fills the lower triangle, for the channels that vary. */
static void scatter_subsets(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                            float scatter[4][4][LANES]) {
    float centered[4][16];
    float sums[4][LANES];
    for (size_t c = 0; c < texels->channels; c++) {
        MWI_EACH_TEXEL(i) {
            centered[c][i] = (float)texels->values[c][i] - texels->mean[c];
        }
        sum_subsets(tables, centered[c], sums[c]);
        for (size_t d = 0; d <= c; d++) {
            float products[16];
            MWI_EACH_TEXEL(i) {
                products[i] = centered[c][i] * centered[d][i];
            }
            sum_subsets(tables, products, scatter[c][d]);
            for (size_t lane = 0; lane < LANES; lane++) {
                scatter[c][d][lane] -= sums[c][lane] * sums[d][lane] * tables->inverse_sizes[lane];
            }
        }
    }
}

/* The trace and the sum of squares of a scatter matrix give its greatest eigenvalue exactly if it
 * has rank two, and closely enough otherwise. */
static void measure_subsets(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                            subset_lines *lines) {
    float scatter[4][4][LANES];
    scatter_subsets(tables, texels, scatter);
    float traces[LANES] = {0};
    float squares[LANES] = {0};
    for (size_t c = 0; c < texels->channels; c++) {
        for (size_t d = 0; d <= c; d++) {
            const float on_diagonal = c == d ? 1.0F : 0.0F;
            for (size_t lane = 0; lane < LANES; lane++) {
                traces[lane] += on_diagonal * scatter[c][d][lane];
                squares[lane] += (2 - on_diagonal) * scatter[c][d][lane] * scatter[c][d][lane];
            }
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        const float gap = sqrtf(fabsf(2 * squares[lane] - traces[lane] * traces[lane]));
        lines->along[lane] = (traces[lane] + gap) / 2;
        lines->across[lane] = (traces[lane] - gap) / 2;
    }
}

MWI_SIMD_VARIANT(void, measure_subsets,
                 (const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                  subset_lines *lines),
                 measure_subsets(tables, texels, lines))

static void propose_patterns(const subset_lines *lines, uint8_t index,
                             mwi_uastc_proposals *proposals) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[index];
    /* Fewer texels on a line are met more closely by its weights. */
    const float share = 0.7F * weight_shares[mode->weight_bits];
    mwi_uastc_proposal best[4];
    for (size_t k = 0; k < MWI_COUNT(best); k++) {
        best[k] = (mwi_uastc_proposal){.mode = index, .error = INFINITY};
    }
    for (uint8_t pattern = 0; pattern < mode->pattern_count; pattern++) {
        const size_t first = first_lane((size_t)mode->first_pattern + pattern);
        float error = 0;
        for (size_t lane = first; lane < first + mode->subsets; lane++) {
            error += 0.8F * lines->across[lane] + share * lines->along[lane];
        }
        for (size_t k = MWI_COUNT(best); k-- > 0 && error < best[k].error;) {
            best[mwi_min(k + 1, MWI_COUNT(best) - 1)] = best[k];
            best[k].pattern = pattern;
            best[k].error = error;
        }
    }
    for (size_t k = 0; k < MWI_COUNT(best); k++) {
        best[k].error += endpoint_error(mode);
        proposals->items[proposals->count++] = best[k];
    }
}

void mwi_uastc_propose_split(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                             float to_beat, mwi_uastc_proposals *proposals) {
    static const uint8_t modes[] = {2, 3, 4, 7, 9, 16};
    subset_lines lines;
    proposals->count = 0;
    for (size_t k = 0; k < MWI_COUNT(modes); k++) {
        if (suits(modes[k], texels) && endpoint_error(&mwi_uastc_modes[modes[k]]) < to_beat) {
            if (proposals->count == 0) {
                MWI_TUNED(tables->ctx, measure_subsets)(tables, texels, &lines);
            }
            propose_patterns(&lines, modes[k], proposals);
        }
    }
}
