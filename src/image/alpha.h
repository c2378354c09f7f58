/* What an image's alpha is for, judged by the texels that a surface shows. */
#ifndef MWI_IMAGE_ALPHA_H
#define MWI_IMAGE_ALPHA_H

#include "image/pixels.h"

typedef enum mwi_alpha_kind {
    MWI_ALPHA_SOLID,
    MWI_ALPHA_NEARLY_SOLID, /* the traces that painting and resizing leave */
    MWI_ALPHA_CLEAR,        /* nothing would show */
    MWI_ALPHA_DATA,         /* it follows the colour, as a gloss or height map does */
    MWI_ALPHA_CUT_OUT,
    MWI_ALPHA_TRANSLUCENT
} mwi_alpha_kind;

/* Statistics of the sampled texels. Start with all zeros. */
typedef struct mwi_alpha_stats {
    uint64_t count;
    uint64_t clear;
    uint64_t solid;
    uint64_t edge; /* partial, on an anti-aliased outline */
    uint64_t see_through;

    /* For the correlation of alpha with brightness. */
    double sums[2];
    double squares[2];
    double products;
} mwi_alpha_stats;

/* Decided by the header alone, and true only for PNG, WebP and KTX2. */
bool mwi_image_may_have_alpha(mwi_slice bytes);

/* Whether alpha is neither 0 throughout nor 255 throughout. */
bool mwi_pixels_use_alpha(const mwi_pixels *pixels);

void mwi_alpha_stats_add(mwi_alpha_stats *stats, const mwi_pixels *pixels, uint32_t x, uint32_t y);
mwi_alpha_kind mwi_alpha_stats_kind(const mwi_alpha_stats *stats);

/* The alphaCutoff for MWI_ALPHA_CUT_OUT. */
double mwi_alpha_stats_cutoff(const mwi_alpha_stats *stats);

#endif
