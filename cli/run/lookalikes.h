/* Noticing that a missing file has turned up, though perhaps in another letter case or with another
 * ending. A folder's own time would not do, since outputs and unrelated files change it too. */
#ifndef CLI_RUN_LOOKALIKES_H
#define CLI_RUN_LOOKALIKES_H

#include "run/stamps.h"

/* The folders that have been listed, each once. It starts as all zeros. */
typedef struct cli_listings {
    struct cli_listing *items;
    size_t count;
    cli_identity out; /* the folder that the run fills, which is no news */
    bool incomplete;  /* for lack of memory */
} cli_listings;

/* As cli_stamp_of, but if there is no such file, its time is a hash of the names of all that look
 * like it. So is a folder's, whose own size and time say nothing. For a path that ends in a slash,
 * it is a hash of the names of the folders in it. */
cli_stamp cli_stamp_of_absent(cli_listings *listings, const char *path);
void cli_listings_free(cli_listings *listings);

#endif
