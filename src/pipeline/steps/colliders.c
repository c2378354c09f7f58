#include "physics/decompose/colliders.h"
#include "pipeline/step.h"

static bool add_colliders(mwi_step_call *call) {
    mw_colliders_opts opts;
    mw_colliders_opts_init(&opts, sizeof opts);
    opts.max_pieces = (unsigned)mwi_given_number(call, "count", 0);
    mwi_colliders_result result;
    if (mwi_scene_add_colliders(call->scene, &opts, &result, call->err) != MW_OK) {
        return false;
    }
    mwi_json_put_unsigned(&call->report->json, "pieces", result.pieces);
    mw_report_put_number(call->report, "colliders_error", result.error);
    if (result.pieces > 0) {
        mwi_report_say(call->report, "colliders: %zu for %zu %s, within %s%% of the diagonal\n",
                       result.pieces, result.meshes, result.meshes == 1 ? "mesh" : "meshes",
                       mwi_quantity_rounded(100 * result.error, 2).text);
    }
    return mwi_step_report_change(call, result.pieces > 0);
}

const mwi_step mwi_step_colliders = {
    .about = {"colliders", MW_STEP_FLAG,
              "add convex pieces that game engines take as collision shapes",
              "changed pieces colliders_error"},
    .options = {(const mw_option[]){
        {"count", MW_VALUE_COUNT, "COUNT", "the most for each mesh (default: as its shape needs)",
         .optional = true},
        {0},
    }},
    .run = add_colliders,
};
