#include "run/report.h"

#include "arguments/arguments.h"
#include "run/targets.h"
#include "steps/compression.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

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
    run->details_lost |= run->details_stream == NULL;
    return !run->details_lost;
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
        cli_print_string(run->details_stream, before, text);
        fflush(run->details_stream);
    }
}

void cli_report_number(cli_run *run, const char *before, double number) {
    if (open_details(run)) {
        cli_print_number(run->details_stream, before, number);
        fflush(run->details_stream);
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

void cli_report_unweighted_bones(cli_run *run, const mw_rig_report *report) {
    if (open_details(run)) {
        cli_print_unweighted_bones(run->details_stream, report);
        fflush(run->details_stream);
    }
}

void cli_report_savings(cli_run *run, const char *line, const mw_optimize_report *report) {
    if (open_details(run)) {
        cli_print_savings(run->details_stream, line, report);
        fflush(run->details_stream);
    }
}

bool cli_has_audience(const cli_run *run) {
    return !run->quiet || cli_find(run, "report") != NULL;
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

static void print_outcome(FILE *stream, const cli_run *run, int status) {
    fprintf(stream, ",\n  \"ok\": %s", status == CLI_SUCCESS ? "true" : "false");
    cli_print_string(stream, ",\n  \"status\": ", mw_status_name(run->error.status));
    cli_print_string(stream, ",\n  \"error\": ", status == CLI_SUCCESS ? NULL : run->error.message);
    print_size(stream, "input_bytes", run->input);
    print_size(stream, "output_bytes", status == CLI_SUCCESS ? run->output : NULL);
    fputs(run->details != NULL ? run->details : "", stream);
    fprintf(stream, ",\n  \"seconds\": %.6f,\n  \"warnings\": ", cli_seconds() - run->start_time);
    cli_print_warnings(stream, run);
}

char *cli_outcome_members(const cli_run *run, int status) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL) {
        return NULL;
    }
    print_outcome(stream, run, status);
    const bool printed = !ferror(stream) && !run->details_lost;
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
    cli_print_string(stream, "{\n  \"command\": ", run->command->name);
    cli_print_string(stream, ",\n  \"input\": ", run->input);
    cli_print_string(stream, ",\n  \"output\": ", run->output);
    print_outcome(stream, run, end->status);
    fputs("\n}\n", stream);
    return !run->details_lost;
}

bool cli_write_report(const cli_run *run, const char *path, int status, mw_error *err) {
    return cli_check_target(run, path, err) &&
           cli_save_text(path, print_report, &(ending){run, status}, err);
}
