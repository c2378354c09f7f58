#include "support/support.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The capacity is implied: the count, rounded up to a power of two. */
void *cli_append(void *items_address, size_t *count, size_t size) {
    char *items = NULL;
    memcpy(&items, items_address, sizeof items);
    if ((*count & (*count - 1)) == 0) {
        items = realloc(items, (*count > 0 ? 2 * *count : 1) * size);
        if (items == NULL) {
            return NULL;
        }
        memcpy(items_address, &items, sizeof items);
    }
    return memset(items + (*count)++ * size, 0, size);
}

void cli_sort(void *items, size_t count, size_t size, cli_comparison *compare) {
    if (count > 0) {
        qsort(items, count, size, compare);
    }
}

void *cli_search(const void *key, const void *items, size_t count, size_t size,
                 cli_comparison *compare) {
    return count > 0 ? bsearch(key, items, count, size, compare) : NULL;
}

char *cli_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length >= 0 ? text : NULL;
}

char *cli_level_path(const char *output, size_t level) {
    const size_t size = mw_level_path(output, level, NULL, 0) + 1;
    char *path = malloc(size);
    if (path != NULL) {
        mw_level_path(output, level, path, size);
    }
    return path;
}

size_t cli_stem_length(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strchr(dot, '/') == NULL ? (size_t)(dot - path) : strlen(path);
}

const char *cli_ending(const char *path) {
    const char *dot = path + cli_stem_length(path);
    return dot + (*dot == '.');
}

bool cli_is_among(const char *word, size_t length, const char *list) {
    for (;; list++) {
        const size_t size = strcspn(list, "|");
        if (size == length && strncasecmp(word, list, size) == 0) {
            return true;
        }
        list += size;
        if (*list == '\0') {
            return false;
        }
    }
}

bool cli_same_ending(const char *ending, const char *other) {
    return strlen(ending) == strlen(other) && cli_is_among(ending, strlen(ending), other);
}

uint64_t cli_hash(uint64_t hash, const char *text) {
    do {
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    } while (*text++ != '\0');
    return hash;
}

CLI_PRINTF(3, 0)
static void note_error(mw_error *err, mw_status status, const char *format, va_list arguments) {
    err->status = status;
    vsnprintf(err->message, sizeof err->message, format, arguments);
}

int cli_misuse(mw_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    note_error(err, MW_ERROR_ARGUMENT, format, arguments);
    va_end(arguments);
    return CLI_MISUSE;
}

int cli_fail(mw_error *err, mw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    note_error(err, status, format, arguments);
    va_end(arguments);
    return CLI_FAILURE;
}

int cli_fail_for_memory(mw_error *err) {
    return cli_fail(err, MW_ERROR_MEMORY, "there is not enough memory");
}

/* The run's own context would refuse to write once it has been cancelled. */
bool cli_save_bytes(const char *path, mw_bytes bytes, mw_error *err) {
    mw_context *ctx = mw_context_create(NULL, err);
    const bool saved =
        ctx != NULL && mw_bytes_save(ctx, bytes.data, bytes.size, path, err) == MW_OK;
    mw_context_free(ctx);
    return saved;
}

void cli_buffer_add(cli_buffer *buffer, const char *bytes, size_t size) {
    for (size_t i = 0; i < size && !buffer->failed; i++) {
        char *added = cli_append(&buffer->bytes, &buffer->size, 1);
        buffer->failed = added == NULL;
        if (added != NULL) {
            *added = bytes[i];
        }
    }
}

void cli_buffer_put(cli_buffer *buffer, const char *text) {
    cli_buffer_add(buffer, text, strlen(text));
}

bool cli_save_text(const char *path, cli_printer *print, const void *data, mw_error *err) {
    cli_buffer text = {0};
    const bool whole = print(&text, data) && !text.failed;
    if (!whole) {
        cli_fail(err, MW_ERROR_MEMORY, "%s: there is no memory to write it", path);
    }
    const bool saved =
        whole && cli_save_bytes(path, (mw_bytes){text.size > 0 ? text.bytes : "", text.size}, err);
    free(text.bytes);
    return saved;
}
