/* What the operations on normals and tangents share. */
#ifndef MWI_MESH_TOOLKIT_SHADING_H
#define MWI_MESH_TOOLKIT_SHADING_H

#include "mesh/deform.h"
#include "mesh/toolkit/parts.h"

/* For a vertex that has neither a face nor a normal of its own. */
#define MWI_DEFAULT_NORMAL ((mwi_vec3){0, 1, 0})

/* Normals that differ only by the rounding of a float are the same. */
static inline bool mwi_same_normal(mwi_vec3 a, mwi_vec3 b) {
    return mwi_taxicab_length(mwi_sub(a, b)) <= 2e-7;
}

/* The projection of `v` onto the plane perpendicular to a unit normal. */
static inline mwi_vec3 mwi_flatten(mwi_vec3 v, mwi_vec3 normal) {
    return mwi_sub(v, mwi_scale(normal, mwi_dot(v, normal)));
}

/* The unit vector across a unit normal that is nearest to `v`, or any if `v` gives no hint. */
static inline mwi_vec3 mwi_unit_across(mwi_vec3 v, mwi_vec3 normal) {
    const mwi_vec3 flat = mwi_flatten(v, normal);
    const double length = mwi_length(flat);
    return isnormal(length) && length > 1e-7 * mwi_taxicab_length(v) ? mwi_scale(flat, 1 / length)
                                                                     : mwi_perpendicular(normal);
}

/* The area-weighted unit normal of each vertex, with the surface at these positions. Vertices with
 * one leader share it; `leaders` may be NULL. One with no face gets zeros. The caller frees them.
 */
double *mwi_smooth_normals(mwi_job *job, const mwi_surface *surface, const double *positions,
                           const uint32_t *leaders);

/* Makes the tangents perpendicular to the normals. It does not read the positions. */
void mwi_straighten_tangents(const mw_context *ctx, mwi_vertices vertices, size_t count);

/* Takes packed normals over into an unshared mesh, even on failure, and makes its tangents
 * perpendicular to them. NULL is a failure. */
bool mwi_mesh_put_normals(mwi_job *job, mw_mesh *mesh, mw_array *normals);

/* Derives the morph targets' normals at the `renewed` vertices, whose meshes must be unshared. When
 * that is NULL, it does so at all vertices, for the targets that have none. */
bool mwi_derive_target_normals(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                               const bool *renewed);

/* Derives all normals of the morph targets of unshared meshes, and keeps their hard edges hard. */
bool mwi_renew_target_normals(mwi_job *job, mw_mesh *const *meshes, size_t count);

/* The leaders of the vertices, by the options' rounding. The caller frees them. */
uint32_t *mwi_weld_for_normals(mwi_job *job, const mwi_surface *surface,
                               const mw_normal_opts *opts);

/* For meshes with faces. They take an mw_normal_opts. */
mwi_operation mwi_flatten_normals;
mwi_operation mwi_crease_normals;

/* The directions in which u and v rise along a triangle. */
typedef struct mwi_uv_frame {
    mwi_vec3 u, v;     /* unit length */
    double handedness; /* a tangent's w, or 0 when the UVs give no directions */
} mwi_uv_frame;

/* A surface with its UVs and unit normals. */
typedef struct mwi_mapping {
    mwi_surface surface;
    double *normals;
    double *uvs;
} mwi_mapping;

static inline mwi_uv_frame mwi_uv_frame_of(const mwi_mapping *mapping, size_t triangle) {
    const uint32_t *corners = mapping->surface.corners + 3 * triangle;
    const double *origin = mapping->uvs + (size_t)2 * corners[0];
    mwi_vec3 sides[2];
    double du[2];
    double dv[2];
    for (size_t k = 0; k < 2; k++) {
        const size_t vertex = corners[k + 1];
        sides[k] = mwi_sub(mwi_vec3_at(mapping->surface.positions, vertex),
                           mwi_vec3_at(mapping->surface.positions, corners[0]));
        du[k] = mapping->uvs[2 * vertex] - origin[0];
        dv[k] = mapping->uvs[2 * vertex + 1] - origin[1];
    }
    const double area = du[0] * dv[1] - du[1] * dv[0];
    const mwi_vec3 u = mwi_sub(mwi_scale(sides[0], dv[1]), mwi_scale(sides[1], dv[0]));
    const mwi_vec3 v = mwi_sub(mwi_scale(sides[1], du[0]), mwi_scale(sides[0], du[1]));
    const double u_length = mwi_length(u);
    const double v_length = mwi_length(v);
    if (!isnormal(area) || !isnormal(u_length) || !isnormal(v_length)) {
        return (mwi_uv_frame){.handedness = 0};
    }
    /* The bitangent points up the image and v runs down it, so a plain mapping's area is negative.
     */
    const double sign = copysign(1, area);
    return (mwi_uv_frame){mwi_scale(u, sign / u_length), mwi_scale(v, sign / v_length), -sign};
}

/* Tangents for groups of corners. */
typedef struct mwi_corner_tangents {
    uint32_t *groups; /* for each corner; MW_NONE where any tangent will do */
    double *tangents; /* four numbers for each group */
} mwi_corner_tangents;

/* The caller frees both arrays, even on failure. */
bool mwi_mikktspace(mwi_job *job, const mwi_mapping *mapping, mwi_corner_tangents *out);

#endif
