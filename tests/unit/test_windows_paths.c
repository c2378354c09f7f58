/* The rules for paths on Windows, which are chosen at run time and so can be tested anywhere. */
#include "support.h"

#include "base/path.h"
#include "base/platform/platform.h"
#include "base/platform/roots.h"

#ifndef _WIN32
/* The linker takes this in place of the archive's. */
bool mwi_os_is_windows(void) {
    return true;
}
#endif

static void paths_divide_at_either_slash_and_after_a_drive(void **state) {
    fixture *f = *state;
    const struct {
        const char *path, *root, *folder, *joined;
    } cases[] = {{"a\\b\\fox.glb", "", "a\\b", "a\\b/fox.glb"},
                 {"C:\\fox.glb", "C:\\", "C:\\", "C:\\fox.glb"},
                 {"c:/a.b\\fox.glb", "c:/", "c:/a.b", "c:/a.b/fox.glb"},
                 {"C:fox.glb", "C:", "C:", "C:fox.glb"},
                 {"\\fox.glb", "\\", "\\", "\\fox.glb"},
                 {"\\\\s\\art\\fox.glb", "\\\\s\\art\\", "\\\\s\\art\\", "\\\\s\\art\\fox.glb"}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        char *folder = mwi_path_folder(&f->job, cases[i].path);
        char *joined = mwi_path_join(&f->job, folder, "fox.glb");
        assert_string_equal(mwi_path_name(cases[i].path), "fox.glb");
        assert_int_equal(mwi_os_root_length(cases[i].path), strlen(cases[i].root));
        assert_string_equal(folder, cases[i].folder);
        assert_string_equal(joined, cases[i].joined);
        mwi_free(f->ctx, folder);
        mwi_free(f->ctx, joined);
    }
    assert_string_equal(mwi_path_name("//bark.png"), "bark.png"); /* Blender's relative path */
}

static void dots_do_not_remove_a_root(void **state) {
    (void)state;
    const char *const cases[][2] = {{"a\\.\\b\\..\\c", "a/c"},
                                    {"C:\\a\\..", "C:/"},
                                    {"C:\\a\\..\\..\\D:", "C:/../D:"},
                                    {"\\\\s\\art\\a\\..\\b", "//s/art/b"}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        char path[32];
        snprintf(path, sizeof path, "%s", cases[i][0]);
        mwi_path_simplify(path);
        assert_string_equal(path, cases[i][1]);
    }
    assert_true(mwi_path_is_within("c:/ART/a", "C:/art"));
    assert_true(mwi_path_is_within("C:/a", "C:/"));
    assert_false(mwi_path_is_within("D:/art/a", "C:/art"));
    assert_false(mwi_path_is_within("C:/a", ""));
    assert_false(mwi_path_is_within("//s/art/a", "/"));
}

static size_t files_asked_for;

/* Every file exists, and holds twelve zero bytes. */
static bool read_any(void *user, const char *path, mw_bytes *contents) {
    static char zeros[12];
    const bool is_model = mwi_path_has_ending(path, "gltf");
    files_asked_for += !is_model;
    *contents = is_model ? (mw_bytes){user, strlen(user)} : (mw_bytes){zeros, sizeof zeros};
    return true;
}

static void load_with_buffer(fixture *f, const char *uri) {
    char model[512];
    snprintf(model, sizeof model,
             "{\"asset\":{\"version\":\"2.0\"},\"buffers\":[{\"uri\":\"%s\",\"byteLength\":12}],"
             "\"bufferViews\":[{\"buffer\":0,\"byteLength\":12}],\"accessors\":[{\"bufferView\":0,"
             "\"componentType\":5126,\"count\":1,\"type\":\"VEC3\"}],"
             "\"meshes\":[{\"primitives\":[{\"mode\":0,\"attributes\":{\"POSITION\":0}}]}]}",
             uri);
    mw_context_opts opts = fixture_options(f);
    opts.files = (mw_files){.read = read_any, .user = model};
    fixture_restart(f, &opts);
    files_asked_for = 0;
    f->scene = mw_scene_load(f->ctx, "C:\\art\\fox\\fox.gltf", NULL, &f->error);
}

static void a_model_reaches_its_own_folder(void **state) {
    fixture *f = *state;
    const char *const uris[] = {
        "a.bin",     "data%5Ca.bin", "..%5Cfox%5Ca.bin", "c:/ART/fox/a.bin", "console.bin",
        "com10.bin", "a.nul"};
    for (size_t i = 0; i < MWI_COUNT(uris); i++) {
        load_with_buffer(f, uris[i]);
        assert_string_equal(f->error.message, "");
        assert_int_equal(files_asked_for, 1);
    }
}

static void nothing_else_is_asked_for(void **state) {
    fixture *f = *state;
    const char *const cases[][2] = {{"..%5Ca.bin", "outside"},
                                    {"data%5C..%5C..%5Ca.bin", "outside"},
                                    {"D:/art/fox/a.bin", "outside"},
                                    {"%5Ca.bin", "outside"},
                                    {"C:a.bin", "no folder"},
                                    {"//server/share/a.bin", "network"},
                                    {"\\\\\\\\server\\\\share\\\\a.bin", "network"},
                                    {"/\\\\server/share/a.bin", "network"},
                                    {"//./pipe/a", "network"},
                                    {"/?\?/UNC/server/share/a.bin", "does not allow"},
                                    {"./a.bin:secret", "does not allow"},
                                    {".. /a.bin", "does not allow"},
                                    {"CON", "device"},
                                    {"data/nul .bin", "device"},
                                    {"Com1.bin", "device"},
                                    {"lpt²", "device"},
                                    {"CONIN$", "device"}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        load_with_buffer(f, cases[i][0]);
        assert_null(f->scene);
        assert_contains(f->error.message, cases[i][1]);
        assert_int_equal(files_asked_for, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(paths_divide_at_either_slash_and_after_a_drive),
        TEST(dots_do_not_remove_a_root),
        TEST(a_model_reaches_its_own_folder),
        TEST(nothing_else_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
