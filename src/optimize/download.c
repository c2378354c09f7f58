#include "optimize/download.h"

#include "base/memory.h"
#include "base/threads.h"

#include <stdatomic.h>

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

enum {
    DRACO_DECODER_BYTES = 75000,
    MESHOPT_DECODER_BYTES = 7700,
    GZIP_LEVEL = 4, /* libdeflate's nearest to gzip's default */
    GZIP_WRAPPER_BYTES = 18,
    CHUNK_BYTES = 1 << 20 /* deflate looks back 32 KiB, so chunks this long lose next to nothing */
};

typedef struct deflating {
    const uint8_t *bytes;
    size_t size;
    atomic_uint_fast64_t total;
} deflating;

static bool deflate_chunk(mwi_job *job, void *data, size_t index) {
    deflating *work = data;
    size_t size = mwi_min(CHUNK_BYTES, work->size - index * CHUNK_BYTES);
#if MWI_WITH_DEFLATE
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (deflater == NULL) {
        return mwi_fail(job, MW_ERROR_MEMORY, "out of memory for deflating");
    }
    const size_t room = libdeflate_deflate_compress_bound(deflater, size);
    void *out = mwi_alloc(job, room, 1);
    if (out != NULL) {
        size = libdeflate_deflate_compress(deflater, work->bytes + index * CHUNK_BYTES, size, out,
                                           room);
    }
    mwi_free(job->ctx, out);
    libdeflate_free_compressor(deflater);
#endif
    atomic_fetch_add(&work->total, size);
    return mwi_ok(job);
}

uint64_t mwi_gzipped_size(mwi_job *job, const void *bytes, size_t size) {
    deflating work = {bytes, size, GZIP_WRAPPER_BYTES};
    mwi_parallel_tasks(job, "comparing", (size + CHUNK_BYTES - 1) / CHUNK_BYTES, deflate_chunk,
                       &work);
    return atomic_load(&work.total);
}

uint64_t mwi_decoder_size(mw_compression compression) {
    if (compression == MW_COMPRESS_DRACO) {
        return DRACO_DECODER_BYTES;
    }
    const bool meshopt =
        compression == MW_COMPRESS_MESHOPT || compression == MW_COMPRESS_MESHOPT_KHR;
    return meshopt ? MESHOPT_DECODER_BYTES : 0;
}
