#include "rig/humanoid/joint_tree.h"

typedef struct node_state {
    mw_index joint;
    bool in_skin, below_skin, above_skin;
} node_state;

static void mark_skins(const mw_scene *scene, mw_index skin, node_state *states) {
    for (mw_index i = 0; i < scene->skins.count; i++) {
        const mw_skin *record = &scene->skins.items[i];
        for (size_t k = 0; (skin == MW_NONE || skin == i) && k < record->joint_count; k++) {
            states[record->joints[k]].in_skin = true;
            for (mw_index node = record->joints[k]; node != MW_NONE && !states[node].above_skin;
                 node = scene->nodes.items[node].parent) {
                states[node].above_skin = true;
            }
        }
    }
}

/* A figure of rigid parts has meshes on its joints, but a mesh below a skin's joint is a prop. */
static bool is_wanted(const mw_node *node, const node_state *state, bool every_node) {
    if (every_node) {
        return node->first_child != MW_NONE ||
               (node->skin == MW_NONE && node->camera == MW_NONE && node->light == MW_NONE);
    }
    return state->above_skin || (state->below_skin && node->geometry == MW_NONE);
}

static void measure_subtrees(mwi_joint_tree *tree) {
    for (mw_index i = (mw_index)tree->count - 1; i > 0; i--) {
        mwi_tree_joint *joint = &tree->items[i];
        mwi_tree_joint *parent = &tree->items[joint->parent];
        parent->end = parent->end > joint->end ? parent->end : joint->end;
        parent->child_count++;
        const double reach = joint->reach + mwi_joint_distance(tree, i, joint->parent);
        if (reach >= parent->reach && joint->label.part != MWI_PART_ACCESSORY) {
            parent->reach = reach;
            parent->next = i;
        }
    }
}

bool mwi_joint_tree_build(mwi_job *job, const mw_pose *pose, mw_index skin, bool every_node,
                          mwi_joint_tree *tree) {
    const mw_scene *scene = pose->scene;
    node_state *states = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *states);
    mwi_indices order = {0};
    if (states != NULL && mwi_stage_list_nodes(job, scene, MW_NONE, &order)) {
        mark_skins(scene, skin, states);
        MWI_ADD(job, tree,
                (mwi_tree_joint){MW_NONE, MW_NONE, 1, MW_NONE, .label = mwi_joint_label_of(NULL)});
    }
    for (size_t i = 0; states != NULL && i < order.count && mwi_ok(job); i++) {
        const mw_index index = order.items[i];
        const mw_node *node = &scene->nodes.items[index];
        const node_state above = node->parent != MW_NONE ? states[node->parent] : (node_state){0};
        node_state *state = &states[index];
        state->below_skin = above.in_skin || above.below_skin;
        state->joint = above.joint;
        if (is_wanted(node, state, every_node)) {
            state->joint = (mw_index)tree->count;
            MWI_ADD(job, tree,
                    (mwi_tree_joint){index, above.joint, state->joint + 1, MW_NONE,
                                     .at = mwi_matrix_column(&pose->nodes[index].world, 3),
                                     .label = mwi_joint_label_of(node->name),
                                     .deforms = every_node || state->in_skin});
        }
    }
    if (mwi_ok(job) && tree->count > 0) {
        measure_subtrees(tree);
    }
    mwi_free(job->ctx, order.items);
    mwi_free(job->ctx, states);
    return mwi_ok(job);
}

mw_index mwi_joint_common_ancestor(const mwi_joint_tree *tree, mw_index a, mw_index b) {
    while (!mwi_joint_is_within(tree, b, a)) {
        a = tree->items[a].parent;
    }
    return a;
}

mw_index mwi_joint_find_named(const mwi_joint_tree *tree, mwi_body_part part, mwi_named_side side,
                              mw_index anchor, double nearest, double farthest) {
    mw_index best = MW_NONE;
    int best_score = -1;
    for (mw_index i = 1; i < tree->count; i++) {
        const mwi_tree_joint *joint = &tree->items[i];
        if (joint->label.part != part || i == anchor) {
            continue;
        }
        const bool is_below = anchor != 0 && mwi_joint_is_within(tree, i, anchor);
        const bool is_control = joint->label.layer == MWI_LAYER_CONTROL;
        const bool side_fits =
            joint->label.side == side ||
            (is_below && part != MWI_PART_EYE && joint->label.side != MWI_NAMED_NO_SIDE);
        const double distance = mwi_joint_distance(tree, i, anchor);
        const int score = 8 * (joint->label.layer == tree->items[anchor].label.layer) +
                          4 * !is_control + 2 * is_below + joint->deforms;
        if (side_fits && distance >= nearest && distance <= farthest && score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}
