#include "meshes.h"

#include "math/triangle.h"

static mw_simplify_opts to_count(size_t triangles) {
    mw_simplify_opts opts;
    mw_simplify_opts_init(&opts, sizeof opts);
    opts.triangles = triangles;
    return opts;
}

static mw_simplify_result simplify(mw_mesh *mesh, mw_simplify_opts opts) {
    mw_simplify_result result;
    assert_ok(mw_mesh_simplify(mesh, &opts, &result, NULL));
    assert_int_equal(result.triangles, mw_mesh_triangle_count(mesh));
    return result;
}

static mwi_vec3 corner_of(const mw_mesh *mesh, size_t corner) {
    return value_of(mesh, MW_POSITION, vertex_at(mesh, corner));
}

static double area_of(const mw_mesh *mesh) {
    double area = 0;
    for (size_t i = 0; i < mw_mesh_triangle_count(mesh); i++) {
        area += mwi_length(cross_of(mesh, i)) / 2;
    }
    return area;
}

/* The value of a view's first component at the place of the mesh that is nearest to `p`. */
static double value_near(const mw_mesh *mesh, mw_view values, mwi_vec3 p, double *distance) {
    double value = 0;
    *distance = HUGE_VAL;
    for (size_t i = 0; i < 3 * mw_mesh_triangle_count(mesh); i += 3) {
        const mwi_vec3 corners[3] = {corner_of(mesh, i), corner_of(mesh, i + 1),
                                     corner_of(mesh, i + 2)};
        const mwi_nearest found = mwi_triangle_nearest(corners, p);
        if (sqrt(found.squared_distance) < *distance) {
            *distance = sqrt(found.squared_distance);
            value = 0;
            for (size_t k = 0; k < 3; k++) {
                value += found.weights[k] * component_of(values, vertex_at(mesh, i + k), 0);
            }
        }
    }
    return value;
}

static size_t edges_of(const mw_mesh *mesh, double degrees) {
    mw_mesh *lines = mw_mesh_copy(mesh, NULL);
    assert_ok(
        mw_mesh_extract_edges(lines, &(mw_edge_opts){sizeof(mw_edge_opts), degrees}, NULL, NULL));
    const size_t count = mwi_mesh_line_count(lines);
    mw_mesh_release(lines);
    return count;
}

static void assert_faces_outward(const mw_mesh *mesh) {
    for (size_t i = 0; i < mw_mesh_triangle_count(mesh); i++) {
        assert_true(mwi_dot(cross_of(mesh, i), corner_of(mesh, 3 * i)) > 0);
    }
}

/* The square from -1 to 1 in X and Z, at the height that a function gives. */
static mw_mesh *make_terrain(const fixture *f, uint32_t cells, double (*height)(double, double)) {
    mw_mesh *mesh = mw_mesh_create_plane(f->ctx, 2, 2, cells, cells, NULL);
    double *p = mw_mesh_edit(mesh, MW_POSITION, 0, NULL);
    for (size_t i = 0; i < mesh->vertex_count; i++, p += 3) {
        p[1] = height(p[0], p[2]);
    }
    mw_mesh_invalidate(mesh);
    put(mesh, MW_NORMAL, 0, NOTHING);
    return mesh;
}

static double level(double x, double z) {
    return 0 * x * z;
}

static double roof(double x, double z) {
    return level(x, z) - fabs(x) / 2;
}

static double rough(double x, double z) {
    return 0.2 * sin(3 * x) * cos(2 * z) + random_between(-0.02, 0.02);
}

static void nearest_points_lie_on_faces_edges_and_corners(void **state) {
    (void)state;
    const mwi_vec3 corners[3] = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}};
    const mwi_nearest above = mwi_triangle_nearest(corners, (mwi_vec3){1, 2, 3});
    const mwi_nearest beside = mwi_triangle_nearest(corners, (mwi_vec3){3, 3, 0});
    const mwi_nearest behind = mwi_triangle_nearest(corners, (mwi_vec3){-3, -4, 0});
    assert_xyz(above.weights, 0.25, 0.25, 0.5, 0);
    assert_xyz(beside.weights, 0, 0.5, 0.5, 0);
    assert_xyz(behind.weights, 1, 0, 0, 0);
    assert_xyz(
        ((double[]){above.squared_distance, beside.squared_distance, behind.squared_distance}), 9,
        2, 25, 0);
}

