#include "formats/usd/text/lexer.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <stdio.h>

static bool starts(const char *at, const char *end, const char *text, size_t length) {
    return (size_t)(end - at) >= length && memcmp(at, text, length) == 0;
}

static bool ends_line(char character) {
    return character == '\n' || character == '\r';
}

/* The end of the comment at `at`, or `at` if there is none or it is never closed. */
static const char *skip_comment(const char *at, const char *end) {
    if (*at == '#' || starts(at, end, "//", 2)) {
        while (at < end && !ends_line(*at)) {
            at++;
        }
    } else if (starts(at, end, "/*", 2)) {
        for (const char *close = at + 2; close < end; close++) {
            if (starts(close, end, "*/", 2)) {
                return close + 2;
            }
        }
    }
    return at;
}

void mwi_usda_skip_space(mwi_usda_lexer *lexer) {
    const char *at = lexer->at;
    const char *end = lexer->end;
    const char *before = NULL;
    while (at != before) {
        while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r'))) {
            at += starts(at, end, "    ", 4) ? 4 : 1;
        }
        before = at;
        at = at < end ? skip_comment(at, end) : at;
    }
    lexer->at = at;
}

/* ---- Errors ---- */

bool mwi_usda_fail(const mwi_usda_lexer *lexer, const char *at, mw_status status,
                   const char *format, ...) {
    if (lexer->job == NULL || !mwi_ok(lexer->job)) {
        return false;
    }
    size_t column = 1;
    for (const char *before = at; before > lexer->start && !ends_line(before[-1]); before--) {
        column += (before[-1] & 0xc0) != 0x80;
    }
    char place[64];
    snprintf(place, sizeof place, "line %zu, column %zu",
             mwi_line_number(lexer->start, (size_t)(lexer->end - lexer->start),
                             (size_t)(at - lexer->start)),
             column);
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return mwi_usd_layer_fail(lexer->job, lexer->layer, status, place, "%s", cause);
}

bool mwi_usda_unexpected(mwi_usda_lexer *lexer, const char *expected) {
    enum {
        LONGEST_EXCERPT = 24
    };
    mwi_usda_skip_space(lexer);
    const char *at = lexer->at;
    if (at == lexer->end) {
        return mwi_usda_fail(lexer, at, MW_ERROR_MALFORMED,
                             "expected %s, but the file ends: it may be cut short", expected);
    }
    size_t length = 1;
    while (length < LONGEST_EXCERPT && at + length < lexer->end && !ends_line(at[length])) {
        length++;
    }
    return mwi_usda_fail(lexer, at, MW_ERROR_MALFORMED, "expected %s, but found \"%s\"", expected,
                         mwi_excerpt_of(at, length).text);
}

bool mwi_usda_expect(mwi_usda_lexer *lexer, char character) {
    return mwi_usda_take(lexer, character) ||
           mwi_usda_unexpected(lexer, (const char[]){'\'', character, '\'', '\0'});
}

bool mwi_usda_end_item(mwi_usda_lexer *lexer, char closer) {
    if (mwi_usda_take(lexer, ',') || mwi_usda_peek(lexer) == closer) {
        return true;
    }
    char expected[] = "',' or '?'";
    expected[8] = closer;
    return mwi_usda_unexpected(lexer, expected);
}

/* ---- Words and numbers ---- */

static bool is_in_word(char character) {
    return (uint8_t)((character | 0x20) - 'a') < 26 || (character >= '0' && character <= ':') ||
           character == '_' || (uint8_t)character >= 0x80;
}

mwi_word mwi_usda_word(mwi_usda_lexer *lexer) {
    mwi_usda_peek(lexer);
    const char *first = lexer->at;
    const char *at = first;
    while (at < lexer->end && is_in_word(*at)) {
        at++;
    }
    lexer->at = at;
    return (mwi_word){first, (size_t)(at - first)};
}

bool mwi_usda_take_word(mwi_usda_lexer *lexer, const char *keyword) {
    if (mwi_usda_peek(lexer) != keyword[0]) {
        return false;
    }
    const mwi_word word = mwi_usda_word(lexer);
    const bool found = mwi_usda_is(word, keyword);
    lexer->at = found ? lexer->at : word.text;
    return found;
}

