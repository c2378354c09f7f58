#include "steps/posing.h"

#include "arguments/arguments.h"
#include "run/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const cli_option cli_pose_options[] = {
    {"clip", CLI_TEXT, "NAME|INDEX", "the clip to take the pose from (default: the stored pose)"},
    {"time", CLI_NUMBER, "SECONDS", "the moment in that clip, or in the first (default: 0)"},
    {"morph", CLI_NAMED_NUMBER, "NAME=W", "set a morph target's weight; may be repeated"},
    {"pose", CLI_TEXT, "FILE.json",
     "set bones by name, on top of the stored pose or clip; may be repeated"},
    {"skinning", CLI_TEXT, "linear|dual-quaternion",
     "the kind of skinning (default: as each skin is marked)"},
    {"pointers", CLI_FLAG, NULL, "also apply the KHR_animation_pointer channels that drive nodes"},
    {0},
};

static void list_names(const mw_scene *scene, mw_kind kind, char *list, size_t size) {
    snprintf(list, size, "it has %s", mw_scene_count(scene, kind) > 0 ? "" : "none");
    for (mw_index i = 0; i < mw_scene_count(scene, kind); i++) {
        const char *name = mw_scene_name(scene, kind, i);
        const size_t used = strlen(list);
        const int wanted = snprintf(list + used, size - used, "%s[%u] \"%s\"", i > 0 ? ", " : "", i,
                                    name != NULL ? name : "");
        if (used + (size_t)wanted + sizeof " ..." > size) {
            snprintf(list + used, size - used, " ...");
            return;
        }
    }
}

mw_index cli_find_object(cli_run *run, const mw_scene *scene, mw_kind kind, const char *noun,
                         const char *text) {
    const mw_index named = mw_scene_find(scene, kind, text);
    if (named != MW_NONE) {
        return named;
    }
    const unsigned long long number = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] == '\0' && number < mw_scene_count(scene, kind)) {
        return (mw_index)number;
    }
    char names[240];
    list_names(scene, kind, names, sizeof names);
    cli_fail(run, MW_ERROR_ARGUMENT, "%s: there is no %s \"%s\": %s", run->input, noun, text,
             names);
    return MW_NONE;
}

/* `share` is of the clip's duration, or NAN to follow --time. */
static bool apply_clip(cli_run *run, const mw_scene *scene, mw_pose *pose, double share) {
    const char *name = cli_text(run, "clip");
    const bool timed = !isnan(share) || cli_find(run, "time") != NULL;
    if (name == NULL && (!timed || mw_scene_count(scene, MW_CLIPS) == 0)) {
        return true;
    }
    if (cli_find(run, "pointers") != NULL) {
        mw_pose_follow_pointers(pose, true);
    }
    const mw_index clip = name != NULL ? cli_find_object(run, scene, MW_CLIPS, "clip", name) : 0;
    if (clip == MW_NONE) {
        return false;
    }
    const double time =
        isnan(share) ? cli_number(run, "time", 0) : share * mw_scene_clip(scene, clip)->duration;
    return mw_pose_set_clip(pose, clip, time, &run->error) == MW_OK;
}

static bool apply_morphs(cli_run *run, mw_pose *pose) {
    for (size_t i = 0; i < run->setting_count; i++) {
        const cli_setting *setting = &run->settings[i];
        if (strcmp(setting->option->name, "morph") == 0 &&
            mw_pose_set_morph(pose, setting->text, setting->number, &run->error) != MW_OK) {
            return false;
        }
    }
    return true;
}

static bool apply_bones(cli_run *run, mw_pose *pose) {
    for (size_t i = 0; i < run->setting_count; i++) {
        const cli_setting *setting = &run->settings[i];
        if (strcmp(setting->option->name, "pose") == 0 &&
            mw_pose_load_bones(pose, setting->text, &run->error) != MW_OK) {
            return false;
        }
    }
    return true;
}

/* An mw_skinning, or -1 after a misuse. */
static int chosen_skinning(cli_run *run) {
    const cli_setting *setting = cli_find(run, "skinning");
    return setting != NULL ? cli_choice(run, setting) : MW_SKINNING_AS_MARKED;
}

int cli_check_pose(cli_run *run) {
    return chosen_skinning(run) >= 0 ? CLI_SUCCESS : CLI_MISUSE;
}

static bool apply_options(cli_run *run, const mw_scene *scene, mw_pose *pose, double share) {
    return apply_clip(run, scene, pose, share) && apply_morphs(run, pose) &&
           apply_bones(run, pose) &&
           mw_pose_set_skinning(pose, (mw_skinning)chosen_skinning(run), &run->error) == MW_OK;
}

mw_pose *cli_make_pose_within_clip(cli_run *run, const mw_scene *scene, double share) {
    mw_pose *pose = scene != NULL ? mw_pose_create(scene, &run->error) : NULL;
    if (pose != NULL && !apply_options(run, scene, pose, share)) {
        mw_pose_free(pose);
        return NULL;
    }
    return pose;
}

mw_pose *cli_make_pose(cli_run *run, const mw_scene *scene) {
    return cli_make_pose_within_clip(run, scene, (double)NAN);
}
