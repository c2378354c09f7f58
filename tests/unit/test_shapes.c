/* The mass and the outlines of shapes. */
#include "worlds.h"

#include "physics/shapes/shape.h"

static void assert_inertia(const mw_shape *shape, double x, double y, double z, double tolerance) {
    const double expected[9] = {x, 0, 0, 0, y, 0, 0, 0, z};
    assert_all_near(mw_shape_properties(shape)->inertia, expected, 9, tolerance);
}

static void boxes_and_spheres_have_their_formulas(void **state) {
    fixture *f = *state;
    mw_shape *box = mw_shape_create_box(f->ctx, &(mw_bounds){{1, 0, 0}, {2, 2, 3}}, NULL);
    assert_near(mw_shape_properties(box)->volume, 6, 0);
    assert_xyz(mw_shape_properties(box)->center, 1.5, 1, 1.5, 0);
    assert_inertia(box, 13.0 / 12, 10.0 / 12, 5.0 / 12, 1e-15);
    mw_shape *ball = mw_shape_create_sphere(f->ctx, (double[]){1, 2, 3}, 2, NULL);
    assert_near(mw_shape_properties(ball)->volume, 32 * MWI_PI / 3, 1e-13);
    assert_inertia(ball, 1.6, 1.6, 1.6, 1e-15);
    mw_shape_free(box);
    mw_shape_free(ball);
}

static void a_hull_of_a_boxs_lattice_is_the_box(void **state) {
    fixture *f = *state;
    double points[3 * 125];
    for (size_t i = 0; i < 125; i++) {
        const size_t steps[] = {i % 5, i / 5 % 5, i / 25};
        for (size_t k = 0; k < 3; k++) {
            points[3 * i + k] = 1e6 + (double)((k + 1) * steps[k]) / 4;
        }
    }
    mw_shape *hull = mw_shape_create_hull(f->ctx, points, 125, NULL);
    assert_near(mw_shape_properties(hull)->volume, 6, 1e-9);
    assert_xyz(mw_shape_properties(hull)->center, 1e6 + 0.5, 1e6 + 1, 1e6 + 1.5, 1e-9);
    assert_inertia(hull, 13.0 / 12, 10.0 / 12, 5.0 / 12, 1e-9);
    assert_int_equal(hull->core.face_count, 6);
    assert_string_equal(f->warnings, "");
    mw_shape_free(hull);
}

/* With legs of 1: the centre is at a quarter, the moments are 3/40 and the products 1/80. */
static void a_tetrahedron_has_products_of_inertia(void **state) {
    fixture *f = *state;
    const double points[] = {0, 0, 0, 1, 0, 0, 0.1, 0.1, 0.1, 0, 1, 0, 0, 0, 1};
    mw_shape *hull = mw_shape_create_hull(f->ctx, points, 5, NULL);
    const mw_shape_info *info = mw_shape_properties(hull);
    assert_near(info->volume, 1.0 / 6, 1e-15);
    assert_xyz(info->center, 0.25, 0.25, 0.25, 1e-15);
    assert_xyz(info->inertia + 3, 1.0 / 80, 3.0 / 40, 1.0 / 80, 1e-15);
    mw_shape_free(hull);
}

static double farthest_outside(const mw_shape *shape, const double *points, size_t count) {
    double farthest = -HUGE_VAL;
    for (size_t i = 0; i < count * shape->core.face_count; i++) {
        const mwi_polytope_face *face = &shape->core.faces[i / count];
        const mwi_vec3 point =
            mwi_sub(mwi_vec3_at(points, i % count), mwi_vec3_load(shape->info.center));
        farthest = fmax(farthest, mwi_dot(point, face->normal) - face->offset);
    }
    return farthest;
}

