/* Interning arrays by a hash of their contents. */
#include "optimize/motion/rig.h"

void mwi_array_pool_free(const mw_context *ctx, mwi_array_pool *pool) {
    for (size_t i = 0; i < pool->arrays.count; i++) {
        mwi_array_release(pool->arrays.items[i]);
    }
    mwi_free(ctx, pool->arrays.items);
    mwi_map_free(ctx, &pool->by_hash);
}

static uint64_t shape_of(const mw_array *array) {
    const mw_view *view = &array->view;
    return (uint64_t)view->count << 24 | array->bits << 16 | view->components << 8 |
           array->columns << 4 | (unsigned)view->type << 1 | view->normalized;
}

uint64_t mwi_array_hash(const mw_array *array, unsigned use) {
    const size_t size = mwi_view_is_packed(&array->view) ? mwi_array_bytes(array) : 0;
    return mwi_hash_mix(mwi_hash_mix(mwi_hash_bytes(array->view.data, size), shape_of(array)), use);
}

bool mwi_array_pool_share(mwi_job *job, mwi_array_pool *pool, uint64_t hash, mw_array **array) {
    const mw_array *own = *array;
    if (!mwi_view_is_packed(&own->view)) {
        return true;
    }
    const mw_index found = mwi_map_get(&pool->by_hash, hash);
    if (found != MW_NONE) {
        mw_array *other = pool->arrays.items[found];
        if (other != own && shape_of(other) == shape_of(own) &&
            memcmp(other->view.data, own->view.data, mwi_array_bytes(own)) == 0) {
            mwi_array_replace(array, mwi_array_retain(other));
        }
        return true;
    }
    mw_array **added = mwi_list_extend(job, &pool->arrays, 1, sizeof(mw_array *));
    if (added == NULL) {
        return false;
    }
    *added = mwi_array_retain(*array);
    return mwi_map_set(job, &pool->by_hash, hash, (mw_index)pool->arrays.count - 1);
}
