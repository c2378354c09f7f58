/* --depfile: the files that an output was made from, as a rule that Make and Ninja both read. */
#ifndef CLI_RUN_DEPFILE_H
#define CLI_RUN_DEPFILE_H

#include "run/run.h"

/* With --depfile, fails if a rule could not hold the output's name or one that has been read. */
bool cli_check_rule(const cli_run *run, mw_error *err);
bool cli_print_rule(FILE *stream, const cli_run *run, const char *output, const cli_files *files);
int cli_write_depfile(cli_run *run);

#endif
