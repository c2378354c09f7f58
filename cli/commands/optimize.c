#include "commands/commands.h"

#include "arguments/arguments.h"
#include "folders/folders.h"
#include "run/messages.h"
#include "steps/compression.h"
#include "steps/files.h"

enum {
    WEB_TEXTURE_SIDE = 2048
};

static const cli_option options[] = {
    {"flatten", CLI_FLAG, NULL, "merge static parts, and turn repeats into GPU instances"},
    {"remove-attributes", CLI_TEXT, "unused", "drop UV and colour sets that no material reads"},
    {"textures", CLI_TEXT, "keep|webp|jpeg|png", "the format of images (default: keep)"},
    {"max-texture", CLI_POSITIVE, "PIXELS", "shrink images to this on their longest side"},
    {"texture-quality", CLI_POSITIVE, "N", "of WebP and JPEG, from 1 to 100 (default: 80)"},
    {"lods", CLI_TEXT, "LIST", "also write OUT_lod1 and so on, with 50%,10% or 5000 triangles"},
    {"preset", CLI_TEXT, "web", "WebP images of 2048 pixels at most, and only what three.js shows"},
    {0},
};

static int read_texture_options(cli_run *run, mw_optimize_opts *opts) {
    const cli_setting *preset = cli_find(run, "preset");
    const cli_setting *textures = cli_find(run, "textures");
    const int format = cli_choice(run, textures);
    if (format < 0 || cli_choice(run, preset) < 0) {
        return CLI_MISUSE;
    }
    if (preset != NULL) {
        opts->texture_format = MW_TEXTURES_WEBP;
        opts->max_texture = WEB_TEXTURE_SIDE;
    }
    if (textures != NULL) {
        opts->texture_format = (mw_texture_format)format;
    }
    opts->max_texture = (unsigned)cli_number(run, "max-texture", opts->max_texture);
    opts->texture_quality = (unsigned)cli_number(run, "texture-quality", opts->texture_quality);
    return opts->texture_quality <= 100
               ? CLI_SUCCESS
               : cli_misuse(run, "--texture-quality needs a whole number from 1 to 100");
}

static int read_options(cli_run *run, mw_optimize_opts *opts) {
    if (cli_read_compression(run, opts) != CLI_SUCCESS ||
        cli_choice(run, cli_find(run, "remove-attributes")) < 0) {
        return CLI_MISUSE;
    }
    opts->flatten = cli_find(run, "flatten") != NULL;
    if (cli_find(run, "max-influences") != NULL) {
        opts->influences = 0; /* loading has cut them, to the number that was asked for */
    }
    return read_texture_options(run, opts);
}

static int check(cli_run *run) {
    mw_optimize_opts opts;
    const bool sound = cli_check_gltf_output(run, "optimize") == CLI_SUCCESS &&
                       read_options(run, &opts) == CLI_SUCCESS;
    return sound ? cli_check_lods(run) : CLI_MISUSE;
}

static bool prepare(cli_run *run, mw_scene *scene) {
    if (cli_find(run, "preset") != NULL &&
        (mw_scene_remove_hidden(scene, &run->error) != MW_OK ||
         mw_scene_convert_specular_glossiness(scene, &run->error) != MW_OK)) {
        return false;
    }
    return cli_find(run, "remove-attributes") == NULL ||
           mw_scene_remove_attributes(scene, MW_UNUSED_ATTRIBUTES, &run->error) == MW_OK;
}

static int optimize(cli_run *run) {
    mw_optimize_opts opts;
    mw_scene *scene = read_options(run, &opts) == CLI_SUCCESS ? cli_load(run) : NULL;
    if (scene == NULL || !prepare(run, scene)) {
        mw_scene_free(scene);
        return CLI_FAILURE;
    }
    const int status = cli_lod_count(run) > 0 ? cli_compress_with_lods(run, scene, &opts)
                                              : cli_compress(run, scene, &opts, NULL);
    mw_scene_free(scene);
    return status;
}

const cli_command cli_optimize = {
    .name = "optimize",
    .operands = "IN OUT",
    .summary = "Write the smallest glTF that still looks the same.",
    .options = {cli_compression_options, options, cli_save_options, cli_folder_options},
    .takes_folders = true,
    .check = check,
    .run = optimize,
};
