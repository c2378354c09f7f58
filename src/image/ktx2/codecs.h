/* The two codecs of Basis Universal, on plain pixels. They know nothing of the KTX2 container. */
#ifndef MWI_IMAGE_KTX2_CODECS_H
#define MWI_IMAGE_KTX2_CODECS_H

#include "image/pixels.h"

enum {
    MWI_MOST_MIP_LEVELS = 15, /* for MWI_LONGEST_IMAGE_SIDE */
    MWI_UASTC_BLOCK_BYTES = 16
};

/* Blocks are 4 by 4 pixels. Where one passes a level's edge, the edge's pixels repeat. */
static inline uint32_t mwi_blocks_along(uint32_t pixels) {
    return (pixels + 3) / 4;
}

typedef struct mwi_basis_source {
    mwi_pixels levels[MWI_MOST_MIP_LEVELS]; /* the largest first */
    size_t level_count;
    unsigned quality;  /* 1 to 100, and 80 by default */
    bool has_alpha;    /* if not, every alpha is 255 */
    bool is_color;     /* sRGB that people look at, rather than data */
    const char *stage; /* for mwi_parallel_tasks(), through which the work can be cancelled */
} mwi_basis_source;

/* ETC1S, as BasisLZ stores it: codebooks and Huffman tables for the whole image, and a slice of
 * colour and one of alpha for each level. */
typedef struct mwi_basislz {
    uint32_t endpoint_count;
    uint32_t selector_count;
    mwi_slice endpoints;
    mwi_slice selectors;
    mwi_slice tables;
    struct {
        mwi_slice color;
        mwi_slice alpha; /* empty if the image has none */
    } levels[MWI_MOST_MIP_LEVELS];
} mwi_basislz;

/* The slices of `encoded` lie in the result, which the caller releases. */
mwi_blob *mwi_etc1s_encode(mwi_job *job, const mwi_basis_source *source, mwi_basislz *encoded);

/* Fills `pixels`, which have the level's size. Returns NULL, or the reason that it could not. */
const char *mwi_etc1s_decode(mwi_job *job, const mwi_basislz *encoded, size_t level,
                             const mwi_pixels *pixels);

/* Writes a level's blocks, in rows from the top. They are chosen to compress well with Zstandard.
 */
bool mwi_uastc_encode(mwi_job *job, const mwi_basis_source *source, size_t level, uint8_t *blocks);

/* False if the block is not valid. */
bool mwi_uastc_decode_block(const uint8_t block[MWI_UASTC_BLOCK_BYTES], uint8_t out[16][4]);

#endif
