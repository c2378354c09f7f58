/* Text formats that are words and numbers between white space, with any kind of line ending. */
#ifndef MWI_FORMATS_WORD_READER_H
#define MWI_FORMATS_WORD_READER_H

#include "base/blob.h"

/* It points into the text, and is empty when there was no word to be had. */
typedef struct mwi_word {
    const char *text;
    size_t length;
} mwi_word;

typedef struct mwi_word_reader {
    mwi_job *job;
    const char *start;
    const char *at;
    const char *end;
    size_t lines_before; /* when `start` is not the start of the file */
} mwi_word_reader;

/* Starts after a UTF-8 byte-order mark, if there is one. */
mwi_word_reader mwi_word_reader_begin(mwi_job *job, mwi_slice text);

mwi_word mwi_word_next(mwi_word_reader *reader);

/* Both stop before the line's ending. The rest of a line has no white space round it. */
mwi_word mwi_word_next_on_line(mwi_word_reader *reader);
mwi_word mwi_word_rest_of_line(mwi_word_reader *reader);

/* In any letter case. */
bool mwi_word_is(mwi_word word, const char *keyword);
bool mwi_word_is_among(mwi_word word, const char *const *keywords, size_t count);

/* Also takes a decimal comma, with a warning, and gives NaN for the C libraries' spellings of what
 * is not finite. Anything else fails the job. */
bool mwi_word_to_number(const mwi_word_reader *reader, mwi_word word, double *value);

/* The start of a word, made safe for a message. */
typedef struct mwi_shown_word {
    char text[48];
} mwi_shown_word;
mwi_shown_word mwi_word_show(mwi_word word);

/* The line that the reader has reached. It is counted from the start, so it is for messages. */
size_t mwi_word_line(const mwi_word_reader *reader);

/* Fails the job with the line, and returns false. */
bool mwi_word_unexpected(const mwi_word_reader *reader, mwi_word found, const char *expected);

#endif
