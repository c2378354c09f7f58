/* Choosing between ETC1S and UASTC for one image, and preparing its pixels for them.
 *
 * A block of ETC1S is one colour at four brightnesses. That suits photographs, but not channels
 * that vary apart, as those of normals and packed data do: on a map of occlusion, roughness and
 * metalness it errs by 18 levels, and UASTC by 3. */
#include "optimize/image_coding.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "image/ktx2.h"

#include <stdlib.h>

enum {
    BLOCK = 4,
    SAMPLE_SIDE = 128,
    SAMPLE_TILE = 16,
    PALETTE_PIXELS = 64 * 64, /* in an atlas so small, one texel may colour a whole face */
    LONGEST_ENLARGED_SIDE = 1024,

    /* In levels of 255. ETC1S has 5 bits a channel, so even a solid block shifts. */
    UNSEEN_SHIFT = 2,
    ETC1S_SHIFT = 8
};

typedef struct ktx2_coder {
    mwi_job *job;
    const mwi_image_goal *goal;
    const mwi_pixels *pixels;
    mwi_ktx2_encoding how;
} ktx2_coder;

/* Unread alpha would double ETC1S's memory. Any other unread channel becomes a copy of one that is
 * read, which costs neither codec anything. */
static void clear_unread_channels(const mwi_pixels *pixels, unsigned channels) {
    size_t read = 0;
    while (read < 3 && (channels >> read & 1) == 0) {
        read++;
    }
    for (size_t k = 0; k < 4; k++) {
        for (size_t i = 0; (channels >> k & 1) == 0 && i < mwi_pixel_count(pixels); i++) {
            pixels->rgba[i][k] = k == 3 ? UINT8_MAX : pixels->rgba[i][read];
        }
    }
}

/* Releases the bytes. The caller frees the pixels. */
static bool decode_once(mwi_job *job, mwi_blob *bytes, mwi_pixels *decoded) {
    const bool done =
        bytes != NULL && mwi_pixels_decode(job, mwi_blob_slice(bytes), decoded) == NULL;
    mwi_blob_release(bytes);
    return done;
}

/* Where a sample's column or row lies in the image. Tiles are spread evenly, on whole blocks. */
static uint32_t sampled_at(uint32_t at, uint32_t side) {
    if (side <= SAMPLE_SIDE) {
        return (uint32_t)mwi_min(at, side - 1);
    }
    const uint32_t stride = side / (SAMPLE_SIDE / SAMPLE_TILE);
    const uint32_t start = at / SAMPLE_TILE * stride + (stride - SAMPLE_TILE) / 2;
    return start / BLOCK * BLOCK + at % SAMPLE_TILE;
}

static bool take_sample(mwi_job *job, const mwi_pixels *pixels, mwi_pixels *sample) {
    if (!mwi_pixels_create(job, sample,
                           mwi_ktx2_side((uint32_t)mwi_min(pixels->width, SAMPLE_SIDE)),
                           mwi_ktx2_side((uint32_t)mwi_min(pixels->height, SAMPLE_SIDE)))) {
        return false;
    }
    for (uint32_t i = 0; i < mwi_pixel_count(sample); i++) {
        const size_t x = sampled_at(i % sample->width, pixels->width);
        const size_t y = sampled_at(i / sample->width, pixels->height);
        memcpy(sample->rgba[i], pixels->rgba[y * pixels->width + x], 4);
    }
    return true;
}

static bool etc1s_holds_data(const ktx2_coder *c) {
    mwi_ktx2_encoding how = c->how;
    how.codec = MWI_KTX2_ETC1S;
    mwi_pixels sample = {0};
    mwi_pixels decoded = {0};
    const bool holds = take_sample(c->job, c->pixels, &sample) &&
                       decode_once(c->job, mwi_ktx2_encode(c->job, &sample, &how), &decoded) &&
                       mwi_image_relative_error(c->goal, &sample, &decoded) <= 1;
    mwi_free(c->job->ctx, sample.rgba);
    mwi_free(c->job->ctx, decoded.rgba);
    return holds;
}

/* Whether most pixels repeat the one to their left. A photograph in 256 colours has few that do. An
 * atlas with soft edges is not `flat`, so it needs more, to tell it from islands of photographs. */
static bool has_swatches(const mwi_pixels *pixels, bool flat) {
    size_t repeats = 0;
    for (size_t i = 1; i < mwi_pixel_count(pixels); i++) {
        repeats += memcmp(pixels->rgba[i], pixels->rgba[i - 1], 4) == 0;
    }
    return repeats > mwi_pixel_count(pixels) / 20 * (flat ? 15 : 18);
}

/* UASTC holds a solid block exactly, and in next to no bytes. */
static bool suits_etc1s(const ktx2_coder *c, bool flat) {
    if (mwi_means_color(c->how.meaning)) {
        return !has_swatches(c->pixels, flat);
    }
    return c->how.meaning != MWI_PIXELS_NORMALS && etc1s_holds_data(c);
}

