/* The inside of a recipe. */
#ifndef MWI_PIPELINE_RECIPE_H
#define MWI_PIPELINE_RECIPE_H

#include "base/suggestions.h"
#include "pipeline/step.h"

struct mw_recipe {
    mw_context *ctx;
    mwi_arena *arena;
    mwi_step_use input;
    MWI_LIST(mwi_step_use) steps;
    size_t done_count; /* the first steps, if an editor has run them already: later ones see them */
    mwi_step_use output; /* its step is NULL when the command writes nothing */
};

static inline const mwi_step *mwi_step_row(const mw_step *step) {
    return (const mwi_step *)step;
}

/* table.c */
const mw_flag *mwi_find_flag(const mw_flag *flags, size_t count, const char *name);

/* The option that takes the value of the step's flag, or NULL. */
const mw_option *mwi_step_flag_value(const mw_step *step);

/* recipe.c */
mw_recipe *mwi_recipe_create(mwi_job *job);

/* Ends a job that made a recipe, which is freed if the job failed. */
mw_recipe *mwi_recipe_finish(mwi_job *job, mw_recipe *recipe, mw_error *err);

/* The input, then the steps, then the output; NULL past the end. */
const mwi_step_use *mwi_recipe_use_at(const mw_recipe *recipe, size_t index);

/* Its place lasts until the next is added. */
mwi_step_use *mwi_recipe_add_use(mwi_job *job, mw_recipe *recipe, const mw_step *step);

/* Copies a value that has been checked. */
mwi_setting *mwi_recipe_add_setting(mwi_job *job, mw_recipe *recipe, mwi_step_use *use,
                                    const mw_option *option, const char *value);

/* The name of an option that the step cannot do without and has not been given, or NULL. */
const char *mwi_use_missing_option(const mwi_step_use *use);

/* These look for what was typed. With no match they give NULL, and what may have been meant. */
const mw_step *mwi_find_step(mwi_suggestion *name);
const mw_option *mwi_find_option(const mw_step *step, mwi_suggestion *name);

/* recipe_file.c: adds a file's steps and options. An output of another kind is left out. */
bool mwi_recipe_add_file(mwi_job *job, mw_recipe *recipe, const char *path);

/* outputs/save.c */
bool mwi_output_compresses(const mwi_step_use *output);

#endif
