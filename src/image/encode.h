/* Pixels to image files. All but JPEG keep alpha exactly, and the colour under it. */
#ifndef MWI_IMAGE_ENCODE_H
#define MWI_IMAGE_ENCODE_H

#include "image/pixels.h"

typedef enum mwi_image_codec {
    MWI_CODEC_PNG,         /* RGB, or RGBA if some pixel needs it */
    MWI_CODEC_PNG_QUICK,   /* the same, up to a tenth larger, in a quarter of the time */
    MWI_CODEC_PNG_COMPACT, /* grey or with a palette, where that loses nothing and is smaller */
    MWI_CODEC_PNG_REDUCED, /* cut to 256 colours, which may change alpha too */
    MWI_CODEC_JPEG_420,    /* chroma at half the resolution */
    MWI_CODEC_JPEG_444,
    MWI_CODEC_WEBP,         /* which always has chroma at half the resolution */
    MWI_CODEC_WEBP_LOSSLESS /* near-lossless if opaque: one bit is lost per 20 below quality 100 */
} mwi_image_codec;

typedef struct mwi_encoding {
    mwi_image_codec codec;
    unsigned quality; /* up to 100; PNG has none */
} mwi_encoding;

enum {
    MWI_LONGEST_WEBP_SIDE = 16383
};

mwi_blob *mwi_pixels_encode(mwi_job *job, const mwi_pixels *pixels, mwi_encoding encoding);

#endif
