/* Building a scene from nothing. Given a path, this writes the scene there for the validator. */
#include "meshes.h"
#include "scene/nodes.h"

enum {
    HIP,
    KNEE,
    LEG,
    CRATES,
    COPY,
    LAMP,
    STEP_COUNT = 30
};

/* One red pixel. */
static const char png[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\2\0\0\0\x90wS\xde"
                          "\0\0\0\x0cIDATx\x9c\x63\xf8\xcf\xc0\0\0\3\1\1\0\xc9\xfe\x92\xef"
                          "\0\0\0\0IEND\xae\x42`\x82";

static mw_transform moved(double x, double y, double z) {
    return (mw_transform){{x, y, z}, {0, 0, 0, 1}, {1, 1, 1}};
}

/* Its tip, 2 m up, follows the second joint, and its one morph target lifts that by 1 m. */
static mw_mesh *make_leg(const fixture *f) {
    static const uint8_t joints[12] = {[8] = 1};
    mw_mesh *leg = triangles(f, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 2, 0), NOTHING);
    put(leg, MW_UV, 0, DOUBLES(2, 0, 0, 1, 0, 0, 1));
    put(leg, MW_JOINTS, 0, mw_view_make(joints, MW_U8, 4, 3));
    put(leg, MW_WEIGHTS, 0, DOUBLES(4, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0));
    assert_ok(mw_mesh_set_target(leg, 0, DOUBLES(3, 0, 0, 0, 0, 0, 0, 0, 1, 0), NOTHING, NULL));
    return leg;
}

static void add_nodes(mw_scene *scene, int step, mw_error *err) {
    static const char *const names[] = {"hip", "knee", "leg", "crates", "copy", "lamp"};
    static const double at_knee[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1};
    const mw_transform aside = moved(0, 0, -20);
    if (step <= LAMP) {
        mw_scene_add_node(scene, step == KNEE ? HIP : MW_NONE, names[step], err);
    } else if (step == 6) {
        mw_scene_set_matrix(scene, KNEE, at_knee, err);
    } else if (step == 7) {
        mw_scene_set_transform(scene, COPY, &aside, err);
    } else if (step == 8) {
        mw_scene_set_extras(scene, MW_NODES, HIP, "{ \"part\": [7, {\"a\": \"\\n\"}] }", err);
    } else {
        mw_scene_add_stage(scene, "empty", err);
    }
}

static void add_looks(mw_scene *scene, int step, mw_error *err) {
    mw_material_opts paint;
    mw_material_opts_init(&paint, sizeof paint);
    paint.base_color[1] = 0.25;
    paint.alpha_mode = MW_ALPHA_MASK;
    mw_texture_opts texture;
    mw_texture_opts_init(&texture, sizeof texture);
    texture.wrap_t = MW_WRAP_CLAMP;
    mw_slot_opts slot;
    mw_slot_opts_init(&slot, sizeof slot);
    slot.scale[0] = 2;
    if (step == 0) {
        mw_scene_add_material(scene, &paint, err);
    } else if (step == 1) {
        mw_scene_add_image(scene, png, sizeof png - 1, "red", err);
    } else if (step == 2) {
        mw_scene_add_texture(scene, 0, &texture, err);
    } else if (step == 3) {
        mw_scene_set_slot(scene, 0, NULL, "baseColorTexture", 0, &slot, err);
    } else {
        mw_scene_set_parameter(scene, 0, "KHR_materials_ior", "ior", &(double){1.33}, 1, err);
    }
}

static void add_meshes(mw_scene *scene, mw_mesh *const meshes[2], int step, mw_error *err) {
    const mw_transform places[2] = {moved(10, 0, 0), {{20, 0, 0}, {0, 0, 0, 2}, {2, 2, 2}}};
    if (step < 2) {
        mw_scene_add_mesh(scene, step == 0 ? LEG : CRATES, meshes[step], step == 0 ? 0 : MW_NONE,
                          err);
    } else if (step == 2) {
        mw_scene_set_geometry(scene, COPY, 1, err);
    } else if (step == 3) {
        mw_scene_set_instances(scene, CRATES, places, 2, err);
    } else if (step == 4) {
        mw_scene_set_target_name(scene, 0, 0, "stretch", err);
    } else if (step == 5) {
        mw_scene_set_morph_weights(scene, LEG, &(double){0.5}, 1, err);
    } else if (step == 6) {
        mw_scene_set_material(scene, 1, 0, 0, err);
    } else {
        mw_scene_set_name(scene, MW_GEOMETRIES, 1, "crate", err);
    }
}

