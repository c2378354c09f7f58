/* Rate-distortion optimisation for ETC1S. A cost is error, plus lambda times bits. The bits are
 * what each symbol would take if the blocks stayed as the round before left them. */
#include "base/simd.h"
#include "image/ktx2/etc1s_encoder.h"

enum {
    WALK_STEPS = 3,
    SMALL_DELTAS = 4 /* tried each way */
};

static const float coming_bits =
    1.7F;                           /* credited for each later block that could copy an endpoint */
static const float run_bits = 0.1F; /* for one more block in a run of selectors */

typedef struct prices {
    const mwi_etc1s_encoder *e;
    mwi_etc1s_block *before; /* other bands change, so a band looks at these instead */
    mwi_basislz_counts counts;
    /* A tree: a block's four ways, after those of the blocks before it among its 2 by 2. */
    float predictions[1 + 4 + 16 + 64][4];
    float deltas[MWI_MOST_ENTRIES];
    float endpoint_shares[MWI_MOST_ENTRIES]; /* a block's share of the entry's own bits */
    float selector_shares[MWI_MOST_ENTRIES];
    float selectors[MWI_MOST_ENTRIES + MWI_HISTORY_SIZE];
} prices;

static void price_symbols(const uint32_t *counts, size_t count, float *bits) {
    const float prior = 0.4F;
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += counts[i];
    }
    for (size_t i = 0; i < count; i++) {
        bits[i] =
            mwi_rough_log2(((float)total + prior * (float)count) / ((float)counts[i] + prior));
    }
}

static void price_predictions(prices *p) {
    uint32_t counts[MWI_COUNT(p->predictions)][4] = {0};
    for (uint32_t symbol = 0; symbol < MWI_PREDICTION_RUN; symbol++) {
        for (size_t i = 0, node = 0; i < 4; i++) {
            /* Flat areas say nothing of the rest, so runs are left out. */
            counts[node][mwi_selector_at(symbol, i)] +=
                p->counts.symbols[MWI_PREDICTION_CODE][symbol];
            node = 4 * node + 1 + mwi_selector_at(symbol, i);
        }
    }
    for (size_t node = 0; node < MWI_COUNT(counts); node++) {
        price_symbols(counts[node], 4, p->predictions[node]);
    }
}

static void set_prices(prices *p) {
    const mwi_etc1s_encoder *e = p->e;
    const size_t selector_count = e->image.selector_count;
    mwi_basislz_count(&e->image, &p->counts);
    price_predictions(p);
    price_symbols(p->counts.symbols[MWI_DELTA_CODE], e->image.endpoint_count, p->deltas);
    uint32_t *selector_counts = p->counts.symbols[MWI_SELECTOR_CODE];
    selector_counts[selector_count] += selector_counts[selector_count + MWI_HISTORY_SIZE];
    price_symbols(selector_counts, selector_count + MWI_HISTORY_SIZE, p->selectors);
    for (size_t i = 0; i < e->block_count; i++) {
        p->endpoint_shares[e->blocks[i].endpoint]++;
        p->selector_shares[e->blocks[i].selector]++;
    }
    for (size_t i = 0; i < e->image.endpoint_count; i++) {
        p->endpoint_shares[i] = MWI_ENDPOINT_BITS / p->endpoint_shares[i];
    }
    for (size_t i = 0; i < selector_count; i++) {
        p->selector_shares[i] = MWI_SELECTOR_BITS / p->selector_shares[i];
        p->selectors[i] += p->selector_shares[i];
    }
}

enum {
    NONE = UINT16_MAX
};

/* A band's state, as the writer will have it, and the block in hand. */
typedef struct chooser {
    const prices *p;
    const mwi_etc1s_encoder *e;
    uint16_t history[MWI_HISTORY_SIZE];
    size_t added;
    size_t run;        /* of the history's first selector */
    uint16_t previous; /* endpoint */
    uint8_t nodes[MWI_MOST_BLOCKS_ALONG / 2];

    mwi_block_colors block;
    float lambda;
    const float *way_bits;
    uint16_t predicted[3]; /* or NONE */
    uint16_t coming[2];    /* what the blocks to the right and below had, or NONE */
    mwi_etc1s_block best;
    float cost;
    float row_errors[4][256]; /* for each row of a selector, with the endpoint being tried */
} chooser;

static unsigned way_to(const chooser *c, uint16_t endpoint) {
    return endpoint == c->predicted[MWI_PREDICT_UP]         ? MWI_PREDICT_UP
           : endpoint == c->predicted[MWI_PREDICT_LEFT]     ? MWI_PREDICT_LEFT
           : endpoint == c->predicted[MWI_PREDICT_DIAGONAL] ? MWI_PREDICT_DIAGONAL
                                                            : MWI_PREDICT_DELTA;
}

static float endpoint_cost(const chooser *c, uint16_t endpoint) {
    const unsigned way = way_to(c, endpoint);
    float bits = c->way_bits[way] + c->p->endpoint_shares[endpoint];
    if (way == MWI_PREDICT_DELTA) {
        bits += c->p->deltas[endpoint + (endpoint < c->previous ? c->e->image.endpoint_count : 0) -
                             c->previous];
    }
    return c->lambda *
           (bits - coming_bits * (float)((endpoint == c->coming[0]) + (endpoint == c->coming[1])));
}

