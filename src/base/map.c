#include "base/map.h"

#include "base/memory.h"

#include <string.h>

typedef struct mwi_map_entry {
    uint64_t key;
    mw_index value; /* MW_NONE marks a free entry */
} mwi_map_entry;

void mwi_map_free(const mw_context *ctx, mwi_map *map) {
    mwi_free(ctx, map->entries);
    *map = (mwi_map){0};
}

static mwi_map_entry *find_entry(const mwi_map *map, uint64_t key) {
    const size_t mask = map->capacity - 1;
    size_t at = mwi_hash_mix(0, key) & mask;
    while (map->entries[at].value != MW_NONE && map->entries[at].key != key) {
        at = (at + 1) & mask;
    }
    return &map->entries[at];
}

static bool grow(mwi_job *job, mwi_map *map) {
    mwi_map grown = {.count = map->count, .capacity = mwi_max(4 * map->capacity, 64)};
    grown.entries = mwi_alloc(job, grown.capacity, sizeof *grown.entries);
    if (grown.entries == NULL) {
        return false;
    }
    memset(grown.entries, 0xff, grown.capacity * sizeof *grown.entries);
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value != MW_NONE) {
            *find_entry(&grown, map->entries[i].key) = map->entries[i];
        }
    }
    mwi_free(job->ctx, map->entries);
    *map = grown;
    return true;
}

mw_index mwi_map_get(const mwi_map *map, uint64_t key) {
    return map->capacity > 0 ? find_entry(map, key)->value : MW_NONE;
}

bool mwi_map_set(mwi_job *job, mwi_map *map, uint64_t key, mw_index value) {
    if (2 * map->count >= map->capacity && mwi_map_get(map, key) == MW_NONE && !grow(job, map)) {
        return false;
    }
    mwi_map_entry *entry = find_entry(map, key);
    map->count += entry->value == MW_NONE;
    *entry = (mwi_map_entry){key, value};
    return true;
}

uint64_t mwi_hash_bytes(const void *bytes, size_t size) {
    const uint8_t *at = bytes;
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mwi_hash_mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < size; i++) {
        word |= (uint64_t)at[i] << 8 * i;
    }
    return size > 0 ? mwi_hash_mix(hash, word) : hash;
}
