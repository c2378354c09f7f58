#include "physics/scene/simulation.h"

#include "base/sizes.h"
#include "math/bounds.h"
#include "physics/shapes/fit.h"

#include <inttypes.h>

#define MIN_SIZE 1e-9      /* metres; a scale of about 0 is how files switch a node off */
#define FAR_PIVOT 100      /* in diagonals */
#define SCALE_STEPS 0x1p20 /* scales are quantised to this many steps to share shapes */

/* The points of a body's meshes, in the frame of its shape. A box and a sphere need only the
 * bounds. */
typedef struct point_cloud {
    mwi_job *job;
    const mw_pose *pose;
    const mwi_scene_body *body;
    const char *name;
    int kind;
    mw_bounds bounds;
    uint64_t bytes; /* of all the points, stored or not */
    MWI_LIST(double) points;
    MWI_LIST(uint32_t) corners;
} point_cloud;

bool mwi_has_far_pivot(const mw_bounds *bounds) {
    return mwi_length(mwi_bounds_centre(bounds)) > FAR_PIVOT * mwi_length(mwi_bounds_size(bounds));
}

/* The origin is subtracted first, so that no precision is lost far from the world's origin. */
static mwi_matrix within_shape(const mwi_scene_body *body, const mwi_matrix *world) {
    const mwi_quat back = mwi_quat_conjugate(body->start.rotation);
    return mwi_matrix_from_columns(mwi_quat_rotate(back, mwi_matrix_column(world, 0)),
                                   mwi_quat_rotate(back, mwi_matrix_column(world, 1)),
                                   mwi_quat_rotate(back, mwi_matrix_column(world, 2)),
                                   mwi_rigid_pose_undo(&body->start, mwi_matrix_column(world, 3)));
}

static bool needs_triangles(const point_cloud *work) {
    return work->kind == MW_SHAPE_MESH || work->kind == MW_SHAPE_CONCAVE || work->kind == MW_UNSET;
}

static void add_triangles(point_cloud *work, const mw_mesh *mesh) {
    const size_t count = 3 * mw_mesh_triangle_count(mesh);
    uint32_t *corners = count > 0 ? MWI_EXTEND(work->job, &work->corners, count) : NULL;
    if (corners != NULL) {
        mw_mesh_read_triangles(mesh, corners);
        for (size_t i = 0; i < count; i++) {
            corners[i] += (uint32_t)(work->points.count / 3);
        }
    }
}

static void add_points(point_cloud *work, const mwi_matrix *matrix, const double *points,
                       size_t count) {
    const bool kept = work->kind != MW_SHAPE_BOX && work->kind != MW_SHAPE_SPHERE;
    double *added = kept ? MWI_EXTEND(work->job, &work->points, 3 * count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 point = mwi_matrix_point(matrix, mwi_vec3_at(points, i));
        mwi_bounds_add(&work->bounds, point);
        if (added != NULL) {
            mwi_vec3_store(added + 3 * i, point);
        }
    }
}

/* Instancing lets a small file demand an unbounded amount of work. */
static bool reserve_bytes(point_cloud *work, const mw_mesh *mesh, size_t copies) {
    const size_t triangles = needs_triangles(work) ? mw_mesh_triangle_count(mesh) : 0;
    const uint64_t each =
        3 * ((uint64_t)mesh->vertex_count * sizeof(double) + triangles * sizeof(uint32_t));
    const uint64_t most = mwi_min64(work->job->ctx->opts.max_decoded_bytes,
                                    (uint64_t)UINT32_MAX * 3 * sizeof(double));
    if (each > (most - work->bytes) / copies) {
        return mwi_fail(work->job, MW_ERROR_LIMIT,
                        "the meshes and instances of %s pass the limit of %" PRIu64
                        " bytes" MWI_32_BIT_NOTE,
                        work->name, most);
    }
    work->bytes += each * copies;
    return true;
}

static void add_part(point_cloud *work, mw_index node, const mw_mesh *mesh,
                     const mwi_deformation *deformation) {
    const size_t instances = work->pose->scene->nodes.items[node].instance_count;
    const size_t copies = mwi_max(instances, 1);
    double *points = reserve_bytes(work, mesh, copies)
                         ? mwi_pose_points(work->job, work->pose, node, mesh, deformation)
                         : NULL;
    for (mw_index i = 0; i < copies && mwi_ok(work->job); i++) {
        const mwi_matrix world = mwi_pose_placement(work->pose, node, i);
        const mwi_matrix matrix = within_shape(work->body, &world);
        if (needs_triangles(work)) {
            add_triangles(work, mesh);
        }
        add_points(work, &matrix, points, mesh->vertex_count);
    }
    mwi_free(work->job->ctx, points);
}

