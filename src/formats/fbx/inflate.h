/* Inflating arrays. Meshes that were copied or made from one primitive repeat their faces and UVs
 * byte for byte, so a small array that comes a second time is remembered. */
#ifndef MWI_FORMATS_FBX_INFLATE_H
#define MWI_FORMATS_FBX_INFLATE_H

#include "formats/fbx/tree.h"

enum {
    MWI_FBX_MEMO_SLOTS = 512
};

/* It starts as all zeros, and any thread may use it. */
struct mwi_fbx_memo {
    atomic_uint_least32_t last_checksums[MWI_FBX_MEMO_SLOTS];
    _Atomic(struct mwi_fbx_inflated *) arrays[MWI_FBX_MEMO_SLOTS];
};

/* Fails unless the value holds exactly `size` bytes. */
bool mwi_fbx_inflate(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_value *value, void *out,
                     size_t size);
void mwi_fbx_memo_free(const mw_context *ctx, struct mwi_fbx_memo *memo);

#endif
