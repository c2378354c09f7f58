/* The encodings that a sampled curve could be written in: a choice of keys, each at several
 * precisions.
 *
 * A times accessor that no other curve shares costs more than the keys that it saves, unless it is
 * short. So most choices take every second key, every third and so on, which other curves will
 * choose too. */
#include "math/packing.h"
#include "optimize/motion/sampled_curve.h"

/* Gzipped bytes, as measured on characters under meshopt. */
#define CHANNEL_BYTES 7.0  /* the JSON of a channel and its sampler */
#define ACCESSOR_BYTES 6.0 /* of values; that of times has bounds too */
#define TIMES_ACCESSOR_BYTES 14.0
#define TIME_BYTES 2.5
#define FLOAT_BYTES 3.0
#define STILL_BITS 0.4 /* a number that is as it was in the key before */

/* Of the curves with the same times, about this share make the same choice of them. */
#define LIKE_MINDED 0.3

/* With a smaller dot product than this, viewers may disagree on the direction of a slerp. */
#define HALF_TURN_DOT 1e-3

enum {
    MOST_PRECISIONS = 24
};

typedef struct finder {
    mwi_job *job;
    mwi_sampled_curve *sampled;
    bool round;
    mwi_series fitted;
    mwi_series rounded;
    double *value;
} finder;

/* It stops early once that is too much to be of use. */
static double error_of(const finder *work, const mwi_series *keys) {
    const mwi_sampled_curve *sampled = work->sampled;
    for (size_t i = 1; sampled->property == MW_ROTATION && i < keys->count; i++) {
        const double *key = keys->values + 4 * i;
        if (fabs(mwi_quat_dot(mwi_quat_load(key), mwi_quat_load(key - 4))) < HALF_TURN_DOT &&
            sampled->curve->interpolation != MW_STEP) {
            return HUGE_VAL;
        }
    }
    double error = 0;
    size_t cursor = 0;
    for (size_t i = 0; i < sampled->samples.count && error <= sampled->max_error; i++) {
        mwi_sampled_play(sampled, keys, sampled->samples.times[i], &cursor, work->value);
        const double distance =
            mwi_sampled_distance(sampled, work->value, mwi_sampled_value(sampled, i));
        error = distance <= error ? error : distance;
    }
    return error;
}

/* The codec stores each number's difference from the key before, and leaves one of a rotation out.
 */
static double bytes_of_values(const mwi_sampled_curve *sampled, const mwi_series *keys,
                              int precision) {
    const bool rotation = sampled->property == MW_ROTATION;
    const double numbers = (double)(sampled->width - rotation);
    if (precision == MWI_UNROUNDED) {
        return FLOAT_BYTES * (double)(keys->count * sampled->width);
    }
    const double steps = ldexp(rotation ? M_SQRT1_2 : 1, precision);
    double bits = numbers * (fmax(precision, 0) + STILL_BITS * (double)keys->count);
    for (size_t i = 1; i < keys->count; i++) {
        const double *key = keys->values + i * sampled->width;
        for (size_t k = 0; k < sampled->width; k++) {
            const double change = fabs(key[k] - (key - sampled->width)[k]) * steps;
            const bool stored = !rotation || key[k] < M_SQRT1_2;
            bits += stored && change > 0.5 ? (double)log2f((float)(1 + 3 * change)) : 0;
        }
    }
    return bits / 8;
}

/* Keeps the Pareto front of size against error, in order. */
static void offer(const finder *work, mwi_encoding encoding) {
    mwi_sampled_curve *sampled = work->sampled;
    const double error = encoding.error + encoding.unit_error;
    if (!(error <= sampled->max_error) || !MWI_RESERVE(work->job, &sampled->encodings, 1)) {
        return;
    }
    mwi_encoding *encodings = sampled->encodings.items;
    size_t at = 0;
    for (; at < sampled->encodings.count && encodings[at].error + encodings[at].unit_error <= error;
         at++) {
        if (encodings[at].bytes <= encoding.bytes) {
            return;
        }
    }
    size_t beaten = at;
    while (beaten < sampled->encodings.count && encodings[beaten].bytes >= encoding.bytes) {
        beaten++;
    }
    memmove(encodings + at + 1, encodings + beaten,
            (sampled->encodings.count - beaten) * sizeof *encodings);
    sampled->encodings.count = sampled->encodings.count + 1 + at - beaten;
    encodings[at] = encoding;
}

