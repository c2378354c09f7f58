/* The outline and the spatial order of point clouds. */
#include "rigs.h"

#include "optimize/geometry/cloud.h"
#include "optimize/geometry/grid_groups.h"

static mw_mesh *as_points(mw_mesh *mesh) {
    mesh->topology = MW_POINTS;
    mwi_array_replace(&mesh->indices, NULL);
    return mesh;
}

static void an_outline_has_six_points_and_the_same_box(void **state) {
    fixture *f = *state;
    mw_mesh *cloud = as_points(make_cloud(f, 1000, 3));
    mw_mesh *outline = mwi_cloud_outline(&f->job, cloud);
    const mw_bounds whole = mw_mesh_bounds(cloud);
    const mw_bounds found = mw_mesh_bounds(outline);
    assert_int_equal(outline->vertex_count, 6);
    assert_memory_equal(&found, &whole, sizeof whole);
    mw_mesh_release(outline);
    mw_mesh_release(cloud);
}

static void a_mesh_of_triangles_stands_for_itself(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_cloud(f, 1000, 3);
    mw_mesh *outline = mwi_cloud_outline(&f->job, mesh);
    assert_ptr_equal(outline, mesh);
    mw_mesh_release(outline);
    mw_mesh_release(mesh);
}

/* The Morton code of each point: all differ, and are scattered. The first and the last are opposite
 * corners of the grid, which makes a cell one unit wide. */
static uint64_t code_of(size_t point, size_t count) {
    const uint64_t all = ((uint64_t)1 << 36) - 1;
    return point + 1 == count ? all : (point * 0x9e3779b97) & all;
}

static void check_order(fixture *f, size_t count) {
    double *points = calloc(count, 3 * sizeof *points);
    for (size_t i = 0; i < count; i++) {
        for (unsigned bit = 0; bit < 36; bit++) {
            points[3 * i + bit % 3] += (double)((code_of(i, count) >> bit & 1) << bit / 3);
        }
    }
    mw_mesh *cloud =
        as_points(triangles(f, mw_view_make(points, MW_F64, 3, count), INDICES(0, 1, 2)));
    uint32_t *order = mwi_order_by_place(&f->job, cloud);
    for (size_t i = 1; i < count; i++) {
        assert_true(order[i] < count && code_of(order[i - 1], count) < code_of(order[i], count));
    }
    mwi_free(f->job.ctx, order);
    mw_mesh_release(cloud);
    free(points);
}

static void points_are_ordered_by_their_morton_codes(void **state) {
    check_order(*state, 3);
    check_order(*state, 5000);
    check_order(*state, 300000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_outline_has_six_points_and_the_same_box),
        TEST(a_mesh_of_triangles_stands_for_itself),
        TEST(points_are_ordered_by_their_morton_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
