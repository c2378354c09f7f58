#include "support.h"

#include "base/json_writer.h"

/* Static, so that the teardown can free them after a failed assertion. */
static mwi_json json;
static mwi_json_writer writer;
static mwi_arena *arena;

static int json_setup(void **state) {
    const int result = fixture_setup(state);
    fixture *f = *state;
    arena = mwi_arena_create(&f->job, NULL);
    mwi_json_writer_init(&writer, &f->job, false);
    return result;
}

static int json_teardown(void **state) {
    mwi_json_free(&json);
    mwi_json_writer_free(&writer);
    mwi_arena_release(arena);
    return fixture_teardown(state);
}

#undef TEST
#define TEST(function) cmocka_unit_test_setup_teardown(function, json_setup, json_teardown)

static mwi_json_value *parse(fixture *f, const char *text) {
    fixture_clear(f);
    return mwi_json_parse(&f->job, &json, text, strlen(text), 0);
}

static void reads_every_type(void **state) {
    mwi_json_value *root =
        parse(*state, " {\"a\":1,\"a\":[1.5,-2E1,0],\"b\":true,\"n\":null,\"\\u0075\":3e0}\r\n");
    double numbers[3] = {0};
    assert_true(mwi_json_doubles(&json, mwi_json_take(&json, root, "a"), numbers, 3));
    assert_xyz(numbers, 1.5, -20, 0, 0);
    assert_true(mwi_json_bool(&json, mwi_json_take(&json, root, "b"), false));
    assert_null(mwi_json_take(&json, root, "n"));
    assert_int_equal(mwi_json_unsigned(&json, mwi_json_take(&json, root, "u"), 0), 3);
    assert_int_equal(mwi_json_unsigned(&json, mwi_json_take(&json, root, "absent"), 7), 7);
    assert_ok(json.job->error.status);
}

static void undoes_escapes(void **state) {
    mwi_json_value *text =
        parse(*state, "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u00E9\\ud83d\\ude00\\ud800\"");
    assert_string_equal(mwi_json_string(&json, text, arena),
                        "\"\\/\b\f\n\r\t\xc3\xa9\xf0\x9f\x98\x80\xef\xbf\xbd");
}

static void bad_syntax_is_reported_with_its_byte(void **state) {
    fixture *f = *state;
    static const struct {
        const char *text;
        const char *place;
    } cases[] = {
        {"", "byte 0 "},         {"[1,]", "byte 3 "},      {"[,1]", "byte 1 "},
        {"[1 2]", "byte 3 "},    {"[01]", "byte 2 "},      {"[1.]", "byte 3 "},
        {"[1e]", "byte 3 "},     {"[+1]", "byte 1 "},      {"[NaN]", "byte 1 "},
        {"{a:1}", "byte 1 "},    {"{\"a\" 1}", "byte 5 "}, {"{\"a\":1,}", "byte 7 "},
        {"\"a\\x\"", "byte 2 "}, {"\"\\u12\"", "byte 1 "}, {"\"0123456789\t\"", "byte 11 "},
        {"[[]", "byte 3 "},      {"{} x", "byte 3 "},      {"[\r\n\n}", "byte 4 (line 3)"},
    };
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_null(parse(f, cases[i].text));
        assert_int_equal(f->job.error.status, MW_ERROR_MALFORMED);
        assert_contains(f->job.error.message, cases[i].place);
    }
}

static void a_wrong_type_is_reported_with_its_pointer(void **state) {
    fixture *f = *state;
    mwi_json_value *root = parse(f, "{\"x\":[[]],\"list\":[{\"n\":1},{\"m\":{},\"n\":-1}]}");
    uint64_t sum = 0;
    mwi_json_value *list = mwi_json_take(&json, root, "list");
    MWI_JSON_EACH (element, list) {
        sum += mwi_json_unsigned(&json, mwi_json_take(&json, element, "n"), 10);
    }
    assert_int_equal(sum, 11);
    assert_contains(f->job.error.message, "/list/1/n: ");
}

