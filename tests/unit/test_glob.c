#include "base/glob.h"
#include "support.h"

#ifndef _WIN32
#include <fnmatch.h>

static void random_word(char *word, size_t most, const char *const *pieces, size_t piece_count) {
    for (size_t count = random_below(most); count > 0; count--) {
        word = stpcpy(word, pieces[random_below(piece_count)]);
    }
}

static void matches_as_fnmatch_does(void **state) {
    (void)state;
    static const char *const pieces[] = {"a", "b", "c", ".", "*", "?", "[ab]", "[!a]", "[b-c]"};
    size_t matches = 0;
    for (int i = 0; i < 20000; i++) {
        char pattern[64] = "";
        char name[64] = "";
        random_word(pattern, 6, pieces, MWI_COUNT(pieces));
        random_word(name, 6, pieces, 4);
        const bool expected = fnmatch(pattern, name, 0) == 0;
        assert_int_equal(mwi_glob_matches(pattern, name), expected);
        matches += expected;
    }
    assert_true(matches > 1000);
}
#endif

static void a_character_may_have_several_bytes(void **state) {
    (void)state;
    assert_true(mwi_glob_matches("t?te", "tête"));
    assert_true(mwi_glob_matches("t[à-ï]te", "tête"));
    assert_false(mwi_glob_matches("t??te", "tête"));
}

static void a_name_matches_itself(void **state) {
    (void)state;
    assert_true(mwi_glob_matches("crate[12]", "crate[12]"));
    assert_true(mwi_glob_matches("open[*", "open[ended"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
#ifndef _WIN32
        TEST(matches_as_fnmatch_does),
#endif
        TEST(a_character_may_have_several_bytes),
        TEST(a_name_matches_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
