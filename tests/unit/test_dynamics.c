/* Rigid bodies against the closed forms of mechanics. */
#include "worlds.h"

#define DEGREE (MWI_PI / 180)

static void a_throw_is_a_parabola(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 1, 2, 3, moving(body_at(0, 100, 0), 1, 2, -3));
    run_for(f, 2);
    assert_xyz(body_of(f, 0)->center, 2, 104 - GRAVITY * 2, -6, 1e-10);
    assert_xyz(body_of(f, 0)->velocity, 1, 2 - GRAVITY * 2, -3, 1e-10);
}

static void a_slide_ends_after_v_squared_over_two_mu_g(void **state) {
    fixture *f = *state;
    mw_world_opts world = earth();
    world.ground_friction = 0.8;
    start_world(f, world);
    mw_body_opts box = moving(body_at(0, 0.5, 0), 3, 0, 4);
    box.friction = 0.2;
    add_box(f, 1, 1, 1, box);
    run_for(f, 2);
    const double distance = 25 / (2 * sqrt(0.8 * 0.2) * GRAVITY);
    assert_xyz(body_of(f, 0)->center, 0.6 * distance, 0.5, 0.8 * distance, 0.002 * distance);
    assert_near(speed_of(f, 0), 0, 1e-9);
}

static void a_spin_on_the_floor_ends_as_its_four_corners_say(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    mw_body_opts box = body_at(0, 0.5, 0);
    box.spin[1] = 20;
    add_box(f, 1, 1, 1, box);
    run_for(f, 0.5);
    assert_xyz(body_of(f, 0)->spin, 0, 20 - 0.5 * (0.5 * GRAVITY * sqrt(0.5) * 6), 0, 0.05);
}

/* Of the next flight, to within what a frame hides. */
static double peak_of(fixture *f) {
    while (body_of(f, 0)->velocity[1] <= 0) {
        run_for(f, FRAME);
    }
    while (body_of(f, 0)->velocity[1] > 0) {
        run_for(f, FRAME);
    }
    return body_of(f, 0)->center[1] + pow(body_of(f, 0)->velocity[1], 2) / (2 * GRAVITY);
}

static void a_bounce_reaches_e_squared_of_the_height(void **state) {
    fixture *f = *state;
    for (int is_ball = 0; is_ball < 2; is_ball++) {
        mw_world_opts world = earth();
        world.ground_restitution = 0.8;
        start_world(f, world);
        mw_body_opts body = body_at(0, 2.5, 0);
        body.restitution = 0.3;
        (void)(is_ball ? add_ball(f, 0.5, body) : add_box(f, 1, 1, 1, body));
        assert_near(peak_of(f) - 0.5, 2 * 0.64, 1e-6);
        assert_near(peak_of(f) - 0.5, 2 * 0.64 * 0.64, 1e-6);
        run_for(f, 6);
        assert_xyz(body_of(f, 0)->center, 0, 0.5, 0, 1e-4);
        assert_true(mw_world_is_settled(f->world));
    }
}

static void a_box_holds_up_to_one_and_a_half_mu(void **state) {
    fixture *f = *state;
    const double slopes[] = {20, 30, 36.5}; /* tan 36.9° is 0.75 */
    for (size_t i = 0; i < MWI_COUNT(slopes); i++) {
        start_world(f, slope(slopes[i]));
        add_box(f, 1, 0.5, 1, body_at(0, 0.25, 0));
        run_for(f, 10);
        assert_xyz(body_of(f, 0)->center, 0, 0.25, 0, 1e-9);
    }
}

static void a_steeper_slope_gives_the_sliding_acceleration(void **state) {
    fixture *f = *state;
    const double slopes[] = {37.5, 40, 60};
    for (size_t i = 0; i < MWI_COUNT(slopes); i++) {
        start_world(f, slope(slopes[i]));
        add_box(f, 1, 1, 1, body_at(0, 0.5, 0));
        run_for(f, 2);
        const double a = GRAVITY * (sin(slopes[i] * DEGREE) - 0.5 * cos(slopes[i] * DEGREE));
        assert_xyz(body_of(f, 0)->velocity, 2 * a, 0, 0, 1e-3);
        assert_xyz(body_of(f, 0)->center, 2 * a, 0.5, 0, 0.004 * a);
    }
}

