/* The keys of one encoding of a sampled curve: fitted to its samples, and then rounded. */
#include "base/simd.h"
#include "math/packing.h"
#include "optimize/motion/sampled_curve.h"

/* With a smaller dot product than this, viewers may disagree on the direction of a slerp. */
#define HALF_TURN_DOT 1e-3

enum {
    ROUNDING_BLOCK = 16
};

static void take_middle(const mwi_sampled_curve *sampled, double *out) {
    const bool rotation = sampled->property == MW_ROTATION;
    const mwi_quat first = rotation ? mwi_quat_load(mwi_sampled_value(sampled, 0)) : (mwi_quat){0};
    for (size_t k = 0; k < sampled->width; k++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (size_t i = 0; i < sampled->samples.count; i++) {
            const double *value = mwi_sampled_value(sampled, i);
            const bool opposed = rotation && mwi_quat_dot(first, mwi_quat_load(value)) < 0;
            const double number = opposed ? -value[k] : value[k];
            low = number < low ? number : low;
            high = number > high ? number : high;
        }
        out[k] = low + (high - low) / 2;
    }
    if (rotation) {
        mwi_quat_store(out, mwi_quat_unit(mwi_quat_load(out)));
    }
}

/* It stops early once that is over `limit`. */
static double error_of(const mwi_sampled_curve *sampled, const mwi_series *keys, double limit,
                       double *value) {
    double error = 0;
    size_t cursor = 0;
    for (size_t i = 0; i < sampled->samples.count && error <= limit; i++) {
        mwi_sampled_play(sampled, keys, sampled->samples.times[i], &cursor, value);
        const double distance = mwi_sampled_distance(sampled, value, mwi_sampled_value(sampled, i));
        error = distance <= error ? error : distance;
    }
    return error;
}

/* The sample less the curve, as four numbers. `x` is for mwi_slerp_weight. */
static inline mwi_quat residual_at(bool rotation, mwi_quat from, mwi_quat to, double x,
                                   double share, mwi_quat wanted) {
    if (!rotation) {
        return mwi_quat_combine(mwi_quat_combine(wanted, 1, from, -1), 1,
                                mwi_quat_combine(to, 1, from, -1), -share);
    }
    const mwi_quat got = x < -0.1 ? mwi_quat_slerp(from, to, share)
                                  : mwi_quat_combine(from, mwi_slerp_weight(1 - share, x), to,
                                                     mwi_slerp_weight(share, x));
    return mwi_quat_combine(wanted, mwi_quat_dot(got, wanted) < 0 ? -1 : 1, got, -1);
}

static inline mwi_quat load_value(bool rotation, const double *values, size_t index) {
    const double *value = values + index * (rotation ? 4 : 3);
    return (mwi_quat){value[0], value[1], value[2], rotation ? value[3] : 0};
}

/* Leaves each sample's residual, and for each key the sum of those on its two spans, weighted by
 * nearness, and then the sum of the weights. False if a residual is over `limit`. */
static inline bool sum_residuals(const mwi_sampled_curve *sampled, bool rotation,
                                 const uint32_t *picks, const mwi_series *keys, double limit,
                                 double *residuals, double *sums) {
    const double *times = sampled->samples.times;
    mwi_quat before = {0};
    double weight_before = 1;
    for (size_t key = 0; key + 1 < keys->count; key++) {
        const mwi_quat from = load_value(rotation, keys->values, key);
        const mwi_quat to = load_value(rotation, keys->values, key + 1);
        const double x = mwi_quat_dot(from, to) - 1;
        const double rate = 1 / (keys->times[key + 1] - keys->times[key]);
        mwi_quat after = {0};
        double weight_after = 1;
        for (size_t i = picks[key] + 1; i < picks[key + 1]; i++) {
            const double share = (times[i] - keys->times[key]) * rate;
            const mwi_quat residual = residual_at(rotation, from, to, x, share,
                                                  load_value(rotation, sampled->samples.values, i));
            if (!(mwi_quat_dot(residual, residual) <= limit * limit)) {
                return false;
            }
            mwi_quat_store(residuals + 4 * i, residual);
            before = mwi_quat_combine(before, 1, residual, 1 - share);
            after = mwi_quat_combine(after, 1, residual, share);
            weight_before += 1 - share;
            weight_after += share;
        }
        mwi_quat_store(sums + 5 * key, before);
        sums[5 * key + 4] = weight_before;
        before = after;
        weight_before = weight_after;
    }
    return true;
}

