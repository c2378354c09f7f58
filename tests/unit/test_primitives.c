#include "meshes.h"

/* Faces agree with their normals, no image is mirrored, and nothing is idle. Releases the mesh. */
static void check_shape(fixture *f, mw_mesh *mesh, size_t triangle_count, double volume) {
    assert_int_equal(mw_mesh_triangle_count(mesh), triangle_count);
    assert_near(volume_of(mesh), volume, 1e-13);
    assert_idle(f, mesh, mwi_clean_meshes, NULL);
    assert_ok(mw_mesh_compute_tangents(mesh, NULL, NULL, NULL));
    for (size_t corner = 0; corner < 3 * triangle_count; corner++) {
        const uint32_t vertex = vertex_at(mesh, corner);
        const mwi_vec3 normal = value_of(mesh, MW_NORMAL, vertex);
        assert_near(mwi_length(normal), 1, 1e-15);
        assert_true(mwi_dot(normal, mwi_unit(cross_of(mesh, corner / 3))) > 0.5);
        assert_near(component_of(mw_mesh_attribute(mesh, MW_TANGENT, 0), vertex, 3), 1, 0);
    }
    mw_mesh_release(mesh);
}

static void shapes_have_their_volumes(void **state) {
    fixture *f = *state;
    check_shape(f, mw_mesh_create_box(f->ctx, 1, 2, 3, NULL), 12, 6);
    check_shape(f, mw_mesh_create_plane(f->ctx, 2, 3, 4, 5, NULL), 40, 0);

    /* A hexagonal prism, an octahedron, and two square pyramids on a box. */
    check_shape(f, mw_mesh_create_cylinder(f->ctx, 2, 5, 6, NULL), 24, 30 * sqrt(3));
    check_shape(f, mw_mesh_create_sphere(f->ctx, 3, 4, 2, NULL), 8, 36);
    check_shape(f, mw_mesh_create_sphere(f->ctx, 2, 4, 3, NULL), 16, 2 * 2 + 6 * 2);
}

static void shapes_lie_round_the_origin(void **state) {
    const fixture *f = *state;
    mw_mesh *meshes[] = {mw_mesh_create_box(f->ctx, 2, 4, 6, NULL),
                         mw_mesh_create_sphere(f->ctx, 2, 8, 4, NULL),
                         mw_mesh_create_cylinder(f->ctx, 1, 6, 8, NULL),
                         mw_mesh_create_plane(f->ctx, 2, 4, 3, 3, NULL)};
    static const double reach[][3] = {{1, 2, 3}, {2, 2, 2}, {1, 3, 1}, {1, 0, 2}};
    for (size_t i = 0; i < MWI_COUNT(meshes); i++) {
        const mw_bounds bounds = mw_mesh_bounds(meshes[i]);
        assert_all_near(bounds.high, reach[i], 3, 1e-15);
        assert_xyz(bounds.low, -reach[i][0], -reach[i][1], -reach[i][2], 1e-15);
        mw_mesh_release(meshes[i]);
    }
}

static void bad_sizes_are_named(void **state) {
    fixture *f = *state;
    assert_null(mw_mesh_create_box(f->ctx, 1, nan(""), 1, &f->error));
    assert_contains(f->error.message, "the height is NaN");
    assert_null(mw_mesh_create_cylinder(f->ctx, -1, 1, 8, &f->error));
    assert_contains(f->error.message, "the radius is -1");
    assert_null(mw_mesh_create_sphere(f->ctx, 1, 8, 0, &f->error));
    assert_contains(f->error.message, "0 rings");
    assert_null(mw_mesh_create_plane(f->ctx, 1, 1, UINT32_MAX, UINT32_MAX, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(shapes_have_their_volumes),
        TEST(shapes_lie_round_the_origin),
        TEST(bad_sizes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
