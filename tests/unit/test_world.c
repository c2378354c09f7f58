/* The world's calls: sleep, animated bodies, contacts, wrong arguments and the same bits. */
#include "worlds.h"

static const double unturned[] = {0, 0, 0, 1};

static mw_world_opts sleepy(mw_world_opts opts) {
    opts.sleep = true;
    return opts;
}

static void an_island_sleeps_and_wakes_as_one(void **state) {
    fixture *f = *state;
    start_world(f, sleepy(earth()));
    add_box(f, 1, 1, 1, body_at(0, 0.5, 0));
    add_box(f, 1, 1, 1, body_at(0, 1.5, 0));
    add_box(f, 1, 1, 1, body_at(5, 0.5, 0));
    run_for(f, 1);
    assert_true(body_of(f, 0)->asleep && body_of(f, 1)->asleep && body_of(f, 2)->asleep);

    add_ball(f, 0.2, body_at(0, 3, 0));
    run_for(f, 0.5);
    assert_true(!body_of(f, 0)->asleep && !body_of(f, 1)->asleep && body_of(f, 2)->asleep);
    run_for(f, 2);
    assert_xyz(body_of(f, 3)->center, 0, 2.2, 0, 1e-3);
    assert_true(body_of(f, 3)->asleep);

    assert_ok(mw_world_set_velocity(f->world, 0, (double[]){0, 0, 30}, (double[]){0, 0, 0}, NULL));
    run_for(f, 2);
    assert_near(body_of(f, 1)->center[1], 0.5, 2e-3);
}

static void a_slow_drift_in_space_goes_on(void **state) {
    fixture *f = *state;
    start_world(f, sleepy(space()));
    add_ball(f, 1, moving(body_at(0, 0, 0), 0.001, 0, 0));
    run_for(f, 3);
    assert_xyz(body_of(f, 0)->center, 0.003, 0, 0, 1e-12);
    assert_true(mw_world_is_settled(f->world));
}

static void an_animated_platform_carries_a_sleeper_and_drops_it(void **state) {
    fixture *f = *state;
    start_world(f, sleepy(earth()));
    add_box(f, 4, 0.2, 4, of_type(body_at(0, 2, 0), MW_BODY_ANIMATED));
    add_box(f, 1, 1, 1, body_at(0, 2.6, 0));
    run_for(f, 1);
    assert_true(body_of(f, 1)->asleep);
    for (int frame = 1; frame <= 60; frame++) {
        const double along = pow(frame * FRAME, 2) / 2;
        assert_ok(mw_world_move_body(f->world, 0, (double[]){along, 2 + along, 0}, unturned, NULL));
        run_for(f, FRAME);
    }
    assert_xyz(body_of(f, 0)->position, 0.5, 2.5, 0, 0);
    assert_xyz(body_of(f, 1)->center, 0.5, 3.1, 0, 5e-3);
    run_for(f, 2);
    assert_ok(mw_world_move_body(f->world, 0, (double[]){50, 2, 0}, unturned, NULL));
    run_for(f, 2);
    assert_near(body_of(f, 1)->center[1], 0.5, 2e-3);
}

static void a_turntable_takes_a_box_round(void **state) {
    fixture *f = *state;
    start_world(f, sleepy(earth()));
    add_box(f, 6, 1, 6, of_type(body_at(0, 0.5, 0), MW_BODY_ANIMATED));
    add_box(f, 0.5, 0.5, 0.5, moving(body_at(1, 1.25, 0), 0, 0, -1));
    for (int frame = 1; frame <= 120; frame++) {
        const double rotation[] = {0, sin(frame * FRAME / 2), 0, cos(frame * FRAME / 2)};
        assert_ok(mw_world_move_body(f->world, 0, (double[]){0, 0.5, 0}, rotation, NULL));
        run_for(f, FRAME);
    }
    assert_xyz(body_of(f, 1)->center, cos(2), 1.25, -sin(2), 0.01);
}

static void contacts_carry_the_weight_above_them(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    mw_body_opts body = body_at(0, 0, 0);
    body.mass = 3;
    add_shape(f, mw_shape_create_box(f->ctx, &(mw_bounds){{0, 0, 0}, {2, 1, 2}}, NULL), body);
    body = body_at(1, 1.5, 1);
    body.mass = 2;
    add_ball(f, 0.5, body);
    run_for(f, 1);
    assert_xyz(body_of(f, 0)->position, 0, 0, 0, 1e-6);
    assert_xyz(body_of(f, 0)->center, 1, 0.5, 1, 1e-6);
    mw_contact contacts[5];
    assert_int_equal(mw_world_read_contacts(f->world, NULL, 0), 5);
    mw_world_read_contacts(f->world, contacts, 5);
    double forces[2] = {0, 0};
    for (size_t i = 0; i < 5; i++) {
        assert_xyz(contacts[i].normal, 0, 1, 0, 1e-6);
        assert_int_equal(contacts[i].bodies[0], contacts[i].bodies[1] == 0 ? MW_NONE : 0);
        forces[contacts[i].bodies[1]] += contacts[i].force;
    }
    assert_all_near(forces, ((double[]){5 * GRAVITY, 2 * GRAVITY}), 2, 0.01);
}

static void few_substeps_are_still_sound(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    for (int i = 0; i < 4; i++) {
        add_box(f, 0.3, 0.3, 0.3, body_at(0, 1 + i, 0));
    }
    for (int frame = 0; frame < 96; frame++) {
        assert_ok(mw_world_step(f->world, 1.0 / 24, 1, NULL));
    }
    assert_xyz(body_of(f, 3)->center, 0, 1.05, 0, 5e-3);
}

