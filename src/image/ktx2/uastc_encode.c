/* Encodes a level as UASTC, in bands of rows that threads share out. */
#include "base/bytes.h"
#include "base/memory.h"
#include "base/threads.h"
#include "image/ktx2/uastc_choose.h"
#include "image/ktx2/uastc_modes.h"

#include <math.h>

enum {
    BLOCK = MWI_UASTC_BLOCK_BYTES,
    FEWEST_BAND_ROWS = 8,
    FEWEST_BAND_BLOCKS = 4096,
    MOST_SAMPLES = 512
};

typedef struct encoder {
    const mwi_pixels *pixels;
    size_t across;
    size_t count;
    size_t band_size;
    float lambda;        /* the squared error that one bit is worth */
    uint32_t *originals; /* for each block, the first with the same texels */
    uint8_t *repeats;    /* how many later blocks have its texels, up to 255 */
    uint8_t *blocks;
    mwi_uastc_tables tables;
} encoder;

static void read_block(const encoder *e, size_t at, uint8_t rgba[16][4]) {
    const mwi_pixels *pixels = e->pixels;
    const size_t left = at % e->across * 4;
    for (size_t y = 0; y < 4; y++) {
        const size_t row = mwi_min(at / e->across * 4 + y, pixels->height - 1) * pixels->width;
        for (size_t x = 0; x < 4; x++) {
            memcpy(rgba[4 * y + x], pixels->rgba[row + mwi_min(left + x, pixels->width - 1)], 4);
        }
    }
}

static void read_texels(const encoder *e, size_t at, mwi_uastc_texels *texels) {
    read_block(e, at, texels->rgba);
    mwi_uastc_measure_texels(texels);
}

/* Equal blocks must get equal bytes, or tiled images would lose their long matches. Each slot keeps
 * one block, so a few repeats are missed, but no image is slow. */
static bool find_repeats(mwi_job *job, encoder *e) {
    const size_t slot_count = 2 * e->count;
    uint32_t *slots = mwi_alloc_zeroed(job, slot_count, sizeof *slots);
    for (uint32_t at = 0; slots != NULL && at < e->count; at++) {
        uint8_t rgba[16][4];
        uint8_t earlier[16][4];
        read_block(e, at, rgba);
        uint64_t hash = 0;
        for (size_t i = 0; i < 16; i++) {
            hash = ((hash ^ hash >> 32) + mwi_load_u32(rgba[i])) * UINT64_C(0x9E3779B97F4A7C15);
        }
        uint32_t *slot = &slots[(hash >> 32) * slot_count >> 32];
        read_block(e, *slot, earlier);
        if (*slot < at && memcmp(rgba, earlier, sizeof rgba) == 0) {
            e->repeats[*slot] = (uint8_t)mwi_min(e->repeats[*slot] + 1U, 255);
        } else {
            *slot = at;
        }
        e->originals[at] = *slot;
    }
    mwi_free(job->ctx, slots);
    return slots != NULL;
}

