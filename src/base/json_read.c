/* Typed values from JSON tokens, with errors that carry a JSON pointer. */
#include "base/json_pointer.h"
#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <stdio.h>

enum {
    SHOWN_LENGTH = 60
};

static int shown_length(const mwi_json_value *scalar) {
    return (int)mwi_min(scalar->size, SHOWN_LENGTH);
}

/* In a pointer, "~" is spelled "~0" and "/" is spelled "~1" (RFC 6901). */
static void escape_key(const mwi_json *json, const mwi_json_value *key, char *out) {
    const char *text = json->text + key->offset;
    for (int i = 0; i < shown_length(key); i++) {
        if (text[i] == '~' || text[i] == '/') {
            *out++ = '~';
            *out++ = text[i] == '~' ? '0' : '1';
        } else {
            *out++ = text[i];
        }
    }
    *out = '\0';
}

/* Tokens do not know their parents, but the way down from the root is easily found again. */
void mwi_json_find_pointer(const mwi_json *json, const mwi_json_value *place, char *pointer) {
    size_t used = 0;
    pointer[0] = '\0';
    for (const mwi_json_value *at = json->tokens.items;
         place != NULL && at < place && used < MWI_JSON_POINTER_SIZE;) {
        const size_t key_tokens = at->type == MWI_JSON_OBJECT;
        const mwi_json_value *child = at + 1 + key_tokens;
        size_t index = 0;
        for (; child + child->span <= place; child += child->span + key_tokens) {
            index++;
        }
        char step[2 * SHOWN_LENGTH + 1];
        if (key_tokens > 0) {
            escape_key(json, child - 1, step);
        } else {
            snprintf(step, sizeof step, "%zu", index);
        }
        used += (size_t)snprintf(pointer + used, MWI_JSON_POINTER_SIZE - used, "/%s", step);
        at = child;
    }
}

void mwi_json_set_error(const mwi_json *json, const mwi_json_value *place, mw_status status,
                        const char *format, ...) {
    if (!mwi_ok(json->job)) {
        return;
    }
    char pointer[MWI_JSON_POINTER_SIZE];
    mwi_json_find_pointer(json, place, pointer);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(json->job, status, pointer[0] != '\0' ? pointer : "/", format, arguments);
    va_end(arguments);
}

void mwi_json_warn(const mwi_json *json, const mwi_json_value *place, const char *code,
                   const char *format, ...) {
    if (!mwi_ok(json->job) || mwi_warn_again(json->job, format)) {
        return;
    }
    char pointer[MWI_JSON_POINTER_SIZE];
    mwi_json_find_pointer(json, place, pointer);
    va_list arguments;
    va_start(arguments, format);
    mwi_warn_at(json->job, code, pointer, format, arguments);
    va_end(arguments);
}

static uint32_t read_hex_unit(const char *digits) {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        unit = unit << 4 | (uint32_t)mwi_hex_digit(digits[i]);
    }
    return unit;
}

/* Reads the escape at `*at`, which the parser has checked, and returns its UTF-8 length. */
static size_t read_escape(const char **at, const char *end, char *out) {
    const char kind = (*at)[1];
    if (kind != 'u') {
        static const char letters[] = "bfnrt";
        const char *control = strchr(letters, kind);
        *out = (char)(control != NULL ? "\b\f\n\r\t"[control - letters] : kind);
        *at += 2;
        return 1;
    }
    uint32_t code_point = read_hex_unit(*at + 2);
    *at += 6;
    const bool another = end - *at >= 6 && (*at)[0] == '\\' && (*at)[1] == 'u';
    if (another && mwi_is_surrogate_pair(code_point, read_hex_unit(*at + 2))) {
        code_point = mwi_join_surrogates(code_point, read_hex_unit(*at + 2));
        *at += 6;
    }

    /* A NUL would end the C string early. */
    return mwi_utf8_encode(code_point != 0 ? code_point : MWI_REPLACEMENT_CHARACTER, out);
}

/* An escape is longer than what it stands for, so this is enough room for unescape(). */
static size_t room_for(const mwi_json *json, const mwi_json_value *string) {
    return mwi_utf8_sanitized_size(json->job, json->text + string->offset, string->size);
}

static size_t unescape(const mwi_json *json, const mwi_json_value *string, char *out) {
    const char *at = json->text + string->offset;
    const char *end = at + string->size;
    size_t length = 0;
    while (at < end) {
        if (*at == '\\') {
            length += read_escape(&at, end, out + length);
        } else {
            const char *escape = memchr(at, '\\', (size_t)(end - at));
            const size_t plain = (size_t)((escape != NULL ? escape : end) - at);
            length += mwi_utf8_sanitize(at, plain, out + length);
            at += plain;
        }
    }
    return length;
}

