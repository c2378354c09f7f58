/* Tall stacks stand where statics says that they can, and fall where it says that they cannot. */
#include "worlds.h"

static mw_index add_column(fixture *f, int count, double gap, double scatter) {
    mw_index top = MW_NONE;
    for (int i = 0; i < count; i++) {
        const double x = i + 1 < count ? random_between(-scatter, scatter) : 0;
        const mw_body_opts box = body_at(x, (i + 1) * (1 + gap) - 0.5, 0);
        top = add_box(f, 1, 1, 1, turned(box, (mwi_vec3){0, 1, 0}, 100 * scatter * i));
    }
    return top;
}

static void a_column_of_fifty_stands_still(void **state) {
    fixture *f = *state;
    for (int is_untidy = 0; is_untidy < 2; is_untidy++) {
        start_world(f, earth());
        const mw_index top = add_column(f, 50, 0, 0.03 * is_untidy);
        run_for(f, 15);
        assert_xyz(body_of(f, top)->center, 0, 49.5, 0, 1e-6);
    }
}

/* Each contact may keep half the slop, 1.3 mm. */
static void a_dropped_column_comes_to_rest(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    const mw_index top = add_column(f, 50, 0.02, 0.03);
    run_for(f, 10);
    assert_xyz(body_of(f, top)->center, 0, 49.5, 0, 50 * 1.3e-3);
    assert_near(speed_of(f, top), 0, 1e-6);
}

static void a_squashed_column_regains_its_height(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    const mw_index top = add_column(f, 50, -0.02, 0);
    for (int frame = 0; frame < 120; frame++) {
        assert_ok(mw_world_step(f->world, FRAME, 2, NULL));
    }
    assert_xyz(body_of(f, top)->center, 0, 49.5, 0, 50 * 1.3e-3);
}

/* The column tips once tan θ passes its width over its height. */
static void a_column_tips_only_past_its_base(void **state) {
    fixture *f = *state;
    for (int is_past = 0; is_past < 2; is_past++) {
        start_world(f, slope(atan((is_past ? 1.05 : 0.95) / 20) * 180 / MWI_PI));
        const mw_index top = add_column(f, 20, 0, 0);
        run_for(f, 6);
        const double *at = body_of(f, top)->center;
        assert_true(is_past ? at[0] > 1 : fabs(at[0]) < 1e-6);
    }
}

static void a_stack_slides_as_one(void **state) {
    fixture *f = *state;
    mw_world_opts world = slope(10);
    world.ground_friction = 0.02;
    start_world(f, world);
    const mw_index top = add_column(f, 4, 0, 0);
    run_for(f, 0.5);
    const double before = body_of(f, top)->velocity[0];
    run_for(f, 1);
    const double angle = 10 * MWI_PI / 180;
    assert_xyz(body_of(f, top)->velocity, before + GRAVITY * (sin(angle) - 0.1 * cos(angle)), 0, 0,
               1e-3);
}

static void a_box_carries_a_million_times_its_mass(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 1, 1, 1, body_at(0, 0.5, 0));
    mw_body_opts heavy = body_at(0.1, 1.5, 0);
    heavy.density = 1e9;
    add_box(f, 1, 1, 1, heavy);
    run_for(f, 2);
    assert_xyz(body_of(f, 1)->center, 0.1, 1.5, 0, 1e-6);
}

static void a_marble_keeps_spinning_on_a_stack(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_column(f, 50, 0, 0);
    mw_body_opts marble = body_at(0, 50.01, 0);
    marble.spin[1] = 0.1;
    const mw_index top = add_ball(f, 0.01, marble);
    run_for(f, 0.05);
    assert_near(body_of(f, top)->spin[1], 0.1, 1e-3);
}

static void a_pyramid_bears_on_the_ground_with_its_weight(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    mw_index top = MW_NONE;
    for (int side = 10; side > 0; side--) {
        for (int i = 0; i < side * side; i++) {
            const div_t cell = div(i, side);
            const double middle = (side - 1) / 2.0;
            top = add_box(
                f, 1, 1, 1,
                body_at(1.1 * (cell.quot - middle), 10.5 - side, 1.1 * (cell.rem - middle)));
        }
    }
    for (int frame = 0; frame < 30; frame++) {
        assert_ok(mw_world_step(f->world, FRAME, 2, NULL));
    }
    assert_xyz(body_of(f, top)->center, 0, 9.5, 0, 1e-6);
    static mw_contact contacts[4 * (100 + 4 * 285)];
    assert_int_equal(mw_world_read_contacts(f->world, contacts, MWI_COUNT(contacts)),
                     MWI_COUNT(contacts));
    double load = 0;
    for (size_t i = 0; i < MWI_COUNT(contacts); i++) {
        load += contacts[i].bodies[0] == MW_NONE ? contacts[i].force : 0;
    }
    assert_near(load, 385 * 1000 * GRAVITY, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_column_of_fifty_stands_still),
        TEST(a_dropped_column_comes_to_rest),
        TEST(a_squashed_column_regains_its_height),
        TEST(a_column_tips_only_past_its_base),
        TEST(a_stack_slides_as_one),
        TEST(a_box_carries_a_million_times_its_mass),
        TEST(a_marble_keeps_spinning_on_a_stack),
        TEST(a_pyramid_bears_on_the_ground_with_its_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
