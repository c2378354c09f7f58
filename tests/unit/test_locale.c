/* A program that uses the library may have set a locale that writes 0,5 for a half. */
#include "documents.h"
#include "support.h"

#include "base/number.h"
#include "base/text.h"

#include <locale.h>

#ifdef _WIN32
#define COMMA_LOCALE "German_Germany"
#else
#define COMMA_LOCALE "de_DE.UTF-8"
#endif

enum {
    EXIT_SKIPPED = 77
};

static void numbers_keep_their_point(void **state) {
    (void)state;
    const char tie_breaker[] = "9007199254740993.00000000000000000000001";
    char theirs[MWI_NUMBER_SIZE];
    char ours[MWI_NUMBER_SIZE] = "";
    double value = 0;
    setlocale(LC_ALL, COMMA_LOCALE);
    snprintf(theirs, sizeof theirs, "%g", 0.5);
    mwi_write_double(ours, 1234.5);
    mwi_read_double(tie_breaker, tie_breaker + strlen(tie_breaker), &value);
    setlocale(LC_ALL, "C");
    assert_string_equal(theirs, "0,5");
    assert_string_equal(ours, "1234.5");
    assert_near(value, 9007199254740994.0, 0);
}

static void write_everything(fixture *f, mw_bytes glb, mwi_text *all) {
    fixture_adopt(f, mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error));
    assert_ok(mw_pose_set_clip(f->pose, 0, 0.3, NULL));
    mw_model *model = mw_model_create(f->pose, NULL, NULL);
    mw_save_opts as_text;
    mw_save_opts_init(&as_text, sizeof as_text);
    as_text.format = MW_FORMAT_GLTF;
    mw_describe_opts as_json;
    mw_describe_opts_init(&as_json, sizeof as_json);
    as_json.json = true;

    mw_bytes outputs[5];
    assert_ok(mw_scene_save_memory(f->scene, &outputs[0], &as_text, NULL));
    assert_ok(mw_scene_describe(f->scene, &outputs[1], NULL, NULL));
    assert_ok(mw_scene_describe(f->scene, &outputs[2], &as_json, NULL));
    assert_ok(mw_model_save_memory(model, &outputs[3], MW_MODEL_JSON, NULL));
    assert_ok(mw_model_save_memory(model, &outputs[4], MW_MODEL_OBJ, NULL));
    for (size_t i = 0; i < MWI_COUNT(outputs); i++) {
        mwi_text_add(all, outputs[i].data, outputs[i].size);
        mw_bytes_free(f->ctx, &outputs[i]);
    }
    mwi_text_put(all, f->warnings);
    f->warnings[0] = '\0';
    mw_model_free(model);
}

static void every_output_is_the_same(void **state) {
    fixture *f = *state;
    const mw_bytes glb = make_varied_glb();
    mwi_text plain = mwi_text_begin(&f->job);
    mwi_text german = mwi_text_begin(&f->job);
    write_everything(f, glb, &plain);
    setlocale(LC_ALL, COMMA_LOCALE);
    write_everything(f, glb, &german);
    setlocale(LC_ALL, "C");
    assert_contains(mwi_text_string(&german), "0.75");
    assert_string_equal(mwi_text_string(&german), mwi_text_string(&plain));
    mwi_text_free(&plain);
    mwi_text_free(&german);
    free(glb.data);
}

int main(void) {
    if (setlocale(LC_ALL, COMMA_LOCALE) == NULL) {
        puts("skipped: the locale " COMMA_LOCALE " is not available");
        return EXIT_SKIPPED;
    }
    setlocale(LC_ALL, "C");
    const struct CMUnitTest tests[] = {
        TEST(numbers_keep_their_point),
        TEST(every_output_is_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
