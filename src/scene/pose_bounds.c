/* The box round the vertices of a pose. */
#include "base/threads.h"
#include "math/bounds.h"
#include "scene/pose.h"

/* Past this many vertices for one node's instances, each is bounded by the corners of its box. */
#define MOST_EXACT_VERTICES ((uint64_t)1 << 28)

static void add_points(mw_bounds *bounds, const mwi_matrix *matrix, const double *points,
                       size_t count) {
    mw_bounds own = *bounds;
    for (size_t i = 0; i < count; i++) {
        mwi_bounds_add(&own, mwi_matrix_point(matrix, mwi_vec3_at(points, i)));
    }
    *bounds = own;
}

/* Replaces points, of which there are at least eight, with the corners of their box. */
static size_t reduce_to_corners(double *points, size_t count) {
    const mwi_matrix identity = mwi_matrix_identity();
    mw_bounds box = mwi_bounds_empty();
    add_points(&box, &identity, points, count);
    for (size_t i = 0; i < 8; i++) {
        mwi_vec3_store(points + 3 * i, mwi_bounds_corner(&box, i));
    }
    return 8;
}

typedef struct bounding {
    const mw_pose *pose;
    const mwi_indices *nodes;
    mw_bounds *bounds; /* for each of those nodes */
} bounding;

static bool bound_part(mwi_job *job, const mw_pose *pose, mw_index node, const mw_mesh *mesh,
                       const mwi_deformation *deformation, mw_bounds *bounds) {
    const size_t instances = pose->scene->nodes.items[node].instance_count;
    size_t count = mesh->vertex_count;
    double *points = mwi_pose_points(job, pose, node, mesh, deformation);
    if (points == NULL) {
        return false;
    }
    if (count > 8 && (uint64_t)instances * count > MOST_EXACT_VERTICES) {
        count = reduce_to_corners(points, count);
    }
    for (mw_index i = 0; i < mwi_max(instances, 1); i++) {
        const mwi_matrix matrix = mwi_pose_placement(pose, node, i);
        add_points(bounds, &matrix, points, count);
    }
    mwi_free(job->ctx, points);
    return true;
}

static bool bound_node(mwi_job *job, void *data, size_t index) {
    const bounding *work = data;
    const mw_scene *scene = work->pose->scene;
    const mw_index node = work->nodes->items[index];
    const mw_geometry *geometry = mw_scene_geometry(scene, scene->nodes.items[node].geometry);
    mwi_deformation deformation = {0};
    work->bounds[index] = mwi_bounds_empty();
    bool sound = geometry != NULL && mwi_pose_deformation(job, work->pose, node, &deformation);
    for (size_t i = 0; sound && i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        const bool shared = i > 0 && mwi_mesh_same_vertices(mesh, geometry->parts[i - 1].mesh);
        sound = shared || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL ||
                bound_part(job, work->pose, node, mesh, &deformation, &work->bounds[index]);
    }
    mwi_palette_free(job->ctx, &deformation.palette);
    return mwi_ok(job);
}

bool mwi_pose_bounds(mwi_job *job, const mw_pose *pose, const mwi_indices *nodes,
                     mw_bounds *bounds) {
    bounding work = {pose, nodes, mwi_alloc(job, nodes->count, sizeof(mw_bounds))};
    *bounds = mwi_bounds_empty();
    if (mwi_parallel_tasks(job, "measuring", nodes->count, bound_node, &work)) {
        for (size_t i = 0; i < nodes->count; i++) {
            mwi_bounds_join(bounds, &work.bounds[i]);
        }
    }
    mwi_free(job->ctx, work.bounds);
    return mwi_ok(job);
}

mw_status mw_pose_read_bounds(const mw_pose *pose, mw_bounds *bounds, mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    mwi_indices nodes = {0};
    if (mwi_stage_list_nodes(&job, pose->scene, mw_scene_default_stage(pose->scene), &nodes)) {
        size_t shown = 0;
        for (size_t i = 0; i < nodes.count; i++) {
            nodes.items[shown] = nodes.items[i];
            shown += mw_pose_is_visible(pose, nodes.items[i]);
        }
        nodes.count = shown;
        mwi_pose_bounds(&job, pose, &nodes, bounds);
    }
    mwi_free(job.ctx, nodes.items);
    return mwi_job_end(&job, err);
}
