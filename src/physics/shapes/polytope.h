/* A convex solid as corners and flat faces: a box, a hull, a triangle or a sphere's centre. */
#ifndef MWI_PHYSICS_SHAPES_POLYTOPE_H
#define MWI_PHYSICS_SHAPES_POLYTOPE_H

#include "physics/shapes/hull.h"

typedef struct mwi_face {
    mwi_vec3 normal; /* outwards */
    double offset;   /* of its plane, along the normal */
    uint32_t first;  /* of its corners in `loops`, which run counter-clockwise */
    uint32_t count;
} mwi_face;

typedef struct mwi_polytope {
    mwi_vec3 *corners;
    size_t corner_count;
    mwi_face *faces;
    size_t face_count;
    uint8_t *loops;
    bool is_box; /* about the origin, with corners in the order of mwi_bounds_corner */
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
