/* Stages, nodes and their transforms. */
#include "scene/build/build.h"

mw_index mw_scene_add_stage(mw_scene *scene, const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_stage stage = {.name = mwi_build_name(&job, scene, name)};
    const mw_index added = MWI_BUILD_ADD(&job, &scene->stages, stage);
    if (added == 0) {
        scene->chosen_stage = added;
    }
    return mwi_build_end(&job, added, err);
}

mw_status mw_scene_set_default_stage(mw_scene *scene, mw_index stage, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (mwi_scene_check_index(&job, scene, MW_STAGES, stage)) {
        scene->chosen_stage = stage;
    }
    return mwi_job_end(&job, err);
}

static bool add_root(mwi_job *job, mw_scene *scene, mw_index node) {
    const size_t stage_count = scene->stages.count;
    const mw_index chosen_stage = scene->chosen_stage;
    if (!mwi_scene_add_root(job, scene, node)) {
        scene->stages.count = stage_count;
        scene->chosen_stage = chosen_stage;
    }
    return mwi_ok(job);
}

mw_index mw_scene_add_node(mw_scene *scene, mw_index parent, const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mwi_build_check_link(&job, scene, MW_NODES, parent);
    mw_node node = mwi_default_node();
    node.name = mwi_build_name(&job, scene, name);
    const mw_index added = MWI_BUILD_ADD(&job, &scene->nodes, node);
    if (added != MW_NONE && parent != MW_NONE) {
        mwi_node_link(scene, parent, added);
    } else if (added != MW_NONE && !add_root(&job, scene, added)) {
        scene->nodes.count--;
    }
    return mwi_build_end(&job, added, err);
}

mw_status mw_scene_set_transform(mw_scene *scene, mw_index node, const mw_transform *transform,
                                 mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (!mwi_transform_is_finite(transform)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the transform for node %u is not finite", node);
    }
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record != NULL) {
        record->matrix = NULL;
        record->transform = *transform;
        mwi_quat_store(record->transform.rotation,
                       mwi_quat_unit(mwi_quat_load(transform->rotation)));
    }
    return mwi_job_end(&job, err);
}

static bool check_unmoved(mwi_job *job, const mw_scene *scene, mw_index node) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
            if (mwi_clip_drives(scene, &scene->clips.items[i], node, property)) {
                return mwi_fail(job, MW_ERROR_ARGUMENT,
                                "clip %zu moves node %u, so it needs a transform and no matrix", i,
                                node);
            }
        }
    }
    return true;
}

mw_status mw_scene_set_matrix(mw_scene *scene, mw_index node, const double matrix[16],
                              mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    const bool allowed = record != NULL && mwi_check_affine(&job, "the matrix", matrix) &&
                         check_unmoved(&job, scene, node);
    const mwi_matrix exact = mwi_matrix_load(matrix);
    const double *copy =
        allowed ? mwi_arena_copy(&job, scene->arena, &exact, 1, sizeof exact) : NULL;
    if (copy != NULL) {
        record->transform = mwi_transform_identity();
        record->matrix = copy;
    }
    return mwi_job_end(&job, err);
}

mw_status mw_scene_set_hidden(mw_scene *scene, mw_index node, bool hidden, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record != NULL) {
        record->hidden = hidden;
    }
    return mwi_job_end(&job, err);
}
