/* Which nodes can give up their geometry to another, and what goes when they do. */
#include "scene/toolkit.h"

#include "scene/curve.h"
#include "scene/nodes.h"
#include "scene/remove.h"

static void mark_animated(const mw_scene *scene, bool *marks) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mw_channel *channel = &clip->channels[k];
            const mwi_node_target target = mwi_channel_target(scene, channel);
            const mw_index node = target.node != MW_NONE ? target.node : channel->node;
            if (node != MW_NONE) {
                marks[node] = true;
            }
        }
    }
}

static void mark_joints(const mw_scene *scene, bool *marks) {
    for (size_t i = 0; i < scene->skins.count; i++) {
        const mw_skin *skin = &scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count; k++) {
            marks[skin->joints[k]] = true;
        }
    }
}

/* What hangs from a joint follows whatever clip is added later, so it counts as moved. */
bool *mwi_scene_find_restless(mwi_job *job, const mw_scene *scene) {
    mwi_indices order = {0};
    bool *restless = mwi_stage_list_nodes(job, scene, MW_NONE, &order)
                         ? mwi_alloc_zeroed(job, scene->nodes.count, sizeof *restless)
                         : NULL;
    if (restless != NULL) {
        mark_animated(scene, restless);
        mark_joints(scene, restless);
    }
    for (size_t i = 0; restless != NULL && i < order.count; i++) {
        const mw_node *node = &scene->nodes.items[order.items[i]];
        restless[order.items[i]] |=
            node->hidden || (node->parent != MW_NONE && restless[node->parent]);
    }
    mwi_free(job->ctx, order.items);
    return restless;
}

mw_index *mwi_scene_find_stages(mwi_job *job, const mw_scene *scene) {
    const mw_index several = MW_NONE - 1;
    mw_index *stages = mwi_alloc(job, scene->nodes.count, sizeof *stages);
    if (stages == NULL) {
        return NULL;
    }
    memset(stages, 0xff, scene->nodes.count * sizeof *stages);
    for (mw_index stage = 0; stage < scene->stages.count; stage++) {
        for (size_t i = 0; i < scene->stages.items[stage].root_count; i++) {
            mw_index *owner = &stages[scene->stages.items[stage].roots[i]];
            *owner = *owner == MW_NONE ? stage : several;
        }
    }
    for (mw_index top = 0; top < scene->nodes.count; top++) {
        if (scene->nodes.items[top].parent != MW_NONE) {
            continue;
        }
        for (mw_index node = top; node != MW_NONE; node = mwi_node_next(scene, node, top)) {
            stages[node] = stages[top];
        }
    }
    return stages;
}

static bool has_own_use(const mw_node *node) {
    return node->geometry != MW_NONE || node->camera != MW_NONE || node->light != MW_NONE ||
           node->json != NULL;
}

/* Children come first. An empty node that was always empty is a marker that someone placed. */
static void choose_nodes(const mw_scene *scene, const mwi_indices *order, const bool *marked,
                         bool *needed, mw_index *fates) {
    for (size_t i = order->count; i-- > 0;) {
        const mw_index index = order->items[i];
        const mw_node *node = &scene->nodes.items[index];
        const bool is_marker = node->first_child == MW_NONE && !marked[index];
        needed[index] |= is_marker || has_own_use(node) || fates[index] == index;
        fates[index] = needed[index] ? index : MW_NONE;
        if (node->parent != MW_NONE) {
            needed[node->parent] |= needed[index];
        }
    }
}

static bool remove_nodes(mwi_job *job, mw_scene *scene, const bool *marked) {
    mwi_indices order = {0};
    bool *needed = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *needed);
    mw_index *fates = mwi_fates_of_pointed(job, scene, MW_NODES);
    if (needed != NULL && fates != NULL && mwi_stage_list_nodes(job, scene, MW_NONE, &order)) {
        mark_animated(scene, needed);
        mark_joints(scene, needed);
        choose_nodes(scene, &order, marked, needed, fates);
    }
    mwi_free(job->ctx, needed);
    mwi_free(job->ctx, order.items);
    return mwi_scene_remove(job, scene, MW_NODES, fates);
}

bool mwi_scene_retire(mwi_job *job, mw_scene *scene, const bool *marked) {
    mw_index *fates = mwi_fates_create(job, scene, MW_GEOMETRIES);
    if (fates == NULL) {
        return false;
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        mw_node *node = &scene->nodes.items[i];
        if (marked[i]) {
            fates[node->geometry] = MW_NONE;
            node->geometry = node->skin = MW_NONE;
            mwi_node_clear_instances(node);
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_index geometry = scene->nodes.items[i].geometry;
        if (geometry != MW_NONE) {
            fates[geometry] = geometry;
        }
    }
    return mwi_scene_remove(job, scene, MW_GEOMETRIES, fates) &&
           (mwi_scene_is_pinned(scene) || remove_nodes(job, scene, marked));
}
