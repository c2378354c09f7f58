/* Searches in bytes that need not end in a NUL. Not every C library has memmem and memrchr. */
#ifndef MWI_BASE_FIND_H
#define MWI_BASE_FIND_H

#include <stdbool.h>
#include <string.h>

static inline bool mwi_contains(const void *bytes, size_t size, const char *word) {
    const size_t length = strlen(word);
    for (size_t at = 0; size - at >= length; at++) {
        if (memcmp((const char *)bytes + at, word, length) == 0) {
            return true;
        }
    }
    return false;
}

static inline const char *mwi_find_last(const char *text, size_t size, char character) {
    while (size > 0) {
        if (text[--size] == character) {
            return text + size;
        }
    }
    return NULL;
}

#endif
