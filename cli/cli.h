/* What the commands share. The program uses the library's public API and nothing else. */
#ifndef CLI_H
#define CLI_H

#include <meshwright/meshwright.h>

#include <stdio.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLI_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

enum {
    CLI_SUCCESS = 0,
    CLI_FAILURE = 1, /* bad input, or a job that failed */
    CLI_MISUSE = 2   /* a wrong call */
};

typedef enum cli_value_kind {
    CLI_FLAG,
    CLI_TEXT,
    CLI_NUMBER,
    CLI_DISTANCE, /* a number that is not negative */
    CLI_POSITIVE, /* a whole number from 1 */
    CLI_NAMED_NUMBER,
    CLI_OPTIONAL_NUMBER /* it takes the next word if that is a number */
} cli_value_kind;

/* A list of these ends with an empty one. A name means one kind of value in every command. */
typedef struct cli_option {
    const char *name; /* without the dashes */
    cli_value_kind kind;
    const char *value_name;
    const char *help;
} cli_option;

/* An option as it was given, with its value checked. */
typedef struct cli_setting {
    const cli_option *option;
    const char *text; /* for CLI_NAMED_NUMBER, the name; NULL when there is no value */
    double number;
} cli_setting;

typedef struct cli_warning {
    char *code;
    char *message;
    size_t count;
} cli_warning;

/* One run of the program. */
typedef struct cli_run {
    const struct cli_command *command;
    const char *input;
    const char *output; /* NULL for a command that has none */
    mw_format format;   /* that the output's name gives */
    cli_setting *settings;
    size_t setting_count;

    mw_context *ctx;
    mw_error error;
    cli_warning *warnings;
    size_t warning_count;
    FILE *details_stream; /* the command's own members of the report */
    char *details;
    size_t details_size;
    double start_time;
    double progress_time; /* when it was last shown */
    bool quiet;
    bool progress_wanted;
    bool progress_shown;
} cli_run;

typedef struct cli_command {
    const char *name;
    const char *operands; /* "IN" or "IN OUT", with endings if they are limited */
    const char *summary;
    const cli_option *options[3]; /* lists, besides the shared one; the rest are NULL */
    int (*check)(cli_run *run);   /* of the options, before any work; may be NULL */
    int (*run)(cli_run *run);
} cli_command;

extern const cli_command cli_convert;
extern const cli_command cli_info;
extern const cli_command cli_pose;
extern const cli_command cli_model;
extern const cli_command cli_mesh;
extern const cli_command cli_optimize;

/* arguments.c */
extern const cli_command *const cli_commands[];
extern const cli_option cli_shared_options[];

/* Fills in the run. False when there is nothing more to do, with the exit code in `status`. */
bool cli_parse(cli_run *run, int argument_count, char **arguments, int *status);

/* The last setting of an option, or NULL. */
const cli_setting *cli_find(const cli_run *run, const char *name);
const char *cli_text(const cli_run *run, const char *name);
double cli_number(const cli_run *run, const char *name, double fallback);

/* values.c; `choices` is such as "flat|smooth", and -1 means none of them. */
int cli_find_word(const char *word, size_t length, const char *choices);

/* No setting gives the first choice. A wrong one is noted as a misuse. */
int cli_choice(cli_run *run, const cli_setting *setting, const char *choices);

/* A count or a percentage. */
bool cli_read_triangle_goal(const char *text, size_t length, mw_simplify_opts *opts);
int cli_read_matrix(cli_run *run, const cli_setting *setting, double matrix[16]);

/* text.c */
typedef struct cli_label {
    char text[32];
} cli_label;

cli_label cli_bytes_label(uint64_t bytes);
cli_label cli_length_label(double metres);

/* For the caller to free. NULL when there is no memory. */
char *cli_format(const char *format, ...) CLI_PRINTF(1, 2);

/* The length of a path without its ending and that ending's dot. */
size_t cli_stem_length(const char *path);

/* help.c; `command` may be NULL. */
void cli_print_help(FILE *stream, const cli_command *command);

/* messages.c */
double cli_seconds(void);
void cli_watch_signals(void);

/* Ends the program by the signal that interrupted it, if one did. */
void cli_pass_signal_on(void);
void cli_on_warning(void *user, const mw_warning *warning);
bool cli_on_progress(void *user, const char *stage, double done);
void cli_clear_progress(cli_run *run);

/* Prints a line to standard error, with control characters made harmless. */
void cli_print_message(const char *kind, const char *message);

/* Prints a result to standard output, unless the run is quiet. */
void cli_say(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);

/* These note an error for the end of the run, and return its exit code. */
int cli_misuse(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);
int cli_fail(cli_run *run, mw_status status, const char *format, ...) CLI_PRINTF(3, 4);
int cli_fail_for_memory(cli_run *run);

/* report.c */

/* Adds JSON to the report. Each member starts with a comma. */
void cli_report(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);
void cli_report_string(cli_run *run, const char *before, const char *text);
void cli_report_number(cli_run *run, const char *before, double number);

/* Whether results are printed or reported, and so worth measuring. */
bool cli_has_audience(const cli_run *run);
bool cli_write_report(const cli_run *run, const char *path, int status, mw_error *err);

/* files.c */
extern const cli_option cli_save_options[];
mw_scene *cli_load(cli_run *run);
int cli_check_output(cli_run *run);

/* The same for the options that say how to read IN. */
int cli_check_input(cli_run *run);
int cli_save(cli_run *run, const mw_scene *scene);
bool cli_is_same_file(const char *path, const char *other);

/* compression.c */
extern const cli_option cli_compression_options[];
int cli_read_compression(cli_run *run, mw_optimize_opts *opts);
int cli_check_gltf_output(cli_run *run, const char *what);

/* Writes OUT, and tells what that saved. `kept` may be NULL; otherwise free what it is given. */
int cli_compress(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts,
                 mw_optimize_report **kept);

/* savings.c */
void cli_say_savings(cli_run *run, const mw_optimize_opts *opts, const mw_optimize_report *report);

/* Adds members to the report, each after a comma and `line`. */
void cli_report_savings(cli_run *run, const char *line, const mw_optimize_report *report);

/* lods.c */
size_t cli_lod_count(const cli_run *run);

/* For the caller to free. Level 0 is the output itself. */
char *cli_lod_path(const char *output, size_t level);
int cli_check_lods(cli_run *run);
int cli_compress_with_lods(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts);

/* posing.c */
extern const cli_option cli_pose_options[];
mw_pose *cli_make_pose(cli_run *run, const mw_scene *scene);

/* An object by its name or else its number. MW_NONE, with an error noted, if there is none. */
mw_index cli_find_object(cli_run *run, const mw_scene *scene, mw_kind kind, const char *noun,
                         const char *text);

#endif
