/* What only C can ask of placing, of crease normals and of a saved file's unit. */
#include "documents.h"
#include "meshes.h"

#include <meshwright/place.h>

static void load_triangle(fixture *f) {
    fixture_load(f, TRIANGLE_MESH ",'nodes':[{'mesh':0,'translation':[3,4,5]}]");
}

static void a_root_takes_the_change_and_the_mesh_stays(void **state) {
    fixture *f = *state;
    load_triangle(f);
    const mw_mesh *mesh = mw_scene_geometry(f->scene, 0)->parts[0].mesh;
    bool changed = false;
    assert_ok(mw_scene_ground(f->scene, NULL, NULL));
    assert_ok(mw_scene_set_height(f->scene, 4, NULL, NULL));
    assert_ok(mw_scene_center(f->scene, &changed, NULL));
    assert_true(changed);
    const mw_transform *transform = &mw_scene_node(f->scene, 0)->transform;
    assert_vec3(mwi_vec3_load(transform->translation), ((mwi_vec3){-2, 0, 0}), 0);
    assert_vec3(mwi_vec3_load(transform->scale), ((mwi_vec3){4, 4, 4}), 0);
    assert_ptr_equal(mw_scene_geometry(f->scene, 0)->parts[0].mesh, mesh);
    assert_ok(mw_scene_center(f->scene, &changed, NULL));
    assert_false(changed);
}

static void a_bad_height_changes_nothing(void **state) {
    fixture *f = *state;
    load_triangle(f);
    const double heights[] = {0, -1, (double)NAN, HUGE_VAL, 1e308};
    for (size_t i = 0; i < MWI_COUNT(heights); i++) {
        bool changed = true;
        assert_int_equal(mw_scene_set_height(f->scene, heights[i], &changed, NULL),
                         MW_ERROR_ARGUMENT);
        assert_false(changed);
        assert_near(mw_scene_node(f->scene, 0)->transform.scale[1], 1, 0);
    }
}

static void only_formats_with_no_unit_take_one(void **state) {
    fixture *f = *state;
    load_triangle(f);
    const mw_save_opts refused[] = {
        {.size = sizeof(mw_save_opts), .z_up = true},
        {.size = sizeof(mw_save_opts), .format = MW_FORMAT_GBO, .unit = MW_UNIT_INCHES},
        {.size = sizeof(mw_save_opts), .format = MW_FORMAT_STL, .unit = MW_UNIT_INCHES + 1},
    };
    for (size_t i = 0; i < MWI_COUNT(refused); i++) {
        mw_bytes bytes;
        assert_int_equal(mw_scene_save_memory(f->scene, &bytes, &refused[i], &f->error),
                         MW_ERROR_ARGUMENT);
        assert_contains(f->error.message, "unit");
    }
}

/* Soups have collapsed triangles, borders and edges with many faces. */
static void crease_normals_of_any_soup_are_unit_and_settled(void **state) {
    fixture *f = *state;
    mw_normal_opts opts;
    mw_normal_opts_init(&opts, sizeof opts);
    opts.mode = MW_NORMALS_CREASE;
    for (size_t round = 0; round < 50; round++) {
        mw_mesh *mesh = make_soup(f, 12, 60);
        const double volume = volume_of(mesh);
        opts.crease_degrees = 4.0 * (double)round;
        assert_ok(mw_mesh_compute_normals(mesh, &opts, NULL, NULL));
        assert_near(volume_of(mesh), volume, 0);
        for (size_t i = 0; i < mw_mesh_vertex_count(mesh); i++) {
            assert_near(mwi_length(value_of(mesh, MW_NORMAL, i)), 1, 1e-12);
        }
        assert_idle(f, mesh, mwi_compute_normals, &opts);
        opts.crease_degrees = (double)NAN;
        assert_int_equal(mw_mesh_compute_normals(mesh, &opts, NULL, NULL), MW_ERROR_ARGUMENT);
        mw_mesh_release(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_root_takes_the_change_and_the_mesh_stays),
        TEST(a_bad_height_changes_nothing),
        TEST(only_formats_with_no_unit_take_one),
        TEST(crease_normals_of_any_soup_are_unit_and_settled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