static void a_tilted_ramp_is_a_slope_too(void **state) {
    fixture *f = *state;
    const double slopes[] = {20, 40};
    for (size_t i = 0; i < MWI_COUNT(slopes); i++) {
        const double sine = sin(slopes[i] * DEGREE);
        const double cosine = cos(slopes[i] * DEGREE);
        const mwi_vec3 axis = {0, 0, -1};
        start_world(f, earth());
        add_box(f, 20, 1, 5, of_type(turned(body_at(0, 10, 0), axis, slopes[i]), MW_BODY_STATIC));
        add_box(f, 1, 1, 1, turned(body_at(sine, 10 + cosine, 0), axis, slopes[i]));
        run_for(f, 1);
        assert_near(speed_of(f, 1), i == 0 ? 0 : GRAVITY * (sine - 0.5 * cosine), 1e-3);
    }
}

static void a_ball_rolls_at_five_sevenths(void **state) {
    fixture *f = *state;
    start_world(f, slope(25));
    add_ball(f, 0.3, body_at(0, 0.3, 0));
    run_for(f, 3);
    const double speed = 3 * 5.0 / 7 * GRAVITY * sin(25 * DEGREE);
    assert_xyz(body_of(f, 0)->velocity, speed, 0, 0, 1e-6);
    assert_xyz(body_of(f, 0)->spin, 0, 0, -speed / 0.3, 1e-6);
}

/* A torque of c m g r cos θ on a ball whose inertia about the contact is 7/5 m r². */
static void rolling_friction_slows_a_ball_or_holds_it(void **state) {
    fixture *f = *state;
    const double slopes[] = {2, 25}; /* tan 2.9° is 0.05 */
    for (size_t i = 0; i < MWI_COUNT(slopes); i++) {
        const double angle = slopes[i] * DEGREE;
        start_world(f, slope(slopes[i]));
        mw_body_opts ball = body_at(0, 0.3, 0);
        ball.rolling_friction = 0.05;
        add_ball(f, 0.3, ball);
        run_for(f, 3);
        const double speed = 3 * 5.0 / 7 * GRAVITY * fmax(sin(angle) - 0.05 * cos(angle), 0);
        assert_xyz(body_of(f, 0)->velocity, speed, 0, 0, 1e-6);
    }
}

static void rolling_friction_stops_a_spin_on_the_spot(void **state) {
    fixture *f = *state;
    mw_world_opts world = earth();
    world.ground_rolling_friction = 0.02;
    start_world(f, world);
    mw_body_opts ball = body_at(0, 0.5, 0);
    ball.spin[1] = 2;
    add_ball(f, 0.5, ball);
    run_for(f, 1);
    assert_xyz(body_of(f, 0)->spin, 0, 2 - 0.02 * GRAVITY / (0.4 * 0.5), 0, 1e-6);
    run_for(f, 2);
    assert_xyz(body_of(f, 0)->spin, 0, 0, 0, 1e-9);
}

static void balls_part_at_e_times_their_closing_speed(void **state) {
    fixture *f = *state;
    start_world(f, space());
    mw_body_opts ball = moving(body_at(-2, 0, 0), 4, 0, 0);
    ball.mass = 1;
    ball.restitution = 0.5;
    add_ball(f, 0.5, ball);
    ball = body_at(0, 0, 0);
    ball.mass = 3;
    add_ball(f, 0.5, ball);
    run_for(f, 1);
    assert_xyz(body_of(f, 0)->velocity, -0.5, 0, 0, 1e-6);
    assert_xyz(body_of(f, 1)->velocity, 1.5, 0, 0, 1e-6);
}

static void a_blow_passes_down_a_row_of_balls(void **state) {
    fixture *f = *state;
    start_world(f, space());
    for (int i = 0; i < 5; i++) {
        mw_body_opts ball = i == 0 ? moving(body_at(1, 0, 0), -2, 0, 0) : body_at(-i, 0, 0);
        ball.restitution = 1;
        add_ball(f, 0.5, ball);
    }
    run_for(f, 1);
    for (mw_index i = 0; i < 5; i++) {
        assert_xyz(body_of(f, i)->velocity, i == 4 ? -2 : 0, 0, 0, 1e-6);
    }
}

/* Parting an overlap moves a body by a millimetre or so, which changes its moment a little. */
static void collisions_keep_both_momenta(void **state) {
    fixture *f = *state;
    for (int trial = 0; trial < 20; trial++) {
        start_world(f, space());
        for (int i = -1; i < 2; i++) {
            mw_body_opts body = moving(body_at(2 * i, 0.1 * i * i, 0), -3 * i, 0, 0);
            random_fill(body.spin, 3, -2, 2);
            body.mass = random_between(1, 5);
            body.restitution = trial % 2 * 0.7;
            add_random_body(f, 1, body);
        }
        const totals before = add_up(f);
        run_for(f, 1.5);
        const totals after = add_up(f);
        assert_near(mwi_length(mwi_sub(after.momentum, before.momentum)), 0, 1e-10);
        assert_near(mwi_length(mwi_sub(after.angular_momentum, before.angular_momentum)), 0, 0.02);
        assert_true(after.kinetic_energy < 0.99 * before.kinetic_energy);
    }
}

