/* Lists, text and files, which know nothing of commands or runs. */
#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H

#include "platform/platform.h"

#include <meshwright/meshwright.h>

#include <stdio.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* To MinGW's GCC, plain `printf` is Microsoft's, which has no %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define CLI_PRINTF(format_at, arguments_at)                                                        \
    __attribute__((format(gnu_printf, format_at, arguments_at)))
#else
#define CLI_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#endif

enum {
    CLI_SUCCESS = 0,
    CLI_FAILURE = 1, /* bad input, or a job that failed */
    CLI_MISUSE = 2   /* a wrong call */
};

/* Adds a zeroed item to a list that has grown in no other way, and returns it or NULL. */
#define CLI_APPEND(items, count) cli_append(&(items), &(count), sizeof *(items))
void *cli_append(void *items_address, size_t *count, size_t size);

/* As qsort and bsearch, but an empty list may be NULL. */
typedef int cli_comparison(const void *a, const void *b);
void cli_sort(void *items, size_t count, size_t size, cli_comparison *compare);
void *cli_search(const void *key, const void *items, size_t count, size_t size,
                 cli_comparison *compare);

typedef struct cli_line {
    char text[4096];
} cli_line;

/* For the caller to free. NULL when there is no memory. */
char *cli_format(const char *format, ...) CLI_PRINTF(1, 2);
char *cli_level_path(const char *output, size_t level);

/* The length of a path without its ending and that ending's dot. */
size_t cli_stem_length(const char *path);

/* What follows that dot, or "". */
const char *cli_ending(const char *path);

/* Whether a word is in a list such as "bin|mtl", in any letter case. */
bool cli_is_among(const char *word, size_t length, const char *list);
bool cli_same_ending(const char *ending, const char *other); /* in any letter case */

/* FNV-1a of the text and its NUL. The first `hash` may be any number. */
uint64_t cli_hash(uint64_t hash, const char *text);

/* Fills in an error, and returns its exit code: CLI_MISUSE, or CLI_FAILURE. */
int cli_misuse(mw_error *err, const char *format, ...) CLI_PRINTF(2, 3);
int cli_fail(mw_error *err, mw_status status, const char *format, ...) CLI_PRINTF(3, 4);
int cli_fail_for_memory(mw_error *err);

/* These save whole or not at all, even once the run has been interrupted. */
bool cli_save_bytes(const char *path, mw_bytes bytes, mw_error *err);

/* Text that grows in memory. It starts as all zeros, and stops growing when memory runs out. */
typedef struct cli_buffer {
    char *bytes;
    size_t size;
    bool failed;
} cli_buffer;

void cli_buffer_add(cli_buffer *buffer, const char *bytes, size_t size);
void cli_buffer_put(cli_buffer *buffer, const char *text);

typedef bool cli_printer(cli_buffer *out, const void *data);
bool cli_save_text(const char *path, cli_printer *print, const void *data, mw_error *err);

#endif
