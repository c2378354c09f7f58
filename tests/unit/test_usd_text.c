/* The text parser, on its own: what a layer holds, and where its faults are. */
#include "base/number.h"
#include "base/text.h"
#include "formats/usd/layer.h"
#include "support.h"

typedef struct parsed {
    mwi_usd_store store;
    mwi_usd_layer *layer;
    bool ok;
} parsed;

static void parse_bytes(fixture *f, parsed *out, const char *text, size_t size) {
    f->job.error = (mw_error){0};
    *out = (parsed){0};
    mwi_blob *file = mwi_blob_create(&f->job, size, 1);
    if (file != NULL && mwi_usd_store_open(&out->store, &f->job)) {
        memcpy(file->data, text, size);
        out->layer = mwi_usd_layer_create(&out->store, "a.usda", mwi_blob_slice(file));
        out->ok = out->layer != NULL && mwi_usd_read_text(out->layer);
    }
    mwi_blob_release(file);
}

/* The statements stand on line 3, in the prim /A. */
static void parse_prim(fixture *f, parsed *out, const char *statements) {
    mwi_text text = mwi_text_begin(&f->job);
    mwi_text_format(&text, "#usda 1.0\ndef \"A\" {\n%s\n}\n", statements);
    parse_bytes(f, out, text.bytes.items, text.bytes.count);
    mwi_text_free(&text);
}

static const mwi_usd_spec *spec_at(parsed *p, const char *path) {
    return mwi_usd_find_spec(p->layer, mwi_usd_path_parse(&p->store, NULL, path, strlen(path)));
}

#define FIELD(p, path, key) mwi_usd_get(spec_at((p), (path)), MWI_USD_FIELD_##key)
#define assert_path(path, expected) assert_string_equal(mwi_usd_show(path).text, expected)

static const char sample[] =
    "#usda 1.0\n"
    "( '''a } comment''' upAxis = 'Z'; metersPerUnit = 1e-2\n"
    "  subLayers = [@b.usda@ (offset = 4; scale = 2), @@@c@d\\@@@.usda@@@,]\n"
    "  unknown = { string[] a = [\")\"] } relocates = { </A/B>: </A/C> } )\n"
    "class \"Base\" {}\n"
    "def Xform \"A\" (\n"
    "  prepend references = [@e.usda@</E> (offset = 1), </Base>] // two\n"
    "  delete references = @f.usda@ payload = None inactiveIds = [9007199254740993]\n"
    "  variants = { string paint = \"red\" } customData = { dictionary 'd' = { int n = 3 } }\n"
    ") {\n"
    "  reorder nameChildren = [\"C\", \"B\"] /* a\n block */\n"
    "  custom uniform string s = \"a\\tb\\x41\\101\\\"\\\\\"\n"
    "  quatf q = (1, 2, 3, 4); matrix2d m = ((1, 2), (3, 4),); half h = 0.1; float f = 0.1\n"
    "  float f.connect = <B.out>; asset[] files = [@a.png@, 'b.png']\n"
    "  bool[] flags = [true, 0, 'No', ON]\n"
    "  float f.timeSamples = { 2: 20, 1: None, 2: 21, }\n"
    "  float[] odd = [-inf, nan, -0] (interpolation = \"vertex\")\n"
    "  variantSet \"paint\" = { \"red\" (kind = \"k\") { def \"B\" { rel r = <../C.x> } } }\n"
    "  over \"C\" {}\n"
    "}\n";

