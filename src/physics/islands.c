/* Dynamic bodies that touch or are joined are an island, which falls asleep and wakes as one. */
#include "base/sets.h"
#include "physics/joints/joints.h"

#define SECONDS_TO_SLEEP 0.5

typedef struct island {
    bool is_moving;
    bool is_supported; /* by something that is not dynamic */
    bool is_drifting;
} island;

static const mwi_joint *whole_joint(const mw_world *world, size_t index) {
    const mwi_joint *joint = &world->joints->list.items[index];
    return joint->is_broken ? NULL : joint;
}

/* An animated body that starts to move wakes what is joined to it. */
static void wake_joined(mw_world *world) {
    for (size_t i = 0; i < mw_world_joint_count(world) && world->opts.sleep; i++) {
        const mwi_joint *joint = whole_joint(world, i);
        for (size_t k = 0; k < 2 && joint != NULL; k++) {
            if (world->bodies[joint->bodies[k]].is_awake) {
                mwi_wake_island(world, joint->bodies[1 - k]);
            }
        }
    }
}

bool mwi_update_lists(mwi_job *job, mw_world *world) {
    if (!world->lists_are_stale) {
        return true;
    }
    wake_joined(world);
    if (world->pairs_are_stale) {
        mwi_drop_stale_pairs(world);
    }
    world->awake.count = 0;
    world->active_pairs.count = 0;
    if (!MWI_RESERVE(job, &world->awake, world->count) ||
        !MWI_RESERVE(job, &world->active_pairs, world->pairs.count)) {
        return false;
    }
    for (uint32_t i = 0; i < world->count; i++) {
        if (world->bodies[i].is_awake) {
            world->awake.items[world->awake.count++] = i;
        }
    }
    for (uint32_t i = 0; i < world->pairs.count; i++) {
        const mwi_pair *pair = &world->pairs.items[i];
        if (pair->place == 0 &&
            (world->bodies[pair->first].is_awake || world->bodies[pair->second].is_awake)) {
            world->active_pairs.items[world->active_pairs.count++] = i;
        }
    }
    world->lists_are_stale = false;
    world->partition_is_stale = true;
    return true;
}

static void join_islands(const mw_world *world, uint32_t *parents) {
    for (size_t i = 0; i < world->active_pairs.count; i++) {
        const mwi_pair *pair = &world->pairs.items[world->active_pairs.items[i]];
        if (pair->point_count > 0 && world->bodies[pair->first].type == MW_BODY_DYNAMIC &&
            world->bodies[pair->second].type == MW_BODY_DYNAMIC) {
            mwi_sets_join(parents, pair->first, pair->second);
        }
    }
    for (size_t i = 0; i < mw_world_joint_count(world); i++) {
        const mwi_joint *joint = whole_joint(world, i);
        if (joint != NULL && world->bodies[joint->bodies[0]].type == MW_BODY_DYNAMIC &&
            world->bodies[joint->bodies[1]].type == MW_BODY_DYNAMIC) {
            mwi_sets_join(parents, joint->bodies[0], joint->bodies[1]);
        }
    }
}

/* A motor keeps its island awake, however slowly it runs, unless it has reached its limit. */
static bool is_driving(const mwi_joint *joint) {
    const double room = joint->motor_speed > 0 ? joint->limits[1] - joint->position
                                               : joint->position - joint->limits[0];
    return joint->motor_force > 0 && joint->motor_speed != 0 && room > 1e-6;
}

static void survey_joints(const mw_world *world, uint32_t *parents, island *islands) {
    for (size_t i = 0; i < mw_world_joint_count(world); i++) {
        const mwi_joint *joint = whole_joint(world, i);
        for (size_t k = 0; k < 2 && joint != NULL; k++) {
            const mwi_rigid *holder = &world->bodies[joint->bodies[k]];
            island *held = &islands[mwi_sets_find(parents, joint->bodies[1 - k])];
            held->is_supported |= holder->type != MW_BODY_DYNAMIC && mwi_length(joint->force) > 0;
            held->is_moving |=
                is_driving(joint) || (holder->type == MW_BODY_ANIMATED && holder->is_awake);
        }
    }
}

