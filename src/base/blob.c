#include "base/blob.h"

#include "base/memory.h"
#include "base/platform/platform.h"

static void give_back(const mw_context *ctx, void *data, size_t size, mwi_blob_owner owner) {
    const mw_files *files = &ctx->opts.files;
    if (owner == MWI_BLOB_HEAP) {
        mwi_free(ctx, data);
    } else if (owner == MWI_BLOB_MAPPED) {
        mwi_os_unmap(data, size);
    } else if (files->release != NULL) {
        files->release(files->user, (mw_bytes){data, size});
    }
}

mwi_blob *mwi_blob_adopt(mwi_job *job, void *data, size_t size, mwi_blob_owner owner) {
    mwi_blob *blob = mwi_alloc(job, 1, sizeof *blob);
    if (blob == NULL) {
        give_back(job->ctx, data, size, owner);
        return NULL;
    }
    atomic_init(&blob->references, 1);
    blob->ctx = job->ctx;
    blob->data = data;
    blob->size = size;
    blob->owner = owner;
    return blob;
}

mwi_blob *mwi_blob_create(mwi_job *job, size_t count, size_t size) {
    void *data = mwi_alloc(job, count, size);
    return data != NULL ? mwi_blob_adopt(job, data, count * size, MWI_BLOB_HEAP) : NULL;
}

mwi_blob *mwi_blob_retain(mwi_blob *blob) {
    if (blob != NULL) {
        atomic_fetch_add_explicit(&blob->references, 1, memory_order_relaxed);
    }
    return blob;
}

void mwi_blob_release(mwi_blob *blob) {
    if (blob != NULL && atomic_fetch_sub(&blob->references, 1) == 1) {
        give_back(blob->ctx, blob->data, blob->size, blob->owner);
        mwi_free(blob->ctx, blob);
    }
}

void mwi_slice_page_out(mwi_slice slice) {
    if (slice.blob->owner == MWI_BLOB_MAPPED) {
        mwi_os_page_out(slice.data, slice.size);
    }
}
