/* Layers, and their way from and to packed sets. */
#include "documents.h"
#include "meshes.h"

#define WHOLES(type, tag, ...)                                                                     \
    mw_view_make((const type[]){__VA_ARGS__}, tag, 4, MWI_COUNT(((const type[]){__VA_ARGS__})) / 4)

enum {
    CLOUD = 200,
    BONES = 11
};

static void check_layer(const mw_weights *weights, mw_index bone, mw_view expected) {
    double values[CLOUD];
    mw_weights_read_dense(weights, bone, values);
    assert_view(mw_view_make(values, MW_F64, 1, mw_weights_vertex_count(weights)), expected, 1e-15);
}

static void set_layer(mw_weights *weights, mw_index bone, mw_view values) {
    assert_ok(mw_weights_set_layer(weights, bone, NULL, values.data, values.count, NULL));
}

static mw_mesh *make_triangle(const fixture *f) {
    return triangles(f, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0), NOTHING);
}

/* The last vertex has no weight. */
static mw_weights *make_sample(const fixture *f) {
    mw_weights *weights = mw_weights_create(f->ctx, 3, NULL);
    set_layer(weights, 2, DOUBLES(1, 0.5, 0.004));
    set_layer(weights, 0, DOUBLES(1, 0.2, 0.002));
    set_layer(weights, 7, DOUBLES(1, 0.2));
    set_layer(weights, 1, DOUBLES(1, 0.1));
    return weights;
}

static void a_layer_is_replaced_and_read_back_in_order(void **state) {
    const fixture *f = *state;
    mw_weights *weights = mw_weights_create(f->ctx, 4, NULL);
    assert_int_equal(mw_weights_read_layer(weights, 5, NULL, NULL), 0);
    set_layer(weights, 5, DOUBLES(1, 1, 1, 1, 1));
    set_layer(weights, 2, DOUBLES(1, 0.5, 0.25));
    assert_ok(
        mw_weights_set_layer(weights, 5, (mw_index[]){3, 0, 1}, (double[]){0.3, 0, 0.1}, 3, NULL));
    mw_index vertices[4];
    double values[4];
    assert_int_equal(mw_weights_read_layer(weights, 5, vertices, values), 2);
    assert_memory_equal(vertices, ((mw_index[]){1, 3}), 2 * sizeof *vertices);
    assert_all_near(values, ((double[]){0.1, 0.3}), 2, 0);
    check_layer(weights, 2, DOUBLES(1, 0.5, 0.25, 0, 0));
    mw_weights_free(weights);
}

static void a_vertex_is_read_strongest_first(void **state) {
    mw_weights *weights = make_sample(*state);
    mw_influence found[4] = {0};
    assert_int_equal(mw_weights_read_vertex(weights, 0, found, 3), 4);
    const mw_influence expected[4] = {{2, 0.5}, {0, 0.2}, {7, 0.2}, {0, 0}};
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(found[i].bone, expected[i].bone);
        assert_near(found[i].weight, expected[i].weight, 0);
    }
    assert_int_equal(mw_weights_read_vertex(weights, 2, NULL, 0), 0);
    assert_int_equal(mw_weights_read_vertex(weights, 3, found, 4), 0);
    mw_weights_free(weights);
}

static void limiting_keeps_the_strongest_and_rescales(void **state) {
    mw_weights *weights = make_sample(*state);
    assert_ok(mw_weights_limit(weights, 2, NULL));
    check_layer(weights, 2, DOUBLES(1, 5.0 / 7, 2.0 / 3, 0));
    check_layer(weights, 0, DOUBLES(1, 2.0 / 7, 1.0 / 3, 0));
    check_layer(weights, 7, DOUBLES(1, 0, 0, 0));
    mw_weights_free(weights);
}

