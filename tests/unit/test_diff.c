/* The C API of diff. tests/command/diff.test.mjs has the rules. */
#include "support.h"

#include <math.h>
#include <meshwright/meshwright.h>
#include <string.h>

static mw_scene *load_text(mw_context *ctx, const char *obj) {
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    opts.name = "part.obj";
    mw_scene *scene = mw_scene_load_memory(ctx, obj, strlen(obj), &opts, NULL);
    assert_non_null(scene);
    return scene;
}

static void a_diff_outlives_its_scenes(void **state) {
    mw_context *ctx = ((fixture *)*state)->ctx;
    mw_scene *a = load_text(ctx, "o lid\nv 0 0 0\nv 3 0 0\nv 0 4 0\nf 1 2 3\n");
    mw_scene *b = load_text(ctx, "o lid\nv 0 0 0.25\nv 3 0 0.25\nv 0 4 0.25\nf 1 2 3\n");
    mw_diff_opts opts;
    mw_diff_opts_init(&opts, sizeof opts);
    opts.tolerance = (mw_tolerance){0.06, true};
    mw_diff *loose = mw_scene_diff(a, b, &opts, NULL);
    mw_diff *usual = mw_scene_diff(a, b, NULL, NULL);
    opts.tolerance.amount = -1;
    mw_error err;
    assert_null(mw_scene_diff(a, b, &opts, &err));
    assert_int_equal(err.status, MW_ERROR_ARGUMENT);
    mw_scene_free(a);
    mw_scene_free(b);

    assert_true(loose->same && fabs(loose->tolerance - 0.3) < 1e-12);
    assert_true(!usual->same && fabs(usual->stored.b_to_a.mean - 0.25) < 1e-12);
    assert_string_equal(usual->stored.a_to_b.node, "lid");
    mw_bytes text = {0};
    assert_int_equal(mw_diff_describe(usual, false, &text, NULL), MW_OK);
    assert_non_null(strstr(text.data, "largest 250 mm"));
    mw_bytes_free(ctx, &text);
    mw_diff_free(loose);
    mw_diff_free(usual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_diff_outlives_its_scenes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
