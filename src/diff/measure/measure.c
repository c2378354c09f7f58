/* The position, normal and motion errors between a scene and its decoded output. */
#include "diff/measure/measure.h"

#include "base/threads.h"
#include "diff/errors.h"

static bool is_large(const void *data, size_t index) {
    const mwi_comparison *comparison = data;
    const size_t vertices = comparison->groups.items[index].meshes[MWI_SOURCE]->vertex_count;
    return vertices > (size_t)8 * MWI_VERTEX_GRAIN;
}

static bool measure_group(mwi_job *job, void *data, size_t index) {
    const mwi_comparison *comparison = data;
    mwi_part_pair_group *group = &comparison->groups.items[index];
    if (group->meshes[MWI_DECODED] == NULL) {
        group->position_error = mwi_group_loss(comparison, group);
        return true;
    }
    mwi_group_find_frame(comparison, group);
    mwi_match match = {0};
    const bool measured =
        mwi_group_read_points(job, comparison, group, &match) && mwi_match_pair(job, &match) &&
        (!group->moves || match.pair_count == 0 || mwi_group_prepare_motion(job, group, &match)) &&
        mwi_group_measure_stored(job, comparison, group, &match);
    mwi_match_free(job->ctx, &match);
    return measured;
}

static bool compare(mwi_job *job, mwi_comparison *comparison, mw_optimize_report *report) {
    for (size_t side = 0; side < MWI_SIDES; side++) {
        comparison->stored[side] = mwi_pose_create(job, comparison->scenes[side]);
    }
    if (!mwi_ok(job) || !mwi_comparison_list_part_pairs(job, comparison) ||
        !mwi_comparison_make_probes(job, comparison) ||
        !mwi_parallel_by_size(job, NULL, comparison->groups.count, is_large, measure_group,
                              comparison)) {
        return false;
    }
    report->position_error = 0;
    report->normal_error = 0;
    for (size_t i = 0; i < comparison->groups.count; i++) {
        const mwi_part_pair_group *group = &comparison->groups.items[i];
        report->position_error = fmax(report->position_error, group->position_error);
        report->normal_error = fmax(report->normal_error, group->normal_error);
    }
    return mwi_comparison_measure_motion(job, comparison, &report->motion_error);
}

static void free_comparison(const mw_context *ctx, mwi_comparison *comparison) {
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mw_pose_free(comparison->stored[side]);
        mw_pose_free(comparison->probes[side]);
        for (size_t i = 0; i < comparison->groups.count; i++) {
            mw_mesh_release(comparison->groups.items[i].paired[side]);
            mw_mesh_release(comparison->groups.items[i].sample_vertices[side]);
        }
    }
    mwi_free(ctx, comparison->mesh_nodes);
    mwi_free(ctx, comparison->part_pairs.items);
    mwi_free(ctx, comparison->groups.items);
}

bool mwi_measure_errors(mwi_job *job, const mw_scene *source, const mw_scene *decoded,
                        mw_optimize_report *report) {
    mwi_comparison comparison = {.scenes = {source, decoded},
                                 .tolerance = report->tolerance,
                                 .motion_tolerance = report->motion_tolerance};
    const bool compared = compare(job, &comparison, report);
    free_comparison(job->ctx, &comparison);
    return compared;
}
