#include "support.h"

#include "formats/alembic/archive.h"

static double number_of(const void *value, mwi_abc_pod pod) {
    return mwi_abc_number((mwi_abc_sample){value, 1, pod}, 0);
}

static double half(unsigned bits) {
    return number_of(&(uint16_t){(uint16_t)bits}, MWI_ABC_HALF);
}

/* IEEE 754: the step is 2^-24 up to 2^-13, and doubles after each further 1024 values. */
static void every_finite_half_is_exact(void **state) {
    (void)state;
    double expected = 0;
    double step = 0x1p-24;
    for (unsigned bits = 0; bits < 0x7c00; bits++) {
        assert_near(half(bits), expected, 0);
        assert_near(half(bits | 0x8000), -expected, 0);
        step *= bits >= 2048 && bits % 1024 == 0 ? 2 : 1;
        expected += step;
    }
    assert_near(half(0x7bff), 65504, 0);
    assert_true(signbit(half(0x8000)));
}

static void halves_may_be_infinite_or_no_number(void **state) {
    (void)state;
    assert_true(isinf(half(0x7c00)) && half(0x7c00) > 0);
    assert_true(isinf(half(0xfc00)) && half(0xfc00) < 0);
    assert_true(isnan(half(0x7c01)) && isnan(half(0xffff)));
}

static void whole_numbers_keep_their_sign_and_width(void **state) {
    (void)state;
    const uint64_t ones = UINT64_MAX;
    assert_near(number_of(&ones, MWI_ABC_U8), 255, 0);
    assert_near(number_of(&ones, MWI_ABC_U16), 65535, 0);
    assert_near(number_of(&ones, MWI_ABC_U32), 4294967295.0, 0);
    assert_near(number_of(&ones, MWI_ABC_U64), 0x1p64, 0);
    const mwi_abc_pod with_sign[] = {MWI_ABC_I8, MWI_ABC_I16, MWI_ABC_I32, MWI_ABC_I64};
    for (size_t i = 0; i < MWI_COUNT(with_sign); i++) {
        assert_near(number_of(&ones, with_sign[i]), -1, 0);
    }
}

static mwi_abc_property changing(const mwi_abc_sampling *sampling, uint32_t count) {
    return (mwi_abc_property){
        .sampling = sampling, .sample_count = count, .first_change = 1, .last_change = count - 1};
}

static void times_repeat_with_their_cycle_or_are_listed(void **state) {
    (void)state;
    const double times[] = {-1, -0.75, 0.5};
    mwi_abc_sampling sampling = {2, times, 3};
    const mwi_abc_property property = changing(&sampling, 3002);
    assert_near(mwi_abc_sample_time(&property, 2), 0.5, 0);
    assert_near(mwi_abc_sample_time(&property, 3), 1, 0);
    assert_near(mwi_abc_sample_time(&property, 3001), 1999.25, 0);
    sampling.period = 0;
    assert_near(mwi_abc_sample_time(&property, 1), -0.75, 0);
}

static void the_nearest_sample_is_the_earlier_on_a_tie(void **state) {
    (void)state;
    const mwi_abc_sampling film = {1.0 / 24, &(double){1001.0 / 24}, 1};
    const mwi_abc_property property = changing(&film, 500);
    for (size_t i = 0; i < 499; i++) {
        const double frame = 1001 + (double)i;
        assert_int_equal(mwi_abc_nearest(&property, (frame + 0.5) / 24), i);
        assert_int_equal(mwi_abc_nearest(&property, (frame + 0.501) / 24), i + 1);
    }
    assert_int_equal(mwi_abc_nearest(&property, -HUGE_VAL), 0);
    assert_int_equal(mwi_abc_nearest(&property, HUGE_VAL), 499);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_finite_half_is_exact),
        TEST(halves_may_be_infinite_or_no_number),
        TEST(whole_numbers_keep_their_sign_and_width),
        TEST(times_repeat_with_their_cycle_or_are_listed),
        TEST(the_nearest_sample_is_the_earlier_on_a_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
