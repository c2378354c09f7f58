/* Each subset or plane is a line through colour space, and is fitted alone: from its principal
 * axis, then by turns of least squares for the endpoints and of projection for the weights. Errors
 * are those of the decoder's own arithmetic, since at this quality its rounding is much of them. */
#include "image/ktx2/uastc_fit.h"

#include "base/memory.h"
#include "base/simd.h"

#include <math.h>
#include <string.h>

typedef struct line {
    const mwi_uastc_range *range;
    const int16_t *values[4]; /* of the channels that it holds */
    uint8_t channels[4];
    size_t channel_count;
    int16_t mask[16]; /* all ones for its texels */
    int32_t size;
    int32_t sums[4];
    int16_t top; /* the greatest index */
    int16_t scale;
} line;

typedef struct solution {
    int16_t indices[16];
    int16_t ends[4][2];
    int32_t error;
} solution;

static int32_t dot(const int16_t a[16], const int16_t b[16]) {
    int32_t sum = 0;
    MWI_EACH_TEXEL(i) {
        sum += a[i] * b[i];
    }
    return sum;
}

static int32_t masked_sum(const int16_t values[16], const int16_t mask[16]) {
    return -dot(values, mask);
}

/* By power iteration, from the channel that varies most. */
static mwi_uastc_axis principal_axis(const float scatter[4][4]) {
    size_t widest = 0;
    float trace = 0;
    for (size_t c = 0; c < 4; c++) {
        widest = scatter[c][c] > scatter[widest][widest] ? c : widest;
        trace += scatter[c][c];
    }
    mwi_uastc_axis axis = {{0}, 0, 0};
    if (trace < 0.01F) {
        return axis;
    }
    const float shrink = 1 / trace;
    float v[4] = {0};
    float before = 1;
    float length = 1;
    v[widest] = 1;
    for (size_t turn = 0; turn < 5; turn++) {
        float next[4];
        for (size_t c = 0; c < 4; c++) {
            next[c] = shrink * ((scatter[0][c] * v[0] + scatter[1][c] * v[1]) +
                                (scatter[2][c] * v[2] + scatter[3][c] * v[3]));
        }
        memcpy(v, next, sizeof v);
        before = length;
        length = (v[0] * v[0] + v[1] * v[1]) + (v[2] * v[2] + v[3] * v[3]);
    }
    const float inverse = 1 / sqrtf(length);
    for (size_t c = 0; c < 4; c++) {
        axis.direction[c] = v[c] * inverse;
    }
    axis.along = trace * sqrtf(length / before);
    axis.across = trace - axis.along;
    return axis;
}

void mwi_uastc_measure_texels(mwi_uastc_texels *texels) {
    uint8_t(*rgba)[4] = texels->rgba;
    int32_t sums[4] = {0};
    texels->is_grey = true;
    for (size_t i = 0; i < 16; i++) {
        for (size_t c = 0; c < 4; c++) {
            texels->values[c][i] = rgba[i][c];
            sums[c] += rgba[i][c];
        }
        texels->is_grey &= rgba[i][0] == rgba[i][1] && rgba[i][0] == rgba[i][2];
    }
    texels->channels = sums[3] == 16 * 255 ? 3 : 4;
    for (size_t c = 0; c < 4; c++) {
        texels->mean[c] = (float)sums[c] / 16;
        for (size_t d = 0; d <= c; d++) {
            const int32_t sum = 16 * dot(texels->values[c], texels->values[d]) - sums[c] * sums[d];
            texels->scatter[c][d] = texels->scatter[d][c] = (float)sum / 16;
        }
    }
}

mwi_uastc_axis mwi_uastc_find_axis(const mwi_uastc_texels *texels, unsigned channels) {
    float scatter[4][4];
    for (size_t c = 0; c < 4; c++) {
        for (size_t d = 0; d < 4; d++) {
            scatter[c][d] = channels >> c & channels >> d & 1 ? texels->scatter[c][d] : 0;
        }
    }
    return principal_axis((const float(*)[4])scatter);
}

