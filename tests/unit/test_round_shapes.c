/* Capsules and cylinders: their mass, and how they roll and rest. */
#include "worlds.h"

static mw_shape *rod(fixture *f, mw_shape_kind kind, mwi_vec3 half, double radius) {
    const double from[] = {-half.x, -half.y, -half.z};
    const double to[] = {half.x, half.y, half.z};
    return (kind == MW_SHAPE_CAPSULE ? mw_shape_create_capsule : mw_shape_create_cylinder)(
        f->ctx, from, to, radius, &f->error);
}

static mw_body_opts fixed_at(double x, double y, double z) {
    return of_type(body_at(x, y, z), MW_BODY_STATIC);
}

/* The expected values are sums over thin discs. */
static void rods_have_the_mass_of_their_slices(void **state) {
    fixture *f = *state;
    for (mw_shape_kind kind = MW_SHAPE_CAPSULE; kind <= MW_SHAPE_CYLINDER; kind++) {
        double volume = 0;
        double axial = 0;
        double transverse = 0;
        for (int i = -20000; i < 20000; i++) {
            const double y = (i + 0.5) * 1e-4;
            const double beyond = fmax(fabs(y) - 1.5, 0);
            const double squared =
                kind == MW_SHAPE_CYLINDER && beyond > 0 ? 0 : 0.25 - beyond * beyond;
            const double slice = MWI_PI * squared * 1e-4;
            volume += slice;
            axial += slice * squared / 2;
            transverse += slice * (squared / 4 + y * y);
        }
        mw_shape *shape = rod(f, kind, (mwi_vec3){0, 0.9, 1.2}, 0.5);
        const mw_shape_info *info = mw_shape_properties(shape);
        assert_near(info->volume, volume, 1e-7);
        assert_near(info->inertia[0], transverse / volume, 1e-7);
        assert_near(info->inertia[5], 0.6 * 0.8 * (axial - transverse) / volume, 1e-7);
        assert_near(info->bounds.high[1], kind == MW_SHAPE_CAPSULE ? 1.4 : 1.3, 1e-15);
        mw_shape_free(shape);
    }
}

static void rods_with_no_volume_are_refused(void **state) {
    fixture *f = *state;
    assert_null(rod(f, MW_SHAPE_CYLINDER, (mwi_vec3){0, 0, 0}, 1));
    assert_contains(f->error.message, "its axis is 0 m long");
    assert_null(rod(f, MW_SHAPE_CAPSULE, (mwi_vec3){0, 1, 0}, 0));
    assert_null(rod(f, MW_SHAPE_CAPSULE, (mwi_vec3){0, NAN, 0}, 1));
    assert_null(rod(f, MW_SHAPE_CYLINDER, (mwi_vec3){0, 1, 0}, INFINITY));
    mw_shape *ball = rod(f, MW_SHAPE_CAPSULE, (mwi_vec3){0, 0, 0}, 1);
    assert_near(mw_shape_properties(ball)->inertia[0], 0.4, 1e-15);
    mw_shape_free(ball);
}

/* The floor is at 0, and is the ground, a box or a mesh. */
static void start_floor(fixture *f, mw_world_opts opts, int floor) {
    opts.ground = floor == 0;
    start_world(f, opts);
    if (floor == 1) {
        add_box(f, 40, 1, 40, fixed_at(0, -0.5, 0));
    } else if (floor == 2) {
        add_terrain(f, 20, 50, NULL);
    }
}

static void a_cylinder_rolls_at_two_thirds(void **state) {
    fixture *f = *state;
    for (int floor = 0; floor < 3; floor++) {
        start_floor(f, slope(15), floor);
        const mw_index it = add_shape(f, rod(f, MW_SHAPE_CYLINDER, (mwi_vec3){0, 0, 0.5}, 0.3),
                                      body_at(0.1, 0.3, 0.05));
        run_for(f, 3);
        const double speed = 3 * 2.0 / 3 * GRAVITY * sin(15 * MWI_PI / 180);
        assert_xyz(body_of(f, it)->velocity, speed, 0, 0, 1e-3);
        assert_xyz(body_of(f, it)->spin, 0, 0, -speed / 0.3, 1e-2);
        assert_near(body_of(f, it)->position[1], 0.3, 1e-3);
    }
}

