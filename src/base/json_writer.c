#include "base/json_writer.h"

#include "base/sizes.h"
#include "base/unicode.h"

#include <assert.h>
#include <math.h>

void mwi_json_writer_init(mwi_json_writer *writer, mwi_job *job, bool indented) {
    *writer = (mwi_json_writer){.text = mwi_text_begin(job), .indented = indented};
}

void mwi_json_writer_free(mwi_json_writer *writer) {
    for (size_t i = 0; i < MWI_JSON_WRITER_DEPTH; i++) {
        mwi_json_free(&writer->levels[i].parsed);
    }
    mwi_text_free(&writer->text);
}

static char *write_escape(char *out, uint32_t character) {
    static const char hex[] = "0123456789abcdef";
    *out++ = '\\';
    if (character == '"' || character == '\\' || character == '\n') {
        *out++ = (char)(character == '\n' ? 'n' : character);
        return out;
    }
    const char escape[] = {'u', hex[character >> 12], hex[character >> 8 & 15],
                           hex[character >> 4 & 15], hex[character & 15]};
    memcpy(out, escape, sizeof escape);
    return out + sizeof escape;
}

static bool is_plain(char character) {
    const uint8_t byte = (uint8_t)character;
    return (byte >= ' ') & (byte <= '~') & (byte != '"') & (byte != '\\');
}

/* A byte that is not UTF-8 is escaped as the Latin-1 character that it most likely is. */
static void add_quoted(mwi_text *text, const char *string) {
    const size_t longest_escape = 6;
    const size_t size = strlen(string);
    char *out = mwi_text_reserve(text, mwi_size_product(longest_escape, size) + 2);
    if (out == NULL) {
        return;
    }
    *out++ = '"';
    size_t at = 0;
    for (; is_plain(string[at]); at++) {
        *out++ = string[at];
    }
    while (at < size) {
        uint32_t character = (uint8_t)string[at];
        size_t length = character < 0x80 ? 1 : mwi_utf8_decode(string + at, size - at, &character);
        if (length == 0 || mwi_is_control(character) || character == '"' || character == '\\') {
            out = write_escape(out, character);
            at += mwi_max(length, 1);
            continue;
        }
        for (; length > 0; length--) {
            *out++ = string[at++];
        }
    }
    *out++ = '"';
    mwi_text_commit(text, out);
}

static void new_line(mwi_json_writer *writer, size_t depth) {
    mwi_text_char(&writer->text, '\n');
    mwi_text_repeat(&writer->text, ' ', 2 * depth);
}

static void separate(mwi_json_writer *writer, bool on_own_line) {
    mwi_json_level *level = &writer->levels[writer->depth];
    if (level->count++ > 0) {
        mwi_text_char(&writer->text, ',');
    }
    if (writer->indented && on_own_line && writer->depth > 0) {
        level->multiline = true;
        new_line(writer, writer->depth);
    } else if (writer->indented && level->count > 1) {
        mwi_text_char(&writer->text, ' ');
    }
}

/* Returns what the extra members had under this key, which no longer counts as left over. */
static mwi_json_value *begin_value(mwi_json_writer *writer, const char *key, bool on_own_line) {
    separate(writer, on_own_line || key != NULL);
    if (key == NULL) {
        return NULL;
    }
    add_quoted(&writer->text, key);
    mwi_text_char(&writer->text, ':');
    if (writer->indented) {
        mwi_text_char(&writer->text, ' ');
    }
    const mwi_json_level *level = &writer->levels[writer->depth];
    return level->extra != NULL ? mwi_json_take(level->extra_json, level->extra, key) : NULL;
}

void mwi_json_omit(mwi_json_writer *writer, const char *key) {
    const mwi_json_level *level = &writer->levels[writer->depth];
    mwi_json_take(level->extra_json, level->extra, key);
}

void mwi_json_put_key(mwi_json_writer *writer, const char *key) {
    begin_value(writer, key, false);
}

static mwi_json_level *open_level(mwi_json_writer *writer, const char *key, bool object,
                                  bool optional) {
    assert(writer->depth + 1 < MWI_JSON_WRITER_DEPTH);
    const size_t start = writer->text.bytes.count;
    mwi_json_value *extra = begin_value(writer, key, true);
    mwi_text_char(&writer->text, object ? '{' : '[');

    const mwi_json_level *parent = &writer->levels[writer->depth];
    mwi_json_level *level = &writer->levels[++writer->depth];
    const bool merges = object && extra != NULL && extra->type == MWI_JSON_OBJECT;
    level->start = start;
    level->count = 0;
    level->object = object;
    level->optional = optional && !merges;
    level->multiline = false;
    level->extra_json = parent->extra_json;
    level->extra = merges ? extra : NULL;
    return level;
}

