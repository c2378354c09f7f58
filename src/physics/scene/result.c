/* The new scene: with the clip, or with that clip's last frame as its stored pose. */
#include "physics/scene/simulation.h"
#include "scene/curve.h"
#include "scene/keys.h"

static bool is_recorded(const mwi_simulation *run, mw_index node) {
    const mw_index carrier = node != MW_NONE ? run->nodes[node].carrier : MW_NONE;
    return carrier != MW_NONE && run->bodies.items[carrier].node == node;
}

/* The new clip plays on its own, so it copies the driving clip's channels that the bodies do not
 * replace. A ragdoll's other bones, such as its fingers, hold their start. */
static bool copy_driver_channels(const mwi_simulation *run, mw_clip *clip) {
    for (size_t i = 0; run->driver != NULL && i < run->driver->channel_count; i++) {
        const mw_channel *channel = &run->driver->channels[i];
        const mwi_node_target target = mwi_channel_target(run->source, channel);
        if (target.property <= MW_SCALE && is_recorded(run, target.node)) {
            continue;
        }
        const bool is_limp = target.property <= MW_SCALE && target.node != MW_NONE &&
                             run->nodes[target.node].ragdoll != MW_NONE;
        mw_curve part;
        if (!mwi_curve_cut(run->job, &run->driver->curves[channel->curve],
                           target.property == MW_ROTATION, run->opts.from,
                           is_limp ? 0 : run->report.duration, &part) ||
            !mwi_clip_add(run->job, run->scene, clip, *channel, &part)) {
            return false;
        }
    }
    return true;
}

/* A clip needs a channel, and a node with a matrix may not have one. */
static bool hold_any_node(const mwi_simulation *run, mw_clip *clip) {
    mw_scene *scene = run->scene;
    mw_index node = 0;
    while (node < scene->nodes.count && scene->nodes.items[node].matrix != NULL) {
        node++;
    }
    if (node == scene->nodes.count &&
        (mwi_node_add(run->job, scene) == MW_NONE || !mwi_scene_add_root(run->job, scene, node))) {
        return false;
    }
    const double *place = scene->nodes.items[node].transform.translation;
    const mw_channel channel = {.node = node, .property = MW_TRANSLATION};
    mw_curve held;
    return mwi_curve_constant(run->job, MW_TRANSLATION, place, 3, &held) &&
           mwi_clip_add(run->job, scene, clip, channel, &held) &&
           mwi_clip_set_length(run->job, scene, clip, run->report.duration);
}

/* Takes ownership of the clip. Simulating a result again replaces the earlier simulation clip. */
static bool add_clip(mwi_simulation *run, mw_clip *clip) {
    mw_scene *scene = run->scene;
    if (clip->channel_count == 0 && !hold_any_node(run, clip)) {
        return false;
    }
    mw_index index = mw_scene_find(scene, MW_CLIPS, MW_SIMULATION_CLIP);
    if (index != MW_NONE) {
        mwi_warn(run->job, "clip-replaced", "clip %u \"" MW_SIMULATION_CLIP "\" was replaced",
                 index);
        mwi_clip_clear(&scene->clips.items[index]);
    } else if (MWI_PUSH(run->job, &scene->clips) != NULL) {
        index = (mw_index)scene->clips.count - 1;
    } else {
        return false;
    }
    scene->clips.items[index] = *clip;
    *clip = (mw_clip){0};
    run->report.clip = index;
    return mwi_ok(run->job);
}

static bool store_last_frame(const mwi_simulation *run, const mw_clip *clip) {
    mw_scene *scene = run->scene;
    mw_pose *pose = mwi_simulation_pose(run->job, scene);
    if (pose == NULL) {
        return false;
    }
    mwi_pose_set_clip(pose, clip, run->report.duration);
    for (size_t i = 0; i < clip->channel_count && mwi_ok(run->job); i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        if (target.node == MW_NONE) {
            continue;
        }
        mw_node *node = &scene->nodes.items[target.node];
        const mwi_posed_node *posed = &pose->nodes[target.node];
        node->transform = posed->transform;
        node->hidden = posed->hidden;
        if (target.property == MW_MORPH_WEIGHTS && posed->weights != NULL) {
            node->weights = mwi_arena_copy(run->job, scene->arena, posed->weights,
                                           mwi_node_target_count(scene, node), sizeof(double));
        }
    }
    mw_pose_free(pose);
    return mwi_ok(run->job);
}

bool mwi_simulation_make_result(mwi_simulation *run) {
    mw_clip clip = {.name = MW_SIMULATION_CLIP};
    run->scene = mwi_scene_copy(run->job, run->source);
    const bool made = run->scene != NULL && mwi_simulation_add_tracks(run, &clip) &&
                      copy_driver_channels(run, &clip) &&
                      (run->opts.rest ? store_last_frame(run, &clip) : add_clip(run, &clip));
    mwi_clip_clear(&clip);
    return made;
}
