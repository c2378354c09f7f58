#include "formats/source.h"

#include "base/number.h"
#include "base/unicode.h"

bool mwi_uri_is_data(const char *uri, size_t length) {
    return length >= 5 && mwi_equal_ignoring_case(uri, "data:", 5);
}

bool mwi_uri_is_remote(const char *uri) {
    return uri != NULL && (mwi_equal_ignoring_case(uri, "http://", 7) ||
                           mwi_equal_ignoring_case(uri, "https://", 8));
}

size_t mwi_uri_decode(const char *text, size_t length, char *out) {
    size_t written = 0;
    for (size_t at = 0; at < length; at++) {
        const int high = text[at] == '%' && at + 2 < length ? mwi_hex_digit(text[at + 1]) : -1;
        const int low = high >= 0 ? mwi_hex_digit(text[at + 2]) : -1;
        out[written++] = (char)(low >= 0 ? high * 16 + low : text[at]);
        at += low >= 0 ? 2 : 0;
    }
    return written;
}

void mwi_uri_encode(mwi_text *text, const char *name) {
    for (; *name != '\0'; name++) {
        const bool letter = (*name | 0x20) >= 'a' && (*name | 0x20) <= 'z';
        if (letter || mwi_is_digit(*name) || strchr("-._~", *name) != NULL) {
            mwi_text_char(text, *name);
        } else {
            mwi_text_format(text, "%%%02X", (unsigned)(uint8_t)*name);
        }
    }
}
