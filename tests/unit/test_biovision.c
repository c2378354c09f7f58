#include "support.h"

/* Three joints deep, with three frames. */
static const char leg[] = "HIERARCHY\nROOT hip\n{ OFFSET 0 0 0 CHANNELS 1 Xposition\n"
                          "JOINT knee { OFFSET 0 -4 0\nEnd Site { OFFSET 0 -3 0 } } }\n"
                          "MOTION\nFrames: 3\nFrame Time: 1\n1\n2\n4\n";

static mw_status load(fixture *f, const mw_context_opts *opts) {
    fixture_restart(f, opts);
    f->scene = mw_scene_load_memory(f->ctx, leg, sizeof leg - 1, NULL, &f->error);
    return f->error.status;
}

static void check_limit(fixture *f, mw_context_opts *opts, uint64_t *limit, uint64_t enough,
                        const char *line) {
    *opts = fixture_options(f);
    *limit = enough - 1;
    assert_int_equal(load(f, opts), MW_ERROR_LIMIT);
    assert_contains(f->error.message, line);
    *limit = enough;
    assert_ok(load(f, opts));
}

static void limits_are_kept_and_name_their_line(void **state) {
    mw_context_opts opts;
    check_limit(*state, &opts, &opts.max_objects, 3, "line 5:");
    check_limit(*state, &opts, &opts.max_nesting, 3, "line 5:");
    check_limit(*state, &opts, &opts.max_elements, 3, "line 11:");
    check_limit(*state, &opts, &opts.max_decoded_bytes, sizeof(double[3][5]), "line 11:");
}

static void the_format_has_its_ending_and_is_not_written(void **state) {
    (void)state;
    assert_int_equal(mw_format_from_path("walk.BVH"), MW_FORMAT_BVH);
    assert_false(mw_format_can_save(MW_FORMAT_BVH));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(limits_are_kept_and_name_their_line),
        TEST(the_format_has_its_ending_and_is_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
