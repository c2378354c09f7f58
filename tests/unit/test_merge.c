#include "meshes.h"

static mw_mesh *make_triangle(const fixture *f) {
    return triangles(f, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0), INDICES(1, 2, 0));
}

/* Releases the two. */
static mw_mesh *merge_pair(fixture *f, mw_mesh *a, mw_mesh *b) {
    mw_mesh *merged = mw_mesh_merge(f->ctx, (mw_mesh *[]){a, b}, 2, &f->error);
    mw_mesh_release(a);
    mw_mesh_release(b);
    return merged;
}

static void normals_and_tangents_are_generated(void **state) {
    mw_mesh *shaded = make_triangle(*state);
    mw_mesh *bare = make_triangle(*state);
    put(shaded, MW_NORMAL, 0, DOUBLES(3, 0, 1, 0, 0, 1, 0, 0, 1, 0));
    put(shaded, MW_TANGENT, 0, DOUBLES(4, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1));
    put(bare, MW_UV, 0, DOUBLES(2, 0, 0, 1, 0, 0, 1));
    mw_mesh *mesh = merge_pair(*state, shaded, bare);
    assert_view(mw_mesh_indices(mesh), INDICES(1, 2, 0, 4, 5, 3), 0);
    assert_values(mesh, MW_NORMAL,
                  DOUBLES(3, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1));
    assert_values(
        mesh, MW_TANGENT,
        DOUBLES(4, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0, 0, -1, 1, 0, 0, -1, 1, 0, 0, -1));
    assert_values(mesh, MW_UV, DOUBLES(2, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1));
    mw_mesh_release(mesh);
}

static void colours_are_white_and_opaque_where_absent(void **state) {
    mw_mesh *a = make_triangle(*state);
    mw_mesh *b = make_triangle(*state);
    const uint8_t bytes[12] = {255, 0, 0, 51};
    mw_view packed = mw_view_make(bytes, MW_U8, 4, 3);
    packed.normalized = true;
    put(a, MW_COLOR, 0, DOUBLES(3, 0.5, 0, 0, 0, 0, 0, 0, 0, 0));
    put(b, MW_COLOR, 0, packed);
    put(b, MW_COLOR, 1, packed);
    mw_mesh *mesh = merge_pair(*state, a, b);
    assert_values(
        mesh, MW_COLOR,
        DOUBLES(4, 0.5, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0.2, 0, 0, 0, 0, 0, 0, 0, 0));
    assert_view(
        mw_mesh_attribute(mesh, MW_COLOR, 1),
        DOUBLES(4, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0.2, 0, 0, 0, 0, 0, 0, 0, 0),
        1e-15);
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_NORMAL), 0);
    mw_mesh_release(mesh);
}

static void skins_and_custom_values_are_unions(void **state) {
    mw_mesh *a = make_triangle(*state);
    mw_mesh *b = make_triangle(*state);
    put(a, MW_JOINTS, 0, mw_view_make((uint8_t[12]){7}, MW_U8, 4, 3));
    put(b, MW_JOINTS, 0, mw_view_make((uint16_t[12]){300}, MW_U16, 4, 3));
    put(b, MW_JOINTS, 1, mw_view_make((uint8_t[12]){9}, MW_U8, 4, 3));
    assert_ok(mw_mesh_set_custom(a, "_A", DOUBLES(1, 1, 2, 3), NULL));
    assert_ok(mw_mesh_set_custom(b, "_B", DOUBLES(1, 7, 8, 9), NULL));
    assert_ok(mw_mesh_set_custom(b, "_A", DOUBLES(1, 4, 5, 6), NULL));
    mw_mesh *mesh = merge_pair(*state, a, b);
    assert_int_equal(mw_mesh_attribute(mesh, MW_JOINTS, 0).type, MW_U16);
    assert_near(value_of(mesh, MW_JOINTS, 0).x, 7, 0);
    assert_near(value_of(mesh, MW_JOINTS, 3).x, 300, 0);
    assert_near(component_of(mw_mesh_attribute(mesh, MW_JOINTS, 1), 3, 0), 9, 0);
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_WEIGHTS), 2);
    assert_values(mesh, MW_CUSTOM, DOUBLES(1, 1, 2, 3, 4, 5, 6));
    assert_string_equal(mw_mesh_custom_name(mesh, 1), "_B");
    assert_view(mw_mesh_attribute(mesh, MW_CUSTOM, 1), DOUBLES(1, 0, 0, 0, 7, 8, 9), 0);
    mw_mesh_release(mesh);
}

static void lines_merge_with_lines_only(void **state) {
    fixture *f = *state;
    mw_mesh *face = make_triangle(f);
    mw_mesh *mesh = merge_pair(f, make_part(face, MW_LINE_LOOP, NOTHING),
                               make_part(face, MW_LINE_STRIP, INDICES(2, 1, 0)));
    assert_int_equal(mw_mesh_topology(mesh), MW_LINES);
    assert_view(mw_mesh_indices(mesh), INDICES(0, 1, 1, 2, 2, 0, 5, 4, 4, 3), 0);
    assert_null(merge_pair(f, face, mesh));
    assert_contains(f->error.message, "mesh 1 has lines, which cannot be merged with triangles");
}

static void none_gives_an_empty_mesh_and_morphs_a_warning(void **state) {
    fixture *f = *state;
    mw_mesh *empty = mw_mesh_merge(f->ctx, NULL, 0, NULL);
    assert_int_equal(mw_mesh_vertex_count(empty), 0);
    assert_int_equal(mw_mesh_triangle_count(empty), 0);
    mw_mesh *morphed = make_triangle(f);
    assert_ok(mw_mesh_set_target(morphed, 0, DOUBLES(3, 1, 1, 1), NOTHING, NULL));
    mw_mesh *mesh = merge_pair(f, empty, morphed);
    assert_int_equal(mw_mesh_target_count(mesh), 0);
    assert_contains(f->warnings, "feature-dropped x1 the morph targets of mesh 1");
    mw_mesh_release(mesh);
}

static void random_meshes_keep_every_corner(void **state) {
    fixture *f = *state;
    for (int round = 0; round < 30; round++) {
        mw_mesh *meshes[6];
        const size_t count = 1 + random_below(MWI_COUNT(meshes));
        for (size_t i = 0; i < count; i++) {
            meshes[i] = make_soup(f, 1 + random_below(20), 1 + random_below(20));
        }
        mw_mesh *merged = mw_mesh_merge(f->ctx, meshes, count, NULL);
        size_t vertices = 0;
        size_t corners = 0;
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < 3 * mw_mesh_triangle_count(meshes[i]); k++) {
                const uint32_t own = vertex_at(meshes[i], k);
                assert_int_equal(vertex_at(merged, corners++), vertices + own);
                assert_vec3(value_of(merged, MW_POSITION, vertices + own),
                            value_of(meshes[i], MW_POSITION, own), 0);
            }
            vertices += mw_mesh_vertex_count(meshes[i]);
            mw_mesh_release(meshes[i]);
        }
        assert_int_equal(mw_mesh_vertex_count(merged), vertices);
        assert_int_equal(3 * mw_mesh_triangle_count(merged), corners);
        mw_mesh_release(merged);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(normals_and_tangents_are_generated),
        TEST(colours_are_white_and_opaque_where_absent),
        TEST(skins_and_custom_values_are_unions),
        TEST(lines_merge_with_lines_only),
        TEST(none_gives_an_empty_mesh_and_morphs_a_warning),
        TEST(random_meshes_keep_every_corner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
