/* The step table: all that a recipe can do, and the commands that are presets of it. Flags, help,
 * completions and bindings are made from it. recipe.h runs the steps. */
#ifndef MESHWRIGHT_STEPS_H
#define MESHWRIGHT_STEPS_H

#include "base.h"

typedef enum mw_value_type {
    MW_VALUE_SWITCH, /* it is on if it is given */
    MW_VALUE_NUMBER,
    MW_VALUE_AMOUNT,  /* a number from 0 up */
    MW_VALUE_COUNT,   /* a whole number from 1 up */
    MW_VALUE_CHOICE,  /* one of the words of its `form`, in any letter case */
    MW_VALUE_CHOICES, /* some of them, with commas between */
    MW_VALUE_TEXT,
    MW_VALUE_FILE,     /* that is read */
    MW_VALUE_NEW_FILE, /* that is written */
    MW_VALUE_FOLDER
} mw_value_type;

/* Fixed. Every value is given as text, as it is on the command line. */
typedef struct mw_option { /* NOLINT(*Padding): in the order that a table reads best */
    const char *name;
    mw_value_type type;
    const char *form; /* of the value, such as "N" or "flat|smooth"; NULL for a switch */
    const char *help;
    const char *usual; /* the default, or NULL where `help` describes it */
    const char *unit;  /* or NULL */
    bool optional;     /* it may be given with no value */
    bool repeats;      /* every value counts, and not only the last */

    /* A rule besides the type's, or NULL. It returns what the value should have been, or NULL. */
    const char *(*rule)(const char *value);
} mw_option;

/* MW_ERROR_ARGUMENT, in the words of the command line, if the option cannot take the value. */
MW_API mw_status mw_option_check(const mw_option *option, const char *value, mw_error *err);

typedef enum mw_step_role {
    MW_STEP_INPUT,  /* files to a scene */
    MW_STEP_FLAG,   /* scene to scene; every command has it as a flag, valued as its first option */
    MW_STEP_RECIPE, /* scene to scene, in a recipe or as a command's own */
    MW_STEP_OUTPUT  /* a scene to a file */
} mw_step_role;

/* A record of one row. */
typedef struct mw_step {
    const char *name;
    mw_step_role role;
    const char *help;
    const char *report; /* the keys that it may add to a report, with spaces between, or NULL */
} mw_step;

/* These return NULL past the end, or if there is no such name. */
MW_API const mw_step *mw_step_at(size_t index);
MW_API const mw_step *mw_step_find(const char *name);
MW_API const mw_option *mw_step_option(const mw_step *step, size_t index);

/* The endings of the files that an output writes, without their dots, the usual one first. */
MW_API const char *mw_step_ending(const mw_step *output, size_t index);

/* A record of a command: load, the steps given as flags, its own step, its output. */
typedef struct mw_command {
    const char *name;
    const char *operands; /* "IN" or "IN OUT", with endings if they are limited */
    const char *help;
    const mw_step *step;   /* or NULL */
    const mw_step *output; /* NULL when it leaves the scene to its caller */
    const char *implies;   /* a switch of the output that it turns on, or NULL */
    bool needs_step;
} mw_command;

MW_API const mw_command *mw_command_at(size_t index);
MW_API const mw_command *mw_command_find(const char *name);

/* Fixed. An option as a command offers it. */
typedef struct mw_flag {
    mw_option option;
    const mw_step *step; /* whose it is; NULL for --recipe */
    bool adds_step;
} mw_flag;

#define MW_MOST_FLAGS 192

/* Writes a command's flags and returns how many: those of its own step and output, then the steps,
 * then the input's. Of two with one name the first stays. NULL gives those of every command. */
MW_API size_t mw_command_read_flags(const mw_command *command, mw_flag flags[MW_MOST_FLAGS]);

#endif
