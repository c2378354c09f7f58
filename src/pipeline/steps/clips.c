/* The steps that keep, remove, rename and cut clips, and hold them in place. */
#include "pipeline/step.h"
#include "scene/rename.h"

#include <meshwright/clips.h>

static const mw_option clip_globs[] = {
    {"clips", MW_VALUE_TEXT, "GLOBS", .help = "names or patterns, with commas between"},
    {0},
};

static bool keep_clips(mwi_step_call *call) {
    return mw_scene_keep_clips(call->scene, mwi_given_text(call, "clips"), call->err) == MW_OK;
}

const mwi_step mwi_step_keep_clips = {
    .about = {"keep-clips", MW_STEP_FLAG, .help = "remove all clips but these"},
    .options = {clip_globs},
    .run = keep_clips,
    .on_clips = true,
};

static bool remove_clips(mwi_step_call *call) {
    return mw_scene_remove_clips(call->scene, mwi_given_text(call, "clips"), call->err) == MW_OK;
}

const mwi_step mwi_step_remove_clips = {
    .about = {"remove-clips", MW_STEP_FLAG, .help = "remove these clips"},
    .options = {clip_globs},
    .run = remove_clips,
    .on_clips = true,
};

static bool hold_in_place(mwi_step_call *call) {
    bool changed = false;
    return mw_scene_remove_root_motion(call->scene, mwi_given_text(call, "clips"), &changed,
                                       call->err) == MW_OK &&
           mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_in_place = {
    .about = {"in-place", MW_STEP_FLAG,
              .help = "take the root's travel along the ground out of these clips"},
    .options = {clip_globs},
    .run = hold_in_place,
    .on_clips = true,
};

/* --rename KIND:OLD=NEW */

#define RENAMED_KINDS "node|mesh|material|clip|morph"

enum {
    RENAMED_MORPH = 4 /* the kind that is not a list of the scene */
};

static const mw_kind renamed_kinds[RENAMED_MORPH] = {MW_NODES, MW_GEOMETRIES, MW_MATERIALS,
                                                     MW_CLIPS};

static int renamed_kind(const char *value) {
    return mwi_find_choice(value, strcspn(value, ":"), RENAMED_KINDS);
}

static const char *needs_renaming(const char *value) {
    const char *colon = strchr(value, ':');
    const char *equals = colon != NULL ? strchr(colon, '=') : NULL;
    const bool sound = equals != NULL && colon[1] != '\0' && equals[1] != '\0';
    return sound && renamed_kind(value) >= 0
               ? NULL
               : "KIND:OLD=NEW, where KIND is node, mesh, material, morph or clip";
}

static bool has_name(const mw_scene *scene, int kind, const char *name) {
    return kind == RENAMED_MORPH ? mwi_scene_has_morph(scene, name)
                                 : mw_scene_find(scene, renamed_kinds[kind], name) != MW_NONE;
}

/* Names may hold '=' too, so OLD ends at the first that follows a known name. Returns NEW. */
static const char *split_renaming(const mw_scene *scene, int kind, char *names) {
    char *first = names + strcspn(names, "=");
    for (char *equals = first; equals != NULL; equals = strchr(equals + 1, '=')) {
        *equals = '\0';
        if (has_name(scene, kind, names)) {
            return equals + 1;
        }
        *equals = '=';
    }
    *first = '\0';
    return first + 1;
}

static bool rename_object(mwi_step_call *call) {
    const char *value = mwi_given_text(call, "name");
    const char *names = strchr(value, ':') + 1;
    const int kind = renamed_kind(value);
    char *old_name = mwi_copy_string(call->job, names, strlen(names));
    if (old_name == NULL) {
        return false;
    }
    const char *new_name = split_renaming(call->scene, kind, old_name);
    const mw_status status =
        kind == RENAMED_MORPH
            ? mw_scene_rename_morph(call->scene, old_name, new_name, call->err)
            : mw_scene_rename(call->scene, renamed_kinds[kind], old_name, new_name, call->err);
    mwi_free(call->job->ctx, old_name);
    return status == MW_OK;
}

const mwi_step mwi_step_rename = {
    .about = {"rename", MW_STEP_FLAG, .help = "rename a node, mesh, material, morph or clip"},
    .options = {(const mw_option[]){
        {"name", MW_VALUE_TEXT, "KIND:OLD=NEW", .help = "the kind of object, and its two names",
         .rule = needs_renaming},
        {0},
    }},
    .parts =
        (const mw_option[]){
            {"kind", MW_VALUE_CHOICE, RENAMED_KINDS, .help = "the kind of object"},
            {"old-name", MW_VALUE_TEXT, "NAME", .help = "the name that it has"},
            {"new-name", MW_VALUE_TEXT, "NAME", .help = "the name that it gets"},
            {0},
        },
    .run = rename_object,
    .on_clips = true,
};

/* --cut-clip NEW=OLD:FROM:TO */

/* Names may hold colons, so the times are read from the end. Returns the length of NEW=OLD, or 0 if
 * the value has another form. */
static size_t read_range(const char *value, double range[2]) {
    const char *end = value + strlen(value);
    for (size_t i = 2; i-- > 0;) {
        const char *start = end;
        while (start > value && start[-1] != ':') {
            start--;
        }
        if (start == value || mwi_parse_leading_number(start, &range[i]) != end) {
            return 0;
        }
        end = start - 1;
    }
    const size_t length = (size_t)(end - value);
    const size_t equals = strcspn(value, "=");
    return equals > 0 && equals + 1 < length ? length : 0;
}

static const char *needs_cut(const char *value) {
    double range[2];
    return read_range(value, range) > 0 ? NULL : "NEW=OLD:FROM:TO, with the times in seconds";
}

/* OLD starts after the first '=' that a clip's name follows. Returns OLD. */
static const char *split_cut(const mw_scene *scene, char *names) {
    char *equals = strchr(names, '=');
    while (equals != NULL && mw_scene_find(scene, MW_CLIPS, equals + 1) == MW_NONE) {
        equals = strchr(equals + 1, '=');
    }
    equals = equals != NULL ? equals : names + strcspn(names, "=");
    *equals = '\0';
    return equals + 1;
}

static bool cut_clip(mwi_step_call *call) {
    const char *value = mwi_given_text(call, "clip");
    double range[2] = {0};
    char *name = mwi_copy_string(call->job, value, read_range(value, range));
    if (name == NULL) {
        return false;
    }
    const mw_index clip =
        mwi_scene_select_one(call->job, call->scene, MW_CLIPS, split_cut(call->scene, name));
    const bool cut = clip != MW_NONE && mw_scene_cut_clip(call->scene, clip, range[0], range[1],
                                                          name, call->err) == MW_OK;
    mwi_free(call->job->ctx, name);
    return cut;
}

const mwi_step mwi_step_cut_clip = {
    .about = {"cut-clip", MW_STEP_FLAG, .help = "make the clip NEW from those seconds of OLD"},
    .options = {(const mw_option[]){
        {"clip", MW_VALUE_TEXT, "NEW=OLD:FROM:TO", .help = "the two clips, and the range of times",
         .rule = needs_cut},
        {0},
    }},
    .parts =
        (const mw_option[]){
            {"new-name", MW_VALUE_TEXT, "NAME", .help = "the clip to make, or to replace"},
            {"old-name", MW_VALUE_TEXT, "NAME", .help = "the clip to cut it from"},
            {"from", MW_VALUE_NUMBER, "SECONDS", "where it starts", .unit = "s"},
            {"to", MW_VALUE_NUMBER, "SECONDS", "where it ends", .unit = "s"},
            {0},
        },
    .run = cut_clip,
    .on_clips = true,
};
