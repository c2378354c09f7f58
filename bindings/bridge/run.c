/* Loading, steps and outputs: each is a recipe of one row. */
#include "base/path.h"
#include "options.h"
#include "pipeline/recipe.h"

typedef struct run {
    mwb_call *call;
    mw_context *ctx;
    mwb_options options;
    mw_recipe *recipe;
    mw_run_opts opts;
} run;

/* end_run must follow, even if this fails. */
static bool begin_run(run *r, mwb_call *call, mwb_scene *scene, const char *subject,
                      const char *options) {
    *r = (run){.call = call, .options.call = call};
    if (!mwb_enter(call, scene) || !mwb_options_parse(&r->options, call, subject, options)) {
        return false;
    }
    r->ctx = &scene->context->ctx;
    r->recipe = mw_recipe_create(r->ctx, &call->job.error);
    mw_run_opts_init(&r->opts, sizeof r->opts);
    r->opts.scene = scene->scene;
    r->opts.report = call->report;
    r->opts.skip_measuring = true;
    return r->recipe != NULL;
}

static void end_run(run *r) {
    mw_recipe_free(r->recipe);
    mwb_options_free(&r->options);
}

static const mwi_step *find_step(mwb_call *call, const char *name, bool is_output) {
    mwi_suggestion typed = {.typed = name};
    const mw_step *step = mwi_find_step(&typed);
    if (step == NULL || step->role == MW_STEP_INPUT ||
        (step->role == MW_STEP_OUTPUT) != is_output) {
        mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "there is no %s \"%.100s\"%s",
                      is_output ? "output" : "step", name,
                      step == NULL ? mwi_suggestion_remark(&typed) : "");
        return NULL;
    }
    return mwi_step_row(step);
}

static bool names_new_file(const mw_recipe *recipe) {
    const mw_option *option = NULL;
    for (size_t i = 0; mw_recipe_file(recipe, i, &option) != NULL; i++) {
        if (option->type == MW_VALUE_NEW_FILE) {
            return true;
        }
    }
    return false;
}

/* Named files are all that a model can reach, and the whole set is searched for its images. */
static void read_from_memory(run *r) {
    mwb_call *call = r->call;
    r->ctx->opts.files = mwi_memory_files_callbacks(&call->inputs, true);
    if (names_new_file(r->recipe)) {
        r->ctx->opts.files.write = NULL;
    }
    if (mwi_ok(&call->job) && call->inputs.list.count > 1 &&
        !mw_recipe_has_option(r->recipe, "root")) {
        mw_recipe_set(r->recipe, "load", "root", ".", &call->job.error);
    }
}

static bool add_step(run *r, const mwi_step *step) {
    if (step != NULL && mwb_add_step(&r->options, r->recipe, step)) {
        read_from_memory(r);
    }
    return step != NULL && mwb_refuse_the_rest(&r->options, step);
}

/* Loading. */

/* Archives made on macOS have a "._" file of metadata for each real one. */
static bool is_model(const run *r, const char *name, bool by_content) {
    const mw_format format =
        by_content ? mw_format_of_file(r->ctx, name) : mw_format_from_path(name);
    return format != MW_FORMAT_UNKNOWN && !mwi_starts_with(mwi_path_name(name), "._");
}

static const char *only_model(const run *r, bool by_content) {
    mwb_call *call = r->call;
    const char *found = NULL;
    for (size_t i = 0; i < call->inputs.list.count; i++) {
        const char *name = call->inputs.list.items[i].name;
        if (!is_model(r, name, by_content)) {
            continue;
        }
        if (found != NULL) {
            mwi_set_error(&call->job, MW_ERROR_ARGUMENT,
                          "\"%.150s\" and \"%.150s\" are both models: name the one to load", found,
                          name);
        }
        found = name;
    }
    return found;
}

static const char *choose_input(const run *r, const char *path) {
    mwb_call *call = r->call;
    const size_t count = call->inputs.list.count;
    if (path != NULL) {
        const mwi_memory_file *file = mwi_memory_files_find(&call->inputs, path);
        return file != NULL ? file->name : path;
    }
    const char *found = count == 1 ? call->inputs.list.items[0].name : only_model(r, false);
    found = found != NULL ? found : only_model(r, true);
    if (found == NULL) {
        mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "none of the %zu files is a model", count);
    }
    return found;
}

static bool add_input(run *r, const char *path) {
    r->ctx->opts.strict = mwb_take_switch(&r->options, "strict", false);
    r->opts.map_files = mwb_take_switch(&r->options, "map-files", false);
    if (mwb_add_step(&r->options, r->recipe, &mwi_step_load)) {
        read_from_memory(r);
    }
    r->opts.input = choose_input(r, path);
    return mwi_ok(&r->call->job);
}

mwb_scene *mwb_load(mwb_call *call, const char *path, const char *options) {
    mwb_scene *scene = mwb_scene_create(call, NULL);
    run r;
    if (begin_run(&r, call, scene, "load", options) && add_input(&r, path) &&
        mwb_refuse_the_rest(&r.options, &mwi_step_load)) {
        r.opts.result = &scene->scene;
        mw_recipe_run(r.recipe, &r.opts, &call->job.error);
    }
    end_run(&r);
    return mwb_leave_new(call, scene);
}

