/* Numbers from the first directory of a TIFF or BigTIFF file, or of EXIF data, which is one. */
#ifndef MWI_IMAGE_TIFF_TAGS_H
#define MWI_IMAGE_TIFF_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MWI_TIFF_WIDTH = 256,
    MWI_TIFF_HEIGHT = 257,
    MWI_TIFF_ORIENTATION = 274
};

bool mwi_tiff_has_header(const uint8_t *bytes, size_t size);

/* The value of a tag that holds one whole number, or 0. */
uint32_t mwi_tiff_tag(const uint8_t *bytes, size_t size, unsigned tag);

#endif
