/* Rate-distortion optimisation. Besides new fits in the likeliest modes, the candidates are earlier
 * blocks whole, their endpoints with new weights, and their weights with new endpoints: Zstandard
 * stores the repeated bytes as a match. */
#include "image/ktx2/uastc_choose.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "image/ktx2/uastc_bc7.h"
#include "image/ktx2/uastc_hints.h"
#include "image/ktx2/uastc_modes.h"

#include <math.h>

typedef enum origin {
    NEW,
    OLD_WEIGHTS,
    OLD_ENDPOINTS, /* and hints */
    OLD_BLOCK
} origin;

typedef struct candidate {
    mwi_uastc_block block;
    origin from;
    float error;
    float cost;
} candidate;

typedef struct search {
    const mwi_uastc_tables *tables;
    const mwi_uastc_texels *texels;
    const mwi_uastc_band *band; /* NULL if lambda is 0 */
    float lambda;
    candidate best;
    candidate runner_up;
    unsigned second_plane; /* the likeliest channel, or 4 */
} search;

/* About what a new block of each mode costs, with its unused bits compressed. */
static float typical_bits(size_t mode) {
    return mode == 1 ? 102.0F : mode == 5 ? 114.0F : mode == 15 ? 108.0F : 120.0F;
}

/* A file is shown as it is on some GPUs and as BC7 on others, so the error is a mix of the two. */
static float mixed_error(const search *s, const mwi_uastc_block *block, float error) {
    if (block->mode == MWI_UASTC_SOLID) {
        return error;
    }
    const float as_bc7 = (float)mwi_uastc_bc7_error(s->tables->ctx, s->texels, block);
    /* At the highest quality, what can be exact is. */
    const float share = s->band == NULL && error == 0 ? 0.001F : 0.25F;
    return error + share * (as_bc7 - error);
}

static void consider(search *s, const mwi_uastc_block *block, origin from, int32_t error) {
    candidate c = {*block, from, (float)error, (float)error};
    if (s->band != NULL && c.cost < s->runner_up.cost) {
        uint8_t bytes[MWI_UASTC_BLOCK_BYTES];
        mwi_uastc_pack(block, &s->tables->ranges[block->mode], bytes);
        c.cost += s->lambda * mwi_uastc_rate_bits(&s->band->rate, bytes, from >= OLD_ENDPOINTS);
    }
    if (c.cost >= s->runner_up.cost) {
        return;
    }
    c.cost += mixed_error(s, block, c.error) - c.error;
    if (c.cost < s->best.cost) {
        s->runner_up = s->best;
        s->best = c;
    } else if (c.cost < s->runner_up.cost) {
        s->runner_up = c;
    }
}

static void fit(search *s, mwi_uastc_block block, mwi_uastc_fitting how, origin from) {
    const int32_t error = mwi_uastc_fit(s->tables, s->texels, how, &block);
    consider(s, &block, from, error);
}

static void try_solid(search *s) {
    mwi_uastc_block block = {.mode = MWI_UASTC_SOLID};
    float error = mwi_uastc_spread(s->texels);
    for (size_t c = 0; c < 4; c++) {
        block.endpoints[0][0][c] = (uint8_t)(s->texels->mean[c] + 0.5F);
        const float miss = (float)block.endpoints[0][0][c] - s->texels->mean[c];
        error += 16 * miss * miss;
    }
    const size_t hint_bits = 16; /* which are still zero, and so seem cheap */
    consider(s, &block, NEW, (int32_t)(error + s->lambda * (float)hint_bits + 0.5F));
}

/* Two colours can be the endpoints themselves, which the estimates do not foresee. */
static void try_two_colors(search *s) {
    const uint32_t first = mwi_load_u32(s->texels->rgba[0]);
    uint32_t second = first;
    for (size_t i = 1; i < 16; i++) {
        const uint32_t color = mwi_load_u32(s->texels->rgba[i]);
        if (color != first && color != second && second != first) {
            return;
        }
        second = color != first ? color : second;
    }
    fit(s, (mwi_uastc_block){.mode = s->texels->channels == 3 ? 1 : 14}, MWI_FIT_AFRESH, NEW);
}

/* In the order of their promise, while they have any. */
static void try_proposals(search *s, mwi_uastc_proposals *proposals, size_t most) {
    for (size_t i = 0; i < proposals->count; i++) {
        proposals->items[i].error += s->lambda * typical_bits(proposals->items[i].mode);
    }
    for (size_t tried = 0; tried < most && proposals->count > 0; tried++) {
        mwi_uastc_proposal *next = proposals->items;
        for (size_t i = 1; i < proposals->count; i++) {
            next = proposals->items[i].error < next->error ? &proposals->items[i] : next;
        }
        if (next->error >= s->best.cost) {
            return;
        }
        const mwi_uastc_block block = {
            .mode = next->mode, .pattern = next->pattern, .second_plane = next->second_plane};
        fit(s, block, MWI_FIT_AFRESH, NEW);
        *next = proposals->items[--proposals->count];
    }
}

static unsigned likeliest_second_plane(const mwi_uastc_proposals *proposals) {
    unsigned channel = 4;
    float least = INFINITY;
    for (size_t i = 0; i < proposals->count; i++) {
        const mwi_uastc_proposal *p = &proposals->items[i];
        if (mwi_uastc_modes[p->mode].planes == 2 && p->error < least) {
            least = p->error;
            channel = p->second_plane;
        }
    }
    return channel;
}

