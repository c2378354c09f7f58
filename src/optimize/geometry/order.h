/* The order of triangles and points that GPUs draw, and codecs store, best. */
#ifndef MWI_OPTIMIZE_GEOMETRY_ORDER_H
#define MWI_OPTIMIZE_GEOMETRY_ORDER_H

#include "mesh/mesh.h"

/* The mesh's vertices along a curve that fills its box. The caller frees them. */
uint32_t *mwi_order_by_place(mwi_job *job, const mw_mesh *mesh);

/* Reorders triangles of the mesh's vertices, so that each comes soon after its neighbours. With
 * `for_codec` they run in strips, which costs the GPU a little. */
bool mwi_order_triangles(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count,
                         bool for_codec);

#endif
