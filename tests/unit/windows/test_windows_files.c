/* The platform layer of Windows, on real files. */
#include "base/platform/windows.h"

#include "../folders.h"
#include "../support.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

static const char triangle[] = "mtllib %s\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

static void put(fixture *f, const char *path, const char *text) {
    assert_ok(mw_bytes_save(f->ctx, text, strlen(text), path, &f->error));
}

static void assert_holds(fixture *f, const char *path, const char *text) {
    mwi_file_problem problem;
    mwi_blob *file = mwi_file_read(&f->job, path, 0, &problem);
    assert_non_null(file);
    assert_int_equal(file->size, strlen(text));
    assert_memory_equal(file->data, text, file->size);
    mwi_blob_release(file);
}

static void assert_refused(fixture *f, const char *path, const char *reason) {
    assert_int_equal(mw_bytes_save(f->ctx, "new", 3, path, &f->error), MW_ERROR_IO);
    assert_contains(f->error.message, reason);
}

static bool add_name(void *names, const char *name, bool may_be_folder) {
    strcat(strcat(names, name), may_be_folder ? "/" : ";");
    return true;
}

static void assert_lists(const char *folder, const char *expected) {
    char names[1024] = "";
    assert_int_equal(mwi_os_list(folder, add_name, names), 0);
    assert_string_equal(names, expected);
}

/* Each test works in a fresh folder. Whoever runs the tests removes them. */
static int enter_folder(void **state) {
    char folder[] = "windows-XXXXXX";
    make_folder(folder);
    return chdir(folder) == 0 ? fixture_setup(state) : -1;
}

static int leave_folder(void **state) {
    return chdir("..") == 0 ? fixture_teardown(state) : -1;
}

static void names_are_unicode_and_have_any_case(void **state) {
    put(*state, "modèle 模型 🦊.glb", "one");
    assert_int_not_equal(GetFileAttributesW(L"modèle 模型 🦊.glb"), INVALID_FILE_ATTRIBUTES);
    assert_lists(".\\", "modèle 模型 🦊.glb;");
    put(*state, "other", "one");
    const mwi_stamp stamp = mwi_os_stat("modèle 模型 🦊.glb");
    assert_true(stamp.regular && stamp.size == 3);
    assert_true(mwi_same_stamp(stamp, mwi_os_stat(".\\MODÈLE 模型 🦊.GLB")));
    assert_int_not_equal(stamp.identity.inode, mwi_os_stat("other").identity.inode);
    assert_true(CreateHardLinkW(L"link", L"other", NULL));
    assert_true(mwi_same_stamp(mwi_os_stat("link"), mwi_os_stat("other")));
}

static void a_path_may_be_longer_than_260(void **state) {
    char path[1024] = "";
    for (int i = 0; i < 4; i++) {
        memset(path + strlen(path), 'a' + i, 100);
        mwi_windows_path wide;
        assert_int_equal(mwi_windows_widen_path(path, &wide), 0);
        assert_true(CreateDirectoryW(wide.text, NULL));
        strcat(path, "/");
    }
    assert_true(mwi_os_stat(path).folder);
    mwi_os_path real;
    assert_int_equal(mwi_os_resolve(path, &real), 0);
    assert_string_equal(strchr(real.text, '\0') - 2, "dd");
    put(*state, strcat(path, "fox.glb"), "deep");
    assert_int_equal(mwi_os_resolve(path, &real), 0);
    assert_memory_equal(real.text + 1, ":/", 2);
    assert_contains(real.text, path);
    assert_holds(*state, real.text, "deep");
}

static void paths_widen_to_the_long_form(void **state) {
    (void)state;
    const struct {
        const char *path;
        const wchar_t *wide;
    } cases[] = {{"C:/a/../b", L"\\\\?\\C:\\b"},
                 {"//server/share/a/./b", L"\\\\?\\UNC\\server\\share\\a\\b"},
                 {"\\\\?\\C:\\a", L"\\\\?\\C:\\a"},
                 {"NUL", L"\\\\.\\NUL"}};
    mwi_windows_path wide;
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_int_equal(mwi_windows_widen_path(cases[i].path, &wide), 0);
        assert_int_equal(wcscmp(wide.text, cases[i].wide), 0);
    }
    assert_int_equal(mwi_windows_widen_path("\xff", &wide), EILSEQ);
}

