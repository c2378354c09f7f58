#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "steps/files.h"

static const cli_option options[] = {
    {"json", CLI_FLAG, NULL, "print JSON, for programs"},
    {"all", CLI_FLAG, NULL, "print long lists in full"},
    {0},
};

static int info(cli_run *run) {
    mw_describe_opts opts;
    mw_describe_opts_init(&opts, sizeof opts);
    opts.json = cli_find(run, "json") != NULL;
    opts.max_rows = cli_find(run, "all") != NULL ? 0 : opts.max_rows;

    mw_scene *scene = cli_load(run);
    mw_bytes text = {0};
    const bool described =
        scene != NULL && mw_scene_describe(scene, &text, &opts, &run->error) == MW_OK;
    if (described) {
        cli_clear_progress(run);
        fwrite(text.data, 1, text.size, stdout);
    }
    mw_bytes_free(run->ctx, &text);
    mw_scene_free(scene);
    return described ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_info = {
    .name = "info",
    .operands = "IN",
    .summary = "Show the tree, counts, bounds, materials, images, clips and where the bytes go.",
    .options = {options},
    .run = info,
};
