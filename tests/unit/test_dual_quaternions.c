/* A bar along Y between two joints, whose shape has a closed form. */
#include "meshes.h"

#include "mesh/deform.h"

enum {
    VERTICES = 9001
};

typedef struct bar {
    double positions[3 * VERTICES];
    double normals[3 * VERTICES];
    double tangents[4 * VERTICES];
} bar;

static bar posed;
static const mwi_vec3 zero = {0, 0, 0};

/* Also the second joint's weight. */
static double height_of(size_t vertex) {
    return (double)vertex / (VERTICES - 1);
}

static mwi_vec3 outwards(double angle) {
    return (mwi_vec3){sin(angle), 0, cos(angle)};
}

/* Each joint is in a set of its own, and the weights sum to 2. */
static mw_mesh *make_bar(const fixture *f, mwi_vec3 place) {
    static bar rest;
    static uint8_t joints[4 * VERTICES];
    static double weights[4 * VERTICES];
    for (size_t i = 0; i < VERTICES; i++) {
        const mwi_vec3 normal = outwards((double)i);
        mwi_vec3_store(rest.positions + 3 * i,
                       mwi_add(place, (mwi_vec3){normal.x, height_of(i), normal.z}));
        mwi_vec3_store(rest.normals + 3 * i, normal);
        mwi_vec3_store(rest.tangents + 4 * i, outwards((double)i + MWI_PI / 2));
        rest.tangents[4 * i + 3] = 1;
    }
    mw_mesh *mesh = mw_mesh_create(
        f->ctx, MW_POINTS, mw_view_make(rest.positions, MW_F64, 3, VERTICES), NOTHING, NULL);
    put(mesh, MW_NORMAL, 0, mw_view_make(rest.normals, MW_F64, 3, VERTICES));
    put(mesh, MW_TANGENT, 0, mw_view_make(rest.tangents, MW_F64, 4, VERTICES));
    for (uint32_t set = 0; set < 2; set++) {
        memset(joints, (int)set, sizeof joints);
        for (size_t i = 0; i < VERTICES; i++) {
            weights[4 * i + 1] = 2 * (set == 1 ? height_of(i) : 1 - height_of(i));
        }
        put(mesh, MW_JOINTS, set, mw_view_make(joints, MW_U8, 4, VERTICES));
        put(mesh, MW_WEIGHTS, set, mw_view_make(weights, MW_F64, 4, VERTICES));
    }
    return mesh;
}

/* The joints' matrices are given as if the bar were at the origin. */
static void skin_bar(fixture *f, mwi_matrix first, mwi_matrix second, mwi_vec3 place, bool dual) {
    mwi_matrix joints[] = {first, second};
    const mwi_matrix there = mwi_matrix_translation(place);
    const mwi_matrix back = mwi_matrix_translation(mwi_scale(place, -1));
    for (size_t i = 0; i < 2; i++) {
        joints[i] = mwi_matrix_multiply(&joints[i], &back);
        joints[i] = mwi_matrix_multiply(&there, &joints[i]);
    }
    mwi_deformation deformation = {0};
    assert_true(mwi_palette_create(&f->job, &deformation.palette, joints, 2));
    if (dual) {
        mwi_dual_joint *split = mwi_alloc(&f->job, 2, sizeof *split);
        mwi_dual_joints_split(split, joints, 2);
        split[0].pivot = place;
        split[1].pivot = mwi_add(place, (mwi_vec3){0, 1, 0});
        deformation.palette.dual_joints = split;
    }
    mw_mesh *mesh = make_bar(f, place);
    mwi_deform(mesh, &deformation, (mwi_vertices){posed.positions, posed.normals, posed.tangents});
    mwi_palette_free(f->ctx, &deformation.palette);
    mw_mesh_release(mesh);
}

static mwi_matrix twist(double degrees, mwi_vec3 scale) {
    const double half = degrees * MWI_PI / 360;
    const mw_transform t = {{0, 0, 0}, {0, sin(half), 0, cos(half)}, {scale.x, scale.y, scale.z}};
    return mwi_matrix_compose(&t);
}

static mwi_matrix plain_twist(double degrees) {
    return twist(degrees, (mwi_vec3){1, 1, 1});
}

static double radius_of(size_t vertex, mwi_vec3 place) {
    return hypot(posed.positions[3 * vertex] - place.x, posed.positions[3 * vertex + 2] - place.z);
}

