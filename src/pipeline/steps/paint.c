/* Repeating strokes of the weight brush, as the viewer records them. */
#include "base/json_file.h"
#include "pipeline/step.h"
#include "scene/scene.h"

#include <meshwright/painter.h>

static void paint_run(mwi_step_call *call, const mwi_json_file *file, mwi_json_value *run,
                      mw_painter *painter) {
    static const char *const modes[] = {"add", "subtract", "set", "smooth"};
    const mwi_json *json = &file->json;
    const char *bone = mwi_json_string(json, mwi_json_require(json, run, "bone"), file->arena);
    mw_dab dab = {.radius = mwi_json_double(json, mwi_json_require(json, run, "radius"), 0)};
    dab.strength = mwi_json_double(json, mwi_json_take(json, run, "strength"), 1);
    dab.value = mwi_json_double(json, mwi_json_take(json, run, "value"), 1);
    dab.mode = (mw_dab_mode)mwi_json_choice(json, mwi_json_take(json, run, "mode"), modes,
                                            MWI_COUNT(modes), MW_DAB_ADD);
    mwi_json_value *points =
        mwi_json_expect(json, mwi_json_require(json, run, "points"), MWI_JSON_ARRAY);
    mwi_json_refuse_unknown_keys(json, run, "bone, mode, radius, strength, value and points");
    if (!mwi_ok(json->job)) {
        return;
    }
    dab.bone = mwi_scene_look_up(json->job, call->scene, MW_NODES, "bone", bone);
    MWI_JSON_EACH (point, points) {
        if (mwi_json_doubles(json, point, dab.center, 3) && mwi_ok(json->job)) {
            mw_painter_paint(painter, &dab, 1, &json->job->error);
        }
    }
}

static void paint_file(mwi_step_call *call, const mwi_setting *stroke, mw_painter *painter) {
    mwi_job reading = mwi_job_begin(call->job->ctx, stroke->text);
    mwi_blob *bytes = stroke->file.data != NULL
                          ? mwi_file_from_memory(&reading, stroke->file.data, stroke->file.size)
                          : mwi_file_read_input(&reading, stroke->text, MWI_FILE_JSON);
    mwi_json_file file;
    if (mwi_json_file_open(&reading, &file, bytes)) {
        const mwi_json *json = &file.json;
        mwi_json_value *runs =
            mwi_json_expect(json, mwi_json_require(json, file.root, "dabs"), MWI_JSON_ARRAY);
        mwi_json_refuse_unknown_keys(json, file.root, "version and dabs");
        MWI_JSON_EACH (run, runs) {
            paint_run(call, &file, mwi_json_expect(json, run, MWI_JSON_OBJECT), painter);
        }
    }
    mwi_json_file_close(&file);
    mwi_job_absorb(call->job, &reading);
}

static bool paint(mwi_step_call *call) {
    mw_pose *pose = mwi_step_make_pose(call, (double)NAN);
    mw_painter *painter = pose != NULL ? mw_painter_create(call->scene, call->err) : NULL;
    if (painter != NULL) {
        mw_painter_set_pose(painter, pose);
        paint_file(call, mwi_use_setting(call->use, "stroke"), painter);
        mw_painter_set_pose(painter, NULL);
    }
    mw_pose_free(pose);
    if (mwi_ok(call->job)) {
        mw_painter_end_stroke(painter, call->scene, call->err);
    }
    mw_painter_free(painter);
    return mwi_ok(call->job);
}

static bool check(mwi_step_call *call) {
    return mwi_given(call, "stroke") || mwi_step_refuse(call, "paint needs \"stroke\"");
}

static const mw_option options[] = {
    {"stroke", MW_VALUE_FILE, "FILE.json", .help = "the dabs of the brush, on the posed surface"},
    {0},
};

const mwi_step mwi_step_paint = {
    .about = {"paint", MW_STEP_RECIPE, .help = "paint a stroke of skin weights"},
    .options = {options, mwi_pose_options},
    .check = check,
    .run = paint,
};