static void nesting_stops_at_the_limit(void **state) {
    fixture *f = *state;
    for (size_t depth = 256; depth <= 257; depth++) {
        char text[600] = "";
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        parse(f, text);
        assert_int_equal(f->job.error.status, depth == 256 ? MW_OK : MW_ERROR_LIMIT);
    }
}

static void the_unread_members_are_what_was_not_taken(void **state) {
    mwi_json_value *root = parse(*state, "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1.50, \"\\u0041\"]},"
                                         " \"e\": {\"f\": 3}, \"g\": {}}");
    mwi_json_take(&json, root, "a");
    mwi_json_take(&json, mwi_json_enter(&json, root, "b"), "c");
    mwi_json_take(&json, mwi_json_enter(&json, root, "e"), "f");
    assert_string_equal(mwi_json_unread_members(&json, root, arena),
                        "{\"b\":{\"d\":[1.50,\"\\u0041\"]},\"g\":{}}");
    mwi_json_take(&json, root, "b");
    mwi_json_take(&json, root, "g");
    assert_null(mwi_json_unread_members(&json, root, arena));
}

static void the_writer_merges_extra_members_and_wins_over_it(void **state) {
    (void)state;
    mwi_json_open_merged(&writer, NULL, "{\"a\":0,\"b\":{\"c\":0,\"d\":1.50},\"e\":[],\"f\":0}");
    mwi_json_put_unsigned(&writer, "a", 1);
    mwi_json_open_object(&writer, "b");
    mwi_json_put_bool(&writer, "c", true);
    mwi_json_close(&writer);
    mwi_json_omit(&writer, "f");
    mwi_json_close(&writer);
    assert_string_equal(mwi_text_string(&writer.text),
                        "{\"a\":1,\"b\":{\"c\":true,\"d\":1.50},\"e\":[]}");
}

static void empty_optional_members_leave_no_trace(void **state) {
    (void)state;
    mwi_json_open_object(&writer, NULL);
    mwi_json_maybe_object(&writer, "a");
    mwi_json_maybe_array(&writer, "b");
    mwi_json_close_many(&writer, 2);
    mwi_json_put_index(&writer, "c", MW_NONE);
    mwi_json_put_string(&writer, "d", "\"\\\x01\xc3\xa9\xe9");
    mwi_json_put_indices(&writer, "e", NULL, 0);
    mwi_json_close(&writer);
    assert_string_equal(mwi_text_string(&writer.text),
                        "{\"d\":\"\\\"\\\\\\u0001\xc3\xa9\\u00e9\"}");
}

static void infinity_cannot_be_written(void **state) {
    const fixture *f = *state;
    mwi_json_put_double(&writer, NULL, HUGE_VAL);
    assert_int_equal(f->job.error.status, MW_ERROR_LIMIT);
}

static void a_written_key_replaces_null_and_repeated_ones(void **state) {
    (void)state;
    mwi_json_open_merged(&writer, NULL, "{\"a\":null,\"b\":1,\"b\":2}");
    mwi_json_put_unsigned(&writer, "a", 3);
    mwi_json_put_unsigned(&writer, "b", 4);
    mwi_json_close(&writer);
    assert_string_equal(mwi_text_string(&writer.text), "{\"a\":3,\"b\":4}");
}

static void pointers_escape_keys_as_rfc_6901_says(void **state) {
    fixture *f = *state;
    mwi_json_value *root = parse(f, "{\"a/b~c\":[\"text\"]}");
    mwi_json_double(&json, mwi_json_first(mwi_json_take(&json, root, "a/b~c")), 0);
    assert_contains(f->job.error.message, "/a~1b~0c/0: ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(reads_every_type),
        TEST(undoes_escapes),
        TEST(bad_syntax_is_reported_with_its_byte),
        TEST(a_wrong_type_is_reported_with_its_pointer),
        TEST(nesting_stops_at_the_limit),
        TEST(the_unread_members_are_what_was_not_taken),
        TEST(the_writer_merges_extra_members_and_wins_over_it),
        TEST(empty_optional_members_leave_no_trace),
        TEST(infinity_cannot_be_written),
        TEST(a_written_key_replaces_null_and_repeated_ones),
        TEST(pointers_escape_keys_as_rfc_6901_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
