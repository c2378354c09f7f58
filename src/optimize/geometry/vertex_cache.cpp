#include "optimize/geometry/vertex_cache.h"

#include <meshoptimizer.h>

#include <new>

bool mwi_order_for_vertex_cache(uint32_t *corners, size_t triangle_count, size_t vertex_count,
                                bool in_strips) {
    try {
        if (in_strips) {
            meshopt_optimizeVertexCacheStrip(corners, corners, 3 * triangle_count, vertex_count);
        } else {
            meshopt_optimizeVertexCache(corners, corners, 3 * triangle_count, vertex_count);
        }
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}
