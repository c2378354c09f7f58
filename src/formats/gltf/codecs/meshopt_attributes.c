/* An encoder for both versions of "Mode 0: attributes" of the KHR_meshopt_compression
 * specification, of which the EXT extension has version 0. meshopt_v1.c describes the layout.
 * meshoptimizer's encoder seeks the fewest bytes, and this one the fewest after gzip. */
#include "base/bytes.h"
#include "formats/gltf/codecs/meshopt_v1.h"

#include <limits.h>

enum {
    V0_HEADER = 0xa0,
    V0_SMALLEST_TAIL = 32,
    V0_WIDTHS = 2,

    /* A value that is too wide for its group takes one more byte, which gzip cannot shorten as it
     * does packed ones. Counting it twice makes files 3% larger, and downloads 2% smaller. */
    ESCAPE_COST = 2,
    BYTES_COST = 14, /* of a group of whole bytes, which gzip shortens best */

    MOST_CHANNELS = 64,
    MOST_GROUPS = MWI_V1_LARGEST_BLOCK / MWI_V1_GROUP,
    TRIED_BLOCKS = 32 /* for choosing a channel's mode */
};

typedef uint8_t channel_planes[4][MWI_V1_LARGEST_BLOCK];

/* Subtracts each lane of a word, with no borrow between lanes, and zigzag codes the result. */
static uint32_t subtract_in_lanes(uint32_t previous, uint32_t value, uint32_t low_bits,
                                  unsigned width) {
    const uint32_t top_bits = low_bits << (width - 1);
    const uint32_t difference =
        ((value | top_bits) - (previous & ~top_bits)) ^ ((value ^ ~previous) & top_bits);
    const uint32_t signs = difference >> (width - 1) & low_bits;
    return (difference & ~top_bits) << 1 ^ signs * ((1U << width) - 1);
}

static uint32_t take_difference(uint8_t mode, uint32_t previous, uint32_t value) {
    if (mode == MWI_V1_BYTE_DIFFERENCES) {
        return subtract_in_lanes(previous, value, 0x01010101, 8);
    }
    if (mode == MWI_V1_SHORT_DIFFERENCES) {
        return subtract_in_lanes(previous, value, 0x00010001, 16);
    }
    const unsigned turn = mode >> 4;
    return (previous ^ value) << turn | (previous ^ value) >> (32 - turn) % 32;
}

/* Fills the planes of the block that starts at `first`, padded with zeros. Returns its length. */
static size_t find_planes(const mwi_meshopt_stream *stream, size_t first, size_t channel,
                          uint8_t mode, channel_planes planes) {
    const size_t count = mwi_min(mwi_v1_block_length(stream->stride), stream->count - first);
    const uint8_t *at = stream->bytes.data + first * stream->stride + 4 * channel;
    uint32_t previous = mwi_load_u32(first > 0 ? at - stream->stride : at);
    memset(planes, 0, sizeof(channel_planes));
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = mwi_load_u32(at + i * stream->stride);
        const uint32_t coded = take_difference(mode, previous, value);
        for (size_t k = 0; k < 4; k++) {
            planes[k][i] = (uint8_t)(coded >> 8 * k);
        }
        previous = value;
    }
    return count;
}

/* How many of a group's bytes are at least `least`, which is at most 128. */
static unsigned count_at_least(const uint8_t *group, unsigned least) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t words[2];
    memcpy(words, group, sizeof words);
    for (size_t i = 0; i < 2; i++) {
        words[i] = (((words[i] | ones << 7) - ones * least) | words[i]) >> 7 & ones;
    }
    return (unsigned)((words[0] + words[1]) * ones >> 56);
}

/* In bytes, or UINT_MAX if the width cannot hold the group. */
static inline unsigned group_cost(const uint8_t *group, unsigned width) {
    if (width == 0) {
        return count_at_least(group, 1) > 0 ? UINT_MAX : 0;
    }
    return width == 8
               ? BYTES_COST
               : MWI_V1_GROUP * width / 8 + ESCAPE_COST * count_at_least(group, (1U << width) - 1);
}

