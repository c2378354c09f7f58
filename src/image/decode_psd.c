/* The merged image of a Photoshop document, PSD or PSB. stb_image reads only RGB, misreads
 * run-length encoded 16-bit data, and mistakes a saved alpha channel for transparency over
 * white. */
#include "image/decoders.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/sizes.h"

enum {
    MODE_GREY = 1,
    MODE_INDEXED = 2,
    MODE_RGB = 3,
    MODE_CMYK = 4,
    MODE_DUOTONE = 8, /* stored as grey */
    HEADER_SIZE = 26,
    VERSION_RESOURCE = 1057
};

typedef struct document {
    mwi_slice rest;
    bool cut_short;
    bool large; /* PSB, whose lengths are twice as wide */
    bool has_runs;
    size_t channel_count;
    size_t sample_size;
    mwi_slice row_sizes;
} document;

static mwi_slice take(mwi_slice *rest, uint64_t size, bool *cut_short) {
    *cut_short |= size > rest->size;
    const mwi_slice taken = mwi_subslice(*rest, 0, mwi_min(mwi_to_size(size), rest->size));
    *rest = mwi_subslice(*rest, taken.size, rest->size - taken.size);
    return taken;
}

static uint64_t take_number(mwi_slice *rest, size_t size, bool *cut_short) {
    const mwi_slice bytes = take(rest, size, cut_short);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        value = value << 8 | bytes.data[i];
    }
    return value;
}

static mwi_slice take_section(document *d, size_t length_size) {
    return take(&d->rest, take_number(&d->rest, length_size, &d->cut_short), &d->cut_short);
}

/* Without "Maximize Compatibility" the merged image is blank, and a resource says so. */
static bool has_merged_image(mwi_slice resources) {
    for (bool ended = false; !ended;) {
        take(&resources, 4, &ended);
        const uint64_t id = take_number(&resources, 2, &ended);
        take(&resources, take_number(&resources, 1, &ended) | 1, &ended);
        const uint64_t size = take_number(&resources, 4, &ended);
        const mwi_slice data = take(&resources, size + (size & 1), &ended);
        if (id == VERSION_RESOURCE && data.size > 4) {
            return data.data[4] != 0;
        }
    }
    return true;
}

/* A negative count of layers says that the first extra channel is the merged transparency. Layers
 * of 16 bits are kept further on, in a block of their own. */
static bool has_transparency(const document *d, mwi_slice layers) {
    const size_t length_size = d->large ? 8 : 4;
    bool ended = false;
    mwi_slice info = take(&layers, take_number(&layers, length_size, &ended), &ended);
    take(&layers, take_number(&layers, 4, &ended), &ended);
    while (info.size == 0 && layers.size >= 8) {
        const mwi_slice key = take(&layers, 8, &ended);
        const bool is_info = memcmp(key.data + 4, "Lr16", 4) == 0;
        const bool is_marker = memcmp(key.data + 4, "Mt16", 4) == 0;
        const uint64_t size = take_number(&layers, is_info || is_marker ? length_size : 4, &ended);
        const mwi_slice block = take(&layers, size + (0 - size) % 4, &ended);
        info = is_info ? block : info;
    }
    return info.size > 0 && info.data[0] >= 128;
}

/* Keeps the high byte of each sample. False unless the runs, in PackBits, fill the row. */
static bool read_row(document *d, uint8_t (*out)[4], size_t width, size_t channel) {
    const size_t size = width * d->sample_size;
    const uint64_t stored =
        d->has_runs ? take_number(&d->row_sizes, d->large ? 4 : 2, &d->cut_short) : size;
    mwi_slice row = take(&d->rest, stored, &d->cut_short);
    for (size_t at = 0; at < size && !d->cut_short;) {
        const size_t code = d->has_runs ? (size_t)take_number(&row, 1, &d->cut_short) : 0;
        const bool repeats = code > 128;
        const size_t count = !d->has_runs ? size : repeats ? 257 - code : (code + 1) % 129;
        const mwi_slice run = take(&row, repeats ? 1 : count, &d->cut_short);
        for (size_t i = 0; i < count && at < size && !d->cut_short; i++, at++) {
            if (at % d->sample_size == 0) {
                out[at / d->sample_size][channel] = run.data[repeats ? 0 : i];
            }
        }
    }
    return !d->cut_short;
}

