/* Adding joints to a world, breaking them, and reading them. */
#include "base/threads.h"
#include "physics/joints/equations.h"

#define MAX_MAGNITUDE 1e15
#define NARROWEST_CONE 1e-3 /* radians */

void mw_joint_opts_init(mw_joint_opts *opts, size_t size) {
    const mw_joint_opts defaults = {.body = MW_NONE,
                                    .to = MW_NONE,
                                    .limits = {-HUGE_VAL, HUGE_VAL},
                                    .cone = {HUGE_VAL, HUGE_VAL},
                                    .turned = {0, 0, 0, 1},
                                    .break_force = HUGE_VAL,
                                    .break_torque = HUGE_VAL};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool is_moderate(const double *values, size_t count) {
    bool moderate = true;
    for (size_t i = 0; i < count; i++) {
        moderate &= fabs(values[i]) <= MAX_MAGNITUDE;
    }
    return moderate;
}

static bool has_limits(const mw_joint_opts *opts) {
    return opts->limits[0] > -HUGE_VAL || opts->limits[1] < HUGE_VAL;
}

static bool has_cone(const mw_joint_opts *opts) {
    return opts->cone[0] < HUGE_VAL || opts->cone[1] < HUGE_VAL;
}

static bool has_coordinate(mw_joint_type type) {
    return type != MW_JOINT_FIXED && type != MW_JOINT_BALL;
}

static mwi_vec3 axis_of(const mw_joint_opts *opts) {
    return mwi_unit_or(mwi_vec3_load(opts->axis), (mwi_vec3){1, 0, 0});
}

static bool is_across_axis(const mw_joint_opts *opts) {
    return mwi_length(mwi_cross(axis_of(opts), mwi_unit(mwi_vec3_load(opts->normal)))) > 1e-6;
}

static mwi_joint_fault find_geometry_fault(const mw_joint_opts *opts) {
    const char *const keys[] = {"at", "to_at", "axis", "normal"};
    const double *const vectors[] = {opts->at, opts->to_at, opts->axis, opts->normal};
    for (size_t i = 0; i < MWI_COUNT(keys); i++) {
        if (!is_moderate(vectors[i], 3)) {
            return (mwi_joint_fault){keys[i], "must be three numbers within 1e15 of 0"};
        }
    }
    const bool needs_axis = opts->type == MW_JOINT_HINGE || opts->type == MW_JOINT_SLIDER ||
                            (opts->type == MW_JOINT_BALL && (has_limits(opts) || has_cone(opts)));
    if (needs_axis && !(mwi_length(mwi_vec3_load(opts->axis)) > 1e-100)) {
        return (mwi_joint_fault){"axis", "is missing or has no length, and this joint needs one"};
    }
    if (!mwi_quat_is_rotation(mwi_quat_load(opts->turned))) {
        return (mwi_joint_fault){"turned", "is zero, or not finite"};
    }
    return (mwi_joint_fault){0};
}

static mwi_joint_fault find_limit_fault(const mw_joint_opts *opts) {
    if (!(opts->limits[0] <= opts->limits[1])) {
        return (mwi_joint_fault){"limits", "are crossed: the least must come first"};
    }
    if (opts->limits[0] > MAX_MAGNITUDE || opts->limits[1] < -MAX_MAGNITUDE) {
        return (mwi_joint_fault){"limits", "allow nothing within 1e15 of 0"};
    }
    if (opts->type == MW_JOINT_FIXED && has_limits(opts)) {
        return (mwi_joint_fault){"limits", "mean nothing to a fixed joint"};
    }
    if (opts->type == MW_JOINT_DISTANCE && opts->limits[1] <= 0) {
        return (mwi_joint_fault){"limits", "must allow a length above 0; or use a ball joint"};
    }
    if (!(opts->cone[0] >= 0 && opts->cone[1] >= 0)) {
        return (mwi_joint_fault){"cone", "must be from 0 up"};
    }
    if (has_cone(opts) && opts->type != MW_JOINT_BALL) {
        return (mwi_joint_fault){"cone", "is only for a ball joint"};
    }
    if (opts->cone[0] != opts->cone[1] && !is_across_axis(opts)) {
        return (mwi_joint_fault){"normal", "must point across the axis, for a cone of two angles"};
    }
    return (mwi_joint_fault){0};
}

static mwi_joint_fault find_motor_fault(mw_joint_type type, double speed, double force) {
    if (!is_moderate(&speed, 1) || !(force >= 0)) {
        return (mwi_joint_fault){"motor", "needs a speed within 1e15 of 0, and a force from 0 up"};
    }
    if (force > 0 && !has_coordinate(type)) {
        return (mwi_joint_fault){"motor", "is only for a hinge, a slider or a distance joint"};
    }
    return (mwi_joint_fault){0};
}

static mwi_joint_fault find_strength_fault(const mw_joint_opts *opts) {
    if (!(opts->friction >= 0 && opts->friction < HUGE_VAL)) {
        return (mwi_joint_fault){"friction", "must be from 0 up"};
    }
    if (!(opts->break_force > 0 && opts->break_torque > 0)) {
        return (mwi_joint_fault){opts->break_force > 0 ? "break_torque" : "break_force",
                                 "must be above 0"};
    }
    return find_motor_fault(opts->type, opts->motor_speed, opts->motor_force);
}

mwi_joint_fault mwi_joint_find_fault(const mw_joint_opts *opts) {
    if ((unsigned)opts->type > MW_JOINT_DISTANCE) {
        return (mwi_joint_fault){"type", "is not a type of joint"};
    }
    mwi_joint_fault fault = find_geometry_fault(opts);
    fault = fault.key != NULL ? fault : find_limit_fault(opts);
    return fault.key != NULL ? fault : find_strength_fault(opts);
}

static bool refuse_fault(mwi_job *job, mwi_joint_fault fault) {
    return fault.key == NULL ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the joint's %s %s", fault.key, fault.cause);
}

static bool check_joint(mwi_job *job, const mw_world *world, const mw_joint_opts *opts) {
    const size_t count = mw_world_body_count(world);
    if (opts->body >= count || (opts->to >= count && opts->to != MW_NONE)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no body %u to join",
                        opts->body >= count ? opts->body : opts->to);
    }
    if (opts->body == opts->to) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "body %u cannot be joined to itself", opts->body);
    }
    const size_t joints = mw_world_joint_count(world);
    if (joints >= job->ctx->opts.max_objects || joints >= MW_NONE / 16) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the world has %zu joints, which is the limit",
                        joints);
    }
    return refuse_fault(job, mwi_joint_find_fault(opts));
}