static void arcs_and_metadata_are_read(void **state) {
    parsed p;
    parse_bytes(*state, &p, sample, sizeof sample - 1);
    assert_true(p.ok);
    assert_string_equal(mwi_usd_text(FIELD(&p, "/", UP_AXIS)), "Z");
    assert_near(mwi_usd_number(FIELD(&p, "/", METERS_PER_UNIT), 0), 0.01, 0);
    assert_path(FIELD(&p, "/", LAYER_RELOCATES)->paths[1], "/A/C");
    const mwi_usd_items layers = FIELD(&p, "/", SUB_LAYERS)->list_op->edits[MWI_USD_EXPLICIT];
    assert_true(layers.count == 2 && layers.items[0].offset == 4 && layers.items[0].scale == 2);
    assert_string_equal(layers.items[1].text, "c@d@@@.usda");

    const mwi_usd_list_op *references = FIELD(&p, "/A", REFERENCES)->list_op;
    const mwi_usd_item *prepended = references->edits[MWI_USD_PREPENDED].items;
    assert_false(references->is_explicit);
    assert_path(prepended[0].path, "/E");
    assert_true(prepended[0].offset == 1 && prepended[0].scale == 1 && prepended[1].text == NULL);
    assert_string_equal(references->edits[MWI_USD_DELETED].items[0].text, "f.usda");
    assert_true(FIELD(&p, "/A", PAYLOAD)->list_op->is_explicit);
    assert_true(FIELD(&p, "/A", INACTIVE_IDS)->list_op->edits[0].items[0].number ==
                (INT64_C(1) << 53) + 1);

    assert_true(mwi_usd_number(FIELD(&p, "/Base", SPECIFIER), -1) == MWI_USD_CLASS);
    assert_true(mwi_usd_number(FIELD(&p, "/A/C", SPECIFIER), -1) == MWI_USD_OVER);
    assert_int_equal(FIELD(&p, "/A", PRIM_ORDER)->count, 2);
    const mwi_usd_value *inner = mwi_usd_lookup(FIELD(&p, "/A", CUSTOM_DATA), "d");
    assert_near(mwi_usd_number(mwi_usd_lookup(inner, "n"), 0), 3, 0);
    assert_string_equal(mwi_usd_text(FIELD(&p, "/A{paint=red}", KIND)), "k");
    assert_path(FIELD(&p, "/A{paint=red}B.r", TARGET_PATHS)->list_op->edits[0].items[0].path,
                "/A/C.x");
    mwi_usd_store_close(&p.store);
}

static void values_take_their_declared_types(void **state) {
    fixture *f = *state;
    parsed p;
    parse_bytes(f, &p, sample, sizeof sample - 1);
    double four[4];
    assert_string_equal(mwi_usd_text(FIELD(&p, "/A.s", DEFAULT)), "a\tbAA\"\\");
    assert_string_equal(FIELD(&p, "/A.files", DEFAULT)->texts[1], "b.png");
    assert_memory_equal(FIELD(&p, "/A.flags", DEFAULT)->bytes, "\1\0\0\1", 4);
    assert_true(mwi_usd_vector(FIELD(&p, "/A.q", DEFAULT), 4, four));
    assert_all_near(four, ((const double[]){2, 3, 4, 1}), 4, 0);
    assert_true(mwi_usd_vector(FIELD(&p, "/A.m", DEFAULT), 4, four));
    assert_all_near(four, ((const double[]){1, 2, 3, 4}), 4, 0);
    assert_near(mwi_usd_number(FIELD(&p, "/A.h", DEFAULT), 0), 1638.0 / 16384, 0);
    assert_near(mwi_usd_number(FIELD(&p, "/A.f", DEFAULT), 0), (double)0.1F, 0);
    assert_path(FIELD(&p, "/A.f", CONNECTION_PATHS)->list_op->edits[0].items[0].path, "/A/B.out");

    const mwi_usd_value *samples = FIELD(&p, "/A.f", TIME_SAMPLES);
    assert_true(samples->count == 2 && samples->times[0] == 1 && samples->times[1] == 2);
    assert_int_equal(samples->samples[0].type, MWI_USD_BLOCKED);
    assert_near(mwi_usd_number(&samples->samples[1], 0), 21, 0);

    assert_string_equal(mwi_usd_text(FIELD(&p, "/A.odd", TYPE_NAME)), "float[]");
    assert_true(mwi_usd_read(&f->job, FIELD(&p, "/A.odd", DEFAULT), MWI_USD_DOUBLE, four));
    assert_true(isinf(four[0]) && four[0] < 0 && isnan(four[1]) && signbit(four[2]));
    mwi_usd_store_close(&p.store);
}

static void halves_convert_both_ways(void **state) {
    (void)state;
    assert_near(mwi_usd_half_to_double(0x0001), 0x1p-24, 0);
    assert_near(mwi_usd_half_to_double(0xfbff), -65504, 0);
    for (uint16_t half = 0; half < 0x7bff; half++) {
        const double value = mwi_usd_half_to_double(half);
        const double tie = (value + mwi_usd_half_to_double((uint16_t)(half + 1))) / 2;
        assert_int_equal(mwi_usd_half_from_double(-value), half | 0x8000);
        assert_int_equal(mwi_usd_half_from_double(tie), half + half % 2);
    }
    assert_int_equal(mwi_usd_half_from_double(65520), 0x7c00);
}

