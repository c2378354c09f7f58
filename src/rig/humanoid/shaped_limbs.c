/* Limbs by their shape. A limb is a chain with two long bones of about one length, and its twin is
 * a sibling chain with the same lengths. Lengths do not depend on the pose or the axes. Of all such
 * pairs, the legs and arms are the two that make the largest body. */
#include "rig/humanoid/joint_tree.h"

/* These keep the search linear. Chains that are left out are the shortest, such as fingers. */
enum {
    MOST_BRANCHES = 96,
    LONGEST_CHAIN = 14
};

typedef enum limb_kind {
    LEG,
    ARM
} limb_kind;

typedef struct scored_limb {
    mwi_limb limb;
    double score; /* about a bone's length, and less the less it is like a limb; 0 for none */
} scored_limb;

/* A child of a joint that has several. */
typedef struct branch {
    mw_index top;
    scored_limb as[2]; /* by limb_kind */
    size_t twin[2];    /* the branch that is most like it, or itself */
} branch;

typedef struct search {
    const mwi_joint_tree *tree;
    branch branches[MOST_BRANCHES];
    size_t count;
} search;

typedef struct chain {
    mw_index joints[LONGEST_CHAIN];
    size_t count;
    mw_index loose_end; /* a joint elsewhere that lies where the chain would go on, or MW_NONE */
} chain;

static double ratio(double a, double b) {
    return a > 0 && b > 0 ? fmin(a, b) / fmax(a, b) : 0;
}

/* Keeps the branches with the longest reach, in that order. */
static void list_branches(search *work) {
    const mwi_tree_joint *joints = work->tree->items;
    for (mw_index i = 1; i < work->tree->count; i++) {
        if (joints[joints[i].parent].child_count < 2 || !(joints[i].reach > 0) ||
            joints[i].label.part == MWI_PART_ACCESSORY) {
            continue;
        }
        size_t place = work->count;
        work->count = mwi_min(work->count + 1, MOST_BRANCHES);
        for (; place > 0 && joints[work->branches[place - 1].top].reach < joints[i].reach;
             place--) {
            if (place < MOST_BRANCHES) {
                work->branches[place].top = work->branches[place - 1].top;
            }
        }
        if (place < MOST_BRANCHES) {
            work->branches[place].top = i;
        }
    }
}

/* The joint nearest to `point`, within `radius`, that is neither above nor below `top`. */
static mw_index find_loose(const mwi_joint_tree *tree, mw_index top, mwi_vec3 point,
                           double radius) {
    mw_index best = MW_NONE;
    for (mw_index i = 1; i < tree->count; i++) {
        const double distance = mwi_length(mwi_sub(tree->items[i].at, point));

        /* Of joints in one place, a child is the hand or foot and its parent the IK bone. */
        const bool is_better = distance < radius || (distance == radius && best != MW_NONE &&
                                                     tree->items[i].parent == best);
        if (is_better && tree->items[i].deforms && !mwi_joint_is_within(tree, i, top) &&
            !mwi_joint_is_within(tree, top, i)) {
            best = i;
            radius = distance;
        }
    }
    return best;
}

static chain follow(const mwi_joint_tree *tree, mw_index top) {
    chain path = {.loose_end = MW_NONE};
    for (mw_index at = top; at != MW_NONE && path.count < LONGEST_CHAIN;
         at = tree->items[at].next) {
        path.joints[path.count++] = at;
    }
    if (path.count == 2 || path.count == 3) {
        const mw_index last = path.joints[path.count - 1];
        const mwi_vec3 bone = mwi_joint_offset(tree, path.joints[path.count - 2], last);
        path.loose_end =
            find_loose(tree, top, mwi_add(tree->items[last].at, bone), 0.5 * mwi_length(bone));
    }
    return path;
}

/* How well a stretch of the chain passes for one bone: twist joints divide it evenly, in line. */
static double likeness_to_bone(const mwi_joint_tree *tree, const chain *path, size_t from,
                               size_t to) {
    const double chord = mwi_joint_distance(tree, path->joints[from], path->joints[to]);
    double sum = 0;
    double shortest = HUGE_VAL;
    double longest = 0;
    for (size_t i = from; i < to; i++) {
        const double piece = mwi_joint_distance(tree, path->joints[i], path->joints[i + 1]);
        sum += piece;
        shortest = piece > 0.02 * chord ? fmin(shortest, piece) : shortest;
        longest = fmax(longest, piece);
    }
    if (longest > 0.97 * sum) {
        return to == from + 1 ? 1 : 0.9;
    }
    return 0.88 * sqrt(ratio(shortest, longest)) * fmax(0, 1 - 25 * (1 - ratio(chord, sum)));
}

static bool has_fingers(const mwi_joint_tree *tree, mw_index hand) {
    size_t count = 0;
    for (mw_index i = hand + 1; i < tree->items[hand].end && count < 3; i = tree->items[i].end) {
        count += tree->items[i].child_count > 0;
    }
    return count == 3;
}

