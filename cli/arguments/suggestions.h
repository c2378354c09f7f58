/* Refusing a word of the command line, with what was probably meant. Each returns CLI_MISUSE. */
#ifndef CLI_ARGUMENTS_SUGGESTIONS_H
#define CLI_ARGUMENTS_SUGGESTIONS_H

#include "arguments/flags.h"

int cli_refuse_command(const char *word, mw_error *err);

/* `command` may be NULL. */
int cli_refuse_option(const mw_command *command, const char *argument, mw_error *err);
int cli_refuse_operand(const mw_command *command, const char *word, bool adds_clips, mw_error *err);

#endif
