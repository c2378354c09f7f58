/* The file in OUT that says how each output was made. Its lines end in NUL, which no path holds.
 *
 *     meshwright record 1
 *     m SETTINGS NAME         starts a model's entry
 *     r SIZE TIME +PATH       a file that was read (r), absent (a) or written (w)
 *     e CHECKSUM              ends the entry, which counts only if its lines have this hash
 *
 * A path after + is below IN, or below OUT if it was written. One after = stands as it is. The
 * TIME of a file that does not exist is the hash of its look-alikes. */
#include "folders/tasks.h"
#include "support/support.h"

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
    bool ok = path != NULL;
    FILE *stream = ok ? fopen(path, "rb") : NULL;
    free(path);
    if (stream == NULL) {
        return ok;
    }
    reader r = {.folder = folder};
    char *line = NULL;
    size_t capacity = 0;
    const bool known = getdelim(&line, &capacity, '\0', stream) > 0 && strcmp(line, heading) == 0;
    while (known && ok && getdelim(&line, &capacity, '\0', stream) > 0) {
        ok = read_line(&r, line);
    }
    drop_entry(&r);
    free(line);
    fclose(stream);
    return ok;
}

/* Frees the line, which is NULL if there was no memory for it. */
static bool put_line(FILE *stream, char *line, uint64_t *checksum) {
    if (line == NULL) {
        return false;
    }
    fwrite(line, 1, strlen(line) + 1, stream);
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

static bool print_entry(FILE *stream, const cli_folder *folder, const char *name, uint64_t settings,
                        const cli_files *files) {
    uint64_t checksum = 0;
    bool ok = put_line(stream, cli_format("m %" PRIx64 " %s", settings, name), &checksum);
    for (size_t i = 0; ok && i < files->count; i++) {
        ok = put_line(stream, file_line(folder, &files->items[i]), &checksum);
    }
    return ok && put_line(stream, cli_format("e %" PRIx64, checksum), &checksum);
}

/* Whatever a run has written stays on record while it lasts, so as never to pass for an input. */
static bool print_record(FILE *stream, const void *data) {
    const cli_folder *folder = data;
    fwrite(heading, 1, sizeof heading, stream);
    bool ok = true;
    for (size_t i = 0; ok && i < folder->task_count; i++) {
        const cli_task *task = &folder->tasks[i];
        const bool made = cli_task_has_output(task);
        const uint64_t settings = made && !task->files.incomplete ? folder->settings : 0;
        if (made || cli_files_size(&task->files, MW_FILE_WRITTEN) > 0) {
            ok = print_entry(stream, folder, task->name, settings, &task->files);
        }
    }
    for (size_t i = 0; ok && i < folder->entry_count; i++) {
        const cli_entry *entry = &folder->entries[i];
        if (cli_has_own_output(entry)) {
            ok = print_entry(stream, folder, entry->name, entry->superseded ? 0 : entry->settings,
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