/* A face of a sphere of n triangles sags by about 5 ÷ n, if its corners stay on the sphere. */
static void a_sphere_stays_a_closed_sphere(void **state) {
    const fixture *f = *state;
    mw_mesh *mesh = mw_mesh_create_sphere(f->ctx, 1, 96, 48, NULL);
    const mw_simplify_result result = simplify(mesh, to_count(500));
    assert_true(result.changed && result.stop == MW_SIMPLIFY_COUNT);
    assert_int_equal(result.triangles_before, 96 * 94);
    assert_int_equal(result.triangles, 500);
    assert_true(result.error > 0.001 && result.error < 0.03);
    assert_int_equal(edges_of(mesh, 180), 0);
    assert_int_equal(edges_of(mesh, 0), 750);
    assert_faces_outward(mesh);
    assert_near(volume_of(mesh), 4 * MWI_PI / 3, 0.06);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const mwi_vec3 p = value_of(mesh, MW_POSITION, i);
        assert_near(mwi_length(p), 1, 2 * 5.0 / 500);
        assert_vec3(value_of(mesh, MW_NORMAL, i), mwi_unit(p), 0.01);
    }
    mw_mesh_release(mesh);
}

static void a_uv_seam_is_not_smeared(void **state) {
    const fixture *f = *state;
    mw_mesh *mesh = mw_mesh_create_cylinder(f->ctx, 1, 2, 256, NULL);
    simplify(mesh, to_count(120));
    const mw_view uvs = mw_mesh_attribute(mesh, MW_UV, 0);
    double covered = 0;
    for (size_t i = 0; i < mw_mesh_triangle_count(mesh); i++) {
        mwi_vec3 corners[3];
        for (size_t k = 0; k < 3; k++) {
            const size_t vertex = vertex_at(mesh, 3 * i + k);
            corners[k] = (mwi_vec3){component_of(uvs, vertex, 0), component_of(uvs, vertex, 1), 0};
        }
        covered += mwi_length(mwi_triangle_cross(corners[0], corners[1], corners[2])) / 2;
    }
    assert_near(covered, 1 + 2 * MWI_PI / 4, 0.04); /* the side's square and the caps' discs */
    assert_int_equal(edges_of(mesh, 180), 0);
    mw_mesh_release(mesh);
}

static void borders_and_creases_keep_their_lines(void **state) {
    const fixture *f = *state;
    mw_mesh *square = make_terrain(f, 30, level);
    mw_mesh *ridge = make_terrain(f, 30, roof);
    assert_near(simplify(square, to_count(2)).error, 0, 1e-6);
    assert_near(area_of(square), 4, 1e-12);
    assert_int_equal(simplify(ridge, to_count(4)).triangles, 4);
    assert_near(area_of(ridge), 4 * hypot(1, 0.5), 1e-12);
    for (size_t i = 0; i < ridge->vertex_count; i++) {
        const mwi_vec3 p = value_of(ridge, MW_POSITION, i);
        assert_near(p.y, roof(p.x, p.z), 1e-12);
        assert_near(component_of(mw_mesh_attribute(ridge, MW_UV, 0), i, 0), (p.x + 1) / 2, 1e-12);
    }
    mw_mesh_release(square);
    mw_mesh_release(ridge);
}

static void creases_yield_to_the_count_unless_they_are_locked(void **state) {
    fixture *f = *state;
    mw_mesh *free = make_terrain(f, 40, rough);
    mw_mesh *bordered = mw_mesh_copy(free, NULL);
    mw_mesh *creased = mw_mesh_copy(free, NULL);
    mw_simplify_opts opts = to_count(100);
    assert_in_range(simplify(free, opts).triangles, 99, 100);
    assert_string_equal(f->warnings, "");

    opts.lock_borders = true;
    assert_int_equal(simplify(bordered, opts).stop, MW_SIMPLIFY_LOCKED);
    assert_int_equal(edges_of(bordered, 180), 160);
    assert_contains(f->warnings, "held by locked edges");

    opts = to_count(100);
    opts.lock_creases = true;
    assert_true(simplify(creased, opts).triangles > 2000);
    mw_mesh_release(free);
    mw_mesh_release(bordered);
    mw_mesh_release(creased);
}

