#include "optimize/download.h"

#include "base/deflate.h"
#include "base/memory.h"
#include "base/threads.h"

#include <stdatomic.h>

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
    const uint8_t *chunk = work->bytes + index * CHUNK_BYTES;
    const size_t size = mwi_min(CHUNK_BYTES, work->size - index * CHUNK_BYTES);
    atomic_fetch_add(&work->total, mwi_deflated_size(job, chunk, size, GZIP_LEVEL));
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
