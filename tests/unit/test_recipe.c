#include "documents.h"
#include "support.h"

#define TWO_CLIPS                                                                                  \
    "'scenes':[{'nodes':[0]}],'nodes':[{'mesh':0}]," TRIANGLE_MESH ",'animations':["               \
    "{'name':'1','channels':[{'sampler':0,'target':{'node':0,'path':'scale'}}],"                   \
    " 'samplers':[{'input':<SCALAR f32 0>,'output':<VEC3 f32 2 2 2>}]},"                           \
    "{'name':'big','channels':[{'sampler':0,'target':{'node':0,'path':'scale'}}],"                 \
    " 'samplers':[{'input':<SCALAR f32 0>,'output':<VEC3 f32 3 3 3>}]}]"

static double width_of(fixture *f) {
    mw_info *info = mw_scene_info(f->scene, &f->error);
    const double width = info->bounds.high[0] - info->bounds.low[0];
    mw_info_free(info);
    return width;
}

static void steps_edit_a_scene_in_order(void **state) {
    fixture *f = *state;
    fixture_load(f, TWO_CLIPS);
    mw_recipe *recipe = mw_recipe_create(f->ctx, &f->error);
    const char bones[] = "{\"bones\": {\"0\": {\"scale\": [5, 1, 1]}}}";
    assert_ok(mw_recipe_add_step(recipe, "pose", &f->error));
    assert_ok(mw_recipe_set(recipe, "pose", "clip", "big", &f->error));
    assert_ok(mw_recipe_set_file(recipe, "pose", "pose", "bones", bones, strlen(bones), &f->error));
    assert_ok(mw_recipe_add_step(recipe, "transform", &f->error));
    assert_ok(mw_recipe_set(recipe, "transform", "matrix", "scale:0.5", &f->error));
    assert_ok(mw_recipe_apply(recipe, f->scene, NULL, &f->error));
    assert_near(width_of(f), 3 * 5 * 0.5, 1e-12);

    /* The clip is gone by now, so the scene stays as it is. */
    assert_int_equal(mw_recipe_apply(recipe, f->scene, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "there is no clip \"big\": it has none");
    assert_near(width_of(f), 7.5, 1e-12);
    mw_recipe_free(recipe);
}

static void a_wrong_name_or_value_is_refused_with_advice(void **state) {
    fixture *f = *state;
    mw_recipe *recipe = mw_recipe_create(f->ctx, &f->error);
    assert_int_equal(mw_recipe_add_step(recipe, "wold", &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "did you mean weld?");
    assert_int_equal(mw_recipe_set(recipe, "weld", "distance", "1", &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "add it first");
    assert_int_equal(mw_recipe_set(recipe, "save", "embed", "1", &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "takes no value");
    assert_ok(mw_recipe_set(recipe, "save", "compress", "draco", &f->error));
    assert_ok(mw_recipe_check(recipe, "a.glb", &f->error));
    assert_int_equal(mw_recipe_check(recipe, "a.obj", &f->error), MW_ERROR_ARGUMENT);
    assert_ok(mw_recipe_add_step(recipe, "simplify", &f->error));
    assert_int_equal(mw_recipe_check(recipe, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "simplify needs \"triangles\"");
    mw_recipe_free(recipe);
}

static void a_name_comes_before_a_number(void **state) {
    fixture *f = *state;
    fixture_load(f, TWO_CLIPS);
    assert_int_equal(mw_scene_look_up(f->scene, MW_CLIPS, "1", &f->error), 0);
    assert_int_equal(mw_scene_look_up(f->scene, MW_CLIPS, "01", &f->error), 1);
    assert_int_equal(mw_scene_look_up(f->scene, MW_CLIPS, "2", &f->error), MW_NONE);
    assert_contains(f->error.message, "it has [0] \"1\", [1] \"big\"");
}

static void a_recipe_file_runs_from_memory_to_memory(void **state) {
    fixture *f = *state;
    const char text[] =
        "{\"steps\": [{\"step\": \"edges\"}], \"output\": {\"kind\": \"info\", \"json\": true}}";
    mw_recipe *recipe = mw_recipe_load_memory(f->ctx, text, strlen(text), NULL, &f->error);
    mw_bytes printed = {0};
    mw_run_opts opts;
    mw_run_opts_init(&opts, sizeof opts);
    opts.input_bytes = make_glb(TWO_CLIPS);
    opts.output_bytes = &printed;
    assert_ok(mw_recipe_run(recipe, &opts, &f->error));
    assert_contains(printed.data, "\"lines\": 3");
    mw_bytes_free(f->ctx, &printed);
    free(opts.input_bytes.data);
    mw_recipe_free(recipe);
    assert_null(mw_recipe_load(f->ctx, "no such recipe.json", &f->error));
    assert_int_equal(f->error.status, MW_ERROR_IO);
}

static void a_command_is_a_preset(void **state) {
    fixture *f = *state;
    const mw_argument flags[] = {
        {"add-clips", "run.fbx"}, {"lods", "50%,9"}, {"skeleton", "a.json"}};
    mw_recipe *recipe = mw_recipe_from_command(f->ctx, mw_command_find("rig"), flags, 3, &f->error);
    const mw_option *option = NULL;
    assert_string_equal(mw_recipe_file(recipe, 0, &option), "a.json");
    assert_string_equal(option->name, "skeleton");
    assert_string_equal(mw_recipe_file(recipe, 1, &option), "run.fbx");
    assert_null(mw_recipe_file(recipe, 2, &option));
    assert_true(mw_recipe_has_option(recipe, "lods") && !mw_recipe_has_option(recipe, "optimize"));
    assert_int_equal(mw_recipe_level_count(recipe), 2);
    mw_recipe_free(recipe);
    char path[32];
    assert_int_equal(mw_level_path("a.b/c.glb", 2, path, sizeof path), strlen("a.b/c_lod2.glb"));
    assert_string_equal(path, "a.b/c_lod2.glb");
    assert_null(mw_recipe_from_command(f->ctx, mw_command_find("info"), flags, 3, &f->error));
    assert_contains(f->error.message, "info has no option --lods");
}

static void the_table_is_whole(void **state) {
    fixture *f = *state;
    const mw_step *step = NULL;
    for (size_t i = 0; (step = mw_step_at(i)) != NULL; i++) {
        assert_ptr_equal(mw_step_find(step->name), step);
        const mw_option *option = NULL;
        for (size_t k = 0; (option = mw_step_option(step, k)) != NULL; k++) {
            assert_non_null(option->help);
            assert_int_equal(option->form == NULL, option->type == MW_VALUE_SWITCH);
            assert_ok(option->usual ? mw_option_check(option, option->usual, &f->error) : MW_OK);
        }
    }
    assert_string_equal(mw_step_ending(mw_step_find("render"), 0), "png");
}

/* Only a command's own options may take a step's name. */
static void every_command_has_every_step(void **state) {
    (void)state;
    static mw_flag shared[MW_MOST_FLAGS];
    static mw_flag own[MW_MOST_FLAGS];
    const size_t shared_count = mw_command_read_flags(NULL, shared);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        const size_t count = mw_command_read_flags(mw_command_at(i), own);
        size_t found = 0;
        for (size_t k = 0; k < count * shared_count; k++) {
            found += strcmp(own[k % count].option.name, shared[k / count].option.name) == 0;
        }
        assert_int_equal(found, shared_count);
    }
}

/* A save that recodes images and does not optimise has report keys of its own. */
static const mw_option recoding = {.name = "textures", .usual = "png"};

/* The outcome of one step or output on a varied model, with at most one option set. */
static mw_bytes run_alone(fixture *f, const mw_step *step, const mw_option *option,
                          mw_report *report) {
    mw_recipe *recipe = mw_recipe_create(f->ctx, &f->error);
    assert_ok(mw_recipe_add_step(recipe, step->name, &f->error));
    if (strcmp(step->name, "simplify") == 0) {
        assert_ok(mw_recipe_set(recipe, step->name, "triangles", "50%", &f->error));
    } else if (strcmp(step->name, "simulate") == 0) {
        assert_ok(mw_recipe_set(recipe, step->name, "to", "0.1", &f->error));
    } else if (strcmp(step->name, "save") == 0 && option != &recoding) {
        assert_ok(mw_recipe_set(recipe, step->name, "optimize", NULL, &f->error));
    }
    if (option != NULL) {
        assert_ok(mw_recipe_set(recipe, step->name, option->name, option->usual, &f->error));
    }
    mw_bytes written = {0};
    const mw_run_opts opts = {.size = sizeof opts,
                              .input_bytes = make_varied_glb(),
                              .output_bytes = &written,
                              .report = report};
    mw_recipe_run(recipe, &opts, &f->error);
    free(opts.input_bytes.data);
    mw_recipe_free(recipe);
    return written;
}

static void a_stated_default_is_the_real_one(void **state) {
    fixture *f = *state;
    size_t compared = 0;
    for (size_t i = 0; mw_step_at(i) != NULL; i++) {
        mw_bytes plain = run_alone(f, mw_step_at(i), NULL, NULL);
        const mw_option *option = NULL;
        for (size_t k = 0; plain.size > 0 && (option = mw_step_option(mw_step_at(i), k)); k++) {
            if (option->usual != NULL) {
                mw_bytes stated = run_alone(f, mw_step_at(i), option, NULL);
                assert_int_equal(stated.size, plain.size);
                assert_memory_equal(stated.data, plain.data, plain.size);
                mw_bytes_free(f->ctx, &stated);
                compared++;
            }
        }
        mw_bytes_free(f->ctx, &plain);
    }
    assert_true(compared >= 16);
}

static void a_step_reports_the_keys_of_its_row(void **state) {
    fixture *f = *state;
    for (size_t i = 0; mw_step_at(i) != NULL; i++) {
        mw_report *report = mw_report_create(f->ctx, &f->error);
        mw_bytes written = run_alone(f, mw_step_at(i), NULL, report);
        if (mw_step_at(i) == mw_step_find("save")) {
            mw_bytes_free(f->ctx, &written);
            written = run_alone(f, mw_step_at(i), &recoding, report);
        }
        mw_bytes json = {0};
        assert_ok(mw_report_save_memory(report, &json, &f->error));
        for (const char *key = mw_step_at(i)->report; written.size > 0 && key != NULL;) {
            char quoted[64];
            snprintf(quoted, sizeof quoted, "\"%.*s\":", (int)strcspn(key, " "), key);
            assert_contains(json.data, strcmp(quoted, "\"lods\":") != 0 ? quoted : "");
            key = strchr(key, ' ') != NULL ? strchr(key, ' ') + 1 : NULL;
        }
        mw_bytes_free(f->ctx, &json);
        mw_bytes_free(f->ctx, &written);
        mw_report_free(report);
    }
}

static void a_report_is_json_with_its_lists_last(void **state) {
    fixture *f = *state;
    mw_report *report = mw_report_create(f->ctx, &f->error);
    mw_report *item = mw_report_create(f->ctx, &f->error);
    mw_report_put_number(item, "far", HUGE_VAL);
    mw_report_add_item(report, "files", item);
    mw_report_put_text(report, "name", "a\"\n");
    mw_report_put_outcome(report, &(mw_error){MW_ERROR_IO, "gone"});
    mw_report_add_warning(report, &(mw_warning){"image-missing", "where?", 2});
    mw_bytes json = {0};
    assert_ok(mw_report_save_memory(report, &json, &f->error));
    char squeezed[256] = "";
    for (const char *at = json.data; *at != '\0'; at++) {
        strncat(squeezed, *at > ' ' ? at : "", 1);
    }
    assert_string_equal(squeezed,
                        "{\"name\":\"a\\\"\\n\",\"ok\":false,\"status\":\"io\",\"error\":\"gone\","
                        "\"files\":[{\"far\":null}],\"warnings\":[{\"code\":\"image-missing\","
                        "\"message\":\"where?\",\"count\":2}]}");
    assert_string_equal(mw_report_summary(report), "");
    mw_bytes_free(f->ctx, &json);
    mw_report_free(item);
    mw_report_free(report);
}

static void text_for_people(void **state) {
    (void)state;
    assert_string_equal(mw_quantity_of_bytes(999).text, "999 B");
    assert_string_equal(mw_quantity_of_bytes(999500).text, "1 MB");
    assert_string_equal(mw_quantity_of_bytes(1434000).text, "1.43 MB");
    assert_string_equal(mw_quantity_of_metres(0.00039).text, "390 um");
    assert_string_equal(mw_quantity_of_metres(0).text, "0 m");
    assert_int_equal(mw_text_slips("Simplfy", 7, "simplify"), 1);
    assert_int_equal(mw_text_slips("wodl", 4, "weld"), SIZE_MAX);
    char name[] = "a\033[2J\xc3\xa9\xff";
    mw_text_make_printable(name);
    assert_string_equal(name, "a?[2J\xc3\xa9?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(steps_edit_a_scene_in_order),
        TEST(a_wrong_name_or_value_is_refused_with_advice),
        TEST(a_name_comes_before_a_number),
        TEST(a_recipe_file_runs_from_memory_to_memory),
        TEST(a_command_is_a_preset),
        TEST(the_table_is_whole),
        TEST(every_command_has_every_step),
        TEST(a_stated_default_is_the_real_one),
        TEST(a_step_reports_the_keys_of_its_row),
        TEST(a_report_is_json_with_its_lists_last),
        TEST(text_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
