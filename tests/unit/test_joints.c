/* Joints against the closed forms of mechanics. */
#include "worlds.h"

#define DEGREE (MWI_PI / 180)

static const mwi_vec3 X = {1, 0, 0};
static const mwi_vec3 Y = {0, 1, 0};
static const mwi_vec3 Z = {0, 0, 1};
static const mwi_vec3 ORIGIN = {0, 0, 0};

static mw_world_opts sky(void) {
    mw_world_opts opts = earth();
    opts.ground = false;
    return opts;
}

static mw_body_opts weighing(mw_body_opts opts, double mass) {
    opts.mass = mass;
    return opts;
}

static mw_joint_opts joint(mw_joint_type type, mw_index body, mw_index to, mwi_vec3 at,
                           mwi_vec3 axis) {
    mw_joint_opts opts;
    mw_joint_opts_init(&opts, sizeof opts);
    opts.type = type;
    opts.body = body;
    opts.to = to;
    mwi_vec3_store(opts.at, at);
    mwi_vec3_store(opts.axis, axis);
    return opts;
}

static mw_joint_opts limited(mw_joint_opts opts, double least, double most) {
    opts.limits[0] = least;
    opts.limits[1] = most;
    return opts;
}

static mw_joint_opts driven(mw_joint_opts opts, double speed, double force) {
    opts.motor_speed = speed;
    opts.motor_force = force;
    return opts;
}

static const mw_joint *add_joint(fixture *f, mw_joint_opts opts) {
    const mw_index index = mw_world_add_joint(f->world, &opts, &f->error);
    assert_int_not_equal(index, MW_NONE);
    return mw_world_joint(f->world, index);
}

static mwi_vec3 center_of(const fixture *f, mw_index body) {
    return mwi_vec3_load(body_of(f, body)->center);
}

static mwi_vec3 point_of(const fixture *f, mw_index body, mwi_vec3 local) {
    return mwi_add(center_of(f, body),
                   mwi_quat_rotate(mwi_quat_load(body_of(f, body)->rotation), local));
}

static double energy_of(const fixture *f) {
    const totals sum = add_up(f);
    return sum.kinetic_energy + sum.potential_energy;
}

static void step(fixture *f, unsigned substeps) {
    assert_int_equal(mw_world_step(f->world, FRAME, substeps, &f->error), MW_OK);
}

/* A ball of radius 0.1 and 1 kg, level with a pivot 1 m away. */
static void add_pendulum(fixture *f, mw_joint_type type) {
    start_world(f, sky());
    add_ball(f, 0.1, weighing(body_at(1, 0, 0), 1));
    add_joint(f, joint(type, 0, MW_NONE, type == MW_JOINT_DISTANCE ? X : ORIGIN, Z));
}

/* From 90°, the period is that of small swings over the arithmetic-geometric mean of 1 and cos 45°.
 * On a rod to its centre, the ball does not turn. */
static void a_pendulum_keeps_its_period_and_energy(void **state) {
    fixture *f = *state;
    const mw_joint_type types[] = {MW_JOINT_HINGE, MW_JOINT_BALL, MW_JOINT_DISTANCE};
    for (size_t i = 0; i < 3; i++) {
        add_pendulum(f, types[i]);
        const double inertia = types[i] == MW_JOINT_DISTANCE ? 1 : 1.004;
        const double period = 2 * MWI_PI * sqrt(inertia / GRAVITY) / 0.8472130847939792;
        for (size_t frame = 0; frame < (size_t)(10.25 * period / FRAME); frame++) {
            step(f, 0);
            assert_near(energy_of(f), 0, 0.005 * GRAVITY);
            assert_near(mwi_length(center_of(f, 0)), 1, 1e-5);
        }
        assert_int_equal(mw_world_step(f->world, fmod(10.25 * period, FRAME), 0, &f->error), MW_OK);
        assert_xyz(body_of(f, 0)->center, 0, -1, 0, 0.01);
        assert_near(energy_of(f), 0, 0.001 * GRAVITY);
        assert_xyz(mw_world_joint(f->world, 0)->force, 0, GRAVITY * (1 + 2 / inertia), 0, 0.4);
    }
}

