/* What the stages of the ETC1S encoder share.
 *
 * Colours are luma and two chromas, scaled so that error is squared distance. An endpoint's four
 * colours then differ only in luma, unless they are clamped. */
#ifndef MWI_IMAGE_KTX2_ETC1S_ENCODER_H
#define MWI_IMAGE_KTX2_ETC1S_ENCODER_H

#include "base/memory.h"
#include "image/ktx2/basislz.h"
#include "image/ktx2/vector_tree.h"

enum {
    MWI_MOST_ENTRIES = 8192, /* in either codebook */
    MWI_NEAR_ENDPOINTS = 12,
    MWI_NEAR_SELECTORS = 24,
    MWI_ENDPOINT_BITS = 12, /* about what an entry adds to its codebook and Huffman table */
    MWI_SELECTOR_BITS = 22
};

typedef int32_t mwi_int4 __attribute__((vector_size(16)));

typedef struct mwi_four_colors {
    mwi_float4 y;
    mwi_float4 u;
    mwi_float4 v;
} mwi_four_colors;

typedef struct mwi_block_colors {
    mwi_four_colors rows[4];
} mwi_block_colors;

/* y = green + y_red (red - green) + y_blue (blue - green), and likewise, with no green, u and v. */
typedef struct mwi_color_space {
    float y_red;
    float y_blue;
    float u_red;
    float u_blue;
    float v_blue;
} mwi_color_space;

/* Rows of blocks that one thread chooses in turn. */
typedef struct mwi_etc1s_band {
    const mwi_etc1s_slice *slice;
    uint32_t top;
    uint32_t bottom;
} mwi_etc1s_band;

typedef struct mwi_etc1s_encoder {
    mwi_job *job;
    const mwi_basis_source *source;
    mwi_color_space space;
    float lambda;   /* the weighted error that a bit is worth */
    unsigned round; /* 0 while clustering */
    size_t block_count;
    mwi_etc1s_block *blocks; /* of all the slices */
    float *weights;          /* of each block's error */
    MWI_LIST(mwi_etc1s_band) bands;
    mwi_etc1s_image image;
    mwi_four_colors palettes[MWI_MOST_ENTRIES];
    uint16_t near_endpoints[MWI_MOST_ENTRIES][MWI_NEAR_ENDPOINTS];
    uint16_t near_selectors[MWI_MOST_ENTRIES][MWI_NEAR_SELECTORS];
} mwi_etc1s_encoder;

static inline mwi_float4 mwi_min4(mwi_float4 a, mwi_float4 b) {
    const mwi_int4 less = a < b;
    return (mwi_float4)(((mwi_int4)a & less) | ((mwi_int4)b & ~less));
}

static inline mwi_four_colors mwi_colors_from_rgb(const mwi_color_space *space, mwi_int4 red,
                                                  mwi_int4 green, mwi_int4 blue) {
    const mwi_float4 r = __builtin_convertvector(red - green, mwi_float4);
    const mwi_float4 g = __builtin_convertvector(green, mwi_float4);
    const mwi_float4 b = __builtin_convertvector(blue - green, mwi_float4);
    return (mwi_four_colors){g + r * space->y_red + b * space->y_blue,
                             r * space->u_red + b * space->u_blue, b * space->v_blue};
}

static inline mwi_four_colors mwi_etc1s_palette(const mwi_color_space *space,
                                                mwi_etc1s_endpoint endpoint) {
    const int inner = mwi_etc1s_modifier(endpoint.table, 2);
    const int outer = mwi_etc1s_modifier(endpoint.table, 3);
    mwi_int4 rgb[3];
    for (size_t c = 0; c < 3; c++) {
        const mwi_int4 level = (mwi_int4){-outer, -inner, inner, outer} +
                               (endpoint.color[c] << 3 | endpoint.color[c] >> 2);
        rgb[c] = ((level & (level > 0)) | (level > 255)) & 255;
    }
    return mwi_colors_from_rgb(space, rgb[0], rgb[1], rgb[2]);
}

static inline uint8_t mwi_etc1s_nearest_table(float outer_modifier) {
    int nearest = 0;
    for (unsigned table = 0; table < 7; table++) {
        nearest += 2 * outer_modifier >
                   (float)(mwi_etc1s_modifier(table, 3) + mwi_etc1s_modifier(table + 1, 3));
    }
    return (uint8_t)nearest;
}

