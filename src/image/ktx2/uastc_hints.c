/* Hints are judged by doing what the transcoder will do with them. Those for BC1 stay clear: they
 * only let it skip steps of its own encoder, which loses quality, and clear bits compress best. */
#include "image/ktx2/uastc_hints.h"

#include "base/memory.h"
#include "base/simd.h"
#include "image/ktx2/basislz.h"

enum {
    BIASES = 32,
    NO_BIAS = 13,
    CONSTANT_ALPHA_HINT = 0x1D /* table 13, multiplier 1 */
};

static const int16_t luma_weights[3] = {54, 183, 19};

/* What each bias adds to each channel of each half. */
/* clang-format off */
static const int16_t bias_steps[2][3][BIASES] = {
    {{-1,  0, -1, -1,  0,  0,  0,  1,  0, -1, -2,  0, -1,  0,  1,  0,
       0,  1,  0,  0,  0,  0,  0,  1,  0,  0,  1, -1,  1,  0,  0,  1},
     {-1, -1,  0,  0,  0, -1,  0,  0,  0, -1, -2,  1,  0,  0,  0,  0,
       1,  1,  0,  0,  0,  0,  0,  0,  0,  1,  1, -1,  1,  0,  0,  1},
     {-1, -1,  0, -1, -1,  0, -1,  0,  0,  0, -2,  0,  0,  0,  0,  1,
       0,  0,  0,  0,  0,  0,  1,  1,  0,  1,  1, -1,  1,  0,  0,  1}},
    {{-1,  0,  0, -1,  0,  0,  0,  0,  0, -1, -2,  0, -1,  0,  1,  0,
       0,  1, -1,  0,  0,  1,  0,  1,  0,  0,  1,  0, -1,  1, -1,  0},
     {-1, -1,  0,  0,  0,  0,  0,  0,  0, -1, -2,  0,  0,  0,  0,  0,
       1,  1,  0, -1,  0,  0,  0,  0,  1,  1,  1,  0, -1,  1, -1,  0},
     {-1, -1,  0, -1, -1,  0,  0,  0,  1,  0, -2,  0,  0,  0,  0,  0,
       0,  0,  0,  0, -1,  0,  1,  1,  0,  1,  1,  0, -1,  1, -1,  0}},
};
/* clang-format on */

/* The block's texels, with those of ETC1's first half first. */
typedef struct halves {
    int16_t source[3][16];
    int32_t lumas[16]; /* of the decoded texels, which are all that the transcoder has */
    int32_t decoded_sums[2][3];
    int32_t source_sums[2][3];
    int32_t deviations[2]; /* the sum of distances from the mean, in levels */
} halves;

typedef struct etc1_hint {
    uint32_t flip;
    uint32_t differential;
    uint32_t tables[2];
    uint32_t bias;
    bool has_bias;
    int32_t error;
} etc1_hint;

static int16_t clamp(int32_t value, int16_t least, int16_t most) {
    return mwi_min16(mwi_max16((int16_t)value, least), most);
}

static int16_t widen(int16_t value, uint32_t differential) {
    return (int16_t)(differential ? value << 3 | value >> 2 : value * 17);
}

static void split(const mwi_uastc_texels *texels, const uint8_t decoded[16][4], uint32_t flip,
                  halves *h) {
    memset(h, 0, sizeof *h);
    for (size_t i = 0; i < 16; i++) {
        const size_t from = flip ? i : i % 4 * 4 + i / 4;
        for (size_t c = 0; c < 3; c++) {
            h->source[c][i] = texels->values[c][from];
            h->lumas[i] += luma_weights[c] * decoded[from][c];
            h->decoded_sums[i / 8][c] += decoded[from][c];
            h->source_sums[i / 8][c] += texels->values[c][from];
        }
    }
    for (size_t i = 0; i < 16; i++) {
        const int32_t *sums = h->source_sums[i / 8];
        const int32_t off = 8 * (h->source[0][i] + h->source[1][i] + h->source[2][i]) -
                            (sums[0] + sums[1] + sums[2]);
        h->deviations[i / 8] += (off < 0 ? -off : off) / 24;
    }
}

/* At either end of the range, the steps are shifted inwards. */
static int16_t apply_bias(int16_t value, int16_t step, int16_t limit) {
    const int16_t shifted = (int16_t)(value + step + (value == 0) - (value == limit));
    return (int16_t)(shifted < 0 ? 3 : shifted);
}

