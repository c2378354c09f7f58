#include "pipeline/step.h"

#include <meshwright/diff.h>

static bool check(mwi_step_call *call) {
    return mwi_given(call, "against") || mwi_step_refuse(call, "diff needs \"against\"");
}

static bool compare(mwi_step_call *call) {
    const mwi_setting *file = mwi_use_setting(call->use, "against");
    mw_diff_opts opts;
    mw_diff_opts_init(&opts, sizeof opts);
    opts.tolerance = mwi_given_tolerance(call, "tolerance", opts.tolerance);
    mw_scene *other = mwi_step_load_model(call, file);
    mw_diff *diff = other != NULL ? mw_scene_diff(call->scene, other, &opts, call->err) : NULL;
    mw_scene_free(other);
    if (diff == NULL) {
        return false;
    }
    mw_bytes text = {0};
    mw_diff_describe(diff, mwi_given(call, "json"), &text, call->err);
    mwi_text failure = mwi_text_begin(call->job);
    mwi_text_format(&failure, "differs from %.200s", file->text);
    mwi_step_write_verdict(call, text, diff->same ? NULL : mwi_text_string(&failure));
    mwi_text_free(&failure);
    mw_diff_free(diff);
    return mwi_ok(call->job);
}

const mwi_step mwi_step_diff = {
    .about = {"diff", MW_STEP_OUTPUT, .help = "say whether another model looks the same"},
    .options = {(const mw_option[]){
        {"against", MW_VALUE_FILE, "B", .help = "the other model, in place of the second operand"},
        {"tolerance", MW_VALUE_TEXT, "T", "how far apart the surfaces may be", .usual = "0.2%",
         .rule = mwi_needs_tolerance_or_zero},
        {"json", MW_VALUE_SWITCH, .help = "print JSON, for programs"},
        {0},
    }},
    .check = check,
    .run = compare,
};
