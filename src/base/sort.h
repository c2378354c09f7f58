/* Sorting doubles, and a radix sort of 64-bit items by the key in their upper 32 bits. */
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

/* Non-negative floats sort in the same order as their bits. */
static inline uint32_t mwi_float_key(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The sort is stable. `spare` is scratch space for `count` items. */
void mwi_sort_keyed(uint64_t *items, uint64_t *spare, size_t count);

static inline uint32_t mwi_spread_bits(uint32_t bits) {
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

/* The Morton code (Z-order) of three coordinates below 1024: their bits, interleaved. */
static inline uint32_t mwi_morton_key(uint32_t x, uint32_t y, uint32_t z) {
    return mwi_spread_bits(x) | mwi_spread_bits(y) << 1 | mwi_spread_bits(z) << 2;
}

#endif
