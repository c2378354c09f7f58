/* A convex solid as corners and flat faces: a box, a hull, a triangle or a sphere's centre. */
#ifndef MWI_PHYSICS_SHAPES_POLYTOPE_H
#define MWI_PHYSICS_SHAPES_POLYTOPE_H

#include "base/job.h"
#include "math/tensor.h"
#include "physics/shapes/vector_blocks.h"

/* The convex hull of points, as triangles. */
/* A shape's least thickness, as a share of its length. */
#define MWI_THINNEST 1e-3

enum {
    MWI_MOST_CORNERS = 256,
    MWI_MOST_TRIANGLES = 2 * MWI_MOST_CORNERS - 4
};

typedef struct mwi_hull {
    mwi_vec3 corners[MWI_MOST_CORNERS];
    size_t corner_count;
    uint8_t triangles[MWI_MOST_TRIANGLES][3]; /* counter-clockwise from outside */
    size_t triangle_count;
    double thickened_to; /* 0 unless the points were flat */
    double left_out;     /* how far a point may be outside, if the corners ran out */
} mwi_hull;

/* The points are finite, and not all in one place. */
bool mwi_hull_of_points(mwi_job *job, const double *points, size_t count, mwi_hull *hull);

typedef struct mwi_hull_limits {
    size_t corners; /* from 4 to MWI_MOST_CORNERS */
    double slack;   /* points that are no farther outside than about this may be left out */
} mwi_hull_limits;

bool mwi_rough_hull(mwi_job *job, const double *points, size_t count, mwi_hull_limits limits,
                    mwi_hull *hull);
void mwi_hull_of_box(const mw_bounds *box, mwi_hull *hull);

static inline mwi_vec3 mwi_hull_cross(const mwi_hull *hull, size_t triangle) {
    const uint8_t *at = hull->triangles[triangle];
    return mwi_triangle_cross(hull->corners[at[0]], hull->corners[at[1]], hull->corners[at[2]]);
}

typedef struct mwi_mass_properties {
    double volume;
    mwi_vec3 center;
    mwi_tensor inertia; /* about the centre, for a mass of 1 */
} mwi_mass_properties;

/* Integrals over the tetrahedra from an apex to the triangles of a closed surface. */
typedef struct mwi_mass_sums {
    mwi_vec3 apex;
    double volume;
    mwi_vec3 moment;
    mwi_tensor squares;
} mwi_mass_sums;

void mwi_mass_add_triangle(mwi_mass_sums *sums, const mwi_vec3 corners[3]);
mwi_mass_properties mwi_mass_of_sums(const mwi_mass_sums *sums);
mwi_mass_properties mwi_hull_measure(const mwi_hull *hull);

/* Of two solids together, of which one may be all zeros. */
mwi_mass_properties mwi_mass_join(mwi_mass_properties a, mwi_mass_properties b);

typedef struct mwi_polytope_face {
    mwi_vec3 normal; /* outwards */
    double offset;   /* of its plane, along the normal */
    uint32_t first;  /* of its corners in `loops`, which run counter-clockwise */
    uint32_t count;
} mwi_polytope_face;

typedef struct mwi_polytope {
    mwi_vec3 *corners;
    size_t corner_count;
    mwi_polytope_face *faces;
    size_t face_count;
    uint8_t *loops;
    bool is_box; /* about the origin, with corners in the order of mwi_bounds_corner */

    /* A triangle, a segment and a point have none of these. */
    mwi_vector_block *corner_blocks;
    mwi_vector_block *normal_blocks;
    uint32_t *fan_starts; /* into `fans`, for each corner and one more */
    uint32_t *fans;       /* the faces round each corner */
} mwi_polytope;

/* Joins the triangles that lie in one plane. Free it even on failure. */
bool mwi_polytope_create(mwi_job *job, const mwi_hull *hull, mwi_polytope *polytope);
void mwi_polytope_free(const mw_context *ctx, mwi_polytope *polytope);

/* The corner that is farthest along a direction. */
static inline size_t mwi_polytope_support(const mwi_polytope *polytope, mwi_vec3 direction) {
    if (polytope->is_box) {
        return (size_t)(direction.x > 0) | (size_t)(direction.y > 0) << 1 |
               (size_t)(direction.z > 0) << 2;
    }
    if (polytope->corner_blocks != NULL) {
        return mwi_blocks_farthest(polytope->corner_blocks, polytope->corner_count, direction);
    }
    size_t best = 0;
    double farthest = -HUGE_VAL;
    for (size_t i = 0; i < polytope->corner_count; i++) {
        const double along = mwi_dot(polytope->corners[i], direction);
        best = along > farthest ? i : best;
        farthest = mwi_greater(along, farthest);
    }
    return best;
}

#endif
