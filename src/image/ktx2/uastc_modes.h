/* Estimates of how well each UASTC mode would fit a block, so that few need be tried. */
#ifndef MWI_IMAGE_KTX2_UASTC_MODES_H
#define MWI_IMAGE_KTX2_UASTC_MODES_H

#include "image/ktx2/uastc_fit.h"

enum {
    MWI_UASTC_MOST_PROPOSALS = 24
};

typedef struct mwi_uastc_proposal {
    uint8_t mode;
    uint8_t pattern;
    uint8_t second_plane;
    float error; /* on the low side */
} mwi_uastc_proposal;

typedef struct mwi_uastc_proposals {
    mwi_uastc_proposal items[MWI_UASTC_MOST_PROPOSALS];
    size_t count;
} mwi_uastc_proposals;

void mwi_uastc_fill_tables(const mw_context *ctx, mwi_uastc_tables *tables);

/* Luminance modes need grey texels, and RGB modes opaque ones. */
static inline bool mwi_uastc_can_hold(size_t mode, const mwi_uastc_texels *texels) {
    const unsigned components = mwi_uastc_modes[mode].components;
    return components == 2 ? texels->is_grey : components >= texels->channels;
}

/* Modes with one subset, in one plane or two. */
void mwi_uastc_propose_whole(const mwi_uastc_texels *texels, mwi_uastc_proposals *proposals);

/* Modes with more, each with its likeliest patterns, if they may have less error than `to_beat`. */
void mwi_uastc_propose_split(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels,
                             float to_beat, mwi_uastc_proposals *proposals);

#endif
