/* A greedy parse into literals, which cost what their frequency so far implies, and matches with
 * the same bytes of an earlier block. */
#include "image/ktx2/uastc_rate.h"

#include "base/bytes.h"

#include <string.h>

enum {
    BLOCK = MWI_UASTC_BLOCK_BYTES,
    SHORTEST_MATCH = 4,
    HINT_BYTES = 2,
    BLOCKS_PER_UPDATE = 32
};

/* Besides the distance in blocks: three symbols, and four bits of offset that are always zero. It
 * is set low, since a match makes later ones cheaper. */
static const float match_bits = 10;

typedef struct parse {
    float bits;
    uint32_t literals; /* a bit for each byte */
    size_t run_distance;
} parse;

/* Within 0.01, and unlike log2f the same everywhere. */
static float rough_log2(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const float fraction = (float)(bits & 0x7FFFFF) / 0x800000;
    return (float)(bits >> 23) - 127 + fraction + 0.346F * fraction * (1 - fraction);
}

static size_t slot_of(const uint8_t *bytes, size_t at) {
    return ((mwi_load_u32(bytes + at) + (uint32_t)at * 0x3D4D51CBU) * 0x9E3779B1U) >> 17;
}

static void update_literal_bits(mwi_uastc_rate *rate) {
    uint32_t total = 0;
    for (size_t value = 0; value < 256; value++) {
        total += rate->literal_counts[value];
    }
    for (size_t value = 0; value < 256; value++) {
        rate->literal_bits[value] = rough_log2((float)total / (float)rate->literal_counts[value]);
    }
}

void mwi_uastc_rate_begin(mwi_uastc_rate *rate, const uint8_t *blocks) {
    memset(rate, 0, sizeof *rate);
    rate->blocks = blocks;
    for (size_t value = 0; value < 256; value++) {
        rate->literal_counts[value] = value == 0 ? 256 : 8;
    }
    update_literal_bits(rate);
}

/* Where the bytes from `at` stop being those of the block that is `distance` before. */
static size_t match_end(const mwi_uastc_rate *rate, const uint8_t *bytes, size_t at,
                        size_t distance) {
    const uint8_t *earlier = rate->blocks + (rate->count - distance) * BLOCK;
    while (at < BLOCK && bytes[at] == earlier[at]) {
        at++;
    }
    return at;
}

/* Takes a match at `at` if one is cheaper than literals, and returns where it ends. */
static size_t take_match(const mwi_uastc_rate *rate, const uint8_t *bytes, size_t at, parse *p) {
    const size_t earlier = rate->latest[slot_of(bytes, at)];
    if (earlier >= rate->count ||
        mwi_load_u32(rate->blocks + earlier * BLOCK + at) != mwi_load_u32(bytes + at)) {
        return at;
    }
    const size_t distance = rate->count - earlier;
    const size_t end = match_end(rate, bytes, at, distance);
    const float bits = match_bits + rough_log2((float)distance);
    float as_literals = 0;
    for (size_t i = at; i < end; i++) {
        as_literals += rate->literal_bits[bytes[i]];
    }
    if (as_literals <= bits) {
        return at;
    }
    p->bits += bits;
    p->run_distance = end == BLOCK ? distance : 0;
    return end;
}

static parse parse_block(const mwi_uastc_rate *rate, const uint8_t *bytes, bool has_hints) {
    parse p = {has_hints ? 0.0F : 7.0F * HINT_BYTES, 0, 0};
    size_t at = has_hints ? 0 : HINT_BYTES;
    if (has_hints && rate->run_distance > 0) {
        at = match_end(rate, bytes, 0, rate->run_distance);
        p.run_distance = at == BLOCK ? rate->run_distance : 0;
        p.bits = 2;
    }
    while (at < BLOCK) {
        const size_t end = at + SHORTEST_MATCH <= BLOCK ? take_match(rate, bytes, at, &p) : at;
        if (end == at) {
            p.bits += rate->literal_bits[bytes[at]];
            p.literals |= 1U << at++;
        } else {
            at = end;
        }
    }
    return p;
}

float mwi_uastc_rate_bits(const mwi_uastc_rate *rate, const uint8_t bytes[MWI_UASTC_BLOCK_BYTES],
                          bool has_hints) {
    return parse_block(rate, bytes, has_hints).bits;
}

void mwi_uastc_rate_advance(mwi_uastc_rate *rate) {
    const uint8_t *bytes = rate->blocks + rate->count * BLOCK;
    const parse p = parse_block(rate, bytes, true);
    for (size_t at = 0; at < BLOCK; at++) {
        rate->literal_counts[bytes[at]] += p.literals >> at & 1;
    }
    for (size_t at = 0; at + SHORTEST_MATCH <= BLOCK; at++) {
        rate->latest[slot_of(bytes, at)] = (uint16_t)rate->count;
    }
    rate->run_distance = p.run_distance;
    if (++rate->count % BLOCKS_PER_UPDATE == 0) {
        update_literal_bits(rate);
    }
}
