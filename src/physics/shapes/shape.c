#include "physics/shapes/shape.h"
#include "mesh/weld.h"

#include "base/number.h"
#include "math/bounds.h"

static void keep_valid_triangles(mwi_collision_mesh *mesh, const uint32_t *leaders,
                                 const uint32_t *triangles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *corners = mesh->corners + 3 * mesh->triangle_count;
        mwi_vec3 p[3];
        for (size_t k = 0; k < 3; k++) {
            corners[k] = leaders[triangles[3 * i + k]];
            p[k] = mwi_vec3_at(mesh->points, corners[k]);
        }
        mesh->triangle_count += mwi_triangle_has_area(p[0], p[1], p[2]);
    }
}

/* The points are copied relative to `origin`. Free the mesh even on failure. */
static bool create_collision_mesh(mwi_job *job, const double *points, size_t point_count,
                                  mwi_vec3 origin, const uint32_t *triangles, size_t triangle_count,
                                  mwi_collision_mesh *mesh) {
    *mesh = (mwi_collision_mesh){.points = mwi_alloc(job, point_count, 3 * sizeof(double)),
                                 .corners = mwi_alloc(job, triangle_count, 3 * sizeof(uint32_t))};
    uint32_t *leaders = mwi_alloc(job, point_count, sizeof *leaders);
    const mwi_weld_input input = {.positions = points, .count = point_count};
    if (mesh->points != NULL && mesh->corners != NULL && leaders != NULL &&
        mwi_weld(job, &input, leaders)) {
        for (size_t i = 0; i < point_count; i++) {
            mwi_vec3_store(mesh->points + 3 * i, mwi_sub(mwi_vec3_at(points, i), origin));
        }
        keep_valid_triangles(mesh, leaders, triangles, triangle_count);
        mwi_fans_create(job, mesh->corners, 3 * mesh->triangle_count, point_count, &mesh->fans);
    }
    mwi_free(job->ctx, leaders);
    return mwi_ok(job) &&
           mwi_bvh_create(job, mesh->points, mesh->corners, mesh->triangle_count, &mesh->tree);
}

static void free_collision_mesh(const mw_context *ctx, mwi_collision_mesh *mesh) {
    mwi_free(ctx, mesh->points);
    mwi_free(ctx, mesh->corners);
    mwi_fans_free(ctx, &mesh->fans);
    mwi_bvh_free(ctx, &mesh->tree);
}

/* Inertia scales with the fifth power of length, and its determinant with the fifteenth. */
#define MIN_SIZE 1e-12
#define MAX_SIZE 1e12

bool mwi_shape_check_size(mwi_job *job, const char *name, const mw_bounds *bounds) {
    if (!mwi_all_finite(bounds->low, 3) || !mwi_all_finite(bounds->high, 3)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s has no points, or one that is not finite",
                        name);
    }
    const mwi_vec3 size = mwi_bounds_size(bounds);
    if (size.x < 0 || size.y < 0 || size.z < 0 || mwi_length(size) < MIN_SIZE ||
        mwi_length(size) > MAX_SIZE) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "%s measures %s by %s by %s m, and a body must be from %s to %s m across",
                        name, mwi_show(size.x).text, mwi_show(size.y).text, mwi_show(size.z).text,
                        mwi_show(MIN_SIZE).text, mwi_show(MAX_SIZE).text);
    }
    return true;
}

/* Empty if a point is not finite. */
static mw_bounds bounds_of(const double *points, size_t count) {
    const mw_bounds bounds = mwi_bounds_of_points(points, count);
    return mwi_all_finite(points, 3 * count) ? bounds : mwi_bounds_empty();
}

mw_shape *mwi_shape_begin(mwi_job *job, mw_shape_kind kind, const mw_bounds *bounds,
                          mwi_vec3 center) {
    mw_shape *shape = mwi_alloc_zeroed(job, 1, sizeof *shape);
    if (shape != NULL) {
        shape->ctx = job->ctx;
        atomic_init(&shape->references, 1);
        shape->info = (mw_shape_info){.kind = kind, .bounds = *bounds};
        mwi_vec3_store(shape->info.center, center);
        shape->box_center = mwi_sub(mwi_bounds_centre(bounds), center);
        shape->half_size = mwi_scale(mwi_bounds_size(bounds), 0.5);
    }
    return shape;
}

mw_shape *mwi_shape_end(mwi_job *job, mw_shape *shape) {
    if (!mwi_ok(job)) {
        mw_shape_free(shape);
        return NULL;
    }
    return shape;
}

