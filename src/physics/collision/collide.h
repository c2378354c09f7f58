/* Contact generation, with speculative contacts for shapes that are about to touch. The frame has
 * the world's axes, and its origin at the centre of the second shape. */
#ifndef MWI_PHYSICS_COLLISION_COLLIDE_H
#define MWI_PHYSICS_COLLISION_COLLIDE_H

#include "physics/collision/convex.h"
#include "physics/shapes/shape.h"

/* Shares of the smaller shape's scale. */
#define MWI_SLOP 0.004  /* the penetration that is tolerated */
#define MWI_MARGIN 0.02 /* the gap below which contacts are speculative */

enum {
    MWI_MANIFOLD_POINTS = 4,
    MWI_MESH_MANIFOLDS = 4 /* directions in which one body can touch a mesh at once */
};

typedef struct mwi_contact_point {
    mwi_vec3 at; /* on the second shape */
    double gap;
} mwi_contact_point;

typedef struct mwi_contact_patch {
    mwi_vec3 normal; /* from the first shape to the second */
    double gap;      /* the least, or with no points a bound on that from below */
    size_t count;
    mwi_contact_point points[MWI_MANIFOLD_POINTS];
} mwi_contact_patch;

/* How the second shape is about to move, as the first sees it. */
typedef struct mwi_relative_motion {
    mwi_vec3 shift;
    double padding; /* in any direction: the margin, plus the motion from rotation */
    double scale;
} mwi_relative_motion;

/* `patch` comes with its last normal, or zero. */
void mwi_collide_convex(const mwi_convex *a, const mwi_convex *b,
                        const mwi_relative_motion *approach, mwi_contact_patch *patch);

/* The points of `b`, which is no sphere, that are over the face of `a` with this normal. */
void mwi_clip_to_face(const mwi_convex *a, mwi_vec3 normal, const mwi_convex *b,
                      mwi_contact_patch *patch);

/* The ground is at y = `height`. */
void mwi_collide_ground(double height, const mwi_convex *b, const mwi_relative_motion *approach,
                        mwi_contact_patch *patch);

/* `place` gives only the mesh's axes and origin. */
void mwi_collide_mesh(const mwi_collision_mesh *mesh, const mwi_convex *place, const mwi_convex *b,
                      const mwi_relative_motion *approach,
                      mwi_contact_patch patches[MWI_MESH_MANIFOLDS]);

/* Adds to the points that `patch` has, for shapes with many small faces. */
void mwi_collide_support_faces(const mwi_convex *a, const mwi_convex *b, double scale,
                               mwi_contact_patch *patch);

/* Contact reduction: gives `patch`, which has its normal, at most four of these points. */
void mwi_reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points, size_t count);

#endif
