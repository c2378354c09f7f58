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
    bool color_and_data;       /* its red, green or blue are read as both */
    bool has_texture;          /* some texture has it */
} mwi_image_use;

/* One for each image, and then one for each texture. The caller frees them. */
mwi_image_use *mwi_image_uses_find(mwi_job *job, const mw_scene *scene);

typedef struct mwi_image_goal {
    mwi_image_use use;
    mw_texture_format format; /* never MW_TEXTURES_KEEP */
    unsigned quality;
    uint32_t width; /* no more than the source's */
    uint32_t height;
    uint32_t longest_side; /* the limit that was asked for, or 0 */
    bool lossless;         /* a WebP must be so */
    const char *stage;     /* of progress within the image; NULL inside a parallel task */
} mwi_image_goal;

/* What became of an image. */
typedef struct mwi_recoded_image {
    const char *decode_error; /* why it could not be decoded, or NULL */
    mwi_blob *bytes;          /* NULL if it stays as it is; the caller releases them */
    bool png_for_alpha;       /* JPEG was asked for, but has no alpha */
    bool degraded;            /* only fewer colours or a lower quality made it smaller */
    bool flat;                /* a drawing, or an atlas of colours, and no photograph */

    /* For pixel art and palettes, whose colours would bleed in KTX2's blocks. */
    bool unfit_for_blocks; /* it keeps its own format */
    bool enlarged;         /* each texel became a block */
    bool bled;             /* neither was allowed */
} mwi_recoded_image;

static inline bool mwi_texture_format_is_ktx2(mw_texture_format format) {
    return format >= MW_TEXTURES_KTX2;
}

/* `own_format` is the source's, which a resized image falls back on if the goal's is too large.
 * The result is smaller than the source, unless one of them is KTX2. */
mwi_recoded_image mwi_image_recode(mwi_job *job, mwi_slice source, mw_texture_format own_format,
                                   const mwi_image_goal *goal);

/* As a share of the tolerance, which at quality 80 is 2.5 degrees, or 5 levels in any channel. */
double mwi_image_relative_error(const mwi_image_goal *goal, const mwi_pixels *source,
                                const mwi_pixels *decoded);

bool mwi_image_is_pixel_art(const mwi_image_use *use, const mwi_pixels *pixels, bool flat);

/* Overwrites the channels of `pixels` that nothing reads. */
void mwi_image_encode_ktx2(mwi_job *job, const mwi_pixels *pixels, const mwi_image_goal *goal,
                           bool flat, mwi_recoded_image *result);

/* A KTX2 file states whether it is sRGB, so the slots that read a colour image as data get a copy
 * of it. Copies come last, and share their originals' arrays. */
bool mwi_split_color_from_data(mwi_job *job, mw_scene *scene);

/* Makes linear minification trilinear, for the KTX2 images that `mipmapped` marks. */
bool mwi_sample_mipmaps(mwi_job *job, mw_scene *scene, const bool *mipmapped);

#endif
