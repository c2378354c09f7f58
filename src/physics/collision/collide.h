/* Contact generation, with speculative contacts for shapes that are about to touch. The frame has
 * the world's axes, and its origin at the centre of the second shape. */
#ifndef MWI_PHYSICS_COLLISION_COLLIDE_H
#define MWI_PHYSICS_COLLISION_COLLIDE_H

#include "physics/collision/convex.h"
#include "physics/shapes/shape.h"

/* Shares of the smaller shape's scale. */
#define MWI_SLOP 0.004  /* the penetration that is tolerated */
#define MWI_MARGIN 0.02 /* the gap below which contacts are speculative */

/* The cosine of the angle within which a face counts as lying flat. */
#define MWI_FLAT_COSINE 0.9995

enum {
    MWI_MANIFOLD_POINTS = 4,
    MWI_MESH_MANIFOLDS = 4, /* directions in which a convex body can touch a mesh at once */
    MWI_MAX_MANIFOLDS = 8,  /* and in which a compound can touch anything */
    MWI_MAX_CLUSTERS = 32,
    MWI_FACET_POINTS = 2 * MWI_MOST_CORNERS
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
    bool rolls; /* its points move over a round surface, so they hold for this pose only */
    mwi_simplex_cache simplex;
} mwi_contact_patch;

/* How the second shape is about to move, as the first sees it. */
typedef struct mwi_relative_motion {
    mwi_vec3 shift;
    double padding; /* in any direction: the margin, plus the motion from rotation */
    double scale;
} mwi_relative_motion;

typedef struct mwi_placed_shape {
    const mw_shape *shape; /* NULL for the ground, which is level through `origin` */
    mwi_vec3 axes[3];
    mwi_vec3 origin;
} mwi_placed_shape;

/* How many patches two shapes may have. The first is NULL for the ground. */
static inline size_t mwi_patch_count(const mw_shape *a, const mw_shape *b) {
    if (a == NULL) {
        return 1;
    }
    if (a->info.kind == MW_SHAPE_CONCAVE || b->info.kind == MW_SHAPE_CONCAVE) {
        return MWI_MAX_MANIFOLDS;
    }
    return a->info.kind == MW_SHAPE_MESH ? MWI_MESH_MANIFOLDS : 1;
}

/* Fills in that many patches, those with points first. The first comes with its last normal, or
 * zero. Only `a` may be a mesh. */
void mwi_collide_shapes(const mwi_placed_shape *a, const mwi_placed_shape *b,
                        const mwi_relative_motion *approach, mwi_contact_patch *patches);

/* Patches that are joined where their normals are alike. */
typedef struct mwi_clusters {
    mwi_contact_patch patches[MWI_MAX_CLUSTERS];
    size_t count;
    bool has_sphere; /* one side of all of them is the same sphere */
} mwi_clusters;

void mwi_clusters_add(mwi_clusters *clusters, const mwi_contact_patch *found);

/* Takes out those that matter most, and returns how many. */
size_t mwi_clusters_choose(mwi_clusters *clusters, double scale, mwi_contact_patch *patches,
                           size_t most);

/* What a shape offers in a direction: a face, counter-clockwise from outside, or a line or a point
 * of a round surface, whose normal is zero. */
typedef struct mwi_facet {
    mwi_vec3 normal;
    double level; /* of its plane, along the normal */
    size_t count;
    mwi_vec3 points[MWI_FACET_POINTS];
} mwi_facet;

void mwi_facet_towards(const mwi_convex *shape, mwi_vec3 direction, mwi_facet *facet);
void mwi_round_facet(const mwi_convex *shape, mwi_vec3 direction, mwi_facet *facet);

/* Gives `patch` the face's normal, and the points of `incident` that are over the face and more
 * than `inset` inside its boundary. Returns their least gap. */
double mwi_clip_facets(const mwi_facet *base, const mwi_facet *incident, bool base_is_first,
                       double inset, mwi_contact_patch *patch);

/* Whether a contact with this normal is on a curved part of the shape. */
bool mwi_convex_rolls(const mwi_convex *shape, mwi_vec3 normal);

/* `patch` has the nearest point. It gets more where a capsule or a cylinder lies along the other
 * shape, or has it on a cap. */
void mwi_widen_round_contact(const mwi_convex *a, const mwi_convex *b, double slop,
                             mwi_contact_patch *patch);

/* The AABB that `shape` sweeps as it shifts, in the frame of `place`. */
mw_bounds mwi_swept_bounds(const mwi_convex *place, const mwi_convex *shape,
                           const mwi_relative_motion *approach);

/* `patch` comes with its last normal and simplex, or zeros. */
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
                      const mwi_relative_motion *approach, mwi_clusters *clusters);

/* Adds to the points that `patch` has, for shapes with many small faces. `clipped` has the
 * corner counts of the two faces that gave those points, or zeros. */
void mwi_collide_support_faces(const mwi_convex *a, const mwi_convex *b, double scale,
                               const size_t clipped[2], mwi_contact_patch *patch);

/* Contact reduction: gives `patch`, which has its normal, at most four of these points. */
void mwi_reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points, size_t count);

#endif
