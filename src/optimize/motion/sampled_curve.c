/* Sampling a curve, and playing keys. */
#include "optimize/motion/sampled_curve.h"

#include "base/sort.h"
#include "scene/curve.h"

/* Radians between samples. Errors along a chain add up differently as its joints turn. */
#define LONGEST_TURN 0.2

/* A target may change only colours or normals, so no weight may be off by more than this. */
#define COARSEST_WEIGHT 0.01

enum {
    MOST_SPLINE_SEGMENTS = 64,
    MOST_GRID_GROWTH = 8
};

bool mwi_series_create(mwi_job *job, size_t count, size_t width, mwi_series *series) {
    *series = (mwi_series){mwi_alloc(job, count, sizeof(double)),
                           mwi_alloc(job, count, width * sizeof(double)), count};
    return series->times != NULL && series->values != NULL;
}

void mwi_series_free(const mw_context *ctx, mwi_series *series) {
    mwi_free(ctx, series->times);
    mwi_free(ctx, series->values);
    *series = (mwi_series){0};
}

void mwi_sampled_free(const mw_context *ctx, mwi_sampled_curve *sampled) {
    mwi_series_free(ctx, &sampled->samples);
    mwi_free(ctx, sampled->candidates.items);
    mwi_free(ctx, sampled->picks.items);
    mwi_free(ctx, sampled->encodings.items);
}

bool mwi_times_add_keys(mwi_job *job, mwi_times *times, const mw_curve *curve) {
    const size_t count = curve->times->view.count;
    double *added = MWI_EXTEND(job, times, count);
    if (added == NULL) {
        return false;
    }
    mwi_view_read(job->ctx, &curve->times->view, 0, count, added);
    float earliest = 0;
    for (size_t i = 0; i < count; i++) {
        const float time = (float)added[i] > earliest ? (float)added[i] : earliest;
        added[i] = (double)time;
        earliest = nextafterf(time, INFINITY);
    }
    return true;
}

bool mwi_times_merge(mwi_job *job, mwi_times *times) {
    const size_t count = times->count;
    uint64_t *keyed = mwi_alloc(job, count, 2 * sizeof *keyed);
    if (keyed == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        keyed[i] = mwi_keyed(mwi_float_key((float)times->items[i]), 0);
    }
    mwi_sort_keyed(keyed, keyed + count, count);
    times->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || keyed[i] != keyed[i - 1]) {
            const uint32_t bits = mwi_key_of(keyed[i]);
            float time = 0;
            memcpy(&time, &bits, sizeof time);
            times->items[times->count++] = (double)time;
        }
    }
    mwi_free(job->ctx, keyed);
    return true;
}

double mwi_rotation_distance(mwi_quat a, mwi_quat b) {
    const mwi_quat turn = mwi_quat_multiply(a, mwi_quat_conjugate(b));
    return 2 * mwi_length((mwi_vec3){turn.x, turn.y, turn.z});
}

double mwi_sampled_distance(const mwi_sampled_curve *sampled, const double *a, const double *b) {
    if (sampled->property == MW_ROTATION) {
        return mwi_rotation_distance(mwi_quat_load(a), mwi_quat_load(b));
    }
    if (sampled->property == MW_TRANSLATION) {
        return mwi_length(mwi_sub(mwi_vec3_load(a), mwi_vec3_load(b)));
    }
    double largest = 0;
    double moved = 0;
    for (size_t i = 0; i < sampled->width; i++) {
        const double difference = fabs(a[i] - b[i]);
        largest = difference > largest ? difference : largest;
        moved += sampled->reach != NULL ? difference * sampled->reach[i] : 0;
    }
    return sampled->reach != NULL ? fmax(moved, largest * sampled->max_error / COARSEST_WEIGHT)
                                  : largest;
}

