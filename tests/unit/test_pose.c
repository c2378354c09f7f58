#include "documents.h"
#include "support.h"

#define SLANTED_NORMALS "'NORMAL':<VEC3 f32 1 1 0  1 1 0  1 1 0>"
#define ON_FIRST_JOINT                                                                             \
    "'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"                                              \
    "'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0>"
#define QUARTER_TURN "'rotation':[0,0,1,1]"
#define POINTER_TO(pointer)                                                                        \
    "'path':'pointer','extensions':{'KHR_animation_pointer':{'pointer':'" pointer "'}}"

typedef struct posed_triangle {
    double positions[3][3];
    double normals[3][3];
} posed_triangle;

static posed_triangle read_triangle(const fixture *f, mw_index node) {
    double positions[9] = {0};
    double normals[9] = {0};
    assert_ok(mw_pose_read_vertices(f->pose, node, 0, positions, normals, NULL));
    posed_triangle triangle;
    memcpy(triangle.positions, positions, sizeof positions);
    memcpy(triangle.normals, normals, sizeof normals);
    return triangle;
}

static void load_curve(fixture *f, const char *path, const char *interpolation, const char *times,
                       const char *values) {
    fixture_load(f,
                 "'nodes':[{}],'animations':[{'channels':[{'sampler':0,'target':{'node':0,"
                 "'path':'%s'}}],'samplers':[{'interpolation':'%s','input':<SCALAR f32 %s>,"
                 "'output':<%s>}]}]",
                 path, interpolation, times, values);
}

static const double *matrix_at(const fixture *f, double time) {
    assert_ok(mw_pose_set_clip(f->pose, 0, time, NULL));
    return mw_pose_world_matrix(f->pose, 0);
}

/* Node 0 is a skinned triangle, and nodes 1 and 2 are its joints. */
static void load_skinned(fixture *f, const char *attributes, const char *first_joint,
                         const char *second_joint) {
    fixture_load(f,
                 "'nodes':[{'mesh':0,'skin':0,'translation':[50,0,0]},{%s},{%s}],"
                 "'skins':[{'joints':[1,2]}],"
                 "'meshes':[{'primitives':[{'attributes':{" TRIANGLE ",%s}}]}]",
                 first_joint, second_joint, attributes);
}

static void step_holds_each_key(void **state) {
    fixture *f = *state;
    load_curve(f, "translation", "STEP", "0 0.1 2", "VEC3 f32 1 0 0  2 0 0  3 0 0");
    const double times[] = {-1, 0.099, 0.1, 1.999, 2, 9};
    const double expected[] = {1, 1, 2, 2, 3, 3};
    for (size_t i = 0; i < MWI_COUNT(times); i++) {
        assert_near(matrix_at(f, times[i])[12], expected[i], 0);
    }
}

static void linear_blends_in_double_and_holds_its_ends(void **state) {
    fixture *f = *state;
    load_curve(f, "translation", "LINEAR", "1 4 5", "VEC3 f32 0 1 7  1 3 7  5 3 7");
    assert_xyz(matrix_at(f, 2) + 12, 1.0 / 3, 5.0 / 3, 7, 1e-15);
    assert_xyz(matrix_at(f, 4.5) + 12, 3, 3, 7, 0);
    assert_xyz(matrix_at(f, 0) + 12, 0, 1, 7, 0);
    assert_xyz(matrix_at(f, 6) + 12, 5, 3, 7, 0);
    assert_ok(mw_pose_set_clip(f->pose, MW_NONE, 0, NULL));
    assert_xyz(mw_pose_world_matrix(f->pose, 0) + 12, 0, 0, 0, 0);
}

/* The second key is a third of a turn about (1, 1, 1), with the sign of the longer way round. */
static void linear_rotation_slerps_the_short_way(void **state) {
    fixture *f = *state;
    load_curve(f, "rotation", "LINEAR", "0 1", "VEC4 f32 0 0 0 1  -0.5 -0.5 -0.5 -0.5");
    for (int i = 0; i <= 10; i++) {
        const double angle = 2 * M_PI / 3 * i / 10;
        const double along = (1 - cos(angle)) / 3;
        const double across = sin(angle) / sqrt(3);
        assert_xyz(matrix_at(f, i / 10.0), along + cos(angle), along + across, along - across,
                   2e-15);
    }
}

