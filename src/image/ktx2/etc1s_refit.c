/* Fits each entry of the ETC1S codebooks to the blocks that use it. */
#include "base/bytes.h"
#include "base/sort.h"
#include "image/ktx2/etc1s_encoder.h"

enum {
    PARTS = 4, /* each sums the blocks of its own entries, so the sums have one order */
    DESCENT_STEPS = 8
};

static uint8_t clamp_base(int base) {
    return (uint8_t)(base < 0 ? 0 : base > 31 ? 31 : base);
}

/* In the steps of a base colour. */
static mwi_float4 to_rgb(const mwi_color_space *space, mwi_float4 yuv) {
    const float blue = yuv[2] / space->v_blue;
    const float red = (yuv[1] - blue * space->u_blue) / space->u_red;
    const float green = yuv[0] - red * space->y_red - blue * space->y_blue;
    return ((mwi_float4){red, 0, blue, 0} + green) * (31.0F / 255);
}

/* Chroma is rounded first, since selectors can make up for luma. */
mwi_etc1s_endpoint mwi_etc1s_round(const mwi_color_space *space, mwi_float4 color_and_spread) {
    const mwi_float4 rgb = to_rgb(space, color_and_spread);
    mwi_etc1s_endpoint best = {0};
    float least = 1e9F;
    for (int shift = 0; shift < 3; shift++) {
        const mwi_int4 base = __builtin_convertvector(rgb + (float)(2 * shift + 1) / 6, mwi_int4);
        const mwi_float4 off =
            (__builtin_convertvector(base, mwi_float4) - rgb) * (mwi_float4){1, 1, 1, 0};
        const float error = mwi_sum4(off * off) - 0.2F * mwi_sum4(off) * mwi_sum4(off);
        if (error < least) {
            least = error;
            best = (mwi_etc1s_endpoint){
                {clamp_base(base[0]), clamp_base(base[1]), clamp_base(base[2])}, 0};
        }
    }
    best.table = mwi_etc1s_nearest_table(color_and_spread[3]);
    return best;
}

typedef struct endpoint_fit {
    const mwi_color_space *space;
    mwi_four_colors means;
    mwi_float4 count;
    bool is_grey; /* then a tint would show, whatever it saved */
    mwi_etc1s_endpoint best;
    float error;
} endpoint_fit;

static void try_endpoint(endpoint_fit *fit, mwi_etc1s_endpoint endpoint) {
    if (fit->is_grey) {
        endpoint.color[0] = endpoint.color[2] = endpoint.color[1];
    }
    const mwi_four_colors palette = mwi_etc1s_palette(fit->space, endpoint);
    const float error = mwi_palette_error(&fit->means, fit->count, &palette);
    if (error < fit->error) {
        fit->error = error;
        fit->best = endpoint;
    }
}

/* Least squares for each table ignores clamping, which the descent then allows for. */
static mwi_etc1s_endpoint fit_endpoint(const mwi_color_space *space, const mwi_color_sums *sums,
                                       mwi_etc1s_endpoint old) {
    endpoint_fit fit = {space, mwi_mean_colors(sums), sums->count, .best = old, .error = 1e30F};
    fit.is_grey = mwi_sum4(fit.means.u * fit.means.u + fit.means.v * fit.means.v) == 0;
    try_endpoint(&fit, old);
    for (uint8_t table = 0; table < 8; table++) {
        mwi_float4 base = {mwi_sum4(sums->sum.y), mwi_sum4(sums->sum.u), mwi_sum4(sums->sum.v), 0};
        for (unsigned k = 0; k < 4; k++) {
            base[0] -= sums->count[k] * (float)mwi_etc1s_modifier(table, k);
        }
        mwi_etc1s_endpoint endpoint = mwi_etc1s_round(space, base / mwi_sum4(sums->count));
        endpoint.table = table;
        try_endpoint(&fit, endpoint);
        memcpy(endpoint.color, old.color, sizeof old.color);
        try_endpoint(&fit, endpoint);
    }
    float before = 1e30F;
    for (int step = 0; step < DESCENT_STEPS && fit.error < before; step++) {
        const mwi_etc1s_endpoint from = fit.best;
        before = fit.error;
        for (int move = 1; move < 16; move++) {
            mwi_etc1s_endpoint endpoint = from;
            for (int c = 0; c < 3; c++) {
                endpoint.color[c] =
                    clamp_base(from.color[c] + (move >> c & 1) * (move < 8 ? 1 : -1));
            }
            try_endpoint(&fit, endpoint);
        }
    }
    return fit.best;
}

typedef struct refit {
    mwi_etc1s_encoder *e;
    double (*sums)[4][4];     /* of each endpoint: as in mwi_color_sums */
    mwi_float4 (*errors)[16]; /* of each selector: for each choice at each pixel */
} refit;

