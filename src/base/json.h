/* Reading JSON. The text becomes a flat list of 16-byte tokens; numbers and strings are converted
 * only when asked for.
 *
 * Getters accept NULL for "absent" and return their fallback. A value of the wrong type fails the
 * job with its JSON pointer and also gives the fallback, so a reader need not check each step.
 *
 * Members are *taken* as they are read. The unread members of an object can be kept as text
 * and merged back by the writer: this is how extras and unknown extensions pass through. */
#ifndef MWI_BASE_JSON_H
#define MWI_BASE_JSON_H

#include "base/arena.h"
#include "base/text.h"

typedef enum mwi_json_type {
    MWI_JSON_NULL,
    MWI_JSON_BOOLEAN,
    MWI_JSON_NUMBER,
    MWI_JSON_STRING,
    MWI_JSON_ARRAY,
    MWI_JSON_OBJECT
} mwi_json_type;

typedef enum mwi_json_use {
    MWI_JSON_UNREAD,
    MWI_JSON_ENTERED, /* an object, of which some members may have been taken */
    MWI_JSON_TAKEN
} mwi_json_use;

/* A container is followed by its contents: an object's are keys, each followed by its value. */
typedef struct mwi_json_value {
    uint32_t offset; /* in the text; a string's is after its quote */
    uint32_t size;   /* bytes of a scalar, or elements or members of a container */
    uint32_t span;   /* tokens from this one to the next that is not inside it */
    uint8_t type;
    uint8_t use;
    bool escaped;
} mwi_json_value;

typedef struct mwi_json {
    mwi_job *job;
    const char *text;
    MWI_LIST(mwi_json_value) tokens;
} mwi_json;

#define MWI_JSON_EACH(element, array)                                                              \
    for (mwi_json_value *element = mwi_json_first(array); (element) != NULL;                       \
         (element) = mwi_json_after(array, element))

/* A key's value is at key + 1. */
#define MWI_JSON_EACH_KEY(key, object)                                                             \
    for (mwi_json_value *key = mwi_json_first(object); (key) != NULL;                              \
         (key) = mwi_json_after(object, (key) + 1))

static inline mwi_json_value *mwi_json_first(mwi_json_value *container) {
    return container != NULL && container->span > 1 ? container + 1 : NULL;
}

static inline mwi_json_value *mwi_json_after(const mwi_json_value *container,
                                             mwi_json_value *value) {
    const bool more = container != NULL && value + value->span < container + container->span;
    return more ? value + value->span : NULL;
}

static inline size_t mwi_json_count(const mwi_json_value *container) {
    return container != NULL ? container->size : 0;
}

/* Returns the root, or NULL. `json` starts as all zeros, and can be used again for another text,
 * which must outlive it. `file_offset` is where the text starts in its file, for messages. */
mwi_json_value *mwi_json_parse(mwi_job *job, mwi_json *json, const char *text, size_t size,
                               size_t file_offset);
void mwi_json_free(mwi_json *json);

/* These name the place by its JSON pointer. */
void mwi_json_set_error(const mwi_json *json, const mwi_json_value *place, mw_status status,
                        const char *format, ...) MWI_PRINTF(4, 5);
void mwi_json_warn(const mwi_json *json, const mwi_json_value *place, const char *code,
                   const char *format, ...) MWI_PRINTF(4, 5);
#define mwi_json_fail(json, place, ...)                                                            \
    (mwi_json_set_error(json, place, MW_ERROR_MALFORMED, __VA_ARGS__), mwi_false())

/* A member's value. Of a repeated key the last counts, and a null counts as absent. */
mwi_json_value *mwi_json_peek(const mwi_json *json, mwi_json_value *object, const char *key);
mwi_json_value *mwi_json_take(const mwi_json *json, mwi_json_value *object, const char *key);
mwi_json_value *mwi_json_require(const mwi_json *json, mwi_json_value *object, const char *key);

/* A member that is an object, whose own members will be taken one by one. */
mwi_json_value *mwi_json_enter(const mwi_json *json, mwi_json_value *object, const char *key);

/* Returns `value` if it is of this type. */
mwi_json_value *mwi_json_expect(const mwi_json *json, mwi_json_value *value, mwi_json_type type);

bool mwi_json_bool(const mwi_json *json, mwi_json_value *value, bool fallback);
double mwi_json_double(const mwi_json *json, mwi_json_value *value, double fallback);

/* Also accepts a whole number that is spelled as 3.0 or 3e0. */
uint64_t mwi_json_unsigned(const mwi_json *json, mwi_json_value *value, uint64_t fallback);

/* An array of exactly `count` numbers. False, with `out` left alone, when it is absent. */
bool mwi_json_doubles(const mwi_json *json, mwi_json_value *value, double *out, size_t count);

/* The string with its escapes undone, or NULL. */
const char *mwi_json_string(const mwi_json *json, mwi_json_value *value, mwi_arena *arena);
void mwi_json_unescape(const mwi_json *json, const mwi_json_value *string, mwi_text *out);

bool mwi_json_equals(const mwi_json *json, const mwi_json_value *value, const char *text);

/* Which of `names` the string is. Any other string fails the job. */
size_t mwi_json_choice(const mwi_json *json, mwi_json_value *value, const char *const *names,
                       size_t name_count, size_t fallback);

/* Adds the object's members that were not taken, without white space or braces round them. */
void mwi_json_copy_unread(const mwi_json *json, mwi_json_value *object, mwi_text *out);

/* The same as an object in the arena, or NULL when nothing is left. */
const char *mwi_json_unread_members(const mwi_json *json, mwi_json_value *object, mwi_arena *arena);

#endif
