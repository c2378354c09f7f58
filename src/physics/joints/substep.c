/* The joints' part in a substep. Articulations share no dynamic body, so threads share them out. */
#include "base/threads.h"
#include "physics/joints/equations.h"

#include <stdatomic.h>

#define CONVERGED_SPEED 1e-6 /* metres or radians a second */

/* Where a body turns by more than this in a substep, the rows are aimed again at the solution. */
#define FAST_TURN 0.05

/* Aiming follows no more of a turn than this, beyond which its series would do harm. */
#define MAX_AIMED_TURN 0.5

/* A substep's corrections may add this share to the kinetic energy, and that of moving at this many
 * scales a second. */
#define MAX_ENERGY_GAIN 0.002
#define CREEP_SPEED 0.1

enum {
    CACHE_LINE = 64,
    JOINT_GRAIN = 64
};

typedef struct joint_task joint_task;
typedef bool phase(const joint_task *work, mwi_articulation *chain);

struct joint_task {
    const mw_world *world;
    mwi_velocity *velocities;
    phase *run;
    atomic_bool outcome;
};

static void run_range(void *data, size_t begin, size_t end) {
    joint_task *work = data;
    bool outcome = false;
    for (size_t i = begin; i < end; i++) {
        mwi_articulation *chain = &work->world->joints->solver->articulations[i];
        if (work->world->bodies[chain->links[1].body].is_awake) {
            outcome |= work->run(work, chain);
        }
    }
    if (outcome) {
        work->outcome = true;
    }
}

/* True if the phase was true for any articulation that is awake. */
static bool run_phase(const mw_world *world, phase *run, mwi_velocity *velocities) {
    const mwi_joint_solver *solver = world->joints != NULL ? world->joints->solver : NULL;
    if (solver == NULL || solver->count == 0) {
        return false;
    }
    joint_task work = {.world = world, .velocities = velocities, .run = run};
    const size_t mean_size = solver->block_count / solver->count;
    mwi_parallel_for(world->ctx, solver->count, 1 + JOINT_GRAIN / mean_size, run_range, &work);
    return work.outcome;
}

void mwi_set_added_inertia(mw_world *world, size_t index, double added) {
    mwi_rigid *body = &world->bodies[index];
    mwi_state *state = &world->states[index];
    if (added > 0 || body->added_inertia > 0) {
        mwi_tensor inertia = mwi_tensor_scale(&body->shape->inertia, 1 / state->inverse_mass);
        inertia.xx += added;
        inertia.yy += added;
        inertia.zz += added;
        const mwi_tensor inverse = mwi_tensor_invert(&inertia);
        state->inverse_inertia = mwi_tensor_rotate(&inverse, state->rotation);
        body->added_inertia = added;
    }
}

/* A light link in a taut chain would vibrate faster than a substep can follow, and the chain would
 * burst. So the part of the geometric stiffness that its own inertia cannot bear is integrated
 * implicitly, which comes to adding inertia (Andrews and others, "Geometric stiffness for real-time
 * constrained multibody dynamics", 2017). Contacts must see the same inertia as joints, or the
 * iterations between the two diverge. */
static void add_inertia(mw_world *world, mwi_articulation *chain) {
    const bool needs_any = world->substep * world->substep * chain->vibration > 1;
    if (!needs_any && !chain->has_added_inertia) {
        return;
    }
    chain->has_added_inertia = needs_any;
    for (const mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        const double lacking =
            world->substep * world->substep * link->stiffness - link->least_inertia;
        mwi_set_added_inertia(world, link->body, needs_any ? mwi_greater(lacking, 0) : 0);
    }
}

bool mwi_joints_begin(mwi_job *job, mw_world *world) {
    mwi_joints *joints = world->joints;
    if (joints == NULL) {
        return true;
    }
    if (joints->order_is_stale) {
        mwi_joint_solver_free(world->ctx, joints->solver);
        joints->solver = mwi_joint_solver_create(job, world);
        joints->order_is_stale = joints->solver == NULL;
    }
    for (size_t i = 0; joints->solver != NULL && i < joints->solver->count; i++) {
        mwi_articulation *chain = &joints->solver->articulations[i];
        if (world->bodies[chain->links[1].body].is_awake) {
            add_inertia(world, chain);
        }
    }
    return mwi_ok(job);
}

/* True if they differ from those that the links had. */
static bool load_velocities(const mwi_articulation *chain, const mwi_velocity *velocities) {
    bool differ = false;
    for (mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        const mwi_velocity *given = &velocities[link->body];
        const mwi_spatial velocity = {.linear = given->linear, .angular = given->angular};
        differ = differ || !mwi_all_equal(velocity.values, link->velocity.values, 6);
        link->velocity = velocity;
    }
    return differ;
}

