#include "cli.h"

#include <stdlib.h>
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

static mw_context *create_context(cli_run *run) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = (unsigned)cli_number(run, "threads", 0);
    opts.strict = cli_find(run, "strict") != NULL;
    opts.on_warning = cli_on_warning;
    opts.on_progress = cli_on_progress;
    opts.user = run;
    return mw_context_create(&opts, &run->error);
}

static int run_command(cli_run *run) {
    const cli_command *command = run->command;
    if (cli_check_input(run) != CLI_SUCCESS ||
        (command->check != NULL && command->check(run) != CLI_SUCCESS)) {
        return CLI_MISUSE;
    }
    run->quiet = cli_find(run, "quiet") != NULL;
    run->progress_wanted = !run->quiet && isatty(STDERR_FILENO);
    cli_watch_signals();
    run->ctx = create_context(run);
    const int status = run->ctx != NULL ? command->run(run) : CLI_FAILURE;
    cli_clear_progress(run);
    return status;
}

static int check_standard_output(cli_run *run, int status) {
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (written || status != CLI_SUCCESS) {
        return status;
    }
    return cli_fail(run, MW_ERROR_IO, "standard output cannot be written");
}

static int finish(cli_run *run, int status) {
    if (run->error.status != MW_OK) {
        cli_print_message("error", run->error.message);
    }
    if (status == CLI_MISUSE && run->error.status != MW_OK) {
        fprintf(stderr, "Try `meshwright %s%s--help`.\n", run->command ? run->command->name : "",
                run->command ? " " : "");
    }
    const char *report = run->ctx != NULL ? cli_text(run, "report") : NULL;
    mw_error report_error;
    if (report != NULL && !cli_write_report(run, report, status, &report_error)) {
        cli_print_message("error", report_error.message);
        return status == CLI_SUCCESS ? CLI_FAILURE : status;
    }
    return status;
}

static void free_run(cli_run *run) {
    for (size_t i = 0; i < run->warning_count; i++) {
        free(run->warnings[i].code);
        free(run->warnings[i].message);
    }
    if (run->details_stream != NULL) {
        fclose(run->details_stream);
    }
    free(run->details);
    free(run->warnings);
    free(run->settings);
    mw_context_free(run->ctx);
}

int main(int argc, char **argv) {
    cli_run run = {.start_time = cli_seconds()};
    int status = CLI_SUCCESS;
    let_the_heap_grow_in_strides();
    if (cli_parse(&run, argc - 1, argv + 1, &status)) {
        status = run_command(&run);
    }
    status = finish(&run, check_standard_output(&run, status));
    free_run(&run);
    cli_pass_signal_on();
    return status;
}
