/* The convex hull of points in a plane. */
#ifndef MWI_MATH_HULL_2D_H
#define MWI_MATH_HULL_2D_H

#include <stddef.h>

typedef struct mwi_point_2d {
    double x, y;
    size_t number; /* the caller's index, which is unique and breaks ties */
} mwi_point_2d;

/* Above 0 if `c` is to the left of the line from `a` to `b`. */
static inline double mwi_orient_2d(mwi_point_2d a, mwi_point_2d b, mwi_point_2d c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Sorts the points, and returns how many are on the hull, which runs counter-clockwise and
 * needs room for twice as many. */
size_t mwi_hull_2d(mwi_point_2d *points, size_t count, mwi_point_2d *hull);

#endif
