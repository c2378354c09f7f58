/* The start of ETC1S encoding: what a bit is worth, and the first codebooks. */
#include "image/ktx2/etc1s_encoder.h"

#include <math.h>

enum {
    MOST_SAMPLES = 1 << 17,
    BLOCK_GRAIN = 4096
};

static const float solid_weight = 1e5F; /* of wholly clear or opaque alpha, which must stay so */

/* A block's middle colour, and the outer modifier that would suit it. */
static mwi_float4 guess_endpoint(const mwi_block_colors *block) {
    mwi_four_colors sum = {0};
    for (size_t r = 0; r < 4; r++) {
        sum.y += block->rows[r].y;
        sum.u += block->rows[r].u;
        sum.v += block->rows[r].v;
    }
    const float mean = mwi_sum4(sum.y) / 16;
    mwi_float4 squares = {0};
    mwi_float4 cubes = {0};
    for (size_t r = 0; r < 4; r++) {
        const mwi_float4 y = block->rows[r].y - mean;
        squares += y * y;
        cubes += y * y * y;
    }
    /* The four levels are symmetric, so their middle moves towards outlying pixels. */
    const float variance = mwi_sum4(squares) / 16;
    const float shift = 0.3F * mwi_sum4(cubes) / (16 * variance + 1);
    return (mwi_float4){mean + shift, mwi_sum4(sum.u) / 16, mwi_sum4(sum.v) / 16,
                        1.3F * sqrtf(variance + shift * shift)};
}

static mwi_float4 either(mwi_int4 is_first, mwi_float4 first, mwi_float4 second) {
    return (mwi_float4)(((mwi_int4)first & is_first) | ((mwi_int4)second & ~is_first));
}

static mwi_float4 all(float value) {
    return (mwi_float4){value, value, value, value};
}

static mwi_float4 clamp4(mwi_float4 values, float low, float high) {
    return either(values < low, all(low), mwi_min4(values, all(high)));
}

/* A round of k-means for the middle luma, with one table. Returns the error in luma. */
static float center_table(const mwi_block_colors *block, unsigned table, float *middle) {
    const float inner = (float)mwi_etc1s_modifier(table, 2);
    const float outer = (float)mwi_etc1s_modifier(table, 3);
    const mwi_float4 levels = clamp4((mwi_float4){-outer, -inner, inner, outer} + *middle, 0, 255);
    mwi_float4 sum = {0};
    mwi_float4 count = {0}; /* of the pixels that are not clamped, and so follow the middle */
    mwi_float4 squares = {0};
    for (size_t r = 0; r < 4; r++) {
        const mwi_float4 y = block->rows[r].y;
        mwi_float4 level = all(levels[0]);
        for (size_t k = 1; k < 4; k++) {
            level = either(y > (levels[k - 1] + levels[k]) / 2, all(levels[k]), level);
        }
        const mwi_float4 follows = either((level > 0) & (level < 255), all(1), all(0));
        sum += (y - level) * follows;
        count += follows;
        squares += (y - level) * (y - level);
    }
    const float step = mwi_sum4(sum) / (mwi_sum4(count) + 0.01F);
    const float moved = clamp4(all(*middle + step), 0, 255)[0] - *middle;
    *middle += moved;
    return mwi_sum4(squares) - mwi_sum4(sum) * moved;
}

/* Improves a guess with the tables round its own. Returns the error in luma. */
static float fit_table(const mwi_block_colors *block, mwi_float4 *summary) {
    const mwi_float4 guess = *summary;
    const unsigned near = mwi_etc1s_nearest_table(guess[3]);
    float least = 1e30F;
    for (unsigned table = near > 0 ? near - 1 : 0; table <= near + 2 && table < 8; table++) {
        float middle = guess[0];
        center_table(block, table, &middle);
        const float error = center_table(block, table, &middle);
        if (error < least) {
            least = error;
            *summary =
                (mwi_float4){middle, guess[1], guess[2], (float)mwi_etc1s_modifier(table, 3)};
        }
    }
    return least;
}