static void a_slider_on_a_slope_gains_g_sine_theta(void **state) {
    fixture *f = *state;
    const mwi_vec3 down = {cos(30 * DEGREE), -sin(30 * DEGREE), 0};
    for (int friction = 0; friction <= 12; friction += 6) {
        start_world(f, sky());
        add_box(f, 1, 2, 3, weighing(body_at(0, 0, 0), 2));
        mw_joint_opts opts = joint(MW_JOINT_SLIDER, 0, MW_NONE, (mwi_vec3){1, 2, 3}, down);
        opts.friction = friction;
        const mw_joint *slider = add_joint(f, opts);
        run_for(f, 2);
        const double acceleration = fmax(GRAVITY / 2 - friction / 2.0, 0);
        assert_near(speed_of(f, 0), 2 * acceleration, 1e-4);
        assert_near(slider->position, 2 * acceleration, 0.003 * acceleration + 1e-5);
        assert_xyz(body_of(f, 0)->rotation, 0, 0, 0, 1e-6);
    }
}

/* A door of 12 kg and 1 m has 4 kg m² about its edge, and a little for its thickness. */
#define DOOR_INERTIA 4.01

static const mw_joint *add_door(fixture *f, double spin, mw_joint_opts hinge) {
    start_world(f, sky());
    mw_body_opts door = moving(weighing(body_at(0.5, 0, 0), 12), 0, 0, -spin / 2);
    door.spin[1] = spin;
    add_box(f, 1, 2, 0.1, door);
    return add_joint(f, hinge);
}

static mw_joint_opts door_hinge(void) {
    return joint(MW_JOINT_HINGE, 0, MW_NONE, ORIGIN, Y);
}

static void a_motor_reaches_its_speed_at_torque_over_inertia(void **state) {
    fixture *f = *state;
    const mw_joint *hinge = add_door(f, 0, driven(door_hinge(), 5, DOOR_INERTIA * 2));
    run_for(f, 1);
    assert_xyz(body_of(f, 0)->spin, 0, 2, 0, 1e-3);
    run_for(f, 3);
    assert_xyz(body_of(f, 0)->spin, 0, 5, 0, 1e-5);
    assert_near(hinge->position, 2.5 * 2.5 + 1.5 * 5, 0.02);
    assert_int_equal(mw_world_set_motor(f->world, 0, -1, HUGE_VAL, &f->error), MW_OK);
    run_for(f, FRAME);
    assert_xyz(body_of(f, 0)->spin, 0, -1, 0, 1e-5);
}

static void friction_stops_a_hinge_or_a_ball_in_its_time(void **state) {
    fixture *f = *state;
    mw_joint_opts opts = door_hinge();
    opts.friction = DOOR_INERTIA;
    const mw_joint *hinge = add_door(f, 2, opts);
    run_for(f, 3);
    assert_near(hinge->position, 2, 0.01);
    assert_near(speed_of(f, 0), 0, 1e-6);

    start_world(f, space());
    mw_body_opts ball = weighing(body_at(0, 0, 0), 2.5);
    mwi_vec3_store(ball.spin, (mwi_vec3){3, 0, 4});
    add_ball(f, 1, ball);
    opts = joint(MW_JOINT_BALL, 0, MW_NONE, ORIGIN, ORIGIN);
    opts.friction = 2.5;
    add_joint(f, opts);
    run_for(f, 1);
    assert_xyz(body_of(f, 0)->spin, 1.5, 0, 2, 1e-6);
}

static void a_limit_stops_a_door_and_its_motor(void **state) {
    fixture *f = *state;
    const mw_joint_opts opts = limited(door_hinge(), -0.5, 250 * DEGREE);
    const mw_joint *hinge = add_door(f, 30, opts);
    for (size_t i = 0; i < 30; i++) {
        step(f, 0);
        assert_true(hinge->position < 250 * DEGREE + 1e-4);
    }
    assert_near(hinge->position, 250 * DEGREE, 0.005);
    hinge = add_door(f, 0, driven(opts, -3, HUGE_VAL));
    run_for(f, 1);
    assert_near(hinge->position, -0.5, 1e-6);
    assert_near(hinge->torque[1], 0, 1e-3);
}

