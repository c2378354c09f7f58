#include "view/call.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 8
};

void *view_buffer_extend(view_buffer *buffer, size_t size) {
    if (buffer->bytes == NULL || size > buffer->capacity - buffer->size) {
        const size_t capacity = buffer->size + size + buffer->size / 2 + ALIGNMENT;
        char *bytes = capacity > size ? realloc(buffer->bytes, capacity) : NULL;
        if (bytes == NULL) {
            return NULL;
        }
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

bool view_fail(view_call *call, mw_status status, const char *format, ...) {
    if (view_ok(call)) {
        call->error.status = status;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(call->error.message, sizeof call->error.message, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool view_fail_for_memory(view_call *call) {
    return view_fail(call, MW_ERROR_MEMORY, "there is not enough memory");
}

void *view_alloc(view_call *call, size_t count, size_t size) {
    void *block = calloc(count > 0 ? count : 1, size);
    if (block == NULL) {
        view_fail_for_memory(call);
    }
    return block;
}

const char *view_text(const view_call *call, const char *name) {
    return call->find_option(call->request, name);
}

bool view_numbers(view_call *call, const char *name, double *numbers, size_t count) {
    const char *text = view_text(call, name);
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        const double number = text != NULL ? strtod(text, &end) : 0;
        if (end == NULL || end == text || *end != (i + 1 < count ? ',' : '\0') ||
            !isfinite(number)) {
            return view_fail(call, MW_ERROR_ARGUMENT, "\"%s\" must be %zu finite number%s", name,
                             count, count > 1 ? "s" : "");
        }
        numbers[i] = number;
        text = end + 1;
    }
    return true;
}

double view_number(view_call *call, const char *name, double fallback) {
    if (view_text(call, name) != NULL) {
        view_numbers(call, name, &fallback, 1);
    }
    return fallback;
}

mw_index view_index(view_call *call, const char *name, size_t limit) {
    const double number = view_number(call, name, -1);
    if (number < 0 || number >= (double)limit || number != floor(number)) {
        view_fail(call, MW_ERROR_ARGUMENT, "\"%s\" must be a whole number below %zu", name, limit);
        return MW_NONE;
    }
    return (mw_index)number;
}

int view_choice(view_call *call, const char *name, const char *choices) {
    const char *word = view_text(call, name);
    const int choice = word != NULL ? cli_find_word(word, strlen(word), choices) : 0;
    if (choice < 0) {
        view_fail(call, MW_ERROR_ARGUMENT, "\"%s\" must be one of %s", name, choices);
        return 0;
    }
    return choice;
}

const double *view_triples(view_call *call, size_t *count) {
    *count = call->body.size / sizeof(double[3]);
    if (call->body.size % sizeof(double[3]) != 0) {
        view_fail(call, MW_ERROR_ARGUMENT, "the body must have three doubles for each item");
    }
    return (const double *)call->body.bytes;
}

void *view_add_array(view_call *call, const char *before, view_type type, size_t count) {
    static const struct {
        const char *name;
        size_t size;
    } types[] = {{"u8", 1}, {"u32", 4}, {"f32", 4}, {"f64", 8}};
    fprintf(call->json, "%s{\"type\": \"%s\", \"at\": %zu, \"count\": %zu}", before,
            types[type].name, call->data.size, count);
    const size_t size = count * types[type].size;
    const size_t padding = -size % ALIGNMENT;
    char *room = view_buffer_extend(&call->data, size + padding);
    if (room == NULL) {
        view_fail_for_memory(call);
        return NULL;
    }
    memset(room + size, 0, padding);
    return room;
}

void view_add_floats(view_call *call, const char *before, const double *numbers, size_t count) {
    float *floats = view_add_array(call, before, VIEW_F32, count);
    for (size_t i = 0; floats != NULL && i < count; i++) {
        floats[i] = (float)numbers[i];
    }
}

/* Any of the points will do for an origin, since all are within the mesh's size of it. */
void view_add_positions(view_call *call, const double *positions, size_t count) {
    const double *origin = count > 0 ? positions : (const double[]){0, 0, 0};
    cli_print_numbers(call->json, "\"origin\": ", origin, 3);
    float *floats = view_add_array(call, ", \"positions\": ", VIEW_F32, 3 * count);
    for (size_t i = 0; floats != NULL && i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            floats[3 * i + axis] = (float)(positions[3 * i + axis] - origin[axis]);
        }
    }
}

void view_give_file(view_call *call, const char *type, const void *bytes, size_t size) {
    void *room = view_buffer_extend(&call->data, size);
    if (room == NULL) {
        view_fail_for_memory(call);
    } else if (size > 0) {
        memcpy(room, bytes, size);
    }
    call->file_type = type;
}
