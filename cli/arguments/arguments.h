/* Reading the command line. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "arguments/flags.h"

/* A flag as it was given, with its value checked. */
typedef struct cli_setting {
    cli_flag flag;
    const char *text; /* NULL when there is no value */
} cli_setting;

typedef struct cli_call {
    const mw_command *command; /* NULL if there was none */
    const char *input;         /* NULL for a viewer that starts empty */
    const char *output;        /* NULL for a command that has none */
    const char *format;        /* the ending that --to names, or NULL */
    cli_setting *settings;
    size_t setting_count;
} cli_call;

/* Returns an exit code. With --help, --version or --generate, the rest need not be a whole call.
 * Free `settings` in any case. */
int cli_parse(cli_call *call, int argument_count, char **arguments, mw_error *err);

/* The last setting of an option, or NULL. */
const cli_setting *cli_find(const cli_call *call, const char *name);
const char *cli_text(const cli_call *call, const char *name);
double cli_number(const cli_call *call, const char *name, double usual);

/* Whether the path is "-", which stands for standard input or output. */
bool cli_is_stream(const char *path);

#endif
