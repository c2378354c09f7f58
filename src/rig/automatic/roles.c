/* A joint's name proposes its role, and its place in the hierarchy confirms it. */
#include "rig/automatic/roles.h"

#include "base/text.h"

typedef struct role_word {
    const char *text;
    mwi_joint_role role;
    bool is_suffix; /* it may also end a longer word, as in "handslot" */
} role_word;

static const role_word role_words[] = {
    {"socket", MWI_JOINT_CONTROL, true},     {"slot", MWI_JOINT_CONTROL, true},
    {"attach", MWI_JOINT_CONTROL, true},     {"attachment", MWI_JOINT_CONTROL, true},
    {"locator", MWI_JOINT_CONTROL, true},    {"control", MWI_JOINT_CONTROL, true},
    {"controller", MWI_JOINT_CONTROL, true}, {"ctrl", MWI_JOINT_CONTROL, true},
    {"target", MWI_JOINT_CONTROL, true},     {"effector", MWI_JOINT_CONTROL, true},
    {"ik", MWI_JOINT_CONTROL, false},        {"fk", MWI_JOINT_CONTROL, false},
    {"pole", MWI_JOINT_CONTROL, false},      {"mch", MWI_JOINT_CONTROL, false},
    {"org", MWI_JOINT_CONTROL, false},       {"tweak", MWI_JOINT_CONTROL, false},
    {"end", MWI_JOINT_TIP, false},           {"nub", MWI_JOINT_TIP, false},
    {"root", MWI_JOINT_ROOT, false},         {"master", MWI_JOINT_ROOT, false},
};

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

/* A word is a run of letters. A capital starts another, as in "kneeIK" and "IKTarget". */
static size_t word_length(const char *text) {
    size_t length = 0;
    while (is_upper(text[length]) && (length == 0 || !is_lower(text[length + 1]))) {
        length++;
    }
    const bool capitals = length > 1;
    while (!capitals && is_lower(text[length])) {
        length++;
    }
    return length;
}

static bool word_matches(const char *word, size_t length, const role_word *known) {
    const size_t own = strlen(known->text);
    bool matches = own == length || (known->is_suffix && own < length);
    for (size_t i = 0; matches && i < own; i++) {
        matches = (word[length - own + i] | ('a' - 'A')) == known->text[i];
    }
    return matches;
}

/* A namespace, as in "ControlRig:hips", says nothing of the joint. */
static mwi_joint_role role_by_name(const char *name) {
    const char *colon = strrchr(name, ':');
    mwi_joint_role role = MWI_JOINT_DEFORMS;
    for (const char *word = colon != NULL ? colon + 1 : name; *word != '\0';) {
        const size_t length = word_length(word);
        for (size_t i = 0; i < MWI_COUNT(role_words); i++) {
            if (role_words[i].role > role && word_matches(word, length, &role_words[i])) {
                role = role_words[i].role;
            }
        }
        word += mwi_max(length, 1);
    }
    return role;
}

/* A tip has no children. A control that is the only link between two deforming joints is a part of
 * that limb, whatever its name. */
static void confirm_by_child(const mw_bone *bones, size_t child, const mwi_joint_role *named,
                             mwi_joint_role *roles) {
    const mw_index parent = bones[child].parent;
    const mw_index above = bones[parent].parent;
    const bool links = named[parent] == MWI_JOINT_CONTROL && named[child] == MWI_JOINT_DEFORMS &&
                       above != MW_NONE && named[above] == MWI_JOINT_DEFORMS;
    if (links || named[parent] == MWI_JOINT_TIP) {
        roles[parent] = MWI_JOINT_DEFORMS;
    }
    if (named[child] == MWI_JOINT_ROOT && named[parent] == MWI_JOINT_DEFORMS) {
        roles[child] = MWI_JOINT_DEFORMS; /* the root of a tail or an ear */
    }
}

mwi_joint_role *mwi_find_joint_roles(mwi_job *job, const mw_bone *bones, size_t count) {
    mwi_joint_role *roles = mwi_alloc(job, count, 2 * sizeof *roles);
    if (roles == NULL) {
        return NULL;
    }
    mwi_joint_role *named = roles + count;
    size_t deforming = 0;
    for (size_t i = 0; i < count; i++) {
        named[i] = role_by_name(mwi_name_or_empty(bones[i].name));
        deforming += named[i] == MWI_JOINT_DEFORMS;
    }

    /* Where nearly all are named as controls, that is only the rig's way of naming joints. */
    for (size_t i = 0; i < count; i++) {
        if (named[i] == MWI_JOINT_CONTROL && 6 * deforming < count) {
            named[i] = MWI_JOINT_DEFORMS;
        }
        roles[i] = named[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (bones[i].parent != MW_NONE) {
            confirm_by_child(bones, i, named, roles);
        }
    }
    return roles;
}
