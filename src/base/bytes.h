/* Integers at any alignment, in either byte order. The build requires a little-endian host. */
#ifndef MWI_BASE_BYTES_H
#define MWI_BASE_BYTES_H

#include <stdint.h>
#include <string.h>

static inline uint16_t mwi_load_u16(const void *bytes) {
    uint16_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t mwi_load_u32(const void *bytes) {
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t mwi_load_u64(const void *bytes) {
    uint64_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint16_t mwi_load_big_u16(const void *bytes) {
    return __builtin_bswap16(mwi_load_u16(bytes));
}

static inline uint32_t mwi_load_big_u32(const void *bytes) {
    return __builtin_bswap32(mwi_load_u32(bytes));
}

#endif
