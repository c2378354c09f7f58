#include "run/run.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

cli_line cli_nameless_output(const cli_call *call) {
    const char *usual = cli_has_out(call->command) ? mw_step_ending(call->command->output, 0) : "";
    cli_line name;
    snprintf(name.text, sizeof name.text, "OUT.%s", call->format != NULL ? call->format : usual);
    for (char *at = strchr(name.text, '.'); *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return name;
}

void cli_forget_warnings(cli_run *run, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        free(run->warnings[i].code);
        free(run->warnings[i].message);
    }
    run->warning_count -= count;
    for (size_t i = first; i < run->warning_count; i++) {
        run->warnings[i] = run->warnings[i + count];
    }
}

void cli_end(cli_run *run) {
    cli_forget_warnings(run, 0, run->warning_count);
    mw_report_free(run->report);
    mw_recipe_free(run->recipe);
    free(run->warnings);
    cli_files_free(&run->files);
    cli_listings_free(&run->listings);
    mw_context_free(run->ctx);
}
