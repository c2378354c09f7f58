/* The program. It makes a recipe of the arguments, and runs that on a file, on each model of a
 * folder, or for the viewer. */
#include "folders/folders.h"
#include "manuals/manuals.h"
#include "run/messages.h"
#include "view/serve.h"

#include <stdlib.h>
#include <string.h>

static int check_output(cli_run *run, bool for_folder) {
    const cli_call *call = run->call;
    const bool is_nameless = for_folder || cli_is_stream(call->output);
    if (call->format != NULL && !is_nameless &&
        !cli_same_ending(call->format, cli_ending(call->output))) {
        return cli_misuse(&run->error, "--to %s is for a folder or for -, and OUT is a file",
                          call->format);
    }
    if (cli_find(call, "depfile") != NULL &&
        (call->output == NULL || cli_is_stream(call->output))) {
        return cli_misuse(&run->error, "%s writes no file, so it has no use for --depfile",
                          call->command->name);
    }
    if (cli_is_stream(call->output) && mw_recipe_level_count(run->recipe) > 0) {
        return cli_misuse(&run->error, "--lods writes several files, so OUT must be a file");
    }
    const cli_line name = cli_nameless_output(call);
    if (mw_recipe_check(run->recipe, is_nameless ? name.text : call->output, &run->error) ==
        MW_OK) {
        return CLI_SUCCESS;
    }
    return run->error.status == MW_ERROR_ARGUMENT ? CLI_MISUSE : CLI_FAILURE;
}

static int begin_report(cli_run *run) {
    if (run->quiet && cli_find(run->call, "report") == NULL) {
        return CLI_SUCCESS;
    }
    run->report = mw_report_create(run->ctx, &run->error);
    if (run->report == NULL) {
        return CLI_FAILURE;
    }
    mw_report_put_text(run->report, "command", run->call->command->name);
    mw_report_put_text(run->report, "input", run->input);
    mw_report_put_text(run->report, "output", run->output);
    return CLI_SUCCESS;
}

/* A malformed recipe file still gets a report, so the report's path is checked even then. */
static int prepare(cli_run *run, bool for_folder) {
    if (cli_begin(run, (unsigned)cli_number(run->call, "threads", 0)) != CLI_SUCCESS) {
        return CLI_FAILURE;
    }
    int status = begin_report(run);
    status = status == CLI_SUCCESS ? cli_make_recipe(run) : status;
    if (status == CLI_MISUSE || cli_check_side_outputs(run, for_folder) == CLI_MISUSE) {
        return CLI_MISUSE;
    }
    return status == CLI_SUCCESS ? check_output(run, for_folder) : status;
}

static int run_viewer(cli_run *run) {
#if CLI_WITH_VIEWER
    return cli_serve(run, (unsigned)cli_number(run->call, "port", 0));
#else
    return cli_fail(&run->error, MW_ERROR_UNSUPPORTED, "this build has no viewer");
#endif
}

static int run_command(cli_run *run) {
    const bool for_folder = run->call->input != NULL && cli_is_folder_run(run->call);
    run->input = run->call->input;
    run->output = run->call->output;
    run->quiet = cli_find(run->call, "quiet") != NULL;
    run->progress_wanted = !run->quiet && cli_stderr_is_terminal();
    cli_catch_signals();
    const int status = run->input != NULL
                           ? prepare(run, for_folder)
                           : cli_begin(run, (unsigned)cli_number(run->call, "threads", 0));
    if (status != CLI_SUCCESS) {
        return status;
    }
    if (for_folder) {
        return cli_run_folder(run);
    }
    if (run->call->command->output == NULL) {
        return run_viewer(run);
    }
    return cli_perform(run, NULL) == CLI_SUCCESS ? cli_write_depfile(run) : CLI_FAILURE;
}

static int dispatch(cli_run *run) {
    const cli_call *call = run->call;
    if (cli_find(call, "help") != NULL) {
        cli_print_help(stdout, call->command);
    } else if (cli_find(call, "version") != NULL) {
        printf("meshwright %s\n", mw_version());
    } else if (cli_find(call, "generate") != NULL) {
        cli_generate(stdout, cli_text(call, "generate"));
    } else if (call->command == NULL) {
        cli_print_help(stderr, NULL);
        return CLI_MISUSE;
    } else {
        return run_command(run);
    }
    return CLI_SUCCESS;
}

static int check_standard_output(cli_run *run, int status) {
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (written || status != CLI_SUCCESS || cli_is_interrupted()) {
        return status;
    }
    return cli_fail(&run->error, MW_ERROR_IO, "standard output cannot be written");
}

static int finish(cli_run *run, int status) {
    const mw_command *command = run->call->command;
    cli_clear_progress(run);
    if (run->error.status != MW_OK) {
        cli_print_error("%s", run->error.message);
    }
    if (status == CLI_MISUSE && run->error.status != MW_OK) {
        fprintf(stderr, "Try `meshwright %s%s--help`.\n", command != NULL ? command->name : "",
                command != NULL ? " " : "");
    }
    const char *report =
        run->ctx != NULL && status != CLI_MISUSE ? cli_text(run->call, "report") : NULL;
    mw_error report_error;
    if (report != NULL && !cli_write_report(run, report, &report_error)) {
        if (strcmp(report_error.message, run->error.message) != 0) {
            cli_print_error("%s", report_error.message);
        }
        return status == CLI_SUCCESS ? CLI_FAILURE : status;
    }
    return status;
}

int main(int argc, char **argv) {
    cli_call call = {0};
    cli_run run = {.call = &call, .start_time = cli_seconds()};
    cli_tune_allocator();
    int status = cli_parse(&call, argc - 1, argv + 1, &run.error);
    if (status == CLI_SUCCESS) {
        status = dispatch(&run);
    }
    status = finish(&run, check_standard_output(&run, status));
    cli_end(&run);
    free(call.settings);
    cli_reraise_signal();
    return status;
}
