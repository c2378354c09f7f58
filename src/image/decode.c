/* Decodes an image by its row in the table of kinds. The image libraries allocate their working
 * memory with malloc and not through the context. */
#include "image/decoders.h"

#include "base/sizes.h"
#include "base/text.h"
#include "image/kinds.h"

#if MWI_WITH_IMAGES

#include <errno.h>
#include <limits.h>
#include <spng.h>
#include <stdlib.h>
#include <webp/decode.h>

#if MWI_WITH_STB
#include <stb/stb_image.h>
#endif

static size_t byte_count(const mwi_pixels *pixels) {
    return 4 * mwi_pixel_count(pixels);
}

const char *mwi_decode_png(mwi_slice bytes, const mwi_pixels *pixels) {
    spng_ctx *png = spng_ctx_new(0);
    const bool decoded = png != NULL && spng_set_png_buffer(png, bytes.data, bytes.size) == 0 &&
                         spng_decode_image(png, pixels->rgba, byte_count(pixels), SPNG_FMT_RGBA8,
                                           SPNG_DECODE_TRNS) == 0;
    spng_ctx_free(png);
    return decoded ? NULL : MWI_IMAGE_DAMAGED;
}

const char *mwi_decode_webp(mwi_slice bytes, const mwi_pixels *pixels) {
    int width = 0;
    int height = 0;
    const bool decoded = WebPGetInfo(bytes.data, bytes.size, &width, &height) &&
                         width == (int)pixels->width && height == (int)pixels->height &&
                         WebPDecodeRGBAInto(bytes.data, bytes.size, *pixels->rgba,
                                            byte_count(pixels), 4 * width) != NULL;
    return decoded ? NULL : MWI_IMAGE_DAMAGED;
}

#if MWI_WITH_STB

/* stb_image ignores short reads, and would give whatever its memory held for the missing rows.
 * It detects the kind again, so it gets only kinds whose size the probe reads in the same way. */
const char *mwi_decode_with_stb(mwi_slice bytes, const mwi_pixels *pixels) {
    if (bytes.size > INT_MAX || !mwi_image_is_complete(bytes.data, bytes.size)) {
        return MWI_IMAGE_DAMAGED;
    }
    int width = 0;
    int height = 0;
    int channels = 0;
    uint8_t *rgba =
        stbi_load_from_memory(bytes.data, (int)bytes.size, &width, &height, &channels, 4);
    const bool decoded =
        rgba != NULL && width == (int)pixels->width && height == (int)pixels->height;
    if (decoded) {
        memcpy(pixels->rgba, rgba, byte_count(pixels));
    }
    stbi_image_free(rgba);
    return decoded ? NULL : MWI_IMAGE_DAMAGED;
}

#else

const char *mwi_decode_with_stb(mwi_slice bytes, const mwi_pixels *pixels) {
    (void)bytes;
    (void)pixels;
    return "this build has no stb_image, which reads TGA, GIF and BMP" MWI_IMAGE_REMEDY;
}

#endif

const char *mwi_decode_bmp(mwi_slice bytes, const mwi_pixels *pixels) {
    return (mwi_bmp_has_palette(bytes) ? mwi_decode_indexed_bmp : mwi_decode_with_stb)(bytes,
                                                                                       pixels);
}

const char *mwi_pixels_decode(mwi_job *job, mwi_slice bytes, mwi_pixels *pixels) {
    const mwi_image_facts facts = mwi_image_probe(bytes.data, bytes.size);
    *pixels = (mwi_pixels){0};
    const mwi_image_kind *kind = mwi_image_kind_of(facts.mime_type);
    const char *fault = kind->find_fault != NULL ? kind->find_fault(bytes) : NULL;
    if (fault != NULL) {
        return fault;
    }
    if (!mwi_image_kind_has_decoder(kind) || facts.width == 0 || facts.height == 0) {
        return mwi_image_why_unread(bytes.data, bytes.size);
    }
    if (facts.width > MWI_LONGEST_IMAGE_SIDE || facts.height > MWI_LONGEST_IMAGE_SIDE) {
        return MWI_IMAGE_TOO_LARGE;
    }
    if ((uint64_t)facts.width * facts.height / kind->max_pixels_per_byte > bytes.size) {
        return MWI_IMAGE_TOO_SHORT;
    }
    if (!mwi_pixels_are_allowed(job, facts.width, facts.height)) {
        return "its pixels pass the limit on decoded bytes";
    }
    if (!mwi_pixels_create(job, pixels, facts.width, facts.height)) {
        return MWI_IMAGE_NO_MEMORY;
    }

    /* The libraries do not all tell a failed malloc from a damaged image, but errno does. */
    errno = 0;
    fault = kind->decode != NULL ? kind->decode(bytes, pixels)
                                 : kind->decode_in_job(job, bytes, pixels);
    if (fault == NULL) {
        return NULL;
    }
    if (errno == ENOMEM) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for decoding an image" MWI_32_BIT_NOTE);
    }
    mwi_free(job->ctx, pixels->rgba);
    *pixels = (mwi_pixels){0};
    return fault;
}

#else

const char *mwi_pixels_decode(mwi_job *job, mwi_slice bytes, mwi_pixels *pixels) {
    (void)job;
    (void)bytes;
    *pixels = (mwi_pixels){0};
    return "this build has no image codecs";
}

#endif

/* An image that can go into glTF unchanged is decoded only if it seems truncated. */
const char *mwi_image_find_obstacle(mwi_job *job, mwi_slice bytes) {
    if (mwi_image_suits_gltf(bytes.data, bytes.size) &&
        mwi_image_is_complete(bytes.data, bytes.size)) {
        return NULL;
    }
    mwi_pixels pixels;
    const char *fault = mwi_pixels_decode(job, bytes, &pixels);
    mwi_free(job->ctx, pixels.rgba);
    return fault;
}
