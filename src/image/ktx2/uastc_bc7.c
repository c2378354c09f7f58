/* BC7 has fewer bits for endpoints, other steps for some weights, and other rounding. */
#include "image/ktx2/uastc_bc7.h"

#include "base/simd.h"

#include <string.h>

typedef enum p_bits {
    NO_P_BITS,
    FOR_EACH_ENDPOINT,
    FOR_EACH_SUBSET
} p_bits;

typedef struct bc7_mode {
    uint8_t endpoint_bits; /* with the p-bit, which is the lowest bit of every channel */
    uint8_t weight_bits;
    uint8_t channels;
    p_bits sharing;
} bc7_mode;

static const bc7_mode bc7_modes[] = {
    [1] = {7, 3, 3, FOR_EACH_SUBSET},   [2] = {5, 2, 3, NO_P_BITS},
    [3] = {8, 2, 3, FOR_EACH_ENDPOINT}, [5] = {7, 2, 4, NO_P_BITS},
    [6] = {8, 4, 4, FOR_EACH_ENDPOINT}, [7] = {6, 2, 4, FOR_EACH_ENDPOINT}};

static const uint8_t bc7_mode_of[MWI_UASTC_MODES] = {6, 3, 1, 2, 3, 6, 5, 2, 5, 7,
                                                     6, 5, 6, 5, 6, 6, 7, 5, 6};

/* Returns the squared error. */
static int32_t round_color(const bc7_mode *mode, const uint8_t color[4], int32_t p,
                           int16_t rounded[4]) {
    const int32_t bits = mode->endpoint_bits;
    const int32_t top = (1 << bits) - 1;
    int32_t error = 0;
    rounded[3] = 255;
    for (size_t c = 0; c < mode->channels; c++) {
        int32_t code = (color[c] * top + 127) / 255;
        if (mode->sharing != NO_P_BITS) {
            code = (color[c] * top + 255 * (1 - p)) / 510 * 2 + p;
            code = code > top ? code - 2 : code;
        }
        rounded[c] = (int16_t)(code << (8 - bits) | code >> (2 * bits - 8));
        error += (rounded[c] - color[c]) * (rounded[c] - color[c]);
    }
    return error;
}

static void round_endpoints(const bc7_mode *mode, const uint8_t ends[2][4], int16_t rounded[2][4]) {
    int16_t odd[2][4] = {{0}};
    int32_t gains[2] = {0, 0};
    for (size_t end = 0; end < 2; end++) {
        const int32_t error = round_color(mode, ends[end], 0, rounded[end]);
        if (mode->sharing != NO_P_BITS) {
            gains[end] = error - round_color(mode, ends[end], 1, odd[end]);
        }
    }
    for (size_t end = 0; end < 2; end++) {
        if (gains[end] + (mode->sharing == FOR_EACH_SUBSET ? gains[1 - end] : 0) > 0) {
            memcpy(rounded[end], odd[end], sizeof odd[end]);
        }
    }
}

/* The nearest of BC7's indices, and its weight from 0 to 64. */
static void convert_weights(const uint8_t indices[16], unsigned bits, unsigned bc7_bits,
                            int16_t weights[16]) {
    const float top = (float)((1 << bc7_bits) - 1);
    const float to_index = top / (float)((1 << bits) - 1);
    const float to_weight = 64 / top;
    MWI_EACH_TEXEL(i) {
        const int32_t index = (int32_t)((float)indices[i] * to_index + 0.5F);
        weights[i] = (int16_t)(int32_t)((float)index * to_weight + 0.5F);
    }
}

static int32_t bc7_error(const mwi_uastc_texels *texels, const mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    const bc7_mode *target = &bc7_modes[bc7_mode_of[block->mode]];
    int16_t weights[2][16] = {{0}};
    for (size_t plane = 0; plane < mode->planes; plane++) {
        convert_weights(block->weights[plane], mode->weight_bits, target->weight_bits,
                        weights[plane]);
    }
    int32_t error = 0;
    for (uint32_t subset = 0; subset < mode->subsets; subset++) {
        int16_t ends[2][4] = {{0}};
        int16_t mask[16];
        round_endpoints(target, block->endpoints[subset], ends);
        mwi_uastc_mask_subset(block, subset, mask);
        for (size_t c = 0; c < texels->channels; c++) {
            /* The second plane takes the place of BC7's alpha, which has all eight bits. */
            const bool second = mode->planes == 2 && c == block->second_plane;
            const int16_t low = (int16_t)(second ? block->endpoints[0][0][c] : ends[0][c]);
            const int16_t high = (int16_t)(second ? block->endpoints[0][1][c] : ends[1][c]);
            MWI_EACH_TEXEL(i) {
                const int16_t sum =
                    (int16_t)(low * 64 + 32 + (int16_t)(high - low) * weights[second][i]);
                const int16_t miss =
                    (int16_t)((int16_t)((sum >> 6) - texels->values[c][i]) & mask[i]);
                error += miss * miss;
            }
        }
    }
    return error;
}

MWI_SIMD_VARIANT(int32_t, bc7_error, (const mwi_uastc_texels *texels, const mwi_uastc_block *block),
                 return bc7_error(texels, block))

int32_t mwi_uastc_bc7_error(const mw_context *ctx, const mwi_uastc_texels *texels,
                            const mwi_uastc_block *block) {
    return MWI_TUNED(ctx, bc7_error)(texels, block);
}
