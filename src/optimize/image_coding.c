/* Colour is encoded at the quality that was asked for. Normals and other data are decoded again and
 * measured, and move on to finer codings until they are within a tolerance.
 *
 * A higher quality alone does not save them in WebP, which halves the resolution of chroma. One
 * normal map of leather errs by 3.9 degrees at quality 80, by 3.3 at 100, and by 1.2 in the
 * near-lossless mode. */
#include "optimize/image_coding.h"

#include "base/memory.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "math/vec3.h"

enum {
    SMALL_IMAGE_PIXELS = 256 * 256
};

typedef struct coder {
    mwi_job *job;
    mwi_image_goal goal;
    const mwi_pixels *pixels; /* at the goal's size */
    size_t source_size;       /* which a result must be under */
    bool flat; /* the source is a drawing, or an atlas of colours, and no photograph */
} coder;

static mwi_blob *encode(const coder *c, mwi_image_codec codec, unsigned quality) {
    return mwi_pixels_encode(c->job, c->pixels, (mwi_encoding){codec, quality});
}

double mwi_image_relative_error(const mwi_image_goal *goal, const mwi_pixels *source,
                                const mwi_pixels *decoded) {
    const mwi_image_use *use = &goal->use;
    const double slack = fmax(100.0 - goal->quality, 1e-3);
    const bool normals = use->meaning == MWI_PIXELS_NORMALS;
    double error = normals ? mwi_pixels_normal_error(source, decoded) * 180 / MWI_PI * 8 : 0;
    for (size_t k = normals ? 3 : 0; k < 4; k++) {
        if ((use->channels >> k & 1) != 0) {
            error = fmax(error, mwi_pixels_channel_error(source, decoded, k) * 4);
        }
    }
    return error / slack;
}

/* INFINITY when there are no bytes. */
static double measure(const coder *c, mwi_blob *bytes) {
    mwi_pixels decoded;
    if (bytes == NULL || mwi_pixels_decode(c->job, mwi_blob_slice(bytes), &decoded) != NULL) {
        return HUGE_VAL;
    }
    const double error = mwi_image_relative_error(&c->goal, c->pixels, &decoded);
    mwi_free(c->job->ctx, decoded.rgba);
    return error;
}

/* The first that is within the tolerance, or else the last. Normals skip the coarsest, whose blocks
 * show in reflections however small the mean error is. */
static mwi_blob *encode_faithfully(const coder *c, const mwi_encoding *ladder, size_t count) {
    for (size_t i = c->goal.use.meaning == MWI_PIXELS_NORMALS; mwi_ok(c->job); i++) {
        mwi_blob *bytes = mwi_pixels_encode(c->job, c->pixels, ladder[i]);
        const bool last = i + 1 >= count;
        const double error = last ? 0 : measure(c, bytes);
        if (last || error <= 1) {
            return bytes;
        }
        mwi_blob_release(bytes);
        const bool hopeless = error > 1.5 && ladder[i + 1].codec == MWI_CODEC_WEBP;
        i += hopeless; /* quality does not bring chroma back */
    }
    return NULL;
}

/* A quality halfway to 100. */
static unsigned finer(unsigned quality) {
    return (quality + 101) / 2;
}

bool mwi_image_is_pixel_art(const mwi_image_use *use, const mwi_pixels *pixels, bool flat) {
    return use->nearest && (flat || mwi_pixel_count(pixels) <= SMALL_IMAGE_PIXELS);
}

static bool is_pixel_art(const coder *c) {
    return mwi_image_is_pixel_art(&c->goal.use, c->pixels, c->flat);
}