/* The base colours that each bias leads to. */
static void find_bases(const halves *h, const etc1_hint *hint, int16_t bases[2][3][BIASES]) {
    const int16_t limit = hint->differential ? 31 : 15;
    const int16_t reach = hint->differential ? 3 : 15;
    for (size_t c = 0; c < 3; c++) {
        const int16_t first = (int16_t)((h->decoded_sums[0][c] * limit + 1020) / 2040);
        const int16_t second = (int16_t)((h->decoded_sums[1][c] * limit + 1020) / 2040);
        for (size_t bias = 0; bias < BIASES; bias++) {
            const int16_t a = apply_bias(first, bias_steps[0][c][bias], limit);
            const int16_t b = apply_bias(second, bias_steps[1][c][bias], limit);
            bases[0][c][bias] = a;
            bases[1][c][bias] = (int16_t)(a + clamp(b - a, (int16_t)(-reach - 1), reach));
        }
        if (!hint->has_bias) {
            bases[0][c][NO_BIAS] = first;
            bases[1][c][NO_BIAS] =
                (int16_t)(first + clamp(second - first, (int16_t)(-reach - 1), reach));
        }
        for (size_t half = 0; half < 2; half++) {
            for (size_t bias = 0; bias < BIASES; bias++) {
                bases[half][c][bias] = widen(bases[half][c][bias], hint->differential);
            }
        }
    }
}

/* The transcoder gives each texel the colour that is nearest in luma. */
static int32_t half_error(const halves *h, size_t half, const int16_t base[3], uint32_t table) {
    int32_t offsets[4];
    for (unsigned k = 0; k < 4; k++) {
        offsets[k] = mwi_etc1s_modifier(table, k);
    }
    int32_t lumas[4] = {0};
    for (size_t c = 0; c < 3; c++) {
        for (size_t k = 0; k < 4; k++) {
            lumas[k] += luma_weights[c] * clamp(base[c] + offsets[k], 0, 255);
        }
    }
    int32_t error = 0;
    MWI_VECTOR_LOOP
    for (size_t k = 0; k < 8; k++) {
        const size_t i = 8 * half + k;
        const int32_t twice = 2 * h->lumas[i];
        const int32_t offset = offsets[0] +
                               (twice >= lumas[0] + lumas[1] ? offsets[1] - offsets[0] : 0) +
                               (twice >= lumas[1] + lumas[2] ? offsets[2] - offsets[1] : 0) +
                               (twice >= lumas[2] + lumas[3] ? offsets[3] - offsets[2] : 0);
        for (size_t c = 0; c < 3; c++) {
            const int16_t miss = (int16_t)(clamp(base[c] + offset, 0, 255) - h->source[c][i]);
            error += miss * miss;
        }
    }
    return error;
}

/* Starts from the table that suits the texels' spread, and goes on while the error falls. */
static int32_t choose_table(const halves *h, size_t half, const int16_t base[3], uint32_t *table) {
    uint32_t first = 0;
    while (first < 7 && 4 * (mwi_etc1s_modifier(first, 2) + mwi_etc1s_modifier(first, 3)) <
                            h->deviations[half]) {
        first++;
    }
    *table = first;
    int32_t best = half_error(h, half, base, first);
    for (int32_t step = -1; step <= 1 && *table == first; step += 2) {
        for (int32_t next = (int32_t)first + step; next >= 0 && next < 8; next += step) {
            const int32_t error = half_error(h, half, base, (uint32_t)next);
            if (error >= best) {
                break;
            }
            best = error;
            *table = (uint32_t)next;
        }
    }
    return best;
}

/* The error in the halves' mean colours. The intensities make up for most of that in brightness. */
static void estimate_biases(const halves *h, const int16_t bases[2][3][BIASES],
                            int32_t errors[BIASES]) {
    for (size_t bias = 0; bias < BIASES; bias++) {
        int32_t error = 0;
        for (size_t half = 0; half < 2; half++) {
            const int32_t r = 8 * bases[half][0][bias] - h->source_sums[half][0];
            const int32_t g = 8 * bases[half][1][bias] - h->source_sums[half][1];
            const int32_t b = 8 * bases[half][2][bias] - h->source_sums[half][2];
            error += r * r + g * g + b * b - (r + g + b) * (r + g + b) * 9 / 32;
        }
        errors[bias] = error / 8;
    }
}

static size_t least_at(const int32_t errors[BIASES]) {
    int32_t least = INT32_MAX;
    for (int32_t bias = 0; bias < BIASES; bias++) {
        const int32_t key = errors[bias] * BIASES + bias;
        least = key < least ? key : least;
    }
    return (size_t)least % BIASES;
}

