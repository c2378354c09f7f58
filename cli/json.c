/* Printing the values of JSON. */
#include "cli.h"

#include <math.h>

/* A path may be in any encoding. JSON must be UTF-8, so a stray byte is escaped as Latin-1. */
static size_t sequence_length(const unsigned char *text) {
    const size_t length = 1U + (text[0] >= 0xc2) + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
    }
    const bool plain = text[0] >= ' ' && text[0] < 0x7f && text[0] != '"' && text[0] != '\\';
    return plain || (length > 1 && text[0] <= 0xf4) ? length : 0;
}

void cli_print_string(FILE *stream, const char *before, const char *text) {
    if (text == NULL) {
        fprintf(stream, "%snull", before);
        return;
    }
    fprintf(stream, "%s\"", before);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        const size_t length = sequence_length(at);
        if (length > 0) {
            at += fwrite(at, 1, length, stream) > 0 ? length : 1;
        } else {
            fprintf(stream, "\\u%04x", *at++);
        }
    }
    fputc('"', stream);
}

void cli_print_number(FILE *stream, const char *before, double number) {
    fprintf(stream, isfinite(number) ? "%s%.17g" : "%snull", before, number);
}

void cli_print_numbers(FILE *stream, const char *before, const double *numbers, size_t count) {
    fprintf(stream, "%s[", before);
    for (size_t i = 0; i < count; i++) {
        cli_print_number(stream, i > 0 ? ", " : "", numbers[i]);
    }
    fputc(']', stream);
}

void cli_print_index(FILE *stream, const char *before, mw_index index) {
    fprintf(stream, index != MW_NONE ? "%s%u" : "%snull", before, index);
}

void cli_print_truth(FILE *stream, const char *before, bool truth) {
    fprintf(stream, "%s%s", before, truth ? "true" : "false");
}
