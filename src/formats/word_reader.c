#include "formats/word_reader.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_COMMA_NUMBER = 128
};

/* Control characters count, since old programs pad a file with NULs or end it with Ctrl-Z. */
static inline bool is_space(char character) {
    return (unsigned char)character <= ' ';
}

static inline bool ends_line(char character) {
    return character == '\n' || character == '\r';
}

mwi_word_reader mwi_word_reader_begin(mwi_job *job, mwi_slice text) {
    const char *start = (const char *)text.data;
    const char *first = start + mwi_utf8_marks_size(start, text.size);
    return (mwi_word_reader){job, start, first, start + text.size, 0};
}

mwi_word mwi_word_next_on_line(mwi_word_reader *reader) {
    const char *at = reader->at;
    while (at < reader->end && is_space(*at) && !ends_line(*at)) {
        at++;
    }
    const char *first = at;
    while (at < reader->end && !is_space(*at)) {
        at++;
    }
    reader->at = at;
    return (mwi_word){first, (size_t)(at - first)};
}

mwi_word mwi_word_next(mwi_word_reader *reader) {
    while (reader->at < reader->end && is_space(*reader->at)) {
        reader->at++;
    }
    return mwi_word_next_on_line(reader);
}

mwi_word mwi_word_rest_of_line(mwi_word_reader *reader) {
    mwi_word rest = mwi_word_next_on_line(reader);
    for (mwi_word word = rest; word.length > 0; word = mwi_word_next_on_line(reader)) {
        rest.length = (size_t)(word.text + word.length - rest.text);
    }
    return rest;
}

static bool begins_with(mwi_word word, const char *start) {
    const size_t length = strlen(start);
    return word.length >= length && mwi_equal_ignoring_case(word.text, start, length);
}

bool mwi_word_is(mwi_word word, const char *keyword) {
    return word.length == strlen(keyword) && begins_with(word, keyword);
}

bool mwi_word_is_among(mwi_word word, const char *const *keywords, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= mwi_word_is(word, keywords[i]);
    }
    return found;
}

/* Microsoft's library has written "-nan(ind)", "1.#QNAN" and "-1.#IND00". */
static bool spells_non_finite(mwi_word word) {
    if (begins_with(word, "-") || begins_with(word, "+")) {
        word = (mwi_word){word.text + 1, word.length - 1};
    }
    return mwi_word_is(word, "nan") || mwi_word_is(word, "inf") || mwi_word_is(word, "infinity") ||
           begins_with(word, "nan(") || begins_with(word, "1.#") || begins_with(word, "1,#");
}

static bool read_with_comma(mwi_word word, double *value) {
    char copy[LONGEST_COMMA_NUMBER];
    const char *comma = memchr(word.text, ',', word.length);
    if (comma == NULL || word.length > sizeof copy) {
        return false;
    }
    memcpy(copy, word.text, word.length);
    copy[comma - word.text] = '.';
    return mwi_read_double(copy, copy + word.length, value) == copy + word.length;
}

bool mwi_word_to_number(const mwi_word_reader *reader, mwi_word word, double *value) {
    const char *end = word.text + word.length;
    if (word.length > 0 && mwi_read_double(word.text, end, value) == end) {
        return true;
    }
    if (spells_non_finite(word)) {
        *value = (double)NAN;
        return true;
    }
    if (read_with_comma(word, value)) {
        mwi_warn(reader->job, "value-mended", "the decimal comma in \"%s\" was read as a point",
                 mwi_word_show(word).text);
        return true;
    }
    const bool has_comma = memchr(word.text, ',', word.length) != NULL;
    return mwi_word_unexpected(reader, word,
                               has_comma ? "a number with one decimal point or comma" : "a number");
}

mwi_shown_word mwi_word_show(mwi_word word) {
    mwi_shown_word shown = {{0}};
    const size_t length = mwi_min(word.length, sizeof shown.text - 1);
    memcpy(shown.text, word.text, length);
    mwi_make_printable(shown.text, length);
    return shown;
}

size_t mwi_word_line(const mwi_word_reader *reader) {
    return reader->lines_before + mwi_line_number(reader->start,
                                                  (size_t)(reader->end - reader->start),
                                                  (size_t)(reader->at - reader->start));
}

bool mwi_word_unexpected(const mwi_word_reader *reader, mwi_word found, const char *expected) {
    const size_t line = mwi_word_line(reader);
    if (found.length == 0) {
        return mwi_fail(reader->job, MW_ERROR_MALFORMED, "line %zu: expected %s, but the %s ends",
                        line, expected, reader->at == reader->end ? "file" : "line");
    }
    return mwi_fail(reader->job, MW_ERROR_MALFORMED, "line %zu: expected %s, but found \"%s\"",
                    line, expected, mwi_excerpt_of(found.text, found.length).text);
}
