/* Several meshes as one list of vertices and triangles, with welding and vertex adjacency. */
#ifndef MWI_MESH_SURFACE_H
#define MWI_MESH_SURFACE_H

#include "math/vec3.h"
#include "mesh/mesh.h"

/* A mesh with the same vertices as the one before shares their numbers. One with no positions has
 * no vertices here, and lines and points have no triangles. */
typedef struct mwi_surface {
    mw_mesh *const *meshes;
    size_t mesh_count;
    uint32_t *first_vertices;  /* for each mesh */
    uint32_t *first_triangles; /* for each mesh, and one more */
    size_t vertex_count;
    size_t triangle_count;
    double *positions;
    uint32_t *corners; /* three vertices for each triangle */
    mw_bounds bounds;
} mwi_surface;

/* Free it even on failure. The meshes must outlive it. */
bool mwi_surface_create(mwi_job *job, mw_mesh *const *meshes, size_t count, mwi_surface *surface);
void mwi_surface_free(const mw_context *ctx, mwi_surface *surface);

/* The last mesh that has this vertex. */
size_t mwi_surface_mesh_of(const mwi_surface *surface, uint32_t vertex);

/* A power of two near this share of the surface's size. Round numbers lie on its multiples. */
double mwi_surface_step(const mwi_surface *surface, double share);

/* Returns each vertex's leader, the representative of its welded set: the first vertex whose
 * position rounds to the same multiple of `step`, or is equal when that is 0. The caller frees
 * them. */
uint32_t *mwi_surface_weld(mwi_job *job, const mwi_surface *surface, double step);

/* Kinds of value in which vertices at one point may differ. */
typedef enum mwi_trait {
    MWI_TRAIT_MOTION = 1,  /* joints, weights, and morphs of positions */
    MWI_TRAIT_PAINT = 2,   /* the mesh itself; UVs, colours and custom values, and their morphs */
    MWI_TRAIT_SHADING = 4, /* normals and tangents, and their morphs */
    MWI_TRAIT_ALL = 7
} mwi_trait;

static inline mwi_trait mwi_trait_of(mw_attribute attribute) {
    if (attribute == MW_NORMAL || attribute == MW_TANGENT) {
        return MWI_TRAIT_SHADING;
    }
    const bool moves =
        attribute == MW_POSITION || attribute == MW_JOINTS || attribute == MW_WEIGHTS;
    return moves ? MWI_TRAIT_MOTION : MWI_TRAIT_PAINT;
}

/* Splits each welded set where its vertices differ in these traits, and updates the leaders. */
bool mwi_surface_split(mwi_job *job, const mwi_surface *surface, unsigned traits,
                       uint32_t *leaders);

/* Vertex-to-corner adjacency in compressed sparse rows, with each point's corners in ascending
 * order. Gathering over it lets threads divide the points between them. */
typedef struct mwi_fans {
    uint32_t *starts; /* for each point, and one more */
    uint32_t *corners;
} mwi_fans;

/* `points` has one for each corner. Free the fans even on failure. */
bool mwi_fans_create(mwi_job *job, const uint32_t *points, size_t corner_count, size_t point_count,
                     mwi_fans *fans);
void mwi_fans_free(const mw_context *ctx, mwi_fans *fans);

/* The same, into fans that are large enough. */
void mwi_fans_fill(const uint32_t *points, size_t corner_count, size_t point_count,
                   const mwi_fans *fans);

static inline size_t mwi_fan_size(const mwi_fans *fans, uint32_t point) {
    return fans->starts[point + 1] - fans->starts[point];
}

static inline uint32_t mwi_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t mwi_previous_corner(uint32_t corner) {
    return corner % 3 == 0 ? corner + 2 : corner - 1;
}

#endif