/* In two seconds the knee turns by a right angle about Z, and the morph goes from 0 to 1. */
static void add_motion(mw_scene *scene, int step, mw_error *err) {
    const mw_keys turn = {DOUBLES(1, 0, 2), DOUBLES(4, 0, 0, 0, 1, 0, 0, 3, 3), MW_LINEAR};
    const mw_keys stretch = {DOUBLES(1, 0, 2), DOUBLES(3, 0, 0, 0, 0, 1, 0), MW_CUBIC};
    if (step == 0) {
        mw_scene_add_skin(scene, (const mw_index[]){HIP, KNEE}, 2, NULL, err);
    } else if (step == 1) {
        mw_scene_set_skin(scene, LEG, 0, err);
    } else if (step == 2) {
        mw_scene_add_clip(scene, "kick", err);
    } else if (step == 3) {
        mw_scene_add_channel(scene, 0, KNEE, MW_ROTATION, &turn, err);
    } else {
        mw_scene_add_channel(scene, 0, LEG, MW_MORPH_WEIGHTS, &stretch, err);
    }
}

static void add_lenses(mw_scene *scene, int step, mw_error *err) {
    mw_light_opts spot;
    mw_light_opts_init(&spot, sizeof spot);
    spot.type = MW_LIGHT_SPOT;
    spot.intensity = 40;
    if (step == 0) {
        mw_scene_add_camera(scene, LAMP, NULL, err);
    } else {
        mw_scene_add_light(scene, LAMP, &spot, err);
    }
}

/* Each step is one call. */
static mw_status take_step(fixture *f, mw_mesh *const meshes[2], int step) {
    if (step < 10) {
        add_nodes(f->scene, step, &f->error);
    } else if (step < 15) {
        add_looks(f->scene, step - 10, &f->error);
    } else if (step < 23) {
        add_meshes(f->scene, meshes, step - 15, &f->error);
    } else if (step < 28) {
        add_motion(f->scene, step - 23, &f->error);
    } else {
        add_lenses(f->scene, step - 28, &f->error);
    }
    return f->error.status;
}

static void build_steps(fixture *f, mw_mesh *meshes[2], int count) {
    meshes[0] = make_leg(f);
    meshes[1] = mw_mesh_create_box(f->ctx, 1, 1, 1, NULL);
    f->scene = mw_scene_create(f->ctx, NULL);
    for (int step = 0; step < count; step++) {
        take_step(f, meshes, step);
        assert_string_equal(f->error.message, "");
    }
}

static void build(fixture *f) {
    mw_mesh *meshes[2];
    build_steps(f, meshes, STEP_COUNT);
    mw_mesh_release(meshes[0]);
    mw_mesh_release(meshes[1]);
}

static void assert_tip(fixture *f, mw_index clip, double time, double x, double y) {
    double positions[9];
    assert_ok(mw_pose_set_clip(f->pose, clip, time, NULL));
    assert_ok(mw_pose_read_vertices(f->pose, LEG, 0, positions, NULL, NULL));
    assert_xyz(positions + 3, 1, 0, 0, 1e-6);
    assert_xyz(positions + 6, x, y, 0, 1e-6);
}

static void assert_moves_as_built(fixture *f) {
    assert_tip(f, MW_NONE, 0, 0, 2.5);
    assert_tip(f, 0, 1, -1.5 * sqrt(0.5), 1 + 1.5 * sqrt(0.5));
    assert_tip(f, 0, 2, -2, 1);
    mw_bounds bounds;
    assert_ok(mw_pose_read_bounds(f->pose, &bounds, NULL));
    assert_xyz(bounds.low, -2, -1, -20.5, 1e-6);
    assert_xyz(bounds.high, 21, 1, 1, 1e-6);
}

static void it_moves_as_built_and_once_saved(void **state) {
    fixture *f = *state;
    build(f);
    f->pose = mw_pose_create(f->scene, NULL);
    assert_moves_as_built(f);

    mw_bytes file = {0};
    assert_ok(mw_scene_save_memory(f->scene, &file, NULL, NULL));
    assert_string_equal(f->warnings, "");
    fixture_adopt(f, mw_scene_load_memory(f->ctx, file.data, file.size, NULL, NULL));
    mw_bytes_free(f->ctx, &file);
    assert_moves_as_built(f);
}

