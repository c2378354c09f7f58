#include "base/unicode.h"

#include "base/memory.h"

#include <stdio.h>

size_t mwi_utf8_encode(uint32_t code_point, char *out) {
    static const uint8_t leads[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    if (code_point >= 0xd800 && code_point < 0xe000) {
        code_point = MWI_REPLACEMENT_CHARACTER;
    }
    const size_t length = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point > 0xffff);
    for (size_t i = length - 1; i > 0; i--) {
        out[i] = (char)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }
    out[0] = (char)(leads[length] | code_point);
    return length;
}

size_t mwi_utf8_decode(const char *text, size_t size, uint32_t *character) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t lead = (uint8_t)text[0];
    *character = lead;
    if (lead < 0x80) {
        return 1;
    }
    const size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    if (lead < 0xc0 || lead > 0xf4 || length > size) {
        return 0;
    }
    uint32_t code_point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80) {
            return 0;
        }
        code_point = code_point << 6 | ((uint8_t)text[i] & 0x3fU);
    }
    const bool surrogate = code_point >= 0xd800 && code_point < 0xe000;
    if (code_point < lowest[length] || code_point > 0x10ffff || surrogate) {
        return 0;
    }
    *character = code_point;
    return length;
}

size_t mwi_utf8_length(const char *text, size_t size) {
    uint32_t character = 0;
    return mwi_utf8_decode(text, size, &character);
}

static bool all_ascii(const char *text) {
    uint64_t words[4];
    memcpy(words, text, sizeof words);
    return ((words[0] | words[1] | words[2] | words[3]) & UINT64_C(0x8080808080808080)) == 0;
}

bool mwi_utf8_valid(const char *text, size_t size) {
    const size_t run = 32;
    for (size_t at = 0; at < size;) {
        const bool plain = size - at >= run && all_ascii(text + at);
        const size_t length = plain ? run : mwi_utf8_length(text + at, size - at);
        if (length == 0) {
            return false;
        }
        at += length;
    }
    return true;
}

size_t mwi_utf8_sanitized_size(mwi_job *job, const char *text, size_t size) {
    if (mwi_utf8_valid(text, size)) {
        return size;
    }
    mwi_warn(job, "text-encoding", "\"%s\" is not UTF-8, and was read as Latin-1",
             mwi_excerpt_of(text, size).text);
    size_t stray_bytes = 0;
    for (size_t at = 0; at < size;) {
        const size_t length = mwi_utf8_length(text + at, size - at);
        stray_bytes += length == 0;
        at += mwi_max(length, 1);
    }
    return size + stray_bytes;
}

size_t mwi_utf8_sanitize(const char *text, size_t size, char *out) {
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        if ((uint8_t)text[at] < 0x80) {
            out[written++] = text[at++];
            continue;
        }
        uint32_t code_point = 0;
        at += mwi_max(mwi_utf8_decode(text + at, size - at, &code_point), 1);
        written += mwi_utf8_encode(code_point, out + written);
    }
    return written;
}

char *mwi_utf8_copy(mwi_job *job, mwi_arena *arena, const char *text, size_t size) {
    char *copy = mwi_arena_alloc(job, arena, mwi_utf8_sanitized_size(job, text, size) + 1, 1);
    if (copy != NULL) {
        mwi_utf8_sanitize(text, size, copy);
    }
    return copy;
}

void mwi_make_printable(char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        uint32_t character = 0;
        const size_t length = mwi_utf8_decode(text + at, size - at, &character);
        if (length == 0 || mwi_is_control(character)) {
            text[at++] = '?';
        } else {
            at += length;
        }
    }
}

mwi_excerpt mwi_excerpt_of(const char *text, size_t size) {
    mwi_excerpt excerpt = {{0}};
    size_t used = 0;
    for (size_t at = 0; at < size && used < 40; at++) {
        const uint8_t byte = (uint8_t)text[at];
        used += (size_t)snprintf(excerpt.text + used, sizeof excerpt.text - used,
                                 byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    return excerpt;
}

const char *mwi_utf16_encoding(mwi_slice file) {
    const int mark = file.size >= 2 ? file.data[0] << 8 | file.data[1] : 0;
    return mark == 0xfffe ? "UTF-16LE" : mark == 0xfeff ? "UTF-16BE" : NULL;
}

static uint32_t utf16_unit(mwi_slice file, size_t at) {
    const size_t high = file.data[0] == 0xff;
    return file.size - at >= 2 ? (uint32_t)(file.data[at + high] << 8 | file.data[at + 1 - high])
                               : 0xd800; /* a lone surrogate, which is an error */
}

/* Two bytes of UTF-16 become at most three of UTF-8. */
static mwi_slice convert_utf16(mwi_job *job, mwi_slice file, const char *encoding) {
    mwi_slice text = mwi_blob_slice(mwi_blob_create(job, file.size / 2, 3));
    if (text.blob == NULL) {
        return text;
    }
    text.size = 0;
    for (size_t at = 0; at < file.size; at += 2) {
        uint32_t character = utf16_unit(file, at);
        if (file.size - at >= 4 && mwi_is_surrogate_pair(character, utf16_unit(file, at + 2))) {
            at += 2;
            character = mwi_join_surrogates(character, utf16_unit(file, at));
        } else if ((character & 0xf800) == 0xd800) {
            mwi_set_error(job, MW_ERROR_MALFORMED, "byte %zu: the %s text is damaged or cut short",
                          at, encoding);
            break;
        }
        text.size += mwi_utf8_encode(character, (char *)text.blob->data + text.size);
    }
    return text;
}

bool mwi_text_decode(mwi_job *job, mwi_slice file, mwi_slice *text) {
    const char *encoding = mwi_utf16_encoding(file);
    if (encoding != NULL) {
        file = convert_utf16(job, file, encoding);
        if (file.data == NULL) {
            return false;
        }
    } else {
        mwi_blob_retain(file.blob);
    }
    const size_t marks = mwi_utf8_marks_size((const char *)file.data, file.size);

    /* The readers skip zero bytes as padding, which would split the digits of a number. */
    if (file.size >= marks + 2 && memchr(file.data + marks, 0, 2) != NULL) {
        mwi_set_error(job, MW_ERROR_MALFORMED,
                      "byte 0: the text has zero bytes, so it is neither UTF-8 nor UTF-16 with a "
                      "byte-order mark: save it as UTF-8");
    }
    if (!mwi_ok(job)) {
        mwi_blob_release(file.blob);
        return false;
    }
    *text = mwi_subslice(file, marks, file.size - marks);
    return true;
}

char mwi_text_first_character(mwi_slice file) {
    const char *text = (const char *)file.data;
    const bool is_utf16 = mwi_utf16_encoding(file) != NULL;
    for (size_t at = is_utf16 ? 2 : mwi_utf8_marks_size(text, file.size); at < file.size; at++) {
        if (text[at] == '\0' ? !is_utf16 : strchr(" \t\r\n", text[at]) == NULL) {
            return text[at];
        }
    }
    return '\0';
}

size_t mwi_line_number(const char *text, size_t size, size_t offset) {
    size_t line = 1;
    for (size_t at = 0; at < offset; at++) {
        line += text[at] == '\n' || (text[at] == '\r' && (at + 1 == size || text[at + 1] != '\n'));
    }
    return line;
}

static int lower_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool mwi_equal_ignoring_case(const char *a, const char *b, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (lower_case(a[i]) != lower_case(b[i])) {
            return false;
        }
        if (a[i] == '\0') {
            break;
        }
    }
    return true;
}
