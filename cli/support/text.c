/* Paths, words and errors. */
#include "support/support.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