/* Hermite interpolation reproduces any cubic: here t³, t² and 1. The outer tangents are unused. */
static void cubic_spline_reproduces_a_cubic(void **state) {
    fixture *f = *state;
    load_curve(f, "translation", "CUBICSPLINE", "1 3",
               "VEC3 f32 9 9 9  1 1 1  3 2 0   27 6 0  27 9 1  9 9 9");
    for (int i = 0; i <= 20; i++) {
        const double t = 1 + i / 10.0;
        assert_xyz(matrix_at(f, t) + 12, t * t * t, t * t, 1, 2e-14);
    }
    assert_xyz(matrix_at(f, 4) + 12, 27, 9, 1, 0);
}

static void cubic_rotation_is_made_unit(void **state) {
    fixture *f = *state;
    load_curve(f, "rotation", "CUBICSPLINE", "0 1",
               "VEC4 f32 0 0 0 0  0 0 0 1  0 0 0 0   0 0 0 0  0 0 1 0  0 0 0 0");
    assert_xyz(matrix_at(f, 0.5), 0, 1, 0, 1e-15);
}

static void node_weights_override_the_meshes(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0},{'mesh':0,'weights':[0.1,-1]}],"
                    "'meshes':[{'weights':[0.5,0],'extras':{'targetNames':['up','out']},"
                    "'primitives':[{'attributes':{" TRIANGLE "," SLANTED_NORMALS "},'targets':["
                    "{'POSITION':<VEC3 f32 0 0 2  0 0 0  0 0 0>,"
                    " 'NORMAL':<VEC3 f32 4 6 0  0 0 0  0 0 0>},"
                    "{'POSITION':<VEC3 f32 3 0 0  0 0 0  0 0 0>}]}]}]");
    posed_triangle triangle = read_triangle(f, 0);
    assert_xyz(triangle.positions[0], 0, 0, 1, 0);
    assert_xyz(triangle.normals[0], 0.6, 0.8, 0, 1e-15);
    triangle = read_triangle(f, 1);
    assert_xyz(triangle.positions[0], -3, 0, 0.2, 0);

    assert_ok(mw_pose_set_morph(f->pose, "out", 2, NULL));
    assert_ok(mw_pose_set_morph(f->pose, "0", 3, NULL));
    triangle = read_triangle(f, 1);
    assert_xyz(triangle.positions[0], 6, 0, 6, 0);
    assert_int_equal(mw_pose_set_morph(f->pose, "down", 1, NULL), MW_ERROR_ARGUMENT);
}

static void morphs_then_unbinds_then_follows_the_joint(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'skin':0,'weights':[0.5]},{" QUARTER_TURN "}],"
                    "'skins':[{'joints':[1],"
                    " 'inverseBindMatrices':<MAT4 f32 1 0 0 0  0 1 0 0  0 0 1 0  10 0 0 1>}],"
                    "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "," ON_FIRST_JOINT "},"
                    "'targets':[{'POSITION':<VEC3 f32 0 0 0  4 0 0  0 0 0>}]}]}]");
    const posed_triangle triangle = read_triangle(f, 0);
    assert_xyz(triangle.positions[1], 0, 13, 0, 1e-14);
    assert_xyz(triangle.positions[2], -1, 10, 0, 1e-14);
}

static void weights_are_divided_by_their_sum_over_all_sets(void **state) {
    fixture *f = *state;
    load_skinned(f,
                 "'JOINTS_0':<VEC4 u8 0 0 0 0  0 1 0 0  0 0 0 0>,"
                 "'WEIGHTS_0':<VEC4 f32 1 0 0 0  0.125 0.125 0 0  0 0 0 0>,"
                 "'JOINTS_1':<VEC4 u16 0 0 0 1  0 0 0 0  1 0 0 0>,"
                 "'WEIGHTS_1':<VEC4 f32 0 0 0 2  0 0 0 0  5 0 0 0>",
                 "'translation':[1,0,0]", "'translation':[0,0,1]");
    const posed_triangle triangle = read_triangle(f, 0);
    assert_xyz(triangle.positions[0], 1.0 / 3, 0, 2.0 / 3, 1e-15);
    assert_xyz(triangle.positions[1], 1.5, 0, 0.5, 1e-15);
    assert_xyz(triangle.positions[2], 0, 1, 1, 1e-15);
}

static void weightless_vertices_stay_put(void **state) {
    fixture *f = *state;
    load_skinned(f,
                 SLANTED_NORMALS ",'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"
                                 "'WEIGHTS_0':<VEC4 f32 0 0 0 0  0.99e-9 0 0 0  1.01e-9 0 0 0>",
                 "'translation':[0,0,5]," QUARTER_TURN, "");
    const posed_triangle triangle = read_triangle(f, 0);
    assert_xyz(triangle.positions[0], 0, 0, 0, 0);
    assert_xyz(triangle.positions[1], 1, 0, 0, 0);
    assert_xyz(triangle.normals[1], M_SQRT1_2, M_SQRT1_2, 0, 1e-15);
    assert_xyz(triangle.positions[2], -1, 0, 5, 1e-14);
}

