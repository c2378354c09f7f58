/* Reads animation curves in the forms of versions 6 and 7, and evaluates them. */
#include "formats/fbx/takes.h"

#include "math/vec3.h"

#include <math.h>

#define DEFAULT_WEIGHT (1.0F / 3)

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
                                                                 : DEFAULT_WEIGHT,
        .weight_in = weighted && (flags & MWI_FBX_WEIGHTED_IN) ? (float)(weights >> 16) / 1e4F
                                                               : DEFAULT_WEIGHT,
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
        .weight_out = DEFAULT_WEIGHT, .weight_in = DEFAULT_WEIGHT, .flags = MWI_FBX_LINEAR};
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
        .weight_out = DEFAULT_WEIGHT, .weight_in = DEFAULT_WEIGHT, .flags = MWI_FBX_LINEAR};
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
    mwi_fbx_curve_compute_slopes(curve);
    return true;
}

/* Slopes and values of curves. FBX does not document its automatic slopes; the formulas are those
 * that the ufbx project measured from the FBX SDK's results. */

/* Key times are whole ticks and frames are not, so a frame this near to a key is on it. */
#define SAME_TIME 1e-7

/* The secants from a key to its neighbours. A missing neighbour has a span of 0. */
typedef struct secants {
    double span_in, span_out;
    double slope_in, slope_out;
    double weight_in, weight_out;
} secants;

static secants secants_at(const mwi_fbx_curve *curve, size_t index) {
    const mwi_fbx_key *key = &curve->keys[index];
    secants c = {.weight_out = (double)key->weight_out};
    if (index > 0 && key->time > key[-1].time) {
        c.span_in = key->time - key[-1].time;
        c.slope_in = (key->value - key[-1].value) / c.span_in;
        c.weight_in = (double)key[-1].weight_in;
    }
    if (index + 1 < curve->count && key[1].time > key->time) {
        c.span_out = key[1].time - key->time;
        c.slope_out = (key[1].value - key->value) / c.span_out;
    }
    return c;
}

/* A bias of over 500% adds a slope of its own. */
static double excess_of_bias(double bias, double direction) {
    const double excess = fmax(fabs(bias) / 100 - 5, 0);
    return copysign(40 * excess * excess, direction);
}

/* Clamps the slope so that neither handle passes the neighbouring value. It is 0 at an extremum. */
static double without_overshoot(double slope, const secants *c) {
    const double sign = slope < 0 ? -1 : 1;
    const double most_in = c->weight_in > 0 ? sign * c->slope_in / c->weight_in : 0;
    const double most_out = c->weight_out > 0 ? sign * c->slope_out / c->weight_out : 0;
    return sign * mwi_clamp(fmin(most_in, most_out), 0, fabs(slope));
}

static double inner_automatic_slope(const secants *c, uint32_t flags, double bias) {
    const double share = c->span_in / (c->span_in + c->span_out);
    double slope = c->slope_in * share + c->slope_out * (1 - share);
    if ((flags & MWI_FBX_TIME_INDEPENDENT) == 0) {
        /* Weighting the chords by their own spans and by each other's, half each, is their mean. */
        slope = (c->slope_in + c->slope_out) / 2;
        const double pull = (bias > 0 ? c->slope_out : c->slope_in) - slope;
        slope += pull * fabs(bias) / 100 + excess_of_bias(bias, fabs(pull) > 1e-5 ? pull : bias);
    }
    return flags & MWI_FBX_NO_OVERSHOOT ? without_overshoot(slope, c) : slope;
}

static double automatic_slope(const secants *c, uint32_t flags, double bias) {
    const bool level =
        (c->span_in > 0 && c->slope_in == 0) || (c->span_out > 0 && c->slope_out == 0);
    if ((flags & MWI_FBX_FLAT_WHEN_LEVEL) && level) {
        return 0;
    }
    if (c->span_in > 0 && c->span_out > 0) {
        return inner_automatic_slope(c, flags, bias);
    }
    if (flags & MWI_FBX_NO_OVERSHOOT) {
        return 0;
    }
    return c->slope_in + c->slope_out +
           (flags & MWI_FBX_TIME_INDEPENDENT ? 0 : excess_of_bias(bias, bias));
}

/* Kochanek and Bartels, 1984. `side` is -1 for the slope into the key and 1 for the one out. */
static double tcb_slope(const secants *c, const mwi_fbx_key *key, double side) {
    const double tension = key->slope_out;
    const double continuity = side * key->slope_in;
    const double bias = (double)key->tcb_bias;
    const double sides = c->span_in > 0 && c->span_out > 0 ? 2 : 1;
    return (1 - tension) / sides *
           ((1 + bias) * (1 + continuity) * c->slope_in +
            (1 - bias) * (1 - continuity) * c->slope_out);
}

/* The slope into a key is stored with the key before, which is `arriving`. */
static void compute_key_slopes(mwi_fbx_key *key, const secants *c, double *arriving) {
    if ((key->flags & MWI_FBX_CONSTANT) || !(key->flags & MWI_FBX_CUBIC)) {
        key->slope_out = key->slope_in = key->flags & MWI_FBX_CONSTANT ? 0 : c->slope_out;
    } else if (key->flags & MWI_FBX_TCB) {
        *arriving = tcb_slope(c, key, -1);
        key->slope_out = tcb_slope(c, key, 1);
        key->slope_in = 0;
    } else if (!(key->flags & MWI_FBX_USER_SLOPES)) {
        const double bias_in = -*arriving;
        *arriving = automatic_slope(c, key->flags, bias_in);
        key->slope_out = automatic_slope(c, key->flags, c->span_out > 0 ? key->slope_out : bias_in);
    }
}