static void it_stops_at_an_error(void **state) {
    fixture *f = *state;
    size_t before = SIZE_MAX;
    for (int step = 0; step < 3; step++) {
        mw_mesh *mesh = mw_mesh_create_sphere(f->ctx, 100, 64, 32, NULL);
        mw_simplify_opts opts = to_count(0);
        opts.max_error = ldexp(0.25, 2 * step);
        const mw_simplify_result result = simplify(mesh, opts);
        assert_int_equal(result.stop, MW_SIMPLIFY_ERROR);
        assert_true(result.error <= opts.max_error && result.error > opts.max_error / 2);
        assert_true(result.triangles < before / 2);
        before = result.triangles;
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            assert_near(mwi_length(value_of(mesh, MW_POSITION, i)), 100, 2 * opts.max_error);
        }
        mw_mesh_release(mesh);
    }
    assert_string_equal(f->warnings, "");
}

static void small_pieces_vanish_but_never_the_last(void **state) {
    fixture *f = *state;
    mw_mesh *pair[] = {mw_mesh_create_sphere(f->ctx, 1, 32, 16, NULL),
                       mw_mesh_create_box(f->ctx, 0.01, 0.01, 0.01, NULL)};
    mw_mesh *mesh = mw_mesh_merge(f->ctx, pair, 2, NULL);
    simplify(mesh, to_count(100));
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        assert_true(mwi_length(value_of(mesh, MW_POSITION, i)) > 0.9);
    }
    const mw_simplify_result result = simplify(mesh, to_count(0));
    assert_int_equal(result.stop, MW_SIMPLIFY_SHAPE);
    assert_in_range(result.triangles, 4, 8);
    assert_contains(f->warnings, "count-not-reached");
    mw_mesh_release(pair[0]);
    mw_mesh_release(pair[1]);
    mw_mesh_release(mesh);
}

static void flat_and_unwelded_input_does_as_well(void **state) {
    const fixture *f = *state;
    mw_mesh *welded = mw_mesh_create_sphere(f->ctx, 1, 48, 24, NULL);
    put(welded, MW_UV, 0, NOTHING);
    put(welded, MW_NORMAL, 0, NOTHING);
    mw_mesh *flat = mw_mesh_copy(welded, NULL);
    assert_ok(mw_mesh_compute_normals(
        flat, &(mw_normal_opts){.size = sizeof(mw_normal_opts), .mode = MW_NORMALS_FLAT}, NULL,
        NULL));
    mw_mesh *loose = mw_mesh_copy(flat, NULL);
    put(loose, MW_NORMAL, 0, NOTHING);
    const double error = simplify(welded, to_count(200)).error;
    assert_near(simplify(flat, to_count(200)).error, error, error / 4);
    assert_near(simplify(loose, to_count(200)).error, error, error / 4);
    assert_int_equal(loose->vertex_count, 102);
    for (size_t corner = 0; corner < 600; corner++) {
        assert_vec3(value_of(flat, MW_NORMAL, vertex_at(flat, corner)),
                    mwi_unit(cross_of(flat, corner / 3)), 1e-9);
    }
    mw_mesh_release(welded);
    mw_mesh_release(flat);
    mw_mesh_release(loose);
}

typedef enum carrier {
    COLOR,
    UV,
    NORMAL,
    SKIN,
    MORPH,
    CARRIER_COUNT
} carrier;

static double spot(mwi_vec3 p) {
    return 0.6 * exp(-20 * mwi_dot(p, p));
}