/* Returns by how much. */
static inline mwi_quat shift_key(const mwi_sampled_curve *sampled, const double *sum,
                                 double *value) {
    const mwi_quat shift = mwi_quat_combine(mwi_quat_load(sum), 1 / sum[4], (mwi_quat){0}, 0);
    if (sampled->property == MW_ROTATION) {
        mwi_quat_store(value,
                       mwi_rotation_unit(mwi_quat_combine(mwi_quat_load(value), 1, shift, 1)));
    } else {
        mwi_vec3_store(value, mwi_add(mwi_vec3_load(value), (mwi_vec3){shift.x, shift.y, shift.z}));
    }
    return shift;
}

/* Chords between samples all lie on the inner side of a bend. Moving each key by the mean residual
 * around it is close to a least-squares fit, and about halves their error. The ends stay, so that a
 * loop still closes. */
static double shift_keys(const mwi_sampled_curve *sampled, const uint32_t *picks, double limit,
                         double *scratch, mwi_series *keys) {
    const bool rotation = sampled->property == MW_ROTATION;
    const double unit = rotation ? 2 : 1; /* radians for a quaternion's unit */
    double *sums = scratch + 4 * sampled->samples.count;
    for (size_t key = 1; rotation && key < keys->count; key++) {
        double *value = keys->values + 4 * key;
        const mwi_quat q = mwi_quat_load(value);
        if (mwi_quat_dot(q, mwi_quat_load(value - 4)) < 0) {
            mwi_quat_store(value, mwi_quat_combine(q, -1, q, 0));
        }
    }
    const double most = 2.5 * limit / unit;
    if (!(rotation ? sum_residuals(sampled, true, picks, keys, most, scratch, sums)
                   : sum_residuals(sampled, false, picks, keys, most, scratch, sums))) {
        return HUGE_VAL;
    }
    double worst = 0;
    mwi_quat before = {0};
    for (size_t key = 1; key < keys->count; key++) {
        const mwi_quat shift =
            key + 1 < keys->count
                ? shift_key(sampled, sums + 5 * key, keys->values + key * sampled->width)
                : (mwi_quat){0};
        const double rate = 1 / (keys->times[key] - keys->times[key - 1]);
        for (size_t i = picks[key - 1] + 1; i <= picks[key]; i++) {
            const double share = (sampled->samples.times[i] - keys->times[key - 1]) * rate;
            const mwi_quat left =
                mwi_quat_combine(i < picks[key] ? mwi_quat_load(scratch + 4 * i) : (mwi_quat){0}, 1,
                                 mwi_quat_combine(before, 1 - share, shift, share), -1);
            worst = mwi_quat_dot(left, left) > worst ? mwi_quat_dot(left, left) : worst;
        }
        before = shift;
    }
    return unit * sqrt(worst);
}

/* Scales and weights keep their samples' values, whose 0 and 1 mean something. */
static double fit_keys(const mwi_sampled_curve *sampled, const uint32_t *picks, double limit,
                       double *scratch, mwi_series *keys) {
    const size_t width = sampled->width;
    if (keys->count == sampled->samples.count) {
        memcpy(keys->times, sampled->samples.times, keys->count * sizeof *keys->times);
        memcpy(keys->values, sampled->samples.values, keys->count * width * sizeof *keys->values);
        return 0;
    }
    for (size_t i = 0; i < keys->count; i++) {
        keys->times[i] = sampled->samples.times[picks[i]];
        const double *value = mwi_sampled_value(sampled, picks[i]);
        if (width == 4) {
            mwi_quat_store(keys->values + 4 * i, mwi_quat_load(value));
        } else {
            memcpy(keys->values + i * width, value, width * sizeof *value);
        }
    }
    if (keys->count == 1) {
        take_middle(sampled, keys->values);
    } else if (sampled->property <= MW_ROTATION && sampled->curve->interpolation != MW_STEP) {
        return shift_keys(sampled, picks, limit, scratch, keys);
    }
    return error_of(sampled, keys, limit, scratch);
}

