#include "pipeline/step.h"

#include <meshwright/info.h>

static bool describe(mwi_step_call *call) {
    mw_describe_opts opts;
    mw_describe_opts_init(&opts, sizeof opts);
    opts.json = mwi_given(call, "json");
    opts.max_rows = mwi_given(call, "all") ? 0 : opts.max_rows;
    mw_bytes text = {0};
    mw_scene_describe(call->scene, &text, &opts, call->err);
    return mwi_step_write_bytes(call, text);
}

const mwi_step mwi_step_info = {
    .about = {"info", MW_STEP_OUTPUT, .help = "describe the scene"},
    .options = {(const mw_option[]){
        {"json", MW_VALUE_SWITCH, .help = "print JSON, for programs"},
        {"all", MW_VALUE_SWITCH, .help = "print long lists in full"},
        {0},
    }},
    .run = describe,
};
