/* Predicting and integrating the motion of bodies. */
#include "base/threads.h"
#include "math/bounds.h"
#include "physics/world.h"

#define MAX_STEP_ANGLE 0.25 /* radians; larger rotations are subdivided */

/* A body is at rest below these. Its speed must also be under a fraction of its scale a second. */
#define RESTING_SPEED 0.01
#define RESTING_FRACTION 0.05
#define RESTING_SPIN 0.02

enum {
    MAX_SUBDIVISIONS = 64,
    MAX_REFINEMENTS = 24
};

static double turning_reach(const mwi_rigid *body, mwi_vec3 spin, double seconds) {
    return mwi_lesser(mwi_length(spin) * seconds, 2) * body->shape->reach;
}

/* The swept AABB of the body over the given number of substeps, at its current velocity. */
mw_bounds mwi_body_bounds(const mw_world *world, size_t body, double substeps) {
    const mw_shape *shape = world->bodies[body].shape;
    const mwi_prediction *prediction = &world->predictions[body];
    mwi_vec3 axes[3];
    mwi_quat_to_axes(world->states[body].rotation, axes);
    mwi_vec3 middle = world->states[body].center;
    mwi_vec3 half = shape->half_size;
    if (shape->reach > 0) {
        const double sizes[3] = {half.x, half.y, half.z};
        middle = mwi_add(middle, mwi_quat_rotate(world->states[body].rotation, shape->box_center));
        half = (mwi_vec3){0, 0, 0};
        for (size_t k = 0; k < 3; k++) {
            const mwi_vec3 axis = {fabs(axes[k].x), fabs(axes[k].y), fabs(axes[k].z)};
            half = mwi_add_scaled(half, axis, sizes[k]);
        }
    }
    mw_bounds box;
    mwi_vec3_store(box.low, mwi_sub(middle, half));
    mwi_vec3_store(box.high, mwi_add(middle, half));
    mwi_bounds_sweep(&box, mwi_scale(prediction->shift, substeps));
    const bool is_dynamic = world->bodies[body].type == MW_BODY_DYNAMIC;
    const double turning =
        mwi_lesser(prediction->padding * substeps, prediction->padding + shape->reach);
    mwi_bounds_grow(&box, turning + (is_dynamic ? mwi_margin(world, shape->scale) : 0));
    return box;
}

typedef struct predict_task {
    mw_world *world;
    atomic_bool may_leave;
} predict_task;

static void predict_range(void *data, size_t begin, size_t end) {
    predict_task *work = data;
    mw_world *world = work->world;
    bool may_leave = false;
    for (size_t i = begin; i < end; i++) {
        const size_t index = world->awake.items[i];
        mwi_rigid *body = &world->bodies[index];
        mwi_prediction *prediction = &world->predictions[index];
        prediction->shift = mwi_scale(body->velocity, world->substep);
        prediction->padding = turning_reach(body, body->spin, world->substep) + body->deflection;
        prediction->path_length =
            body->travelled + mwi_length(prediction->shift) + prediction->padding;
        if (prediction->path_length >= body->inside_until) {
            const mw_bounds box = mwi_body_bounds(world, index, 1);
            const double room = mwi_bounds_clearance(&world->fat_bounds[index], &box);
            body->inside_until = body->travelled + room;
            may_leave |= room < 0;
        }
    }
    if (may_leave) {
        work->may_leave = true;
    }
}

bool mwi_predict_motion(mw_world *world) {
    predict_task work = {world, world->paired_count < world->count};
    mwi_parallel_for(world->ctx, world->awake.count, MWI_BODY_GRAIN, predict_range, &work);
    return work.may_leave;
}

/* tan(x) ÷ x from x², to the last bit for x up to MAX_STEP_ANGLE ÷ 2. The C library's last bit
 * depends on the processor. */
static double tangent_ratio(double squared) {
    static const double terms[] = {
        929569.0 / 638512875, 21844.0 / 6081075, 1382.0 / 155925, 62.0 / 2835,
        17.0 / 315,           2.0 / 15,          1.0 / 3,         1};
    double sum = 0;
    for (size_t i = 0; i < MWI_COUNT(terms); i++) {
        sum = sum * squared + terms[i];
    }
    return sum;
}

/* The angular velocity halfway through a torque-free rotation, in the body's frame: ω̄ = ω - t I⁻¹
 * (ω̄ × I ω̄). The triangle inequality between a solid's moments of inertia makes this converge,
 * however thin it is. */
