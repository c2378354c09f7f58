/* Decoders for BC1 to BC5 and BC7, from the Khronos Data Format Specification (S3TC, RGTC and
 * BPTC). */
#include "image/decoders.h"

#include "base/bytes.h"

#include <stdbool.h>
#include <string.h>

/* Only in BC1 does the order of the two endpoints select the mode with transparent black. */
static void decode_colors(const uint8_t *block, uint8_t out[16][4], bool may_be_transparent) {
    uint8_t colors[4][4] = {{0}};
    for (size_t i = 0; i < 2; i++) {
        const unsigned packed = mwi_load_u16(block + 2 * i);
        colors[i][0] = (uint8_t)(((packed >> 11) * 255 + 15) / 31);
        colors[i][1] = (uint8_t)(((packed >> 5 & 63) * 255 + 31) / 63);
        colors[i][2] = (uint8_t)(((packed & 31) * 255 + 15) / 31);
        colors[i][3] = UINT8_MAX;
    }
    const bool thirds = !may_be_transparent || mwi_load_u16(block) > mwi_load_u16(block + 2);
    for (size_t k = 0; k < 4; k++) {
        const unsigned a = colors[0][k];
        const unsigned b = colors[1][k];
        colors[2][k] = (uint8_t)(thirds ? (2 * a + b + 1) / 3 : (a + b + 1) / 2);
        colors[3][k] = (uint8_t)(thirds ? (a + 2 * b + 1) / 3 : 0);
    }
    const uint32_t indices = mwi_load_u32(block + 4);
    for (size_t i = 0; i < 16; i++) {
        memcpy(out[i], colors[indices >> 2 * i & 3], 4);
    }
}

/* Signed endpoints run from -127 to 127, which become 0 and 255. */
static void decode_channel(const uint8_t *block, uint8_t out[16][4], size_t channel,
                           bool is_signed) {
    const unsigned flip = is_signed ? 128 : 0;
    const unsigned range = is_signed ? 254 : 255;
    unsigned ends[2] = {block[0] ^ flip, block[1] ^ flip};
    const unsigned steps = ends[0] > ends[1] ? 7 : 5;
    for (size_t i = 0; is_signed && i < 2; i++) {
        ends[i] -= ends[i] > 0;
    }
    uint8_t levels[8] = {[7] = UINT8_MAX};
    for (unsigned i = 0; i <= steps; i++) {
        const unsigned weight = i == 0 ? 0 : i == 1 ? steps : i - 1;
        const unsigned sum = (steps - weight) * ends[0] + weight * ends[1];
        levels[i] = (uint8_t)((sum * 255 + steps * range / 2) / (steps * range));
    }
    const uint64_t indices = (uint64_t)mwi_load_u32(block + 4) << 16 | mwi_load_u16(block + 2);
    for (size_t i = 0; i < 16; i++) {
        out[i][channel] = levels[indices >> 3 * i & 7];
    }
}

static void decode_grey(const uint8_t *block, uint8_t out[16][4], bool is_signed) {
    decode_channel(block, out, 0, is_signed);
    for (size_t i = 0; i < 16; i++) {
        out[i][1] = out[i][2] = out[i][0];
        out[i][3] = UINT8_MAX;
    }
}

static void decode_pair(const uint8_t *block, uint8_t out[16][4], bool is_signed) {
    decode_channel(block, out, 0, is_signed);
    decode_channel(block + 8, out, 1, is_signed);
    for (size_t i = 0; i < 16; i++) {
        out[i][2] = 0;
        out[i][3] = UINT8_MAX;
    }
}

void mwi_decode_bc1(const uint8_t *block, uint8_t out[16][4]) {
    decode_colors(block, out, true);
}

void mwi_decode_bc2(const uint8_t *block, uint8_t out[16][4]) {
    decode_colors(block + 8, out, false);
    for (size_t i = 0; i < 16; i++) {
        out[i][3] = (uint8_t)((block[i / 2] >> i % 2 * 4 & 15) * 17);
    }
}

void mwi_decode_bc3(const uint8_t *block, uint8_t out[16][4]) {
    decode_colors(block + 8, out, false);
    decode_channel(block, out, 3, false);
}

void mwi_decode_bc4(const uint8_t *block, uint8_t out[16][4]) {
    decode_grey(block, out, false);
}

void mwi_decode_signed_bc4(const uint8_t *block, uint8_t out[16][4]) {
    decode_grey(block, out, true);
}

void mwi_decode_bc5(const uint8_t *block, uint8_t out[16][4]) {
    decode_pair(block, out, false);
}

void mwi_decode_signed_bc5(const uint8_t *block, uint8_t out[16][4]) {
    decode_pair(block, out, true);
}

/* BC7. The tables are those of the specification's chapter on BPTC. */

typedef struct mode {
    uint8_t subsets;
    uint8_t partition_bits;
    uint8_t rotation_bits;
    uint8_t selector_bits;
    uint8_t color_bits;
    uint8_t alpha_bits;
    uint8_t p_bits; /* for each subset: one for both endpoints, or one each */
    uint8_t index_bits[2];
} mode;

