/* The order of the solver's phases, and their iteration counts. */
#include "physics/solver/solver.h"

#include "base/threads.h"
#include "math/triangle.h"
#include "physics/joints/joints.h"

#define MAX_DEFLECTION 0.25 /* of a body's scale, before the substep is redone */

enum {
    /* A phase iterates until it converges, for at most BASE_PASSES in a usual substep plus a fixed
     * budget of contact solves. So a small scene is solved almost exactly, at a negligible cost. */
    BASE_PASSES = 2,
    CONTACT_BUDGET = 2048,
    MAX_PASSES = 32,
    FIRST_PASSES_FACTOR = 8,
    MAX_FIRST_PASSES = 256,
    MAX_BOUNCES = 16,
    MIN_POSITION_PASSES = 2,
    STATICS_BUDGET = 128,     /* contacts a substep */
    LONGEST_STATICS_WAIT = 96 /* substeps */
};

typedef struct sweep_task {
    const mw_world *world;
    const mwi_slab *slabs;
    mwi_solver_phase phase;
    bool backwards;
    atomic_bool outcome;
} sweep_task;

static void sweep_slabs(void *data, size_t begin, size_t end) {
    sweep_task *work = data;
    bool (*solve)(const mw_world *, mwi_slab, mwi_solver_phase, bool) = mwi_solve_slab_portable;
#if MWI_HAS_AVX2
    solve = work->world->ctx->use_avx2 ? mwi_solve_slab_avx2 : solve;
#endif
    for (size_t i = begin; i < end; i++) {
        if (solve(work->world, work->slabs[i], work->phase, work->backwards)) {
            work->outcome = true;
        }
    }
}

/* The phases that change no velocity can run all colours at once. */
static bool sweep(const mw_world *world, mwi_solver_phase phase, bool backwards) {
    const mwi_partition *partition = &world->solver->partition;
    sweep_task work = {
        .world = world, .slabs = partition->slabs, .phase = phase, .backwards = backwards};
    if (phase == MWI_PREPARE || phase == MWI_STORE) {
        mwi_parallel_for(world->ctx, partition->slab_count, 1, sweep_slabs, &work);
        return work.outcome;
    }
    for (size_t i = 0; i < partition->color_count; i++) {
        const size_t color = backwards ? partition->color_count - 1 - i : i;
        const size_t first = color > 0 ? partition->color_ends[color - 1] : 0;
        work.slabs = partition->slabs + first;
        mwi_parallel_for(world->ctx, partition->color_ends[color] - first, 1, sweep_slabs, &work);
    }
    return work.outcome;
}

/* Passes alternate in direction (symmetric Gauss-Seidel), since a one-way bias makes a pile
 * sway. Returns true if the phase has converged. */
static bool repeat(mw_world *world, mwi_solver_phase phase, size_t most) {
    bool changing = true;
    for (size_t pass = 0; pass < most && changing; pass++) {
        changing = sweep(world, phase, pass % 2 == 0);
        if (phase == MWI_SOLVE) {
            changing |= mwi_joints_solve(world, world->solver->velocities.items);
        }
    }
    return !changing;
}

/* Longer substeps need more passes to carry a load through a pile. Joints are solved directly, and
 * do not. */
static size_t affordable_passes(const mw_world *world) {
    const size_t contacts = world->solver->partition.contact_count;
    const size_t joints = mw_world_joint_count(world);
    const size_t rounds = contacts > 2 * joints ? (size_t)(mwi_coarseness(world) + 0.25) : 1;
    return mwi_min(BASE_PASSES * rounds + CONTACT_BUDGET / mwi_max(contacts + joints, 1) / 2 * 2,
                   MAX_PASSES);
}

/* The first substep has no warm start. */
static size_t first_passes(const mw_world *world) {
    return mwi_min(FIRST_PASSES_FACTOR * affordable_passes(world), MAX_FIRST_PASSES);
}

/* Bodies that are not awake keep a velocity of zero here. */
static bool clear_velocities(mwi_job *job, const mw_world *world) {
    mwi_solver *solver = world->solver;
    if (!MWI_RESERVE(job, &solver->velocities, world->count) ||
        !MWI_RESERVE(job, &solver->corrections, world->count)) {
        return false;
    }
    memset(solver->velocities.items, 0, world->count * sizeof(mwi_velocity));
    return true;
}

