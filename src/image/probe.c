#include "image/probe.h"

#include "base/bytes.h"
#include "base/text.h"
#include "image/tiff_tags.h"

typedef struct image_kind {
    const char *mime_type;
    const char *ending;
    size_t mark_offset;
    const char *mark;
    size_t header_size; /* how much `measure` may read without checking */
    void (*measure)(const uint8_t *bytes, size_t size, mwi_image_facts *facts);
} image_kind;

static void measure_png(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    facts->width = mwi_load_big_u32(bytes + 16);
    facts->height = mwi_load_big_u32(bytes + 20);
}

static bool is_frame_marker(uint8_t marker) {
    return (marker & 0xf0) == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

size_t mwi_jpeg_find_frame(const uint8_t *bytes, size_t size) {
    for (size_t at = 2; at + 9 <= size;) {
        const uint8_t marker = bytes[at + 1];
        if (bytes[at] != 0xff || marker == 0xff || marker == 0) {
            at++;
        } else if (is_frame_marker(marker)) {
            return at;
        } else {
            at += 2U + mwi_load_big_u16(bytes + at + 2);
        }
    }
    return 0;
}

static void measure_jpeg(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    const size_t frame = mwi_jpeg_find_frame(bytes, size);
    if (frame > 0) {
        facts->height = mwi_load_big_u16(bytes + frame + 5);
        facts->width = mwi_load_big_u16(bytes + frame + 7);
    }
}

static void measure_webp(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    if (bytes[15] == 'X') {
        facts->width = (mwi_load_u32(bytes + 23) >> 8) + 1;
        facts->height = (mwi_load_u32(bytes + 26) >> 8) + 1;
    } else if (bytes[15] == 'L') {
        facts->width = (mwi_load_u32(bytes + 21) & 0x3fff) + 1;
        facts->height = (mwi_load_u32(bytes + 21) >> 14 & 0x3fff) + 1;
    } else {
        facts->width = mwi_load_u16(bytes + 26) & 0x3fffU;
        facts->height = mwi_load_u16(bytes + 28) & 0x3fffU;
    }
}

static void measure_ktx2(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    facts->width = mwi_load_u32(bytes + 20);
    facts->height = mwi_load_u32(bytes + 24);
}

/* The first "image spatial extents" property is the main image's in files from common encoders. */
static void measure_avif(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    for (size_t at = 0; at + 16 <= mwi_min(size, 4096); at++) {
        if (memcmp(bytes + at, "ispe", 4) == 0) {
            facts->width = mwi_load_big_u32(bytes + at + 8);
            facts->height = mwi_load_big_u32(bytes + at + 12);
            return;
        }
    }
}

static void measure_dds(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    facts->height = mwi_load_u32(bytes + 12);
    facts->width = mwi_load_u32(bytes + 16);
}

static void measure_psd(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    facts->height = mwi_load_big_u32(bytes + 14);
    facts->width = mwi_load_big_u32(bytes + 18);
}

static void measure_tiff(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    facts->mime_type = mwi_tiff_has_header(bytes, size) ? facts->mime_type : NULL;
    facts->height = mwi_tiff_tag(bytes, size, MWI_TIFF_HEIGHT);
    facts->width = facts->height > 0 ? mwi_tiff_tag(bytes, size, MWI_TIFF_WIDTH) : 0;
    facts->height = facts->width > 0 ? facts->height : 0;
}

static void measure_gif(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    facts->width = mwi_load_u16(bytes + 6);
    facts->height = mwi_load_u16(bytes + 8);
}

static void measure_bmp(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    const uint32_t header = mwi_load_u32(bytes + 14);
    const uint32_t rows = mwi_load_u32(bytes + 22); /* negative when they run from the top */
    if (header == 12) {
        *facts =
            (mwi_image_facts){facts->mime_type, mwi_load_u16(bytes + 18), mwi_load_u16(bytes + 20)};
    } else if (header >= 40 && header <= 124) {
        *facts = (mwi_image_facts){facts->mime_type, mwi_load_u32(bytes + 18),
                                   rows >> 31 != 0 ? 0 - rows : rows};
    }
}

/* TGA has no signature, so it is known by a header whose fields all make sense. */
static void measure_tga(const uint8_t *bytes, size_t size, mwi_image_facts *facts) {
    (void)size;
    const unsigned kind = bytes[2] & ~8U;
    const unsigned bits = bytes[16];
    const bool sound = kind >= 1 && kind <= 3 && bytes[1] == (kind == 1) && bytes[17] < 64 &&
                       (bits == 15 || (bits % 8 == 0 && bits >= 8 && bits <= 32));
    facts->mime_type = sound ? facts->mime_type : NULL;
    facts->width = sound ? mwi_load_u16(bytes + 12) : 0;
    facts->height = sound ? mwi_load_u16(bytes + 14) : 0;
}

static const image_kind kinds[] = {
    {MWI_PNG, "png", 0, "\x89PNG\r\n\x1a\n", 24, measure_png},
    {MWI_JPEG, "jpg", 0, "\xff\xd8\xff", 3, measure_jpeg},
    {MWI_WEBP, "webp", 8, "WEBPVP8", 30, measure_webp},
    {MWI_KTX2, "ktx2", 0, "\xabKTX 20\xbb", 28, measure_ktx2},
    {MWI_AVIF, "avif", 4, "ftypavif", 12, measure_avif},
    {"image/vnd-ms.dds", "dds", 0, "DDS |", 20, measure_dds},
    {"image/vnd.adobe.photoshop", "psd", 0, "8BPS", 26, measure_psd},
    {"image/tiff", "tif", 0, "", 8, measure_tiff},
    {"image/gif", "gif", 0, "GIF8", 10, measure_gif},
    {"image/bmp", "bmp", 0, "BM", 26, measure_bmp},
    {"image/x-tga", "tga", 0, "", 19, measure_tga},
};

mwi_image_facts mwi_image_probe(const uint8_t *bytes, size_t size) {
    mwi_image_facts facts = {0};
    for (size_t i = 0; i < MWI_COUNT(kinds) && facts.mime_type == NULL; i++) {
        const image_kind *kind = &kinds[i];
        if (size >= kind->header_size &&
            memcmp(bytes + kind->mark_offset, kind->mark, strlen(kind->mark)) == 0) {
            facts.mime_type = kind->mime_type;
            kind->measure(bytes, size, &facts);
        }
    }
    return facts;
}

bool mwi_image_is_lossless(const uint8_t *bytes, size_t size) {
    const char *type = mwi_image_probe(bytes, size).mime_type;
    const bool webp = mwi_same_string(type, MWI_WEBP);
    for (size_t at = 12; webp && at + 8 <= size;
         at += 8 + mwi_round_up(mwi_load_u32(bytes + at + 4), 2)) {
        if (memcmp(bytes + at, "VP8L", 4) == 0) {
            return true;
        }
    }
    return mwi_same_string(type, MWI_PNG);
}

bool mwi_image_is_deep(const uint8_t *bytes, size_t size) {
    const size_t depth_offset = 24;
    return size > depth_offset && bytes[depth_offset] == 16 &&
           mwi_same_string(mwi_image_probe(bytes, size).mime_type, MWI_PNG);
}

/* Browsers know Huffman coding of 8 bits, and glTF asks for JFIF, which has no CMYK. */
static bool is_plain_jpeg(const uint8_t *bytes, size_t size) {
    const size_t frame = mwi_jpeg_find_frame(bytes, size);
    return frame + 9 < size && bytes[frame + 1] <= 0xc2 && bytes[frame + 4] == 8 &&
           bytes[frame + 9] != 4;
}

bool mwi_is_gltf_image_type(const char *mime_type) {
    static const char *const types[] = {MWI_PNG, MWI_JPEG, MWI_WEBP, MWI_AVIF, MWI_KTX2};
    bool found = false;
    for (size_t i = 0; i < MWI_COUNT(types); i++) {
        found |= mwi_same_string(mime_type, types[i]);
    }
    return found;
}

bool mwi_image_suits_gltf(const uint8_t *bytes, size_t size) {
    const mwi_image_facts facts = mwi_image_probe(bytes, size);
    return facts.width > 0 && mwi_is_gltf_image_type(facts.mime_type) &&
           (!mwi_same_string(facts.mime_type, MWI_JPEG) || is_plain_jpeg(bytes, size));
}

const char *mwi_image_ending(const char *mime_type) {
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        if (mwi_same_string(mime_type, kinds[i].mime_type)) {
            return kinds[i].ending;
        }
    }
    return "bin";
}
