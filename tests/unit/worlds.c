#include "worlds.h"

#include "physics/world.h"

mw_world_opts earth(void) {
    mw_world_opts opts;
    mw_world_opts_init(&opts, sizeof opts);
    opts.sleep = false;
    return opts;
}

mw_world_opts space(void) {
    mw_world_opts opts = earth();
    opts.gravity[1] = 0;
    opts.ground = false;
    return opts;
}

mw_world_opts slope(double degrees) {
    mw_world_opts opts = earth();
    opts.gravity[0] = GRAVITY * sin(degrees * MWI_PI / 180);
    opts.gravity[1] = -GRAVITY * cos(degrees * MWI_PI / 180);
    return opts;
}

void start_world(fixture *f, mw_world_opts opts) {
    mw_world_free(f->world);
    f->world = mw_world_create(f->ctx, &opts, &f->error);
    assert_non_null(f->world);
}

mw_body_opts body_at(double x, double y, double z) {
    mw_body_opts opts;
    mw_body_opts_init(&opts, sizeof opts);
    opts.rolling_friction = 0;
    mwi_vec3_store(opts.position, (mwi_vec3){x, y, z});
    return opts;
}

mw_body_opts moving(mw_body_opts opts, double x, double y, double z) {
    mwi_vec3_store(opts.velocity, (mwi_vec3){x, y, z});
    return opts;
}

mw_body_opts turned(mw_body_opts opts, mwi_vec3 axis, double degrees) {
    const double half = degrees * MWI_PI / 360;
    mwi_vec3_store(opts.rotation, mwi_scale(mwi_unit(axis), sin(half)));
    opts.rotation[3] = cos(half);
    return opts;
}

mw_body_opts of_type(mw_body_opts opts, mw_body_type type) {
    opts.type = type;
    return opts;
}

mw_index add_shape(fixture *f, mw_shape *shape, mw_body_opts opts) {
    const mw_index body = mw_world_add_body(f->world, shape, &opts, &f->error);
    assert_ok(f->error.status);
    mw_shape_free(shape);
    return body;
}

mw_index add_box(fixture *f, double x, double y, double z, mw_body_opts opts) {
    const mw_bounds box = {{-x / 2, -y / 2, -z / 2}, {x / 2, y / 2, z / 2}};
    return add_shape(f, mw_shape_create_box(f->ctx, &box, &f->error), opts);
}

mw_index add_ball(fixture *f, double radius, mw_body_opts opts) {
    return add_shape(f, mw_shape_create_sphere(f->ctx, NULL, radius, &f->error), opts);
}

/* Each triangle has points of its own, as in a flat-shaded file. */
mw_index add_terrain(fixture *f, double half, size_t cells, double (*height)(double x, double z)) {
    static const size_t steps[6][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 0}, {0, 1}, {1, 1}};
    const size_t count = 6 * cells * cells;
    double *points = mwi_alloc(&f->job, count, 3 * sizeof *points);
    uint32_t *corners = mwi_alloc(&f->job, count, sizeof *corners);
    for (uint32_t i = 0; i < count; i++) {
        const size_t column = i / 6 % cells + steps[i % 6][0];
        const size_t row = i / 6 / cells + steps[i % 6][1];
        const double x = half * (2 * (double)column / (double)cells - 1);
        const double z = half * (2 * (double)row / (double)cells - 1);
        mwi_vec3_store(points + (size_t)3 * i, (mwi_vec3){x, height != NULL ? height(x, z) : 0, z});
        corners[i] = i;
    }
    mw_shape *shape = mw_shape_create_mesh(f->ctx, points, count, corners, count / 3, &f->error);
    mwi_free(f->ctx, points);
    mwi_free(f->ctx, corners);
    return add_shape(f, shape, of_type(body_at(0, 0, 0), MW_BODY_STATIC));
}

mw_index add_random_body(fixture *f, double size, mw_body_opts opts) {
    double numbers[60];
    random_fill(opts.rotation, 4, -1, 1);
    random_fill(numbers, 3, 0.4 * size, size);
    switch (random_below(3)) {
    case 0:
        return add_box(f, numbers[0], numbers[1], numbers[2], opts);
    case 1:
        return add_ball(f, numbers[0] / 2, opts);
    default:
        random_fill(numbers, 60, -size / 2, size / 2);
        return add_shape(f, mw_shape_create_hull(f->ctx, numbers, 20, &f->error), opts);
    }
}

void run_for(fixture *f, double seconds) {
    for (long frames = lround(seconds / FRAME); frames > 0; frames--) {
        assert_ok(mw_world_step(f->world, FRAME, 0, &f->error));
    }
}

const mw_body *body_of(const fixture *f, mw_index body) {
    return mw_world_body(f->world, body);
}

double speed_of(const fixture *f, mw_index body) {
    return mwi_length(mwi_vec3_load(body_of(f, body)->velocity));
}

totals add_up(const fixture *f) {
    totals sum = {0};
    for (mw_index i = 0; i < mw_world_body_count(f->world); i++) {
        const mw_body *body = body_of(f, i);
        const mwi_quat rotation = mwi_quat_load(body->rotation);
        const mwi_vec3 velocity = mwi_vec3_load(body->velocity);
        const mwi_vec3 spin = mwi_quat_rotate_back(rotation, mwi_vec3_load(body->spin));
        const mwi_vec3 own = mwi_tensor_apply(&f->world->bodies[i + 1].shape->inertia, spin);
        const mwi_vec3 angular = mwi_add(mwi_cross(mwi_vec3_load(body->center), velocity),
                                         mwi_quat_rotate(rotation, own));
        sum.momentum = mwi_add_scaled(sum.momentum, velocity, body->mass);
        sum.angular_momentum = mwi_add_scaled(sum.angular_momentum, angular, body->mass);
        sum.kinetic_energy += body->mass * (mwi_dot(velocity, velocity) + mwi_dot(spin, own)) / 2;
        sum.potential_energy += body->mass * GRAVITY * body->center[1];
    }
    return sum;
}