static void a_hull_holds_its_points(void **state) {
    fixture *f = *state;
    double points[3 * 200];
    for (size_t trial = 0; trial < 100; trial++) {
        const size_t count = 4 + random_below(197);
        random_fill(points, 3 * count, -2, 2);
        for (size_t i = 0; i < 3 * count && trial % 2 == 0; i++) {
            points[i] = round(points[i]); /* many in a plane, in a line or in one place */
        }
        mw_shape *hull = mw_shape_create_hull(f->ctx, points, count, NULL);
        assert_near(farthest_outside(hull, points, count), 0, 1e-4);
        mw_shape_free(hull);
    }
}

static void a_round_hull_is_cut_down_with_a_warning(void **state) {
    fixture *f = *state;
    static double points[3 * 5000];
    random_fill(points, MWI_COUNT(points), -1, 1);
    for (size_t i = 0; i < 5000; i++) {
        mwi_vec3_store(points + 3 * i, mwi_unit(mwi_vec3_at(points, i)));
    }
    mw_shape *hull = mw_shape_create_hull(f->ctx, points, 5000, NULL);
    assert_contains(f->warnings, "shape-approximated");
    assert_true(farthest_outside(hull, points, 5000) < 0.02);
    assert_near(mw_shape_properties(hull)->volume, 4 * MWI_PI / 3, 0.15);
    assert_inertia(hull, 0.4, 0.4, 0.4, 0.012);
    mw_shape_free(hull);
}

static void flat_shapes_are_given_a_thousandth_of_their_length(void **state) {
    fixture *f = *state;
    const double square[] = {0, 0, 0, 3, 0, 0, 3, 2.4, 3.2, 0, 2.4, 3.2};
    const double line[] = {0, 0, 0, 1, 2, 2, 0.5, 1, 1};
    mw_shape *shapes[] = {mw_shape_create_box(f->ctx, &(mw_bounds){{0, 0, 0}, {2, 0, 1}}, NULL),
                          mw_shape_create_hull(f->ctx, square, 4, NULL),
                          mw_shape_create_hull(f->ctx, line, 3, NULL)};
    const double volumes[] = {2 * 0.002, 12 * 0.005, 3 * 0.003 * 0.003};
    assert_contains(f->warnings,
                    "shape-thickened x1 the box is flat, and was given a thickness of 0.002 m");
    start_world(f, earth());
    for (mw_index i = 0; i < 3; i++) {
        assert_near(mw_shape_properties(shapes[i])->volume / volumes[i], 1, 1e-9);
        add_shape(f, shapes[i], turned(body_at(20 * i, 3, 0), (mwi_vec3){1, 0, 1}, 20));
    }
    run_for(f, 4);
    for (mw_index i = 0; i < 3; i++) {
        assert_near(body_of(f, i)->center[1], 0.002, 0.0011);
    }
}

static void shapes_that_are_none_are_refused(void **state) {
    fixture *f = *state;
    const double points[] = {1, 1, 1, 1, 1, 1, 2, 2, 2, 0, NAN, 0};
    assert_null(mw_shape_create_hull(f->ctx, points, 2, &f->error));
    assert_contains(f->error.message, "measures 0 by 0 by 0 m");
    assert_null(mw_shape_create_hull(f->ctx, points, 4, &f->error));
    assert_contains(f->error.message, "not finite");
    assert_null(mw_shape_create_hull(f->ctx, points, 0, &f->error));
    assert_null(mw_shape_create_sphere(f->ctx, NULL, -1, &f->error));
    assert_null(mw_shape_create_mesh(f->ctx, points, 3, (uint32_t[]){0, 1, 3}, 1, &f->error));
    assert_contains(f->error.message, "names point 3 of 3");
    assert_null(mw_shape_create_mesh(f->ctx, points, 3, (uint32_t[]){0, 1, 2}, 1, &f->error));
    assert_contains(f->error.message, "no triangle with an area");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(boxes_and_spheres_have_their_formulas),
        TEST(a_hull_of_a_boxs_lattice_is_the_box),
        TEST(a_tetrahedron_has_products_of_inertia),
        TEST(a_hull_holds_its_points),
        TEST(a_round_hull_is_cut_down_with_a_warning),
        TEST(flat_shapes_are_given_a_thousandth_of_their_length),
        TEST(shapes_that_are_none_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
