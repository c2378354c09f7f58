/* Which nodes may have their geometry merged into another's, and the removal of those that merging
 * leaves empty. */
#include "scene/toolkit.h"

#include "base/json.h"
#include "scene/colliders.h"
#include "scene/curve.h"
#include "scene/nodes.h"
#include "scene/remove.h"

static void mark_animated(const mw_scene *scene, bool *marks) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mw_channel *channel = &clip->channels[k];
            const char *rest = NULL;
            const mw_index node = channel->pointer != NULL
                                      ? mwi_pointer_index(channel->pointer, "/nodes/", &rest)
                                      : channel->node;
            if (node < scene->nodes.count) {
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

/* Selectability and hoverability apply to a node's descendants, as an unknown extension might.
 * Visibility says nothing here that `hidden` does not. */
static bool passes_extension_on(mwi_job *job, mwi_json *json, const mw_node *node) {
    mwi_json_value *root = node->json != NULL && mwi_ok(job)
                               ? mwi_json_parse(job, json, node->json, strlen(node->json), 0)
                               : NULL;
    mwi_json_value *extensions = root != NULL ? mwi_json_peek(json, root, "extensions") : NULL;
    return extensions != NULL && extensions->type == MWI_JSON_OBJECT &&
           mwi_json_count(extensions) > (mwi_json_peek(json, extensions, MWI_VISIBILITY) != NULL);
}

static bool has_extras(const mw_node *node) {
    return node->json != NULL && strstr(node->json, "\"extras\"") != NULL;
}

/* A node below a joint would follow any clip that is added later, so it counts as animated. */
bool *mwi_scene_find_kept_nodes(mwi_job *job, const mw_scene *scene) {
    mwi_json json = {0};
    mwi_indices order = {0};
    bool *kept = mwi_stage_list_nodes(job, scene, MW_NONE, &order)
                     ? mwi_alloc_zeroed(job, scene->nodes.count, sizeof *kept)
                     : NULL;
    if (kept != NULL) {
        mark_animated(scene, kept);
        mark_joints(scene, kept);
    }
    for (size_t i = 0; kept != NULL && i < order.count; i++) {
        const mw_node *node = &scene->nodes.items[order.items[i]];
        kept[order.items[i]] |= node->hidden || (node->parent != MW_NONE && kept[node->parent]) ||
                                passes_extension_on(job, &json, node);
    }

    /* Extras and colliders describe the node's own mesh, and not those below it. */
    for (size_t i = 0; kept != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        kept[i] |= has_extras(node);
        if (node->parent != MW_NONE && mwi_node_is_collider(node)) {
            kept[node->parent] = true;
        }
    }
    mwi_json_free(&json);
    mwi_free(job->ctx, order.items);
    return kept;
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
                         bool *needed, mw_index *remap) {
    for (size_t i = order->count; i-- > 0;) {
        const mw_index index = order->items[i];
        const mw_node *node = &scene->nodes.items[index];
        const bool is_marker = node->first_child == MW_NONE && !marked[index];
        needed[index] |= is_marker || has_own_use(node) || remap[index] == index;
        remap[index] = needed[index] ? index : MW_NONE;
        if (node->parent != MW_NONE) {
            needed[node->parent] |= needed[index];
        }
    }
}

static bool remove_nodes(mwi_job *job, mw_scene *scene, const bool *marked) {
    mwi_indices order = {0};
    bool *needed = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *needed);
    mw_index *remap = mwi_remap_of_pointer_targets(job, scene, MW_NODES);
    if (needed != NULL && remap != NULL && mwi_stage_list_nodes(job, scene, MW_NONE, &order)) {
        mark_animated(scene, needed);
        mark_joints(scene, needed);
        choose_nodes(scene, &order, marked, needed, remap);
    }
    mwi_free(job->ctx, needed);
    mwi_free(job->ctx, order.items);
    return mwi_scene_remove(job, scene, MW_NODES, remap);
}

bool mwi_scene_retire(mwi_job *job, mw_scene *scene, const bool *marked) {
    mw_index *remap = mwi_remap_identity(job, scene, MW_GEOMETRIES);
    if (remap == NULL) {
        return false;
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        mw_node *node = &scene->nodes.items[i];
        if (marked[i]) {
            remap[node->geometry] = MW_NONE;
            node->geometry = node->skin = MW_NONE;
            mwi_node_clear_instances(node);
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_index geometry = scene->nodes.items[i].geometry;
        if (geometry != MW_NONE) {
            remap[geometry] = geometry;
        }
    }
    return mwi_scene_remove(job, scene, MW_GEOMETRIES, remap) &&
           (mwi_scene_has_unknown_extension(scene) || remove_nodes(job, scene, marked));
}
