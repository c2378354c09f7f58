/* Where bodies meet: edges, walls, meshes, overlaps and stacks. */
#include "worlds.h"

#include "physics/collision/convex.h"
#include "physics/shapes/shape.h"

static mw_body_opts fixed_at(double x, double y, double z) {
    return of_type(body_at(x, y, z), MW_BODY_STATIC);
}

static mw_world_opts groundless(void) {
    mw_world_opts opts = earth();
    opts.ground = false;
    return opts;
}

static mwi_convex place_at_random(const mw_shape *shape) {
    double numbers[4];
    random_fill(numbers, 4, -1, 1);
    mwi_convex convex = {.core = &shape->core};
    mwi_quat_to_axes(mwi_quat_unit(mwi_quat_load(numbers)), convex.axes);
    random_fill(numbers, 3, -1.2, 1.2);
    convex.origin = mwi_vec3_load(numbers);
    return convex;
}

static double gap_along(const mwi_convex *a, const mwi_convex *b, mwi_vec3 normal) {
    double highest = -HUGE_VAL;
    double lowest = HUGE_VAL;
    for (size_t i = 0; i < 8; i++) {
        highest = fmax(highest, mwi_dot(mwi_convex_corner(a, i), normal));
        lowest = fmin(lowest, mwi_dot(mwi_convex_corner(b, i), normal));
    }
    return lowest - highest;
}

/* A gap along any direction is at most the distance, so one whose far end is on the first box too
 * is the distance. */
static void the_two_ways_of_parting_boxes_agree_with_their_corners(void **state) {
    fixture *f = *state;
    mw_shape *box =
        mw_shape_create_box(f->ctx, &(mw_bounds){{-1, -0.5, -0.2}, {1, 0.5, 0.2}}, NULL);
    for (int trial = 0; trial < 2000; trial++) {
        const mwi_convex a = place_at_random(box);
        const mwi_convex b = place_at_random(box);
        const mwi_separation general = mwi_convex_separation(&a, &b, (mwi_vec3){0, 0, 0}, HUGE_VAL,
                                                             0.5, &(mwi_simplex_cache){0});
        mwi_separation quick;
        mwi_boxes_separation(&a, &b, HUGE_VAL, 0.5, &quick);
        assert_near(general.gap, gap_along(&a, &b, general.normal), 1e-12);
        assert_near(quick.gap, gap_along(&a, &b, quick.normal), 1e-9);
        assert_true(quick.gap > 0 ? general.gap > quick.gap - 1e-9
                                  : general.gap < quick.gap + 1e-7);
        if (quick.gap > 0) {
            const mwi_vec3 end = mwi_add_scaled(general.point, general.normal, -general.gap);
            const mwi_vec3 local = mwi_convex_turn_back(&a, mwi_sub(end, a.origin));
            assert_near(fmax(fabs(local.x) - 1, fmax(fabs(local.y) - 0.5, fabs(local.z) - 0.2)), 0,
                        1e-7);
        }
    }
    mw_shape_free(box);
}

static mw_shape *bar_hull(const fixture *f, double x, double y, double z) {
    double points[24];
    for (size_t i = 0; i < 24; i++) {
        points[i] = (i / 3 >> i % 3 & 1 ? 0.5 : -0.5) * (double[]){x, y, z}[i % 3];
    }
    return mw_shape_create_hull(f->ctx, points, 8, NULL);
}

static void two_bars_meet_edge_on_edge(void **state) {
    fixture *f = *state;
    for (int as_hulls = 0; as_hulls < 2; as_hulls++) {
        start_world(f, earth());
        const mw_body_opts lower = turned(fixed_at(0, 1, 0), (mwi_vec3){1, 0, 0}, 45);
        const mw_body_opts upper = turned(body_at(0, 1.6, 0), (mwi_vec3){0, 0, 1}, 45);
        (void)(as_hulls ? add_shape(f, bar_hull(f, 4, 0.2, 0.2), lower)
                        : add_box(f, 4, 0.2, 0.2, lower));
        add_box(f, 0.2, 0.2, 4, upper);
        run_for(f, 0.6);
        assert_xyz(body_of(f, 1)->center, 0, 1 + 0.2 * sqrt(2), 0, 1e-4);
        mw_contact contact;
        assert_int_equal(mw_world_read_contacts(f->world, &contact, 1), 1);
        assert_xyz(contact.point, 0, 1 + 0.1 * sqrt(2), 0, 1e-4);
        assert_near(contact.force, 0.16 * 1000 * GRAVITY, 1e-3);
    }
}

static void crossed_planks_rest_face_on_face(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 4, 0.2, 0.5, body_at(0, 0.1, 0));
    add_box(f, 0.5, 0.2, 4, body_at(0.3, 0.8, 0.1));
    run_for(f, 2);
    assert_xyz(body_of(f, 1)->center, 0.3, 0.3, 0.1, 1e-3);
}

