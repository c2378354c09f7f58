/* Pixels to image files. All but JPEG keep alpha exactly, and the colour under it. */
#ifndef MWI_IMAGE_ENCODE_H
#define MWI_IMAGE_ENCODE_H

#include "base/bytes.h"
#include "base/map.h"
#include "image/pixels.h"

typedef enum mwi_image_codec {
    MWI_CODEC_PNG,         /* RGB, or RGBA if some pixel needs it */
    MWI_CODEC_PNG_QUICK,   /* the same, up to a tenth larger, in a quarter of the time */
    MWI_CODEC_PNG_COMPACT, /* grey or with a palette, where that loses nothing and is smaller */
    MWI_CODEC_PNG_REDUCED, /* cut to 256 colours, which may change alpha too */
    MWI_CODEC_JPEG_420,    /* chroma at half the resolution */
    MWI_CODEC_JPEG_444,
    MWI_CODEC_WEBP,         /* which always has chroma at half the resolution */
    MWI_CODEC_WEBP_FRAME,   /* the same in less time, without the colour under clear pixels */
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

/* Images of few colours. A colour includes its alpha. */

enum {
    MWI_COLOR_TABLE_SIZE = 256
};

typedef struct mwi_color_table {
    size_t count;
    uint8_t colors[MWI_COLOR_TABLE_SIZE][4];
    mwi_map by_color;
} mwi_color_table;

/* Lists an image's colours. False, with nothing to free, if they are too many or the job fails. */
bool mwi_color_table_find(mwi_job *job, const mwi_pixels *pixels, mwi_color_table *palette);
void mwi_color_table_free(const mw_context *ctx, mwi_color_table *palette);

static inline mw_index mwi_color_table_index(const mwi_color_table *palette,
                                             const uint8_t color[4]) {
    return mwi_map_get(&palette->by_color, mwi_load_u32(color));
}

/* A copy whose colours fit a palette. It is not dithered, since noise does not compress. */
bool mwi_pixels_reduce_colors(mwi_job *job, const mwi_pixels *pixels, mwi_pixels *reduced);

#endif
