#include "meshes.h"

static mw_mesh *make_triangle(const fixture *f) {
    return triangles(f, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 2, 0), INDICES(0, 1, 2));
}

static void optional_arrays_come_and_go(void **state) {
    mw_mesh *mesh = make_triangle(*state);
    const mw_view values[] = {[MW_NORMAL] = DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0, 1),
                              [MW_TANGENT] = DOUBLES(4, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, -1),
                              [MW_UV] = DOUBLES(2, 0, 0, 1, 0, 0, 1),
                              [MW_COLOR] = DOUBLES(3, 1, 0, 0, 0, 1, 0, 0, 0, 1)};
    for (mw_attribute attribute = MW_NORMAL; attribute <= MW_COLOR; attribute++) {
        const uint64_t revision = mw_mesh_revision(mesh);
        put(mesh, attribute, 0, values[attribute]);
        assert_values(mesh, attribute, values[attribute]);
        put(mesh, attribute, 0, NOTHING);
        assert_int_equal(mw_mesh_attribute_count(mesh, attribute), 0);
        assert_int_equal(mw_mesh_revision(mesh), revision + 2);
    }
    assert_ok(mw_mesh_set_custom(mesh, "_A", DOUBLES(1, 1, 2, 3), NULL));
    assert_ok(mw_mesh_set_custom(mesh, "_B", DOUBLES(1, 4, 5, 6), NULL));
    assert_ok(mw_mesh_set_custom(mesh, "_A", NOTHING, NULL));
    assert_string_equal(mw_mesh_custom_name(mesh, 0), "_B");
    assert_values(mesh, MW_CUSTOM, DOUBLES(1, 4, 5, 6));
    assert_int_equal(mw_mesh_set_attribute(mesh, MW_POSITION, 0, NOTHING, NULL), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_mesh_vertex_count(mesh), 3);
    assert_int_equal(mw_mesh_triangle_count(mesh), 1);
    mw_mesh_release(mesh);
}

static void tangents_remember_their_uv_set(void **state) {
    mw_mesh *mesh = make_triangle(*state);
    put(mesh, MW_UV, 0, DOUBLES(2, 0, 0, 0, 0, 0, 0));
    put(mesh, MW_UV, 1, DOUBLES(2, 0, 0, 1, 0, 0, 1));
    assert_int_equal(mw_mesh_tangent_uv_set(mesh), MW_NONE);
    put(mesh, MW_TANGENT, 0, DOUBLES(4, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1));
    assert_ok(mw_mesh_set_tangent_uv_set(mesh, 1, NULL));
    put(mesh, MW_UV, 0, NOTHING);
    assert_values(mesh, MW_UV, DOUBLES(2, 0, 0, 1, 0, 0, 1));
    assert_int_equal(mw_mesh_tangent_uv_set(mesh), 0);
    put(mesh, MW_UV, 0, NOTHING);
    assert_int_equal(mw_mesh_tangent_uv_set(mesh), MW_NONE);
    mw_mesh_release(mesh);
}

static void removing_uvs_first_does_not_orphan_later_tangents(void **state) {
    mw_mesh *mesh = make_triangle(*state);
    put(mesh, MW_UV, 0, DOUBLES(2, 0, 0, 0, 0, 0, 0));
    put(mesh, MW_UV, 0, NOTHING);
    put(mesh, MW_UV, 0, DOUBLES(2, 0, 0, 1, 0, 0, 1));
    put(mesh, MW_TANGENT, 0, DOUBLES(4, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1));
    assert_int_equal(mw_mesh_tangent_uv_set(mesh), 0);
    mw_mesh_release(mesh);
}

static void joints_and_weights_come_in_pairs(void **state) {
    mw_mesh *mesh = make_triangle(*state);
    const uint16_t joints[12] = {1, 2, 3, 400};
    put(mesh, MW_JOINTS, 0, mw_view_make(joints, MW_U16, 4, 3));
    put(mesh, MW_WEIGHTS, 1, DOUBLES(4, 1, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5, 0, 0));
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_JOINTS), 2);
    assert_values(mesh, MW_WEIGHTS, DOUBLES(4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
    put(mesh, MW_JOINTS, 0, NOTHING);
    assert_values(mesh, MW_WEIGHTS, DOUBLES(4, 1, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5, 0, 0));
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_JOINTS), 1);
    mw_mesh_release(mesh);
}

