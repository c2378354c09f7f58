/* One curve, densely sampled, with its candidate encodings: each is a choice of keys and
 * a precision, and has a size and an error. */
#ifndef MWI_OPTIMIZE_MOTION_SAMPLED_CURVE_H
#define MWI_OPTIMIZE_MOTION_SAMPLED_CURVE_H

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
    size_t
        first_pick;   /* the samples that are its keys, as a range of the sampled curve's `picks` */
    size_t key_count; /* 0 for the source's curve, as it is */
    int precision;    /* a rotation's bits, or else the binary places; or MWI_UNROUNDED */
    double bytes;     /* an estimate, once gzipped */
    double error;     /* as mwi_sampled_distance gives it */
    double unit_error; /* more, if a rotation is rounded again or is not made unit */
} mwi_encoding;

typedef struct mwi_sampled_curve {
    const mw_curve *curve;
    mw_property property;
    size_t width;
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

    MWI_LIST(uint32_t) picks;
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

/* The chordal distance 2 sin(angle / 2), which is about the angle when that is small. */
double mwi_rotation_distance(mwi_quat a, mwi_quat b);

/* How far apart two values are: in radians, as a length, or for weights in the mesh's units. */
double mwi_sampled_distance(const mwi_sampled_curve *sampled, const double *a, const double *b);

/* The value at a share of the way between two keys. */
void mwi_sampled_blend(const mwi_sampled_curve *sampled, const double *from, const double *to,
                       double share, double *out);

/* Evaluates keys with the sampled curve's interpolation. `cursor` starts as 0, and times must not
 * decrease.
 */
void mwi_sampled_play(const mwi_sampled_curve *sampled, const mwi_series *keys, double time,
                      size_t *cursor, double *out);

/* Fills in the encodings. */
bool mwi_sampled_find_encodings(mwi_job *job, mwi_sampled_curve *sampled, bool reduce, bool round);

/* The keys of an encoding that has some, as a viewer will get them. Free them either way. */
bool mwi_sampled_make_keys(mwi_job *job, const mwi_sampled_curve *sampled,
                           const mwi_encoding *encoding, mwi_series *keys);

/* The two halves of mwi_sampled_make_keys, which write to series that are already allocated.
 * Rounding may be in place; it leaves rotations at unit length, and returns the encoding's
 * unit_error. */
void mwi_sampled_fit_keys(const mwi_sampled_curve *sampled, const mwi_encoding *encoding,
                          mwi_series *keys);
double mwi_sampled_round_keys(const mwi_sampled_curve *sampled, int precision,
                              const mwi_series *from, mwi_series *to);

#endif
