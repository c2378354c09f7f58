/* The first image of a TIFF file, through libtiff's RGBA interface. */
#include "image/decoders.h"

#include "base/sizes.h"

#if MWI_WITH_IMAGES

#include "base/memory.h"

#include <stdio.h>
#include <tiffio.h>

typedef struct stream {
    mwi_slice bytes;
    uint64_t at;
    bool failed;
} stream;

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t wanted) {
    stream *s = handle;
    const size_t size =
        s->at < s->bytes.size ? mwi_min((size_t)wanted, s->bytes.size - (size_t)s->at) : 0;
    if (size > 0) {
        memcpy(out, s->bytes.data + s->at, size);
    }
    s->at += size;
    return (tmsize_t)size;
}

static tmsize_t write_nothing(thandle_t handle, void *data, tmsize_t size) {
    (void)handle;
    (void)data;
    (void)size;
    return 0;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    stream *s = handle;
    s->at = offset + (whence == SEEK_CUR ? s->at : whence == SEEK_END ? s->bytes.size : 0);
    return s->at;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

static toff_t measure(thandle_t handle) {
    return ((const stream *)handle)->bytes.size;
}

/* libtiff would print. Some of its codecs report an error and then go on. */
static int on_message(TIFF *tiff, void *failed, const char *module, const char *format,
                      va_list arguments) {
    (void)tiff;
    (void)module;
    (void)format;
    (void)arguments;
    if (failed != NULL) {
        *(bool *)failed = true;
    }
    return 1;
}

/* A strip or a tile may be larger than the image, but not by this much. */
static TIFF *open_stream(stream *s, const mwi_pixels *pixels) {
    const uint64_t largest_block =
        s->bytes.size + UINT64_C(16) * mwi_pixel_count(pixels) + (16 << 20);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (options == NULL) {
        return NULL;
    }
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)mwi_min64(largest_block, PTRDIFF_MAX));
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_message, &s->failed);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_message, NULL);
    TIFF *tiff = TIFFClientOpenExt("image", "rm", s, read_bytes, write_nothing, seek, close_nothing,
                                   measure, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

/* libtiff premultiplies straight alpha, which loses the colour of transparent pixels, so it is told
 * that the image is premultiplied already. Returns whether the image really is. */
static bool keep_alpha_as_stored(TIFF *tiff) {
    uint16_t count = 0;
    const uint16_t *stored = NULL;
    uint16_t kinds[8] = {EXTRASAMPLE_ASSOCALPHA};
    if (!TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &stored) || count == 0 ||
        count > MWI_COUNT(kinds)) {
        return false;
    }
    const bool premultiplied = stored[0] == EXTRASAMPLE_ASSOCALPHA;
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, count, kinds);
    return premultiplied;
}

/* libtiff's own routines drop the alpha of grey that has 16 bits, or further channels. */
static void put_grey_and_alpha(TIFFRGBAImage *image, uint32_t *out, uint32_t x, uint32_t y,
                               uint32_t width, uint32_t height, int32_t in_skip, int32_t out_skip,
                               unsigned char *in) { /* NOLINT(readability-non-const-parameter) */
    (void)x;
    (void)y;
    const ptrdiff_t size = image->bitspersample / 8;
    const ptrdiff_t stride = size * image->samplesperpixel;
    const uint32_t flip = image->photometric == PHOTOMETRIC_MINISWHITE ? UINT8_MAX : 0;
    for (uint32_t row = 0; row < height; row++, out += out_skip, in += in_skip * stride) {
        for (uint32_t i = 0; i < width; i++, in += stride) {
            *out++ = (in[size - 1] ^ flip) * 0x010101U | (uint32_t)in[2 * size - 1] << 24;
        }
    }
}

/* Rows are taken in their stored order: the orientation is ignored, as that of EXIF is. */
static bool read_pixels(TIFFRGBAImage *image, const mwi_pixels *pixels) {
    if (image->width != pixels->width || image->height != pixels->height) {
        return false;
    }
    if (image->photometric <= PHOTOMETRIC_MINISBLACK && image->alpha != 0 && image->isContig &&
        image->samplesperpixel > 1 && image->bitspersample >= 8) {
        image->put.contig = put_grey_and_alpha;
    }
    image->orientation = image->req_orientation = ORIENTATION_TOPLEFT;
    memset(pixels->rgba, 0, mwi_pixel_count(pixels) * sizeof *pixels->rgba);
    return TIFFRGBAImageGet(image, (void *)pixels->rgba, pixels->width, pixels->height) != 0;
}

static const char *read_image(TIFF *tiff, stream *s, const mwi_pixels *pixels) {
    uint16_t format = SAMPLEFORMAT_UINT;
    TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    if (format == SAMPLEFORMAT_IEEEFP) {
        return "it is a TIFF of floating-point numbers, which cannot be read" MWI_IMAGE_REMEDY;
    }
    const bool premultiplied = keep_alpha_as_stored(tiff);
    char message[1024];
    TIFFRGBAImage image;
    if (!TIFFRGBAImageBegin(&image, tiff, 1, message)) {
        return "it is a TIFF whose depth, colours or compression cannot be read" MWI_IMAGE_REMEDY;
    }
    s->failed = false; /* an error in a tag that libtiff could do without */
    const bool decoded = read_pixels(&image, pixels) && !s->failed;
    TIFFRGBAImageEnd(&image);
    for (size_t i = 0; decoded && premultiplied && i < mwi_pixel_count(pixels); i++) {
        mwi_remove_matte(pixels->rgba[i], 0);
    }
    return decoded ? NULL : MWI_IMAGE_DAMAGED;
}

const char *mwi_decode_tiff(mwi_slice bytes, const mwi_pixels *pixels) {
    stream s = {.bytes = bytes};
    TIFF *tiff = open_stream(&s, pixels);
    if (tiff == NULL) {
        return MWI_IMAGE_DAMAGED;
    }
    const char *fault = read_image(tiff, &s, pixels);
    TIFFClose(tiff);
    return fault;
}

#endif
