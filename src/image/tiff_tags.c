#include "image/tiff_tags.h"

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
