#include "run/targets.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "steps/compression.h"

#include <stdlib.h>

const char *const cli_side_outputs[] = {"report", "depfile", "save-skeleton", NULL};

/* Devices such as /dev/stdout can take several things in turn. */
static const cli_file *find_use(const cli_run *run, const char *path) {
    const cli_stamp stamp = cli_stamp_of(path);
    for (size_t i = 0; stamp.regular && i < run->files.count; i++) {
        const cli_file *file = &run->files.items[i];
        if (file->use != MW_FILE_ABSENT &&
            cli_compare_identities(&file->stamp.identity, &stamp.identity) == 0) {
            return file;
        }
    }
    return NULL;
}

static bool is_in_and_out(const cli_run *run, const char *path) {
    return run->output != NULL && cli_is_same_file(path, run->input) &&
           cli_is_same_file(path, run->output);
}

bool cli_is_protected(void *user, const char *path) {
    const cli_run *run = user;
    if (run->guard.call != NULL && run->guard.call(run->guard.data, path)) {
        return true;
    }
    return run->files.incomplete || (find_use(run, path) != NULL && !is_in_and_out(run, path));
}

int cli_check_models_are_spared(cli_run *run) {
    for (const char *const *name = cli_side_outputs; *name != NULL; name++) {
        const char *path = cli_text(run, *name);
        if (path != NULL && mw_format_of_file(run->ctx, path) != MW_FORMAT_UNKNOWN) {
            return cli_misuse(run, "--%s would overwrite the model %s; give it a file of its own",
                              *name, path);
        }
    }
    return CLI_SUCCESS;
}

bool cli_check_target(const cli_run *run, const char *path, mw_error *err) {
    const cli_file *file = find_use(run, path);
    if (file != NULL) {
        err->status = MW_ERROR_DENIED;
        snprintf(err->message, sizeof err->message,
                 "%s would overwrite the %s %s; choose another name", path,
                 file->use == MW_FILE_READ ? "input" : "output", file->path);
    }
    return file == NULL;
}

int cli_check_targets(cli_run *run) {
    if (run->files.incomplete) {
        return cli_fail_for_memory(run);
    }
    bool sound = run->output == NULL || is_in_and_out(run, run->output) ||
                 cli_check_target(run, run->output, &run->error);
    for (size_t level = 1; sound && level <= cli_lod_count(run); level++) {
        char *path = cli_lod_path(run->output, level);
        if (path == NULL) {
            return cli_fail_for_memory(run);
        }
        sound = cli_check_target(run, path, &run->error);
        free(path);
    }
    for (const char *const *name = cli_side_outputs; sound && *name != NULL; name++) {
        const char *path = cli_text(run, *name);
        sound = path == NULL || cli_check_target(run, path, &run->error);
    }
    return sound ? CLI_SUCCESS : CLI_FAILURE;
}
