#include "base/number.h"
#include "base/text.h"
#include "formats/gltf/write/conform.h"
#include "scene/curve.h"

/* Weights have nothing to drive once their node's geometry has been dropped or moved. */
static void drop_idle_channels(const mw_scene *scene, mw_clip *clip) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        const char *rest = NULL;
        const mw_node *node =
            mw_scene_node(scene, mwi_channel_morphed_node(&clip->channels[i], &rest));
        const bool idle = node != NULL && mwi_node_target_count(scene, node) == 0;
        if (!idle) {
            clip->channels[kept++] = clip->channels[i];
        }
    }
    clip->channel_count = kept;
}

/* A spline needs two keys. One key holds its value, and its tangents mean nothing. */
static bool flatten_lone_key(mwi_job *job, mw_curve *curve) {
    if (curve->interpolation != MW_CUBIC || curve->times->view.count > 1) {
        return true;
    }
    mw_view value = curve->values->view;
    value.count /= 3;
    value.data = mwi_view_at(&value, value.count);
    mw_array *values = mwi_array_wrap(job, curve->values->blob, value);
    if (values != NULL) {
        mwi_array_replace(&curve->values, values);
        curve->interpolation = MW_STEP;
    }
    return values != NULL;
}

static bool delay_times(mwi_job *job, mw_curve *curve, double delay) {
    mw_array *times = mwi_array_convert(job, curve->times, MW_F64);
    if (times == NULL) {
        return false;
    }
    double *values = mwi_array_data(times);
    for (size_t i = 0; i < times->view.count; i++) {
        values[i] += delay;
    }
    mwi_array_replace(&curve->times, times);
    return true;
}

static bool conform_curves(mwi_job *job, mw_clip *clip) {
    double start = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        mw_array *times = clip->curves[i].times;
        start = fmin(start, mwi_array_range(times).low[0] / mwi_view_divisor(&times->view));
    }
    if (start < 0) {
        mwi_warn(job, "value-mended", "clip \"%s\" began at %s s, and was moved to begin at 0",
                 mwi_name_or_empty(clip->name), mwi_show(start).text);
    }
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (!flatten_lone_key(job, &clip->curves[i]) ||
            (start < 0 && !delay_times(job, &clip->curves[i], -start))) {
            return false;
        }
    }
    return true;
}

bool mwi_gltf_conform_clips(mwi_job *job, mw_scene *scene) {
    size_t kept = 0;
    for (size_t i = 0; i < scene->clips.count; i++) {
        mw_clip clip = scene->clips.items[i];
        drop_idle_channels(scene, &clip);
        if (clip.channel_count > 0) {
            conform_curves(job, &clip);
            scene->clips.items[kept++] = clip;
        } else {
            mwi_warn(job, "empty-dropped", "clip %zu \"%s\" drives nothing, and was dropped", i,
                     mwi_name_or_empty(clip.name));
            mwi_scene_warn_of_renumbering(job, scene, MW_CLIPS);
            mwi_clip_clear(&clip);
        }
    }
    scene->clips.count = kept;
    return mwi_ok(job);
}
