/* A large heap's contacts do not fit in the cache, so each stage asks for those that come next.
 *
 * A core can wait for only some two dozen lines at once, and a contact has more. Asking for all of
 * them in one place stalls, and measured no faster than not asking. So the requests are spread
 * through the arithmetic, a share at a time. */
#ifndef MWI_PHYSICS_SOLVER_FETCHING_H
#define MWI_PHYSICS_SOLVER_FETCHING_H

#include "physics/solver/contact.h"

enum {
    CACHE_LINE = 64,
    GROUPS_AHEAD = 2,
    SHARES = 6
};

typedef struct upcoming {
    const contact *notes;
    mwi_pair *pairs[LANES];
} upcoming;

/* The lines of a record's bytes from `begin` to `end`, which fall to one share. */
static inline void fetch_share(const void *record, size_t begin, size_t end, size_t share) {
    const size_t lines = (end - begin + CACHE_LINE - 1) / CACHE_LINE + 1;
#pragma GCC unroll 8
    for (size_t line = lines * share / SHARES; line < lines * (share + 1) / SHARES; line++) {
        __builtin_prefetch((const char *)record + mwi_min(begin + CACHE_LINE * line, end - 1));
    }
    __asm__ volatile(""); /* or the compiler gathers the shares again */
}

static inline void fetch_notes(const upcoming *next, size_t share) {
    fetch_share(next->notes, 0, sizeof(contact), share);
}

static inline void fetch_pairs(const upcoming *next, size_t begin, size_t share) {
    for (size_t lane = 0; lane < LANES; lane++) {
        fetch_share(next->pairs[lane], begin, sizeof(mwi_pair), share);
    }
}

#endif
