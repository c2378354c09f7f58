/* Mending values that glTF does not allow in an array. */
#ifndef MWI_FORMATS_GLTF_MENDING_H
#define MWI_FORMATS_GLTF_MENDING_H

#include "formats/gltf/write/roles.h"

typedef enum mwi_mend_kind {
    MWI_MEND_NOTHING,
    MWI_MEND_NORMALS,
    MWI_MEND_TANGENTS,
    MWI_MEND_COLORS,
    MWI_MEND_ROTATIONS,
    MWI_MEND_SPLINE_ROTATIONS,
    MWI_MEND_BIND_MATRICES,
    MWI_MEND_TIMES
} mwi_mend_kind;

/* Returns a mended copy in double, and warns; or NULL if there was no need. */
mw_array *mwi_mend_values(mwi_job *job, const mwi_role_request *request, mwi_mend_kind kind);

#endif
