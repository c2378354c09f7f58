#include "base/unicode.h"

#include "base/memory.h"

typedef enum encoding {
    UTF8,
    UTF16_LITTLE,
    UTF16_BIG
} encoding;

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

size_t mwi_utf8_mend(const char *text, size_t size, char *out) {
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        const size_t length = mwi_utf8_length(text + at, size - at);
        if (length == 0) {
            written += mwi_utf8_encode((uint8_t)text[at++], out + written);
        } else {
            memcpy(out + written, text + at, length);
            written += length;
            at += length;
        }
    }
    return written;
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

static const char *describe_lookalike(uint32_t character) {
    static const struct {
        uint32_t first;
        uint32_t last;
        const char *remark;
    } lookalikes[] = {
        {0x00a0, 0x00a0, ", which has a no-break space"},
        {0x2000, 0x200a, ", which has a typographic space"},
        {0x200b, 0x200f, ", which has an invisible character"},
        {0x2010, 0x2015, ", which has a typographic dash in place of -"},
        {0x2018, 0x201f, ", which has a curly quote in place of \""},
        {0x202f, 0x202f, ", which has a no-break space"},
        {0x2212, 0x2212, ", which has a typographic minus in place of -"},
        {0x3000, 0x3000, ", which has a full-width space"},
        {0xfeff, 0xfeff, ", which has a byte-order mark"},
    };
    for (size_t i = 0; i < MWI_COUNT(lookalikes); i++) {
        if (character >= lookalikes[i].first && character <= lookalikes[i].last) {
            return lookalikes[i].remark;
        }
    }
    return "";
}

const char *mwi_lookalike_remark(const char *text, size_t size) {
    const char *remark = "";
    for (size_t at = 0; at < size && remark[0] == '\0';) {
        uint32_t character = (uint8_t)text[at];
        if (character < 0x80) {
            at++;
        } else {
            at += mwi_max(mwi_utf8_decode(text + at, size - at, &character), 1);
            remark = describe_lookalike(character);
        }
    }
    return remark;
}

static bool begins_with(mwi_slice file, const char *bytes, size_t size) {
    return file.size >= size && memcmp(file.data, bytes, size) == 0;
}

static uint32_t utf16_unit(const uint8_t *bytes, encoding order) {
    return order == UTF16_LITTLE ? bytes[0] | (uint32_t)bytes[1] << 8
                                 : bytes[1] | (uint32_t)bytes[0] << 8;
}

/* Every text format begins with ASCII, and unlike a binary one has no zeros. */
static bool is_unmarked_utf16(mwi_slice file, encoding order) {
    const size_t looked_at = mwi_min(file.size, 256);
    bool fits = looked_at >= 4;
    for (size_t at = 0; fits && at + 2 <= looked_at; at += 2) {
        const uint32_t unit = utf16_unit(file.data + at, order);
        fits = unit >= '\t' && (at > 0 || unit < 0x80);
    }
    return fits;
}

/* Tells the encoding, and takes the byte-order mark off the front of `file`. */
static encoding strip_mark(mwi_slice *file) {
    const bool little = begins_with(*file, "\xff\xfe", 2);
    if (little || begins_with(*file, "\xfe\xff", 2)) {
        *file = mwi_subslice(*file, 2, file->size - 2);
        return little ? UTF16_LITTLE : UTF16_BIG;
    }
    if (is_unmarked_utf16(*file, UTF16_LITTLE)) {
        return UTF16_LITTLE;
    }
    if (is_unmarked_utf16(*file, UTF16_BIG)) {
        return UTF16_BIG;
    }
    const size_t marks = mwi_utf8_marks_size((const char *)file->data, file->size);
    *file = mwi_subslice(*file, marks, file->size - marks);
    return UTF8;
}

static bool is_utf32(mwi_slice file) {
    return begins_with(file, "\xff\xfe\0\0", 4) || begins_with(file, "\0\0\xfe\xff", 4);
}

bool mwi_text_is_wide(mwi_slice file) {
    return is_utf32(file) || strip_mark(&file) != UTF8;
}

static size_t utf16_to_utf8(mwi_slice file, encoding order, char *out) {
    size_t written = 0;
    for (size_t at = 0; at + 2 <= file.size; at += 2) {
        uint32_t code_point = utf16_unit(file.data + at, order);
        const uint32_t next = at + 4 <= file.size ? utf16_unit(file.data + at + 2, order) : 0;
        if (mwi_is_surrogate_pair(code_point, next)) {
            code_point = mwi_join_surrogates(code_point, next);
            at += 2;
        }
        written += mwi_utf8_encode(code_point, out + written);
    }
    return written;
}

bool mwi_text_decode(mwi_job *job, mwi_slice file, mwi_slice *text) {
    if (is_utf32(file)) {
        return mwi_fail(job, MW_ERROR_UNSUPPORTED, "byte 0: the text is UTF-32: save it as UTF-8");
    }
    const encoding found = strip_mark(&file);
    if (found == UTF8 && mwi_utf8_valid((const char *)file.data, file.size)) {
        mwi_blob_retain(file.blob);
        *text = file;
        return true;
    }
    mwi_blob *converted = mwi_blob_create(job, file.size, 2);
    if (converted == NULL) {
        return false;
    }
    *text = mwi_blob_slice(converted);
    if (found == UTF8) {
        mwi_warn(job, "text-encoding", "the text is not all UTF-8; the rest was read as Latin-1");
        text->size = mwi_utf8_mend((const char *)file.data, file.size, (char *)converted->data);
    } else {
        text->size = utf16_to_utf8(file, found, (char *)converted->data);
    }
    return true;
}

char mwi_text_first_character(mwi_slice file) {
    const encoding found = strip_mark(&file);
    const size_t step = found == UTF8 ? 1 : 2;
    for (size_t at = 0; at + step <= file.size; at += step) {
        const uint32_t unit = found == UTF8 ? file.data[at] : utf16_unit(file.data + at, found);
        if (unit != ' ' && unit != '\t' && unit != '\r' && unit != '\n') {
            return (char)(unit < 0x80 ? unit : 0);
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
