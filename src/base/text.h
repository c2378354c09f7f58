/* Growing text. When memory runs out the job fails and the text stops growing. */
#ifndef MWI_BASE_TEXT_H
#define MWI_BASE_TEXT_H

#include "base/memory.h"

#include <string.h>

typedef struct mwi_text {
    mwi_job *job;
    MWI_LIST(char) bytes;
} mwi_text;

static inline mwi_text mwi_text_begin(mwi_job *job) {
    return (mwi_text){.job = job};
}

void mwi_text_free(mwi_text *text);

/* Room for `size` more bytes, or NULL. Give mwi_text_commit the end of what was written. */
static inline char *mwi_text_reserve(mwi_text *text, size_t size) {
    const bool fits = size < text->bytes.capacity - text->bytes.count;
    if (!fits && !MWI_RESERVE(text->job, &text->bytes, size + 1)) {
        return NULL;
    }
    return text->bytes.items + text->bytes.count;
}

static inline void mwi_text_commit(mwi_text *text, const char *end) {
    text->bytes.count = (size_t)(end - text->bytes.items);
}

static inline void mwi_text_add(mwi_text *text, const void *bytes, size_t size) {
    char *out = mwi_text_reserve(text, size);
    if (out != NULL && size > 0) {
        memcpy(out, bytes, size);
        text->bytes.count += size;
    }
}

static inline void mwi_text_put(mwi_text *text, const char *string) {
    mwi_text_add(text, string, strlen(string));
}

static inline void mwi_text_char(mwi_text *text, char character) {
    mwi_text_add(text, &character, 1);
}

void mwi_text_repeat(mwi_text *text, char character, size_t count);
void mwi_text_double(mwi_text *text, double value);
void mwi_text_unsigned(mwi_text *text, uint64_t value);

/* Not for floating-point numbers, which printf writes by the locale. */
void mwi_text_format(mwi_text *text, const char *format, ...) MWI_PRINTF(2, 3);
void mwi_text_format_list(mwi_text *text, const char *format, va_list arguments) MWI_PRINTF(2, 0);

/* Adds a name from a file, with its control characters made harmless. */
void mwi_text_printable(mwi_text *text, const char *name);

/* The text so far with a NUL after it, or "" when memory has run out. */
const char *mwi_text_string(mwi_text *text);

/* Hands the text, with a NUL after it, to the caller to free. NULL if the job has failed. */
char *mwi_text_take(mwi_text *text);

/* Equality of strings that may be NULL. */
static inline bool mwi_same_string(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static inline bool mwi_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* For messages about something that may have no name. */
static inline const char *mwi_name_or_empty(const char *name) {
    return name != NULL ? name : "";
}

#endif