MWI_SIMD_VARIANT(double, fit_keys,
                 (const mwi_sampled_curve *sampled, const uint32_t *picks, double limit,
                  double *scratch, mwi_series *keys),
                 return fit_keys(sampled, picks, limit, scratch, keys))

double mwi_sampled_fit_keys(const mw_context *ctx, const mwi_sampled_curve *sampled,
                            const uint32_t *picks, double limit, double *scratch,
                            mwi_series *keys) {
    return MWI_TUNED(ctx, fit_keys)(sampled, picks, limit, scratch, keys);
}

/* The writer rounds again, which changes a rotation whose two largest numbers have changed places.
 * Most then reach a fixed point. For one that oscillates, `swing` is raised to how far it does. */
static mwi_quat settle_rotation(mwi_quat rotation, unsigned bits, double *swing) {
    mwi_quat settled = mwi_rotation_rounded(rotation, bits);
    const double largest = fmax(fmax(settled.x, settled.y), fmax(settled.z, settled.w));
    double moved = 0;
    for (int i = 0; i < 3 && (largest < 0.75 || bits > 13); i++) {
        const mwi_quat again = mwi_rotation_rounded(settled, bits);
        moved = mwi_rotation_distance(settled, again);
        if (moved < 1e-12) {
            break;
        }
        settled = again;
    }
    *swing = fmax(*swing, moved);
    return settled;
}

/* Rotations by component, for vector code. */
typedef struct rotation_block {
    float q[4][ROUNDING_BLOCK];
    float skews[ROUNDING_BLOCK];
} rotation_block;

static inline float nearest_whole(float value) {
    return value + 0x1.8p23F - 0x1.8p23F;
}

/* mwi_rotation_rounded and then mwi_quat_unit, without branches. `one` is the largest whole number
 * that the bits hold. A skew is the square of the error that a viewer has which does not make the
 * rotation unit, or is negative if two numbers are nearly tied for the largest. */
static inline void round_block(const rotation_block *restrict from, float one,
                               rotation_block *restrict to) {
    const float step = (float)M_SQRT1_2 / one;
    for (size_t i = 0; i < ROUNDING_BLOCK; i++) {
        const float q[4] = {from->q[0][i], from->q[1][i], from->q[2][i], from->q[3][i]};
        const float xy = fabsf(q[1]) > fabsf(q[0]) ? q[1] : q[0];
        const float zw = fabsf(q[3]) > fabsf(q[2]) ? q[3] : q[2];
        const float largest = fabsf(zw) > fabsf(xy) ? zw : xy;
        const float scale = copysignf((float)M_SQRT2 * one, largest);
        const float edge = fabsf(largest) - 4 * step - 1e-4F;
        float out[4];
        float rest = 1;
        float near = 0;
        for (size_t k = 0; k < 4; k++) {
            const float stored = fabsf(q[k]) > edge ? 0 : 1;
            out[k] = nearest_whole(q[k] * scale) * step * stored;
            rest -= out[k] * out[k];
            near += 1 - stored;
        }
        const float derived = sqrtf(fabsf(rest));
        float excess = -1;
        for (size_t k = 0; k < 4; k++) {
            const float left_out = fabsf(q[k]) > edge ? derived : 0;
            out[k] = nearest_whole((out[k] + left_out) * 32767) * (1.0F / 32767);
            excess += out[k] * out[k];
        }
        const float skew = 4 * fabsf(1 + excess - out[3] * out[3]) * excess * excess;
        to->skews[i] = skew * (2 - near) - (near - 1) * (1 + skew * 4);
        for (size_t k = 0; k < 4; k++) {
            to->q[k][i] = out[k] * (1 - excess * (0.5F - 0.375F * excess));
        }
    }
}

/* With many bits a step is so fine that shorts blur it, and rounding again may change a rotation.
 * Those get a negative skew. */
static inline void mark_unsettled(rotation_block *block, float one) {
    rotation_block again;
    round_block(block, one, &again);
    for (size_t i = 0; i < ROUNDING_BLOCK; i++) {
        float moved = 0;
        for (size_t k = 0; k < 4; k++) {
            moved += fabsf(again.q[k][i] - block->q[k][i]);
        }
        block->skews[i] -= moved > 0 ? 1.0F : 0.0F;
    }
}