bool mwi_usda_real(mwi_usda_lexer *lexer, double *value) {
    static const struct {
        const char *text;
        double value;
    } named[] = {
        {"inf", HUGE_VAL},
        {"-inf", -HUGE_VAL},
        {"nan", (double)NAN},
        {"-nan", (double)NAN},
    };
    mwi_usda_peek(lexer);
    const char *after = mwi_read_double(lexer->at, lexer->end, value);
    for (size_t i = 0; after == NULL && i < MWI_COUNT(named); i++) {
        const size_t length = strlen(named[i].text);
        if (starts(lexer->at, lexer->end, named[i].text, length)) {
            *value = named[i].value;
            after = lexer->at + length;
        }
    }
    if (after == NULL || (after < lexer->end && *after != ':' && is_in_word(*after))) {
        return mwi_usda_unexpected(lexer, "a number");
    }
    lexer->at = after;
    return true;
}

/* The digits themselves are read, since a double holds only 53 bits of them. */
static bool fit_integer(mwi_word text, double real, mwi_usd_scalar scalar, uint64_t *bits) {
    static const uint64_t highest[] = {
        [MWI_USD_UINT8] = UINT8_MAX, [MWI_USD_INT32] = INT32_MAX,   [MWI_USD_UINT32] = UINT32_MAX,
        [MWI_USD_INT64] = INT64_MAX, [MWI_USD_UINT64] = UINT64_MAX,
    };
    const char *end = text.text + text.length;
    const bool negative = real < 0;
    uint64_t size = 0;
    if (mwi_read_unsigned(text.text + negative, end, &size) != end) {
        if (!(fabs(real) < 0x1p63) || real != floor(real)) {
            return false;
        }
        size = (uint64_t)fabs(real);
    }
    *bits = negative ? 0 - size : size;
    const bool is_signed = scalar == MWI_USD_INT32 || scalar == MWI_USD_INT64;
    return negative ? is_signed && size <= highest[scalar] + 1 : size <= highest[scalar];
}

/* In any letter case, and with or without quotes, as OpenUSD takes them. */
static bool take_boolean(mwi_usda_lexer *lexer, uint8_t *out) {
    static const char *const yes[] = {"true", "yes", "on"};
    static const char *const no[] = {"false", "no", "off"};
    mwi_usda_lexer ahead = *lexer;
    const char quote = (char)(mwi_usda_at_string(&ahead) ? *ahead.at++ : '\0');
    const mwi_word word = mwi_usda_word(&ahead);
    *out = mwi_word_is_among(word, yes, MWI_COUNT(yes));
    const bool found = (*out || mwi_word_is_among(word, no, MWI_COUNT(no))) &&
                       (quote == '\0' || mwi_usda_take(&ahead, quote));
    lexer->at = found ? ahead.at : lexer->at;
    return found;
}

bool mwi_usda_scalar(mwi_usda_lexer *lexer, mwi_usd_scalar scalar, void *out) {
    if (scalar == MWI_USD_UINT8 && take_boolean(lexer, out)) {
        return true;
    }
    mwi_usda_peek(lexer);
    const char *first = lexer->at;
    double real = 0;
    if (!mwi_usda_real(lexer, &real)) {
        return false;
    }
    const mwi_word text = {first, (size_t)(lexer->at - first)};
    uint64_t bits = 0;
    if (scalar == MWI_USD_DOUBLE) {
        *(double *)out = real;
    } else if (scalar == MWI_USD_FLOAT) {
        *(float *)out = (float)real;
    } else if (scalar == MWI_USD_HALF) {
        *(uint16_t *)out = mwi_usd_half_from_double((double)(float)real);
    } else if (fit_integer(text, real, scalar, &bits)) {
        memcpy(out, &bits, mwi_usd_scalar_size(scalar));
    } else {
        return mwi_usda_fail(lexer, first, MW_ERROR_MALFORMED,
                             "%s is not a whole number in the range of its type",
                             mwi_excerpt_of(text.text, text.length).text);
    }
    return true;
}

/* ---- Strings, asset paths and paths ---- */

/* What stands between quotes, angle brackets or @ signs. */
typedef struct quoted {
    const char *text;
    size_t length;
    bool has_escapes;
} quoted;

static bool read_quoted(mwi_usda_lexer *lexer, quoted *out) {
    const char *open = lexer->at;
    const char *end = lexer->end;
    const char mark = (char)(*open == '<' ? '>' : *open);
    const char marks[] = {mark, mark, mark, mark};
    const size_t count = starts(open, end, marks, 3) ? 3 : 1;
    const bool is_string = mark == '"' || mark == '\'';
    *out = (quoted){.text = open + count};
    for (const char *at = out->text; at < end && (count == 3 || !ends_line(*at)); at++) {
        if (*at == '\\' && at + 1 < end &&
            (is_string || (count == 3 && starts(at + 1, end, marks, 3)))) {
            out->has_escapes = true;
            at += is_string ? 1 : 3;
        } else if (*at == mark && (count == 1 || starts(at, end, marks, 3)) &&
                   !(mark == '@' && count == 3 && starts(at, end, marks, 4))) {
            out->length = (size_t)(at - out->text);
            lexer->at = at + count;
            return true;
        }
    }
    return mwi_usda_fail(lexer, open, MW_ERROR_MALFORMED, "this %s has no closing %.*s",
                         is_string ? "string" : "path", (int)count, marks);
}

