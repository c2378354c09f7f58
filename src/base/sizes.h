/* Size arithmetic that also holds where size_t has 32 bits.
 *
 * There a context's limits are at most those below. So a size that has passed a limit fits size_t,
 * and so does an array's count times its components. Anything else that comes from a file, or that
 * sums over shared data, is held in 64 bits or goes through these functions. */
#ifndef MWI_BASE_SIZES_H
#define MWI_BASE_SIZES_H

#include <stddef.h>
#include <stdint.h>

/* MWI_32_BIT_NOTE ends the message of each error that a 64-bit build might not have given. */
#if SIZE_MAX > UINT32_MAX
#define MWI_MOST_BYTES UINT64_MAX
#define MWI_MOST_ELEMENTS (UINT32_MAX - 1) /* the top index is kept for "none" */
#define MWI_32_BIT_NOTE ""
#else
#define MWI_MOST_BYTES PTRDIFF_MAX
#define MWI_MOST_ELEMENTS (1 << 27)
#define MWI_32_BIT_NOTE " (this is a 32-bit build: the 64-bit program takes larger models)"
#endif

/* mwi_min and mwi_max take size_t. */
static inline uint64_t mwi_min64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t mwi_max64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t mwi_round_up64(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

/* These saturate at a size that no allocation can have, and to which a little can be added. */
static inline size_t mwi_to_size(uint64_t value) {
    return (size_t)mwi_min64(value, SIZE_MAX / 2 + 1);
}

static inline size_t mwi_size_sum(size_t a, size_t b) {
    return mwi_to_size(a > SIZE_MAX - b ? SIZE_MAX : a + b);
}

static inline size_t mwi_size_product(size_t a, size_t b) {
    size_t product = 0;
    return mwi_to_size(__builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product);
}

/* count × part / whole, rounded down, where `part` is at most `whole`. */
static inline size_t mwi_size_share(size_t count, size_t part, size_t whole) {
    return (size_t)((uint64_t)count * part / whole);
}

#endif
