/* What glTF requires of an array in each role (positions, indices, key times and so on), and how an
 * array is converted to comply. */
#ifndef MWI_FORMATS_GLTF_ROLES_H
#define MWI_FORMATS_GLTF_ROLES_H

#include "formats/gltf/vocabulary.h"

typedef enum mwi_role {
    /* The first eight follow mw_attribute. */
    MWI_ROLE_POSITIONS,
    MWI_ROLE_NORMALS,
    MWI_ROLE_TANGENTS,
    MWI_ROLE_UVS,
    MWI_ROLE_COLORS,
    MWI_ROLE_JOINTS,
    MWI_ROLE_WEIGHTS,
    MWI_ROLE_CUSTOM,
    MWI_ROLE_MORPH_POSITIONS,
    MWI_ROLE_MORPH_DIRECTIONS,
    MWI_ROLE_MORPH_UVS,
    MWI_ROLE_MORPH_COLORS,
    MWI_ROLE_INDICES,
    MWI_ROLE_TIMES,
    MWI_ROLE_VECTOR_KEYS,
    MWI_ROLE_ROTATION_KEYS,
    MWI_ROLE_SPLINE_ROTATION_KEYS,
    MWI_ROLE_WEIGHT_KEYS,
    MWI_ROLE_FLAG_KEYS,
    MWI_ROLE_OTHER_KEYS,
    MWI_ROLE_INVERSE_BINDS,
    MWI_ROLE_INSTANCE_VECTORS,
    MWI_ROLE_INSTANCE_ROTATIONS,
    MWI_ROLE_INSTANCE_CUSTOM,
    MWI_ROLE_COUNT
} mwi_role;

/* What a buffer view holds. One view may hold only one of these. */
typedef enum mwi_usage {
    MWI_USAGE_NONE,
    MWI_USAGE_VERTICES,
    MWI_USAGE_INDICES,
    MWI_USAGE_KEYS,
    MWI_USAGE_INVERSE_BINDS,
    MWI_USAGE_INSTANCES,
    MWI_USAGE_SPARSE,
    MWI_USAGE_IMAGE
} mwi_usage;

mwi_usage mwi_role_usage(mwi_role role);
bool mwi_role_needs_bounds(mwi_role role);

/* A number under 64 that is equal for the roles that can share one accessor. */
unsigned mwi_role_family(mwi_role role);

mwi_role mwi_role_of_displacement(mw_attribute attribute);
mwi_role mwi_role_of_instance_attribute(const char *name);

/* The role of each curve's values in a clip, in the arena. */
const mwi_role *mwi_roles_of_curves(mwi_job *job, mw_scene *scene, const mw_clip *clip);

typedef struct mwi_role_request {
    mw_array *array;
    uint32_t roles; /* a bit for each, all of one family */
    bool from_file; /* it keeps its component type if that is valid */
    mw_kind owner_kind;
    mw_index owner;
} mwi_role_request;

/* The array as it can be written, with a reference for the caller: the same one if it complies. */
mw_array *mwi_role_comply(mwi_job *job, const mwi_role_request *request);

/* Whether an array that complies does so only under KHR_mesh_quantization. */
bool mwi_role_needs_quantization(uint32_t roles, const mw_view *view);

#endif
