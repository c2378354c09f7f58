/* --material GLOBS:KEY=VALUE */
#include "math/color.h"
#include "pipeline/paths.h"
#include "pipeline/recipe.h"

#include <meshwright/edit_materials.h>

typedef enum key {
    COLOR,
    EMISSIVE,
    ALPHA,
    METALLIC,
    ROUGHNESS,
    ALPHA_MODE,
    DOUBLE_SIDED,
    UNLIT,
    VERTEX_COLORS,
    FIRST_MAP, /* in the order of mw_map_kind */
    KEY_COUNT = FIRST_MAP + MW_MAP_EMISSIVE + 1
} key;

static const mw_option keys[KEY_COUNT + 1] = {
    {"color", MW_VALUE_TEXT, "COLOR", .help = "the base colour, in sRGB, such as #ff8000"},
    {"emissive", MW_VALUE_TEXT, "COLOR", .help = "the colour that it glows with, in sRGB"},
    {"alpha", MW_VALUE_AMOUNT, "N", .help = "its opacity, from 0 to 1"},
    {"metallic", MW_VALUE_AMOUNT, "N", .help = "how metallic it is, from 0 to 1"},
    {"roughness", MW_VALUE_AMOUNT, "N", .help = "how rough it is, from 0 to 1"},
    {"alpha-mode", MW_VALUE_CHOICE, "opaque|mask|blend", .help = "how alpha is used"},
    {"double-sided", MW_VALUE_SWITCH, .help = "whether the backs of faces are drawn"},
    {"unlit", MW_VALUE_SWITCH, .help = "whether it ignores lights"},
    {"vertex-colors", MW_VALUE_SWITCH, .help = "whether vertex colours tint it"},
    {"color-map", MW_VALUE_FILE, "FILE", .help = "the base colour's image, or \"none\""},
    {"normal-map", MW_VALUE_FILE, "FILE", .help = "the normal map, or \"none\""},
    {"occlusion-map", MW_VALUE_FILE, "FILE", .help = "the occlusion map, or \"none\""},
    {"roughness-map", MW_VALUE_FILE, "FILE", .help = "the roughness map, or \"none\""},
    {"metallic-map", MW_VALUE_FILE, "FILE", .help = "the metallic map, or \"none\""},
    {"emissive-map", MW_VALUE_FILE, "FILE", .help = "the emissive map, or \"none\""},
    {0},
};

/* What a key needs, by its type. */
static const char *const takes[] = {
    [MW_VALUE_SWITCH] = "true or false",
    [MW_VALUE_AMOUNT] = "a number from 0 to 1",
    [MW_VALUE_CHOICE] = "opaque, mask or blend",
    [MW_VALUE_TEXT] = "an sRGB colour, such as #ff8000",
    [MW_VALUE_FILE] = "an image file, or none",
};

/* A bit for each key whose value a key may change. */
static const unsigned implies[KEY_COUNT] = {
    [ALPHA] = 1U << ALPHA_MODE,
    [FIRST_MAP + (int) MW_MAP_COLOR] = 1U << COLOR | 1U << ALPHA | 1U << ALPHA_MODE,
    [FIRST_MAP + (int) MW_MAP_ROUGHNESS] = 1U << ROUGHNESS,
    [FIRST_MAP + (int) MW_MAP_METALLIC] = 1U << METALLIC,
    [FIRST_MAP + (int) MW_MAP_EMISSIVE] = 1U << EMISSIVE,
};

static const mw_option options[] = {
    {"set", MW_VALUE_TEXT, "GLOBS:KEY=VALUE", .help = "the materials, and what to set in them"},
    {0},
};

typedef struct assignment {
    const char *text;
    size_t globs_length;
    key key;
    const char *value; /* NULL when the text has no known key */
} assignment;

/* Names and paths may both hold ':' and '=', so the text is split at the first ":KEY=". */
static assignment split(const char *text) {
    for (const char *colon = strchr(text, ':'); colon != NULL; colon = strchr(colon + 1, ':')) {
        for (key k = COLOR; k < KEY_COUNT; k++) {
            const size_t length = strlen(keys[k].name);
            if (strncmp(colon + 1, keys[k].name, length) == 0 && colon[1 + length] == '=') {
                return (assignment){text, (size_t)(colon - text), k, colon + length + 2};
            }
        }
    }
    return (assignment){.text = text};
}

static int choice_of(const char *value, const char *choices) {
    return mwi_find_choice(value, strlen(value), choices);
}

static bool names_file(const assignment *given) {
    return given->value != NULL && given->key >= FIRST_MAP && given->value[0] != '\0' &&
           choice_of(given->value, "none") < 0;
}

mwi_path_value mwi_value_path(const mw_option *option, const char *value) {
    static const mw_option map = {"material", MW_VALUE_FILE, "FILE", .help = "a material's map"};
    static const mw_option word = {"word", MW_VALUE_TEXT, "WORD", .help = "in place of a file"};
    if (option != NULL && option->type == MW_VALUE_FILE && value != NULL &&
        strchr(option->form, '|') != NULL && choice_of(value, option->form) == 0) {
        return (mwi_path_value){&word, value};
    }
    const assignment given = split(option == options && value != NULL ? value : "");
    return names_file(&given) ? (mwi_path_value){&map, given.value}
                              : (mwi_path_value){option, value};
}

/* Only #RRGGBBAA and "transparent" state an alpha. `alpha` is NULL where there can be none. */
static bool read_color(const char *value, double rgb[3], double *alpha) {
    uint8_t levels[4];
    if (!mwi_parse_color(value, levels)) {
        return false;
    }
    for (size_t k = 0; k < 3; k++) {
        rgb[k] = mwi_srgb_to_linear(levels[k] / 255.0);
    }
    const bool has_alpha = strlen(value) >= 8;
    if (has_alpha && alpha != NULL) {
        *alpha = levels[3] / 255.0;
    }
    return !has_alpha || alpha != NULL;
}

