/* A transformed convex shape, and the separating axis of two of them. */
#ifndef MWI_PHYSICS_COLLISION_CONVEX_H
#define MWI_PHYSICS_COLLISION_CONVEX_H

#include "physics/shapes/polytope.h"

typedef struct mwi_convex {
    const mwi_polytope *core;
    double radius;
    mwi_vec3 axes[3];
    mwi_vec3 origin;
    double disc_radius; /* a cylinder's, whose discs count as part of its core */
    mwi_vec3 axis;      /* of a cylinder or a capsule, already turned */
} mwi_convex;

static inline bool mwi_convex_is_round(const mwi_convex *c) {
    return c->core->face_count == 0;
}

static inline bool mwi_convex_is_sphere(const mwi_convex *c) {
    return c->core->corner_count == 1;
}

/* The unit vector across the axis that is nearest to a direction, or `fallback` along the axis. */
static inline mwi_vec3 mwi_convex_radial(const mwi_convex *c, mwi_vec3 direction,
                                         mwi_vec3 fallback) {
    const mwi_vec3 radial = mwi_cross(mwi_cross(c->axis, direction), c->axis);
    return mwi_dot(radial, radial) > 1e-24 ? mwi_unit(radial) : fallback;
}

static inline mwi_vec3 mwi_convex_turn(const mwi_convex *c, mwi_vec3 local) {
    return mwi_add_scaled(mwi_add_scaled(mwi_scale(c->axes[0], local.x), c->axes[1], local.y),
                          c->axes[2], local.z);
}

static inline mwi_vec3 mwi_convex_turn_back(const mwi_convex *c, mwi_vec3 v) {
    return (mwi_vec3){mwi_dot(v, c->axes[0]), mwi_dot(v, c->axes[1]), mwi_dot(v, c->axes[2])};
}

static inline mwi_vec3 mwi_convex_corner(const mwi_convex *c, size_t corner) {
    return mwi_add(c->origin, mwi_convex_turn(c, c->core->corners[corner]));
}

static inline size_t mwi_convex_farthest(const mwi_convex *c, mwi_vec3 direction) {
    return mwi_polytope_support(c->core, mwi_convex_turn_back(c, direction));
}

/* The point of its core that is farthest along a direction, given the corner that is. */
static inline mwi_vec3 mwi_convex_support_at(const mwi_convex *c, size_t farthest,
                                             mwi_vec3 direction) {
    const mwi_vec3 corner = mwi_convex_corner(c, farthest);
    if (c->disc_radius == 0) {
        return corner;
    }
    return mwi_add_scaled(corner, mwi_convex_radial(c, direction, (mwi_vec3){0, 0, 0}),
                          c->disc_radius);
}

static inline mwi_vec3 mwi_convex_support(const mwi_convex *c, mwi_vec3 direction) {
    return mwi_convex_support_at(c, mwi_convex_farthest(c, direction), direction);
}

/* How far the core of `other` is above one of this one's faces. */
static inline double mwi_convex_gap_over(const mwi_convex *c, const mwi_polytope_face *face,
                                         const mwi_convex *other) {
    const mwi_vec3 normal = mwi_convex_turn(c, face->normal);
    const mwi_vec3 lowest = mwi_convex_support(other, mwi_negate(normal));
    return mwi_dot(mwi_sub(lowest, c->origin), normal) - face->offset;
}

typedef struct mwi_separation {
    mwi_vec3 normal; /* from the first towards the second */
    double gap;      /* along it, between the surfaces; below 0 where they overlap */
    mwi_vec3 point;  /* of the second's core, nearest to the first */
} mwi_separation;

/* The corners of GJK's last simplex. They seldom change from one substep to the next. */
typedef struct mwi_simplex_cache {
    uint8_t corners[3][2]; /* of the first shape and of the second */
    uint8_t count;
} mwi_simplex_cache;

/* The distance between two separate shapes, or the minimum translation that separates two that
 * overlap. The search starts from `hint` and `cache`, unless they are zero. It stops once the gap
 * is known to be over `enough`, and the result then has no point. `scale` is the smaller shape's.
 */
mwi_separation mwi_convex_separation(const mwi_convex *a, const mwi_convex *b, mwi_vec3 hint,
                                     double enough, double scale, mwi_simplex_cache *cache);

/* The same for two boxes, far quicker. Where they are apart, the gap may be less than their
 * distance. True if they meet at crossing edges, and only then is there a point. */
bool mwi_boxes_separation(const mwi_convex *a, const mwi_convex *b, double enough, double scale,
                          mwi_separation *separation);

#endif
