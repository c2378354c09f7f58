#include "meshes.h"

/* Releases the mesh. */
static size_t count_edges(mw_mesh *mesh, double degrees) {
    assert_ok(
        mw_mesh_extract_edges(mesh, &(mw_edge_opts){sizeof(mw_edge_opts), degrees}, NULL, NULL));
    assert_int_equal(mw_mesh_topology(mesh), MW_LINES);
    const size_t count = mw_mesh_indices(mesh).count / 2;
    mw_mesh_release(mesh);
    return count;
}

static void the_angle_chooses_the_edges(void **state) {
    const fixture *f = *state;
    static const struct {
        double degrees;
        size_t box, fold;
    } cases[] = {{-5, 18, 5}, {0, 18, 5}, {30, 12, 5}, {90, 12, 5}, {91, 0, 4}, {999, 0, 4}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_int_equal(count_edges(mw_mesh_create_box(f->ctx, 1, 2, 3, NULL), cases[i].degrees),
                         cases[i].box);
        assert_int_equal(count_edges(make_fold(f), cases[i].degrees), cases[i].fold);
    }
    assert_int_equal(count_edges(mw_mesh_create_sphere(f->ctx, 1, 32, 16, NULL), 30), 0);
    assert_int_equal(count_edges(mw_mesh_create_cylinder(f->ctx, 1, 1, 20, NULL), 30), 40);
    assert_int_equal(count_edges(mw_mesh_create_plane(f->ctx, 1, 1, 3, 4, NULL), 180), 14);
    const mw_view corners = DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0);
    assert_int_equal(count_edges(triangles(f, corners, INDICES(0, 1, 2, 2, 1, 0)), 179), 3);
    assert_int_equal(count_edges(triangles(f, corners, INDICES(0, 1, 2, 2, 1, 0)), 180), 0);
}

static void a_box_keeps_its_corners_and_whole_length(void **state) {
    const fixture *f = *state;
    mw_mesh *mesh = mw_mesh_create_box(f->ctx, 1, 2, 3, NULL);
    assert_ok(mw_mesh_extract_edges(mesh, NULL, NULL, NULL));
    double length = 0;
    for (size_t i = 0; i < mw_mesh_indices(mesh).count; i += 2) {
        length += mwi_length(mwi_sub(value_of(mesh, MW_POSITION, vertex_at(mesh, i)),
                                     value_of(mesh, MW_POSITION, vertex_at(mesh, i + 1))));
    }
    assert_near(length, 4 * (1 + 2 + 3), 0);
    assert_int_equal(mw_mesh_vertex_count(mesh), 8);
    assert_int_equal(
        mw_mesh_attribute_count(mesh, MW_NORMAL) + mw_mesh_attribute_count(mesh, MW_UV), 0);
    assert_idle(*state, mesh, mwi_extract_edges, &(mw_edge_opts){0});
    mw_mesh_release(mesh);
}

static void lines_keep_colours_morphs_and_skin(void **state) {
    const mw_view corners = DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0);
    const mw_view weights = DOUBLES(4, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0);
    mw_mesh *mesh = triangles(*state, corners, NOTHING);
    put(mesh, MW_COLOR, 0, corners);
    put(mesh, MW_NORMAL, 0, corners);
    put(mesh, MW_WEIGHTS, 0, weights);
    assert_ok(mw_mesh_set_target(mesh, 0, corners, corners, NULL));
    assert_ok(mw_mesh_extract_edges(mesh, NULL, NULL, NULL));
    assert_view(mw_mesh_indices(mesh), INDICES(0, 1, 1, 2, 2, 0), 0);
    assert_values(mesh, MW_COLOR, corners);
    assert_values(mesh, MW_WEIGHTS, weights);
    assert_view(mw_mesh_target(mesh, 0, MW_POSITION, 0), corners, 0);
    assert_int_equal(mw_mesh_target(mesh, 0, MW_NORMAL, 0).count, 0);
    mw_mesh_release(mesh);
}

static void an_edge_between_parts_is_judged_once(void **state) {
    fixture *f = *state;
    for (size_t creased = 0; creased < 2; creased++) {
        mw_mesh *fold = make_fold(f);
        mw_mesh *parts[] = {make_part(fold, MW_TRIANGLES, INDICES(0, 1, 2)),
                            make_part(fold, MW_TRIANGLES, INDICES(3, 4, 5))};
        assert_ok(mw_mesh_clean(parts[1], NULL, NULL));
        const mw_edge_opts opts = {sizeof opts, creased ? 30 : 100};
        assert_true(mwi_extract_edges(&f->job, parts, 2, &opts));
        assert_int_equal(mw_mesh_indices(parts[0]).count, 4 + 2 * creased);
        assert_int_equal(mw_mesh_indices(parts[1]).count, 4);
        mw_mesh_release(parts[0]);
        mw_mesh_release(parts[1]);
        mw_mesh_release(fold);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_angle_chooses_the_edges),
        TEST(a_box_keeps_its_corners_and_whole_length),
        TEST(lines_keep_colours_morphs_and_skin),
        TEST(an_edge_between_parts_is_judged_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