/* Where each texel lies along the principal axis, from 0 to 1. */
static void project_on_axis(const line *l, float places[16]) {
    float scatter[4][4] = {{0}};
    for (size_t c = 0; c < l->channel_count; c++) {
        int16_t own[16];
        MWI_EACH_TEXEL(i) {
            own[i] = (int16_t)(l->values[c][i] & l->mask[i]);
        }
        for (size_t d = 0; d <= c; d++) {
            const int32_t sum = l->size * dot(own, l->values[d]) - l->sums[c] * l->sums[d];
            scatter[c][d] = scatter[d][c] = (float)sum;
        }
    }
    const mwi_uastc_axis axis = principal_axis((const float(*)[4])scatter);
    int16_t along[16] = {0};
    for (size_t c = 0; c < l->channel_count; c++) {
        const int16_t share = (int16_t)(axis.direction[c] * 60);
        MWI_EACH_TEXEL(i) {
            along[i] = (int16_t)(along[i] + share * l->values[c][i]);
        }
    }
    int16_t least = INT16_MAX;
    int16_t most = INT16_MIN;
    MWI_EACH_TEXEL(i) {
        const int16_t low = (int16_t)((along[i] & l->mask[i]) | (INT16_MAX & ~l->mask[i]));
        const int16_t high = (int16_t)((along[i] & l->mask[i]) | (INT16_MIN & ~l->mask[i]));
        least = mwi_min16(low, least);
        most = mwi_max16(high, most);
    }
    const float inverse = most > least ? 1 / (float)(most - least) : 0;
    MWI_EACH_TEXEL(i) {
        places[i] = (float)((along[i] - least) & l->mask[i]) * inverse;
    }
}

static int16_t clamp_index(int32_t index, int32_t top) {
    index = index < 0 ? 0 : index;
    return (int16_t)(index > top ? top : index);
}

/* The ends of the texels' span get these indices, which need not be whole. */
static void spread_indices(const line *l, const float places[16], float first, float last,
                           solution *s) {
    MWI_EACH_TEXEL(i) {
        s->indices[i] = clamp_index((int32_t)(places[i] * (last - first) + (first + 0.5F)), l->top);
    }
}

static int32_t channel_error(const line *l, size_t c, const int16_t weights[16], int16_t low,
                             int16_t high) {
    const int16_t *values = l->values[c];
    int32_t sum = 0;
    MWI_EACH_TEXEL(i) {
        const int16_t miss =
            (int16_t)((int16_t)(mwi_uastc_blend(low, high, weights[i]) - values[i]) & l->mask[i]);
        sum += miss * miss;
    }
    return sum;
}

/* The two values of the range on either side. The decoder rounds dark values down and bright ones
 * up, so the aim is a little to the other side. */
static void bracket(const mwi_uastc_range *range, float value, int16_t sides[2]) {
    const int16_t floor = clamp_index((int32_t)((value + 0.5F) * (256.0F / 257)), 254);
    sides[0] = range->below[floor];
    sides[1] = range->above[floor + 1];
}

static int32_t round_endpoints(const line *l, size_t c, const int16_t weights[16], float low,
                               float high, int16_t ends[2]) {
    int16_t lows[2];
    int16_t highs[2];
    bracket(l->range, low, lows);
    bracket(l->range, high, highs);
    int32_t best = INT32_MAX;
    for (int32_t k = 0; k < 4; k++) {
        const int32_t key = 4 * channel_error(l, c, weights, lows[k & 1], highs[k >> 1]) + k;
        best = key < best ? key : best;
    }
    ends[0] = lows[best & 1];
    ends[1] = highs[best >> 1 & 1];
    return best / 4;
}

