/* The stages of a diff, and its verdict. */
#include "diff/comparison.h"
#include "math/bounds.h"

/* Relative to the largest coordinate. A smaller distance is our own rounding error. */
#define MIN_TOLERANCE 1e-12

void mw_diff_opts_init(mw_diff_opts *opts, size_t size) {
    /* Optimising may move a vertex by 0.025%, and by 0.1% more in a clip. */
    const mw_diff_opts defaults = {.tolerance = {0.002, true}};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

void mw_diff_free(mw_diff *diff) {
    mwi_diff_result *result = (mwi_diff_result *)diff;
    if (result != NULL) {
        mwi_arena_release(result->arena);
        mwi_free(result->ctx, result->changes.items);
        mwi_free(result->ctx, result);
    }
}

static double diagonal_of(const mw_bounds *bounds) {
    return mwi_bounds_is_empty(bounds) ? 0 : mwi_length(mwi_bounds_size(bounds));
}

/* The diagonal includes what is hidden, like the one that the optimiser uses. */
static bool resolve_tolerance(mwi_diff *diff, mw_tolerance given) {
    mw_bounds bounds;
    if (!mwi_pose_bounds(diff->job, diff->stored[0].pose, &diff->stored[0].nodes, &bounds)) {
        return false;
    }
    const double diagonal = diagonal_of(&bounds);
    diff->diagonal = diagonal > 0 ? diagonal : 1;
    diff->result->view.tolerance = given.amount * (given.relative ? diff->diagonal : 1);
    const double coordinate_bound =
        diagonal > 0 ? diagonal + mwi_length(mwi_bounds_centre(&bounds)) : 1;
    diff->tolerance = mwi_greater(diff->result->view.tolerance, MIN_TOLERANCE * coordinate_bound);
    return true;
}

static bool prepare_side(mwi_diff *diff, size_t side, mw_scene *scene) {
    mwi_job *job = diff->job;
    mwi_world_mesh *mesh = &diff->stored[side];
    diff->scenes[side] = scene;
    if (scene == NULL || mw_scene_convert_specular_glossiness(scene, &job->error) != MW_OK ||
        !mwi_world_mesh_create(job, scene, mesh) || !mwi_world_mesh_pose(job, mesh, NULL, 0)) {
        return false;
    }
    diff->nearest[side] = mwi_alloc_zeroed(job, mwi_world_vertex_count(mesh), sizeof(uint32_t));
    return diff->nearest[side] != NULL;
}

/* Also copies the names of nodes, which were the scenes' own. */
static void conclude(mwi_diff *diff) {
    mwi_diff_result *result = diff->result;
    mw_diff *view = &result->view;
    view->changes = result->changes.items;
    view->change_count = result->changes.count;
    view->same = true;
    for (size_t i = 0; i <= view->clip_count; i++) {
        mw_pose_distance *pose = i > 0 ? (mw_pose_distance *)&view->clips[i - 1] : &view->stored;
        pose->a_to_b.node = mwi_arena_string(diff->job, result->arena, pose->a_to_b.node);
        pose->b_to_a.node = mwi_arena_string(diff->job, result->arena, pose->b_to_a.node);
        view->same &= !pose->differs;
    }
    for (size_t i = 0; i < view->change_count; i++) {
        view->same &= !view->changes[i].differs;
    }
}

static void compare(mwi_job *job, const mw_scene *a, const mw_scene *b, mw_tolerance tolerance,
                    mwi_diff_result *result) {
    mwi_diff diff = {.job = job, .result = result};
    mw_scene *copies[2] = {mwi_scene_copy(job, a), mwi_scene_copy(job, b)};
    if (mwi_ok(job) && prepare_side(&diff, 0, copies[0]) && prepare_side(&diff, 1, copies[1])) {
        if (resolve_tolerance(&diff, tolerance) &&
            mwi_diff_measure(job, &diff, diff.stored, &result->view.stored) &&
            mwi_progress(job, "comparing", 1, 2) && mwi_diff_compare_appearance(&diff) &&
            mwi_diff_list_objects(&diff) && mwi_diff_list_materials(&diff) &&
            mwi_diff_list_images(&diff) && mwi_progress(job, "comparing", 2, 2) &&
            mwi_diff_compare_clips(&diff)) {
            conclude(&diff);
        }
    }
    for (size_t side = 0; side < 2; side++) {
        mwi_world_mesh_free(job->ctx, &diff.stored[side]);
        mwi_free(job->ctx, diff.nearest[side]);
        mw_scene_free(copies[side]);
    }
    mwi_map_free(job->ctx, &diff.material_pairs);
    mwi_map_free(job->ctx, &diff.image_places);
    mwi_free(job->ctx, diff.image_pairs.items);
    mwi_free(job->ctx, diff.material_matches);
    mwi_free(job->ctx, diff.material_differences);
}

static bool check_call(mwi_job *job, const mw_scene *b, const mw_diff_opts *opts) {
    if (b->ctx != job->ctx) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the two scenes must share a context");
    }
    return (isfinite(opts->tolerance.amount) && opts->tolerance.amount >= 0) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the tolerance must be a number from 0 up");
}

mw_diff *mw_scene_diff(const mw_scene *a, const mw_scene *b, const mw_diff_opts *opts,
                       mw_error *err) {
    mwi_job job = mwi_scene_job(a);
    mw_diff_opts settled;
    mw_diff_opts_init(&settled, sizeof settled);
    mwi_diff_result *result = mwi_opts_read(&job, &settled, opts) && check_call(&job, b, &settled)
                                  ? mwi_alloc_zeroed(&job, 1, sizeof *result)
                                  : NULL;
    if (result != NULL) {
        result->ctx = job.ctx;
        result->arena = mwi_arena_create(&job, NULL);
        if (result->arena != NULL) {
            compare(&job, a, b, settled.tolerance, result);
        }
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_diff_free((mw_diff *)result);
        return NULL;
    }
    return (mw_diff *)result;
}
