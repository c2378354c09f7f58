#include "scene/remove_nodes.h"

#include "base/text.h"
#include "scene/curve.h"
#include "scene/nodes.h"
#include "scene/orphans.h"
#include "scene/remove.h"

static void mark_subtrees(const mw_scene *scene, const bool *chosen, bool *removed) {
    for (mw_index top = 0; top < scene->nodes.count; top++) {
        if (scene->nodes.items[top].parent != MW_NONE) {
            continue;
        }
        for (mw_index i = top; i != MW_NONE; i = mwi_node_next(scene, i, top)) {
            removed[i] = chosen[i] || (i != top && removed[scene->nodes.items[i].parent]);
        }
    }
}

static void remove_channels(const mw_scene *scene, mw_clip *clip, const bool *removed) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mw_channel channel = clip->channels[i];
        const char *rest = NULL;
        const mw_index node = channel.property == MW_POINTER
                                  ? mwi_pointer_index(channel.pointer, "/nodes/", &rest)
                                  : channel.node;
        if (node >= scene->nodes.count || !removed[node]) {
            clip->channels[kept++] = channel;
        }
    }
    clip->channel_count = kept;
}

static void empty_nodes(mw_scene *scene, const bool *removed) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        mw_node *node = &scene->nodes.items[i];
        if (removed[i]) {
            node->geometry = node->skin = node->camera = node->light = MW_NONE;
            mwi_node_clear_instances(node);
        }
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        remove_channels(scene, &scene->clips.items[i], removed);
    }
}

/* A skin that no node uses only marks its joints as a skeleton, and goes with the last of them. */
static bool remove_bare_skins(mwi_job *job, mw_scene *scene, const bool *removed) {
    mw_index *remap = mwi_remap_identity(job, scene, MW_SKINS);
    if (remap == NULL) {
        return false;
    }
    for (size_t i = 0; i < scene->skins.count && !mwi_scene_has_unknown_extension(scene); i++) {
        const mw_skin *skin = &scene->skins.items[i];
        size_t kept = 0;
        for (size_t k = 0; k < skin->joint_count; k++) {
            kept += !removed[skin->joints[k]];
        }
        remap[i] = kept > 0 || skin->joint_count == 0 ? remap[i] : MW_NONE;
    }
    mwi_remap_keep_used(scene, MW_SKINS, remap);
    return mwi_scene_remove(job, scene, MW_SKINS, remap);
}

/* Joints with no kept ancestor get a new root that stands still, to hold their vertices. */
static bool add_missing_ancestors(mwi_job *job, mw_scene *scene, const bool *removed) {
    mw_index *tops = mwi_nodes_find_tops(job, scene);
    for (size_t i = 0; tops != NULL && i < scene->skins.count; i++) {
        const mw_skin *skin = &scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count && mwi_ok(job); k++) {
            const mw_index top = tops[skin->joints[k]];
            if (removed[top] && scene->nodes.items[top].parent == MW_NONE) {
                mwi_warn(job, "node-added",
                         "a skin still needs the joints of the removed root \"%s\", so a node that "
                         "stands still took their weight",
                         mwi_name_or_empty(scene->nodes.items[top].name));
                mwi_node_insert_parent(job, scene, top);
            }
        }
    }
    mwi_free(job->ctx, tops);
    return mwi_ok(job);
}

static void unlink_removed_children(mw_scene *scene, mw_index parent, const bool *removed) {
    mw_node *nodes = scene->nodes.items;
    mw_index child = nodes[parent].first_child;
    nodes[parent].first_child = nodes[parent].last_child = MW_NONE;
    while (child != MW_NONE) {
        const mw_index next = nodes[child].next_sibling;
        nodes[child].parent = nodes[child].previous_sibling = nodes[child].next_sibling = MW_NONE;
        if (!removed[child]) {
            mwi_node_link(scene, parent, child);
        }
        child = next;
    }
}

/* Leaves blank nodes, in no tree or stage, so that all others keep their numbers. */
static void blank_nodes(mw_scene *scene, const bool *removed) {
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        if (!removed[i]) {
            unlink_removed_children(scene, i, removed);
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (removed[i]) {
            scene->nodes.items[i] = mwi_default_node();
        }
    }
    for (size_t i = 0; i < scene->stages.count; i++) {
        mw_stage *stage = &scene->stages.items[i];
        size_t kept = 0;
        for (size_t k = 0; k < stage->root_count; k++) {
            stage->roots[kept] = stage->roots[k];
            kept += !removed[stage->roots[k]];
        }
        stage->root_count = kept;
    }
}

static bool take_out_nodes(mwi_job *job, mw_scene *scene, const bool *removed) {
    if (!mwi_scene_has_unknown_extension(scene)) {
        return mwi_scene_remove(job, scene, MW_NODES,
                                mwi_remap_without(job, scene, MW_NODES, removed));
    }
    mwi_warn(job, "unknown-extension-stale",
             "an unknown extension may refer to nodes by number, so the removed ones stay as "
             "blanks outside the scene");
    blank_nodes(scene, removed);
    return mwi_ok(job);
}

bool mwi_scene_remove_nodes(mwi_job *job, mw_scene *edited, const mw_scene *original,
                            const bool *chosen) {
    /* There is room for a new root above each node. */
    bool *removed = mwi_alloc_zeroed(job, edited->nodes.count, 2 * sizeof *removed);
    if (removed == NULL) {
        return false;
    }
    mark_subtrees(edited, chosen, removed);
    empty_nodes(edited, removed);
    const bool ok =
        mwi_scene_remove_orphans(job, edited, original) &&
        remove_bare_skins(job, edited, removed) && add_missing_ancestors(job, edited, removed) &&
        mwi_skins_remove_joints(job, edited, removed) && take_out_nodes(job, edited, removed);
    mwi_scene_withdraw_extensions(edited);
    mwi_free(job->ctx, removed);
    return ok;
}
