/* Outputs that would replace each other, or an input.
 *
 * Side files cannot clash, since the library finds other names for them. Letter case is ignored,
 * since the outputs may go on to a disk that ignores it. */
#include "folders/folders.h"
#include "run/messages.h"
#include "support/paths.h"

#include <stdlib.h>
#include <string.h>

/* An output, or one of its levels of detail. */
typedef struct output {
    uint64_t stem; /* the key of its path below OUT */
    char *path;
    const cli_task *task;
} output;

typedef struct search {
    const cli_folder *folder;
    output *outputs;
    size_t output_count;
    size_t clash_count;
} search;

static int compare_stems(const void *a, const void *b) {
    const uint64_t stems[] = {((const output *)a)->stem, ((const output *)b)->stem};
    return (stems[0] > stems[1]) - (stems[0] < stems[1]);
}

static int compare_outputs(const void *a, const void *b) {
    const int order = compare_stems(a, b);
    return order != 0 ? order
                      : strcmp(((const output *)a)->task->name, ((const output *)b)->task->name);
}

static bool add_output(search *s, const cli_task *task, size_t level) {
    output *added = CLI_APPEND(s->outputs, s->output_count);
    if (added == NULL) {
        return false;
    }
    added->task = task;
    added->path = cli_level_path(task->output, level);
    if (added->path != NULL) {
        added->stem = mw_path_stem_key(added->path + strlen(s->folder->out));
    }
    return added->path != NULL;
}

static bool list_outputs(search *s) {
    const size_t levels = 1 + mw_recipe_level_count(s->folder->run->recipe);
    for (size_t i = 0; i < s->folder->task_count * levels; i++) {
        if (!add_output(s, &s->folder->tasks[i / levels], i % levels)) {
            return false;
        }
    }
    cli_sort(s->outputs, s->output_count, sizeof *s->outputs, compare_outputs);
    return true;
}

static void find_shared_outputs(search *s) {
    for (size_t i = 1; i < s->output_count; i++) {
        const output *first = &s->outputs[i - 1];
        const output *second = &s->outputs[i];
        if (compare_stems(first, second) == 0) {
            cli_print_error("%s and %s would both write %s%s", first->task->input,
                            second->task->input, first->path,
                            strcmp(first->path, second->path) != 0 ? ", but for letter case" : "");
            s->clash_count++;
        }
    }
}

static void note_overwrite(search *s, const output *writer, const char *input) {
    cli_print_error(
        "the output of %s would overwrite the input %s; move that away, or choose another OUT",
        writer->task->input, input);
    s->clash_count++;
}

/* One whose name is exactly an output's has been found as a source. */
static void find_overwrites_in_other_case(search *s) {
    for (size_t i = 0; i < s->folder->source_in_out_count; i++) {
        const cli_source_in_out *file = &s->folder->sources_in_out[i];
        if (strcasecmp(cli_ending(file->name), cli_ending(s->folder->output_name.text)) != 0) {
            continue;
        }
        const output key = {.stem = mw_path_stem_key(file->name)};
        const output *found =
            cli_search(&key, s->outputs, s->output_count, sizeof key, compare_stems);
        if (found != NULL && !cli_is_same_file(found->path, file->path)) {
            note_overwrite(s, found, file->path);
        }
    }
}

/* The file's name as an input, if it is one of the models. */
static const char *name_in_input(const cli_folder *folder, const char *path) {
    const mwi_stamp stamp = mwi_os_stat(path);
    for (size_t i = 0; i < folder->task_count; i++) {
        if (cli_compare_identities(&folder->tasks[i].stamp.identity, &stamp.identity) == 0) {
            return folder->tasks[i].input;
        }
    }
    return path;
}

static void find_overwrites(search *s) {
    for (size_t i = 0; i < s->output_count; i++) {
        if (cli_is_source(s->folder, s->outputs[i].path)) {
            note_overwrite(s, &s->outputs[i], name_in_input(s->folder, s->outputs[i].path));
        }
    }
}

bool cli_find_clashes(const cli_folder *folder, size_t *count) {
    search s = {.folder = folder};
    const bool ok = list_outputs(&s);
    if (ok && s.output_count > 0) {
        find_overwrites_in_other_case(&s);
        find_overwrites(&s);
        find_shared_outputs(&s);
    }
    for (size_t i = 0; i < s.output_count; i++) {
        free(s.outputs[i].path);
    }
    free(s.outputs);
    *count = s.clash_count;
    return ok;
}

/* These two are not on record, so what an earlier run wrote is known by how it starts. */
static bool is_report(char *start) {
    static const char opening[] = "{\n  \"command\": ";
    return strncmp(start, opening, sizeof opening - 1) == 0;
}

static bool is_depfile(char *start) {
    char *colon = strstr(start, ": ");
    if (colon == NULL || colon > start + strcspn(start, "\n")) {
        return false;
    }
    *colon = '\0';
    return cli_is_output_ending(cli_ending(start));
}

static bool may_replace(const cli_folder *folder, const char *path, bool (*is_own)(char *start)) {
    if (path == NULL || !cli_is_source(folder, path)) {
        return true;
    }
    mw_bytes start;
    const bool replaces = cli_read_file(path, sizeof(cli_line), &start) == 0 &&
                          (start.size == 0 || is_own(start.data));
    free(start.data);
    return replaces;
}

int cli_check_report_and_depfile(const cli_folder *folder) {
    cli_run *run = folder->run;
    const char *name = !may_replace(folder, cli_text(run->call, "report"), is_report) ? "report"
                       : !may_replace(folder, cli_text(run->call, "depfile"), is_depfile)
                           ? "depfile"
                           : NULL;
    return name == NULL
               ? CLI_SUCCESS
               : cli_misuse(&run->error,
                            "--%s would overwrite %s, which lies in %s; give it a file of its own",
                            name, cli_text(run->call, name), run->input);
}
