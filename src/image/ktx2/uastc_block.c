#include "image/ktx2/uastc_block.h"

#include <string.h>

enum {
    SOLID_HINT_BITS = 21,
    MOST_ENDPOINTS = 18
};

/* clang-format off */
const mwi_uastc_mode mwi_uastc_modes[MWI_UASTC_MODES] = {
    {0x01, 4, 2, 3, 1, 1, 4, 6, 3,  0,  0},
    {0x35, 6, 2, 3, 1, 1, 2, 8, 1,  0,  0},
    {0x1D, 5, 2, 3, 2, 1, 3, 4, 1,  0, 30},
    {0x03, 5, 2, 3, 3, 1, 2, 2, 3, 49, 11},
    {0x13, 5, 2, 3, 2, 1, 2, 3, 5,  0, 30},
    {0x0B, 5, 2, 3, 1, 1, 3, 8, 1,  0,  0},
    {0x1B, 5, 2, 3, 1, 2, 2, 5, 5,  0,  0},
    {0x07, 5, 2, 3, 2, 1, 2, 3, 5, 30, 19},
    {0x17, 5, 0, 4, 1, 1, 1, 8, 1,  0,  0},
    {0x0F, 5, 2, 4, 2, 1, 2, 4, 1,  0, 30},
    {0x02, 3, 1, 4, 1, 1, 4, 4, 3,  0,  0},
    {0x00, 2, 1, 4, 1, 2, 2, 4, 3,  0,  0},
    {0x06, 3, 1, 4, 1, 1, 3, 6, 3,  0,  0},
    {0x1F, 5, 2, 4, 1, 2, 1, 8, 1,  0,  0},
    {0x0D, 5, 2, 4, 1, 1, 2, 8, 1,  0,  0},
    {0x05, 7, 2, 2, 1, 1, 4, 8, 1,  0,  0},
    {0x15, 6, 2, 2, 2, 1, 2, 8, 1,  0, 30},
    {0x25, 6, 2, 2, 1, 2, 2, 8, 1,  0,  0},
    {0x09, 4, 2, 3, 1, 1, 5, 5, 1,  0,  0},
};
/* clang-format on */

const uint32_t mwi_uastc_patterns[MWI_UASTC_PATTERNS] = {
    0x50505050, 0x40404040, 0x01010101, 0x54505040, 0x05151555, 0x55545450, 0x00010515, 0x01051555,
    0x50400000, 0x00000105, 0x55544000, 0x01155555, 0x00000115, 0x00005555, 0x55555500, 0x00555555,
    0x55551501, 0x40545555, 0x00405054, 0x00004050, 0x15050100, 0x50545555, 0x15050501, 0x00404050,
    0x50545455, 0x14141414, 0x55000055, 0x11111111, 0x00550055, 0x05145041, 0x00005500, 0x10101010,
    0x00010505, 0x50504000, 0x55005555, 0x04040404, 0x55555040, 0x50505054, 0x05500005, 0x00005454,
    0x15150000, 0x05000005, 0x00005054, 0x55554000, 0x14555555, 0x01050505, 0x01015555, 0x01051450,
    0x00005455, 0xA5A50000, 0xAA005555, 0xAA000055, 0x0000AA55, 0x25252525, 0x94949494, 0x58585858,
    0x56560202, 0x92929292, 0x55AA0055, 0xA05050A0,
};

/* A block's bits, from the lowest. Reading shifts them out. */
typedef struct bits {
    uint64_t words[2];
    unsigned count; /* written so far */
} bits;

static void put(bits *b, uint32_t value, unsigned count) {
    b->words[b->count / 64 % 2] |= (uint64_t)value << b->count % 64;
    if (b->count < 64 && b->count + count > 64) {
        b->words[1] |= (uint64_t)value >> (64 - b->count);
    }
    b->count += count;
}

static uint32_t take(bits *b, unsigned count) {
    const uint32_t value = (uint32_t)(b->words[0] & ((UINT64_C(1) << count) - 1));
    b->words[0] = b->words[0] >> count | b->words[1] << 1 << (63 - count);
    b->words[1] >>= count;
    return value;
}

static unsigned hint_bits(const mwi_uastc_mode *mode) {
    return mode->bc1_hint_bits + 8U + (mwi_uastc_has_bias(mode) ? 5U : 0U) +
           (mode->components != 3 ? 8U : 0U);
}

