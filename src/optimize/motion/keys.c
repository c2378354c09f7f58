/* The keys of one encoding of a path: fitted to its samples, and then rounded. */
#include "math/packing.h"
#include "optimize/motion/path.h"

enum {
    FITTING_ROUNDS = 2
};

static void take_middle(const mwi_path *path, double *out) {
    const bool rotation = path->property == MW_ROTATION;
    const mwi_quat first = rotation ? mwi_quat_load(mwi_path_sample_at(path, 0)) : (mwi_quat){0};
    for (size_t k = 0; k < path->width; k++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (size_t i = 0; i < path->samples.count; i++) {
            const double *value = mwi_path_sample_at(path, i);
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
static void fit_key(const mwi_path *path, const uint32_t *picks, mwi_series *keys, size_t key) {
    const size_t width = path->width;
    const bool rotation = path->property == MW_ROTATION;
    double *own = keys->values + key * width;
    double pull[4] = {0};
    double total = 0;
    for (size_t i = picks[key - 1] + 1; i < picks[key + 1]; i++) {
        const size_t other = i < picks[key] ? key - 1 : key + 1;
        const double share =
            (path->samples.times[i] - keys->times[key]) / (keys->times[other] - keys->times[key]);
        const double *wanted = mwi_path_sample_at(path, i);
        double got[4];
        mwi_path_blend(path, own, keys->values + other * width, share, got);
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
void mwi_path_fit_keys(const mwi_path *path, const mwi_encoding *encoding, mwi_series *keys) {
    const uint32_t *picks = path->picks.items + encoding->first_pick;
    keys->count = encoding->key_count;
    for (size_t i = 0; i < keys->count; i++) {
        keys->times[i] = path->samples.times[picks[i]];
        memcpy(keys->values + i * path->width, mwi_path_sample_at(path, picks[i]),
               path->width * sizeof(double));
    }
    if (keys->count == 1 && path->extent > 0) {
        take_middle(path, keys->values);
    }
    const bool fitted = path->property <= MW_ROTATION && path->curve->interpolation != MW_STEP &&
                        keys->count < path->candidates.count;
    for (int pass = 0; fitted && pass < FITTING_ROUNDS; pass++) {
        for (size_t i = 1; i + 1 < keys->count; i++) {
            fit_key(path, picks, keys, i);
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

double mwi_path_round_keys(const mwi_path *path, int precision, const mwi_series *from,
                           mwi_series *to) {
    const size_t total = from->count * path->width;
    to->count = from->count;
    memmove(to->times, from->times, from->count * sizeof *to->times);
    if (path->property != MW_ROTATION || precision == MWI_UNROUNDED) {
        const double steps = precision != MWI_UNROUNDED ? ldexp(1, precision) : 0;
        for (size_t i = 0; i < total; i++) {
            const double value =
                steps > 0 ? rint(from->values[i] * steps) / steps : from->values[i];
            to->values[i] =
                (path->doubles ? value : (double)(float)value) + 0.0; /* no negative zero */
        }
        return 0;
    }
    double skew = 0;
    double swing = 0;
    for (size_t i = 0; i < total; i += 4) {
        const mwi_quat q =
            settle_rotation(mwi_quat_load(from->values + i), (unsigned)precision, &swing);
        const double sine = mwi_length((mwi_vec3){q.x, q.y, q.z});
        skew = fmax(skew, 2 * sine * fabs(mwi_quat_dot(q, q) - 1));
        mwi_quat_store(to->values + i, mwi_quat_unit(q));
    }
    return skew + swing;
}

bool mwi_path_make_keys(mwi_job *job, const mwi_path *path, const mwi_encoding *encoding,
                        mwi_series *keys) {
    if (!mwi_series_create(job, encoding->key_count, path->width, keys)) {
        return false;
    }
    mwi_path_fit_keys(path, encoding, keys);
    mwi_path_round_keys(path, encoding->precision, keys, keys);
    return true;
}
