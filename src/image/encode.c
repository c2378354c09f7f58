/* Encodes PNG, JPEG and WebP. The image libraries allocate their working memory with malloc and not
 * through the context. */
#include "image/encode.h"

#include "base/deflate.h"
#include "base/sizes.h"
#include "base/text.h"

#if MWI_WITH_IMAGES

#include <errno.h>
#include <spng.h>
#include <turbojpeg.h>
#include <webp/encode.h>

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

static int add_png_bytes(spng_ctx *png, void *text, void *bytes, size_t size) {
    (void)png;
    mwi_text_add(text, bytes, size);
    return mwi_ok(((mwi_text *)text)->job) ? 0 : SPNG_IO_ERROR;
}

static bool set_png_palette(spng_ctx *png, const mwi_color_table *palette) {
    struct spng_plte colors = {.n_entries = (uint32_t)palette->count};
    struct spng_trns alphas = {0};
    for (uint32_t i = 0; i < palette->count; i++) {
        const uint8_t *color = palette->colors[i];
        colors.entries[i] = (struct spng_plte_entry){color[0], color[1], color[2], 0};
        alphas.type3_alpha[i] = color[3];
        alphas.n_type3_entries = color[3] != UINT8_MAX ? i + 1 : alphas.n_type3_entries;
    }
    return spng_set_plte(png, &colors) == 0 &&
           (alphas.n_type3_entries == 0 || spng_set_trns(png, &alphas) == 0);
}

/* `palette` may be NULL. */
static bool write_png(struct spng_ihdr header, const mwi_color_table *palette, const uint8_t *rows,
                      size_t size, mwi_text *out) {
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    const bool written =
        png != NULL && spng_set_png_stream(png, add_png_bytes, out) == 0 &&
        spng_set_ihdr(png, &header) == 0 && (palette == NULL || set_png_palette(png, palette)) &&
        spng_encode_image(png, rows, size, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE) == 0;
    spng_ctx_free(png);
    return written;
}

