/* Reading a recipe file. Each JSON value becomes the text that a flag would have had. */
#include "base/json_file.h"
#include "base/path.h"
#include "pipeline/paths.h"
#include "pipeline/recipe.h"

typedef struct recipe_reader {
    mwi_job *job;
    mw_recipe *recipe;
    mwi_json_file file;
    const char *path; /* NULL for memory */
    bool keeps_output_kind;
} recipe_reader;

/* An array becomes a comma-separated list. */
static void add_text(const mwi_json *json, mwi_json_value *value, mwi_text *text, bool in_array) {
    if (value->type == MWI_JSON_STRING) {
        mwi_json_unescape(json, value, text);
    } else if (value->type == MWI_JSON_NUMBER) {
        mwi_text_add(text, json->text + value->offset, value->size);
    } else if (value->type == MWI_JSON_ARRAY && !in_array) {
        MWI_JSON_EACH (element, value) {
            mwi_text_put(text, element > value + 1 ? "," : "");
            add_text(json, element, text, true);
        }
    } else {
        mwi_json_set_error(json, value, MW_ERROR_MALFORMED, "must be a string or a number");
    }
}

static void add_setting(recipe_reader *r, mwi_step_use *use, const mw_option *option,
                        const char *value) {
    const mwi_path_value file = mwi_value_path(option, value);
    const mw_value_type type = file.option->type;
    const bool is_path =
        type == MW_VALUE_FILE || type == MW_VALUE_NEW_FILE || type == MW_VALUE_FOLDER;
    mwi_text path = mwi_text_begin(r->job);
    mwi_text_add(&path, value, (size_t)(file.path - value));
    if (is_path && r->path != NULL && !mwi_path_is_absolute(file.path)) {
        mwi_text_add(&path, r->path, (size_t)(mwi_path_name(r->path) - r->path));
    }
    mwi_text_put(&path, file.path);
    mwi_recipe_add_setting(r->job, r->recipe, use, option, mwi_text_string(&path));
    mwi_text_free(&path);
}

/* A small JSON file, such as a skeleton, may stand in the recipe in place of its path. */
static void add_inline_file(recipe_reader *r, mwi_step_use *use, const mw_option *option,
                            mwi_json_value *object) {
    const char *members = mwi_json_unread_members(&r->file.json, object, r->recipe->arena);
    const char *text = members != NULL ? members : "{}";
    mwi_text name = mwi_text_begin(r->job);
    mwi_text_format(&name, "%s.json", option->name);
    mwi_setting *setting =
        mwi_recipe_add_setting(r->job, r->recipe, use, option, mwi_text_string(&name));
    if (setting != NULL) {
        setting->file = (mw_bytes){(void *)text, strlen(text)};
    }
    mwi_text_free(&name);
}

static void read_value(recipe_reader *r, mwi_step_use *use, const mw_option *option,
                       mwi_json_value *value) {
    const mwi_json *json = &r->file.json;
    if (option->type == MW_VALUE_SWITCH || (option->optional && value->type == MWI_JSON_BOOLEAN)) {
        if (mwi_json_bool(json, value, false)) {
            mwi_recipe_add_setting(r->job, r->recipe, use, option, NULL);
        }
        return;
    }
    if (option->type == MW_VALUE_FILE && value->type == MWI_JSON_OBJECT) {
        add_inline_file(r, use, option, value);
        return;
    }
    mwi_text text = mwi_text_begin(r->job);
    add_text(json, value, &text, false);
    mwi_value_fault fault;
    if (mwi_value_is_sound(option, mwi_text_string(&text), &fault)) {
        add_setting(r, use, option, mwi_text_string(&text));
    } else {
        mwi_json_set_error(json, value, MW_ERROR_MALFORMED, "%s", fault.text);
    }
    mwi_text_free(&text);
}

static void refuse_option(const mwi_json *json, const mwi_json_value *place, const mw_step *step,
                          mwi_suggestion *name) {
    mwi_text known = mwi_text_begin(json->job);
    for (size_t i = 0; name->nearest == NULL && mw_step_option(step, i) != NULL; i++) {
        mwi_text_format(&known, "%s%s", i > 0 ? ", " : "; it has ", mw_step_option(step, i)->name);
    }
    mwi_json_set_error(json, place, MW_ERROR_MALFORMED, "%s has no such option%s%s", step->name,
                       mwi_suggestion_remark(name), mwi_text_string(&known));
    mwi_text_free(&known);
}

