#include "documents.h"
#include "support.h"

#include "base/text.h"

#define EARTH_RADIUS 6378000.0

/* Two triangles that share the edge from (1, 0, 0) to (0, 1, 0), but no vertex. */
#define SQUARE "'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0   0 1 0  1 0 0  1 1 0>"

static const mw_definition *build(fixture *f, const mw_model_opts *opts) {
    mw_model_free(f->model);
    f->model = mw_model_create(f->pose, opts, &f->error);
    assert_string_equal(f->error.message, "");
    return mw_model_definition(f->model, 0);
}

static const mw_definition *build_primitive(fixture *f, const char *attributes) {
    fixture_load(f, "'nodes':[{'mesh':0}],'meshes':[{'primitives':[{'attributes':{%s}}]}]",
                 attributes);
    return build(f, NULL);
}

static size_t count_edges(const mw_definition *definition, unsigned flag) {
    const unsigned wanted = flag | MW_EDGE_FIRST;
    size_t count = 0;
    for (size_t i = 0; i < 3 * definition->triangle_count; i++) {
        count += (definition->edge_flags[i] & wanted) == wanted;
    }
    return count;
}

static void z_up_is_exact(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'matrix':[0.1,0.2,0.3,0, 0.4,0.5,0.6,0, 0.7,0.8,1.9,0,"
                    " 1.1,1.2,1.3,1]}],'meshes':[{'primitives':[{'attributes':{"
                    "'POSITION':<VEC3 f32 0.1 0.2 0.3  1 0 0  0 1 0>,"
                    "'NORMAL':<VEC3 f32 0 0 1  0 1 0  0 0 1>}}]}]");
    const mw_definition *definition = build(f, NULL);
    assert_xyz(definition->points, (double)0.1F, -(double)0.3F, (double)0.2F, 0);
    assert_xyz(definition->normals, 0, -1, 0, 0);
    assert_xyz(definition->normals + 3, 0, 0, 1, 0);
    const double expected[] = {0.1, -0.3, 0.2, 0, -0.7, 1.9,  -0.8, 0,
                               0.4, -0.6, 0.5, 0, 1.1,  -1.3, 1.2,  1};
    assert_all_near(mw_model_placement(f->model, 0)->matrix, expected, 16, 0);
}

static void only_undeformed_meshes_share_a_definition(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0},{'mesh':0,'weights':[1]},{'mesh':0,'weights':[0]}],"
                    "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "},"
                    "'targets':[{'POSITION':<VEC3 f32 0 4 0  0 0 0  0 0 0>}]}]}]");
    assert_xyz(build(f, NULL)->points, 0, 0, 0, 0);
    assert_xyz(mw_model_definition(f->model, 1)->points, 0, 0, 4, 0);
    assert_int_equal(mw_model_definition_count(f->model), 2);
    for (mw_index i = 0; i < 3; i++) {
        assert_int_equal(mw_model_placement(f->model, i)->definition, i == 1);
    }
}

static void each_instance_is_placed_within_its_node(void **state) {
    fixture *f = *state;
    fixture_load(f, TRIANGLE_MESH ",'extensionsUsed':['EXT_mesh_gpu_instancing'],"
                                  "'nodes':[{'mesh':0,'scale':[2,2,2],'translation':[1,0,0],"
                                  "'extensions':{'EXT_mesh_gpu_instancing':{'attributes':{"
                                  "'TRANSLATION':<VEC3 f32 0 0 0  1 2 3>}}}}]");
    build(f, NULL);
    assert_int_equal(mw_model_definition_count(f->model), 1);
    assert_int_equal(mw_model_placement_count(f->model), 2);
    assert_int_equal(mw_model_placement(f->model, 1)->instance, 1);
    assert_xyz(mw_model_placement(f->model, 1)->matrix + 12, 3, -6, 4, 0);
}

