/* Joining arenas, for records that move from one owner to another with their strings. */
#ifndef MWI_BASE_ARENA_JOIN_H
#define MWI_BASE_ARENA_JOIN_H

#include "base/arena.h"

/* Keeps `other` alive for as long as `arena`. An arena can be joined to one other, which must not
 * descend from it. */
void mwi_arena_join(mwi_arena *arena, mwi_arena *other);

#endif
