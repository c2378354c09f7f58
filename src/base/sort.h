/* Sorting doubles; and sorting by a key of 32 bits, in linear time. */
#ifndef MWI_BASE_SORT_H
#define MWI_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

void mwi_sort_doubles(double *values, size_t count);

static inline uint64_t mwi_keyed(uint32_t key, uint32_t value) {
    return (uint64_t)key << 32 | value;
}

static inline uint32_t mwi_key_of(uint64_t item) {
    return (uint32_t)(item >> 32);
}

/* Floats that are not negative have the order of their bits. */
static inline uint32_t mwi_float_key(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Items with equal keys keep their order. `spare` has room for as many. */
void mwi_sort_keyed(uint64_t *items, uint64_t *spare, size_t count);

/* Three coordinates below 1024 with their bits interleaved: near keys are near in space. */
uint32_t mwi_morton_key(uint32_t x, uint32_t y, uint32_t z);

#endif
