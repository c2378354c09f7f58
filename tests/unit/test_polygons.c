#include "support.h"

#include "mesh/polygons.h"

enum {
    MOST_CORNERS = 200
};

/* Twice the signed area, as seen against `normal`. */
static double facing_area(const double *points, const uint32_t *corners, mwi_vec3 normal) {
    const mwi_vec3 a = mwi_vec3_at(points, corners[0]);
    return mwi_dot(normal, mwi_cross(mwi_sub(mwi_vec3_at(points, corners[1]), a),
                                     mwi_sub(mwi_vec3_at(points, corners[2]), a)));
}

/* Triangles that all face forward and sum to the polygon's area cover it exactly. */
static void assert_covered(fixture *f, const double *points, const uint32_t *corners, size_t count,
                           mwi_vec3 normal, double area) {
    uint32_t places[3 * MOST_CORNERS];
    mwi_triangulation_scratch scratch = {0};
    assert_true(mwi_triangulate(&f->job, &scratch, points, corners, count, places));
    mwi_free(f->ctx, scratch.items);
    double sum = 0;
    for (size_t i = 0; i < 3 * (count - 2); i += 3) {
        const uint32_t triangle[] = {corners[places[i]], corners[places[i + 1]],
                                     corners[places[i + 2]]};
        assert_true(facing_area(points, triangle, normal) > -1e-12);
        sum += facing_area(points, triangle, normal) / 2;
    }
    assert_near(sum, area, 1e-10);
}

static void stars_in_any_plane_are_covered_exactly(void **state) {
    for (size_t count = 4; count <= MOST_CORNERS; count += 1 + count / 8) {
        double direction[3];
        double radii[MOST_CORNERS];
        random_fill(direction, 3, -1, 1);
        random_fill(radii, count, 0.05, 1);
        const mwi_vec3 normal = mwi_unit(mwi_vec3_load(direction));
        const mwi_vec3 u = mwi_unit(mwi_perpendicular(normal));
        const mwi_vec3 v = mwi_cross(normal, u);
        const double step = 2 * MWI_PI / (double)count;
        double points[3 * MOST_CORNERS];
        uint32_t corners[MOST_CORNERS];
        double area = 0;
        for (uint32_t i = 0; i < count; i++) {
            mwi_vec3_store(points + (size_t)3 * i, mwi_add(mwi_scale(u, radii[i] * cos(step * i)),
                                                           mwi_scale(v, radii[i] * sin(step * i))));
            corners[i] = i;
            area += radii[i] * radii[(i + 1) % count] * sin(step) / 2;
        }
        assert_covered(*state, points, corners, count, normal, area);
    }
}

static void a_dart_is_cut_at_its_notch_from_any_start(void **state) {
    const double points[] = {0, 0, 0, 2, 1, 0, 4, 0, 0, 2, 3, 0};
    for (uint32_t start = 0; start < 4; start++) {
        const uint32_t corners[] = {start, (start + 1) % 4, (start + 2) % 4, (start + 3) % 4};
        assert_covered(*state, points, corners, 4, (mwi_vec3){0, 0, 1}, 6 - 2);
    }
}

static void a_hole_on_a_doubled_edge_stays_open(void **state) {
    const double points[] = {0, 0, 0, 3, 0, 0, 3, 3, 0, 0, 3, 0,
                             1, 1, 0, 1, 2, 0, 2, 2, 0, 2, 1, 0};
    const uint32_t corners[] = {0, 1, 2, 3, 0, 4, 5, 6, 7, 4};
    assert_covered(*state, points, corners, MWI_COUNT(corners), (mwi_vec3){0, 0, 1}, 9 - 1);
}

/* Two unit squares at a right angle, which face +Z and +X and share the points 1 and 2. */
static mwi_polygons fold(void) {
    static const double points[] = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 0, -1, 1, 1, -1};
    static const uint32_t corners[] = {0, 1, 2, 3, 1, 4, 5, 2};
    static const uint32_t starts[] = {0, 4, 8};
    return (mwi_polygons){.points = points,
                          .point_count = 6,
                          .corners = corners,
                          .face_starts = starts,
                          .face_count = 2,
                          .group_count = 1,
                          .matrix = mwi_matrix_identity()};
}

static size_t count_vertices(fixture *f, const mwi_polygons *polygons) {
    mwi_submeshes pieces = {0};
    assert_true(mwi_polygons_build(&f->job, polygons, &pieces));
    size_t count = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        count += pieces.items[i].mesh->vertex_count;
    }
    mwi_submeshes_free(f->ctx, &pieces);
    return count;
}

static void corners_join_only_where_all_values_agree(void **state) {
    const double equal[] = {0.5, 0, 0.5, -0.0};
    const double barely_apart[] = {0.5, 0, 0.5 + 1e-15, 0};
    const uint32_t groups[] = {1, 0};
    mwi_layer uvs = {MW_UV, MWI_PER_FACE, 2, equal, 2, NULL, 0};
    mwi_polygons polygons = fold();
    polygons.layers = &uvs;
    polygons.layer_count = 1;
    assert_int_equal(count_vertices(*state, &polygons), 6);
    uvs.values = barely_apart;
    assert_int_equal(count_vertices(*state, &polygons), 8);
    uvs.values = equal;
    polygons.face_groups = groups;
    polygons.group_count = 2;
    assert_int_equal(count_vertices(*state, &polygons), 8);
}

static void assert_crease_normal(fixture *f, mwi_smoothing smoothing, double x, double z) {
    const mwi_polygons polygons = fold();
    double *normals = mwi_polygons_smooth_normals(&f->job, &polygons, smoothing);
    assert_non_null(normals);
    double unit[3];
    mwi_vec3_store(unit, mwi_unit(mwi_vec3_at(normals, 1)));
    mwi_free(f->ctx, normals);
    assert_xyz(unit, x, 0, z, 1e-15);
}

static void faces_shade_as_one_by_mask_or_by_edge(void **state) {
    const uint32_t sharing[] = {3, 6};
    const uint32_t apart[] = {1, 2};
    const bool crease[8] = {[1] = true};
    const bool border[8] = {[0] = true};
    assert_crease_normal(*state, (mwi_smoothing){.face_masks = sharing}, sqrt(0.5), sqrt(0.5));
    assert_crease_normal(*state, (mwi_smoothing){.face_masks = apart}, 0, 1);
    assert_crease_normal(*state, (mwi_smoothing){.smooth_edges = crease}, sqrt(0.5), sqrt(0.5));
    assert_crease_normal(*state, (mwi_smoothing){.smooth_edges = border}, 0, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(stars_in_any_plane_are_covered_exactly),
        TEST(a_dart_is_cut_at_its_notch_from_any_start),
        TEST(a_hole_on_a_doubled_edge_stays_open),
        TEST(corners_join_only_where_all_values_agree),
        TEST(faces_shade_as_one_by_mask_or_by_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
