/* Incremental runs. A record in OUT says how each output was made, and the output is up to date
 * while its settings and the stamps of its files match. Lines end in NUL, which no path holds.
 *
 *     meshwright record 1
 *     m SETTINGS NAME         starts a model's entry
 *     r SIZE TIME +PATH       a file that was read (r), absent (a) or written (w)
 *     e CHECKSUM              ends the entry, which counts only if its lines have this hash
 *
 * A path after + is below IN, or below OUT if it was written. One after = stands as it is. The
 * TIME of a file that does not exist is a hash of the similar names beside it. */
#include "folders/folders.h"
#include "support/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char record_name[] = ".meshwright-record";
static const char heading[] = "meshwright record 1";
static const char use_letters[] = "raw"; /* by mw_file_use */

static const char *top_for(const cli_folder *folder, mw_file_use use) {
    return use == MW_FILE_WRITTEN ? folder->out : folder->in;
}

typedef struct reader {
    cli_folder *folder;
    cli_entry entry; /* with no name between entries */
    uint64_t checksum;
} reader;

static void drop_entry(reader *r) {
    free(r->entry.name);
    cli_files_free(&r->entry.files);
    r->entry = (cli_entry){0};
}

static bool start_entry(reader *r, const char *text) {
    char *end = NULL;
    drop_entry(r);
    r->checksum = 0;
    r->entry.settings = strtoull(text, &end, 16);
    r->entry.name = strdup(end + (*end == ' '));
    return r->entry.name != NULL;
}

static bool read_file_line(reader *r, mw_file_use use, const char *text) {
    char *end = NULL;
    mwi_stamp stamp = {.size = strtoll(text, &end, 10)};
    stamp.time = strtoll(end, &end, 10);
    if (end[0] != ' ' || end[1] == '\0') {
        drop_entry(r);
        return true;
    }
    char *path = cli_format("%s%s", end[1] == '+' ? top_for(r->folder, use) : "", end + 2);
    return cli_files_add(&r->entry.files, path, use, stamp);
}

static bool end_entry(reader *r, const char *text) {
    if (r->entry.name == NULL || strtoull(text, NULL, 16) != r->checksum) {
        drop_entry(r);
        return true;
    }
    cli_entry *kept = CLI_APPEND(r->folder->entries, r->folder->entry_count);
    if (kept != NULL) {
        *kept = r->entry;
        r->entry = (cli_entry){0};
    }
    return kept != NULL;
}

static bool read_line(reader *r, const char *line) {
    const char *use = line[0] != '\0' ? strchr(use_letters, line[0]) : NULL;
    bool ok = true;
    if (line[0] == 'm') {
        ok = start_entry(r, line + 1);
    } else if (line[0] == 'e') {
        ok = end_entry(r, line + 1);
    } else if (use != NULL) {
        ok = read_file_line(r, (mw_file_use)(use - use_letters), line + 1);
    }
    r->checksum = cli_hash(r->checksum, line);
    return ok;
}

bool cli_has_record(const cli_folder *folder) {
    char *path = cli_format("%s%s", folder->out, record_name);
    const bool may_exist = path == NULL || mwi_os_stat(path).regular;
    free(path);
    return may_exist;
}

bool cli_read_record(cli_folder *folder) {
    char *path = cli_format("%s%s", folder->out, record_name);
    mw_bytes bytes = {0};
    const int error = path != NULL ? cli_read_file(path, SIZE_MAX - 1, &bytes) : ENOMEM;
    free(path);
    const char *text = bytes.data;
    const bool known = error == 0 && strcmp(text, heading) == 0;
    reader r = {.folder = folder};
    bool ok = error != ENOMEM;
    for (size_t at = sizeof heading; known && ok && at < bytes.size; at += strlen(text + at) + 1) {
        ok = read_line(&r, text + at);
    }
    drop_entry(&r);
    free(bytes.data);
    return ok;
}