static void wrong_calls_are_refused(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    mw_shape *ball = mw_shape_create_sphere(f->ctx, NULL, 1, NULL);
    mw_body_opts bodies[] = {body_at(0, 0, 0), body_at(NAN, 0, 0), body_at(0, 0, 0),
                             body_at(0, 0, 0)};
    bodies[0].mass = -1;
    bodies[2].restitution = 2;
    bodies[3].rotation[3] = 0;
    const char *const causes[] = {"the mass is -1", "position", "restitution is 2", "rotation"};
    for (size_t i = 0; i < MWI_COUNT(bodies); i++) {
        assert_int_equal(mw_world_add_body(f->world, ball, &bodies[i], &f->error), MW_NONE);
        assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
        assert_contains(f->error.message, causes[i]);
    }
    assert_null(mw_world_body(f->world, 0));
    add_shape(f, ball, body_at(0, 0, 0));
    assert_int_equal(mw_world_move_body(f->world, 0, unturned, unturned, NULL), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_world_step(f->world, 0, 0, NULL), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_world_step(f->world, NAN, 4, NULL), MW_ERROR_ARGUMENT);
}

/* Enough contacts for several slabs, with every stage at work. */
static void drop_heap(fixture *f) {
    start_world(f, sleepy(earth()));
    add_terrain(f, 3, 4, NULL);
    for (int i = 0; i < 300; i++) {
        mw_body_opts body = body_at(i % 10 * 0.95 - 5, 0.5 + floor(i / 100.0), i / 10 % 10 - 5);
        body = turned(body, (mwi_vec3){1, i % 3, i % 5}, i % 7);
        body.restitution = i % 4 * 0.25;
        (void)(i % 6 == 0 ? add_ball(f, 0.5, body) : add_box(f, 0.9, 0.8, 0.9, body));
    }
    run_for(f, 0.5);
}

static void threads_and_instructions_change_no_bit(void **state) {
    fixture *f = *state;
    static mw_body first[301];
    for (unsigned run = 0; run < 3; run++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = 1 + 2 * run;
        opts.simd = run != 1;
        fixture_restart(f, &opts);
        drop_heap(f);
        for (mw_index i = 0; i < MWI_COUNT(first); i++) {
            first[i] = run == 0 ? *body_of(f, i) : first[i];
            assert_all_near(body_of(f, i)->center, first[i].center, 3, 0);
            assert_all_near(body_of(f, i)->spin, first[i].spin, 3, 0);
        }
    }
}

/* A step that fails can be taken again. */
static void any_allocation_of_a_step_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long idle = f->heap.live_blocks;
    for (long request = 1, failures = 1; failures > 0; request++) {
        start_world(f, sleepy(earth()));
        add_box(f, 1, 1, 1, body_at(0, 0.5, 0));
        add_ball(f, 0.5, body_at(0, 4, 0));
        f->heap.requests_left = request;
        failures = 0;
        for (int frame = 0; frame < 60; frame++) {
            failures += mw_world_step(f->world, FRAME, 2, NULL) == MW_ERROR_MEMORY;
        }
        f->heap.requests_left = 0;
        assert_near(body_of(f, 1)->center[1], 1.5, 1e-3);
        mw_world_free(f->world);
        f->world = NULL;
        assert_int_equal(f->heap.live_blocks, idle);
    }
}

static void too_many_pairs_are_refused(void **state) {
    fixture *f = *state;
    mw_context_opts opts = fixture_options(f);
    opts.max_objects = 1000;
    fixture_restart(f, &opts);
    start_world(f, space());
    for (int i = 0; i < 50; i++) {
        add_ball(f, 1, body_at(0, 0, 0));
    }
    assert_int_equal(mw_world_step(f->world, FRAME, 0, &f->error), MW_ERROR_LIMIT);
    assert_contains(f->error.message, "over 1000 pairs");
}

/* A ball's scale is its radius. */
static void smaller_bodies_get_more_substeps(void **state) {
    fixture *f = *state;
    start_world(f, space());
    const double radii[] = {2, 0.125, 0.001};
    const unsigned in_a_frame[] = {8, 16, 64};
    for (size_t i = 0; i < MWI_COUNT(radii); i++) {
        add_ball(f, radii[i], body_at(10.0 * (double)i, 0, 0));
        assert_int_equal(mw_world_default_substeps(f->world, 1.0 / 60), in_a_frame[i]);
    }
}

static void a_crowd_gets_fewer_substeps(void **state) {
    fixture *f = *state;
    start_world(f, space());
    const size_t counts[] = {160, 320, 640, 2000};
    const unsigned in_a_second[] = {480, 240, 120, 120};
    for (size_t i = 0; i < MWI_COUNT(counts); i++) {
        while (mw_world_body_count(f->world) < counts[i]) {
            add_ball(f, 1, body_at(3.0 * (double)mw_world_body_count(f->world), 0, 0));
        }
        assert_int_equal(mw_world_default_substeps(f->world, 1), in_a_second[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_island_sleeps_and_wakes_as_one),
        TEST(a_slow_drift_in_space_goes_on),
        TEST(an_animated_platform_carries_a_sleeper_and_drops_it),
        TEST(a_turntable_takes_a_box_round),
        TEST(contacts_carry_the_weight_above_them),
        TEST(few_substeps_are_still_sound),
        TEST(smaller_bodies_get_more_substeps),
        TEST(a_crowd_gets_fewer_substeps),
        TEST(wrong_calls_are_refused),
        TEST(threads_and_instructions_change_no_bit),
        TEST(any_allocation_of_a_step_may_fail),
        TEST(too_many_pairs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
