/* Chooses each UASTC block of a band in turn, for the least error + lambda × bits. */
#ifndef MWI_IMAGE_KTX2_UASTC_CHOOSE_H
#define MWI_IMAGE_KTX2_UASTC_CHOOSE_H

#include "image/ktx2/uastc_history.h"
#include "image/ktx2/uastc_rate.h"

typedef struct mwi_uastc_chosen {
    mwi_uastc_block block;
    uint8_t decoded[16][4];

    bool is_pending; /* a stand-in, which must not be reused */
} mwi_uastc_chosen;

/* Rows of blocks that depend on no others. `rate.count` of them are done. */
typedef struct mwi_uastc_band {
    const mwi_uastc_tables *tables;
    size_t across;
    mwi_uastc_rate rate;
    mwi_uastc_history history;
    mwi_uastc_chosen chosen[];
} mwi_uastc_band;

/* Fills the band's next `chosen`, hints included. */
void mwi_uastc_choose(mwi_uastc_band *band, const mwi_uastc_texels *texels, float lambda);

/* The error of the best block, whatever its size. */
float mwi_uastc_least_error(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels);

#endif
