#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "steps/files.h"
#include "steps/posing.h"

static const cli_option options[] = {
    {"scene", CLI_TEXT, "NAME|INDEX", "the scene to take (default: the file's own choice)"},
    {"weld", CLI_OPTIONAL_NUMBER, "[DISTANCE]",
     "also join points within this distance (default: 0)"},
    {"normal-dot", CLI_NUMBER, "D", "an edge is smooth where its normals' dot is above D (0.9995)"},
    {"face-dot", CLI_NUMBER, "D",
     "with no normals, sharp where its faces' dot is under D (0.99996)"},
    {0},
};

static mw_model *make_model(cli_run *run, const mw_scene *scene, const mw_pose *pose) {
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.weld_distance = cli_number(run, "weld", opts.weld_distance);
    opts.smooth_normal_dot = cli_number(run, "normal-dot", opts.smooth_normal_dot);
    opts.smooth_face_dot = cli_number(run, "face-dot", opts.smooth_face_dot);
    const char *stage = cli_text(run, "scene");
    if (stage != NULL) {
        opts.stage = cli_find_object(run, scene, MW_STAGES, "scene", stage);
    }
    return stage == NULL || opts.stage != MW_NONE ? mw_model_create(pose, &opts, &run->error)
                                                  : NULL;
}

static int model(cli_run *run) {
    const mw_model_format format = mw_model_format_from_path(run->output);
    if (format == MW_MODEL_UNKNOWN) {
        return cli_misuse(run, "%s: the name must end in .json or .obj", run->output);
    }
    if (cli_number(run, "weld", 0) < 0) {
        return cli_misuse(run, "--weld needs a distance from 0 up");
    }
    mw_scene *scene = cli_load(run);
    mw_pose *pose = cli_make_pose(run, scene);
    mw_model *welded = pose != NULL ? make_model(run, scene, pose) : NULL;
    mw_pose_free(pose);
    mw_scene_free(scene);

    const bool saved =
        welded != NULL && mw_model_save(welded, run->output, format, &run->error) == MW_OK;
    mw_model_free(welded);
    return saved ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_model = {
    .name = "model",
    .operands = "IN OUT.json|OUT.obj",
    .summary = "Write one pose as welded 64-bit surfaces and their placements, Z up.",
    .options = {cli_pose_options, options},
    .check = cli_check_pose,
    .run = model,
};
