/* A stretch of a curve, as a curve of its own that plays the same. */
#include "scene/curve.h"

#include <float.h>

typedef struct cutter {
    const mw_curve *source;
    bool cubic;
    size_t width;
    double from;
    double *times;  /* of the part */
    double *values; /* a key is a value or, if it is cubic, has a tangent on either side of that */
    double *probe;
} cutter;

static double *value_of(const cutter *work, size_t key) {
    return work->values + work->width * (work->cubic ? 3 * key + 1 : key);
}

/* A piece of a cubic is a cubic, and four evenly spaced values give the slopes at its ends. */
static void fit_tangents(const cutter *work, size_t key) {
    static const double slope_at_start[] = {-5.5, 9, -4.5, 1};
    const double span = work->times[key + 1] - work->times[key];
    double *leaving = value_of(work, key) + work->width;
    double *arriving = leaving + work->width;
    memset(leaving, 0, 2 * work->width * sizeof *leaving);
    for (size_t i = 0; i < 4; i++) {
        const double time = work->from + work->times[key] + span * (double)i / 3;
        mwi_curve_evaluate(work->source, time, false, work->probe);
        for (size_t k = 0; k < work->width; k++) {
            leaving[k] += slope_at_start[i] * work->probe[k] / span;
            arriving[k] -= slope_at_start[3 - i] * work->probe[k] / span;
        }
    }
}

/* Between its keys a spline of rotations is not unit, but a key must be. */
static void make_unit(const cutter *work, size_t key) {
    double *value = value_of(work, key);
    const double length = mwi_quat_length(mwi_quat_load(value));
    for (double *number = value - 4; length > 0 && number < value + 8; number++) {
        *number /= length;
    }
}

/* The keys between the two ends are in place already. */
static void make_ends(const cutter *work, size_t count, bool rotation) {
    const size_t ends[] = {0, count - 1};
    for (size_t i = 0; i < 2; i++) {
        mwi_curve_evaluate(work->source, work->from + work->times[ends[i]],
                           rotation && !work->cubic, value_of(work, ends[i]));
    }
    if (work->cubic && count > 1) {
        fit_tangents(work, 0);
        fit_tangents(work, count - 2);
    }
    for (size_t i = 0; work->cubic && rotation && i < 2; i++) {
        make_unit(work, ends[i]);
    }
}

/* A key within a float's rounding of an end is taken to be on it. */
static size_t find_inner_keys(const double *times, size_t count, double from, double to,
                              size_t *first) {
    *first = 0;
    while (*first < count && times[*first] <= from + fabs(from) * (double)FLT_EPSILON) {
        ++*first;
    }
    const double margin = fmax(fabs(to), to - from) * (double)FLT_EPSILON;
    size_t end = *first;
    while (end < count && times[end] < to - margin) {
        end++;
    }
    return end - *first;
}

/* `room` has the source's times, and space for one value after them. */
static bool cut(mwi_job *job, cutter *work, double *room, double length, mw_curve *part) {
    const mw_view *values = &work->source->values->view;
    const size_t keys = work->source->times->view.count;
    const size_t elements = values->count / keys;
    size_t first = 0;
    const size_t inner = find_inner_keys(room, keys, work->from, work->from + length, &first);
    const size_t count = length > 0 ? inner + 2 : 1;
    part->times = mwi_array_create(job, MW_F64, 1, count);
    part->values = mwi_array_create(job, MW_F64, values->components, count * elements);
    if (part->times == NULL || part->values == NULL) {
        return false;
    }
    work->times = mwi_array_data(part->times);
    work->values = memset(mwi_array_data(part->values), 0, mwi_array_bytes(part->values));
    work->probe = room + keys;
    work->times[0] = 0;
    for (size_t i = 0; i < inner; i++) {
        work->times[i + 1] = room[first + i] - work->from;
    }
    work->times[count - 1] = length;
    mwi_view_read(job->ctx, values, first * elements, inner * elements,
                  work->values + elements * values->components);
    return true;
}

bool mwi_curve_cut(mwi_job *job, const mw_curve *curve, bool rotation, double from, double length,
                   mw_curve *part) {
    const mw_view *times = &curve->times->view;
    cutter work = {.source = curve,
                   .cubic = curve->interpolation == MW_CUBIC,
                   .width = mwi_curve_width(curve),
                   .from = from};
    *part = (mw_curve){.json = curve->json, .interpolation = curve->interpolation};
    double *room = mwi_alloc(job, times->count + work.width, sizeof *room);
    if (room == NULL) {
        return false;
    }
    mwi_view_read(job->ctx, times, 0, times->count, room);
    if (cut(job, &work, room, length, part)) {
        make_ends(&work, part->times->view.count, rotation);
    } else {
        mwi_array_replace(&part->times, NULL);
        mwi_array_replace(&part->values, NULL);
    }
    mwi_free(job->ctx, room);
    return part->times != NULL;
}
