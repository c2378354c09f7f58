#include "formats/fbx/inflate.h"

#include "base/bytes.h"
#include "base/map.h"

#include <inttypes.h>

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

enum {
    CHECKSUM_SIZE = 4,
    LARGEST_REMEMBERED = 64 << 10
};

typedef struct mwi_fbx_inflated {
    mwi_fbx_text stored;
    size_t size;
    uint8_t bytes[];
} inflated;

static bool inflate(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_value *value, void *out,
                    size_t size) {
#if MWI_WITH_DEFLATE
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (inflater == NULL) {
        return mwi_fail(job, MW_ERROR_MEMORY, "out of memory for inflating");
    }
    const enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, value->text.data, value->text.size, out, size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS ||
           mwi_fbx_fail(job, tree, value->text.data,
                        "a deflated array is damaged, or does not hold the %" PRIu64
                        " numbers that it claims",
                        value->whole);
#else
    (void)out;
    (void)size;
    mwi_fbx_set_error(job, tree, value->text.data, MW_ERROR_UNSUPPORTED,
                      "this build cannot inflate arrays");
    return false;
#endif
}

static bool remember(mwi_job *job, _Atomic(inflated *) *slot, mwi_fbx_text stored,
                     const void *bytes, size_t size) {
    inflated *copy = mwi_alloc(job, 1, sizeof *copy + size);
    if (copy == NULL) {
        return false;
    }
    copy->stored = stored;
    copy->size = size;
    memcpy(copy->bytes, bytes, size);
    inflated *vacant = NULL;
    if (!atomic_compare_exchange_strong(slot, &vacant, copy)) {
        mwi_free(job->ctx, copy);
    }
    return true;
}

bool mwi_fbx_inflate(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_value *value, void *out,
                     size_t size) {
    const mwi_fbx_text stored = value->text;
    if (size > LARGEST_REMEMBERED || stored.size < CHECKSUM_SIZE) {
        return inflate(job, tree, value, out, size);
    }

    /* A zlib stream ends with a checksum of its contents, which serves as a hash. */
    const uint32_t checksum = mwi_load_u32(stored.data + stored.size - CHECKSUM_SIZE);
    const size_t slot = mwi_hash_bytes(&checksum, sizeof checksum) % MWI_FBX_MEMO_SLOTS;
    const inflated *known = atomic_load(&tree->memo->arrays[slot]);
    if (known != NULL && known->size == size && mwi_fbx_same(known->stored, stored)) {
        memcpy(out, known->bytes, size);
        return true;
    }
    const bool again =
        known == NULL && atomic_exchange(&tree->memo->last_checksums[slot], checksum) == checksum;
    return inflate(job, tree, value, out, size) &&
           (!again || remember(job, &tree->memo->arrays[slot], stored, out, size));
}

void mwi_fbx_memo_free(const mw_context *ctx, struct mwi_fbx_memo *memo) {
    for (size_t i = 0; i < MWI_FBX_MEMO_SLOTS; i++) {
        mwi_free(ctx, atomic_load(&memo->arrays[i]));
    }
}
