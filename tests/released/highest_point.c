/* Prints how high a model's first surface reaches at a moment of its first clip. */
#include <meshwright/meshwright.h>

#include <stdio.h>
#include <stdlib.h>

static void print_height(const mw_model *model) {
    const mw_placement *placement = mw_model_placement(model, 0);
    const mw_definition *surface = mw_model_definition(model, placement->definition);
    const double *m = placement->matrix;
    double highest = -1e300;
    for (size_t i = 0; i < surface->point_count; i++) {
        const double *p = surface->points + 3 * i;
        const double z = m[2] * p[0] + m[6] * p[1] + m[10] * p[2] + m[14];
        highest = z > highest ? z : highest;
    }
    printf("%.3f m\n", highest);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: highest_point MODEL SECONDS\n", stderr);
        return 2;
    }
    mw_error err;
    mw_context *ctx = mw_context_create(NULL, &err);
    mw_scene *scene = ctx ? mw_scene_load(ctx, argv[1], NULL, &err) : NULL;
    mw_pose *pose = scene ? mw_pose_create(scene, &err) : NULL;
    const bool posed = pose && mw_pose_set_clip(pose, 0, strtod(argv[2], NULL), &err) == MW_OK;
    mw_model *model = posed ? mw_model_create(pose, NULL, &err) : NULL;

    const bool found = model && mw_model_placement_count(model) > 0;
    if (found) {
        print_height(model);
    } else {
        fprintf(stderr, "%s\n", model ? "the model has no surface" : err.message);
    }
    mw_model_free(model);
    mw_pose_free(pose);
    mw_scene_free(scene);
    mw_context_free(ctx);
    return found ? 0 : 1;
}