static unsigned pattern_bits(const mwi_uastc_mode *mode) {
    return mode->subsets == 1 ? 0 : 7U - mode->subsets;
}

static unsigned selector_bits(const mwi_uastc_mode *mode) {
    return mode->planes == 2 && mode->components != 2 ? 2 : 0;
}

/* Trits are packed five to a number, and quints three. */
static unsigned group_size(const mwi_uastc_mode *mode, unsigned left) {
    const unsigned most = mode->radix == 3 ? 5 : 3;
    return left < most ? left : most;
}

static unsigned group_bits(const mwi_uastc_mode *mode, unsigned size) {
    return mode->radix == 3 ? (8 * size + 4) / 5 : 7;
}

/* The first texel of a subset is its anchor, whose weights are stored without their top bit. */
static unsigned weight_bits(const mwi_uastc_mode *mode, uint32_t subset, unsigned *subsets_seen) {
    const unsigned is_anchor = ~*subsets_seen >> subset & 1;
    *subsets_seen |= 1U << subset;
    return mode->weight_bits - is_anchor;
}

/* ASTC's unquantisation. `code` has the trit or quint above the plain bits. */
static uint8_t unquantize(const mwi_uastc_mode *mode, unsigned code) {
    const unsigned count = mode->endpoint_bits;
    if (mode->radix == 1) {
        return (uint8_t)(code << (8 - count) | code >> (2 * count - 8));
    }
    static const uint8_t digit_steps[] = {[2] = 93, [3] = 26, [4] = 22, [5] = 6, [6] = 5};
    static const uint16_t bit_steps[] = {[2] = 4448, [3] = 2088, [4] = 1040, [5] = 514, [6] = 257};
    const unsigned upper = (code & ((1U << count) - 1)) >> 1;
    const unsigned value =
        ((code >> count) * digit_steps[count] + upper * bit_steps[count] / 16) / 4;
    return (uint8_t)(code & 1 ? 255 - value : value);
}

void mwi_uastc_fill_range(const mwi_uastc_mode *mode, mwi_uastc_range *range) {
    bool stored[256] = {false};
    memset(range, 0, sizeof *range);
    for (unsigned code = 0; code < (unsigned)mode->radix << mode->endpoint_bits; code++) {
        const uint8_t value = unquantize(mode, code);
        stored[value] = true;
        range->code[value] = (uint8_t)code;
    }
    range->above[255] = 255;
    for (unsigned up = 1; up < 256; up++) {
        const unsigned down = 255 - up;
        range->below[up] = stored[up] ? (uint8_t)up : range->below[up - 1];
        range->above[down] = stored[down] ? (uint8_t)down : range->above[down + 1];
    }
}

static void put_endpoints(bits *b, const mwi_uastc_block *block, const mwi_uastc_range *range) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    unsigned codes[MOST_ENDPOINTS] = {0};
    unsigned count = 0;
    for (size_t subset = 0; subset < mode->subsets; subset++) {
        for (size_t c = 0; c < mode->components; c++) {
            const size_t channel = mode->components == 2 ? 3 * c : c;
            codes[count++] = range->code[block->endpoints[subset][0][channel]];
            codes[count++] = range->code[block->endpoints[subset][1][channel]];
        }
    }
    for (unsigned first = 0; mode->radix > 1 && first < count;) {
        const unsigned size = group_size(mode, count - first);
        unsigned group = 0;
        for (unsigned i = size; i-- > 0;) {
            group = group * mode->radix + (codes[first + i] >> mode->endpoint_bits);
        }
        put(b, group, group_bits(mode, size));
        first += size;
    }
    for (size_t i = 0; i < count; i++) {
        put(b, codes[i] & ((1U << mode->endpoint_bits) - 1), mode->endpoint_bits);
    }
}

static void put_weights(bits *b, const mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    const uint32_t subsets = mwi_uastc_subsets(block);
    unsigned seen = 0;
    for (size_t i = 0; i < 16; i++) {
        const unsigned count = weight_bits(mode, subsets >> 2 * i & 3, &seen);
        const uint32_t second = mode->planes == 2 ? block->weights[1][i] : 0;
        put(b, block->weights[0][i] | second << count, count * mode->planes);
    }
}