/* The blend scales by (4, 3, 1), so (1, 1, 0) goes to (1/4, 1/3, 0), which is along (3, 4, 0). */
static void normals_take_the_blends_inverse_transpose(void **state) {
    fixture *f = *state;
    load_skinned(f,
                 SLANTED_NORMALS ",'JOINTS_0':<VEC4 u8 0 1 0 0  0 1 0 0  0 1 0 0>,"
                                 "'WEIGHTS_0':<VEC4 f32 .5 .5 0 0  .5 .5 0 0  .5 .5 0 0>",
                 "'scale':[7,1,1]", "'scale':[1,5,1]");
    const posed_triangle triangle = read_triangle(f, 0);
    assert_xyz(triangle.normals[0], 0.6, 0.8, 0, 1e-15);
}

static void a_mirrored_joint_mirrors_normals(void **state) {
    fixture *f = *state;
    load_skinned(f, SLANTED_NORMALS "," ON_FIRST_JOINT, "'scale':[-4,3,1]", "");
    const posed_triangle triangle = read_triangle(f, 0);
    assert_xyz(triangle.positions[1], -4, 0, 0, 0);
    assert_xyz(triangle.normals[1], -0.6, 0.8, 0, 1e-15);
}

static void pointers_are_followed_only_on_request(void **state) {
    fixture *f = *state;
    fixture_load(f, "'extensionsUsed':['KHR_animation_pointer'],'nodes':[{}],"
                    "'animations':[{'channels':[{'sampler':0,'target':{'path':'pointer',"
                    "'extensions':{'KHR_animation_pointer':{'pointer':'/nodes/0/translation'}}}}],"
                    "'samplers':[{'input':<SCALAR f32 0 1>,'output':<VEC3 f32 0 0 0  8 0 0>}]}]");
    assert_near(matrix_at(f, 0.5)[12], 0, 0);
    assert_contains(f->warnings, "pointer-not-followed");
    mw_pose_follow_pointers(f->pose, true);
    assert_near(matrix_at(f, 0.5)[12], 4, 0);
}

static void wrong_arguments_leave_the_pose_alone(void **state) {
    fixture *f = *state;
    load_curve(f, "translation", "LINEAR", "0 1", "VEC3 f32 0 0 0  8 0 0");
    const double *matrix = matrix_at(f, 0.5);
    const mw_transform endless = {{HUGE_VAL, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    assert_int_equal(mw_pose_set_clip(f->pose, 1, 0, NULL), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_pose_set_clip(f->pose, 0, HUGE_VAL, NULL), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_pose_set_transform(f->pose, 0, &endless, NULL), MW_ERROR_ARGUMENT);
    assert_int_equal(mw_pose_read_vertices(f->pose, 0, 0, NULL, NULL, NULL), MW_ERROR_ARGUMENT);
    assert_null(mw_pose_world_matrix(f->pose, 1));
    assert_near(matrix[12], 4, 0);
}

static void a_chain_of_100000_nodes_needs_no_stack(void **state) {
    fixture *f = *state;
    const mw_index length = 100000;
    const mw_transform step = {{1, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    mw_scene *chain = mw_scene_create(f->ctx, NULL);
    mw_index node = MW_NONE;
    for (mw_index i = 0; i < length; i++) {
        node = mw_scene_add_node(chain, node, NULL, NULL);
        assert_ok(mw_scene_set_transform(chain, node, &step, NULL));
    }
    fixture_adopt(f, chain);
    fixture_adopt(f, mw_pose_bake(f->pose, &f->error));
    mw_bytes glb;
    assert_ok(mw_scene_save_memory(f->scene, &glb, NULL, NULL));
    fixture_adopt(f, mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error));
    mw_bytes_free(f->ctx, &glb);
    assert_near(mw_pose_world_matrix(f->pose, length - 1)[12], length, 0);
    f->model = mw_model_create(f->pose, NULL, NULL);
    assert_non_null(f->model);
}

/* Each of these would write past what it drives if it were applied as it stands. */
static void a_channel_that_does_not_fit_its_node_is_never_applied(void **state) {
    fixture *f = *state;
    const char *const targets[] = {"'node':0,'path':'weights'",
                                   "'node':1,'path':'weights'",
                                   "'node':0,'path':'scale'",
                                   POINTER_TO("/nodes/0/weights"),
                                   POINTER_TO("/nodes/1/weights"),
                                   POINTER_TO("/nodes/0/scale"),
                                   POINTER_TO("/nodes/9/scale"),
                                   POINTER_TO("/nodes/0/extensions/KHR_node_visibility/visible")};
    for (size_t i = 0; i < MWI_COUNT(targets); i++) {
        char members[800];
        snprintf(members, sizeof members,
                 TRIANGLE_MESH
                 ",'extensionsUsed':['KHR_animation_pointer'],'nodes':[{},{'mesh':0}],"
                 "'animations':[{'channels':[{'sampler':0,'target':{%s}}],"
                 "'samplers':[{'input':<SCALAR f32 0>,'output':<SCALAR f32 2 2 2 2 2>}]}]",
                 targets[i]);
        const mw_bytes glb = make_glb(members);
        mw_scene *scene = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error);
        free(glb.data);
        if (scene == NULL) {
            assert_int_equal(f->error.status, MW_ERROR_MALFORMED);
            continue;
        }
        fixture_adopt(f, scene);
        mw_pose_follow_pointers(f->pose, true);
        assert_xyz(matrix_at(f, 0), 1, 0, 0, 0);
    }
}

static void a_channel_moves_a_node_that_was_given_as_a_matrix(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'matrix':[2,0,0,0, 0,2,0,0, 0,0,2,0, 1,1,1,1]}],"
                    "'animations':[{'channels':[{'sampler':0,'target':{'node':0,"
                    "'path':'translation'}}],"
                    "'samplers':[{'input':<SCALAR f32 0>,'output':<VEC3 f32 4 5 6>}]}]");
    assert_xyz(matrix_at(f, 0), 2, 0, 0, 0);
    assert_xyz(matrix_at(f, 0) + 12, 4, 5, 6, 0);
}