void mwi_json_unescape(const mwi_json *json, const mwi_json_value *string, mwi_text *out) {
    char *start = mwi_text_reserve(out, room_for(json, string));
    if (start != NULL) {
        mwi_text_commit(out, start + unescape(json, string, start));
    }
}

static bool escaped_equals(const mwi_json *json, const mwi_json_value *string, const char *text) {
    const char *at = json->text + string->offset;
    const char *end = at + string->size;
    while (at < end) {
        char character[4] = {*at};
        size_t length = 1;
        if (*at == '\\') {
            length = read_escape(&at, end, character);
        } else {
            at++;
        }
        if (strncmp(text, character, length) != 0) {
            return false;
        }
        text += length;
    }
    return *text == '\0';
}

/* Names are short and mostly differ at once, so this is quicker than strlen() and memcmp(). A
 * string with no escapes holds no NUL, which ends the loop where the text is shorter. */
static inline bool string_is(const mwi_json *json, const mwi_json_value *string, const char *text) {
    if (string->escaped) {
        return escaped_equals(json, string, text);
    }
    const char *raw = json->text + string->offset;
    for (size_t i = 0; i < string->size; i++) {
        if (raw[i] != text[i]) {
            return false;
        }
    }
    return text[string->size] == '\0';
}

bool mwi_json_equals(const mwi_json *json, const mwi_json_value *value, const char *text) {
    return value != NULL && value->type == MWI_JSON_STRING && string_is(json, value, text);
}

/* Finds a member and marks it with at least `use`. Of duplicate keys, only the last counts. */
static inline mwi_json_value *find_member(const mwi_json *json, mwi_json_value *object,
                                          const char *key, mwi_json_use use) {
    if (object == NULL || object->type != MWI_JSON_OBJECT) {
        return NULL;
    }
    mwi_json_value *found = NULL;
    const mwi_json_value *end = object + object->span;
    for (mwi_json_value *candidate = object + 1; candidate < end;
         candidate += 1 + candidate[1].span) {
        if (string_is(json, candidate, key)) {
            if (found != NULL && use != MWI_JSON_UNREAD) {
                found->use = MWI_JSON_TAKEN;
            }
            found = candidate + 1;
        }
    }
    if (found == NULL) {
        return NULL;
    }
    if (found->use < use) {
        found->use = (uint8_t)use;
    }
    return found->type != MWI_JSON_NULL ? found : NULL;
}

mwi_json_value *mwi_json_peek(const mwi_json *json, mwi_json_value *object, const char *key) {
    return find_member(json, object, key, MWI_JSON_UNREAD);
}

mwi_json_value *mwi_json_take(const mwi_json *json, mwi_json_value *object, const char *key) {
    return find_member(json, object, key, MWI_JSON_TAKEN);
}

mwi_json_value *mwi_json_require(const mwi_json *json, mwi_json_value *object, const char *key) {
    mwi_json_value *value = mwi_json_take(json, object, key);
    if (value == NULL && object != NULL) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED, "has no \"%s\"", key);
    }
    return value;
}

mwi_json_value *mwi_json_enter(const mwi_json *json, mwi_json_value *object, const char *key) {
    return mwi_json_expect(json, find_member(json, object, key, MWI_JSON_ENTERED), MWI_JSON_OBJECT);
}

mwi_json_value *mwi_json_expect(const mwi_json *json, mwi_json_value *value, mwi_json_type type) {
    static const char *const names[] = {"null",     "true or false", "a number",
                                        "a string", "an array",      "an object"};
    if (value == NULL || value->type == type) {
        return value;
    }
    mwi_json_set_error(json, value, MW_ERROR_MALFORMED, "must be %s, but is %s", names[type],
                       names[value->type]);
    return NULL;
}

bool mwi_json_bool(const mwi_json *json, mwi_json_value *value, bool fallback) {
    value = mwi_json_expect(json, value, MWI_JSON_BOOLEAN);
    return value != NULL ? json->text[value->offset] == 't' : fallback;
}

double mwi_json_double(const mwi_json *json, mwi_json_value *value, double fallback) {
    value = mwi_json_expect(json, value, MWI_JSON_NUMBER);
    if (value == NULL) {
        return fallback;
    }
    const char *text = json->text + value->offset;
    double number = 0;
    mwi_read_double(text, text + value->size, &number);
    if (!isfinite(number)) {
        mwi_json_set_error(json, value, MW_ERROR_MALFORMED, "%.*s is too large to be a number",
                           shown_length(value), text);
        return fallback;
    }
    return number;
}