static void a_box_topples_only_past_the_tables_edge(void **state) {
    fixture *f = *state;
    for (int is_past = 0; is_past < 2; is_past++) {
        start_world(f, earth());
        add_box(f, 4, 2, 4, fixed_at(0, 1, 0));
        add_box(f, 1, 1, 1, body_at(is_past ? 2.01 : 1.99, 2.5, 0));
        run_for(f, 4);
        assert_near(body_of(f, 1)->center[1], is_past ? 0.5 : 2.5, 2e-3);
    }
}

static void add_thin_wall(fixture *f, int kind) {
    const double points[] = {5, -2, -2, 5, 2, -2, 5, 2, 2, 5, -2, 2};
    if (kind == 0) {
        add_box(f, 0.01, 4, 4, fixed_at(5, 0, 0));
    } else {
        add_shape(f,
                  mw_shape_create_mesh(f->ctx, points, 4, (uint32_t[]){0, 1, 2, 0, 2, 3}, 2, NULL),
                  fixed_at(0, 0, 0));
    }
}

static void bullets_do_not_pass_through_thin_walls(void **state) {
    fixture *f = *state;
    for (int trial = 0; trial < 60; trial++) {
        start_world(f, space());
        add_thin_wall(f, trial % 2);
        const double speed = random_between(20, 2000);
        mw_body_opts bullet = moving(body_at(0, 0, 0), speed, trial % 3 * 0.01 * speed, 0);
        random_fill(bullet.spin, 3, -100, 100);
        bullet.restitution = trial % 5 * 0.2;
        add_random_body(f, 0.03, bullet);
        for (int frame = 0; frame < 20; frame++) {
            run_for(f, FRAME);
            const double *at = body_of(f, 1)->center;
            assert_true(at[0] < 5 || fabs(at[1]) > 2 || fabs(at[2]) > 2);
        }
    }
}

static void a_near_miss_is_not_deflected(void **state) {
    fixture *f = *state;
    for (int kind = 0; kind < 2; kind++) {
        start_world(f, space());
        add_thin_wall(f, kind);
        add_ball(f, 0.01, moving(body_at(0, 2.012, 0), 900, 0, 0));
        run_for(f, 0.1);
        assert_xyz(body_of(f, 1)->center, 90, 2.012, 0, 1e-9);
    }
}

static void a_struck_ball_does_not_pass_through_either(void **state) {
    fixture *f = *state;
    start_world(f, space());
    add_thin_wall(f, 1);
    add_ball(f, 0.01, body_at(4.5, 0, 0));
    mw_body_opts bullet = moving(body_at(3.9, 0, 0), 900, 0, 0);
    bullet.restitution = 1;
    add_ball(f, 0.01, bullet);
    assert_ok(mw_world_step(f->world, 0.003, 3, NULL));
    assert_xyz(body_of(f, 1)->center, 4.99, 0, 0, 1e-4);
}

static void overlaps_part_gently(void **state) {
    fixture *f = *state;
    start_world(f, space());
    add_box(f, 1, 1, 1, body_at(0, 0, 0));
    add_box(f, 1, 1, 1, body_at(0.2, 0, 0));
    add_ball(f, 0.5, body_at(9, 0, 0));
    add_ball(f, 0.5, body_at(9, 0, 0));
    run_for(f, 0.1);
    assert_true(body_of(f, 1)->center[0] < 0.3);
    run_for(f, 2);
    assert_xyz(body_of(f, 1)->center, 0.6, 0, 0, 1e-3);
    assert_near(fabs(body_of(f, 3)->center[1] - body_of(f, 2)->center[1]), 1, 2e-3);
    assert_near(add_up(f).kinetic_energy, 0, 1e-12);
}

static void a_buried_box_rises_without_a_jump(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 1, 1, 1, body_at(0, -1, 0));
    for (int frame = 0; frame < 120; frame++) {
        run_for(f, FRAME);
        assert_true(body_of(f, 0)->center[1] <= 0.5);
    }
    assert_xyz(body_of(f, 0)->center, 0, 0.5, 0, 2e-3);
}

