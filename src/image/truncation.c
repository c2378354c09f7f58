#include "image/truncation.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "image/probe.h"

static bool png_is_whole(const uint8_t *bytes, size_t size) {
    for (uint64_t at = 8; at + 12 <= size; at += UINT64_C(12) + mwi_load_big_u32(bytes + at)) {
        if (memcmp(bytes + at + 4, "IEND", 4) == 0) {
            return true;
        }
    }
    return false;
}

/* A thumbnail has an end marker too, but comes before the frame. */
static bool jpeg_is_whole(const uint8_t *bytes, size_t size) {
    const size_t frame = mwi_jpeg_find_frame(bytes, size);
    for (size_t at = size - 2; frame > 0 && at > frame + 9; at--) {
        if (bytes[at] == 0xff && bytes[at + 1] == 0xd9) {
            return true;
        }
    }
    return false;
}

static bool webp_is_whole(const uint8_t *bytes, size_t size) {
    return mwi_load_u32(bytes + 4) <= size - 8;
}

/* stb_image also skips as many bytes as the number of the palette's first entry. */
static bool tga_is_whole(const uint8_t *bytes, size_t size) {
    const uint64_t palette =
        mwi_load_u16(bytes + 3) + mwi_load_u16(bytes + 5) * ((bytes[7] + 7U) / 8);
    const uint64_t pixel_size = (bytes[16] + 7U) / 8;
    uint64_t left = (uint64_t)mwi_load_u16(bytes + 12) * mwi_load_u16(bytes + 14);
    uint64_t at = 18U + bytes[0] + (bytes[1] != 0 ? palette : 0);
    const bool has_runs = bytes[2] >= 8;
    while (has_runs && left > 0 && at < size) {
        const uint64_t count = mwi_min((bytes[at] & 127U) + 1, left);
        at += 1 + (bytes[at] >= 128 ? 1 : count) * pixel_size;
        left -= count;
    }
    return at + left * pixel_size <= size;
}

/* Some writers leave out the padding of the last row. */
static bool bmp_is_whole(const uint8_t *bytes, size_t size) {
    const mwi_image_facts facts = mwi_image_probe(bytes, size);
    const size_t bits_at = mwi_load_u32(bytes + 14) == 12 ? 24 : 28;
    if (size < bits_at + 2 || facts.height == 0) {
        return false;
    }
    const uint64_t row = ((uint64_t)facts.width * mwi_load_u16(bytes + bits_at) + 7) / 8;
    const uint64_t start = mwi_load_u32(bytes + 10);
    return row > 0 && start + row <= size &&
           (size - start - row) / mwi_round_up(row, 4) >= facts.height - 1;
}

static size_t gif_palette_size(uint8_t flags) {
    return flags >= 128 ? (size_t)3 << ((flags & 7) + 1) : 0;
}

/* Only the first frame is read. */
static bool gif_is_whole(const uint8_t *bytes, size_t size) {
    size_t at = size > 13 ? 13 + gif_palette_size(bytes[10]) : size;
    while (at + 10 < size) {
        const bool frame = bytes[at] == ',';
        at += frame ? 11 + gif_palette_size(bytes[at + 9]) : 2;
        while (at < size && bytes[at] != 0) {
            at += 1U + bytes[at];
        }
        if (frame) {
            return at < size;
        }
        at++;
    }
    return false;
}

bool mwi_image_is_whole(const uint8_t *bytes, size_t size) {
    static const struct {
        const char *ending;
        bool (*is_whole)(const uint8_t *bytes, size_t size);
    } kinds[] = {{"png", png_is_whole}, {"jpg", jpeg_is_whole}, {"webp", webp_is_whole},
                 {"tga", tga_is_whole}, {"bmp", bmp_is_whole},  {"gif", gif_is_whole}};
    const char *ending = mwi_image_ending(mwi_image_probe(bytes, size).mime_type);
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        if (strcmp(ending, kinds[i].ending) == 0) {
            return kinds[i].is_whole(bytes, size);
        }
    }
    return true;
}
