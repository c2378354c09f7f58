/* One request to the viewer's server, and its reply. docs/view-routes.md has the routes. */
#ifndef CLI_VIEW_CALL_H
#define CLI_VIEW_CALL_H

#include "view/json.h"

#define VIEW_BYTES "application/octet-stream"
#define VIEW_JSON "application/json"

typedef struct view_buffer {
    char *bytes;
    size_t size;
    size_t capacity;
} view_buffer;

/* Adds room at the end, and returns it or NULL. */
void *view_buffer_extend(view_buffer *buffer, size_t size);

typedef struct view_call {
    struct view_document *document;
    const char *(*find_option)(void *request, const char *name);
    void *request;
    view_buffer body;
    mw_error error; /* the first */
    bool is_stale;  /* the error is that its model is no longer open */

    FILE *json;
    view_buffer data;      /* a packet's arrays, or a file */
    const char *file_type; /* set when `data` is the whole reply */
} view_call;

static inline bool view_ok(const view_call *call) {
    return call->error.status == MW_OK;
}

/* These return false. */
bool view_fail(view_call *call, mw_status status, const char *format, ...) CLI_PRINTF(3, 4);
bool view_fail_for_memory(view_call *call);

/* Zeroed, for the caller to free. */
void *view_alloc(view_call *call, size_t count, size_t size);

/* An option that is wrong fails the call. One that is absent gives NULL or the fallback, or fails
 * the call where there is no fallback. */
const char *view_text(const view_call *call, const char *name);
double view_number(view_call *call, const char *name, double fallback);
bool view_numbers(view_call *call, const char *name, double *numbers, size_t count);
mw_index view_index(view_call *call, const char *name, size_t limit);

/* `choices` is such as "turn|move", and the first is the default. */
int view_choice(view_call *call, const char *name, const char *choices);

/* The body as records of three doubles. */
const double *view_triples(view_call *call, size_t *count);

typedef enum view_type {
    VIEW_U8,
    VIEW_U32,
    VIEW_F32,
    VIEW_F64
} view_type;

/* Prints `before` and the place of a packet's new array. Returns its room, which lasts until the
 * next one is added, or NULL. */
void *view_add_array(view_call *call, const char *before, view_type type, size_t count);

/* Prints the members "origin" and "positions". */
void view_add_positions(view_call *call, const double *positions, size_t count);
void view_add_floats(view_call *call, const char *before, const double *numbers, size_t count);

void view_give_file(view_call *call, const char *type, const void *bytes, size_t size);

#endif
