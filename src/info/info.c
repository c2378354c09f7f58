/* Counting and measuring a scene. */
#include "info/info.h"

#include "base/map.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "scene/pose.h"

/* Past this many vertices for one node's instances, each is bounded by the corners of its box. */
#define MOST_EXACT_VERTICES ((uint64_t)1 << 28)

typedef struct owned_info {
    mw_info info;
    const mw_context *ctx;
} owned_info;

typedef struct tally {
    mwi_job *job;
    mwi_map seen;
} tally;

void mwi_info_count_geometry(const mw_geometry *geometry, mw_info *info) {
    info->parts += geometry->part_count;
    info->morph_targets += geometry->target_count;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        const bool shared = i > 0 && mwi_mesh_same_vertices(mesh, geometry->parts[i - 1].mesh);
        info->vertices += shared ? 0 : mesh->vertex_count;
        info->triangles += mw_mesh_triangle_count(mesh);
        info->lines += mwi_mesh_line_count(mesh);
        info->points += mesh->topology == MW_POINTS ? mwi_mesh_corner_count(mesh) : 0;
    }
}

static void count_bytes(tally *work, const mw_array *array, uint64_t *total) {
    if (array != NULL && mwi_map_get(&work->seen, mwi_pointer_key(array)) == MW_NONE) {
        mwi_map_set(work->job, &work->seen, mwi_pointer_key(array), 0);
        *total += mwi_array_bytes(array);
    }
}

static void count_mesh_bytes(tally *work, const mw_mesh *mesh, mw_info *info) {
    count_bytes(work, mesh->indices, &info->index_bytes);
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        const bool skin = stream->attribute == MW_JOINTS || stream->attribute == MW_WEIGHTS;
        count_bytes(work, stream->array, skin ? &info->skin_bytes : &info->vertex_bytes);
    }
    for (size_t target = 0; target < mesh->targets.count; target++) {
        for (size_t i = 0; i < mesh->targets.items[target].count; i++) {
            count_bytes(work, mesh->targets.items[target].items[i].array, &info->morph_bytes);
        }
    }
}

static void count_all_bytes(tally *work, const mw_scene *scene, mw_info *info) {
    for (size_t i = 0; i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            count_mesh_bytes(work, scene->geometries.items[i].parts[k].mesh, info);
        }
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        count_bytes(work, scene->skins.items[i].inverse_binds, &info->skin_bytes);
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        for (size_t k = 0; k < scene->clips.items[i].curve_count; k++) {
            count_bytes(work, scene->clips.items[i].curves[k].times, &info->animation_bytes);
            count_bytes(work, scene->clips.items[i].curves[k].values, &info->animation_bytes);
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        for (size_t k = 0; k < scene->nodes.items[i].instance_attribute_count; k++) {
            count_bytes(work, scene->nodes.items[i].instance_attributes[k].values,
                        &info->instance_bytes);
        }
    }
    for (size_t i = 0; i < scene->images.count; i++) {
        count_bytes(work, scene->images.items[i].bytes, &info->image_bytes);
    }
}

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
    mwi_indices nodes;
    mw_bounds *bounds; /* for each of those nodes */
} bounding;

static bool bound_part(mwi_job *job, const mw_pose *pose, mw_index node, const mw_mesh *mesh,
                       const mwi_deformation *deformation, mw_bounds *bounds) {
    const size_t instances = pose->scene->nodes.items[node].instance_count;
    size_t count = mesh->vertex_count;
    double *points = mwi_alloc(job, count, 3 * sizeof(double));
    if (points == NULL) {
        return false;
    }
    const mwi_vertices vertices = {.positions = points};
    mwi_deform(mesh, deformation, vertices);
    if (deformation->palette.count > 0 && !mwi_deformation_skins(deformation, mesh)) {
        mwi_vertices_transform(job->ctx, vertices, count, &pose->nodes[node].world);
    }
    if (count > 8 && (uint64_t)instances * count > MOST_EXACT_VERTICES) {
        count = reduce_to_corners(points, count);
    }
    for (mw_index i = 0; i < mwi_max(instances, 1); i++) {
        const mwi_matrix matrix = mwi_pose_placement(pose, node, instances > 0 ? i : MW_NONE);
        add_points(bounds, &matrix, points, count);
    }
    mwi_free(job->ctx, points);
    return true;
}

static bool bound_node(mwi_job *job, void *data, size_t index) {
    const bounding *work = data;
    const mw_scene *scene = work->pose->scene;
    const mw_index node = work->nodes.items[index];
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

static uint64_t drawn_triangles(const mw_scene *scene, const mw_node *node) {
    mw_info own = {0};
    if (node->geometry != MW_NONE) {
        mwi_info_count_geometry(&scene->geometries.items[node->geometry], &own);
    }
    return own.triangles * mwi_max(node->instance_count, 1);
}

static void measure_stage(mwi_job *job, const mw_scene *scene, mw_info *info) {
    mw_pose *pose = mwi_pose_create(job, scene);
    bounding work = {.pose = pose, .bounds = mwi_alloc(job, scene->nodes.count, sizeof(mw_bounds))};
    if (mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &work.nodes) &&
        mwi_parallel_tasks(job, "measuring", work.nodes.count, bound_node, &work)) {
        for (size_t i = 0; i < work.nodes.count; i++) {
            mwi_bounds_join(&info->bounds, &work.bounds[i]);
            info->drawn_triangles +=
                drawn_triangles(scene, &scene->nodes.items[work.nodes.items[i]]);
        }
    }
    mwi_free(job->ctx, work.nodes.items);
    mwi_free(job->ctx, work.bounds);
    mw_pose_free(pose);
}

bool mwi_info_measure(mwi_job *job, const mw_scene *scene, mw_info *info) {
    *info = (mw_info){.format = scene->source_format,
                      .file_bytes = scene->source_bytes,
                      .structure_bytes = scene->structure_bytes,
                      .bounds = mwi_bounds_empty()};
    for (size_t i = 0; i < scene->geometries.count; i++) {
        mwi_info_count_geometry(&scene->geometries.items[i], info);
    }
    tally work = {.job = job};
    count_all_bytes(&work, scene, info);
    mwi_map_free(job->ctx, &work.seen);
    measure_stage(job, scene, info);
    return mwi_ok(job);
}

mw_info *mw_scene_info(const mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    owned_info *owned = mwi_alloc(&job, 1, sizeof *owned);
    if (owned != NULL) {
        owned->ctx = scene->ctx;
        mwi_info_measure(&job, scene, &owned->info);
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mwi_free(scene->ctx, owned);
        return NULL;
    }
    return (mw_info *)owned;
}

void mw_info_free(mw_info *info) {
    if (info != NULL) {
        mwi_free(((owned_info *)info)->ctx, info);
    }
}
