/* The steps on clips and skins. */
#include "pipeline/step.h"

#include <meshwright/animation.h>

static bool add_clips(mwi_step_call *call) {
    mw_scene *other = mwi_step_load_model(call, mwi_use_setting(call->use, "file"));
    const bool added = other != NULL && mw_scene_add_clips(call->scene, other, call->err) == MW_OK;
    mw_scene_free(other);
    return added;
}

const mwi_step mwi_step_add_clips = {
    .about = {"add-clips", MW_STEP_FLAG, .help = "add FILE's clips, matching bones by name"},
    .options = {(const mw_option[]){
        {"file", MW_VALUE_FILE, "FILE", .help = "a model with clips, in any format"},
        {0},
    }},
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
