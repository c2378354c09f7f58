/* Slopes and values of curves. FBX does not document its automatic slopes; the formulas are those
 * that the ufbx project measured from the FBX SDK's results. */
#include "formats/fbx/curves.h"
#include "math/vec3.h"

/* Key times are whole ticks and frames are not, so a frame this near to a key is on it. */
#define SAME_TIME 1e-7

/* The straight lines from a key to its neighbours. A side that has none has a span of 0. */
typedef struct chords {
    double span_in, span_out;
    double slope_in, slope_out;
    double weight_in, weight_out;
} chords;

static chords chords_at(const mwi_fbx_curve *curve, size_t index) {
    const mwi_fbx_key *key = &curve->keys[index];
    chords c = {.weight_out = (double)key->weight_out};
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

/* No steeper than keeps each handle short of the neighbour's value, and level at a peak. */
static double without_overshoot(double slope, const chords *c) {
    const double sign = slope < 0 ? -1 : 1;
    const double most_in = c->weight_in > 0 ? sign * c->slope_in / c->weight_in : 0;
    const double most_out = c->weight_out > 0 ? sign * c->slope_out / c->weight_out : 0;
    return sign * mwi_clamp(fmin(most_in, most_out), 0, fabs(slope));
}

static double inner_automatic_slope(const chords *c, uint32_t flags, double bias) {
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

static double automatic_slope(const chords *c, uint32_t flags, double bias) {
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
static double tcb_slope(const chords *c, const mwi_fbx_key *key, double side) {
    const double tension = key->slope_out;
    const double continuity = side * key->slope_in;
    const double bias = (double)key->tcb_bias;
    const double sides = c->span_in > 0 && c->span_out > 0 ? 2 : 1;
    return (1 - tension) / sides *
           ((1 + bias) * (1 + continuity) * c->slope_in +
            (1 - bias) * (1 - continuity) * c->slope_out);
}

/* The slope into a key is stored with the key before, which is `arriving`. */
static void settle_key(mwi_fbx_key *key, const chords *c, double *arriving) {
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

void mwi_fbx_curve_settle(mwi_fbx_curve *curve) {
    double before_first = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const chords c = chords_at(curve, i);
        settle_key(&curve->keys[i], &c, i > 0 ? &curve->keys[i - 1].slope_in : &before_first);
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

static double within_keys(const mwi_fbx_curve *curve, double time) {
    const mwi_fbx_key *key = curve->keys;
    for (size_t left = curve->count; left > 1;) {
        const size_t half = left / 2;
        key += key[half].time <= time + SAME_TIME ? half : 0;
        left -= half;
    }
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