static const mode modes[8] = {
    {3, 4, 0, 0, 4, 0, 2, {3, 0}}, {2, 6, 0, 0, 6, 0, 1, {3, 0}}, {3, 6, 0, 0, 5, 0, 0, {2, 0}},
    {2, 6, 0, 0, 7, 0, 2, {2, 0}}, {1, 0, 2, 1, 5, 6, 0, {2, 3}}, {1, 0, 2, 0, 7, 8, 0, {2, 2}},
    {1, 0, 0, 0, 7, 7, 2, {4, 0}}, {2, 6, 0, 0, 5, 5, 2, {2, 0}},
};

/* Each pixel's subset, with the first pixel in the lowest bit or two. */
static const uint16_t two_subsets[64] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80,
    0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310,
    0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa,
    0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc,
    0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6,
    0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};

static const uint32_t three_subsets[64] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};

/* The anchor pixel of the second of two subsets, and of the second and third of three, as a
 * hexadecimal digit for each partition. */
static const char *const anchors[3] = {
    "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f",
    "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33",
    "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8",
};

typedef struct bit_reader {
    const uint8_t *block;
    unsigned at;
} bit_reader;

static unsigned take_bits(bit_reader *bits, unsigned count) {
    unsigned value = 0;
    for (unsigned i = 0; i < count; i++, bits->at++) {
        value |= (bits->block[bits->at / 8] >> bits->at % 8 & 1U) << i;
    }
    return value;
}

static void read_endpoints(bit_reader *bits, const mode *m, unsigned ends[6][4]) {
    const unsigned count = 2U * m->subsets;
    for (unsigned i = 0; i < 4 * count; i++) {
        ends[i % count][i / count] = take_bits(bits, i / count < 3 ? m->color_bits : m->alpha_bits);
    }
    const unsigned extra = m->p_bits > 0;
    unsigned p_bit = 0;
    for (unsigned i = 0; i < count; i++) {
        p_bit = m->p_bits == 1 && i % 2 == 1 ? p_bit : take_bits(bits, extra);
        for (unsigned k = 0; k < 4; k++) {
            const unsigned stored = k < 3 ? m->color_bits : m->alpha_bits;
            const unsigned high = (ends[i][k] << extra | p_bit) << (8 - stored - extra);
            ends[i][k] = stored > 0 ? high | high >> (stored + extra) : UINT8_MAX;
        }
    }
}

/* An anchor's index has no high bit. */
static bool is_anchor(const mode *m, unsigned partition, unsigned pixel) {
    const char digit = "0123456789abcdef"[pixel];
    return pixel == 0 || (m->subsets == 2 && anchors[0][partition] == digit) ||
           (m->subsets == 3 && (anchors[1][partition] == digit || anchors[2][partition] == digit));
}

/* Weights are in 64ths, spread evenly over the indices and rounded. */
static void read_weights(bit_reader *bits, const mode *m, unsigned partition, unsigned width,
                         unsigned weights[16]) {
    const unsigned last = (1U << width) - 1;
    for (unsigned i = 0; i < 16; i++) {
        weights[i] = (64 * take_bits(bits, width - is_anchor(m, partition, i)) + last / 2) / last;
    }
}

void mwi_decode_bc7(const uint8_t *block, uint8_t out[16][4]) {
    if (block[0] == 0) {
        memset(out, 0, 16 * sizeof *out); /* a reserved mode */
        return;
    }
    const unsigned number = (unsigned)__builtin_ctz(block[0]);
    const mode *m = &modes[number];
    bit_reader bits = {block, number + 1};
    const unsigned partition = take_bits(&bits, m->partition_bits);
    const unsigned rotation = take_bits(&bits, m->rotation_bits);
    const unsigned color_set = take_bits(&bits, m->selector_bits);
    const unsigned set_count = m->index_bits[1] > 0 ? 2 : 1;
    const unsigned alpha_set = set_count == 2 && color_set == 0;
    unsigned ends[6][4] = {{0}};
    unsigned weights[2][16] = {{0}};
    read_endpoints(&bits, m, ends);
    for (unsigned set = 0; set < set_count; set++) {
        read_weights(&bits, m, partition, m->index_bits[set], weights[set]);
    }
    for (unsigned i = 0; i < 16; i++) {
        const size_t subset = m->subsets == 3   ? three_subsets[partition] >> 2 * i & 3U
                              : m->subsets == 2 ? two_subsets[partition] >> i & 1U
                                                : 0;
        for (unsigned k = 0; k < 4; k++) {
            const unsigned weight = weights[k < 3 ? color_set : alpha_set][i];
            const unsigned sum =
                (64 - weight) * ends[2 * subset][k] + weight * ends[2 * subset + 1][k];
            const unsigned channel = k + 1 == rotation        ? 3
                                     : k == 3 && rotation > 0 ? rotation - 1
                                                              : k;
            out[i][channel] = (uint8_t)((sum + 32) / 64);
        }
    }
}
