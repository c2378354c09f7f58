/* When the C API tightens its tolerance. */
#include "documents.h"
#include "meshes.h"

/* The scene's tolerance is 0.36, and 1% of the small triangle's diagonal is 0.0071. */
#define SCENE                                                                                      \
    "'nodes':[{'mesh':0}],'meshes':[{'primitives':[{'attributes':{'POSITION':<VEC3 f32 "           \
    "0 0 0  1024 0 0  0 1024 0  1.09 2.13 5.11  1.59 2.13 5.11  1.09 2.63 5.11>}}]}]"
#define LIMIT (0.01 * M_SQRT1_2)

static double error_with(const fixture *f, const mw_optimize_opts *opts) {
    mw_bytes file;
    mw_optimize_report *report = NULL;
    assert_int_equal(mw_scene_optimize_memory(f->scene, &file, opts, &report, NULL), MW_OK);
    const double error = report->position_error;
    mw_optimize_report_free(report);
    mw_bytes_free(f->ctx, &file);
    return error;
}

static void only_the_default_is_refined_unless_asked(void **state) {
    fixture *f = *state;
    fixture_load(f, "%s", SCENE);
    assert_true(error_with(f, NULL) <= LIMIT);
    mw_optimize_opts opts;
    mw_optimize_opts_init(&opts, sizeof opts);
    assert_true(error_with(f, &opts) <= LIMIT);
    opts.refinement = MW_REFINE_NEVER;
    assert_true(error_with(f, &opts) > LIMIT);
    opts.refinement = MW_REFINE_AUTO;
    opts.tolerance = (mw_tolerance){.amount = 0.3};
    assert_true(error_with(f, &opts) > LIMIT);
    opts.refinement = MW_REFINE_ALWAYS;
    assert_true(error_with(f, &opts) <= LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_the_default_is_refined_unless_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
