/* The image libraries, which take their working memory with malloc and not through the context. */
#include "image/pixels.h"

#include "base/text.h"
#include "image/probe.h"

#if MWI_WITH_IMAGES

#include <limits.h>
#include <spng.h>
#include <stb/stb_image.h>
#include <stdlib.h>
#include <turbojpeg.h>

static size_t byte_count(const mwi_pixels *pixels) {
    return (size_t)4 * pixels->width * pixels->height;
}

static bool decode_png(mwi_slice bytes, const mwi_pixels *pixels) {
    spng_ctx *png = spng_ctx_new(0);
    const bool decoded = png != NULL && spng_set_png_buffer(png, bytes.data, bytes.size) == 0 &&
                         spng_decode_image(png, pixels->rgba, byte_count(pixels), SPNG_FMT_RGBA8,
                                           SPNG_DECODE_TRNS) == 0;
    spng_ctx_free(png);
    return decoded;
}

static bool decode_jpeg(mwi_slice bytes, const mwi_pixels *pixels) {
    tjhandle jpeg = tjInitDecompress();
    int width = 0;
    int height = 0;
    int unused = 0;
    const bool decoded =
        jpeg != NULL &&
        tjDecompressHeader3(jpeg, bytes.data, bytes.size, &width, &height, &unused, &unused) == 0 &&
        width == (int)pixels->width && height == (int)pixels->height &&
        tjDecompress2(jpeg, bytes.data, bytes.size, *pixels->rgba, width, 0, height, TJPF_RGBA,
                      TJFLAG_ACCURATEDCT) == 0;
    if (jpeg != NULL) {
        tjDestroy(jpeg);
    }
    return decoded;
}

static bool decode_other(mwi_slice bytes, const mwi_pixels *pixels) {
    int width = 0;
    int height = 0;
    int channels = 0;
    uint8_t *rgba = stbi_load_from_memory(bytes.data, (int)mwi_min(bytes.size, INT_MAX), &width,
                                          &height, &channels, 4);
    const bool decoded =
        rgba != NULL && width == (int)pixels->width && height == (int)pixels->height;
    if (decoded) {
        memcpy(pixels->rgba, rgba, byte_count(pixels));
    }
    stbi_image_free(rgba);
    return decoded;
}

const char *mwi_pixels_decode(mwi_job *job, mwi_slice bytes, mwi_pixels *pixels) {
    const mwi_image_facts facts = mwi_image_probe(bytes.data, bytes.size);
    *pixels = (mwi_pixels){0};
    if (facts.width == 0 || facts.height == 0) {
        return "it is damaged, or of a kind that cannot be read";
    }
    if (facts.width > MWI_LONGEST_IMAGE_SIDE || facts.height > MWI_LONGEST_IMAGE_SIDE) {
        return "it is larger than the limit of 16384 pixels a side";
    }
    if (!mwi_pixels_create(job, pixels, facts.width, facts.height)) {
        return "there is no memory for it";
    }
    const bool png = strcmp(facts.mime_type, "image/png") == 0;
    const bool jpeg = strcmp(facts.mime_type, "image/jpeg") == 0;
    if (png ? decode_png(bytes, pixels) : (jpeg ? decode_jpeg : decode_other)(bytes, pixels)) {
        return NULL;
    }
    mwi_free(job->ctx, pixels->rgba);
    *pixels = (mwi_pixels){0};
    return "it is damaged, or of a kind that cannot be read";
}

static int add_to_text(spng_ctx *png, void *text, void *bytes, size_t size) {
    (void)png;
    mwi_text_add(text, bytes, size);
    return mwi_ok(((mwi_text *)text)->job) ? 0 : SPNG_IO_ERROR;
}

static bool write_png(const mwi_pixels *pixels, size_t channels, const uint8_t *packed,
                      mwi_text *out) {
    struct spng_ihdr header = {.width = pixels->width,
                               .height = pixels->height,
                               .bit_depth = 8,
                               .color_type = channels == 4 ? SPNG_COLOR_TYPE_TRUECOLOR_ALPHA
                                                           : SPNG_COLOR_TYPE_TRUECOLOR};
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    const bool written = png != NULL && spng_set_png_stream(png, add_to_text, out) == 0 &&
                         spng_set_ihdr(png, &header) == 0 &&
                         spng_encode_image(png, packed, byte_count(pixels) / 4 * channels,
                                           SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE) == 0;
    spng_ctx_free(png);
    return written || mwi_fail(out->job, MW_ERROR_MEMORY, "out of memory for writing a PNG");
}

mwi_blob *mwi_pixels_encode_png(mwi_job *job, const mwi_pixels *pixels) {
    const size_t count = byte_count(pixels) / 4;
    const size_t channels = mwi_pixels_have_alpha(pixels) ? 4 : 3;
    uint8_t *packed = mwi_alloc(job, count, channels);
    for (size_t i = 0; packed != NULL && i < count; i++) {
        memcpy(packed + i * channels, pixels->rgba[i], channels);
    }
    mwi_text out = mwi_text_begin(job);
    const bool written = packed != NULL && write_png(pixels, channels, packed, &out);
    mwi_free(job->ctx, packed);
    if (!written) {
        mwi_text_free(&out);
        return NULL;
    }
    return mwi_blob_adopt(job, out.bytes.items, out.bytes.count, MWI_BLOB_HEAP);
}

#else

const char *mwi_pixels_decode(mwi_job *job, mwi_slice bytes, mwi_pixels *pixels) {
    (void)job;
    (void)bytes;
    *pixels = (mwi_pixels){0};
    return "this build has no image codecs";
}

mwi_blob *mwi_pixels_encode_png(mwi_job *job, const mwi_pixels *pixels) {
    (void)pixels;
    mwi_set_error(job, MW_ERROR_UNSUPPORTED, "this build has no image codecs");
    return NULL;
}

#endif