static void add_node(point_cloud *work, mw_index node) {
    const mw_scene *scene = work->pose->scene;
    const mw_geometry *geometry = &scene->geometries.items[scene->nodes.items[node].geometry];
    mwi_deformation deformation;
    if (!mwi_pose_deformation(work->job, work->pose, node, &deformation)) {
        return;
    }
    for (size_t i = 0; i < geometry->part_count && mwi_ok(work->job); i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        if (mesh->vertex_count > 0 && mwi_mesh_array(mesh, MW_POSITION, 0) != NULL) {
            add_part(work, node, mesh, &deformation);
        }
    }
    mwi_palette_free(work->job->ctx, &deformation.palette);
}

static mw_shape *make_shape(const point_cloud *work) {
    const mwi_vec3 size = mwi_bounds_size(&work->bounds);
    if (mwi_bounds_is_empty(&work->bounds) || mwi_length(size) < MIN_SIZE) {
        mwi_warn(work->job, "body-dropped", "%s has no size, and was left out", work->name);
        return NULL;
    }
    const mwi_decompose_input mesh = {work->points.items, work->points.count / 3,
                                      work->corners.items, work->corners.count / 3, 0};
    switch (work->kind) {
    case MW_UNSET:
        return mwi_shape_fit_simplest(work->job, work->name, &mesh,
                                      work->body->opts.type == MW_BODY_DYNAMIC);
    case MW_SHAPE_CAPSULE:
    case MW_SHAPE_CYLINDER:
        return mwi_shape_fit_rod(work->job, work->name, &mesh, (mw_shape_kind)work->kind);
    case MW_SHAPE_CONCAVE:
        return mwi_shape_concave(work->job, work->name, &mesh);
    case MW_SHAPE_BOX:
        return mwi_shape_box(work->job, work->name, &work->bounds);
    case MW_SHAPE_SPHERE:
        return mwi_shape_sphere(work->job, work->name, mwi_bounds_centre(&work->bounds),
                                fmax(size.x, fmax(size.y, size.z)) / 2);
    case MW_SHAPE_HULL:
        return mwi_shape_hull(work->job, work->name, work->points.items, work->points.count / 3);
    default:
        if (work->corners.count == 0) {
            mwi_warn(work->job, "body-dropped", "%s has no triangles, and was left out",
                     work->name);
            return NULL;
        }
        return mwi_shape_mesh(work->job, work->name, work->points.items, work->points.count / 3,
                              work->corners.items, work->corners.count / 3);
    }
}

static bool has_same_points(const point_cloud *work, const double *points) {
    const double tolerance = mwi_length(mwi_bounds_size(&work->bounds)) / SCALE_STEPS;
    size_t i = 0;
    while (i < work->points.count && fabs(work->points.items[i] - points[i]) <= tolerance) {
        i++;
    }
    return i == work->points.count;
}

static uint64_t triangles_key(const point_cloud *work) {
    const uint64_t size =
        (uint64_t)llround(16 * log2(mwi_length(mwi_bounds_size(&work->bounds)) + MIN_SIZE));
    const uint64_t hash =
        mwi_hash_bytes(work->corners.items, work->corners.count * sizeof *work->corners.items);
    return mwi_hash_mix(mwi_hash_mix(hash, work->points.count), size);
}

/* Decomposing is slow, so it is shared by all meshes that turn out equal: copies in other colours,
 * or characters in one pose. It may take the cloud's points. */
static const mw_shape *find_or_make_shape(mwi_fitter *fitter, point_cloud *work) {
    mwi_simulation *run = fitter->run;
    const bool may_decompose =
        work->corners.count > 0 &&
        (work->kind == MW_SHAPE_CONCAVE ||
         (work->kind == MW_UNSET && work->body->opts.type == MW_BODY_DYNAMIC));
    const uint64_t key = may_decompose ? triangles_key(work) : 0;
    const mw_index known = may_decompose ? mwi_map_get(&fitter->decomposed_index, key) : MW_NONE;
    if (known != MW_NONE && has_same_points(work, fitter->decomposed.items[known].points)) {
        return fitter->decomposed.items[known].shape;
    }
    mw_shape *shape =
        mwi_list_reserve(run->job, &run->shapes, 1, sizeof(mw_shape *)) ? make_shape(work) : NULL;
    if (shape == NULL) {
        return NULL;
    }
    run->shapes.items[run->shapes.count++] = shape;
    if (may_decompose && shape->compound.count > 1 &&
        MWI_RESERVE(run->job, &fitter->decomposed, 1)) {
        mwi_map_set(run->job, &fitter->decomposed_index, key, (mw_index)fitter->decomposed.count);
        fitter->decomposed.items[fitter->decomposed.count++] =
            (mwi_decomposed_mesh){work->points.items, shape};
        work->points.items = NULL;
    }
    return shape;
}

