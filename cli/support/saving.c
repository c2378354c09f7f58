#include "support/support.h"

#include <stdlib.h>

/* The run's own context would refuse to write once it has been cancelled. */
bool cli_save_bytes(const char *path, mw_bytes bytes, mw_error *err) {
    mw_context *ctx = mw_context_create(NULL, err);
    const bool saved =
        ctx != NULL && mw_bytes_save(ctx, bytes.data, bytes.size, path, err) == MW_OK;
    mw_context_free(ctx);
    return saved;
}

bool cli_save_text(const char *path, cli_printer *print, const void *data, mw_error *err) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const bool printed = stream != NULL && print(stream, data) && !ferror(stream);
    const bool whole = stream != NULL && fclose(stream) == 0 && printed && text != NULL;
    if (!whole) {
        cli_fail(err, MW_ERROR_MEMORY, "%s: there is no memory to write it", path);
    }
    const bool saved = whole && cli_save_bytes(path, (mw_bytes){text, size}, err);
    free(text);
    return saved;
}
