/* Sorting each vertex's influences by joint. Neighbours mostly have the same joints, though not in
 * the same order of strength, so their JOINTS become equal and compress to about half. */
#include "optimize/geometry/grid_groups.h"

enum {
    UNUSED = 1 << 24 /* above any joint and weight, so that empty slots come last */
};

static inline void order_pair(uint32_t *a, uint32_t *b) {
    const uint32_t low = *a < *b ? *a : *b;
    *b ^= *a ^ low;
    *a = low;
}

static inline void sort_vertex(const uint8_t *joints, const void *weights, bool shorts,
                               uint8_t *new_joints, void *new_weights) {
    uint32_t keys[4];
    for (size_t k = 0; k < 4; k++) {
        const uint32_t weight =
            shorts ? ((const uint16_t *)weights)[k] : ((const uint8_t *)weights)[k];
        keys[k] = weight > 0 ? (uint32_t)joints[k] << 16 | weight : UNUSED;
    }
    order_pair(&keys[0], &keys[1]);
    order_pair(&keys[2], &keys[3]);
    order_pair(&keys[0], &keys[2]);
    order_pair(&keys[1], &keys[3]);
    order_pair(&keys[1], &keys[2]);
    for (size_t k = 0; k < 4; k++) {
        new_joints[k] = (uint8_t)(keys[k] >> 16);
        if (shorts) {
            ((uint16_t *)new_weights)[k] = (uint16_t)keys[k];
        } else {
            ((uint8_t *)new_weights)[k] = (uint8_t)keys[k];
        }
    }
}

static void sort_set(mwi_job *job, mw_mesh *mesh, uint32_t set, const mw_view *joints,
                     const mw_view *weights) {
    mw_array *new_joints = mwi_array_create(job, MW_U8, 4, joints->count);
    mw_array *new_weights = mwi_array_create(job, weights->type, 4, joints->count);
    if (new_joints == NULL || new_weights == NULL) {
        mwi_array_release(new_joints);
        mwi_array_release(new_weights);
        return;
    }
    new_weights->view.normalized = weights->normalized;
    uint8_t *to_joints = mwi_array_data(new_joints);
    uint8_t *to_weights = mwi_array_data(new_weights);
    for (size_t i = 0; i < joints->count; i++) {
        sort_vertex(mwi_view_at(joints, i), mwi_view_at(weights, i), weights->type == MW_U16,
                    to_joints + 4 * i, to_weights + i * new_weights->view.stride);
    }
    mwi_streams_put(job, &mesh->streams, MW_JOINTS, set, new_joints);
    mwi_streams_put(job, &mesh->streams, MW_WEIGHTS, set, new_weights);
}

bool mwi_sort_influences_by_joint(mwi_job *job, mw_mesh *mesh) {
    for (uint32_t set = 0; set < mw_mesh_attribute_count(mesh, MW_JOINTS) && mwi_ok(job); set++) {
        const mw_view joints = mw_array_view(mwi_mesh_array(mesh, MW_JOINTS, set));
        const mw_view weights = mw_array_view(mwi_mesh_array(mesh, MW_WEIGHTS, set));
        if (joints.type == MW_U8 && joints.components == 4 && weights.components == 4 &&
            (weights.type == MW_U8 || weights.type == MW_U16)) {
            sort_set(job, mesh, set, &joints, &weights);
        }
    }
    return mwi_ok(job);
}
