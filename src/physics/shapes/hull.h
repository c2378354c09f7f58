/* The convex hull of points, as triangles. */
#ifndef MWI_PHYSICS_SHAPES_HULL_H
#define MWI_PHYSICS_SHAPES_HULL_H

#include "base/job.h"
#include "math/tensor.h"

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
void mwi_hull_of_box(const mw_bounds *box, mwi_hull *hull);

static inline mwi_vec3 mwi_hull_cross(const mwi_hull *hull, size_t triangle) {
    const uint8_t *at = hull->triangles[triangle];
    return mwi_triangle_cross(hull->corners[at[0]], hull->corners[at[1]], hull->corners[at[2]]);
}

typedef struct mwi_solid {
    double volume;
    mwi_vec3 center;
    mwi_tensor inertia; /* about the centre, for a mass of 1 */
} mwi_solid;

mwi_solid mwi_hull_measure(const mwi_hull *hull);

#endif
