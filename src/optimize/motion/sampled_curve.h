/* One curve, densely sampled, with its candidate encodings: each is a choice of keys and
 * a precision, and has a size and an error. */
#ifndef MWI_OPTIMIZE_MOTION_SAMPLED_CURVE_H
#define MWI_OPTIMIZE_MOTION_SAMPLED_CURVE_H

#include "math/quat.h"
#include "scene/scene.h"

#include <limits.h>

#define MWI_UNROUNDED INT_MAX

/* Values at increasing times. The times are exact as floats. */
typedef struct mwi_series {
    double *times;
    double *values;
    size_t count;
} mwi_series;

typedef MWI_LIST(double) mwi_times;

typedef struct mwi_encoding {
    mw_index key_set; /* one of the sampled curve's, or MW_NONE for the source's curve as it is */
    int precision;    /* a rotation's bits, or else the binary places; or MWI_UNROUNDED */
    double bytes;     /* an estimate, once gzipped */
    double error;     /* an estimate, in the units of mwi_sampled_distance */
} mwi_encoding;

typedef struct mwi_sampled_curve {
    const mw_curve *curve;
    mw_property property;
    size_t width;
    bool thorough;       /* times of its own are tried wherever they may gain at all */
    bool doubles;        /* its keys are not narrowed to floats */
    const double *reach; /* for weights: how far each moves a vertex */
    double peak;         /* as mwi_curve_peak gives it */
    size_t users;        /* channels */
    size_t time_users;   /* sampled curves that have the same times, with this one */

    double max_error; /* the largest error worth considering */
    double safe;      /* this much keeps within the bound, whatever the other sampled curves do */

    mwi_series samples;            /* close enough to stand for the curve */
    MWI_LIST(uint32_t) candidates; /* the samples that may be keys */
    double extent;                 /* how far they get from the first */

    bool needed; /* some channel of it may stay */

    MWI_LIST(mwi_series) key_sets;    /* fitted to the samples, and not rounded */
    MWI_LIST(mwi_encoding) encodings; /* ever smaller and less exact; the first has no error */
} mwi_sampled_curve;

static inline const double *mwi_sampled_value(const mwi_sampled_curve *sampled, size_t sample) {
    return sampled->samples.values + sample * sampled->width;
}

void mwi_sampled_free(const mw_context *ctx, mwi_sampled_curve *sampled);

bool mwi_series_create(mwi_job *job, size_t count, size_t width, mwi_series *series);
void mwi_series_free(const mw_context *ctx, mwi_series *series);

/* Adds a curve's times as a file will have them: floats, of which no two are equal. */
bool mwi_times_add_keys(mwi_job *job, mwi_times *times, const mw_curve *curve);

/* Puts floats in order, and leaves each once. */
bool mwi_times_merge(mwi_job *job, mwi_times *times);

/* Fills in the samples, the candidates and the extent. A linear curve takes the times of `grid`,
 * which may be NULL, if those include its own and are not many more. Then `time_users` is 0. */
bool mwi_sample_curve(mwi_job *job, mwi_sampled_curve *sampled, const mwi_times *grid);

/* mwi_quat_unit, but quicker for one that is nearly unit already. */
static inline mwi_quat mwi_rotation_unit(mwi_quat q) {
    const double excess = mwi_quat_dot(q, q) - 1;
    return fabs(excess) < 1e-4 ? mwi_quat_combine(q, 1 - excess * (0.5 - 0.375 * excess), q, 0)
                               : mwi_quat_unit(q);
}

/* The chordal distance 2 sin(angle / 2), which is about the angle when that is small. */
static inline double mwi_rotation_distance(mwi_quat a, mwi_quat b) {
    const mwi_quat apart = mwi_quat_combine(a, 1, b, mwi_quat_dot(a, b) < 0 ? 1 : -1);
    const double squared = mwi_quat_dot(apart, apart);
    return sqrt(squared * (4 - squared));
}

/* mwi_sampled_distance for scales and weights. */
double mwi_factor_distance(const mwi_sampled_curve *sampled, const double *a, const double *b);