bool mwi_solver_begin(mwi_job *job, mw_world *world) {
    mwi_solver *solver = world->solver;
    if (world->partition_is_stale && mwi_partition_contacts(job, world, &solver->partition) &&
        MWI_RESERVE(job, &solver->constraints,
                    (solver->partition.groups.count * MWI_CONTACT_DOUBLES + 1) * MWI_GROUP_SIZE) &&
        mwi_statics_reserve(job, world, &solver->statics) && clear_velocities(job, world)) {
        world->partition_is_stale = false;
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

typedef struct deflection_task {
    mw_world *world;
    atomic_bool was_deflected;
} deflection_task;

/* Finds the bodies that left their predicted path. Stopping short along it is no deflection. */
static void find_deflections(void *data, size_t begin, size_t end) {
    deflection_task *work = data;
    mw_world *world = work->world;
    const mwi_vec3 start = {0, 0, 0};
    const double fall = mwi_length(world->gravity) * world->substep * world->substep;

    /* In a crowd some limb always whips round, and its joints bring it back from an overlap. */
    const double jointed_leeway = MAX_DEFLECTION * mwi_coarseness(world) * mwi_coarseness(world);
    for (size_t i = begin; i < end; i++) {
        const size_t index = world->awake.items[i];
        mwi_rigid *body = &world->bodies[index];
        const mwi_velocity *move = &world->solver->velocities.items[index];
        const mwi_vec3 predicted = world->predictions[index].shift;
        const mwi_vec3 shift = mwi_scale(move->linear, world->substep);
        const mwi_vec3 off =
            mwi_add_scaled(shift, predicted, -mwi_segment_nearest(start, predicted, shift));
        const double leeway = body->joint_count > 0 ? jointed_leeway : MAX_DEFLECTION;
        const double allowed = body->deflection + leeway * body->shape->scale + fall;
        if (mwi_dot(off, off) > allowed * allowed) {
            body->deflection = mwi_length(off);
            work->was_deflected = true;
        }
    }
}

bool mwi_solver_solve(mw_world *world) {
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, accelerate_range, world);
    world->solver->has_deep_overlap =
        sweep(world, world->has_restitution ? MWI_PREPARE : MWI_PREPARE_AND_WARM_START, false);
    if (world->has_restitution) {
        repeat(world, MWI_RESTITUTION, mwi_min(affordable_passes(world), MAX_BOUNCES));
        sweep(world, MWI_WARM_START, false);
    }
    mwi_joints_prepare(world, world->solver->velocities.items);
    world->solver->has_converged = repeat(
        world, MWI_SOLVE, world->has_stepped ? affordable_passes(world) : first_passes(world));
    deflection_task work = {.world = world};
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, find_deflections, &work);
    return work.was_deflected;
}

static void advance_range(void *data, size_t begin, size_t end) {
    mw_world *world = data;
    const mwi_solver *solver = world->solver;
    const mwi_velocity none = {0};
    for (size_t i = begin; i < end; i++) {
        const size_t body = world->awake.items[i];
        mwi_body_advance(world, body, &solver->velocities.items[body],
                         solver->has_deep_overlap ? &solver->corrections.items[body] : &none);
    }
}

/* The direct solve runs on one thread, so a large scene has it less often. Iterations that seem to
 * have converged need it too, since a tall column starts to buckle very slowly. */
static size_t statics_wait(const mwi_solver *solver) {
    const size_t wait =
        mwi_min(solver->partition.contact_count / STATICS_BUDGET, LONGEST_STATICS_WAIT / 4);
    if (solver->is_lifting) {
        return wait / 8;
    }
    return solver->has_converged && !solver->has_deep_overlap ? LONGEST_STATICS_WAIT : wait;
}

static void help_stacks(mw_world *world) {
    mwi_solver *solver = world->solver;
    if (solver->substeps_since_statics++ >= statics_wait(solver) || !world->has_stepped) {
        solver->is_lifting = mwi_solve_statics(world);
        solver->substeps_since_statics = 0;
    }
}

void mwi_solver_finish(mw_world *world) {
    mwi_solver *solver = world->solver;
    sweep(world, MWI_STORE, false);
    mwi_joints_finish(world);
    if (solver->has_deep_overlap) {
        memset(solver->corrections.items, 0, world->count * sizeof(mwi_velocity));
    }
    help_stacks(world);
    if (solver->has_deep_overlap) {
        repeat(world, MWI_CORRECT_POSITIONS,
               mwi_max(affordable_passes(world) / 4, MIN_POSITION_PASSES));
        mwi_joints_project(world, solver->corrections.items);
    }
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, advance_range, world);
}

void mwi_solver_free(const mw_context *ctx, mwi_solver *solver) {
    if (solver == NULL) {
        return;
    }
    void *const blocks[] = {solver->partition.groups.items, solver->partition.scratch.items,
                            solver->partition.links.items,  solver->statics.supports.items,
                            solver->statics.bodies.items,   solver->statics.numbers.items,
                            solver->constraints.items,      solver->velocities.items,
                            solver->corrections.items,      solver};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
}
