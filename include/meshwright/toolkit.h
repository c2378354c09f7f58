/* Operations on a mesh, and the same on every mesh of a scene. docs/toolkit.md has the methods.
 *
 * An operation edits a mesh that is not shared; mw_mesh_copy gives one cheaply. One that has
 * nothing to do copies nothing, leaves the revision alone, and sets `*changed`, which may be NULL,
 * to false. A value that is not finite or an index out of range is an error, which leaves all as it
 * was.
 *
 * In a scene, the parts of one geometry count as one surface. */
#ifndef MESHWRIGHT_TOOLKIT_H
#define MESHWRIGHT_TOOLKIT_H

#include "scene.h"

typedef enum mw_normal_mode {
    /* Smooth normals for a mesh that has none, and in place of any of no length. */
    MW_NORMALS_MISSING,

    /* Area-weighted, and shared by the vertices at one rounded position, so that seams do not show.
     * Vertices and indices stay as they are. */
    MW_NORMALS_SMOOTH,

    /* Three vertices and one normal for each triangle. One with an index out of range is dropped,
     * with a warning. */
    MW_NORMALS_FLAT,

    /* Smooth across edges that fold by up to `crease_degrees`, and sharp across the rest, where
     * vertices are split. A large flat face stays exactly flat beside a fillet. */
    MW_NORMALS_CREASE
} mw_normal_mode;

typedef struct mw_normal_opts {
    size_t size;
    mw_normal_mode mode; /* default MW_NORMALS_MISSING */

    /* The step that positions are rounded to. Default 0: about 1e-5 of the mesh's size. */
    double rounding;

    double crease_degrees; /* for MW_NORMALS_CREASE; default 30 */
} mw_normal_opts;

MW_API void mw_normal_opts_init(mw_normal_opts *opts, size_t size);

/* Tangents and the normals of morph targets follow. Lines and points are left alone. */
MW_API mw_status mw_mesh_compute_normals(mw_mesh *mesh, const mw_normal_opts *opts, bool *changed,
                                         mw_error *err);
MW_API mw_status mw_scene_compute_normals(mw_scene *scene, const mw_normal_opts *opts,
                                          bool *changed, mw_error *err);

/* Gives each morph target that moves positions and has no normals the turn of the faces round it.
 */
MW_API mw_status mw_mesh_derive_target_normals(mw_mesh *mesh, bool *changed, mw_error *err);

typedef enum mw_tangent_method {
    MW_TANGENTS_MIKKTSPACE, /* as glTF prescribes; it splits vertices where it must */
    MW_TANGENTS_PER_VERTEX  /* the sum over each vertex's triangles; it splits none */
} mw_tangent_method;

typedef struct mw_tangent_opts {
    size_t size;
    mw_tangent_method method; /* default MW_TANGENTS_MIKKTSPACE */

    /* Default MW_NONE: in a scene the set that the part's normal map reads, or else the first of
     * its variants' normal maps; otherwise 0. */
    mw_index uv_set;
} mw_tangent_opts;

MW_API void mw_tangent_opts_init(mw_tangent_opts *opts, size_t size);

/* Keeps tangents that belong to this UV set. With no normals or no such UVs, nothing changes. */
MW_API mw_status mw_mesh_compute_tangents(mw_mesh *mesh, const mw_tangent_opts *opts, bool *changed,
                                          mw_error *err);
MW_API mw_status mw_scene_compute_tangents(mw_scene *scene, const mw_tangent_opts *opts,
                                           bool *changed, mw_error *err);

/* Bakes an affine matrix into positions, normals, tangents and morph targets. One that mirrors also
 * reverses the winding and the handedness; a singular one is an error. */
MW_API mw_status mw_mesh_transform(mw_mesh *mesh, const double matrix[16], bool *changed,
                                   mw_error *err);

/* Applies the matrix to the whole scene, in the world's frame and in every clip. Nodes, skins,
 * instances and the lengths of cameras, lights and volumes follow. What cannot be baked into the
 * meshes goes to the roots. */
MW_API mw_status mw_scene_transform(mw_scene *scene, const double matrix[16], bool *changed,
                                    mw_error *err);

/* A new mesh of all these, which are all triangles, all lines or all points, with nothing welded.
 * Where some lack an attribute, normals and tangents are computed, colours are white, and the rest
 * is zero. Morph targets are dropped with a warning. No meshes give an empty mesh. */
MW_API mw_mesh *mw_mesh_merge(mw_context *ctx, mw_mesh *const *meshes, size_t count, mw_error *err);

/* Bakes what stands still in each stage into one geometry, with a part for each material, and
 * removes the nodes that have no use left. What is morphed, skinned, animated or hidden stays as it
 * is, and so does all that would lose its variants, extras, extensions or a volume's thickness. */