static void pruning_never_empties_a_vertex(void **state) {
    mw_weights *weights = make_sample(*state);
    assert_ok(mw_weights_prune(weights, 0.2, NULL));
    check_layer(weights, 2, DOUBLES(1, 5.0 / 9, 1, 0));
    check_layer(weights, 0, DOUBLES(1, 2.0 / 9, 0, 0));
    check_layer(weights, 1, DOUBLES(1, 0, 0, 0));
    mw_weights_free(weights);
}

static void sets_of_any_type_add_up(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_triangle(f);
    mw_view bytes = WHOLES(uint8_t, MW_U8, 51, 102, 0, 0, 51, 0, 0, 0, 0, 0, 0, 0);
    bytes.normalized = true;
    put(mesh, MW_JOINTS, 0, WHOLES(uint8_t, MW_U8, 3, 3, 9, 9, 1, 0, 0, 0, 0, 0, 0, 0));
    put(mesh, MW_WEIGHTS, 0, bytes);
    put(mesh, MW_JOINTS, 1, WHOLES(uint16_t, MW_U16, 300, 3, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0));
    put(mesh, MW_WEIGHTS, 1, DOUBLES(4, 0.3, 0.1, 0, 0, 0.6, 0, 0, 0, -1, 0, 0, 0));
    mw_weights *weights = mw_weights_from_mesh(mesh, NULL);
    check_layer(weights, 3, DOUBLES(1, 0.7, 0.75, 0));
    check_layer(weights, 1, DOUBLES(1, 0, 0.25, 0));
    check_layer(weights, 300, DOUBLES(1, 0.3, 0, 0));
    assert_int_equal(mw_weights_read_layer(weights, 9, NULL, NULL), 0);
    assert_contains(f->warnings, "weights-mended x1 vertex 2");

    assert_ok(mw_mesh_set_weights(mesh, weights, NULL));
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_JOINTS), 1);
    assert_values(mesh, MW_JOINTS, DOUBLES(4, 3, 300, 0, 0, 3, 1, 0, 0, 0, 0, 0, 0));
    assert_values(mesh, MW_WEIGHTS, DOUBLES(4, 0.7, 0.3, 0, 0, 0.75, 0.25, 0, 0, 0, 0, 0, 0));
    mw_weights_free(weights);
    mw_mesh_release(mesh);
}

static void many_layers_survive_packing_as_shares(void **state) {
    const fixture *f = *state;
    mw_mesh *mesh = make_soup(f, CLOUD, 10);
    mw_weights *weights = mw_weights_from_mesh(mesh, NULL);
    double layers[BONES][CLOUD];
    double sums[CLOUD] = {0};
    for (mw_index bone = 0; bone < BONES; bone++) {
        for (size_t i = 0; i < CLOUD; i++) {
            layers[bone][i] = i == 0 || bone == 0 || random_below(2) ? random_between(0.01, 1) : 0;
            sums[i] += layers[bone][i];
        }
        set_layer(weights, bone, mw_view_make(layers[bone], MW_F64, 1, CLOUD));
    }
    assert_ok(mw_mesh_set_weights(mesh, weights, NULL));
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_WEIGHTS), 3);
    mw_weights *again = mw_weights_from_mesh(mesh, NULL);
    for (mw_index bone = 0; bone < BONES; bone++) {
        for (size_t i = 0; i < CLOUD; i++) {
            layers[bone][i] /= sums[i];
        }
        check_layer(again, bone, mw_view_make(layers[bone], MW_F64, 1, CLOUD));
    }
    mw_weights_free(again);
    mw_weights_free(weights);
    mw_mesh_release(mesh);
}

