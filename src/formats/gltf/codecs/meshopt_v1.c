/* Version 1 of the attribute codec, and the colour filter, from the appendices of the
 * KHR_meshopt_compression specification.
 *
 * A block of elements is stored as one plane of differences for each byte of the element. A plane
 * is groups of 16, each packed to its own width. Four planes make a channel, which has its own way
 * of taking differences. */
#include "formats/gltf/codecs/meshopt_v1.h"

#include "base/bytes.h"

typedef struct cursor {
    const uint8_t *at;
    const uint8_t *end;
} cursor;

static const uint8_t *take(cursor *in, size_t size) {
    if ((size_t)(in->end - in->at) < size) {
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static unsigned two_bits(const uint8_t *packed, size_t index) {
    return (unsigned)packed[index / 4] >> (2 * (index % 4)) & 3U;
}

static bool take_bytes(cursor *in, size_t count, uint8_t *out) {
    const uint8_t *bytes = take(in, count);
    return bytes != NULL && memcpy(out, bytes, count) != NULL;
}

/* A value of all ones stands for a whole byte that follows the packed ones. */
static bool read_group(cursor *in, unsigned width, uint8_t *out) {
    if (width == 0) {
        memset(out, 0, MWI_V1_GROUP);
        return true;
    }
    if (width == 8) {
        return take_bytes(in, MWI_V1_GROUP, out);
    }
    const uint8_t *packed = take(in, MWI_V1_GROUP * width / 8);
    const unsigned all_ones = (1U << width) - 1;
    for (unsigned i = 0; packed != NULL && i < MWI_V1_GROUP; i++) {
        const unsigned bit = i * width % 8;
        const unsigned shift = width == 1 ? bit : 8 - width - bit;
        out[i] = (uint8_t)((unsigned)packed[i * width / 8] >> shift & all_ones);
        if (out[i] == all_ones && !take_bytes(in, 1, &out[i])) {
            return false;
        }
    }
    return packed != NULL;
}

static bool read_plane(cursor *in, unsigned control, size_t count, uint8_t *out) {
    static const uint8_t widths[] = {0, 1, 2, 4, 8};
    if (control == MWI_V1_PLANE_OF_ZEROS) {
        memset(out, 0, count);
        return true;
    }
    if (control == MWI_V1_PLANE_OF_BYTES) {
        return take_bytes(in, count, out);
    }
    const size_t groups = (count + MWI_V1_GROUP - 1) / MWI_V1_GROUP;
    const uint8_t *choices = take(in, (groups + 3) / 4);
    for (size_t group = 0; choices != NULL && group < groups; group++) {
        if (!read_group(in, widths[control + two_bits(choices, group)],
                        out + group * MWI_V1_GROUP)) {
            return false;
        }
    }
    return choices != NULL;
}

/* Undoes the zigzag coding of each lane of a word and adds it, with no carry between lanes. */
static uint32_t add_in_lanes(uint32_t previous, uint32_t coded, uint32_t low_bits, unsigned width) {
    const uint32_t top_bits = low_bits << (width - 1);
    const uint32_t difference = (coded >> 1 & ~top_bits) ^ (coded & low_bits) * ((1U << width) - 1);
    return ((previous & ~top_bits) + (difference & ~top_bits)) ^
           ((previous ^ difference) & top_bits);
}

static uint32_t undo_difference(uint8_t mode, uint32_t previous, uint32_t coded) {
    if (mode == MWI_V1_BYTE_DIFFERENCES) {
        return add_in_lanes(previous, coded, 0x01010101, 8);
    }
    if (mode == MWI_V1_SHORT_DIFFERENCES) {
        return add_in_lanes(previous, coded, 0x00010001, 16);
    }
    const unsigned turn = mode >> 4;
    return previous ^ (coded >> turn | coded << (32 - turn) % 32);
}

/* `before` is the element that precedes the block. */
static bool read_block(cursor *in, const uint8_t *modes, const uint8_t *before, size_t count,
                       size_t stride, uint8_t *out) {
    const uint8_t *controls = take(in, stride / 4);
    for (size_t channel = 0; controls != NULL && channel < stride / 4; channel++) {
        uint8_t planes[4][MWI_V1_LARGEST_BLOCK];
        for (size_t k = 0; k < 4; k++) {
            if (!read_plane(in, two_bits(controls, 4 * channel + k), count, planes[k])) {
                return false;
            }
        }
        uint32_t value = mwi_load_u32(before + 4 * channel);
        for (size_t i = 0; i < count; i++) {
            const uint8_t coded[4] = {planes[0][i], planes[1][i], planes[2][i], planes[3][i]};
            value = undo_difference(modes[channel], value, mwi_load_u32(coded));
            memcpy(out + i * stride + 4 * channel, &value, sizeof value);
        }
    }
    return controls != NULL;
}

bool mwi_meshopt_decode_attributes_v1(const mwi_meshopt_stream *stream, uint8_t *out) {
    const size_t stride = stream->stride;
    const size_t tail = stride + stride / 4;
    const size_t padded_tail = mwi_max(tail, MWI_V1_SMALLEST_TAIL);
    if (stream->bytes.size <= padded_tail) {
        return false;
    }
    const uint8_t *end = stream->bytes.data + stream->bytes.size;
    const uint8_t *before = end - tail;
    const uint8_t *modes = before + stride;
    for (size_t channel = 0; channel < stride / 4; channel++) {
        if (modes[channel] > MWI_V1_SHORT_DIFFERENCES &&
            (modes[channel] & 15) != MWI_V1_ROTATED_XOR) {
            return false;
        }
    }
    cursor in = {stream->bytes.data + 1, end - padded_tail};
    const size_t block = mwi_v1_block_length(stride);
    for (size_t first = 0; first < stream->count; first += block) {
        const size_t count = mwi_min(block, stream->count - first);
        if (!read_block(&in, modes, before, count, stride, out + first * stride)) {
            return false;
        }
        before = out + (first + count - 1) * stride;
    }
    return in.at == in.end;
}

/* The highest set bit of alpha marks how many bits the other three have. */
static void decode_color(const int32_t in[4], int32_t full, int32_t out[4]) {
    int32_t range = 1;
    while (range < in[3]) {
        range = 2 * range + 1;
    }
    const int32_t alpha = in[3] & range / 2;
    const int32_t rgba[4] = {in[0] + in[1] - in[2], in[0] + in[2], in[0] - in[1] - in[2],
                             2 * alpha + alpha % 2};
    for (size_t k = 0; k < 4; k++) {
        out[k] = (int32_t)(((int64_t)rgba[k] * full * 2 + range) / ((int64_t)2 * range));
    }
}

void mwi_meshopt_decode_colors(uint8_t *colors, size_t count, size_t stride) {
    const size_t size = stride / 4;
    const int32_t full = size == 1 ? UINT8_MAX : UINT16_MAX;
    for (size_t i = 0; i < count; i++, colors += stride) {
        int32_t coded[4];
        int32_t decoded[4];
        for (size_t k = 0; k < 4; k++) {
            coded[k] = size == 1 ? colors[k] : mwi_load_u16(colors + 2 * k);
            const bool chroma = k == 1 || k == 2;
            coded[k] -= chroma && coded[k] > full / 2 ? full + 1 : 0;
        }
        decode_color(coded, full, decoded);
        for (size_t k = 0; k < 4; k++) {
            memcpy(colors + k * size, &decoded[k], size);
        }
    }
}