/* C's escapes. `*at` is just after the backslash. */
static char read_escape(const char **at, const char *end) {
    static const char letters[] = "abfnrtv";
    const char first = *(*at)++;
    const char *letter = memchr(letters, first, sizeof letters - 1);
    if (letter != NULL) {
        return "\a\b\f\n\r\t\v"[letter - letters];
    }
    const int base = first == 'x' ? 16 : 8;
    if (first != 'x' && (first < '0' || first > '7')) {
        return first;
    }
    int code = first == 'x' ? 0 : first - '0';
    for (int i = 0; i < 2 && *at < end && (unsigned)mwi_hex_digit(**at) < (unsigned)base; i++) {
        code = code * base + mwi_hex_digit(*(*at)++);
    }
    return (char)code;
}

static mwi_usd_token intern_quoted(mwi_usda_lexer *lexer) {
    const bool is_asset = *lexer->at == '@';
    mwi_usd_store *store = lexer->layer->store;
    quoted raw;
    if (!read_quoted(lexer, &raw)) {
        return NULL;
    }
    if (!raw.has_escapes) {
        return mwi_usd_intern(store, raw.text, raw.length);
    }
    char *plain = mwi_alloc(lexer->job, raw.length, 1);
    if (plain == NULL) {
        return NULL;
    }
    size_t length = 0;
    for (const char *at = raw.text, *end = at + raw.length; at < end;) {
        char character = *at++;
        if (character == '\\' && at < end && (!is_asset || starts(at, end, "@@@", 3))) {
            character = read_escape(&at, end);
        }
        plain[length++] = character;
    }
    const mwi_usd_token token = mwi_usd_intern(store, plain, length);
    mwi_free(lexer->job->ctx, plain);
    return token;
}

mwi_usd_token mwi_usda_string(mwi_usda_lexer *lexer) {
    const bool found = mwi_usda_at_string(lexer) || mwi_usda_unexpected(lexer, "text in quotes");
    return found ? intern_quoted(lexer) : NULL;
}

mwi_usd_token mwi_usda_asset(mwi_usda_lexer *lexer) {
    const bool found =
        mwi_usda_peek(lexer) == '@' || mwi_usda_unexpected(lexer, "a file's path between @ signs");
    return found ? intern_quoted(lexer) : NULL;
}

bool mwi_usda_path(mwi_usda_lexer *lexer, const mwi_usd_path *anchor, const mwi_usd_path **path) {
    if (mwi_usda_peek(lexer) != '<') {
        return mwi_usda_unexpected(lexer, "a path between < and >");
    }
    quoted raw;
    if (!read_quoted(lexer, &raw)) {
        return false;
    }
    mwi_usd_store *store = lexer->layer->store;
    if (raw.text[0] != '/') {
        anchor = mwi_usd_path_without_variants(store, anchor);
    }
    *path = mwi_usd_path_parse(store, anchor, raw.text, raw.length);
    return *path != NULL || raw.length == 0 ||
           mwi_usda_fail(lexer, raw.text, MW_ERROR_MALFORMED, "<%s> is not a valid path",
                         mwi_excerpt_of(raw.text, raw.length).text);
}

bool mwi_usda_skip_value(mwi_usda_lexer *lexer) {
    size_t depth = 0;
    char next = '\0';
    do {
        next = mwi_usda_peek(lexer);
        quoted ignored;
        if (next == '"' || next == '\'' || next == '@' || next == '<') {
            if (!read_quoted(lexer, &ignored)) {
                return false;
            }
        } else if (next == '(' || next == '[' || next == '{') {
            depth++;
            lexer->at++;
        } else if (is_in_word(next) || next == '-' || next == '+' || next == '.') {
            while (lexer->at < lexer->end && (is_in_word(*lexer->at) || *lexer->at == '-' ||
                                              *lexer->at == '+' || *lexer->at == '.')) {
                lexer->at++;
            }
        } else if (depth > 0 && next != '\0' && next != '/') {
            depth -= next == ')' || next == ']' || next == '}';
            lexer->at++;
        } else {
            return mwi_usda_unexpected(lexer, depth > 0 ? "a closing bracket" : "a value");
        }
    } while (depth > 0 || (next == '@' && mwi_usda_peek(lexer) == '<'));
    return true;
}