/* Over a short arc, two terms of the sines' series are as exact as a float, and much quicker. */
static void blend_rotations(const double *from, const double *to, double share, double *out) {
    const double cosine = mwi_quat_dot(mwi_quat_load(from), mwi_quat_load(to));
    if (fabs(cosine) < 0.995) {
        mwi_quat_store(out, mwi_quat_slerp(mwi_quat_load(from), mwi_quat_load(to), share));
        return;
    }
    const double bend = (1 - fabs(cosine)) / 3;
    const double rest = 1 - share;
    const double from_share = rest * (1 - bend * rest * rest);
    const double to_share = copysign(share * (1 - bend * share * share), cosine);
    for (size_t i = 0; i < 4; i++) {
        out[i] = from[i] * from_share + to[i] * to_share;
    }
    const double to_unit = 1 / mwi_quat_length(mwi_quat_load(out));
    for (size_t i = 0; i < 4; i++) {
        out[i] *= to_unit;
    }
}

void mwi_sampled_blend(const mwi_sampled_curve *sampled, const double *from, const double *to,
                       double share, double *out) {
    if (share <= 0 || sampled->curve->interpolation == MW_STEP) {
        memcpy(out, from, sampled->width * sizeof *out);
    } else if (sampled->property == MW_ROTATION) {
        blend_rotations(from, to, share, out);
    } else {
        for (size_t i = 0; i < sampled->width; i++) {
            out[i] = from[i] + share * (to[i] - from[i]);
        }
    }
}

void mwi_sampled_play(const mwi_sampled_curve *sampled, const mwi_series *keys, double time,
                      size_t *cursor, double *out) {
    while (*cursor + 1 < keys->count && keys->times[*cursor + 1] <= time) {
        ++*cursor;
    }
    const double *times = keys->times + *cursor;
    const double *from = keys->values + *cursor * sampled->width;
    const double share = *cursor + 1 < keys->count ? (time - times[0]) / (times[1] - times[0]) : 0;
    mwi_sampled_blend(sampled, from, from + sampled->width, share, out);
}

/* A spline's keys come without their tangents. */
static bool read_keys(mwi_job *job, const mwi_sampled_curve *sampled, const mwi_times *times,
                      mwi_series *keys) {
    if (!mwi_series_create(job, times->count, sampled->width, keys)) {
        return false;
    }
    const mw_view *values = &sampled->curve->values->view;
    const size_t elements = sampled->width / values->components;
    for (size_t i = 0; i < keys->count; i++) {
        double *value = keys->values + i * sampled->width;
        const size_t part = sampled->curve->interpolation == MW_CUBIC ? 3 * i + 1 : i;
        keys->times[i] = times->items[i];
        mwi_view_read(job->ctx, values, part * elements, elements, value);
        if (sampled->property == MW_ROTATION) {
            mwi_quat_store(value, mwi_quat_unit(mwi_quat_load(value)));
        }
    }
    return true;
}

static bool fits_grid(const mwi_times *own, const mwi_times *grid) {
    if (grid == NULL || grid->count > MOST_GRID_GROWTH * own->count) {
        return false;
    }
    size_t found = 0;
    for (size_t i = 0; i < grid->count && found < own->count; i++) {
        found += grid->items[i] == own->items[found];
    }
    return found == own->count;
}

/* How many linear segments each span of a spline needs. Halving them quarters the error. */
static size_t spline_segments(mwi_job *job, const mwi_sampled_curve *sampled,
                              const mwi_series *keys) {
    double *values = mwi_alloc(job, 2, sampled->width * sizeof *values);
    double bulge = 0;
    size_t cursor = 0;
    for (size_t i = 1; values != NULL && i < keys->count; i++) {
        for (int quarter = 1; quarter < 4; quarter++) {
            const double time =
                keys->times[i - 1] + (keys->times[i] - keys->times[i - 1]) * quarter / 4;
            mwi_curve_evaluate(sampled->curve, time, sampled->property == MW_ROTATION, values);
            mwi_sampled_play(sampled, keys, time, &cursor, values + sampled->width);
            bulge = fmax(bulge, mwi_sampled_distance(sampled, values, values + sampled->width));
        }
    }
    mwi_free(job->ctx, values);
    size_t segments = 2;
    while (segments < MOST_SPLINE_SEGMENTS &&
           32 * bulge > sampled->max_error * (double)(segments * segments)) {
        segments *= 2;
    }
    return segments;
}