static void welds_across_primitives_and_signs_of_zero(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0}],'materials':[{}],'meshes':[{'primitives':["
                    "{'attributes':{" TRIANGLE "}},{'mode':0,'attributes':{" TRIANGLE "}},"
                    "{'material':0,'attributes':{'POSITION':<VEC3 f32 -0 1 -0  1 -0 0  1 1 0>,"
                    " 'TEXCOORD_0':<VEC2 f32 0.5 0.25  0 0  0 0>}}]}]");
    const mw_definition *definition = build(f, NULL);
    const uint32_t triangles[] = {0, 1, 2, 2, 1, 3};
    const mw_index twins[] = {MW_NONE, 3, MW_NONE, 1, MW_NONE, MW_NONE};
    const mw_index materials[] = {MW_NONE, 0};
    assert_int_equal(definition->point_count, 4);
    assert_memory_equal(definition->triangles, triangles, sizeof triangles);
    assert_memory_equal(definition->twins, twins, sizeof twins);
    assert_memory_equal(definition->materials, materials, sizeof materials);
    assert_near(definition->uvs[0][(size_t)2 * definition->corner_vertices[2]], 0, 0);
    assert_near(definition->uvs[0][(size_t)2 * definition->corner_vertices[3]], 0.5, 0);
    assert_int_equal(count_edges(definition, MW_EDGE_BORDER), 4);
    assert_contains(f->warnings, "not-a-surface");
}

static void differing_weights_do_not_weld(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'skin':0},{},{}],'skins':[{'joints':[1,2]}],"
                    "'meshes':[{'primitives':[{'attributes':{" SQUARE ","
                    "'JOINTS_0':<VEC4 u8 0 1 0 0  0 1 0 0  0 1 0 0  0 1 0 0  0 1 0 0  0 1 0 0>,"
                    "'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0  .5 .5 0 0  1 0 0 0  1 0 0 0>"
                    "}}]}]");
    assert_int_equal(build(f, NULL)->point_count, 5);
}