/* The mean error that the format itself leaves in blocks that are not solid. */
static float sample_error(const encoder *e) {
    const size_t samples = mwi_min(e->count / 8 + 1, MOST_SAMPLES);
    float sum = 0;
    float count = 0;
    for (uint32_t k = 0; k < samples; k++) {
        mwi_uastc_texels texels;
        read_texels(e, (size_t)((uint64_t)(k * 0x9E3779B1U) * e->count >> 32), &texels);
        if (mwi_uastc_spread(&texels) > 0) {
            sum += mwi_uastc_least_error(&e->tables, &texels);
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

/* Lambda is a share of the image's own error, so that a quality loses about as many decibels on
 * every image. Below the default a fixed part joins in, for images that have next to no error. */
static float choose_lambda(const encoder *e, unsigned quality) {
    if (quality >= 100) {
        return 0;
    }
    const float loss = (float)(100 - quality) / 20;
    const float beyond = loss > 1 ? loss - 1 : 0;
    const float share = 0.011F * loss * (1 + beyond);
    return share * (sample_error(e) + 0.5F) + 0.25F * beyond * beyond;
}

/* Error shows most where the image is smooth, and counts again wherever a block is repeated. */
static float block_lambda(const encoder *e, size_t at, const mwi_uastc_texels *texels) {
    const float spread = mwi_uastc_spread(texels);
    const float gentle = sqrtf(e->lambda * (spread + 4) / 100);
    /* Much above this, the bits that a solid block saves would outweigh all of its detail. */
    const float flattening = (spread + 40) / 200 + e->lambda / 8;
    return fminf(e->lambda, fminf(gentle, flattening)) / (float)(1 + e->repeats[at]);
}

/* A repeat of another band's block is left for later. Until then it is a solid block. */
static void encode_block(const encoder *e, mwi_uastc_band *band, size_t first, size_t at) {
    mwi_uastc_chosen *chosen = &band->chosen[at - first];
    if (e->originals[at] == at) {
        mwi_uastc_texels texels;
        read_texels(e, at, &texels);
        mwi_uastc_choose(band, &texels, block_lambda(e, at, &texels));
    } else if (e->originals[at] >= first) {
        *chosen = band->chosen[e->originals[at] - first];
    } else {
        *chosen = (mwi_uastc_chosen){.block.mode = MWI_UASTC_SOLID, .is_pending = true};
    }
    mwi_uastc_pack(&chosen->block, &e->tables.ranges[chosen->block.mode], e->blocks + at * BLOCK);
    mwi_uastc_rate_advance(&band->rate);
}

static bool encode_band(mwi_job *job, void *data, size_t index) {
    const encoder *e = data;
    const size_t first = index * e->band_size;
    const size_t count = mwi_min(e->band_size, e->count - first);
    mwi_uastc_band *band = mwi_alloc_zeroed(job, 1, sizeof *band + count * sizeof *band->chosen);
    if (band == NULL) {
        return false;
    }
    band->tables = &e->tables;
    band->across = e->across;
    mwi_uastc_rate_begin(&band->rate, e->blocks + first * BLOCK);
    for (size_t at = first; at < first + count; at++) {
        encode_block(e, band, first, at);
    }
    mwi_free(job->ctx, band);
    return true;
}

static bool encode_level(mwi_job *job, const mwi_basis_source *source, encoder *e) {
    e->originals = mwi_alloc(job, e->count, sizeof *e->originals);
    e->repeats = mwi_alloc_zeroed(job, e->count, sizeof *e->repeats);
    if (e->originals == NULL || e->repeats == NULL || !find_repeats(job, e)) {
        return false;
    }
    mwi_uastc_fill_tables(job->ctx, &e->tables);
    e->lambda = choose_lambda(e, source->quality);
    const size_t bands = (e->count + e->band_size - 1) / e->band_size;
    if (!mwi_parallel_tasks(job, source->stage, bands, encode_band, e)) {
        return false;
    }
    for (size_t at = 0; at < e->count; at++) {
        memmove(e->blocks + at * BLOCK, e->blocks + (size_t)e->originals[at] * BLOCK, BLOCK);
    }
    return true;
}

bool mwi_uastc_encode(mwi_job *job, const mwi_basis_source *source, size_t level, uint8_t *blocks) {
    encoder *e = mwi_alloc_zeroed(job, 1, sizeof *e);
    if (e == NULL) {
        return false;
    }
    e->pixels = &source->levels[level];
    e->across = mwi_blocks_along(e->pixels->width);
    e->count = e->across * mwi_blocks_along(e->pixels->height);
    e->band_size = e->across * mwi_max(FEWEST_BAND_ROWS, FEWEST_BAND_BLOCKS / e->across);
    e->blocks = blocks;
    const bool done = encode_level(job, source, e);
    mwi_free(job->ctx, e->originals);
    mwi_free(job->ctx, e->repeats);
    mwi_free(job->ctx, e);
    return done;
}
