/* The C library's strtod and printf, which are exact, are the judges here. */
#include "support.h"

#include "base/number.h"

#include <float.h>

static double random_double(void) {
    double value = NAN;
    while (!isfinite(value)) {
        const uint64_t bits = random_bits();
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

static void check_read(const char *text) {
    const char *end = text + strlen(text);
    const double expected = strtod(text, NULL);
    double value = 0;
    assert_ptr_equal(mwi_read_double(text, end, &value), end);
    if (value != expected || signbit(value) != signbit(expected)) {
        fail_msg("%s was read as %a, not %a", text, value, expected);
    }
}

static int significant_digits(const char *text) {
    int count = 0;
    int through_last_nonzero = 0;
    for (text += strspn(text, "-0."); *text != '\0' && *text != 'e'; text++) {
        count += *text != '.';
        through_last_nonzero = *text > '0' ? count : through_last_nonzero;
    }
    return through_last_nonzero;
}

static double nearest_double(const char *text) {
    const double value = strtod(text, NULL);
#ifdef __MINGW32__
    /* Its strtod rounds 3.839223843572815e-239 up to 2^-792, though the double below is nearer. */
    const long double fine = strtold(text, NULL);
    const double other = (double)fine;
    if (fabsl(fine - other) < fabsl(fine - value)) {
        return other;
    }
#endif
    return value;
}

static void check_write(double value) {
    char text[MWI_NUMBER_SIZE];
    *mwi_write_double(text, value) = '\0';
    const double back = nearest_double(text);
    assert_memory_equal(&back, &value, sizeof value);
    const int digits = significant_digits(text);
    if (digits > 1) {
        char shorter[400];
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
        if (nearest_double(shorter) == value) {
            fail_msg("%s could have been %s", text, shorter);
        }
    }
}

static void reads_hard_cases_as_strtod_does(void **state) {
    (void)state;
    char cases[] = "0 -0 -0.0 0e999999999999999999999 1e23 8.41e21 0.1 1E+2 9007199254740993 "
                   "9007199254740995 9007199254740993.00000000000000000000001 4.9e-324 "
                   "2.4703282292062327e-324 2.4703282292062328e-324 2.2250738585072011e-308 "
                   "1.7976931348623158e308 1.7976931348623159e308 1e309 -1e400 1e-400 "
                   "1e99999999999999999999 1e-99999999999999999999 18446744073709551616";
    for (const char *text = strtok(cases, " "); text != NULL; text = strtok(NULL, " ")) {
        check_read(text);
    }
}

static void reads_random_doubles_at_every_precision(void **state) {
    (void)state;
    for (int i = 0; i < 30000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%.*e", i % 25, random_double());
        check_read(text);
    }
}

static void reads_long_digit_strings(void **state) {
    (void)state;
    for (int i = 0; i < 1000; i++) {
        char text[1100];
        const uint32_t length = 3 + random_below(1000);
        for (uint32_t k = 0; k < length; k++) {
            text[k] = (char)('0' + (k < length / 2 && i % 3 == 0 ? 0 : random_below(10)));
        }
        const uint32_t point = 1 + random_below(length - 2);
        text[point] = '.';
        snprintf(text + length, 16, "e%d", (int)random_below(660) - 330 - (int)point);
        check_read(text);
    }
}

/* A long double holds the midpoint of two doubles, and 800 digits spell it out in full. */
static void rounds_ties_to_even_and_near_ties_to_nearest(void **state) {
    (void)state;
    for (int i = 0; i < 1000; i++) {
        const double low = i < 50 ? i * DBL_TRUE_MIN : random_double();
        const long double middle = ((long double)low + (long double)nextafter(low, DBL_MAX)) / 2;
        char text[840];
        snprintf(text, sizeof text, "%.800Le", middle);
        check_read(text);
        text[strcspn(text, "e") - 1] = '1';
        check_read(text);
    }
}

static void reading_stops_at_the_end_of_the_number(void **state) {
    (void)state;
    const char text[] = "12.5e+x";
    double value = 0;
    assert_ptr_equal(mwi_read_double(text, text + 7, &value), text + 4);
    assert_near(value, 12.5, 0);
    assert_ptr_equal(mwi_read_double(text, text + 1, &value), text + 1);
    assert_near(value, 1, 0);
    assert_null(mwi_read_double(text + 5, text + 7, &value));
    assert_null(mwi_read_double(text, text, &value));
}

static void writes_the_shortest_text_that_reads_back(void **state) {
    (void)state;
    for (int i = 0; i < 20000; i++) {
        check_write(random_double());
        check_write((double)random_below(1000000) / 1000);
    }
    check_write(-0.0);
    check_write(DBL_MAX);
}

static void writes_powers_and_subnormals(void **state) {
    (void)state;
    for (int exponent = -1074; exponent < 1024; exponent++) {
        const double power = ldexp(1, exponent);
        check_write(power);
        check_write(nextafter(power, 0));
        check_write(nextafter(power, DBL_MAX));
        check_write((exponent + 1075) * DBL_TRUE_MIN);
    }
    for (int exponent = -323; exponent <= 308; exponent++) {
        check_write(pow(10, exponent));
    }
}

static void whole_numbers_match_printf_and_never_wrap(void **state) {
    (void)state;
    uint64_t back = 0;
    for (unsigned i = 0; i < 2000; i++) {
        const uint64_t value = i == 0 ? UINT64_MAX : random_bits() >> i % 64;
        char ours[MWI_NUMBER_SIZE] = "";
        char theirs[MWI_NUMBER_SIZE];
        const char *end = mwi_write_unsigned(ours, value);
        snprintf(theirs, sizeof theirs, "%ju", (uintmax_t)value);
        assert_string_equal(ours, theirs);
        assert_ptr_equal(mwi_read_unsigned(ours, end, &back), end);
        assert_int_equal(back, value);
    }
    const char too_large[] = "18446744073709551616";
    assert_null(mwi_read_unsigned(too_large, too_large + strlen(too_large), &back));
}

static void messages_show_six_digits(void **state) {
    (void)state;
    assert_string_equal(mwi_show(2.0 / 3).text, "0.666667");
    assert_string_equal(mwi_show(-0.9999999).text, "-1");
    assert_string_equal(mwi_show(6378137.25).text, "6378137");
}

static void a_float_is_shortened_and_stays_that_float(void **state) {
    (void)state;
    assert_near(mwi_shorten_float((double)0.1F), 0.1, 0);
    assert_near(mwi_shorten_float((double)(-1.0F / 3)), -0.33333334, 0);
    for (int i = 0; i < 10000; i++) {
        const float value = (float)ldexp(random_between(-1, 1), (int)random_below(200) - 100);
        assert_near((double)(float)mwi_shorten_float((double)value), (double)value, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(reads_hard_cases_as_strtod_does),
        TEST(reads_random_doubles_at_every_precision),
        TEST(reads_long_digit_strings),
        TEST(rounds_ties_to_even_and_near_ties_to_nearest),
        TEST(reading_stops_at_the_end_of_the_number),
        TEST(writes_the_shortest_text_that_reads_back),
        TEST(writes_powers_and_subnormals),
        TEST(whole_numbers_match_printf_and_never_wrap),
        TEST(messages_show_six_digits),
        TEST(a_float_is_shortened_and_stays_that_float),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
