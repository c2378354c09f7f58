/* Block compression, as the Khronos Data Format Specification gives it under S3TC, RGTC and BPTC.
 * Each function turns one block into 4 by 4 pixels, in rows from the top. */
#ifndef MWI_IMAGE_BLOCKS_H
#define MWI_IMAGE_BLOCKS_H

#include <stdint.h>

typedef void mwi_block_decoder(const uint8_t *block, uint8_t out[16][4]);

/* Blocks of 8 bytes. BC4 gives grey. */
mwi_block_decoder mwi_decode_bc1, mwi_decode_bc4, mwi_decode_signed_bc4;

/* Blocks of 16 bytes. BC5 gives red and green, and 0 for blue. */
mwi_block_decoder mwi_decode_bc2, mwi_decode_bc3, mwi_decode_bc5, mwi_decode_signed_bc5;
mwi_block_decoder mwi_decode_bc7;

#endif