void mwi_shape_set_mass(mw_shape *shape, double volume, mwi_tensor inertia) {
    const mwi_tensor t = inertia;
    shape->info.volume = volume;
    memcpy(shape->info.inertia, (double[]){t.xx, t.xy, t.xz, t.xy, t.yy, t.yz, t.xz, t.yz, t.zz},
           sizeof shape->info.inertia);
    shape->inertia = t;
    shape->inverse_inertia = mwi_tensor_invert(&t);
    const double unevenness =
        fabs(t.xx - t.yy) + fabs(t.xx - t.zz) + fabs(t.xy) + fabs(t.xz) + fabs(t.yz);
    shape->is_isotropic = unevenness < 1e-13 * t.xx;
}

static void measure_core(mw_shape *shape) {
    double inner = HUGE_VAL;
    for (size_t i = 0; i < shape->core.corner_count; i++) {
        shape->reach = fmax(shape->reach, mwi_length(shape->core.corners[i]));
    }
    for (size_t i = 0; i < shape->core.face_count; i++) {
        inner = fmin(inner, shape->core.faces[i].offset);
    }
    shape->inner_radius = inner;
    shape->scale = sqrt(inner * shape->reach);
}

static void warn_of_thickness(mwi_job *job, const char *name, double thickness) {
    mwi_warn(job, "shape-thickened", "%s is flat, and was given a thickness of %s m", name,
             mwi_show(thickness).text);
}

static void warn_of_hull(mwi_job *job, const char *name, const mwi_hull *hull) {
    if (hull->thickened_to > 0) {
        warn_of_thickness(job, name, hull->thickened_to);
    }
    if (hull->left_out > 0) {
        mwi_warn(job, "shape-approximated",
                 "the hull of %s was cut to %d corners, and leaves out up to %s m", name,
                 MWI_MOST_CORNERS, mwi_show(hull->left_out).text);
    }
}

static mw_shape *polytope_shape(mwi_job *job, const char *name, mw_shape_kind kind, mwi_hull *hull,
                                mwi_mass_properties solid) {
    warn_of_hull(job, name, hull);
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < hull->corner_count; i++) {
        mwi_bounds_add(&bounds, hull->corners[i]);
        hull->corners[i] = mwi_sub(hull->corners[i], solid.center);
    }
    mw_shape *shape = mwi_shape_begin(job, kind, &bounds, solid.center);
    if (shape != NULL && mwi_polytope_create(job, hull, &shape->core)) {
        shape->core.is_box = kind == MW_SHAPE_BOX;
        mwi_shape_set_mass(shape, solid.volume, solid.inertia);
        measure_core(shape);
    }
    return mwi_shape_end(job, shape);
}

mw_shape *mwi_shape_box(mwi_job *job, const char *name, const mw_bounds *box) {
    if (!mwi_shape_check_size(job, name, box)) {
        return NULL;
    }
    mwi_hull hull;
    mwi_hull_of_box(box, &hull);
    const mwi_vec3 size = mwi_sub(hull.corners[7], hull.corners[0]);
    const mwi_vec3 spread = {size.x * size.x / 12, size.y * size.y / 12, size.z * size.z / 12};
    const mwi_tensor inertia = {
        .xx = spread.y + spread.z, .yy = spread.x + spread.z, .zz = spread.x + spread.y};
    const mwi_mass_properties solid = {size.x * size.y * size.z, mwi_bounds_centre(box), inertia};
    return polytope_shape(job, name, MW_SHAPE_BOX, &hull, solid);
}

mw_shape *mwi_shape_of_hull(mwi_job *job, const char *name, mwi_hull *hull) {
    return polytope_shape(job, name, MW_SHAPE_HULL, hull, mwi_hull_measure(hull));
}

bool mwi_shape_check_points(mwi_job *job, const char *name, const double *points, size_t count) {
    if (count > MW_NONE / 4) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%s has too many points for a hull", name);
    }
    const mw_bounds bounds = bounds_of(points, count);
    return mwi_shape_check_size(job, name, &bounds);
}

mw_shape *mwi_shape_hull(mwi_job *job, const char *name, const double *points, size_t count) {
    mwi_hull hull;
    return mwi_shape_check_points(job, name, points, count) &&
                   mwi_hull_of_points(job, points, count, &hull)
               ? mwi_shape_of_hull(job, name, &hull)
               : NULL;
}

mw_shape *mwi_shape_sphere(mwi_job *job, const char *name, mwi_vec3 center, double radius) {
    mw_bounds bounds = mwi_bounds_empty();
    mwi_bounds_add(&bounds, center);
    mwi_bounds_grow(&bounds, radius);
    mw_shape *shape = mwi_shape_check_size(job, name, &bounds)
                          ? mwi_shape_begin(job, MW_SHAPE_SPHERE, &bounds, center)
                          : NULL;
    if (shape != NULL) {
        const double moment = 0.4 * radius * radius;
        mwi_shape_set_mass(shape, 4 * MWI_PI / 3 * radius * radius * radius,
                           (mwi_tensor){.xx = moment, .yy = moment, .zz = moment});
        shape->core.corners = mwi_alloc_zeroed(job, 1, sizeof(mwi_vec3));
        shape->core.corner_count = 1;
        shape->radius = radius;
        shape->inner_radius = radius;
        shape->rolling_radius = radius;
        shape->scale = radius;
    }
    return mwi_shape_end(job, shape);
}

