/* The steps on clips and skins. */
#include "pipeline/step.h"
#include "scene/scene.h"

#include <meshwright/retarget.h>

static bool check_add_clips(mwi_step_call *call) {
    const char *saved = mwi_given_text(call, "save-bone-map");
    return mw_format_from_path(saved) == MW_FORMAT_UNKNOWN ||
           mwi_step_refuse(call, "--save-bone-map writes JSON, and \"%s\" is a model's name",
                           saved);
}

static mw_bone_map *load_bone_map(mwi_step_call *call, const mwi_setting *file) {
    mw_context *ctx = call->job->ctx;
    return file->file.data != NULL ? mw_bone_map_load_memory(ctx, file->file.data, file->file.size,
                                                             file->text, call->err)
                                   : mw_bone_map_load(ctx, file->text, call->err);
}

static void save_bone_map(mwi_step_call *call, const char *path, const mw_bone_map *map) {
    mwi_side_file *file = MWI_PUSH(call->job, &call->side_files);
    if (file != NULL) {
        file->path = path;
        mw_bone_map_save_memory(map, &file->bytes, call->err);
    }
}

static bool add_clips(mwi_step_call *call) {
    const mwi_setting *map_file = mwi_use_setting(call->use, "bone-map");
    const char *saved = mwi_given_text(call, "save-bone-map");
    mw_bone_map *map = map_file != NULL ? load_bone_map(call, map_file) : NULL;
    mw_scene *other =
        mwi_ok(call->job) ? mwi_step_load_model(call, mwi_use_setting(call->use, "file")) : NULL;
    mw_bone_map *used = NULL;
    if (other != NULL) {
        const mw_add_clips_opts opts = {sizeof opts, map};
        mw_scene_add_clips_with(call->scene, other, &opts, saved != NULL ? &used : NULL, call->err);
        /* A summary of sizes counts this file too. */
        call->scene->source_bytes += call->source_sizes != NULL ? other->source_bytes : 0;
    }
    if (used != NULL) {
        save_bone_map(call, saved, used);
    }
    mw_bone_map_free(used);
    mw_bone_map_free(map);
    mw_scene_free(other);
    return mwi_ok(call->job);
}

const mwi_step mwi_step_add_clips = {
    .about = {"add-clips", MW_STEP_FLAG, .help = "add FILE's clips, retargeted to this model"},
    .options = {(const mw_option[]){
        {"file", MW_VALUE_FILE, "FILE", .help = "a model with clips, in any format"},
        {"bone-map", MW_VALUE_FILE, "FILE.json",
         .help = "which of the clips' joints drives which of this model's"},
        {"save-bone-map", MW_VALUE_NEW_FILE, "FILE.json",
         .help = "also write the bone map that was used, to edit"},
        {0},
    }},
    .check = check_add_clips,
    .run = add_clips,
    .on_clips = true,
};

static bool limit_influences(mwi_step_call *call) {
    const unsigned count = (unsigned)mwi_given_number(call, "count", 0);
    return mw_scene_limit_influences(call->scene, count, call->err) == MW_OK;
}

const mwi_step mwi_step_max_influences = {
    .about = {"max-influences", MW_STEP_FLAG, .help = "keep each vertex's N strongest joints"},
    .options = {(const mw_option[]){
        {"count", MW_VALUE_COUNT, "N", .help = "how many joints a vertex keeps"},
        {0},
    }},
    .run = limit_influences,
};
