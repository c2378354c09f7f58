#include "image/blocks.h"

#include "base/bytes.h"

#include <stdbool.h>

/* Only in BC1 does the order of the two colours choose a form with transparent black. */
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

/* Signed ends run from -127 to 127, which become 0 and 255. */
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