static void seams_and_inner_edges_trip_nothing(void **state) {
    fixture *f = *state;
    for (int is_mesh = 0; is_mesh < 2; is_mesh++) {
        start_world(f, groundless());
        add_box(f, 1, 1, 1, moving(body_at(0, 0.5, 0), 3, 0, 4));
        add_ball(f, 0.5, moving(body_at(-3, 0.5, -3), 1.4, 0, 0));
        for (int i = 0; i < 64 && !is_mesh; i++) {
            add_box(f, 1, 1, 1, fixed_at(i % 8 - 4, -0.5, floor(i / 8.0) - 4));
        }
        if (is_mesh) {
            add_terrain(f, 4, 20, NULL);
        }
        run_for(f, 2);
        assert_xyz(body_of(f, 0)->center, 15 / GRAVITY, 0.5, 20 / GRAVITY, 0.006);
        assert_xyz(body_of(f, 1)->velocity, 1, 0, 0, 1e-3);
    }
}

static double bumpy_bowl(double x, double z) {
    return 0.15 * (x * x + z * z) + 0.1 * sin(3 * x) * cos(2 * z);
}

static void a_mesh_holds_all_that_falls_or_is_pressed_into_it(void **state) {
    fixture *f = *state;
    start_world(f, groundless());
    add_terrain(f, 6, 24, bumpy_bowl);
    for (int i = 0; i < 16; i++) {
        const double x = i % 4 - 1.5;
        const double z = floor(i / 4.0) - 1.5;
        const double height = i % 2 == 0 ? 0.2 : 2 + 0.1 * i;
        add_random_body(f, 0.7, body_at(x, bumpy_bowl(x, z) + height, z));
    }
    run_for(f, 3);
    for (mw_index i = 1; i <= 16; i++) {
        const double *at = body_of(f, i)->center;
        assert_true(at[1] > bumpy_bowl(at[0], at[2]) + 0.1);
    }
}

static void columns_neither_creep_nor_jitter_at_any_size(void **state) {
    fixture *f = *state;
    const double sizes[] = {0.02, 1, 50};
    for (size_t k = 0; k < MWI_COUNT(sizes); k++) {
        const double size = sizes[k];
        start_world(f, earth());
        for (int i = 0; i < 12; i++) {
            const double x = i < 11 ? random_between(-0.03, 0.03) : 0;
            const mw_body_opts box = body_at(x * size, (i + 0.5) * size, 0);
            add_box(f, size, size, size, turned(box, (mwi_vec3){0, 1, 0}, 3.0 * i));
        }
        run_for(f, 3);
        const mw_body before = *body_of(f, 11);
        assert_xyz(before.center, 0, 11.5 * size, 0, 2e-3 * size);
        run_for(f, 3);
        assert_all_near(body_of(f, 11)->center, before.center, 3, 1e-4 * size);
        assert_true(speed_of(f, 11) < 1e-4 * size);
    }
}

static void a_light_box_carries_a_heavy_one(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    add_box(f, 1, 1, 1, body_at(0, 0.5, 0));
    mw_body_opts heavy = body_at(0.1, 1.5, 0);
    heavy.density = 5e5;
    add_box(f, 1, 1, 1, heavy);
    run_for(f, 4);
    assert_xyz(body_of(f, 1)->center, 0.1, 1.5, 0, 5e-3);
    assert_true(mw_world_is_settled(f->world));
}

static void rough_hulls_stack_without_rocking(void **state) {
    fixture *f = *state;
    start_world(f, earth());
    for (int i = 0; i < 3; i++) {
        double points[3 * 125];
        for (size_t k = 0; k < MWI_COUNT(points); k++) {
            const size_t steps[] = {k / 3 % 5, k / 15 % 5, k / 75};
            points[k] = (double)steps[k % 3] / 4 - 0.5 + random_between(-3e-3, 3e-3);
        }
        add_shape(f, mw_shape_create_hull(f->ctx, points, 125, NULL),
                  turned(body_at(0.05 * i, 0.52 + 1.02 * i, 0), (mwi_vec3){0, 1, 0}, 10.0 * i));
    }
    run_for(f, 3);
    assert_xyz(body_of(f, 2)->center, 0.1, 2.51, 0, 0.02);
    for (int frame = 0; frame < 30; frame++) {
        run_for(f, FRAME);
        assert_true(mw_world_is_settled(f->world));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_two_ways_of_parting_boxes_agree_with_their_corners),
        TEST(two_bars_meet_edge_on_edge),
        TEST(crossed_planks_rest_face_on_face),
        TEST(a_box_topples_only_past_the_tables_edge),
        TEST(bullets_do_not_pass_through_thin_walls),
        TEST(a_near_miss_is_not_deflected),
        TEST(a_struck_ball_does_not_pass_through_either),
        TEST(overlaps_part_gently),
        TEST(a_buried_box_rises_without_a_jump),
        TEST(seams_and_inner_edges_trip_nothing),
        TEST(a_mesh_holds_all_that_falls_or_is_pressed_into_it),
        TEST(columns_neither_creep_nor_jitter_at_any_size),
        TEST(a_light_box_carries_a_heavy_one),
        TEST(rough_hulls_stack_without_rocking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
