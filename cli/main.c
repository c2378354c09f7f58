/* The program, which uses the library's public API and nothing else. It parses the arguments into a
 * run, and hands that to one of commands/, or to folders/ if IN is a folder. */
#include "arguments/arguments.h"
#include "folders/folders.h"
#include "run/depfile.h"
#include "run/messages.h"
#include "run/report.h"
#include "run/signals.h"
#include "run/targets.h"
#include "steps/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* glibc grows a thread's heap a page at a time, with a system call that stops the other threads.
 * That is a tenth of the time for a scene of many small meshes. */
static void let_the_heap_grow_in_strides(void) {
#ifdef __GLIBC__
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

/* Each of glibc's heaps reserves 64 MB of addresses, and by default each thread may get one. */
static void fit_heaps_to_cap(void) {
#ifdef __GLIBC__
    const double cap_for_each_heap = 1e9;
    const double cap = cli_address_cap();
    if (isfinite(cap)) {
        mallopt(M_ARENA_MAX, (int)fmin(ceil(cap / cap_for_each_heap), 256));
    }
#endif
}

static int choose_format(cli_run *run, bool for_folder) {
    const mw_format named = cli_named_format(run);
    if (for_folder) {
        run->format = named != MW_FORMAT_UNKNOWN ? named : MW_FORMAT_GLB;
        return CLI_SUCCESS;
    }
    run->format = mw_format_from_path(run->output);
    if (named == MW_FORMAT_UNKNOWN || named == run->format) {
        return CLI_SUCCESS;
    }
    return cli_misuse(run, "--to %s is for converting or optimising a folder into a folder",
                      mw_format_name(named));
}

static bool is_call_sound(cli_run *run, bool for_folder) {
    return cli_check_input(run) == CLI_SUCCESS && choose_format(run, for_folder) == CLI_SUCCESS &&
           (run->command->check == NULL || run->command->check(run) == CLI_SUCCESS);
}

static int run_on_file(cli_run *run) {
    const int status = run->command->run(run);
    return status == CLI_SUCCESS ? cli_write_depfile(run) : status;
}

static int run_command(cli_run *run) {
    const bool for_folder = cli_is_folder_run(run);
    if (!is_call_sound(run, for_folder)) {
        return CLI_MISUSE;
    }
    run->quiet = cli_find(run, "quiet") != NULL;
    run->progress_wanted = !run->quiet && isatty(STDERR_FILENO);
    cli_watch_signals();
    if (!cli_begin(run, (unsigned)cli_number(run, "threads", 0))) {
        return CLI_FAILURE;
    }
    if (cli_check_models_are_spared(run) != CLI_SUCCESS) {
        return CLI_MISUSE;
    }
    const int status = for_folder ? cli_run_folder(run) : run_on_file(run);
    cli_clear_progress(run);
    return status;
}

static int check_standard_output(cli_run *run, int status) {
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (written || status != CLI_SUCCESS || cli_is_interrupted()) {
        return status;
    }
    return cli_fail(run, MW_ERROR_IO, "standard output cannot be written");
}

static int finish(cli_run *run, int status) {
    if (run->error.status != MW_OK) {
        cli_print_error("%s", run->error.message);
    }
    if (status == CLI_MISUSE && run->error.status != MW_OK) {
        fprintf(stderr, "Try `meshwright %s%s--help`.\n", run->command ? run->command->name : "",
                run->command ? " " : "");
    }
    const char *report = run->ctx != NULL && status != CLI_MISUSE ? cli_text(run, "report") : NULL;
    mw_error report_error;
    if (report != NULL && !cli_write_report(run, report, status, &report_error)) {
        if (strcmp(report_error.message, run->error.message) != 0) {
            cli_print_error("%s", report_error.message);
        }
        return status == CLI_SUCCESS ? CLI_FAILURE : status;
    }
    return status;
}

int main(int argc, char **argv) {
    cli_run run = {.start_time = cli_seconds()};
    int status = CLI_SUCCESS;
    let_the_heap_grow_in_strides();
    fit_heaps_to_cap();
    if (cli_parse(&run, argc - 1, argv + 1, &status)) {
        status = run_command(&run);
    }
    status = finish(&run, check_standard_output(&run, status));
    cli_end(&run);
    free(run.settings);
    cli_pass_signal_on();
    return status;
}
