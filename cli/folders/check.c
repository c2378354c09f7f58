/* Checking each model of a folder. They take turns, so that the results come in a fixed order. */
#include "folders/folders.h"

#include <string.h>

/* For a model that has no result of its own, as when a step fails on it. */
static void print_failure_as_json(cli_run *whole, const cli_run *run) {
    mw_report *item = mw_report_create(whole->ctx, &whole->error);
    if (item == NULL) {
        return;
    }
    mw_report_put_text(item, "file", run->input);
    mw_report_put_text(item, "error", run->error.message);
    mw_bytes text = {0};
    if (mw_report_save_memory(item, &text, &whole->error) == MW_OK) {
        printf("{\n  \"passed\": false,%s", strchr(text.data, '{') + 1);
    }
    mw_bytes_free(whole->ctx, &text);
    mw_report_free(item);
}

static void check_model(cli_folder *folder, cli_task *task, bool as_json) {
    cli_run run = cli_task_run(folder, task);
    cli_do_task(folder, task, &run);
    if (as_json && !run.has_printed) {
        print_failure_as_json(folder->run, &run);
    }
    cli_end(&run);
}

void cli_check_models(cli_folder *folder) {
    const cli_run *run = folder->run;
    const bool as_json = cli_find(run->call, "json") != NULL;
    size_t passed = 0;
    size_t failed = folder->unreadable_count;
    fputs(as_json ? "{\"files\": [\n" : "", stdout);
    for (size_t i = 0;
         i < folder->task_count && run->error.status == MW_OK && !cli_is_interrupted(); i++) {
        fputs(as_json && i > 0 ? "," : "", stdout);
        check_model(folder, &folder->tasks[i], as_json);
        passed += folder->tasks[i].outcome == CLI_DONE;
        failed += folder->tasks[i].outcome == CLI_FAILED;
        fputs(as_json ? "" : "\n", stdout);
    }
    if (as_json) {
        printf("], \"passed\": %s, \"failed\": %zu}\n",
               failed == 0 && passed == folder->task_count ? "true" : "false", failed);
    } else {
        printf("%zu passed, %zu failed\n", passed, failed);
    }
    for (size_t i = 0; !as_json && i < folder->task_count; i++) {
        if (folder->tasks[i].outcome == CLI_FAILED) {
            cli_line name;
            snprintf(name.text, sizeof name.text, "%s", folder->tasks[i].input);
            mw_text_make_printable(name.text);
            printf("  failed: %s\n", name.text);
        }
    }
    fflush(stdout); /* so that in one log it comes before the error */
}
