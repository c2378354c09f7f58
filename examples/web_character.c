/* Rigs a model, gives it clips, halves its triangles and compresses it, as one recipe.
 * web_character.json is the same recipe as a file. */
#include <meshwright/meshwright.h>

#include <stdio.h>

static bool add_step(mw_recipe *recipe, const char *step, const char *option, const char *value,
                     mw_error *err) {
    return mw_recipe_add_step(recipe, step, err) == MW_OK &&
           mw_recipe_set(recipe, step, option, value, err) == MW_OK;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("Usage: web_character IN SKELETON CLIPS OUT.glb\n", stderr);
        return 2;
    }
    mw_error err;
    mw_context *ctx = mw_context_create(NULL, &err);
    mw_recipe *recipe = ctx ? mw_recipe_create(ctx, &err) : NULL;

    mw_run_opts opts;
    mw_run_opts_init(&opts, sizeof opts);
    opts.input = argv[1];
    opts.output = argv[4];
    opts.report = recipe ? mw_report_create(ctx, &err) : NULL;

    const bool done = opts.report && add_step(recipe, "rig", "skeleton", argv[2], &err) &&
                      add_step(recipe, "add-clips", "file", argv[3], &err) &&
                      add_step(recipe, "simplify", "triangles", "50%", &err) &&
                      add_step(recipe, "save", "compress", "meshopt", &err) &&
                      mw_recipe_run(recipe, &opts, &err) == MW_OK;
    if (done) {
        fputs(mw_report_summary(opts.report), stdout);
    } else {
        fprintf(stderr, "%s\n", err.message);
    }
    mw_report_free(opts.report);
    mw_recipe_free(recipe);
    mw_context_free(ctx);
    return done ? 0 : 1;
}
