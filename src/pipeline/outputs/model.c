#include "pipeline/step.h"

#include <meshwright/model.h>

static const mw_option options[] = {
    {"scene", MW_VALUE_TEXT, "NAME|INDEX",
     .help = "the scene to take (default: the file's own choice)"},
    {"weld", MW_VALUE_NUMBER, "DISTANCE", "also join points within this distance", .usual = "0",
     .optional = true, .rule = mwi_needs_distance},
    {"normal-dot", MW_VALUE_NUMBER, "D", "an edge is smooth where its normals' dot is above D",
     .usual = "0.9995"},
    {"face-dot", MW_VALUE_NUMBER, "D", "with no normals, sharp where its faces' dot is under D",
     .usual = "0.99996"},
    {0},
};

static const char *ending(size_t index) {
    static const char *const endings[] = {"json", "obj"};
    return index < MWI_COUNT(endings) ? endings[index] : NULL;
}

static mw_model_format format_of(const mwi_step_call *call) {
    return call->run->output != NULL ? mw_model_format_from_path(call->run->output) : MW_MODEL_JSON;
}

static bool check(mwi_step_call *call) {
    return format_of(call) != MW_MODEL_UNKNOWN || mwi_step_refuse_ending(call);
}

static mw_model *make_model(mwi_step_call *call) {
    mw_pose *pose = mwi_step_make_pose(call, (double)NAN);
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.stage = mwi_given_object(call, "scene", MW_STAGES);
    opts.weld_distance = mwi_given_number(call, "weld", opts.weld_distance);
    opts.smooth_normal_dot = mwi_given_number(call, "normal-dot", opts.smooth_normal_dot);
    opts.smooth_face_dot = mwi_given_number(call, "face-dot", opts.smooth_face_dot);
    mw_model *model = mwi_ok(call->job) ? mw_model_create(pose, &opts, call->err) : NULL;
    mw_pose_free(pose);
    return model;
}

static bool write_model(mwi_step_call *call) {
    const mw_run_opts *run = call->run;
    mw_model *model = make_model(call);
    mwi_step_drop_scene(call);
    if (mwi_step_may_write(call) && run->output_bytes != NULL) {
        mw_model_save_memory(model, run->output_bytes, format_of(call), call->err);
    } else if (mwi_ok(call->job)) {
        mw_model_save(model, run->output, format_of(call), call->err);
    }
    mw_model_free(model);
    return mwi_ok(call->job);
}

const mwi_step mwi_step_model = {
    .about = {"model", MW_STEP_OUTPUT, .help = "write a pose as welded surfaces and placements"},
    .options = {mwi_pose_options, options},
    .check = check,
    .run = write_model,
    .ending = ending,
};