static void a_limit_carries_a_weight_and_lets_go(void **state) {
    fixture *f = *state;
    start_world(f, sky());
    add_ball(f, 0.01, weighing(body_at(1, 0, 0), 3));
    const mw_joint *hinge =
        add_joint(f, limited(joint(MW_JOINT_HINGE, 0, MW_NONE, ORIGIN, Z), -60 * DEGREE, 1));
    run_for(f, 2);
    assert_near(hinge->position, -60 * DEGREE, 1e-4);
    assert_xyz(hinge->torque, 0, 0, 3 * GRAVITY / 2, 0.01);
    const double up[] = {sin(60 * DEGREE), 0.5, 0};
    assert_int_equal(mw_world_set_velocity(f->world, 0, up, (double[]){0, 0, 1}, &f->error), MW_OK);
    run_for(f, 0.1);
    assert_true(hinge->position > -60 * DEGREE + 0.07);
}

static void a_rope_is_slack_until_its_length(void **state) {
    fixture *f = *state;
    start_world(f, sky());
    add_ball(f, 0.1, weighing(body_at(0, -1, 0), 2));
    const mw_joint *rope =
        add_joint(f, limited(joint(MW_JOINT_DISTANCE, 0, MW_NONE, mwi_negate(Y), ORIGIN), 0, 3));
    run_for(f, 0.5);
    assert_near(speed_of(f, 0), GRAVITY / 2, 1e-9);
    run_for(f, 1);
    assert_near(rope->position, 3, 1e-6);
    assert_xyz(rope->force, 0, 2 * GRAVITY, 0, 1e-4);
}

/* Gravity along a direction across the axis pulls the limb to the ellipse's end that way. */
static void a_ball_keeps_to_its_cone_and_twist(void **state) {
    fixture *f = *state;
    for (size_t k = 0; k < 2; k++) {
        start_world(f, sky());
        mw_body_opts limb = body_at(0.5, 0, 0);
        limb.spin[0] = 5;
        add_box(f, 1, 0.2, 0.2, limb);
        mw_joint_opts opts = limited(joint(MW_JOINT_BALL, 0, MW_NONE, ORIGIN, X), -0.2, 0.3);
        opts.cone[0] = 30 * DEGREE;
        opts.cone[1] = 50 * DEGREE;
        mwi_vec3_store(opts.normal, k == 0 ? Z : Y);
        opts.friction = 0.5;
        const mw_joint *ball = add_joint(f, opts);
        for (size_t i = 0; i < 180; i++) {
            step(f, 0);
            const mwi_vec3 along = mwi_unit(center_of(f, 0));
            const double about[] = {k == 0 ? along.y : along.z, k == 0 ? along.z : along.y};
            const double angle = acos(along.x) / hypot(along.y, along.z);
            assert_true(angle * hypot(about[0] / opts.cone[0], about[1] / opts.cone[1]) < 1.003);
            assert_true(ball->position > -0.203 && ball->position < 0.303);
        }
        assert_near(body_of(f, 0)->center[1], -0.5 * sin(opts.cone[k]), 0.002);
    }
}

static void limits_count_from_where_a_joint_has_turned(void **state) {
    fixture *f = *state;
    mw_joint_opts opts = limited(door_hinge(), 0, 1);
    mwi_quat_store(opts.turned, (mwi_quat){0, sin(0.75), 0, cos(0.75)});
    opts.friction = 80;
    const mw_joint *hinge = add_door(f, 0, opts);
    assert_near(hinge->position, 1.5, 1e-12);
    run_for(f, 2);
    assert_near(hinge->position, 1, 0.03);
    hinge = add_door(f, 0, driven(opts, 5, HUGE_VAL));
    run_for(f, 0.25);
    assert_near(hinge->position, 1.25, 1e-3);
    hinge = add_door(f, 0, driven(limited(door_hinge(), 0.5, 90), 2, HUGE_VAL));
    run_for(f, 0.5);
    assert_near(hinge->position, 1, 1e-3);
}