static mw_bytes save(const fixture *f) {
    mw_bytes file = {0};
    assert_ok(mw_scene_save_memory(f->scene, &file, NULL, NULL));
    return file;
}

static void assert_saves_as(const fixture *f, mw_bytes expected) {
    mw_bytes file = save(f);
    assert_int_equal(file.size, expected.size);
    assert_memory_equal(file.data, expected.data, file.size);
    mw_bytes_free(f->ctx, &file);
}

/* Returns whether the step asked for so many blocks. A copy starts with an empty arena. */
static bool fail_request(fixture *f, int step, long request) {
    mw_mesh *meshes[2];
    build_steps(f, meshes, step);
    mw_scene *original = f->scene;
    f->scene = mw_scene_copy(original, NULL);
    mw_bytes before = save(f);
    f->heap.requests_left = request;
    const mw_status status = take_step(f, meshes, step);
    const bool reached = f->heap.requests_left <= 0;
    f->heap.requests_left = 0;
    assert_int_equal(status, reached ? MW_ERROR_MEMORY : MW_OK);
    if (!reached) {
        mw_scene *changed = f->scene;
        f->scene = original;
        original = changed;
    }
    assert_saves_as(f, before);
    mw_bytes_free(f->ctx, &before);
    mw_scene_free(original);
    mw_mesh_release(meshes[0]);
    mw_mesh_release(meshes[1]);
    mw_scene_free(f->scene);
    f->scene = NULL;
    return reached;
}

static void a_failed_call_changes_nothing_and_nor_does_one_on_a_copy(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long blocks = f->heap.live_blocks;
    for (int step = 0; step < STEP_COUNT; step++) {
        for (long request = 1; fail_request(f, step, request); request++) {
            assert_int_equal(f->heap.live_blocks, blocks);
        }
    }
}

static void assert_refused(const fixture *f, const char *cause) {
    assert_int_not_equal(f->error.status, MW_OK);
    assert_contains(f->error.message, cause);
}

static void refuse_looks(fixture *f) {
    mw_scene *scene = f->scene;
    mw_material_opts paint;
    mw_material_opts_init(&paint, sizeof paint);
    paint.base_color[0] = 255;
    assert_int_equal(mw_scene_add_material(scene, &paint, &f->error), MW_NONE);
    assert_refused(f, "base colour is 255, but must be at most 1");
    mw_scene_add_image(scene, "GIF89a\1\0\1\0", 10, NULL, &f->error);
    assert_refused(f, "is not a PNG");
    mw_scene_add_texture(scene, 1, NULL, &f->error);
    assert_refused(f, "there is no image 1");
    mw_scene_set_slot(scene, 0, NULL, "diffuseTexture", 0, NULL, &f->error);
    assert_refused(f, "has no slot \"diffuseTexture\"");
    mw_scene_set_parameter(scene, 0, "KHR_materials_ior", "ior", &(double){0.5}, 1, &f->error);
    assert_refused(f, "ior is 0.5, but must be at least 1");
    mw_camera_opts camera;
    mw_camera_opts_init(&camera, sizeof camera);
    camera.vertical_fov = 60;
    mw_scene_add_camera(scene, HIP, &camera, &f->error);
    assert_refused(f, "the field of view is 60");
    mw_scene_add_light(scene, LAMP, NULL, &f->error);
    assert_refused(f, "node 5 has a light already");
}

static void refuse_motion(fixture *f) {
    mw_scene *scene = f->scene;
    const mw_keys keys = {DOUBLES(1, 0, 1), DOUBLES(3, 0, 0, 0, 1, 1, 1), MW_LINEAR};
    const mw_keys backwards = {DOUBLES(1, 1, 0), keys.values, MW_LINEAR};
    mw_scene_add_channel(scene, 0, HIP, MW_ROTATION, &keys, &f->error);
    assert_refused(f, "2 keys need 4 numbers each, and have 6");
    mw_scene_add_channel(scene, 0, HIP, MW_SCALE, &backwards, &f->error);
    assert_refused(f, "key 1, at 0 s, is not after");
    mw_scene_add_channel(scene, 0, KNEE, MW_ROTATION, &keys, &f->error);
    assert_refused(f, "drives that property of node 1 already");
    mw_scene_add_channel(scene, 0, CRATES, MW_MORPH_WEIGHTS, &keys, &f->error);
    assert_refused(f, "has no morph targets");
    mw_scene_set_matrix(scene, KNEE, mwi_matrix_identity().m, &f->error);
    assert_refused(f, "clip 0 moves node 1");
    mw_scene_set_skin(scene, LEG, 1, &f->error);
    assert_refused(f, "vertex 2 uses joint 1, but skin 1 has 1");
    mw_scene_set_skin(scene, CRATES, 0, &f->error);
    assert_refused(f, "has instances");
}

