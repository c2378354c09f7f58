/* The parts of optimising, each by itself. */
#include "pipeline/step.h"

static bool remove_attributes(mwi_step_call *call) {
    return mw_scene_remove_attributes(call->scene, mwi_given_choices(call, "attributes"),
                                      call->err) == MW_OK;
}

const mwi_step mwi_step_remove_attributes = {
    .about = {"remove-attributes", MW_STEP_FLAG,
              .help = "drop UV and colour sets that no material reads"},
    .options = {(const mw_option[]){
        {"attributes", MW_VALUE_CHOICES, "unused", .help = "which attributes go"},
        {0},
    }},
    .run = remove_attributes,
};

static bool remove_hidden(mwi_step_call *call) {
    return mw_scene_remove_hidden(call->scene, call->err) == MW_OK;
}

const mwi_step mwi_step_remove_hidden = {
    .about = {"remove-hidden", MW_STEP_FLAG, .help = "drop meshes and lights that are never shown"},
    .run = remove_hidden,
};

static bool flatten(mwi_step_call *call) {
    return mw_scene_flatten(call->scene, call->err) == MW_OK;
}

const mwi_step mwi_step_flatten = {
    .about = {"flatten", MW_STEP_FLAG,
              .help = "merge static parts, and turn repeats into GPU instances"},
    .run = flatten,
};
