/* Resampling images to another size. */
#ifndef MWI_IMAGE_RESIZE_H
#define MWI_IMAGE_RESIZE_H

#include "image/pixels.h"

/* What red, green and blue stand for. Alpha is always filtered as a plain number. */
typedef enum mwi_pixel_meaning {
    MWI_PIXELS_NUMBERS,
    MWI_PIXELS_COLOR,         /* sRGB, which is filtered in linear light */
    MWI_PIXELS_COVERED_COLOR, /* sRGB, weighted by alpha as in premultiplied filtering */
    MWI_PIXELS_NORMALS        /* directions, which come out at unit length */
} mwi_pixel_meaning;

static inline bool mwi_means_color(mwi_pixel_meaning meaning) {
    return meaning == MWI_PIXELS_COLOR || meaning == MWI_PIXELS_COVERED_COLOR;
}

/* How the filter samples beyond an edge. Mirrored repeat is treated as clamping. */
typedef enum mwi_image_edge {
    MWI_EDGE_CLAMP,
    MWI_EDGE_REPEAT
} mwi_image_edge;

typedef struct mwi_resizing {
    uint32_t width; /* neither is 0 */
    uint32_t height;
    mwi_pixel_meaning meaning;
    mwi_image_edge edges[2]; /* across, and down */
    bool crisp;              /* a box filter, so that flat colours do not bleed */
} mwi_resizing;

/* The caller frees the pixels of `resized`, even on failure. */
bool mwi_pixels_resize(mwi_job *job, const mwi_pixels *source, const mwi_resizing *how,
                       mwi_pixels *resized);

#endif
