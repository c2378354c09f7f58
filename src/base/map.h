/* A hash map from 64-bit keys, such as pointers and ids, to indices. It starts as all zeros. */
#ifndef MWI_BASE_MAP_H
#define MWI_BASE_MAP_H

#include "base/job.h"

typedef struct mwi_map {
    struct mwi_map_entry *entries;
    size_t count;
    size_t capacity;
} mwi_map;

void mwi_map_free(const mw_context *ctx, mwi_map *map);

/* MW_NONE when the key is absent. */
mw_index mwi_map_get(const mwi_map *map, uint64_t key);

/* Adds or replaces. `value` is not MW_NONE. */
bool mwi_map_set(mwi_job *job, mwi_map *map, uint64_t key, mw_index value);

static inline uint64_t mwi_pointer_key(const void *pointer) {
    return (uint64_t)(uintptr_t)pointer;
}

/* Folds a word into a running hash, so that every bit of both reaches every bit of the result. */
static inline uint64_t mwi_hash_mix(uint64_t hash, uint64_t word) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15); /* 2^64 over the golden ratio */
    hash ^= word;
    hash = (hash ^ hash >> 32) * odd;
    hash = (hash ^ hash >> 29) * odd;
    return hash ^ hash >> 32;
}

uint64_t mwi_hash_bytes(const void *bytes, size_t size);

#endif
