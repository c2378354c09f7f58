/* What became of a folder's models, for people and for the report. */
#include "folders/tasks.h"
#include "run/messages.h"

typedef struct totals {
    size_t counts[CLI_OUTCOME_COUNT];
    uint64_t before; /* of the models that are done or up to date */
    uint64_t after;
    mw_status failure; /* of the last model that failed */
} totals;

static totals add_up(const cli_folder *folder) {
    totals sum = {.counts = {[CLI_FAILED] = folder->unreadable_count}, .failure = MW_ERROR_IO};
    for (size_t i = 0; i < folder->task_count; i++) {
        const cli_task *task = &folder->tasks[i];
        sum.counts[task->outcome]++;
        if (cli_task_has_output(task)) {
            sum.before += cli_files_size(&task->files, MW_FILE_READ);
            sum.after += cli_files_size(&task->files, MW_FILE_WRITTEN);
        } else if (task->outcome == CLI_FAILED) {
            sum.failure = task->status;
        }
    }
    return sum;
}

static void print_totals(const totals *sum) {
    printf("%zu done, %zu up to date, %zu failed", sum->counts[CLI_DONE],
           sum->counts[CLI_UP_TO_DATE], sum->counts[CLI_FAILED]);
    if (sum->counts[CLI_PENDING] > 0) {
        printf(", %zu not finished", sum->counts[CLI_PENDING]);
    }
    printf("; %s before, %s after\n", mw_quantity_of_bytes(sum->before).text,
           mw_quantity_of_bytes(sum->after).text);
}

static void report_task(cli_run *run, cli_task *task) {
    static const char *const outcomes[] = {"not-finished", "done", "up-to-date", "failed"};
    mw_report *item = task->report != NULL ? task->report : mw_report_create(run->ctx, NULL);
    task->report = item;
    if (item == NULL) {
        run->report_is_incomplete = true;
        return;
    }
    mw_report_put_text(item, "input", task->input);
    mw_report_put_text(item, "output", task->output);
    mw_report_put_text(item, "outcome", outcomes[task->outcome]);
    if (cli_task_has_output(task)) {
        mw_report_put_number(item, "bytes_before",
                             (double)cli_files_size(&task->files, MW_FILE_READ));
        mw_report_put_number(item, "bytes_after",
                             (double)cli_files_size(&task->files, MW_FILE_WRITTEN));
    }
    mw_report_add_item(run->report, "files", item);
}

static void report_all(const cli_folder *folder, const totals *sum) {
    static const char *const keys[] = {"not_finished", "done", "up_to_date", "failed"};
    mw_report *report = folder->run->report;
    for (size_t i = 0; i < CLI_OUTCOME_COUNT; i++) {
        mw_report_put_number(report, keys[i], (double)sum->counts[i]);
    }
    mw_report_put_number(report, "bytes_before", (double)sum->before);
    mw_report_put_number(report, "bytes_after", (double)sum->after);
    for (size_t i = 0; i < folder->task_count; i++) {
        report_task(folder->run, &folder->tasks[i]);
    }
}

int cli_summarize(const cli_folder *folder) {
    cli_run *run = folder->run;
    const totals sum = add_up(folder);
    cli_clear_progress(run);
    if (!run->quiet) {
        print_totals(&sum);
    }
    if (cli_find(run->call, "report") != NULL) {
        report_all(folder, &sum);
    }
    if (run->error.status != MW_OK) {
        return CLI_FAILURE;
    }
    if (sum.counts[CLI_PENDING] > 0) {
        return cli_fail(&run->error, MW_ERROR_CANCELLED, "%s: the run was interrupted", run->input);
    }
    if (sum.counts[CLI_FAILED] > 0) {
        return cli_fail(&run->error, sum.failure, "%s: %zu of %zu failed", run->input,
                        sum.counts[CLI_FAILED], folder->task_count + folder->unreadable_count);
    }
    return CLI_SUCCESS;
}
