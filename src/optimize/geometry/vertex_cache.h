/* A C wrapper for meshoptimizer's ordering of triangles, which throws when memory runs out. */
#ifndef MWI_OPTIMIZE_GEOMETRY_VERTEX_CACHE_H
#define MWI_OPTIMIZE_GEOMETRY_VERTEX_CACHE_H

#include <meshwright/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Orders in place. Strips compress better and draw a little slower. False if memory ran out. */
bool mwi_order_for_vertex_cache(uint32_t *indices, size_t triangle_count, size_t vertex_count,
                                bool as_strips);

#ifdef __cplusplus
}
#endif

#endif
