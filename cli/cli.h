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

typedef struct cli_warning {
    char *code;
    char *message;
    size_t count;
} cli_warning;

typedef struct cli_identity {
    uint64_t device;
    uint64_t inode;
} cli_identity;

/* A file as it was at some moment. */
typedef struct cli_stamp {
    int64_t size; /* -1 when there is no such file */
    int64_t time; /* of its last change, in nanoseconds */
    cli_identity identity;
} cli_stamp;

typedef struct cli_file {
    char *path;
    mw_file_use use;
    cli_stamp stamp;
} cli_file;

typedef struct cli_files {
    cli_file *items;
    size_t count;
    bool incomplete; /* for lack of memory */
} cli_files;

/* Takes the progress in the terminal's place. False cancels. */
typedef struct cli_watcher {
    bool (*call)(void *data, const char *stage, double done);
    void *data;
} cli_watcher;

/* One run of the program, or its part for one model of a folder. */
typedef struct cli_run {
    const struct cli_command *command;
    const char *input;
    const char *output; /* NULL for a command that has none */
    mw_format format;   /* to write */
    cli_setting *settings;
    size_t setting_count;

    mw_context *ctx;
    mw_error error;
    cli_warning *warnings;
    size_t warning_count;
    size_t first_fresh_warning; /* those before it do not make one a repeat */
    cli_watcher watcher;
    cli_files files;      /* that it has used, with IN first */
    FILE *details_stream; /* the command's own members of the report */
    char *details;
    size_t details_size;
    double start_time;
    double progress_time; /* when it was last shown */
    bool details_lost;    /* for want of memory, so no report can be written */
    bool quiet;
    bool holds_warnings; /* for the folder's run to print */
    bool progress_wanted;
    bool progress_shown;
} cli_run;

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

extern const cli_command cli_convert;
extern const cli_command cli_info;
extern const cli_command cli_pose;
extern const cli_command cli_model;
extern const cli_command cli_mesh;
extern const cli_command cli_optimize;
extern const cli_command cli_rig;
extern const cli_command cli_simulate;
extern const cli_command cli_render;
extern const cli_command cli_view;

/* arguments.c */
extern const cli_command *const cli_commands[];
extern const cli_option cli_shared_options[];

/* Fills in the run. False when there is nothing more to do, with the exit code in `status`. */
bool cli_parse(cli_run *run, int argument_count, char **arguments, int *status);

/* The command's own option of that name, or else the shared one, or NULL. */
const cli_option *cli_option_named(const cli_command *command, const char *name);

/* The last setting of an option, or NULL. For --to, the last that is a time. */
const cli_setting *cli_find(const cli_run *run, const char *name);
const char *cli_text(const cli_run *run, const char *name);
double cli_number(const cli_run *run, const char *name, double fallback);

/* The format that --to names, or MW_FORMAT_UNKNOWN. */
mw_format cli_named_format(const cli_run *run);

/* suggestions.c. Each notes a misuse, and returns its exit code. */
int cli_refuse_command(cli_run *run, const char *word);
int cli_refuse_option(cli_run *run, const char *argument);
int cli_refuse_foreign_option(cli_run *run, const char *name);
int cli_refuse_operand(cli_run *run, const char *word);

/* characters.c */
typedef struct cli_line {
    char text[4096];
} cli_line;

/* The length of the UTF-8 at the start of `text`. If that is 0, the first byte stands for it. */
size_t cli_read_character(const char *text, uint32_t *character);

/* Whether it drives a terminal, ends a line, or reorders the text after it. */
bool cli_is_control(uint32_t character);

/* Has '?' for each byte of those and of broken UTF-8, as the library's messages do. */
cli_line cli_printable(const char *text);

/* run.c; `threads` may be 0, for all. */
bool cli_begin(cli_run *run, unsigned threads);
void cli_end(cli_run *run);
void cli_forget_warnings(cli_run *run, size_t first, size_t count);

/* lists.c */

/* Adds a zeroed item to a list that has grown in no other way, and returns it or NULL. */
#define CLI_APPEND(items, count) cli_append(&(items), &(count), sizeof *(items))
void *cli_append(void *items_address, size_t *count, size_t size);

/* As qsort and bsearch, but an empty list may be NULL. */
typedef int cli_comparison(const void *a, const void *b);
void cli_sort(void *items, size_t count, size_t size, cli_comparison *compare);
void *cli_search(const void *key, const void *items, size_t count, size_t size,
                 cli_comparison *compare);

/* stamps.c */
cli_stamp cli_stamp_of(const char *path);
int cli_compare_identities(const void *a, const void *b);
bool cli_is_same_file(const char *path, const char *other);

/* Takes over `path`, which is NULL if there was no memory for it. */
bool cli_files_add(cli_files *files, char *path, mw_file_use use, cli_stamp stamp);
uint64_t cli_files_size(const cli_files *files, mw_file_use use);
void cli_files_free(cli_files *files);

/* values.c; `choices` is such as "flat|smooth", and -1 means none of them. */
int cli_find_word(const char *word, size_t length, const char *choices);

/* Among the words of the option's value_name. No setting gives the first, and a wrong one is noted
 * as a misuse. */
int cli_choice(cli_run *run, const cli_setting *setting);

/* A count or a percentage. */
bool cli_read_triangle_goal(const char *text, size_t length, mw_simplify_opts *opts);

/* Leaves `tolerance` alone if the option is not given. A wrong one is noted as a misuse. */
bool cli_read_tolerance(cli_run *run, const char *name, bool may_be_zero, mw_tolerance *tolerance);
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