static void a_tumbling_box_keeps_its_angular_momentum_and_flips(void **state) {
    fixture *f = *state;
    start_world(f, space());
    mw_body_opts box = body_at(0, 0, 0);
    box.mass = 12;
    mwi_vec3_store(box.spin, (mwi_vec3){0.1, 9, 0.2});
    add_box(f, 1, 2, 3, box);
    double lowest = 1;
    for (int frame = 0; frame < 600; frame++) {
        run_for(f, FRAME);
        const totals now = add_up(f);
        assert_xyz(&now.angular_momentum.x, 13 * 0.1, 10 * 9, 5 * 0.2, 1e-8);
        assert_near(now.kinetic_energy, (13 * 0.01 + 10 * 81 + 5 * 0.04) / 2, 1e-7);
        const mwi_quat rotation = mwi_quat_load(body_of(f, 0)->rotation);
        lowest = fmin(lowest, mwi_quat_rotate(rotation, (mwi_vec3){0, 1, 0}).y);
    }
    assert_true(lowest < -0.99);
}

static void a_steady_spin_turns_by_the_exact_angle(void **state) {
    fixture *f = *state;
    const double rates[] = {3, 1000};
    for (size_t i = 0; i < MWI_COUNT(rates); i++) {
        start_world(f, space());
        mw_body_opts box = body_at(0, 0, 0);
        box.spin[2] = rates[i];
        add_box(f, 1, 2, 3, box);
        run_for(f, 2);
        const double expected[] = {0, 0, sin(rates[i]), cos(rates[i])};
        assert_all_near(body_of(f, 0)->rotation, expected, 4, 1e-10);
    }
}

static void energy_is_never_gained(void **state) {
    fixture *f = *state;
    for (int trial = 0; trial < 3; trial++) {
        start_world(f, earth());
        for (int i = 0; i < 12; i++) {
            mw_body_opts body = body_at(random_between(-0.5, 0.5), 1 + 1.8 * i, 0);
            body.restitution = 0.5 * trial;
            add_random_body(f, 1, body);
        }
        const double start = add_up(f).potential_energy;
        double least = start;
        for (int frame = 0; frame < 300; frame++) {
            run_for(f, FRAME);
            const totals now = add_up(f);
            assert_true(now.kinetic_energy + now.potential_energy < least + 2e-5 * start);
            least = fmin(least, now.kinetic_energy + now.potential_energy);
        }
    }
}

static void motion_is_the_same_a_thousand_kilometres_away(void **state) {
    fixture *f = *state;
    mw_body ends[2][2];
    for (int far = 0; far < 2; far++) {
        const double at = far * 1e6;
        mw_world_opts world = earth();
        world.ground_height = at;
        start_world(f, world);
        add_box(f, 2, 1, 2, body_at(at, at + 0.5, -at));
        add_box(f, 0.5, 1, 0.7, turned(body_at(at + 0.75, at + 3, -at), (mwi_vec3){1, 2, 3}, 40));
        run_for(f, 3);
        ends[far][0] = *body_of(f, 0);
        ends[far][1] = *body_of(f, 1);
    }
    for (size_t i = 0; i < 2; i++) {
        const double *near = ends[0][i].center;
        assert_xyz(ends[1][i].center, near[0] + 1e6, near[1] + 1e6, near[2] - 1e6, 1e-5);
        assert_all_near(ends[1][i].rotation, ends[0][i].rotation, 4, 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_throw_is_a_parabola),
        TEST(a_slide_ends_after_v_squared_over_two_mu_g),
        TEST(a_spin_on_the_floor_ends_as_its_four_corners_say),
        TEST(a_bounce_reaches_e_squared_of_the_height),
        TEST(a_box_holds_up_to_one_and_a_half_mu),
        TEST(a_steeper_slope_gives_the_sliding_acceleration),
        TEST(a_tilted_ramp_is_a_slope_too),
        TEST(a_ball_rolls_at_five_sevenths),
        TEST(rolling_friction_slows_a_ball_or_holds_it),
        TEST(rolling_friction_stops_a_spin_on_the_spot),
        TEST(balls_part_at_e_times_their_closing_speed),
        TEST(a_blow_passes_down_a_row_of_balls),
        TEST(collisions_keep_both_momenta),
        TEST(a_tumbling_box_keeps_its_angular_momentum_and_flips),
        TEST(a_steady_spin_turns_by_the_exact_angle),
        TEST(energy_is_never_gained),
        TEST(motion_is_the_same_a_thousand_kilometres_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
