/* Choosing how to encode one image: the smallest encoding whose error suits its use. */
#ifndef MWI_OPTIMIZE_IMAGE_CODING_H
#define MWI_OPTIMIZE_IMAGE_CODING_H

#include "optimize/image_uses.h"

#include <meshwright/optimize.h>

typedef struct mwi_image_goal {
    mwi_image_use use;
    mw_texture_format format; /* never MW_TEXTURES_KEEP */
    unsigned quality;
    uint32_t width; /* no more than the source's */
    uint32_t height;
    bool lossless; /* a WebP must be so */
} mwi_image_goal;

/* What became of an image. */
typedef struct mwi_recoded_image {
    const char *fault;    /* why it could not be decoded, or NULL */
    mwi_blob *bytes;      /* smaller than the source, or else NULL; the caller releases them */
    bool alpha_bars_jpeg; /* so PNG took its place */
    bool degraded;        /* only fewer colours or a lower quality made it smaller */
} mwi_recoded_image;

/* `own_format` is the source's, which a resized image falls back on if the goal's is too large. */
mwi_recoded_image mwi_image_recode(mwi_job *job, mwi_slice source, mw_texture_format own_format,
                                   const mwi_image_goal *goal);

#endif