static void tabulate_rows(chooser *c, const mwi_four_colors *palette) {
    for (size_t r = 0; r < 4; r++) {
        mwi_float4 errors[4];
        for (size_t x = 0; x < 4; x++) {
            errors[x] = mwi_color_errors(palette, &c->block.rows[r], x);
        }
        mwi_float4 pairs[2][4];
        for (size_t k = 0; k < 4; k++) {
            pairs[0][k] = errors[0] + errors[1][k];
            pairs[1][k] = errors[2] + errors[3][k];
        }
        float halves[2][16];
        memcpy(halves, pairs, sizeof halves);
        for (size_t right = 0; right < 16; right++) {
#pragma GCC unroll 4 /* unrolled whole, it would not be vectorised */
            for (size_t left = 0; left < 16; left++) {
                c->row_errors[r][16 * right + left] = halves[0][left] + halves[1][right];
            }
        }
    }
}

static float selector_error(const chooser *c, uint16_t index) {
    const uint32_t s = c->e->image.selectors[index];
    return (c->row_errors[0][s & 255] + c->row_errors[1][s >> 8 & 255]) +
           (c->row_errors[2][s >> 16 & 255] + c->row_errors[3][s >> 24]);
}

/* A cost above its selector, so that a minimum needs no branch. Costs are never negative. */
static uint64_t ranked(float cost, uint16_t selector) {
    uint32_t bits = 0;
    memcpy(&bits, &cost, sizeof bits);
    return (uint64_t)bits << 32 | selector;
}

