#include "support.h"

static mw_bone_map *parse(fixture *f, const char *text) {
    return mw_bone_map_load_memory(f->ctx, text, strlen(text), "map.json", &f->error);
}

static void a_file_gives_its_pairs_in_order(void **state) {
    mw_bone_map *map = parse(*state, "{\"version\": 1, \"bones\": {\"b\": \"x\", \"a\": null}}");
    assert_int_equal(mw_bone_map_count(map), 2);
    const mw_bone_pair *pairs = mw_bone_map_pairs(map);
    assert_string_equal(pairs[0].source, "b");
    assert_string_equal(pairs[0].target, "x");
    assert_string_equal(pairs[1].source, "a");
    assert_null(pairs[1].target);
    mw_bone_map_free(map);
}

static void bad_files_are_refused_with_the_place(void **state) {
    fixture *f = *state;
    static const char *const cases[][3] = {
        {"{}", "map.json", "bones"},
        {"{\"bones\": []}", "/bones", "object"},
        {"{\"bones\": {\"a\": 3}}", "/bones/a", "string"},
        {"{\"bones\": {\"a\": \"\"}}", "/bones/a", "use null for none"},
        {"{\"bones\": {\"\": \"x\"}}", "/bones/", "has no name"},
        {"{\"bones\": {\"a\": \"x\", \"a\": \"y\"}}", "/bones/a", "listed twice"},
        {"{\"bones\": {\"a\": \"x\", \"b\": \"x\"}}", "/bones/b",
         "\"a\" and \"b\" both drive \"x\""},
        {"{\"version\": 2, \"bones\": {}}", "map.json", "version"},
    };
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_null(parse(f, cases[i][0]));
        assert_contains(f->error.message, cases[i][1]);
        assert_contains(f->error.message, cases[i][2]);
    }
    assert_null(mw_bone_map_load(f->ctx, "absent/map.json", &f->error));
    assert_contains(f->error.message, "map.json");
}

static void bad_pairs_and_paths_are_refused(void **state) {
    fixture *f = *state;
    const mw_bone_pair pairs[] = {{"a", "x"}, {NULL, "y"}};
    assert_null(mw_bone_map_create(f->ctx, pairs, 2, &f->error));
    assert_contains(f->error.message, "pair 1");
    assert_null(mw_bone_map_create(f->ctx, NULL, 1, &f->error));
    mw_bone_map *map = mw_bone_map_create(f->ctx, pairs, 1, &f->error);
    assert_int_not_equal(mw_bone_map_save(map, "", &f->error), MW_OK);
    mw_bone_map_free(map);
}

static bool save_and_load(fixture *f) {
    const mw_bone_pair pairs[] = {{"\"épaule\"\n\\", "a/b"}, {"tail", NULL}};
    mw_bone_map *map = mw_bone_map_create(f->ctx, pairs, 2, &f->error);
    mw_bone_map *again = NULL;
    mw_bytes bytes = {0};
    if (map != NULL && mw_bone_map_save_memory(map, &bytes, &f->error) == MW_OK) {
        again = mw_bone_map_load_memory(f->ctx, bytes.data, bytes.size, NULL, &f->error);
    }
    const bool loaded = again != NULL;
    if (loaded) {
        assert_string_equal(mw_bone_map_pairs(again)[0].source, pairs[0].source);
        assert_string_equal(mw_bone_map_pairs(again)[0].target, pairs[0].target);
        assert_null(mw_bone_map_pairs(again)[1].target);
    }
    mw_bytes_free(f->ctx, &bytes);
    mw_bone_map_free(again);
    mw_bone_map_free(map);
    return loaded;
}

static void a_file_reads_back_the_same_or_memory_runs_out(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long blocks = f->heap.live_blocks;
    for (long failing = 1; f->heap.requests_left = failing, !save_and_load(f); failing++) {
        assert_int_equal(f->error.status, MW_ERROR_MEMORY);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
    assert_true(f->heap.requests_left > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_file_gives_its_pairs_in_order),
        TEST(bad_files_are_refused_with_the_place),
        TEST(bad_pairs_and_paths_are_refused),
        TEST(a_file_reads_back_the_same_or_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
