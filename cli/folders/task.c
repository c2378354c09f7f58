/* One model of a folder, which is run just as if it had been named alone. */
#include "folders/tasks.h"
#include "run/messages.h"
#include "run/report.h"

#include <stdlib.h>
#include <string.h>

/* One model's side file may have become another's texture or buffer. */
static bool is_guarded(const void *data, const char *path) {
    const cli_folder *folder = data;
    const mwi_stamp stamp = mwi_os_stat(path);
    const bool is_side_file = mw_format_from_path(path) == MW_FORMAT_UNKNOWN;
    return cli_is_source(folder, path) ||
           (is_side_file && cli_identities_have(&folder->earlier_inputs, &stamp));
}

cli_run cli_task_run(const cli_folder *folder, const cli_task *task) {
    const cli_run *whole = folder->run;
    return (cli_run){.call = whole->call,
                     .input = task->input,
                     .output = task->output,
                     .tree = whole->input,
                     .guard = {is_guarded, folder},
                     .listings = {.out = mwi_os_stat(folder->out).identity},
                     .start_time = cli_seconds(),
                     .quiet = true,
                     .holds_warnings = true};
}

int cli_make_folders(cli_run *run, const char *path) {
    char *part = strdup(path);
    if (part == NULL) {
        return cli_fail_for_memory(&run->error);
    }
    int status = CLI_SUCCESS;
    for (char *slash = strchr(part + 1, '/'); slash != NULL && status == CLI_SUCCESS;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int error = cli_make_folder(part);
        if (error != 0) {
            status = cli_fail(&run->error, MW_ERROR_IO, "%s: the folder cannot be made: %s", part,
                              strerror(error));
        }
        *slash = '/';
    }
    free(part);
    return status;
}

/* Its report outlasts its own context. */
int cli_task_perform(const cli_folder *folder, cli_run *run, unsigned threads) {
    if (cli_find(run->call, "report") != NULL) {
        run->report = mw_report_create(folder->run->ctx, &run->error);
    }
    const bool ready = run->error.status == MW_OK && cli_begin(run, threads) == CLI_SUCCESS &&
                       cli_make_recipe(run) == CLI_SUCCESS &&
                       cli_make_folders(run, run->output) == CLI_SUCCESS;
    return ready ? cli_perform(run, NULL) : CLI_FAILURE;
}

void cli_task_finish(cli_folder *folder, cli_task *task, cli_run *run, int status) {
    task->files = run->files;
    run->files = (cli_files){0};
    if (status != CLI_SUCCESS && run->error.status == MW_ERROR_CANCELLED) {
        return;
    }
    task->outcome = status == CLI_SUCCESS ? CLI_DONE : CLI_FAILED;
    task->status = run->error.status;
    if (run->report != NULL) {
        cli_report_outcome(run);
    }
    task->report = run->report;
    run->report = NULL;
    folder->run->report_is_incomplete |=
        task->report == NULL || task->files.incomplete || run->report_is_incomplete;
    for (size_t i = 0; i < run->warning_count; i++) {
        const cli_warning *held = &run->warnings[i];
        cli_show_warning(folder->run, task->input,
                         &(mw_warning){held->code, held->message, held->count});
    }
    if (status != CLI_SUCCESS) {
        cli_clear_progress(folder->run);
        cli_print_about("error", task->input, run->error.message);
    }
}
