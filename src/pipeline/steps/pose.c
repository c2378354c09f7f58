#include "pipeline/step.h"

static const char *needs_morph_weight(const char *value) {
    const char *sign = strrchr(value, '=');
    return sign != NULL && sign > value && !isnan(mwi_parse_number(sign + 1))
               ? NULL
               : "a name and a number, such as smile=0.5";
}

const mw_option mwi_pose_options[] = {
    {"clip", MW_VALUE_TEXT, "NAME|INDEX",
     .help = "the clip to take the pose from (default: the stored pose)"},
    {"time", MW_VALUE_NUMBER, "SECONDS", "the moment in that clip, or in the first", .unit = "s"},
    {"morph", MW_VALUE_TEXT, "NAME=W", "set a morph target's weight", .repeats = true,
     .rule = needs_morph_weight},
    {"pose", MW_VALUE_FILE, "FILE.json", "set bones by name, on top of the stored pose or clip",
     .repeats = true},
    {"skinning", MW_VALUE_CHOICE, "linear|dual-quaternion",
     .help = "the kind of skinning (default: as each skin is marked)"},
    {"pointers", MW_VALUE_SWITCH,
     .help = "also apply the KHR_animation_pointer channels that drive nodes"},
    {0},
};

static bool apply_clip(mwi_step_call *call, mw_pose *pose, double share) {
    const bool is_named = mwi_given(call, "clip");
    const bool is_timed = !isnan(share) || mwi_given(call, "time");
    if (!is_named && (!is_timed || mw_scene_count(call->scene, MW_CLIPS) == 0)) {
        return true;
    }
    if (mwi_given(call, "pointers")) {
        mw_pose_follow_pointers(pose, true);
    }
    const mw_index clip = is_named ? mwi_given_object(call, "clip", MW_CLIPS) : 0;
    if (clip == MW_NONE) {
        return false;
    }
    const double time = isnan(share) ? mwi_given_number(call, "time", 0)
                                     : share * mw_scene_clip(call->scene, clip)->duration;
    return mw_pose_set_clip(pose, clip, time, call->err) == MW_OK;
}

static bool apply_morphs(mwi_step_call *call, mw_pose *pose) {
    MWI_EACH_SETTING (morph, call, "morph") {
        const char *sign = strrchr(morph->text, '=');
        char *name = mwi_copy_string(call->job, morph->text, (size_t)(sign - morph->text));
        if (mwi_ok(call->job)) {
            mw_pose_set_morph(pose, name, mwi_parse_number(sign + 1), call->err);
        }
        mwi_free(call->job->ctx, name);
    }
    return mwi_ok(call->job);
}

static bool apply_bones(mwi_step_call *call, mw_pose *pose) {
    MWI_EACH_SETTING (bones, call, "pose") {
        const mw_status status =
            bones->file.data != NULL
                ? mw_pose_load_bones_memory(pose, bones->file.data, bones->file.size, bones->text,
                                            call->err)
                : mw_pose_load_bones(pose, bones->text, call->err);
        if (status != MW_OK) {
            return false;
        }
    }
    return true;
}

mw_pose *mwi_step_make_pose(mwi_step_call *call, double share) {
    const int skinning = mwi_given_choice(call, "skinning", MW_SKINNING_AS_MARKED);
    mw_pose *pose = mwi_ok(call->job) ? mw_pose_create(call->scene, call->err) : NULL;
    if (pose != NULL && apply_clip(call, pose, share) && apply_morphs(call, pose) &&
        apply_bones(call, pose) &&
        mw_pose_set_skinning(pose, (mw_skinning)skinning, call->err) == MW_OK) {
        return pose;
    }
    mw_pose_free(pose);
    return NULL;
}

static bool bake_pose(mwi_step_call *call) {
    mw_pose *pose = mwi_step_make_pose(call, (double)NAN);
    const bool keeps_rig = mwi_given(call, "keep-rig");
    mw_scene *baked =
        pose != NULL ? (keeps_rig ? mw_pose_store : mw_pose_bake)(pose, call->err) : NULL;
    mw_pose_free(pose);
    return mwi_step_replace_scene(call, baked);
}

const mwi_step mwi_step_pose = {
    .about = {"pose", MW_STEP_RECIPE, .help = "bake one pose into a static scene"},
    .options = {mwi_pose_options,
                (const mw_option[]){
                    {"keep-rig", MW_VALUE_SWITCH,
                     .help =
                         "make it the stored pose, and keep the skins, clips and morph targets"},
                    {0},
                }},
    .run = bake_pose,
};