static mwi_quat frame_of(const mw_joint_opts *opts) {
    const mwi_vec3 axis = axis_of(opts);
    const mwi_vec3 normal =
        is_across_axis(opts) ? mwi_unit(mwi_vec3_load(opts->normal)) : mwi_perpendicular(axis);
    const mwi_vec3 third = mwi_unit(mwi_cross(axis, normal));
    return mwi_quat_from_axes((mwi_vec3[]){axis, mwi_cross(third, axis), third});
}

static mwi_joint make_joint(const mw_world *world, const mw_joint_opts *opts) {
    mwi_joint joint = {.type = opts->type,
                       .bodies = {opts->to + 1, opts->body + 1},
                       .limits = {opts->limits[0], opts->limits[1]},
                       .cone = {mwi_clamp(opts->cone[0], NARROWEST_CONE, MWI_PI),
                                mwi_clamp(opts->cone[1], NARROWEST_CONE, MWI_PI)},
                       .motor_speed = opts->motor_speed,
                       .motor_force = opts->motor_force,
                       .friction = opts->friction,
                       .break_force = opts->break_force,
                       .break_torque = opts->break_torque,
                       .collide = opts->collide || opts->to == MW_NONE,
                       .held_rows = 1U << MWI_ROW_MOTOR};
    const bool may_turn = opts->type == MW_JOINT_HINGE || opts->type == MW_JOINT_BALL;
    const mwi_quat turned =
        may_turn ? mwi_quat_unit(mwi_quat_load(opts->turned)) : (mwi_quat){0, 0, 0, 1};
    const mwi_quat frames[] = {frame_of(opts), mwi_quat_multiply(turned, frame_of(opts))};
    const double *const points[] = {opts->type == MW_JOINT_DISTANCE ? opts->to_at : opts->at,
                                    opts->at};
    for (size_t side = 0; side < 2; side++) {
        const mwi_state *state = &world->states[joint.bodies[side]];
        joint.anchors[side] = mwi_quat_rotate_back(
            state->rotation, mwi_sub(mwi_vec3_load(points[side]), state->center));
        joint.frames[side] = mwi_quat_multiply(mwi_quat_conjugate(state->rotation), frames[side]);
    }
    joint.position = mwi_joint_position(world, &joint);
    if (opts->type == MW_JOINT_DISTANCE && !has_limits(opts) && opts->motor_force == 0) {
        joint.limits[0] = joint.limits[1] = joint.position;
    } else if (opts->type == MW_JOINT_DISTANCE && joint.limits[0] <= 0) {
        joint.limits[0] = opts->motor_force > 0 ? 0 : -HUGE_VAL;
    }

    /* A rod of no length has no direction, and is a ball joint. */
    if (opts->type == MW_JOINT_DISTANCE && joint.limits[1] == 0) {
        joint.type = MW_JOINT_BALL;
        joint.limits[0] = -HUGE_VAL;
        joint.limits[1] = HUGE_VAL;
        joint.friction = 0;
    }
    return joint;
}

