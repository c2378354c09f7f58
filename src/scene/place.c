/* Centring, grounding and sizing a scene, by the bounding box of its stored pose. */
#include <meshwright/place.h>

#include "base/number.h"
#include "math/bounds.h"
#include "scene/pose_iterator.h"
#include "scene/transform.h"

#define NEGLIGIBLE 1e-12        /* of the model's size: the rounding that an earlier call leaves */
#define FLATNESS_TOLERANCE 1e-6 /* of the diagonal: a plane's thickness after float rotations */

static void add_joints(const mw_pose *pose, mw_bounds *bounds) {
    for (size_t i = 0; i < pose->scene->skins.count; i++) {
        const mw_skin *skin = &pose->scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count; k++) {
            mwi_bounds_add(bounds, mwi_matrix_column(&pose->nodes[skin->joints[k]].world, 3));
        }
    }
}

/* `verb` is for the error. */
static bool measure(mwi_job *job, const mw_scene *scene, const char *verb, mw_bounds *bounds) {
    mw_pose *pose = mwi_ok(job) ? mwi_pose_create(job, scene) : NULL;
    mwi_indices nodes = {0};
    *bounds = mwi_bounds_empty();
    if (pose != NULL && mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &nodes)) {
        mwi_pose_drawn_bounds(job, pose, &nodes, bounds);
        if (scene->geometries.count == 0) {
            add_joints(pose, bounds);
        }
    }
    mwi_free(job->ctx, nodes.items);
    mw_pose_free(pose);
    if (mwi_bounds_is_empty(bounds)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the scene shows no mesh to %s", verb);
    }
    if (!isfinite(mwi_length(mwi_bounds_size(bounds)))) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the model is too large to %s", verb);
    }
    return mwi_ok(job);
}

static mw_status place(mwi_job *job, mw_scene *scene, const mw_bounds *bounds, double scale,
                       mwi_vec3 shift, bool *changed, mw_error *err) {
    const bool moves = mwi_length(shift) > NEGLIGIBLE * mwi_length(mwi_bounds_size(bounds));
    const bool differs = mwi_ok(job) && (moves || fabs(scale - 1) > NEGLIGIBLE);
    mw_scene *edited = differs ? mwi_scene_copy(job, scene) : NULL;
    if (edited != NULL) {
        mwi_scene_scale_and_move(job, edited, scale, shift);
    }
    const mw_status status = mwi_scene_commit(job, scene, edited, err);
    if (changed != NULL) {
        *changed = differs && status == MW_OK;
    }
    return status;
}

mw_status mw_scene_center(mw_scene *scene, bool *changed, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_bounds bounds;
    mwi_vec3 shift = {0, 0, 0};
    if (measure(&job, scene, "centre", &bounds)) {
        shift = mwi_sub(shift, mwi_bounds_centre(&bounds));
        shift.y = 0;
    }
    return place(&job, scene, &bounds, 1, shift, changed, err);
}

mw_status mw_scene_ground(mw_scene *scene, bool *changed, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_bounds bounds;
    const double lift = measure(&job, scene, "stand on the ground", &bounds) ? -bounds.low[1] : 0;
    return place(&job, scene, &bounds, 1, (mwi_vec3){0, lift, 0}, changed, err);
}

static double scale_for_height(mwi_job *job, const mw_bounds *bounds, double metres) {
    const mwi_vec3 size = mwi_bounds_size(bounds);
    if (size.y <= FLATNESS_TOLERANCE * mwi_length(size)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "the model is flat in y, so no scale gives it a height; if it has Z up, "
                      "turn it with --up z");
        return 1;
    }
    if (!isnormal(metres / size.y)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a height of %s cannot be scaled to %s",
                      mwi_show(size.y).text, mwi_show(metres).text);
    }
    return metres / size.y;
}

mw_status mw_scene_set_height(mw_scene *scene, double metres, bool *changed, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (!isfinite(metres) || metres <= 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the height is %s, and must be above 0",
                      mwi_show(metres).text);
    }
    mw_bounds bounds;
    const double scale =
        measure(&job, scene, "scale", &bounds) ? scale_for_height(&job, &bounds, metres) : 1;
    return place(&job, scene, &bounds, scale, (mwi_vec3){0, 0, 0}, changed, err);
}
