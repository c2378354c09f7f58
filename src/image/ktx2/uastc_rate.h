/* What Zstandard will spend on a UASTC block, given the blocks before it. */
#ifndef MWI_IMAGE_KTX2_UASTC_RATE_H
#define MWI_IMAGE_KTX2_UASTC_RATE_H

#include "image/ktx2/codecs.h"

enum {
    MWI_UASTC_MATCH_SLOTS = 1 << 15
};

typedef struct mwi_uastc_rate {
    const uint8_t *blocks;
    size_t count;
    size_t run_distance; /* in blocks, of a match that reached the last block's end, or 0 */
    uint32_t literal_counts[256];
    float literal_bits[256];
    uint16_t latest[MWI_UASTC_MATCH_SLOTS]; /* the last block with four bytes of this hash */
} mwi_uastc_rate;

/* There may be at most 65536 blocks. */
void mwi_uastc_rate_begin(mwi_uastc_rate *rate, const uint8_t *blocks);

/* Without `has_hints`, the first bytes are not yet known and get a typical cost. */
float mwi_uastc_rate_bits(const mwi_uastc_rate *rate, const uint8_t bytes[MWI_UASTC_BLOCK_BYTES],
                          bool has_hints);

/* Takes in the next block, which has been written. */
void mwi_uastc_rate_advance(mwi_uastc_rate *rate);

#endif