static void fixed_bodies_tumble_as_one(void **state) {
    fixture *f = *state;
    start_world(f, space());
    add_box(f, 1, 2, 0.5, moving(body_at(0, 0, 0), 0, 3, 1));
    add_box(f, 0.3, 0.2, 1, moving(body_at(2, 1, 0), 1, -9, 20));
    add_joint(f, joint(MW_JOINT_FIXED, 1, 0, X, ORIGIN));
    const totals before = add_up(f);
    run_for(f, 0.1);
    const double energy = add_up(f).kinetic_energy;
    run_for(f, 5);
    const totals after = add_up(f);
    assert_near(mwi_length(mwi_sub(after.momentum, before.momentum)), 0, 1e-7);
    assert_near(mwi_length(mwi_sub(after.angular_momentum, before.angular_momentum)), 0,
                1e-4 * mwi_length(before.angular_momentum));
    assert_near(after.kinetic_energy, energy, 1e-4 * energy);
    const mwi_vec3 second = point_of(f, 0, (mwi_vec3){2, 1, 0});
    assert_xyz(body_of(f, 1)->center, second.x, second.y, second.z, 1e-4);
}

enum {
    LINKS = 50
};

/* Links of 0.2 m and 1 kg, along X. */
static void add_chain(fixture *f, mw_joint_type type, double end_mass) {
    start_world(f, sky());
    for (mw_index i = 0; i < LINKS; i++) {
        mw_body_opts link = weighing(body_at(0.2 * i + 0.1, 0, 0), i + 1 < LINKS ? 1 : end_mass);
        link.group = 1;
        add_box(f, 0.2, 0.05, 0.05, link);
        add_joint(f, joint(type, i, i - 1, mwi_scale(X, 0.2 * i), Z));
    }
}

static double stretch_of(const fixture *f) {
    double gaps = 0;
    mwi_vec3 end = ORIGIN;
    for (mw_index i = 0; i < LINKS; i++) {
        gaps += mwi_length(mwi_sub(point_of(f, i, mwi_scale(X, -0.1)), end));
        end = point_of(f, i, mwi_scale(X, 0.1));
    }
    return gaps / (0.2 * LINKS);
}

static void a_falling_chain_stretches_by_under_a_hundredth(void **state) {
    fixture *f = *state;
    const struct {
        mw_joint_type type;
        unsigned end_mass;
        unsigned substeps;
    } cases[] = {{MW_JOINT_BALL, 1, 8},
                 {MW_JOINT_HINGE, 1, 2},
                 {MW_JOINT_BALL, 100, 4},
                 {MW_JOINT_HINGE, 1000, 8},
                 {MW_JOINT_BALL, 1000, 2}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        add_chain(f, cases[i].type, cases[i].end_mass);
        const double fall = GRAVITY * 10 * (LINKS / 2.0 + cases[i].end_mass);
        for (size_t frame = 0; frame < 240; frame++) {
            step(f, cases[i].substeps);
            assert_near(stretch_of(f), 0, 0.01);
            assert_true(energy_of(f) < 0.001 * fall);
        }
    }
}

static void beads_on_rods_carry_a_heavy_end(void **state) {
    fixture *f = *state;
    start_world(f, sky());
    for (mw_index i = 0; i < LINKS; i++) {
        const bool is_last = i + 1 == LINKS;
        add_ball(
            f, 0.02,
            moving(weighing(body_at(0, -0.1 * (i + 1), 0), is_last ? 1000 : 1), is_last, 0, 0));
        mw_joint_opts rod = joint(MW_JOINT_DISTANCE, i, i - 1, center_of(f, i), ORIGIN);
        rod.to_at[1] = -0.1 * i;
        add_joint(f, rod);
    }
    for (size_t frame = 0; frame < 240; frame++) {
        step(f, 4);
        assert_near(mwi_length(center_of(f, LINKS - 1)), 5, 0.01);
    }
    assert_near(mw_world_joint(f->world, 0)->force[1], 1049 * GRAVITY, 50 * GRAVITY);
}

static void a_chain_falls_on_the_ground_in_one_piece(void **state) {
    fixture *f = *state;
    add_chain(f, MW_JOINT_BALL, 100);
    add_box(f, 30, 1, 30, of_type(turned(body_at(0, -3, 0), Z, 10), MW_BODY_STATIC));
    for (size_t frame = 0; frame < 90; frame++) {
        step(f, 4);
        assert_near(stretch_of(f), 0, 0.01);
        assert_true(energy_of(f) < 0);
    }
    for (mw_index i = 0; i < LINKS; i++) {
        const mwi_vec3 up = {-sin(10 * DEGREE), cos(10 * DEGREE), 0};
        assert_true(mwi_dot(mwi_add_scaled(center_of(f, i), Y, 3), up) > 0.5);
    }
}

