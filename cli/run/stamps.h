/* The files that a run has used, and the state that each was in. */
#ifndef CLI_RUN_STAMPS_H
#define CLI_RUN_STAMPS_H

#include <meshwright/meshwright.h>

typedef struct cli_identity {
    uint64_t device;
    uint64_t inode;
} cli_identity;

/* A file as it was at some moment. */
typedef struct cli_stamp {
    int64_t size; /* -1 when there is no such file */
    int64_t time; /* of its last change, in nanoseconds */
    cli_identity identity;
    bool regular;
} cli_stamp;

typedef struct cli_file {
    char *path;
    mw_file_use use;
    cli_stamp stamp;
} cli_file;

typedef struct cli_files {
    cli_file *items;
    size_t count;
    bool incomplete; /* for lack of memory */
} cli_files;

/* A set of files. Sort it before searching it, and free its `items`. */
typedef struct cli_identities {
    cli_identity *items;
    size_t count;
} cli_identities;

bool cli_identities_add(cli_identities *set, const cli_stamp *stamp);
void cli_identities_sort(cli_identities *set);
bool cli_identities_have(const cli_identities *set, const cli_stamp *stamp);

cli_stamp cli_stamp_of(const char *path);
int cli_compare_identities(const void *a, const void *b);
bool cli_is_same_file(const char *path, const char *other);

/* Takes over `path`, which is NULL if there was no memory for it. */
bool cli_files_add(cli_files *files, char *path, mw_file_use use, cli_stamp stamp);
uint64_t cli_files_size(const cli_files *files, mw_file_use use);
void cli_files_free(cli_files *files);

#endif
