#ifndef MWI_RIG_HUMANOID_BONE_MAP_H
#define MWI_RIG_HUMANOID_BONE_MAP_H

#include "base/arena.h"

#include <meshwright/bone_map.h>

struct mw_bone_map {
    mw_context *ctx;
    mwi_arena *arena;
    const char *file; /* what it was read from, for messages, or NULL */
    mw_bone_pair *pairs;
    size_t count;
};

mw_bone_map *mwi_bone_map_create(mwi_job *job, const mw_bone_pair *pairs, size_t count);

#endif
