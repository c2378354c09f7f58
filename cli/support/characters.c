/* Names and paths may hold any bytes. These tell which can be shown as they are. */
#include "support/support.h"

size_t cli_read_character(const char *text, uint32_t *character) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *character = bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) {
        return bytes[0] < 0x80;
    }
    const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = value >= 0xd800 && value < 0xe000;
    if (value < lowest[length] || value > 0x10ffff || surrogate) {
        return 0;
    }
    *character = value;
    return length;
}

bool cli_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

cli_line cli_printable(const char *text) {
    cli_line line;
    snprintf(line.text, sizeof line.text, "%s", text);
    for (char *at = line.text; *at != '\0';) {
        uint32_t character = 0;
        const size_t length = cli_read_character(at, &character);
        if (length == 0 || cli_is_control(character)) {
            *at++ = '?';
        } else {
            at += length;
        }
    }
    return line;
}
