/* JSON text to tokens, by RFC 8259 and without recursion. */
#include "base/json.h"

#include "base/number.h"
#include "base/unicode.h"

#include <inttypes.h>
#include <stdio.h>

#define NO_PARENT UINT32_MAX

/* While a container is open, its `span` holds its parent's index: the tokens are the stack. */
typedef struct parser {
    mwi_json *json;
    const char *at;
    const char *end;
    size_t file_offset;
    uint32_t open;
    size_t depth;
} parser;

MWI_PRINTF(3, 4)
static void set_error(const parser *p, mw_status status, const char *format, ...) {
    const size_t offset = (size_t)(p->at - p->json->text);
    char place[80];
    snprintf(place, sizeof place, "byte %zu (line %zu)", p->file_offset + offset,
             mwi_line_number(p->json->text, (size_t)(p->end - p->json->text), offset));
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(p->json->job, status, place, format, arguments);
    va_end(arguments);
}

static char previous_character(const parser *p) {
    const char *at = p->at;
    while (at > p->json->text && (uint8_t)at[-1] <= ' ') {
        at--;
    }
    return (char)(at > p->json->text ? at[-1] : '\0');
}

static bool follows_decimal_comma(const parser *p) {
    return p->at - p->json->text >= 2 && mwi_is_digit(p->at[0]) && p->at[-1] == ',' &&
           mwi_is_digit(p->at[-2]);
}

/* A hint for the error message, if the cause is syntax from JavaScript or a similar language. */
static const char *syntax_hint(const parser *p) {
    const char found = *p->at;
    const char previous = previous_character(p);
    if (found == '/' || (found == '#' && previous != '.')) {
        return ": JSON has no comments";
    }
    if ((found == '}' || found == ']') && previous == ',') {
        return ": JSON has no comma after the last item";
    }
    if (found == '\'') {
        return ": JSON has only double quotes";
    }
    if (found == '+' || found == '.' || previous == '.' || follows_decimal_comma(p) ||
        (mwi_is_digit(found) && previous == '0' && p->at[-1] == '0')) {
        return ": JSON's numbers are written like 1, 0.5 and -2e-3";
    }
    return "";
}

/* It takes a copy, so that the parser's address never escapes and its fields stay in registers. */
__attribute__((cold, noinline)) static void report_expected(parser copy, const char *what) {
    const parser *p = &copy;
    if (p->at == p->end) {
        set_error(p, MW_ERROR_MALFORMED, "the JSON ends where %s should be", what);
    } else if ((uint8_t)*p->at < ' ') {
        set_error(p, MW_ERROR_MALFORMED, "expected %s, but found control character %d", what,
                  *p->at);
    } else {
        size_t shown = 1;
        while (p->at + shown < p->end && (uint8_t)p->at[shown] > ' ' && shown < 12) {
            shown++;
        }
        set_error(p, MW_ERROR_MALFORMED, "expected %s, but found `%s`%s", what,
                  mwi_excerpt_of(p->at, shown).text, syntax_hint(p));
    }
}

static inline bool expected(const parser *p, const char *what) {
    report_expected(*p, what);
    return false;
}

/* The next character that is not white space, or NUL at the end. */
static inline char peek(parser *p) {
    for (; p->at < p->end; p->at++) {
        const char next = *p->at;
        if (next > ' ' || (next != ' ' && next != '\n' && next != '\r' && next != '\t')) {
            return next;
        }
    }
    return '\0';
}

static inline mwi_json_value *add_token(parser *p, mwi_json_type type, const char *start,
                                        const char *end) {
    mwi_json *json = p->json;
    if (json->tokens.count == json->tokens.capacity && !MWI_RESERVE(json->job, &json->tokens, 1)) {
        return NULL;
    }
    mwi_json_value *token = &json->tokens.items[json->tokens.count++];
    *token = (mwi_json_value){.offset = (uint32_t)(start - json->text),
                              .size = (uint32_t)(end - start),
                              .span = 1,
                              .type = (uint8_t)type};
    return token;
}

/* Finds a quote, a backslash or a control character, eight bytes at a time. Subtracting n from each
 * byte of a word sets the top bit of the lowest byte that was under n. */
static inline const char *skip_plain_characters(const char *at, const char *end) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; end - at >= 8; at += 8) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        const uint64_t under =
            ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        const uint64_t found = under & ~word & ones * 0x80;
        if (found != 0) {
            return at + __builtin_ctzll(found) / 8;
        }
    }
    while (at < end && *at != '"' && *at != '\\' && (uint8_t)*at >= ' ') {
        at++;
    }
    return at;
}

static bool skip_escape(parser *p) {
    const char *kind = p->at + 1;
    if (kind < p->end && *kind != '\0' && strchr("\"\\/bfnrt", *kind) != NULL) {
        p->at += 2;
        return true;
    }
    bool unicode = p->end - kind > 4 && *kind == 'u';
    for (int i = 1; unicode && i <= 4; i++) {
        unicode = mwi_hex_digit(kind[i]) >= 0;
    }
    p->at += unicode ? 6 : 0;
    return unicode || expected(p, "an escape such as \\\\, \\n or \\u00e9");
}

