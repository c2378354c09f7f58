/* The container: groups of references, and blocks of bytes. */
#include "formats/alembic/archive.h"

#include <inttypes.h>
#include <stdio.h>

#define DATA_BIT (UINT64_C(1) << 63)

enum {
    HEADER_SIZE = 16
};

static uint64_t load_u64(const uint8_t *bytes) {
    uint64_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

void mwi_abc_set_error(const mwi_abc_archive *archive, const uint8_t *at, const char *format, ...) {
    char place[32];
    snprintf(place, sizeof place, "byte %zu", at != NULL ? (size_t)(at - archive->file.data) : 0);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(archive->job, MW_ERROR_MALFORMED, place, format, arguments);
    va_end(arguments);
}

bool mwi_abc_is_data(const uint8_t *reference) {
    return (load_u64(reference) & DATA_BIT) != 0;
}

static mwi_abc_span follow(const mwi_abc_archive *archive, const uint8_t *reference, bool data) {
    const char *noun = data ? "data block" : "group";
    const uint64_t offset = load_u64(reference) & ~DATA_BIT;
    const size_t size = archive->file.size;
    const mwi_abc_span empty = {reference, 0};
    if (offset == 0) {
        return empty;
    }
    if (mwi_abc_is_data(reference) != data) {
        mwi_abc_set_error(archive, reference, "this should refer to a %s, and does not", noun);
        return empty;
    }
    if (offset < HEADER_SIZE || offset > size - 8) {
        mwi_abc_set_error(archive, reference,
                          "a %s at byte %" PRIu64 " is outside the file, which has %zu: is it cut "
                          "short?",
                          noun, offset, size);
        return empty;
    }
    const uint8_t *start = archive->file.data + offset;
    const uint64_t count = load_u64(start);
    if (count > (size - offset - 8) / (data ? 1 : 8)) {
        mwi_abc_set_error(archive, start, "a %s of size %" PRIu64 " runs past the end of the file",
                          noun, count);
        return empty;
    }
    return (mwi_abc_span){start + 8, count};
}

mwi_abc_span mwi_abc_group(const mwi_abc_archive *archive, const uint8_t *reference) {
    return follow(archive, reference, false);
}

mwi_abc_span mwi_abc_data(const mwi_abc_archive *archive, const uint8_t *reference) {
    return follow(archive, reference, true);
}

mwi_abc_span mwi_abc_root(const mwi_abc_archive *archive) {
    const uint8_t *file = archive->file.data;
    const size_t size = archive->file.size;
    if (size >= 4 && memcmp(file, "\x89HDF", 4) == 0) {
        mwi_set_error(
            archive->job, MW_ERROR_UNSUPPORTED,
            "byte 0: this is HDF5, and only Alembic's Ogawa form is read: export it again "
            "as Ogawa, or run `abcconvert -toOgawa OLD.abc NEW.abc`");
    } else if (size < 5 || memcmp(file, "Ogawa", 5) != 0) {
        mwi_abc_set_error(archive, file, "an Alembic file begins with \"Ogawa\"");
    } else if (size < HEADER_SIZE) {
        mwi_abc_set_error(archive, file + size, "the file ends within its header");
    } else if (file[5] != 0xff) {
        mwi_abc_set_error(archive, file + 5, "the program that wrote this file did not finish it");
    } else if (file[6] != 0 || file[7] != 1) {
        mwi_set_error(archive->job, MW_ERROR_UNSUPPORTED,
                      "byte 6: this is Ogawa version %d, and only 1 is known",
                      file[6] << 8 | file[7]);
    } else {
        return mwi_abc_group(archive, file + 8);
    }
    return (mwi_abc_span){file, 0};
}