static void read_options(recipe_reader *r, const mw_step *step, mwi_json_value *object) {
    const mwi_json *json = &r->file.json;
    mwi_step_use *use = mwi_recipe_add_use(r->job, r->recipe, step);
    MWI_JSON_EACH_KEY (key, object) {
        mwi_json_value *value = key + 1;
        mwi_suggestion name = {.typed = mwi_json_string(json, key, r->file.arena)};
        if (!mwi_ok(r->job) || value->use != MWI_JSON_UNREAD || value->type == MWI_JSON_NULL) {
            continue;
        }
        const mw_option *option = mwi_find_option(step, &name);
        if (option == NULL) {
            refuse_option(json, value, step, &name);
        } else if (option->repeats && value->type == MWI_JSON_ARRAY) {
            MWI_JSON_EACH (element, value) {
                read_value(r, use, option, element);
            }
        } else {
            read_value(r, use, option, value);
        }
    }
    if (mwi_ok(r->job) && mwi_use_missing_option(use) != NULL) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED, "%s needs \"%s\"", step->name,
                           mwi_use_missing_option(use));
    }
}

/* NULL on failure. */
static const mw_step *read_name(recipe_reader *r, mwi_json_value *place, bool is_output) {
    const mwi_json *json = &r->file.json;
    mwi_suggestion name = {.typed = mwi_json_string(json, place, r->file.arena)};
    if (name.typed == NULL) {
        return is_output && mwi_ok(r->job) ? &mwi_step_save.about : NULL;
    }
    const mw_step *step = mwi_find_step(&name);
    if (step != NULL && step->role != MW_STEP_INPUT &&
        (step->role == MW_STEP_OUTPUT) == is_output) {
        return step;
    }
    const bool is_option =
        mwi_find_option(&mwi_step_save.about, &(mwi_suggestion){.typed = name.typed});
    mwi_json_set_error(json, place, MW_ERROR_MALFORMED, "there is no %s \"%.100s\"%s",
                       is_output ? "output" : "step", name.typed,
                       is_option      ? "; it is an option of \"output\""
                       : step == NULL ? mwi_suggestion_remark(&name)
                                      : "");
    return NULL;
}

static void read_output(recipe_reader *r, mwi_json_value *object) {
    const mwi_json *json = &r->file.json;
    const mw_step *step = read_name(r, mwi_json_take(json, object, "kind"), true);
    if (step != NULL && r->keeps_output_kind && mwi_step_row(step) != r->recipe->output.step) {
        mwi_json_warn(json, object, "option-ignored",
                      "these options are for \"%s\", which this command does not do", step->name);
    } else if (step != NULL) {
        read_options(r, step, object);
    }
}

static mwi_json_value *take(const recipe_reader *r, const char *key, mwi_json_type type) {
    return mwi_json_expect(&r->file.json, mwi_json_take(&r->file.json, r->file.root, key), type);
}

/* Takes over `bytes`, which is NULL if the job has failed. */
static void read_recipe(recipe_reader *r, mwi_blob *bytes) {
    const mwi_json *json = &r->file.json;
    if (mwi_json_file_open(r->job, &r->file, bytes)) {
        read_options(r, &mwi_step_load.about, take(r, "input", MWI_JSON_OBJECT));
        mwi_json_value *steps = take(r, "steps", MWI_JSON_ARRAY);
        MWI_JSON_EACH (element, steps) {
            mwi_json_value *object = mwi_json_expect(json, element, MWI_JSON_OBJECT);
            const mw_step *step = read_name(r, mwi_json_require(json, object, "step"), false);
            if (step != NULL) {
                read_options(r, step, object);
            }
        }
        mwi_json_value *output = take(r, "output", MWI_JSON_OBJECT);
        if (output != NULL) {
            read_output(r, output);
        }
        mwi_json_refuse_unknown_keys(json, r->file.root, "version, input, steps and output");
    }
    mwi_json_file_close(&r->file);
}

bool mwi_recipe_add_file(mwi_job *job, mw_recipe *recipe, const char *path) {
    mwi_job reading = mwi_job_begin(job->ctx, path);
    recipe_reader r = {.job = &reading, .recipe = recipe, .path = path, .keeps_output_kind = true};
    read_recipe(&r, mwi_file_read_input(&reading, path, MWI_FILE_JSON));
    mwi_job_absorb(job, &reading);
    return mwi_ok(job);
}

mw_recipe *mw_recipe_load(mw_context *ctx, const char *path, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    recipe_reader r = {.job = &job, .recipe = mwi_recipe_create(&job), .path = path};
    read_recipe(&r, mwi_ok(&job) ? mwi_file_read_input(&job, path, MWI_FILE_JSON) : NULL);
    return mwi_recipe_finish(&job, r.recipe, err);
}

mw_recipe *mw_recipe_load_memory(mw_context *ctx, const void *data, size_t size, const char *name,
                                 mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, name != NULL ? name : "(memory)");
    recipe_reader r = {.job = &job, .recipe = mwi_recipe_create(&job)};
    read_recipe(&r, mwi_ok(&job) ? mwi_file_from_memory(&job, data, size) : NULL);
    return mwi_recipe_finish(&job, r.recipe, err);
}
