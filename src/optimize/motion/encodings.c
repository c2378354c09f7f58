/* The encodings that a sampled curve could be written in: a choice of keys, each at several
 * precisions.
 *
 * A times accessor that no other curve shares costs more than the keys that it saves, unless it is
 * short. So most choices take every second key, every third and so on, which other curves will
 * choose too.
 *
 * Sizes and errors are estimates, so that no precision has to be tried. Whoever chooses an encoding
 * measures it. */
#include "base/simd.h"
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

enum {
    MOST_PRECISIONS = 24
};

typedef struct finder {
    mwi_job *job;
    mwi_sampled_curve *sampled;
    bool round;
    double likely; /* about the error that it will be allowed */
    double limit;  /* keys with more are of no use */
    uint32_t *picks;
    double *scratch;
    float *changes;
} finder;

/* The codec stores each number's difference from the key before, and leaves one of a rotation out.
 */
static void list_changes(const finder *work, const mwi_series *keys) {
    const size_t width = work->sampled->width;
    const double *values = keys->values;
    if (work->sampled->property != MW_ROTATION) {
        for (size_t i = 0; i + width < keys->count * width; i++) {
            work->changes[i] = (float)fabs(values[i + width] - values[i]);
        }
        return;
    }
    for (size_t i = 0; i + 4 < keys->count * 4; i++) {
        const float size = fabsf((float)values[i + 4]);
        const float change = fabsf(size - fabsf((float)values[i]));
        work->changes[i] = size < (float)M_SQRT1_2 ? change : 0;
    }
}

/* A float's bits are its base 2 logarithm, to within 0.09. */
static double bytes_of_values(const finder *work, size_t key_count, int precision) {
    const mwi_sampled_curve *sampled = work->sampled;
    const bool rotation = sampled->property == MW_ROTATION;
    if (precision == MWI_UNROUNDED) {
        return FLOAT_BYTES * (double)(key_count * sampled->width);
    }
    const float steps = (float)ldexp(rotation ? 3 * M_SQRT1_2 : 3, precision);
    uint64_t logarithms = 0;
    for (size_t i = 0; i < (key_count - 1) * sampled->width; i++) {
        const float size = 1 + work->changes[i] * steps;
        uint32_t bits = 0;
        memcpy(&bits, &size, sizeof bits);
        logarithms += (bits - (127U << 23)) & (size > 2.5F ? UINT32_MAX : 0);
    }
    const double numbers = (double)(sampled->width - rotation);
    return (numbers * ((precision > 0 ? precision : 0) + STILL_BITS * (double)key_count) +
            (double)logarithms / (1 << 23)) /
           8;
}

/* About the most that rounding to whole numbers moves a value. */
static double rounding_error(const finder *work, const mwi_series *keys) {
    const mwi_sampled_curve *sampled = work->sampled;
    if (sampled->property == MW_ROTATION) {
        return 2.2;
    }
    if (sampled->property != MW_MORPH_WEIGHTS) {
        return sampled->property == MW_TRANSLATION ? 0.7 : 0.5;
    }

    /* Most weights are 0 or 1 at any one time, which are exact. */
    double *errors = work->scratch;
    double *zeros = errors + sampled->width;
    double worst = 0;
    for (size_t i = 0; i < keys->count; i++) {
        for (size_t k = 0; k < sampled->width; k++) {
            const double weight = keys->values[i * sampled->width + k];
            errors[k] = weight == 0 || weight == 1 ? 0 : 0.3;
            zeros[k] = 0;
        }
        worst = fmax(worst, mwi_sampled_distance(sampled, errors, zeros));
    }
    return worst;
}

