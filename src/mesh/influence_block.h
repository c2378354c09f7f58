/* One set of joints and weights for a run of vertices, as stored. It is far quicker to read than
 * each vertex's influences. */
#ifndef MWI_MESH_INFLUENCE_BLOCK_H
#define MWI_MESH_INFLUENCE_BLOCK_H

#include "mesh/mesh.h"

typedef struct mwi_influence_block {
    size_t count; /* of vertices, with four joints and weights each */
    uint32_t joints[4 * MWI_BLOCK];
    double weights[4 * MWI_BLOCK];
} mwi_influence_block;

/* Reads MWI_BLOCK vertices, or as many as are left. */
static inline void mwi_influence_block_read(const mw_mesh *mesh, uint32_t set, size_t first,
                                            mwi_influence_block *block) {
    block->count = mwi_min(MWI_BLOCK, mesh->vertex_count - first);
    mwi_view_read_whole(&mwi_mesh_array(mesh, MW_JOINTS, set)->view, first, block->count,
                        UINT32_MAX, block->joints);
    mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view, first, block->count,
                  block->weights);
}

#endif