static float chroma_error(const mwi_block_colors *block, mwi_float4 summary) {
    mwi_float4 squares = {0};
    for (size_t r = 0; r < 4; r++) {
        const mwi_float4 u = block->rows[r].u - summary[1];
        const mwi_float4 v = block->rows[r].v - summary[2];
        squares += u * u + v * v;
    }
    return mwi_sum4(squares);
}

typedef struct clustering {
    mwi_etc1s_encoder *e;
    mwi_float4 *summaries; /* the endpoint that each block would like */
    float *errors;         /* that it would then leave, with any selector */
    bool is_selector;
    mwi_tree_sample *samples;
    size_t stride;
    mwi_tree_node *nodes;
} clustering;

/* Error shows most where a block is smooth. */
static void survey_blocks(void *data, size_t begin, size_t end) {
    const clustering *c = data;
    for (size_t i = begin; i < end; i++) {
        mwi_block_colors block;
        const bool is_alpha = mwi_etc1s_load_block(c->e, i, &block);
        mwi_float4 summary = guess_endpoint(&block);
        const bool is_flat = summary[3] < 0.1F;
        const bool is_solid = is_alpha && is_flat && (summary[0] == 0 || summary[0] == 255);
        const float channels = is_alpha ? 0.4F : 1; /* alpha is one, against three */
        c->e->weights[i] = is_solid ? solid_weight : channels * (1 + 1.5F / (1 + summary[3] / 8));
        /* Bits cannot mend chroma within a block, but it hides some other error. */
        c->errors[i] = 0.3F * chroma_error(&block, summary);
        if (is_flat) {
            summary[3] = (float)mwi_etc1s_modifier(0, 3);
        } else {
            c->errors[i] += fit_table(&block, &summary);
        }
        c->summaries[i] = summary;
    }
}

/* Doubles with every 16 steps below the default, and falls to an eighth above it. */
static float lambda_scale(unsigned quality) {
    float scale = quality > 80 ? (float)(103 - quality) / 23 : 1;
    for (unsigned q = 80; q > quality; q--) {
        scale *= 1.045F;
    }
    return scale;
}

/* Lambda follows the error that the format cannot avoid, so that a bit buys the same share of the
 * error, or the same decibels, in every image. */
static bool weigh_blocks(clustering *c) {
    mwi_etc1s_encoder *e = c->e;
    if (!mwi_etc1s_share(e, e->block_count, BLOCK_GRAIN, survey_blocks, c)) {
        return false;
    }
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < e->block_count; i++) {
        sum += (double)c->errors[i];
        count += e->weights[i] < solid_weight;
    }
    const float mean = (float)(sum / (double)count) + 2;
    e->lambda = 0.12F * lambda_scale(e->source->quality) * mean;
    /* Hard edges elsewhere in the image are no reason to band a gradient. */
    for (size_t i = 0; i < e->block_count; i++) {
        const float least = mean / (c->errors[i] + 6);
        e->weights[i] = e->weights[i] > least ? e->weights[i] : least;
    }
    return true;
}

/* A great weight would swamp the tree's sums. Refitting uses the whole of it. */
static float sample_weight(const mwi_etc1s_encoder *e, size_t index) {
    return e->weights[index] < 64 ? e->weights[index] : 64;
}

static mwi_tree_sample sample_endpoint(const clustering *c, size_t index) {
    return (mwi_tree_sample){{{c->summaries[index]}}, 16 * sample_weight(c->e, index)};
}

/* Where each pixel lies in its palette, from -1 to 1. */
static mwi_tree_sample sample_selector(const mwi_etc1s_encoder *e, size_t index) {
    mwi_block_colors block;
    mwi_etc1s_load_block(e, index, &block);
    const mwi_float4 levels = e->palettes[e->blocks[index].endpoint].y;
    const float half = (levels[3] - levels[0]) / 2;
    mwi_tree_sample sample = {.weight = half * half * sample_weight(e, index)};
    for (size_t r = 0; r < 4; r++) {
        const mwi_float4 place = (block.rows[r].y - (levels[0] + half)) / half;
        sample.vector.rows[r] = clamp4(place, -1, 1);
    }
    return sample;
}

