/* Converts a model to the format that the second name gives. */
#include <meshwright/meshwright.h>

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: convert IN OUT\n", stderr);
        return 2;
    }
    mw_error err;
    mw_context *ctx = mw_context_create(NULL, &err);
    mw_scene *scene = ctx ? mw_scene_load(ctx, argv[1], NULL, &err) : NULL;
    const bool saved = scene && mw_scene_save(scene, argv[2], NULL, &err) == MW_OK;
    if (!saved) {
        fprintf(stderr, "%s\n", err.message);
    }
    mw_scene_free(scene);
    mw_context_free(ctx);
    return saved ? 0 : 1;
}