void mwi_fitter_free(mwi_fitter *fitter) {
    const mw_context *ctx = fitter->run->job->ctx;
    for (size_t i = 0; i < fitter->decomposed.count; i++) {
        mwi_free(ctx, fitter->decomposed.items[i].points);
    }
    mwi_free(ctx, fitter->decomposed.items);
    mwi_map_free(ctx, &fitter->decomposed_index);
    mwi_map_free(ctx, &fitter->fitted);
}

static bool fit_new_shape(mwi_fitter *fitter, mwi_scene_body *body, int kind) {
    mwi_simulation *run = fitter->run;
    const mwi_node_label label = mwi_simulation_label(run, run->nodes[body->node].leader);
    point_cloud work = {.job = run->job,
                        .pose = run->start,
                        .body = body,
                        .name = label.text,
                        .kind = kind,
                        .bounds = mwi_bounds_empty()};
    for (mw_index node = run->nodes[body->node].first_mesh; node != MW_NONE && mwi_ok(run->job);
         node = run->nodes[node].next_mesh) {
        add_node(&work, node);
    }
    const mw_shape *shape = mwi_ok(run->job) ? find_or_make_shape(fitter, &work) : NULL;
    body->shape = shape;
    body->bounds = work.bounds;
    mwi_free(run->job->ctx, work.points.items);
    mwi_free(run->job->ctx, work.corners.items);
    return shape != NULL;
}

/* Whether the body is one geometry, on its own node, with no skin or instances. */
static bool can_share(const mwi_simulation *run, mw_index index) {
    const mw_node *node = &run->source->nodes.items[index];
    const mwi_node_physics *info = &run->nodes[index];
    return info->first_mesh == index && info->next_mesh == MW_NONE && node->instance_count == 0 &&
           !mwi_node_is_skinned(run->source, node);
}

/* Scales are rounded, since those of rotated nodes differ in their last digits. */
static uint64_t shape_key(const mwi_simulation *run, const mwi_scene_body *body, int kind) {
    const mwi_matrix matrix = within_shape(body, &run->start->nodes[body->node].world);
    double rounded[12];
    for (size_t axis = 0; axis < 3; axis++) {
        const mwi_vec3 column = mwi_matrix_column(&matrix, axis);
        mwi_vec3_store(rounded + 4 * axis, mwi_unit(column));
        rounded[4 * axis + 3] = log2(mwi_length(column));
    }
    for (size_t i = 0; i < MWI_COUNT(rounded); i++) {
        rounded[i] = mwi_nearest_whole(rounded[i] * SCALE_STEPS);
    }
    const mw_node *node = &run->source->nodes.items[body->node];
    const double *weights = mwi_pose_active_weights(run->start, body->node);
    uint64_t hash = mwi_hash_bytes(rounded, sizeof rounded);
    if (weights != NULL) {
        const size_t size = mwi_node_target_count(run->source, node) * sizeof *weights;
        hash = mwi_hash_mix(hash, mwi_hash_bytes(weights, size));
    }
    const bool is_exact = kind == MW_UNSET && body->opts.type != MW_BODY_DYNAMIC;
    return mwi_hash_mix(mwi_hash_mix(mwi_hash_mix(hash, node->geometry), (uint64_t)kind), is_exact);
}

bool mwi_fit_shape(mwi_fitter *fitter, mwi_scene_body *body, int kind) {
    mwi_simulation *run = fitter->run;
    if (!can_share(run, body->node)) {
        return fit_new_shape(fitter, body, kind);
    }
    const uint64_t key = shape_key(run, body, kind);
    const mw_index duplicate = mwi_map_get(&fitter->fitted, key);

    /* A distant pivot would magnify the error of the rounded scale. */
    if (duplicate != MW_NONE && !mwi_has_far_pivot(&run->bodies.items[duplicate].bounds)) {
        body->shape = run->bodies.items[duplicate].shape;
        body->bounds = run->bodies.items[duplicate].bounds;
        return true;
    }
    return fit_new_shape(fitter, body, kind) &&
           mwi_map_set(run->job, &fitter->fitted, key, (mw_index)run->bodies.count);
}
