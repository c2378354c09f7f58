#include "documents.h"
#include "support.h"

static void a_scene_is_held_to_its_budgets(void **state) {
    fixture *f = *state;
    fixture_load(f, "'scenes':[{'nodes':[0,1]}],'nodes':[{'mesh':0},{'mesh':0}]," TRIANGLE_MESH);
    mw_check *check = mw_scene_check(f->scene, NULL, &f->error);
    assert_true(check->passed);
    assert_int_equal(check->info->draw_calls, 2);
    mw_check_free(check);

    mw_check_opts opts;
    mw_check_opts_init(&opts, sizeof opts);
    opts.max_triangles = 1;
    opts.watertight = true;
    check = mw_scene_check(f->scene, &opts, &f->error);
    assert_false(check->passed);
    assert_int_equal(check->finding_count, 2);
    assert_string_equal(check->findings[0].code, "max-triangles");
    assert_string_equal(check->findings[1].code, "open-edges");
    assert_int_equal(check->findings[1].count, 3);

    mw_bytes text = {0};
    assert_ok(mw_check_describe(check, &text, NULL, &f->error));
    assert_contains(text.data, "2 triangles, and the budget is 1");
    mw_bytes_free(f->ctx, &text);
    mw_check_free(check);
}

static void what_loading_mends_goes_to_the_result_alone(void **state) {
    fixture *f = *state;
    const char obj[] = "v 0 0 0\nv 1,5 0 0\nv 0 1 0\nf 1 2 3\n";
    mw_check *check = mw_check_memory(f->ctx, obj, strlen(obj), NULL, NULL, &f->error);
    assert_int_equal(check->error_count, 1);
    assert_string_equal(check->findings[0].code, "value-mended");
    assert_near(check->info->area, 0.75, 1e-12);
    assert_string_equal(f->warnings, "");
    mw_check_free(check);
}

static void a_missing_file_is_a_finding_and_a_wrong_call_is_not(void **state) {
    fixture *f = *state;
    mw_check *check = mw_check_file(f->ctx, "no such model.glb", NULL, NULL, &f->error);
    assert_ok(f->error.status);
    assert_false(check->passed);
    assert_null(check->info);
    assert_string_equal(check->findings[0].code, "io");
    mw_check_free(check);

    mw_load_opts load;
    mw_load_opts_init(&load, sizeof load);
    load.scale = -1;
    assert_null(mw_check_memory(f->ctx, "v 0 0 0", 7, &load, NULL, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_scene_is_held_to_its_budgets),
        TEST(what_loading_mends_goes_to_the_result_alone),
        TEST(a_missing_file_is_a_finding_and_a_wrong_call_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
