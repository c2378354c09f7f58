/* Toes and fingers, given the feet and the hands. */
#include "rig/humanoid/joint_tree.h"

enum {
    FINGERS = 5,
    PHALANGES = 3
};

static size_t chain_length(const mwi_joint_tree *tree, mw_index top) {
    size_t count = 0;
    for (mw_index at = top; at != MW_NONE; at = tree->items[at].next) {
        count += tree->items[at].deforms && tree->items[at].label.part != MWI_PART_TIP;
    }
    return count;
}

/* A joint past the toes is a tip, unless each toe has joints of its own. */
bool mwi_rig_has_tips(const mwi_joint_tree *tree, const mw_index *bones) {
    for (mw_index at = bones[MWI_LEFT_FOOT]; at != MW_NONE; at = tree->items[at].next) {
        if (tree->items[at].child_count >= FINGERS) {
            return false;
        }
    }
    return chain_length(tree, bones[MWI_LEFT_FOOT]) > 2;
}

static mw_index find_toes(const mwi_joint_tree *tree, mw_index shin, mw_index foot) {
    const double length = mwi_joint_distance(tree, shin, foot);
    const mwi_joint_label label = tree->items[foot].label;
    mw_index toes = mwi_joint_find_named(tree, MWI_PART_TOES, label.side, foot, 0, 2 * length);
    if (toes != MW_NONE && tree->items[toes].label.layer == label.layer &&
        (label.side != MWI_NAMED_NO_SIDE || mwi_joint_is_within(tree, toes, foot))) {
        return toes;
    }
    toes = tree->items[foot].next;
    while (toes != MW_NONE && mwi_joint_distance(tree, foot, toes) < 0.1 * length) {
        toes = tree->items[toes].next;
    }
    return chain_length(tree, toes) > 0 ? toes : MW_NONE;
}

/* Writes the first `count` joints of a chain, short of any tip. */
static void take_finger(const mwi_joint_tree *tree, mw_index first, size_t count, mw_index *out) {
    count = mwi_min(mwi_min(count, PHALANGES), chain_length(tree, first));
    for (size_t i = 0; i < count; i++, first = tree->items[first].next) {
        out[i] = first;
    }
}

static bool find_named_fingers(const mwi_joint_tree *tree, mw_index hand, double forearm,
                               mw_index *fingers) {
    const mwi_joint_label label = tree->items[hand].label;
    bool found = false;
    for (size_t i = 0; i < FINGERS && label.side != MWI_NAMED_NO_SIDE; i++) {
        const mw_index first = mwi_joint_find_named(tree, (mwi_body_part)(MWI_PART_THUMB + i),
                                                    label.side, hand, 0, 2 * forearm);
        if (first != MW_NONE && tree->items[first].label.layer == label.layer) {
            take_finger(tree, first, PHALANGES, fingers + PHALANGES * i);
            found = true;
        }
    }
    return found;
}

/* The first joints of the unbranched chains below the hand, past any metacarpal. A lone joint is a
 * socket for a prop. */
static size_t list_fingers(const mwi_joint_tree *tree, mw_index hand, size_t tips,
                           mw_index firsts[FINGERS]) {
    size_t count = 0;
    for (mw_index leaf = hand + 1; leaf < tree->items[hand].end; leaf++) {
        if (tree->items[leaf].child_count > 0) {
            continue;
        }
        mw_index first = leaf;
        while (tree->items[first].parent != hand &&
               tree->items[tree->items[first].parent].child_count == 1) {
            first = tree->items[first].parent;
        }
        const size_t length = chain_length(tree, first);
        if (length >= 2 + tips && count++ < FINGERS) {
            firsts[count - 1] = length > PHALANGES + tips ? tree->items[first].next : first;
        }
    }
    return count <= FINGERS ? count : 0;
}

/* The thumb starts nearest to the wrist, and each finger is the nearest to the one before. */
static void find_fingers_by_shape(const mwi_joint_tree *tree, mw_index hand, size_t tips,
                                  mw_index *fingers) {
    mw_index firsts[FINGERS];
    const size_t count = list_fingers(tree, hand, tips, firsts);
    mw_index previous = hand;
    for (size_t i = 0; i < count && count > 1; i++) {
        size_t nearest = i;
        for (size_t k = i + 1; k < count; k++) {
            if (mwi_joint_distance(tree, previous, firsts[k]) <
                mwi_joint_distance(tree, previous, firsts[nearest])) {
                nearest = k;
            }
        }
        const mw_index first = firsts[nearest];
        firsts[nearest] = firsts[i];
        take_finger(tree, first, chain_length(tree, first) - tips, fingers + PHALANGES * i);

        /* The thumb's root is near the middle of the wrist, so its next joint shows its side. */
        previous = i == 0 && tree->items[first].next != MW_NONE ? tree->items[first].next : first;
    }
}

void mwi_find_digits(const mwi_joint_tree *tree, mw_index *bones) {
    for (size_t side = 0; side < 2; side++) {
        const mw_index foot = bones[mwi_human_sided(MWI_LEFT_FOOT, side)];
        if (foot != MW_NONE) {
            bones[mwi_human_sided(MWI_LEFT_TOES, side)] =
                find_toes(tree, bones[mwi_human_sided(MWI_LEFT_LOWER_LEG, side)], foot);
        }
        const mw_index hand = bones[mwi_human_sided(MWI_LEFT_HAND, side)];
        const mw_index elbow = bones[mwi_human_sided(MWI_LEFT_LOWER_ARM, side)];
        mw_index *fingers = bones + mwi_human_sided(MWI_LEFT_THUMB, side);
        if (hand != MW_NONE &&
            !find_named_fingers(tree, hand, mwi_joint_distance(tree, elbow, hand), fingers)) {
            find_fingers_by_shape(tree, hand, mwi_rig_has_tips(tree, bones), fingers);
        }
    }
}