static mwi_tree_sample sample_block(const clustering *c, size_t index) {
    return c->is_selector ? sample_selector(c->e, index) : sample_endpoint(c, index);
}

/* One block of every `stride`, at a scattered place so that patterns do not alias. */
static void take_samples(void *data, size_t begin, size_t end) {
    const clustering *c = data;
    for (size_t i = begin; i < end; i++) {
        c->samples[i] =
            sample_block(c, i * c->stride + ((uint32_t)i * 0x9e3779b1U >> 16) % c->stride);
    }
}

static void assign_blocks(void *data, size_t begin, size_t end) {
    const clustering *c = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_tree_sample sample = sample_block(c, i);
        mwi_etc1s_block *block = &c->e->blocks[i];
        *(c->is_selector ? &block->selector : &block->endpoint) =
            (uint16_t)mwi_vector_tree_find(c->nodes, &sample.vector);
    }
}

static void round_leaves(const clustering *c) {
    for (size_t i = 0; i < 2 * c->e->image.endpoint_count - 1; i++) {
        const mwi_tree_node *node = &c->nodes[i];
        if (node->children != 0) {
            continue;
        }
        mwi_float4 sum = {0};
        float weight = 0;
        for (size_t s = node->begin; s < node->end; s++) {
            sum += c->samples[s].vector.rows[0] * c->samples[s].weight;
            weight += c->samples[s].weight;
        }
        c->e->image.endpoints[node->leaf] = mwi_etc1s_round(&c->e->space, sum / weight);
    }
}

/* Bits are priced low here: choosing can drop an entry later, but nothing adds one. */
static bool cluster(clustering c, bool is_selector) {
    mwi_etc1s_encoder *e = c.e;
    c.is_selector = is_selector;
    c.stride = (e->block_count + MOST_SAMPLES - 1) / MOST_SAMPLES;
    const size_t count = e->block_count / c.stride;
    const float entry = e->lambda / (float)c.stride;
    const mwi_tree_limits limits =
        is_selector ? (mwi_tree_limits){MWI_MOST_ENTRIES, 1.7F * MWI_SELECTOR_BITS * entry,
                                        0.7F * e->lambda}
                    : (mwi_tree_limits){MWI_MOST_ENTRIES, 0.6F * MWI_ENDPOINT_BITS * entry,
                                        0.25F * e->lambda};
    c.samples = mwi_alloc(e->job, count, sizeof *c.samples);
    if (c.samples != NULL && mwi_etc1s_share(e, count, BLOCK_GRAIN, take_samples, &c)) {
        c.nodes = mwi_vector_tree_build(e->job, c.samples, count, &limits,
                                        is_selector ? &e->image.selector_count
                                                    : &e->image.endpoint_count);
    }
    if (c.nodes != NULL && mwi_etc1s_share(e, e->block_count, BLOCK_GRAIN, assign_blocks, &c) &&
        !is_selector) {
        round_leaves(&c);
    }
    mwi_free(e->job->ctx, c.nodes);
    mwi_free(e->job->ctx, c.samples);
    return mwi_ok(e->job);
}

bool mwi_etc1s_cluster(mwi_etc1s_encoder *e) {
    clustering c = {e, .summaries = mwi_alloc(e->job, e->block_count, sizeof *c.summaries)};
    c.errors = mwi_alloc(e->job, e->block_count, sizeof *c.errors);
    const bool done = mwi_ok(e->job) && weigh_blocks(&c) && cluster(c, false) &&
                      mwi_etc1s_drop_spare_endpoints(e) && cluster(c, true);
    mwi_free(e->job->ctx, c.errors);
    mwi_free(e->job->ctx, c.summaries);
    return done && mwi_etc1s_refit_selectors(e);
}
