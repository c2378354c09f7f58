/* Powers of ten to 128 bits, which both directions of number conversion multiply by. */
#ifndef MWI_BASE_POWERS_OF_TEN_H
#define MWI_BASE_POWERS_OF_TEN_H

#include <stdint.h>

__extension__ typedef unsigned __int128 mwi_u128;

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