static void add_sample(mwi_job *job, mwi_sampled_curve *sampled, mwi_times *times, double time,
                       bool candidate) {
    time = (double)(float)time;
    if (times->count == 0 || time > times->items[times->count - 1]) {
        double *added = MWI_PUSH(job, times);
        if (added == NULL) {
            return;
        }
        *added = time;
    }
    const uint32_t sample = (uint32_t)times->count - 1;
    if (candidate && (sampled->candidates.count == 0 ||
                      sampled->candidates.items[sampled->candidates.count - 1] != sample)) {
        uint32_t *added = MWI_PUSH(job, &sampled->candidates);
        if (added != NULL) {
            *added = sample;
        }
    }
}

/* How many parts a linear span is measured in. */
static size_t parts_of_span(const mwi_sampled_curve *sampled, const mwi_series *keys, double start,
                            double end, size_t *cursor) {
    if (sampled->property != MW_ROTATION) {
        return sampled->property == MW_MORPH_WEIGHTS ? 1 : 2;
    }
    double from[4];
    double to[4];
    mwi_sampled_play(sampled, keys, start, cursor, from);
    mwi_sampled_play(sampled, keys, end, cursor, to);
    return 2 + (size_t)(MWI_PI / 2 * mwi_rotation_distance(mwi_quat_load(from), mwi_quat_load(to)) /
                        LONGEST_TURN);
}

static void choose_times(mwi_job *job, mwi_sampled_curve *sampled, const mwi_series *keys,
                         const mwi_times *candidates, mwi_times *times) {
    const mw_interpolation interpolation = sampled->curve->interpolation;
    const size_t segments = interpolation == MW_CUBIC ? spline_segments(job, sampled, keys) : 0;
    size_t cursor = 0;
    add_sample(job, sampled, times, candidates->items[0], true);
    for (size_t i = 1; i < candidates->count && mwi_ok(job); i++) {
        const double start = candidates->items[i - 1];
        const double end = candidates->items[i];
        if (interpolation == MW_STEP) {
            add_sample(job, sampled, times, (double)nextafterf((float)end, 0), false);
        } else {
            const size_t parts =
                segments > 0 ? 2 * segments : parts_of_span(sampled, keys, start, end, &cursor);
            for (size_t k = 1; k < parts; k++) {
                const double time = start + (end - start) * (double)k / (double)parts;
                add_sample(job, sampled, times, time, segments > 0 && k % 2 == 0);
            }
        }
        add_sample(job, sampled, times, end, true);
    }
}

static void take_samples(mwi_sampled_curve *sampled, const mwi_series *keys) {
    const mwi_series *samples = &sampled->samples;
    size_t cursor = 0;
    for (size_t i = 0; i < samples->count; i++) {
        double *value = samples->values + i * sampled->width;
        if (sampled->curve->interpolation == MW_CUBIC) {
            mwi_curve_evaluate(sampled->curve, samples->times[i], sampled->property == MW_ROTATION,
                               value);
        } else {
            mwi_sampled_play(sampled, keys, samples->times[i], &cursor, value);
        }
        sampled->extent =
            fmax(sampled->extent, mwi_sampled_distance(sampled, value, samples->values));
    }
}

bool mwi_sample_curve(mwi_job *job, mwi_sampled_curve *sampled, const mwi_times *grid) {
    mwi_times own = {0};
    mwi_times times = {0};
    mwi_series keys = {0};
    if (mwi_times_add_keys(job, &own, sampled->curve) && read_keys(job, sampled, &own, &keys)) {
        const bool on_grid = sampled->curve->interpolation == MW_LINEAR && fits_grid(&own, grid);
        sampled->time_users = on_grid ? 0 : 1;
        choose_times(job, sampled, &keys, on_grid ? grid : &own, &times);
        sampled->samples = (mwi_series){
            times.items, mwi_alloc(job, times.count, sampled->width * sizeof(double)), times.count};
        if (mwi_ok(job)) {
            take_samples(sampled, &keys);
        }
    }
    mwi_series_free(job->ctx, &keys);
    mwi_free(job->ctx, own.items);
    return mwi_ok(job);
}