static double round_rotations(const mwi_series *from, unsigned bits, mwi_series *to) {
    const float one = (float)((1 << (bits - 1)) - 1);
    double worst = 0;
    double swing = 0;
    rotation_block given = {0};
    for (size_t first = 0; first < from->count; first += ROUNDING_BLOCK) {
        const size_t count = mwi_min(ROUNDING_BLOCK, from->count - first);
        const double *in = from->values + 4 * first;
        double *out = to->values + 4 * first;
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < 4; k++) {
                given.q[k][i] = (float)in[4 * i + k];
            }
        }
        rotation_block rounded;
        round_block(&given, one, &rounded);
        if (bits > 13) {
            mark_unsettled(&rounded, one);
        }
        for (size_t i = 0; i < count; i++) {
            double skew = (double)rounded.skews[i];
            mwi_quat q = {(double)rounded.q[0][i], (double)rounded.q[1][i], (double)rounded.q[2][i],
                          (double)rounded.q[3][i]};
            if (skew < 0) {
                q = settle_rotation(mwi_quat_load(in + 4 * i), bits, &swing);
                const double excess = mwi_quat_dot(q, q) - 1;
                skew = 4 * (1 + excess - q.w * q.w) * excess * excess;
                q = mwi_quat_unit(q);
            }
            mwi_quat_store(out + 4 * i, q);
            worst = skew > worst ? skew : worst;
        }
    }
    return sqrt(worst) + swing;
}

static double round_keys(const mwi_sampled_curve *sampled, const mwi_encoding *encoding,
                         mwi_series *keys) {
    const mwi_series *from = &sampled->key_sets.items[encoding->key_set];
    const bool rotation = sampled->property == MW_ROTATION;
    const bool rounded = encoding->precision != MWI_UNROUNDED;
    double unit_error = 0;
    keys->count = from->count;
    memcpy(keys->times, from->times, from->count * sizeof *keys->times);
    if (rotation && rounded) {
        unit_error = round_rotations(from, (unsigned)encoding->precision, keys);
    } else {
        const double steps = rounded ? ldexp(1, encoding->precision) : 1;
        for (size_t i = 0; i < from->count * sampled->width; i++) {
            const double value = rounded ? rint(from->values[i] * steps) / steps : from->values[i];
            keys->values[i] =
                (sampled->doubles ? value : (double)(float)value) + 0.0; /* no negative zero */
        }
    }
    for (size_t i = 1; rotation && sampled->curve->interpolation != MW_STEP && i < keys->count;
         i++) {
        const double *key = keys->values + 4 * i;
        if (fabs(mwi_quat_dot(mwi_quat_load(key), mwi_quat_load(key - 4))) < HALF_TURN_DOT) {
            return HUGE_VAL;
        }
    }
    return unit_error;
}

MWI_SIMD_VARIANT(double, round_keys,
                 (const mwi_sampled_curve *sampled, const mwi_encoding *encoding, mwi_series *keys),
                 return round_keys(sampled, encoding, keys))

double mwi_sampled_round_keys(const mw_context *ctx, const mwi_sampled_curve *sampled,
                              const mwi_encoding *encoding, mwi_series *keys) {
    return MWI_TUNED(ctx, round_keys)(sampled, encoding, keys);
}

size_t mwi_sampled_safe_encoding(mwi_job *job, const mwi_sampled_curve *sampled, double *error) {
    mwi_series keys; /* its last value is for playing into */
    size_t choice = 0;
    *error = 0;
    if (mwi_series_create(job, sampled->candidates.count + 1, sampled->width, &keys)) {
        double *value = keys.values + sampled->candidates.count * sampled->width;
        for (size_t i = sampled->encodings.count; choice == 0 && i-- > 1;) {
            const mwi_encoding *encoding = &sampled->encodings.items[i];
            if (encoding->error <= 2 * sampled->safe) {
                double measured = mwi_sampled_round_keys(job->ctx, sampled, encoding, &keys);
                measured += error_of(sampled, &keys, sampled->safe, value);
                choice = measured <= sampled->safe ? i : 0;
                *error = choice > 0 ? measured : 0;
            }
        }
    }
    mwi_series_free(job->ctx, &keys);
    return choice;
}
