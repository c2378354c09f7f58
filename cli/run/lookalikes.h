/* Noticing that a missing file has turned up, though perhaps in another letter case or with another
 * ending. A folder's own time would not do, since outputs and unrelated files change it too. */
#ifndef CLI_RUN_LOOKALIKES_H
#define CLI_RUN_LOOKALIKES_H

#include "run/stamps.h"

/* The folders that have been listed, each once. It starts as all zeros. */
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
