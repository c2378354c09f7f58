/* A mesh: vertices, and the triangles, lines or points between them. It needs no scene.
 * Only a mesh that is not shared can be changed: it has one reference, so no scene holds it. */
#ifndef MESHWRIGHT_MESH_H
#define MESHWRIGHT_MESH_H

#include "array.h"
#include "context.h"

typedef struct mw_mesh mw_mesh;

/* The values are glTF's primitive modes. */
typedef enum mw_topology {
    MW_POINTS,
    MW_LINES,
    MW_LINE_LOOP,
    MW_LINE_STRIP,
    MW_TRIANGLES,
    MW_TRIANGLE_STRIP,
    MW_TRIANGLE_FAN
} mw_topology;

/* Positions, normals and tangents have set 0 only. Sets of the others are numbered from 0. */
typedef enum mw_attribute {
    MW_POSITION, /* x, y, z */
    MW_NORMAL,   /* x, y, z */
    MW_TANGENT,  /* x, y, z and w of 1 or -1; the bitangent is cross(normal, xyz) × w */
    MW_UV,       /* u, v, with the origin at the image's top left */
    MW_COLOR,    /* a tint, so white where absent: linear r, g, b and perhaps a */
    MW_JOINTS,   /* four places in a skin's list of joints */
    MW_WEIGHTS,  /* their four weights; those of all sets count as shares of their sum */
    MW_CUSTOM    /* named by mw_mesh_custom_name */
} mw_attribute;

/* Copies both views. With no `indices` the vertices are used in order. Positions must be finite
 * and indices in range. The caller holds one reference. */
MW_API mw_mesh *mw_mesh_create(mw_context *ctx, mw_topology topology, mw_view positions,
                               mw_view indices, mw_error *err);

/* Adds a reference and returns `mesh`. This keeps a scene's mesh alive after the scene. */
MW_API mw_mesh *mw_mesh_retain(mw_mesh *mesh);
MW_API void mw_mesh_release(mw_mesh *mesh);

/* A mesh that is not shared, and so can be changed. The arrays are copied only when that happens.
 */
MW_API mw_mesh *mw_mesh_copy(const mw_mesh *mesh, mw_error *err);

/* The name may be NULL. Messages give it, and a geometry takes its first mesh's. */
MW_API mw_status mw_mesh_set_name(mw_mesh *mesh, const char *name, mw_error *err);
MW_API mw_status mw_mesh_set_indices(mw_mesh *mesh, mw_topology topology, mw_view indices,
                                     mw_error *err);

/* Copies `values`, one for each vertex, over an existing set or into the next one. A view of
 * nothing removes the set, and later ones move down. Joints and weights come and go in pairs. */
MW_API mw_status mw_mesh_set_attribute(mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                                       mw_view values, mw_error *err);

/* The same for an MW_CUSTOM attribute, whose name starts with an underscore. */
MW_API mw_status mw_mesh_set_custom(mw_mesh *mesh, const char *name, mw_view values, mw_error *err);

/* Says which UV set the tangents came from. It is 0 until this is called. */
MW_API mw_status mw_mesh_set_tangent_uv_set(mw_mesh *mesh, uint32_t set, mw_error *err);

/* Copies displacements over an existing morph target or into the next one. Either view may be
 * shorter than the mesh, or of nothing; the vertices past its end stay put. */
MW_API mw_status mw_mesh_set_target(mw_mesh *mesh, size_t target, mw_view positions,
                                    mw_view normals, mw_error *err);
MW_API mw_status mw_mesh_remove_target(mw_mesh *mesh, size_t target, mw_error *err);

/* Packed numbers to edit in place, for any attribute but joints. The array is widened, and copied
 * if another mesh shares it. Call mw_mesh_invalidate after each round of edits. The pointer is good
 * until the mesh is copied, shared or changed by another call. */
MW_API double *mw_mesh_edit(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_error *err);
MW_API uint32_t *mw_mesh_edit_indices(mw_mesh *mesh, mw_error *err);

/* Forgets the bounds and raises the revision. */
MW_API void mw_mesh_invalidate(mw_mesh *mesh);

/* Rises with each change, so that a renderer can tell when to upload again. */
MW_API uint64_t mw_mesh_revision(const mw_mesh *mesh);

MW_API const char *mw_mesh_name(const mw_mesh *mesh);

MW_API mw_topology mw_mesh_topology(const mw_mesh *mesh);
MW_API size_t mw_mesh_vertex_count(const mw_mesh *mesh);
MW_API mw_view mw_mesh_indices(const mw_mesh *mesh);

/* How many sets of the attribute there are. */
MW_API uint32_t mw_mesh_attribute_count(const mw_mesh *mesh, mw_attribute attribute);
MW_API mw_view mw_mesh_attribute(const mw_mesh *mesh, mw_attribute attribute, uint32_t set);
MW_API const char *mw_mesh_custom_name(const mw_mesh *mesh, uint32_t set);

/* MW_NONE when there are no tangents, or their UV set has been removed. */
MW_API mw_index mw_mesh_tangent_uv_set(const mw_mesh *mesh);

/* Morph targets hold displacements. One that leaves an attribute alone gives a view of nothing. */
MW_API size_t mw_mesh_target_count(const mw_mesh *mesh);
MW_API mw_view mw_mesh_target(const mw_mesh *mesh, size_t target, mw_attribute attribute,
                              uint32_t set);

/* Strips and fans count as their triangles; lines and points have none. */
MW_API size_t mw_mesh_triangle_count(const mw_mesh *mesh);

/* Writes three vertex indices for each triangle, counter-clockwise seen from the front. */
MW_API void mw_mesh_read_triangles(const mw_mesh *mesh, uint32_t *out);

/* The box round the positions as stored. It is computed on first use and kept. */
MW_API mw_bounds mw_mesh_bounds(const mw_mesh *mesh);

#endif
