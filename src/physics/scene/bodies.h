/* The inside of mw_bodies: a world, and rules that have been checked. */
#ifndef MWI_PHYSICS_SCENE_BODIES_H
#define MWI_PHYSICS_SCENE_BODIES_H

#include "base/arena.h"
#include "base/memory.h"

#include <meshwright/simulate.h>

struct mw_bodies {
    mw_context *ctx;
    mwi_arena *arena;
    mw_world_opts world;
    MWI_LIST(mw_body_rule) rules;

    /* For messages. The first so many rules came from the file. */
    const char *file;
    size_t file_rule_count;
};

mw_bodies *mwi_bodies_create(mwi_job *job);

/* Ends a job that made bodies, which are freed if the job failed. */
mw_bodies *mwi_bodies_finish(mwi_job *job, mw_bodies *bodies, mw_error *err);

bool mwi_bodies_set_world(mwi_job *job, mw_bodies *bodies, const mw_world_opts *world,
                          bool from_file);
bool mwi_bodies_add_rule(mwi_job *job, mw_bodies *bodies, const mw_body_rule *rule);

/* Fails the job at a key of a rule, which may be the one that is about to be added. */
bool mwi_bodies_refuse(mwi_job *job, const mw_bodies *bodies, size_t rule, const char *key,
                       const char *format, ...) MWI_PRINTF(5, 6);

#endif
