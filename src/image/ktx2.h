/* KTX2 textures, as KHR_texture_basisu allows them. mwi_pixels_decode() reads them. */
#ifndef MWI_IMAGE_KTX2_H
#define MWI_IMAGE_KTX2_H

#include "image/resize.h"

typedef enum mwi_ktx2_codec {
    MWI_KTX2_ETC1S, /* in BasisLZ */
    MWI_KTX2_UASTC, /* in Zstandard */
    MWI_KTX2_OTHER  /* never written */
} mwi_ktx2_codec;

typedef struct mwi_ktx2_encoding {
    mwi_ktx2_codec codec;
    unsigned quality;          /* 1 to 100 */
    mwi_pixel_meaning meaning; /* colour is marked as sRGB, and all else as linear */
    mwi_image_edge edges[2];   /* across, and down */
    bool crisp;                /* as in mwi_resizing */
} mwi_ktx2_encoding;

/* What a side becomes: the nearest multiple of four, or the larger of two, and at least 4. */
static inline uint32_t mwi_ktx2_side(uint32_t pixels) {
    return pixels < 4 ? 4 : (pixels + 2) / 4 * 4;
}

/* A file with a full chain of mipmaps, and with alpha if some pixel needs it. The pixels are first
 * resampled to the sides above, if they have others. */
mwi_blob *mwi_ktx2_encode(mwi_job *job, const mwi_pixels *pixels, const mwi_ktx2_encoding *how);

typedef struct mwi_ktx2_facts {
    mwi_ktx2_codec codec;
    uint32_t level_count; /* stored in the file */
    bool has_alpha;       /* or a second channel that a GPU holds in its place */
    bool is_srgb;
} mwi_ktx2_facts;

/* Reads only the headers, in any build. False if the bytes are not KTX2, or are damaged. */
bool mwi_ktx2_describe(mwi_slice bytes, mwi_ktx2_facts *facts);

/* The first rule of KHR_texture_basisu that a KTX2 file breaks, as a clause, or NULL. */
const char *mwi_ktx2_find_violation(mwi_slice bytes);

#endif
