/* The individual optimisation steps. */
#include "info/info.h"
#include "pipeline/recipe.h"
#include "pipeline/steps/recoding.h"

static bool remove_hidden(mwi_step_call *call) {
    return mw_scene_remove_hidden(call->scene, call->err) == MW_OK;
}

const mwi_step mwi_step_remove_hidden = {
    .about = {"remove-hidden", MW_STEP_FLAG, .help = "drop meshes and lights that are never shown"},
    .run = remove_hidden,
};

static bool prune(mwi_step_call *call) {
    const mw_prune_opts opts = {sizeof opts, mwi_given(call, "keep-unused-objects"),
                                mwi_given(call, "keep-unused-attributes")};
    return mw_scene_prune(call->scene, &opts, call->err) == MW_OK;
}

const mwi_step mwi_step_prune = {
    .about = {"prune", MW_STEP_FLAG, .help = "drop the objects and attributes that nothing uses"},
    .options = {(const mw_option[]){
        {"keep-unused-objects", MW_VALUE_SWITCH, .help = "in pruning, drop only attributes"},
        {"keep-unused-attributes", MW_VALUE_SWITCH, .help = "in pruning, drop only objects"},
        {0},
    }},
    .run = prune,
    .has_no_value = true,
};

static bool share(mwi_step_call *call) {
    const mw_share_opts opts = {sizeof opts, mwi_given(call, "keep-equal-objects")};
    return mw_scene_share(call->scene, &opts, call->err) == MW_OK;
}

const mwi_step mwi_step_share = {
    .about = {"share", MW_STEP_FLAG, .help = "store equal meshes, images and materials once"},
    .options = {(const mw_option[]){
        {"keep-equal-objects", MW_VALUE_SWITCH, .help = "in sharing, share only arrays"},
        {0},
    }},
    .run = share,
    .has_no_value = true,
};

static bool flatten(mwi_step_call *call) {
    const mw_flatten_opts opts = {sizeof opts, mwi_given(call, "no-instances"),
                                  mwi_given(call, "no-merging")};
    const mw_recipe *recipe = call->recipe;
    const bool is_last = call->use == &recipe->steps.items[recipe->steps.count - 1];
    return (is_last && call->run->result == NULL && mwi_output_flattens(recipe)) ||
           mw_scene_flatten(call->scene, &opts, call->err) == MW_OK;
}

const mwi_step mwi_step_flatten = {
    .about = {"flatten", MW_STEP_FLAG,
              .help = "merge static parts, and turn repeats into GPU instances"},
    .options = {(const mw_option[]){
        {"no-instances", MW_VALUE_SWITCH, .help = "in flattening, make no GPU instances"},
        {"no-merging", MW_VALUE_SWITCH, .help = "in flattening, merge no meshes"},
        {0},
    }},
    .run = flatten,
    .has_no_value = true,
};

static const char *needs_quality(const char *value) {
    return mwi_parse_number(value) <= 100 ? NULL : "a whole number from 1 to 100";
}

const mw_option mwi_texture_options[] = {
    {"textures", MW_VALUE_CHOICE, "keep|webp|jpeg|png|ktx2|etc1s|uastc",
     "the format of images; ktx2 chooses etc1s or uastc for each", .usual = "keep"},
    {"max-texture", MW_VALUE_COUNT, "PIXELS", "shrink images to this on their longest side",
     .unit = "pixels"},
    {"texture-quality", MW_VALUE_COUNT, "N", "of WebP, JPEG and KTX2, from 1 to 100", "80",
     .rule = needs_quality},
    {0},
};

void mwi_read_texture_options(const mwi_step_call *call, mw_recode_textures_opts *opts) {
    opts->texture_format =
        (mw_texture_format)mwi_given_choice(call, "textures", (int)opts->texture_format);
    opts->max_texture = (unsigned)mwi_given_number(call, "max-texture", opts->max_texture);
    opts->texture_quality =
        (unsigned)mwi_given_number(call, "texture-quality", opts->texture_quality);
}

bool mwi_recode_and_report(mwi_step_call *call, const mw_recode_textures_opts *opts) {
    const uint64_t before = mwi_info_texture_memory(call->job, call->scene);
    if (!mwi_ok(call->job) || mw_scene_recode_textures(call->scene, opts, call->err) != MW_OK) {
        return false;
    }
    const uint64_t after = mwi_info_texture_memory(call->job, call->scene);
    mwi_json_put_unsigned(&call->report->json, "texture_memory_before", before);
    mwi_json_put_unsigned(&call->report->json, "texture_memory_after", after);
    if (after != before) {
        mwi_report_say(call->report, "Textures take %s of GPU memory, and took %s.\n",
                       mw_quantity_of_bytes(after).text, mw_quantity_of_bytes(before).text);
    }
    return mwi_ok(call->job);
}

static bool recode_textures(mwi_step_call *call) {
    mw_recode_textures_opts opts;
    mw_recode_textures_opts_init(&opts, sizeof opts);
    mwi_read_texture_options(call, &opts);
    return mwi_recode_and_report(call, &opts);
}

const mwi_step mwi_step_recode_textures = {
    .about = {"recode-textures", MW_STEP_RECIPE, "resize and re-encode images", MWI_RECODING_KEYS},
    .options = {mwi_texture_options},
    .run = recode_textures,
};

static bool reduce_keys(mwi_step_call *call) {
    mw_reduce_keys_opts opts;
    mw_reduce_keys_opts_init(&opts, sizeof opts);
    opts.tolerance = mwi_given_tolerance(call, "tolerance", opts.tolerance);
    opts.refinement = mwi_given(call, "tolerance") ? MW_REFINE_NEVER : MW_REFINE_ALWAYS;
    return mw_scene_reduce_keys(call->scene, &opts, call->err) == MW_OK;
}

const mwi_step mwi_step_reduce_keys = {
    .about = {"reduce-keys", MW_STEP_FLAG,
              .help = "use fewer keys, moving no vertex by more than T (default: 0.1% or less)"},
    .options = {(const mw_option[]){
        {"tolerance", MW_VALUE_TEXT, "T", "how far a vertex may move in a clip", .unit = "m",
         .optional = true, .rule = mwi_needs_tolerance},
        {0},
    }},
    .run = reduce_keys,
    .on_clips = true,
};