/* How far apart two values are: in radians, as a length, or for weights in the mesh's units. */
static inline double mwi_sampled_distance(const mwi_sampled_curve *sampled, const double *a,
                                          const double *b) {
    if (sampled->property == MW_ROTATION) {
        return mwi_rotation_distance(mwi_quat_load(a), mwi_quat_load(b));
    }
    return sampled->property == MW_TRANSLATION
               ? mwi_length(mwi_sub(mwi_vec3_load(a), mwi_vec3_load(b)))
               : mwi_factor_distance(sampled, a, b);
}

/* sin(share * angle) / sin(angle), as a series in x = cos(angle) - 1. From Eberly, "A Fast and
 * Accurate Algorithm for Computing SLERP". It is as exact as a float while x is above -0.1. */
static inline double mwi_slerp_weight(double share, double x) {
    const double s = share * share;
    const double tail =
        x > -0.004 ? 1
                   : 1 + (s - 9) * (x * (1.0 / 21)) *
                             (1 + (s - 16) * (x * (1.0 / 36)) * (1 + (s - 25) * (x * (1.0 / 55))));
    return share * (1 + (s - 1) * (x * (1.0 / 3)) * (1 + (s - 4) * (x * 0.1) * tail));
}

/* The value at a share of the way between two keys. */
static inline void mwi_sampled_blend(const mwi_sampled_curve *sampled, const double *from,
                                     const double *to, double share, double *out) {
    const bool held = share <= 0 || sampled->curve->interpolation == MW_STEP;
    if (sampled->property != MW_ROTATION) {
        for (size_t i = 0; i < sampled->width; i++) {
            out[i] = held ? from[i] : from[i] + share * (to[i] - from[i]);
        }
        return;
    }
    mwi_quat q = mwi_quat_load(from);
    if (!held) {
        const double cosine = mwi_quat_dot(q, mwi_quat_load(to));
        const double x = fabs(cosine) - 1;
        q = x < -0.1 ? mwi_quat_slerp(q, mwi_quat_load(to), share)
                     : mwi_quat_combine(q, mwi_slerp_weight(1 - share, x), mwi_quat_load(to),
                                        copysign(mwi_slerp_weight(share, x), cosine));
    }
    mwi_quat_store(out, q);
}

/* Evaluates keys with the sampled curve's interpolation. `cursor` starts as 0, and times must not
 * decrease.
 */
static inline void mwi_sampled_play(const mwi_sampled_curve *sampled, const mwi_series *keys,
                                    double time, size_t *cursor, double *out) {
    while (*cursor + 1 < keys->count && keys->times[*cursor + 1] <= time) {
        ++*cursor;
    }
    const double *times = keys->times + *cursor;
    const double *from = keys->values + *cursor * sampled->width;
    const bool between = *cursor + 1 < keys->count && time > times[0];
    mwi_sampled_blend(sampled, from, from + sampled->width,
                      between ? (time - times[0]) / (times[1] - times[0]) : 0, out);
}

/* Fills in the key sets and the encodings. */
bool mwi_sampled_find_encodings(mwi_job *job, mwi_sampled_curve *sampled, bool reduce, bool round);

/* The smallest encoding whose measured error is safe, with that error. */
size_t mwi_sampled_safe_encoding(mwi_job *job, const mwi_sampled_curve *sampled, double *error);

/* Fills allocated keys from the samples that `picks` lists. Returns about what their error is, or
 * HUGE_VAL as soon as that is sure to be well over `limit`. `scratch` has room for 4 numbers for
 * each sample and 5 for each key, and for one value. */
double mwi_sampled_fit_keys(const mw_context *ctx, const mwi_sampled_curve *sampled,
                            const uint32_t *picks, double limit, double *scratch, mwi_series *keys);

/* Fills allocated keys as a viewer will get them, but with rotations at unit length. Returns how
 * much more error there is if a rotation is rounded again or is not made unit. */
double mwi_sampled_round_keys(const mw_context *ctx, const mwi_sampled_curve *sampled,
                              const mwi_encoding *encoding, mwi_series *keys);

#endif