static void a_blow_passes_through_newtons_cradle(void **state) {
    fixture *f = *state;
    start_world(f, sky());
    for (mw_index i = 0; i < 5; i++) {
        mw_body_opts ball = moving(body_at(0.2001 * i, -1, 0), i == 0, 0, 0);
        ball.restitution = 1;
        ball.friction = 0;
        add_ball(f, 0.1, ball);
        mw_joint_opts string = joint(MW_JOINT_DISTANCE, i, MW_NONE, center_of(f, i), ORIGIN);
        string.to_at[0] = 0.2001 * i;
        add_joint(f, string);
    }
    run_for(f, 0.5);
    assert_near(body_of(f, 4)->center[1] + 1, 0.5 / GRAVITY, 0.001);
    assert_near(speed_of(f, 0) + speed_of(f, 1) + speed_of(f, 2) + speed_of(f, 3), 0, 0.01);
}

static void two_hinges_share_a_door(void **state) {
    fixture *f = *state;
    add_door(f, 1, joint(MW_JOINT_HINGE, 0, MW_NONE, Y, Y));
    add_joint(f, joint(MW_JOINT_HINGE, 0, MW_NONE, mwi_negate(Y), Y));
    run_for(f, 2);
    assert_xyz(body_of(f, 0)->spin, 0, 1, 0, 1e-4);
    assert_near(mw_world_joint(f->world, 0)->force[1], 6 * GRAVITY, 0.01);
}

/* A parallelogram of bars under a beam, which is itself fixed to the world: the joints form a loop.
 * The lowest bar stays level, and it swings as a pendulum of the bars' inertia over their moment.
 */
static void a_loop_of_hinges_holds_a_heavy_bar(void **state) {
    fixture *f = *state;
    start_world(f, sky());
    add_box(f, 2, 0.1, 0.1, weighing(body_at(0, 0, 0), 1));
    add_box(f, 2, 0.1, 0.1, moving(weighing(body_at(0, -1, 0), 1000), 0.1, 0, 0));
    add_joint(f, joint(MW_JOINT_FIXED, 0, MW_NONE, ORIGIN, ORIGIN));
    for (int x = -1; x <= 1; x += 2) {
        const mw_index bar = add_box(f, 0.1, 1, 0.1, weighing(body_at(x, -0.5, 0), 1));
        add_joint(f, joint(MW_JOINT_HINGE, bar, 0, (mwi_vec3){x, 0, 0}, Z));
        add_joint(f, joint(MW_JOINT_HINGE, bar, 1, (mwi_vec3){x, -1, 0}, Z));
    }
    const double inertia = 1000 + 2 * (0.25 + 1.01 / 12);
    const double rate = sqrt(1001 * GRAVITY / inertia);
    run_for(f, 5);
    assert_xyz(body_of(f, 1)->rotation, 0, 0, 0, 1e-5);
    assert_near(body_of(f, 1)->center[0], 0.1 * 1000 / inertia / rate * sin(5 * rate), 1e-4);
}

/* A net has more loops than are factored. It hangs by its top row. */
static void a_net_carries_its_weight(void **state) {
    fixture *f = *state;
    start_world(f, sky());
    for (mw_index i = 0; i < 64; i++) {
        const mw_index row = i / 8;
        const mwi_vec3 at = {i % 8, -(double)row, 0};
        add_ball(f, 0.3, moving(weighing(body_at(at.x, at.y, 0), 1), 0, 0, i == 63));
        add_joint(f, joint(MW_JOINT_BALL, i, row > 0 ? i - 8 : MW_NONE, mwi_add_scaled(at, Y, 0.5),
                           ORIGIN));
        if (i % 8 > 0) {
            add_joint(f, joint(MW_JOINT_BALL, i, i - 1, mwi_add_scaled(at, X, -0.5), ORIGIN));
        }
    }
    for (size_t frame = 0; frame < 30; frame++) {
        step(f, 4);
    }
    double carried = 0;
    for (mw_index i = 0; i < mw_world_joint_count(f->world); i++) {
        const mw_joint *each = mw_world_joint(f->world, i);
        carried += each->to == MW_NONE ? each->force[1] : 0;
    }
    assert_near(carried, 64 * GRAVITY, 0.02 * 64 * GRAVITY);
    assert_near(body_of(f, 60)->center[1], -7, 0.01);
}

