/* With the endpoints free, the error of borrowed weights follows from their correlation with the
 * texels' places along their line. So one dot product in 16 bits judges each earlier block. */
#include "image/ktx2/uastc_history.h"

#include "base/memory.h"
#include "base/simd.h"

#include <math.h>

enum {
    WINDOW = MWI_UASTC_WINDOW,
    LENGTH = 176 /* of a shape: the product of two fits 16 bits, even after rounding */
};

/* `values` have a mean of zero. */
static void make_shape(const float values[16], int16_t shape[16]) {
    float squares = 0;
    for (size_t i = 0; i < 16; i++) {
        squares += values[i] * values[i];
    }
    const float scale = squares > 0.01F ? LENGTH / sqrtf(squares) : 0;
    MWI_EACH_TEXEL(i) {
        shape[i] = (int16_t)((int32_t)(values[i] * scale + (LENGTH + 0.5F)) - LENGTH);
    }
}

void mwi_uastc_remember_weights(mwi_uastc_history *history, const mwi_uastc_block *block,
                                size_t number) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    if (mode->subsets > 1 || block->mode == MWI_UASTC_SOLID) {
        return;
    }
    mwi_uastc_window *window = &history->windows[mode->planes - 1];
    const size_t slot = window->count++ % WINDOW;
    window->blocks[slot] = (uint16_t)number;
    for (size_t plane = 0; plane < mode->planes; plane++) {
        int32_t sum = 0;
        MWI_EACH_TEXEL(i) {
            sum += block->weights[plane][i];
        }
        float centered[16];
        MWI_EACH_TEXEL(i) {
            centered[i] = (float)(16 * block->weights[plane][i] - sum);
        }
        int16_t shape[16];
        make_shape(centered, shape);
        for (size_t i = 0; i < 16; i++) {
            window->shapes[plane][i][slot] = shape[i];
        }
    }
}

/* Adds the part of the texels' spread that each of the shapes would account for. */
static void add_gains(const int16_t shapes[16][WINDOW], const mwi_uastc_texels *texels,
                      unsigned channels, float *restrict gains) {
    const mwi_uastc_axis axis = mwi_uastc_find_axis(texels, channels);
    float places[16] = {0};
    for (size_t c = 0; c < 4; c++) {
        MWI_EACH_TEXEL(i) {
            places[i] += axis.direction[c] * ((float)texels->values[c][i] - texels->mean[c]);
        }
    }
    int16_t shape[16];
    make_shape(places, shape);
    const float scale = axis.along / ((float)(LENGTH * LENGTH) * (float)(LENGTH * LENGTH));
    for (size_t slot = 0; slot < WINDOW; slot++) {
        int16_t product = 0;
        for (size_t i = 0; i < 16; i++) {
            product = (int16_t)(product + shape[i] * shapes[i][slot]);
        }
        gains[slot] += scale * (float)(product * product);
    }
}

static mwi_uastc_donors find_weights(const mwi_uastc_window *window, const mwi_uastc_texels *texels,
                                     unsigned second_plane, float to_beat) {
    enum {
        GROUP = 32
    };
    float gains[WINDOW] = {0};
    add_gains(window->shapes[0], texels, 15 & ~(1U << second_plane), gains);
    if (second_plane < 4) {
        add_gains(window->shapes[1], texels, 1U << second_plane, gains);
    }
    mwi_uastc_donors donors = {{0}, 0};
    float best[MWI_UASTC_DONORS];
    for (size_t k = 0; k < MWI_UASTC_DONORS; k++) {
        best[k] = mwi_uastc_spread(texels) - to_beat;
    }
    const size_t filled = mwi_min(window->count, WINDOW);
    for (size_t first = 0; first < filled; first += GROUP) {
        int32_t better = 0;
        for (size_t i = 0; i < GROUP; i++) {
            better += gains[first + i] > best[MWI_UASTC_DONORS - 1];
        }
        for (size_t slot = first; better > 0 && slot < mwi_min(first + GROUP, filled); slot++) {
            for (size_t k = MWI_UASTC_DONORS; k-- > 0 && gains[slot] > best[k];) {
                const size_t next = mwi_min(k + 1, MWI_UASTC_DONORS - 1);
                donors.count += next == k && donors.count < MWI_UASTC_DONORS;
                best[next] = best[k];
                donors.blocks[next] = donors.blocks[k];
                best[k] = gains[slot];
                donors.blocks[k] = window->blocks[slot];
            }
        }
    }
    return donors;
}

MWI_SIMD_VARIANT(mwi_uastc_donors, find_weights,
                 (const mwi_uastc_window *window, const mwi_uastc_texels *texels,
                  unsigned second_plane, float to_beat),
                 return find_weights(window, texels, second_plane, to_beat))

mwi_uastc_donors mwi_uastc_find_weights(const mw_context *ctx, const mwi_uastc_history *history,
                                        const mwi_uastc_texels *texels, unsigned second_plane,
                                        float to_beat) {
    const mwi_uastc_window *window = &history->windows[second_plane < 4];
    return MWI_TUNED(ctx, find_weights)(window, texels, second_plane, to_beat);
}

/* Brightness counts for less than hue, since other weights can move it. */
static size_t color_slot(const mwi_uastc_texels *texels) {
    const float *mean = texels->mean;
    const float parts[] = {mean[1] / 8, (mean[0] - mean[1] + 256) / 3,
                           (mean[2] - mean[1] + 256) / 3, mean[3] / 6,
                           sqrtf(sqrtf(mwi_uastc_spread(texels))) / 3};
    uint32_t hash = 0;
    for (size_t k = 0; k < MWI_COUNT(parts); k++) {
        hash = (hash + (uint32_t)parts[k]) * 0x9E3779B1U;
    }
    return (hash >> 16) % MWI_UASTC_COLOR_SLOTS;
}

void mwi_uastc_remember_color(mwi_uastc_history *history, const mwi_uastc_texels *texels,
                              size_t number) {
    uint16_t *slot = history->by_color[color_slot(texels)];
    memmove(slot + 1, slot, (MWI_UASTC_DONORS - 1) * sizeof *slot);
    slot[0] = (uint16_t)(number + 1);
}

mwi_uastc_donors mwi_uastc_find_colors(const mwi_uastc_history *history,
                                       const mwi_uastc_texels *texels) {
    const uint16_t *slot = history->by_color[color_slot(texels)];
    mwi_uastc_donors donors = {{0}, 0};
    while (donors.count < MWI_UASTC_DONORS && slot[donors.count] > 0) {
        donors.blocks[donors.count] = slot[donors.count] - 1U;
        donors.count++;
    }
    return donors;
}