/* Two upright bones, at x = -2 and x = 2.5. */
static void computed_weights_come_as_layers(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_triangle(f);
    const mw_bone bones[] = {{"left", MW_NONE, {-2, 0, 0}, {-2, 1, 0}, 0},
                             {"right", MW_NONE, {2.5, 0, 0}, {2.5, 1, 0}, 0}};
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, 2, NULL);
    mw_weight_opts opts;
    mw_weight_opts_init(&opts, sizeof opts);
    opts.method = MW_WEIGHTS_ENVELOPE;
    opts.max_influences = 1;
    mw_weight_result result = {.points = 9};
    mw_weights *weights = mw_weights_compute(mesh, skeleton, &opts, &result, NULL);
    check_layer(weights, 0, DOUBLES(1, 1, 0, 1));
    check_layer(weights, 1, DOUBLES(1, 0, 1, 0));
    assert_int_equal(result.points, 3);

    opts.method = MW_WEIGHTS_TRANSFER;
    assert_null(mw_weights_compute(mesh, skeleton, &opts, NULL, &f->error));
    assert_contains(f->error.message, "skinned model");
    mw_weights_free(weights);
    mw_skeleton_free(skeleton);
    mw_mesh_release(mesh);
}

#define ON_JOINT_0                                                                                 \
    "'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"                                              \
    "'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0>"

/* The second joint stands 8 along Z. */
static void load_two_parts(fixture *f) {
    fixture_load(f, "'scenes':[{'nodes':[0,1]}],'skins':[{'joints':[1,2]}],'materials':[{}],"
                    "'nodes':[{'mesh':0,'skin':0},{'children':[2]},{'translation':[0,0,8]}],"
                    "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "," ON_JOINT_0 "}},"
                    " {'material':0,'extras':{'kept':1},'attributes':{" TRIANGLE "," ON_JOINT_0
                    ",'TEXCOORD_0':<VEC2 f32 0 0  1 0  0 1>}}]}]");
}

static void a_part_takes_weights_and_is_saved_with_them(void **state) {
    fixture *f = *state;
    load_two_parts(f);
    mw_weights *weights = mw_weights_create(f->ctx, 3, NULL);
    set_layer(weights, 0, DOUBLES(1, 1, 0.75, 0));
    set_layer(weights, 1, DOUBLES(1, 0, 0.25, 1));
    assert_ok(mw_scene_set_weights(f->scene, 0, 1, weights, NULL));
    mw_weights_free(weights);

    mw_bytes saved;
    assert_ok(mw_scene_save_memory(f->scene, &saved, NULL, NULL));
    fixture_adopt(f, mw_scene_load_memory(f->ctx, saved.data, saved.size, NULL, &f->error));
    mw_bytes_free(f->ctx, &saved);
    double posed[9];
    assert_ok(mw_pose_read_vertices(f->pose, 0, 1, posed, NULL, NULL));
    assert_all_near(posed, ((double[]){0, 0, 0, 1, 0, 2, 0, 1, 8}), 9, 1e-15);
    assert_ok(mw_pose_read_vertices(f->pose, 0, 0, posed, NULL, NULL));
    assert_all_near(posed, ((double[]){0, 0, 0, 1, 0, 0, 0, 1, 0}), 9, 0);
    const mw_part *part = &mw_scene_geometry(f->scene, 0)->parts[1];
    assert_int_equal(part->material, 0);
    assert_contains(part->json, "kept");
    assert_values(part->mesh, MW_UV, DOUBLES(2, 0, 0, 1, 0, 0, 1));
}

static void check_refused(const fixture *f, mw_status status, const char *cause) {
    assert_int_equal(status, MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, cause);
}

static void bad_layers_are_refused(void **state) {
    fixture *f = *state;
    mw_error *err = &f->error;
    mw_weights *weights = make_sample(f);
    const double halves[4] = {0.5, 0.5, 0.5, 0.5};
    check_refused(f, mw_weights_set_layer(weights, 2, NULL, halves, 4, err), "no vertex 3");
    check_refused(f, mw_weights_set_layer(weights, 2, (mw_index[]){1, 1}, halves, 2, err), "twice");
    check_refused(f, mw_weights_set_layer(weights, MW_NONE, NULL, halves, 1, err), "a bone");
    const double bad[] = {nan(""), -0.1, 1.1};
    for (size_t i = 0; i < MWI_COUNT(bad); i++) {
        check_refused(f, mw_weights_set_layer(weights, 2, NULL, &bad[i], 1, err), "from 0 to 1");
        check_refused(f, mw_weights_prune(weights, bad[i], err), "threshold");
    }
    check_refused(f, mw_weights_limit(weights, 0, err), "at least one");
    check_layer(weights, 2, DOUBLES(1, 0.5, 0.004, 0));
    mw_weights_free(weights);
}

