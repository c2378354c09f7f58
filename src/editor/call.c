/* Reading a request's options and body, and writing the values of its reply. */
#include "base/sizes.h"
#include "editor/editor.h"
#include "pipeline/values.h"

const char *mwi_call_text(const mwi_call *call, const char *name) {
    for (size_t i = 0; i < call->request->option_count; i++) {
        if (mwi_same_string(call->request->options[i].name, name)) {
            return call->request->options[i].value;
        }
    }
    return NULL;
}

void mwi_call_numbers(mwi_call *call, const char *name, double *numbers, size_t count) {
    if (mwi_parse_numbers(mwi_name_or_empty(mwi_call_text(call, name)), numbers, count) != count) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT, "\"%s\" must be %zu finite number%s", name,
                      count, count > 1 ? "s" : "");
    }
}

double mwi_call_number(mwi_call *call, const char *name, double fallback) {
    double number = fallback;
    if (mwi_call_text(call, name) != NULL) {
        mwi_call_numbers(call, name, &number, 1);
    }
    return mwi_ok(call->job) ? number : fallback;
}

mw_index mwi_call_index(mwi_call *call, const char *name, size_t limit) {
    const double number = mwi_call_number(call, name, -1);
    if (number < 0 || number >= (double)limit || number != floor(number)) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT, "\"%s\" must be a whole number below %zu", name,
                      limit);
        return MW_NONE;
    }
    return (mw_index)number;
}

int mwi_call_choice(mwi_call *call, const char *name, const char *choices) {
    const char *word = mwi_call_text(call, name);
    const int choice = word != NULL ? mwi_find_choice(word, strlen(word), choices) : 0;
    if (choice < 0) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT, "\"%s\" must be one of %s", name, choices);
        return 0;
    }
    return choice;
}

size_t mwi_call_triple_count(mwi_call *call) {
    if (call->request->body_size % sizeof(double[3]) != 0) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT,
                      "the body must have three doubles for each item");
    }
    return call->request->body_size / sizeof(double[3]);
}

void mwi_call_read_triple(const mwi_call *call, size_t index, double triple[3]) {
    const size_t size = sizeof(double[3]);
    memcpy(triple, (const char *)call->request->body + index * size, size);
}

mwi_json_value *mwi_call_parse(mwi_call *call, mwi_json *json, const char *text, size_t size) {
    mwi_json_value *root =
        mwi_ok(call->job) ? mwi_json_parse(call->job, json, text, size, 0) : NULL;
    return mwi_json_expect(json, root, MWI_JSON_OBJECT);
}

const char *mwi_call_keep_json(mwi_call *call, mwi_json_writer *writer) {
    const char *text = mwi_arena_string(call->job, call->arena, mwi_text_string(&writer->text));
    mwi_json_writer_free(writer);
    return mwi_ok(call->job) ? text : NULL;
}

const mw_scene *mwi_call_scene(mwi_call *call) {
    const bool optimized = mwi_call_choice(call, "of", "model|optimized") == 1;
    const mw_scene *scene = optimized ? call->editor->optimized.scene : mwi_current_scene(call);
    if (scene == NULL) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT,
                      "the model has not been optimised since its last edit");
    }
    return mwi_ok(call->job) ? scene : NULL;
}

void mwi_reply_number(mwi_call *call, const char *key, double number) {
    if (isfinite(number)) {
        mwi_json_put_double(call->json, key, number);
    } else {
        mwi_reply_text(call, key, NULL);
    }
}

void mwi_reply_text(mwi_call *call, const char *key, const char *text) {
    if (text != NULL) {
        mwi_json_put_string(call->json, key, text);
    } else {
        mwi_reply_json(call, key, NULL);
    }
}

void mwi_reply_json(mwi_call *call, const char *key, const char *json) {
    mwi_json_put_key(call->json, key);
    mwi_text_put(&call->json->text, json != NULL ? json : "null");
}

void mwi_reply_index(mwi_call *call, const char *key, mw_index index) {
    mwi_reply_number(call, key, index != MW_NONE ? index : (double)NAN);
}

void mwi_reply_numbers(mwi_call *call, const char *key, const double *numbers, size_t count) {
    mwi_json_open_array(call->json, key);
    for (size_t i = 0; i < count; i++) {
        mwi_reply_number(call, NULL, numbers[i]);
    }
    mwi_json_close(call->json);
}

void mwi_reply_named_number(mwi_call *call, const char *name, const char *key, double number) {
    mwi_json_open_object(call->json, NULL);
    mwi_reply_text(call, "name", name);
    mwi_reply_number(call, key, number);
    mwi_json_close(call->json);
}

/* `type` is "u8", "u32", "f32" or "f64". Each array starts at a multiple of 8 bytes. */
void *mwi_reply_array(mwi_call *call, const char *key, const char *type, size_t count) {
    mwi_json_open_object(call->json, key);
    mwi_json_put_string(call->json, "type", type);
    mwi_json_put_unsigned(call->json, "at", call->data->bytes.count);
    mwi_json_put_unsigned(call->json, "count", count);
    mwi_json_close(call->json);
    const size_t size = mwi_size_product(count, (size_t)mwi_parse_number(type + 1) / 8);
    const size_t padded = mwi_round_up(size, 8);
    char *room = mwi_text_reserve(call->data, padded);
    if (room != NULL) {
        memset(room + size, 0, padded - size);
        mwi_text_commit(call->data, room + padded);
    }
    return room;
}

void mwi_reply_floats(mwi_call *call, const char *key, const double *numbers, size_t count) {
    float *floats = mwi_reply_array(call, key, "f32", count);
    for (size_t i = 0; floats != NULL && i < count; i++) {
        floats[i] = (float)numbers[i];
    }
}

/* Offsets from a point of the mesh keep their precision as floats, however far away the mesh is. */
void mwi_reply_positions(mwi_call *call, const double *positions, size_t count) {
    const double *origin = count > 0 ? positions : (const double[]){0, 0, 0};
    mwi_reply_numbers(call, "origin", origin, 3);
    float *floats = mwi_reply_array(call, "positions", "f32", 3 * count);
    for (size_t i = 0; floats != NULL && i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            floats[3 * i + axis] = (float)(positions[3 * i + axis] - origin[axis]);
        }
    }
}
