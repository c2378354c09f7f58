/* Turns the table of frames into curves. */
#include "formats/biovision/capture.h"
#include "math/euler.h"
#include "scene/keys.h"

typedef struct baker {
    const mwi_biovision_capture *capture;
    mw_scene *scene;
    mw_clip *clip;
    double *times;
    double *values;
} baker;

/* Rotations multiply in the order of the channels, so the last one turns a vector first. */
static void turn(double *rotation, size_t axis, double angle) {
    double degrees[3] = {0};
    degrees[axis] = angle;
    mwi_quat_store(rotation, mwi_quat_multiply(mwi_quat_load(rotation),
                                               mwi_quat_from_euler(degrees, MWI_XYZ)));
}

/* False if the joint has no channel of the property. */
static bool sample(const mwi_biovision_capture *capture, const mwi_biovision_joint *joint,
                   const mwi_samples *samples) {
    bool driven = false;
    for (size_t frame = 0; frame < samples->count && (driven || frame == 0); frame++) {
        const double *row = capture->values.items + frame * capture->channels.count;
        double *value = samples->values + frame * samples->width;
        memcpy(value, samples->rest, samples->width * sizeof *value);
        for (size_t i = joint->first_channel; i < joint->first_channel + joint->channel_count;
             i++) {
            const mwi_biovision_channel *channel = &capture->channels.items[i];
            if (channel->property != samples->property) {
                continue;
            }
            driven = true;
            if (channel->property == MW_ROTATION) {
                turn(value, channel->axis, row[i]);
            } else {
                value[channel->axis] = row[i];
            }
        }
    }
    return driven;
}

static void add_curves(const baker *work, mw_index node) {
    const mwi_biovision_capture *capture = work->capture;
    const mw_transform *rest = &work->scene->nodes.items[node].transform;
    const double *rests[] = {[MW_TRANSLATION] = rest->translation,
                             [MW_ROTATION] = rest->rotation,
                             [MW_SCALE] = rest->scale};
    for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
        const size_t width = property == MW_ROTATION ? 4 : 3;
        const mwi_samples samples = {property, work->times,    work->values, capture->frame_count,
                                     width,    rests[property]};
        mw_curve curve;
        if (sample(capture, &capture->joints.items[node], &samples)) {
            mwi_keys_bake(capture->job, &samples, &curve);
            mwi_clip_add(capture->job, work->scene, work->clip,
                         (mw_channel){.node = node, .property = property}, &curve);
        }
    }
}

bool mwi_biovision_add_clip(const mwi_biovision_capture *capture, mw_scene *scene) {
    mwi_job *job = capture->job;
    const size_t frames = capture->frame_count;
    const baker work = {capture, scene, MWI_PUSH(job, &scene->clips),
                        mwi_alloc(job, frames, sizeof(double)),
                        mwi_alloc(job, frames, 4 * sizeof(double))};
    if (work.clip != NULL && work.times != NULL && work.values != NULL) {
        for (size_t i = 0; i < frames; i++) {
            work.times[i] = (double)i * capture->frame_time;
        }
        for (mw_index node = 0; node < capture->joints.count && mwi_ok(job); node++) {
            add_curves(&work, node);
        }
        if (mwi_ok(job)) {
            mwi_clip_set_length(job, scene, work.clip, (double)(frames - 1) * capture->frame_time);
        }
    }
    mwi_free(job->ctx, work.times);
    mwi_free(job->ctx, work.values);
    return mwi_ok(job);
}