static void a_half_twist_keeps_the_radius_that_linear_blending_loses(void **state) {
    skin_bar(*state, plain_twist(0), plain_twist(180), zero, true);
    for (size_t i = 0; i < VERTICES; i++) {
        assert_near(radius_of(i, zero), 1, 1e-14);
        assert_near(posed.positions[3 * i + 1], height_of(i), 1e-14);
    }
    skin_bar(*state, plain_twist(0), plain_twist(180), zero, false);
    for (size_t i = 0; i < VERTICES; i++) {
        assert_near(radius_of(i, zero), fabs(1 - 2 * height_of(i)), 1e-14);
    }
}

/* From -100° to -230°, the joints' quaternions come out with opposite signs. */
static void vertices_turn_the_short_way_with_their_normals_and_tangents(void **state) {
    skin_bar(*state, plain_twist(-100), plain_twist(130), zero, true);
    const double half = -130 * MWI_PI / 360;
    for (size_t i = 0; i < VERTICES; i++) {
        const double w = height_of(i);
        const double angle =
            (double)i - 100 * MWI_PI / 180 + 2 * atan2(w * sin(half), 1 - w + w * cos(half));
        assert_xyz(posed.positions + 3 * i, sin(angle), w, cos(angle), 1e-11);
        assert_xyz(posed.normals + 3 * i, sin(angle), 0, cos(angle), 1e-11);
        assert_xyz(posed.tangents + 4 * i, cos(angle), 0, -sin(angle), 1e-11);
    }
}

static void scale_is_applied_apart_even_at_the_earths_radius(void **state) {
    const mwi_vec3 places[] = {zero, {6378000, -40, 1000000}};
    for (size_t k = 0; k < MWI_COUNT(places); k++) {
        skin_bar(*state, plain_twist(0), twist(170, (mwi_vec3){3, 1, 3}), places[k], true);
        for (size_t i = 0; i < VERTICES; i++) {
            assert_near(radius_of(i, places[k]), 1 + 2 * height_of(i), k == 0 ? 1e-14 : 2e-8);
        }
    }
}

static void a_shared_scale_or_mirror_leaves_the_shape_of_a_bend(void **state) {
    const mw_transform bent = {{0.3, 0.2, -1}, {1, 2, 3, 4}, {1, 1, 1}};
    const mwi_matrix bend = mwi_matrix_compose(&bent);
    skin_bar(*state, plain_twist(0), bend, zero, true);
    static bar plain;
    plain = posed;
    const mwi_matrix outer = twist(40, (mwi_vec3){0.01, 0.01, -0.01});
    skin_bar(*state, outer, mwi_matrix_multiply(&outer, &bend), zero, true);
    for (size_t i = 0; i < VERTICES; i++) {
        assert_vec3(mwi_vec3_at(posed.positions, i),
                    mwi_matrix_point(&outer, mwi_vec3_at(plain.positions, i)), 1e-15);
        assert_near(posed.tangents[4 * i + 3], -1, 0);
    }
}

static void one_mirrored_joint_flattens_one_axis_alone(void **state) {
    skin_bar(*state, plain_twist(0), twist(0, (mwi_vec3){1, 1, -1}), zero, true);
    for (size_t i = 0; i < VERTICES; i++) {
        const double w = height_of(i);
        assert_xyz(posed.positions + 3 * i, sin((double)i), w, (1 - 2 * w) * cos((double)i), 1e-14);
    }
}

static void every_path_gives_the_same_bits(void **state) {
    fixture *f = *state;
    static bar first;
    for (unsigned path = 0; path < 2; path++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = 1 + 2 * path;
        opts.simd = path == 1;
        fixture_restart(f, &opts);
        skin_bar(f, plain_twist(7), twist(99, (mwi_vec3){1, 2, 3}), (mwi_vec3){4, 5, 6}, true);
        if (path == 0) {
            first = posed;
        }
    }
    assert_memory_equal(&first, &posed, sizeof posed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_half_twist_keeps_the_radius_that_linear_blending_loses),
        TEST(vertices_turn_the_short_way_with_their_normals_and_tangents),
        TEST(scale_is_applied_apart_even_at_the_earths_radius),
        TEST(a_shared_scale_or_mirror_leaves_the_shape_of_a_bend),
        TEST(one_mirrored_joint_flattens_one_axis_alone),
        TEST(every_path_gives_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