static void refit_endpoints(void *data, size_t begin, size_t end) {
    const refit *r = data;
    mwi_etc1s_encoder *e = r->e;
    for (size_t i = 0; i < e->block_count; i++) {
        const mwi_etc1s_block at = e->blocks[i];
        if (at.endpoint - begin < end - begin) {
            mwi_block_colors block;
            mwi_etc1s_load_block(e, i, &block);
            const mwi_color_sums s = mwi_sum_colors(&block, e->image.selectors[at.selector]);
            const mwi_float4 parts[4] = {s.count, s.sum.y, s.sum.u, s.sum.v};
            for (size_t k = 0; k < 16; k++) {
                r->sums[at.endpoint][k / 4][k % 4] += (double)(parts[k / 4][k % 4] * e->weights[i]);
            }
        }
    }
    for (size_t i = begin; i < end; i++) {
        mwi_float4 parts[4] = {0};
        for (size_t k = 0; k < 16; k++) {
            parts[k / 4][k % 4] = (float)r->sums[i][k / 4][k % 4];
        }
        const mwi_color_sums sums = {parts[0], {parts[1], parts[2], parts[3]}};
        if (mwi_sum4(sums.count) > 0) {
            e->image.endpoints[i] = fit_endpoint(&e->space, &sums, e->image.endpoints[i]);
        }
    }
}

static void refit_selectors(void *data, size_t begin, size_t end) {
    const refit *r = data;
    mwi_etc1s_encoder *e = r->e;
    for (size_t i = 0; i < e->block_count; i++) {
        const mwi_etc1s_block at = e->blocks[i];
        if (at.selector - begin < end - begin) {
            mwi_block_colors block;
            mwi_etc1s_load_block(e, i, &block);
            const mwi_four_colors palette = e->palettes[at.endpoint];
            const float weight = e->weights[i];
            for (size_t p = 0; p < 16; p++) {
                r->errors[at.selector][p] +=
                    mwi_color_errors(&palette, &block.rows[p / 4], p % 4) * weight;
            }
        }
    }
    for (size_t i = begin; i < end; i++) {
        e->image.selectors[i] = 0;
        for (size_t p = 0; p < 16; p++) {
            uint32_t best = 0;
            for (uint32_t k = 1; k < 4; k++) {
                best = r->errors[i][p][k] < r->errors[i][p][best] ? k : best;
            }
            e->image.selectors[i] |= best << (2 * p);
        }
    }
}

/* Refitting changes selectors little, and finding their neighbours again would be slow. */
static void keep_selector_links(mwi_etc1s_encoder *e, const uint16_t *places) {
    uint16_t kept = 0;
    for (size_t i = 0; i < e->image.selector_count; i++) {
        if (places[i] == kept) {
            for (size_t n = 0; n < MWI_NEAR_SELECTORS; n++) {
                const uint16_t near = places[e->near_selectors[i][n]];
                e->near_selectors[kept][n] = near != UINT16_MAX ? near : kept;
            }
            kept++;
        }
    }
}

/* `places` comes as a flag for each entry that is used. `sorted` has room for twice `count`. */
static size_t place_distinct(const void *entries, size_t count, uint64_t *sorted,
                             uint16_t *places) {
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[used] = mwi_keyed(mwi_load_u32((const uint8_t *)entries + 4 * i), (uint32_t)i);
        used += places[i];
    }
    mwi_sort_keyed(sorted, sorted + count, used);
    uint64_t *firsts = sorted + count;
    for (size_t i = 0, first = 0; i < used; i++) {
        first = mwi_key_of(sorted[i]) == mwi_key_of(sorted[first]) ? first : i;
        firsts[(uint32_t)sorted[i]] = (uint32_t)sorted[first];
    }
    uint16_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = places[i] == 0 ? UINT16_MAX : firsts[i] == i ? kept++ : places[firsts[i]];
    }
    return kept;
}

/* Equal entries become the first of them, and those that no block uses go. The order is kept. */
static bool drop_spare_entries(mwi_etc1s_encoder *e, bool is_selector) {
    const size_t count = is_selector ? e->image.selector_count : e->image.endpoint_count;
    uint64_t *sorted = mwi_alloc(e->job, 2 * count, sizeof *sorted);
    uint16_t *places = mwi_alloc_zeroed(e->job, count, sizeof *places);
    if (sorted != NULL && places != NULL) {
        for (size_t i = 0; i < e->block_count; i++) {
            places[is_selector ? e->blocks[i].selector : e->blocks[i].endpoint] = 1;
        }
        if (is_selector) {
            const size_t kept = place_distinct(e->image.selectors, count, sorted, places);
            keep_selector_links(e, places);
            mwi_etc1s_move_selectors(e, places, kept);
        } else {
            mwi_etc1s_move_endpoints(e, places,
                                     place_distinct(e->image.endpoints, count, sorted, places));
        }
    }
    mwi_free(e->job->ctx, places);
    mwi_free(e->job->ctx, sorted);
    return mwi_ok(e->job);
}

bool mwi_etc1s_drop_spare_endpoints(mwi_etc1s_encoder *e) {
    return drop_spare_entries(e, false);
}

bool mwi_etc1s_refit_endpoints(mwi_etc1s_encoder *e) {
    const size_t count = e->image.endpoint_count;
    refit r = {e, .sums = mwi_alloc_zeroed(e->job, count, sizeof *r.sums)};
    const bool done =
        r.sums != NULL && mwi_etc1s_share(e, count, count / PARTS + 1, refit_endpoints, &r);
    mwi_free(e->job->ctx, r.sums);
    return done && drop_spare_entries(e, false);
}

bool mwi_etc1s_refit_selectors(mwi_etc1s_encoder *e) {
    const size_t count = e->image.selector_count;
    refit r = {e, .errors = mwi_alloc_zeroed(e->job, count, sizeof *r.errors)};
    const bool done =
        r.errors != NULL && mwi_etc1s_share(e, count, count / PARTS + 1, refit_selectors, &r);
    mwi_free(e->job->ctx, r.errors);
    return done && drop_spare_entries(e, true);
}
