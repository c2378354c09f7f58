/* Which outputs are up to date: the stamps in the record are compared with the files. */
#include "folders/tasks.h"
#include "support/support.h"

#include <string.h>

static bool shapes_the_output(const cli_flag *flag) {
    const char *name = flag->option.name;
    return flag->is_for_recipe ? strcmp(name, "compare") != 0 : strcmp(name, "strict") == 0;
}

/* Options are summed, so that only the order of steps, and of options of one name, counts. */
static uint64_t hash_options(const cli_call *call) {
    uint64_t sum = 0;
    for (size_t i = 0; i < call->setting_count; i++) {
        const cli_flag *flag = &call->settings[i].flag;
        uint64_t hash = 0;
        for (size_t earlier = 0; shapes_the_output(flag) && earlier <= i; earlier++) {
            const cli_setting *other = &call->settings[earlier];
            const bool is_ordered = (flag->adds_step && other->flag.adds_step) ||
                                    strcmp(other->flag.option.name, flag->option.name) == 0;
            if (is_ordered && shapes_the_output(&other->flag)) {
                hash = cli_hash(hash, other->flag.option.name);
                hash = cli_hash(hash, other->text != NULL ? other->text : "");
            }
        }
        sum += hash ^ (hash >> 32); /* or changes to two options' last digits could cancel out */
    }
    return sum;
}

uint64_t cli_settings_hash(const cli_folder *folder) {
    const cli_call *call = folder->run->call;
    const char *const parts[] = {mw_version(), call->command->name, folder->output_name.text,
                                 folder->real_in.text};
    uint64_t hash = hash_options(call);
    for (size_t i = 0; i < CLI_COUNT(parts); i++) {
        hash = cli_hash(hash, parts[i]);
    }
    return hash != 0 ? hash : 1;
}

static bool is_unchanged(const cli_file *file, mwi_stamp now) {
    return now.size == file->stamp.size && now.time == file->stamp.time;
}

bool cli_has_own_output(const cli_entry *entry) {
    for (size_t i = 0; i < entry->files.count; i++) {
        const cli_file *file = &entry->files.items[i];
        if (file->use == MW_FILE_WRITTEN && is_unchanged(file, mwi_os_stat(file->path))) {
            return true;
        }
    }
    return false;
}

/* An output that has been changed since counts as the user's file, and is never replaced. */
static bool add_recorded_file(cli_folder *folder, const cli_file *file) {
    if (file->use == MW_FILE_ABSENT) {
        return true;
    }
    const mwi_stamp now = mwi_os_stat(file->path);
    cli_identities *set =
        file->use == MW_FILE_READ ? &folder->earlier_inputs : &folder->own_outputs;
    return !is_unchanged(file, now) || cli_identities_add(set, &now);
}

bool cli_list_recorded_files(cli_folder *folder) {
    for (size_t i = 0; i < folder->entry_count; i++) {
        const cli_files *files = &folder->entries[i].files;
        for (size_t k = 0; k < files->count; k++) {
            if (!add_recorded_file(folder, &files->items[k])) {
                return false;
            }
        }
    }
    cli_identities_sort(&folder->own_outputs);
    cli_identities_sort(&folder->earlier_inputs);
    return true;
}

/* Times must be the same as they were, since a file may be replaced by an older one. */
static bool is_fresh(cli_listings *listings, const cli_files *files) {
    int64_t newest_source = INT64_MIN;
    int64_t oldest_output = INT64_MAX;
    for (size_t i = 0; i < files->count; i++) {
        const cli_file *file = &files->items[i];
        const int64_t time = file->stamp.time;
        const mwi_stamp now = file->use == MW_FILE_ABSENT
                                  ? cli_stamp_of_absent(listings, file->path)
                                  : mwi_os_stat(file->path);
        if (!is_unchanged(file, now) || listings->incomplete) {
            return false;
        }
        if (file->use == MW_FILE_READ && time > newest_source) {
            newest_source = time;
        } else if (file->use == MW_FILE_WRITTEN && time < oldest_output) {
            oldest_output = time;
        }
    }
    return oldest_output != INT64_MAX && oldest_output >= newest_source;
}

static int compare_entries(const void *a, const void *b) {
    const cli_entry *first = a;
    const cli_entry *second = b;
    if (first->settings != second->settings) {
        return first->settings < second->settings ? -1 : 1;
    }
    return strcmp(first->name, second->name);
}

/* A name that --depfile cannot hold is left for the task to refuse. */
static bool suits_the_depfile(const cli_folder *folder, const cli_task *task,
                              const cli_entry *entry) {
    cli_run run = cli_task_run(folder, task);
    run.files = entry->files;
    return cli_check_rule(&run, &run.error);
}

void cli_mark_up_to_date(cli_folder *folder) {
    cli_sort(folder->entries, folder->entry_count, sizeof(cli_entry), compare_entries);
    cli_listings listings = {.out = mwi_os_stat(folder->out).identity};
    for (size_t i = 0; i < folder->task_count; i++) {
        cli_task *task = &folder->tasks[i];
        const cli_entry key = {.name = task->name, .settings = folder->settings};
        cli_entry *entry =
            cli_search(&key, folder->entries, folder->entry_count, sizeof key, compare_entries);
        if (entry == NULL) {
            continue;
        }
        entry->superseded = true;
        if (is_fresh(&listings, &entry->files) && suits_the_depfile(folder, task, entry)) {
            task->outcome = CLI_UP_TO_DATE;
            task->files = entry->files;
            entry->files = (cli_files){0};
        }
    }
    cli_listings_free(&listings);
}