/* The squared distances of four colours from one of another four. */
static inline mwi_float4 mwi_color_errors(const mwi_four_colors *colors,
                                          const mwi_four_colors *others, size_t which) {
    const mwi_float4 y = colors->y - others->y[which];
    const mwi_float4 u = colors->u - others->u[which];
    const mwi_float4 v = colors->v - others->v[which];
    return y * y + u * u + v * v;
}

/* A block's error if each pixel could take its nearest colour. */
static inline float mwi_least_error(const mwi_block_colors *block, const mwi_four_colors *palette) {
    mwi_float4 sum = {0};
    for (size_t r = 0; r < 4; r++) {
        const mwi_four_colors *row = &block->rows[r];
        sum += mwi_min4(
            mwi_min4(mwi_color_errors(row, palette, 0), mwi_color_errors(row, palette, 1)),
            mwi_min4(mwi_color_errors(row, palette, 2), mwi_color_errors(row, palette, 3)));
    }
    return mwi_sum4(sum);
}

/* The pixels that take each of the four colours: how many, and their sums. */
typedef struct mwi_color_sums {
    mwi_float4 count;
    mwi_four_colors sum;
} mwi_color_sums;

static inline mwi_color_sums mwi_sum_colors(const mwi_block_colors *block, uint32_t selector) {
    static const mwi_float4 choices[4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    mwi_color_sums sums = {0};
    for (size_t i = 0; i < 16; i++) {
        const mwi_float4 choice = choices[mwi_selector_at(selector, i)];
        sums.count += choice;
        sums.sum.y += choice * block->rows[i / 4].y[i % 4];
        sums.sum.u += choice * block->rows[i / 4].u[i % 4];
        sums.sum.v += choice * block->rows[i / 4].v[i % 4];
    }
    return sums;
}

/* The mean of the pixels that take each colour, or zero. */
static inline mwi_four_colors mwi_mean_colors(const mwi_color_sums *sums) {
    const mwi_float4 count = sums->count + 1e-20F;
    return (mwi_four_colors){sums->sum.y / count, sums->sum.u / count, sums->sum.v / count};
}

/* Their error with a palette, less a part that no palette changes. */
static inline float mwi_palette_error(const mwi_four_colors *means, mwi_float4 count,
                                      const mwi_four_colors *palette) {
    const mwi_float4 y = means->y - palette->y;
    const mwi_float4 u = means->u - palette->u;
    const mwi_float4 v = means->v - palette->v;
    return mwi_sum4((y * y + u * u + v * v) * count);
}

/* etc1s_encode.c */

/* Alpha is loaded as grey. Returns whether it is alpha. */
bool mwi_etc1s_load_block(const mwi_etc1s_encoder *e, size_t index, mwi_block_colors *block);

/* Shares work among the threads. False if the job has failed or is cancelled. */
bool mwi_etc1s_share(mwi_etc1s_encoder *e, size_t count, size_t grain,
                     void (*work)(void *data, size_t begin, size_t end), void *data);

/* etc1s_cluster.c: the weights and lambda, then the first codebooks. */
bool mwi_etc1s_cluster(mwi_etc1s_encoder *e);

/* etc1s_refit.c: each entry becomes the best for the blocks that use it. Entries that are unused or
 * repeated go. */
bool mwi_etc1s_refit_endpoints(mwi_etc1s_encoder *e);
bool mwi_etc1s_refit_selectors(mwi_etc1s_encoder *e);
bool mwi_etc1s_drop_spare_endpoints(mwi_etc1s_encoder *e);

/* The unclamped endpoint nearest to a colour, with the table nearest to an outer modifier. */
mwi_etc1s_endpoint mwi_etc1s_round(const mwi_color_space *space, mwi_float4 color_and_spread);

/* etc1s_order.c */
bool mwi_etc1s_order_endpoints(mwi_etc1s_encoder *e);
bool mwi_etc1s_order_selectors(mwi_etc1s_encoder *e);
bool mwi_etc1s_link_endpoints(mwi_etc1s_encoder *e); /* each to the nearest */
bool mwi_etc1s_link_selectors(mwi_etc1s_encoder *e);

/* Entry `i` becomes entry `places[i]`, of `count`. */
void mwi_etc1s_move_endpoints(mwi_etc1s_encoder *e, const uint16_t *places, size_t count);
void mwi_etc1s_move_selectors(mwi_etc1s_encoder *e, const uint16_t *places, size_t count);

/* etc1s_choose.c: each block takes the entries with the least error plus lambda times bits. */
bool mwi_etc1s_choose(mwi_etc1s_encoder *e);

#endif
