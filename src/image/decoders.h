/* The decoders of the table of kinds. Each is given pixels of the size that the probe read,
 * and either fills them all and returns NULL, or returns why it could not. */
#ifndef MWI_IMAGE_DECODERS_H
#define MWI_IMAGE_DECODERS_H

#include "image/kinds.h"
#include "image/pixels.h"

#include <math.h>
#include <stdint.h>

const char *mwi_decode_png(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_webp(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_bmp(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_with_stb(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_jpeg(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_tiff(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_dds(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_psd(mwi_slice bytes, const mwi_pixels *pixels);
const char *mwi_decode_ktx2(mwi_job *job, mwi_slice bytes, const mwi_pixels *pixels);

bool mwi_bmp_has_palette(mwi_slice bytes);
const char *mwi_decode_indexed_bmp(mwi_slice bytes, const mwi_pixels *pixels);

/* For CMYK as Adobe stores it, inverted: 255 is no ink. No colour profile is applied. */
static inline void mwi_cmyk_to_rgba(uint8_t pixel[4]) {
    for (size_t i = 0; i < 3; i++) {
        pixel[i] = (uint8_t)((pixel[i] * pixel[3] + 127) / 255);
    }
    pixel[3] = UINT8_MAX;
}

/* Recovers the colour of a pixel that was blended over a grey level: 0 for premultiplied alpha. */
static inline void mwi_remove_matte(uint8_t pixel[4], int matte) {
    const int alpha = pixel[3];
    for (size_t i = 0; alpha > 0 && i < 3; i++) {
        const int color = (255 * pixel[i] - (255 - alpha) * matte + alpha / 2) / alpha;
        pixel[i] = (uint8_t)(color < 0 ? 0 : color > 255 ? 255 : color);
    }
}

/* Two channels are a normal's x and y, and glTF wants its z as well. */
static inline void mwi_complete_normal(uint8_t pixel[4]) {
    const double x = pixel[0] / 127.5 - 1;
    const double y = pixel[1] / 127.5 - 1;
    pixel[2] = (uint8_t)(128 + 127.5 * sqrt(fmax(1 - x * x - y * y, 0)));
}

/* Block compression. Each function decodes one block to 4 by 4 pixels, in rows from the top. */

typedef void mwi_block_decoder(const uint8_t *block, uint8_t out[16][4]);

/* Blocks of 8 bytes. BC4 gives grey. */
mwi_block_decoder mwi_decode_bc1, mwi_decode_bc4, mwi_decode_signed_bc4;

/* Blocks of 16 bytes. BC5 gives red and green, and 0 for blue. */
mwi_block_decoder mwi_decode_bc2, mwi_decode_bc3, mwi_decode_bc5, mwi_decode_signed_bc5;
mwi_block_decoder mwi_decode_bc7;

#endif