/* A level square whose only detail is a spot in one attribute's first component. */
static mw_mesh *make_spotted(const fixture *f, carrier kind) {
    static const mw_attribute attributes[] = {MW_COLOR, MW_UV, MW_NORMAL, MW_WEIGHTS};
    static const uint32_t widths[] = {3, 2, 3, 4, 3};
    mw_mesh *mesh = make_terrain(f, 32, level);
    double values[33 * 33][4] = {{0}};
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const double value = values[i][0] = spot(value_of(mesh, MW_POSITION, i));
        values[i][1] = kind == NORMAL ? sqrt(1 - value * value) : 1 - value;
    }
    const mw_view view = {values, mesh->vertex_count, sizeof *values, widths[kind], MW_F64, false};
    if (kind == MORPH) {
        assert_ok(mw_mesh_set_target(mesh, 0, view, NOTHING, NULL));
    } else {
        put(mesh, attributes[kind], 0, view);
    }
    if (kind == SKIN) {
        put(mesh, MW_JOINTS, 0, (mw_view){(uint8_t[]){7, 2, 0, 0}, view.count, 0, 4, MW_U8, false});
    }
    return mesh;
}

static double worst_spot_error(const mw_mesh *mesh, carrier kind) {
    static const mw_attribute attributes[] = {MW_COLOR, MW_UV, MW_NORMAL, MW_WEIGHTS, MW_POSITION};
    mw_view view = kind == MORPH ? mw_mesh_target(mesh, 0, MW_POSITION, 0)
                                 : mw_mesh_attribute(mesh, attributes[kind], 0);
    double weights[200];
    for (size_t i = 0; kind == SKIN && i < mesh->vertex_count; i++) {
        const bool first = component_of(mw_mesh_attribute(mesh, MW_JOINTS, 0), i, 0) == 7;
        weights[i] = component_of(view, i, first ? 0 : 1);
        assert_near(component_of(view, i, 0) + component_of(view, i, 1), 1, 1e-12);
    }
    view = kind == SKIN ? mw_view_make(weights, MW_F64, 1, mesh->vertex_count) : view;
    double worst = 0;
    for (int i = 0; i < 100; i++) {
        const mwi_vec3 p = {random_between(-0.3, 0.3), 0, random_between(-0.3, 0.3)};
        double distance = 0;
        worst = fmax(worst, fabs(value_near(mesh, view, p, &distance) - spot(p)));
        assert_near(distance, 0, 1e-9);
    }
    return worst;
}

static void attributes_are_carried_and_count(void **state) {
    const fixture *f = *state;
    for (carrier kind = 0; kind < CARRIER_COUNT; kind++) {
        mw_mesh *heeded = make_spotted(f, kind);
        mw_mesh *ignored = mw_mesh_copy(heeded, NULL);
        mw_simplify_opts opts = to_count(100);
        assert_true(simplify(heeded, opts).error > 1e-5);
        assert_true(worst_spot_error(heeded, kind) < 0.08);
        opts.attribute_weight = 0;
        assert_near(simplify(ignored, opts).error, 0, 1e-6);
        assert_true(worst_spot_error(ignored, kind) > 0.12);
        mw_mesh_release(heeded);
        mw_mesh_release(ignored);
    }
}

static void place_and_size_change_nothing(void **state) {
    const fixture *f = *state;
    const double places[][2] = {{1, 0}, {1e-6, 0}, {1, 6378000}};
    double first = 0;
    for (size_t i = 0; i < MWI_COUNT(places); i++) {
        const double k = places[i][0];
        const double matrix[16] = {k, 0, 0, 0, 0, k, 0, 0, 0, 0, k, 0, places[i][1], 0, 0, 1};
        mw_mesh *mesh = mw_mesh_create_sphere(f->ctx, 1, 64, 32, NULL);
        assert_ok(mw_mesh_transform(mesh, matrix, NULL, NULL));
        const double error = simplify(mesh, to_count(400)).error / k;
        first = i == 0 ? error : first;
        assert_near(error, first, first / 3);
        mw_mesh_release(mesh);
    }
}

