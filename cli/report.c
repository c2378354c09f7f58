/* --report: the outcome of a run as JSON, whether it succeeded or not. */
#include "cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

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

static void print_string(FILE *stream, const char *before, const char *text) {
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

static void print_size(FILE *stream, const char *key, const char *path) {
    struct stat facts;
    if (path != NULL && stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode)) {
        fprintf(stream, ",\n  \"%s\": %lld", key, (long long)facts.st_size);
    }
}

static bool open_details(cli_run *run) {
    if (run->details_stream == NULL) {
        run->details_stream = open_memstream(&run->details, &run->details_size);
    }
    return run->details_stream != NULL;
}

void cli_report(cli_run *run, const char *format, ...) {
    if (open_details(run)) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(run->details_stream, format, arguments);
        va_end(arguments);
        fflush(run->details_stream);
    }
}

void cli_report_string(cli_run *run, const char *before, const char *text) {
    if (open_details(run)) {
        print_string(run->details_stream, before, text);
        fflush(run->details_stream);
    }
}

void cli_report_number(cli_run *run, const char *before, double number) {
    cli_report(run, isfinite(number) ? "%s%.17g" : "%snull", before, number);
}

bool cli_has_audience(const cli_run *run) {
    return !run->quiet || cli_find(run, "report") != NULL;
}

static void print_outcome(FILE *stream, const cli_run *run, int status) {
    fprintf(stream, ",\n  \"ok\": %s", status == CLI_SUCCESS ? "true" : "false");
    print_string(stream, ",\n  \"status\": ", mw_status_name(run->error.status));
    print_string(stream, ",\n  \"error\": ", status == CLI_SUCCESS ? NULL : run->error.message);
    print_size(stream, "input_bytes", run->input);
    print_size(stream, "output_bytes", status == CLI_SUCCESS ? run->output : NULL);
    fputs(run->details != NULL ? run->details : "", stream);
    fprintf(stream, ",\n  \"seconds\": %.6f,\n  \"warnings\": [", cli_seconds() - run->start_time);
    for (size_t i = 0; i < run->warning_count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", stream);
        print_string(stream, "{\"code\": ", run->warnings[i].code);
        print_string(stream, ", \"message\": ", run->warnings[i].message);
        fprintf(stream, ", \"count\": %zu}", run->warnings[i].count);
    }
    fputs(run->warning_count > 0 ? "\n  ]" : "]", stream);
}

char *cli_outcome_members(const cli_run *run, int status) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL) {
        return NULL;
    }
    print_outcome(stream, run, status);
    const bool printed = !ferror(stream);
    if (fclose(stream) != 0 || !printed) {
        free(text);
        return NULL;
    }
    return text;
}

typedef struct ending {
    const cli_run *run;
    int status;
} ending;

static bool print_report(FILE *stream, const void *data) {
    const ending *end = data;
    const cli_run *run = end->run;
    print_string(stream, "{\n  \"command\": ", run->command->name);
    print_string(stream, ",\n  \"input\": ", run->input);
    print_string(stream, ",\n  \"output\": ", run->output);
    print_outcome(stream, run, end->status);
    fputs("\n}\n", stream);
    return true;
}

bool cli_write_report(const cli_run *run, const char *path, int status, mw_error *err) {
    return cli_save_text(path, print_report, &(ending){run, status}, err);
}
