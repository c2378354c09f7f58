/* Help, the manual page and the shells' completions, all made from the flags. */
#ifndef CLI_MANUALS_H
#define CLI_MANUALS_H

#include "support/support.h"

/* `command` may be NULL. */
void cli_print_help(FILE *stream, const mw_command *command);

/* `kind` is man, bash, zsh or fish. */
void cli_generate(FILE *stream, const char *kind);

#endif
