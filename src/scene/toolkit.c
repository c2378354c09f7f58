#include "scene/toolkit.h"

#include "base/map.h"
#include "base/threads.h"
#include "mesh/simplify/simplify.h"
#include "scene/colliders.h"
#include "scene/pose_iterator.h"
#include "scene/slots.h"

enum {
    LARGE_GEOMETRY = 1 << 16 /* enough corners to keep all threads busy */
};

static uint32_t normal_map_set(const mw_scene *scene, const mw_part *part) {
    return mwi_part_tangent_set(scene, part, 0);
}

static bool has_same_meshes(const mw_scene *scene, const mw_geometry *a, const mw_geometry *b) {
    bool same = a->part_count == b->part_count;
    for (size_t i = 0; same && i < a->part_count; i++) {
        same = a->parts[i].mesh == b->parts[i].mesh &&
               normal_map_set(scene, &a->parts[i]) == normal_map_set(scene, &b->parts[i]);
    }
    return same;
}

static mw_index add_run(mwi_job *job, const mw_scene *scene, mwi_mesh_runs *all, mw_index index) {
    const mw_geometry *geometry = &scene->geometries.items[index];
    mwi_mesh_run *run = MWI_PUSH(job, &all->runs);
    if (run == NULL) {
        return MW_NONE;
    }
    run->geometry = index;
    run->meshes = mwi_alloc(job, geometry->part_count, sizeof(mw_mesh *));
    for (; run->meshes != NULL && run->count < geometry->part_count; run->count++) {
        run->meshes[run->count] = mw_mesh_retain(geometry->parts[run->count].mesh);
    }
    return (mw_index)all->runs.count - 1;
}

bool mwi_mesh_runs_take(mwi_job *job, const mw_scene *scene, mwi_mesh_runs *all) {
    const mw_geometry *geometries = scene->geometries.items;
    *all = (mwi_mesh_runs){.run_of = mwi_alloc(job, scene->geometries.count, sizeof(mw_index))};
    mwi_map by_first_mesh = {0};
    for (mw_index i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
        const mw_geometry *geometry = &geometries[i];
        const uint64_t key =
            mwi_pointer_key(geometry->part_count > 0 ? geometry->parts->mesh : NULL);
        const mw_index duplicate = mwi_map_get(&by_first_mesh, key);
        if (duplicate != MW_NONE && has_same_meshes(scene, geometry, &geometries[duplicate])) {
            all->run_of[i] = all->run_of[duplicate];
        } else {
            all->run_of[i] = add_run(job, scene, all, i);
            mwi_map_set(job, &by_first_mesh, key, i);
        }
    }
    mwi_map_free(job->ctx, &by_first_mesh);
    return mwi_ok(job);
}

static bool return_run(mw_geometry *geometry, const mwi_mesh_run *run) {
    bool any_left = false;
    for (size_t i = 0; i < run->count; i++) {
        any_left |= mwi_mesh_corner_count(run->meshes[i]) > 0;
    }
    bool changed = false;
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++) {
        mw_part part = geometry->parts[i];
        const bool replaced = part.mesh != run->meshes[i];
        const bool emptied = replaced && any_left && mwi_mesh_corner_count(run->meshes[i]) == 0;
        mwi_mesh_replace(&part.mesh, emptied ? NULL : mw_mesh_retain(run->meshes[i]));
        geometry->parts[kept] = part;
        kept += !emptied;
        changed |= replaced;
    }
    geometry->part_count = kept;
    return changed;
}

bool mwi_mesh_runs_return(mwi_job *job, mw_scene *scene, mwi_mesh_runs *all) {
    const bool taken = mwi_ok(job) && all->runs.items != NULL;
    bool changed = false;
    for (size_t i = 0; taken && i < scene->geometries.count; i++) {
        changed |= return_run(&scene->geometries.items[i], &all->runs.items[all->run_of[i]]);
    }
    for (size_t i = 0; all->runs.items != NULL && i < all->runs.count; i++) {
        const mwi_mesh_run *run = &all->runs.items[i];
        for (size_t k = 0; k < run->count; k++) {
            mw_mesh_release(run->meshes[k]);
        }
        mwi_free(job->ctx, run->meshes);
    }
    mwi_free(job->ctx, all->runs.items);
    mwi_free(job->ctx, all->run_of);
    return changed;
}

typedef struct application {
    const mw_scene *scene;
    mwi_mesh_runs all;
    mwi_operation *operation;
    const void *opts;
} application;

static bool is_large(const void *data, size_t index) {
    const mwi_mesh_run *run = &((const application *)data)->all.runs.items[index];
    size_t corners = 0;
    for (size_t i = 0; i < run->count; i++) {
        corners += mwi_mesh_corner_count(run->meshes[i]);
    }
    return corners >= LARGE_GEOMETRY;
}

