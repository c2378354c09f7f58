/* A command's flags: those of the library's step table, and the program's own. */
#ifndef CLI_ARGUMENTS_FLAGS_H
#define CLI_ARGUMENTS_FLAGS_H

#include "support/support.h"

typedef enum cli_group {
    CLI_OWN, /* of the command's step and output, of folders, or of the viewer */
    CLI_STEPS,
    CLI_SHARED,
    CLI_GROUP_COUNT
} cli_group;

typedef struct cli_flag {
    mw_option option;
    cli_group group;
    bool is_for_recipe; /* and not for the program */
    bool adds_step;
} cli_flag;

typedef struct cli_flags {
    cli_flag items[MW_MOST_FLAGS + 16];
    size_t count;
} cli_flags;

/* With no command, those that every command has. */
void cli_list_flags(const mw_command *command, cli_flags *flags);
const cli_flag *cli_find_flag(const cli_flags *flags, const char *name, size_t length);

bool cli_has_out(const mw_command *command);

/* Whether any output writes files with this ending. */
bool cli_is_output_ending(const char *ending);

/* Such as "[DEGREES]", or "" for a switch. */
cli_line cli_value_form(const mw_option *option);

/* With its default, and whether it may be repeated. */
cli_line cli_option_help(const mw_option *option);

#endif
