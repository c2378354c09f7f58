/* Limbs by their names. Some words mean different bones in different rigs, so a limb is found from
 * its lower half, and the joints above that decide what each word means. */
#include "rig/humanoid/joint_tree.h"

enum {
    MOST_STEPS_UP = 8 /* through twist bones, and the helpers between them */
};

typedef struct limb_words {
    mwi_body_part upper, either, root, lower, end;
} limb_words;

static const limb_words leg_words = {MWI_PART_THIGH, MWI_PART_LEG, MWI_PART_HIPS, MWI_PART_SHIN,
                                     MWI_PART_FOOT};
static const limb_words arm_words = {MWI_PART_UPPER_ARM, MWI_PART_ARM, MWI_PART_SHOULDER,
                                     MWI_PART_FOREARM, MWI_PART_HAND};

/* The highest or the nearest joint above `lower` with this part, a side and the same layer. */
static mw_index find_above(const mwi_joint_tree *tree, mw_index lower, mwi_body_part part,
                           bool highest) {
    mw_index found = MW_NONE;
    mw_index at = tree->items[lower].parent;
    for (int step = 0; step < MOST_STEPS_UP && at != MW_NONE; step++) {
        const mwi_joint_label label = tree->items[at].label;
        if (label.part == part && label.side != MWI_NAMED_NO_SIDE &&
            label.layer == tree->items[lower].label.layer && (highest || found == MW_NONE)) {
            found = at;
        }
        at = tree->items[at].parent;
    }
    return found;
}

/* A longer run of one word, as in "leg1, leg2, leg3", does not say which joint is the knee. */
static bool is_numbered(const mwi_joint_tree *tree, mw_index upper, mw_index lower) {
    const mwi_tree_joint *joint = &tree->items[lower];
    return (joint->next != MW_NONE && tree->items[joint->next].label.part == joint->label.part) ||
           (joint->parent != upper && tree->items[joint->parent].label.part == joint->label.part);
}

/* The upper half for a lower one, and in `certainty` how clearly the words say so. */
static mw_index find_upper(const mwi_joint_tree *tree, mw_index lower, const limb_words *words,
                           int *certainty) {
    const mwi_body_part part = tree->items[lower].label.part;
    if (part != words->lower && part != words->either) {
        return MW_NONE;
    }
    const mwi_body_part choices[] = {words->upper, words->either, words->root};
    for (int i = 0; i < 3; i++) {
        const mw_index upper = find_above(tree, lower, choices[i], choices[i] != words->root);
        if (upper != MW_NONE && mwi_joint_distance(tree, upper, lower) > 0) {
            *certainty = 3 * (part == words->lower) + 2 - i;
            return part == words->either && i > 0 && is_numbered(tree, upper, lower) ? MW_NONE
                                                                                     : upper;
        }
    }
    return MW_NONE;
}

/* For a rig whose bones are not each other's children. */
static mwi_limb find_unlinked(const mwi_joint_tree *tree, const limb_words *words,
                              mwi_named_side side) {
    mwi_limb limb = {mwi_joint_find_named(tree, words->upper, side, 0, 0, HUGE_VAL), MW_NONE,
                     MW_NONE};
    if (limb.upper == MW_NONE) {
        limb.upper = mwi_joint_find_named(tree, words->either, side, 0, 0, HUGE_VAL);
    }
    if (limb.upper != MW_NONE) {
        const mw_index lower =
            mwi_joint_find_named(tree, words->lower, side, limb.upper, 0, HUGE_VAL);
        const bool is_control =
            lower != MW_NONE && tree->items[lower].label.layer == MWI_LAYER_CONTROL;
        limb.lower = is_control ? MW_NONE : lower;
    }
    return limb;
}

/* The hand or foot may hang from an IK bone, or have a name that says nothing. */
static mw_index find_end(const mwi_joint_tree *tree, mwi_limb limb, mwi_body_part part) {
    const double length = mwi_joint_distance(tree, limb.upper, limb.lower);
    const mw_index named = mwi_joint_find_named(tree, part, tree->items[limb.lower].label.side,
                                                limb.lower, 0.25 * length, 3 * length);
    if (named != MW_NONE && tree->items[named].label.layer != MWI_LAYER_CONTROL) {
        return named;
    }
    mw_index end = tree->items[limb.lower].next;
    while (end != MW_NONE && mwi_joint_distance(tree, limb.lower, end) < 0.6 * length) {
        end = tree->items[end].next;
    }
    const bool is_tip = end == MW_NONE || tree->items[end].label.part == MWI_PART_TIP;
    return is_tip && named != MW_NONE ? named : end;
}

static mwi_limb find_limb(const mwi_joint_tree *tree, const limb_words *words,
                          mwi_named_side side) {
    mwi_limb limb = {MW_NONE, MW_NONE, MW_NONE};
    int best = -1;
    for (mw_index i = 1; i < tree->count; i++) {
        int certainty = 0;
        const mw_index upper = find_upper(tree, i, words, &certainty);
        const int layer = MWI_LAYER_CONTROL - (int)tree->items[i].label.layer;
        const int score = 32 * tree->items[i].deforms + 8 * layer + certainty;
        if (upper != MW_NONE && tree->items[upper].label.side == side && score > best) {
            limb = (mwi_limb){upper, i, MW_NONE};
            best = score;
        }
    }
    if (limb.upper == MW_NONE) {
        limb = find_unlinked(tree, words, side);
    }
    if (limb.lower != MW_NONE) {
        limb.end = find_end(tree, limb, words->end);
    }
    return limb;
}

mwi_limbs mwi_limbs_by_name(const mwi_joint_tree *tree) {
    return (mwi_limbs){
        {find_limb(tree, &leg_words, MWI_NAMED_LEFT), find_limb(tree, &leg_words, MWI_NAMED_RIGHT)},
        {find_limb(tree, &arm_words, MWI_NAMED_LEFT),
         find_limb(tree, &arm_words, MWI_NAMED_RIGHT)}};
}
