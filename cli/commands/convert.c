#include "commands/commands.h"

#include "arguments/arguments.h"
#include "folders/folders.h"
#include "run/messages.h"
#include "steps/compression.h"
#include "steps/files.h"

static bool is_compressed(const cli_run *run, const mw_optimize_opts *opts) {
    return cli_find(run, "compress") != NULL && opts->compression != MW_COMPRESS_NONE;
}

static int check(cli_run *run) {
    const bool has_codec = cli_find(run, "compress") != NULL;
    for (const cli_option *option = cli_compression_options; option->name != NULL; option++) {
        if (!has_codec && cli_find(run, option->name) != NULL) {
            return cli_misuse(run, "--%s goes with --compress", option->name);
        }
    }
    mw_optimize_opts opts;
    if (cli_read_compression(run, &opts) != CLI_SUCCESS) {
        return CLI_MISUSE;
    }
    return is_compressed(run, &opts) ? cli_check_gltf_output(run, "--compress")
                                     : cli_check_output(run);
}

static int convert(cli_run *run) {
    mw_optimize_opts opts;
    mw_scene *scene = cli_read_compression(run, &opts) == CLI_SUCCESS ? cli_load(run) : NULL;
    if (scene == NULL) {
        return CLI_FAILURE;
    }
    opts.only_compress = true;
    const int status =
        is_compressed(run, &opts) ? cli_compress(run, scene, &opts, NULL) : cli_save(run, scene);
    mw_scene_free(scene);
    return status;
}

const cli_command cli_convert = {
    .name = "convert",
    .operands = "IN OUT",
    .summary = "Write a model in the format that OUT's name gives, losing nothing unless asked.",
    .options = {cli_compression_options, cli_save_options, cli_folder_options},
    .takes_folders = true,
    .check = check,
    .run = convert,
};
