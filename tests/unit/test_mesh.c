#include "documents.h"
#include "support.h"

static const double five_points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, -2, 0, 2, 0.1};
static const mw_view nothing = {0};

static mw_view points(void) {
    return mw_view_make(five_points, MW_F64, 3, 5);
}

static void check_triangles(const fixture *f, mw_topology topology, mw_view indices,
                            const uint32_t *expected, size_t count) {
    mw_mesh *mesh = mw_mesh_create(f->ctx, topology, points(), indices, NULL);
    uint32_t corners[9];
    assert_int_equal(mw_mesh_triangle_count(mesh), count);
    mw_mesh_read_triangles(mesh, corners);
    assert_memory_equal(corners, expected, 3 * count * sizeof(uint32_t));
    mw_mesh_release(mesh);
}

static void strips_and_fans_unfold_as_gltf_says(void **state) {
    const uint8_t backwards[] = {4, 3, 2, 1};
    const mw_view indices = mw_view_make(backwards, MW_U8, 1, 4);
    check_triangles(*state, MW_TRIANGLE_STRIP, nothing, (uint32_t[]){0, 1, 2, 1, 3, 2, 2, 3, 4}, 3);
    check_triangles(*state, MW_TRIANGLE_FAN, nothing, (uint32_t[]){1, 2, 0, 2, 3, 0, 3, 4, 0}, 3);
    check_triangles(*state, MW_TRIANGLE_FAN, indices, (uint32_t[]){3, 2, 4, 2, 1, 4}, 2);
    check_triangles(*state, MW_TRIANGLES, nothing, (uint32_t[]){0, 1, 2}, 1);
    check_triangles(*state, MW_LINE_STRIP, indices, (uint32_t[]){0}, 0);
}

static void creation_refuses_bad_numbers(void **state) {
    fixture *f = *state;
    const uint16_t too_high[] = {0, 1, 5};
    assert_null(mw_mesh_create(f->ctx, MW_TRIANGLES, points(), mw_view_make(too_high, MW_U16, 1, 3),
                               &f->error));
    assert_contains(f->error.message, "element 2 of the indices is 5");
    const float endless[] = {0, INFINITY, 0};
    assert_null(
        mw_mesh_create(f->ctx, MW_POINTS, mw_view_make(endless, MW_F32, 3, 1), nothing, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
}

static void check_refused(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_view values) {
    assert_int_equal(mw_mesh_set_attribute(mesh, attribute, set, values, NULL), MW_ERROR_ARGUMENT);
    for (mw_attribute other = MW_POSITION; other <= MW_CUSTOM; other++) {
        assert_int_equal(mw_mesh_attribute_count(mesh, other), other == MW_POSITION);
    }
    const mw_bounds bounds = mw_mesh_bounds(mesh);
    assert_xyz(bounds.low, 0, 0, -2, 0);
    assert_xyz(bounds.high, 1, 2, 0.1, 0);
}

static void errors_leave_the_mesh_unchanged(void **state) {
    const fixture *f = *state;
    const double spoiled[20] = {-1, HUGE_VAL};
    mw_mesh *mesh = mw_mesh_create(f->ctx, MW_POINTS, points(), nothing, NULL);
    check_refused(mesh, MW_POSITION, 0, nothing);
    check_refused(mesh, MW_POSITION, 1, points());
    check_refused(mesh, MW_POSITION, 0, mw_view_make(spoiled, MW_F64, 3, 5));
    check_refused(mesh, MW_JOINTS, 0, mw_view_make(spoiled, MW_F64, 4, 5));
    check_refused(mesh, MW_NORMAL, 0, mw_view_make(five_points, MW_F64, 3, 4));
    check_refused(mesh, MW_UV, 0, points());
    check_refused(mesh, MW_COLOR, 1, points());
    check_refused(mw_mesh_retain(mesh), MW_NORMAL, 0, points());
    mw_mesh_release(mesh);
    mw_mesh_release(mesh);
}

static void joints_and_weights_come_and_go_together(void **state) {
    const fixture *f = *state;
    const uint8_t joints[20] = {1};
    mw_mesh *mesh = mw_mesh_create(f->ctx, MW_POINTS, points(), nothing, NULL);
    assert_ok(mw_mesh_set_attribute(mesh, MW_JOINTS, 0, mw_view_make(joints, MW_U8, 4, 5), NULL));
    assert_int_equal(mw_mesh_attribute(mesh, MW_WEIGHTS, 0).count, 5);
    assert_ok(mw_mesh_set_attribute(mesh, MW_WEIGHTS, 0, nothing, NULL));
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_JOINTS), 0);
    mw_mesh_release(mesh);
}

/* Joint 1 is named twice, and only its sum puts it ahead of joint 0. */
static void limiting_influences_keeps_the_strongest(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'skin':0},{},{},{},{}],'skins':[{'joints':[1,2,3,4]}],"
                    "'meshes':[{'primitives':[{'mode':0,'attributes':{'POSITION':<VEC3 f32 0 0 0>,"
                    "'JOINTS_0':<VEC4 u8 0 1 2 0>,'WEIGHTS_0':<VEC4 f32 3 2 1 0>,"
                    "'JOINTS_1':<VEC4 u8 1 3 0 0>,'WEIGHTS_1':<VEC4 f32 2 12 0 0>}}]}]");
    assert_int_equal(mw_scene_limit_influences(f->scene, 0, NULL), MW_ERROR_ARGUMENT);
    assert_ok(mw_scene_limit_influences(f->scene, 2, NULL));
    assert_contains(f->warnings, "influences-dropped");
    const mw_mesh *mesh = mw_scene_geometry(f->scene, 0)->parts[0].mesh;
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_JOINTS), 1);
    double values[4];
    mw_view_read_doubles(mw_mesh_attribute(mesh, MW_JOINTS, 0), values);
    assert_xyz(values, 3, 1, 0, 0);
    mw_view_read_doubles(mw_mesh_attribute(mesh, MW_WEIGHTS, 0), values);
    assert_xyz(values, 0.75, 0.25, 0, 0);
}

static void a_callers_numbers_need_not_be_aligned(void **state) {
    const fixture *f = *state;
    _Alignas(double) char bytes[1 + sizeof five_points];
    memcpy(bytes + 1, five_points, sizeof five_points);
    mw_mesh *mesh =
        mw_mesh_create(f->ctx, MW_POINTS, mw_view_make(bytes + 1, MW_F64, 3, 5), nothing, NULL);
    double values[15];
    mw_view_read_doubles(mw_mesh_attribute(mesh, MW_POSITION, 0), values);
    assert_all_near(values, five_points, 15, 0);
    mw_mesh_release(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(strips_and_fans_unfold_as_gltf_says),
        TEST(creation_refuses_bad_numbers),
        TEST(errors_leave_the_mesh_unchanged),
        TEST(joints_and_weights_come_and_go_together),
        TEST(limiting_influences_keeps_the_strongest),
        TEST(a_callers_numbers_need_not_be_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
