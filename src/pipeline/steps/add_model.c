#include "pipeline/step.h"

#include <meshwright/add_model.h>

static bool add_model(mwi_step_call *call) {
    mw_scene *other = mwi_step_load_model(call, mwi_use_setting(call->use, "file"));
    const bool added = other != NULL && mw_scene_add_model(call->scene, other, call->err) == MW_OK;
    mw_scene_free(other);
    return added;
}

const mwi_step mwi_step_add_model = {
    .about = {"add-model", MW_STEP_FLAG, .help = "add FILE's scene, with all that is in it"},
    .options = {(const mw_option[]){
        {"file", MW_VALUE_FILE, "FILE", .help = "a model in any format"},
        {0},
    }},
    .run = add_model,
};