static mwi_blob *encode_jpeg(const coder *c) {
    const unsigned quality = c->goal.quality;
    const mwi_encoding ladder[] = {{MWI_CODEC_JPEG_444, quality},
                                   {MWI_CODEC_JPEG_444, finer(quality)},
                                   {MWI_CODEC_JPEG_444, finer(finer(quality))},
                                   {MWI_CODEC_JPEG_444, finer(finer(finer(quality)))}};
    if (c->goal.use.unknown || is_pixel_art(c)) {
        return mwi_pixels_encode(c->job, c->pixels, ladder[MWI_COUNT(ladder) - 1]);
    }
    if (!mwi_means_color(c->goal.use.meaning) || c->flat) {
        return encode_faithfully(c, ladder, MWI_COUNT(ladder));
    }
    return encode(c, quality < 90 ? MWI_CODEC_JPEG_420 : MWI_CODEC_JPEG_444, quality);
}

static mwi_blob *encode_lossy_webp(const coder *c) {
    const mwi_encoding ladder[] = {{MWI_CODEC_WEBP, c->goal.quality},
                                   {MWI_CODEC_WEBP, finer(c->goal.quality)},
                                   {MWI_CODEC_WEBP_LOSSLESS, 40},
                                   {MWI_CODEC_WEBP_LOSSLESS, 60},
                                   {MWI_CODEC_WEBP_LOSSLESS, 100}};
    const bool trusted = mwi_means_color(c->goal.use.meaning) && !c->flat;
    return encode_faithfully(c, ladder, trusted ? 1 : MWI_COUNT(ladder));
}

/* Lossless is preferred at up to 1.5 times the size, plus a few bytes. */
static bool is_worth_exactness(const coder *c, size_t exact, size_t lossy) {
    return exact <= lossy || (exact < c->source_size && exact <= lossy + lossy / 2 + 4096);
}

static mwi_blob *encode_webp(const coder *c) {
    if (c->goal.lossless || c->goal.use.unknown || is_pixel_art(c)) {
        return encode(c, MWI_CODEC_WEBP_LOSSLESS, 100);
    }
    mwi_blob *lossy = encode_lossy_webp(c);
    const bool promising = c->flat || mwi_pixel_count(c->pixels) <= SMALL_IMAGE_PIXELS;
    mwi_blob *exact = lossy != NULL && promising ? encode(c, MWI_CODEC_WEBP_LOSSLESS, 100) : NULL;
    const bool worth = exact != NULL && is_worth_exactness(c, exact->size, lossy->size);
    mwi_blob_release(worth ? lossy : exact);
    return worth ? exact : lossy;
}

static mwi_blob *if_smaller(const coder *c, mwi_blob *bytes) {
    if (bytes != NULL && bytes->size >= c->source_size) {
        mwi_blob_release(bytes);
        return NULL;
    }
    return bytes;
}

static mwi_blob *encode_as(const coder *c, mw_texture_format format) {
    if (format == MW_TEXTURES_PNG) {
        return if_smaller(c, encode(c, MWI_CODEC_PNG_COMPACT, 0));
    }
    return if_smaller(c, format == MW_TEXTURES_JPEG ? encode_jpeg(c) : encode_webp(c));
}

/* The last resort of an image that must shrink: a palette for PNG, and half the quality else. */
static mwi_blob *encode_roughly(coder rough, mw_texture_format format) {
    if (format != MW_TEXTURES_PNG) {
        rough.goal.quality = (rough.goal.quality + 1) / 2;
        rough.goal.lossless = false;
        return encode_as(&rough, format);
    }
    const bool allowed = !rough.goal.use.unknown;
    mwi_blob *bytes = allowed ? if_smaller(&rough, encode(&rough, MWI_CODEC_PNG_REDUCED, 0)) : NULL;
    if (measure(&rough, bytes) > 1) {
        mwi_blob_release(bytes);
        return NULL;
    }
    return bytes;
}

static mwi_blob *encode_in_either(const coder *c, mw_texture_format own_format, bool roughly) {
    const mw_texture_format formats[] = {c->goal.format, own_format};
    const size_t count = own_format != c->goal.format ? 2 : 1;
    mwi_blob *bytes = NULL;
    for (size_t i = 0; i < count && bytes == NULL && mwi_ok(c->job); i++) {
        bytes = roughly ? encode_roughly(*c, formats[i]) : encode_as(c, formats[i]);
    }
    return bytes;
}