static void paths_are_parsed_moved_and_shown(void **state) {
    parsed p;
    parse_prim(*state, &p, "");
    const char *text = "/A{v=x}B/C.a:b";
    const mwi_usd_path *path = mwi_usd_path_parse(&p.store, NULL, text, strlen(text));
    const mwi_usd_path *prim = mwi_usd_path_parse(&p.store, NULL, text, 2);
    const mwi_usd_path *other = mwi_usd_path_parse(&p.store, prim, "../D/./E", 8);
    assert_path(path, text);
    assert_path(mwi_usd_path_without_variants(&p.store, path), "/A/B/C.a:b");
    assert_path(mwi_usd_path_move(&p.store, path, prim, other), "/D/E{v=x}B/C.a:b");
    assert_true(mwi_usd_path_has_prefix(path, prim) && !mwi_usd_path_has_prefix(path, other));
    assert_null(mwi_usd_path_parse(&p.store, prim, "../..", 5));
    assert_null(mwi_usd_path_parse(&p.store, prim, "/A//B", 5));
    mwi_usd_store_close(&p.store);
}

/* Mostly as exporters write them, so that both the fast and the careful reader take turns. */
static void put_comma(mwi_text *text, bool comments) {
    static const char *const commas[] = {",", " ,\r\n\t", ",  ", ", # (1, 2]\n"};
    mwi_text_put(text, random_below(8) > 0 ? ", " : commas[random_below(comments ? 4 : 3)]);
}

static void put_element(mwi_text *text, size_t width, size_t rows, const double *numbers,
                        bool comments) {
    const size_t count = rows > 0 ? rows : width;
    mwi_text_put(text, width > 1 ? "(" : "");
    for (size_t i = 0; i < count; i++) {
        if (rows > 0) {
            put_element(text, rows, 0, numbers + i * rows, comments);
        } else {
            mwi_text_double(text, numbers[i]);
        }
        if (i + 1 < count || (width > 1 && random_below(50) == 0)) {
            put_comma(text, comments);
        }
    }
    mwi_text_put(text, width > 1 ? ")" : "");
}

static double random_number(mwi_usd_scalar scalar) {
    const double number = random_between(-1, 9) * pow(10, (double)random_below(16) - 7);
    return scalar == MWI_USD_INT32   ? trunc(fmin(number, 2e9)) + 0.0
           : scalar == MWI_USD_FLOAT ? mwi_shorten_float((double)(float)number)
                                     : number;
}

static void check_array(fixture *f, const char *type, mwi_usd_scalar scalar, size_t width,
                        size_t rows, size_t count, bool comments) {
    double *expected = calloc(2 * count * width + 1, sizeof *expected);
    double *actual = expected + count * width;
    mwi_text text = mwi_text_begin(&f->job);
    mwi_text_format(&text, "%s[] a = [", type);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < width; k++) {
            expected[i * width + k] = random_number(scalar);
        }
        put_element(&text, width, rows, expected + i * width, comments);
        if (i + 1 < count || count % 2 == 0) {
            put_comma(&text, comments);
        }
    }
    mwi_text_put(&text, "]");
    for (size_t i = 0; scalar == MWI_USD_FLOAT && i < count * width; i++) {
        expected[i] = (double)(float)expected[i];
    }
    parsed p;
    parse_prim(f, &p, mwi_text_string(&text));
    assert_string_equal(f->job.error.message, "");
    assert_int_equal(FIELD(&p, "/A.a", DEFAULT)->count, count);
    assert_true(mwi_usd_read(&f->job, FIELD(&p, "/A.a", DEFAULT), MWI_USD_DOUBLE, actual));
    assert_all_near(actual, expected, count * width, 0);
    mwi_usd_store_close(&p.store);
    mwi_text_free(&text);
    free(expected);
}

static void arrays_of_any_length_and_layout_are_exact(void **state) {
    static const size_t scalars[] = {0, 16, 17, 480, 481, 90000};
    for (size_t i = 0; i < MWI_COUNT(scalars); i++) {
        const bool comments = i == 4;
        check_array(*state, "int", MWI_USD_INT32, 1, 0, scalars[i], comments);
        check_array(*state, "float", MWI_USD_FLOAT, 1, 0, scalars[i], comments);
        check_array(*state, "point3f", MWI_USD_FLOAT, 3, 0, scalars[i] / 3, comments);
        check_array(*state, "double2", MWI_USD_DOUBLE, 2, 0, scalars[i] / 2, comments);
        check_array(*state, "matrix4d", MWI_USD_DOUBLE, 16, 4, scalars[i] / 16, comments);
    }
}