static void a_short_target_leaves_the_rest_put(void **state) {
    mw_mesh *mesh = make_triangle(*state);
    assert_ok(mw_mesh_set_target(mesh, 0, DOUBLES(3, 9, 9, 9), NOTHING, NULL));
    assert_ok(mw_mesh_set_target(mesh, 1, DOUBLES(3, 1, 2, 3), NOTHING, NULL));
    assert_int_equal(mw_mesh_set_target(mesh, 3, NOTHING, NOTHING, NULL), MW_ERROR_ARGUMENT);
    assert_ok(mw_mesh_remove_target(mesh, 0, NULL));
    assert_int_equal(mw_mesh_target_count(mesh), 1);
    assert_view(mw_mesh_target(mesh, 0, MW_POSITION, 0), DOUBLES(3, 1, 2, 3, 0, 0, 0, 0, 0, 0), 0);
    assert_int_equal(mw_mesh_target(mesh, 0, MW_NORMAL, 0).count, 0);
    mw_mesh_release(mesh);
}

static void bounds_are_kept_until_invalidated(void **state) {
    mw_mesh *mesh = make_triangle(*state);
    mw_mesh *copy = mw_mesh_copy(mesh, NULL);
    double *positions = mw_mesh_edit(mesh, MW_POSITION, 0, NULL);
    const uint64_t revision = mw_mesh_revision(mesh);
    assert_near(mw_mesh_bounds(mesh).high[1], 2, 0);
    positions[7] = 5;
    assert_near(mw_mesh_bounds(mesh).high[1], 2, 0);
    mw_mesh_invalidate(mesh);
    assert_near(mw_mesh_bounds(mesh).high[1], 5, 0);
    assert_true(mw_mesh_revision(mesh) > revision);
    assert_near(value_of(copy, MW_POSITION, 2).y, 2, 0);
    mw_mesh_release(copy);
    mw_mesh_release(mesh);
}

static void bad_arrays_are_named_and_change_nothing(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_triangle(f);
    assert_ok(mw_mesh_set_name(mesh, "sail", NULL));
    assert_string_equal(mw_mesh_name(mesh), "sail");
    const uint64_t before = hash_of(mesh);
    mw_mesh_set_attribute(mesh, MW_UV, 0, DOUBLES(2, 0, 0, 1, 0), &f->error);
    assert_string_equal(f->error.message, "sail: there are 2 UVs for 3 vertices");
    mw_mesh_set_attribute(mesh, MW_UV, 0, DOUBLES(2, 0, 0, 1, nan(""), 0, 0), &f->error);
    assert_contains(f->error.message, "element 1 of the UVs is NaN");
    mw_mesh_set_indices(mesh, MW_LINES, INDICES(0, 3), &f->error);
    assert_contains(f->error.message, "element 1 of the indices is 3");
    mw_mesh_set_target(mesh, 0, DOUBLES(3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), NOTHING, &f->error);
    assert_contains(f->error.message, "4 morph positions");
    mw_mesh_set_attribute(mesh, MW_JOINTS, 0, DOUBLES(4, 0, 0, 0, 0, 0, 1.5, 0, 0, 0, 0, 0, 0),
                          &f->error);
    assert_contains(f->error.message, "joints must be unsigned integers");
    mw_mesh_retain(mesh);
    mw_mesh_set_indices(mesh, MW_POINTS, NOTHING, &f->error);
    assert_contains(f->error.message, "shared");
    mw_mesh_release(mesh);
    assert_int_equal(hash_of(mesh), before);
    assert_int_equal(mw_mesh_target_count(mesh), 0);
    assert_int_equal(mw_mesh_revision(mesh), 0);
    mw_mesh_release(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(optional_arrays_come_and_go),
        TEST(tangents_remember_their_uv_set),
        TEST(removing_uvs_first_does_not_orphan_later_tangents),
        TEST(joints_and_weights_come_in_pairs),
        TEST(a_short_target_leaves_the_rest_put),
        TEST(bounds_are_kept_until_invalidated),
        TEST(bad_arrays_are_named_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
