#include "cli.h"

static int convert(cli_run *run) {
    if (cli_check_output(run) != CLI_SUCCESS) {
        return CLI_MISUSE;
    }
    mw_scene *scene = cli_load(run);
    const int status = scene != NULL ? cli_save(run, scene) : CLI_FAILURE;
    mw_scene_free(scene);
    return status;
}

const cli_command cli_convert = {
    .name = "convert",
    .operands = "IN OUT",
    .summary = "Write a model in the format that OUT's name gives, losing nothing.",
    .options = {cli_save_options},
    .run = convert,
};
