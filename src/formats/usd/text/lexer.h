/* The words, strings and numbers of a text layer. Each function first skips white space and
 * comments. A line's end means no more than a space, which leaves no valid file ambiguous. */
#ifndef MWI_FORMATS_USD_TEXT_LEXER_H
#define MWI_FORMATS_USD_TEXT_LEXER_H

#include "formats/usd/layer.h"
#include "formats/word_reader.h"

#include <string.h>

typedef struct mwi_usda_lexer {
    mwi_job *job; /* NULL to fail without a message */
    const mwi_usd_layer *layer;
    const char *start;
    const char *at;
    const char *end;
} mwi_usda_lexer;

void mwi_usda_skip_space(mwi_usda_lexer *lexer);

/* The next character, or NUL at the end. */
static inline char mwi_usda_peek(mwi_usda_lexer *lexer) {
    lexer->at += lexer->at < lexer->end && *lexer->at == ' ';
    if (lexer->at == lexer->end || *lexer->at <= '#' || *lexer->at == '/') {
        mwi_usda_skip_space(lexer);
    }
    return (char)(lexer->at < lexer->end ? *lexer->at : '\0');
}

static inline bool mwi_usda_take(mwi_usda_lexer *lexer, char character) {
    const bool found = mwi_usda_peek(lexer) == character;
    lexer->at += found;
    return found;
}

static inline bool mwi_usda_at_string(mwi_usda_lexer *lexer) {
    const char next = mwi_usda_peek(lexer);
    return next == '"' || next == '\'';
}

static inline bool mwi_usda_is(mwi_word word, const char *keyword) {
    return word.length == strlen(keyword) && memcmp(word.text, keyword, word.length) == 0;
}

/* An identifier, with any namespaces. It is empty if there is none. */
mwi_word mwi_usda_word(mwi_usda_lexer *lexer);
bool mwi_usda_take_word(mwi_usda_lexer *lexer, const char *keyword);

/* These fail the job with a line and a column, and return false. */
bool mwi_usda_fail(const mwi_usda_lexer *lexer, const char *at, mw_status status,
                   const char *format, ...) MWI_PRINTF(4, 5);
bool mwi_usda_unexpected(mwi_usda_lexer *lexer, const char *expected);

/* These fail if something else is next. */
bool mwi_usda_expect(mwi_usda_lexer *lexer, char character);
bool mwi_usda_real(mwi_usda_lexer *lexer, double *value);
bool mwi_usda_scalar(mwi_usda_lexer *lexer, mwi_usd_scalar scalar, void *out);
mwi_usd_token mwi_usda_string(mwi_usda_lexer *lexer);
mwi_usd_token mwi_usda_asset(mwi_usda_lexer *lexer);

/* An empty path, <>, gives NULL and is no failure. */
bool mwi_usda_path(mwi_usda_lexer *lexer, const mwi_usd_path *anchor, const mwi_usd_path **path);

/* Passes over a value of any type. */
bool mwi_usda_skip_value(mwi_usda_lexer *lexer);

/* After an item of a list that ends with `closer`: takes its comma, which the last may lack. */
bool mwi_usda_end_item(mwi_usda_lexer *lexer, char closer);

#endif
