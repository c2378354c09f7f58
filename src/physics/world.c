/* Making a world and its bodies, and reading them. */
#include "physics/world.h"

#include "base/checks.h"

#include "math/bounds.h"
#include "physics/joints/joints.h"
#include "physics/solver/solver.h"

#define SETTLED_SPEED 0.02
#define SETTLED_SPIN 0.05

/* Beyond these, products of masses and speeds could overflow. */
#define MAX_MAGNITUDE 1e15
#define MIN_MASS 1e-40

void mw_world_opts_init(mw_world_opts *opts, size_t size) {
    const mw_world_opts defaults = {
        .gravity = {0, -9.81, 0}, .ground = true, .ground_friction = 0.5, .sleep = true};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

void mw_body_opts_init(mw_body_opts *opts, size_t size) {
    const mw_body_opts defaults = {
        .rotation = {0, 0, 0, 1}, .density = 1000, .friction = 0.5, .rolling_friction = 0.01};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_vector(mwi_job *job, const char *what, const double values[3]) {
    return mwi_check_ranges(job, what, values, 3, -MAX_MAGNITUDE, MAX_MAGNITUDE);
}

static bool check_surface(mwi_job *job, double friction, double rolling, double restitution) {
    return mwi_check_range(job, "the friction", friction, 0, MAX_MAGNITUDE) &&
           mwi_check_range(job, "the rolling friction", rolling, 0, MAX_MAGNITUDE) &&
           mwi_check_range(job, "the restitution", restitution, 0, 1);
}

static bool check_pose(mwi_job *job, const double position[3], const double rotation[4]) {
    return check_vector(job, "a coordinate of the position", position) &&
           (mwi_quat_is_rotation(mwi_quat_load(rotation)) ||
            mwi_fail(job, MW_ERROR_ARGUMENT, "the rotation is zero, or not finite"));
}

static bool check_motion(mwi_job *job, const double velocity[3], const double spin[3]) {
    return check_vector(job, "a coordinate of the velocity", velocity) &&
           check_vector(job, "a coordinate of the spin", spin);
}

static bool resize(mwi_job *job, void *pointer, size_t count, size_t size) {
    void *block = NULL;
    memcpy(&block, pointer, sizeof block);
    block = mwi_resize(job, block, count, size);
    if (block != NULL) {
        memcpy(pointer, &block, sizeof block);
    }
    return block != NULL;
}

static bool reserve(mwi_job *job, mw_world *world) {
    if (world->count < world->capacity) {
        return true;
    }
    const size_t capacity = mwi_max(2 * world->capacity, 16);
    if (resize(job, &world->bodies, capacity, sizeof *world->bodies) &&
        resize(job, &world->states, capacity, sizeof *world->states) &&
        resize(job, &world->predictions, capacity, sizeof *world->predictions) &&
        resize(job, &world->records, capacity, sizeof *world->records) &&
        resize(job, &world->fat_bounds, capacity, sizeof *world->fat_bounds)) {
        world->capacity = capacity;
    }
    return mwi_ok(job);
}

static void append(mw_world *world, const mwi_rigid *body, const mwi_state *state) {
    const size_t index = world->count++;
    world->bodies[index] = *body;
    world->states[index] = *state;
    world->predictions[index] = (mwi_prediction){0};
    world->records[index] = (mw_body){0};
    world->fat_bounds[index] = mwi_bounds_empty();
    world->has_restitution |= state->restitution > 0;
    world->lists_are_stale = true;
}

static bool start_world(mwi_job *job, mw_world *world, const mw_world_opts *given) {
    mw_world_opts *opts = &world->opts;
    mw_world_opts_init(opts, sizeof *opts);
    world->ctx = job->ctx;
    world->paired_count = 1;
    if (!mwi_opts_read(job, opts, given) ||
        !check_vector(job, "a coordinate of gravity", opts->gravity) ||
        !mwi_check_range(job, "the ground's height", opts->ground_height, -MAX_MAGNITUDE,
                         MAX_MAGNITUDE) ||
        !check_surface(job, opts->ground_friction, opts->ground_rolling_friction,
                       opts->ground_restitution) ||
        !reserve(job, world)) {
        return false;
    }
    world->gravity = mwi_vec3_load(opts->gravity);
    append(world,
           &(mwi_rigid){.type = MW_BODY_STATIC, .rolling_friction = opts->ground_rolling_friction},
           &(mwi_state){.center = {0, opts->ground_height, 0},
                        .rotation = {0, 0, 0, 1},
                        .friction = opts->ground_friction,
                        .restitution = opts->ground_restitution});
    world->solver = mwi_alloc_zeroed(job, 1, sizeof *world->solver);
    return world->solver != NULL;
}

mw_world *mw_world_create(mw_context *ctx, const mw_world_opts *opts, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_world *world = mwi_alloc_zeroed(&job, 1, sizeof *world);
    if (world != NULL && !start_world(&job, world, opts)) {
        mw_world_free(world);
        world = NULL;
    }
    mwi_job_end(&job, err);
    return world;
}

void mw_world_free(mw_world *world) {
    if (world == NULL) {
        return;
    }
    for (size_t i = 0; i < world->count; i++) {
        mw_shape_free(world->bodies[i].shape);
    }
    mwi_joints_free(world->ctx, world->joints);
    mwi_map_free(world->ctx, &world->forbidden);
    mwi_solver_free(world->ctx, world->solver);
    void *const blocks[] = {
        world->bodies,     world->states,      world->predictions, world->records,
        world->fat_bounds, world->pairs.items, world->awake.items, world->active_pairs.items};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(world->ctx, blocks[i]);
    }
    mwi_free(world->ctx, world);
}

static double mass_of(const mw_shape *shape, const mw_body_opts *opts) {
    return opts->mass != 0 ? opts->mass : opts->density * shape->info.volume;
}

static bool check_body(mwi_job *job, const mw_world *world, const mw_shape *shape,
                       const mw_body_opts *opts) {
    if (shape == NULL || (unsigned)opts->type > MW_BODY_ANIMATED) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a body needs a shape and a known type");
    }
    if (world->count > job->ctx->opts.max_objects || world->count >= MW_NONE / 4) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the world has %zu bodies, which is the limit",
                        world->count - 1);
    }
    if (opts->type == MW_BODY_DYNAMIC && mwi_is_mesh_shape(shape)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "a dynamic body cannot be a mesh: use its hull");
    }
    return check_pose(job, opts->position, opts->rotation) &&
           check_motion(job, opts->velocity, opts->spin) &&
           check_surface(job, opts->friction, opts->rolling_friction, opts->restitution) &&
           (opts->type != MW_BODY_DYNAMIC ||
            mwi_check_range(job, "the mass", mass_of(shape, opts), MIN_MASS, 1 / MIN_MASS));
}

