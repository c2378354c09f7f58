/* UTF-8, and text in the other encodings that editors save. */
#ifndef MWI_BASE_UNICODE_H
#define MWI_BASE_UNICODE_H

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

/* The same length, with the character. Where that is 0, the first byte stands for it. */
size_t mwi_utf8_decode(const char *text, size_t size, uint32_t *character);

/* The bytes of byte-order marks at the start. A tool that overlooks one adds another. */
static inline size_t mwi_utf8_marks_size(const char *text, size_t size) {
    size_t at = 0;
    while (size - at >= 3 && memcmp(text + at, "\xef\xbb\xbf", 3) == 0) {
        at += 3;
    }
    return at;
}

/* Copies text, reading bytes that are not UTF-8 as Latin-1. `out` needs twice `size`. */
size_t mwi_utf8_mend(const char *text, size_t size, char *out);

static inline bool mwi_is_surrogate_pair(uint32_t high, uint32_t low) {
    return (high & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00;
}

static inline uint32_t mwi_join_surrogates(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

/* These drive a terminal, end a line, or reorder the text after them. */
static inline bool mwi_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Turns control characters and broken UTF-8 into '?', so that a name cannot drive a terminal or
 * start a new line in a text format. */
void mwi_make_printable(char *text, size_t size);

/* Word processors and web pages put in spaces, dashes and quotes that pass for ASCII's. For a
 * message that quotes the text, this gives such as ", which has a no-break space", or else "". */
const char *mwi_lookalike_remark(const char *text, size_t size);

/* Whether a file is UTF-16, with or without a mark, or marked as UTF-32. */
bool mwi_text_is_wide(mwi_slice file);

/* Gives a text file as UTF-8 with no byte-order mark. UTF-16 is converted, and bytes that are not
 * UTF-8 are read as Latin-1 with a warning. The caller releases the result's blob. */
bool mwi_text_decode(mwi_job *job, mwi_slice file, mwi_slice *text);

/* The first character after any byte-order mark and white space, or 0: enough to tell formats. */
char mwi_text_first_character(mwi_slice file);

/* The line, from 1, that an offset is on, whichever way the lines end. */
size_t mwi_line_number(const char *text, size_t size, size_t offset);

/* Compares ASCII letters without regard to case or locale. */
bool mwi_equal_ignoring_case(const char *a, const char *b, size_t length);

#endif
