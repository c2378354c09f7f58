#include "run/stamps.h"

#include "support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

cli_stamp cli_stamp_of(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return (cli_stamp){.size = -1};
    }
    const uint64_t time =
        (uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec;
    return (cli_stamp){facts.st_size,
                       (int64_t)time,
                       {(uint64_t)facts.st_dev, facts.st_ino},
                       S_ISREG(facts.st_mode)};
}

int cli_compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(cli_identity));
}

bool cli_identities_add(cli_identities *set, const cli_stamp *stamp) {
    cli_identity *added = CLI_APPEND(set->items, set->count);
    if (added != NULL) {
        *added = stamp->identity;
    }
    return added != NULL;
}

void cli_identities_sort(cli_identities *set) {
    cli_sort(set->items, set->count, sizeof *set->items, cli_compare_identities);
}

bool cli_identities_have(const cli_identities *set, const cli_stamp *stamp) {
    return stamp->size >= 0 && cli_search(&stamp->identity, set->items, set->count,
                                          sizeof *set->items, cli_compare_identities) != NULL;
}

bool cli_is_same_file(const char *path, const char *other) {
    const cli_stamp stamps[2] = {cli_stamp_of(path), cli_stamp_of(other)};
    return stamps[0].size >= 0 &&
           cli_compare_identities(&stamps[0].identity, &stamps[1].identity) == 0;
}

bool cli_files_add(cli_files *files, char *path, mw_file_use use, cli_stamp stamp) {
    cli_file *file = path != NULL ? CLI_APPEND(files->items, files->count) : NULL;
    if (file == NULL) {
        free(path);
        files->incomplete = true;
        return false;
    }
    *file = (cli_file){path, use, stamp};
    return true;
}

uint64_t cli_files_size(const cli_files *files, mw_file_use use) {
    uint64_t size = 0;
    for (size_t i = 0; i < files->count; i++) {
        const cli_file *file = &files->items[i];
        size += file->use == use && file->stamp.size > 0 ? (uint64_t)file->stamp.size : 0;
    }
    return size;
}

void cli_files_free(cli_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
    }
    free(files->items);
    *files = (cli_files){0};
}
