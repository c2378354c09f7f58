/* A recipe: how to load a model, the steps to run on it, and what to write. steps.h lists the steps
 * and their options, and docs/recipes.md has the file form. */
#ifndef MESHWRIGHT_RECIPE_H
#define MESHWRIGHT_RECIPE_H

#include "report.h"
#include "scene.h"
#include "steps.h"

typedef struct mw_recipe mw_recipe;

/* With no steps, and the output "save". */
MW_API mw_recipe *mw_recipe_create(mw_context *ctx, mw_error *err);
MW_API void mw_recipe_free(mw_recipe *recipe);

/* Files that a recipe file names are found from its own folder. `name` is for messages, and may be
 * NULL. */
MW_API mw_recipe *mw_recipe_load(mw_context *ctx, const char *path, mw_error *err);
MW_API mw_recipe *mw_recipe_load_memory(mw_context *ctx, const void *data, size_t size,
                                        const char *name, mw_error *err);

/* Fixed. A flag without its dashes, and its value or NULL. */
typedef struct mw_argument {
    const char *name;
    const char *value;
} mw_argument;

/* What a command does when it is given these flags. */
MW_API mw_recipe *mw_recipe_from_command(mw_context *ctx, const mw_command *command,
                                         const mw_argument *arguments, size_t count, mw_error *err);

/* Adds a step at the end. An output replaces the one before. */
MW_API mw_status mw_recipe_add_step(mw_recipe *recipe, const char *step, mw_error *err);

/* Sets an option of the last step of this name, which may be "load" or the output. The value is
 * copied. A switch takes NULL. */
MW_API mw_status mw_recipe_set(mw_recipe *recipe, const char *step, const char *option,
                               const char *value, mw_error *err);

/* Gives an MW_VALUE_FILE option the file's bytes, which are copied. `name` is for messages. */
MW_API mw_status mw_recipe_set_file(mw_recipe *recipe, const char *step, const char *option,
                                    const char *name, const void *data, size_t size, mw_error *err);

/* Whether the options go together, and suit an output of this name, which may be NULL. Running
 * checks this too. */
MW_API mw_status mw_recipe_check(const mw_recipe *recipe, const char *output, mw_error *err);

/* Whether any of its steps, its input or its output has been given this option. */
MW_API bool mw_recipe_has_option(const mw_recipe *recipe, const char *option);

/* The files that its options name, or NULL past the end. `option` is set to whose each is. */
MW_API const char *mw_recipe_file(const mw_recipe *recipe, size_t index, const mw_option **option);

/* How many levels of detail it writes besides the output, and their paths. Level 0 is the output
 * itself. As snprintf does, the second returns the length that the path needs. */
MW_API size_t mw_recipe_level_count(const mw_recipe *recipe);
MW_API size_t mw_level_path(const char *output, size_t level, char *path, size_t size);

/* A hash of a path without its extension, which ignores letter case and Unicode normalisation.
 * Outputs with equal keys and extensions would be one file on Windows or macOS. */
MW_API uint64_t mw_path_stem_key(const char *path);

typedef struct mw_run_opts {
    size_t size;

    /* Where the scene comes from: a copy of `scene`; or else `input_bytes`, which messages call
     * `input`, and whose references start from `input_folder`; or else the file `input`. */
    const mw_scene *scene;
    mw_bytes input_bytes;
    const char *input;
    const char *input_folder; /* default NULL: the bytes can refer to no file */

    bool map_files;           /* as in mw_load_opts */
    const char *extra_folder; /* as in mw_load_opts */

    /* Where the result goes: the file `output`; or `output_bytes`, for the caller to free, in the
     * format of `output`'s ending or else the usual one. MW_ERROR_FAILED is the one failure
     * that still gives a result. */
    const char *output;
    mw_bytes *output_bytes;

    /* If not NULL, it is given the scene after the steps, to free, and nothing is written. */
    mw_scene **result;

    mw_report *report;   /* is added to; NULL, the default, also saves measuring errors */
    bool skip_measuring; /* as in mw_optimize_opts */

    /* Asked when all has been read and nothing written. It may fail the run, by filling `err`. */
    mw_status (*before_writing)(void *user, mw_error *err);
    void *user;
} mw_run_opts;

MW_API void mw_run_opts_init(mw_run_opts *opts, size_t size);
MW_API mw_status mw_recipe_run(const mw_recipe *recipe, const mw_run_opts *opts, mw_error *err);

/* Runs the steps alone on a scene of the recipe's context. `report` may be NULL. */
MW_API mw_status mw_recipe_apply(const mw_recipe *recipe, mw_scene *scene, mw_report *report,
                                 mw_error *err);

#endif