static void survey_islands(const mw_world *world, uint32_t *parents, island *islands) {
    for (size_t i = 0; i < world->awake.count; i++) {
        const mwi_rigid *body = &world->bodies[world->awake.items[i]];
        island *own = &islands[mwi_sets_find(parents, world->awake.items[i])];
        own->is_moving |= body->seconds_at_rest < SECONDS_TO_SLEEP;
        own->is_drifting |= mwi_length(body->velocity) + mwi_length(body->spin) > 0;
    }
    for (size_t i = 0; i < world->active_pairs.count; i++) {
        const mwi_pair *pair = &world->pairs.items[world->active_pairs.items[i]];
        const uint32_t ends[] = {pair->first, pair->second};
        for (size_t k = 0; k < 2 && pair->point_count > 0; k++) {
            const mwi_rigid *holder = &world->bodies[ends[k]];
            island *held = &islands[mwi_sets_find(parents, ends[1 - k])];
            held->is_supported |= holder->type != MW_BODY_DYNAMIC && pair->manifold.age > 0;
            held->is_moving |= holder->type == MW_BODY_ANIMATED && holder->is_awake;
        }
    }
}

static void put_to_sleep(mw_world *world, size_t index, uint32_t root) {
    mwi_rigid *body = &world->bodies[index];
    body->is_awake = false;
    body->island = root;
    body->velocity = body->spin = (mwi_vec3){0, 0, 0};
    world->predictions[index] = (mwi_prediction){.path_length = body->travelled};
    world->lists_are_stale = true;
    mwi_world_write_record(world, index);
}

/* An unsupported island keeps its momentum, however small. */
bool mwi_fall_asleep(mwi_job *job, mw_world *world) {
    uint32_t *parents = mwi_sets_create(job, world->count);
    island *islands = mwi_alloc_zeroed(job, world->count, sizeof *islands);
    if (parents != NULL && islands != NULL) {
        join_islands(world, parents);
        survey_islands(world, parents, islands);
        survey_joints(world, parents, islands);
        for (size_t i = 0; i < world->awake.count; i++) {
            const uint32_t root = mwi_sets_find(parents, world->awake.items[i]);
            const island own = islands[root];
            if (!own.is_moving && (own.is_supported || !own.is_drifting)) {
                put_to_sleep(world, world->awake.items[i], root);
            }
        }
    }
    mwi_free(job->ctx, parents);
    mwi_free(job->ctx, islands);
    return mwi_ok(job);
}

static void wake(mw_world *world, size_t body) {
    world->bodies[body].is_awake = true;
    world->bodies[body].seconds_at_rest = 0;
    world->records[body].asleep = false;
    world->lists_are_stale = true;
}

void mwi_wake_island(mw_world *world, size_t body) {
    if (!mwi_rigid_is_asleep(&world->bodies[body])) {
        return;
    }
    const uint32_t root = world->bodies[body].island;
    for (size_t i = root; i < world->count; i++) {
        if (mwi_rigid_is_asleep(&world->bodies[i]) && world->bodies[i].island == root) {
            wake(world, i);
        }
    }
}

bool mwi_wake_touched(mwi_job *job, mw_world *world) {
    bool *is_touched = mwi_alloc_zeroed(job, world->count, sizeof *is_touched);
    if (is_touched == NULL) {
        return false;
    }
    for (size_t i = 0; i < world->active_pairs.count; i++) {
        const mwi_pair *pair = &world->pairs.items[world->active_pairs.items[i]];
        const mwi_rigid *ends[] = {&world->bodies[pair->first], &world->bodies[pair->second]};
        for (size_t k = 0; k < 2 && pair->point_count > 0; k++) {
            is_touched[ends[k]->island] |= mwi_rigid_is_asleep(ends[k]);
        }
    }
    for (size_t i = 0; i < world->count; i++) {
        if (mwi_rigid_is_asleep(&world->bodies[i]) && is_touched[world->bodies[i].island]) {
            wake(world, i);
        }
    }
    mwi_free(job->ctx, is_touched);
    return true;
}
