#include "support/support.h"

#include <stdlib.h>

bool cli_save_text(const char *path, cli_printer *print, const void *data, mw_error *err) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const bool printed = stream != NULL && print(stream, data) && !ferror(stream);
    const bool whole = stream != NULL && fclose(stream) == 0 && printed && text != NULL;
    if (!whole) {
        err->status = MW_ERROR_MEMORY;
        snprintf(err->message, sizeof err->message, "%s: there is no memory to write it", path);
    }

    /* The run's own context would refuse to write once it has been cancelled. */
    mw_context *ctx = whole ? mw_context_create(NULL, err) : NULL;
    const bool saved = ctx != NULL && mw_bytes_save(ctx, text, size, path, err) == MW_OK;
    mw_context_free(ctx);
    free(text);
    return saved;
}