static void solve_endpoints(const line *l, solution *s) {
    int16_t weights[16];
    MWI_EACH_TEXEL(i) {
        weights[i] = (int16_t)(mwi_uastc_weight(s->indices[i], l->scale) & l->mask[i]);
    }
    const int32_t sum = masked_sum(weights, l->mask);
    const int32_t spread = l->size * dot(weights, weights) - sum * sum;
    const float inverse = spread > 0 ? 1 / (float)spread : 0;
    const float share = 1 / (float)l->size;
    s->error = 0;
    for (size_t c = 0; c < l->channel_count; c++) {
        const float slope =
            (float)(l->size * dot(weights, l->values[c]) - sum * l->sums[c]) * inverse;
        const float low = ((float)l->sums[c] - slope * (float)sum) * share;
        s->error += round_endpoints(l, c, weights, low, low + 64 * slope, s->ends[c]);
    }
}

/* The index at or before each texel's projection on the line. */
static void floor_indices(const line *l, solution *s) {
    int32_t along[16] = {0};
    int32_t length = 0;
    for (size_t c = 0; c < l->channel_count; c++) {
        const int16_t low = s->ends[c][0];
        const int16_t span = (int16_t)(s->ends[c][1] - low);
        length += span * span;
        MWI_EACH_TEXEL(i) {
            along[i] += (int16_t)(l->values[c][i] - low) * span;
        }
    }
    const float scale = length > 0 ? (float)l->top / (float)length : 0;
    MWI_EACH_TEXEL(i) {
        s->indices[i] = clamp_index((int32_t)((float)along[i] * scale), l->top - 1);
    }
}

static void solve_indices(const line *l, solution *s) {
    floor_indices(l, s);
    int16_t weights[2][16];
    int32_t errors[2][16] = {{0}};
    MWI_EACH_TEXEL(i) {
        weights[0][i] = mwi_uastc_weight(s->indices[i], l->scale);
        weights[1][i] = mwi_uastc_weight((int16_t)(s->indices[i] + 1), l->scale);
    }
    for (size_t c = 0; c < l->channel_count; c++) {
        const int16_t low = s->ends[c][0];
        const int16_t high = s->ends[c][1];
        for (size_t k = 0; k < 2; k++) {
            MWI_EACH_TEXEL(i) {
                const int16_t miss =
                    (int16_t)(mwi_uastc_blend(low, high, weights[k][i]) - l->values[c][i]);
                errors[k][i] += (uint16_t)(miss * miss);
            }
        }
    }
    int32_t error = 0;
    MWI_EACH_TEXEL(i) {
        s->indices[i] = (int16_t)(s->indices[i] + (errors[1][i] < errors[0][i]));
        error += (errors[1][i] < errors[0][i] ? errors[1][i] : errors[0][i]) & l->mask[i];
    }
    s->error = error;
}

/* Keeps the result in `best` if it is better. */
static void iterate(const line *l, solution trial, size_t turns, solution *best) {
    int32_t before = INT32_MAX;
    for (size_t turn = 0; turn < turns && best->error > 0; turn++) {
        solve_endpoints(l, &trial);
        const int32_t halfway = trial.error;
        if (halfway < best->error) {
            *best = trial;
        }
        if (halfway >= before) {
            return;
        }
        solve_indices(l, &trial);
        if (trial.error < best->error) {
            *best = trial;
        }
        if (trial.error >= halfway) {
            return;
        }
        before = trial.error;
    }
}

/* How far within the first and the last index the texels' span starts. */
static const float insets[][2] = {{0, 0},         {-0.35F, -0.35F}, {0.4F, -0.3F}, {-0.3F, 0.4F},
                                  {0.45F, 0.45F}, {1, 0},           {0, 1}};

/* The iteration stops at the nearest minimum, so it is started from several spacings. */
static void search_spacings(const line *l, size_t first, size_t end, solution *best) {
    float places[16];
    project_on_axis(l, places);
    for (size_t k = first; k < end; k++) {
        solution trial = {{0}, {{0}}, 0};
        spread_indices(l, places, insets[k][0], (float)l->top - insets[k][1], &trial);
        iterate(l, trial, 2, best);
    }
}

