/* Choosing how to encode one image: the smallest encoding whose error suits its use. */
#ifndef MWI_OPTIMIZE_IMAGE_CODING_H
#define MWI_OPTIMIZE_IMAGE_CODING_H

#include "scene/extensions.h"
#include "scene/scene.h"

#include <meshwright/optimize.h>

/* What each image is, as the materials and samplers that use it tell. */

typedef struct mwi_image_use {
    mwi_pixel_meaning meaning; /* plain numbers, where uses disagree */
    unsigned channels;         /* that are read: bit k for channel k */
    mwi_image_edge wrap[2];    /* clamped, where samplers disagree */
    bool nearest;              /* a sampler shows its pixels as squares */
    bool unknown;              /* it has a use that we do not know, or none that we do */
    bool has_texture;          /* some texture has it */
} mwi_image_use;

/* One for each image. The caller frees them. */
mwi_image_use *mwi_image_uses_find(mwi_job *job, const mw_scene *scene);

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
    const char *decode_error; /* why it could not be decoded, or NULL */
    mwi_blob *bytes;          /* smaller than the source, or else NULL; the caller releases them */
    bool png_for_alpha;       /* JPEG was asked for, but has no alpha */
    bool degraded;            /* only fewer colours or a lower quality made it smaller */
} mwi_recoded_image;

/* `own_format` is the source's, which a resized image falls back on if the goal's is too large. */
mwi_recoded_image mwi_image_recode(mwi_job *job, mwi_slice source, mw_texture_format own_format,
                                   const mwi_image_goal *goal);

#endif
