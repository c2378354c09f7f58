/* --report: the outcome of a run as JSON, whether it succeeded or not. */
#ifndef CLI_RUN_REPORT_H
#define CLI_RUN_REPORT_H

#include "run/run.h"
#include "support/support.h"

/* Adds JSON to the report. Each member starts with a comma. */
void cli_report(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);
void cli_report_unweighted_bones(cli_run *run, const mw_rig_report *report);
void cli_report_string(cli_run *run, const char *before, const char *text);
void cli_report_number(cli_run *run, const char *before, double number);
void cli_report_savings(cli_run *run, const char *line, const mw_optimize_report *report);
void cli_print_unweighted_bones(FILE *stream, const mw_rig_report *report);
void cli_print_warnings(FILE *stream, const cli_run *run);

/* Whether results are printed or reported, and so worth measuring. */
bool cli_has_audience(const cli_run *run);

/* The members from "ok" on, each after a comma, for the caller to free. NULL without memory. */
char *cli_outcome_members(const cli_run *run, int status);
bool cli_write_report(const cli_run *run, const char *path, int status, mw_error *err);

#endif
