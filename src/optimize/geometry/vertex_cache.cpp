#include "optimize/geometry/vertex_cache.h"

#include <meshoptimizer.h>

#include <new>

bool mwi_order_for_vertex_cache(uint32_t *indices, size_t triangle_count, size_t vertex_count,
                                bool as_strips) {
    try {
        if (as_strips) {
            meshopt_optimizeVertexCacheStrip(indices, indices, 3 * triangle_count, vertex_count);
        } else {
            meshopt_optimizeVertexCache(indices, indices, 3 * triangle_count, vertex_count);
        }
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}
