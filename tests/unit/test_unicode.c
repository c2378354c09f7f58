#include "support.h"

#include "base/unicode.h"

static void encodes_the_ends_of_each_length(void **state) {
    (void)state;
    const uint32_t points[] = {0x7f, 0x80, 0x7ff, 0x800, 0xffff, 0x10000, 0x10ffff, 0xd800};
    const char *const expected[] = {
        "\x7f",         "\xc2\x80",         "\xdf\xbf",         "\xe0\xa0\x80",
        "\xef\xbf\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf", "\xef\xbf\xbd"};
    for (size_t i = 0; i < MWI_COUNT(points); i++) {
        char text[5] = "";
        const size_t length = mwi_utf8_encode(points[i], text);
        assert_string_equal(text, expected[i]);
        assert_int_equal(mwi_utf8_length(text, length), length);
    }
}

static void refuses_ill_formed_sequences_at_any_offset(void **state) {
    (void)state;
    const char *const cases[] = {"\x80",         "\xc1\xbf",         "\xe0\x9f\xbf",     "\xe2\x82",
                                 "\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xff"};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        for (int offset = 0; offset < 40; offset++) {
            char text[64];
            snprintf(text, sizeof text, "%*s%s", offset, "", cases[i]);
            assert_true(mwi_utf8_valid(text, (size_t)offset));
            assert_false(mwi_utf8_valid(text, strlen(text)));
        }
    }
}

static void check_decoding(fixture *f, const char *bytes, size_t size, const char *expected) {
    mwi_blob *file = mwi_blob_create(&f->job, size, 1);
    memcpy(file->data, bytes, size);
    mwi_slice text;
    assert_true(mwi_text_decode(&f->job, mwi_blob_slice(file), &text));
    assert_int_equal(text.size, strlen(expected));
    assert_memory_equal(text.data, expected, text.size);
    assert_int_equal(mwi_text_first_character(mwi_blob_slice(file)), expected[0]);
    mwi_blob_release(text.blob);
    mwi_blob_release(file);
}

static void text_files_become_utf8(void **state) {
    fixture *f = *state;
    check_decoding(f, "\xef\xbb\xbf{\xc3\xa9", 6, "{\xc3\xa9");
    check_decoding(f, "\xff\xfe{\0\x3d\xd8\0\xde", 8, "{\xf0\x9f\x98\x80");
    check_decoding(f, "\xfe\xff\0{\0\xe9", 6, "{\xc3\xa9");
    check_decoding(f, "{\xe9\xc3\xa9", 4, "{\xe9\xc3\xa9");
}

static void stray_bytes_become_latin1(void **state) {
    fixture *f = *state;
    char out[8] = "";
    assert_int_equal(mwi_utf8_sanitized_size(&f->job, "{\xe9\xc3\xa9", 4), 5);
    assert_int_equal(mwi_utf8_sanitize("{\xe9\xc3\xa9", 4, out), 5);
    assert_string_equal(out, "{\xc3\xa9\xc3\xa9");
    mwi_job_flush(&f->job);
    assert_string_not_equal(f->warnings, "");
}

static void names_cannot_drive_a_terminal(void **state) {
    (void)state;
    char name[] = "x\x1b[m\n\xc3\xa9\xff";
    mwi_make_printable(name, strlen(name));
    assert_string_equal(name, "x?[m?\xc3\xa9?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(encodes_the_ends_of_each_length), TEST(refuses_ill_formed_sequences_at_any_offset),
        TEST(text_files_become_utf8),          TEST(stray_bytes_become_latin1),
        TEST(names_cannot_drive_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
