/* The output that judges a model. The input adds what is wrong with the file as it loads it. */
#include "check/check.h"

#include "pipeline/step.h"

#include <stdio.h>

/* In bytes, or NAN. */
static double parse_size(const char *text) {
    static const double factors[] = {1, 1, 1e3, 1e6, 1e9, 0x1p10, 0x1p20, 0x1p30};
    double number = 0;
    const char *unit = mwi_parse_leading_number(text, &number);
    if (unit == NULL || number < 0) {
        return (double)NAN;
    }
    unit += strspn(unit, " ");
    const int found = mwi_find_choice(unit, strlen(unit), "|B|kB|MB|GB|KiB|MiB|GiB");
    return found >= 0 ? round(number * factors[found]) : (double)NAN;
}

static const char *needs_size(const char *value) {
    return isnan(parse_size(value)) ? "a size, such as 800kB, 5MB or 64MiB" : NULL;
}

static uint64_t given_budget(const mwi_step_call *call, const char *option) {
    const char *text = mwi_given_text(call, option);
    const double budget = text != NULL ? parse_size(text) : HUGE_VAL;
    return budget < 0x1p64 ? (uint64_t)budget : MW_NO_BUDGET;
}

static bool write_result(mwi_step_call *call, const mw_check *check) {
    mw_describe_opts opts;
    mw_describe_opts_init(&opts, sizeof opts);
    opts.json = mwi_given(call, "json");
    opts.max_rows = mwi_given(call, "all") ? 0 : opts.max_rows;
    mw_bytes text = {0};
    mw_check_describe(check, &text, &opts, call->err);
    char failure[80];
    snprintf(failure, sizeof failure, "the check failed, with %s", mwi_check_tally(check).text);
    return mwi_step_write_verdict(call, text, check->passed ? NULL : failure);
}

static bool judge(mwi_step_call *call) {
    mw_check_opts opts;
    mw_check_opts_init(&opts, sizeof opts);
    opts.max_triangles = given_budget(call, "max-triangles");
    opts.max_draw_calls = given_budget(call, "max-draw-calls");
    opts.max_bytes = given_budget(call, "max-bytes");
    opts.max_texture = given_budget(call, "max-texture");
    opts.max_texture_memory = given_budget(call, "max-texture-memory");
    opts.watertight = mwi_given(call, "watertight");
    if (call->checker == NULL) { /* the run was given a scene, and no file */
        call->checker = mwi_checker_create(call->job, call->scene->source_name);
    }
    return call->checker != NULL && mwi_check_finish(call->checker, call->scene, &opts) &&
           write_result(call, &call->checker->result);
}

const mwi_step mwi_step_check = {
    .about = {"check", MW_STEP_OUTPUT, .help = "check the file's rules and the budgets"},
    .options = {(const mw_option[]){
        {"max-triangles", MW_VALUE_COUNT, "N", .help = "fail if more triangles are drawn"},
        {"max-draw-calls", MW_VALUE_COUNT, "N", .help = "fail if drawing takes more calls"},
        {"max-bytes", MW_VALUE_TEXT, "SIZE",
         "fail if the model and its files are larger, such as 5MB", .rule = needs_size},
        {"max-texture", MW_VALUE_COUNT, "PIXELS", .help = "fail if a texture has a longer side"},
        {"max-texture-memory", MW_VALUE_TEXT, "SIZE",
         "fail if textures take more GPU memory, such as 64MiB", .rule = needs_size},
        {"watertight", MW_VALUE_SWITCH, .help = "fail on open, non-manifold or flipped edges"},
        {"json", MW_VALUE_SWITCH, .help = "print JSON, for programs"},
        {"all", MW_VALUE_SWITCH, .help = "print long lists in full"},
        {0},
    }},
    .run = judge,
};