static bool write_direct_png(const mwi_pixels *pixels, bool grey, mwi_text *out) {
    static const uint8_t types[] = {SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA,
                                    SPNG_COLOR_TYPE_TRUECOLOR, SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    const size_t count = mwi_pixel_count(pixels);
    const size_t alphas = mwi_pixels_have_alpha(pixels);
    const size_t colors = grey ? 1 : 3;
    const size_t channels = colors + alphas;
    uint8_t *rows = mwi_alloc(out->job, count, channels);
    for (size_t i = 0; rows != NULL && i < count; i++) {
        for (size_t k = 0; k < channels; k++) {
            rows[i * channels + k] = pixels->rgba[i][k < colors ? k : 3];
        }
    }
    const struct spng_ihdr header = {pixels->width, pixels->height, .bit_depth = 8,
                                     .color_type = types[channels - 1]};
    const bool written = rows != NULL && write_png(header, NULL, rows, count * channels, out);
    mwi_free(out->job->ctx, rows);
    return written;
}

#if MWI_WITH_DEFLATE

static void add_big_u32(mwi_text *out, uint32_t value) {
    mwi_text_add(out, &(uint32_t){__builtin_bswap32(value)}, sizeof value);
}

/* Returns where the bytes that its checksum covers start. */
static size_t begin_png_chunk(mwi_text *out, const char *name, size_t size) {
    add_big_u32(out, (uint32_t)size);
    const size_t start = out->bytes.count;
    mwi_text_put(out, name);
    return start;
}

static void end_png_chunk(mwi_text *out, size_t start) {
    if (mwi_ok(out->job)) {
        add_big_u32(out, libdeflate_crc32(0, out->bytes.items + start, out->bytes.count - start));
    }
}

/* Of PNG's filters, Sub suits rendered images best. Each row starts with its number. */
static void filter_rows(const mwi_pixels *pixels, size_t channels, uint8_t *out) {
    const size_t size = pixels->width * channels;
    for (size_t y = 0; y < pixels->height; y++, out += size) {
        const uint8_t *row = pixels->rgba[y * pixels->width];
        *out++ = SPNG_FILTER_SUB;
        memcpy(out, row, channels);
        for (size_t i = 4; channels == 4 && i < size; i++) {
            out[i] = (uint8_t)(row[i] - row[i - 4]);
        }
        for (size_t x = 1; channels == 3 && x < pixels->width; x++) {
            for (size_t k = 0; k < 3; k++) {
                out[3 * x + k] = (uint8_t)(row[4 * x + k] - row[4 * x + k - 4]);
            }
        }
    }
}

/* libspng deflates only through zlib, which takes twice as long as libdeflate. */
static bool write_quick_png(const mwi_pixels *pixels, mwi_text *out) {
    const int level = 4;
    const bool has_alpha = mwi_pixels_have_alpha(pixels);
    const size_t row_size = 1 + (size_t)pixels->width * (3U + has_alpha);
    uint8_t *rows = mwi_alloc(out->job, pixels->height, row_size);
    if (rows == NULL) {
        return false;
    }
    filter_rows(pixels, 3U + has_alpha, rows);
    size_t size = pixels->height * row_size;
    const uint32_t checksum = libdeflate_adler32(1, rows, size);
    void *deflated = mwi_deflate(out->job, rows, &size, level);
    mwi_free(out->job->ctx, rows);
    if (deflated == NULL) {
        return false;
    }
    const uint8_t type = has_alpha ? SPNG_COLOR_TYPE_TRUECOLOR_ALPHA : SPNG_COLOR_TYPE_TRUECOLOR;
    mwi_text_put(out, "\x89PNG\r\n\x1A\n");
    size_t chunk = begin_png_chunk(out, "IHDR", 13);
    add_big_u32(out, pixels->width);
    add_big_u32(out, pixels->height);
    mwi_text_add(out, (uint8_t[5]){8, type}, 5);
    end_png_chunk(out, chunk);

    chunk = begin_png_chunk(out, "IDAT", 2 + size + sizeof checksum);
    mwi_text_put(out, "\x78\x5E"); /* zlib's header */
    mwi_text_add(out, deflated, size);
    add_big_u32(out, checksum);
    end_png_chunk(out, chunk);
    end_png_chunk(out, begin_png_chunk(out, "IEND", 0));
    mwi_free(out->job->ctx, deflated);
    return true;
}

#else

static bool write_quick_png(const mwi_pixels *pixels, mwi_text *out) {
    return write_direct_png(pixels, false, out);
}

#endif

static bool write_indexed_png(const mwi_pixels *pixels, const mwi_color_table *palette,
                              mwi_text *out) {
    size_t bits = 1;
    while (palette->count > (size_t)1 << bits) {
        bits *= 2;
    }
    const size_t row_size = (pixels->width * bits + 7) / 8;
    uint8_t *rows = mwi_alloc_zeroed(out->job, pixels->height, row_size);
    for (size_t y = 0; rows != NULL && y < pixels->height; y++) {
        for (size_t x = 0; x < pixels->width; x++) {
            const mw_index index =
                mwi_color_table_index(palette, pixels->rgba[y * pixels->width + x]);
            rows[y * row_size + x * bits / 8] |= (uint8_t)(index << (8 - bits - x * bits % 8));
        }
    }
    const struct spng_ihdr header = {pixels->width, pixels->height, .bit_depth = (uint8_t)bits,
                                     .color_type = SPNG_COLOR_TYPE_INDEXED};
    const bool written =
        rows != NULL && write_png(header, palette, rows, pixels->height * row_size, out);
    mwi_free(out->job->ctx, rows);
    return written;
}

/* A palette is not always smaller: it takes room itself, and gradients filter better without. */
static bool write_compact_png(const mwi_pixels *pixels, mwi_text *out) {
    mwi_color_table palette;
    mwi_text other = mwi_text_begin(out->job);
    bool written = write_direct_png(pixels, mwi_pixels_are_grey(pixels, 0), out);
    if (written && mwi_color_table_find(out->job, pixels, &palette)) {
        written = write_indexed_png(pixels, &palette, &other);
        mwi_color_table_free(out->job->ctx, &palette);
        if (written && other.bytes.count < out->bytes.count) {
            const mwi_text larger = *out;
            *out = other;
            other = larger;
        }
    }
    mwi_text_free(&other);
    return written;
}

static bool write_reduced_png(const mwi_pixels *pixels, mwi_text *out) {
    mwi_pixels reduced;
    const bool written =
        mwi_pixels_reduce_colors(out->job, pixels, &reduced) && write_compact_png(&reduced, out);
    mwi_free(out->job->ctx, reduced.rgba);
    return written;
}

/* Only progressive files get Huffman tables of their own from TurboJPEG, and so are smaller. */
static bool write_jpeg(const mwi_pixels *pixels, mwi_encoding encoding, mwi_text *out) {
    const int chroma = encoding.codec == MWI_CODEC_JPEG_444 ? TJSAMP_444 : TJSAMP_420;
    tjhandle jpeg = tjInitCompress();
    if (jpeg == NULL) {
        return false;
    }
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    const bool written =
        tjCompress2(jpeg, *pixels->rgba, (int)pixels->width, 0, (int)pixels->height, TJPF_RGBX,
                    &bytes, &size, mwi_pixels_are_grey(pixels, 0) ? TJSAMP_GRAY : chroma,
                    (int)encoding.quality, TJFLAG_ACCURATEDCT | TJFLAG_PROGRESSIVE) == 0;
    mwi_text_add(out, bytes, written ? size : 0);
    tjFree(bytes);
    tjDestroy(jpeg);
    return written;
}

static int add_webp_bytes(const uint8_t *bytes, size_t size, const WebPPicture *picture) {
    mwi_text *text = picture->custom_ptr;
    mwi_text_add(text, bytes, size);
    return mwi_ok(text->job);
}

/* `exact` keeps the colour under transparent pixels, which filtering brings into view. */
static bool write_webp(const mwi_pixels *pixels, mwi_encoding encoding, mwi_text *out) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture)) {
        return false;
    }
    config.exact = mwi_pixels_have_alpha(pixels);
    if (encoding.codec == MWI_CODEC_WEBP_LOSSLESS) {
        const int effort = 3; /* of 9: more takes far longer, and saves about 3% */
        WebPConfigLosslessPreset(&config, effort);
        config.near_lossless = config.exact ? 100 : (int)encoding.quality;
    } else if (encoding.codec == MWI_CODEC_WEBP_FRAME) {
        config.quality = (float)encoding.quality;
        config.method = 2; /* of 6 */
        config.exact = 0;
    } else {
        config.quality = (float)encoding.quality;
        config.use_sharp_yuv = 1;
    }
    picture.use_argb = 1;
    picture.width = (int)pixels->width;
    picture.height = (int)pixels->height;
    picture.writer = add_webp_bytes;
    picture.custom_ptr = out;

    /* After some failures of malloc, libwebp 1.2 writes a damaged file and reports success. */
    errno = 0;
    const bool written = WebPPictureImportRGBA(&picture, *pixels->rgba, 4 * picture.width) &&
                         WebPEncode(&config, &picture) && errno != ENOMEM;
    const bool overflowed = picture.error_code == VP8_ENC_ERROR_PARTITION0_OVERFLOW ||
                            picture.error_code == VP8_ENC_ERROR_PARTITION_OVERFLOW;
    WebPPictureFree(&picture);
    if (overflowed) { /* the lossy format overflows on a very large, detailed image */
        out->bytes.count = 0;
        return write_webp(pixels, (mwi_encoding){MWI_CODEC_WEBP_LOSSLESS, 60}, out);
    }
    return written;
}

