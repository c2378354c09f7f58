/* Reads TIFF tags, which EXIF uses too, and strips EXIF orientation from image files. */
#include "image/exif.h"

#include "base/bytes.h"
#include "base/sizes.h"
#include "base/text.h"
#include "image/kinds.h"

#include <string.h>

enum {
    TYPE_SHORT = 3,
    TYPE_LONG8 = 16
};

/* In the file's byte order, or 0 past its end. */
static uint64_t read_number(const uint8_t *bytes, size_t size, uint64_t at, size_t length) {
    uint64_t value = 0;
    for (size_t i = 0; at < size && length <= size - at && i < length; i++) {
        value = value << 8 | bytes[at + (bytes[0] == 'M' ? i : length - 1 - i)];
    }
    return value;
}

bool mwi_tiff_has_header(const uint8_t *bytes, size_t size) {
    if (size < 8 || (memcmp(bytes, "II", 2) != 0 && memcmp(bytes, "MM", 2) != 0)) {
        return false;
    }
    const uint64_t version = read_number(bytes, size, 2, 2);
    return version == '*' || version == '+';
}

uint32_t mwi_tiff_tag(const uint8_t *bytes, size_t size, unsigned tag) {
    if (!mwi_tiff_has_header(bytes, size)) {
        return 0;
    }
    const bool big = read_number(bytes, size, 2, 2) == '+';
    const size_t word = big ? 8 : 4;
    const size_t count_size = big ? 8 : 2;
    const uint64_t directory = read_number(bytes, size, word, word);
    uint64_t left = read_number(bytes, size, directory, count_size);
    for (uint64_t at = directory + count_size; left > 0 && at < size; left--, at += 4 + 2 * word) {
        if (read_number(bytes, size, at, 2) == tag) {
            const uint64_t type = read_number(bytes, size, at + 2, 2);
            const size_t length = type == TYPE_SHORT ? 2 : type == TYPE_LONG8 ? word : 4;
            const uint64_t value = read_number(bytes, size, at + 4 + word, length);
            return value <= UINT32_MAX ? (uint32_t)value : 0;
        }
    }
    return 0;
}

/* A segment of JPEG, or a chunk of PNG or WebP. */
typedef struct chunk {
    size_t size; /* with its header; 0 where the walk ends */
    size_t header_size;
    bool may_be_exif;
    bool stray;
} chunk;

typedef chunk chunk_reader(const uint8_t *at);

static chunk read_jpeg_segment(const uint8_t *at) {
    if (at[0] != 0xff || at[1] == 0xff || at[1] == 0) {
        return (chunk){.size = 1, .stray = at[0] != 0xff || at[1] == 0};
    }
    const bool starts_scan = at[1] == 0xda;
    return (chunk){starts_scan ? 0 : 2U + mwi_load_big_u16(at + 2), 4, at[1] == 0xe1, false};
}

static chunk read_png_chunk(const uint8_t *at) {
    return (chunk){12 + mwi_to_size(mwi_load_big_u32(at)), 8, memcmp(at + 4, "eXIf", 4) == 0,
                   false};
}

static chunk read_webp_chunk(const uint8_t *at) {
    return (chunk){8 + mwi_round_up(mwi_to_size(mwi_load_u32(at + 4)), 2), 8,
                   memcmp(at, "EXIF", 4) == 0, false};
}

/* In JPEG the data follows an "Exif" prefix, and some writers copy that into PNG and WebP too. */
static bool has_orientation(const uint8_t *data, size_t size) {
    const size_t label = size >= 6 && memcmp(data, "Exif", 5) == 0 ? 6 : 0;
    return mwi_tiff_tag(data + label, size - label, MWI_TIFF_ORIENTATION) > 1;
}

/* Copies everything but stray bytes and the chunks that rotate or mirror the image, if `out` is not
 * NULL, and returns the size. */
static size_t copy_rest(mwi_slice bytes, size_t at, chunk_reader *read, uint8_t *out) {
    size_t copied = 0;
    size_t written = 0;
    while (at + 8 <= bytes.size) {
        const chunk next = read(bytes.data + at);
        if (next.size == 0 || next.size > bytes.size - at) {
            break;
        }
        if (next.stray ||
            (next.may_be_exif && next.size > next.header_size &&
             has_orientation(bytes.data + at + next.header_size, next.size - next.header_size))) {
            if (out != NULL) {
                memcpy(out + written, bytes.data + copied, at - copied);
            }
            written += at - copied;
            copied = at + next.size;
        }
        at += next.size;
    }
    if (out != NULL) {
        memcpy(out + written, bytes.data + copied, bytes.size - copied);
    }
    return written + bytes.size - copied;
}

static void update_webp_header(mwi_blob *webp, size_t removed) {
    enum {
        FLAGS_AT = 20,
        HAS_EXIF = 8
    };
    const uint32_t riff_size = mwi_load_u32(webp->data + 4) - (uint32_t)removed;
    memcpy(webp->data + 4, &riff_size, sizeof riff_size);
    if (webp->size > FLAGS_AT && webp->data[15] == 'X') {
        webp->data[FLAGS_AT] &= (uint8_t)~HAS_EXIF;
    }
}

mwi_blob *mwi_image_strip_orientation(mwi_job *job, mwi_slice bytes) {
    static const struct {
        const char *mime_type;
        size_t start;
        chunk_reader *read;
    } kinds[] = {{MWI_JPEG, 2, read_jpeg_segment},
                 {MWI_PNG, 8, read_png_chunk},
                 {MWI_WEBP, 12, read_webp_chunk}};
    const char *type = mwi_image_probe(bytes.data, bytes.size).mime_type;
    size_t k = 0;
    while (k < MWI_COUNT(kinds) && !mwi_same_string(type, kinds[k].mime_type)) {
        k++;
    }
    if (k == MWI_COUNT(kinds)) {
        return NULL;
    }
    const size_t size = copy_rest(bytes, kinds[k].start, kinds[k].read, NULL);
    mwi_blob *copy = size < bytes.size ? mwi_blob_create(job, size, 1) : NULL;
    if (copy != NULL) {
        copy_rest(bytes, kinds[k].start, kinds[k].read, copy->data);
        if (kinds[k].read == read_webp_chunk) {
            update_webp_header(copy, bytes.size - size);
        }
    }
    return copy;
}
