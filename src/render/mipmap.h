/* An image at every halving of its size, and filtered reads of it. */
#ifndef MWI_RENDER_MIPMAP_H
#define MWI_RENDER_MIPMAP_H

#include "image/resize.h"
#include "render/rgba.h"

enum {
    MWI_MIPMAP_LEVELS = 15 /* from MWI_LONGEST_IMAGE_SIDE down to 1 */
};

typedef struct mwi_mipmap {
    mwi_pixels levels[MWI_MIPMAP_LEVELS];
    size_t level_count;          /* 0 when there is no image */
    float values[UINT8_MAX + 1]; /* what the levels of red, green and blue stand for */
} mwi_mipmap;

typedef enum mwi_wrap {
    MWI_WRAP_REPEAT,
    MWI_WRAP_CLAMP,
    MWI_WRAP_MIRROR
} mwi_wrap;

typedef struct mwi_filter {
    mwi_wrap wraps[2];
    bool nearest; /* enlarged pixels are squares */
} mwi_filter;

/* A UV, and how it changes from one pixel of the picture to the next. */
typedef struct mwi_footprint {
    double at[2];
    double across[2];
    double down[2];
} mwi_footprint;

/* Takes the pixels over. Free the mipmap even on failure. */
bool mwi_mipmap_create(mwi_job *job, mwi_pixels pixels, mwi_pixel_meaning meaning,
                       mwi_mipmap *mipmap);
void mwi_mipmap_free(const mw_context *ctx, mwi_mipmap *mipmap);

mwi_rgba mwi_mipmap_read(const mwi_mipmap *mipmap, const mwi_filter *filter,
                         const mwi_footprint *footprint);

#endif
