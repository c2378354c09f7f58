/* Decoded images: 8-bit RGBA, rows from the top. */
#ifndef MWI_IMAGE_PIXELS_H
#define MWI_IMAGE_PIXELS_H

#include "base/blob.h"

enum {
    MWI_LONGEST_IMAGE_SIDE = 16384
};

typedef struct mwi_pixels {
    uint32_t width;
    uint32_t height;
    uint8_t (*rgba)[4]; /* the caller frees it */
} mwi_pixels;

static inline size_t mwi_pixel_count(const mwi_pixels *pixels) {
    return (size_t)pixels->width * pixels->height;
}

/* Whether the context's limit on decoded bytes has room for one image of this size. Images are not
 * summed, since their pixels are soon freed. */
bool mwi_pixels_are_allowed(const mwi_job *job, uint32_t width, uint32_t height);

bool mwi_pixels_create(mwi_job *job, mwi_pixels *pixels, uint32_t width, uint32_t height);

/* Reads the kinds in docs/textures.md. Returns NULL on success, or else the reason. An unreadable
 * image does not fail the job. */
const char *mwi_pixels_decode(mwi_job *job, mwi_slice bytes, mwi_pixels *pixels);

/* Why an image can neither go into a glTF file nor be converted for one, or NULL. */
const char *mwi_image_find_obstacle(mwi_job *job, mwi_slice bytes);

bool mwi_pixels_have_alpha(const mwi_pixels *pixels);

/* Whether red and blue are within `noise` of green throughout. */
bool mwi_pixels_are_grey(const mwi_pixels *pixels, int noise);

/* Root mean square differences between images of one size: in levels of 255, and in radians. */
double mwi_pixels_channel_error(const mwi_pixels *a, const mwi_pixels *b, size_t channel);
double mwi_pixels_normal_error(const mwi_pixels *a, const mwi_pixels *b);

/* Samples one channel bilinearly, at the centre of a pixel of an image of another size. */
uint8_t mwi_pixels_sample(const mwi_pixels *pixels, size_t channel, uint32_t x, uint32_t y,
                          const mwi_pixels *grid);

/* A tangent-space normal map, green up, for heights in which white is a hundredth of the width. */
bool mwi_pixels_height_to_normals(mwi_job *job, const mwi_pixels *heights, mwi_pixels *normals);

#endif