/* manuals/manuals.c; `setting` is that of --generate. */
int cli_generate(cli_run *run, const cli_setting *setting);

/* help.c; `command` may be NULL. */
extern const char cli_purpose[];
extern const char cli_exit_codes[];
void cli_print_help(FILE *stream, const cli_command *command);

/* messages.c */
double cli_seconds(void);
void cli_watch_signals(void);
bool cli_is_interrupted(void);

/* Ends the program by the signal that interrupted it, if one did. */
void cli_pass_signal_on(void);
void cli_on_warning(void *user, const mw_warning *warning);
bool cli_on_progress(void *user, const char *stage, double done);
void cli_clear_progress(cli_run *run);

/* Prints a line to standard error, with control characters made harmless. */
void cli_print_error(const char *format, ...) CLI_PRINTF(1, 2);

/* These put the name of `file`, which may be NULL, before a message that lacks it. */
void cli_print_about(const char *kind, const char *file, const char *message);
void cli_show_warning(cli_run *run, const char *file, const mw_warning *warning);

/* Prints a result to standard output, unless the run is quiet. */
void cli_say(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);

/* These note an error for the end of the run, and return its exit code. */
int cli_misuse(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);
int cli_fail(cli_run *run, mw_status status, const char *format, ...) CLI_PRINTF(3, 4);
int cli_fail_for_memory(cli_run *run);

/* json.c. Each prints `before` and then a value, which is null for NULL, NAN and MW_NONE. */
void cli_print_string(FILE *stream, const char *before, const char *text);
void cli_print_number(FILE *stream, const char *before, double number);
void cli_print_numbers(FILE *stream, const char *before, const double *numbers, size_t count);
void cli_print_index(FILE *stream, const char *before, mw_index index);
void cli_print_truth(FILE *stream, const char *before, bool truth);

/* report.c */

/* Adds JSON to the report. Each member starts with a comma. */
void cli_report(cli_run *run, const char *format, ...) CLI_PRINTF(2, 3);
void cli_report_unweighted_bones(cli_run *run, const mw_rig_report *report);
void cli_report_string(cli_run *run, const char *before, const char *text);
void cli_report_number(cli_run *run, const char *before, double number);
void cli_report_savings(cli_run *run, const char *line, const mw_optimize_report *report);
void cli_print_warnings(FILE *stream, const cli_run *run);

/* Whether results are printed or reported, and so worth measuring. */
bool cli_has_audience(const cli_run *run);

/* The members from "ok" on, each after a comma, for the caller to free. NULL without memory. */
char *cli_outcome_members(const cli_run *run, int status);
bool cli_write_report(const cli_run *run, const char *path, int status, mw_error *err);

/* files.c */
extern const cli_option cli_save_options[];
mw_scene *cli_load(cli_run *run);

/* Its steps, for a command that has work to do between them. Another model takes none of IN's
 * options. */
mw_scene *cli_load_input(cli_run *run);
mw_scene *cli_load_other(cli_run *run, const char *path);
bool cli_add_clips(cli_run *run, mw_scene *scene);

int cli_check_output(cli_run *run);

/* The same for the options that every command has. */
int cli_check_input(cli_run *run);
int cli_save(cli_run *run, const mw_scene *scene);

/* Saves what `print` prints, whole or not at all, even once the run has been interrupted. */
typedef bool cli_printer(FILE *stream, const void *data);
bool cli_save_text(const char *path, cli_printer *print, const void *data, mw_error *err);

/* depfile.c */

/* With --depfile, fails if a rule could not hold the output's name or one that has been read. */
int cli_check_rule(cli_run *run);
bool cli_print_rule(FILE *stream, const cli_run *run, const char *output, const cli_files *files);
int cli_write_depfile(cli_run *run);

/* folders/folder.c */
extern const cli_option cli_folder_options[];
bool cli_is_folder_run(const cli_run *run);
int cli_run_folder(cli_run *run);

/* The limit of `ulimit -v` in bytes, or HUGE_VAL. */
double cli_address_cap(void);

/* compression.c */
extern const cli_option cli_compression_options[];
int cli_read_compression(cli_run *run, mw_optimize_opts *opts);
int cli_check_gltf_output(cli_run *run, const char *what);

/* Writes OUT, and tells what that saved. `kept` may be NULL; otherwise free what it is given. */
int cli_compress(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts,
                 mw_optimize_report **kept);

/* savings.c */
void cli_say_savings(cli_run *run, const mw_optimize_opts *opts, const mw_optimize_report *report);

/* Prints members of JSON, each after a comma and `line`. */
void cli_print_savings(FILE *stream, const char *line, const mw_optimize_report *report);

/* lods.c */
size_t cli_lod_count(const cli_run *run);

/* For the caller to free. Level 0 is the output itself. */
char *cli_lod_path(const char *output, size_t level);
int cli_check_lods(cli_run *run);
int cli_compress_with_lods(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts);

/* rig.c */
void cli_print_unweighted_bones(FILE *stream, const mw_rig_report *report);

/* view/serve.c */
int cli_serve(cli_run *run, unsigned port);

/* posing.c */
extern const cli_option cli_pose_options[];
int cli_check_pose(cli_run *run);
mw_pose *cli_make_pose(cli_run *run, const mw_scene *scene);

/* The same at a share of the way through the clip, which is the first unless one is named. */
mw_pose *cli_make_pose_within_clip(cli_run *run, const mw_scene *scene, double share);

/* An object by its name or else its number. MW_NONE, with an error noted, if there is none. */
mw_index cli_find_object(cli_run *run, const mw_scene *scene, mw_kind kind, const char *noun,
                         const char *text);

#endif
