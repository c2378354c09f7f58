#include "run/report.h"

static void put_size(mw_report *report, const char *key, const char *path) {
    const mwi_stamp stamp =
        path != NULL && !cli_is_stream(path) ? mwi_os_stat(path) : (mwi_stamp){0};
    if (stamp.regular) {
        mw_report_put_number(report, key, (double)stamp.size);
    }
}

void cli_report_outcome(const cli_run *run) {
    mw_report *report = run->report;
    put_size(report, "input_bytes", run->input);
    put_size(report, "output_bytes", run->error.status == MW_OK ? run->output : NULL);
    mw_report_put_outcome(report, &run->error);
    mw_report_put_number(report, "seconds", cli_seconds() - run->start_time);
    for (size_t i = 0; i < run->warning_count; i++) {
        const cli_warning *held = &run->warnings[i];
        mw_report_add_warning(report, &(mw_warning){held->code, held->message, held->count});
    }
}

bool cli_write_report(const cli_run *run, const char *path, mw_error *err) {
    if (run->report == NULL || run->report_is_incomplete) {
        cli_fail(err, MW_ERROR_MEMORY, "%s: there is no memory to write it", path);
        return false;
    }
    cli_report_outcome(run);
    mw_bytes text = {0};
    const bool saved = cli_check_target(run, path, err) &&
                       mw_report_save_memory(run->report, &text, err) == MW_OK &&
                       cli_save_bytes(path, text, err);
    mw_bytes_free(run->ctx, &text);
    return saved;
}
