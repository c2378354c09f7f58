/* Matching objects by name, and listing what changed among them. */
#include "base/names.h"
#include "diff/comparison.h"

/* The allowed change in an axis of a node's matrix, relative to its length. */
#define AXIS_TOLERANCE 0.01

const char *mwi_diff_label(mwi_diff *diff, size_t side, mw_kind kind, mw_index index) {
    const char *name = mw_scene_name(diff->scenes[side], kind, index);
    const mw_image *image = kind == MW_IMAGES ? mw_scene_image(diff->scenes[side], index) : NULL;
    name = name == NULL && image != NULL ? image->uri : name;
    mwi_text number = mwi_text_begin(diff->job);
    if (index == MW_NONE) {
        name = "(none)";
    } else if (name == NULL) {
        mwi_text_unsigned(&number, index);
        name = mwi_text_string(&number);
    }
    name = mwi_arena_string(diff->job, diff->result->arena, name);
    mwi_text_free(&number);
    return name;
}

void mwi_diff_note(mwi_diff *diff, mw_kind kind, mw_change_type type, mw_index index,
                   const char *detail, bool differs) {
    const mw_change change = {kind, type,
                              mwi_diff_label(diff, type == MW_CHANGE_ADDED, kind, index),
                              mwi_arena_string(diff->job, diff->result->arena, detail), differs};
    (void)MWI_ADD(diff->job, &diff->result->changes, change);
}

static const char *name_of(const mw_scene *scene, mw_kind kind, mw_index index) {
    return mwi_name_or_empty(mw_scene_name(scene, kind, index));
}

mw_index *mwi_diff_match_names(mwi_diff *diff, mw_kind kind) {
    mwi_job *job = diff->job;
    const size_t counts[2] = {mw_scene_count(diff->scenes[0], kind),
                              mw_scene_count(diff->scenes[1], kind)};
    mw_index *matches = mwi_alloc(job, counts[0], sizeof *matches);
    mw_index *next = mwi_alloc(job, counts[1], sizeof *next);   /* of the same name */
    mw_index *heads = mwi_alloc(job, counts[1], sizeof *heads); /* at the last of each name */
    mwi_names lasts = {0};
    for (mw_index i = (mw_index)counts[1]; mwi_ok(job) && i-- > 0;) {
        const char *name = name_of(diff->scenes[1], kind, i);
        if (mwi_names_add(job, &lasts, name, i)) {
            const mw_index last = mwi_names_get(&lasts, name);
            next[i] = last == i ? MW_NONE : heads[last];
            heads[last] = i;
        }
    }
    for (mw_index i = 0; mwi_ok(job) && i < counts[0]; i++) {
        const mw_index last = mwi_names_get(&lasts, name_of(diff->scenes[0], kind, i));
        matches[i] = last != MW_NONE ? heads[last] : MW_NONE;
        if (matches[i] != MW_NONE) {
            heads[last] = next[matches[i]];
        }
    }
    mwi_names_free(job->ctx, &lasts);
    mwi_free(job->ctx, next);
    mwi_free(job->ctx, heads);
    return matches;
}

static void pair_unmatched(mwi_diff *diff, mw_kind kind, mw_index *matches, bool *taken,
                           mwi_alike_test *alike) {
    const size_t other_count = mw_scene_count(diff->scenes[1], kind);
    mw_index other = 0;
    for (mw_index i = 0; i < mw_scene_count(diff->scenes[0], kind); i++) {
        while (other < other_count && taken[other]) {
            other++;
        }
        if (matches[i] == MW_NONE && other < other_count && alike(diff, i, other)) {
            matches[i] = other;
            taken[other] = true;
        }
    }
}