uint64_t mwi_json_unsigned(const mwi_json *json, mwi_json_value *value, uint64_t fallback) {
    value = mwi_json_expect(json, value, MWI_JSON_NUMBER);
    if (value == NULL) {
        return fallback;
    }
    const uint64_t largest = UINT64_C(1) << 53;
    const char *text = json->text + value->offset;
    uint64_t whole = 0;
    if (mwi_read_unsigned(text, text + value->size, &whole) == text + value->size &&
        whole <= largest) {
        return whole;
    }
    const double number = mwi_json_double(json, value, 0);
    if (number < 0 || number > (double)largest || number != floor(number)) {
        mwi_json_set_error(json, value, MW_ERROR_MALFORMED,
                           "must be a whole number from 0 to 2^53, but is %.*s",
                           shown_length(value), text);
        return fallback;
    }
    return (uint64_t)number;
}

bool mwi_json_doubles(const mwi_json *json, mwi_json_value *value, double *out, size_t count) {
    value = mwi_json_expect(json, value, MWI_JSON_ARRAY);
    if (value == NULL) {
        return false;
    }
    if (value->size != count) {
        return mwi_json_fail(json, value, "must have %zu numbers, but has %u", count, value->size);
    }
    MWI_JSON_EACH (element, value) {
        *out++ = mwi_json_double(json, element, 0);
    }
    return mwi_ok(json->job);
}

const char *mwi_json_string(const mwi_json *json, mwi_json_value *value, mwi_arena *arena) {
    value = mwi_json_expect(json, value, MWI_JSON_STRING);
    char *string =
        value != NULL ? mwi_arena_alloc(json->job, arena, room_for(json, value) + 1, 1) : NULL;
    if (string != NULL) {
        unescape(json, value, string);
    }
    return string;
}

size_t mwi_json_choice(const mwi_json *json, mwi_json_value *value, const char *const *names,
                       size_t name_count, size_t fallback) {
    value = mwi_json_expect(json, value, MWI_JSON_STRING);
    if (value == NULL) {
        return fallback;
    }
    for (size_t i = 0; i < name_count; i++) {
        if (mwi_json_equals(json, value, names[i])) {
            return i;
        }
    }
    mwi_text choices = mwi_text_begin(json->job);
    for (size_t i = 0; i < name_count; i++) {
        mwi_text_format(&choices, "%s%s", i > 0 ? ", " : "", names[i]);
    }
    mwi_json_set_error(json, value, MW_ERROR_MALFORMED, "\"%.*s\" is not one of %s",
                       shown_length(value), json->text + value->offset, mwi_text_string(&choices));
    mwi_text_free(&choices);
    return fallback;
}

/* What a reader left of a JSON object, as compact text. Scalars keep their exact spelling. */

static void copy_scalar(const mwi_json *json, const mwi_json_value *value, mwi_text *out) {
    const size_t quotes = value->type == MWI_JSON_STRING;
    const char *text = json->text + value->offset - quotes;
    const size_t size = value->size + 2 * quotes;
    char *start = mwi_text_reserve(out, mwi_utf8_sanitized_size(json->job, text, size));
    if (start != NULL) {
        mwi_text_commit(out, start + mwi_utf8_sanitize(text, size, start));
    }
}

/* The parser's nesting limit bounds the recursion here. */
static void copy_value(const mwi_json *json, mwi_json_value *value, mwi_text *out) {
    if (value->type == MWI_JSON_OBJECT) {
        mwi_text_char(out, '{');
        mwi_json_copy_unread(json, value, out);
        mwi_text_char(out, '}');
    } else if (value->type == MWI_JSON_ARRAY) {
        mwi_text_char(out, '[');
        MWI_JSON_EACH (element, value) {
            mwi_text_put(out, element > value + 1 ? "," : "");
            copy_value(json, element, out);
        }
        mwi_text_char(out, ']');
    } else {
        copy_scalar(json, value, out);
    }
}

static bool has_unread(mwi_json_value *object);

static bool is_left(mwi_json_value *value) {
    return value->use == MWI_JSON_UNREAD || (value->use == MWI_JSON_ENTERED && has_unread(value));
}

static bool has_unread(mwi_json_value *object) {
    MWI_JSON_EACH_KEY (key, object) {
        if (is_left(key + 1)) {
            return true;
        }
    }
    return false;
}

void mwi_json_copy_unread(const mwi_json *json, mwi_json_value *object, mwi_text *out) {
    const char *separator = "";
    MWI_JSON_EACH_KEY (key, object) {
        if (is_left(key + 1)) {
            mwi_text_put(out, separator);
            copy_scalar(json, key, out);
            mwi_text_char(out, ':');
            copy_value(json, key + 1, out);
            separator = ",";
        }
    }
}

const char *mwi_json_unread_members(const mwi_json *json, mwi_json_value *object,
                                    mwi_arena *arena) {
    if (!mwi_ok(json->job) || !has_unread(object)) {
        return NULL;
    }
    mwi_text text = mwi_text_begin(json->job);
    copy_value(json, object, &text);
    const char *extra = mwi_arena_text(json->job, arena, text.bytes.items, text.bytes.count);
    mwi_text_free(&text);
    return mwi_ok(json->job) ? extra : NULL;
}
