/* Key reduction by a corridor of slopes, also known as the swinging door algorithm. The lines from
 * the last kept key that pass all samples so far form a corridor, which each sample narrows. A span
 * ends before the first sample outside it, so each sample is visited twice at most.
 *
 * A slerp is such a line among rotation vectors relative to the span's start. Two rotations are
 * never farther apart than their vectors, so the same test bounds their error. */
#include "scene/keys.h"

#include "base/text.h"

/* Relative to a curve's largest value. It is about the error of rounding to float. */
#define TOLERANCE 1e-7

/* A viewer might take a much longer arc the other way round. */
#define LONGEST_ARC (MWI_PI / 2)

typedef struct reduction {
    const mwi_samples *samples;
    double tolerance; /* for each component */
    size_t *kept;
    size_t kept_count;

    /* The corridor: for each component, the range of slopes that pass all skipped samples. */
    double *lowest;
    double *highest;
} reduction;

static const double *value_at(const mwi_samples *samples, size_t index) {
    return samples->values + index * samples->width;
}

static bool is_near(const reduction *work, const double *a, const double *b) {
    bool near = true;
    for (size_t k = 0; k < work->samples->width; k++) {
        near &= fabs(a[k] - b[k]) <= work->tolerance;
    }
    return near;
}

/* q and -q are one rotation. Each takes the sign that is nearer to the one before. */
static void align_rotations(const mwi_samples *samples) {
    for (size_t i = 0; i < samples->count; i++) {
        double *q = samples->values + 4 * i;
        const bool opposed =
            mwi_quat_dot(mwi_quat_load(q), mwi_quat_load(i > 0 ? q - 4 : samples->rest)) < 0;
        for (size_t k = 0; opposed && k < 4; k++) {
            q[k] = 0.0 - q[k];
        }
    }
}

/* Keeps the keys at which the value changes. False if it ever does so gradually. */
static bool keep_steps(reduction *work) {
    const mwi_samples *samples = work->samples;
    for (size_t i = 1; i < samples->count; i++) {
        if (is_near(work, value_at(samples, i),
                    value_at(samples, work->kept[work->kept_count - 1]))) {
            continue;
        }
        if (samples->times[i] - samples->times[i - 1] > 1.5 * MWI_JUMP_TIME &&
            samples->property != MW_POINTER) {
            return false;
        }
        work->kept[work->kept_count++] = i;
    }
    return true;
}

static mwi_vec3 rotation_vector(const double *from, const double *to) {
    const mwi_quat turn =
        mwi_quat_multiply(mwi_quat_conjugate(mwi_quat_load(from)), mwi_quat_load(to));
    const mwi_vec3 axis = {turn.x, turn.y, turn.z};
    const double sine = mwi_length(axis);
    if (sine < 1e-4) {
        return turn.w > 0 ? mwi_scale(axis, 2) : (mwi_vec3){2 * MWI_PI, 0, 0};
    }
    return mwi_scale(axis, 2 * atan2(sine, turn.w) / sine);
}

/* Whether a line from the last kept key to sample `to` passes all samples between. Call it for each
 * sample in turn, since it also narrows the corridor. */
static bool line_reaches(const reduction *work, size_t to) {
    const mwi_samples *samples = work->samples;
    const size_t from = work->kept[work->kept_count - 1];
    const double span = samples->times[to] - samples->times[from];
    const bool first = to == from + 1;
    const double *start = value_at(samples, from);
    const double *end = value_at(samples, to);
    const bool rotation = samples->property == MW_ROTATION;
    double turn[3] = {0};
    bool reaches = true;
    if (rotation) {
        const mwi_vec3 vector = rotation_vector(start, end);
        mwi_vec3_store(turn, vector);
        reaches = first || mwi_dot(vector, vector) <= LONGEST_ARC * LONGEST_ARC;
    }
    for (size_t k = 0; k < (rotation ? 3 : samples->width); k++) {
        const double slope = (rotation ? turn[k] : end[k] - start[k]) / span;
        const double slack = work->tolerance / span;
        reaches &= first || (slope >= work->lowest[k] && slope <= work->highest[k]);
        work->lowest[k] =
            first || slope - slack > work->lowest[k] ? slope - slack : work->lowest[k];
        work->highest[k] =
            first || slope + slack < work->highest[k] ? slope + slack : work->highest[k];
    }
    return reaches;
}

/* A file's quaternions are compared by component, since the tolerance is that of their rounding.
 * An arc is kept to a quarter turn, so that no viewer can take it the other way round. */
