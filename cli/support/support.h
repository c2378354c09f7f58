/* Lists, text and JSON, which know nothing of commands or runs. */
#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H

#include <meshwright/meshwright.h>

#include <stdio.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLI_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

/* lists.c */

/* Adds a zeroed item to a list that has grown in no other way, and returns it or NULL. */
#define CLI_APPEND(items, count) cli_append(&(items), &(count), sizeof *(items))
void *cli_append(void *items_address, size_t *count, size_t size);

/* As qsort and bsearch, but an empty list may be NULL. */
typedef int cli_comparison(const void *a, const void *b);
void cli_sort(void *items, size_t count, size_t size, cli_comparison *compare);
void *cli_search(const void *key, const void *items, size_t count, size_t size,
                 cli_comparison *compare);

/* characters.c */
typedef struct cli_line {
    char text[4096];
} cli_line;

/* The length of the UTF-8 at the start of `text`. If that is 0, the first byte stands for it. */
size_t cli_read_character(const char *text, uint32_t *character);

/* Whether it drives a terminal, ends a line, or reorders the text after it. */
bool cli_is_control(uint32_t character);

/* Has '?' for each byte of those and of broken UTF-8, as the library's messages do. */
cli_line cli_printable(const char *text);

/* text.c */
typedef struct cli_label {
    char text[32];
} cli_label;

cli_label cli_bytes_label(uint64_t bytes);
cli_label cli_length_label(double metres);

/* For the caller to free. NULL when there is no memory. */
char *cli_format(const char *format, ...) CLI_PRINTF(1, 2);

/* The length of a path without its ending and that ending's dot. */
size_t cli_stem_length(const char *path);

/* FNV-1a of the text and its NUL. The first `hash` may be any number. */
uint64_t cli_hash(uint64_t hash, const char *text);

/* json.c. Each prints `before` and then a value, which is null for NULL, NAN and MW_NONE. */
void cli_print_string(FILE *stream, const char *before, const char *text);
void cli_print_number(FILE *stream, const char *before, double number);
void cli_print_numbers(FILE *stream, const char *before, const double *numbers, size_t count);
void cli_print_index(FILE *stream, const char *before, mw_index index);
void cli_print_truth(FILE *stream, const char *before, bool truth);

/* saving.c */

/* Saves what `print` prints, whole or not at all, even once the run has been interrupted. */
typedef bool cli_printer(FILE *stream, const void *data);
bool cli_save_text(const char *path, cli_printer *print, const void *data, mw_error *err);

#endif
