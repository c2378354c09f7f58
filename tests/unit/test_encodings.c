/* The system's tables of legacy encodings, against one known character of each. */
#include "support.h"

#include "base/platform/encodings.h"

static void legacy_encodings_give_code_points(void **state) {
    (void)state;
    const struct {
        const char *name, *bytes;
        int expected;
    } cases[] = {
        {"windows-1252", "\x80", 0x20ac},  {"Windows-1251", "\xc0", 0x410},
        {"ISO-8859-2", "\xa3", 0x141},     {"ISO-8859-15", "\xa4", 0x20ac},
        {"KOI8-R", "\xc1", 0x430},         {"Shift_JIS", "\x82", MWI_CHARACTER_NEEDS_TWO_BYTES},
        {"Shift_JIS", "\x82\xa0", 0x3042}, {"Shift_JIS", "\x82\x20", MWI_CHARACTER_INVALID},
        {"GB2312", "\xb0\xa1", 0x554a},    {"EUC-KR", "\xb0\xa1", 0xac00},
        {"Big5", "\xa4\x40", 0x4e00}};
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        mwi_os_encoding *encoding = mwi_os_encoding_open(cases[i].name);
        assert_non_null(encoding);
        assert_int_equal(mwi_os_encoding_decode(encoding, cases[i].bytes, strlen(cases[i].bytes)),
                         cases[i].expected);
        mwi_os_encoding_close(encoding);
    }
    assert_null(mwi_os_encoding_open("klingon"));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(legacy_encodings_give_code_points)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
