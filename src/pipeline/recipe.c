/* Building a recipe by calls, and reading it back. */
#include "pipeline/recipe.h"

#include "pipeline/paths.h"

mw_recipe *mwi_recipe_create(mwi_job *job) {
    mw_recipe *recipe = mwi_alloc(job, 1, sizeof *recipe);
    if (recipe != NULL) {
        *recipe = (mw_recipe){.ctx = job->ctx,
                              .arena = mwi_arena_create(job, NULL),
                              .input.step = &mwi_step_load,
                              .output.step = &mwi_step_save};
    }
    return recipe;
}

mw_recipe *mwi_recipe_finish(mwi_job *job, mw_recipe *recipe, mw_error *err) {
    if (mwi_job_end(job, err) != MW_OK) {
        mw_recipe_free(recipe);
        return NULL;
    }
    return recipe;
}

mw_recipe *mw_recipe_create(mw_context *ctx, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_recipe_finish(&job, mwi_recipe_create(&job), err);
}

void mw_recipe_free(mw_recipe *recipe) {
    if (recipe != NULL) {
        mwi_arena_release(recipe->arena);
        mwi_free(recipe->ctx, recipe->steps.items);
        mwi_free(recipe->ctx, recipe);
    }
}

const mwi_step_use *mwi_recipe_use_at(const mw_recipe *recipe, size_t index) {
    if (index <= recipe->steps.count) {
        return index == 0 ? &recipe->input : &recipe->steps.items[index - 1];
    }
    return index == recipe->steps.count + 1 && recipe->output.step != NULL ? &recipe->output : NULL;
}

mwi_step_use *mwi_recipe_add_use(mwi_job *job, mw_recipe *recipe, const mw_step *step) {
    mwi_step_use *use = step->role == MW_STEP_INPUT    ? &recipe->input
                        : step->role == MW_STEP_OUTPUT ? &recipe->output
                                                       : MWI_PUSH(job, &recipe->steps);
    if (use != NULL && use->step != mwi_step_row(step)) {
        *use = (mwi_step_use){.step = mwi_step_row(step)};
    }
    return use;
}

mwi_setting *mwi_recipe_add_setting(mwi_job *job, mw_recipe *recipe, mwi_step_use *use,
                                    const mw_option *option, const char *value) {
    value = mwi_arena_string(job, recipe->arena, value);
    mwi_setting *setting =
        mwi_ok(job) ? MWI_APPEND(job, recipe->arena, use->settings, use->setting_count) : NULL;
    if (setting != NULL) {
        *setting = (mwi_setting){.option = option, .text = value};
    }
    return setting;
}

const char *mwi_use_missing_option(const mwi_step_use *use) {
    const mw_step *step = &use->step->about;
    const mw_option *value = step->role == MW_STEP_FLAG ? mwi_step_flag_value(step) : NULL;
    const bool is_needed = value != NULL && !value->optional && value->usual == NULL;
    return is_needed && mwi_use_setting(use, value->name) == NULL ? value->name : NULL;
}

const mw_step *mwi_find_step(mwi_suggestion *name) {
    for (size_t i = 0; mw_step_at(i) != NULL; i++) {
        mwi_suggestion_consider(name, mw_step_at(i)->name);
    }
    return mw_step_find(name->typed);
}

const mw_option *mwi_find_option(const mw_step *step, mwi_suggestion *name) {
    const mw_option *option = NULL;
    for (size_t i = 0; (option = mw_step_option(step, i)) != NULL; i++) {
        if (strcmp(option->name, name->typed) == 0) {
            break;
        }
        mwi_suggestion_consider(name, option->name);
    }
    return option;
}

mw_status mw_recipe_add_step(mw_recipe *recipe, const char *step, mw_error *err) {
    mwi_job job = mwi_job_begin(recipe->ctx, NULL);
    mwi_suggestion name = {.typed = step};
    const mw_step *found = mwi_find_step(&name);
    if (found == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no step \"%.100s\"%s", step,
                      mwi_suggestion_remark(&name));
    } else {
        mwi_recipe_add_use(&job, recipe, found);
    }
    return mwi_job_end(&job, err);
}

static mwi_step_use *find_last_use(mwi_job *job, mw_recipe *recipe, const char *step) {
    const mwi_step_use *found = NULL;
    const mwi_step_use *use = NULL;
    for (size_t i = 0; (use = mwi_recipe_use_at(recipe, i)) != NULL; i++) {
        found = strcmp(use->step->about.name, step) == 0 ? use : found;
    }
    if (found == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the recipe has no step \"%.100s\": add it first",
                      step);
    }
    return (mwi_step_use *)found;
}

static bool set(mwi_job *job, mw_recipe *recipe, const char *step, const char *option,
                const char *value, mw_bytes file) {
    mwi_step_use *use = find_last_use(job, recipe, step);
    if (use == NULL) {
        return false;
    }
    mwi_suggestion name = {.typed = option};
    const mw_option *found = mwi_find_option(&use->step->about, &name);
    mwi_value_fault fault = {"takes no file"};
    if (found == NULL) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s has no option \"%.100s\"%s", step, option,
                        mwi_suggestion_remark(&name));
    }
    if ((file.data != NULL && mwi_value_path(found, value).option->type != MW_VALUE_FILE) ||
        !mwi_value_is_sound(found, value, &fault)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s: %s %s", step, option, fault.text);
    }
    mwi_setting *setting = mwi_recipe_add_setting(job, recipe, use, found, value);
    if (setting != NULL) {
        setting->file = file;
    }
    return setting != NULL;
}

mw_status mw_recipe_set(mw_recipe *recipe, const char *step, const char *option, const char *value,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(recipe->ctx, NULL);
    set(&job, recipe, step, option, value, (mw_bytes){0});
    return mwi_job_end(&job, err);
}

mw_status mw_recipe_set_file(mw_recipe *recipe, const char *step, const char *option,
                             const char *name, const void *data, size_t size, mw_error *err) {
    mwi_job job = mwi_job_begin(recipe->ctx, NULL);
    const char *copy = mwi_arena_text(&job, recipe->arena, size > 0 ? data : "", size);
    if (copy != NULL) {
        set(&job, recipe, step, option, name, (mw_bytes){(void *)copy, size});
    }
    return mwi_job_end(&job, err);
}

bool mw_recipe_has_option(const mw_recipe *recipe, const char *option) {
    bool found = false;
    for (size_t i = 0; mwi_recipe_use_at(recipe, i) != NULL; i++) {
        found |= mwi_use_setting(mwi_recipe_use_at(recipe, i), option) != NULL;
    }
    return found;
}

const char *mw_recipe_file(const mw_recipe *recipe, size_t index, const mw_option **option) {
    const mwi_step_use *use = NULL;
    for (size_t i = 0; (use = mwi_recipe_use_at(recipe, i)) != NULL; i++) {
        for (size_t k = 0; k < use->setting_count; k++) {
            const mwi_setting *setting = &use->settings[k];
            const mwi_path_value file = mwi_value_path(setting->option, setting->text);
            const mw_value_type type = file.option->type;
            if ((type == MW_VALUE_FILE || type == MW_VALUE_NEW_FILE) &&
                setting->file.data == NULL && index-- == 0) {
                *option = file.option;
                return file.path;
            }
        }
    }
    return NULL;
}
