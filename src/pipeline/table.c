/* Looking up steps and commands, and the flags that the table gives each command. */
#include "pipeline/recipe.h"

#include <assert.h>

static const mwi_step *const steps[] = {
#define MWI_STEP(name) &mwi_step_##name,
#include "pipeline/table.def"
#undef MWI_STEP
};

#define SAVE .output = &mwi_step_save.about

static const mw_command commands[] = {
    {"convert", "IN OUT",
     "Write a model in the format that OUT's name gives, losing nothing unless asked.", SAVE},
    {"optimize", "IN OUT", "Write the smallest glTF that still looks the same.", SAVE,
     .implies = "optimize"},
    {"info", "IN",
     "Show the tree, counts, bounds, materials, images, clips and where the bytes go.",
     .output = &mwi_step_info.about},
    {"check", "IN", "Fail if the file breaks its format's rules, lacks files or exceeds a budget.",
     .output = &mwi_step_check.about},
    {"diff", "A B",
     "Say whether two models look the same, and what changed. Exit 1 if they differ.",
     .output = &mwi_step_diff.about},
    {"pose", "IN OUT", "Write one pose as a static scene, with no skins, clips or morph targets.",
     &mwi_step_pose.about, SAVE},
    {"model", "IN OUT.json|OUT.obj",
     "Write one pose as welded 64-bit surfaces and their placements, Z up.",
     .output = &mwi_step_model.about},
    {"mesh", "IN OUT",
     "Run steps on every mesh, in the order given: merge, weld, simplify and more.", SAVE,
     .needs_step = true},
    {"rig", "IN OUT", "Bind a model to a skeleton, or give its own skins new weights.",
     &mwi_step_rig.about, SAVE},
    {"simulate", "IN OUT", "Drop, topple or scatter a scene's objects, and bake that into a clip.",
     &mwi_step_simulate.about, SAVE},
    {"render", "IN OUT.png",
     "Draw one pose, or a sheet of a clip's, as a PNG, WebP or JPEG picture.",
     .output = &mwi_step_render.about},
    {"view", "[IN]",
     "Look at a model in the browser, and pose, paint, simulate or optimise it there.",
     .output = NULL},
};

const mw_step *mw_step_at(size_t index) {
    return index < MWI_COUNT(steps) ? &steps[index]->about : NULL;
}

const mw_step *mw_step_find(const char *name) {
    size_t i = 0;
    while (i < MWI_COUNT(steps) && strcmp(steps[i]->about.name, name) != 0) {
        i++;
    }
    return mw_step_at(i);
}

const mw_option *mw_step_option(const mw_step *step, size_t index) {
    const mwi_step *row = mwi_step_row(step);
    for (size_t i = 0; i < MWI_COUNT(row->options); i++) {
        for (const mw_option *at = row->options[i]; at != NULL && at->name != NULL; at++) {
            if (index-- == 0) {
                return at;
            }
        }
    }
    return NULL;
}

const char *mw_step_ending(const mw_step *output, size_t index) {
    return mwi_step_row(output)->ending != NULL ? mwi_step_row(output)->ending(index) : NULL;
}

const mw_command *mw_command_at(size_t index) {
    return index < MWI_COUNT(commands) ? &commands[index] : NULL;
}

const mw_command *mw_command_find(const char *name) {
    size_t i = 0;
    while (i < MWI_COUNT(commands) && strcmp(commands[i].name, name) != 0) {
        i++;
    }
    return mw_command_at(i);
}

typedef struct flag_list {
    mw_flag *items;
    size_t count;
} flag_list;

static void add_flag(flag_list *flags, mw_flag flag) {
    if (mwi_find_flag(flags->items, flags->count, flag.option.name) == NULL) {
        assert(flags->count < MW_MOST_FLAGS);
        flags->items[flags->count++] = flag;
    }
}

const mw_flag *mwi_find_flag(const mw_flag *flags, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(flags[i].option.name, name) == 0) {
            return &flags[i];
        }
    }
    return NULL;
}

static void add_options(flag_list *flags, const mw_step *step, size_t first) {
    for (size_t i = first; step != NULL && mw_step_option(step, i) != NULL; i++) {
        add_flag(flags, (mw_flag){*mw_step_option(step, i), step, false});
    }
}

const mw_option *mwi_step_flag_value(const mw_step *step) {
    return mwi_step_row(step)->has_no_value ? NULL : mw_step_option(step, 0);
}

static void add_step(flag_list *flags, const mw_step *step) {
    const mw_option *value = mwi_step_flag_value(step);
    mw_flag flag = {value != NULL ? *value : (mw_option){.type = MW_VALUE_SWITCH}, step, true};
    flag.option.name = step->name;
    flag.option.help = step->help;
    add_flag(flags, flag);
    add_options(flags, step, value != NULL);
}

size_t mw_command_read_flags(const mw_command *command, mw_flag flags[MW_MOST_FLAGS]) {
    static const mw_option recipe = {"recipe", MW_VALUE_FILE, "FILE.json",
                                     .help =
                                         "run the steps in a file, and take its output options"};
    flag_list list = {flags, 0};
    if (command != NULL) {
        add_options(&list, command->step, 0);
        add_options(&list, command->output, 0);
    }
    for (size_t i = 0; i < MWI_COUNT(steps); i++) {
        if (steps[i]->about.role == MW_STEP_FLAG) {
            add_step(&list, &steps[i]->about);
        }
    }
    add_flag(&list, (mw_flag){recipe, NULL, true});
    add_options(&list, &mwi_step_load.about, 0);
    return list.count;
}
