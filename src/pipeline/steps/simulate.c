#include "pipeline/step.h"

#include <meshwright/simulate.h>

#include <inttypes.h>

static const mw_option options[] = {
    {"bodies", MW_VALUE_FILE, "FILE.json",
     .help = "the world and its bodies (default: each mesh is a body)"},
    {"ragdoll", MW_VALUE_SWITCH,
     .help = "let skinned characters go limp, from their motion at --from"},
    {"from", MW_VALUE_AMOUNT, "SECONDS", "where to start in the driving clip", "0", .unit = "s"},
    {"to", MW_VALUE_AMOUNT, "SECONDS",
     "where to stop (default: 5 s on, or the end of a clip that moves bodies)", .unit = "s"},
    {"fps", MW_VALUE_AMOUNT, "N", "frames a second", "60", .rule = mwi_needs_above_zero},
    {"substeps", MW_VALUE_COUNT, "N", .help = "of each frame (default: to suit the bodies)"},
    {"clip", MW_VALUE_TEXT, "NAME|INDEX",
     .help = "the clip that animated bodies follow (default: the first)"},
    {"until-settled", MW_VALUE_SWITCH, .help = "stop once all is still, within 60 s or by --to"},
    {"rest", MW_VALUE_SWITCH, .help = "write where everything ends, and no clip"},
    {"tolerance", MW_VALUE_TEXT, "T", "how far dropping keys may move a point; 0 keeps them all",
     .unit = "m", .rule = mwi_needs_tolerance_or_zero},
    {0},
};

static void report_result(mw_report *report, const mw_simulate_report *done) {
    const uint64_t *bodies = done->bodies;
    mwi_json_writer *json = &report->json;
    mwi_json_put_unsigned(json, "frames", done->frames);
    mwi_json_put_bool(json, "settled", done->settled);
    mw_report_put_number(report, "duration", done->duration);
    mwi_json_put_unsigned(json, "substeps", done->substeps);
    mwi_json_open_object(json, "bodies");
    mwi_json_put_unsigned(json, "dynamic", bodies[MW_BODY_DYNAMIC]);
    mwi_json_put_unsigned(json, "static", bodies[MW_BODY_STATIC]);
    mwi_json_put_unsigned(json, "animated", bodies[MW_BODY_ANIMATED]);
    mwi_json_close(json);
    mwi_json_put_unsigned(json, "joints", done->joints);
    mwi_json_put_unsigned(json, "broken_joints", done->broken_joints);
    mwi_json_put_unsigned(json, "ragdolls", done->ragdolls);
    mwi_json_put_unsigned(json, "keys", done->keys);
    mw_report_put_number(report, "ground_height", done->ground_height);

    mwi_report_say(report, "simulate: %" PRIu64 " %s, %s s, %s\n", done->frames,
                   done->frames == 1 ? "frame" : "frames",
                   mwi_quantity_rounded(done->duration, 6).text,
                   done->settled ? "settled" : "still moving");
    mwi_report_say(report,
                   "  bodies: %" PRIu64 " dynamic, %" PRIu64 " static, %" PRIu64 " animated\n",
                   bodies[MW_BODY_DYNAMIC], bodies[MW_BODY_STATIC], bodies[MW_BODY_ANIMATED]);
    if (done->joints > 0) {
        mwi_report_say(report, "  joints: %" PRIu64 ", of which %" PRIu64 " broke\n", done->joints,
                       done->broken_joints);
    }
    if (done->ragdolls > 0) {
        mwi_report_say(report, "  ragdolls: %" PRIu64 "\n", done->ragdolls);
    }
}

static mw_bodies *load_bodies(mwi_step_call *call, const mwi_setting *file) {
    if (file == NULL) {
        return NULL;
    }
    return file->file.data != NULL ? mw_bodies_load_memory(call->job->ctx, file->file.data,
                                                           file->file.size, file->text, call->err)
                                   : mw_bodies_load(call->job->ctx, file->text, call->err);
}

static bool simulate(mwi_step_call *call) {
    const mwi_setting *file = mwi_use_setting(call->use, "bodies");
    mw_bodies *bodies = load_bodies(call, file);
    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.bodies = bodies;
    opts.from = mwi_given_number(call, "from", opts.from);
    opts.to = mwi_given_number(call, "to", opts.to);
    opts.fps = mwi_given_number(call, "fps", opts.fps);
    opts.substeps = (unsigned)mwi_given_number(call, "substeps", opts.substeps);
    opts.clip = mwi_given_object(call, "clip", MW_CLIPS);
    opts.until_settled = mwi_given(call, "until-settled");
    opts.ragdoll = mwi_given(call, "ragdoll");
    opts.rest = mwi_given(call, "rest");
    opts.tolerance = mwi_given_tolerance(call, "tolerance", opts.tolerance);

    mw_simulate_report *done = NULL;
    if (mwi_ok(call->job) && mw_scene_simulate(call->scene, &opts, &done, call->err) == MW_OK) {
        report_result(call->report, done);
    }
    mw_simulate_report_free(done);
    mw_bodies_free(bodies);
    return mwi_ok(call->job);
}

const mwi_step mwi_step_simulate = {
    .about = {"simulate", MW_STEP_RECIPE, "bake rigid bodies into a clip",
              "frames settled duration substeps bodies joints broken_joints ragdolls keys "
              "ground_height"},
    .options = {options},
    .check = mwi_step_check_times,
    .run = simulate,
};
