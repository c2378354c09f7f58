/* Printing the values of JSON. */
#include "view/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static size_t cli_read_character(const char *text, uint32_t *character) {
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

static bool cli_is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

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

static void print_sizes(FILE *stream, const char *line, const char *key, const mw_sizes *sizes) {
    fprintf(stream,
            ",%s\"%s\": {\"total\": %" PRIu64 ", \"geometry\": %" PRIu64 ", \"motion\": %" PRIu64
            ", \"images\": %" PRIu64 "}",
            line, key, sizes->total, sizes->geometry, sizes->motion, sizes->images);
}

static void print_downloads(FILE *stream, const char *line, const mw_optimize_report *report) {
    fprintf(stream, ",%s\"downloads\": [", line);
    for (size_t i = 0; i < report->download_count; i++) {
        const mw_download *download = &report->downloads[i];
        fprintf(stream,
                "%s%s  {\"name\": \"%s\", \"gzipped_bytes\": %" PRIu64
                ", \"decoder_bytes\": %" PRIu64 ", \"total_bytes\": %" PRIu64 "}",
                i > 0 ? "," : "", line, download->name, download->gzipped_bytes,
                download->decoder_bytes, download->gzipped_bytes + download->decoder_bytes);
    }
    fprintf(stream, "]");
}

void cli_print_savings(FILE *stream, const char *line, const mw_optimize_report *report) {
    static const char *const outcomes[] = {"within", "cut", "kept"};
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"diagonal", report->diagonal},
        {"tolerance", report->tolerance},
        {"motion_tolerance", report->motion_tolerance},
        {"position_error", report->position_error},
        {"normal_error_degrees", report->normal_error * 180 / M_PI},
        {"motion_error", report->motion_error},
        {"influence_error", report->influence_error},
        {"keys_before", (double)report->keys_before},
        {"keys_after", (double)report->keys_after},
        {"morph_targets_before", (double)report->morph_targets_before},
        {"morph_targets_after", (double)report->morph_targets_after},
        {"unused_attribute_bytes", (double)report->unused_attribute_bytes},
    };
    fprintf(stream, ",%s\"compression\": \"%s\"", line, mw_compression_name(report->compression));
    print_downloads(stream, line, report);
    print_sizes(stream, line, "before", &report->before);
    print_sizes(stream, line, "after", &report->after);
    fprintf(stream, ",%s\"influences\": \"%s\"", line, outcomes[report->influences]);
    for (size_t i = 0; i < CLI_COUNT(numbers); i++) {
        fprintf(stream, ",%s\"%s\": ", line, numbers[i].key);
        cli_print_number(stream, "", numbers[i].value);
    }
}

void cli_print_unweighted_bones(FILE *stream, const mw_rig_report *report) {
    const char *before = "";
    fputc('[', stream);
    for (size_t i = 0; i < mw_skeleton_bone_count(report->skeleton); i++) {
        if (!report->weighted[i]) {
            cli_print_string(stream, before, mw_skeleton_bones(report->skeleton)[i].name);
            before = ", ";
        }
    }
    fputc(']', stream);
}

void cli_print_warnings(FILE *stream, const cli_run *run) {
    fputc('[', stream);
    for (size_t i = 0; i < run->warning_count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", stream);
        cli_print_string(stream, "{\"code\": ", run->warnings[i].code);
        cli_print_string(stream, ", \"message\": ", run->warnings[i].message);
        fprintf(stream, ", \"count\": %zu}", run->warnings[i].count);
    }
    fputs(run->warning_count > 0 ? "\n  ]" : "]", stream);
}

int cli_find_word(const char *word, size_t length, const char *choices) {
    for (int index = 0;; index++) {
        const size_t size = strcspn(choices, "|");
        if (size == length && strncasecmp(word, choices, size) == 0) {
            return index;
        }
        if (choices[size] == '\0') {
            return -1;
        }
        choices += size + 1;
    }
}
