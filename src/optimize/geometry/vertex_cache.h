/* meshoptimizer's ordering of triangles, which throws when memory runs out, made safe for C. */
#ifndef MWI_OPTIMIZE_GEOMETRY_VERTEX_CACHE_H
#define MWI_OPTIMIZE_GEOMETRY_VERTEX_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* False if memory ran out. */
bool mwi_order_for_vertex_cache(uint32_t *corners, size_t triangle_count, size_t vertex_count,
                                bool in_strips);

#ifdef __cplusplus
}
#endif

#endif
