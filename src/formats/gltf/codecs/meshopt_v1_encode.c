/* An encoder for version 1 of the attribute codec, from "Mode 0: attributes" of the
 * KHR_meshopt_compression specification. meshopt_v1.c describes the layout. Each channel takes the
 * kind of difference, and each plane and group the width, that packs into the fewest bytes. */
#include "base/bytes.h"
#include "formats/gltf/codecs/meshopt_v1.h"

enum {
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

/* SIZE_MAX if the width cannot hold the group. */
static size_t group_size(const uint8_t *group, unsigned width) {
    const uint8_t least_escaped = (uint8_t)(width > 0 ? (1U << width) - 1 : 1);
    size_t escaped = 0;
    for (size_t i = 0; i < MWI_V1_GROUP; i++) {
        escaped += group[i] >= least_escaped;
    }
    if (width == 0) {
        return escaped > 0 ? SIZE_MAX : 0;
    }
    return width == 8 ? MWI_V1_GROUP : MWI_V1_GROUP * width / 8 + escaped;
}

typedef struct plane_coding {
    unsigned control;
    size_t size;
    uint8_t choices[MOST_GROUPS];
} plane_coding;

static plane_coding choose_widths(const uint8_t *plane, size_t count, unsigned control) {
    const size_t groups = (count + MWI_V1_GROUP - 1) / MWI_V1_GROUP;
    plane_coding coding = {.control = control, .size = (groups + 3) / 4};
    for (size_t group = 0; group < groups; group++) {
        size_t least = SIZE_MAX;
        for (uint8_t choice = 0; choice < 4; choice++) {
            const size_t size =
                group_size(plane + group * MWI_V1_GROUP, mwi_v1_width(control, choice));
            if (size <= least) {
                least = size;
                coding.choices[group] = choice;
            }
        }
        coding.size += least;
    }
    return coding;
}

static plane_coding choose_coding(const uint8_t *plane, size_t count) {
    uint8_t any = 0;
    for (size_t i = 0; i < count; i++) {
        any |= plane[i];
    }
    if (any == 0) {
        return (plane_coding){.control = MWI_V1_PLANE_OF_ZEROS};
    }
    plane_coding best = {.control = MWI_V1_PLANE_OF_BYTES, .size = count};
    for (unsigned control = 0; control < 2; control++) {
        const plane_coding packed = choose_widths(plane, count, control);
        best = packed.size < best.size ? packed : best;
    }
    return best;
}

static uint8_t *write_group(uint8_t *out, const uint8_t *group, unsigned width) {
    const size_t packed_size = MWI_V1_GROUP * width / 8;
    if (width == 0 || width == 8) {
        memcpy(out, group, packed_size);
        return out + packed_size;
    }
    memset(out, 0, packed_size);
    uint8_t *end = out + packed_size;
    const unsigned all_ones = (1U << width) - 1;
    for (unsigned i = 0; i < MWI_V1_GROUP; i++) {
        const unsigned bit = i * width % 8;
        const unsigned value = group[i] < all_ones ? group[i] : all_ones;
        out[i * width / 8] |= (uint8_t)(value << (width == 1 ? bit : 8 - width - bit));
        if (value == all_ones) {
            *end++ = group[i];
        }
    }
    return end;
}

static void write_plane(uint8_t *out, const uint8_t *plane, size_t count,
                        const plane_coding *coding) {
    if (coding->control >= MWI_V1_PLANE_OF_ZEROS) {
        memcpy(out, plane, coding->size);
        return;
    }
    const size_t groups = (count + MWI_V1_GROUP - 1) / MWI_V1_GROUP;
    uint8_t *choices = memset(out, 0, (groups + 3) / 4);
    out += (groups + 3) / 4;
    for (size_t group = 0; group < groups; group++) {
        const unsigned choice = coding->choices[group];
        choices[group / 4] |= (uint8_t)(choice << 2 * (group % 4));
        out = write_group(out, plane + group * MWI_V1_GROUP, mwi_v1_width(coding->control, choice));
    }
}

static size_t size_in_mode(const mwi_meshopt_stream *stream, size_t channel, uint8_t mode) {
    const size_t block = mwi_v1_block_length(stream->stride);
    const size_t step = (stream->count / block / TRIED_BLOCKS + 1) * block;
    size_t size = 0;
    for (size_t first = 0; first < stream->count; first += step) {
        channel_planes planes;
        const size_t count = find_planes(stream, first, channel, mode, planes);
        for (size_t k = 0; k < 4; k++) {
            size += choose_coding(planes[k], count).size;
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
        const size_t size = size_in_mode(stream, channel, modes[i]);
        if (size < least) {
            least = size;
            best = modes[i];
        }
    }
    return best;
}

static uint8_t *write_block(uint8_t *out, const mwi_meshopt_stream *stream, size_t first,
                            const uint8_t *modes) {
    const size_t channels = stream->stride / 4;
    uint8_t *controls = memset(out, 0, channels);
    out += channels;
    for (size_t channel = 0; channel < channels; channel++) {
        channel_planes planes;
        const size_t count = find_planes(stream, first, channel, modes[channel], planes);
        for (size_t k = 0; k < 4; k++) {
            const plane_coding coding = choose_coding(planes[k], count);
            controls[channel] |= (uint8_t)(coding.control << 2 * k);
            write_plane(out, planes[k], count, &coding);
            out += coding.size;
        }
    }
    return out;
}

mwi_blob *mwi_meshopt_encode_attributes_v1(mwi_job *job, const mwi_meshopt_stream *stream) {
    const size_t channels = stream->stride / 4;
    const size_t block = mwi_v1_block_length(stream->stride);
    const size_t tail = stream->stride + channels;
    const size_t padded_tail = mwi_max(tail, MWI_V1_SMALLEST_TAIL);

    /* No plane is larger than its bytes. */
    const size_t most = stream->count * stream->stride + (stream->count / block + 1) * channels;
    mwi_blob *blob = mwi_blob_create(job, 1 + most + padded_tail, 1);
    if (blob == NULL) {
        return NULL;
    }
    uint8_t modes[MOST_CHANNELS] = {0};
    for (size_t channel = 0; channel < channels; channel++) {
        modes[channel] = choose_mode(stream, channel);
    }
    uint8_t *out = blob->data;
    *out++ = MWI_V1_HEADER;
    for (size_t first = 0; first < stream->count; first += block) {
        out = write_block(out, stream, first, modes);
    }
    memset(out, 0, padded_tail);
    out += padded_tail;
    memcpy(out - tail, stream->bytes.data, stream->stride);
    memcpy(out - channels, modes, channels);
    blob->size = (size_t)(out - blob->data);
    return blob;
}