static bool write_image(const mwi_pixels *pixels, mwi_encoding encoding, mwi_text *out) {
    switch (encoding.codec) {
    case MWI_CODEC_PNG:
        return write_direct_png(pixels, false, out);
    case MWI_CODEC_PNG_QUICK:
        return write_quick_png(pixels, out);
    case MWI_CODEC_PNG_COMPACT:
        return write_compact_png(pixels, out);
    case MWI_CODEC_PNG_REDUCED:
        return write_reduced_png(pixels, out);
    case MWI_CODEC_JPEG_420:
    case MWI_CODEC_JPEG_444:
        return write_jpeg(pixels, encoding, out);
    default:
        return write_webp(pixels, encoding, out);
    }
}

mwi_blob *mwi_pixels_encode(mwi_job *job, const mwi_pixels *pixels, mwi_encoding encoding) {
    mwi_text out = mwi_text_begin(job);
    if (!write_image(pixels, encoding, &out) || !mwi_ok(job)) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for encoding an image" MWI_32_BIT_NOTE);
        mwi_text_free(&out);
        return NULL;
    }
    return mwi_blob_adopt(job, out.bytes.items, out.bytes.count, MWI_BLOB_HEAP);
}

#else

mwi_blob *mwi_pixels_encode(mwi_job *job, const mwi_pixels *pixels, mwi_encoding encoding) {
    (void)pixels;
    (void)encoding;
    mwi_set_error(job, MW_ERROR_UNSUPPORTED, "this build has no image codecs");
    return NULL;
}

#endif
