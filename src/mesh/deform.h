/* Morph targets and linear blend skinning, in double, a cache-sized block of vertices at a time. */
#ifndef MWI_MESH_DEFORM_H
#define MWI_MESH_DEFORM_H

#include "mesh/dual_quaternions.h"
#include "mesh/mesh.h"

/* The matrix palette: a skin's joint matrices in the layout that the kernels take. */
typedef struct mwi_palette {
    mwi_joint_matrix *matrices;
    size_t count; /* 0 when there is no skin */
    double origin[3];
    void *allocation;
    mwi_dual_joint *dual_joints; /* its own; NULL for linear blending */
    bool takes_shares;           /* from a mesh's MW_DUAL_QUATERNION_SHARE */
} mwi_palette;

typedef struct mwi_deformation {
    const double *weights; /* one for each morph target, or NULL when all are 0 */
    mwi_palette palette;
} mwi_deformation;

/* Packed arrays of 3, 3 and 4 doubles a vertex. Any may be NULL but the positions. */
typedef struct mwi_vertices {
    double *positions;
    double *normals;
    double *tangents;
} mwi_vertices;

bool mwi_palette_create(mwi_job *job, mwi_palette *palette, const mwi_matrix *joints, size_t count);
void mwi_palette_free(const mw_context *ctx, mwi_palette *palette);

/* The custom set that is MW_DUAL_QUATERNION_SHARE, or MW_NONE. */
uint32_t mwi_mesh_dual_share_set(const mw_mesh *mesh);
void mwi_mesh_remove_dual_shares(mw_mesh *mesh);

bool mwi_deformation_skins(const mwi_deformation *deformation, const mw_mesh *mesh);

/* Whether a target with some weight displaces this stream. */
bool mwi_deformation_morphs(const mwi_deformation *deformation, const mw_mesh *mesh,
                            mw_attribute attribute, uint32_t set);

/* The mesh must have whatever `out` asks for. Normals and tangents come out unit length. */
void mwi_deform(const mw_mesh *mesh, const mwi_deformation *deformation, mwi_vertices out);

/* The matrix by which the skin moves each of at most MWI_BLOCK vertices. */
void mwi_skin_matrices(const mw_mesh *mesh, const mwi_deformation *deformation, size_t first,
                       size_t count, mwi_matrix *out);

/* Morphs any one stream, with no skinning and nothing made unit. */
void mwi_morph_stream(const mw_mesh *mesh, const mwi_deformation *deformation,
                      mw_attribute attribute, uint32_t set, double *out);

/* Normals take the inverse transpose and tangents the matrix; a mirror flips their handedness. */
void mwi_vertices_transform(const mw_context *ctx, mwi_vertices vertices, size_t count,
                            const mwi_matrix *matrix);

#endif
