/* The nodes in which a humanoid is looked for, and the stages of that search. They refer to joints
 * by their place in the tree's list. */
#ifndef MWI_RIG_HUMANOID_JOINT_TREE_H
#define MWI_RIG_HUMANOID_JOINT_TREE_H

#include "rig/humanoid/humanoid.h"
#include "rig/humanoid/labels.h"

typedef struct mwi_tree_joint {
    mw_index node;
    mw_index parent;
    mw_index end;  /* the first joint after its subtree */
    mw_index next; /* the child on the longest path down, or MW_NONE */
    size_t child_count;
    double reach; /* that path's length */
    mwi_vec3 at;
    mwi_joint_label label;
    bool deforms; /* a skin has it, or there is no skin */
} mwi_tree_joint;

/* In depth-first order. The first has no node, and is the parent of all roots. */
typedef MWI_LIST(mwi_tree_joint) mwi_joint_tree;

/* Fills the empty tree with the joints of `skin`, or of all skins, and the nodes above and below
 * them. With `every_node`, skins are ignored. */
bool mwi_joint_tree_build(mwi_job *job, const mw_pose *pose, mw_index skin, bool every_node,
                          mwi_joint_tree *tree);

/* Whether `joint` is `top` or below it. False if either is MW_NONE. */
static inline bool mwi_joint_is_within(const mwi_joint_tree *tree, mw_index joint, mw_index top) {
    return top != MW_NONE && joint >= top && joint < tree->items[top].end;
}

static inline mwi_vec3 mwi_joint_offset(const mwi_joint_tree *tree, mw_index from, mw_index to) {
    return mwi_sub(tree->items[to].at, tree->items[from].at);
}

static inline double mwi_joint_distance(const mwi_joint_tree *tree, mw_index a, mw_index b) {
    return mwi_length(mwi_joint_offset(tree, a, b));
}

static inline mwi_vec3 mwi_joint_midpoint(const mwi_joint_tree *tree, mw_index a, mw_index b) {
    return mwi_scale(mwi_add(tree->items[a].at, tree->items[b].at), 0.5);
}

mw_index mwi_joint_common_ancestor(const mwi_joint_tree *tree, mw_index a, mw_index b);

/* The joint with this part and side that best follows `anchor`, from `nearest` to `farthest` away
 * from it, or MW_NONE. One below the anchor is preferred, and then one of its layer. */
mw_index mwi_joint_find_named(const mwi_joint_tree *tree, mwi_body_part part, mwi_named_side side,
                              mw_index anchor, double nearest, double farthest);

/* Any may be MW_NONE. */
typedef struct mwi_limb {
    mw_index upper, lower, end;
} mwi_limb;

/* Each pair is in either order until mwi_limbs_orient. */
typedef struct mwi_limbs {
    mwi_limb legs[2], arms[2];
} mwi_limbs;

/* named_limbs.c: as many as the names give, with the one that is called left first. */
mwi_limbs mwi_limbs_by_name(const mwi_joint_tree *tree);

/* shaped_limbs.c: the two pairs of chains that are most like legs and arms. Returns NULL, or what
 * is lacking. */
const char *mwi_limbs_by_shape(const mwi_joint_tree *tree, mwi_limbs *limbs);

/* posture.c: NULL if the four limbs are placed as a person's are, and otherwise why not. */
const char *mwi_limbs_check(const mwi_joint_tree *tree, const mwi_limbs *limbs);

/* Finds the rig's axes, and puts the left limbs first. */
void mwi_limbs_orient(const mwi_joint_tree *tree, mwi_limbs *limbs, mwi_humanoid *humanoid);

/* These take a joint for each bone, with the limbs filled in, and add to them. */

/* torso.c: from the hips to the head, with the shoulders, the eyes and the jaw. */
void mwi_find_torso(const mwi_joint_tree *tree, mwi_vec3 up, mw_index *bones);

/* digits.c: toes and fingers. */
void mwi_find_digits(const mwi_joint_tree *tree, mw_index *bones);

/* Whether the rig ends its chains with joints that only mark a tip, judged by a foot. */
bool mwi_rig_has_tips(const mwi_joint_tree *tree, const mw_index *bones);

/* vrm.c: the nodes that a VRM file lists. The others are left alone. */
bool mwi_read_vrm_bones(mwi_job *job, const mw_scene *scene, mw_index *nodes);

#endif