static void a_joint_breaks_above_its_strength(void **state) {
    fixture *f = *state;
    for (size_t k = 0; k < 4; k++) {
        start_world(f, sky());
        add_ball(f, 0.1, weighing(body_at(2, 0, 0), 1));
        mw_joint_opts opts = joint(MW_JOINT_FIXED, 0, MW_NONE, ORIGIN, ORIGIN);
        const bool breaks = k % 2 == 1;
        const double share = breaks ? 0.99 : 1.01;
        opts.break_force = k < 2 ? share * GRAVITY : HUGE_VAL;
        opts.break_torque = k < 2 ? HUGE_VAL : share * 2 * GRAVITY;
        const mw_joint *weld = add_joint(f, opts);
        run_for(f, 1);
        assert_int_equal(weld->broken, breaks);
        assert_xyz(body_of(f, 0)->center, 2, breaks ? -GRAVITY / 2 : 0, 0, 1e-5);
    }
}

/* A ball falls on a static box, through it or not. */
static double height_after_drop(fixture *f, uint32_t group, const mw_joint_opts *opts) {
    start_world(f, earth());
    mw_body_opts box = of_type(body_at(0, 0.5, 0), MW_BODY_STATIC);
    mw_body_opts ball = body_at(0, 1.25, 0);
    box.group = ball.group = group;
    add_box(f, 1, 1, 1, box);
    add_ball(f, 0.25, ball);
    run_for(f, 0.1);
    if (opts != NULL) {
        add_joint(f, *opts);
    }
    run_for(f, 1);
    return body_of(f, 1)->center[1];
}

static void joined_and_grouped_bodies_pass_through_each_other(void **state) {
    fixture *f = *state;
    mw_joint_opts opts = joint(MW_JOINT_SLIDER, 1, 0, ORIGIN, Y);
    assert_near(height_after_drop(f, 7, NULL), 0.25, 0.01);
    assert_near(height_after_drop(f, 0, &opts), 0.25, 0.01);
    opts.collide = true;
    assert_near(height_after_drop(f, 0, &opts), 1.25, 0.01);
    opts = joint(MW_JOINT_FIXED, 1, 0, ORIGIN, Y);
    opts.break_force = 1;
    assert_near(height_after_drop(f, 0, &opts), 1.25, 0.01);
    assert_true(mw_world_joint(f->world, 0)->broken);
    assert_int_equal(mw_world_disable_collision(f->world, 0, 1, &f->error), MW_OK);
    run_for(f, 1);
    assert_near(body_of(f, 1)->center[1], 0.25, 0.01);
}

static void a_hanging_body_sleeps_until_its_hook_moves(void **state) {
    fixture *f = *state;
    mw_world_opts world = sky();
    world.sleep = true;
    start_world(f, world);
    add_box(f, 1, 1, 1, of_type(body_at(0, 0, 0), MW_BODY_ANIMATED));
    for (mw_index i = 1; i < 3; i++) {
        add_box(f, 1, 1, 1, body_at(0, -2.0 * i, 0));
        add_joint(f, joint(MW_JOINT_BALL, i, i - 1, mwi_scale(Y, 1 - 2.0 * i), ORIGIN));
    }
    run_for(f, 1);
    assert_true(body_of(f, 1)->asleep && body_of(f, 2)->asleep);
    mw_world_move_body(f->world, 0, (double[]){0, 0.01, 0}, (double[]){0, 0, 0, 1}, &f->error);
    run_for(f, FRAME);
    assert_xyz(body_of(f, 2)->center, 0, -3.99, 0, 1e-6);
}

static void a_slow_motor_never_sleeps(void **state) {
    fixture *f = *state;
    mw_world_opts world = sky();
    world.sleep = true;
    start_world(f, world);
    add_box(f, 1, 1, 1, body_at(0, 0, 0));
    const mw_joint *hinge = add_joint(f, driven(door_hinge(), 0.001, HUGE_VAL));
    run_for(f, 2);
    assert_near(hinge->position, 0.002, 1e-7);
}