static double score_limb(const mwi_joint_tree *tree, mw_index top, mwi_limb limb, limb_kind kind) {
    const mwi_vec3 bone = mwi_joint_offset(tree, limb.upper, limb.lower);
    const double upper = mwi_length(bone);
    const double lower = mwi_joint_distance(tree, limb.lower, limb.end);
    if (ratio(upper, lower) < 0.4) {
        return 0;
    }

    const bool is_hand = kind == ARM && has_fingers(tree, limb.end);

    /* Before an arm comes at most a clavicle, and before a leg a bone that goes sideways. */
    const mwi_vec3 before = mwi_joint_offset(tree, top, limb.upper);
    const double skipped = kind == LEG ? fmax(0, mwi_dot(before, bone)) / (upper * upper)
                                       : (is_hand ? 0.25 : 0.5) * mwi_length(before) / upper;
    const double beyond = is_hand ? 0 : fmax(0, tree->items[limb.end].reach / lower - 0.8);
    const double control = tree->items[limb.lower].label.layer == MWI_LAYER_CONTROL ? 0.5 : 1;
    return (is_hand ? 2 : 1) * control * fmin(upper, lower) * sqrt(ratio(upper, lower)) /
           (1 + skipped * skipped + 0.5 * beyond);
}

static void keep_better(scored_limb *best, mwi_limb limb, double score) {
    if (score > best->score) {
        *best = (scored_limb){limb, score};
    }
}

/* Clavicles start side by side or at the neck, and upper arms far from both. */
static double distance_to_siblings(const mwi_joint_tree *tree, mw_index top) {
    const mw_index parent = tree->items[top].parent;
    double nearest = HUGE_VAL;
    for (mw_index i = parent + 1; i < tree->items[parent].end; i = tree->items[i].end) {
        if (i != top && tree->items[i].reach > 0.5 * tree->items[top].reach) {
            nearest = fmin(nearest, mwi_joint_distance(tree, i, top));
        }
    }
    return nearest;
}

static scored_limb best_limb(const mwi_joint_tree *tree, const chain *path, limb_kind kind) {
    const mw_index *joints = path->joints;
    const double apart = kind == ARM ? distance_to_siblings(tree, joints[0]) : HUGE_VAL;
    scored_limb best = {0};
    for (size_t a = 0; a < mwi_min(path->count, 4); a++) {
        for (size_t b = a + 1; b < mwi_min(path->count, a + 5); b++) {
            const bool is_central =
                a == 0 && apart < 0.4 * mwi_joint_distance(tree, joints[0], joints[b]);
            const double upper = (is_central ? 0.3 : 1) * likeness_to_bone(tree, path, a, b);
            for (size_t c = b + 1; c < mwi_min(path->count, b + 5); c++) {
                const mwi_limb limb = {joints[a], joints[b], joints[c]};
                keep_better(&best, limb,
                            upper * likeness_to_bone(tree, path, b, c) *
                                score_limb(tree, joints[0], limb, kind));
            }
        }
    }
    if (path->loose_end != MW_NONE) {
        const mwi_limb limb = {joints[path->count - 2], joints[path->count - 1], path->loose_end};
        keep_better(&best, limb, 0.8 * score_limb(tree, joints[0], limb, kind));
    }
    return best;
}

/* How nearly two limbs have the same bones, from 0 to 1. */
static double symmetry(const mwi_joint_tree *tree, mwi_limb a, mwi_limb b) {
    const mw_index fork = mwi_joint_common_ancestor(tree, a.upper, b.upper);
    const double upper = mwi_joint_distance(tree, a.upper, a.lower);
    const double root =
        mwi_joint_distance(tree, fork, a.upper) - mwi_joint_distance(tree, fork, b.upper);
    if (a.end == b.end || mwi_joint_distance(tree, a.upper, b.upper) < 0.05 * upper) {
        return 0;
    }
    return ratio(upper, mwi_joint_distance(tree, b.upper, b.lower)) *
           ratio(mwi_joint_distance(tree, a.lower, a.end),
                 mwi_joint_distance(tree, b.lower, b.end)) /
           (1 + fabs(root) / upper);
}

static void find_twin(search *work, size_t index, limb_kind kind) {
    const mwi_tree_joint *joints = work->tree->items;
    branch *own = &work->branches[index];
    double best = 0.75;
    own->twin[kind] = index;
    for (size_t i = 0; i < work->count && own->as[kind].score > 0; i++) {
        const branch *other = &work->branches[i];
        if (i != index && other->as[kind].score > 0 &&
            joints[other->top].parent == joints[own->top].parent) {
            const double likeness = symmetry(work->tree, own->as[kind].limb, other->as[kind].limb) *
                                    pow(ratio(own->as[kind].score, other->as[kind].score), 0.1);
            own->twin[kind] = likeness > best ? i : own->twin[kind];
            best = fmax(best, likeness);
        }
    }
}

