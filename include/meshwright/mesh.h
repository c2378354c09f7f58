/* A mesh: vertices, and the triangles, lines or points between them. It needs no scene. */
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
    MW_TANGENT,  /* x, y, z and a handedness of 1 or -1 */
    MW_UV,       /* u, v, with the origin at the image's top left */
    MW_COLOR,    /* linear r, g, b and perhaps a */
    MW_JOINTS,   /* four places in a skin's list of joints */
    MW_WEIGHTS,  /* their four weights */
    MW_CUSTOM    /* named by mw_mesh_custom_name */
} mw_attribute;

/* Copies both views. With no `indices` the vertices are used in order. Positions must be finite
 * and indices in range. The caller holds one reference. */
MW_API mw_mesh *mw_mesh_create(mw_context *ctx, mw_topology topology, mw_view positions,
                               mw_view indices, mw_error *err);

/* Adds a reference and returns `mesh`. This keeps a scene's mesh alive after the scene. */
MW_API mw_mesh *mw_mesh_retain(mw_mesh *mesh);
MW_API void mw_mesh_release(mw_mesh *mesh);

/* Copies `values`, one for each vertex, over an existing set or into the next one. A view of
 * nothing removes the last set. The mesh must not be shared: no scene may hold it yet. */
MW_API mw_status mw_mesh_set_attribute(mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                                       mw_view values, mw_error *err);

MW_API mw_topology mw_mesh_topology(const mw_mesh *mesh);
MW_API size_t mw_mesh_vertex_count(const mw_mesh *mesh);
MW_API mw_view mw_mesh_indices(const mw_mesh *mesh);

MW_API uint32_t mw_mesh_set_count(const mw_mesh *mesh, mw_attribute attribute);
MW_API mw_view mw_mesh_attribute(const mw_mesh *mesh, mw_attribute attribute, uint32_t set);
MW_API const char *mw_mesh_custom_name(const mw_mesh *mesh, uint32_t set);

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
