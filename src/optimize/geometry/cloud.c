/* The few points that stand for a cloud when pieces are measured. */
#include "optimize/geometry/cloud.h"

#include "mesh/influences.h"

/* The array's range is known, so the search ends when it has met all six of its numbers. */
static void find_extremes(mw_array *positions, uint32_t *extremes) {
    const mwi_range range = mwi_array_range(positions);
    mw_view stored = positions->view;
    stored.normalized = false;
    unsigned missing = (1U << 6) - 1;
    for (size_t first = 0; first < stored.count && missing != 0; first += MWI_BLOCK) {
        double values[3 * MWI_BLOCK];
        const size_t count = mwi_min(MWI_BLOCK, stored.count - first);
        mwi_view_read(positions->ctx, &stored, first, count, values);
        for (size_t i = 0; i < count; i++) {
            for (size_t side = 0; side < 6; side++) {
                const double extreme = (side < 3 ? range.low : range.high)[side % 3];
                if (values[3 * i + side % 3] == extreme) {
                    extremes[side] = (uint32_t)(first + i);
                    missing &= ~(1U << side);
                }
            }
        }
    }
}

mw_mesh *mwi_cloud_outline(mwi_job *job, mw_mesh *mesh) {
    mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
    uint32_t extremes[6] = {0};
    if (mesh->topology != MW_POINTS || mesh->indices != NULL || positions == NULL ||
        mesh->vertex_count <= MWI_COUNT(extremes) || mwi_influence_slots(mesh) > 0) {
        return mw_mesh_retain(mesh);
    }
    find_extremes(positions, extremes);
    return mwi_mesh_select(job, mesh, extremes, MWI_COUNT(extremes));
}
