/* The input is an environment, which then lights a ball. */
#include "../harness.h"

static void light_a_ball(mw_context *ctx, const mw_environment *environment) {
    mw_error err = {0};
    mw_scene *scene = mw_scene_create(ctx, &err);
    mw_mesh *ball = mw_mesh_create_sphere(ctx, 1, 6, 4, &err);
    mw_scene_add_mesh(scene, mw_scene_add_node(scene, MW_NONE, "ball", &err), ball, MW_NONE, &err);
    fuzz_require(&err, "a ball can be made");
    mw_pose *pose = fuzz_pose(scene);
    mw_render_opts opts;
    mw_render_opts_init(&opts, sizeof opts);
    opts.width = opts.height = 8;
    opts.environment = environment;
    mw_picture_free(mw_pose_render(pose, &opts, &err));
    fuzz_require(&err, "an environment that loads can light a picture");
    mw_pose_free(pose);
    mw_mesh_release(ball);
    mw_scene_free(scene);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_case run;
    fuzz_begin(&run, data, size, "light.hdr");
    mw_error err = {0};
    mw_environment *environment = mw_environment_load(run.ctx, "light.hdr", &err);
    if (fuzz_worked(&err)) {
        light_a_ball(run.ctx, environment);
    }
    mw_environment_free(environment);
    fuzz_end(&run);
    return 0;
}