static void try_biases(const halves *h, etc1_hint hint, etc1_hint *best) {
    enum {
        TRIES = 4,
        TRIED = 1 << 25
    };
    int16_t bases[2][3][BIASES];
    int32_t estimates[BIASES];
    find_bases(h, &hint, bases);
    estimate_biases(h, (const int16_t(*)[3][BIASES])bases, estimates);
    for (size_t k = 0; k < (hint.has_bias ? TRIES : 1); k++) {
        const size_t bias = k > 0 ? least_at(estimates) : NO_BIAS;
        if (k > 0 && estimates[bias] >= best->error) {
            return;
        }
        estimates[bias] = TRIED;
        hint.bias = (uint32_t)bias;
        hint.error = 0;
        for (size_t half = 0; half < 2 && hint.error < best->error; half++) {
            const int16_t base[3] = {bases[half][0][bias], bases[half][1][bias],
                                     bases[half][2][bias]};
            hint.error += choose_table(h, half, base, &hint.tables[half]);
        }
        /* Hints that vary less compress better, so a bias or a flip must gain an eighth. */
        hint.error += hint.error * ((bias != NO_BIAS) + (int32_t)hint.flip) / 8;
        if (hint.error < best->error) {
            *best = hint;
        }
    }
}

static bool halves_are_far_apart(const halves *h) {
    bool far_apart = false;
    for (size_t c = 0; c < 3; c++) {
        const int32_t gap = (h->decoded_sums[1][c] - h->decoded_sums[0][c]) / 8;
        far_apart |= gap > 26 || gap < -34;
    }
    return far_apart;
}

static etc1_hint read_etc1_hint(const halves both[2], uint32_t bits, bool has_bias) {
    etc1_hint hint = {bits & 1,
                      bits >> 1 & 1,
                      {bits >> 2 & 7, bits >> 5 & 7},
                      has_bias ? bits >> 8 & 31 : NO_BIAS,
                      has_bias,
                      0};
    int16_t bases[2][3][BIASES];
    find_bases(&both[hint.flip], &hint, bases);
    for (size_t half = 0; half < 2; half++) {
        const int16_t base[3] = {bases[half][0][hint.bias], bases[half][1][hint.bias],
                                 bases[half][2][hint.bias]};
        hint.error += half_error(&both[hint.flip], half, base, hint.tables[half]);
    }
    return hint;
}

static uint32_t etc1_bits(const mwi_uastc_texels *texels, const uint8_t decoded[16][4],
                          bool is_inherited, const mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    const bool has_bias = mwi_uastc_has_bias(mode);
    halves both[2];
    split(texels, decoded, 0, &both[0]);
    split(texels, decoded, 1, &both[1]);
    etc1_hint best = {.error = INT32_MAX};
    if (is_inherited) {
        best = read_etc1_hint(both, block->hints >> mode->bc1_hint_bits, has_bias);
        best.error -= best.error / 3;
    }
    for (uint32_t flip = 0; flip < 2; flip++) {
        etc1_hint hint = {.flip = flip, .differential = 1, .has_bias = has_bias};
        try_biases(&both[flip], hint, &best);
        if (halves_are_far_apart(&both[flip])) {
            hint.differential = 0;
            try_biases(&both[flip], hint, &best);
        }
    }
    return best.flip | best.differential << 1 | best.tables[0] << 2 | best.tables[1] << 5 |
           (has_bias ? best.bias << 8 : 0);
}

/* ETC2's tables for alpha. Each also has these values less one, with the other sign. */
static const uint8_t alpha_steps[16][4] = {
    {3, 6, 9, 15}, {3, 7, 10, 13}, {2, 5, 8, 13}, {2, 4, 6, 13}, {3, 6, 8, 12}, {3, 7, 9, 11},
    {4, 7, 8, 11}, {3, 5, 8, 11},  {2, 6, 8, 10}, {2, 5, 8, 10}, {2, 4, 8, 10}, {2, 5, 7, 10},
    {3, 4, 7, 10}, {1, 2, 3, 10},  {4, 6, 8, 9},  {3, 5, 7, 9}};

