/* The bones from the hips to the head, given the limbs. The hierarchy decides, since rigs agree on
 * it more than on names: "spine" is Rigify's hips, and CMU's chest. */
#include "rig/humanoid/joint_tree.h"

typedef struct torso {
    const mwi_joint_tree *tree;
    mw_index *bones;
    mwi_vec3 up;
    mwi_vec3 pelvis, shoulders; /* midway between the thighs, and between the upper arms */
    double length;              /* from one to the other */
    mw_index fork;              /* where the arms part */
    mwi_bone_layer layer;       /* of the limbs */
} torso;

static double height_over_shoulders(const torso *body, mw_index joint) {
    return mwi_dot(mwi_sub(body->tree->items[joint].at, body->shoulders), body->up) / body->length;
}

static bool is_at_pelvis(const torso *body, mw_index joint) {
    return mwi_length(mwi_sub(body->tree->items[joint].at, body->pelvis)) < 0.6 * body->length;
}

static bool is_on_spine(const torso *body, mw_index joint) {
    const mwi_joint_label label = body->tree->items[joint].label;
    return label.part >= MWI_PART_HIPS && label.part <= MWI_PART_HEAD &&
           label.side == MWI_NAMED_NO_SIDE && label.layer == body->layer;
}

/* Rigify's deforming spine is a chain of its own, from which no limb need hang. */
static bool find_separate_spine(const torso *body) {
    const mwi_joint_tree *tree = body->tree;
    mw_index hips = 1;
    while (hips < tree->count && !(is_on_spine(body, hips) && is_at_pelvis(body, hips))) {
        hips++;
    }
    if (hips == tree->count) {
        return false;
    }
    mw_index top = hips;
    for (mw_index i = hips; i < tree->items[hips].end; i++) {
        top = is_on_spine(body, i) && tree->items[top].label.part != MWI_PART_HEAD ? i : top;
    }
    body->bones[MWI_HIPS] = hips;
    body->bones[MWI_HEAD] = height_over_shoulders(body, top) > 0 ? top : MW_NONE;
    return true;
}

/* Biped's thighs hang from the spine, and its pelvis is the joint between them. */
static bool is_above_hips(const torso *body, mw_index joint) {
    const mwi_tree_joint *own = &body->tree->items[joint];
    const mwi_tree_joint *parent = &body->tree->items[own->parent];
    if (own->label.part != MWI_PART_UNKNOWN) {
        return own->label.part == MWI_PART_SPINE && parent->label.part == MWI_PART_HIPS;
    }
    const double rise = mwi_dot(mwi_sub(own->at, body->pelvis), body->up);
    return parent->deforms && parent->child_count == 1 && rise > 0.1 * body->length &&
           mwi_length(mwi_sub(parent->at, body->pelvis)) < 0.1 * rise;
}

/* The joint that carries all four limbs. */
static void find_hips(const torso *body) {
    const mwi_joint_tree *tree = body->tree;
    const mw_index legs = mwi_joint_common_ancestor(tree, body->bones[MWI_LEFT_UPPER_LEG],
                                                    body->bones[MWI_RIGHT_UPPER_LEG]);
    const mw_index all = mwi_joint_common_ancestor(tree, legs, body->fork);
    const bool is_apart = all == 0 || !is_at_pelvis(body, all) ||
                          (body->layer == MWI_LAYER_DEFORM && !is_on_spine(body, body->fork));
    if (is_apart && find_separate_spine(body)) {
        return;
    }
    if (all != 0) {
        body->bones[MWI_HIPS] = is_above_hips(body, all) ? tree->items[all].parent : all;
    }
}

