/* The files that a run has used, and the state that each was in. */
#ifndef CLI_RUN_STAMPS_H
#define CLI_RUN_STAMPS_H

#include "support/support.h"

typedef struct cli_file {
    char *path;
    mw_file_use use;
    mwi_stamp stamp;
} cli_file;

typedef struct cli_files {
    cli_file *items;
    size_t count;
    bool incomplete; /* for lack of memory */
} cli_files;

/* A set of files. Sort it before searching it, and free its `items`. */
typedef struct cli_identities {
    mwi_file_id *items;
    size_t count;
} cli_identities;

bool cli_identities_add(cli_identities *set, const mwi_stamp *stamp);
void cli_identities_sort(cli_identities *set);
bool cli_identities_have(const cli_identities *set, const mwi_stamp *stamp);

int cli_compare_identities(const void *a, const void *b);
bool cli_is_same_file(const char *path, const char *other);

/* Takes over `path`, which is NULL if there was no memory for it. */
bool cli_files_add(cli_files *files, char *path, mw_file_use use, mwi_stamp stamp);
uint64_t cli_files_size(const cli_files *files, mw_file_use use);
void cli_files_free(cli_files *files);

#endif