static void weights_must_suit_their_mesh_and_skin(void **state) {
    fixture *f = *state;
    mw_error *err = &f->error;
    load_two_parts(f);
    mw_weights *weights = make_sample(f);
    check_refused(f, mw_scene_set_weights(f->scene, 0, 0, weights, err), "bone 7");
    check_refused(f, mw_scene_set_weights(f->scene, 0, 2, weights, err), "no part 2");
    check_refused(f, mw_scene_set_weights(f->scene, 1, 0, weights, err), "no skinned geometry");
    check_refused(f, mw_scene_set_weights(f->scene, 3, 0, weights, err), "node 3");

    mw_mesh *mesh = make_fold(f);
    check_refused(f, mw_mesh_set_weights(mesh, weights, err), "for 3 vertices");
    mwi_mesh_replace(&mesh, make_triangle(f));
    check_refused(f, mw_mesh_set_weights(mw_mesh_retain(mesh), weights, err), "shared");
    mw_mesh_release(mesh);
    set_layer(weights, 65536, DOUBLES(1, 1));
    check_refused(f, mw_mesh_set_weights(mesh, weights, err), "below 65536");
    mw_mesh_release(mesh);
    mw_weights_free(weights);
}

/* Whatever step fails must leave its subject as it was. */
static mw_status repaint_part(fixture *f, mw_mesh *loose) {
    const mw_part *part = mw_scene_geometry(f->scene, 0)->parts;
    const mw_mesh *before = part->mesh;
    const uint64_t loose_before = hash_of(loose);
    mw_weights *weights = mw_weights_from_mesh(before, &f->error);
    if (weights == NULL) {
        return f->error.status;
    }
    if (mw_weights_set_layer(weights, 1, NULL, (double[]){1, 1, 1}, 3, &f->error) != MW_OK) {
        check_layer(weights, 0, DOUBLES(1, 1, 1, 1));
        check_layer(weights, 1, DOUBLES(1, 0, 0, 0));
    } else if (mw_mesh_set_weights(loose, weights, &f->error) != MW_OK) {
        assert_true(hash_of(loose) == loose_before);
    } else if (mw_scene_set_weights(f->scene, 0, 0, weights, &f->error) != MW_OK) {
        assert_ptr_equal(part->mesh, before);
    }
    mw_weights_free(weights);
    return f->error.status;
}

static void any_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    load_two_parts(f);
    const long blocks = f->heap.live_blocks;
    bool failed = true;
    for (long request = 1; failed; request++) {
        assert_int_equal(f->heap.live_blocks, blocks);
        mw_mesh *loose = make_triangle(f);
        f->heap.requests_left = request;
        const mw_status status = repaint_part(f, loose);
        failed = f->heap.requests_left <= 0;
        f->heap.requests_left = 0;
        assert_int_equal(status, failed ? MW_ERROR_MEMORY : MW_OK);
        mw_mesh_release(loose);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_layer_is_replaced_and_read_back_in_order),
        TEST(a_vertex_is_read_strongest_first),
        TEST(limiting_keeps_the_strongest_and_rescales),
        TEST(pruning_never_empties_a_vertex),
        TEST(sets_of_any_type_add_up),
        TEST(many_layers_survive_packing_as_shares),
        TEST(computed_weights_come_as_layers),
        TEST(a_part_takes_weights_and_is_saved_with_them),
        TEST(bad_layers_are_refused),
        TEST(weights_must_suit_their_mesh_and_skin),
        TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
