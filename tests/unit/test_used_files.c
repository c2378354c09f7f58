/* What `on_file` tells of the files that are read and written. */
#include "support.h"

static const char *const shelf[][2] = {
    {"art/a.obj", "mtllib a.mtl\nmtllib ./a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n"},
    {"art/a.mtl", "newmtl m\nKd 1 0 0\n"},
    {"b.gltf", "{\"asset\": {\"version\": \"2.0\"}, \"images\": [{\"uri\": \"gone.png\"}]}"},
};

enum {
    LOG_SIZE = 512
};

static bool lend(void *user, const char *path, mw_bytes *contents) {
    (void)user;
    for (size_t i = 0; i < MWI_COUNT(shelf); i++) {
        if (strcmp(path, shelf[i][0]) == 0) {
            *contents = (mw_bytes){(void *)shelf[i][1], strlen(shelf[i][1])};
            return true;
        }
    }
    return false;
}

static bool accept_in_out(void *user, const char *path, const void *data, size_t size) {
    (void)user;
    (void)data;
    (void)size;
    return strncmp(path, "out/", 4) == 0;
}

static void add_to_log(void *user, const char *path, mw_file_use use) {
    static const char *const words[] = {"read", "absent", "written"};
    char *log = user;
    const size_t used = strlen(log);
    snprintf(log + used, LOG_SIZE - used, "%s %s; ", words[use], path);
}

static void load_with_log(fixture *f, const char *path, char *log) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.files = (mw_files){.read = lend, .write = accept_in_out};
    opts.on_file = add_to_log;
    opts.user = log;
    fixture_restart(f, &opts);
    fixture_adopt(f, mw_scene_load(f->ctx, path, NULL, &f->error));
}

static void each_file_is_told_of_once(void **state) {
    char log[LOG_SIZE] = "";
    load_with_log(*state, "art/a.obj", log);
    assert_string_equal(log, "read art/a.obj; read art/a.mtl; ");
}

static void a_missing_image_is_absent(void **state) {
    char log[LOG_SIZE] = "";
    load_with_log(*state, "b.gltf", log);
    assert_string_equal(log, "read b.gltf; absent gone.png; ");
}

static void only_files_that_took_their_names_are_written(void **state) {
    fixture *f = *state;
    char log[LOG_SIZE] = "";
    load_with_log(f, "art/a.obj", log);
    log[0] = '\0';
    mw_bytes bytes = {0};
    assert_ok(mw_scene_save_memory(f->scene, &bytes, NULL, NULL));
    mw_bytes_free(f->ctx, &bytes);
    assert_int_equal(mw_scene_save(f->scene, "locked/a.gltf", NULL, NULL), MW_ERROR_IO);
    assert_ok(mw_scene_save(f->scene, "out/a.gltf", NULL, NULL));
    assert_string_equal(log, "written out/a.bin; written out/a.gltf; ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_file_is_told_of_once),
        TEST(a_missing_image_is_absent),
        TEST(only_files_that_took_their_names_are_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