/* Legs end in a foot, which turns away from the shin. The chains of a skirt or a cape do not. */
static double foot_bonus(const mwi_joint_tree *tree, mwi_limb leg) {
    const mw_index toes = tree->items[leg.end].next;
    const mwi_vec3 shin = mwi_unit(mwi_joint_offset(tree, leg.lower, leg.end));
    return toes == MW_NONE
               ? 1
               : 1 + mwi_length(mwi_cross(shin, mwi_unit(mwi_joint_offset(tree, leg.end, toes))));
}

/* A body that is not upright keeps part of its score, so that an animal is seen as one, and not as
 * a person who is made of its forelegs and its ears. */
static double score_body(const search *work, const branch *leg, const branch *arm,
                         mwi_limbs *body) {
    const mwi_joint_tree *tree = work->tree;
    const branch *legs[2] = {leg, &work->branches[leg->twin[LEG]]};
    const branch *arms[2] = {arm, &work->branches[arm->twin[ARM]]};
    for (size_t side = 0; side < 2; side++) {
        body->legs[side] = legs[side]->as[LEG].limb;
        body->arms[side] = arms[side]->as[ARM].limb;
        if (legs[0] == legs[1] || arms[0] == arms[1] ||
            mwi_joint_is_within(tree, arm->top, legs[side]->top)) {
            return 0;
        }
    }
    const mw_index pelvis = tree->items[leg->top].parent;
    const mw_index chest = tree->items[arm->top].parent;
    if (mwi_joint_is_within(tree, pelvis, chest)) {
        return 0;
    }
    const mwi_vec3 hips = mwi_joint_midpoint(tree, body->legs[0].upper, body->legs[1].upper);
    const mwi_vec3 neck = mwi_joint_midpoint(tree, body->arms[0].upper, body->arms[1].upper);
    const double torso = mwi_length(mwi_sub(neck, hips));

    /* Limbs start near the joint that they hang from, unlike IK controls. */
    const double gaps = mwi_length(mwi_sub(hips, tree->items[pelvis].at)) +
                        mwi_length(mwi_sub(neck, tree->items[chest].at));

    /* Arms start farther apart than braids, or the chains of a cape. */
    const double width = mwi_joint_distance(tree, body->arms[0].upper, body->arms[1].upper);
    return (mwi_limbs_check(tree, body) == NULL ? 1 : 0.3) * ratio(width, width + torso) *
           foot_bonus(tree, body->legs[0]) * leg->as[LEG].score * arm->as[ARM].score *
           ratio(torso, torso + gaps);
}

/* How many chains are as long as the legs, and bent as an insect's legs are. */
static size_t count_bent_legs(const search *work, mwi_limb leg) {
    const mwi_joint_tree *tree = work->tree;
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        const branch *other = &work->branches[i];
        if (other->twin[LEG] != i) {
            const mwi_limb limb = other->as[LEG].limb;
            const mwi_vec3 upper = mwi_joint_offset(tree, limb.upper, limb.lower);
            const mwi_vec3 lower = mwi_joint_offset(tree, limb.lower, limb.end);
            const double bend = mwi_dot(mwi_unit(upper), mwi_unit(lower));
            count +=
                ratio(mwi_length(upper), mwi_joint_distance(tree, leg.upper, leg.lower)) > 0.6 &&
                bend < 0.9;
        }
    }
    return count;
}

/* A chain may end in a mere tip, where the real hand or foot hangs from an IK bone. */
static void prefer_loose_end(const mwi_joint_tree *tree, mwi_limb *limb) {
    const mwi_tree_joint *end = &tree->items[limb->end];
    if (end->child_count == 0) {
        const double radius = 0.2 * mwi_joint_distance(tree, limb->lower, limb->end);
        const mw_index loose = find_loose(tree, limb->upper, end->at, radius);
        if (loose != MW_NONE && (!end->deforms || tree->items[loose].child_count > 0)) {
            limb->end = loose;
        }
    }
}

const char *mwi_limbs_by_shape(const mwi_joint_tree *tree, mwi_limbs *limbs) {
    search work = {.tree = tree};
    list_branches(&work);
    for (size_t i = 0; i < work.count; i++) {
        const chain path = follow(tree, work.branches[i].top);
        work.branches[i].as[LEG] = best_limb(tree, &path, LEG);
        work.branches[i].as[ARM] = best_limb(tree, &path, ARM);
    }
    for (size_t i = 0; i < work.count; i++) {
        find_twin(&work, i, LEG);
        find_twin(&work, i, ARM);
    }
    double best = 0;
    for (size_t i = 0; i < work.count * work.count; i++) {
        mwi_limbs body;
        const double score = score_body(&work, &work.branches[i / work.count],
                                        &work.branches[i % work.count], &body);
        if (score > best) {
            best = score;
            *limbs = body;
        }
    }
    if (best == 0) {
        return "no joints are named or placed as a pair of legs and a pair of arms";
    }
    if (count_bent_legs(&work, limbs->legs[0]) >= 6) {
        return "it has more than two pairs of legs";
    }
    for (size_t side = 0; side < 2; side++) {
        prefer_loose_end(tree, &limbs->legs[side]);
        prefer_loose_end(tree, &limbs->arms[side]);
    }
    return mwi_limbs_check(tree, limbs);
}