/* Whether no texel, read at its centre, shifts by more than `allowed`. */
static bool keeps_texels(const ktx2_coder *c, mwi_blob *bytes, int allowed) {
    const mwi_pixels *pixels = c->pixels;
    mwi_pixels decoded = {0};
    bool keeps = bytes != NULL && decode_once(c->job, mwi_blob_retain(bytes), &decoded);
    for (uint32_t i = 0; keeps && i < mwi_pixel_count(pixels); i++) {
        for (size_t k = 0; k < 4; k++) {
            const int level =
                mwi_pixels_sample(&decoded, k, i % pixels->width, i / pixels->width, pixels);
            keeps &= abs(level - pixels->rgba[i][k]) <= allowed;
        }
    }
    mwi_free(c->job->ctx, decoded.rgba);
    return keeps;
}

static bool can_enlarge(const ktx2_coder *c) {
    const size_t most = c->goal->longest_side > 0 ? c->goal->longest_side : SIZE_MAX;
    return BLOCK * mwi_max(c->pixels->width, c->pixels->height) <=
           mwi_min(most, LONGEST_ENLARGED_SIDE);
}

/* Each texel gets a block of its own, so that no colour bleeds into another. */
static mwi_blob *encode_enlarged(const ktx2_coder *c) {
    const mwi_pixels *small = c->pixels;
    mwi_pixels large;
    if (!mwi_pixels_create(c->job, &large, BLOCK * small->width, BLOCK * small->height)) {
        return NULL;
    }
    for (size_t i = 0; i < mwi_pixel_count(&large); i++) {
        const size_t x = i % large.width / BLOCK;
        const size_t y = i / large.width / BLOCK;
        memcpy(large.rgba[i], small->rgba[y * small->width + x], 4);
    }
    mwi_blob *bytes = mwi_ktx2_encode(c->job, &large, &c->how);
    mwi_free(c->job->ctx, large.rgba);
    return bytes;
}

/* For pixel art and palettes. Enlarging takes more memory than the source did, so it is only for a
 * codec that was asked for by name. */
static void encode_exactly(ktx2_coder c, mwi_recoded_image *result) {
    const bool etc1s = c.goal->format == MW_TEXTURES_ETC1S;
    c.how.codec = etc1s ? MWI_KTX2_ETC1S : MWI_KTX2_UASTC;
    c.how.quality = 100;
    mwi_blob *bytes = mwi_ktx2_encode(c.job, c.pixels, &c.how);
    if (keeps_texels(&c, bytes, etc1s ? ETC1S_SHIFT : UNSEEN_SHIFT) || !mwi_ok(c.job)) {
        result->bytes = bytes;
    } else if (c.goal->format == MW_TEXTURES_KTX2) {
        mwi_blob_release(bytes);
        result->unfit_for_blocks = true;
    } else if (can_enlarge(&c)) {
        mwi_blob_release(bytes);
        result->bytes = encode_enlarged(&c);
        result->enlarged = true;
    } else {
        result->bytes = bytes;
        result->bled = true;
    }
}

static void encode_fitted(ktx2_coder c, bool flat, mwi_recoded_image *result) {
    const mw_texture_format format = c.goal->format;
    if (mwi_image_is_pixel_art(&c.goal->use, c.pixels, flat) ||
        (flat && mwi_pixel_count(c.pixels) <= PALETTE_PIXELS)) {
        encode_exactly(c, result);
        return;
    }
    const bool etc1s =
        format == MW_TEXTURES_KTX2 ? suits_etc1s(&c, flat) : format == MW_TEXTURES_ETC1S;
    c.how.codec = etc1s ? MWI_KTX2_ETC1S : MWI_KTX2_UASTC;
    result->bytes = mwi_ok(c.job) ? mwi_ktx2_encode(c.job, c.pixels, &c.how) : NULL;
}

/* A multiple of four that does not pass the goal's limit. */
static uint32_t fit_side(const mwi_image_goal *goal, uint32_t side) {
    const uint32_t nearest = mwi_ktx2_side(side);
    const bool passes = goal->longest_side > 0 && nearest > goal->longest_side;
    return passes && nearest > BLOCK ? nearest - BLOCK : nearest;
}

void mwi_image_encode_ktx2(mwi_job *job, const mwi_pixels *pixels, const mwi_image_goal *goal,
                           bool flat, mwi_recoded_image *result) {
    const mwi_image_use *use = &goal->use;
    const mwi_resizing fitting = {fit_side(goal, goal->width),
                                  fit_side(goal, goal->height),
                                  use->meaning,
                                  {use->wrap[0], use->wrap[1]},
                                  flat || use->nearest};
    ktx2_coder c = {job, goal, pixels,
                    .how = {.quality = goal->quality,
                            .meaning = use->meaning,
                            .edges = {use->wrap[0], use->wrap[1]},
                            .crisp = fitting.crisp,
                            .stage = goal->stage}};
    clear_unread_channels(pixels, use->channels);
    mwi_pixels resized = {0};
    if (fitting.width != mwi_ktx2_side(pixels->width) ||
        fitting.height != mwi_ktx2_side(pixels->height)) {
        mwi_pixels_resize(job, pixels, &fitting, &resized);
        c.pixels = &resized;
    }
    if (mwi_ok(job)) {
        encode_fitted(c, flat, result);
    }
    mwi_free(job->ctx, resized.rgba);
}
