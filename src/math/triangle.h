/* Nearest points on segments and triangles. */
#ifndef MWI_MATH_TRIANGLE_H
#define MWI_MATH_TRIANGLE_H

#include "math/vec3.h"

/* How far along from `a` to `b` the point nearest to `p` is, from 0 to 1. */
static inline double mwi_segment_nearest(mwi_vec3 a, mwi_vec3 b, mwi_vec3 p) {
    const mwi_vec3 along = mwi_sub(b, a);
    const double squared = mwi_dot(along, along);
    return squared > 0 ? mwi_clamp(mwi_dot(mwi_sub(p, a), along) / squared, 0, 1) : 0;
}

typedef struct mwi_nearest {
    double weights[3]; /* barycentric */
    double squared_distance;
} mwi_nearest;

/* The triangle may be degenerate. */
mwi_nearest mwi_triangle_nearest(const mwi_vec3 corners[3], mwi_vec3 p);

#endif