/* Each part takes its normal map's UV set. Neighbouring parts with the same one are one surface. */
static bool compute_own_tangents(mwi_job *job, const application *work, const mwi_mesh_run *run) {
    const mw_part *parts = work->scene->geometries.items[run->geometry].parts;
    mw_tangent_opts opts = *(const mw_tangent_opts *)work->opts;
    for (size_t first = 0, end = 0; first < run->count && mwi_ok(job); first = end) {
        opts.uv_set = normal_map_set(work->scene, &parts[first]);
        while (end < run->count && normal_map_set(work->scene, &parts[end]) == opts.uv_set) {
            end++;
        }
        mwi_compute_tangents(job, run->meshes + first, end - first, &opts);
    }
    return mwi_ok(job);
}

/* Colliders are transformed with the rest, and otherwise stay closed and convex. */
static bool is_collider(const mw_scene *scene, const mwi_mesh_run *run) {
    return mwi_is_collider_name(scene->geometries.items[run->geometry].name);
}

static bool apply_to_run(mwi_job *job, void *data, size_t index) {
    const application *work = data;
    const mwi_mesh_run *run = &work->all.runs.items[index];
    if (work->operation != mwi_transform_meshes && is_collider(work->scene, run)) {
        return true;
    }
    if (work->operation == mwi_compute_tangents &&
        ((const mw_tangent_opts *)work->opts)->uv_set == MW_NONE) {
        return compute_own_tangents(job, work, run);
    }
    return run->count == 0 || work->operation(job, run->meshes, run->count, work->opts);
}

bool mwi_scene_apply(mwi_job *job, mw_scene *scene, const char *stage, mwi_operation *operation,
                     const void *opts) {
    application work = {.scene = scene, .operation = operation, .opts = opts};
    if (mwi_mesh_runs_take(job, scene, &work.all)) {
        mwi_parallel_by_size(job, stage, work.all.runs.count, is_large, apply_to_run, &work);
    }
    return mwi_mesh_runs_return(job, scene, &work.all);
}

static double node_enlargement(mwi_job *job, const mw_pose *pose, mw_index index) {
    const mw_scene *scene = pose->scene;
    const mw_node *node = &scene->nodes.items[index];
    double most = 0;
    if (mwi_node_is_skinned(scene, node)) {
        const mw_skin *skin = &scene->skins.items[node->skin];
        for (size_t i = 0; i < skin->joint_count; i++) {
            const mwi_matrix matrix = mwi_pose_joint_matrix(pose, skin, i);
            most = fmax(most, mwi_matrix_stretch(&matrix));
        }
        return most;
    }
    for (mwi_pose_iterator it = mwi_pose_iterate(job, pose, &index, 1); mwi_pose_next(&it);) {
        most = fmax(most, mwi_matrix_stretch(&it.matrix));
    }
    return most;
}

/* For each geometry, the most that a placement enlarges it, or 1. The caller frees it. */
static double *geometry_scales(mwi_job *job, const mw_scene *scene) {
    mw_pose *pose = mwi_pose_create(job, scene);
    double *scales =
        pose != NULL ? mwi_alloc_zeroed(job, scene->geometries.count, sizeof *scales) : NULL;
    for (mw_index i = 0; scales != NULL && i < scene->nodes.count; i++) {
        const mw_index geometry = scene->nodes.items[i].geometry;
        if (geometry != MW_NONE) {
            scales[geometry] = fmax(scales[geometry], node_enlargement(job, pose, i));
        }
    }
    for (size_t i = 0; scales != NULL && i < scene->geometries.count; i++) {
        scales[i] = isnormal(scales[i]) ? scales[i] : 1;
    }
    mw_pose_free(pose);
    return scales;
}

bool mwi_scene_simplify(mwi_job *job, mw_scene *scene, const mw_simplify_opts *opts,
                        mw_simplify_result *result) {
    mwi_mesh_runs all;
    mwi_mesh_runs_take(job, scene, &all);
    double *scales = geometry_scales(job, scene);
    mwi_simplify_group *groups = mwi_alloc_zeroed(job, all.runs.count, sizeof *groups);
    const bool ready = mwi_ok(job) && all.runs.items != NULL;
    for (size_t i = 0; ready && i < scene->geometries.count; i++) {
        const mwi_mesh_run *run = &all.runs.items[all.run_of[i]];
        mwi_simplify_group *group = &groups[all.run_of[i]];
        *group = (mwi_simplify_group){run->meshes, is_collider(scene, run) ? 0 : run->count,
                                      fmax(group->scale, scales[i]), group->copies + 1};
    }
    if (mwi_ok(job)) {
        mwi_simplify(job, groups, all.runs.count, opts, result);
    }
    mwi_free(job->ctx, groups);
    mwi_free(job->ctx, scales);
    return mwi_mesh_runs_return(job, scene, &all);
}
