#include "support.h"

#include "base/base64.h"

static void check_decoding(const char *text, const char *expected) {
    uint8_t bytes[32];
    size_t size = 0;
    assert_true(mwi_base64_decode(text, strlen(text), bytes, &size));
    assert_int_equal(size, strlen(expected));
    assert_memory_equal(bytes, expected, size);
}

static void matches_the_vectors_of_rfc_4648(void **state) {
    fixture *f = *state;
    const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t size = 0; size < MWI_COUNT(encoded); size++) {
        char plain[] = "foobar";
        plain[size] = '\0';
        mwi_text text = mwi_text_begin(&f->job);
        mwi_base64_encode(&text, (const uint8_t *)plain, size);
        assert_string_equal(mwi_text_string(&text), encoded[size]);
        mwi_text_free(&text);
        check_decoding(encoded[size], plain);
    }
}

static void takes_either_alphabet_and_loose_spacing(void **state) {
    (void)state;
    check_decoding("+/+/", "\xfb\xff\xbf");
    check_decoding("-_-_", "\xfb\xff\xbf");
    check_decoding("Zm9vY\r\n mE", "fooba");
}

static void points_at_a_foreign_character(void **state) {
    (void)state;
    uint8_t bytes[16];
    size_t offset = 0;
    assert_false(mwi_base64_decode("Zm9vYm*y", 8, bytes, &offset));
    assert_int_equal(offset, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(matches_the_vectors_of_rfc_4648),
        TEST(takes_either_alphabet_and_loose_spacing),
        TEST(points_at_a_foreign_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
