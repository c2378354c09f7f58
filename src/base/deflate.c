#include "base/deflate.h"

#include "base/memory.h"
#include "base/sizes.h"

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

size_t mwi_deflated_size(mwi_job *job, const void *bytes, size_t size, int level) {
#if MWI_WITH_DEFLATE
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    if (deflater == NULL) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for deflating" MWI_32_BIT_NOTE);
        return size;
    }
    const size_t room = libdeflate_deflate_compress_bound(deflater, size);
    void *out = mwi_alloc(job, room, 1);
    if (out != NULL) {
        size = libdeflate_deflate_compress(deflater, bytes, size, out, room);
    }
    mwi_free(job->ctx, out);
    libdeflate_free_compressor(deflater);
#else
    (void)job;
    (void)bytes;
    (void)level;
#endif
    return size;
}
