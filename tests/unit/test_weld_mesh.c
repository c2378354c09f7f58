#include "meshes.h"

static const mw_weld_opts exact = {sizeof exact, 0, false};
static const mw_weld_opts nearby = {sizeof nearby, 0.01, false};

static void seams_stay_unless_asked(void **state) {
    const fixture *f = *state;
    mw_mesh *box = mw_mesh_create_box(f->ctx, 1, 2, 3, NULL);
    assert_idle(*state, box, mwi_weld_meshes, &exact);
    assert_idle(*state, box, mwi_weld_meshes, &nearby);
    assert_idle(*state, box, mwi_clean_meshes, NULL);
    assert_ok(mw_mesh_weld(box, &(mw_weld_opts){sizeof exact, 0, true}, NULL, NULL));
    assert_int_equal(mw_mesh_vertex_count(box), 8);
    assert_near(volume_of(box), 6, 1e-14);
    assert_vec3(value_of(box, MW_NORMAL, 0), ((mwi_vec3){1, 0, 0}), 0);
    mw_mesh_release(box);
}

static void vertices_that_morph_apart_stay_apart(void **state) {
    mw_mesh *mesh = make_fold(*state);
    assert_ok(mw_mesh_set_target(mesh, 0, DOUBLES(3, 0, 0, 1), NOTHING, NULL));
    assert_ok(mw_mesh_weld(mesh, NULL, NULL, NULL));
    assert_view(mw_mesh_indices(mesh), INDICES(0, 1, 2, 3, 4, 1), 0);
    mw_mesh_release(mesh);
}

static void points_snap_across_parts_and_seams(void **state) {
    fixture *f = *state;
    mw_mesh *parts[] = {
        triangles(f, DOUBLES(3, 0, 0.005, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0), INDICES(1, 2, 3)),
        triangles(f, DOUBLES(3, -0.001, 0, 0, -0.002, 1, 0, -1, 0, 0, -0.003, 0, 0),
                  INDICES(0, 1, 2, 3, 2, 1, 0, 3, 2))};
    put(parts[1], MW_UV, 0, DOUBLES(2, 0, 0, 0, 0, 0, 0, 1, 1));
    assert_true(mwi_weld_meshes(&f->job, parts, 2, &nearby));
    assert_values(parts[0], MW_POSITION, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0));
    assert_values(parts[1], MW_POSITION, DOUBLES(3, 0, 0, 0, 0, 1, 0, -1, 0, 0, 0, 0, 0));
    assert_view(mw_mesh_indices(parts[1]), INDICES(0, 1, 2, 3, 2, 1), 0);
    mw_mesh_release(parts[0]);
    mw_mesh_release(parts[1]);
}

static void parts_of_one_buffer_still_share_it(void **state) {
    fixture *f = *state;
    mw_mesh *fold = make_fold(f);
    mw_mesh *parts[] = {make_part(fold, MW_TRIANGLE_STRIP, INDICES(0, 1, 2, 2)),
                        make_part(fold, MW_LINE_STRIP, INDICES(3, 5, 2))};
    assert_true(mwi_weld_meshes(&f->job, parts, 2, &exact));
    assert_true(mwi_mesh_same_vertices(parts[0], parts[1]));
    assert_int_equal(mw_mesh_vertex_count(parts[0]), 3);
    assert_int_equal(mw_mesh_triangle_count(parts[0]), 1);
    assert_int_equal(mw_mesh_topology(parts[1]), MW_LINE_STRIP);
    assert_view(mw_mesh_indices(parts[1]), INDICES(0, 1, 2), 0);
    mw_mesh_release(parts[0]);
    mw_mesh_release(parts[1]);
    mw_mesh_release(fold);
}

static void empty_triangles_go_unless_they_can_open(void **state) {
    for (size_t motion = 0; motion < 3; motion++) {
        mw_mesh *mesh = triangles(*state, DOUBLES(3, 1, 0, 0, 0, 0, 0, 2, 0, 0, 0, 1, 0, 9, 9, 9),
                                  INDICES(0, 1, 2, 0, 0, 3, 1, 2, 3));
        if (motion == 1) {
            assert_ok(mw_mesh_set_target(mesh, 0, DOUBLES(3, 0, 1, 0), NOTHING, NULL));
        } else if (motion == 2) {
            put(mesh, MW_JOINTS, 0, mw_view_make((uint8_t[20]){1}, MW_U8, 4, 5));
            put(mesh, MW_WEIGHTS, 0, (mw_view){(double[]){1, 0, 0, 0}, 5, 0, 4, MW_F64, false});
        }
        assert_ok(mw_mesh_clean(mesh, NULL, NULL));
        assert_view(mw_mesh_indices(mesh), motion ? INDICES(0, 1, 2, 1, 2, 3) : INDICES(0, 1, 2),
                    0);
        assert_int_equal(mw_mesh_vertex_count(mesh), motion ? 4 : 3);
        mw_mesh_release(mesh);
    }
}

/* A grid of unit squares is cut into loose triangles, whose corners are shaken. */
static void a_shaken_grid_is_put_together_again(void **state) {
    const fixture *f = *state;
    for (int round = 0; round < 20; round++) {
        const uint32_t columns = 1 + random_below(9);
        const uint32_t rows = 1 + random_below(9);
        mw_mesh *loose = mw_mesh_create_plane(f->ctx, columns, rows, columns, rows, NULL);
        assert_ok(mw_mesh_compute_normals(
            loose, &(mw_normal_opts){.size = sizeof(mw_normal_opts), .mode = MW_NORMALS_FLAT}, NULL,
            NULL));
        double *positions = mw_mesh_edit(loose, MW_POSITION, 0, NULL);
        for (size_t i = 0; round % 2 && i < 3 * mw_mesh_vertex_count(loose); i++) {
            positions[i] += random_between(-0.002, 0.002);
        }
        mw_mesh_invalidate(loose);
        const mw_weld_opts *opts = round % 2 ? &nearby : &exact;
        mw_mesh *mesh = mw_mesh_copy(loose, NULL);
        assert_ok(mw_mesh_weld(mesh, opts, NULL, NULL));
        assert_int_equal(mw_mesh_vertex_count(mesh), (columns + 1) * (rows + 1));
        assert_int_equal(mw_mesh_triangle_count(mesh), 2 * columns * rows);
        for (size_t i = 0; i < mw_mesh_vertex_count(loose); i++) {
            assert_vec3(value_of(mesh, MW_POSITION, vertex_at(mesh, i)),
                        value_of(loose, MW_POSITION, i), opts->distance);
        }
        assert_idle(*state, mesh, mwi_weld_meshes, opts);
        mw_mesh_release(mesh);
        mw_mesh_release(loose);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(seams_stay_unless_asked),
        TEST(vertices_that_morph_apart_stay_apart),
        TEST(points_snap_across_parts_and_seams),
        TEST(parts_of_one_buffer_still_share_it),
        TEST(empty_triangles_go_unless_they_can_open),
        TEST(a_shaken_grid_is_put_together_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
