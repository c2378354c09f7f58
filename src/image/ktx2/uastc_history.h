/* Finds earlier UASTC blocks whose weights or endpoints may serve again. */
#ifndef MWI_IMAGE_KTX2_UASTC_HISTORY_H
#define MWI_IMAGE_KTX2_UASTC_HISTORY_H

#include "image/ktx2/uastc_fit.h"

enum {
    MWI_UASTC_WINDOW = 1024,
    MWI_UASTC_COLOR_SLOTS = 4096,
    MWI_UASTC_DONORS = 8
};

/* The weights of the latest blocks with one subset, less their mean and of one length. */
typedef struct mwi_uastc_window {
    int16_t shapes[2][16][MWI_UASTC_WINDOW]; /* for each plane */
    uint16_t blocks[MWI_UASTC_WINDOW];
    size_t count; /* ever added */
} mwi_uastc_window;

/* It starts as all zeros. Blocks are named by numbers below 65535. */
typedef struct mwi_uastc_history {
    mwi_uastc_window windows[2]; /* for blocks with one plane, and with two */
    uint16_t by_color[MWI_UASTC_COLOR_SLOTS][MWI_UASTC_DONORS]; /* one more than the block */
} mwi_uastc_history;

typedef struct mwi_uastc_donors {
    size_t blocks[MWI_UASTC_DONORS];
    size_t count;
} mwi_uastc_donors;

void mwi_uastc_remember_weights(mwi_uastc_history *history, const mwi_uastc_block *block,
                                size_t number);
void mwi_uastc_remember_color(mwi_uastc_history *history, const mwi_uastc_texels *texels,
                              size_t number);

/* The blocks whose weights suit the texels best, if they may give less error than `to_beat`.
 * `second_plane` is a channel, or 4 to look among blocks with one plane. */
mwi_uastc_donors mwi_uastc_find_weights(const mw_context *ctx, const mwi_uastc_history *history,
                                        const mwi_uastc_texels *texels, unsigned second_plane,
                                        float to_beat);

/* The latest blocks of about the same mean colour and spread. */
mwi_uastc_donors mwi_uastc_find_colors(const mwi_uastc_history *history,
                                       const mwi_uastc_texels *texels);

#endif
