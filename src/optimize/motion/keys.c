/* The keys of one encoding of a sampled curve: fitted to its samples, and then rounded. */
#include "math/packing.h"
#include "optimize/motion/sampled_curve.h"

enum {
    FITTING_ROUNDS = 2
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
            low = fmin(low, opposed ? -value[k] : value[k]);
            high = fmax(high, opposed ? -value[k] : value[k]);
        }
        out[k] = low + (high - low) / 2;
    }
    if (rotation) {
        mwi_quat_store(out, mwi_quat_unit(mwi_quat_load(out)));
    }
}

/* Moves a key to where its two spans are nearest to the samples, by least squares. */
static void fit_key(const mwi_sampled_curve *sampled, const uint32_t *picks, mwi_series *keys,
                    size_t key) {
    const size_t width = sampled->width;
    const bool rotation = sampled->property == MW_ROTATION;
    double *own = keys->values + key * width;
    double pull[4] = {0};
    double total = 0;
    for (size_t i = picks[key - 1] + 1; i < picks[key + 1]; i++) {
        const size_t other = i < picks[key] ? key - 1 : key + 1;
        const double share = (sampled->samples.times[i] - keys->times[key]) /
                             (keys->times[other] - keys->times[key]);
        const double *wanted = mwi_sampled_value(sampled, i);
        double got[4];
        mwi_sampled_blend(sampled, own, keys->values + other * width, share, got);
        const bool opposed =
            rotation && mwi_quat_dot(mwi_quat_load(got), mwi_quat_load(wanted)) < 0;
        for (size_t k = 0; k < width; k++) {
            pull[k] += (1 - share) * ((opposed ? -wanted[k] : wanted[k]) - got[k]);
        }
        total += (1 - share) * (1 - share);
    }
    for (size_t k = 0; k < width; k++) {
        own[k] += pull[k] / total;
    }
    if (rotation) {
        mwi_quat_store(own, mwi_quat_unit(mwi_quat_load(own)));
    }
}

/* Chords between samples all lie on the inner side of a bend, and a least-squares fit about halves
 * their error. The ends stay, so that a loop still closes; so do scales and weights, whose 0 and 1
 * mean something.
 */
void mwi_sampled_fit_keys(const mwi_sampled_curve *sampled, const mwi_encoding *encoding,
                          mwi_series *keys) {
    const uint32_t *picks = sampled->picks.items + encoding->first_pick;
    keys->count = encoding->key_count;
    for (size_t i = 0; i < keys->count; i++) {
        keys->times[i] = sampled->samples.times[picks[i]];
        memcpy(keys->values + i * sampled->width, mwi_sampled_value(sampled, picks[i]),
               sampled->width * sizeof(double));
    }
    if (keys->count == 1 && sampled->extent > 0) {
        take_middle(sampled, keys->values);
    }
    const bool fitted = sampled->property <= MW_ROTATION &&
                        sampled->curve->interpolation != MW_STEP &&
                        keys->count < sampled->candidates.count;
    for (int pass = 0; fitted && pass < FITTING_ROUNDS; pass++) {
        for (size_t i = 1; i + 1 < keys->count; i++) {
            fit_key(sampled, picks, keys, i);
        }
    }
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

double mwi_sampled_round_keys(const mwi_sampled_curve *sampled, int precision,
                              const mwi_series *from, mwi_series *to) {
    const size_t total = from->count * sampled->width;
    to->count = from->count;
    memmove(to->times, from->times, from->count * sizeof *to->times);
    if (sampled->property != MW_ROTATION || precision == MWI_UNROUNDED) {
        const double steps = precision != MWI_UNROUNDED ? ldexp(1, precision) : 0;
        for (size_t i = 0; i < total; i++) {
            const double value =
                steps > 0 ? rint(from->values[i] * steps) / steps : from->values[i];
            to->values[i] =
                (sampled->doubles ? value : (double)(float)value) + 0.0; /* no negative zero */
        }
        return 0;
    }
    double unit_error = 0;
    double swing = 0;
    for (size_t i = 0; i < total; i += 4) {
        const mwi_quat q =
            settle_rotation(mwi_quat_load(from->values + i), (unsigned)precision, &swing);
        const double sine = mwi_length((mwi_vec3){q.x, q.y, q.z});
        unit_error = fmax(unit_error, 2 * sine * fabs(mwi_quat_dot(q, q) - 1));
        mwi_quat_store(to->values + i, mwi_quat_unit(q));
    }
    return unit_error + swing;
}

bool mwi_sampled_make_keys(mwi_job *job, const mwi_sampled_curve *sampled,
                           const mwi_encoding *encoding, mwi_series *keys) {
    if (!mwi_series_create(job, encoding->key_count, sampled->width, keys)) {
        return false;
    }
    mwi_sampled_fit_keys(sampled, encoding, keys);
    mwi_sampled_round_keys(sampled, encoding->precision, keys, keys);
    return true;
}
