/* Makes equal arrays one array, which a file then holds and describes once. */
#ifndef MWI_OPTIMIZE_MOTION_POOL_H
#define MWI_OPTIMIZE_MOTION_POOL_H

#include "base/map.h"
#include "base/memory.h"
#include "mesh/array.h"

/* It starts as all zeros. */
typedef struct mwi_array_pool {
    MWI_LIST(mw_array *) arrays;
    mwi_map by_hash;
} mwi_array_pool;

void mwi_array_pool_free(const mw_context *ctx, mwi_array_pool *pool);

/* Replaces `*array` with an equal one that was given before for the same `use`, if there was one.
 */
bool mwi_array_pool_share(mwi_job *job, mwi_array_pool *pool, unsigned use, mw_array **array);

#endif
