/* Whether a mesh's joints and weights are as glTF demands. */
#ifndef MWI_FORMATS_GLTF_WEIGHTS_H
#define MWI_FORMATS_GLTF_WEIGHTS_H

#include "mesh/mesh.h"

typedef enum mwi_weight_fault {
    MWI_WEIGHTS_ABSENT = 1,    /* a vertex has none */
    MWI_WEIGHTS_IRREGULAR = 2, /* negative, on one joint twice, or not summing to 1 */
    MWI_WEIGHTS_UNTIDY = 4     /* off by rounding, or a slot with no weight names no real joint */
} mwi_weight_fault;

/* The faults of all vertices together, or 0. */
unsigned mwi_gltf_weight_faults(const mw_mesh *mesh, uint32_t joint_count);

#endif