void mwi_fbx_curve_compute_slopes(mwi_fbx_curve *curve) {
    double before_first = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const secants c = secants_at(curve, i);
        compute_key_slopes(&curve->keys[i], &c,
                           i > 0 ? &curve->keys[i - 1].slope_in : &before_first);
    }
    for (size_t i = 0; i + 1 < curve->count; i++) {
        const mwi_fbx_key *key = &curve->keys[i];
        const bool bends =
            (key->flags & MWI_FBX_CUBIC) && (key->slope_out != 0 || key->slope_in != 0);
        curve->varies |= key->value != key[1].value || bends;
    }
}

static double bezier(double a, double b, double c, double d, double t) {
    const double s = 1 - t;
    return a + t * (3 * s * s * (b - a) + 3 * s * t * (c - a) + t * t * (d - a));
}

/* Weighted handles bend time too, so the curve's parameter must be found from the time. */
static double parameter_at(const mwi_fbx_key *key, double share) {
    const double out = mwi_clamp((double)key->weight_out, 0, 1);
    const double in = mwi_clamp((double)key->weight_in, 0, 1);
    if (fabs(out - 1.0 / 3) < 1e-6 && fabs(in - 1.0 / 3) < 1e-6) {
        return share;
    }
    double low = 0;
    double high = 1;
    for (int step = 0; step < 44; step++) {
        const double middle = (low + high) / 2;
        *(bezier(0, out, 1 - in, 1, middle) < share ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

static double between_keys(const mwi_fbx_key *key, double time) {
    const double span = key[1].time - key->time;
    const double share = (time - key->time) / span;
    if (key->flags & MWI_FBX_CONSTANT) {
        return key[(key->flags & MWI_FBX_TAKES_NEXT) != 0].value;
    }
    if (!(key->flags & MWI_FBX_CUBIC)) {
        return key->value + (key[1].value - key->value) * share;
    }
    return bezier(key->value, key->value + key->slope_out * (double)key->weight_out * span,
                  key[1].value - key->slope_in * (double)key->weight_in * span, key[1].value,
                  parameter_at(key, share));
}

/* The last key that is not after `time`, or else the first. Baked curves have evenly spaced keys,
 * so interpolation finds theirs without a search. */
static const mwi_fbx_key *find_key(const mwi_fbx_curve *curve, double time) {
    const mwi_fbx_key *key = curve->keys;
    const double last = (double)(curve->count - 1);
    const double place = (time - key->time) * (last / (key[curve->count - 1].time - key->time));
    if (place >= 0 && place < last) {
        const mwi_fbx_key *guess = key + (size_t)place;
        if (guess[0].time <= time && time < guess[1].time) {
            return guess;
        }
    }
    for (size_t left = curve->count; left > 1;) {
        const size_t half = left / 2;
        key += key[half].time <= time ? half : 0;
        left -= half;
    }
    return key;
}

static double within_keys(const mwi_fbx_curve *curve, double time) {
    const mwi_fbx_key *key = find_key(curve, time + SAME_TIME);
    const bool last = key == curve->keys + curve->count - 1;
    return last || time <= key->time + SAME_TIME ? key->value : between_keys(key, time);
}

static double beyond_keys(const mwi_fbx_curve *curve, double time, bool before) {
    const mwi_fbx_extrapolation *rule = before ? &curve->before : &curve->after;
    const mwi_fbx_key *first = curve->keys;
    const mwi_fbx_key *last = first + curve->count - 1;
    const mwi_fbx_key *end = before ? first : last;
    const double length = last->time - first->time;
    if (rule->kind == 'K') {
        return end->value + (before ? first->slope_out : last[-1].slope_in) * (time - end->time);
    }
    if ((rule->kind != 'R' && rule->kind != 'M' && rule->kind != 'A') || rule->repeats == 0 ||
        length <= 0) {
        return end->value;
    }
    const double distance = (fabs(time - end->time) + SAME_TIME) / length;
    const bool spent = rule->repeats > 0 && distance >= rule->repeats;
    const double cycle = spent ? rule->repeats - 1 : floor(distance);
    const double into = spent ? 1 : distance - cycle - SAME_TIME / length;
    const bool backwards = before != (rule->kind == 'M' && fmod(cycle, 2) == 0);
    const double value = within_keys(curve, first->time + length * (backwards ? 1 - into : into));
    const double rise = rule->kind == 'A' ? (last->value - first->value) * (cycle + 1) : 0;
    return before ? value - rise : value + rise;
}

double mwi_fbx_curve_value(const mwi_fbx_curve *curve, double time) {
    if (!curve->varies) {
        return curve->keys[0].value;
    }
    const bool before = time < curve->keys[0].time - SAME_TIME;
    if (before || time > curve->keys[curve->count - 1].time + SAME_TIME) {
        return beyond_keys(curve, time, before);
    }
    return within_keys(curve, time);
}
