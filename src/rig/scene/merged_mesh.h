/* The geometries of several nodes as one surface in a common frame. */
#ifndef MWI_RIG_SCENE_MERGED_MESH_H
#define MWI_RIG_SCENE_MERGED_MESH_H

#include "rig/automatic.h"
#include "scene/pose.h"

/* What one node shows: its parts that have positions and, if it has a skin, joints. */
typedef struct mwi_submesh {
    mw_index node;
    mwi_matrix frame; /* from mesh space to the common frame */

    /* These are filled in with the surface. */
    size_t first_mesh, end_mesh;
    size_t first_vertex, end_vertex;
} mwi_submesh;

/* It starts as all zeros. */
typedef struct mwi_merged_mesh {
    MWI_LIST(mwi_submesh) submeshes;
    MWI_LIST(mw_mesh *) meshes; /* each holds a reference */
    mwi_indices parts;          /* for each mesh, its place in its geometry */
    mwi_surface surface;
} mwi_merged_mesh;

bool mwi_merged_mesh_add(mwi_job *job, mwi_merged_mesh *merged, mw_index node,
                         const mwi_matrix *frame);

/* Makes the surface, morphed as in the pose, with its triangles facing outwards. */
bool mwi_merged_mesh_build(mwi_job *job, const mw_pose *pose, mwi_merged_mesh *merged);
void mwi_merged_mesh_free(const mw_context *ctx, mwi_merged_mesh *merged);

/* Replaces a submesh's joints and weights. `joints` maps bones to skin indices; NULL is the
 * identity. */
bool mwi_merged_mesh_write(mwi_job *job, mw_scene *scene, const mwi_merged_mesh *merged,
                           const mwi_submesh *submesh, const mwi_weight_table *table,
                           const mw_index *joints);

#endif
