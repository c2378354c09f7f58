/* The shapes of rigid bodies. A shape never changes, and any number of bodies may share it. */
#ifndef MESHWRIGHT_SHAPE_H
#define MESHWRIGHT_SHAPE_H

#include "context.h"

typedef struct mw_shape mw_shape;

typedef enum mw_shape_kind {
    MW_SHAPE_BOX,
    MW_SHAPE_SPHERE,
    MW_SHAPE_HULL,
    MW_SHAPE_MESH, /* two-sided triangles, for bodies that are not dynamic */
    MW_SHAPE_CAPSULE,
    MW_SHAPE_CYLINDER,
    MW_SHAPE_CONCAVE /* a compound of convex pieces */
} mw_shape_kind;

/* A record, in the shape's own frame. A mesh has no volume and no inertia. */
typedef struct mw_shape_info {
    mw_shape_kind kind;
    mw_bounds bounds;
    double volume;
    double center[3];  /* of mass */
    double inertia[9]; /* the tensor about the centre, for a mass of 1 */
} mw_shape_info;

/* A box or a hull that is thinner than a thousandth of its length is given that thickness, and a
 * hull keeps at most 256 corners. Either gets a warning. A shape with no size is an error. */
MW_API mw_shape *mw_shape_create_box(mw_context *ctx, const mw_bounds *box, mw_error *err);

/* `center` may be NULL, for the origin. */
MW_API mw_shape *mw_shape_create_sphere(mw_context *ctx, const double center[3], double radius,
                                        mw_error *err);

/* `from` and `to` are the ends of the axis: the centres of a capsule's hemispheres, which may be
 * one point, or of a cylinder's discs. Both shapes are truly round. */
MW_API mw_shape *mw_shape_create_capsule(mw_context *ctx, const double from[3], const double to[3],
                                         double radius, mw_error *err);
MW_API mw_shape *mw_shape_create_cylinder(mw_context *ctx, const double from[3], const double to[3],
                                          double radius, mw_error *err);

/* Points are three doubles each, and triangles three indices. Both are copied. */
MW_API mw_shape *mw_shape_create_hull(mw_context *ctx, const double *points, size_t point_count,
                                      mw_error *err);
MW_API mw_shape *mw_shape_create_mesh(mw_context *ctx, const double *points, size_t point_count,
                                      const uint32_t *triangles, size_t triangle_count,
                                      mw_error *err);

/* A concave shape made of convex ones, which are all given in its frame and which it keeps. Its
 * mass is the sum of theirs, so an overlap counts twice. */
MW_API mw_shape *mw_shape_create_compound(mw_context *ctx, const mw_shape *const *pieces,
                                          size_t piece_count, mw_error *err);

/* Decomposes triangles, which may be open or unclean, into at most `max_pieces` hulls that keep
 * their hollows and holes; 0 is the default number. If the triangles enclose a solid, the mass and
 * inertia are that solid's, and otherwise those of the pieces. */
MW_API mw_shape *mw_shape_create_concave(mw_context *ctx, const double *points, size_t point_count,
                                         const uint32_t *triangles, size_t triangle_count,
                                         size_t max_pieces, mw_error *err);

/* Worlds keep the shapes of their bodies for as long as they need them. */
MW_API void mw_shape_free(mw_shape *shape);

MW_API const mw_shape_info *mw_shape_properties(const mw_shape *shape);

#endif
