/* Where each array goes in the file: its accessor, its buffer view and its place in the one buffer.
 *
 * The plan starts from the source's layout, if there is one. A view whose accessors are all still
 * wanted, unchanged, is written straight from the source's bytes. Other arrays get a view each. */
#ifndef MWI_FORMATS_GLTF_PLAN_H
#define MWI_FORMATS_GLTF_PLAN_H

#include "base/map.h"
#include "formats/gltf/write/roles.h"

typedef struct mwi_planned_accessor {
    const mwi_stored_accessor *stored; /* NULL for a new one */
    mwi_role_request request;          /* with no roles when nothing that we know uses it */
    mw_array *written;
    bool kept;
    bool in_place; /* in its stored view, and as sparse as it was */
    mw_index view; /* MW_NONE when it is all zeros, or all that are not are sparse */
    mwi_stored_sparse sparse;
    mw_index number;
} mwi_planned_accessor;

typedef struct mwi_planned_view {
    const mwi_stored_view *stored; /* NULL for a new one */
    mwi_slice bytes;               /* it holds a reference */
    uint32_t stride;
    uint32_t target;
    mwi_usage usage;
    size_t vertex_accessors;
    bool broken; /* it cannot be used as it is */
    bool kept;
    uint64_t offset;
    mw_index number;
} mwi_planned_view;

typedef struct mwi_gltf_plan {
    mwi_job *job;
    mw_scene *scene;
    bool pinned;
    MWI_LIST(mwi_planned_accessor) accessors;
    MWI_LIST(mwi_planned_view) views;
    mwi_map accessors_by_use;
    const mwi_role **curve_roles; /* for each clip */
    mw_index *image_views;        /* MW_NONE for an image that goes by URI */
    uint64_t buffer_size;
    bool quantized;
} mwi_gltf_plan;

/* Free the plan even on failure. */
bool mwi_gltf_plan_create(mwi_gltf_plan *plan, mwi_job *job, mw_scene *scene,
                          bool images_in_buffer);
void mwi_gltf_plan_free(mwi_gltf_plan *plan);

/* The second half of planning, once the accessors are known. */
bool mwi_gltf_plan_views(mwi_gltf_plan *plan, bool images_in_buffer);

/* The accessor that an array of the scene has in a role. NULL gives MW_NONE. */
mw_index mwi_gltf_plan_accessor(const mwi_gltf_plan *plan, const mw_array *array, mwi_role role);

#endif
