/* For the targets whose format is a zip. A mutation within a real member would fail its CRC, so an
 * input that is not a zip already has its files packed into one. */
#ifndef FUZZ_ARCHIVE_H
#define FUZZ_ARCHIVE_H

#include "harness.h"

#include <stdlib.h>
#include <string.h>

static uint8_t *put_number(uint8_t *out, uint64_t value, size_t size) {
    memcpy(out, &value, size);
    return out + size;
}

static uint32_t checksum(mw_bytes bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * bytes.size; i++) {
        crc ^= i % 8 == 0 ? ((const uint8_t *)bytes.data)[i / 8] : 0;
        crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

/* The fields that a member's header and its entry in the directory share. */
static uint8_t *put_shared(uint8_t *out, const fuzz_file *file) {
    out = put_number(out + 10, checksum(file->contents), 4);
    out = put_number(put_number(out, file->contents.size, 4), file->contents.size, 4);
    return put_number(out, strlen(file->name), 4);
}

static uint8_t *put_bytes(uint8_t *out, const void *bytes, size_t size) {
    memcpy(out, bytes, size);
    return out + size;
}

/* `zip` is all zeros. Returns its end. */
static uint8_t *pack(const fuzz_case *run, uint8_t *zip) {
    size_t starts[FUZZ_MOST_FILES] = {0};
    uint8_t *out = zip;
    for (size_t i = 0; i < run->file_count; i++) {
        const fuzz_file *file = &run->files[i];
        starts[i] = (size_t)(out - zip);
        out = put_bytes(put_shared(put_bytes(out, "PK\3\4", 4), file), file->name,
                        strlen(file->name));
        out = put_bytes(out, file->contents.data, file->contents.size);
    }
    const uint8_t *directory = out;
    for (size_t i = 0; i < run->file_count; i++) {
        const fuzz_file *file = &run->files[i];
        out = put_shared(put_bytes(out, "PK\1\2", 4) + 2, file);
        out = put_bytes(put_number(out + 10, starts[i], 4), file->name, strlen(file->name));
    }
    const size_t size = (size_t)(out - directory);
    out = put_number(put_number(put_bytes(out, "PK\5\6", 4) + 4, run->file_count, 2),
                     run->file_count, 2);
    return put_number(put_number(out, size, 4), (size_t)(directory - zip), 4) + 2;
}

/* As fuzz_format. The input's first file is the member `first`. */
static void fuzz_archive(const uint8_t *data, size_t size, const char *name, const char *first) {
    if (size >= 2 && memcmp(data, "PK", 2) == 0) {
        fuzz_format(data, size, name);
        return;
    }
    const size_t room_for_headers = (size_t)256 * FUZZ_MOST_FILES;
    uint8_t *zip = calloc(size + room_for_headers, 1);
    if (zip == NULL) {
        abort();
    }
    fuzz_case files;
    fuzz_begin(&files, data, size, first);
    const uint8_t *end = pack(&files, zip);
    fuzz_end(&files);
    fuzz_format(zip, (size_t)(end - zip), name);
    free(zip);
}

#endif