static void wrong_calls_name_their_cause_and_change_nothing(void **state) {
    fixture *f = *state;
    build(f);
    assert_int_equal(mw_scene_add_skin(f->scene, &(mw_index){HIP}, 1, NULL, NULL), 1);
    mw_bytes before = save(f);
    refuse_looks(f);
    refuse_motion(f);
    mw_scene_set_name(f->scene, MW_NODES, 0, "caf\xe9", &f->error);
    assert_refused(f, "is not UTF-8");
    mw_scene_set_extras(f->scene, MW_NODES, 0, "{}, \"mesh\": 9", &f->error);
    assert_refused(f, "the extras");
    mw_scene_set_morph_weights(f->scene, LEG, (const double[]){1, 1}, 2, &f->error);
    assert_refused(f, "2 weights for 1 morph targets");
    mw_scene_set_geometry(f->scene, LEG, 1, &f->error);
    assert_refused(f, "has a geometry already");
    assert_saves_as(f, before);
    mw_bytes_free(f->ctx, &before);
}

static void extras_replace_extras_alone(void **state) {
    fixture *f = *state;
    fixture_load(f, "'extensionsUsed':['X_a'],"
                    "'nodes':[{'extras':{'old':1},'extensions':{'X_a':{'b':2}}}]");
    mw_scene *copy = mw_scene_copy(f->scene, NULL);
    assert_ok(mw_scene_set_extras(copy, MW_NODES, 0, " {\"new\": 1.50} ", NULL));
    assert_string_equal(mw_scene_node(copy, 0)->json,
                        "{\"extensions\":{\"X_a\":{\"b\":2}},\"extras\":{\"new\":1.50}}");
    assert_ok(mw_scene_set_extras(copy, MW_NODES, 0, NULL, NULL));
    assert_string_equal(mw_scene_node(copy, 0)->json, "{\"extensions\":{\"X_a\":{\"b\":2}}}");
    mw_scene_free(copy);
}

static void siblings_stay_linked_both_ways(void **state) {
    fixture *f = *state;
    f->scene = mw_scene_create(f->ctx, NULL);
    for (mw_index i = 0; i < 4; i++) {
        assert_int_equal(mw_scene_add_node(f->scene, i == 0 ? MW_NONE : 0, NULL, NULL), i);
    }
    const mw_index wrapped[] = {2, 3, 1};
    for (size_t i = 0; i < MWI_COUNT(wrapped); i++) {
        assert_int_equal(mwi_node_insert_parent(&f->job, f->scene, wrapped[i]), 4 + i);
    }
    const mw_index order[] = {MW_NONE, 6, 4, 5, MW_NONE};
    for (size_t i = 1; i < 4; i++) {
        const mw_node *node = mw_scene_node(f->scene, order[i]);
        assert_int_equal(node->previous_sibling, order[i - 1]);
        assert_int_equal(node->next_sibling, order[i + 1]);
        assert_int_equal(node->first_child, i);
        assert_int_equal(mw_scene_node(f->scene, node->first_child)->previous_sibling, MW_NONE);
    }
    assert_int_equal(mw_scene_node(f->scene, 0)->first_child, 6);
    assert_int_equal(mw_scene_node(f->scene, 0)->last_child, 5);
}

static int write_scene(const char *path) {
    void *state = NULL;
    fixture_setup(&state);
    fixture *f = state;
    build(f);
    const mw_status status = mw_scene_save(f->scene, path, NULL, NULL);
    fixture_teardown(&state);
    return status != MW_OK;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(it_moves_as_built_and_once_saved),
        TEST(a_failed_call_changes_nothing_and_nor_does_one_on_a_copy),
        TEST(wrong_calls_name_their_cause_and_change_nothing),
        TEST(extras_replace_extras_alone),
        TEST(siblings_stay_linked_both_ways),
    };
    return argc == 2 ? write_scene(argv[1]) : cmocka_run_group_tests(tests, NULL, NULL);
}
