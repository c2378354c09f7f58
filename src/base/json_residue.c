/* What a reader left of a JSON object, as compact text. Scalars keep their exact spelling. */
#include "base/json.h"

#include "base/unicode.h"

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

const char *mwi_json_residue(const mwi_json *json, mwi_json_value *object, mwi_arena *arena) {
    if (!mwi_ok(json->job) || !has_unread(object)) {
        return NULL;
    }
    mwi_text text = mwi_text_begin(json->job);
    copy_value(json, object, &text);
    const char *residue = mwi_arena_text(json->job, arena, text.bytes.items, text.bytes.count);
    mwi_text_free(&text);
    return mwi_ok(json->job) ? residue : NULL;
}
