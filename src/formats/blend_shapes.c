#include "formats/blend_shapes.h"

static double stop_at(const void *stops, size_t stride, size_t index) {
    double stop = 0;
    memcpy(&stop, (const char *)stops + index * stride, sizeof stop);
    return stop;
}

void mwi_inbetween_weights(const void *stops, size_t stride, size_t count, double value,
                           double *weights) {
    size_t base = 0; /* the base mesh's position among the targets */
    for (size_t i = 0; i < count; i++) {
        weights[i] = 0;
        base += stop_at(stops, stride, i) < 0;
    }
    for (size_t upper = 1; upper <= count; upper++) {
        const size_t ends[2] = {upper - 1, upper};
        double at[2];
        for (size_t k = 0; k < 2; k++) {
            at[k] = ends[k] == base ? 0 : stop_at(stops, stride, ends[k] - (ends[k] > base));
        }
        if (value > at[1] && upper < count) {
            continue;
        }
        const double share = at[1] > at[0] ? (value - at[0]) / (at[1] - at[0]) : 0;
        for (size_t k = 0; k < 2; k++) {
            if (ends[k] != base) {
                weights[ends[k] - (ends[k] > base)] = k == 1 ? share : 1 - share;
            }
        }
        return;
    }
}

bool mwi_fill_targets_with_zeros(mwi_job *job, const mw_mesh *mesh) {
    bool turns_normals = false;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        turns_normals |= mwi_streams_find(&mesh->targets.items[i], MW_NORMAL, 0) != NULL;
    }
    mw_array *zeros = mwi_array_zeros(job, MW_F32, 3, mesh->vertex_count);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        for (mw_attribute attribute = MW_POSITION;
             attribute <= (turns_normals ? MW_NORMAL : MW_POSITION); attribute++) {
            if (mwi_streams_find(&mesh->targets.items[i], attribute, 0) == NULL) {
                mwi_streams_put(job, &mesh->targets.items[i], attribute, 0,
                                mwi_array_retain(zeros));
            }
        }
    }
    mwi_array_release(zeros);
    return mwi_ok(job);
}