/* The widths that a group may choose from: under controls 0 and 1, and in version 0. */
static const uint8_t width_sets[3][4] = {{0, 1, 2, 4}, {1, 2, 4, 8}, {0, 2, 4, 8}};

typedef struct plane_coding {
    unsigned control;
    const uint8_t *widths; /* NULL unless it is packed in groups */
    size_t cost;
    uint8_t choices[MOST_GROUPS];
} plane_coding;

static inline plane_coding choose_widths(const uint8_t *plane, size_t count, unsigned set) {
    const size_t groups = (count + MWI_V1_GROUP - 1) / MWI_V1_GROUP;
    plane_coding coding = {.control = set, .widths = width_sets[set], .cost = (groups + 3) / 4};
    for (size_t group = 0; group < groups; group++) {
        unsigned least = UINT_MAX;
        for (uint8_t choice = 0; choice < 4; choice++) {
            const unsigned cost = group_cost(plane + group * MWI_V1_GROUP, width_sets[set][choice]);
            coding.choices[group] = cost < least ? choice : coding.choices[group];
            least = cost < least ? cost : least;
        }
        coding.cost += least;
    }
    return coding;
}

/* For version 0. Only groups of zeros, or of carries into a high byte, are packed. */
static plane_coding as_whole_bytes(const uint8_t *plane, size_t count) {
    plane_coding coding = {.widths = width_sets[V0_WIDTHS]};
    for (size_t group = 0; group * MWI_V1_GROUP < count; group++) {
        const uint8_t *values = plane + group * MWI_V1_GROUP;
        coding.choices[group] = count_at_least(values, 3) > 0 ? 3 : count_at_least(values, 1) > 0;
    }
    return coding;
}

/* For version 1. */
static plane_coding choose_coding(const uint8_t *plane, size_t count) {
    uint8_t any = 0;
    for (size_t i = 0; i < count; i++) {
        any |= plane[i];
    }
    if (any == 0) {
        return (plane_coding){.control = MWI_V1_PLANE_OF_ZEROS};
    }
    plane_coding best = {.control = MWI_V1_PLANE_OF_BYTES,
                         .cost = count * BYTES_COST / MWI_V1_GROUP};
    for (unsigned control = 0; control < 2; control++) {
        const plane_coding packed = choose_widths(plane, count, control);
        best = packed.cost < best.cost ? packed : best;
    }
    return best;
}

/* May write one byte past the end that it returns. */
static inline uint8_t *pack_group(uint8_t *out, const uint8_t *group, unsigned width) {
    const unsigned all_ones = (1U << width) - 1;
    uint8_t *end = out + MWI_V1_GROUP * width / 8;
    for (unsigned byte = 0; byte < MWI_V1_GROUP * width / 8; byte++) {
        unsigned packed = 0;
        for (unsigned bit = 0; bit < 8; bit += width) {
            const uint8_t value = *group++;
            packed |= (value < all_ones ? value : all_ones) << (width == 1 ? bit : 8 - width - bit);
            *end = value;
            end += value >= all_ones;
        }
        out[byte] = (uint8_t)packed;
    }
    return end;
}

/* Constant widths let the compiler unroll the loops. */
static uint8_t *write_group(uint8_t *out, const uint8_t *group, unsigned width) {
    switch (width) {
    case 0:
        return out;
    case 1:
        return pack_group(out, group, 1);
    case 2:
        return pack_group(out, group, 2);
    case 4:
        return pack_group(out, group, 4);
    default:
        memcpy(out, group, MWI_V1_GROUP);
        return out + MWI_V1_GROUP;
    }
}

static uint8_t *write_plane(uint8_t *out, const uint8_t *plane, size_t count,
                            const plane_coding *coding) {
    if (coding->widths == NULL) {
        const size_t size = coding->control == MWI_V1_PLANE_OF_BYTES ? count : 0;
        memcpy(out, plane, size);
        return out + size;
    }
    const size_t groups = (count + MWI_V1_GROUP - 1) / MWI_V1_GROUP;
    uint8_t *choices = memset(out, 0, (groups + 3) / 4);
    out += (groups + 3) / 4;
    for (size_t group = 0; group < groups; group++) {
        const unsigned choice = coding->choices[group];
        choices[group / 4] |= (uint8_t)(choice << 2 * (group % 4));
        out = write_group(out, plane + group * MWI_V1_GROUP, coding->widths[choice]);
    }
    return out;
}

