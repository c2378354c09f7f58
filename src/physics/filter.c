/* Collision filtering: groups, joined bodies, and pairs that the caller has disabled. */
#include "math/bounds.h"
#include "physics/world.h"

static uint64_t key_of(uint32_t a, uint32_t b) {
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

static mw_index count_reasons(const mw_world *world, uint32_t a, uint32_t b) {
    const mw_index reasons = mwi_map_get(&world->forbidden, key_of(a, b));
    return reasons != MW_NONE ? reasons : 0;
}

bool mwi_may_collide(const mw_world *world, uint32_t a, uint32_t b) {
    const mwi_rigid *first = &world->bodies[a];
    const mwi_rigid *second = &world->bodies[b];
    return (first->group == 0 || first->group != second->group) &&
           (world->forbidden.count == 0 || count_reasons(world, a, b) == 0);
}

/* One of the two starts again in the broad phase, which makes or drops their pair. */
static void refilter(mw_world *world, const uint32_t bodies[2]) {
    const uint32_t body = bodies[world->bodies[bodies[1]].type == MW_BODY_DYNAMIC];
    if (world->bodies[body].type == MW_BODY_DYNAMIC && body < world->paired_count) {
        mwi_wake_island(world, bodies[0]);
        mwi_wake_island(world, bodies[1]);
        world->bodies[body].needs_pairing = true;
        world->pairs_are_stale = world->lists_are_stale = true;
    }
}

bool mwi_forbid_collision(mwi_job *job, mw_world *world, const uint32_t bodies[2]) {
    const mw_index reasons = count_reasons(world, bodies[0], bodies[1]);
    if (mwi_map_set(job, &world->forbidden, key_of(bodies[0], bodies[1]), reasons + 1)) {
        refilter(world, bodies);
    }
    return mwi_ok(job);
}

/* Replacing an entry takes no memory, so this cannot fail. */
void mwi_allow_collision(mw_world *world, const uint32_t bodies[2]) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    const mw_index reasons = count_reasons(world, bodies[0], bodies[1]);
    mwi_map_set(&job, &world->forbidden, key_of(bodies[0], bodies[1]), reasons - 1);
    mwi_job_end(&job, NULL);
    refilter(world, bodies);
}

void mwi_drop_stale_pairs(mw_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < world->pairs.count; i++) {
        const mwi_pair *pair = &world->pairs.items[i];
        if (!world->bodies[pair->first].needs_pairing &&
            !world->bodies[pair->second].needs_pairing && kept++ != i) {
            world->pairs.items[kept - 1] = *pair;
        }
    }
    world->pairs.count = kept;
    for (size_t i = 0; i < world->count; i++) {
        if (world->bodies[i].needs_pairing) {
            world->bodies[i].needs_pairing = false;
            world->bodies[i].inside_until = 0;
            world->fat_bounds[i] = mwi_bounds_empty();
        }
    }
    world->pairs_are_stale = false;
}

mw_status mw_world_disable_collision(mw_world *world, mw_index body, mw_index other,
                                     mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    if (mwi_max(body, other) >= mw_world_body_count(world)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no body %zu", mwi_max(body, other));
    } else {
        mwi_forbid_collision(&job, world, (uint32_t[]){body + 1, other + 1});
    }
    return mwi_job_end(&job, err);
}
