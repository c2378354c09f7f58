/* What becomes of a UASTC block on desktop GPUs, for which it is transcoded to BC7. */
#ifndef MWI_IMAGE_KTX2_UASTC_BC7_H
#define MWI_IMAGE_KTX2_UASTC_BC7_H

#include "image/ktx2/uastc_fit.h"

/* The sum of squared errors. The block must not be solid: BC7 holds those exactly. */
int32_t mwi_uastc_bc7_error(const mw_context *ctx, const mwi_uastc_texels *texels,
                            const mwi_uastc_block *block);

#endif
