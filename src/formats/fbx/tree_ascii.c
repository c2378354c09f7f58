/* The ASCII form. A record is `Name: value, value { records }`. Its values may go on over any
 * number of lines and may begin with a comma, so they end only where a name or a brace stands. */
#include "base/number.h"
#include "base/unicode.h"
#include "formats/fbx/tree.h"

#include <inttypes.h>
#include <math.h>

static inline bool is_gap(char character) {
    return character == ',' || (uint8_t)character <= ' ';
}

static inline bool ends_word(char character) {
    return is_gap(character) || character == ':' || character == '"' || character == ';' ||
           character == '{' || character == '}';
}

static inline const char *skip_gaps(const char *at, const char *end) {
    while (at < end && (is_gap(*at) || *at == ';')) {
        const bool comment = *at++ == ';';
        while (comment && at < end && *at != '\n' && *at != '\r') {
            at++;
        }
    }
    return at;
}

static inline const char *skip_word(const char *at, const char *end) {
    while (at < end && !ends_word(*at)) {
        at++;
    }
    return at;
}

/* Ids need all 64 bits. Windows spells what is not finite as 1.#INF or -1.#IND. */
static inline mwi_fbx_value read_word(mwi_fbx_cursor *cursor, const char *start) {
    mwi_fbx_value value = {.kind = MWI_FBX_NUMBER};
    const char *end = mwi_read_double(start, cursor->end, &value.number);
    cursor->at = skip_word(end != NULL ? end : start + 1, cursor->end);
    value.text = (mwi_fbx_text){start, (size_t)(cursor->at - start)};
    if (end == NULL) {
        value.kind = MWI_FBX_TEXT;
        value.number = *start;
    } else if (end != cursor->at) {
        value.number = (double)NAN;
    } else if (fabs(value.number) < 9e15) {
        value.whole = (uint64_t)(int64_t)value.number;
    } else if (mwi_read_unsigned(start + (*start == '-'), end, &value.whole) != NULL &&
               *start == '-') {
        value.whole = 0 - value.whole;
    }
    return value;
}

mwi_fbx_value mwi_fbx_next_ascii(mwi_fbx_cursor *cursor) {
    const char *start = cursor->at = skip_gaps(cursor->at, cursor->end);
    if (start == cursor->end) {
        return (mwi_fbx_value){0};
    }
    if (*start != '"') {
        return read_word(cursor, start);
    }
    const char *quote = memchr(start + 1, '"', (size_t)(cursor->end - start - 1));
    quote = quote != NULL ? quote : cursor->end - 1;
    cursor->at = quote + 1;
    const size_t size = quote > start ? (size_t)(quote - start - 1) : 0;
    return (mwi_fbx_value){MWI_FBX_TEXT, size > 0 ? start[1] : 0, 0, {start + 1, size}, 0, false};
}

typedef struct parser {
    mwi_job *job;
    mwi_fbx_tree *tree;
    const char *at;
    const char *end;
    size_t open;   /* the record whose braces we are in; its `span` holds its parent's index */
    size_t latest; /* the record that values go to, or 0 when none can come */
    size_t depth;
    const char *comma_fraction; /* the first value that looks like what follows a decimal comma */
    bool has_decimal_point;
} parser;

static bool unexpected(const parser *p, const char *what) {
    return mwi_fbx_fail(p->job, p->tree, p->at, "%s stands where a name and a colon should", what);
}

static bool open_brace(parser *p) {
    const uint64_t deepest = p->job->ctx->opts.max_nesting;
    if (p->latest == 0) {
        return unexpected(p, "a {");
    }
    if (++p->depth > deepest) {
        mwi_fbx_set_error(p->job, p->tree, p->at, MW_ERROR_LIMIT,
                          "records nest deeper than the limit of %" PRIu64, deepest);
        return false;
    }
    p->tree->records.items[p->latest].span = (uint32_t)p->open;
    p->open = p->latest;
    p->latest = 0;
    p->at++;
    return true;
}

static bool close_brace(parser *p) {
    if (p->depth-- == 0) {
        return unexpected(p, "a }");
    }
    mwi_fbx_record *record = &p->tree->records.items[p->open];
    const size_t parent = record->span;
    record->span = (uint32_t)(p->tree->records.count - p->open);
    p->open = parent;
    p->latest = 0;
    p->at++;
    return true;
}

static bool add_value(parser *p, const char *end) {
    if (p->latest == 0) {
        return unexpected(p, "a value");
    }
    p->at = p->tree->records.items[p->latest].values_end = end;
    return true;
}

static bool parse_string(parser *p) {
    const char *quote = memchr(p->at + 1, '"', (size_t)(p->end - p->at - 1));
    return quote != NULL
               ? add_value(p, quote + 1)
               : mwi_fbx_fail(p->job, p->tree, p->at, "the file is cut short inside a string");
}

/* Digits, points, signs and commas are nearly all of a large file, and cannot be part of a name. */
static const char *skip_numbers(const char *at, const char *end) {
    while (at < end && (uint8_t)(*at - '+') <= '9' - '+') {
        at++;
    }
    return at;
}

