/* Prints the step table as JSON, for bindings/generator. */
#include "base/json_writer.h"
#include "pipeline/recipe.h"

#include <stdio.h>

static void put_option(mwi_json_writer *json, const mw_option *option) {
    static const char *const types[] = {"switch",  "number", "amount", "count",    "choice",
                                        "choices", "text",   "file",   "new-file", "folder"};
    _Static_assert(MWI_COUNT(types) == MW_VALUE_FOLDER + 1, "a name for each type");
    mwi_json_open_object(json, NULL);
    mwi_json_put_string(json, "name", option->name);
    mwi_json_put_string(json, "type", types[option->type]);
    mwi_json_put_string(json, "form", option->form);
    mwi_json_put_string(json, "help", option->help);
    mwi_json_put_string(json, "default", option->usual);
    mwi_json_put_string(json, "unit", option->unit);
    if (option->optional) {
        mwi_json_put_bool(json, "optional", true);
    }
    if (option->repeats) {
        mwi_json_put_bool(json, "repeats", true);
    }
    mwi_json_close(json);
}

static void put_list(mwi_json_writer *json, const char *key, const mw_option *list) {
    mwi_json_maybe_array(json, key);
    for (; list != NULL && list->name != NULL; list++) {
        put_option(json, list);
    }
    mwi_json_close(json);
}

static void put_step(mwi_json_writer *json, const mw_step *step) {
    static const char *const roles[] = {"input", "flag", "recipe", "output"};
    const mw_option *value = step->role == MW_STEP_FLAG ? mwi_step_flag_value(step) : NULL;
    mwi_json_open_object(json, NULL);
    mwi_json_put_string(json, "name", step->name);
    mwi_json_put_string(json, "role", roles[step->role]);
    mwi_json_put_string(json, "help", step->help);
    mwi_json_put_string(json, "report", step->report);
    mwi_json_put_string(json, "value", value != NULL ? value->name : NULL);
    mwi_json_maybe_array(json, "endings");
    for (size_t i = 0; mw_step_ending(step, i) != NULL; i++) {
        mwi_json_put_string(json, NULL, mw_step_ending(step, i));
    }
    mwi_json_close(json);
    put_list(json, "parts", mwi_step_row(step)->parts);
    put_list(json, "keys", mwi_step_row(step)->keys);
    mwi_json_maybe_array(json, "options");
    for (size_t i = 0; mw_step_option(step, i) != NULL; i++) {
        put_option(json, mw_step_option(step, i));
    }
    mwi_json_close_many(json, 2);
}

int main(void) {
    mw_context *ctx = mw_context_create(NULL, NULL);
    if (ctx == NULL) {
        return 1;
    }
    mwi_job job = mwi_job_begin(ctx, NULL);
    mwi_json_writer json;
    mwi_json_writer_init(&json, &job, false);
    mwi_json_open_array(&json, NULL);
    for (size_t i = 0; mw_step_at(i) != NULL; i++) {
        put_step(&json, mw_step_at(i));
    }
    mwi_json_close(&json);
    const bool printed = puts(mwi_text_string(&json.text)) >= 0 && mwi_ok(&job);
    mwi_json_writer_free(&json);
    mw_context_free(ctx);
    return !printed;
}
