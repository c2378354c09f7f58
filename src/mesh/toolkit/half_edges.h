/* The outgoing half-edges of each point. A half-edge has the number of the corner where it
 * starts. */
#ifndef MWI_MESH_TOOLKIT_HALF_EDGES_H
#define MWI_MESH_TOOLKIT_HALF_EDGES_H

#include "mesh/surface.h"

/* The destination point in the high 32 bits, and the half-edge's number in the low ones. */
typedef uint64_t mwi_half_edge;

typedef struct mwi_half_edges {
    uint32_t *starts;     /* for each point, and one more */
    mwi_half_edge *items; /* in rising order at each point */
} mwi_half_edges;

typedef struct mwi_half_edge_range {
    const mwi_half_edge *items;
    size_t count;
} mwi_half_edge_range;

/* The points are the vertices' leaders. Triangles with two corners at one point are left out. Free
 * the half-edges even on failure. */
bool mwi_half_edges_create(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                           mwi_half_edges *outgoing);
void mwi_half_edges_free(const mw_context *ctx, mwi_half_edges *outgoing);

/* Called for each edge with the half-edges that run one way along it, of which there is at least
 * one, and those that run back. */
typedef void mwi_edge_visitor(void *data, mwi_half_edge_range along, mwi_half_edge_range back);

/* On all threads. */
void mwi_half_edges_visit(const mw_context *ctx, const mwi_half_edges *outgoing, size_t point_count,
                          mwi_edge_visitor *visitor, void *data);

static inline uint32_t mwi_half_edge_corner(mwi_half_edge half_edge) {
    return (uint32_t)half_edge;
}

static inline bool mwi_is_collapsed(const uint32_t *corners, const uint32_t *leaders) {
    const uint32_t a = leaders[corners[0]];
    const uint32_t b = leaders[corners[1]];
    const uint32_t c = leaders[corners[2]];
    return a == b || b == c || c == a;
}

#endif