/* A lone key gains little by being coarse, and is more often shared between clips if it is not. */
static int coarsest_precision(const mwi_sampled_curve *sampled, size_t key_count) {
    if (sampled->property == MW_MORPH_WEIGHTS) {
        return 6;
    }
    const int places =
        -(int)mwi_clamp(logb(sampled->max_error), -90, 90) + (key_count == 1 ? 4 : 0);
    if (sampled->property != MW_ROTATION) {
        return places - 1;
    }
    return (int)mwi_clamp(places + 1, MWI_FEWEST_ROTATION_BITS, MWI_MOST_ROTATION_BITS);
}

/* Offers the picks from `first_pick` on at each useful precision. Returns their error unrounded. */
static double offer_picks(finder *work, size_t first_pick, double sharers) {
    mwi_sampled_curve *sampled = work->sampled;
    mwi_encoding encoding = {.first_pick = first_pick,
                             .key_count = sampled->picks.count - first_pick};
    mwi_sampled_fit_keys(sampled, &encoding, &work->fitted);
    const double least = error_of(work, &work->fitted);
    if (!(least <= sampled->max_error)) {
        sampled->picks.count = first_pick;
        return HUGE_VAL;
    }
    const double times = TIMES_ACCESSOR_BYTES + TIME_BYTES * (double)encoding.key_count;
    const double fixed =
        CHANNEL_BYTES + ACCESSOR_BYTES + (encoding.key_count > 1 ? times / fmax(sharers, 1) : 0);
    const int first = coarsest_precision(sampled, encoding.key_count);
    const int last =
        sampled->property == MW_ROTATION ? MWI_MOST_ROTATION_BITS : first + MOST_PRECISIONS;
    for (int precision = work->round ? first : last + 1; precision <= last + 1; precision++) {
        encoding.precision = precision <= last ? precision : MWI_UNROUNDED;
        encoding.unit_error =
            mwi_sampled_round_keys(sampled, encoding.precision, &work->fitted, &work->rounded);
        encoding.error = error_of(work, &work->rounded);
        encoding.bytes = fixed + bytes_of_values(sampled, &work->rounded, encoding.precision);
        offer(work, encoding);
        if (encoding.error + encoding.unit_error <= sampled->safe ||
            (least > sampled->safe && encoding.error <= fmin(1.25 * least, sampled->max_error))) {
            break;
        }
    }
    return least;
}

static void pick(const finder *work, size_t candidate) {
    uint32_t *added = MWI_PUSH(work->job, &work->sampled->picks);
    if (added != NULL) {
        *added = work->sampled->candidates.items[candidate];
    }
}

static double offer_stride(finder *work, size_t stride) {
    const mwi_sampled_curve *sampled = work->sampled;
    const size_t first_pick = sampled->picks.count;
    for (size_t i = 0; i + 1 < sampled->candidates.count; i += stride) {
        pick(work, i);
    }
    pick(work, sampled->candidates.count - 1);
    const double sharers = (double)sampled->time_users * (stride > 1 ? LIKE_MINDED : 1);
    return mwi_ok(work->job) ? offer_picks(work, first_pick, sharers) : HUGE_VAL;
}

static bool spans(const finder *work, size_t from_candidate, size_t to_candidate,
                  double tolerance) {
    const mwi_sampled_curve *sampled = work->sampled;
    const size_t from = sampled->candidates.items[from_candidate];
    const size_t to = sampled->candidates.items[to_candidate];
    const double *times = sampled->samples.times;
    for (size_t i = from + 1; i < to; i++) {
        const double share = (times[i] - times[from]) / (times[to] - times[from]);
        mwi_sampled_blend(sampled, mwi_sampled_value(sampled, from), mwi_sampled_value(sampled, to),
                          share, work->value);
        if (mwi_sampled_distance(sampled, work->value, mwi_sampled_value(sampled, i)) > tolerance) {
            return false;
        }
    }
    return true;
}