static void nothing_to_do_and_bad_options(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = mw_mesh_create_box(f->ctx, 1, 1, 1, NULL);
    const void *before = mw_mesh_indices(mesh).data;
    mw_simplify_opts opts = to_count(12);
    assert_false(simplify(mesh, opts).changed);
    opts.max_error = nan("");
    assert_int_equal(mw_mesh_simplify(mesh, &opts, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "max_error");
    assert_ptr_equal(mw_mesh_indices(mesh).data, before);
    mw_mesh_release(mesh);
}

static void random_lumps_stay_closed_and_unflipped(void **state) {
    const fixture *f = *state;
    for (int round = 0; round < 40; round++) {
        mw_mesh *mesh =
            mw_mesh_create_sphere(f->ctx, 1, 12 + random_below(30), 8 + random_below(20), NULL);
        const mwi_vec3 waves = {random_between(1, 4), random_between(1, 4), random_between(1, 4)};
        double *positions = mw_mesh_edit(mesh, MW_POSITION, 0, NULL);
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            const mwi_vec3 p = mwi_vec3_at(positions, i);
            mwi_vec3_store(positions + 3 * i, mwi_scale(p, 1 + 0.1 * sin(mwi_dot(waves, p))));
        }
        mw_mesh_invalidate(mesh);
        const double volume = volume_of(mesh);
        const size_t goal = 40 + random_below(mw_mesh_triangle_count(mesh) - 40);
        const size_t count = simplify(mesh, to_count(goal)).triangles;
        assert_in_range(count, goal - 1, goal);
        assert_int_equal(2 * edges_of(mesh, 0), 3 * count);
        assert_near(volume_of(mesh), volume, 6 * volume / (double)count);
        assert_faces_outward(mesh);
        mw_mesh_release(mesh);
    }
}

static void rough_ground_never_overhangs(void **state) {
    const fixture *f = *state;
    for (int round = 0; round < 10; round++) {
        mw_mesh *mesh = make_terrain(f, 20, rough);
        const size_t count = simplify(mesh, to_count(20 + random_below(300))).triangles;
        for (size_t i = 0; i < count; i++) {
            assert_true(cross_of(mesh, i).y > 0);
        }
        mw_mesh_release(mesh);
    }
}

static void any_soup_gives_sound_values(void **state) {
    const fixture *f = *state;
    for (int round = 0; round < 40; round++) {
        mw_mesh *mesh = make_soup(f, 4 + random_below(100), 1 + random_below(200));
        const size_t goal = random_below(50);
        const mw_simplify_result result = simplify(mesh, to_count(goal));
        assert_int_equal(result.triangles <= goal, result.stop == MW_SIMPLIFY_COUNT);
        mwi_job job = mwi_mesh_job(mesh);
        mesh->exposed = true;
        assert_true(mwi_mesh_check_values(&job, mesh) && mwi_mesh_check_indices(&job, mesh));
        mw_mesh_release(mesh);
    }
}

static void threads_and_vectors_do_not_change_the_result(void **state) {
    fixture *f = *state;
    uint64_t hashes[2];
    for (size_t i = 0; i < 2; i++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = i == 0 ? 1 : 4;
        opts.simd = i != 0;
        fixture_restart(f, &opts);
        mw_mesh *mesh = mw_mesh_create_sphere(f->ctx, 1, 300, 150, NULL);
        assert_int_equal(simplify(mesh, to_count(10000)).triangles, 10000);
        hashes[i] = hash_of(mesh);
        mw_mesh_release(mesh);
    }
    assert_int_equal(hashes[0], hashes[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(nearest_points_lie_on_faces_edges_and_corners),
        TEST(a_sphere_stays_a_closed_sphere),
        TEST(a_uv_seam_is_not_smeared),
        TEST(borders_and_creases_keep_their_lines),
        TEST(creases_yield_to_the_count_unless_they_are_locked),
        TEST(it_stops_at_an_error),
        TEST(small_pieces_vanish_but_never_the_last),
        TEST(flat_and_unwelded_input_does_as_well),
        TEST(attributes_are_carried_and_count),
        TEST(place_and_size_change_nothing),
        TEST(nothing_to_do_and_bad_options),
        TEST(random_lumps_stay_closed_and_unflipped),
        TEST(rough_ground_never_overhangs),
        TEST(any_soup_gives_sound_values),
        TEST(threads_and_vectors_do_not_change_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
