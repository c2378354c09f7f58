#include "formats/biovision/capture.h"

static bool is_punctuation(char character) {
    return character == '{' || character == '}' || character == ':';
}

static bool starts_comment(mwi_word word) {
    return (word.length > 0 && word.text[0] == '#') ||
           (word.length > 1 && word.text[0] == '/' && word.text[1] == '/');
}

/* Reads no further than the word's end, so a long run of braces takes linear time. */
static mwi_word next_token(mwi_word_reader *reader) {
    while (reader->at < reader->end && (unsigned char)*reader->at <= ' ') {
        reader->at++;
    }
    const char *first = reader->at;
    while (reader->at < reader->end && (unsigned char)*reader->at > ' ' &&
           !is_punctuation(*reader->at)) {
        reader->at++;
    }
    if (reader->at == first && first < reader->end) {
        reader->at++;
    }
    return (mwi_word){first, (size_t)(reader->at - first)};
}

mwi_word mwi_biovision_next(mwi_word_reader *reader) {
    mwi_word word = next_token(reader);
    while (starts_comment(word)) {
        mwi_word_rest_of_line(reader);
        word = next_token(reader);
    }
    return word;
}

bool mwi_biovision_accept(mwi_word_reader *reader, const char *keyword) {
    mwi_word_reader ahead = *reader;
    const bool found = mwi_word_is(mwi_biovision_next(&ahead), keyword);
    if (found) {
        *reader = ahead;
    }
    return found;
}

bool mwi_biovision_read_count(mwi_word_reader *reader, const char *what, double *count) {
    const mwi_word word = mwi_biovision_next(reader);
    const bool whole = word.length > 0 && word.text[0] >= '0' && word.text[0] <= '9' &&
                       mwi_word_to_number(reader, word, count) && *count == floor(*count);
    return whole || mwi_word_unexpected(reader, word, what);
}