static void write_record(const mw_world *world, size_t index) {
    const mwi_joint *joint = &world->joints->list.items[index];
    mw_joint *record = &world->joints->records.items[index];
    const mwi_vec3 none = {0, 0, 0};
    record->broken = joint->is_broken;
    if (joint->type == record->type && !joint->is_broken) {
        record->position = mwi_joint_position(world, joint);
    }
    mwi_vec3_store(record->force, joint->is_broken ? none : joint->force);
    mwi_vec3_store(record->torque, joint->is_broken ? none : joint->torque);
}

static void write_range(void *world, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        write_record(world, i);
    }
}

void mwi_joints_write_records(mw_world *world) {
    mwi_parallel_for(world->ctx, mw_world_joint_count(world), MWI_BODY_GRAIN, write_range, world);
}

static void wake_bodies(mw_world *world, const mwi_joint *joint) {
    for (size_t side = 0; side < 2; side++) {
        mwi_wake_island(world, joint->bodies[side]);
        world->bodies[joint->bodies[side]].seconds_at_rest = 0;
    }
}

static void add_joint(mwi_job *job, mw_world *world, const mw_joint_opts *opts) {
    if (world->joints == NULL) {
        world->joints = mwi_alloc_zeroed(job, 1, sizeof *world->joints);
    }
    mwi_joints *joints = world->joints;
    if (joints == NULL) {
        return;
    }
    const mwi_joint joint = make_joint(world, opts);
    joints->order_is_stale = true;
    if (!MWI_RESERVE(job, &joints->list, 1) || !MWI_RESERVE(job, &joints->records, 1) ||
        (!joint.collide && !mwi_forbid_collision(job, world, joint.bodies))) {
        return;
    }
    joints->list.items[joints->list.count++] = joint;
    joints->records.items[joints->records.count++] =
        (mw_joint){.type = opts->type, .body = opts->body, .to = opts->to};
    joints->can_break |= joint.break_force < HUGE_VAL || joint.break_torque < HUGE_VAL;
    world->bodies[joint.bodies[0]].joint_count++;
    world->bodies[joint.bodies[1]].joint_count++;
    world->lists_are_stale = true;
    write_record(world, joints->list.count - 1);
    wake_bodies(world, &joint);
}

mw_index mw_world_add_joint(mw_world *world, const mw_joint_opts *opts, mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    mw_joint_opts own;
    mw_joint_opts_init(&own, sizeof own);
    if (mwi_opts_read(&job, &own, opts) && check_joint(&job, world, &own)) {
        add_joint(&job, world, &own);
    }
    return mwi_job_end(&job, err) == MW_OK ? (mw_index)mw_world_joint_count(world) - 1 : MW_NONE;
}

void mwi_joint_break(mw_world *world, mwi_joint *joint) {
    joint->is_broken = true;
    world->joints->order_is_stale = true;
    for (size_t side = 0; side < 2; side++) {
        world->bodies[joint->bodies[side]].joint_count--;
        mwi_set_added_inertia(world, joint->bodies[side], 0);
    }
    if (!joint->collide) {
        mwi_allow_collision(world, joint->bodies);
    }
}

mw_status mw_world_set_motor(mw_world *world, mw_index joint, double speed, double force,
                             mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    const mw_joint *record = mw_world_joint(world, joint);
    if (record == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no joint %u", joint);
    } else if (refuse_fault(&job, find_motor_fault(record->type, speed, force))) {
        mwi_joint *found = &world->joints->list.items[joint];
        found->motor_speed = speed;
        found->motor_force = force;
        found->held_rows = force > 0 ? 1U << MWI_ROW_MOTOR : found->held_rows;
        wake_bodies(world, found);
    }
    return mwi_job_end(&job, err);
}

size_t mw_world_joint_count(const mw_world *world) {
    return world->joints != NULL ? world->joints->list.count : 0;
}

const mw_joint *mw_world_joint(const mw_world *world, mw_index joint) {
    return joint < mw_world_joint_count(world) ? &world->joints->records.items[joint] : NULL;
}

void mwi_joints_free(const mw_context *ctx, mwi_joints *joints) {
    if (joints != NULL) {
        mwi_joint_solver_free(ctx, joints->solver);
        mwi_free(ctx, joints->list.items);
        mwi_free(ctx, joints->records.items);
        mwi_free(ctx, joints);
    }
}