static void the_weld_distance_is_off_by_default(void **state) {
    fixture *f = *state;
    const char *gapped = "'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0   0 1 1e-6  1 0 1e-6  1 1 0>";
    assert_int_equal(build_primitive(f, gapped)->point_count, 6);
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.weld_distance = 2e-6;
    assert_int_equal(build(f, &opts)->point_count, 4);
    opts.weld_distance = -1;
    assert_null(mw_model_create(f->pose, &opts, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
}

static void triangles_without_area_are_dropped_and_counted(void **state) {
    const mw_definition *definition =
        build_primitive(*state, "'POSITION':<VEC3 f32 0 0 0  1 1 1  1 1 1   0 0 0  1 0 0  2 0 0"
                                "  0 0 0  1e-9 0 0  0 0.99e-9 0   0 0 0  1e-9 0 0  0 1.01e-9 0>");
    assert_int_equal(definition->dropped_triangles, 3);
    assert_int_equal(definition->triangle_count, 1);
    assert_int_equal(definition->corner_vertices[0], 9);
}

/* Faces that meet at an angle whose cosine is `dot`. */
static size_t sharp_edges_of_fold(fixture *f, double dot) {
    char attributes[200];
    snprintf(attributes, sizeof attributes,
             "'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0   1 0 0  0 0 0  0 -1 %.9g>", tan(acos(dot)));
    return count_edges(build_primitive(f, attributes), MW_EDGE_SHARP);
}

/* A flat square whose normals part at one end of the diagonal only. */
static size_t sharp_edges_of_shading(fixture *f, double dot, int end) {
    const double slope = tan(acos(dot));
    char attributes[300];
    snprintf(attributes, sizeof attributes,
             SQUARE ",'NORMAL':<VEC3 f32 0 0 1  0 0 1  0 0 1   %.9g 0 1  %.9g 0 1  1 0 0>",
             end == 0 ? slope : 0, end == 1 ? slope : 0);
    return count_edges(build_primitive(f, attributes), MW_EDGE_SHARP);
}

static void face_normals_decide_sharpness_when_there_are_no_others(void **state) {
    assert_int_equal(sharp_edges_of_fold(*state, 0.999961), 0);
    assert_int_equal(sharp_edges_of_fold(*state, 0.999959), 1);
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.smooth_face_dot = 0.9;
    assert_int_equal(count_edges(build(*state, &opts), MW_EDGE_SHARP), 0);
}

static void corner_normals_must_agree_at_both_ends(void **state) {
    for (int end = 0; end < 2; end++) {
        assert_int_equal(sharp_edges_of_shading(*state, 0.99951, end), 0);
        assert_int_equal(sharp_edges_of_shading(*state, 0.99949, end), 1);
    }
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.smooth_normal_dot = 0.9;
    assert_int_equal(count_edges(build(*state, &opts), MW_EDGE_SHARP), 0);
}

static void odd_edges_are_told_apart_and_have_no_twins(void **state) {
    const mw_definition *fins = build_primitive(
        *state, "'POSITION':<VEC3 f32 0 0 0 1 0 0 0 1 0  1 0 0 0 0 0 0 -1 0  0 0 0 1 0 0 0 0 1>");
    assert_int_equal(count_edges(fins, MW_EDGE_NON_MANIFOLD), 1);
    assert_int_equal(count_edges(fins, MW_EDGE_BORDER), 6);
    for (size_t i = 0; i < 9; i++) {
        assert_int_equal(fins->twins[i], MW_NONE);
    }
    const mw_definition *opposed =
        build_primitive(*state, "'POSITION':<VEC3 f32 0 0 0 1 0 0 0 1 0  0 0 0 1 0 0 0 -1 0>");
    assert_int_equal(count_edges(opposed, MW_EDGE_FLIPPED), 1);
    assert_int_equal(opposed->twins[0], MW_NONE);
}

static void lamps_and_views_follow_their_nodes(void **state) {
    fixture *f = *state;
    fixture_load(f,
                 "'extensionsUsed':['KHR_lights_punctual'],'extensions':{'KHR_lights_punctual':"
                 "{'lights':[{'type':'point','intensity':2},"
                 " {'type':'spot','intensity':2,'spot':{'outerConeAngle':1.0471975511965976}}]}},"
                 "'cameras':[{'type':'perspective','perspective':{'yfov':1,'znear':1}},"
                 " {'type':'orthographic','orthographic':{'xmag':1,'ymag':3,'znear':0,'zfar':9}}],"
                 "'nodes':[{'camera':0,'translation':[1,2,3],'scale':[5,5,5],"
                 "  'extensions':{'KHR_lights_punctual':{'light':0}}},"
                 " {'camera':1,'rotation':[-1,0,0,1],"
                 "  'extensions':{'KHR_lights_punctual':{'light':1}}}]");
    build(f, NULL);
    assert_xyz(mw_model_lamp(f->model, 0)->position, 1, -3, 2, 0);
    assert_near(mw_model_lamp(f->model, 0)->lumens, 8 * M_PI, 1e-14);
    assert_xyz(mw_model_lamp(f->model, 1)->direction, 0, 0, -1, 1e-15);
    assert_near(mw_model_lamp(f->model, 1)->lumens, 2 * M_PI, 1e-14);
    const mw_viewpoint *view = mw_model_viewpoint(f->model, 0);
    assert_xyz(view->target, 1, 7, 2, 0);
    assert_xyz(view->up, 0, 0, 1, 0);
    assert_near(view->vertical_fov_degrees, 180 / M_PI, 1e-13);
    assert_near(mw_model_viewpoint(f->model, 1)->parallel_height, 6, 0);
}

/* Corner c of the cube is at its three bits. Each face has vertices of its own. */
static const unsigned cube_corners[36] = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                          2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5};

/* The cube is stored half as high, and its morph target makes up the rest. */
static void load_far_cube(fixture *f, const char *rotation, const char *weights) {
    enum {
        POSITIONS,
        TARGET,
        JOINTS,
        WEIGHTS,
        LISTS
    };
    mwi_text lists[LISTS];
    for (size_t i = 0; i < LISTS; i++) {
        lists[i] = mwi_text_begin(&f->job);
    }
    for (size_t i = 0; i < MWI_COUNT(cube_corners); i++) {
        const unsigned c = cube_corners[i];
        mwi_text_format(&lists[POSITIONS], " %u %s %u", c & 1, c & 2 ? "0.5" : "0", c >> 2);
        mwi_text_format(&lists[TARGET], " 0 %u 0", c & 2);
        mwi_text_put(&lists[JOINTS], " 0 1 0 0");
        mwi_text_format(&lists[WEIGHTS], " %s 0 0", weights);
    }
    fixture_load(f,
                 "'nodes':[{'mesh':0,'skin':0,'weights':[0.25]},"
                 " {'translation':[6378000.1,0.2,0.3],'rotation':[%s],'children':[2]},"
                 " {'translation':[0.7,0,0]}],'skins':[{'joints':[1,2]}],"
                 "'meshes':[{'primitives':[{'targets':[{'POSITION':<VEC3 f32%s>}],'attributes':{"
                 "'POSITION':<VEC3 f32%s>,'JOINTS_0':<VEC4 u8%s>,'WEIGHTS_0':<VEC4 f32%s>}}]}]",
                 rotation, mwi_text_string(&lists[TARGET]), mwi_text_string(&lists[POSITIONS]),
                 mwi_text_string(&lists[JOINTS]), mwi_text_string(&lists[WEIGHTS]));
    for (size_t i = 0; i < LISTS; i++) {
        mwi_text_free(&lists[i]);
    }
}

/* `share` is the second joint's, and the first is turned about the scene's Z. */
static void check_far_cube(fixture *f, double cosine, double sine, double share) {
    const mw_definition *cube = build(f, NULL);
    assert_int_equal(cube->point_count, 8);
    assert_int_equal(cube->triangle_count, 12);
    assert_int_equal(count_edges(cube, MW_EDGE_SHARP), 12);
    assert_int_equal(count_edges(cube, 0), 18);
    assert_xyz(mw_model_placement(f->model, 0)->matrix + 12, 0, 0, 0, 0);
    for (mw_index i = 0; i < MWI_COUNT(cube_corners); i++) {
        const double x = (cube_corners[i] & 1) + 0.7 * share;
        const double y = cube_corners[i] >> 1 & 1;
        const double z = cube_corners[i] >> 2;
        assert_xyz(cube->points + (size_t)3 * cube->triangles[i],
                   EARTH_RADIUS + (0.1 + cosine * x - sine * y), -(0.3 + z),
                   0.2 + sine * x + cosine * y, 4e-9);
        assert_int_equal(cube->twins[cube->twins[i]], i);
        assert_int_equal(cube->triangles[cube->twins[i]], cube->triangles[mw_half_edge_next(i)]);
    }
}

static void a_posed_cube_at_the_earths_radius_is_right_to_4_nm(void **state) {
    load_far_cube(*state, "0,0,0,1", "1 0");
    check_far_cube(*state, 1, 0, 0);
}

static void so_is_one_with_turned_joints_and_blended_weights(void **state) {
    load_far_cube(*state, "0,0,0.6,0.8", "0.3 0.6");
    check_far_cube(*state, 0.28, 0.96, (double)0.6F / ((double)0.3F + (double)0.6F));
}

static void obj_text_reads_back_as_the_same_doubles(void **state) {
    fixture *f = *state;
    load_far_cube(f, "0,0,0.6,0.8", "0.3 0.6");
    const mw_definition *cube = build(f, NULL);
    mw_bytes obj;
    assert_ok(mw_model_save_memory(f->model, &obj, MW_MODEL_OBJ, NULL));
    char *text = calloc(obj.size + 1, 1);
    memcpy(text, obj.data, obj.size);
    size_t count = 0;
    for (char *at = strstr(text, "\nv "); at != NULL && count < 8; at = strstr(at, "\nv ")) {
        at += strlen("\nv ");
        for (size_t axis = 0; axis < 3; axis++) {
            assert_near(strtod(at, &at), cube->points[3 * count + axis], 0);
        }
        count++;
    }
    assert_int_equal(count, 8);
    free(text);
    mw_bytes_free(f->ctx, &obj);
}

static void a_mirrored_skinned_node_turns_its_triangles_over(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'skin':0,'scale':[-1,1,1],'children':[1]},{}],"
                    "'skins':[{'joints':[1]}],'meshes':[{'primitives':[{'attributes':{" TRIANGLE ","
                    "'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"
                    "'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0>}}]}]");
    const mw_definition *definition = build(f, NULL);
    const uint32_t reversed[] = {0, 2, 1};
    assert_xyz(definition->points + 3, -1, 0, 0, 0);
    assert_memory_equal(definition->triangles, reversed, sizeof reversed);
}

