/* Making shapes within a job. `name` is what messages call the shape, such as `node 3 "crate"`. */
#ifndef MWI_PHYSICS_SHAPES_SHAPE_H
#define MWI_PHYSICS_SHAPES_SHAPE_H

#include "mesh/bvh.h"
#include "mesh/surface.h"
#include "physics/shapes/polytope.h"

#include <meshwright/shape.h>

#include <stdatomic.h>

/* A triangle mesh to collide with. */
typedef struct mwi_collision_mesh {
    double *points;
    uint32_t *corners; /* welded, and only of the triangles that have an area */
    size_t triangle_count;
    mwi_fans fans;
    mwi_bvh tree;
} mwi_collision_mesh;

/* All but `info` is measured from the centre of mass. */
struct mw_shape {
    mw_shape_info info;
    mw_context *ctx;
    atomic_size_t references;

    mwi_polytope core;
    double radius; /* round the core; only a sphere has one */
    mwi_collision_mesh mesh;

    mwi_vec3 box_center; /* of its bounds */
    mwi_vec3 half_size;
    double reach; /* of the farthest point of its core or mesh */

    /* Tolerances are fractions of this length, between half the thickness and the reach. It is
     * infinite for a mesh, where the other shape decides. */
    double scale;

    mwi_tensor inertia; /* for a mass of 1 */
    mwi_tensor inverse_inertia;
    bool is_isotropic;
};

mw_shape *mwi_shape_retain(const mw_shape *shape);

mw_shape *mwi_shape_box(mwi_job *job, const char *name, const mw_bounds *box);
mw_shape *mwi_shape_sphere(mwi_job *job, const char *name, mwi_vec3 center, double radius);
mw_shape *mwi_shape_hull(mwi_job *job, const char *name, const double *points, size_t count);
mw_shape *mwi_shape_mesh(mwi_job *job, const char *name, const double *points, size_t point_count,
                         const uint32_t *triangles, size_t triangle_count);

#endif
