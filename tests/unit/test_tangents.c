#include "meshes.h"

static const mw_tangent_opts methods[] = {
    {sizeof(mw_tangent_opts), MW_TANGENTS_MIKKTSPACE, MW_NONE},
    {sizeof(mw_tangent_opts), MW_TANGENTS_PER_VERTEX, 0}};

/* Two triangles that face +Z and share the edge along Y, with these UVs. */
static mw_mesh *make_kite(const fixture *f, mw_view uvs) {
    mw_mesh *mesh =
        triangles(f, DOUBLES(3, 0, 0, 0, 0, 1, 0, 1, 0, 0, -1, 0, 0), INDICES(0, 2, 1, 0, 1, 3));
    put(mesh, MW_NORMAL, 0, DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1));
    put(mesh, MW_UV, 0, uvs);
    return mesh;
}

static void check_corner(const mw_mesh *mesh, size_t corner, mwi_vec3 tangent, double w) {
    const mw_view tangents = mw_mesh_attribute(mesh, MW_TANGENT, 0);
    assert_vec3(element_of(tangents, vertex_at(mesh, corner)), tangent, 1e-15);
    assert_near(component_of(tangents, vertex_at(mesh, corner), 3), w, 0);
}

static void the_bitangent_points_up_the_image(void **state) {
    for (size_t i = 0; i < MWI_COUNT(methods); i++) {
        mw_mesh *plain = make_kite(*state, DOUBLES(2, 0, 1, 0, 0, 1, 1, -1, 1));
        mw_mesh *mirrored = make_kite(*state, DOUBLES(2, 0, 1, 0, 0, -1, 1, 1, 1));
        assert_ok(mw_mesh_compute_tangents(plain, &methods[i], NULL, NULL));
        assert_ok(mw_mesh_compute_tangents(mirrored, &methods[i], NULL, NULL));
        for (size_t corner = 0; corner < 6; corner++) {
            check_corner(plain, corner, (mwi_vec3){1, 0, 0}, 1);
            check_corner(mirrored, corner, (mwi_vec3){-1, 0, 0}, -1);
        }
        assert_int_equal(mw_mesh_vertex_count(plain), 4);
        mw_mesh_release(plain);
        mw_mesh_release(mirrored);
    }
}

static void only_mikktspace_splits_at_a_mirror_line(void **state) {
    for (size_t i = 0; i < MWI_COUNT(methods); i++) {
        mw_mesh *mesh = make_kite(*state, DOUBLES(2, 0, 1, 0, 0, 1, 1, 1, 1));
        assert_ok(mw_mesh_set_target(mesh, 0, DOUBLES(3, 0, 0, 5), NOTHING, NULL));
        assert_ok(mw_mesh_compute_tangents(mesh, &methods[i], NULL, NULL));
        assert_int_equal(mw_mesh_vertex_count(mesh), i == 0 ? 6 : 4);
        for (size_t corner = 0; i == 0 && corner < 3; corner++) {
            check_corner(mesh, corner, (mwi_vec3){1, 0, 0}, 1);
            check_corner(mesh, corner + 3, (mwi_vec3){-1, 0, 0}, -1);
        }
        assert_near(element_of(mw_mesh_target(mesh, 0, MW_POSITION, 0), vertex_at(mesh, 3)).z, 5,
                    0);
        mw_mesh_release(mesh);
    }
}

/* On the left u rises along (1, 1), and both corners at the origin are right angles. */
static void mikktspace_crosses_from_part_to_part(void **state) {
    fixture *f = *state;
    mw_mesh *whole = make_kite(f, DOUBLES(2, 0, 1, 0, 0, 1, 1, -1, 0));
    mw_mesh *parts[] = {make_part(whole, MW_TRIANGLES, INDICES(0, 2, 1)),
                        make_part(whole, MW_TRIANGLE_FAN, INDICES(0, 1, 3))};
    assert_ok(mw_mesh_clean(parts[0], NULL, NULL));
    assert_true(mwi_compute_tangents(&f->job, parts, 2, &methods[0]));
    for (size_t i = 0; i < 2; i++) {
        check_corner(parts[i], 0, (mwi_vec3){cos(MWI_PI / 8), sin(MWI_PI / 8), 0}, 1);
        mw_mesh_release(parts[i]);
    }
    mw_mesh_release(whole);
}

static void tangents_are_kept_only_for_their_own_set(void **state) {
    mw_mesh *mesh = make_kite(*state, DOUBLES(2, 0, 1, 0, 0, 1, 1, -1, 1));
    const mw_tangent_opts second = {sizeof second, MW_TANGENTS_MIKKTSPACE, 1};
    assert_idle(*state, mesh, mwi_compute_tangents, &second);
    put(mesh, MW_UV, 1, DOUBLES(2, 0, 0, 1, 0, 0, 1, 0, -1));
    assert_ok(mw_mesh_compute_tangents(mesh, NULL, NULL, NULL));
    assert_idle(*state, mesh, mwi_compute_tangents, &methods[1]);
    assert_ok(mw_mesh_compute_tangents(mesh, &second, NULL, NULL));
    assert_int_equal(mw_mesh_tangent_uv_set(mesh), 1);
    check_corner(mesh, 0, (mwi_vec3){0, 1, 0}, 1);
    put(mesh, MW_NORMAL, 0, NOTHING);
    assert_idle(*state, mesh, mwi_compute_tangents, &methods[0]);
    mw_mesh_release(mesh);
}

static void any_uvs_give_unit_tangents_across_the_normals(void **state) {
    static const double scales[] = {0, 1, 1e-160, 1e200};
    for (size_t round = 0; round < 2 * MWI_COUNT(scales); round++) {
        mw_mesh *mesh = make_soup(*state, 30, 80);
        double *uvs = mw_mesh_edit(mesh, MW_UV, 0, NULL);
        for (size_t i = 0; i < 60; i++) {
            uvs[i] = round / 2 == 1 ? rint(2 * uvs[i]) : uvs[i] * scales[round / 2];
        }
        assert_ok(mw_mesh_compute_normals(mesh, NULL, NULL, NULL));
        assert_ok(mw_mesh_compute_tangents(mesh, &methods[round % 2], NULL, NULL));
        const mw_view tangents = mw_mesh_attribute(mesh, MW_TANGENT, 0);
        for (size_t i = 0; i < mw_mesh_vertex_count(mesh); i++) {
            assert_near(mwi_length(element_of(tangents, i)), 1, 1e-12);
            assert_near(mwi_dot(element_of(tangents, i), value_of(mesh, MW_NORMAL, i)), 0, 1e-8);
            assert_near(fabs(component_of(tangents, i, 3)), 1, 0);
        }
        mw_mesh_release(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_bitangent_points_up_the_image),
        TEST(only_mikktspace_splits_at_a_mirror_line),
        TEST(mikktspace_crosses_from_part_to_part),
        TEST(tangents_are_kept_only_for_their_own_set),
        TEST(any_uvs_give_unit_tangents_across_the_normals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
