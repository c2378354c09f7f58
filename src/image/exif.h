/* EXIF data, and the TIFF tags that it is made of. */
#ifndef MWI_IMAGE_EXIF_H
#define MWI_IMAGE_EXIF_H

#include "base/blob.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy of a JPEG, PNG or WebP without EXIF data that has an orientation, which modelling programs
 * ignore and browsers may follow, and without stray bytes between a JPEG's segments, which glTF's
 * validator refuses. NULL if it has neither, or the job fails. */
mwi_blob *mwi_image_strip_orientation(mwi_job *job, mwi_slice bytes);

enum {
    MWI_TIFF_WIDTH = 256,
    MWI_TIFF_HEIGHT = 257,
    MWI_TIFF_ORIENTATION = 274
};

bool mwi_tiff_has_header(const uint8_t *bytes, size_t size);

/* The value of a tag that holds one whole number, or 0. */
uint32_t mwi_tiff_tag(const uint8_t *bytes, size_t size, unsigned tag);

#endif
