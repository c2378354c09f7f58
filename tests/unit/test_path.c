#include "support.h"

#include "base/path.h"

static void endings_belong_to_the_last_name(void **state) {
    (void)state;
    assert_string_equal(mwi_path_name("a.b/c.d.glb"), "c.d.glb");
    assert_string_equal(mwi_path_ending("a.b/c.d.glb"), "glb");
    assert_string_equal(mwi_path_ending("a.b/c"), "");
    assert_true(mwi_path_has_ending("fox.GlB", "glb"));
    assert_false(mwi_path_has_ending("fox.glbx", "glb"));
    assert_false(mwi_path_has_ending("fox.gl", "glb"));
}

static void simplifies_dots(void **state) {
    (void)state;
    const char *const cases[][2] = {{"./", ""},
                                    {"a//b/./c/", "a/b/c"},
                                    {"a/b/../c", "a/c"},
                                    {"a/../../b", "../b"},
                                    {"../../a/..", "../.."},
                                    {"/a/..", "/"},
                                    {"..a/...", "..a/..."}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        char path[32];
        snprintf(path, sizeof path, "%s", cases[i][0]);
        mwi_path_simplify(path);
        assert_string_equal(path, cases[i][1]);
    }
}

static void knows_what_leaves_a_folder(void **state) {
    (void)state;
    assert_true(mwi_path_is_within("/a/b", "/a"));
    assert_true(mwi_path_is_within("/a", "/"));
    assert_true(mwi_path_is_within("a", ""));
    assert_false(mwi_path_is_within("/ab", "/a"));
    assert_false(mwi_path_is_within("../a", ""));
    assert_false(mwi_path_is_within("../../a", ".."));
    assert_true(mwi_path_is_absolute("C:a"));
    assert_true(mwi_path_is_absolute("\\a"));
    assert_true(mwi_path_is_absolute("file:///a"));
    assert_false(mwi_path_is_absolute("a/b:c"));
}

static void a_folder_and_a_name_join_up_again(void **state) {
    fixture *f = *state;
    const char *const paths[] = {"fox.glb", "/fox.glb", "a/b/fox.glb"};
    for (size_t i = 0; i < MWI_COUNT(paths); i++) {
        char *folder = mwi_path_folder(&f->job, paths[i]);
        char *joined = mwi_path_join(&f->job, folder, "fox.glb");
        assert_string_equal(joined, paths[i]);
        mwi_free(f->ctx, folder);
        mwi_free(f->ctx, joined);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(endings_belong_to_the_last_name),
        TEST(simplifies_dots),
        TEST(knows_what_leaves_a_folder),
        TEST(a_folder_and_a_name_join_up_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
