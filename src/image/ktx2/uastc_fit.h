/* Fits a UASTC block's endpoints and weights to its texels, once the mode is chosen. */
#ifndef MWI_IMAGE_KTX2_UASTC_FIT_H
#define MWI_IMAGE_KTX2_UASTC_FIT_H

#include "image/ktx2/uastc_block.h"

/* GCC vectorises a short loop well only if it has not unrolled it first. */
#ifdef __clang__
#define MWI_VECTOR_LOOP
#else
#define MWI_VECTOR_LOOP _Pragma("GCC unroll 1")
#endif
#define MWI_EACH_TEXEL(i) MWI_VECTOR_LOOP for (size_t i = 0; (i) < 16; (i)++)

enum {
    MWI_UASTC_SUBSET_LANES = 136 /* the subsets of all patterns, rounded up to whole vectors */
};

typedef struct mwi_uastc_tables {
    const mw_context *ctx;
    mwi_uastc_range ranges[MWI_UASTC_MODES];
    float members[16][MWI_UASTC_SUBSET_LANES]; /* 1 where the texel is in the subset */
    float inverse_sizes[MWI_UASTC_SUBSET_LANES];
} mwi_uastc_tables;

typedef struct mwi_uastc_texels {
    uint8_t rgba[16][4];
    int16_t values[4][16];
    unsigned channels; /* 3 if they are opaque, or else 4 */
    bool is_grey;
    float mean[4];
    float scatter[4][4]; /* sums of products about the mean */
} mwi_uastc_texels;

/* The line that fits some of the channels best. */
typedef struct mwi_uastc_axis {
    float direction[4]; /* of unit length, or zero */
    float along;        /* the sum of squares along it */
    float across;       /* the sum of squared distances from it */
} mwi_uastc_axis;

typedef enum mwi_uastc_fitting {
    MWI_FIT_AFRESH,    /* from the principal axis */
    MWI_FIT_FURTHER,   /* a wider search about the block as it is */
    MWI_FIT_ENDPOINTS, /* the weights stay */
    MWI_FIT_WEIGHTS    /* the endpoints stay */
} mwi_uastc_fitting;

static inline int16_t mwi_min16(int16_t a, int16_t b) {
    return (int16_t)(a < b ? a : b);
}

static inline int16_t mwi_max16(int16_t a, int16_t b) {
    return (int16_t)(a > b ? a : b);
}

/* All ones for the texels of the subset. */
static inline void mwi_uastc_mask_subset(const mwi_uastc_block *block, uint32_t subset,
                                         int16_t mask[16]) {
    const uint32_t subsets = mwi_uastc_subsets(block);
    MWI_VECTOR_LOOP
    for (uint32_t i = 0; i < 16; i++) {
        mask[i] = (subsets >> 2 * i & 3) == subset ? -1 : 0;
    }
}

/* Fills in all that follows from `rgba`. */
void mwi_uastc_measure_texels(mwi_uastc_texels *texels);

/* The sum of squared distances from the mean. */
static inline float mwi_uastc_spread(const mwi_uastc_texels *texels) {
    const float(*scatter)[4] = texels->scatter;
    return (scatter[0][0] + scatter[1][1]) + (scatter[2][2] + scatter[3][3]);
}

/* `channels` has a bit for each. */
mwi_uastc_axis mwi_uastc_find_axis(const mwi_uastc_texels *texels, unsigned channels);

/* Returns the sum of squared errors. The block's mode must be able to hold such texels. */
int32_t mwi_uastc_fit(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                      mwi_uastc_fitting how, mwi_uastc_block *block);

#endif
