/* A polytope's corners or normals in blocks of four floats, for searching them with SIMD. A search
 * only picks an index, and what is then computed from that corner or face is in `double`. The
 * width is fixed, so every instruction set picks the same. */
#ifndef MWI_PHYSICS_SHAPES_VECTOR_BLOCKS_H
#define MWI_PHYSICS_SHAPES_VECTOR_BLOCKS_H

#include "math/vec3.h"

#include <stdint.h>
#include <string.h>

typedef float mwi_float4 __attribute__((vector_size(16), aligned(4)));
typedef int32_t mwi_int4 __attribute__((vector_size(16), aligned(4)));

/* The last block is filled up with copies of the first vector. */
typedef struct mwi_vector_block {
    mwi_float4 x, y, z;
} mwi_vector_block;

static inline size_t mwi_block_count(size_t vectors) {
    return (vectors + 3) / 4;
}

static inline void mwi_blocks_set(mwi_vector_block *blocks, size_t index, mwi_vec3 v) {
    blocks[index / 4].x[index % 4] = (float)v.x;
    blocks[index / 4].y[index % 4] = (float)v.y;
    blocks[index / 4].z[index % 4] = (float)v.z;
}

static inline mwi_float4 mwi_block_dots(const mwi_vector_block *block, mwi_vec3 v) {
    return block->x * (float)v.x + block->y * (float)v.y + block->z * (float)v.z;
}

static inline bool mwi_any_lane(mwi_int4 mask) {
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

/* The vector that is farthest along a direction. */
static inline size_t mwi_blocks_farthest(const mwi_vector_block *blocks, size_t count,
                                         mwi_vec3 direction) {
    mwi_float4 farthest = mwi_block_dots(blocks, direction);
    mwi_int4 indices = {0, 1, 2, 3};
    mwi_int4 best = indices;
    for (size_t i = 1; i < mwi_block_count(count); i++) {
        const mwi_float4 along = mwi_block_dots(blocks + i, direction);
        const mwi_int4 is_farther = along > farthest;
        indices += 4;
        best ^= (best ^ indices) & is_farther;
        farthest =
            (mwi_float4)(((mwi_int4)along & is_farther) | ((mwi_int4)farthest & ~is_farther));
    }
    float values[4];
    uint32_t winners[4];
    memcpy(values, &farthest, sizeof values);
    memcpy(winners, &best, sizeof winners);
    const size_t low = values[1] > values[0];
    const size_t high = 2 + (size_t)(values[3] > values[2]);
    const size_t index = winners[low + (high - low) * (values[high] > values[low])];
    return index < count ? index : 0;
}

/* Lists the vectors whose dot product with a direction is between two limits. Returns how many. */
static inline size_t mwi_blocks_between(const mwi_vector_block *blocks, size_t count,
                                        mwi_vec3 direction, double low, double high,
                                        uint16_t *found) {
    size_t length = 0;
    for (size_t i = 0; i < mwi_block_count(count); i++) {
        const mwi_float4 along = mwi_block_dots(blocks + i, direction);
        const mwi_int4 is_between = (along >= (float)low) & (along <= (float)high);
        if (mwi_any_lane(is_between)) {
            for (size_t k = 0; k < 4; k++) {
                found[length] = (uint16_t)(4 * i + k);
                length += (size_t)(is_between[k] != 0) & (size_t)(4 * i + k < count);
            }
        }
    }
    return length;
}

#endif
