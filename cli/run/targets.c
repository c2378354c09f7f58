/* Keeps a run from overwriting the files that it reads, or that it has written. */
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

/* The files that the call's options name, and then the recipe's. NULL past the end. */
static const char *named_file(const cli_run *run, size_t index, const mw_option **option) {
    for (size_t i = 0; i < run->call->setting_count; i++) {
        const cli_setting *setting = &run->call->settings[i];
        *option = &setting->flag.option;
        const bool is_own = !setting->flag.is_for_recipe && (*option)->type == MW_VALUE_NEW_FILE;
        if ((is_own || strcmp((*option)->name, "recipe") == 0) && index-- == 0) {
            return setting->text;
        }
    }
    return run->recipe != NULL ? mw_recipe_file(run->recipe, index, option) : NULL;
}

/* Devices such as /dev/stdout can take several things in turn. */
static const cli_file *find_use(const cli_run *run, const char *path) {
    const mwi_stamp stamp = mwi_os_stat(path);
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

static bool is_same_path(const char *path, const char *other) {
    return other != NULL && (strcmp(path, other) == 0 || cli_is_same_file(path, other));
}

static bool is_named_again(const cli_run *run, const char *path, const mw_option *own) {
    const mw_option *option = NULL;
    const char *other = NULL;
    for (size_t i = 0; (other = named_file(run, i, &option)) != NULL; i++) {
        if (strcmp(option->name, own->name) != 0 && is_same_path(path, other)) {
            return true;
        }
    }
    return is_same_path(path, run->input) || is_same_path(path, run->output);
}

static int check_side_output(cli_run *run, const char *path, const mw_option *option) {
    const mwi_stamp stamp = mwi_os_stat(path);
    if ((stamp.size < 0 || stamp.regular) && is_named_again(run, path, option)) {
        return cli_misuse(&run->error, "--%s would overwrite %s, which this call also uses",
                          option->name, path);
    }
    if (mw_format_of_file(run->ctx, path) != MW_FORMAT_UNKNOWN) {
        return cli_misuse(&run->error,
                          "--%s would overwrite the model %s; give it a file of its own",
                          option->name, path);
    }
    return CLI_SUCCESS;
}

int cli_check_side_outputs(cli_run *run, bool for_folder) {
    const mw_option *option = NULL;
    const char *path = NULL;
    for (size_t i = 0; (path = named_file(run, i, &option)) != NULL; i++) {
        if (option->type != MW_VALUE_NEW_FILE) {
            continue;
        }
        if (for_folder && !cli_is_among(option->name, strlen(option->name), "report|depfile")) {
            return cli_misuse(&run->error, "--%s names one file, and a folder has many models",
                              option->name);
        }
        if (check_side_output(run, path, option) != CLI_SUCCESS) {
            return CLI_MISUSE;
        }
    }
    return CLI_SUCCESS;
}

bool cli_check_target(const cli_run *run, const char *path, mw_error *err) {
    const cli_file *file = find_use(run, path);
    if (file != NULL) {
        cli_fail(err, MW_ERROR_DENIED, "%s would overwrite the %s %s; choose another name", path,
                 file->use == MW_FILE_READ ? "input" : "output", file->path);
    }
    return file == NULL;
}

bool cli_check_targets(const cli_run *run, mw_error *err) {
    if (run->files.incomplete) {
        cli_fail_for_memory(err);
        return false;
    }
    bool ok = run->output == NULL || cli_is_stream(run->output) ||
              is_in_and_out(run, run->output) || cli_check_target(run, run->output, err);
    for (size_t level = 1; ok && level <= mw_recipe_level_count(run->recipe); level++) {
        char *path = cli_level_path(run->output, level);
        if (path == NULL) {
            cli_fail_for_memory(err);
        }
        ok = path != NULL && cli_check_target(run, path, err);
        free(path);
    }
    const mw_option *option = NULL;
    const char *path = NULL;
    for (size_t i = 0; ok && (path = named_file(run, i, &option)) != NULL; i++) {
        ok = option->type != MW_VALUE_NEW_FILE || cli_check_target(run, path, err);
    }
    return ok;
}
