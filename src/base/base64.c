#include "base/base64.h"

enum {
    SKIPPED = 0x40,
    INVALID = 0x80
};

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void fill_values(uint8_t values[256]) {
    memset(values, INVALID, 256);
    for (uint8_t i = 0; i < 64; i++) {
        values[(uint8_t)alphabet[i]] = i;
    }
    values['-'] = values['+'];
    values['_'] = values['/'];
    for (const char *skipped = "= \t\r\n"; *skipped != '\0'; skipped++) {
        values[(uint8_t)*skipped] = SKIPPED;
    }
}

/* Decodes groups of four up to any padding or white space, and returns the characters used. */
static size_t decode_groups(const uint8_t *values, const uint8_t *text, size_t size, uint8_t *out) {
    size_t at = 0;
    for (; at + 4 <= size; at += 4) {
        const uint32_t a = values[text[at]];
        const uint32_t b = values[text[at + 1]];
        const uint32_t c = values[text[at + 2]];
        const uint32_t d = values[text[at + 3]];
        if ((a | b | c | d) >= SKIPPED) {
            break;
        }
        const uint32_t group = a << 18 | b << 12 | c << 6 | d;
        *out++ = (uint8_t)(group >> 16);
        *out++ = (uint8_t)(group >> 8);
        *out++ = (uint8_t)group;
    }
    return at;
}

bool mwi_base64_decode(const char *text, size_t size, uint8_t *out, size_t *written) {
    uint8_t values[256];
    fill_values(values);
    size_t at = decode_groups(values, (const uint8_t *)text, size, out);
    *written = at / 4 * 3;
    uint32_t pending = 0;
    unsigned pending_bits = 0;
    for (; at < size; at++) {
        const uint8_t value = values[(uint8_t)text[at]];
        if (value == INVALID) {
            *written = at;
            return false;
        }
        if (value != SKIPPED) {
            pending = pending << 6 | value;
            pending_bits += 6;
        } else if (text[at] == '=') {
            pending_bits = 0;
        }
        if (pending_bits >= 8) {
            pending_bits -= 8;
            out[(*written)++] = (uint8_t)(pending >> pending_bits);
        }
    }
    return true;
}

void mwi_base64_encode(mwi_text *text, const uint8_t *bytes, size_t size) {
    char *out = mwi_text_reserve(text, (size + 2) / 3 * 4);
    if (out == NULL) {
        return;
    }
    for (size_t at = 0; at < size; at += 3) {
        const size_t left = size - at;
        const uint32_t second = left > 1 ? bytes[at + 1] : 0;
        const uint32_t third = left > 2 ? bytes[at + 2] : 0;
        const uint32_t group = (uint32_t)bytes[at] << 16 | second << 8 | third;
        *out++ = alphabet[group >> 18];
        *out++ = alphabet[group >> 12 & 63];
        *out++ = (char)(left > 1 ? alphabet[group >> 6 & 63] : '=');
        *out++ = (char)(left > 2 ? alphabet[group & 63] : '=');
    }
    mwi_text_commit(text, out);
}
