/* BMP with a palette. stb_image cannot read run-length encoding, and returns uninitialized memory
 * for an index past the palette's end. */
#include "image/decoders.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "image/kinds.h"

enum {
    OLD_HEADER_SIZE = 12, /* OS/2's, with sizes of 16 bits and colours of 3 bytes */
    RUNS_OF_8_BITS = 1,
    RUNS_OF_4_BITS = 2
};

typedef struct bitmap {
    const mwi_pixels *pixels;
    uint8_t palette[256][4];
    unsigned bits;
    bool from_top;
} bitmap;

static unsigned count_bits(mwi_slice bytes) {
    if (mwi_load_u32(bytes.data + 14) == OLD_HEADER_SIZE) {
        return mwi_load_u16(bytes.data + 24);
    }
    return bytes.size >= 34 ? mwi_load_u16(bytes.data + 28) : 0;
}

bool mwi_bmp_has_palette(mwi_slice bytes) {
    return count_bits(bytes) < 16;
}

/* Sets `count` pixels from packed indices. `period` is the number of bytes after which they repeat.
 */
static void put_indices(const bitmap *b, size_t x, size_t y, size_t count, const uint8_t *indices,
                        size_t period) {
    const mwi_pixels *pixels = b->pixels;
    const size_t row = b->from_top ? y : pixels->height - 1 - y;
    for (size_t i = 0; i < count && x + i < pixels->width; i++) {
        const size_t bit = i * b->bits;
        const unsigned byte = indices[bit / 8 % period];
        const unsigned index = byte >> (8 - b->bits - bit % 8) & ((1U << b->bits) - 1);
        memcpy(pixels->rgba[row * pixels->width + x + i], b->palette[index], 4);
    }
}

/* Pixels that the runs skip have the first colour. */
static bool read_runs(const bitmap *b, mwi_slice data) {
    for (size_t i = 0; i < mwi_pixel_count(b->pixels); i++) {
        memcpy(b->pixels->rgba[i], b->palette[0], 4);
    }
    size_t x = 0;
    size_t y = 0;
    for (size_t at = 0; y < b->pixels->height && at + 2 <= data.size;) {
        const uint8_t *code = data.data + at;
        const size_t literal_size = mwi_round_up(((size_t)code[1] * b->bits + 7) / 8, 2);
        at += 2 + (code[0] > 0 || code[1] < 2 ? 0 : code[1] == 2 ? 2 : literal_size);
        if (at > data.size || (code[0] == 0 && code[1] == 1)) {
            return at <= data.size;
        }
        if (code[0] > 0) {
            put_indices(b, x, y, code[0], code + 1, 1);
            x += code[0];
        } else if (code[1] > 2) {
            put_indices(b, x, y, code[1], code + 2, SIZE_MAX);
            x += code[1];
        } else {
            x = code[1] == 0 ? 0 : x + code[2];
            y += code[1] == 0 ? 1 : code[3];
        }
    }
    return y >= b->pixels->height;
}

const char *mwi_decode_indexed_bmp(mwi_slice bytes, const mwi_pixels *pixels) {
    const size_t start = mwi_load_u32(bytes.data + 10);
    const size_t header_size = mwi_load_u32(bytes.data + 14);
    const bool old = header_size == OLD_HEADER_SIZE;
    bitmap b = {pixels, .bits = count_bits(bytes), .from_top = !old && bytes.data[25] >= 128};
    if (start > bytes.size || b.bits == 0 || 8 % b.bits != 0) {
        return MWI_IMAGE_DAMAGED;
    }
    for (size_t i = 0; i < MWI_COUNT(b.palette); i++) {
        const size_t at = 14 + header_size + i * (old ? 3 : 4);
        for (size_t k = 0; k < 3 && at + 3 <= start; k++) {
            b.palette[i][k] = bytes.data[at + 2 - k];
        }
        b.palette[i][3] = UINT8_MAX;
    }
    const uint32_t compression = old ? 0 : mwi_load_u32(bytes.data + 30);
    if (compression == (b.bits == 8 ? RUNS_OF_8_BITS : RUNS_OF_4_BITS)) {
        return read_runs(&b, mwi_subslice(bytes, start, bytes.size - start)) ? NULL
                                                                             : MWI_IMAGE_DAMAGED;
    }
    if (compression != 0 || !mwi_image_is_complete(bytes.data, bytes.size)) {
        return MWI_IMAGE_DAMAGED;
    }
    const size_t stride = mwi_round_up((size_t)pixels->width * b.bits, 32) / 8;
    for (size_t y = 0; y < pixels->height; y++) {
        put_indices(&b, 0, y, pixels->width, bytes.data + start + y * stride, SIZE_MAX);
    }
    return NULL;
}
