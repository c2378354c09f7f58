/* Disjoint sets (union-find) with path halving. The root of a set is its lowest member. */
#ifndef MWI_BASE_SETS_H
#define MWI_BASE_SETS_H

#include "base/memory.h"

/* Each member starts in a set of its own. The caller frees the parents. */
static inline uint32_t *mwi_sets_create(mwi_job *job, size_t count) {
    uint32_t *parents = mwi_alloc(job, count, sizeof *parents);
    for (uint32_t i = 0; parents != NULL && i < count; i++) {
        parents[i] = i;
    }
    return parents;
}

static inline uint32_t mwi_sets_find(uint32_t *parents, uint32_t member) {
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

static inline void mwi_sets_join(uint32_t *parents, uint32_t a, uint32_t b) {
    a = mwi_sets_find(parents, a);
    b = mwi_sets_find(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* Replaces each parent with its set's number, from 0, and returns how many sets there are. */
static inline uint32_t mwi_sets_number(uint32_t *parents, size_t count) {
    uint32_t sets = 0;
    for (uint32_t i = 0; i < count; i++) {
        parents[i] = parents[i] == i ? sets++ : parents[parents[i]];
    }
    return sets;
}

#endif
