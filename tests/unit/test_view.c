#include "support.h"

#include "mesh/view.h"

/* Through both the public reader and the one that uses the context's kernels. */
static void check_view(const fixture *f, mw_view view, const double *expected) {
    const size_t count = view.count * view.components;
    double doubles[8] = {0};
    float floats[8] = {0};
    mw_view_read_doubles(view, doubles);
    assert_all_near(doubles, expected, count, 0);
    memset(doubles, 0, sizeof doubles);
    mwi_view_read_all(f->ctx, &view, doubles);
    assert_all_near(doubles, expected, count, 0);
    mw_view_read_floats(view, floats);
    for (size_t i = 0; i < count; i++) {
        assert_true(floats[i] == (float)expected[i]);
    }
}

static mw_view normalized(const void *data, mw_type type) {
    mw_view view = mw_view_make(data, type, 1, 5);
    view.normalized = true;
    return view;
}

static void normalised_integers_follow_the_specification(void **state) {
    const int8_t i8[] = {-128, -127, 0, 100, 127};
    const uint8_t u8[] = {0, 1, 51, 128, 255};
    const int16_t i16[] = {-32768, -32767, -1, 100, 32767};
    const uint16_t u16[] = {0, 1, 13107, 32768, 65535};
    check_view(*state, normalized(i8, MW_I8), (double[]){-1, -1, 0, 100.0 / 127, 1});
    check_view(*state, normalized(u8, MW_U8), (double[]){0, 1.0 / 255, 0.2, 128.0 / 255, 1});
    check_view(*state, normalized(i16, MW_I16), (double[]){-1, -1, -1.0 / 32767, 100.0 / 32767, 1});
    check_view(*state, normalized(u16, MW_U16),
               (double[]){0, 1.0 / 65535, 0.2, 32768.0 / 65535, 1});
}

static void plain_integers_are_not_scaled(void **state) {
    const uint32_t u32[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff};
    check_view(*state, mw_view_make(u32, MW_U32, 1, 5),
               (double[]){0, 1, 2147483647, 2147483648, 4294967295});
}

static void strides_skip_and_repeat(void **state) {
    const int16_t padded[] = {1, -2, 99, 3, 4, 99, 5, 6};
    mw_view view = mw_view_make(padded, MW_I16, 2, 3);
    view.stride = 3 * sizeof(int16_t);
    check_view(*state, view, (double[]){1, -2, 3, 4, 5, 6});
    view.stride = 0;
    check_view(*state, view, (double[]){1, -2, 1, -2, 1, -2});
}

static void check_range(const fixture *f, const mw_view *view) {
    const mwi_range range = mwi_view_measure(f->ctx, view);
    assert_true(range.finite);
    for (size_t k = 0; k < view->components; k++) {
        float low = INFINITY;
        float high = -INFINITY;
        for (size_t i = 0; i < view->count; i++) {
            const float *element = mwi_view_at(view, i);
            low = fminf(low, element[k]);
            high = fmaxf(high, element[k]);
        }
        assert_near(range.low[k], (double)low, 0);
        assert_near(range.high[k], (double)high, 0);
    }
}

static void ranges_match_a_plain_search(void **state) {
    static float values[4 * 70001];
    for (size_t i = 0; i < MWI_COUNT(values); i++) {
        values[i] = (float)random_between(-100, 100);
    }
    const size_t counts[] = {1, 7, 129, 70001};
    for (uint32_t components = 1; components <= 4; components++) {
        for (size_t i = 0; i < MWI_COUNT(counts); i++) {
            mw_view view = mw_view_make(values, MW_F32, components, counts[i]);
            check_range(*state, &view);
            view.stride = 4 * sizeof(float);
            check_range(*state, &view);
        }
    }
}

static void a_number_that_is_not_finite_is_found_anywhere(void **state) {
    const fixture *f = *state;
    for (size_t i = 0; i < 201; i++) {
        float values[201] = {0};
        values[i] = i % 2 == 0 ? NAN : -INFINITY;
        const mw_view view = mw_view_make(values, MW_F32, 3, 67);
        double found = 0;
        assert_false(mwi_view_measure(f->ctx, &view).finite);
        assert_int_equal(mwi_view_find_outside(&view, -HUGE_VAL, HUGE_VAL, &found), i / 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(normalised_integers_follow_the_specification),
        TEST(plain_integers_are_not_scaled),
        TEST(strides_skip_and_repeat),
        TEST(ranges_match_a_plain_search),
        TEST(a_number_that_is_not_finite_is_found_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
