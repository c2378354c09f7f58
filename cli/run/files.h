/* The files that a run has used, and the state that each was in. */
#ifndef CLI_RUN_FILES_H
#define CLI_RUN_FILES_H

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

/* Cached listings of folders, for noticing that a missing file has appeared, perhaps in another
 * letter case or with another ending. A folder's own time would not do, since outputs and unrelated
 * files change it too. Initialise it to zeros. */
typedef struct cli_listings {
    struct cli_listing *items;
    size_t count;
    mwi_file_id out; /* the run's output folder, which is left out of the hashes */
    bool incomplete; /* for lack of memory */
} cli_listings;

/* As mwi_os_stat for a regular file. Otherwise `time` is a hash of the names of the files that the
 * library might accept in its place or, for a path that ends in a slash, of the folders in it. */
mwi_stamp cli_stamp_of_absent(cli_listings *listings, const char *path);
void cli_listings_free(cli_listings *listings);

#endif