static void store_velocities(const mwi_articulation *chain, mwi_velocity *velocities) {
    for (const mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        velocities[link->body].linear = link->velocity.linear;
        velocities[link->body].angular = link->velocity.angular;
        velocities[link->body].load = 1;
    }
}

/* Added inertia brings no momentum with it. */
static void load_inertia(const mw_world *world, mwi_link *link) {
    const mwi_rigid *body = &world->bodies[link->body];
    link->inverse_mass = world->states[link->body].inverse_mass;
    link->inverse_inertia = world->states[link->body].inverse_inertia;
    if (body->added_inertia > 0) {
        link->velocity.angular = mwi_add_scaled(
            link->velocity.angular, mwi_tensor_apply(&link->inverse_inertia, body->spin),
            -body->added_inertia);
    }
}

static void set_friction_mass(mwi_block *block) {
    const mwi_tensor *a = &block->links[0]->inverse_inertia;
    const mwi_tensor *b = &block->links[1]->inverse_inertia;
    block->friction_mass = mwi_tensor_invert(&(mwi_tensor){
        a->xx + b->xx, a->yy + b->yy, a->zz + b->zz, a->xy + b->xy, a->xz + b->xz, a->yz + b->yz});
}

static mwi_vec3 aimed_spin(mwi_vec3 spin, double seconds) {
    const double squared = mwi_dot(spin, spin) * seconds * seconds;
    return squared > MAX_AIMED_TURN * MAX_AIMED_TURN
               ? mwi_scale(spin, MAX_AIMED_TURN / sqrt(squared))
               : spin;
}

/* At first, all that is known is the last substep's velocities. */
static void aim(const mw_world *world, const mwi_articulation *chain, bool is_solved,
                double share) {
    for (mwi_block *block = chain->blocks; block < chain->blocks + chain->block_count; block++) {
        mwi_spatial velocities[2];
        for (size_t side = 0; side < 2; side++) {
            const mwi_rigid *body = &world->bodies[block->joint->bodies[side]];
            velocities[side] = (mwi_spatial){.linear = body->velocity, .angular = body->spin};
            if (body->type == MW_BODY_DYNAMIC) {
                velocities[side] = is_solved ? block->links[side]->velocity : velocities[side];
                velocities[side].angular = aimed_spin(velocities[side].angular, world->substep);
            }
        }
        mwi_block_aim(block, velocities, world->substep, share);
    }
}

static bool turns_fast(const mw_world *world, const mwi_articulation *chain) {
    const double most = FAST_TURN * FAST_TURN / (world->substep * world->substep);
    for (const mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        if (mwi_dot(link->velocity.angular, link->velocity.angular) > most) {
            return true;
        }
    }
    return false;
}

/* Twice the kinetic energy of a kilogram of the body. */
static double energy_of(const mw_world *world, size_t body, mwi_vec3 velocity, mwi_vec3 spin) {
    const mwi_vec3 own = mwi_quat_rotate_back(world->states[body].rotation, spin);
    return mwi_dot(velocity, velocity) +
           mwi_dot(own, mwi_tensor_apply(&world->bodies[body].shape->inertia, own));
}

/* Making up for drift and curvature should take almost no energy. In a jammed loop or a cracking
 * whip it can take any amount, and is then put off. */
static double affordable_share(const joint_task *work, const mwi_articulation *chain) {
    const mw_world *world = work->world;
    double gain = 0;
    double allowed = 0;
    for (const mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        const mwi_velocity *given = &work->velocities[link->body];
        const double before = energy_of(world, link->body, given->linear, given->angular);
        const double after =
            energy_of(world, link->body, link->velocity.linear, link->velocity.angular);
        const double creep = CREEP_SPEED * world->bodies[link->body].shape->scale;
        gain += (after - before) / link->inverse_mass;
        allowed += (MAX_ENERGY_GAIN * before + creep * creep) / link->inverse_mass;
    }
    return gain > allowed ? allowed / gain : 1;
}

/* A crowd's joints do not stay in the cache from one substep to the next. */
static void prefetch_block(const mwi_block *block) {
    for (size_t offset = 0; offset < sizeof *block->joint; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)block->joint + offset);
    }
}