static void cubic_keys_hold_all_weights_between_their_tangents(void **state) {
    fixture *f = *state;
    fixture_load(f,
                 "'nodes':[{'mesh':0}],'meshes':[{'primitives':[{'attributes':{" TRIANGLE "},"
                 "'targets':[{" TRIANGLE "},{" TRIANGLE "}]}]}],"
                 "'animations':[{'channels':[{'sampler':0,'target':{'node':0,'path':'weights'}}],"
                 "'samplers':[{'interpolation':'CUBICSPLINE','input':<SCALAR f32 1 3>,"
                 "'output':<SCALAR f32 9 9  1 1  3 2   27 6  27 9  9 9>}]}]");
    assert_ok(mw_pose_set_clip(f->pose, 0, 2, NULL));
    assert_all_near(mw_pose_morph_weights(f->pose, 0), ((double[]){8, 4}), 2, 0);
}

static void setting_a_transform_moves_what_hangs_below(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'translation':[0,0,1],'children':[1,3]},{'children':[2]},"
                    "{'translation':[1,0,0]},{'translation':[1,0,0]}]");
    const mw_transform turned = {{5, 0, 0}, {0, 0, 3, 3}, {2, 2, 2}};
    assert_ok(mw_pose_set_transform(f->pose, 1, &turned, NULL));
    assert_xyz(mw_pose_world_matrix(f->pose, 2) + 12, 5, 2, 1, 2e-15);
    assert_xyz(mw_pose_world_matrix(f->pose, 3) + 12, 1, 0, 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(step_holds_each_key),
        TEST(linear_blends_in_double_and_holds_its_ends),
        TEST(linear_rotation_slerps_the_short_way),
        TEST(cubic_spline_reproduces_a_cubic),
        TEST(cubic_rotation_is_made_unit),
        TEST(node_weights_override_the_meshes),
        TEST(morphs_then_unbinds_then_follows_the_joint),
        TEST(weights_are_divided_by_their_sum_over_all_sets),
        TEST(weightless_vertices_stay_put),
        TEST(normals_take_the_blends_inverse_transpose),
        TEST(a_mirrored_joint_mirrors_normals),
        TEST(pointers_are_followed_only_on_request),
        TEST(wrong_arguments_leave_the_pose_alone),
        TEST(a_chain_of_100000_nodes_needs_no_stack),
        TEST(a_channel_that_does_not_fit_its_node_is_never_applied),
        TEST(a_channel_moves_a_node_that_was_given_as_a_matrix),
        TEST(cubic_keys_hold_all_weights_between_their_tangents),
        TEST(setting_a_transform_moves_what_hangs_below),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