static void try_new_blocks(search *s) {
    mwi_uastc_proposals proposals;
    try_two_colors(s);
    mwi_uastc_propose_whole(s->texels, &proposals);
    s->second_plane = likeliest_second_plane(&proposals);
    try_proposals(s, &proposals, 5);
    mwi_uastc_propose_split(s->tables, s->texels, s->best.cost - s->lambda * 120, &proposals);
    try_proposals(s, &proposals, 5);
    const candidate finalists[] = {s->best, s->runner_up};
    for (size_t k = 0; k < MWI_COUNT(finalists); k++) {
        const candidate *c = &finalists[k];
        if (c->from == NEW && c->block.mode != MWI_UASTC_SOLID && c->error > 0 &&
            c->cost - 0.15F * c->error < s->best.cost) {
            fit(s, c->block, MWI_FIT_FURTHER, NEW);
        }
    }
}

static int32_t squared_distance(const uint8_t decoded[16][4], const mwi_uastc_texels *texels) {
    const uint8_t *a = (const uint8_t *)decoded;
    const uint8_t *b = (const uint8_t *)texels->rgba;
    int32_t sum = 0;
    for (size_t i = 0; i < 64; i++) {
        const int16_t miss = (int16_t)(a[i] - b[i]);
        sum += miss * miss;
    }
    return sum;
}

/* Blocks that are wholly opaque or wholly clear stay exactly so. */
static bool can_reuse(const search *s, const mwi_uastc_chosen *old) {
    const float alpha = s->texels->mean[3];
    bool keeps_alpha = true;
    for (size_t i = 0; i < 16; i++) {
        keeps_alpha &= old->decoded[i][3] == s->texels->rgba[i][3];
    }
    return !old->is_pending && (keeps_alpha || (alpha > 0 && alpha < 255));
}

static void try_old_block(search *s, size_t number) {
    const mwi_uastc_chosen *old = &s->band->chosen[number];
    const int32_t error = squared_distance(old->decoded, s->texels);
    if ((float)error < s->best.cost && can_reuse(s, old)) {
        consider(s, &old->block, OLD_BLOCK, error);
    }
}

static void try_old_endpoints(search *s, size_t number) {
    const mwi_uastc_chosen *old = &s->band->chosen[number];
    if (old->block.mode != MWI_UASTC_SOLID && mwi_uastc_can_hold(old->block.mode, s->texels) &&
        can_reuse(s, old)) {
        fit(s, old->block, MWI_FIT_WEIGHTS, OLD_ENDPOINTS);
    }
}

static void try_neighbors(search *s) {
    const size_t at = s->band->rate.count;
    const size_t distances[] = {1,
                                s->band->across,
                                2,
                                s->band->across - 1,
                                s->band->across + 1,
                                s->band->rate.run_distance};
    for (size_t k = 0; k < MWI_COUNT(distances); k++) {
        if (distances[k] > 0 && distances[k] <= at) {
            try_old_block(s, at - distances[k]);
            try_old_endpoints(s, at - distances[k]);
        }
    }
    const mwi_uastc_donors donors = mwi_uastc_find_colors(&s->band->history, s->texels);
    for (size_t k = 0; k < donors.count; k++) {
        try_old_block(s, donors.blocks[k]);
        try_old_endpoints(s, donors.blocks[k]);
    }
}

static void try_old_weights(search *s, unsigned second_plane) {
    const float to_beat = s->best.cost - s->lambda * 55;
    if (to_beat <= 0 ||
        mwi_uastc_find_axis(s->texels, 15 & ~(1U << second_plane)).across > to_beat) {
        return;
    }
    const mwi_uastc_donors donors =
        mwi_uastc_find_weights(s->tables->ctx, &s->band->history, s->texels, second_plane, to_beat);
    for (size_t k = 0; k < donors.count; k++) {
        mwi_uastc_block block = s->band->chosen[donors.blocks[k]].block;
        block.second_plane = (uint8_t)second_plane;
        try_old_block(s, donors.blocks[k]);
        if (mwi_uastc_can_hold(block.mode, s->texels) && (block.mode != 17 || second_plane == 3)) {
            fit(s, block, MWI_FIT_ENDPOINTS, OLD_WEIGHTS);
        }
    }
}

static candidate find_best(const mwi_uastc_tables *tables, const mwi_uastc_band *band,
                           const mwi_uastc_texels *texels, float lambda) {
    const candidate none = {.block.mode = MWI_UASTC_SOLID, .cost = INFINITY};
    search s = {tables, texels, lambda > 0 ? band : NULL, lambda, none, none, 4};
    try_solid(&s);
    if (mwi_uastc_spread(texels) == 0) {
        return s.best;
    }
    if (s.band != NULL) {
        try_neighbors(&s);
    }
    try_new_blocks(&s);
    if (s.band != NULL) {
        try_old_weights(&s, 4);
    }
    if (s.band != NULL && s.second_plane < 4) {
        try_old_weights(&s, s.second_plane);
    }
    return s.best;
}

float mwi_uastc_least_error(const mwi_uastc_tables *tables, const mwi_uastc_texels *texels) {
    return find_best(tables, NULL, texels, 0).error;
}

void mwi_uastc_choose(mwi_uastc_band *band, const mwi_uastc_texels *texels, float lambda) {
    const size_t number = band->rate.count;
    candidate best = find_best(band->tables, band, texels, lambda);
    mwi_uastc_chosen *chosen = &band->chosen[number];
    mwi_uastc_interpolate(&best.block, chosen->decoded);
    if (best.from != OLD_BLOCK) {
        mwi_uastc_choose_hints(band->tables->ctx, texels, (const uint8_t(*)[4])chosen->decoded,
                               best.from == OLD_ENDPOINTS, &best.block);
    }
    chosen->block = best.block;

    if (best.from == NEW || best.from == OLD_ENDPOINTS) {
        mwi_uastc_remember_weights(&band->history, &best.block, number);
    }
    mwi_uastc_remember_color(&band->history, texels, number);
}
