/* What a run tells the terminal: progress, warnings and errors. */
#ifndef CLI_RUN_MESSAGES_H
#define CLI_RUN_MESSAGES_H

#include "run/run.h"
#include "support/support.h"

void cli_on_warning(void *user, const mw_warning *warning);
bool cli_on_progress(void *user, const char *stage, double done);
void cli_clear_progress(cli_run *run);

/* Prints a line to standard error, with control characters made harmless. */
void cli_print_error(const char *format, ...) CLI_PRINTF(1, 2);

/* These put the name of `file`, which may be NULL, before a message that lacks it. */
void cli_print_about(const char *kind, const char *file, const char *message);
void cli_show_warning(cli_run *run, const char *file, const mw_warning *warning);

#endif