static inline bool parse_string(parser *p) {
    const char *start = p->at + 1;
    bool escaped = false;
    p->at = skip_plain_characters(start, p->end);
    while (p->at < p->end && *p->at == '\\') {
        if (!skip_escape(p)) {
            return false;
        }
        escaped = true;
        p->at = skip_plain_characters(p->at, p->end);
    }
    if (p->at == p->end || *p->at != '"') {
        return expected(p, "a closing quote");
    }
    mwi_json_value *token = add_token(p, MWI_JSON_STRING, start, p->at++);
    if (token != NULL) {
        token->escaped = escaped;
    }
    return token != NULL;
}

static inline bool skip_if(parser *p, char one, char other) {
    const bool found = p->at < p->end && (*p->at == one || *p->at == other);
    p->at += found;
    return found;
}

static inline bool skip_digits(parser *p) {
    const char *at = p->at;
    while (at < p->end && mwi_is_digit(*at)) {
        at++;
    }
    const bool found = at > p->at;
    p->at = at;
    return found || expected(p, "a digit");
}

static inline bool parse_number(parser *p) {
    const char *start = p->at;
    skip_if(p, '-', '-');
    if (!skip_if(p, '0', '0') && !skip_digits(p)) {
        return false;
    }
    if (skip_if(p, '.', '.') && !skip_digits(p)) {
        return false;
    }
    if (skip_if(p, 'e', 'E')) {
        skip_if(p, '+', '-');
        if (!skip_digits(p)) {
            return false;
        }
    }
    return add_token(p, MWI_JSON_NUMBER, start, p->at) != NULL;
}

static bool parse_word(parser *p) {
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < MWI_COUNT(words); i++) {
        const size_t length = strlen(words[i]);
        if ((size_t)(p->end - p->at) >= length && memcmp(p->at, words[i], length) == 0) {
            p->at += length;
            const mwi_json_type type = words[i][0] == 'n' ? MWI_JSON_NULL : MWI_JSON_BOOLEAN;
            return add_token(p, type, p->at - length, p->at) != NULL;
        }
    }
    return expected(p, "a value");
}

static inline bool open_container(parser *p, mwi_json_type type) {
    const uint64_t limit = p->json->job->ctx->opts.max_nesting;
    if (++p->depth > limit) {
        const parser copy = *p;
        set_error(&copy, MW_ERROR_LIMIT, "the JSON nests deeper than the limit of %" PRIu64, limit);
        return false;
    }
    mwi_json_value *token = add_token(p, type, p->at, p->at);
    if (token == NULL) {
        return false;
    }
    token->span = p->open;
    p->open = (uint32_t)(p->json->tokens.count - 1);
    p->at++;
    return true;
}

static inline void close_container(parser *p, mwi_json_value *container) {
    const uint32_t parent = container->span;
    container->span = (uint32_t)p->json->tokens.count - p->open;
    p->open = parent;
    p->depth--;
    p->at++;
}

/* Parses a whole scalar, or the opening of a container. */
static inline bool begin_value(parser *p) {
    const char next = peek(p);
    if (next == '"') {
        return parse_string(p);
    }
    if (next == '-' || mwi_is_digit(next)) {
        return parse_number(p);
    }
    if (next == '{' || next == '[') {
        return open_container(p, next == '{' ? MWI_JSON_OBJECT : MWI_JSON_ARRAY);
    }
    return parse_word(p);
}

static inline bool parse_key(parser *p) {
    if (peek(p) != '"') {
        return expected(p, "a name in double quotes");
    }
    if (!parse_string(p)) {
        return false;
    }
    peek(p);
    return skip_if(p, ':', ':') || expected(p, "a colon");
}

/* Ends the open container, or begins its next element. */
static inline bool continue_container(parser *p) {
    mwi_json_value *container = &p->json->tokens.items[p->open];
    const bool object = container->type == MWI_JSON_OBJECT;
    if (peek(p) == (object ? '}' : ']')) {
        close_container(p, container);
        return true;
    }
    if (container->size++ > 0 && !skip_if(p, ',', ',')) {
        return expected(p, object ? "a comma or }" : "a comma or ]");
    }
    return (!object || parse_key(p)) && begin_value(p);
}

__attribute__((flatten)) mwi_json_value *
mwi_json_parse(mwi_job *job, mwi_json *json, const char *text, size_t size, size_t file_offset) {
    json->job = job;
    json->text = text;
    json->tokens.count = 0;
    if (size >= UINT32_MAX) {
        mwi_set_error(job, MW_ERROR_LIMIT, "the JSON has %zu bytes, and the limit is 4 GiB", size);
        return NULL;
    }

    /* Compact glTF has a token in about eight bytes. A large text is mostly data URIs. */
    const size_t largest_guess = (size_t)1 << 22;
    parser p = {json, text, text + size, file_offset, NO_PARENT, 0};
    bool ok = MWI_RESERVE(job, &json->tokens, mwi_min(size / 6, largest_guess)) && begin_value(&p);
    while (ok && p.open != NO_PARENT) {
        ok = continue_container(&p);
    }

    /* Some writers pad a GLB's JSON with NULs in place of spaces. */
    while (ok && peek(&p) == '\0' && p.at < p.end) {
        p.at++;
    }
    return ok && (p.at == p.end || expected(&p, "the end of the JSON")) ? json->tokens.items : NULL;
}

void mwi_json_free(mwi_json *json) {
    if (json->job != NULL) {
        mwi_free(json->job->ctx, json->tokens.items);
    }
    *json = (mwi_json){0};
}