/* Keeps the Pareto front of size against error, in order. */
static void offer(const finder *work, mwi_encoding encoding) {
    mwi_sampled_curve *sampled = work->sampled;
    const double error = encoding.error;
    if (!(error <= sampled->max_error) || !MWI_RESERVE(work->job, &sampled->encodings, 1)) {
        return;
    }
    mwi_encoding *encodings = sampled->encodings.items;
    size_t at = 0;
    for (; at < sampled->encodings.count && encodings[at].error <= error; at++) {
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

static void offer_precisions(const finder *work, const mwi_series *keys, double least,
                             double sharers) {
    const mwi_sampled_curve *sampled = work->sampled;
    const double times = TIMES_ACCESSOR_BYTES + TIME_BYTES * (double)keys->count;
    const double fixed =
        CHANNEL_BYTES + ACCESSOR_BYTES + (keys->count > 1 ? times / fmax(sharers, 1) : 0);
    const int first = coarsest_precision(sampled, keys->count);
    const int last =
        sampled->property == MW_ROTATION ? MWI_MOST_ROTATION_BITS : first + MOST_PRECISIONS;
    const double ample = fmax(sampled->safe / 8, least / 3);
    double rounding = ldexp(rounding_error(work, keys), -first);
    list_changes(work, keys);
    for (int precision = work->round ? first : last + 1; precision <= last + 1; precision++) {
        rounding = precision <= last ? rounding : 0;
        mwi_encoding encoding = {.key_set = (mw_index)sampled->key_sets.count - 1,
                                 .precision = precision <= last ? precision : MWI_UNROUNDED,
                                 .error =
                                     sqrt(least * (least + rounding / 2) + rounding * rounding)};
        if (encoding.error <= sampled->max_error) {
            encoding.bytes = fixed + bytes_of_values(work, keys->count, encoding.precision);
            offer(work, encoding);
        }
        if (rounding <= ample) {
            break;
        }
        rounding /= 2;
    }
}

/* Offers `count` picks at each useful precision. Returns their error unrounded. */
static double offer_picks(const finder *work, size_t count, double sharers) {
    mwi_sampled_curve *sampled = work->sampled;
    mwi_series keys;
    if (!MWI_RESERVE(work->job, &sampled->key_sets, 1) ||
        !mwi_series_create(work->job, count, sampled->width, &keys)) {
        return HUGE_VAL;
    }
    const double limit = count <= 2 ? sampled->max_error : work->limit;
    const double least =
        mwi_sampled_fit_keys(work->job->ctx, sampled, work->picks, limit, work->scratch, &keys);
    if (!(least <= limit)) {
        mwi_series_free(work->job->ctx, &keys);
        return HUGE_VAL;
    }
    sampled->key_sets.items[sampled->key_sets.count++] = keys;
    offer_precisions(work, &keys, least, sharers);
    return least;
}

static double offer_stride(const finder *work, size_t stride) {
    const mwi_sampled_curve *sampled = work->sampled;
    size_t count = 0;
    for (size_t i = 0; i + 1 < sampled->candidates.count; i += stride) {
        work->picks[count++] = sampled->candidates.items[i];
    }
    work->picks[count++] = sampled->candidates.items[sampled->candidates.count - 1];
    return offer_picks(work, count, (double)sampled->time_users * (stride > 1 ? LIKE_MINDED : 1));
}

static bool spans(const finder *work, size_t from_candidate, size_t to_candidate,
                  double tolerance) {
    const mwi_sampled_curve *sampled = work->sampled;
    const size_t from = sampled->candidates.items[from_candidate];
    const size_t to = sampled->candidates.items[to_candidate];
    const double *times = sampled->samples.times;
    for (size_t n = from + 1; n < to; n++) {
        const size_t half = (to - from) / 2; /* a miss is likeliest in the middle */
        const size_t i = n + half <= to ? n + half - 1 : n + half - (to - from);
        const double share = (times[i] - times[from]) / (times[to] - times[from]);
        mwi_sampled_blend(sampled, mwi_sampled_value(sampled, from), mwi_sampled_value(sampled, to),
                          share, work->scratch);
        if (mwi_sampled_distance(sampled, work->scratch, mwi_sampled_value(sampled, i)) >
            tolerance) {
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

/* Places keys adaptively, at ever smaller errors, while there are no more than `most`. */
static void offer_own_times(const finder *work, size_t most) {
    const mwi_sampled_curve *sampled = work->sampled;
    double tolerance = work->limit;
    for (int halvings = 0; halvings < MOST_PRECISIONS; halvings++) {
        size_t count = 1;
        work->picks[0] = sampled->candidates.items[0];
        for (size_t candidate = 0; candidate + 1 < sampled->candidates.count;) {
            if (count >= most) {
                return;
            }
            candidate = next_candidate(work, candidate, tolerance);
            work->picks[count++] = sampled->candidates.items[candidate];
        }
        const double error = offer_picks(work, count, 1);
        if (error <= work->likely / 2) {
            return;
        }
        tolerance /= 2;
    }
}

/* Returns the longest stride that is likely to do. The error grows with its square, so a stride is
 * skipped if the next will be exact enough too. */
static size_t offer_strides(const finder *work) {
    static const size_t strides[] = {2, 3, 4, 6, 8, 12, 16, 32, 64};
    size_t longest = 1;
    double curvature = HUGE_VAL;
    for (size_t i = 0; i + 1 < MWI_COUNT(strides); i++) {
        const double square = (double)(strides[i] * strides[i]);
        if (strides[i] + 1 >= work->sampled->candidates.count ||
            (i > 0 && curvature * square > 1.5 * work->limit)) {
            break;
        }
        if (curvature * (double)(strides[i + 1] * strides[i + 1]) < work->likely / 2) {
            continue;
        }
        const double error = offer_stride(work, strides[i]);
        longest = error <= work->likely ? strides[i] : longest;
        curvature = error / square;
    }
    return longest;
}

/* Whether one segment can stand for `length` candidates in a fair part of the curve. */
static bool has_long_spans(const finder *work, size_t length) {
    const size_t last = work->sampled->candidates.count - 1;
    size_t found = 0;
    for (size_t i = 0; i + length <= last && 4 * found * length < last; i += length) {
        found += spans(work, i, i + length, work->limit);
    }
    return 4 * found * length >= last;
}

static void offer_fewer_keys(const finder *work) {
    const mwi_sampled_curve *sampled = work->sampled;
    const size_t count = sampled->candidates.count;
    const double ample = sampled->safe / 2;
    work->picks[0] = sampled->candidates.items[0];
    if ((sampled->extent <= 2 * sampled->max_error && offer_picks(work, 1, 1) <= ample) ||
        offer_stride(work, count) <= ample || count <= 2) {
        return;
    }
    offer_stride(work, 1);
    const size_t stride = offer_strides(work);

    /* Times of its own nearly double the cost of a key, where it could share them. Among many keys
     * they cost more yet, since gzip then finds fewer repeats. */
    const size_t gain = sampled->time_users <= 2 ? 1 : sampled->thorough ? 2 : 6;
    const size_t most = count / stride / gain;
    if (most > 2 && has_long_spans(work, mwi_min(2 * gain * stride, count / 2))) {
        offer_own_times(work, most);
    }
}

static void offer_encodings(const finder *work, bool reduce) {
    if (reduce) {
        offer_fewer_keys(work);
    } else if (work->sampled->curve->interpolation != MW_CUBIC) {
        offer_stride(work, 1);
    }
}

MWI_SIMD_VARIANT(void, offer_encodings, (const finder *work, bool reduce),
                 offer_encodings(work, reduce))

bool mwi_sampled_find_encodings(mwi_job *job, mwi_sampled_curve *sampled, bool reduce, bool round) {
    finder work = {.job = job, .sampled = sampled, .round = round};
    const mw_view *values = &sampled->curve->values->view;
    const size_t count = sampled->candidates.count;
    const double times =
        TIMES_ACCESSOR_BYTES + TIME_BYTES * (double)sampled->curve->times->view.count;
    offer(&work,
          (mwi_encoding){.key_set = MW_NONE,
                         .precision = MWI_UNROUNDED,
                         .bytes = CHANNEL_BYTES + ACCESSOR_BYTES + times +
                                  FLOAT_BYTES * (double)(values->count * values->components)});

    /* Along a chain of n channels, 1 / n of the bound is safe, and errors add up as squares. */
    const bool searched = sampled->users == 1 && sampled->property != MW_MORPH_WEIGHTS;
    work.likely = searched ? sqrt(sampled->safe * sampled->max_error) : sampled->safe;
    work.limit = fmin(sampled->max_error, 2 * work.likely);
    work.picks = mwi_alloc(job, count, sizeof *work.picks);
    work.changes = mwi_alloc(job, count, sampled->width * sizeof *work.changes);
    work.scratch = mwi_alloc(job, 4 * sampled->samples.count + 5 * count + 2 * sampled->width,
                             sizeof *work.scratch);
    if (mwi_ok(job) && sampled->max_error > 0) {
        MWI_TUNED(job->ctx, offer_encodings)(&work, reduce);
    }
    mwi_free(job->ctx, work.picks);
    mwi_free(job->ctx, work.changes);
    mwi_free(job->ctx, work.scratch);
    return mwi_ok(job);
}