/* The ends of the axis are the core. The caller gives it its mass. */
static mw_shape *begin_rod(mwi_job *job, const char *name, mw_shape_kind kind, mwi_vec3 from,
                           mwi_vec3 to, double radius) {
    const mwi_vec3 half = mwi_scale(mwi_sub(to, from), 0.5);
    const double length = 2 * mwi_length(half);
    if (!(radius > 0) || !isfinite(radius + length) || (kind == MW_SHAPE_CYLINDER && length == 0)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "%s has no volume: its radius is %s m, and its axis is %s m long", name,
                      mwi_show(radius).text, mwi_show(length).text);
        return NULL;
    }
    const mwi_vec3 axis = mwi_unit_or(half, (mwi_vec3){0, 1, 0});
    const mwi_vec3 sines = {sqrt(axis.y * axis.y + axis.z * axis.z),
                            sqrt(axis.x * axis.x + axis.z * axis.z),
                            sqrt(axis.x * axis.x + axis.y * axis.y)};
    const mwi_vec3 across = kind == MW_SHAPE_CYLINDER ? sines : (mwi_vec3){1, 1, 1};
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < 4; i++) {
        mwi_bounds_add(&bounds,
                       mwi_add_scaled(i < 2 ? from : to, across, i % 2 == 0 ? radius : -radius));
    }
    mw_shape *shape = mwi_shape_check_size(job, name, &bounds)
                          ? mwi_shape_begin(job, kind, &bounds, mwi_add(from, half))
                          : NULL;
    mwi_vec3 *ends = shape != NULL ? mwi_alloc(job, 2, sizeof *ends) : NULL;
    if (ends != NULL) {
        ends[0] = mwi_negate(half);
        ends[1] = half;
        shape->core = (mwi_polytope){.corners = ends, .corner_count = 2};
        shape->axis = axis;
        shape->rolling_radius = radius;
    }
    return mwi_shape_end(job, shape);
}

/* The moments are about the axis, and about any line across it. */
static void set_rod_mass(mw_shape *shape, double volume, double axial, double transverse) {
    mwi_tensor inertia = {.xx = transverse, .yy = transverse, .zz = transverse};
    mwi_tensor_add_outer_product(&inertia, shape->axis, axial - transverse);
    mwi_shape_set_mass(shape, volume, inertia);
    shape->scale = sqrt(shape->inner_radius * (shape->reach + shape->radius));
}

static double thicken_radius(mwi_job *job, const char *name, double radius, double length) {
    if (radius > 0 && isfinite(length) && 2 * radius < MWI_THINNEST * length) {
        warn_of_thickness(job, name, MWI_THINNEST * length);
        return MWI_THINNEST * length / 2;
    }
    return radius;
}

mw_shape *mwi_shape_capsule(mwi_job *job, const char *name, mwi_vec3 from, mwi_vec3 to,
                            double radius) {
    const double h = mwi_length(mwi_sub(to, from));
    const double r = thicken_radius(job, name, radius, h);
    mw_shape *shape = begin_rod(job, name, MW_SHAPE_CAPSULE, from, to, r);
    if (shape != NULL) {
        const double tube = h / (h + 4 * r / 3); /* its share of the mass */
        const double ends = 1 - tube;
        shape->radius = r;
        shape->inner_radius = r;
        shape->reach = h / 2;
        set_rod_mass(shape, MWI_PI * r * r * (h + 4 * r / 3), (tube / 2 + 0.4 * ends) * r * r,
                     tube * (r * r / 4 + h * h / 12) +
                         ends * (0.4 * r * r + h * h / 4 + 3 * h * r / 8));
    }
    return shape;
}

mw_shape *mwi_shape_cylinder(mwi_job *job, const char *name, mwi_vec3 from, mwi_vec3 to,
                             double radius) {
    const mwi_vec3 along = mwi_sub(to, from);
    const double r = thicken_radius(job, name, radius, mwi_length(along));
    const double h = fmax(mwi_length(along), MWI_THINNEST * 2 * r);
    const mwi_vec3 more = mwi_scale(mwi_unit_or(along, along), (h - mwi_length(along)) / 2);
    mw_shape *shape =
        begin_rod(job, name, MW_SHAPE_CYLINDER, mwi_sub(from, more), mwi_add(to, more), r);
    if (shape != NULL) {
        if (h > mwi_length(along)) {
            warn_of_thickness(job, name, h);
        }
        shape->disc_radius = r;
        shape->inner_radius = fmin(r, h / 2);
        shape->reach = sqrt(r * r + h * h / 4);
        set_rod_mass(shape, MWI_PI * r * r * h, r * r / 2, r * r / 4 + h * h / 12);
    }
    return shape;
}

