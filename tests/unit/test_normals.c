#include "meshes.h"

static const mw_normal_opts missing = {.size = sizeof missing, .mode = MW_NORMALS_MISSING};
static const mw_normal_opts smooth = {.size = sizeof smooth, .mode = MW_NORMALS_SMOOTH};
static const mw_normal_opts flat = {.size = sizeof flat, .mode = MW_NORMALS_FLAT};
static const mwi_vec3 x_axis = {1, 0, 0};
static const mwi_vec3 z_axis = {0, 0, 1};

/* Of make_fold's ridge: twice as much Z as X. */
static mwi_vec3 ridge_normal(void) {
    return (mwi_vec3){1 / sqrt(5), 0, 2 / sqrt(5)};
}

static void compute(mw_mesh *mesh, const mw_normal_opts *opts) {
    bool changed = false;
    assert_ok(mw_mesh_compute_normals(mesh, opts, &changed, NULL));
    assert_true(changed);
}

static mwi_vec3 morphed_normal(const mw_mesh *mesh, size_t vertex) {
    return mwi_add(value_of(mesh, MW_NORMAL, vertex),
                   element_of(mw_mesh_target(mesh, 0, MW_NORMAL, 0), vertex));
}

static void missing_normals_are_weighted_by_area(void **state) {
    mw_mesh *mesh = make_fold(*state);
    compute(mesh, NULL);
    assert_vec3(value_of(mesh, MW_NORMAL, 0), ridge_normal(), 1e-15);
    assert_vec3(value_of(mesh, MW_NORMAL, 5), ridge_normal(), 1e-15);
    assert_vec3(value_of(mesh, MW_NORMAL, 2), z_axis, 0);
    assert_vec3(value_of(mesh, MW_NORMAL, 4), x_axis, 0);
    assert_idle(*state, mesh, mwi_compute_normals, &missing);
    assert_idle(*state, mesh, mwi_compute_normals, &smooth);
    mw_mesh_release(mesh);
}

static void missing_fills_only_the_gaps(void **state) {
    mw_mesh *mesh = make_fold(*state);
    put(mesh, MW_NORMAL, 0, DOUBLES(3, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0));
    compute(mesh, &missing);
    assert_values(mesh, MW_NORMAL,
                  DOUBLES(3, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 1, 0));
    mw_mesh_release(mesh);
}

static void smooth_crosses_a_split_and_keeps_the_vertices(void **state) {
    mw_mesh *mesh = make_fold(*state);
    compute(mesh, &flat);
    assert_ok(mw_mesh_set_indices(mesh, MW_TRIANGLES, INDICES(3, 4, 5, 0, 1, 2), NULL));
    mw_mesh_edit(mesh, MW_POSITION, 0, NULL)[9] = 1e-9;
    mw_mesh_invalidate(mesh);
    const void *indices = mw_mesh_indices(mesh).data;
    compute(mesh, &smooth);
    assert_vec3(value_of(mesh, MW_NORMAL, 3), ridge_normal(), 1e-8);
    assert_vec3(value_of(mesh, MW_NORMAL, 3), value_of(mesh, MW_NORMAL, 0), 0);
    assert_ptr_equal(mw_mesh_indices(mesh).data, indices);
    assert_int_equal(mw_mesh_vertex_count(mesh), 6);
    compute(mesh,
            &(mw_normal_opts){.size = sizeof smooth, .mode = MW_NORMALS_SMOOTH, .rounding = 1e-12});
    assert_vec3(value_of(mesh, MW_NORMAL, 3), x_axis, 1e-8);
    mw_mesh_release(mesh);
}

static void parts_are_smoothed_as_one_and_go_on_sharing(void **state) {
    fixture *f = *state;
    mw_mesh *fold = make_fold(f);
    const int8_t quantised[] = {0, 0, 0, 0, 0, -1, 0, 1, 0};
    mw_mesh *parts[] = {make_part(fold, MW_TRIANGLE_STRIP, INDICES(0, 1, 2)),
                        make_part(fold, MW_LINES, INDICES(0, 1)),
                        make_part(fold, MW_TRIANGLES, INDICES(0, 0, 0)),
                        mwi_mesh_create(&f->job, MW_TRIANGLES, 3),
                        triangles(f, mw_view_make(quantised, MW_I8, 3, 3), NOTHING)};
    assert_true(mwi_compute_normals(&f->job, parts, MWI_COUNT(parts), &smooth));
    assert_vec3(value_of(parts[0], MW_NORMAL, 0), ridge_normal(), 1e-15);
    assert_vec3(value_of(parts[4], MW_NORMAL, 0), ridge_normal(), 1e-15);
    assert_true(mwi_mesh_same_vertices(parts[0], parts[2]));
    assert_true(mwi_mesh_same_vertices(parts[1], fold));
    for (size_t i = 0; i < MWI_COUNT(parts); i++) {
        mw_mesh_release(parts[i]);
    }
    mw_mesh_release(fold);
}

static void the_sides_of_a_sheet_do_not_cancel(void **state) {
    mw_mesh *mesh = triangles(
        *state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0), NOTHING);
    compute(mesh, &smooth);
    assert_values(mesh, MW_NORMAL,
                  DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, -1, 0, 0, -1));
    mw_mesh_release(mesh);
}