static size_t cost_in_mode(const mwi_meshopt_stream *stream, size_t channel, uint8_t mode) {
    const size_t block = mwi_v1_block_length(stream->stride);
    const size_t step = (stream->count / block / TRIED_BLOCKS + 1) * block;
    size_t size = 0;
    for (size_t first = 0; first < stream->count; first += step) {
        channel_planes planes;
        const size_t count = find_planes(stream, first, channel, mode, planes);
        for (size_t k = 0; k < 4; k++) {
            size += choose_coding(planes[k], count).cost;
        }
    }
    return size;
}

/* A turn of one bit puts a float's exponent in a byte of its own. */
static uint8_t choose_mode(const mwi_meshopt_stream *stream, size_t channel) {
    static const uint8_t modes[] = {MWI_V1_BYTE_DIFFERENCES, MWI_V1_SHORT_DIFFERENCES,
                                    MWI_V1_ROTATED_XOR | 1 << 4};
    uint8_t best = modes[0];
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < MWI_COUNT(modes); i++) {
        const size_t size = cost_in_mode(stream, channel, modes[i]);
        if (size < least) {
            least = size;
            best = modes[i];
        }
    }
    return best;
}

static uint8_t *write_block(uint8_t *out, const mwi_meshopt_stream *stream, size_t first,
                            const uint8_t *modes, unsigned version) {
    const size_t channels = stream->stride / 4;
    uint8_t *controls = memset(out, 0, version * channels);
    out += version * channels;
    for (size_t channel = 0; channel < channels; channel++) {
        channel_planes planes;
        const size_t count = find_planes(stream, first, channel, modes[channel], planes);
        for (size_t k = 0; k < 4; k++) {
            const plane_coding coding = version == 1 ? choose_coding(planes[k], count)
                                        : stream->whole_bytes
                                            ? as_whole_bytes(planes[k], count)
                                            : choose_widths(planes[k], count, V0_WIDTHS);
            if (version == 1) {
                controls[channel] |= (uint8_t)(coding.control << 2 * k);
            }
            out = write_plane(out, planes[k], count, &coding);
        }
    }
    return out;
}

mwi_blob *mwi_meshopt_encode_attributes(mwi_job *job, const mwi_meshopt_stream *stream,
                                        unsigned version) {
    const size_t mode_count = version * stream->stride / 4;
    const size_t block = mwi_v1_block_length(stream->stride);
    const size_t tail = stream->stride + mode_count;
    const size_t padded_tail =
        mwi_max(tail, version == 0 ? V0_SMALLEST_TAIL : MWI_V1_SMALLEST_TAIL);

    /* No plane is larger than its whole groups as bytes, with their choices and its control. */
    const size_t blocks = stream->count / block + 1;
    const size_t most_per_byte = stream->count + MWI_V1_GROUP + blocks * (MOST_GROUPS / 4 + 1);
    mwi_blob *blob = mwi_blob_create(job, 1 + most_per_byte * stream->stride + padded_tail, 1);
    if (blob == NULL) {
        return NULL;
    }
    uint8_t modes[MOST_CHANNELS] = {MWI_V1_BYTE_DIFFERENCES};
    for (size_t channel = 0; channel < mode_count; channel++) {
        modes[channel] = choose_mode(stream, channel);
    }
    uint8_t *out = blob->data;
    *out++ = version == 0 ? V0_HEADER : MWI_V1_HEADER;
    for (size_t first = 0; first < stream->count; first += block) {
        out = write_block(out, stream, first, modes, version);
    }
    memset(out, 0, padded_tail);
    out += padded_tail;
    if (stream->count > 0) {
        memcpy(out - tail, stream->bytes.data, stream->stride);
    }
    memcpy(out - mode_count, modes, mode_count);
    blob->size = (size_t)(out - blob->data);
    return blob;
}