/* No whole number is written with a 0 in front, so "1,000000" is not two of them. */
static void look_for_decimals(parser *p, const char *end) {
    for (const char *at = p->at; at < end && !p->has_decimal_point; at++) {
        p->has_decimal_point = *at == '.';
        if (p->comma_fraction == NULL && end - at > 2 && at[0] == ',' && at[1] == '0' &&
            mwi_is_digit(at[2])) {
            p->comma_fraction = at;
        }
    }
}

/* A property is read up to its first value that is not a finite number, such as 1.#INF or nan. */
static void check_property_value(const parser *p, const char *end) {
    const mwi_fbx_record *record = &p->tree->records.items[p->latest];
    if (!mwi_fbx_is_named(record, "P") && !mwi_fbx_is_named(record, "Property")) {
        return;
    }
    const char *start = end;
    while (start > p->at && start[-1] != ',') {
        start--;
    }
    const mwi_fbx_text word = {start, (size_t)(end - start)};
    const bool is_code = word.size == 1;
    double number = 0;
    if (!is_code && (mwi_read_double(start, end, &number) != end || !isfinite(number))) {
        mwi_fbx_warn(p->job, p->tree, record, "value-mended",
                     "\"%.*s\" is no finite number, so the property's default was taken",
                     MWI_FBX_SHOW(word));
    }
}

static bool parse_word(parser *p) {
    const char *letters = skip_numbers(p->at, p->end);
    const char *end = skip_word(letters, p->end);
    const mwi_fbx_text word = {letters, (size_t)(end - letters)};
    if (!mwi_is_ascii(word.data, word.size)) {
        return mwi_fbx_fail(p->job, p->tree, letters,
                            "expected a name or a value, but found \"%s\"",
                            mwi_excerpt_of(word.data, word.size).text);
    }
    if (end == p->end || *end != ':') {
        look_for_decimals(p, end);
        if (word.size > 0) {
            check_property_value(p, end);
        }
        return add_value(p, end);
    }
    const size_t size = (size_t)(end - p->at);
    if (size == 0 || size > UINT8_MAX || p->tree->records.count >= UINT32_MAX / 2) {
        return unexpected(p, "a stray colon");
    }
    mwi_fbx_record *record = MWI_PUSH(p->job, &p->tree->records);
    if (record != NULL) {
        *record = (mwi_fbx_record){p->at, end + 1, 1, (uint8_t)size};
        p->latest = p->tree->records.count - 1;
        p->at = end + 1;
    }
    return record != NULL;
}

static bool parse_item(parser *p) {
    switch (*p->at) {
    case '{':
        return open_brace(p);
    case '}':
        return close_brace(p);
    case '"':
        return parse_string(p);
    default:
        return parse_word(p);
    }
}

/* The first line is like "; FBX 6.1.0 project file". */
static uint32_t version_in_comment(const char *at, const char *end) {
    if (end - at < 9 || memcmp(at, "; FBX ", 6) != 0 || !mwi_is_digit(at[6]) ||
        !mwi_is_digit(at[8])) {
        return 0;
    }
    return (uint32_t)(1000 * (at[6] - '0') + 100 * (at[8] - '0'));
}

static bool find_version(mwi_job *job, mwi_fbx_tree *tree, uint32_t in_comment) {
    const mwi_fbx_record *header = mwi_fbx_child(tree->records.items, "FBXHeaderExtension");
    const mwi_fbx_record *record = mwi_fbx_child(header, "FBXVersion");
    const char *place = record != NULL ? record->name : (const char *)tree->bytes.data;
    tree->version =
        record != NULL ? (uint32_t)mwi_fbx_field(tree, header, "FBXVersion").whole : in_comment;
    return tree->version > 0 ? mwi_fbx_check_version(job, tree, place)
                             : mwi_fbx_fail(job, tree, place, "this is not FBX: it has no version");
}

bool mwi_fbx_parse_ascii(mwi_job *job, mwi_fbx_tree *tree) {
    const char *start = (const char *)tree->bytes.data;
    parser p = {.job = job, .tree = tree, .at = start, .end = start + tree->bytes.size};
    while ((p.at = skip_gaps(p.at, p.end)) < p.end) {
        if (!parse_item(&p)) {
            return false;
        }
    }
    if (p.depth > 0) {
        const mwi_fbx_record *open = &tree->records.items[p.open];
        return mwi_fbx_fail(job, tree, p.end, "the file is cut short inside a %.*s record",
                            open->name_size, open->name);
    }
    if (p.comma_fraction != NULL && !p.has_decimal_point) {
        return mwi_fbx_fail(
            job, tree, p.comma_fraction,
            "the numbers have decimal commas, and commas also part them: export it as binary FBX");
    }
    tree->records.items[0].span = (uint32_t)tree->records.count;
    return find_version(job, tree, version_in_comment(start, p.end));
}
