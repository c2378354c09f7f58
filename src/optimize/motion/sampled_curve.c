/* Sampling a curve. A linear one needs only its keys, since the error of any subset of them peaks
 * at one. */
#include "optimize/motion/sampled_curve.h"

#include "base/sort.h"
#include "scene/curve.h"

/* A target may change only colours or normals, so no weight may be off by more than this. */
#define COARSEST_WEIGHT 0.01

enum {
    MOST_SPLINE_SEGMENTS = 64,
    MOST_GRID_GROWTH = 8
};

bool mwi_series_create(mwi_job *job, size_t count, size_t width, mwi_series *series) {
    double *block = mwi_alloc(job, count, (1 + width) * sizeof *block);
    *series = (mwi_series){block, block != NULL ? block + count : NULL, count};
    return block != NULL;
}

void mwi_series_free(const mw_context *ctx, mwi_series *series) {
    mwi_free(ctx, series->times);
    *series = (mwi_series){0};
}

void mwi_sampled_free(const mw_context *ctx, mwi_sampled_curve *sampled) {
    mwi_series_free(ctx, &sampled->samples);
    mwi_free(ctx, sampled->candidates.items);
    for (size_t i = 0; i < sampled->key_sets.count; i++) {
        mwi_series_free(ctx, &sampled->key_sets.items[i]);
    }
    mwi_free(ctx, sampled->key_sets.items);
    mwi_free(ctx, sampled->encodings.items);
}

bool mwi_times_add_keys(mwi_job *job, mwi_times *times, const mw_curve *curve) {
    const size_t count = curve->times->view.count;
    double *added = MWI_EXTEND(job, times, count);
    if (added == NULL) {
        return false;
    }
    mwi_view_read(job->ctx, &curve->times->view, 0, count, added);
    float last = -1;
    for (size_t i = 0; i < count; i++) {
        const float time = (float)added[i] > 0 ? (float)added[i] : 0;
        last = time > last ? time : nextafterf(last, INFINITY);
        added[i] = (double)last;
    }
    return true;
}

bool mwi_times_merge(mwi_job *job, mwi_times *times) {
    const size_t count = times->count;
    size_t rising = 1;
    while (rising < count && times->items[rising - 1] < times->items[rising]) {
        rising++;
    }
    if (rising >= count) {
        return true;
    }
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

double mwi_factor_distance(const mwi_sampled_curve *sampled, const double *a, const double *b) {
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

/* A spline's keys come without their tangents. */
static bool read_keys(mwi_job *job, const mwi_sampled_curve *sampled, const mwi_times *times,
                      mwi_series *keys) {
    if (!mwi_series_create(job, times->count, sampled->width, keys)) {
        return false;
    }
    const mw_view *values = &sampled->curve->values->view;
    const size_t elements = sampled->width / values->components;
    memcpy(keys->times, times->items, keys->count * sizeof *keys->times);
    if (sampled->curve->interpolation != MW_CUBIC) {
        mwi_view_read(job->ctx, values, 0, keys->count * elements, keys->values);
    }
    for (size_t i = 0; i < keys->count; i++) {
        double *value = keys->values + i * sampled->width;
        if (sampled->curve->interpolation == MW_CUBIC) {
            mwi_view_read(job->ctx, values, (3 * i + 1) * elements, elements, value);
        }
        if (sampled->property == MW_ROTATION) {
            mwi_quat_store(value, mwi_rotation_unit(mwi_quat_load(value)));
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

static void choose_times(mwi_job *job, mwi_sampled_curve *sampled, const mwi_series *keys,
                         const mwi_times *candidates, mwi_times *times) {
    const mw_interpolation interpolation = sampled->curve->interpolation;
    const size_t segments = interpolation == MW_CUBIC ? spline_segments(job, sampled, keys) : 0;
    add_sample(job, sampled, times, candidates->items[0], true);
    for (size_t i = 1; i < candidates->count && mwi_ok(job); i++) {
        const double start = candidates->items[i - 1];
        const double end = candidates->items[i];
        if (interpolation == MW_STEP) {
            add_sample(job, sampled, times, (double)nextafterf((float)end, 0), false);
        } else {
            const size_t parts = 2 * segments;
            for (size_t k = 1; k < parts; k++) {
                const double time = start + (end - start) * (double)k / (double)parts;
                add_sample(job, sampled, times, time, k % 2 == 0);
            }
        }
        add_sample(job, sampled, times, end, true);
    }
}

static void take_samples(mwi_job *job, mwi_sampled_curve *sampled, const mwi_series *keys,
                         const mwi_times *candidates) {
    mwi_series *samples = &sampled->samples;
    mwi_times times = {0};
    choose_times(job, sampled, keys, candidates, &times);
    size_t cursor = 0;
    mwi_series_create(job, times.count, sampled->width, samples);
    for (size_t i = 0; i < times.count && mwi_ok(job); i++) {
        double *value = samples->values + i * sampled->width;
        samples->times[i] = times.items[i];
        if (sampled->curve->interpolation == MW_CUBIC) {
            mwi_curve_evaluate(sampled->curve, times.items[i], sampled->property == MW_ROTATION,
                               value);
        } else {
            mwi_sampled_play(sampled, keys, times.items[i], &cursor, value);
        }
    }
    mwi_free(job->ctx, times.items);
}

/* Takes over the keys, which are all candidates. */
static void take_keys(mwi_job *job, mwi_sampled_curve *sampled, mwi_series *keys) {
    uint32_t *candidates = MWI_EXTEND(job, &sampled->candidates, keys->count);
    for (uint32_t i = 0; candidates != NULL && i < keys->count; i++) {
        candidates[i] = i;
    }
    sampled->samples = *keys;
    *keys = (mwi_series){0};
}

static bool is_constant(const mwi_sampled_curve *sampled, const mwi_series *keys) {
    const size_t size = (keys->count - 1) * sampled->width * sizeof *keys->values;
    return sampled->curve->interpolation != MW_CUBIC &&
           memcmp(keys->values, keys->values + sampled->width, size) == 0;
}

bool mwi_sample_curve(mwi_job *job, mwi_sampled_curve *sampled, const mwi_times *grid) {
    mwi_times own = {0};
    mwi_series keys = {0};
    if (mwi_times_add_keys(job, &own, sampled->curve) && read_keys(job, sampled, &own, &keys)) {
        const bool constant = grid != NULL && is_constant(sampled, &keys);
        const bool linear = sampled->curve->interpolation == MW_LINEAR;
        const bool on_grid = linear && !constant && fits_grid(&own, grid);
        sampled->time_users = on_grid ? 0 : 1;
        keys.count = constant ? 1 : keys.count;
        if (constant || (linear && (!on_grid || grid->count == own.count))) {
            take_keys(job, sampled, &keys);
        } else {
            take_samples(job, sampled, &keys, on_grid ? grid : &own);
        }
    }
    for (size_t i = 1; i < sampled->samples.count && mwi_ok(job); i++) {
        const double distance =
            mwi_sampled_distance(sampled, mwi_sampled_value(sampled, i), sampled->samples.values);
        sampled->extent = distance > sampled->extent ? distance : sampled->extent;
    }
    mwi_series_free(job->ctx, &keys);
    mwi_free(job->ctx, own.items);
    return mwi_ok(job);
}