/* The child that goes on upwards in the middle of the body, and leads highest. */
static mw_index next_upwards(const torso *body, mw_index joint) {
    const mwi_joint_tree *tree = body->tree;
    const mwi_vec3 side = mwi_unit(
        mwi_joint_offset(tree, body->bones[MWI_RIGHT_UPPER_ARM], body->bones[MWI_LEFT_UPPER_ARM]));
    mw_index best = MW_NONE;
    double highest = -HUGE_VAL;
    for (mw_index i = joint + 1; i < tree->items[joint].end; i = tree->items[i].end) {
        const mwi_vec3 step = mwi_joint_offset(tree, joint, i);
        const mw_index next = tree->items[i].next;
        const double height = fmax(height_over_shoulders(body, i),
                                   height_over_shoulders(body, next != MW_NONE ? next : i));
        if (mwi_dot(step, body->up) >= 0.5 * mwi_length(step) - 1e-3 * body->length &&
            fabs(mwi_dot(step, side)) < 0.3 * mwi_length(step) + 1e-3 * body->length &&
            !mwi_joint_is_within(tree, body->bones[MWI_LEFT_UPPER_ARM], i) &&
            !mwi_joint_is_within(tree, body->bones[MWI_RIGHT_UPPER_ARM], i) &&
            tree->items[i].label.part < MWI_PART_TIP && tree->items[i].deforms &&
            height > highest) {
            best = i;
            highest = height;
        }
    }
    return best;
}

/* The head is where the neck branches into a face or hair, or else its last joint but a tip. */
static mw_index find_head_by_shape(const torso *body) {
    const mwi_joint_tree *tree = body->tree;
    mw_index head = MW_NONE;
    size_t count = 0;
    for (mw_index at = next_upwards(body, body->fork); at != MW_NONE; at = next_upwards(body, at)) {
        if (++count > 1 && tree->items[at].child_count > 1) {
            /* Rigify's face is a joint of its own, in the same place as the head. */
            const bool is_face =
                count > 2 && mwi_joint_distance(tree, head, at) < 0.01 * body->length;
            return is_face ? head : at;
        }
        head = at;
    }
    if (count < 2 || tree->items[head].child_count > 0) {
        return head;
    }
    const mw_index below = tree->items[head].parent;
    const bool is_skull =
        count > 2 && mwi_joint_distance(tree, below, head) >
                         1.6 * mwi_joint_distance(tree, tree->items[below].parent, below);
    return is_skull || mwi_rig_has_tips(tree, body->bones) ? below : head;
}

static mw_index find_head(const torso *body) {
    const mw_index named =
        mwi_joint_find_named(body->tree, MWI_PART_HEAD, MWI_NAMED_NO_SIDE, body->fork, 0, HUGE_VAL);
    const bool fits = named != MW_NONE &&
                      mwi_joint_is_within(body->tree, named, body->bones[MWI_HIPS]) &&
                      height_over_shoulders(body, named) > -0.3;
    return fits ? named : find_head_by_shape(body);
}

/* The lowest joint that is called a neck, or else the lowest that is past the arms. */
static mw_index find_neck(const torso *body) {
    const mwi_joint_tree *tree = body->tree;
    const mw_index hips = body->bones[MWI_HIPS];
    const bool carries_arms = body->fork != hips && mwi_joint_is_within(tree, body->fork, hips);
    mw_index named = MW_NONE;
    mw_index placed = MW_NONE;
    for (mw_index at = tree->items[body->bones[MWI_HEAD]].parent;
         at != hips && mwi_joint_is_within(tree, at, hips); at = tree->items[at].parent) {
        named = tree->items[at].label.part == MWI_PART_NECK ? at : named;
        if (carries_arms ? at > body->fork : height_over_shoulders(body, at) > -0.05) {
            placed = at;
        }
    }

    /* Biped's clavicles hang from its neck. */
    if (placed == MW_NONE && carries_arms && height_over_shoulders(body, body->fork) > 0.05 &&
        tree->items[body->fork].label.part == MWI_PART_UNKNOWN &&
        tree->items[body->fork].parent != hips) {
        placed = body->fork;
    }
    return named != MW_NONE ? named : placed;
}

