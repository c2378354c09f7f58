/* How a glTF file had laid out its data.
 *
 * The scene has arrays, and no accessors or buffer views. But an unknown extension may point at
 * either by number, and both may have names and extras. So the reader leaves this record, and the
 * writer keeps the numbering and the bytes of whatever the scene still uses. */
#ifndef MWI_SCENE_LAYOUT_H
#define MWI_SCENE_LAYOUT_H

#include "base/memory.h"
#include "mesh/array.h"

typedef struct mwi_stored_view {
    const char *name;
    const char *json;
    mwi_slice bytes; /* decompressed; it holds a reference */
    uint32_t stride;
    uint32_t target;
    bool claimed; /* by an object that the reader understood */
    bool spent;   /* it held Draco data, which has been decoded */
    mw_array *image;
} mwi_stored_view;

typedef struct mwi_stored_sparse {
    size_t count; /* 0 when the accessor is not sparse */
    mw_index indices_view;
    mw_index values_view;
    size_t indices_offset;
    size_t values_offset;
    mw_type index_type;
} mwi_stored_sparse;

typedef struct mwi_stored_accessor {
    const char *name;
    const char *json;
    mw_array *array; /* with sparse values applied */
    mw_index view;
    size_t offset;
    mwi_stored_sparse sparse;
    bool claimed;
    bool has_bounds;
    bool detached; /* the array no longer matches what the views hold */
} mwi_stored_accessor;

typedef struct mwi_layout {
    atomic_size_t references;
    mw_context *ctx;
    MWI_LIST(mwi_stored_view) views;
    MWI_LIST(mwi_stored_accessor) accessors;
    const char *buffer_name;
    const char *buffer_json;
    bool has_unknown_extension; /* an unknown extension is in use, so no number may change */
} mwi_layout;

/* Its strings are in the scene's arena. */
mwi_layout *mwi_layout_create(mwi_job *job);
mwi_layout *mwi_layout_retain(mwi_layout *layout);
void mwi_layout_release(mwi_layout *layout);

/* For a scene whose data is all to be written anew: a layout that keeps every number, but holds
 * only what the reader did not understand. */
mwi_layout *mwi_layout_thin(mwi_job *job, const mwi_layout *layout);

#endif
