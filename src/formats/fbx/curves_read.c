#include "formats/fbx/curves.h"

#include <math.h>

#define USUAL_WEIGHT (1.0F / 3)

enum {
    TIMES,
    VALUES,
    FLAGS,
    DATA,
    RUNS,
    ARRAY_COUNT
};

/* ASCII files from version 7200 give each float's bits as an integer. */
static uint32_t data_bits(const mwi_fbx_array *data, size_t index) {
    if (data->whole) {
        return data->integers[index];
    }
    const float number = (float)data->numbers[index];
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static float data_number(const mwi_fbx_array *data, size_t index) {
    const uint32_t bits = data_bits(data, index);
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return isfinite(number) ? number : 0;
}

/* The third of a run's four floats is really two weights of 16 bits, in ten-thousandths. */
static mwi_fbx_key key_of_run(const mwi_fbx_array *arrays, size_t run) {
    const uint32_t flags = arrays[FLAGS].integers[run];
    const uint32_t weights = data_bits(&arrays[DATA], 4 * run + 2);
    const bool weighted = (flags & MWI_FBX_TCB) == 0;
    return (mwi_fbx_key){
        .slope_out = (double)data_number(&arrays[DATA], 4 * run),
        .slope_in = (double)data_number(&arrays[DATA], 4 * run + 1),
        .tcb_bias = data_number(&arrays[DATA], 4 * run + 2),
        .weight_out = weighted && (flags & MWI_FBX_WEIGHTED_OUT) ? (float)(weights & 0xffff) / 1e4F
                                                                 : USUAL_WEIGHT,
        .weight_in = weighted && (flags & MWI_FBX_WEIGHTED_IN) ? (float)(weights >> 16) / 1e4F
                                                               : USUAL_WEIGHT,
        .flags = flags};
}

/* Flags and slopes are stored once for each run of keys that share them. */
static bool expand_runs(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_array *arrays,
                        mwi_fbx_curve *curve) {
    const size_t count = arrays[TIMES].count;
    const size_t runs =
        mwi_min(mwi_min(arrays[FLAGS].count, arrays[RUNS].count), arrays[DATA].count / 4);
    if (arrays[VALUES].count != count) {
        return mwi_fbx_fail(job, tree, curve->record->name, "a curve has %zu times and %zu values",
                            count, arrays[VALUES].count);
    }
    if (!mwi_fbx_budget(job, tree, curve->record, count, sizeof *curve->keys)) {
        return false;
    }
    curve->keys = mwi_alloc(job, count, sizeof *curve->keys);
    mwi_fbx_key shared = {
        .weight_out = USUAL_WEIGHT, .weight_in = USUAL_WEIGHT, .flags = MWI_FBX_LINEAR};
    for (size_t run = 0, run_end = 0; curve->keys != NULL && curve->count < count; curve->count++) {
        for (; run < runs && curve->count >= run_end; run++) {
            shared = key_of_run(arrays, run);
            run_end += arrays[RUNS].integers[run];
        }
        shared.time = arrays[TIMES].numbers[curve->count];
        shared.value = arrays[VALUES].numbers[curve->count];
        curve->keys[curve->count] = shared;
    }
    return curve->keys != NULL;
}

static bool read_modern(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_curve *curve) {
    const mwi_fbx_record *record = curve->record;
    mwi_fbx_array arrays[ARRAY_COUNT] = {
        [TIMES] = {.record = mwi_fbx_child(record, "KeyTime")},
        [VALUES] = {.record = mwi_fbx_child(record, "KeyValueFloat")},
        [FLAGS] = {.record = mwi_fbx_child(record, "KeyAttrFlags"), .whole = true},
        [DATA] = {.record = mwi_fbx_child(record, "KeyAttrDataFloat"),
                  .whole = !tree->binary && tree->version >= 7200},
        [RUNS] = {.record = mwi_fbx_child(record, "KeyAttrRefCount"), .whole = true},
    };
    const bool read = mwi_fbx_read_arrays(job, tree, arrays, ARRAY_COUNT) &&
                      expand_runs(job, tree, arrays, curve);
    mwi_fbx_free_arrays(job->ctx, arrays, ARRAY_COUNT);
    return read;
}

/* Version 6 has one list for all: a time, a value, and then letters, each with its own numbers. */
typedef struct old_list {
    const double *at;
    const double *end;
    bool overrun;
} old_list;

static double take(old_list *list) {
    list->overrun |= list->at == list->end;
    return list->overrun ? 0 : *list->at++;
}

static void read_old_weights(old_list *list, mwi_fbx_key *key) {
    const double which = take(list);
    if (which == 'a' || which == 'r') {
        key->weight_out = (float)take(list);
    }
    if (which == 'a' || which == 'l') {
        key->weight_in = (float)take(list);
    }
}

static bool read_old_cubic(old_list *list, mwi_fbx_key *key) {
    const double slopes = take(list);
    const bool automatic = slopes == 'a' || slopes == 'p' || slopes == 'q';
    if (slopes != 'a') {
        key->slope_out = take(list);
        key->slope_in = take(list);
    }
    if (slopes == 't') {
        key->flags = MWI_FBX_CUBIC | MWI_FBX_TCB;
        key->tcb_bias = (float)take(list);
        return true;
    }
    key->flags = MWI_FBX_CUBIC | (automatic ? MWI_FBX_NO_OVERSHOOT | MWI_FBX_TIME_INDEPENDENT
                                            : MWI_FBX_USER_SLOPES);
    read_old_weights(list, key);
    if (slopes == 'p' || slopes == 'q') {
        mwi_fbx_key velocities = *key;
        read_old_weights(list, &velocities);
    }
    return automatic || slopes == 's' || slopes == 'b';
}

static bool read_old_key(old_list *list, mwi_fbx_key *key) {
    *key = (mwi_fbx_key){
        .weight_out = USUAL_WEIGHT, .weight_in = USUAL_WEIGHT, .flags = MWI_FBX_LINEAR};
    key->time = take(list);
    key->value = take(list);
    const double kind = take(list);
    if (kind == 'C') {
        const bool says_which = list->at < list->end && (*list->at == 's' || *list->at == 'n');
        key->flags = MWI_FBX_CONSTANT | (says_which && take(list) == 'n' ? MWI_FBX_TAKES_NEXT : 0);
    }
    return (kind == 'U' ? read_old_cubic(list, key) : kind == 'C' || kind == 'L') && !list->overrun;
}

static bool read_old(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_curve *curve) {
    mwi_fbx_array array = {.record = mwi_fbx_child(curve->record, "Key")};
    if (mwi_fbx_read_arrays(job, tree, &array, 1) && array.count > 0) {
        curve->keys = mwi_alloc(job, array.count / 3 + 1, sizeof *curve->keys);
        old_list list = {array.numbers, array.numbers + array.count, false};
        while (mwi_ok(job) && list.at < list.end) {
            if (!read_old_key(&list, &curve->keys[curve->count++])) {
                mwi_fbx_set_error(job, tree, array.record->name, MW_ERROR_MALFORMED,
                                  "key %zu is cut short, or of an unknown kind", curve->count - 1);
            }
        }
    }
    mwi_fbx_free_arrays(job->ctx, &array, 1);
    return mwi_ok(job);
}

static mwi_fbx_extrapolation read_extrapolation(const mwi_fbx_tree *tree,
                                                const mwi_fbx_record *record) {
    const mwi_fbx_value kind = mwi_fbx_field(tree, record, "Type");
    const mwi_fbx_value repeats = mwi_fbx_field(tree, record, "Repetition");
    return (mwi_fbx_extrapolation){(char)(kind.number > 0 && kind.number < 128 ? kind.number : 0),
                                   repeats.kind == MWI_FBX_NUMBER ? repeats.number : -1};
}

bool mwi_fbx_curve_read(mwi_job *job, const mwi_fbx_tree *tree, double ticks_per_second,
                        mwi_fbx_curve *curve) {
    const bool old = mwi_fbx_is_named(curve->record, "Channel");
    if (!(old ? read_old : read_modern)(job, tree, curve)) {
        return false;
    }
    for (size_t i = 0; i < curve->count; i++) {
        mwi_fbx_key *key = &curve->keys[i];
        key->time /= ticks_per_second;
        if (!isfinite(key->time) || !isfinite(key->value) || (i > 0 && key->time < key[-1].time)) {
            return mwi_fbx_fail(job, tree, curve->record->name,
                                "key %zu of a curve is not finite, or goes back in time", i);
        }
    }
    curve->before = read_extrapolation(tree, mwi_fbx_child(curve->record, "Pre-Extrapolation"));
    curve->after = read_extrapolation(tree, mwi_fbx_child(curve->record, "Post-Extrapolation"));
    mwi_fbx_curve_settle(curve);
    return true;
}
