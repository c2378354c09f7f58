/* The manual page and the shells' completions, which are made from the tables of commands. */
#ifndef CLI_MANUALS_H
#define CLI_MANUALS_H

#include "run/run.h"

/* `setting` is that of --generate. */
int cli_generate(cli_run *run, const cli_setting *setting);

#endif