/* A distant candidate key that one segment reaches within the error, by exponential search. */
static size_t next_candidate(const finder *work, size_t from, double tolerance) {
    size_t reached = from + 1;
    size_t missed = work->sampled->candidates.count;
    while (missed - reached > 1) {
        const size_t tried = mwi_min(2 * reached - from, reached + (missed - reached) / 2);
        if (spans(work, from, tried, tolerance)) {
            reached = tried;
        } else {
            missed = tried;
        }
    }
    return reached;
}

/* Places keys adaptively, at ever smaller errors, until their own times accessor costs more than it
 * saves. Returns how many are safe, or else SIZE_MAX. */
static size_t offer_own_times(finder *work) {
    mwi_sampled_curve *sampled = work->sampled;
    const size_t most =
        sampled->time_users > 2 ? sampled->candidates.count * 3 / 4 : sampled->candidates.count - 1;
    for (int halvings = 0; halvings < MOST_PRECISIONS; halvings++) {
        const size_t first_pick = sampled->picks.count;
        pick(work, 0);
        for (size_t candidate = 0; candidate + 1 < sampled->candidates.count;) {
            candidate = next_candidate(work, candidate, ldexp(sampled->max_error, -halvings));
            pick(work, candidate);
        }
        const size_t count = sampled->picks.count - first_pick;
        if (!mwi_ok(work->job) || count > most) {
            sampled->picks.count = first_pick;
            break;
        }
        if (offer_picks(work, first_pick, 1) <= sampled->safe / 2) {
            return count;
        }
    }
    return SIZE_MAX;
}

/* A cheap rejection test, before the keys are fitted. */
static bool stride_may_do(const finder *work, size_t stride) {
    const size_t last = work->sampled->candidates.count - 1;
    bool near = stride < last;
    for (size_t i = 0; near && i < last; i += stride) {
        near =
            stride == 1 || spans(work, i, mwi_min(i + stride, last), 2 * work->sampled->max_error);
    }
    return near;
}

/* From few keys to many, and no further than it takes to be safe. */
static void offer_fewer_keys(finder *work) {
    static const size_t strides[] = {32, 16, 12, 8, 6, 4, 3, 2, 1};
    const size_t most_growth = 6; /* past which keys cost more than times of their own */
    const mwi_sampled_curve *sampled = work->sampled;
    const double ample = sampled->safe / 2;
    pick(work, 0);
    if (!mwi_ok(work->job) || offer_picks(work, 0, 1) <= ample ||
        offer_stride(work, sampled->candidates.count) <= ample) {
        return;
    }
    const size_t own_keys = offer_own_times(work);
    for (size_t i = 0; i < MWI_COUNT(strides); i++) {
        if (sampled->candidates.count / strides[i] / most_growth > own_keys ||
            (stride_may_do(work, strides[i]) && offer_stride(work, strides[i]) <= ample)) {
            break;
        }
    }
}

bool mwi_sampled_find_encodings(mwi_job *job, mwi_sampled_curve *sampled, bool reduce, bool round) {
    finder work = {.job = job, .sampled = sampled, .round = round};
    const mw_view *values = &sampled->curve->values->view;
    const double times =
        TIMES_ACCESSOR_BYTES + TIME_BYTES * (double)sampled->curve->times->view.count;
    offer(&work,
          (mwi_encoding){.precision = MWI_UNROUNDED,
                         .bytes = CHANNEL_BYTES + ACCESSOR_BYTES + times +
                                  FLOAT_BYTES * (double)(values->count * values->components)});
    work.value = mwi_alloc(job, sampled->width, sizeof *work.value);
    mwi_series_create(job, sampled->candidates.count, sampled->width, &work.fitted);
    mwi_series_create(job, sampled->candidates.count, sampled->width, &work.rounded);
    if (mwi_ok(job) && sampled->max_error > 0) {
        if (reduce) {
            offer_fewer_keys(&work);
        } else if (sampled->curve->interpolation != MW_CUBIC) {
            offer_stride(&work, 1);
        }
    }
    mwi_series_free(job->ctx, &work.fitted);
    mwi_series_free(job->ctx, &work.rounded);
    mwi_free(job->ctx, work.value);
    return mwi_ok(job);
}
