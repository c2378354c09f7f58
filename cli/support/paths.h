/* Paths and files, in the same way on every system. */
#ifndef CLI_SUPPORT_PATHS_H
#define CLI_SUPPORT_PATHS_H

#include "support/support.h"

/* On Windows, turns each backslash into a slash, which is the only separator that the rest of the
 * program knows. Returns `path`, which may be NULL. */
char *cli_use_slashes(char *path);

/* Reads at most `limit` bytes of a file, and puts a NUL after them. Returns 0 or an errno value.
 * Free `bytes->data` in any case. */
int cli_read_file(const char *path, size_t limit, mw_bytes *bytes);

typedef struct cli_reason {
    char text[128];
} cli_reason;

/* As strerror. */
cli_reason cli_describe_error(int error);

#endif
