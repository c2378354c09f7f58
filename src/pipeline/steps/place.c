/* The steps that centre, ground and size a model. */
#include "pipeline/recipe.h"

#include <meshwright/place.h>

static bool center(mwi_step_call *call) {
    bool changed = false;
    mw_scene_center(call->scene, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_center = {
    .about = {"center", MW_STEP_FLAG, "centre the model over the origin, in x and z", "changed"},
    .run = center,
};

static bool ground(mwi_step_call *call) {
    bool changed = false;
    mw_scene_ground(call->scene, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_ground = {
    .about = {"ground", MW_STEP_FLAG, "stand the model on y = 0", "changed"},
    .run = ground,
};

static const char *needs_height(const char *value) {
    return mwi_parse_length(value) > 0
               ? NULL
               : "a length above 0, in metres or with m, cm, mm, in or ft, such as 1.8 or 180cm";
}

static bool set_height(mwi_step_call *call) {
    const double metres = mwi_parse_length(mwi_given_text(call, "length"));
    bool changed = false;
    mw_scene_set_height(call->scene, metres, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_height = {
    .about = {"height", MW_STEP_FLAG, "scale the model to this height, such as 1.8, 30mm or 6ft",
              "changed"},
    .options = {(const mw_option[]){
        {"length", MW_VALUE_TEXT, "LENGTH", "the height", .unit = "m", .rule = needs_height},
        {0},
    }},
    .run = set_height,
};
