/* Reading the command line, and explaining it. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "run/run.h"

/* arguments.c */
extern const cli_option cli_shared_options[];

/* Fills in the run. False when there is nothing more to do, with the exit code in `status`. */
bool cli_parse(cli_run *run, int argument_count, char **arguments, int *status);

/* The command's own option of that name, or else the shared one, or NULL. */
const cli_option *cli_option_named(const cli_command *command, const char *name);

/* The last setting of an option, or NULL. For --to, the last that is a time. */
const cli_setting *cli_find(const cli_run *run, const char *name);
const char *cli_text(const cli_run *run, const char *name);
double cli_number(const cli_run *run, const char *name, double fallback);

/* The format that --to names, or MW_FORMAT_UNKNOWN. */
mw_format cli_named_format(const cli_run *run);

/* values.c; `choices` is such as "flat|smooth", and -1 means none of them. */
int cli_find_word(const char *word, size_t length, const char *choices);

/* Among the words of the option's value_name. No setting gives the first, and a wrong one is noted
 * as a misuse. */
int cli_choice(cli_run *run, const cli_setting *setting);

/* A count or a percentage. */
bool cli_read_triangle_goal(const char *text, size_t length, mw_simplify_opts *opts);

/* Leaves `tolerance` alone if the option is not given. A wrong one is noted as a misuse. */
bool cli_read_tolerance(cli_run *run, const char *name, bool may_be_zero, mw_tolerance *tolerance);
int cli_read_matrix(cli_run *run, const cli_setting *setting, double matrix[16]);

/* suggestions.c. Each notes a misuse, and returns its exit code. */
int cli_refuse_command(cli_run *run, const char *word);
int cli_refuse_option(cli_run *run, const char *argument);
int cli_refuse_foreign_option(cli_run *run, const char *name);
int cli_refuse_operand(cli_run *run, const char *word);

/* help.c; `command` may be NULL. */
extern const char cli_purpose[];
extern const char cli_exit_codes[];
void cli_print_help(FILE *stream, const cli_command *command);

#endif
