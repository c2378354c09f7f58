/* The printers of the manual page and of each shell's completion, and what they share. */
#ifndef CLI_MANUALS_PAGES_H
#define CLI_MANUALS_PAGES_H

#include "arguments/flags.h"

#define MANUAL_PURPOSE "Meshwright takes a 3D model to a correct, small glTF, computing in 64-bit."
#define MANUAL_EXIT_CODES "0 for success, 1 for bad input or a failed job, 2 for a wrong call."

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

manual_value manual_value_of(const mw_command *command, const mw_option *option);

/* These visit a command's flags. With no command, they visit those of every command. */
typedef void manual_visitor(FILE *stream, const mw_command *command, const mw_option *option);
void manual_visit_options(FILE *stream, const mw_command *command, manual_visitor *visit);
void manual_visit_group(FILE *stream, const mw_command *command, cli_group group,
                        manual_visitor *visit);

void manual_print_command_names(FILE *stream, const char *separator);

/* Puts a backslash before each character that is in `special`. */
void manual_print_escaped(FILE *stream, const char *text, const char *special);

void manual_print_man(FILE *stream);
void manual_print_bash(FILE *stream);
void manual_print_zsh(FILE *stream);
void manual_print_fish(FILE *stream);

#endif
