#include "support/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

char *cli_use_slashes(char *path) {
    char *at = mwi_os_is_windows() ? path : NULL;
    while (at != NULL && (at = strchr(at, '\\')) != NULL) {
        *at = '/';
    }
    return path;
}

/* fopen would take the name in a legacy code page on Windows. */
int cli_read_file(const char *path, size_t limit, mw_bytes *bytes) {
    *bytes = (mw_bytes){0};
    int file = -1;
    mwi_stamp stamp;
    int error = mwi_os_open(path, false, &file, &stamp);
    if (error != 0) {
        return error;
    }
    const size_t size = (uint64_t)stamp.size < limit ? (size_t)stamp.size : limit;
    char *text = calloc(size + 1, 1);
    bytes->data = text;
    error = text != NULL ? 0 : ENOMEM;
    for (size_t done = 1; error == 0 && done > 0 && bytes->size < size;) {
        error = mwi_os_read(file, text + bytes->size, size - bytes->size, &done);
        bytes->size += error == 0 ? done : 0;
    }
    mwi_os_close(file);
    return error;
}

cli_reason cli_describe_error(int error) {
    cli_reason reason;
    mwi_os_describe_error(error, reason.text, sizeof reason.text);
    return reason;
}
