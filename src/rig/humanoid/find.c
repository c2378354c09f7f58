/* Finds a humanoid: by a VRM file's own list, else by names, else by shape. Each gives the limbs,
 * which must be placed as a person's are, and the other bones follow from those. */
#include "rig/humanoid/joint_tree.h"

#include <stdio.h>

static void clear(mw_index *bones) {
    memset(bones, 0xff, MWI_HUMAN_BONES * sizeof *bones);
}

static void store_limb(mw_index *upper, mwi_limb limb) {
    upper[0] = limb.upper;
    upper[1] = limb.lower;
    upper[2] = limb.end;
}

static void store_limbs(const mwi_limbs *limbs, mw_index *bones) {
    for (size_t side = 0; side < 2; side++) {
        store_limb(bones + mwi_human_sided(MWI_LEFT_UPPER_LEG, side), limbs->legs[side]);
        store_limb(bones + mwi_human_sided(MWI_LEFT_UPPER_ARM, side), limbs->arms[side]);
    }
}

static mwi_limb load_limb(const mw_index *upper) {
    return (mwi_limb){upper[0], upper[1], upper[2]};
}

/* Counts the required bones from `first` on that are absent, and names them as the problem. */
static size_t note_missing(const mw_index *bones, mwi_human_bone first, mwi_humanoid *humanoid) {
    size_t count = 0;
    size_t length = 0;
    for (mwi_human_bone bone = first; bone < MWI_HUMAN_BONES; bone++) {
        if (mwi_human_bone_is_required(bone) && bones[bone] == MW_NONE) {
            length += (size_t)snprintf(
                humanoid->problem + length, sizeof humanoid->problem - length, "%s%s",
                count++ == 0 ? "no joint matches " : ", ", mwi_human_bone_name(bone));
        }
    }
    return count;
}

/* The list holds node numbers, which an edit of the scene may have outdated. */
static bool use_declared(const mwi_joint_tree *tree, const mw_index *nodes, mw_index *bones,
                         mwi_humanoid *humanoid) {
    clear(bones);
    for (mw_index i = 1; i < tree->count && nodes[MWI_HIPS] != MW_NONE; i++) {
        for (size_t bone = 0; bone < MWI_HUMAN_BONES; bone++) {
            bones[bone] = nodes[bone] == tree->items[i].node ? i : bones[bone];
        }
    }
    for (mwi_human_bone bone = MWI_SPINE; bone < MWI_HUMAN_BONES; bone++) {
        const mw_index parent = bones[mwi_human_bone_parent(bone)];
        if (bones[bone] != MW_NONE && parent != MW_NONE &&
            (parent == bones[bone] || !mwi_joint_is_within(tree, bones[bone], parent))) {
            return false;
        }
    }
    mwi_limbs limbs = {
        {load_limb(bones + MWI_LEFT_UPPER_LEG), load_limb(bones + MWI_RIGHT_UPPER_LEG)},
        {load_limb(bones + MWI_LEFT_UPPER_ARM), load_limb(bones + MWI_RIGHT_UPPER_ARM)}};
    if (note_missing(bones, MWI_HIPS, humanoid) > 0 || mwi_limbs_check(tree, &limbs) != NULL) {
        return false;
    }
    mwi_limbs_orient(tree, &limbs, humanoid);
    if (limbs.legs[0].upper != bones[MWI_LEFT_UPPER_LEG]) {
        humanoid->left = mwi_negate(humanoid->left);
        humanoid->forward = mwi_negate(humanoid->forward);
    }
    return true;
}

static bool complete(const mwi_joint_tree *tree, mwi_limbs *limbs, mw_index *bones,
                     mwi_humanoid *humanoid) {
    clear(bones);
    mwi_limbs_orient(tree, limbs, humanoid);
    store_limbs(limbs, bones);
    mwi_find_torso(tree, humanoid->up, bones);
    mwi_find_digits(tree, bones);
    return note_missing(bones, MWI_HIPS, humanoid) == 0;
}

static bool recognise(const mwi_joint_tree *tree, mw_index *bones, mwi_humanoid *humanoid) {
    mwi_limbs limbs = mwi_limbs_by_name(tree);
    clear(bones);
    store_limbs(&limbs, bones);
    const size_t missing = note_missing(bones, MWI_SPINE, humanoid);
    const char *named_problem = missing == 0 ? mwi_limbs_check(tree, &limbs) : NULL;
    if (missing == 0 && named_problem == NULL) {
        return complete(tree, &limbs, bones, humanoid);
    }
    limbs.legs[0].upper = MW_NONE;
    const char *problem = mwi_limbs_by_shape(tree, &limbs);
    if (problem == NULL) {
        return complete(tree, &limbs, bones, humanoid);
    }

    /* The names say best what is amiss if they gave most of the limbs' eight bones, or half of
     * them where the shape gave none. */
    if (missing == 0 || missing > (limbs.legs[0].upper != MW_NONE ? 1U : 4U)) {
        snprintf(humanoid->problem, sizeof humanoid->problem, "%s",
                 missing == 0 ? named_problem : problem);
    }
    return false;
}

static bool find_among(mwi_job *job, const mw_pose *pose, mw_index skin, bool every_node,
                       mwi_humanoid *humanoid) {
    *humanoid = (mwi_humanoid){.left = {1, 0, 0}, .up = {0, 1, 0}, .forward = {0, 0, 1}};
    mw_index declared[MWI_HUMAN_BONES];
    mw_index bones[MWI_HUMAN_BONES];
    clear(declared);
    clear(humanoid->nodes);
    mwi_joint_tree tree = {0};
    if (mwi_read_vrm_bones(job, pose->scene, declared) &&
        mwi_joint_tree_build(job, pose, skin, every_node, &tree)) {
        humanoid->found =
            use_declared(&tree, declared, bones, humanoid) || recognise(&tree, bones, humanoid);
        for (size_t i = 0; i < MWI_HUMAN_BONES; i++) {
            humanoid->nodes[i] = bones[i] != MW_NONE ? tree.items[bones[i]].node : MW_NONE;
        }
    }
    if (humanoid->found) {
        humanoid->problem[0] = '\0';
    }
    mwi_free(job->ctx, tree.items);
    return mwi_ok(job);
}

bool mwi_humanoid_find_in_skin(mwi_job *job, const mw_pose *pose, mw_index skin,
                               mwi_humanoid *humanoid) {
    const bool has_skins = pose->scene->skins.count > 0;
    if (!find_among(job, pose, skin, !has_skins, humanoid)) {
        return false;
    }

    /* The skins may belong to a cape or a pet, beside a figure of rigid parts. */
    mwi_humanoid other;
    if (!humanoid->found && has_skins && skin == MW_NONE &&
        find_among(job, pose, skin, true, &other) && other.found) {
        *humanoid = other;
    }
    return mwi_ok(job);
}

bool mwi_humanoid_find(mwi_job *job, const mw_pose *pose, mwi_humanoid *humanoid) {
    return mwi_humanoid_find_in_skin(job, pose, MW_NONE, humanoid);
}