MW_API mw_status mw_scene_merge(mw_scene *scene, bool *changed, mw_error *err);

typedef struct mw_weld_opts {
    size_t size;
    double distance; /* in the mesh's own units; default 0, which joins equal positions only */

    /* Default false: vertices at one point become one only if all their values are equal, so seams
     * and hard edges stay. When true, the first one's values hold. */
    bool across_seams;
} mw_weld_opts;

MW_API void mw_weld_opts_init(mw_weld_opts *opts, size_t size);

/* Joins vertices, and then cleans as mw_mesh_clean does. */
MW_API mw_status mw_mesh_weld(mw_mesh *mesh, const mw_weld_opts *opts, bool *changed,
                              mw_error *err);
MW_API mw_status mw_scene_weld(mw_scene *scene, const mw_weld_opts *opts, bool *changed,
                               mw_error *err);

/* Removes unused vertices, and triangles that have no area and that no morph or skin can give one.
 */
MW_API mw_status mw_mesh_clean(mw_mesh *mesh, bool *changed, mw_error *err);

typedef struct mw_edge_opts {
    size_t size;

    /* An edge is kept if it has one face, or folds by this much. Default 30. It is clamped to 0,
     * which keeps every edge, and 180, which keeps only the borders. */
    double crease_degrees;
} mw_edge_opts;

MW_API void mw_edge_opts_init(mw_edge_opts *opts, size_t size);

/* Replaces triangles with MW_LINES, a pair of indices for each edge, after welding by position. */
MW_API mw_status mw_mesh_extract_edges(mw_mesh *mesh, const mw_edge_opts *opts, bool *changed,
                                       mw_error *err);
MW_API mw_status mw_scene_extract_edges(mw_scene *scene, const mw_edge_opts *opts, bool *changed,
                                        mw_error *err);

typedef struct mw_simplify_opts {
    size_t size;

    /* It stops at whichever comes first. A scene's count is that of all its geometries, each
     * counted once, and its error is in the world's units. */
    size_t triangles; /* default 0 */
    double ratio;     /* the share of the triangles to keep, if that is more; default 0 */
    double max_error; /* default HUGE_VAL */

    double crease_degrees;   /* sharper folds keep their line; default 25 */
    double attribute_weight; /* how much all but positions count in the error; default 1 */

    /* These edges are slow to go in any case. Locked, they stay exactly. All default to false. */
    bool lock_borders;
    bool lock_seams; /* of UVs and colours, and between materials */
    bool lock_creases;
} mw_simplify_opts;

MW_API void mw_simplify_opts_init(mw_simplify_opts *opts, size_t size);

typedef enum mw_simplify_stop {
    MW_SIMPLIFY_COUNT,  /* the count was reached */
    MW_SIMPLIFY_ERROR,  /* the next collapse would pass `max_error` */
    MW_SIMPLIFY_LOCKED, /* what is left is held by locked edges */
    MW_SIMPLIFY_SHAPE   /* any collapse would flip a face, pinch the surface or remove a mesh */
} mw_simplify_stop;

/* Fixed. */
typedef struct mw_simplify_result {
    size_t triangles_before;
    size_t triangles;

    /* Of the worst vertex: its root mean square distance from the faces that it stands for, with
     * the attributes' share. */
    double error;
    mw_simplify_stop stop;
    bool changed;
} mw_simplify_result;

/* `result` may be NULL. Stopping above the count for any reason but `max_error` is a warning. */
MW_API mw_status mw_mesh_simplify(mw_mesh *mesh, const mw_simplify_opts *opts,
                                  mw_simplify_result *result, mw_error *err);
MW_API mw_status mw_scene_simplify(mw_scene *scene, const mw_simplify_opts *opts,
                                   mw_simplify_result *result, mw_error *err);

/* Shapes round the origin, with normals and UVs. Y is the axis of the sphere and the cylinder, and
 * the plane's normal. `segments` go round Y, at least 3; `rings` from pole to pole, at least 2. */
MW_API mw_mesh *mw_mesh_create_box(mw_context *ctx, double width, double height, double depth,
                                   mw_error *err);
MW_API mw_mesh *mw_mesh_create_sphere(mw_context *ctx, double radius, uint32_t segments,
                                      uint32_t rings, mw_error *err);
MW_API mw_mesh *mw_mesh_create_cylinder(mw_context *ctx, double radius, double height,
                                        uint32_t segments, mw_error *err);
MW_API mw_mesh *mw_mesh_create_plane(mw_context *ctx, double width, double depth, uint32_t columns,
                                     uint32_t rows, mw_error *err);

#endif