void mwi_uastc_pack(const mwi_uastc_block *block, const mwi_uastc_range *range,
                    uint8_t bytes[MWI_UASTC_BLOCK_BYTES]) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    bits b = {{mode->code, 0}, mode->code_bits};
    if (block->mode == MWI_UASTC_SOLID) {
        for (size_t c = 0; c < 4; c++) {
            put(&b, block->endpoints[0][0][c], 8);
        }
        put(&b, block->hints, SOLID_HINT_BITS);
    } else {
        put(&b, block->hints, hint_bits(mode));
        put(&b, block->pattern, pattern_bits(mode));
        put(&b, selector_bits(mode) > 0 ? block->second_plane : 0, selector_bits(mode));
        put_endpoints(&b, block, range);
        put_weights(&b, block);
    }
    memcpy(bytes, b.words, sizeof b.words);
}

static void take_endpoints(bits *b, mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    const unsigned count = 2U * mode->subsets * mode->components;
    unsigned digits[MOST_ENDPOINTS] = {0};
    for (unsigned first = 0; mode->radix > 1 && first < count;) {
        const unsigned size = group_size(mode, count - first);
        unsigned group = take(b, group_bits(mode, size));
        for (unsigned i = 0; i < size; i++) {
            digits[first++] = group % mode->radix;
            group /= mode->radix;
        }
    }
    memset(block->endpoints, 255, sizeof block->endpoints);
    for (unsigned i = 0; i < count; i++) {
        const unsigned code = digits[i] << mode->endpoint_bits | take(b, mode->endpoint_bits);
        const unsigned c = i / 2 % mode->components;
        uint8_t *color = block->endpoints[i / 2 / mode->components][i % 2];
        if (mode->components == 2) {
            memset(color + 3 * (size_t)c, unquantize(mode, code), c == 0 ? 3 : 1);
        } else {
            color[c] = unquantize(mode, code);
        }
    }
}

static void take_weights(bits *b, mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    const uint32_t subsets = mwi_uastc_subsets(block);
    unsigned seen = 0;
    for (size_t i = 0; i < 16; i++) {
        const unsigned count = weight_bits(mode, subsets >> 2 * i & 3, &seen);
        for (size_t plane = 0; plane < mode->planes; plane++) {
            block->weights[plane][i] = (uint8_t)take(b, count);
        }
    }
}

static bool unpack(const uint8_t bytes[MWI_UASTC_BLOCK_BYTES], mwi_uastc_block *block) {
    *block = (mwi_uastc_block){0};
    const mwi_uastc_mode *mode = mwi_uastc_modes;
    while ((bytes[0] & ((1 << mode->code_bits) - 1)) != mode->code) {
        if (++block->mode == MWI_UASTC_MODES) {
            return false;
        }
        mode++;
    }
    bits b = {{0, 0}, 0};
    memcpy(b.words, bytes, sizeof b.words);
    take(&b, mode->code_bits);
    if (block->mode == MWI_UASTC_SOLID) {
        for (size_t c = 0; c < 4; c++) {
            block->endpoints[0][0][c] = (uint8_t)take(&b, 8);
        }
        return true;
    }
    block->hints = take(&b, hint_bits(mode));
    block->pattern = (uint8_t)take(&b, pattern_bits(mode));
    block->second_plane = selector_bits(mode) > 0 ? (uint8_t)take(&b, 2) : 3;
    if (mode->subsets > 1 && block->pattern >= mode->pattern_count) {
        return false;
    }
    take_endpoints(&b, block);
    take_weights(&b, block);
    return true;
}

void mwi_uastc_interpolate(const mwi_uastc_block *block, uint8_t out[16][4]) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    const uint32_t subsets = mwi_uastc_subsets(block);
    const int16_t scale = mwi_uastc_weight_scale(mode->weight_bits);
    for (size_t c = 0; c < 4; c++) {
        const uint8_t *indices = block->weights[mode->planes == 2 && c == block->second_plane];
        for (size_t i = 0; i < 16; i++) {
            const uint8_t(*ends)[4] = block->endpoints[subsets >> 2 * i & 3];
            const int16_t weight = mwi_uastc_weight(indices[i], scale);
            out[i][c] = (uint8_t)mwi_uastc_blend(ends[0][c], ends[1][c], weight);
        }
    }
}

bool mwi_uastc_decode_block(const uint8_t block[MWI_UASTC_BLOCK_BYTES], uint8_t out[16][4]) {
    mwi_uastc_block fields;
    if (!unpack(block, &fields)) {
        return false;
    }
    mwi_uastc_interpolate(&fields, out);
    return true;
}
