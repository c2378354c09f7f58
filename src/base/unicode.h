/* UTF-8. Formats are parsed as bytes, and only the strings taken from them are checked. A file
 * with the byte-order mark of UTF-16 is first converted. */
#ifndef MWI_BASE_UNICODE_H
#define MWI_BASE_UNICODE_H

#include "base/arena.h"
#include "base/blob.h"

#include <string.h>

enum {
    MWI_REPLACEMENT_CHARACTER = 0xfffd
};

/* Writes one to four bytes and returns how many. A surrogate becomes U+FFFD. */
size_t mwi_utf8_encode(uint32_t code_point, char *out);

/* The length of the well-formed character at the start of `text`, or 0. */
size_t mwi_utf8_length(const char *text, size_t size);
bool mwi_utf8_valid(const char *text, size_t size);

/* As mwi_utf8_length, and gives the code point: for a malformed character, its first byte. */
size_t mwi_utf8_decode(const char *text, size_t size, uint32_t *character);

/* The size of the UTF-8 byte-order marks at the start. Some tools add a second one. */
static inline size_t mwi_utf8_marks_size(const char *text, size_t size) {
    size_t at = 0;
    while (size - at >= 3 && memcmp(text + at, "\xef\xbb\xbf", 3) == 0) {
        at += 3;
    }
    return at;
}

/* glTF's strings must be UTF-8, so a byte that is not becomes the code point of the same number,
 * as in Latin-1. The first gives the size of the result, and warns if there is such a byte. The
 * second writes the result and returns its size. The third does both, and adds a NUL. */
size_t mwi_utf8_sanitized_size(mwi_job *job, const char *text, size_t size);
size_t mwi_utf8_sanitize(const char *text, size_t size, char *out);
char *mwi_utf8_copy(mwi_job *job, mwi_arena *arena, const char *text, size_t size);

static inline bool mwi_is_surrogate_pair(uint32_t high, uint32_t low) {
    return (high & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00;
}

static inline uint32_t mwi_join_surrogates(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

/* Control characters, line separators and bidirectional overrides. */
static inline bool mwi_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Turns control characters and broken UTF-8 into '?', so that a name cannot drive a terminal or
 * start a new line in a text format. */
void mwi_make_printable(char *text, size_t size);

static inline bool mwi_is_ascii(const char *text, size_t size) {
    size_t at = 0;
    while (at < size && (uint8_t)text[at] < 0x80) {
        at++;
    }
    return at == size;
}

/* The start of some text, for a syntax error to quote. Bytes other than printable ASCII are written
 * as \xNN, since they may be invisible. */
typedef struct mwi_excerpt {
    char text[64];
} mwi_excerpt;
mwi_excerpt mwi_excerpt_of(const char *text, size_t size);

/* "UTF-16LE" or "UTF-16BE" if the file starts with that byte-order mark, or else NULL. */
const char *mwi_utf16_encoding(mwi_slice file);

/* Gives a text file without its byte-order mark, converted to UTF-8 if that mark is UTF-16's. The
 * caller releases the result's blob. */
bool mwi_text_decode(mwi_job *job, mwi_slice file, mwi_slice *text);

/* The first byte after any byte-order mark and white space, or 0. It helps to identify a format. */
char mwi_text_first_character(mwi_slice file);

/* The line, from 1, that an offset is on, whichever way the lines end. */
size_t mwi_line_number(const char *text, size_t size, size_t offset);

/* Compares ASCII letters without regard to case or locale. */
bool mwi_equal_ignoring_case(const char *a, const char *b, size_t length);

#endif