static bool read_factor(const char *value, double *factor) {
    *factor = mwi_parse_number(value);
    return *factor >= 0 && *factor <= 1;
}

static bool read_toggle(const char *value, mw_toggle *toggle) {
    const int choice = choice_of(value, "false|true|off|on|no|yes|0|1");
    *toggle = choice % 2 == 1 ? MW_TOGGLE_ON : MW_TOGGLE_OFF;
    return choice >= 0;
}

static bool read_alpha_mode(const char *value, mw_material_edit_opts *edit) {
    const int choice = choice_of(value, keys[ALPHA_MODE].form);
    edit->sets_alpha_mode = choice >= 0;
    edit->alpha_mode = choice >= 0 ? (mw_alpha_mode)choice : MW_ALPHA_OPAQUE;
    return choice >= 0;
}

static bool read_value(const assignment *given, mw_material_edit_opts *edit) {
    const char *value = given->value;
    switch (given->key) {
    case COLOR:
        return read_color(value, edit->base_color, &edit->base_color[3]);
    case EMISSIVE:
        return read_color(value, edit->emissive, NULL);
    case ALPHA:
        return read_factor(value, &edit->base_color[3]);
    case METALLIC:
        return read_factor(value, &edit->metallic);
    case ROUGHNESS:
        return read_factor(value, &edit->roughness);
    case ALPHA_MODE:
        return read_alpha_mode(value, edit);
    case DOUBLE_SIDED:
        return read_toggle(value, &edit->double_sided);
    case UNLIT:
        return read_toggle(value, &edit->unlit);
    case VERTEX_COLORS:
        return read_toggle(value, &edit->vertex_colors);
    default:
        edit->maps[given->key - FIRST_MAP] =
            names_file(given) ? (mw_map_edit){.path = value} : (mw_map_edit){.remove = true};
        return value[0] != '\0';
    }
}

static bool refuse_key(mwi_step_call *call, const char *text) {
    const char *colon = strchr(text, ':');
    const char *end = colon != NULL ? strchr(colon, '=') : NULL;
    if (end == NULL) {
        return mwi_step_refuse(
            call, "--material needs GLOBS:KEY=VALUE, such as '*:roughness=0.5', not \"%.200s\"",
            text);
    }
    const char *start = end;
    while (start[-1] != ':') {
        start--;
    }
    char typed[64] = "";
    memcpy(typed, start, mwi_min((size_t)(end - start), sizeof typed - 1));
    mwi_suggestion name = {.typed = typed};
    mwi_text known = mwi_text_begin(call->job);
    for (key k = COLOR; k < KEY_COUNT; k++) {
        mwi_suggestion_consider(&name, keys[k].name);
        mwi_text_format(&known, "%s%s", k > COLOR ? ", " : "; it has ", keys[k].name);
    }
    mwi_set_error(call->job, MW_ERROR_ARGUMENT, "--material has no key \"%s\"%s", typed,
                  name.nearest != NULL ? mwi_suggestion_remark(&name) : mwi_text_string(&known));
    mwi_text_free(&known);
    return false;
}

static bool check(mwi_step_call *call) {
    const assignment given = split(mwi_given_text(call, "set"));
    if (given.value == NULL) {
        return refuse_key(call, given.text);
    }
    mw_material_edit_opts edit = {0};
    return read_value(&given, &edit) ||
           mwi_step_refuse(call, "--material: %s needs %s, not \"%.200s\"", keys[given.key].name,
                           takes[keys[given.key].type], given.value);
}

/* An explicit setting for the same globs overrides what this key implies, so that a factor may be
 * given before its map as well as after. */
static void restate_earlier(const mwi_step_call *call, const assignment *given,
                            mw_material_edit_opts *edit) {
    for (const mwi_step_use *use = call->recipe->steps.items; use != call->use; use++) {
        const assignment earlier =
            split(use->step == &mwi_step_material ? mwi_use_setting(use, "set")->text : "");
        if (earlier.value != NULL && (implies[given->key] >> earlier.key & 1) != 0 &&
            earlier.globs_length == given->globs_length &&
            memcmp(earlier.text, given->text, given->globs_length) == 0) {
            read_value(&earlier, edit);
        }
    }
}

static bool edit_materials(mwi_step_call *call) {
    const mwi_setting *setting = mwi_use_setting(call->use, "set");
    const assignment given = split(setting->text);
    if (given.value == NULL) {
        return refuse_key(call, given.text);
    }
    mw_material_edit_opts edit;
    mw_material_edit_opts_init(&edit, sizeof edit);
    restate_earlier(call, &given, &edit);
    read_value(&given, &edit);
    if (names_file(&given)) {
        edit.maps[given.key - FIRST_MAP].data = setting->file.data;
        edit.maps[given.key - FIRST_MAP].size = setting->file.size;
    }
    char *globs = mwi_copy_string(call->job, given.text, given.globs_length);
    const bool edited =
        globs != NULL && mw_scene_edit_materials(call->scene, globs, &edit, call->err) == MW_OK;
    mwi_free(call->job->ctx, globs);
    return edited;
}

const mwi_step mwi_step_material = {
    .about = {"material", MW_STEP_FLAG,
              .help = "set color, emissive, alpha, metallic, roughness, alpha-mode, double-sided, "
                      "unlit, vertex-colors, or a map such as color-map"},
    .options = {options},
    .parts =
        (const mw_option[]){
            {"materials", MW_VALUE_TEXT, "GLOBS", .help = "the names of the materials"},
            {0},
        },
    .keys = keys,
    .check = check,
    .run = edit_materials,
};