static void flat_splits_with_morphs_and_weights(void **state) {
    mw_mesh *mesh = triangles(*state, DOUBLES(3, 0, 0, 0, 0, 1, 0, -2, 0, 0, 0, 0, -1),
                              INDICES(0, 1, 2, 0, 3, 1));
    put(mesh, MW_WEIGHTS, 0, DOUBLES(4, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1));
    assert_ok(mw_mesh_set_target(mesh, 0, DOUBLES(3, 0, 0, 0, 0, 0, 0, 0, 0, 2), NOTHING, NULL));
    compute(mesh, &flat);
    assert_values(mesh, MW_NORMAL,
                  DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 0));
    assert_values(
        mesh, MW_WEIGHTS,
        DOUBLES(4, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0));
    assert_view(mw_mesh_target(mesh, 0, MW_POSITION, 0),
                DOUBLES(3, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0), 0);
    assert_vec3(morphed_normal(mesh, 0), ((mwi_vec3){sqrt(0.5), 0, sqrt(0.5)}), 1e-15);
    assert_vec3(morphed_normal(mesh, 3), x_axis, 0);
    assert_idle(*state, mesh, mwi_compute_normals, &flat);
    mw_mesh_release(mesh);
}

static void flat_drops_a_triangle_with_a_bad_index(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_fold(f);
    mw_mesh_edit_indices(mesh, NULL)[1] = 6;
    compute(mesh, &flat);
    assert_values(mesh, MW_NORMAL, DOUBLES(3, 1, 0, 0, 1, 0, 0, 1, 0, 0));
    assert_contains(f->warnings, "data-dropped x1 triangle 0 was dropped: it has index 6");
    mw_mesh_release(mesh);
}

static void tangents_follow_new_normals(void **state) {
    mw_mesh *mesh = triangles(*state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0), NOTHING);
    put(mesh, MW_TANGENT, 0, DOUBLES(4, 0.6, 0, 0.8, -1, 0, 0.8, 0.6, 1, 0, 0, 1, 1));
    compute(mesh, &smooth);
    const mw_view tangents = mw_mesh_attribute(mesh, MW_TANGENT, 0);
    assert_vec3(element_of(tangents, 0), x_axis, 1e-15);
    assert_near(component_of(tangents, 0, 3), -1, 0);
    assert_near(component_of(tangents, 1, 1), 1, 1e-15);
    assert_near(mwi_length(mwi_cross(element_of(tangents, 2), z_axis)), 1, 1e-15);
    mw_mesh_release(mesh);
}

static void smooth_derives_the_targets_normals(void **state) {
    mw_mesh *mesh = make_fold(*state);
    assert_ok(mw_mesh_set_target(mesh, 0, DOUBLES(3, 0, 0, 0, 0, 0, 0, 1, 0, 0), NOTHING, NULL));
    compute(mesh, &smooth);
    assert_vec3(morphed_normal(mesh, 3), ((mwi_vec3){sqrt(0.5), 0, sqrt(0.5)}), 1e-15);
    mw_mesh_release(mesh);
}

/* The target turns the triangle a quarter round X, which takes Z to -Y and Y to Z. */
static void derived_normals_keep_their_lean(void **state) {
    mw_mesh *mesh = triangles(*state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0), NOTHING);
    put(mesh, MW_NORMAL, 0, DOUBLES(3, 0, 0, 1, 0.6, 0, 0.8, 0, 0.6, 0.8));
    const mw_view turn = DOUBLES(3, 0, 0, 0, 0, 0, 0, 0, -1, 1);
    assert_ok(mw_mesh_set_target(mesh, 0, turn, NOTHING, NULL));
    assert_ok(mw_mesh_set_target(mesh, 1, turn, DOUBLES(3, 7, 0, 0), NULL));
    bool changed = false;
    assert_ok(mw_mesh_derive_target_normals(mesh, &changed, NULL));
    assert_true(changed);
    assert_vec3(morphed_normal(mesh, 0), ((mwi_vec3){0, -1, 0}), 1e-15);
    assert_vec3(morphed_normal(mesh, 1), ((mwi_vec3){0.6, -0.8, 0}), 1e-15);
    assert_vec3(morphed_normal(mesh, 2), ((mwi_vec3){0, -0.8, 0.6}), 1e-15);
    assert_near(component_of(mw_mesh_target(mesh, 1, MW_NORMAL, 0), 0, 0), 7, 0);
    assert_ok(mw_mesh_derive_target_normals(mesh, &changed, NULL));
    assert_false(changed);
    mw_mesh_release(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(missing_normals_are_weighted_by_area),
        TEST(missing_fills_only_the_gaps),
        TEST(smooth_crosses_a_split_and_keeps_the_vertices),
        TEST(parts_are_smoothed_as_one_and_go_on_sharing),
        TEST(the_sides_of_a_sheet_do_not_cancel),
        TEST(flat_splits_with_morphs_and_weights),
        TEST(flat_drops_a_triangle_with_a_bad_index),
        TEST(tangents_follow_new_normals),
        TEST(smooth_derives_the_targets_normals),
        TEST(derived_normals_keep_their_lean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