/* Four driven wheels of radius 0.5 move a cart at their rims' speed. */
static void a_cart_drives_on_its_wheels(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 3, 0.2, 1, weighing(body_at(0, 0.5, 0), 200));
    for (mw_index i = 0; i < 4; i++) {
        const mwi_vec3 hub = {i % 2 == 0 ? -1 : 1, 0.5, i < 2 ? -1 : 1};
        add_ball(f, 0.5, weighing(body_at(hub.x, hub.y, hub.z), 5));
        add_joint(f, driven(joint(MW_JOINT_HINGE, i + 1, 0, hub, Z), -6, 80));
    }
    run_for(f, 3);
    assert_xyz(body_of(f, 0)->velocity, 3, 0, 0, 0.01);
    assert_near(body_of(f, 0)->center[1], 0.5, 0.003);
}

static mw_joint_opts random_joint(const fixture *f, mw_index body, mw_index to) {
    const mwi_vec3 other =
        to != MW_NONE ? center_of(f, to) : mwi_add(center_of(f, body), (mwi_vec3){0.3, 0.3, 0});
    const mwi_vec3 middle = mwi_scale(mwi_add(center_of(f, body), other), 0.5);
    mw_joint_opts opts = joint((mw_joint_type)random_below(5), body, to, middle, ORIGIN);
    random_fill(opts.axis, 3, -1, 1);
    mwi_vec3_store(opts.to_at, other);
    if (opts.type != MW_JOINT_FIXED && (opts.type == MW_JOINT_SLIDER || random_below(2) == 0)) {
        const double least = random_between(-1, 0);
        opts = limited(opts, least, random_between(0, 1) + (opts.type == MW_JOINT_DISTANCE));
    }
    if (opts.type == MW_JOINT_BALL && random_below(2) == 0) {
        random_fill(opts.cone, 2, 0.2, 2);
        random_fill(opts.normal, 3, -1, 1);
    }
    opts.friction = random_below(3) == 0 ? random_between(0, 2) : 0;
    opts.break_force = random_below(8) == 0 ? 500 : HUGE_VAL;
    return opts;
}

/* A tree of 8 bodies whose masses differ a hundredfold, with up to two joints more. */
static void add_contraption(fixture *f, double z) {
    const mw_index first = (mw_index)mw_world_body_count(f->world);
    for (mw_index i = 0; i < 8; i++) {
        const mwi_vec3 at = {0.6 * (i & 1), 1 + 0.3 * (i & 2), z + 0.15 * (i & 4)};
        add_random_body(f, 0.3,
                        weighing(body_at(at.x, at.y, at.z), pow(100, random_between(0, 1))));
        if (i > 0 || random_below(2) == 0) {
            add_joint(f, random_joint(f, first + i, i > 0 ? first + random_below(i) : MW_NONE));
        }
    }
    for (mw_index more = random_below(3); more > 0; more--) {
        add_joint(f, random_joint(f, first + 8 - more, first + random_below(6)));
    }
}

static void contraptions_gain_no_energy(void **state) {
    fixture *f = *state;
    for (size_t run = 0; run < 24; run++) {
        start_world(f, earth());
        add_contraption(f, 0);
        const double start = energy_of(f);
        for (size_t frame = 0; frame < 120; frame++) {
            step(f, run % 4 == 0 ? 8 : 2);
            assert_true(energy_of(f) < 1.01 * start);
        }
    }
}

static void threads_and_instructions_change_no_bit(void **state) {
    fixture *f = *state;
    static mw_body first[8 * 24];
    for (unsigned run = 0; run < 2; run++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = 1 + 2 * run;
        opts.simd = run == 0;
        fixture_restart(f, &opts);
        start_world(f, earth());
        for (mw_index i = 0; i < MWI_COUNT(first); i++) {
            const mw_index row = i / 8;
            add_box(f, 0.4, 0.2, 0.2,
                    moving(body_at(0.5 * (i % 8), 0.3, row), 0, -1.0 * (i % 3), 0));
            const mw_joint_opts link =
                joint(i % 2 == 0 ? MW_JOINT_BALL : MW_JOINT_HINGE, i, i % 8 > 0 ? i - 1 : MW_NONE,
                      mwi_add_scaled(center_of(f, i), X, -0.25), Z);
            add_joint(f, limited(link, -0.2, 0.2));
        }
        for (size_t frame = 0; frame < 20; frame++) {
            step(f, 2);
        }
        for (mw_index i = 0; i < MWI_COUNT(first); i++) {
            first[i] = run == 0 ? *body_of(f, i) : first[i];
            assert_all_near(body_of(f, i)->center, first[i].center, 3, 0);
            assert_all_near(body_of(f, i)->spin, first[i].spin, 3, 0);
        }
    }
}