static void faults_are_named_with_their_line_and_column(void **state) {
    static const char *const cases[][2] = {
        {"float3 a = (1, 2)", "a.usda: line 3, column 12: its type needs 3 numbers"},
        {"float2 \xc3\xa9 = (1, 2, 3)", "line 3, column 12: its type needs 2 numbers"},
        {"int[] a = [1, 2.5]", "column 15: 2.5 is not a whole number"},
        {"int a = 2147483648", "column 9: 2147483648 is not a whole number in the range"},
        {"uint a = -1", "column 10: -1 is not"},
        {"float[] a = [1 2]", "column 16: expected ',' or ']', but found \"2]\""},
        {"float a = 1,5", "column 12: expected a property"},
        {"float a = 1.5f", "column 11: expected a number"},
        {"string a = \"b", "column 12: this string has no closing \""},
        {"rel a = </B C>", "column 10: </B C> is not a valid path"},
        {"def \"B\" {} def \"B\" {}", "column 16: there is already a prim named \"B\""},
        {"int a.timeSamples = { nan: 1 }", "column 23: a sample's time is not finite"},
        {"def \"B\" {", "line 5, column 1: expected a property, a prim or '}', but the file ends"},
    };
    fixture *f = *state;
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        parsed p;
        parse_prim(f, &p, cases[i][0]);
        assert_int_equal(f->job.error.status, MW_ERROR_MALFORMED);
        assert_contains(f->job.error.message, cases[i][1]);
        mwi_usd_store_close(&p.store);
        f->job.error = (mw_error){0};
    }
}

static void values_that_cannot_be_used_are_left_out_with_a_warning(void **state) {
    fixture *f = *state;
    parsed p;
    parse_prim(f, &p, "flaot3 a = (1, 2, 3) (symmetryFunction = ) int[] b = edit [append 1]");
    assert_true(p.ok && mwi_job_flush(&f->job));
    assert_true(FIELD(&p, "/A.a", DEFAULT) == NULL && FIELD(&p, "/A.b", DEFAULT) == NULL);
    assert_contains(f->warnings, "/A.a: its value was left out, as \"flaot3\" is no known type");
    assert_contains(f->warnings, "/A.b: an array edit was ignored");
    mwi_usd_store_close(&p.store);
}

static void the_first_fault_in_a_long_array_is_found_when_it_is_read(void **state) {
    fixture *f = *state;
    mwi_text text = mwi_text_begin(&f->job);
    mwi_text_put(&text, "float2[] a = [");
    for (size_t i = 0; i < 100000; i++) {
        mwi_text_put(&text, i == 30000 || i == 90000 ? "\n(1, x)," : "\n(1, 2),");
    }
    mwi_text_put(&text, "]");
    parsed p;
    parse_prim(f, &p, mwi_text_string(&text));
    mwi_slice numbers;
    assert_false(mwi_usd_load(&f->job, FIELD(&p, "/A.a", DEFAULT), MWI_USD_FLOAT, &numbers));
    assert_contains(f->job.error.message, "a.usda: line 30004, column 5: expected a number");
    mwi_usd_store_close(&p.store);
    mwi_text_free(&text);
}

static void every_cut_of_a_prim_is_refused(void **state) {
    fixture *f = *state;
    const size_t first = (size_t)(strstr(sample, "def Xform") - sample) + 1;
    for (size_t size = 0; size < sizeof sample - 2; size++) {
        parsed p;
        parse_bytes(f, &p, sample, size);
        assert_true(size < first || !p.ok);
        if (!p.ok) {
            assert_contains(f->job.error.message, "a.usda: line ");
        }
        mwi_usd_store_close(&p.store);
    }
}

static void each_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long before = f->heap.live_blocks;
    parsed p = {0};
    for (long at = 1; !p.ok; at++) {
        f->heap.requests_left = at;
        parse_bytes(f, &p, sample, sizeof sample - 1);
        assert_int_equal(f->job.error.status, f->heap.requests_left > 0 ? MW_OK : MW_ERROR_MEMORY);
        mwi_usd_store_close(&p.store);
        assert_int_equal(f->heap.live_blocks, before);
    }
    f->heap.requests_left = 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(arcs_and_metadata_are_read),
        TEST(values_take_their_declared_types),
        TEST(halves_convert_both_ways),
        TEST(paths_are_parsed_moved_and_shown),
        TEST(arrays_of_any_length_and_layout_are_exact),
        TEST(faults_are_named_with_their_line_and_column),
        TEST(values_that_cannot_be_used_are_left_out_with_a_warning),
        TEST(the_first_fault_in_a_long_array_is_found_when_it_is_read),
        TEST(every_cut_of_a_prim_is_refused),
        TEST(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
