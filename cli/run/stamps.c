#include "run/stamps.h"

#include <stdlib.h>
#include <string.h>

int cli_compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(mwi_file_id));
}

bool cli_identities_add(cli_identities *set, const mwi_stamp *stamp) {
    mwi_file_id *added = CLI_APPEND(set->items, set->count);
    if (added != NULL) {
        *added = stamp->identity;
    }
    return added != NULL;
}

void cli_identities_sort(cli_identities *set) {
    cli_sort(set->items, set->count, sizeof *set->items, cli_compare_identities);
}

bool cli_identities_have(const cli_identities *set, const mwi_stamp *stamp) {
    return stamp->size >= 0 && cli_search(&stamp->identity, set->items, set->count,
                                          sizeof *set->items, cli_compare_identities) != NULL;
}

bool cli_is_same_file(const char *path, const char *other) {
    const mwi_stamp stamps[2] = {mwi_os_stat(path), mwi_os_stat(other)};
    return stamps[0].size >= 0 &&
           cli_compare_identities(&stamps[0].identity, &stamps[1].identity) == 0;
}

bool cli_files_add(cli_files *files, char *path, mw_file_use use, mwi_stamp stamp) {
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