static mwi_vec3 spin_at_midpoint(const mw_shape *shape, mwi_vec3 spin, double half_time) {
    mwi_vec3 middle = spin;
    for (size_t i = 0; i < MAX_REFINEMENTS && !shape->is_isotropic; i++) {
        const mwi_vec3 torque = mwi_cross(middle, mwi_tensor_apply(&shape->inertia, middle));
        const mwi_vec3 next =
            mwi_add_scaled(spin, mwi_tensor_apply(&shape->inverse_inertia, torque), -half_time);
        const mwi_vec3 change = mwi_sub(next, middle);
        middle = next;
        if (mwi_dot(change, change) <= 1e-24 * mwi_dot(spin, spin)) {
            break;
        }
    }
    return middle;
}

/* The implicit midpoint rule with a Cayley rotation conserves both angular momentum and energy. Its
 * time step is scaled by tan(x) ÷ x, which makes a steady rotation the exact exponential. `spin` is
 * in the body's frame. */
static void turn(const mwi_rigid *body, double seconds, mwi_quat *rotation, mwi_vec3 *spin) {
    const double angle = mwi_length(*spin) * seconds;
    const double pieces =
        angle < MAX_STEP_ANGLE ? 1 : fmin(ceil(angle / MAX_STEP_ANGLE), MAX_SUBDIVISIONS);
    const double half_time = seconds / mwi_greater(pieces, angle / MAX_STEP_ANGLE) / 2;
    for (size_t i = 0; i < (size_t)pieces; i++) {
        const double time =
            half_time * tangent_ratio(mwi_dot(*spin, *spin) * half_time * half_time);
        const mwi_vec3 middle =
            body->type == MW_BODY_DYNAMIC ? spin_at_midpoint(body->shape, *spin, time) : *spin;
        const mwi_vec3 axis = mwi_scale(middle, time);
        const mwi_quat turned = mwi_quat_multiply(*rotation, (mwi_quat){axis.x, axis.y, axis.z, 1});
        *rotation = mwi_quat_scale(turned, 1 / mwi_quat_length(turned));
        *spin = mwi_sub(mwi_scale(middle, 2), *spin);
    }
}

static void advance_rotation(mwi_rigid *body, mwi_state *state, double h, mwi_vec3 correction) {
    mwi_vec3 spin = mwi_quat_rotate_back(state->rotation, body->spin);
    turn(body, h, &state->rotation, &spin);
    if (mwi_dot(correction, correction) > 0) {
        const mwi_vec3 axis = mwi_scale(correction, h / 2);
        state->rotation = mwi_quat_unit(
            mwi_quat_multiply((mwi_quat){axis.x, axis.y, axis.z, 1}, state->rotation));
    }
    if (body->type == MW_BODY_DYNAMIC && !body->shape->is_isotropic) {
        const mwi_tensor turned = mwi_tensor_rotate(&body->shape->inverse_inertia, state->rotation);
        state->inverse_inertia = mwi_tensor_scale(&turned, state->inverse_mass);
        body->spin = mwi_quat_rotate(state->rotation, spin);
    }
}

/* In free flight a body moves at the mean of its old and new velocity, so a throw is an exact
 * parabola. */
void mwi_body_advance(mw_world *world, size_t body, const mwi_velocity *velocity,
                      const mwi_velocity *correction) {
    mwi_rigid *rigid = &world->bodies[body];
    mwi_state *state = &world->states[body];
    const double h = world->substep;
    rigid->velocity = velocity->linear;
    rigid->spin = velocity->angular;
    rigid->deflection = 0;

    const double lag = rigid->type == MW_BODY_DYNAMIC && velocity->load == 0 ? h / 2 : 0;
    const mwi_vec3 pace =
        mwi_add_scaled(mwi_add(rigid->velocity, correction->linear), world->gravity, -lag);
    state->center = mwi_add_scaled(state->center, pace, h);
    const double speed = mwi_length(pace);
    rigid->travelled +=
        speed * h + turning_reach(rigid, mwi_add(rigid->spin, correction->angular), h);
    advance_rotation(rigid, state, h, correction->angular);

    const bool is_at_rest =
        speed < mwi_lesser(RESTING_SPEED, RESTING_FRACTION * rigid->shape->scale) &&
        mwi_dot(rigid->spin, rigid->spin) < RESTING_SPIN * RESTING_SPIN;
    rigid->seconds_at_rest = is_at_rest ? rigid->seconds_at_rest + h : 0;
}
