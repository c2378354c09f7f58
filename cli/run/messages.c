#include "run/messages.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void cli_clear_progress(cli_run *run) {
    if (run->progress_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
        run->progress_shown = false;
    }
}

bool cli_on_progress(void *user, const char *stage, double done) {
    cli_run *run = user;
    if (run->watcher.call != NULL) {
        return run->watcher.call(run->watcher.data, stage, done) && !cli_is_interrupted();
    }
    const double now = run->progress_wanted ? cli_seconds() : 0;
    if (now > run->start_time + 1 && now > run->progress_time + 0.1) {
        fprintf(stderr, done < 1 ? "\r\033[K%s %.0f%%" : "\r\033[K%s", stage, 100 * done);
        fflush(stderr);
        run->progress_time = now;
        run->progress_shown = true;
    }
    return !cli_is_interrupted();
}

static cli_line printable(const char *text) {
    cli_line line;
    snprintf(line.text, sizeof line.text, "%s", text);
    mw_text_make_printable(line.text);
    return line;
}

void cli_print_about(const char *kind, const char *file, const char *message) {
    const cli_line name = printable(file != NULL ? file : "");
    const cli_line line = printable(message);
    const bool named = strncmp(line.text, name.text, strlen(name.text)) == 0;
    fprintf(stderr, "meshwright: %s: %s%s%s\n", kind, named ? "" : name.text, named ? "" : ": ",
            line.text);
    fflush(stderr); /* which has a buffer on Windows */
}

void cli_print_error(const char *format, ...) {
    cli_line message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    cli_print_about("error", NULL, message.text);
}

void cli_show_warning(cli_run *run, const char *file, const mw_warning *warning) {
    /* Under --strict the warnings are the cause of the error, so even --quiet shows them. */
    if (run->quiet && cli_find(run->call, "strict") == NULL) {
        return;
    }
    char line[640];
    snprintf(line, sizeof line, "%s (and %zu more like it)", warning->message, warning->count - 1);
    cli_clear_progress(run);
    cli_print_about("warning", file, warning->count > 1 ? line : warning->message);
}

/* Each level of detail would repeat the full model's warnings, and each frame the last one's. */
static bool is_repeat(const cli_run *run, const mw_warning *warning) {
    const bool may_repeat = run->call->command->output == NULL ||
                            (run->recipe != NULL && mw_recipe_level_count(run->recipe) > 0);
    for (size_t i = 0; may_repeat && i < run->warning_count; i++) {
        if (strcmp(run->warnings[i].message, warning->message) == 0) {
            return true;
        }
    }
    return false;
}

static bool remember(cli_run *run, const mw_warning *warning) {
    const cli_warning copy = {strdup(warning->code), strdup(warning->message), warning->count};
    cli_warning *kept = copy.code != NULL && copy.message != NULL
                            ? CLI_APPEND(run->warnings, run->warning_count)
                            : NULL;
    if (kept == NULL) {
        free(copy.code);
        free(copy.message);
        run->report_is_incomplete = true;
        return false;
    }
    *kept = copy;
    return true;
}

void cli_on_warning(void *user, const mw_warning *warning) {
    cli_run *run = user;
    if (run->watcher.warn != NULL) {
        run->watcher.warn(run->watcher.data, warning);
    }
    if (!is_repeat(run, warning) && !(remember(run, warning) && run->holds_warnings)) {
        cli_show_warning(run, NULL, warning);
    }
}