static bool prepare(const joint_task *work, mwi_articulation *chain) {
    const mw_world *world = work->world;
    load_velocities(chain, work->velocities);
    for (size_t i = 0; i < chain->block_count; i++) {
        prefetch_block(&chain->blocks[mwi_min(i + 1, chain->block_count - 1)]);
        mwi_block_make_rows(world, &chain->blocks[i], chain->has_loops);
    }
    for (size_t i = 1; i < chain->link_count; i++) {
        load_inertia(world, &chain->links[i]);
    }
    for (size_t i = 0; i < chain->block_count; i++) {
        if (chain->blocks[i].most_friction > 0) {
            set_friction_mass(&chain->blocks[i]);
        }
    }
    aim(world, chain, false, 1);
    mwi_articulation_warm_start(chain);
    mwi_articulation_factor(chain);
    double change = mwi_articulation_solve(chain);
    const bool is_fast = turns_fast(world, chain);
    if (is_fast) {
        aim(world, chain, true, 1);
        change = mwi_articulation_solve(chain);
    }
    const double share = is_fast || chain->has_loops ? affordable_share(work, chain) : 1;
    if (share < 1) {
        aim(world, chain, false, share);
        mwi_articulation_reset_limits(chain);
        change = mwi_articulation_solve(chain);
    }
    chain->has_converged = change < CONVERGED_SPEED;
    store_velocities(chain, work->velocities);
    return false;
}

void mwi_joints_prepare(mw_world *world, mwi_velocity *velocities) {
    run_phase(world, prepare, velocities);
}

static bool solve(const joint_task *work, mwi_articulation *chain) {
    if (load_velocities(chain, work->velocities) || !chain->has_converged) {
        chain->has_converged = mwi_articulation_solve(chain) < CONVERGED_SPEED;
        store_velocities(chain, work->velocities);
    }
    return !chain->has_converged;
}

bool mwi_joints_solve(mw_world *world, mwi_velocity *velocities) {
    return run_phase(world, solve, velocities);
}

static bool project(const joint_task *work, mwi_articulation *chain) {
    for (size_t i = 1; i < chain->link_count; i++) {
        chain->links[i].velocity = (mwi_spatial){0};
    }
    if (load_velocities(chain, work->velocities)) {
        mwi_articulation_project(chain);
        store_velocities(chain, work->velocities);
    }
    return false;
}

void mwi_joints_project(mw_world *world, mwi_velocity *corrections) {
    run_phase(world, project, corrections);
}

/* The force and the torque about the pivot on the second body. */
static mwi_spatial load_of(const mwi_block *block, double rate) {
    mwi_spatial load = {.angular = mwi_scale(block->friction_impulse, rate)};
    for (const mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
        if (row->is_linear) {
            load.linear = mwi_add_scaled(load.linear, row->jacobian[1].linear, row->impulse * rate);
        } else {
            load.angular =
                mwi_add_scaled(load.angular, row->jacobian[1].angular, row->impulse * rate);
        }
    }
    return load;
}

static bool mark_overloaded(const joint_task *work, mwi_articulation *chain) {
    bool any = false;
    for (mwi_block *block = chain->blocks; block < chain->blocks + chain->block_count; block++) {
        const mwi_spatial load = load_of(block, 1 / work->world->substep);
        block->is_overloaded = mwi_length(load.linear) > block->joint->break_force ||
                               mwi_length(load.angular) > block->joint->break_torque;
        any |= block->is_overloaded;
    }
    return any;
}

bool mwi_joints_break(mw_world *world) {
    if (world->joints == NULL || !world->joints->can_break ||
        !run_phase(world, mark_overloaded, NULL)) {
        return false;
    }
    const mwi_joint_solver *solver = world->joints->solver;
    for (const mwi_block *block = solver->blocks; block < solver->blocks + solver->block_count;
         block++) {
        if (block->is_overloaded) {
            mwi_joint_break(world, block->joint);
        }
    }
    return true;
}

static void keep_forces(const mwi_block *block, double rate) {
    mwi_joint *joint = block->joint;
    const mwi_spatial load = load_of(block, rate);
    joint->force = load.linear;
    joint->torque = load.angular;
    joint->friction_torque = mwi_scale(block->friction_impulse, rate);
    joint->position = block->position;
    joint->held_rows = 0;
    memset(joint->row_forces, 0, sizeof joint->row_forces);
    for (const mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
        const bool is_within = row->impulse > row->least && row->impulse < row->most;
        joint->row_forces[row->kind] = row->impulse * rate;
        joint->held_rows |= (unsigned)(is_within && row->kind != MWI_ROW_FRICTION) << row->kind;
    }

    /* A motor honours the limits itself, and holding both would set two speeds at once. */
    if ((joint->held_rows & 1U << MWI_ROW_MOTOR) != 0) {
        joint->held_rows = 1U << MWI_ROW_MOTOR;
    }
}

static bool finish(const joint_task *work, mwi_articulation *chain) {
    for (size_t i = 0; i < chain->block_count; i++) {
        keep_forces(&chain->blocks[i], 1 / work->world->substep);
    }
    mwi_articulation_find_stiffness(chain);
    return false;
}

void mwi_joints_finish(mw_world *world) {
    run_phase(world, finish, NULL);
}