int mwb_step(mwb_call *call, mwb_scene *scene, const char *step, const char *options) {
    run r;
    if (begin_run(&r, call, scene, step, options) && add_step(&r, find_step(call, step, false))) {
        for (size_t i = 0; i < r.recipe->steps.count; i++) {
            r.recipe->steps.items[i].is_command = true; /* so its keys are the report's own */
        }
        mw_recipe_apply(r.recipe, scene->scene, call->report, &call->job.error);
    }
    end_run(&r);
    return mwb_leave(call);
}

/* Outputs. */

static void describe(run *r, const mwi_step *output) {
    mwb_call *call = r->call;
    mw_error *err = &call->job.error;
    const bool as_json = mwb_take_switch(&r->options, "json", true) &&
                         mwi_find_option(&output->about, &(mwi_suggestion){.typed = "json"});
    if (!add_step(r, output) ||
        (as_json && mw_recipe_set(r->recipe, output->about.name, "json", NULL, err) != MW_OK)) {
        return;
    }
    mw_bytes text = {0};
    r->opts.output_bytes = &text;
    if (mw_recipe_run(r->recipe, &r->opts, err) == MW_ERROR_FAILED) {
        *err = (mw_error){0};
    }
    if (mwi_ok(&call->job) && as_json) {
        mwi_text_add(&call->result.text, text.data, text.size);
    } else if (mwi_ok(&call->job)) {
        mwi_json_put_string(&call->result, NULL,
                            mwi_arena_text(&call->job, call->arena, text.data, text.size));
    }
    r->opts.output_bytes = NULL;
    mw_bytes_free(r->ctx, &text);
}

static const char *name_in_memory(mwb_call *call, const char *name, const char *format) {
    mwi_text whole = mwi_text_begin(&call->job);
    mwi_text_put(&whole, name != NULL ? name : "model");
    if (name == NULL || mwi_path_ending(name)[0] == '\0') {
        mwi_text_format(&whole, ".%s", format);
    }
    const char *kept = mwi_arena_string(&call->job, call->arena, mwi_text_string(&whole));
    mwi_text_free(&whole);
    return kept;
}

static bool choose_target(run *r, const mwi_step *output, const char *path) {
    mwi_job *job = &r->call->job;
    const char *format = mwb_take_text(&r->options, "format");
    const char *name = mwb_take_text(&r->options, "name");
    if (path != NULL && name != NULL) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s: give a path or a name, not both",
                        output->about.name);
    }
    r->opts.output =
        path != NULL ? path
                     : name_in_memory(r->call, name, format != NULL ? format : output->ending(0));
    return mwi_ok(job) &&
           (format == NULL || mwi_path_has_ending(r->opts.output, format) ||
            mwi_fail(job, MW_ERROR_ARGUMENT, "%.200s: the name does not end in .%.20s, its format",
                     r->opts.output, format));
}

/* Side files are written before the file that refers to them. */
static void put_main_file_first(mwi_memory_files *files, const char *name) {
    const mwi_memory_file *found = mwi_memory_files_find(files, name);
    if (found != NULL) {
        const mwi_memory_file first = *found;
        mwi_memory_file *items = files->list.items;
        memmove(items + 1, items, (size_t)(found - items) * sizeof *items);
        items[0] = first;
    }
}

static void write_files(run *r, const mwi_step *output, const char *path) {
    mwb_call *call = r->call;
    if (!choose_target(r, output, path) || !add_step(r, output)) {
        return;
    }
    r->ctx->opts.files =
        path == NULL ? mwi_memory_files_callbacks(&call->outputs, false) : (mw_files){0};

    /* The files in memory fail the call's own job if they run out of it, and that is the cause. */
    mw_error error;
    if (mw_recipe_run(r->recipe, &r->opts, &error) == MW_OK) {
        put_main_file_first(&call->outputs, r->opts.output);
    } else if (mwi_ok(&call->job)) {
        call->job.error = error;
    }
}

int mwb_output(mwb_call *call, mwb_scene *scene, const char *output, const char *options,
               const char *path) {
    run r;
    const mwi_step *row =
        begin_run(&r, call, scene, output, options) ? find_step(call, output, true) : NULL;
    if (row != NULL && row->ending != NULL) {
        write_files(&r, row, path);
    } else if (row != NULL && path == NULL) {
        describe(&r, row);
    } else if (row != NULL) {
        mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "%s writes no file", output);
    }
    end_run(&r);
    return mwb_leave(call);
}

int mwb_check_file(mwb_call *call, const char *path, const char *options) {
    mwb_scene *empty = mwb_scene_create(call, NULL);
    run r;
    if (begin_run(&r, call, empty, "check", options) && add_input(&r, path)) {
        describe(&r, &mwi_step_check);
    }
    end_run(&r);
    const bool ok = mwb_leave(call);
    mwb_scene_free(empty);
    return ok;
}
