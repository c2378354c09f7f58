/* The triangles' sides, found by the points that they run between. A side has the number of the
 * corner where it starts. */
#ifndef MWI_MESH_TOOLKIT_SPOKES_H
#define MWI_MESH_TOOLKIT_SPOKES_H

#include "mesh/surface.h"

/* The point where a side ends, above the side's number. */
typedef uint64_t mwi_spoke;

typedef struct mwi_spokes {
    uint32_t *starts; /* for each point, and one more */
    mwi_spoke *items; /* in rising order at each point */
} mwi_spokes;

typedef struct mwi_spoke_range {
    const mwi_spoke *items;
    size_t count;
} mwi_spoke_range;

/* The points are the vertices' leaders. Triangles with two corners at one point are left out. Free
 * the spokes even on failure. */
bool mwi_spokes_create(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                       mwi_spokes *spokes);
void mwi_spokes_free(const mw_context *ctx, mwi_spokes *spokes);

/* Called for each edge with the sides that run one way along it, of which there is at least one,
 * and those that run back. */
typedef void mwi_edge_visitor(void *data, mwi_spoke_range along, mwi_spoke_range back);

/* On all threads. */
void mwi_spokes_visit(const mw_context *ctx, const mwi_spokes *spokes, size_t point_count,
                      mwi_edge_visitor *visitor, void *data);

static inline uint32_t mwi_spoke_side(mwi_spoke spoke) {
    return (uint32_t)spoke;
}

static inline bool mwi_is_collapsed(const uint32_t *corners, const uint32_t *leaders) {
    const uint32_t a = leaders[corners[0]];
    const uint32_t b = leaders[corners[1]];
    const uint32_t c = leaders[corners[2]];
    return a == b || b == c || c == a;
}

#endif