static uint64_t better(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static float first_place_bits(const chooser *c) {
    return c->run >= 2 ? run_bits : c->p->selectors[c->e->image.selector_count];
}

/* Tries the history, then walks from the best selector to better ones that are like it. */
static void try_endpoint(chooser *c, uint16_t endpoint, uint16_t start) {
    const float *bits = c->p->selectors;
    const float *place_bits = bits + c->e->image.selector_count;
    const float lambda = c->lambda;
    tabulate_rows(c, &c->e->palettes[endpoint]);
    uint64_t recent =
        ranked(selector_error(c, c->history[0]) + lambda * first_place_bits(c), c->history[0]);
    for (size_t i = 1; i < MWI_HISTORY_SIZE; i++) {
        const uint16_t s = c->history[i];
        recent = better(
            recent,
            ranked(selector_error(c, s) + lambda * (place_bits[i] + c->p->selector_shares[s]), s));
    }
    uint64_t best = ranked(selector_error(c, start) + lambda * bits[start], start);
    uint16_t from = NONE;
    for (int step = 0; step < WALK_STEPS && from != (uint16_t)best; step++) {
        from = (uint16_t)best;
        for (size_t i = 0; i < MWI_NEAR_SELECTORS; i++) {
            const uint16_t s = c->e->near_selectors[from][i];
            best = better(best, ranked(selector_error(c, s) + lambda * bits[s], s));
        }
        best = better(best, recent);
    }
    const uint32_t key = (uint32_t)(best >> 32);
    float cost = 0;
    memcpy(&cost, &key, sizeof cost);
    cost += endpoint_cost(c, endpoint);
    if (cost < c->cost) {
        c->cost = cost;
        c->best = (mwi_etc1s_block){endpoint, (uint16_t)best};
    }
}

/* The best endpoint for a selector, among those like `near`, predicted, or a small delta away. */
static uint16_t suit_selector(const chooser *c, uint16_t near, uint16_t selector) {
    const mwi_color_sums sums = mwi_sum_colors(&c->block, c->e->image.selectors[selector]);
    const mwi_four_colors means = mwi_mean_colors(&sums);
    uint16_t others[MWI_NEAR_ENDPOINTS + 2 * SMALL_DELTAS + 6];
    memcpy(others, c->e->near_endpoints[near], sizeof c->e->near_endpoints[near]);
    size_t count = MWI_NEAR_ENDPOINTS;
    for (int delta = 1; delta <= SMALL_DELTAS; delta++) {
        others[count++] = (uint16_t)(c->previous + delta);
        others[count++] = (uint16_t)(c->previous - delta);
    }
    memcpy(others + count, c->predicted, sizeof c->predicted);
    memcpy(others + count + 3, c->coming, sizeof c->coming);
    others[count + 5] = near;
    float least = 1e30F;
    for (size_t i = MWI_COUNT(others); i-- > 0;) {
        if (others[i] < c->e->image.endpoint_count) {
            const float error = mwi_palette_error(&means, sums.count, &c->e->palettes[others[i]]);
            if (error - 2 * coming_bits * c->lambda < least) {
                const float cost = error + endpoint_cost(c, others[i]);
                near = cost < least ? others[i] : near;
                least = cost < least ? cost : least;
            }
        }
    }
    return near;
}

/* Whether going on with both runs is so near the best that no bits could be worth spending. */
static bool continues_runs(chooser *c) {
    const uint16_t above = c->predicted[MWI_PREDICT_UP];
    if (c->run < 2 || above != c->previous) {
        return false;
    }
    const uint32_t selector = c->e->image.selectors[c->history[0]];
    const mwi_four_colors *palette = &c->e->palettes[above];
    float error = 0;
    for (size_t i = 0; i < 16; i++) {
        const mwi_four_colors *row = &c->block.rows[i / 4];
        error += mwi_color_errors(palette, row, i % 4)[mwi_selector_at(selector, i)];
    }
    c->best = (mwi_etc1s_block){above, c->history[0]};
    const bool is_inside = c->coming[0] == above && c->coming[1] == above;
    return error <= 3 * c->lambda + (is_inside ? mwi_least_error(&c->block, palette) : 0);
}

static void choose_block(chooser *c, mwi_etc1s_block old) {
    const uint16_t own = suit_selector(c, old.endpoint, old.selector);
    c->cost = 1e30F;
    try_endpoint(c, own, old.selector);
    /* A predicted endpoint may do better with another selector. */
    const float own_bound =
        mwi_least_error(&c->block, &c->e->palettes[own]) + endpoint_cost(c, own);
    float least = own_bound + (c->cost - own_bound) / 2;
    uint16_t rival = NONE;
    for (size_t i = 0; i < 3; i++) {
        const uint16_t endpoint = c->predicted[i];
        if (endpoint != NONE && endpoint != own && way_to(c, endpoint) == i) {
            const float bound =
                mwi_least_error(&c->block, &c->e->palettes[endpoint]) + endpoint_cost(c, endpoint);
            rival = bound < least ? endpoint : rival;
            least = bound < least ? bound : least;
        }
    }
    if (rival != NONE) {
        try_endpoint(c, rival, c->best.selector);
    }
}

static void note_choice(chooser *c, uint8_t *node) {
    const size_t place = mwi_history_find(c->history, c->best.selector);
    c->run = place == 0 ? c->run + 1 : 0;
    if (place < MWI_HISTORY_SIZE) {
        mwi_history_use(c->history, place);
    } else {
        mwi_history_add(c->history, MWI_HISTORY_SIZE, &c->added, c->best.selector);
    }
    c->previous = c->best.endpoint;
    *node = (uint8_t)(4U * *node + 1 + way_to(c, c->best.endpoint));
}

static void choose_row(chooser *c, const mwi_etc1s_band *band, size_t y) {
    const size_t width = band->slice->width;
    mwi_etc1s_block *row = band->slice->blocks + y * width;
    const size_t first = (size_t)(row - c->e->blocks);
    const mwi_etc1s_block *old = c->p->before + first;
    const mwi_etc1s_block *above = y == 0 ? NULL : (y == band->top ? old : row) - width;
    if (y % 2 == 0) {
        memset(c->nodes, 0, (width + 1) / 2);
    }
    for (size_t x = 0; x < width; x++) {
        mwi_etc1s_load_block(c->e, first + x, &c->block);
        c->lambda = c->e->lambda / c->e->weights[first + x];
        c->way_bits = c->p->predictions[c->nodes[x / 2]];
        c->predicted[MWI_PREDICT_LEFT] = x > 0 ? c->previous : NONE;
        c->predicted[MWI_PREDICT_UP] = above != NULL ? above[x].endpoint : NONE;
        c->predicted[MWI_PREDICT_DIAGONAL] = above != NULL && x > 0 ? above[x - 1].endpoint : NONE;
        c->coming[0] = x + 1 < width ? old[x + 1].endpoint : NONE;
        c->coming[1] = y + 1 < band->slice->height ? old[x + width].endpoint : NONE;
        if (!continues_runs(c)) {
            choose_block(c, old[x]);
        }
        row[x] = c->best;
        note_choice(c, &c->nodes[x / 2]);
    }
}

static void choose_bands(void *data, size_t begin, size_t end) {
    const prices *p = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_etc1s_band *band = &p->e->bands.items[i];
        chooser c = {.p = p, .e = p->e};
        for (size_t y = band->top; y < band->bottom; y++) {
            choose_row(&c, band, y);
        }
    }
}
MWI_SIMD_VARIANT(void, choose_bands, (void *data, size_t begin, size_t end),
                 choose_bands(data, begin, end))

bool mwi_etc1s_choose(mwi_etc1s_encoder *e) {
    prices *p = mwi_alloc_zeroed(e->job, 1, sizeof *p);
    mwi_etc1s_block *before = mwi_alloc(e->job, e->block_count, sizeof *before);
    if (p != NULL && before != NULL) {
        p->e = e;
        p->before = memcpy(before, e->blocks, e->block_count * sizeof *before);
        set_prices(p);
        mwi_etc1s_share(e, e->bands.count, 1, MWI_TUNED(e->job->ctx, choose_bands), p);
    }
    mwi_free(e->job->ctx, before);
    mwi_free(e->job->ctx, p);
    return mwi_ok(e->job);
}