/* Of the joints after the hips and up to `top`, the first, the middle and the last. */
static void share_spine(const torso *body, mw_index top) {
    const mwi_joint_tree *tree = body->tree;
    const mw_index hips = body->bones[MWI_HIPS];
    size_t count = 0;
    for (mw_index at = top; at != hips && mwi_joint_is_within(tree, at, hips);
         at = tree->items[at].parent) {
        count++;
    }
    mw_index at = top;
    for (size_t place = count; place-- > 0; at = tree->items[at].parent) {
        if (place == 0) {
            body->bones[MWI_SPINE] = at;
        } else if (place == count / 2) {
            body->bones[MWI_CHEST] = at;
        } else if (place == count - 1) {
            body->bones[MWI_UPPER_CHEST] = at;
        }
    }
}

static mw_index find_shoulder(const torso *body, mw_index arm) {
    const mwi_joint_tree *tree = body->tree;
    mw_index highest = MW_NONE;
    mw_index named = MW_NONE;
    for (mw_index at = tree->items[arm].parent; at != body->fork; at = tree->items[at].parent) {
        const mwi_joint_label label = tree->items[at].label;
        const bool is_named = label.part == MWI_PART_CLAVICLE || label.part == MWI_PART_SHOULDER;
        named = is_named && label.layer == body->layer ? at : named;
        highest = at;
    }
    if (named == MW_NONE && body->layer == MWI_LAYER_DEFORM) {
        named = mwi_joint_find_named(tree, MWI_PART_SHOULDER, tree->items[arm].label.side, arm, 0,
                                     body->length);
        named = mwi_joint_is_within(tree, named, arm) ? MW_NONE : named;
    }
    return named != MW_NONE ? named : highest;
}

static void find_face(const torso *body) {
    const mwi_joint_tree *tree = body->tree;
    mw_index *bones = body->bones;
    for (size_t side = 0; side <= MWI_NAMED_NO_SIDE; side++) {
        const bool is_eye = side != MWI_NAMED_NO_SIDE;
        const mwi_human_bone bone = is_eye ? mwi_human_sided(MWI_LEFT_EYE, side) : MWI_JAW;
        const mwi_named_side called =
            is_eye ? tree->items[bones[mwi_human_sided(MWI_LEFT_UPPER_ARM, side)]].label.side
                   : MWI_NAMED_NO_SIDE;
        const mw_index found = mwi_joint_find_named(tree, is_eye ? MWI_PART_EYE : MWI_PART_JAW,
                                                    called, bones[MWI_HEAD], 0, HUGE_VAL);
        if (mwi_joint_is_within(tree, found, bones[MWI_HEAD]) &&
            is_eye == (called != MWI_NAMED_NO_SIDE)) {
            bones[bone] = found;
        }
    }
}

void mwi_find_torso(const mwi_joint_tree *tree, mwi_vec3 up, mw_index *bones) {
    const mw_index left = bones[MWI_LEFT_UPPER_ARM];
    const mw_index right = bones[MWI_RIGHT_UPPER_ARM];
    torso body = {tree,
                  bones,
                  up,
                  mwi_joint_midpoint(tree, bones[MWI_LEFT_UPPER_LEG], bones[MWI_RIGHT_UPPER_LEG]),
                  mwi_joint_midpoint(tree, left, right),
                  .fork = mwi_joint_common_ancestor(tree, left, right),
                  .layer = tree->items[left].label.layer};
    body.length = mwi_length(mwi_sub(body.shoulders, body.pelvis));
    find_hips(&body);
    if (bones[MWI_HIPS] == MW_NONE || body.fork == left || body.fork == right) {
        return;
    }
    bones[MWI_HEAD] = bones[MWI_HEAD] != MW_NONE ? bones[MWI_HEAD] : find_head(&body);
    mw_index top = body.fork;
    if (bones[MWI_HEAD] != MW_NONE) {
        bones[MWI_NECK] = find_neck(&body);
        top = tree->items[bones[bones[MWI_NECK] != MW_NONE ? MWI_NECK : MWI_HEAD]].parent;
        find_face(&body);
    }
    share_spine(&body, top);
    bones[MWI_LEFT_SHOULDER] = find_shoulder(&body, left);
    bones[MWI_RIGHT_SHOULDER] = find_shoulder(&body, right);
}