static bool is_unchanged(const cli_file *file, mwi_stamp now) {
    return now.size == file->stamp.size && now.time == file->stamp.time;
}

static bool has_own_output(const cli_entry *entry) {
    for (size_t i = 0; i < entry->files.count; i++) {
        const cli_file *file = &entry->files.items[i];
        if (file->use == MW_FILE_WRITTEN && is_unchanged(file, mwi_os_stat(file->path))) {
            return true;
        }
    }
    return false;
}

/* Frees the line, which is NULL if there was no memory for it. */
static bool put_line(cli_buffer *out, char *line, uint64_t *checksum) {
    if (line == NULL) {
        return false;
    }
    cli_buffer_add(out, line, strlen(line) + 1);
    *checksum = cli_hash(*checksum, line);
    free(line);
    return true;
}

static char *file_line(const cli_folder *folder, const cli_file *file) {
    const char *top = top_for(folder, file->use);
    const bool below = strncmp(file->path, top, strlen(top)) == 0;
    return cli_format("%c %" PRId64 " %" PRId64 " %c%s", use_letters[file->use], file->stamp.size,
                      file->stamp.time, below ? '+' : '=', file->path + (below ? strlen(top) : 0));
}

static bool print_entry(cli_buffer *out, const cli_folder *folder, const char *name,
                        uint64_t settings, const cli_files *files) {
    uint64_t checksum = 0;
    bool ok = put_line(out, cli_format("m %" PRIx64 " %s", settings, name), &checksum);
    for (size_t i = 0; ok && i < files->count; i++) {
        ok = put_line(out, file_line(folder, &files->items[i]), &checksum);
    }
    return ok && put_line(out, cli_format("e %" PRIx64, checksum), &checksum);
}

/* An output stays on record for as long as it exists, so that it is never taken for an input. */
static bool print_record(cli_buffer *out, const void *data) {
    const cli_folder *folder = data;
    cli_buffer_add(out, heading, sizeof heading);
    bool ok = true;
    for (size_t i = 0; ok && i < folder->task_count; i++) {
        const cli_task *task = &folder->tasks[i];
        const bool made = cli_task_has_output(task);
        const uint64_t settings = made && !task->files.incomplete ? folder->settings : 0;
        if (made || cli_files_size(&task->files, MW_FILE_WRITTEN) > 0) {
            ok = print_entry(out, folder, task->name, settings, &task->files);
        }
    }
    for (size_t i = 0; ok && i < folder->entry_count; i++) {
        const cli_entry *entry = &folder->entries[i];
        if (has_own_output(entry)) {
            ok = print_entry(out, folder, entry->name, entry->superseded ? 0 : entry->settings,
                             &entry->files);
        }
    }
    return ok;
}

void cli_write_record(const cli_folder *folder, mw_error *err) {
    char *path = cli_format("%s%s", folder->out, record_name);
    if (path == NULL) {
        *err = (mw_error){MW_ERROR_MEMORY, "there is no memory for the record"};
        return;
    }
    cli_save_text(path, print_record, folder, err);
    free(path);
}

static bool affects_output(const cli_flag *flag) {
    const char *name = flag->option.name;
    return flag->is_for_recipe ? strcmp(name, "compare") != 0 : strcmp(name, "strict") == 0;
}

/* Options are summed, so that only the order of steps, and of options of one name, counts. */
static uint64_t hash_options(const cli_call *call) {
    uint64_t sum = 0;
    for (size_t i = 0; i < call->setting_count; i++) {
        const cli_flag *flag = &call->settings[i].flag;
        uint64_t hash = 0;
        for (size_t earlier = 0; affects_output(flag) && earlier <= i; earlier++) {
            const cli_setting *other = &call->settings[earlier];
            const bool is_ordered = (flag->adds_step && other->flag.adds_step) ||
                                    strcmp(other->flag.option.name, flag->option.name) == 0;
            if (is_ordered && affects_output(&other->flag)) {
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
