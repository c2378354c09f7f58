/* The printers of the manual page and of each shell's completion, and what they share. */
#ifndef CLI_MANUALS_PAGES_H
#define CLI_MANUALS_PAGES_H

#include "commands/command.h"

#include <stdio.h>

typedef enum manual_value_kind {
    MANUAL_NO_VALUE, /* or none is needed */
    MANUAL_WORDS,
    MANUAL_FILE,
    MANUAL_FOLDER
} manual_value_kind;

/* What a shell can offer after an option. */
typedef struct manual_value {
    manual_value_kind kind;
    char words[128]; /* with spaces between; empty for a number or a name */
} manual_value;

manual_value manual_value_of(const cli_option *option);

/* Visits a command's own options and then the shared ones, each name once. With no command, visits
 * the shared ones. */
typedef void manual_visitor(FILE *stream, const cli_command *command, const cli_option *option);
void manual_visit_options(FILE *stream, const cli_command *command, manual_visitor *visit);

void manual_print_command_names(FILE *stream, const char *separator);

/* Puts a backslash before each character that is in `special`. */
void manual_print_escaped(FILE *stream, const char *text, const char *special);

void manual_print_man(FILE *stream);
void manual_print_bash(FILE *stream);
void manual_print_zsh(FILE *stream);
void manual_print_fish(FILE *stream);

#endif