static void a_mapped_file_is_replaced_and_keeps_its_bytes(void **state) {
    fixture *f = *state;
    static char old[100000];
    memset(old, 'o', sizeof old - 1);
    put(f, "fox.glb", old);
    mwi_file_problem problem;
    mwi_blob *mapped = mwi_file_read(&f->job, "fox.glb", MWI_FILE_MAP, &problem);
    assert_int_equal(mapped->owner, MWI_BLOB_MAPPED);
    put(f, "fox.glb", "new");
    put(f, "fox.glb", "newer");
    assert_memory_equal(mapped->data, old, mapped->size);
    mwi_blob_release(mapped);
    assert_holds(f, "fox.glb", "newer");
    assert_lists(".", "fox.glb;");
}

static void a_file_that_cannot_be_replaced_stays(void **state) {
    fixture *f = *state;
    put(f, "fox.glb", "old");
    HANDLE editor =
        CreateFileW(L"fox.glb", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    assert_refused(f, "fox.glb", "another program has it open");
    CloseHandle(editor);
    assert_true(SetFileAttributesW(L"fox.glb", FILE_ATTRIBUTE_READONLY));
    assert_refused(f, "fox.glb", "Permission denied");
    assert_refused(f, "fox.glb:stream", "does not allow that name");
    assert_refused(f, "fox?.glb", "does not allow that name");
    assert_refused(f, "none\\fox.glb", "its folder does not exist");
    put(f, "NUL", "nothing");
    assert_holds(f, "fox.glb", "old");
    assert_lists(".", "fox.glb;");
}

static void a_folder_has_one_lock_under_any_name(void **state) {
    (void)state;
    assert_int_equal(mkdir("out"), 0);
    int first = -1;
    int second = -1;
    assert_int_equal(mwi_os_try_lock("out", &first), 0);
    assert_int_equal(mwi_os_try_lock(".\\OUT\\", &second), EAGAIN);
    mwi_os_unlock(first);
    assert_int_equal(mwi_os_try_lock("out", &second), 0);
    mwi_os_unlock(second);
}

/* Whether the model's material library could be read. */
static bool reaches(fixture *f, const char *library, const char *root) {
    char text[8192];
    snprintf(text, sizeof text, triangle, library);
    put(f, "art\\fox.obj", text);
    fixture_clear(f);
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    opts.root = root;
    fixture_adopt(f, mw_scene_load(f->ctx, "ART\\fox.obj", &opts, &f->error));
    return f->warnings[0] == '\0';
}

static void a_model_reaches_only_its_folder_or_the_root(void **state) {
    fixture *f = *state;
    assert_int_equal(mkdir("art"), 0);
    assert_int_equal(mkdir("art/sub"), 0);
    put(f, "art/sub/in.mtl", "newmtl a\nKd 1 0 0\n");
    put(f, "out.mtl", "newmtl a\nKd 1 0 0\n");
    mwi_os_path inside;
    mwi_os_path outside;
    assert_int_equal(mwi_os_resolve("art/sub/in.mtl", &inside), 0);
    assert_int_equal(mwi_os_resolve("out.mtl", &outside), 0);
    assert_true(reaches(f, "SUB\\In.mtl", NULL));
    assert_true(reaches(f, inside.text, NULL));
    assert_false(reaches(f, "..\\out.mtl", NULL));
    assert_contains(f->warnings, "--root");
    assert_false(reaches(f, outside.text, NULL));
    assert_true(reaches(f, outside.text, ".\\"));
    assert_false(reaches(f, "nul.mtl", NULL));
    assert_contains(f->warnings, "device");
}

#define FILE_TEST(function) cmocka_unit_test_setup_teardown(function, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(names_are_unicode_and_have_any_case),
        FILE_TEST(a_path_may_be_longer_than_260),
        FILE_TEST(paths_widen_to_the_long_form),
        FILE_TEST(a_mapped_file_is_replaced_and_keeps_its_bytes),
        FILE_TEST(a_file_that_cannot_be_replaced_stays),
        FILE_TEST(a_folder_has_one_lock_under_any_name),
        FILE_TEST(a_model_reaches_only_its_folder_or_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