static void set_target(mwi_rigid *body, const double position[3], const double rotation[4]) {
    body->target_rotation = mwi_quat_unit(mwi_quat_load(rotation));
    const mwi_vec3 center = mwi_vec3_load(body->shape->info.center);
    body->target_center =
        mwi_add(mwi_vec3_load(position), mwi_quat_rotate(body->target_rotation, center));
}

static void add_body(mw_world *world, const mw_shape *shape, const mw_body_opts *opts) {
    mwi_rigid body = {.shape = mwi_shape_retain(shape),
                      .type = opts->type,
                      .group = opts->group,
                      .rolling_friction = opts->rolling_friction};
    set_target(&body, opts->position, opts->rotation);
    mwi_state state = {.center = body.target_center,
                       .rotation = body.target_rotation,
                       .friction = opts->friction,
                       .restitution = opts->restitution};
    const double mass = opts->type == MW_BODY_DYNAMIC ? mass_of(shape, opts) : 0;
    if (mass > 0) {
        body.is_awake = true;
        body.velocity = mwi_vec3_load(opts->velocity);
        body.spin = mwi_vec3_load(opts->spin);
        const mwi_tensor turned = mwi_tensor_rotate(&shape->inverse_inertia, state.rotation);
        state.inverse_mass = 1 / mass;
        state.inverse_inertia = mwi_tensor_scale(&turned, state.inverse_mass);
    }
    append(world, &body, &state);
    world->records[world->count - 1].mass = mass;
    mwi_world_write_record(world, world->count - 1);
}

