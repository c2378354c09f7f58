/* The mesh toolkit's steps that only read their options and call the toolkit. */
#include "pipeline/recipe.h"

static bool merge(mwi_step_call *call) {
    bool changed = false;
    mw_scene_merge(call->scene, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_merge = {
    .about = {"merge", MW_STEP_FLAG, "bake all that stands still into one mesh", "changed"},
    .run = merge,
};

static bool weld(mwi_step_call *call) {
    mw_weld_opts opts;
    mw_weld_opts_init(&opts, sizeof opts);
    opts.distance = mwi_given_number(call, "distance", opts.distance);
    opts.across_seams = mwi_given(call, "across-seams");
    bool changed = false;
    mw_scene_weld(call->scene, &opts, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_weld = {
    .about = {"weld", MW_STEP_FLAG, "join vertices, and drop empty triangles", "changed"},
    .options = {(const mw_option[]){
        {"distance", MW_VALUE_NUMBER, "DISTANCE", "how near they must be, in each mesh's own units",
         .usual = "0", .optional = true, .rule = mwi_needs_distance},
        {"across-seams", MW_VALUE_SWITCH,
         .help = "weld vertices even if their other values differ"},
        {0},
    }},
    .run = weld,
};

/* The flag --crease reaches every step that has the setting, so one that uses it is enough. */
static bool check_normals(mwi_step_call *call) {
    bool is_used = !mwi_given(call, "crease") || mwi_step_is_in_recipe(call, &mwi_step_simplify);
    for (size_t i = 0; !is_used && i < call->recipe->steps.count; i++) {
        const mwi_step_call other = {.use = &call->recipe->steps.items[i]};
        is_used = other.use->step == &mwi_step_normals &&
                  mwi_given_choice(&other, "mode", MW_NORMALS_MISSING) == MW_NORMALS_CREASE;
    }
    return is_used || mwi_step_refuse(call, "--crease goes with --normals crease or --simplify");
}

static bool compute_normals(mwi_step_call *call) {
    mw_normal_opts opts;
    mw_normal_opts_init(&opts, sizeof opts);
    opts.mode = (mw_normal_mode)mwi_given_choice(call, "mode", (int)opts.mode);
    opts.crease_degrees = mwi_given_number(call, "crease", opts.crease_degrees);
    bool changed = false;
    mw_scene_compute_normals(call->scene, &opts, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_normals = {
    .about = {"normals", MW_STEP_FLAG, "compute normals", "changed"},
    .options = {(const mw_option[]){
        {"mode", MW_VALUE_CHOICE, "missing|smooth|flat|crease", .help = "which normals to compute"},
        {"crease", MW_VALUE_AMOUNT, "DEGREES",
         "sharper folds stay sharp; also for --simplify, where it is 25", "30", .unit = "degrees"},
        {0},
    }},
    .check = check_normals,
    .run = compute_normals,
};

static const char *needs_uv_set(const char *value) {
    const double set = mwi_parse_number(value);
    return set >= 0 && set <= UINT16_MAX && set == floor(set) ? NULL : "the number of a UV set";
}

static bool compute_tangents(mwi_step_call *call) {
    mw_tangent_opts opts;
    mw_tangent_opts_init(&opts, sizeof opts);
    opts.method = (mw_tangent_method)mwi_given_choice(call, "tangent-method", (int)opts.method);
    opts.uv_set = (mw_index)mwi_given_number(call, "set", opts.uv_set);
    bool changed = false;
    mw_scene_compute_tangents(call->scene, &opts, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_tangents = {
    .about = {"tangents", MW_STEP_FLAG, "compute tangents from a UV set, or from the normal map's",
              "changed"},
    .options = {(const mw_option[]){
        {"set", MW_VALUE_NUMBER, "SET", "the UV set", .optional = true, .rule = needs_uv_set},
        {"tangent-method", MW_VALUE_CHOICE, "mikktspace|per-vertex", "how to compute tangents",
         .usual = "mikktspace"},
        {0},
    }},
    .run = compute_tangents,
};

static bool extract_edges(mwi_step_call *call) {
    mw_edge_opts opts;
    mw_edge_opts_init(&opts, sizeof opts);
    opts.crease_degrees = mwi_given_number(call, "degrees", opts.crease_degrees);
    bool changed = false;
    mw_scene_extract_edges(call->scene, &opts, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_edges = {
    .about = {"edges", MW_STEP_FLAG, "replace triangles with their borders and folds", "changed"},
    .options = {(const mw_option[]){
        {"degrees", MW_VALUE_NUMBER, "DEGREES", "the least fold that is kept", "30", "degrees",
         .optional = true},
        {0},
    }},
    .run = extract_edges,
};
