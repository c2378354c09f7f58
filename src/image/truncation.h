/* Telling an image that is cut short from a whole one, without decoding it. */
#ifndef MWI_IMAGE_TRUNCATION_H
#define MWI_IMAGE_TRUNCATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a PNG, JPEG or WebP has its end, and a TGA, GIF or uncompressed BMP all of its pixels.
 * True for the other kinds. */
bool mwi_image_is_whole(const uint8_t *bytes, size_t size);

#endif
