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
