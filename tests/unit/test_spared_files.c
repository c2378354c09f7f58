/* What saving a scene leaves alone, for a caller of the library. */
#include "folders.h"
#include "support.h"

#include <unistd.h>

static const char model[] = "mtllib b.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n";
static const char library[] = "newmtl m\nKd 1 0 0\n";

static const char animated[] =
    "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"name\": \"hip\"}], \"animations\": "
    "[{\"channels\": "
    "[{\"sampler\": 0, \"target\": {\"node\": 0, \"path\": \"translation\"}}], "
    "\"samplers\": [{\"input\": 0, \"output\": 1}]}], \"accessors\": ["
    "{\"bufferView\": 0, \"componentType\": 5126, \"count\": 2, \"type\": \"SCALAR\"}, "
    "{\"bufferView\": 0, \"byteOffset\": 8, \"componentType\": 5126, \"count\": 2, "
    "\"type\": \"VEC3\"}], \"bufferViews\": [{\"buffer\": 0, \"byteLength\": 32}], "
    "\"buffers\": [{\"byteLength\": 32, \"uri\": \"data:application/octet-stream;base64,"
    "AAAAAAAAgD8AAAAAAAAAAAAAAAAAAIA/AAAAAAAAAAA=\"}]}";

static void put(const fixture *f, const char *path, const char *text) {
    assert_ok(mw_bytes_save(f->ctx, text, strlen(text), path, NULL));
}

typedef struct file_text {
    char text[4096];
} file_text;

static file_text get(const char *path) {
    file_text contents = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_true(fread(contents.text, 1, sizeof contents.text - 1, file) > 0);
    fclose(file);
    return contents;
}

/* Moves to a fresh folder, and loads a.obj there. */
static void enter(fixture *f, char *folder) {
    make_folder(folder);
    assert_int_equal(chdir(folder), 0);
    put(f, "a.obj", model);
    put(f, "b.mtl", library);
    fixture_adopt(f, mw_scene_load(f->ctx, "a.obj", NULL, &f->error));
}

static void leave(const char *folder, size_t expected_files) {
    const size_t count = remove_files(".");
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(count, expected_files);
}

static void a_copy_spares_all_but_the_model(void **state) {
    fixture *f = *state;
    char folder[] = "spared-XXXXXX";
    enter(f, folder);
    mw_scene *copy = mw_scene_copy(f->scene, NULL);
    mw_save_opts opts;
    mw_save_opts_init(&opts, sizeof opts);
    opts.format = MW_FORMAT_GLB;
    assert_int_equal(mw_scene_save(copy, "./b.mtl", &opts, &f->error), MW_ERROR_DENIED);
    assert_contains(f->error.message, "b.mtl");
    put(f, "b.obj", model);
    assert_ok(mw_scene_save(copy, "b.obj", NULL, NULL));
    assert_contains(get("b.obj").text, "mtllib b.2.mtl\n");
    assert_ok(mw_scene_save(copy, "a.obj", NULL, NULL));
    assert_string_equal(get("b.mtl").text, library);
    mw_scene_free(copy);
    leave(folder, 5);
}

static void a_file_of_clips_is_an_input_too(void **state) {
    fixture *f = *state;
    char folder[] = "spared-XXXXXX";
    enter(f, folder);
    put(f, "clips.gltf", animated);
    mw_scene *scene = mw_scene_load_memory(f->ctx, animated, strlen(animated), NULL, NULL);
    mw_scene *clips = mw_scene_load(f->ctx, "clips.gltf", NULL, NULL);
    assert_ok(mw_scene_add_clips(scene, clips, NULL));
    mw_scene_free(clips);
    assert_int_equal(mw_scene_save(scene, "clips.gltf", NULL, NULL), MW_ERROR_DENIED);
    assert_int_equal(mw_scene_optimize(scene, "clips.gltf", NULL, NULL, NULL), MW_ERROR_DENIED);
    mw_scene_free(scene);
    leave(folder, 3);
}

static void only_the_scenes_own_inputs_count(void **state) {
    fixture *f = *state;
    char folder[] = "spared-XXXXXX";
    enter(f, folder);
    assert_ok(mw_scene_save(f->scene, "c.gltf", NULL, NULL));
    mw_scene_free(mw_scene_load(f->ctx, "c.gltf", NULL, NULL));
    assert_ok(mw_scene_save(f->scene, "c.gltf", NULL, NULL));
    leave(folder, 4);
}

static void a_model_is_known_by_its_content(void **state) {
    fixture *f = *state;
    char folder[] = "spared-XXXXXX";
    enter(f, folder);
    put(f, "scene.json", "{\"asset\": {\"version\": \"2.0\"}}");
    put(f, "report.json", "{\"ok\": true}");
    put(f, "damaged.fbx", "?");
    assert_int_equal(mw_format_of_file(f->ctx, "scene.json"), MW_FORMAT_GLTF);
    assert_int_equal(mw_format_of_file(f->ctx, "report.json"), MW_FORMAT_UNKNOWN);
    assert_int_equal(mw_format_of_file(f->ctx, "damaged.fbx"), MW_FORMAT_FBX);
    assert_int_equal(mw_format_of_file(f->ctx, "missing.glb"), MW_FORMAT_UNKNOWN);
    leave(folder, 5);
}

static bool take_the_name_once(void *user, const char *stage, double done) {
    (void)done;
    bool *pending = user;
    if (*pending && strcmp(stage, "writing") == 0) {
        *pending = false;
        FILE *file = fopen("c.bin", "wb");
        assert_non_null(file);
        fputs("theirs", file);
        fclose(file);
    }
    return true;
}

static void a_name_that_is_taken_meanwhile_is_given_up(void **state) {
    fixture *f = *state;
    bool pending = false;
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.on_progress = take_the_name_once;
    opts.user = &pending;
    fixture_restart(f, &opts);
    char folder[] = "spared-XXXXXX";
    enter(f, folder);
    pending = true;
    assert_ok(mw_scene_save(f->scene, "c.gltf", NULL, NULL));
    assert_string_equal(get("c.bin").text, "theirs");
    assert_contains(get("c.gltf").text, "\"c.2.bin\"");
    leave(folder, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_copy_spares_all_but_the_model),
        TEST(a_file_of_clips_is_an_input_too),
        TEST(only_the_scenes_own_inputs_count),
        TEST(a_model_is_known_by_its_content),
        TEST(a_name_that_is_taken_meanwhile_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