mw_index mw_world_add_body(mw_world *world, const mw_shape *shape, const mw_body_opts *opts,
                           mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    mw_body_opts own;
    mw_body_opts_init(&own, sizeof own);
    if (mwi_opts_read(&job, &own, opts) && check_body(&job, world, shape, &own) &&
        reserve(&job, world)) {
        add_body(world, shape, &own);
    }
    return mwi_job_end(&job, err) == MW_OK ? (mw_index)mw_world_body_count(world) - 1 : MW_NONE;
}

size_t mw_world_body_count(const mw_world *world) {
    return world->count - 1;
}

static mwi_rigid *body_of_type(mwi_job *job, mw_world *world, mw_index body, mw_body_type type) {
    if (body >= mw_world_body_count(world) || world->bodies[body + 1].type != type) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no %s body %u",
                      type == MW_BODY_DYNAMIC ? "dynamic" : "animated", body);
        return NULL;
    }
    return &world->bodies[body + 1];
}

mw_status mw_world_move_body(mw_world *world, mw_index body, const double position[3],
                             const double rotation[4], mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    mwi_rigid *found = body_of_type(&job, world, body, MW_BODY_ANIMATED);
    if (found != NULL && check_pose(&job, position, rotation)) {
        set_target(found, position, rotation);
    }
    return mwi_job_end(&job, err);
}

mw_status mw_world_set_velocity(mw_world *world, mw_index body, const double velocity[3],
                                const double spin[3], mw_error *err) {
    mwi_job job = mwi_job_begin(world->ctx, NULL);
    mwi_rigid *found = body_of_type(&job, world, body, MW_BODY_DYNAMIC);
    if (found != NULL && check_motion(&job, velocity, spin)) {
        mwi_wake_island(world, (size_t)body + 1);
        found->velocity = mwi_vec3_load(velocity);
        found->spin = mwi_vec3_load(spin);
        found->seconds_at_rest = 0;
        mwi_world_write_record(world, (size_t)body + 1);
    }
    return mwi_job_end(&job, err);
}

void mwi_world_write_record(mw_world *world, size_t body) {
    const mwi_rigid *rigid = &world->bodies[body];
    const mwi_state *state = &world->states[body];
    mw_body *record = &world->records[body];
    const mwi_vec3 center = mwi_vec3_load(rigid->shape->info.center);
    record->type = rigid->type;
    record->asleep = mwi_rigid_is_asleep(rigid);
    mwi_vec3_store(record->position,
                   mwi_sub(state->center, mwi_quat_rotate(state->rotation, center)));
    mwi_quat_store(record->rotation, state->rotation);
    mwi_vec3_store(record->center, state->center);
    mwi_vec3_store(record->velocity, rigid->velocity);
    mwi_vec3_store(record->spin, rigid->spin);
}

const mw_body *mw_world_body(const mw_world *world, mw_index body) {
    return body < mw_world_body_count(world) ? &world->records[body + 1] : NULL;
}

bool mw_world_is_settled(const mw_world *world) {
    for (const mwi_rigid *body = world->bodies; body < world->bodies + world->count; body++) {
        if (body->type == MW_BODY_DYNAMIC && (mwi_length(body->velocity) >= SETTLED_SPEED ||
                                              mwi_length(body->spin) >= SETTLED_SPIN)) {
            return false;
        }
    }
    return true;
}
