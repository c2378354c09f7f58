/* What the stages of a folder's run share. Each model is a task. */
#ifndef CLI_FOLDERS_TASKS_H
#define CLI_FOLDERS_TASKS_H

#include "run/run.h"

typedef enum cli_outcome {
    CLI_PENDING, /* which it stays if the run is interrupted */
    CLI_DONE,
    CLI_UP_TO_DATE,
    CLI_FAILED,
    CLI_OUTCOME_COUNT
} cli_outcome;

/* One model, and what became of it. */
typedef struct cli_task {
    char *input;
    char *output;
    char *name; /* the part of `input` below IN */
    cli_stamp stamp;
    cli_outcome outcome;
    mw_status status;
    cli_files files;   /* that it used, in this run or the one that made it */
    mw_report *report; /* NULL unless it ran, and --report is given */
} cli_task;

static inline bool cli_task_has_output(const cli_task *task) {
    return task->outcome == CLI_DONE || task->outcome == CLI_UP_TO_DATE;
}

/* A file of IN that lies in OUT as well, where an output could take its place. */
typedef struct cli_bystander {
    char *path;
    char *name; /* below OUT */
} cli_bystander;

/* What an earlier run made of one model. */
typedef struct cli_entry {
    char *name;
    uint64_t recipe; /* 0 when it can never be up to date */
    bool superseded; /* by a task of this run */
    cli_files files;
} cli_entry;

typedef struct cli_folder {
    cli_run *run;
    char *in; /* as they were given, with one slash at the end */
    char *out;
    char *real_in;        /* with links resolved */
    cli_line output_name; /* whose ending the outputs have */
    char *real_out;       /* NULL if it does not exist yet */

    cli_task *tasks; /* in the order of their names */
    size_t task_count;
    cli_bystander *bystanders;
    size_t bystander_count;
    size_t unreadable_count; /* of folders */

    uint64_t recipe; /* a hash of the version, IN and the options */
    cli_entry *entries;
    size_t entry_count;
    cli_identities own_outputs;    /* of earlier runs, and unchanged since */
    cli_identities earlier_inputs; /* that those runs read */
    cli_identities sources;        /* all the other files that the scan came upon */
} cli_folder;

/* The functions that return bool do so to say that there was memory enough. */

/* scan.c: fills in the tasks and the bystanders. */
bool cli_scan(cli_folder *folder);

/* Whether the path leads to a file below IN that no run wrote. */
bool cli_is_source(const cli_folder *folder, const char *path);

/* clashes.c: prints each output that two inputs would write, or that would replace a source. */
bool cli_find_clashes(const cli_folder *folder, size_t *count);

/* Refuses a --report or a --depfile that would replace a source. */
int cli_check_sources_are_spared(const cli_folder *folder);

/* turns.c: waits until no other run is at work on OUT, or for a signal. Returns what to close when
 * this one is done, or -1, as when OUT does not exist. */
int cli_wait_for_turn(const char *out);

/* record.c; a record that is missing, damaged or of another version is no error. */
bool cli_has_record(const cli_folder *folder);
bool cli_read_record(cli_folder *folder);
void cli_write_record(const cli_folder *folder, mw_error *err);

/* freshness.c */
uint64_t cli_recipe(const cli_folder *folder);
bool cli_list_recorded_files(cli_folder *folder);
bool cli_has_own_output(const cli_entry *entry);
void cli_mark_up_to_date(cli_folder *folder);

/* memory.c, in bytes */
double cli_memory_budget(const cli_run *run);
double cli_model_size(const cli_task *task);
double cli_memory_estimate(const cli_run *run, double model_size);

/* workers.c: does the pending tasks. A failure of its own is noted in the run. */
void cli_do_tasks(cli_folder *folder);

/* task.c */

/* The run of one model, which prints nothing by itself. Finish it with cli_end. */
cli_run cli_task_run(const cli_folder *folder, const cli_task *task);
int cli_task_perform(const cli_folder *folder, cli_run *run, unsigned threads);

/* Prints the run's messages, and keeps what the record and the report need. One call at a time. */
void cli_task_settle(cli_folder *folder, cli_task *task, cli_run *run, int status);

/* Makes all the folders that come before the path's last slash. */
int cli_make_folders(cli_run *run, const char *path);

/* summary.c: prints and reports the totals, and returns the exit code. */
int cli_summarize(const cli_folder *folder);

#endif
