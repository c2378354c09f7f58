/* --report: what the library reported, and how the run ended. */
#ifndef CLI_RUN_REPORT_H
#define CLI_RUN_REPORT_H

#include "run/run.h"

/* Adds the sizes, the status, the time and the warnings to the run's report, which must exist. */
void cli_report_outcome(const cli_run *run);

bool cli_write_report(const cli_run *run, const char *path, mw_error *err);

#endif