/* A joint that could not be added, or a step that could not be taken, can be tried again. */
static void any_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long idle = f->heap.live_blocks;
    for (long request = 1, failures = 1; failures > 0; request++) {
        start_world(f, sky());
        add_ball(f, 0.1, body_at(0, -1, 0));
        add_ball(f, 0.1, body_at(0, -2, 0));
        f->heap.requests_left = request;
        failures = 0;
        for (mw_index i = 0; i < 2; i = (mw_index)mw_world_joint_count(f->world)) {
            mw_joint_opts opts = joint(MW_JOINT_BALL, i, i - 1, ORIGIN, X);
            opts.break_force = i == 1 ? 1 : HUGE_VAL;
            failures += mw_world_add_joint(f->world, &opts, NULL) == MW_NONE;
        }
        for (int frame = 0; frame < 3; frame++) {
            failures += mw_world_step(f->world, FRAME, 2, NULL) == MW_ERROR_MEMORY;
        }
        f->heap.requests_left = 0;
        assert_near(body_of(f, 0)->center[1], -1, 1e-6);
        assert_true(mw_world_joint(f->world, 1)->broken);
        mw_world_free(f->world);
        f->world = NULL;
        assert_int_equal(f->heap.live_blocks, idle);
    }
}

static void refuse(fixture *f, mw_joint_opts opts, const char *words) {
    assert_int_equal(mw_world_add_joint(f->world, &opts, &f->error), MW_NONE);
    assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
    assert_non_null(strstr(f->error.message, words));
}

static void bad_joints_are_refused(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 1, 1, 1, body_at(0, 0, 0));
    refuse(f, joint(MW_JOINT_BALL, 1, 0, ORIGIN, X), "no body 1");
    refuse(f, joint(MW_JOINT_BALL, 0, 0, ORIGIN, X), "itself");
    refuse(f, joint(MW_JOINT_HINGE, 0, MW_NONE, ORIGIN, ORIGIN), "axis");
    refuse(f, joint(MW_JOINT_HINGE, 0, MW_NONE, (mwi_vec3){(double)NAN, 0, 0}, X), "at must");
    refuse(f, limited(door_hinge(), 1, 0), "crossed");
    refuse(f, driven(joint(MW_JOINT_BALL, 0, MW_NONE, ORIGIN, X), 1, 1), "motor");
    assert_int_equal(mw_world_joint_count(f->world), 0);
    assert_int_equal(mw_world_set_motor(f->world, 0, 1, 1, &f->error), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_world_disable_collision(f->world, 0, 1, &f->error), MW_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_pendulum_keeps_its_period_and_energy),
        TEST(a_slider_on_a_slope_gains_g_sine_theta),
        TEST(a_motor_reaches_its_speed_at_torque_over_inertia),
        TEST(friction_stops_a_hinge_or_a_ball_in_its_time),
        TEST(a_limit_stops_a_door_and_its_motor),
        TEST(a_limit_carries_a_weight_and_lets_go),
        TEST(a_rope_is_slack_until_its_length),
        TEST(a_ball_keeps_to_its_cone_and_twist),
        TEST(limits_count_from_where_a_joint_has_turned),
        TEST(fixed_bodies_tumble_as_one),
        TEST(a_falling_chain_stretches_by_under_a_hundredth),
        TEST(beads_on_rods_carry_a_heavy_end),
        TEST(a_chain_falls_on_the_ground_in_one_piece),
        TEST(a_blow_passes_through_newtons_cradle),
        TEST(two_hinges_share_a_door),
        TEST(a_loop_of_hinges_holds_a_heavy_bar),
        TEST(a_net_carries_its_weight),
        TEST(a_joint_breaks_above_its_strength),
        TEST(joined_and_grouped_bodies_pass_through_each_other),
        TEST(a_hanging_body_sleeps_until_its_hook_moves),
        TEST(a_slow_motor_never_sleeps),
        TEST(a_cart_drives_on_its_wheels),
        TEST(contraptions_gain_no_energy),
        TEST(threads_and_instructions_change_no_bit),
        TEST(any_allocation_may_fail),
        TEST(bad_joints_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
