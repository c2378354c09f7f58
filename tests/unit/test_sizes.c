#include "support.h"

#include "base/find.h"
#include "base/sizes.h"

static const size_t too_large = (size_t)PTRDIFF_MAX + 1;

static void sizes_saturate_beyond_any_allocation(void **state) {
    (void)state;
    assert_int_equal(mwi_to_size(PTRDIFF_MAX), PTRDIFF_MAX);
    assert_int_equal(mwi_to_size(UINT64_MAX), too_large);
    assert_int_equal(mwi_size_sum(2, 3), 5);
    assert_int_equal(mwi_size_sum(too_large, too_large), too_large);
    assert_int_equal(mwi_size_product(2, 3), 6);
    assert_int_equal(mwi_size_product(too_large / 2, 4), too_large);
    assert_int_equal(mwi_size_product(too_large / 2, 3), too_large);
    assert_int_equal(mwi_size_share(3000000, 2000000, 6000000), 1000000);
}

static void searches_stay_within_their_bytes(void **state) {
    (void)state;
    assert_true(mwi_contains("a|b|c", 5, "|c"));
    assert_false(mwi_contains("a|b|c", 4, "|c"));
    assert_false(mwi_contains(NULL, 0, "a"));
    assert_string_equal(mwi_find_last("a|b|c", 5, '|'), "|c");
    assert_string_equal(mwi_find_last("a|b|c", 3, '|'), "|b|c");
    assert_null(mwi_find_last("a|b|c", 1, '|'));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(sizes_saturate_beyond_any_allocation),
        TEST(searches_stay_within_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