bool mwi_shape_check_triangles(mwi_job *job, const char *name, size_t point_count,
                               const uint32_t *triangles, size_t triangle_count) {
    if (point_count >= MW_NONE || triangle_count >= MW_NONE / 3) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%s has too many triangles to collide with", name);
    }
    for (size_t i = 0; i < 3 * triangle_count; i++) {
        if (triangles[i] >= point_count) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "triangle %zu of %s names point %u of %zu",
                            i / 3, name, triangles[i], point_count);
        }
    }
    return true;
}

mw_shape *mwi_shape_mesh(mwi_job *job, const char *name, const double *points, size_t point_count,
                         const uint32_t *triangles, size_t triangle_count) {
    const mw_bounds bounds = bounds_of(points, point_count);
    if (!mwi_shape_check_size(job, name, &bounds) ||
        !mwi_shape_check_triangles(job, name, point_count, triangles, triangle_count)) {
        return NULL;
    }
    const mwi_vec3 center = mwi_bounds_centre(&bounds);
    mw_shape *shape = mwi_shape_begin(job, MW_SHAPE_MESH, &bounds, center);
    if (shape != NULL && create_collision_mesh(job, points, point_count, center, triangles,
                                               triangle_count, &shape->mesh)) {
        shape->reach = mwi_length(shape->half_size);
        shape->scale = HUGE_VAL;
        shape->is_isotropic = true;
        if (shape->mesh.triangle_count == 0) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "%s has no triangle with an area", name);
        }
    }
    return mwi_shape_end(job, shape);
}

mw_shape *mwi_shape_retain(const mw_shape *shape) {
    mw_shape *shared = (mw_shape *)shape;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

static bool release(mw_shape *shape) {
    return shape != NULL && atomic_fetch_sub(&shape->references, 1) == 1;
}

static void free_storage(mw_shape *shape) {
    mwi_polytope_free(shape->ctx, &shape->core);
    free_collision_mesh(shape->ctx, &shape->mesh);
    mwi_free(shape->ctx, shape->compound.pieces);
    mwi_free(shape->ctx, shape->compound.boxes);
    mwi_bvh_free(shape->ctx, &shape->compound.tree);
    mwi_free(shape->ctx, shape);
}

void mw_shape_free(mw_shape *shape) {
    if (!release(shape)) {
        return;
    }
    for (size_t i = 0; i < shape->compound.count; i++) {
        if (release(shape->compound.pieces[i].shape)) {
            free_storage(shape->compound.pieces[i].shape);
        }
    }
    free_storage(shape);
}

const mw_shape_info *mw_shape_properties(const mw_shape *shape) {
    return &shape->info;
}

/* A strict context turns warnings into an error only when the job ends. */
mw_shape *mwi_shape_hand_over(mwi_job *job, mw_shape *shape, mw_error *err) {
    mwi_job_end(job, err);
    return mwi_shape_end(job, shape);
}

mw_shape *mw_shape_create_box(mw_context *ctx, const mw_bounds *box, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_shape_hand_over(&job, mwi_shape_box(&job, "the box", box), err);
}

mw_shape *mw_shape_create_sphere(mw_context *ctx, const double center[3], double radius,
                                 mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    const mwi_vec3 at = center != NULL ? mwi_vec3_load(center) : (mwi_vec3){0, 0, 0};
    return mwi_shape_hand_over(&job, mwi_shape_sphere(&job, "the sphere", at, radius), err);
}

mw_shape *mw_shape_create_capsule(mw_context *ctx, const double from[3], const double to[3],
                                  double radius, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_shape *shape =
        mwi_shape_capsule(&job, "the capsule", mwi_vec3_load(from), mwi_vec3_load(to), radius);
    return mwi_shape_hand_over(&job, shape, err);
}

mw_shape *mw_shape_create_cylinder(mw_context *ctx, const double from[3], const double to[3],
                                   double radius, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_shape *shape =
        mwi_shape_cylinder(&job, "the cylinder", mwi_vec3_load(from), mwi_vec3_load(to), radius);
    return mwi_shape_hand_over(&job, shape, err);
}

mw_shape *mw_shape_create_hull(mw_context *ctx, const double *points, size_t point_count,
                               mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_shape_hand_over(&job, mwi_shape_hull(&job, "the shape", points, point_count), err);
}

mw_shape *mw_shape_create_mesh(mw_context *ctx, const double *points, size_t point_count,
                               const uint32_t *triangles, size_t triangle_count, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_shape_hand_over(
        &job, mwi_shape_mesh(&job, "the mesh", points, point_count, triangles, triangle_count),
        err);
}
