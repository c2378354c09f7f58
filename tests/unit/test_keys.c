#include "support.h"

#include "scene/keys.h"

/* Bakes one morph weight that rests at 0, and checks the times of the keys that remain. */
static void assert_baked(fixture *f, const double *times, const double *values, size_t count,
                         mw_interpolation interpolation, const double *kept, size_t kept_count) {
    const double rest = 0;
    double changing[8];
    memcpy(changing, values, count * sizeof *values);
    const mwi_samples samples = {MW_MORPH_WEIGHTS, times, changing, count, 1, &rest};
    mw_curve curve = {0};
    assert_true(mwi_keys_bake(&f->job, &samples, &curve));
    const mw_view keys = mw_array_view(curve.times);
    assert_int_equal(keys.count, kept_count);
    if (kept_count > 0) {
        double found[8];
        mwi_view_read(f->ctx, &keys, 0, keys.count, found);
        assert_all_near(found, kept, kept_count, 0);
        assert_int_equal(curve.interpolation, interpolation);
    }
    mwi_array_release(curve.times);
    mwi_array_release(curve.values);
}

static const double seconds[] = {0, 1, 2, 3, 4, 5};

static void samples_at_rest_make_no_curve(void **state) {
    const double values[6] = {0};
    assert_baked(*state, seconds, values, 6, MW_LINEAR, NULL, 0);
}

static void keys_on_a_line_are_left_out(void **state) {
    const double values[] = {0, 0.25, 0.5, 0.75, 0.5, 0.25};
    const double corners[] = {0, 3, 5};
    assert_baked(*state, seconds, values, 6, MW_LINEAR, corners, 3);
}

static void keys_on_a_bend_are_kept(void **state) {
    const double squares[] = {0, 0.01, 0.04, 0.09, 0.16, 0.25};
    assert_baked(*state, seconds, squares, 6, MW_LINEAR, seconds, 6);
}

static void jumps_alone_make_steps(void **state) {
    const double times[] = {0, 1 - MWI_JUMP_TIME, 1, 2 - MWI_JUMP_TIME, 2};
    const double values[] = {0, 0, 1, 1, 0.5};
    assert_baked(*state, times, values, 5, MW_STEP, seconds, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(samples_at_rest_make_no_curve),
        TEST(keys_on_a_line_are_left_out),
        TEST(keys_on_a_bend_are_kept),
        TEST(jumps_alone_make_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
