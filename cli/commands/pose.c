#include "commands/commands.h"

#include "steps/files.h"
#include "steps/posing.h"

static int pose(cli_run *run) {
    if (cli_check_output(run) != CLI_SUCCESS) {
        return CLI_MISUSE;
    }
    mw_scene *scene = cli_load(run);
    mw_pose *chosen = cli_make_pose(run, scene);
    mw_scene *baked = chosen != NULL ? mw_pose_bake(chosen, &run->error) : NULL;
    mw_pose_free(chosen);
    mw_scene_free(scene);

    const int status = baked != NULL ? cli_save(run, baked) : CLI_FAILURE;
    mw_scene_free(baked);
    return status;
}

const cli_command cli_pose = {
    .name = "pose",
    .operands = "IN OUT",
    .summary = "Write one pose as a static scene, with no skins, clips or morph targets.",
    .options = {cli_pose_options, cli_save_options},
    .check = cli_check_pose,
    .run = pose,
};