/* Filtering makes new colours, so a simple image can grow in bytes as it shrinks in pixels. The
 * crisp filter makes the fewest. */
static void shrink(coder c, mw_texture_format own_format, mwi_recoded_image *result) {
    const mwi_pixels *source = c.pixels;
    const mwi_image_use *use = &c.goal.use;
    mwi_resizing how = {c.goal.width,
                        c.goal.height,
                        use->meaning,
                        {use->wrap[0], use->wrap[1]},
                        c.flat || use->nearest};
    for (bool last = false; !last && result->bytes == NULL && mwi_ok(c.job); how.crisp = true) {
        last = how.crisp;
        mwi_pixels resized;
        c.pixels = &resized;
        if (mwi_pixels_resize(c.job, source, &how, &resized)) {
            result->bytes = encode_in_either(&c, own_format, false);
        }
        if (last && result->bytes == NULL) {
            result->bytes = encode_in_either(&c, own_format, true);
            result->degraded = result->bytes != NULL;
        }
        mwi_free(c.job->ctx, resized.rgba);
    }
}

/* It takes under a bit a pixel without loss, or has few colours. Any grey image fits a palette, so
 * that must have fewer still. */
static bool is_flat(mwi_job *job, mwi_slice source, const mwi_pixels *pixels) {
    const size_t most_shades = 32;
    if (8 * source.size < mwi_pixel_count(pixels) &&
        mwi_image_is_lossless(source.data, source.size)) {
        return true;
    }
    mwi_color_table palette;
    if (!mwi_color_table_find(job, pixels, &palette)) {
        return false;
    }
    mwi_color_table_free(job->ctx, &palette);
    return palette.count <= most_shades || !mwi_pixels_are_grey(pixels, 0);
}

static void encode_plainly(coder c, mw_texture_format own_format, mwi_recoded_image *result) {
    result->png_for_alpha = c.goal.format == MW_TEXTURES_JPEG &&
                            (c.goal.use.channels & MWI_READS_ALPHA) != 0 &&
                            mwi_pixels_have_alpha(c.pixels);
    c.goal.format = result->png_for_alpha ? MW_TEXTURES_PNG : c.goal.format;
    if (mwi_texture_format_is_ktx2(own_format)) { /* it is converted for what cannot read KTX2 */
        own_format = c.goal.format;
        c.source_size = SIZE_MAX;
    }
    if (c.goal.width < c.pixels->width || c.goal.height < c.pixels->height) {
        shrink(c, own_format, result);
    } else if (!result->unfit_for_blocks) {
        result->bytes = encode_as(&c, c.goal.format);
    }
}

mwi_recoded_image mwi_image_recode(mwi_job *job, mwi_slice source, mw_texture_format own_format,
                                   const mwi_image_goal *goal) {
    mwi_pixels pixels;
    mwi_recoded_image result = {.decode_error = mwi_pixels_decode(job, source, &pixels)};
    if (result.decode_error != NULL) {
        return result;
    }
    coder c = {job, *goal, &pixels, source.size, is_flat(job, source, &pixels)};
    result.flat = c.flat;
    if (mwi_texture_format_is_ktx2(goal->format)) {
        mwi_image_encode_ktx2(job, &pixels, goal, c.flat, &result);
    } else {
        encode_plainly(c, own_format, &result);
    }
    if (result.unfit_for_blocks) {
        c.goal.format = mwi_texture_format_is_ktx2(own_format) ? MW_TEXTURES_PNG : own_format;
        c.goal.lossless = true;
        encode_plainly(c, own_format, &result);
    }
    mwi_free(job->ctx, pixels.rgba);
    return result;
}
