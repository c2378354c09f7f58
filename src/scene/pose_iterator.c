#include "scene/pose_iterator.h"

#include <inttypes.h>

bool mwi_pose_deforms(const mw_pose *pose, mw_index node) {
    return mwi_node_is_skinned(pose->scene, &pose->scene->nodes.items[node]) ||
           mwi_pose_active_weights(pose, node) != NULL;
}

bool mwi_pose_mirrors_skin(const mw_pose *pose, mw_index node) {
    return mwi_node_is_skinned(pose->scene, &pose->scene->nodes.items[node]) &&
           mwi_matrix_determinant(&pose->nodes[node].world) < 0;
}

/* Without an extension, a scale of 0 is the only way for a clip to switch a node off. */
static bool has_zero_scale(const mwi_matrix *matrix) {
    static const double zero[3];
    return mwi_all_equal(matrix->m, zero, 3) && mwi_all_equal(matrix->m + 4, zero, 3) &&
           mwi_all_equal(matrix->m + 8, zero, 3);
}

mwi_pose_iterator mwi_pose_iterate(mwi_job *job, const mw_pose *pose, const mw_index *nodes,
                                   size_t count) {
    return (mwi_pose_iterator){.job = job, .pose = pose, .nodes = nodes, .node_count = count};
}

static bool next_node(mwi_pose_iterator *it) {
    const mw_scene *scene = it->pose->scene;
    mwi_palette_free(it->job->ctx, &it->deformation.palette);
    it->deformation = (mwi_deformation){0};
    it->geometry = NULL;
    it->instance = 0;
    for (; it->geometry == NULL && it->node_count > 0 && mwi_ok(it->job); it->node_count--) {
        it->node = *it->nodes++;
        it->geometry = mw_scene_geometry(scene, scene->nodes.items[it->node].geometry);
    }
    return it->geometry != NULL;
}

bool mwi_pose_next(mwi_pose_iterator *it) {
    const bool same_node = it->geometry != NULL && mwi_ok(it->job) &&
                           ++it->instance < it->pose->scene->nodes.items[it->node].instance_count;
    if (!same_node && !next_node(it)) {
        return false;
    }
    it->matrix = mwi_pose_placement(it->pose, it->node, it->instance);
    it->mirrored =
        (mwi_matrix_determinant(&it->matrix) < 0) != mwi_pose_mirrors_skin(it->pose, it->node);
    it->hidden = it->pose->nodes[it->node].hidden_in_tree || has_zero_scale(&it->matrix);
    return true;
}

bool mwi_pose_next_visible(mwi_pose_iterator *it) {
    while (mwi_pose_next(it)) {
        if (!it->hidden) {
            return true;
        }
    }
    return false;
}

const mwi_deformation *mwi_pose_current_deformation(mwi_pose_iterator *it) {
    const bool ready = it->deformation.palette.count > 0 ||
                       mwi_pose_deformation(it->job, it->pose, it->node, &it->deformation);
    return ready ? &it->deformation : NULL;
}

bool mwi_check_instance_limit(mwi_job *job, const mw_scene *scene, const mwi_indices *nodes) {
    const uint64_t limit = job->ctx->opts.max_objects;
    uint64_t count = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const mw_node *node = &scene->nodes.items[nodes->items[i]];
        count += node->geometry != MW_NONE ? mwi_max(node->instance_count, 1) : 0;
    }
    return count <= limit ||
           mwi_fail(job, MW_ERROR_LIMIT,
                    "there are %" PRIu64 " instances, and the limit is %" PRIu64, count, limit);
}
