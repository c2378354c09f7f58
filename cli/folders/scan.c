/* Finding the models below IN. */
#include "folders/tasks.h"
#include "run/messages.h"
#include "run/signals.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A folder on the way down from IN. */
typedef struct level {
    const struct level *parent;
    const char *path; /* with a slash at the end */
    const char *real;
} level;

static bool scan_level(cli_folder *folder, const level *here);

/* What follows `top` in a resolved path, or NULL if the path does not lie within it. */
static const char *part_below(const char *path, const char *top) {
    if (top == NULL) {
        return NULL;
    }
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(path, top, length) != 0 || (path[length] != '/' && path[length] != '\0')) {
        return NULL;
    }
    return path + length + (path[length] == '/');
}

/* Where OUT holds IN, it holds the inputs too, and only the record can tell them apart. */
static bool is_in_output(const cli_folder *folder, const char *real) {
    return part_below(real, folder->real_out) != NULL &&
           part_below(folder->real_in, folder->real_out) == NULL;
}

static bool leads_back(const level *here, const char *real) {
    while (here != NULL && part_below(here->real, real) == NULL) {
        here = here->parent;
    }
    return here != NULL;
}

static bool note_unreadable(cli_folder *folder, const char *path) {
    if (errno == ENOMEM) {
        return false;
    }
    cli_print_error("%s: cannot be read: %s", path, strerror(errno));
    folder->unreadable_count++;
    return true;
}

static bool descend(cli_folder *folder, const level *here, const char *path) {
    char *real = realpath(path, NULL);
    if (real == NULL) {
        return note_unreadable(folder, path);
    }
    char *inside = cli_format("%s/", path);
    bool sound = inside != NULL;
    if (sound && !leads_back(here, real) && !is_in_output(folder, real)) {
        sound = scan_level(folder, &(level){here, inside, real});
    }
    free(inside);
    free(real);
    return sound;
}

static bool add_task(cli_folder *folder, const char *path, cli_stamp stamp) {
    cli_task *task = CLI_APPEND(folder->tasks, folder->task_count);
    if (task == NULL) {
        return false;
    }
    task->input = strdup(path);
    if (task->input == NULL) {
        return false;
    }
    task->name = task->input + strlen(folder->in);
    task->output = cli_format("%s%.*s.%s", folder->out, (int)cli_stem_length(task->name),
                              task->name, cli_ending(folder->output_name.text));
    task->stamp = stamp;
    return task->output != NULL;
}

static bool add_bystander(cli_folder *folder, const char *path, const char *place,
                          const char *name) {
    cli_bystander *bystander = CLI_APPEND(folder->bystanders, folder->bystander_count);
    if (bystander == NULL) {
        return false;
    }
    bystander->path = strdup(path);
    bystander->name = cli_format("%s%s%s", place, place[0] != '\0' ? "/" : "", name);
    return bystander->path != NULL && bystander->name != NULL;
}

/* A model that cannot be examined, such as a broken link, is taken, so that it fails by name. */
static bool visit(cli_folder *folder, const level *here, const char *path, const char *name) {
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        return !S_ISDIR(facts.st_mode) || descend(folder, here, path);
    }
    const cli_stamp stamp = cli_stamp_of(path);
    if (cli_identities_have(&folder->own_outputs, &stamp)) {
        return true;
    }
    if (!cli_identities_add(&folder->sources, &stamp)) {
        return false;
    }
    const char *place = part_below(here->real, folder->real_out);
    return (place == NULL || add_bystander(folder, path, place, name)) &&
           (mw_format_from_path(name) == MW_FORMAT_UNKNOWN || add_task(folder, path, stamp));
}

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* The length that a path may have bounds the recursion. */
static bool scan_level(cli_folder *folder, const level *here) {
    struct dirent **entries = NULL;
    const int count = scandir(here->path, &entries, is_shown, alphasort);
    bool sound = count >= 0 || note_unreadable(folder, here->path);
    for (int i = 0; i < count; i++) {
        if (sound && !cli_is_interrupted()) {
            char *path = cli_format("%s%s", here->path, entries[i]->d_name);
            sound = path != NULL && visit(folder, here, path, entries[i]->d_name);
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
    return sound;
}

bool cli_scan(cli_folder *folder) {
    const bool sound = scan_level(folder, &(level){NULL, folder->in, folder->real_in});
    cli_identities_sort(&folder->sources);
    return sound;
}

/* The scan follows links out of IN, but leaves out hidden files and an OUT that lies in IN. */
bool cli_is_source(const cli_folder *folder, const char *path) {
    const cli_stamp stamp = cli_stamp_of(path);
    if (!stamp.regular || cli_identities_have(&folder->own_outputs, &stamp)) {
        return false;
    }
    char real[PATH_MAX];
    return cli_identities_have(&folder->sources, &stamp) ||
           (realpath(path, real) != NULL && part_below(real, folder->real_in) != NULL);
}
