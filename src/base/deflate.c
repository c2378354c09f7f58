#include "base/deflate.h"

#include "base/memory.h"
#include "base/sizes.h"

#if MWI_WITH_DEFLATE
#include <libdeflate.h>

void *mwi_deflate(mwi_job *job, const void *bytes, size_t *size, int level) {
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    if (deflater == NULL) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for deflating" MWI_32_BIT_NOTE);
        return NULL;
    }
    const size_t room = libdeflate_deflate_compress_bound(deflater, *size);
    void *out = mwi_alloc(job, room, 1);
    if (out != NULL) {
        *size = libdeflate_deflate_compress(deflater, bytes, *size, out, room);
    }
    libdeflate_free_compressor(deflater);
    return out;
}

bool mwi_inflate(mwi_job *job, const void *bytes, size_t size, void *out, size_t out_size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (inflater == NULL) {
        return mwi_fail(job, MW_ERROR_MEMORY, "out of memory for inflating" MWI_32_BIT_NOTE);
    }
    const enum libdeflate_result result =
        libdeflate_deflate_decompress(inflater, bytes, size, out, out_size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS;
}

#else

void *mwi_deflate(mwi_job *job, const void *bytes, size_t *size, int level) {
    (void)job;
    (void)bytes;
    (void)size;
    (void)level;
    return NULL;
}

bool mwi_inflate(mwi_job *job, const void *bytes, size_t size, void *out, size_t out_size) {
    (void)job;
    (void)bytes;
    (void)size;
    (void)out;
    (void)out_size;
    return false;
}

#endif

size_t mwi_deflated_size(mwi_job *job, const void *bytes, size_t size, int level) {
    mwi_free(job->ctx, mwi_deflate(job, bytes, &size, level));
    return size;
}
