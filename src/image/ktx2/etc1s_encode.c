/* The ETC1S encoder: entropy-constrained vector quantisation (Chou, Lookabaugh and Gray, 1989) with
 * two codebooks. Clustering makes the first ones. Then choosing each block's entries, at the prices
 * of BasisLZ's own codes, alternates with refitting the entries to their blocks. */
#include "base/threads.h"
#include "image/ktx2/etc1s_encoder.h"

#include <math.h>

enum {
    ROUNDS = 3,         /* a fourth saves under 1% */
    BATCH_PARTS = 64,   /* between chances to cancel */
    BAND_BLOCKS = 8192, /* a band starts with no history, so it must be long */
    LEAST_BAND_ROWS = 16
};

/* Error is a blend of the mean over red, green and blue with the error in Rec. 709 luma. */
static mwi_color_space make_color_space(float luma_share) {
    const float red = 0.2126F;
    const float blue = 0.0722F;
    const float even = (1 - luma_share) / 3;
    mwi_color_space s = {.y_red = even + luma_share * red, .y_blue = even + luma_share * blue};
    /* The Cholesky factor of what is left of that quadratic form. */
    s.u_red = sqrtf(even + luma_share * red * red - s.y_red * s.y_red);
    s.u_blue = (luma_share * red * blue - s.y_red * s.y_blue) / s.u_red;
    s.v_blue = sqrtf(even + luma_share * blue * blue - s.y_blue * s.y_blue - s.u_blue * s.u_blue);
    return s;
}

bool mwi_etc1s_load_block(const mwi_etc1s_encoder *e, size_t index, mwi_block_colors *block) {
    const mwi_etc1s_slice *slice = e->image.slices;
    uint32_t at = (uint32_t)index;
    for (; at >= slice->width * slice->height; slice++) {
        at -= slice->width * slice->height;
    }
    const mwi_pixels *pixels = &e->source->levels[slice->level];
    const size_t left = (size_t)4 * (at % slice->width);
    const size_t top = (size_t)4 * (at / slice->width);
    for (size_t r = 0; r < 4; r++) {
        uint8_t(*row)[4] = pixels->rgba + mwi_min(top + r, pixels->height - 1) * pixels->width;
        mwi_int4 rgba;
        if (left + 4 <= pixels->width) {
            memcpy(&rgba, row + left, sizeof rgba);
        } else {
            int32_t edge[4];
            for (size_t x = 0; x < 4; x++) {
                memcpy(&edge[x], row[mwi_min(left + x, pixels->width - 1)], 4);
            }
            memcpy(&rgba, edge, sizeof rgba);
        }
        block->rows[r] =
            slice->is_alpha
                ? (mwi_four_colors){.y = __builtin_convertvector(rgba >> 24 & 255, mwi_float4)}
                : mwi_colors_from_rgb(&e->space, rgba & 255, rgba >> 8 & 255, rgba >> 16 & 255);
    }
    return slice->is_alpha;
}

typedef struct shared_work {
    mwi_range_work *work;
    void *data;
    size_t count;
    size_t grain;
    size_t first; /* of this batch */
} shared_work;

static bool do_part(mwi_job *job, void *data, size_t index) {
    const shared_work *s = data;
    const size_t begin = (s->first + index) * s->grain;
    s->work(s->data, begin, mwi_min(begin + s->grain, s->count));
    return mwi_ok(job);
}

bool mwi_etc1s_share(mwi_etc1s_encoder *e, size_t count, size_t grain, mwi_range_work *work,
                     void *data) {
    const size_t parts = (count + grain - 1) / grain;
    for (shared_work s = {work, data, count, grain, 0}; s.first < parts; s.first += BATCH_PARTS) {
        if (e->source->stage != NULL) {
            mwi_progress(e->job, e->source->stage, e->round, ROUNDS + 1);
        }
        mwi_parallel_tasks(e->job, NULL, mwi_min(parts - s.first, BATCH_PARTS), do_part, &s);
    }
    return mwi_ok(e->job);
}

static bool lay_out_slices(mwi_etc1s_encoder *e) {
    const size_t planes = e->source->has_alpha ? 2 : 1;
    e->image.slice_count = planes * e->source->level_count;
    for (size_t i = 0; i < e->image.slice_count; i++) {
        const mwi_pixels *pixels = &e->source->levels[i / planes];
        mwi_etc1s_slice *slice = &e->image.slices[i];
        *slice = (mwi_etc1s_slice){i / planes, i % planes == 1, mwi_blocks_along(pixels->width),
                                   mwi_blocks_along(pixels->height), NULL};
        e->block_count += (size_t)slice->width * slice->height;
    }
    e->blocks = mwi_alloc_zeroed(e->job, e->block_count, sizeof *e->blocks);
    e->weights = mwi_alloc(e->job, e->block_count, sizeof *e->weights);
    size_t first = 0;
    for (size_t i = 0; i < e->image.slice_count && mwi_ok(e->job); i++) {
        mwi_etc1s_slice *slice = &e->image.slices[i];
        slice->blocks = e->blocks + first;
        first += (size_t)slice->width * slice->height;
        const uint32_t rows = (uint32_t)mwi_max(LEAST_BAND_ROWS, BAND_BLOCKS / slice->width) & ~1U;
        for (uint32_t top = 0; top < slice->height; top += rows) {
            const uint32_t bottom = (uint32_t)mwi_min(top + rows, slice->height);
            MWI_ADD(e->job, &e->bands, (mwi_etc1s_band){slice, top, bottom});
        }
    }
    return mwi_ok(e->job);
}

static bool refine(mwi_etc1s_encoder *e) {
    for (e->round = 1; e->round <= ROUNDS; e->round++) {
        if (!mwi_etc1s_order_endpoints(e) || !mwi_etc1s_link_endpoints(e) || !mwi_etc1s_choose(e) ||
            !mwi_etc1s_refit_endpoints(e) || !mwi_etc1s_refit_selectors(e)) {
            return false;
        }
    }
    return mwi_etc1s_order_selectors(e);
}

mwi_blob *mwi_etc1s_encode(mwi_job *job, const mwi_basis_source *source, mwi_basislz *encoded) {
    mwi_etc1s_encoder *e = mwi_alloc_zeroed(job, 1, sizeof *e);
    if (e == NULL) {
        return NULL;
    }
    e->job = job;
    e->source = source;
    e->space = make_color_space(source->is_color ? 0.8F : 0);
    mwi_blob *blob =
        lay_out_slices(e) && mwi_etc1s_cluster(e) && mwi_etc1s_link_selectors(e) && refine(e)
            ? mwi_basislz_write(job, &e->image, encoded)
            : NULL;
    mwi_free(job->ctx, e->bands.items);
    mwi_free(job->ctx, e->weights);
    mwi_free(job->ctx, e->blocks);
    mwi_free(job->ctx, e);
    return blob;
}
