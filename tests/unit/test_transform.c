#include "meshes.h"

static mwi_matrix scaling(double x, double y, double z) {
    return (mwi_matrix){{x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1}};
}

static mw_mesh *make_globe(const fixture *f) {
    mw_mesh *mesh = mw_mesh_create_sphere(f->ctx, 1, 9, 6, NULL);
    assert_ok(mw_mesh_compute_tangents(mesh, NULL, NULL, NULL));
    return mesh;
}

static void a_scaled_sphere_has_the_ellipsoids_normals(void **state) {
    mw_mesh *mesh = make_globe(*state);
    const mwi_matrix matrix = scaling(3, 0.4, 1);
    assert_ok(mw_mesh_transform(mesh, matrix.m, NULL, NULL));
    for (size_t i = 0; i < mw_mesh_vertex_count(mesh); i++) {
        const mwi_vec3 p = value_of(mesh, MW_POSITION, i);
        const mwi_vec3 gradient = {p.x / 9, p.y / 0.16, p.z};
        assert_near(mwi_dot(p, gradient), 1, 1e-14);
        assert_vec3(value_of(mesh, MW_NORMAL, i), mwi_unit(gradient), 1e-14);
    }
    mw_mesh_release(mesh);
}

static void tangents_take_the_matrix_and_stay_perpendicular(void **state) {
    mw_mesh *before = make_globe(*state);
    mw_mesh *mesh = mw_mesh_copy(before, NULL);
    const mwi_matrix matrix = scaling(13, 1, 1);
    assert_ok(mw_mesh_transform(mesh, matrix.m, NULL, NULL));
    for (size_t i = 0; i < mw_mesh_vertex_count(mesh); i++) {
        const mwi_vec3 old = value_of(before, MW_TANGENT, i);
        const mwi_vec3 tangent = value_of(mesh, MW_TANGENT, i);
        assert_vec3(tangent, mwi_unit((mwi_vec3){13 * old.x, old.y, old.z}), 1e-13);
        assert_near(mwi_dot(tangent, value_of(mesh, MW_NORMAL, i)), 0, 1e-14);
    }
    mw_mesh_release(before);
    mw_mesh_release(mesh);
}

static void a_mirror_reverses_the_winding_and_the_handedness(void **state) {
    mw_mesh *mesh = triangles(*state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0), NOTHING);
    put(mesh, MW_NORMAL, 0, DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0, 1));
    put(mesh, MW_TANGENT, 0, DOUBLES(4, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, -1));
    const mwi_matrix matrix = scaling(-1, 1, 1);
    assert_ok(mw_mesh_transform(mesh, matrix.m, NULL, NULL));
    assert_vec3(cross_of(mesh, 0), ((mwi_vec3){0, 0, 1}), 0);
    assert_values(mesh, MW_NORMAL, DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0, 1));
    assert_values(mesh, MW_TANGENT, DOUBLES(4, -1, 0, 0, -1, -1, 0, 0, -1, -1, 0, 0, 1));
    mw_mesh_release(mesh);
}

static mwi_vec3 half_morphed(const mw_mesh *mesh, mw_attribute attribute, size_t vertex) {
    const mwi_vec3 shift = element_of(mw_mesh_target(mesh, 0, attribute, 0), vertex);
    return mwi_add(value_of(mesh, attribute, vertex), mwi_scale(shift, 0.5));
}

/* A morphed normal must stay at right angles to whatever it was at right angles to. */
static void check_morphs(const mw_mesh *before, const mw_mesh *after, const mwi_matrix *matrix) {
    for (size_t i = 0; i < mw_mesh_vertex_count(after); i++) {
        assert_vec3(half_morphed(after, MW_POSITION, i),
                    mwi_matrix_point(matrix, half_morphed(before, MW_POSITION, i)), 1e-13);
        const mwi_vec3 old = half_morphed(before, MW_NORMAL, i);
        const mwi_vec3 across = mwi_perpendicular(old);
        const mwi_vec3 spanned = mwi_cross(mwi_matrix_vector(matrix, across),
                                           mwi_matrix_vector(matrix, mwi_cross(old, across)));
        assert_vec3(mwi_unit(half_morphed(after, MW_NORMAL, i)),
                    mwi_scale(mwi_unit(spanned), copysign(1, mwi_matrix_determinant(matrix))),
                    1e-9);
    }
}

static void random_matrices_scale_the_volume_and_can_be_undone(void **state) {
    mw_mesh *before = make_globe(*state);
    double shifts[2][60];
    random_fill(shifts[0], 60, -1, 1);
    random_fill(shifts[1], 60, -1, 1);
    assert_ok(mw_mesh_set_target(before, 0, mw_view_make(shifts[0], MW_F64, 3, 20),
                                 mw_view_make(shifts[1], MW_F64, 3, 20), NULL));
    for (int round = 0; round < 50; round++) {
        double values[16];
        random_fill(values, 16, -2, 2);
        const mwi_matrix matrix = mwi_matrix_load(values);
        mwi_matrix inverse;
        assert_true(mwi_matrix_invert(&matrix, &inverse));
        mw_mesh *mesh = mw_mesh_copy(before, NULL);
        assert_ok(mw_mesh_transform(mesh, matrix.m, NULL, NULL));
        assert_near(volume_of(mesh), fabs(mwi_matrix_determinant(&matrix)) * volume_of(before),
                    1e-11);
        check_morphs(before, mesh, &matrix);
        assert_ok(mw_mesh_transform(mesh, inverse.m, NULL, NULL));
        for (mw_attribute attribute = MW_POSITION; attribute <= MW_TANGENT; attribute++) {
            assert_view(mw_mesh_attribute(mesh, attribute, 0),
                        mw_mesh_attribute(before, attribute, 0), 1e-9);
        }
        assert_view(mw_mesh_indices(mesh), mw_mesh_indices(before), 0);
        mw_mesh_release(mesh);
    }
    mw_mesh_release(before);
}

static void the_identity_and_bad_matrices_change_nothing(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_fold(f);
    const uint64_t before = hash_of(mesh);
    const mwi_matrix identity = scaling(1, 1, 1);
    assert_idle(f, mesh, mwi_transform_meshes, &identity);
    const struct {
        mwi_matrix matrix;
        const char *message;
    } cases[] = {{scaling(1, 0, 1), "the matrix is singular"},
                 {scaling(1, nan(""), 1), "element 5 of the matrix is NaN"},
                 {{{1, 0, 0, 0.5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}}, "not affine"}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_int_equal(mw_mesh_transform(mesh, cases[i].matrix.m, NULL, &f->error),
                         MW_ERROR_ARGUMENT);
        assert_contains(f->error.message, cases[i].message);
        assert_int_equal(hash_of(mesh), before);
    }
    mw_mesh_edit(mesh, MW_POSITION, 0, NULL)[0] = 1e308;
    const mwi_matrix doubling = scaling(2, 2, 2);
    mw_mesh_transform(mesh, doubling.m, NULL, &f->error);
    assert_contains(f->error.message, "positions too large");
    mw_mesh_release(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_scaled_sphere_has_the_ellipsoids_normals),
        TEST(tangents_take_the_matrix_and_stay_perpendicular),
        TEST(a_mirror_reverses_the_winding_and_the_handedness),
        TEST(random_matrices_scale_the_volume_and_can_be_undone),
        TEST(the_identity_and_bad_matrices_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
