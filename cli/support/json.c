/* Printing the values of JSON. */
#include "support/support.h"

#include <math.h>

/* A path may be in any encoding. JSON must be UTF-8, so a stray byte is escaped as Latin-1. */
static size_t print_character(FILE *stream, const char *text) {
    uint32_t character = 0;
    const size_t length = cli_read_character(text, &character);
    if (length == 0 || cli_is_control(character)) {
        fprintf(stream, "\\u%04x", character);
    } else if (character == '"' || character == '\\') {
        fprintf(stream, "\\%c", *text);
    } else {
        fwrite(text, 1, length, stream);
    }
    return length > 0 ? length : 1;
}

void cli_print_string(FILE *stream, const char *before, const char *text) {
    if (text == NULL) {
        fprintf(stream, "%snull", before);
        return;
    }
    fprintf(stream, "%s\"", before);
    while (*text != '\0') {
        text += print_character(stream, text);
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