void mwi_json_open_object(mwi_json_writer *writer, const char *key) {
    open_level(writer, key, true, false);
}

void mwi_json_open_array(mwi_json_writer *writer, const char *key) {
    open_level(writer, key, false, false);
}

void mwi_json_maybe_object(mwi_json_writer *writer, const char *key) {
    open_level(writer, key, true, true);
}

void mwi_json_maybe_array(mwi_json_writer *writer, const char *key) {
    open_level(writer, key, false, true);
}

void mwi_json_open_merged(mwi_json_writer *writer, const char *key, const char *extra) {
    mwi_json_level *level = open_level(writer, key, true, false);
    if (extra != NULL) {
        level->extra_json = &level->parsed;
        level->extra = mwi_json_parse(writer->text.job, &level->parsed, extra, strlen(extra), 0);
    }
}

static void add_extra_members(mwi_json_writer *writer, const mwi_json_level *level) {
    MWI_JSON_EACH_KEY (key, level->extra) {
        if (key[1].use == MWI_JSON_UNREAD) {
            separate(writer, true);
            mwi_json_copy_unread(level->extra_json, level->extra, &writer->text);
            return;
        }
    }
}

void mwi_json_close(mwi_json_writer *writer) {
    const mwi_json_level *level = &writer->levels[writer->depth];
    add_extra_members(writer, level);
    writer->depth--;
    if (level->optional && level->count == 0) {
        mwi_json_level *parent = &writer->levels[writer->depth];
        writer->text.bytes.count = level->start;
        parent->multiline &= --parent->count > 0;
        return;
    }
    if (level->multiline) {
        new_line(writer, writer->depth);
    }
    mwi_text_char(&writer->text, level->object ? '}' : ']');
}

void mwi_json_close_many(mwi_json_writer *writer, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mwi_json_close(writer);
    }
}

void mwi_json_put_bool(mwi_json_writer *writer, const char *key, bool value) {
    mwi_json_put_key(writer, key);
    mwi_text_put(&writer->text, value ? "true" : "false");
}

void mwi_json_put_unsigned(mwi_json_writer *writer, const char *key, uint64_t value) {
    mwi_json_put_key(writer, key);
    mwi_text_unsigned(&writer->text, value);
}

void mwi_json_put_double(mwi_json_writer *writer, const char *key, double value) {
    if (!isfinite(value)) {
        mwi_set_error(writer->text.job, MW_ERROR_LIMIT,
                      "a number has grown too large to be written");
    }
    mwi_json_put_key(writer, key);
    mwi_text_double(&writer->text, value);
}

void mwi_json_put_doubles(mwi_json_writer *writer, const char *key, const double *values,
                          size_t count) {
    mwi_json_open_array(writer, key);
    for (size_t i = 0; i < count; i++) {
        mwi_json_put_double(writer, NULL, values[i]);
    }
    mwi_json_close(writer);
}

void mwi_json_put_string(mwi_json_writer *writer, const char *key, const char *value) {
    if (value != NULL) {
        mwi_json_put_key(writer, key);
        add_quoted(&writer->text, value);
    }
}

void mwi_json_put_index(mwi_json_writer *writer, const char *key, mw_index value) {
    if (value != MW_NONE) {
        mwi_json_put_unsigned(writer, key, value);
    }
}

void mwi_json_put_indices(mwi_json_writer *writer, const char *key, const mw_index *values,
                          size_t count) {
    mwi_json_maybe_array(writer, key);
    for (size_t i = 0; i < count; i++) {
        mwi_json_put_index(writer, NULL, values[i]);
    }
    mwi_json_close(writer);
}

void mwi_json_put_elements(mwi_json_writer *writer, const mwi_text *elements, size_t count) {
    mwi_json_level *level = &writer->levels[writer->depth];
    if (count == 0) {
        return;
    }
    if (level->count > 0) {
        mwi_text_char(&writer->text, ',');
    }
    mwi_text_add(&writer->text, elements->bytes.items, elements->bytes.count);
    level->count += count;
    level->multiline = writer->indented;
}