static bool read_plane(document *d, const mwi_pixels *pixels, size_t channel) {
    bool read = true;
    for (size_t y = 0; read && y < pixels->height; y++) {
        read = read_row(d, pixels->rgba + y * pixels->width, pixels->width, channel);
    }
    return read;
}

static void convert_to_rgb(const mwi_pixels *pixels, unsigned mode, mwi_slice palette) {
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        uint8_t *pixel = pixels->rgba[i];
        if (mode == MODE_CMYK) {
            mwi_cmyk_to_rgba(pixel);
            continue;
        }
        const size_t value = pixel[0];
        for (size_t k = 0; mode != MODE_RGB && k < 3; k++) {
            pixel[k] = mode == MODE_INDEXED ? palette.data[256 * k + value] : (uint8_t)value;
        }
        pixel[3] = UINT8_MAX;
    }
}

/* Photoshop blends the merged image over white. Other writers do not, which shows in a pixel that
 * is darker than such a blend can be. */
static void remove_white_matte(const mwi_pixels *pixels) {
    const int rounding = 2;
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        for (size_t k = 0; k < 3; k++) {
            if (pixels->rgba[i][k] + pixels->rgba[i][3] + rounding < UINT8_MAX) {
                return;
            }
        }
    }
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        mwi_remove_matte(pixels->rgba[i], UINT8_MAX);
    }
}

static bool read_planes(document *d, const mwi_pixels *pixels, unsigned mode, mwi_slice palette,
                        bool transparent) {
    const size_t color_count = mode == MODE_CMYK ? 4 : mode == MODE_RGB ? 3 : 1;
    bool read = d->channel_count >= color_count && (mode != MODE_INDEXED || palette.size >= 768);
    for (size_t channel = 0; read && channel < color_count; channel++) {
        read = read_plane(d, pixels, channel);
    }
    if (read) {
        convert_to_rgb(pixels, mode, palette);
    }
    if (read && d->channel_count > color_count) {
        read = read_plane(d, pixels, 3);
        if (read && transparent) {
            remove_white_matte(pixels);
        }
    }
    return read;
}

const char *mwi_decode_psd(mwi_slice bytes, const mwi_pixels *pixels) {
    const unsigned depth = mwi_load_big_u16(bytes.data + 22);
    const unsigned mode = mwi_load_big_u16(bytes.data + 24);
    document d = {.rest = mwi_subslice(bytes, HEADER_SIZE, bytes.size - HEADER_SIZE),
                  .large = mwi_load_big_u16(bytes.data + 4) == 2,
                  .channel_count = mwi_load_big_u16(bytes.data + 12),
                  .sample_size = depth / 8};
    const mwi_slice palette = take_section(&d, 4);
    const mwi_slice resources = take_section(&d, 4);
    const mwi_slice layers = take_section(&d, d.large ? 8 : 4);
    const uint64_t compression = take_number(&d.rest, 2, &d.cut_short);
    if (d.cut_short) {
        return MWI_IMAGE_DAMAGED;
    }
    const bool known_mode = (mode >= MODE_GREY && mode <= MODE_CMYK) || mode == MODE_DUOTONE;
    if ((depth != 8 && depth != 16) || !known_mode || compression > 1) {
        return "it is a PSD whose depth, colours or compression cannot be read" MWI_IMAGE_REMEDY;
    }
    if (!has_merged_image(resources)) {
        return "it is a PSD with no merged image: save it with Maximize Compatibility, or as a PNG";
    }
    d.has_runs = compression == 1;
    const uint64_t rows = d.has_runs ? (uint64_t)d.channel_count * pixels->height : 0;
    d.row_sizes = take(&d.rest, rows * (d.large ? 4 : 2), &d.cut_short);
    return read_planes(&d, pixels, mode, palette, has_transparency(&d, layers)) ? NULL
                                                                                : MWI_IMAGE_DAMAGED;
}
