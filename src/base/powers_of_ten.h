/* Powers of ten to 128 bits, which both directions of number conversion multiply by. */
#ifndef MWI_BASE_POWERS_OF_TEN_H
#define MWI_BASE_POWERS_OF_TEN_H

#include <stdint.h>

typedef struct mwi_u128 {
    uint64_t high, low;
} mwi_u128;

/* a × b + c, which always fits. WebAssembly has __int128 too, but through a slower library call. */
static inline mwi_u128 mwi_multiply_add(uint64_t a, uint64_t b, uint64_t c) {
#if defined(__SIZEOF_INT128__) && UINTPTR_MAX > UINT32_MAX
    __extension__ const unsigned __int128 result = (unsigned __int128)a * b + c;
    return (mwi_u128){(uint64_t)(result >> 64), (uint64_t)result};
#else
    const uint64_t half = UINT32_MAX;
    const uint64_t low = (a & half) * (b & half) + (c & half);
    const uint64_t first = (a >> 32) * (b & half) + (low >> 32) + (c >> 32);
    const uint64_t second = (a & half) * (b >> 32) + (first & half);
    return (mwi_u128){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32),
                      second << 32 | (low & half)};
#endif
}

enum {
    MWI_LOWEST_POWER = -342,
    MWI_HIGHEST_POWER = 324,
    MWI_HIGHEST_EXACT_POWER = 55 /* from 10^0 to here, nothing is cut off */
};

/* The leading 128 bits of each power, rounded down: the high half, then the low. */
extern const uint64_t mwi_powers_of_ten[MWI_HIGHEST_POWER - MWI_LOWEST_POWER + 1][2];

/* floor(log2(10^power)), over the table's range. */
static inline int mwi_log2_of_power_of_ten(int power) {
    return (power * 1741647) >> 19;
}

#endif