static void a_capsule_rolls_as_its_inertia_says(void **state) {
    fixture *f = *state;
    for (int floor = 0; floor < 3; floor++) {
        start_floor(f, slope(15), floor);
        /* The tube is 3/5 of the mass, so I = (3/5 × 1/2 + 2/5 × 2/5) m r². */
        const mw_index it = add_shape(f, rod(f, MW_SHAPE_CAPSULE, (mwi_vec3){0, 0, 0.3}, 0.3),
                                      body_at(0.1, 0.3, 0.05));
        run_for(f, 3);
        assert_xyz(body_of(f, it)->velocity, 3 * GRAVITY * sin(15 * MWI_PI / 180) / 1.46, 0, 0,
                   1e-3);
    }
}

static void cylinders_stand_on_each_other(void **state) {
    fixture *f = *state;
    for (int floor = 0; floor < 3; floor++) {
        start_floor(f, earth(), floor);
        mw_index top = 0;
        for (int i = 0; i < 4; i++) {
            top = add_shape(
                f, rod(f, MW_SHAPE_CYLINDER, (mwi_vec3){0, 0.25, 0}, 0.4),
                turned(body_at(0.04 * i, 0.26 + 0.52 * i, 0), (mwi_vec3){1, 0, 0}, i % 2));
        }
        run_for(f, 2);
        assert_xyz(body_of(f, top)->position, 0.12, 1.75, 0, 0.02);
        assert_near(speed_of(f, top), 0, 2e-3);
    }
}

/* Three equal circles that touch have their centres √3 r apart in height. */
static void a_log_rests_between_two_others(void **state) {
    fixture *f = *state;
    for (unsigned kinds = 0; kinds < 4; kinds++) {
        const mw_shape_kind lower = kinds % 2 == 0 ? MW_SHAPE_CAPSULE : MW_SHAPE_CYLINDER;
        const mw_shape_kind upper = kinds / 2 == 0 ? MW_SHAPE_CAPSULE : MW_SHAPE_CYLINDER;
        start_world(f, earth());
        add_shape(f, rod(f, lower, (mwi_vec3){0, 0, 1}, 0.2), fixed_at(-0.2, 1, 0));
        add_shape(f, rod(f, lower, (mwi_vec3){0, 0, 1}, 0.2), fixed_at(0.2, 1, 0));
        const mw_index it =
            add_shape(f, rod(f, upper, (mwi_vec3){0, 0, 1}, 0.2), body_at(0.01, 1.4, 0.4));
        run_for(f, 1.5);
        assert_xyz(body_of(f, it)->position, 0, 1 + 0.2 * sqrt(3), 0.4, 2e-3);
        assert_near(speed_of(f, it), 0, 1e-3);
    }
}

/* Whichever way they land, their centres end a radius or half a length above the floor. */
static void dropped_rods_come_to_rest(void **state) {
    fixture *f = *state;
    for (int i = 0; i < 12; i++) {
        mw_world_opts opts = earth();
        opts.sleep = true;
        start_floor(f, opts, i % 3);
        const bool is_coin = i % 4 == 3;
        const mw_shape_kind kind = i % 4 == 0 ? MW_SHAPE_CAPSULE : MW_SHAPE_CYLINDER;
        mw_body_opts body = body_at(0.1, 1, 0.2);
        body.rolling_friction = 0.05;
        random_fill(body.rotation, 4, -1, 1);
        const mw_index it =
            add_shape(f, rod(f, kind, (mwi_vec3){0, is_coin ? 0.02 : 0.4, 0}, 0.2), body);
        run_for(f, 8);
        const double height = body_of(f, it)->position[1];
        assert_true(body_of(f, it)->asleep);
        assert_near(height, is_coin ? 0.02 : (height > 0.3 ? 0.4 : 0.2), 2e-3);
    }
}

static void a_fast_rod_does_not_pass_a_thin_wall(void **state) {
    fixture *f = *state;
    for (int i = 0; i < 20; i++) {
        start_world(f, space());
        add_box(f, 0.02, 10, 10, fixed_at(0, 0, 0));
        mw_body_opts body = moving(body_at(-2, 0, 0), 100, 0, 0);
        random_fill(body.rotation, 4, -1, 1);
        const mw_index it = add_shape(
            f,
            rod(f, i % 2 == 0 ? MW_SHAPE_CAPSULE : MW_SHAPE_CYLINDER, (mwi_vec3){0, 0.1, 0}, 0.05),
            body);
        run_for(f, 0.05);
        assert_true(body_of(f, it)->position[0] < 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rods_have_the_mass_of_their_slices), TEST(rods_with_no_volume_are_refused),
        TEST(a_cylinder_rolls_at_two_thirds),     TEST(a_capsule_rolls_as_its_inertia_says),
        TEST(cylinders_stand_on_each_other),      TEST(a_log_rests_between_two_others),
        TEST(dropped_rods_come_to_rest),          TEST(a_fast_rod_does_not_pass_a_thin_wall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