static void fit_line(const line *l, mwi_uastc_fitting how, solution *s) {
    if (how == MWI_FIT_ENDPOINTS) {
        solve_endpoints(l, s);
    } else if (how == MWI_FIT_WEIGHTS) {
        solve_indices(l, s);
    } else if (how == MWI_FIT_AFRESH) {
        s->error = INT32_MAX;
        search_spacings(l, 0, 1, s);
    } else {
        s->error = INT32_MAX;
        iterate(l, *s, 3, s);
        search_spacings(l, 1, MWI_COUNT(insets), s);
    }
}

static void describe_line(const mwi_uastc_texels *texels, const mwi_uastc_block *block,
                          uint32_t subset, size_t plane, line *l) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    mwi_uastc_mask_subset(block, subset, l->mask);
    l->size = dot(l->mask, l->mask);
    l->top = (int16_t)((1 << mode->weight_bits) - 1);
    l->scale = mwi_uastc_weight_scale(mode->weight_bits);
    l->channel_count = 0;
    for (uint8_t c = 0; c < texels->channels; c++) {
        if (mode->planes == 1 || (c == block->second_plane) == (plane == 1)) {
            l->channels[l->channel_count] = c;
            l->values[l->channel_count] = texels->values[c];
            l->sums[l->channel_count++] = masked_sum(texels->values[c], l->mask);
        }
    }
}

/* The line is reversed if its anchor's index would have the top bit. */
static void store_line(const line *l, const solution *s, uint8_t ends[2][4], uint8_t weights[16]) {
    size_t anchor = 0;
    while (l->mask[anchor] == 0) {
        anchor++;
    }
    const bool reverse = s->indices[anchor] > l->top / 2;
    const int16_t flip = (int16_t)(reverse ? l->top : 0);
    for (size_t c = 0; c < l->channel_count; c++) {
        ends[0][l->channels[c]] = (uint8_t)s->ends[c][reverse];
        ends[1][l->channels[c]] = (uint8_t)s->ends[c][!reverse];
    }
    MWI_EACH_TEXEL(i) {
        weights[i] = (uint8_t)(((s->indices[i] ^ flip) & l->mask[i]) | (weights[i] & ~l->mask[i]));
    }
}

static int32_t fit(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                   mwi_uastc_fitting how, mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    int32_t error = 0;
    for (uint32_t k = 0; k < (uint32_t)mode->subsets * mode->planes; k++) {
        const uint32_t subset = mode->planes == 1 ? k : 0;
        const size_t plane = k - subset;
        uint8_t(*ends)[4] = block->endpoints[subset];
        line l;
        l.range = &tables->ranges[block->mode];
        describe_line(texels, block, subset, plane, &l);
        solution s = {{0}, {{0}}, 0};
        MWI_EACH_TEXEL(i) {
            s.indices[i] = block->weights[plane][i];
        }
        for (size_t c = 0; c < l.channel_count; c++) {
            s.ends[c][0] = ends[0][l.channels[c]];
            s.ends[c][1] = ends[1][l.channels[c]];
        }
        fit_line(&l, how, &s);
        store_line(&l, &s, ends, block->weights[plane]);
        if (texels->channels == 3) {
            ends[0][3] = ends[1][3] = 255;
        }
        error += s.error;
    }
    return error;
}

MWI_SIMD_VARIANT(int32_t, fit,
                 (const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                  mwi_uastc_fitting how, mwi_uastc_block *block),
                 return fit(tables, texels, how, block))

int32_t mwi_uastc_fit(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                      mwi_uastc_fitting how, mwi_uastc_block *block) {
    return MWI_TUNED(tables->ctx, fit)(tables, texels, how, block);
}
