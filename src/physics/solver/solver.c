/* The order of the solver's stages, and how often each is repeated. */
#include "physics/solver/solver.h"

#include "base/threads.h"
#include "math/triangle.h"

#define STRAY 0.25 /* of a body's scale: how far off its course it may go unseen */

enum {
    /* A stage is repeated while it changes much: this often, and then for so many more contacts in
     * all. So a small scene is solved all but exactly, at a cost that nobody notices. */
    USUAL_PASSES = 2,
    CONTACTS_TO_SPEND = 2048,
    MOST_PASSES = 32,
    FIRST_PASSES = 256, /* with no forces to start from, a stack would sink before it stood */
    MOST_BOUNCES = 16,
    FEWEST_SHOVES = 2
};

typedef struct sweeping {
    const mw_world *world;
    const mwi_slab *slabs;
    mwi_stage stage;
    bool backwards;
    atomic_bool outcome;
} sweeping;

static void sweep_slabs(void *data, size_t begin, size_t end) {
    sweeping *work = data;
    bool (*solve)(const mw_world *, mwi_slab, mwi_stage, bool) = mwi_solve_slab_portable;
#if MWI_HAS_AVX2
    solve = work->world->ctx->use_avx2 ? mwi_solve_slab_avx2 : solve;
#endif
    for (size_t i = begin; i < end; i++) {
        if (solve(work->world, work->slabs[i], work->stage, work->backwards)) {
            work->outcome = true;
        }
    }
}

/* The stages that change no velocity need no waves. */
static bool sweep(const mw_world *world, mwi_stage stage, bool backwards) {
    const mwi_plan *plan = &world->solver->plan;
    sweeping work = {.world = world, .slabs = plan->slabs, .stage = stage, .backwards = backwards};
    if (stage == MWI_PREPARE || stage == MWI_STORE) {
        mwi_parallel_for(world->ctx, plan->slab_count, 1, sweep_slabs, &work);
        return work.outcome;
    }
    for (size_t i = 0; i < plan->wave_count; i++) {
        const size_t wave = backwards ? plan->wave_count - 1 - i : i;
        const size_t first = wave > 0 ? plan->wave_ends[wave - 1] : 0;
        work.slabs = plan->slabs + first;
        mwi_parallel_for(world->ctx, plan->wave_ends[wave] - first, 1, sweep_slabs, &work);
    }
    return work.outcome;
}

/* Passes that all went one way would make a heap's springs lopsided, and feed its sway. */
static void repeat(const mw_world *world, mwi_stage stage, size_t most) {
    bool changing = true;
    for (size_t pass = 0; pass < most && changing; pass++) {
        changing = sweep(world, stage, pass % 2 == 0);
    }
}

static size_t affordable_passes(const mw_world *world) {
    const size_t contacts = mwi_max(world->solver->plan.contact_count, 1);
    return mwi_min(USUAL_PASSES + CONTACTS_TO_SPEND / contacts / 2 * 2, MOST_PASSES);
}

/* Bodies that are not awake keep a velocity of zero here. */
static bool clear_velocities(mwi_job *job, const mw_world *world) {
    mwi_solver *solver = world->solver;
    if (!MWI_RESERVE(job, &solver->velocities, world->count) ||
        !MWI_RESERVE(job, &solver->shoves, world->count)) {
        return false;
    }
    memset(solver->velocities.items, 0, world->count * sizeof(mwi_velocity));
    return true;
}

bool mwi_solver_begin(mwi_job *job, mw_world *world) {
    mwi_solver *solver = world->solver;
    if (world->plan_is_stale && mwi_plan_make(job, world, &solver->plan) &&
        MWI_RESERVE(job, &solver->notes,
                    (solver->plan.groups.count * MWI_CONTACT_DOUBLES + 1) * MWI_GROUP_SIZE) &&
        clear_velocities(job, world)) {
        world->plan_is_stale = false;
    }
    return mwi_ok(job);
}

static void accelerate_range(void *data, size_t begin, size_t end) {
    const mw_world *world = data;
    for (size_t i = begin; i < end; i++) {
        const size_t index = world->awake.items[i];
        const mwi_rigid *body = &world->bodies[index];
        const double falling = body->type == MW_BODY_DYNAMIC ? world->substep : 0;
        world->solver->velocities.items[index] =
            (mwi_velocity){.linear = mwi_add_scaled(body->velocity, world->gravity, falling),
                           .angular = body->spin};
    }
}

typedef struct checking {
    mw_world *world;
    atomic_bool has_strayed;
} checking;

/* Stopping short of where it was heading is no surprise. */
static void check_courses(void *data, size_t begin, size_t end) {
    checking *work = data;
    mw_world *world = work->world;
    const mwi_vec3 start = {0, 0, 0};
    const double fall = mwi_length(world->gravity) * world->substep * world->substep;
    for (size_t i = begin; i < end; i++) {
        const size_t index = world->awake.items[i];
        mwi_rigid *body = &world->bodies[index];
        const mwi_velocity *move = &world->solver->velocities.items[index];
        const mwi_vec3 course = world->outlooks[index].shift;
        const mwi_vec3 shift = mwi_scale(move->linear, world->substep);
        const mwi_vec3 off =
            mwi_add_scaled(shift, course, -mwi_segment_nearest(start, course, shift));
        const double allowed = body->stray + STRAY * body->shape->scale + fall;
        if (mwi_dot(off, off) > allowed * allowed) {
            body->stray = mwi_length(off);
            work->has_strayed = true;
        }
    }
}

bool mwi_solver_solve(mw_world *world) {
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, accelerate_range, world);
    world->solver->has_deep_overlap =
        sweep(world, world->has_restitution ? MWI_PREPARE : MWI_PREPARE_AND_REMEMBER, false);
    if (world->has_restitution) {
        repeat(world, MWI_BOUNCE, mwi_min(affordable_passes(world), MOST_BOUNCES));
        sweep(world, MWI_REMEMBER, false);
    }
    repeat(world, MWI_SOLVE, world->has_stepped ? affordable_passes(world) : FIRST_PASSES);
    checking work = {.world = world};
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, check_courses, &work);
    return work.has_strayed;
}

static void advance_range(void *data, size_t begin, size_t end) {
    mw_world *world = data;
    const mwi_solver *solver = world->solver;
    const mwi_velocity none = {0};
    for (size_t i = begin; i < end; i++) {
        const size_t body = world->awake.items[i];
        mwi_body_advance(world, body, &solver->velocities.items[body],
                         solver->has_deep_overlap ? &solver->shoves.items[body] : &none);
    }
}

void mwi_solver_finish(mw_world *world) {
    mwi_solver *solver = world->solver;
    sweep(world, MWI_STORE, false);
    if (solver->has_deep_overlap) {
        memset(solver->shoves.items, 0, world->count * sizeof(mwi_velocity));
        repeat(world, MWI_SHOVE, mwi_max(affordable_passes(world) / 4, FEWEST_SHOVES));
    }
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, advance_range, world);
}

void mwi_solver_free(const mw_context *ctx, mwi_solver *solver) {
    if (solver == NULL) {
        return;
    }
    void *const blocks[] = {solver->plan.groups.items,
                            solver->plan.scratch.items,
                            solver->plan.links.items,
                            solver->notes.items,
                            solver->velocities.items,
                            solver->shoves.items,
                            solver};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
}