bool mwi_diff_note_unmatched(mwi_diff *diff, mw_kind kind, mw_index *matches, mwi_alike_test *alike,
                             bool loss_differs) {
    const mw_scene *a = diff->scenes[0];
    const mw_scene *b = diff->scenes[1];
    bool *taken = mwi_alloc_zeroed(diff->job, mw_scene_count(b, kind), sizeof *taken);
    for (mw_index i = 0; mwi_ok(diff->job) && i < mw_scene_count(a, kind); i++) {
        if (matches[i] != MW_NONE) {
            taken[matches[i]] = true;
        }
    }
    if (mwi_ok(diff->job) && alike != NULL) {
        pair_unmatched(diff, kind, matches, taken, alike);
    }
    for (mw_index i = 0; mwi_ok(diff->job) && i < mw_scene_count(a, kind); i++) {
        if (matches[i] == MW_NONE) {
            mwi_diff_note(diff, kind, MW_CHANGE_REMOVED, i, NULL, loss_differs);
        } else if (strcmp(name_of(a, kind, i), name_of(b, kind, matches[i])) != 0) {
            mwi_diff_note(diff, kind, MW_CHANGE_RENAMED, i,
                          mwi_diff_label(diff, 1, kind, matches[i]), false);
        }
    }
    for (mw_index i = 0; mwi_ok(diff->job) && i < mw_scene_count(b, kind); i++) {
        if (!taken[i]) {
            mwi_diff_note(diff, kind, MW_CHANGE_ADDED, i, NULL, loss_differs);
        }
    }
    mwi_free(diff->job->ctx, taken);
    return mwi_ok(diff->job);
}

static bool same_world_transform(const mwi_diff *diff, mw_index a, mw_index b) {
    bool alike = true;
    for (size_t i = 0; i < 4; i++) {
        const mwi_vec3 own = mwi_matrix_column(&diff->stored[0].pose->nodes[a].world, i);
        const mwi_vec3 other = mwi_matrix_column(&diff->stored[1].pose->nodes[b].world, i);
        alike &= mwi_length(mwi_sub(own, other)) <=
                 (i < 3 ? AXIS_TOLERANCE * mwi_length(own) : diff->tolerance);
    }
    return alike;
}

static bool nodes_alike(const mwi_diff *diff, mw_index a, mw_index b) {
    return same_world_transform(diff, a, b) &&
           (diff->scenes[0]->nodes.items[a].geometry == MW_NONE) ==
               (diff->scenes[1]->nodes.items[b].geometry == MW_NONE);
}

/* The surface comparison decides whether these edits change the appearance. */
static void note_node_edits(mwi_diff *diff, const mw_index *matches, mw_index node) {
    const mw_node *a = &diff->scenes[0]->nodes.items[node];
    const mw_node *b = &diff->scenes[1]->nodes.items[matches[node]];
    const bool has_parent = a->parent != MW_NONE;
    const bool same_parent =
        has_parent ? b->parent != MW_NONE && matches[a->parent] == b->parent : b->parent == MW_NONE;
    const bool moved_with_parent =
        same_parent && has_parent && !same_world_transform(diff, a->parent, b->parent);
    const char *edits[] = {
        same_parent ? NULL : "parent",
        moved_with_parent || same_world_transform(diff, node, matches[node]) ? NULL : "transform",
        (a->geometry == MW_NONE) == (b->geometry == MW_NONE) ? NULL : "mesh",
        a->hidden == b->hidden ? NULL : "visibility",
    };
    for (size_t i = 0; i < MWI_COUNT(edits); i++) {
        if (edits[i] != NULL) {
            mwi_diff_note(diff, MW_NODES, MW_CHANGE_EDITED, node, edits[i], false);
        }
    }
}

bool mwi_diff_list_objects(mwi_diff *diff) {
    static const mw_kind kinds[] = {MW_NODES, MW_VARIANTS, MW_CAMERAS, MW_LIGHTS};
    for (size_t k = 0; k < MWI_COUNT(kinds) && mwi_ok(diff->job); k++) {
        const bool nodes = kinds[k] == MW_NODES;
        mw_index *matches = mwi_diff_match_names(diff, kinds[k]);
        mwi_diff_note_unmatched(diff, kinds[k], matches, nodes ? nodes_alike : NULL,
                                kinds[k] == MW_VARIANTS);
        for (mw_index i = 0; nodes && mwi_ok(diff->job) && i < diff->scenes[0]->nodes.count; i++) {
            if (matches[i] != MW_NONE) {
                note_node_edits(diff, matches, i);
            }
        }
        mwi_free(diff->job->ctx, matches);
    }
    return mwi_ok(diff->job);
}
