/* Making a clip from a range of another's times. */
#include "base/number.h"
#include "base/text.h"
#include "scene/curve.h"
#include "scene/keys.h"
#include "scene/rename.h"

#include <meshwright/clips.h>

#include <float.h>

/* A spline of quaternions is shorter than 1 between its keys, but a key must be unit. So part of a
 * segment is not exactly another segment, and is fitted by several, with an error that falls as the
 * fourth power of their number. */
enum {
    ROTATION_SUBDIVISIONS = 16,
    ROTATION_KEY = 12 /* numbers: a tangent, a value and a tangent */
};

typedef struct rotation_fit {
    const mw_curve *source;
    double from;
    double *times;
    double *keys;
    size_t count;
} rotation_fit;

static mwi_quat rotation_at(const mw_curve *curve, double time, bool unit) {
    double value[4];
    mwi_curve_evaluate(curve, time, unit, value);
    return mwi_quat_load(value);
}

/* The derivative of the normalised spline, by a second-order difference on the side of `step`. */
static mwi_quat rotation_rate(const mw_curve *curve, double time, double step) {
    const mwi_quat near = mwi_quat_combine(rotation_at(curve, time, true), -1.5,
                                           rotation_at(curve, time + step, true), 2);
    return mwi_quat_combine(near, 1 / step, rotation_at(curve, time + 2 * step, true), -0.5 / step);
}

/* Splits the segment that starts at the last key so far. The key at `end` is left for the caller to
 * add, except for its in-tangent, which is returned. */
static mwi_quat split_segment(rotation_fit *fit, double end) {
    const double start = fit->times[fit->count - 1];
    const double step = (end - start) / 1024;
    mwi_quat_store(fit->keys + ROTATION_KEY * fit->count - 4,
                   rotation_rate(fit->source, fit->from + start, step));
    for (size_t i = 1; i < ROTATION_SUBDIVISIONS; i++) {
        const double time = start + (end - start) * (double)i / ROTATION_SUBDIVISIONS;
        const mwi_quat rate = rotation_rate(fit->source, fit->from + time, step);
        double *key = fit->keys + ROTATION_KEY * fit->count;
        mwi_quat_store(key, rate);
        mwi_quat_store(key + 4, rotation_at(fit->source, fit->from + time, true));
        mwi_quat_store(key + 8, rate);
        fit->times[fit->count++] = time;
    }
    return rotation_rate(fit->source, fit->from + end, -step);
}

/* The new keys must also stay apart when their times are written as floats. */
static bool needs_split(const rotation_fit *fit, double start, double end) {
    const double first = mwi_quat_length(rotation_at(fit->source, fit->from + start, false));
    const double last = mwi_quat_length(rotation_at(fit->source, fit->from + end, false));
    return fmax(fabs(first - 1), fabs(last - 1)) > 1e-5 && end - start > 1e-4 * end;
}

static void fit_rotations(rotation_fit *fit, const mw_curve *part) {
    const double *times = mwi_array_data(part->times);
    const double *keys = mwi_array_data(part->values);
    const size_t count = part->times->view.count;
    for (size_t i = 0; i < count; i++) {
        mwi_quat arriving = mwi_quat_load(keys + ROTATION_KEY * i);
        if (i > 0 && (i == 1 || i == count - 1) && needs_split(fit, times[i - 1], times[i])) {
            arriving = split_segment(fit, times[i]);
        }
        double *key = fit->keys + ROTATION_KEY * fit->count;
        memcpy(key, keys + ROTATION_KEY * i, ROTATION_KEY * sizeof *key);
        mwi_quat_store(key, arriving);
        fit->times[fit->count++] = times[i];
    }
}

/* On failure, `part` is left with no arrays. */
static bool refit_ends(mwi_job *job, const mw_curve *source, double from, mw_curve *part) {
    const size_t most = part->times->view.count + 2 * (size_t)ROTATION_SUBDIVISIONS;
    double *room = mwi_alloc(job, most, (1 + ROTATION_KEY) * sizeof *room);
    mw_array *times = NULL;
    mw_array *values = NULL;
    if (room != NULL) {
        rotation_fit fit = {source, from, room, room + most, 0};
        fit_rotations(&fit, part);
        times = mwi_array_create(job, MW_F64, 1, fit.count);
        values = mwi_array_create(job, MW_F64, 4, 3 * fit.count);
        if (times != NULL && values != NULL) {
            memcpy(mwi_array_data(times), fit.times, mwi_array_bytes(times));
            memcpy(mwi_array_data(values), fit.keys, mwi_array_bytes(values));
        } else {
            mwi_array_replace(&times, NULL);
            mwi_array_replace(&values, NULL);
        }
    }
    mwi_array_replace(&part->times, times);
    mwi_array_replace(&part->values, values);
    mwi_free(job->ctx, room);
    return times != NULL;
}

static bool cut_channels(mwi_job *job, mw_scene *scene, const mw_clip *source, double from,
                         double length, mw_clip *clip) {
    for (size_t i = 0; i < source->channel_count; i++) {
        const mw_channel *channel = &source->channels[i];
        const mw_curve *curve = &source->curves[channel->curve];
        if (mwi_curve_width(curve) == 0) {
            return mwi_fail(job, MW_ERROR_UNSUPPORTED,
                            "channel %zu of clip \"%.80s\" cannot be cut: its values do not divide "
                            "among its keys",
                            i, mwi_name_or_empty(source->name));
        }
        const bool rotation = mwi_channel_target(scene, channel).property == MW_ROTATION;
        mw_curve part;
        if (!mwi_curve_cut(job, curve, rotation, from, length, &part) ||
            (rotation && part.interpolation == MW_CUBIC && !refit_ends(job, curve, from, &part)) ||
            !mwi_clip_add(job, scene, clip, *channel, &part)) {
            return false;
        }
    }
    return true;
}

/* Times are stored as floats, so a clip that ends at 0.4 may last a little longer than that. */
static bool check_range(mwi_job *job, const mw_clip *clip, double from, double to) {
    return (from >= 0 && from < to && from < clip->duration * (1 - (double)FLT_EPSILON)) ||
           mwi_fail(job, MW_ERROR_ARGUMENT,
                    "the range from %s to %s s holds nothing of clip \"%.80s\", which runs from 0 "
                    "to %s s",
                    mwi_show(from).text, mwi_show(to).text, mwi_name_or_empty(clip->name),
                    mwi_show(clip->duration).text);
}

static void cut_clip(mwi_job *job, mw_scene *scene, mw_index index, double from, double to,
                     const char *name) {
    mw_clip *source = &scene->clips.items[index];
    mw_clip clip = {.name = mwi_scene_claim_name(job, scene, MW_CLIPS, index, name),
                    .json = source->json};
    mw_clip *place = NULL;
    if (clip.name != NULL &&
        cut_channels(job, scene, source, from, fmin(to, source->duration) - from, &clip)) {
        const bool replaces = strcmp(clip.name, mwi_name_or_empty(source->name)) == 0;
        place = replaces ? source : MWI_PUSH(job, &scene->clips);
    }
    mwi_clip_clear(place != NULL ? place : &clip);
    if (place != NULL) {
        *place = clip;
    }
}

mw_status mw_scene_cut_clip(mw_scene *scene, mw_index clip, double from, double to,
                            const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const bool sound = mwi_scene_check_index(&job, scene, MW_CLIPS, clip) &&
                       check_range(&job, &scene->clips.items[clip], from, to);
    mw_scene *edited = sound ? mwi_scene_copy(&job, scene) : NULL;
    if (edited != NULL) {
        cut_clip(&job, edited, clip, from, to, name);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}
