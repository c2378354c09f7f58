#ifndef CLI_VIEW_JSON_H
#define CLI_VIEW_JSON_H

#include "run/run.h"

/* json.c. Each prints `before` and then a value, which is null for NULL, NAN and MW_NONE. */
void cli_print_string(FILE *stream, const char *before, const char *text);
void cli_print_number(FILE *stream, const char *before, double number);
void cli_print_numbers(FILE *stream, const char *before, const double *numbers, size_t count);
void cli_print_index(FILE *stream, const char *before, mw_index index);
void cli_print_truth(FILE *stream, const char *before, bool truth);

void cli_print_savings(FILE *stream, const char *line, const mw_optimize_report *report);
void cli_print_unweighted_bones(FILE *stream, const mw_rig_report *report);
void cli_print_warnings(FILE *stream, const cli_run *run);
int cli_find_word(const char *word, size_t length, const char *choices);

#endif
