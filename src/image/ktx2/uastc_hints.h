/* The hints in a UASTC block, from which a transcoder makes ETC1 and ETC2's alpha. */
#ifndef MWI_IMAGE_KTX2_UASTC_HINTS_H
#define MWI_IMAGE_KTX2_UASTC_HINTS_H

#include "image/ktx2/uastc_fit.h"

/* With `is_inherited`, the block's hints stay if they are nearly as good as the best. */
void mwi_uastc_choose_hints(const mw_context *ctx, const mwi_uastc_texels *texels,
                            const uint8_t decoded[16][4], bool is_inherited,
                            mwi_uastc_block *block);

#endif
