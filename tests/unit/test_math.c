#include "support.h"

#include "math/matrix.h"

enum {
    ROUNDS = 2000
};

static mwi_vec3 random_vector(void) {
    double values[3];
    random_fill(values, 3, -2, 2);
    return mwi_vec3_load(values);
}

static mwi_matrix random_matrix(void) {
    double values[16];
    random_fill(values, 16, -2, 2);
    return mwi_matrix_load(values);
}

static mwi_quat turn_about(mwi_vec3 axis, double angle) {
    const mwi_vec3 v = mwi_scale(axis, sin(angle / 2));
    return (mwi_quat){v.x, v.y, v.z, cos(angle / 2)};
}

static void compose_agrees_with_rodrigues_formula(void **state) {
    (void)state;
    for (int i = 0; i < ROUNDS; i++) {
        const mwi_vec3 axis = mwi_unit(random_vector());
        const double angle = random_between(-7, 7);
        mw_transform transform = {{1, 2, 3}, {0}, {2, -3, 0.5}};
        mwi_quat_store(transform.rotation, turn_about(axis, angle));
        const mwi_matrix matrix = mwi_matrix_compose(&transform);
        const mwi_vec3 p = random_vector();
        double moved[3];
        mwi_vec3_store(moved, mwi_matrix_point(&matrix, p));

        const mwi_vec3 v = {2 * p.x, -3 * p.y, 0.5 * p.z};
        const mwi_vec3 around =
            mwi_add(mwi_scale(v, cos(angle)), mwi_scale(mwi_cross(axis, v), sin(angle)));
        const mwi_vec3 turned =
            mwi_add(around, mwi_scale(axis, mwi_dot(axis, v) * (1 - cos(angle))));
        assert_xyz(moved, turned.x + 1, turned.y + 2, turned.z + 3, 2e-14);
        assert_near(mwi_matrix_determinant(&matrix), -3, 2e-14);
    }
}

static void decompose_undoes_compose_with_mirrors_and_zero_scales(void **state) {
    (void)state;
    for (unsigned i = 0; i < ROUNDS; i++) {
        mw_transform transform = {.translation = {1, 2, 3}};
        random_fill(transform.rotation, 4, -1, 1);
        transform.rotation[3] *= i % 5 != 0; /* half turns */
        for (unsigned axis = 0; axis < 3; axis++) {
            transform.scale[axis] = i >> axis & 1 ? random_between(-3, 3) : 0;
        }
        const mwi_matrix matrix = mwi_matrix_compose(&transform);
        const mw_transform found = mwi_matrix_decompose(&matrix);
        const mwi_matrix again = mwi_matrix_compose(&found);
        assert_all_near(again.m, matrix.m, 16, 1e-13);
        assert_near(mwi_matrix_shear(&matrix, &found), 0, 1e-13);
    }
}

static void split_reproduces_sheared_and_flat_matrices(void **state) {
    (void)state;
    for (int i = 0; i < ROUNDS; i++) {
        mwi_matrix matrix = random_matrix();
        if (i % 4 == 0) {
            mwi_vec3_store(matrix.m + 8, mwi_matrix_column(&matrix, 0));
        }
        mw_transform outer;
        mw_transform inner;
        mwi_matrix_split(&matrix, &outer, &inner);
        const mwi_matrix second = mwi_matrix_compose(&outer);
        const mwi_matrix first = mwi_matrix_compose(&inner);
        const mwi_matrix product = mwi_matrix_multiply(&second, &first);
        assert_all_near(product.m, matrix.m, 16, 1e-13);
        assert_xyz(inner.scale, 1, 1, 1, 0);
    }
}

static void a_matrix_times_its_inverse_is_the_identity(void **state) {
    (void)state;
    const mwi_matrix identity = mwi_matrix_identity();
    for (int i = 0; i < ROUNDS; i++) {
        mwi_matrix matrix = random_matrix();
        mwi_matrix inverse;
        assert_true(mwi_matrix_invert(&matrix, &inverse));
        const mwi_matrix product = mwi_matrix_multiply(&matrix, &inverse);
        assert_all_near(product.m, identity.m, 16, 1e-13 / fabs(mwi_matrix_determinant(&matrix)));
        mwi_vec3_store(matrix.m + 8, mwi_scale(mwi_matrix_column(&matrix, 0), 0.3));
        assert_false(mwi_matrix_invert(&matrix, &inverse));
    }
}

static void normals_stay_perpendicular_and_outward(void **state) {
    (void)state;
    for (int i = 0; i < ROUNDS; i++) {
        const mwi_matrix matrix = random_matrix();
        const mwi_matrix for_normals = mwi_matrix_for_normals(&matrix);
        const mwi_vec3 normal = mwi_unit(random_vector());
        const mwi_vec3 turned = mwi_matrix_vector(&for_normals, normal);
        const mwi_vec3 tangent = mwi_matrix_vector(&matrix, mwi_perpendicular(normal));
        assert_near(mwi_dot(mwi_unit(turned), tangent), 0, 1e-12);
        assert_true(mwi_dot(turned, mwi_matrix_vector(&matrix, normal)) > 0);
    }
}

static void slerp_turns_at_a_steady_rate_however_small_the_angle(void **state) {
    (void)state;
    for (int i = 0; i < ROUNDS; i++) {
        const mwi_vec3 axis = mwi_unit(random_vector());
        const double start = random_between(-3, 3);
        const double sweep = random_between(-3, 3) * pow(10, -(i % 20));
        const double share = random_between(0, 1);
        const double extra_turn = i % 3 == 0 ? 2 * M_PI : 0; /* negates the quaternion */
        double found[4];
        double expected[4];
        mwi_quat_store(found, mwi_quat_slerp(turn_about(axis, start),
                                             turn_about(axis, start + sweep + extra_turn), share));
        mwi_quat_store(expected, turn_about(axis, start + share * sweep));
        assert_all_near(found, expected, 4, 4e-15);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(compose_agrees_with_rodrigues_formula),
        TEST(decompose_undoes_compose_with_mirrors_and_zero_scales),
        TEST(split_reproduces_sheared_and_flat_matrices),
        TEST(a_matrix_times_its_inverse_is_the_identity),
        TEST(normals_stay_perpendicular_and_outward),
        TEST(slerp_turns_at_a_steady_rate_however_small_the_angle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
