/* Splits a joint's name into words, sets aside those that give its side or its layer, and looks up
 * the longest run at the end of the rest. So a prefix, such as a character's name, does no harm,
 * while "upperarm_twist" is no upper arm. */
#include "rig/humanoid/labels.h"

#include "base/text.h"

enum {
    MOST_WORDS = 16,
    LONGEST_NAME = 128
};

/* In these lists each word has a space on both sides. */
static const char *const parts[] = {
    [MWI_PART_HIPS] = " hips hip pelvis ",
    [MWI_PART_SPINE] = " spine chest torso abdomen waist lowerback upperback thorax ",
    [MWI_PART_NECK] = " neck lowerneck upperneck necklower neckupper necktwist ",
    [MWI_PART_HEAD] = " head ",
    [MWI_PART_JAW] = " jaw jawroot lowerjaw ",
    [MWI_PART_EYE] = " eye ",
    [MWI_PART_THIGH] = " thigh upleg upperleg legupper femur ",
    [MWI_PART_LEG] = " leg ",
    [MWI_PART_SHIN] = " shin calf knee lowerleg lowleg leglower foreleg tibia ",
    [MWI_PART_FOOT] = " foot ankle ",
    [MWI_PART_TOES] = " toe toes toebase ball ",
    [MWI_PART_CLAVICLE] = " clavicle collar collarbone clav ",
    [MWI_PART_SHOULDER] = " shoulder shldr ",
    [MWI_PART_UPPER_ARM] = " upperarm uparm armupper humerus ",
    [MWI_PART_ARM] = " arm ",
    [MWI_PART_FOREARM] = " forearm lowerarm lowarm armlower elbow radius ",
    [MWI_PART_HAND] = " hand wrist palm fist ",
    [MWI_PART_THUMB] = " thumb handthumb thumbfinger thumbmetacarpal ",
    [MWI_PART_THUMB + 1] = " index handindex indexfinger ",
    [MWI_PART_THUMB + 2] = " middle mid handmiddle middlefinger ",
    [MWI_PART_THUMB + 3] = " ring handring ringfinger ",
    [MWI_PART_THUMB + 4] = " little pinky pinkie handpinky littlefinger pinkyfinger ",
    [MWI_PART_TIP] = " end tip nub leaf site top ",
};
static const char fillers[] =
    " mixamorig bip joint jnt bone bind bn jj j b x c m base bend stretch "
    "proximal intermediate distal ";
static const char controls[] = " ik fk mch ctrl ctl control pole target tweak vis wgt ";
static const char accessories[] = " tail hair ponytail wing cape cloak skirt coat ear weapon prop ";

typedef struct parsed_name {
    char letters[LONGEST_NAME + 1]; /* of the words that are kept, in lower case */
    size_t starts[MOST_WORDS];
    size_t count, length;
    char digit; /* the first one after the last word, or 0 */
    mwi_joint_label label;
} parsed_name;

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_listed(const char *list, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = length > 0 ? strstr(list, word) : NULL; at != NULL;
         at = strstr(at + 1, word)) {
        if (at[-1] == ' ' && at[length] == ' ') {
            return true;
        }
    }
    return false;
}

static mwi_body_part look_up(const char *word) {
    for (size_t part = MWI_PART_HIPS; part < MWI_COUNT(parts); part++) {
        if (is_listed(parts[part], word)) {
            return (mwi_body_part)part;
        }
    }
    return MWI_PART_UNKNOWN;
}

/* Removes what is joined to a word with no break, as in "mixamorigleftarm" and "lfemur". */
static void strip_side(char *word, mwi_joint_label *label) {
    static const char *const sides[] = {"left", "right"};
    const char *rest = word + (mwi_starts_with(word, "mixamorig") ? strlen("mixamorig") : 0);
    for (size_t side = 0; side < 2; side++) {
        const bool is_spelled = mwi_starts_with(rest, sides[side]);
        if (is_spelled ||
            (rest[0] == sides[side][0] && (rest[1] == '\0' || look_up(rest + 1) != 0))) {
            rest += is_spelled ? strlen(sides[side]) : 1;
            label->side = (mwi_named_side)side;
            break;
        }
    }
    memmove(word, rest, strlen(rest) + 1);
}

/* Decides on the word at the end of the letters. */
static void take_word(parsed_name *name) {
    char *word = name->letters + name->length;
    mwi_joint_label *label = &name->label;
    strip_side(word, label);
    if (is_listed(controls, word)) {
        label->layer = MWI_LAYER_CONTROL;
    } else if (is_listed(" def org ", word)) {
        const mwi_bone_layer layer = word[0] == 'd' ? MWI_LAYER_DEFORM : MWI_LAYER_ORIGINAL;
        label->layer = label->layer == MWI_LAYER_PLAIN ? layer : label->layer;
    } else if (is_listed(accessories, word)) {
        label->part = MWI_PART_ACCESSORY;
    } else if (word[0] != '\0' && !is_listed(fillers, word)) {
        name->starts[name->count++] = name->length;
        name->length += strlen(word);
        name->digit = 0;
    }
    name->letters[name->length] = '\0';
}

/* A word ends before a capital that follows a small letter, or that a small letter follows. */
static const char *read_word(const char *text, parsed_name *name) {
    size_t end = name->length;
    do {
        name->letters[end++] = (char)(*text | ('a' ^ 'A'));
        text++;
    } while (end < LONGEST_NAME &&
             (is_lower(*text) || (is_upper(*text) && is_upper(text[-1]) && !is_lower(text[1]))));
    name->letters[end] = '\0';
    return text;
}

static mwi_body_part part_of(const parsed_name *name) {
    /* HumanIK's "InHandIndex" is a metacarpal. */
    if (name->count == 0 || strstr(name->letters, "inhand") != NULL) {
        return MWI_PART_UNKNOWN;
    }
    for (size_t i = 0; i < name->count; i++) {
        const mwi_body_part part = look_up(name->letters + name->starts[i]);
        if (part != MWI_PART_UNKNOWN) {
            return part;
        }
    }
    /* Biped numbers the fingers from the thumb: Finger0, Finger01, Finger1. */
    const bool is_numbered = strcmp(name->letters + name->starts[name->count - 1], "finger") == 0 &&
                             name->digit >= '0' && name->digit <= '4';
    return is_numbered ? (mwi_body_part)(MWI_PART_THUMB + (name->digit - '0')) : MWI_PART_UNKNOWN;
}

mwi_joint_label mwi_joint_label_of(const char *name) {
    parsed_name parsed = {.label = {MWI_PART_UNKNOWN, MWI_NAMED_NO_SIDE, MWI_LAYER_PLAIN}};
    const char *text = mwi_name_or_empty(name);
    for (const char *at = text; *at != '\0'; at++) {
        text = *at == ':' || *at == '|' ? at + 1 : text;
    }
    while (*text != '\0' && parsed.count < MOST_WORDS && parsed.length < LONGEST_NAME) {
        if (is_upper(*text) || is_lower(*text)) {
            text = read_word(text, &parsed);
            take_word(&parsed);
            continue;
        }
        if (parsed.digit == 0 && *text >= '0' && *text <= '9') {
            parsed.digit = *text;
        }
        text++;
    }
    if (parsed.label.part == MWI_PART_UNKNOWN) {
        parsed.label.part = part_of(&parsed);
    }
    return parsed.label;
}
