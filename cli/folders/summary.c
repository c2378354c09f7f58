/* What became of a folder's models, for people and for the report. */
#include "arguments/arguments.h"
#include "folders/tasks.h"
#include "run/messages.h"
#include "run/report.h"

#include <inttypes.h>
#include <string.h>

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

static void say_totals(cli_run *run, const totals *sum) {
    cli_say(run, "%zu done, %zu up to date, %zu failed", sum->counts[CLI_DONE],
            sum->counts[CLI_UP_TO_DATE], sum->counts[CLI_FAILED]);
    if (sum->counts[CLI_PENDING] > 0) {
        cli_say(run, ", %zu not finished", sum->counts[CLI_PENDING]);
    }
    cli_say(run, "; %s before, %s after\n", cli_bytes_label(sum->before).text,
            cli_bytes_label(sum->after).text);
}

static void report_indented(cli_run *run, const char *text) {
    while (*text != '\0') {
        const size_t length = strcspn(text, "\n");
        const bool breaks = text[length] == '\n';
        cli_report(run, "%.*s%s", (int)length, text, breaks ? "\n   " : "");
        text += length + breaks;
    }
}

static void report_task(cli_run *run, const cli_task *task) {
    static const char *const outcomes[] = {"not-finished", "done", "up-to-date", "failed"};
    cli_report_string(run, "\n    {\"input\": ", task->input);
    cli_report_string(run, ", \"output\": ", task->output);
    cli_report(run, ", \"outcome\": \"%s\"", outcomes[task->outcome]);
    if (cli_task_has_output(task)) {
        cli_report(run, ", \"bytes_before\": %" PRIu64 ", \"bytes_after\": %" PRIu64,
                   cli_files_size(&task->files, MW_FILE_READ),
                   cli_files_size(&task->files, MW_FILE_WRITTEN));
    }
    report_indented(run, task->report != NULL ? task->report : "");
    cli_report(run, "}");
}

static void report_all(const cli_folder *folder, const totals *sum) {
    cli_run *run = folder->run;
    cli_report(run,
               ",\n  \"done\": %zu,\n  \"up_to_date\": %zu,\n  \"failed\": %zu,"
               "\n  \"not_finished\": %zu,\n  \"bytes_before\": %" PRIu64
               ",\n  \"bytes_after\": %" PRIu64 ",\n  \"files\": [",
               sum->counts[CLI_DONE], sum->counts[CLI_UP_TO_DATE], sum->counts[CLI_FAILED],
               sum->counts[CLI_PENDING], sum->before, sum->after);
    for (size_t i = 0; i < folder->task_count; i++) {
        cli_report(run, "%s", i > 0 ? "," : "");
        report_task(run, &folder->tasks[i]);
    }
    cli_report(run, "\n  ]");
}

int cli_summarize(const cli_folder *folder) {
    cli_run *run = folder->run;
    const totals sum = add_up(folder);
    say_totals(run, &sum);
    if (cli_find(run, "report") != NULL) {
        report_all(folder, &sum);
    }
    if (run->error.status != MW_OK) {
        return CLI_FAILURE;
    }
    if (sum.counts[CLI_PENDING] > 0) {
        return cli_fail(run, MW_ERROR_CANCELLED, "%s: the run was interrupted", run->input);
    }
    if (sum.counts[CLI_FAILED] > 0) {
        return cli_fail(run, sum.failure, "%s: %zu of %zu failed", run->input,
                        sum.counts[CLI_FAILED], folder->task_count + folder->unreadable_count);
    }
    return CLI_SUCCESS;
}
