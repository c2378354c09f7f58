/* From solved poses to a clip's keys. */
#include "rig/retarget/retarget.h"

#include "base/text.h"
#include "scene/keys.h"

#define SAMPLE_RATE 60.0      /* samples per second, where their keys are fewer */
#define ANGLE_TOLERANCE 5e-4  /* radians */
#define LENGTH_TOLERANCE 1e-4 /* of the rig's size */

enum {
    WIDTH = 7 /* a bone's rotations, and then its translations */
};

static void store_local(const mwi_poser *poser, const mwi_poser_bone *bone, double *rotation,
                        double *translation) {
    const mwi_poser_bone world = {.turn = MWI_NO_TURN};
    const mwi_poser_bone *parent =
        bone->parent != MW_NONE ? &poser->bones.items[bone->parent] : &world;
    const mwi_quat turn = mwi_relative_turn(
        bone->parent_axes,
        mwi_quat_multiply(mwi_relative_turn(parent->turn, bone->turn), bone->parent_axes));
    mwi_quat_store(rotation,
                   mwi_quat_unit(mwi_quat_multiply(turn, mwi_quat_load(bone->local.rotation))));
    const mwi_vec3 offset = mwi_quat_rotate_back(parent->turn, mwi_sub(bone->at, parent->at));
    mwi_vec3_store(translation, mwi_matrix_point(&bone->to_parent, mwi_add(parent->head, offset)));
}

static bool is_within(const mwi_samples *samples, const double *a, const double *b,
                      double tolerance) {
    if (samples->property == MW_ROTATION) {
        return mwi_degrees_apart(mwi_quat_load(a), mwi_quat_unit(mwi_quat_load(b))) <=
               tolerance * 180 / MWI_PI;
    }
    return mwi_length(mwi_sub(mwi_vec3_load(a), mwi_vec3_load(b))) <= tolerance;
}

/* A property that stays at its stored value gets no channel, unless it is `needed`. */
static void add_channel(const mwi_retargeting *work, mw_clip *clip, mw_index node,
                        const mwi_samples *samples, double tolerance, bool needed) {
    bool is_still = true;
    for (size_t i = 1; i < samples->count && is_still; i++) {
        is_still =
            is_within(samples, samples->values + i * samples->width, samples->values, tolerance);
    }
    if (!mwi_all_finite(samples->values, samples->count * samples->width)) {
        mwi_set_error(work->job, MW_ERROR_MALFORMED,
                      "clip \"%s\" reaches values that are not finite",
                      mwi_name_or_empty(clip->name));
    }
    if (!mwi_ok(work->job) ||
        (is_still && !needed && is_within(samples, samples->values, samples->rest, tolerance))) {
        return;
    }
    mw_curve curve = {.interpolation = MW_LINEAR};
    if (is_still ? mwi_curve_constant(work->job, samples->property, samples->values, samples->width,
                                      &curve)
                 : mwi_keys_reduce(work->job, samples, tolerance, &curve)) {
        mw_node *stored = &work->scene->nodes.items[node];
        stored->transform = mwi_node_transform(stored);
        stored->matrix = NULL;
        mwi_clip_add(work->job, work->scene, clip,
                     (mw_channel){.node = node, .property = samples->property}, &curve);
    }
}

/* `keys` has the bone's samples. A clip of the rest pose still needs one channel. */
static void add_bone(const mwi_retargeting *work, const mwi_poser_bone *bone,
                     const mwi_times *times, double *keys, double size, mw_clip *clip) {
    const mw_transform stored = mwi_node_transform(&work->scene->nodes.items[bone->node]);
    mw_transform rest = bone->local;
    double *turns = keys;
    const mwi_samples rotations = {MW_ROTATION, times->items,   turns, times->count,
                                   4,           stored.rotation};
    const mwi_samples translations = {
        MW_TRANSLATION, times->items, keys + 4 * times->count, times->count, 3, stored.translation};
    const mwi_samples scale = {MW_SCALE, times->items, rest.scale, 1, 3, stored.scale};
    add_channel(work, clip, bone->node, &translations,
                LENGTH_TOLERANCE * size * mwi_matrix_stretch(&bone->to_parent), false);
    add_channel(work, clip, bone->node, &rotations, ANGLE_TOLERANCE, bone->drive.travels);
    add_channel(work, clip, bone->node, &scale, 0, false);
}

static bool is_moved(const mwi_poser *poser) {
    bool moved = false;
    for (size_t i = 0; i < poser->player.affected.count && !moved; i++) {
        moved = poser->work->routes[poser->player.affected.items[i]] == MWI_KEYS_RETARGETED;
    }
    return moved;
}

static double size_of(const mwi_poser *poser) {
    double size = 0;
    for (size_t i = 0; i < poser->bones.count; i++) {
        const mwi_poser_bone *bone = &poser->bones.items[i];
        if (bone->follows != MW_NONE && bone->drive.from != MW_NONE && !bone->drive.travels) {
            size =
                fmax(size, mwi_length(mwi_sub(bone->head, poser->bones.items[bone->follows].head)));
        }
    }
    return size;
}

void mwi_bake_retargeted(void *data, const mw_clip *source, mw_clip *clip) {
    mwi_poser *poser = data;
    mwi_job *job = poser->work->job;
    mwi_times times = {0};
    mwi_clip_player_select(&poser->player, source);
    if (!is_moved(poser) || !mwi_clip_sample_times(job, source, SAMPLE_RATE, &times)) {
        mwi_free(job->ctx, times.items);
        return;
    }
    mwi_foot_plan *feet = mwi_plan_feet(poser, &times);
    double *keys = mwi_alloc(job, times.count, poser->bones.count * WIDTH * sizeof *keys);
    for (size_t i = 0; i < times.count && mwi_progress(job, "retargeting", i, times.count); i++) {
        mwi_poser_seek(poser, times.items[i]);
        if (feet != NULL) {
            mwi_plant_feet(poser, feet, i);
        }
        for (size_t k = 0; k < poser->bones.count; k++) {
            double *own = keys + k * WIDTH * times.count;
            store_local(poser, &poser->bones.items[k], own + 4 * i, own + 4 * times.count + 3 * i);
        }
    }
    const double size = size_of(poser);
    for (size_t k = 0; k < poser->bones.count && mwi_ok(job); k++) {
        add_bone(poser->work, &poser->bones.items[k], &times, keys + k * WIDTH * times.count, size,
                 clip);
    }
    mwi_free(job->ctx, keys);
    mwi_free(job->ctx, feet);
    mwi_free(job->ctx, times.items);
}
