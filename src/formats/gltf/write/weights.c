#include "formats/gltf/write/weights.h"

#include "base/threads.h"
#include "formats/gltf/vocabulary.h"

enum {
    SLOTS_AT_ONCE = 4 * MWI_MOST_SETS
};

typedef struct inspection {
    const mw_mesh *mesh;
    uint32_t joint_count;
    uint32_t set_count;
    atomic_uint faults;
} inspection;

/* A run of vertices, one set after another. */
typedef struct slot_block {
    uint32_t joints[SLOTS_AT_ONCE];
    double weights[SLOTS_AT_ONCE];
    size_t set_stride;
} slot_block;

static bool is_repeat(const uint32_t *earlier, size_t count, uint32_t joint) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= earlier[i] == joint;
    }
    return found;
}

/* The sum is taken in float, across the sets, as the Khronos validator takes it. */
static unsigned inspect_vertex(const inspection *work, const slot_block *block, size_t vertex) {
    uint32_t used[SLOTS_AT_ONCE];
    size_t count = 0;
    float sum = 0;
    unsigned faults = 0;
    for (size_t k = 0; k < 4; k++) {
        for (size_t set = 0; set < work->set_count; set++) {
            const size_t slot = set * block->set_stride + 4 * vertex + k;
            const double weight = block->weights[slot];
            faults |= block->joints[slot] >= work->joint_count ? MWI_WEIGHTS_UNTIDY : 0;
            if (weight < 0 || (weight > 0 && is_repeat(used, count, block->joints[slot]))) {
                faults |= MWI_WEIGHTS_IRREGULAR;
            }
            if (weight > 0) {
                used[count++] = block->joints[slot];
                sum += (float)weight;
            }
        }
    }
    const double error = fabs((double)sum - 1);
    if ((double)sum <= MWI_NO_WEIGHT) {
        return faults | MWI_WEIGHTS_ABSENT;
    }
    if (error > 1.9e-7 * (double)count) {
        faults |= error > 1e-5 ? MWI_WEIGHTS_IRREGULAR : MWI_WEIGHTS_UNTIDY;
    }
    return faults;
}

static void inspect_range(void *data, size_t begin, size_t end) {
    inspection *work = data;
    const mw_mesh *mesh = work->mesh;
    const size_t most = SLOTS_AT_ONCE / 4 / work->set_count;
    slot_block block;
    block.set_stride = 4 * most;
    unsigned faults = 0;
    for (size_t first = begin; first < end; first += most) {
        const size_t run = mwi_min(most, end - first);
        for (uint32_t set = 0; set < work->set_count; set++) {
            mwi_view_read_whole(&mwi_mesh_array(mesh, MW_JOINTS, set)->view, first, run, UINT32_MAX,
                                block.joints + set * block.set_stride);
            mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view, first, run,
                          block.weights + set * block.set_stride);
        }
        for (size_t i = 0; i < run; i++) {
            faults |= inspect_vertex(work, &block, i);
        }
    }
    atomic_fetch_or(&work->faults, faults);
}

unsigned mwi_gltf_weight_faults(const mw_mesh *mesh, uint32_t joint_count) {
    inspection work = {mesh, joint_count, mw_mesh_attribute_count(mesh, MW_JOINTS), 0};
    if (work.set_count > MWI_MOST_SETS) {
        return MWI_WEIGHTS_UNTIDY;
    }
    if (work.set_count > 0) {
        mwi_parallel_for(mesh->ctx, mesh->vertex_count, MWI_VERTEX_GRAIN, inspect_range, &work);
    }
    return atomic_load(&work.faults);
}
