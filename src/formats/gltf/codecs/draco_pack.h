/* A mesh as KHR_draco_mesh_compression stores it. */
#ifndef MWI_FORMATS_GLTF_DRACO_PACK_H
#define MWI_FORMATS_GLTF_DRACO_PACK_H

#include "mesh/mesh.h"

typedef struct mwi_draco_packed {
    mwi_blob *bytes; /* NULL when Draco cannot hold the mesh */
    size_t vertex_count;
    size_t triangle_count;

    /* With morph targets: the original index of each decoded vertex. The caller frees it. */
    uint32_t *order;
} mwi_draco_packed;

/* Floats are rounded as their arrays' `bits` and `steps` say, and are otherwise exact. `quick`
 * predicts by one parallelogram, and not normals and UVs from positions. That takes under half of
 * the time, and is also smaller where a mesh is regular, or its triangles are not much larger than
 * the grid. */
bool mwi_draco_pack(mwi_job *job, const mw_mesh *mesh, bool quick, mwi_draco_packed *packed);

#endif
