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

/* Floats are rounded as their arrays' `bits` and `steps` say, and are otherwise exact. */
bool mwi_draco_pack(mwi_job *job, const mw_mesh *mesh, mwi_draco_packed *packed);

#endif
