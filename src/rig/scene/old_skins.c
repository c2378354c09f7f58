/* Removes a replaced skin's joints and their channels. They move nothing, and would shadow the new
 * joints in lookups by name. */
#include "base/text.h"
#include "rig/scene/rigging.h"
#include "scene/remove.h"

static mw_index *choose_skins(mwi_job *job, const mw_scene *before, const mw_scene *scene) {
    mw_index *remap = mwi_remap_identity(job, scene, MW_SKINS);
    for (size_t i = 0; remap != NULL && i < before->nodes.count; i++) {
        if (before->nodes.items[i].skin != MW_NONE) {
            remap[before->nodes.items[i].skin] = MW_NONE;
        }
    }
    for (size_t i = 0; remap != NULL && i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].skin != MW_NONE) {
            remap[scene->nodes.items[i].skin] = scene->nodes.items[i].skin;
        }
    }
    return remap;
}

/* The old joints and their descendants are removed, except nodes in use and their ancestors. */
static void choose_nodes(const mw_scene *scene, const mwi_indices *order, const mw_index *skins,
                         bool *needed, mw_index *remap) {
    for (size_t i = 0; i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            const mw_index joint = scene->skins.items[i].joints[k];
            needed[joint] |= skins[i] != MW_NONE;
            remap[joint] = MW_NONE;
        }
    }
    for (size_t i = 0; i < order->count; i++) {
        const mw_index parent = scene->nodes.items[order->items[i]].parent;
        if (parent != MW_NONE && remap[parent] == MW_NONE && !needed[parent]) {
            remap[order->items[i]] = MW_NONE;
        }
    }
    for (size_t i = order->count; i-- > 0;) {
        const mw_index index = order->items[i];
        const mw_node *node = &scene->nodes.items[index];
        if (needed[index] || node->geometry != MW_NONE || node->camera != MW_NONE ||
            node->light != MW_NONE) {
            remap[index] = index;
        }
        if (node->parent != MW_NONE && remap[index] != MW_NONE) {
            remap[node->parent] = node->parent;
        }
    }
}

static void remove_empty_clips(mwi_job *job, mw_scene *scene) {
    size_t kept = 0;
    for (size_t i = 0; i < scene->clips.count; i++) {
        mw_clip clip = scene->clips.items[i];
        if (clip.channel_count > 0) {
            mwi_clip_remove_idle_curves(job, &clip, MW_NONE);
            scene->clips.items[kept++] = clip;
        } else {
            mwi_warn(job, "empty-dropped",
                     "the clip \"%s\" moved only joints that are gone, and was left out",
                     mwi_name_or_empty(clip.name));
            mwi_scene_warn_of_renumbering(job, scene, MW_CLIPS);
            mwi_clip_clear(&clip);
        }
    }
    scene->clips.count = kept;
}

/* An unknown extension may point at any node, so then the joints stay. */
bool mwi_remove_old_skins(mwi_job *job, const mw_scene *before, mw_scene *scene) {
    mw_index *skins = choose_skins(job, before, scene);
    mw_index *nodes = mwi_remap_identity(job, scene, MW_NODES);
    bool *needed = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *needed);
    mwi_indices order = {0};
    if (skins != NULL && nodes != NULL && needed != NULL &&
        !mwi_scene_has_unknown_extension(scene) &&
        mwi_stage_list_nodes(job, scene, MW_NONE, &order)) {
        choose_nodes(scene, &order, skins, needed, nodes);
    }
    mwi_free(job->ctx, order.items);
    mwi_free(job->ctx, needed);
    mwi_scene_remove(job, scene, MW_SKINS, skins);
    mwi_scene_remove(job, scene, MW_NODES, nodes);
    remove_empty_clips(job, scene);
    return mwi_ok(job);
}
