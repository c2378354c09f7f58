/* A step, and the order of the phases in each of its substeps. */
#include "base/number.h"
#include "base/threads.h"
#include "physics/joints/joints.h"
#include "physics/solver/solver.h"

/* Bodies of a smaller scale need a higher rate, since the time to fall a given fraction of a body's
 * size goes with the square root of that size. */
#define REFERENCE_SCALE 0.5
#define MIN_SUBSTEP_RATE 120.0
#define MAX_SUBSTEP_RATE 3840.0

/* Past this many dynamic bodies, the rate falls so that a second costs the same, down to a share
 * of itself. */
#define FULL_RATE_BODIES 160.0
#define LEAST_RATE_SHARE (1.0 / 6)

#define SLEEP_CHECK_SECONDS 0.1

enum {
    MAX_SUBSTEPS = 1 << 24,
    MAX_ATTEMPTS = 3
};

static double rate_for(double scale) {
    return fmin(MWI_SUBSTEP_RATE * sqrt(fmax(REFERENCE_SCALE / scale, 1)), MAX_SUBSTEP_RATE);
}

/* A jointed body, such as a ragdoll's hand, moves with larger ones. So in a crowd its rate falls
 * twice over. */
static double default_rate(const mw_world *world) {
    double count = 0;
    double free_scale = HUGE_VAL;
    double jointed_scale = HUGE_VAL;
    for (const mwi_rigid *body = world->bodies; body < world->bodies + world->count; body++) {
        if (body->type == MW_BODY_DYNAMIC) {
            double *smallest = body->joint_count > 0 ? &jointed_scale : &free_scale;
            *smallest = mwi_lesser(body->shape->scale, *smallest);
            count++;
        }
    }
    const double share = fmax(FULL_RATE_BODIES / fmax(count, FULL_RATE_BODIES), LEAST_RATE_SHARE);
    return fmax(fmax(rate_for(free_scale), rate_for(jointed_scale) * share) * share,
                MIN_SUBSTEP_RATE);
}

unsigned mw_world_default_substeps(const mw_world *world, double seconds) {
    const double count = ceil(seconds * default_rate(world) - 1e-6);
    return (unsigned)fmin(fmax(count, 1), MAX_SUBSTEPS);
}

/* Bodies that wake have pairs of their own, and may wake others. */
static bool find_contacts(mwi_job *job, mw_world *world) {
    for (;;) {
        if (!mwi_update_lists(job, world)) {
            return false;
        }
        if (mwi_predict_motion(world) &&
            !(mwi_find_pairs(job, world) && mwi_update_lists(job, world))) {
            return false;
        }
        if (!mwi_update_manifolds(world)) {
            return true;
        }
        if (!mwi_wake_touched(job, world)) {
            return false;
        }
    }
}

/* An impact may send a body where no contacts were generated. The substep then starts again, with a
 * wider prediction. It also does when a joint breaks. */
static bool take_substep(mwi_job *job, mw_world *world) {
    for (size_t attempt = 1;; attempt++) {
        if (!find_contacts(job, world) || !mwi_solver_begin(job, world) ||
            !mwi_joints_begin(job, world)) {
            return false;
        }
        const bool was_deflected = mwi_solver_solve(world);
        if (!(mwi_joints_break(world) || was_deflected) || attempt == MAX_ATTEMPTS) {
            break;
        }
    }
    mwi_solver_finish(world);
    world->has_stepped = true;
    world->seconds_since_sleep += world->substep;
    if (!world->opts.sleep || world->seconds_since_sleep < SLEEP_CHECK_SECONDS) {
        return true;
    }
    world->seconds_since_sleep = 0;
    return mwi_fall_asleep(job, world);
}

static void set_animated_velocity(mw_world *world, size_t index, double seconds) {
    mwi_rigid *body = &world->bodies[index];
    const mwi_state *state = &world->states[index];
    const mwi_quat turn =
        mwi_quat_multiply(body->target_rotation, mwi_quat_conjugate(state->rotation));
    const bool turns = mwi_length((mwi_vec3){turn.x, turn.y, turn.z}) > 1e-15;
    body->velocity = mwi_scale(mwi_sub(body->target_center, state->center), 1 / seconds);
    body->spin = mwi_scale(mwi_quat_to_rotation_vector(turn), turns ? 1 / seconds : 0);
    const bool moves = turns || mwi_length(body->velocity) > 0;
    world->lists_are_stale |= moves != body->is_awake;
    body->is_awake = moves;
    world->predictions[index] = (mwi_prediction){.path_length = body->travelled};
}

static void snap_to_target(mw_world *world, size_t index) {
    world->states[index].center = world->bodies[index].target_center;
    world->states[index].rotation = world->bodies[index].target_rotation;
}

static void take_step(mwi_job *job, mw_world *world, double seconds, unsigned substeps) {
    world->substep = seconds / substeps;
    for (size_t i = 0; i < world->count; i++) {
        if (world->bodies[i].type == MW_BODY_ANIMATED) {
            set_animated_velocity(world, i, seconds);
        }
    }
    for (unsigned i = 0; i < substeps && take_substep(job, world); i++) {
        if (world->awake.count == 0) {
            break;
        }
    }
    for (size_t i = 1; i < world->count; i++) {
        const mwi_rigid *body = &world->bodies[i];
        if (body->type == MW_BODY_ANIMATED && mwi_ok(job)) {
            snap_to_target(world, i);
        }
        if (body->type == MW_BODY_ANIMATED || body->is_awake) {
            mwi_world_write_record(world, i);
        }
    }
    mwi_joints_write_records(world);
}

mw_status mw_world_step(mw_world *world, double seconds, unsigned substeps, mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    const unsigned count = substeps > 0 ? substeps : mw_world_default_substeps(world, seconds);
    if (seconds / count >= 1e-12 && seconds <= 1e6) {
        take_step(&job, world, seconds, count);
    } else {
        mwi_set_error(&job, MW_ERROR_ARGUMENT,
                      "a step of %s s cannot be taken: it must be at most 1e6 s, in substeps of "
                      "1e-12 s or more",
                      mwi_show(seconds).text);
    }
    return mwi_job_end(&job, err);
}