static int32_t alpha_error(const int16_t alphas[16], int32_t base, size_t table,
                           int32_t multiplier) {
    int16_t misses[16];
    MWI_EACH_TEXEL(i) {
        misses[i] = 255;
    }
    for (size_t k = 0; k < 4; k++) {
        const int16_t low = clamp(base - alpha_steps[table][k] * multiplier, 0, 255);
        const int16_t high = clamp(base + (alpha_steps[table][k] - 1) * multiplier, 0, 255);
        MWI_EACH_TEXEL(i) {
            const int16_t to_low = (int16_t)(alphas[i] > low ? alphas[i] - low : low - alphas[i]);
            const int16_t to_high =
                (int16_t)(alphas[i] > high ? alphas[i] - high : high - alphas[i]);
            misses[i] = mwi_min16(misses[i], mwi_min16(to_low, to_high));
        }
    }
    int32_t error = 0;
    MWI_EACH_TEXEL(i) {
        error += misses[i] * misses[i];
    }
    return error;
}

static uint32_t alpha_bits(const uint8_t decoded[16][4]) {
    int16_t alphas[16];
    int32_t least = 255;
    int32_t most = 0;
    for (size_t i = 0; i < 16; i++) {
        alphas[i] = decoded[i][3];
        least = alphas[i] < least ? alphas[i] : least;
        most = alphas[i] > most ? alphas[i] : most;
    }
    uint32_t bits = CONSTANT_ALPHA_HINT;
    int32_t best = least == most ? 0 : INT32_MAX;
    for (uint32_t k = 0; k < 16 && best > 0; k++) {
        const uint32_t table = (k + 13) % 16; /* the table for small spans first */
        const int32_t span = 2 * alpha_steps[table][3] - 1;
        const int32_t base = least + ((most - least) * (span + 1) + span) / (2 * span);
        const int32_t first = clamp((most - least) / span, 1, 14);
        for (int32_t multiplier = first; multiplier <= first + 1; multiplier++) {
            const int32_t error = alpha_error(alphas, base, table, multiplier);
            if (error < best) {
                best = error;
                bits = table | (uint32_t)multiplier << 4;
            }
        }
    }
    return bits;
}

/* The stored value that comes nearest to `target` once `offset` is added, and its squared error. */
static int32_t nearest_base(int32_t target, int32_t offset, uint32_t differential, uint32_t *base) {
    const int16_t limit = differential ? 31 : 15;
    const int16_t first = clamp((target - offset) * limit / 255, 0, (int16_t)(limit - 1));
    int32_t best = INT32_MAX;
    for (int16_t value = first; value <= first + 1; value++) {
        const int32_t miss = clamp(widen(value, differential) + offset, 0, 255) - target;
        if (miss * miss < best) {
            best = miss * miss;
            *base = (uint32_t)value;
        }
    }
    return best;
}

/* A solid block holds a whole ETC1 block: its kind, its table, one index and a colour. */
static uint32_t solid_bits(const uint8_t color[4]) {
    uint32_t bits = 0;
    int32_t best = INT32_MAX;
    for (uint32_t trial = 0; trial < 64 && best > 0; trial++) {
        const int32_t offset = mwi_etc1s_modifier(trial >> 1 & 7, trial >> 4);
        uint32_t bases[3] = {0};
        int32_t error = 0;
        for (size_t c = 0; c < 3; c++) {
            error += nearest_base(color[c], offset, trial & 1, &bases[c]);
        }
        if (error < best) {
            best = error;
            bits = trial | bases[0] << 6 | bases[1] << 11 | bases[2] << 16;
        }
    }
    return bits;
}

static void choose_hints(const mwi_uastc_texels *texels, const uint8_t decoded[16][4],
                         bool is_inherited, mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    if (block->mode == MWI_UASTC_SOLID) {
        block->hints = solid_bits(block->endpoints[0][0]);
        return;
    }
    uint32_t bits = etc1_bits(texels, decoded, is_inherited, block);
    if (mode->components != 3) {
        bits |= alpha_bits(decoded) << (mwi_uastc_has_bias(mode) ? 13 : 8);
    }
    block->hints = bits << mode->bc1_hint_bits;
}

MWI_SIMD_VARIANT(void, choose_hints,
                 (const mwi_uastc_texels *texels, const uint8_t decoded[16][4], bool is_inherited,
                  mwi_uastc_block *block),
                 choose_hints(texels, decoded, is_inherited, block))

void mwi_uastc_choose_hints(const mw_context *ctx, const mwi_uastc_texels *texels,
                            const uint8_t decoded[16][4], bool is_inherited,
                            mwi_uastc_block *block) {
    MWI_TUNED(ctx, choose_hints)(texels, decoded, is_inherited, block);
}
