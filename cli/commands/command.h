/* What a command is: a name, lists of options, and a function to run. */
#ifndef CLI_COMMANDS_COMMAND_H
#define CLI_COMMANDS_COMMAND_H

#include <stdbool.h>

typedef struct cli_run cli_run;

enum {
    CLI_SUCCESS = 0,
    CLI_FAILURE = 1, /* bad input, or a job that failed */
    CLI_MISUSE = 2   /* a wrong call */
};

typedef enum cli_value_kind {
    CLI_FLAG,
    CLI_TEXT,
    CLI_NUMBER,
    CLI_DISTANCE,       /* a number that is not negative */
    CLI_POSITIVE,       /* a whole number from 1 */
    CLI_TIME_OR_FORMAT, /* a format's name has the number NAN */
    CLI_NAMED_NUMBER,
    CLI_OPTIONAL_NUMBER /* it takes the next word if that is a number */
} cli_value_kind;

/* A list of these ends with an empty one. A name means one kind of value in every command. */
typedef struct cli_option {
    const char *name; /* without the dashes */
    cli_value_kind kind;
    const char *value_name; /* shells complete its lower-case words, and FILE, DIR and FORMAT */
    const char *help;
} cli_option;

/* An option as it was given, with its value checked. */
typedef struct cli_setting {
    const cli_option *option;
    const char *text; /* for CLI_NAMED_NUMBER, the name; NULL when there is no value */
    double number;
} cli_setting;

typedef struct cli_command {
    const char *name;
    const char *operands; /* "IN" or "IN OUT", with endings if they are limited */
    const char *summary;
    const cli_option *options[4]; /* lists, besides the shared one; the rest are NULL */
    bool takes_folders;
    bool stays_open;            /* so IN is read and not mapped, and a warning is kept once */
    bool has_own_times;         /* --from, --to and --fps are not for loading IN */
    int (*check)(cli_run *run); /* of the options, before any work; may be NULL */
    int (*run)(cli_run *run);
} cli_command;

#endif