static bool arc_reaches(const reduction *work, size_t to) {
    const size_t longest = 64;
    const mwi_samples *samples = work->samples;
    const size_t from = work->kept[work->kept_count - 1];
    const mwi_quat start = mwi_quat_load(value_at(samples, from));
    const mwi_quat end = mwi_quat_load(value_at(samples, to));
    bool reaches = to == from + 1 || (to - from <= longest && mwi_quat_dot(start, end) > 0.7);
    for (size_t i = to - 1; reaches && i > from; i--) {
        double between[4];
        const double share = (samples->times[i] - samples->times[from]) /
                             (samples->times[to] - samples->times[from]);
        mwi_quat_store(between, mwi_quat_slerp(start, end, share));
        reaches = is_near(work, between, value_at(samples, i));
    }
    return reaches;
}

static void keep_breakpoints(reduction *work) {
    const mwi_samples *samples = work->samples;
    const bool rotation = samples->property == MW_ROTATION;
    bool still = true; /* since the last kept key */
    work->kept_count = 1;
    for (size_t i = 1; i < samples->count; i++) {
        const double *last = value_at(samples, work->kept[work->kept_count - 1]);
        still &= is_near(work, value_at(samples, i), last);
        if (rotation ? !still && !arc_reaches(work, i) : !line_reaches(work, i)) {
            work->kept[work->kept_count++] = --i;
            still = true;
        }
    }
    if (!still) {
        work->kept[work->kept_count++] = samples->count - 1;
    }
}

bool mwi_curve_create(mwi_job *job, mw_property property, size_t count, size_t width,
                      mw_curve *curve) {
    const size_t components = property <= MW_SCALE ? width : 1;
    curve->times = mwi_array_create(job, MW_F64, 1, count);
    curve->values = mwi_array_create(job, MW_F64, (uint32_t)components, count * width / components);
    if (curve->times == NULL || curve->values == NULL) {
        mwi_array_replace(&curve->times, NULL);
        mwi_array_replace(&curve->values, NULL);
    }
    return curve->times != NULL;
}

static bool store(mwi_job *job, const reduction *work, mw_curve *curve) {
    const mwi_samples *samples = work->samples;
    if (!mwi_curve_create(job, samples->property, work->kept_count, samples->width, curve)) {
        return false;
    }
    double *times = mwi_array_data(curve->times);
    double *values = mwi_array_data(curve->values);
    for (size_t i = 0; i < work->kept_count; i++) {
        times[i] = samples->times[work->kept[i]];
        memcpy(values + i * samples->width, value_at(samples, work->kept[i]),
               samples->width * sizeof *values);
    }
    return true;
}

static double tolerance_for(const mwi_samples *samples) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (size_t i = 0; i < samples->count * samples->width; i++) {
        low = samples->values[i] < low ? samples->values[i] : low;
        high = samples->values[i] > high ? samples->values[i] : high;
    }

    /* Far from the origin a float is coarse, but the writer keeps the offset apart. */
    return TOLERANCE * fmin(fmax(fabs(low), fabs(high)), 10);
}

static bool begin_reduction(mwi_job *job, const mwi_samples *samples, reduction *work) {
    if (samples->property == MW_ROTATION) {
        align_rotations(samples);
    }
    *work = (reduction){.samples = samples,
                        .kept = mwi_alloc_zeroed(job, samples->count, sizeof(size_t)),
                        .kept_count = 1,
                        .lowest = mwi_alloc_zeroed(job, samples->width, 2 * sizeof(double))};
    work->highest = work->lowest != NULL ? work->lowest + samples->width : NULL;
    return work->kept != NULL && work->lowest != NULL;
}

static bool end_reduction(mwi_job *job, const reduction *work) {
    mwi_free(job->ctx, work->kept);
    mwi_free(job->ctx, work->lowest);
    return mwi_ok(job);
}

bool mwi_keys_reduce(mwi_job *job, const mwi_samples *samples, double tolerance, mw_curve *curve) {
    reduction work;
    if (begin_reduction(job, samples, &work)) {
        work.tolerance = tolerance / sqrt(3);
        for (size_t i = 1; i < samples->count; i++) {
            if (tolerance > 0 && !line_reaches(&work, i)) {
                work.kept[work.kept_count++] = --i;
            } else if (!(tolerance > 0) || i + 1 == samples->count) {
                work.kept[work.kept_count++] = i;
            }
        }
        store(job, &work, curve);
    }
    return end_reduction(job, &work);
}

bool mwi_keys_bake(mwi_job *job, const mwi_samples *samples, mw_curve *curve) {
    *curve = (mw_curve){0};
    if (!mwi_all_finite(samples->values, samples->count * samples->width)) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "a clip reaches values that are not finite");
    }
    reduction work;
    if (begin_reduction(job, samples, &work)) {
        work.tolerance = tolerance_for(samples);
        const bool steps = keep_steps(&work);
        if (!steps) {
            keep_breakpoints(&work);
        }
        const bool flags = samples->property == MW_POINTER;
        curve->interpolation = flags || (steps && work.kept_count > 1) ? MW_STEP : MW_LINEAR;
        if (work.kept_count > 1 || !is_near(&work, samples->values, samples->rest)) {
            store(job, &work, curve);
        }
    }
    return end_reduction(job, &work);
}

