#include "scene/layout.h"

mwi_layout *mwi_layout_create(mwi_job *job) {
    mwi_layout *layout = mwi_alloc_zeroed(job, 1, sizeof *layout);
    if (layout != NULL) {
        atomic_init(&layout->references, 1);
        layout->ctx = job->ctx;
    }
    return layout;
}

mwi_layout *mwi_layout_retain(mwi_layout *layout) {
    if (layout != NULL) {
        atomic_fetch_add(&layout->references, 1);
    }
    return layout;
}

void mwi_layout_release(mwi_layout *layout) {
    if (layout == NULL || atomic_fetch_sub(&layout->references, 1) != 1) {
        return;
    }
    for (size_t i = 0; i < layout->views.count; i++) {
        mwi_blob_release(layout->views.items[i].bytes.blob);
        mwi_array_release(layout->views.items[i].image);
    }
    for (size_t i = 0; i < layout->accessors.count; i++) {
        mwi_array_release(layout->accessors.items[i].array);
    }
    mwi_free(layout->ctx, layout->views.items);
    mwi_free(layout->ctx, layout->accessors.items);
    mwi_free(layout->ctx, layout);
}

static void keep_view(mwi_layout *thin, const mwi_layout *layout, mw_index view) {
    if (view != MW_NONE && thin->views.items[view].bytes.data == NULL) {
        thin->views.items[view] = layout->views.items[view];
        thin->views.items[view].image = NULL;
        mwi_blob_retain(thin->views.items[view].bytes.blob);
    }
}

static void keep_accessor(mwi_layout *thin, const mwi_layout *layout, size_t index) {
    const mwi_stored_accessor *accessor = &layout->accessors.items[index];
    thin->accessors.items[index] = *accessor;
    mwi_array_retain(accessor->array);
    keep_view(thin, layout, accessor->view);
    if (accessor->sparse.count > 0) {
        keep_view(thin, layout, accessor->sparse.indices_view);
        keep_view(thin, layout, accessor->sparse.values_view);
    }
}

mwi_layout *mwi_layout_thin(mwi_job *job, const mwi_layout *layout) {
    mwi_layout *thin = mwi_layout_create(job);
    mw_array *empty = mwi_array_zeros(job, MW_F32, 1, 0);
    if (thin == NULL || empty == NULL ||
        MWI_EXTEND(job, &thin->views, layout->views.count) == NULL ||
        MWI_EXTEND(job, &thin->accessors, layout->accessors.count) == NULL) {
        mwi_array_release(empty);
        mwi_layout_release(thin);
        return NULL;
    }
    thin->has_unknown_extension = true;
    for (mw_index i = 0; i < layout->views.count; i++) {
        keep_view(thin, layout, layout->views.items[i].claimed ? MW_NONE : i);
    }
    for (size_t i = 0; i < layout->accessors.count; i++) {
        if (layout->accessors.items[i].claimed) {
            thin->accessors.items[i] =
                (mwi_stored_accessor){.array = mwi_array_retain(empty), .view = MW_NONE};
        } else {
            keep_accessor(thin, layout, i);
        }
    }
    mwi_array_release(empty);
    return thin;
}