static void one_stage_is_placed_with_what_it_hides(void **state) {
    fixture *f = *state;
    fixture_load(f, TRIANGLE_MESH
                 ",'extensionsUsed':['KHR_node_visibility'],"
                 "'scene':1,'scenes':[{'nodes':[0]},{'nodes':[1]}],'nodes':[{'mesh':0},"
                 "{'children':[2],'extensions':{'KHR_node_visibility':{'visible':false}}},"
                 "{'mesh':0}]");
    build(f, NULL);
    assert_int_equal(mw_model_placement_count(f->model), 1);
    assert_true(mw_model_placement(f->model, 0)->hidden);
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.stage = 0;
    build(f, &opts);
    assert_int_equal(mw_model_placement(f->model, 0)->node, 0);
    assert_false(mw_model_placement(f->model, 0)->hidden);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(z_up_is_exact),
        TEST(only_undeformed_meshes_share_a_definition),
        TEST(each_instance_is_placed_within_its_node),
        TEST(welds_across_primitives_and_signs_of_zero),
        TEST(differing_weights_do_not_weld),
        TEST(the_weld_distance_is_off_by_default),
        TEST(triangles_without_area_are_dropped_and_counted),
        TEST(face_normals_decide_sharpness_when_there_are_no_others),
        TEST(corner_normals_must_agree_at_both_ends),
        TEST(odd_edges_are_told_apart_and_have_no_twins),
        TEST(lamps_and_views_follow_their_nodes),
        TEST(a_posed_cube_at_the_earths_radius_is_right_to_4_nm),
        TEST(so_is_one_with_turned_joints_and_blended_weights),
        TEST(obj_text_reads_back_as_the_same_doubles),
        TEST(a_mirrored_skinned_node_turns_its_triangles_over),
        TEST(one_stage_is_placed_with_what_it_hides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