bool mwi_curve_constant(mwi_job *job, mw_property property, const double *value, size_t width,
                        mw_curve *curve) {
    *curve = (mw_curve){0};
    if (!mwi_curve_create(job, property, 1, width, curve)) {
        return false;
    }
    *(double *)mwi_array_data(curve->times) = 0;
    memcpy(mwi_array_data(curve->values), value, width * sizeof *value);
    return true;
}

/* An animation pointer may target a property only if its parent object exists. */
mw_channel mwi_visibility_channel(mwi_job *job, mw_scene *scene, mw_index node) {
    mwi_text pointer = mwi_text_begin(job);
    mwi_text_format(&pointer, "/nodes/%u/extensions/" MWI_VISIBILITY "/visible", node);
    const mw_channel channel = {.pointer =
                                    mwi_arena_string(job, scene->arena, mwi_text_string(&pointer)),
                                .node = MW_NONE,
                                .property = MW_POINTER};
    mwi_text_free(&pointer);
    scene->nodes.items[node].json = "{\"extensions\":{\"" MWI_VISIBILITY "\":{}}}";
    mwi_scene_declare(job, scene, MWI_VISIBILITY, false);
    return channel;
}

/* Most curves of a clip have a key on every frame, or only one, and can share their times. */
static void share_times(const mw_clip *clip, mw_curve *curve) {
    const size_t farthest = 32;
    const mw_view *own = &curve->times->view;
    for (size_t back = 1; back <= mwi_min(clip->curve_count, farthest); back++) {
        mw_array *earlier = clip->curves[clip->curve_count - back].times;
        const mw_view *other = &earlier->view;
        if (other->count == own->count && other->type == own->type && mwi_view_is_packed(own) &&
            mwi_view_is_packed(other) &&
            memcmp(own->data, other->data, own->count * own->stride) == 0) {
            mwi_array_replace(&curve->times, mwi_array_retain(earlier));
            return;
        }
    }
}

bool mwi_clip_add(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_channel channel,
                  mw_curve *curve) {
    if (curve->times == NULL) {
        return true;
    }
    share_times(clip, curve);
    channel.curve = (mw_index)clip->curve_count;
    mw_clip grown = *clip;
    mw_curve *added = MWI_APPEND(job, scene->arena, grown.curves, grown.curve_count);
    mw_channel *driver = MWI_APPEND(job, scene->arena, grown.channels, grown.channel_count);
    if (added == NULL || driver == NULL) {
        mwi_array_replace(&curve->times, NULL);
        mwi_array_replace(&curve->values, NULL);
        return false;
    }
    *added = *curve;
    *driver = channel;
    *curve = (mw_curve){0};
    grown.duration = fmax(grown.duration, mwi_array_highest(added->times));
    *clip = grown;
    return true;
}

/* A copy in double, with the last `repeated` elements once more at its end. */
static mw_array *with_end_repeated(mwi_job *job, const mw_array *array, size_t repeated) {
    const mw_view *view = &array->view;
    mw_array *longer = mwi_array_create(job, MW_F64, view->components, view->count + repeated);
    if (longer != NULL) {
        double *values = mwi_array_data(longer);
        mwi_view_read(job->ctx, view, 0, view->count, values);
        mwi_view_read(job->ctx, view, view->count - repeated, repeated,
                      values + view->count * view->components);
    }
    return longer;
}

static bool hold_until(mwi_job *job, mw_curve *curve, double time) {
    const size_t keys = curve->times->view.count;
    mw_array *times = with_end_repeated(job, curve->times, 1);
    mw_array *values = with_end_repeated(job, curve->values, curve->values->view.count / keys);
    if (times != NULL && values != NULL) {
        ((double *)mwi_array_data(times))[keys] = time;
        mwi_array_replace(&curve->times, mwi_array_retain(times));
        mwi_array_replace(&curve->values, mwi_array_retain(values));
    }
    mwi_array_release(times);
    mwi_array_release(values);
    return mwi_ok(job);
}

bool mwi_clip_set_length(mwi_job *job, mw_scene *scene, mw_clip *clip, double length) {
    mw_curve held;
    const double *place = scene->nodes.items[0].transform.translation;
    if (clip->channel_count == 0 &&
        !(mwi_curve_constant(job, MW_TRANSLATION, place, 3, &held) &&
          mwi_clip_add(job, scene, clip, (mw_channel){.node = 0, .property = MW_TRANSLATION},
                       &held))) {
        return false;
    }
    for (size_t i = 0; i < clip->curve_count && clip->duration < length; i++) {
        if (clip->curves[i].interpolation != MW_CUBIC) {
            clip->duration = length;
            return hold_until(job, &clip->curves[i], length);
        }
    }
    return true;
}
