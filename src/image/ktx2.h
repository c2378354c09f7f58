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
    const char *stage; /* of progress, so that it can be cancelled; NULL inside a parallel task */
} mwi_ktx2_encoding;

/* What a side becomes: the next multiple of four, so that no texel is lost. */
static inline uint32_t mwi_ktx2_side(uint32_t pixels) {
    return (pixels + 3) / 4 * 4;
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

/* The rest read only the headers, take no memory, and work in any build. */

/* Why the file cannot be decoded, or NULL. */
const char *mwi_ktx2_find_fault(mwi_slice bytes);

/* False if it has such a fault. */
bool mwi_ktx2_describe(mwi_slice bytes, mwi_ktx2_facts *facts);

/* Its fault, or the first rule of KHR_texture_basisu that it breaks, or NULL. */
const char *mwi_ktx2_find_violation(mwi_slice bytes);

/* The same for the rules on its colour space, which depend on its use. */
const char *mwi_ktx2_find_color_violation(mwi_slice bytes, bool is_color);

#endif
