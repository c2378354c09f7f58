/* All that a pose shows, as one list of triangles in the world. A line or a point is a degenerate
 * triangle, so one BVH finds the nearest of any kind. */
#ifndef MWI_DIFF_WORLD_MESH_H
#define MWI_DIFF_WORLD_MESH_H

#include "mesh/bvh.h"
#include "scene/clip_player.h"

/* One instance of one part. */
typedef struct mwi_world_part {
    const mw_part *part;
    mw_index node;
    uint32_t first_vertex;
    uint32_t first_triangle;
    uint32_t triangle_count;
} mwi_world_part;

typedef struct mwi_world_mesh {
    const mw_scene *scene;
    MWI_LIST(mwi_world_part) parts;
    MWI_LIST(double) positions;
    MWI_LIST(double) normals;   /* zeros where a mesh has none */
    MWI_LIST(uint32_t) corners; /* anticlockwise from the front */
    mwi_bvh bvh;                /* empty until mwi_world_mesh_index */

    mwi_clip_player player;
    const mw_pose *pose; /* the player's */
    mwi_indices nodes;   /* of the default stage */
    bool *is_listed;     /* for each node: whether it is one of those */
    mwi_indices moved;
    const mwi_indices *posed; /* one of the two lists */
} mwi_world_mesh;

/* It is empty until it is posed. Free it even on failure. */
bool mwi_world_mesh_create(mwi_job *job, const mw_scene *scene, mwi_world_mesh *mesh);
void mwi_world_mesh_free(const mw_context *ctx, mwi_world_mesh *mesh);

/* With no clip it takes the stored pose, which alone has normals. */
bool mwi_world_mesh_pose(mwi_job *job, mwi_world_mesh *mesh, const mw_clip *clip, double time);

/* From now on, poses have only the nodes that this clip moves, or with NULL all of them again.
 * Returns how many nodes that is. */
size_t mwi_world_mesh_narrow(mwi_world_mesh *mesh, const mw_clip *clip);

/* Builds the BVH of this pose, unless that has been done. */
bool mwi_world_mesh_index(mwi_job *job, mwi_world_mesh *mesh);

bool mwi_world_meshes_equal(const mwi_world_mesh *a, const mwi_world_mesh *b);
const mwi_world_part *mwi_world_part_of(const mwi_world_mesh *mesh, size_t triangle);

static inline size_t mwi_world_triangle_count(const mwi_world_mesh *mesh) {
    return mesh->corners.count / 3;
}

static inline size_t mwi_world_vertex_count(const mwi_world_mesh *mesh) {
    return mesh->positions.count / 3;
}

static inline void mwi_world_triangle(const mwi_world_mesh *mesh, size_t triangle,
                                      mwi_vec3 corners[3]) {
    for (size_t i = 0; i < 3; i++) {
        corners[i] = mwi_vec3_at(mesh->positions.items, mesh->corners.items[3 * triangle + i]);
    }
}

static inline mwi_vec3 mwi_barycentric_point(const mwi_vec3 corners[3], const double weights[3]) {
    const mwi_vec3 along = mwi_add_scaled(corners[0], mwi_sub(corners[1], corners[0]), weights[1]);
    return mwi_add_scaled(along, mwi_sub(corners[2], corners[0]), weights[2]);
}

/* Whether the other mesh has the same corners under the same number. */
bool mwi_world_triangle_is_shared(const mwi_world_mesh *mesh, const mwi_world_mesh *other,
                                  size_t triangle);

/* A face with no area draws nothing, and optimisers remove it, so it is never sampled. */
bool mwi_world_triangle_is_collapsed(const mwi_world_mesh *mesh, size_t triangle);

/* Its area. A line counts as a strip of this width, and a point as a square. */
double mwi_world_triangle_area(const mwi_world_mesh *mesh, size_t triangle, double width);

#endif
