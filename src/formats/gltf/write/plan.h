/* Where each array goes in the file: its accessor, its buffer view and its place in the one buffer.
 *
 * The plan starts from the source's layout, if there is one. A view whose accessors are all still
 * wanted, unchanged, is written straight from the source's bytes. Other arrays get a view each,
 * or, in a *packed* plan, share views that a codec may compress. */
#ifndef MWI_FORMATS_GLTF_PLAN_H
#define MWI_FORMATS_GLTF_PLAN_H

#include "base/map.h"
#include "formats/gltf/codecs/meshopt.h"
#include "formats/gltf/write/roles.h"
#include "scene/extensions.h"

#include <meshwright/optimize.h>

typedef struct mwi_planned_accessor {
    const mwi_stored_accessor *stored; /* NULL for a new one */
    mwi_role_request request;          /* with no roles if only unknown extensions may use it */
    mw_array *written;
    bool kept;
    bool in_place; /* it stays in the source's view, with the same sparse form */
    mw_index view; /* MW_NONE if its values are all zero or sparse */
    size_t offset;
    mwi_stored_sparse sparse;
    mw_index number;
    bool pooled;        /* it shares a view with others of its kind */
    bool exact_indices; /* not a triangle list, so the codec may not rotate corners */
    size_t draco_count; /* above 0 when Draco has the data: the elements that it decodes to */
} mwi_planned_accessor;

typedef struct mwi_planned_view {
    const mwi_stored_view *stored; /* NULL for a new one */
    mwi_slice bytes;               /* it holds a reference */
    uint32_t stride;
    uint32_t target;
    mwi_usage usage;
    size_t vertex_accessors;
    bool broken; /* its alignment, stride or mix of uses is invalid */
    bool kept;
    uint64_t offset;
    mw_index number;

    /* With a count above 0, `bytes` are this stream, and decode to a place in a second buffer. */
    mwi_meshopt_stream meshopt;
    uint64_t decoded_offset;
} mwi_planned_view;

typedef struct mwi_gltf_plan {
    mwi_job *job;
    mw_scene *scene;
    bool images_in_buffer;
    bool ktx2_in_buffer; /* Khronos's validator refuses KTX2 in a data URI */
    bool packed;
    mw_compression compression; /* of a packed plan */
    bool quick_draco;
    bool meshopt_khr;

    bool has_unknown_extension;
    MWI_LIST(mwi_planned_accessor) accessors;
    MWI_LIST(mwi_planned_view) views;
    mwi_map accessors_by_use;
    const mwi_role **curve_roles; /* for each clip */
    mw_index *image_views;        /* MW_NONE for an image that goes by URI */
    mwi_map draco_views;          /* by mesh */
    uint64_t buffer_size;
    uint64_t decoded_size; /* of the second buffer, which has no bytes in the file */
    bool quantized;
} mwi_gltf_plan;

/* Completes a plan that has its first group of fields. Free it even on failure. */
bool mwi_gltf_plan_create(mwi_gltf_plan *plan);
void mwi_gltf_plan_free(mwi_gltf_plan *plan);

/* Starts the list of views with those of the source's layout. */
bool mwi_gltf_plan_stored_views(mwi_gltf_plan *plan);

/* The second half of planning, once the accessors are known. */
bool mwi_gltf_plan_views(mwi_gltf_plan *plan);

/* Gives shared views to the accessors of a packed plan that have none yet. */
bool mwi_gltf_plan_pools(mwi_gltf_plan *plan);

/* Compresses every mesh that Draco can hold, and gives its arrays their accessors. */
bool mwi_gltf_plan_draco(mwi_gltf_plan *plan);

/* The accessor for an array in a role, which is added if it is new. NULL reports failure. */
mwi_planned_accessor *mwi_gltf_plan_use(mwi_gltf_plan *plan, mw_array *array, mwi_role role);

/* Takes over the reference to the bytes, even on failure, which MW_NONE reports. */
mw_index mwi_gltf_plan_add_view(mwi_gltf_plan *plan, mwi_slice bytes, mwi_usage usage);

static inline mwi_role mwi_planned_role(const mwi_planned_accessor *accessor) {
    return (mwi_role)__builtin_ctz(accessor->request.roles);
}

static inline const char *mwi_planned_meshopt_name(const mwi_gltf_plan *plan) {
    return plan->meshopt_khr ? MWI_MESHOPT_KHR : MWI_MESHOPT_EXT;
}

/* The bytes from one element to the next, in a view of this usage. */
size_t mwi_gltf_stride(const mw_array *array, mwi_usage usage);

/* Writes the array's elements `stride` bytes apart, padded with zeros. */
void mwi_gltf_lay_out(const mw_array *array, size_t stride, uint8_t *out);

/* The accessor that an array of the scene has in a role. NULL gives MW_NONE. */
mw_index mwi_gltf_plan_accessor(const mwi_gltf_plan *plan, const mw_array *array, mwi_role role);

#endif
