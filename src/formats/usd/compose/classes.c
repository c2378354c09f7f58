/* Inherits and specializes. A class stays open to every layer stack that refers to its user: an arc
 * to it is repeated, or *implied*, in each of those, at the path that the class would have there.
 */
#include "formats/usd/compose/index.h"

/* Whether one of the nodes from `first` to before `end` is at this place. */
static bool is_repeat(mwi_usd_composer *c, mw_index first, size_t end,
                      const mwi_usd_layer_stack *stack, const mwi_usd_path *path) {
    c->steps += end - first;
    for (mw_index node = first; node < end; node++) {
        const mwi_usd_node *at = mwi_usd_node_at(c, node);
        if (at->path == path && at->arc->stack == stack && !at->is_muted) {
            return true;
        }
    }
    return false;
}

/* The ancestors of an implied class lead back into the referenced layers, whose opinions must keep
 * the weaker place that they already have. */
static void drop_repeats(mwi_usd_composer *c, mw_index top) {
    const mw_index scope = mwi_usd_scope(c);
    for (mw_index node = top + 1; node < c->index->nodes.count && mwi_usd_spend(c, 1); node++) {
        const mwi_usd_node *at = mwi_usd_node_at(c, node);
        if (!at->is_muted && at->arc->kind != MWI_USD_ARC_VARIANT &&
            is_repeat(c, scope, node, at->arc->stack, at->path)) {
            mwi_usd_drop_subtree(c, node);
        }
    }
}

static mw_index find_class(mwi_usd_composer *c, mw_index parent, const mwi_usd_path *path) {
    mw_index child = mwi_usd_node_at(c, parent)->first_child;
    for (; child != MW_NONE; child = mwi_usd_node_at(c, child)->next_sibling) {
        const mwi_usd_node *at = mwi_usd_node_at(c, child);
        c->steps++;
        if (at->path == path && mwi_usd_is_class_arc(at->arc) && !at->is_muted) {
            break;
        }
    }
    return child;
}

mw_index mwi_usd_add_class(mwi_usd_composer *c, mw_index parent, mwi_usd_arc arc,
                           const mwi_usd_path *path, const mwi_usd_node *implied_by) {
    const mwi_usd_node *above = mwi_usd_node_at(c, parent);
    arc.stack = above->arc->stack;
    arc.time = above->arc->time;
    arc.is_internal = true;
    arc.implied_by = implied_by != NULL ? implied_by->arc : NULL;
    path = mwi_usd_with_variants(c->store, path, above->path);
    const mw_index known = find_class(c, parent, path);
    if (path == NULL || known != MW_NONE) {
        return known;
    }
    /* A repeat within one stack says nothing new, but must be there to be implied further. */
    const bool is_muted =
        implied_by != NULL &&
        (path == above->path || (path == implied_by->path && arc.stack == implied_by->arc->stack));
    if (!is_muted && path != above->path &&
        is_repeat(c, mwi_usd_scope(c), c->index->nodes.count, arc.stack, path) &&
        !mwi_usd_would_loop(c, parent, arc.stack, path)) {
        return MW_NONE;
    }
    const mw_index node = mwi_usd_add_arc(c, parent, arc, path, is_muted);
    if (node != MW_NONE) {
        drop_repeats(c, node);
    }
    return node;
}

/* A graft's top is the root of its subtree until that is whole. */
static bool is_class(const mwi_usd_composer *c, mw_index node) {
    return mwi_usd_is_class_arc(mwi_usd_node_at(c, node)->arc) &&
           (c->graft == NULL || node != c->graft->top);
}

static bool has_class_child(const mwi_usd_composer *c, mw_index node) {
    mw_index child = mwi_usd_node_at(c, node)->first_child;
    while (child != MW_NONE && !is_class(c, child)) {
        child = mwi_usd_node_at(c, child)->next_sibling;
    }
    return child != MW_NONE;
}

/* Classes that inherit from each other are implied as a whole, from the prim that uses them. */
static mw_index user_of_class(const mwi_usd_composer *c, mw_index node) {
    while (is_class(c, node)) {
        const uint32_t age = mwi_usd_node_at(c, node)->age;
        const mwi_usd_arc *last = NULL;
        while (is_class(c, node) && mwi_usd_node_at(c, node)->age == age) {
            last = mwi_usd_node_at(c, node)->arc;
            node = mwi_usd_node_at(c, node)->parent;
        }
        if (last != NULL && is_class(c, node) &&
            mwi_usd_path_has_prefix(last->source, mwi_usd_node_at(c, node)->arc->source)) {
            break; /* a class within a class, which is implied to the prim that inherits that */
        }
    }
    return node;
}

void mwi_usd_note_classes(mwi_usd_composer *c, mw_index node) {
    if (is_class(c, node) || has_class_child(c, node)) {
        const mw_index user = user_of_class(c, node);
        mwi_usd_node *at = mwi_usd_node_at(c, user);
        if (user > (c->graft != NULL ? c->graft->top : 0) && !at->has_classes_to_imply) {
            at->has_classes_to_imply = true;
            c->nodes_to_imply++;
        }
    }
}

static mw_index find_implied(mwi_usd_composer *c, mw_index parent, const mwi_usd_arc *original) {
    mw_index child = mwi_usd_node_at(c, parent)->first_child;
    while (child != MW_NONE && mwi_usd_node_at(c, child)->arc->implied_by != original) {
        child = mwi_usd_node_at(c, child)->next_sibling;
        c->steps++;
    }
    return child;
}

/* Repeats the classes below `from` below `to`. `through` passes every path that it can. */
static void imply_subtree(mwi_usd_composer *c, mw_index from, mw_index to,
                          const mwi_usd_arc *through, bool is_first) {
    for (mw_index child = mwi_usd_node_at(c, from)->first_child;
         child != MW_NONE && mwi_usd_spend(c, 1); child = mwi_usd_node_at(c, child)->next_sibling) {
        const mwi_usd_node original = *mwi_usd_node_at(c, child);
        const bool is_same_hierarchy =
            is_first && is_class(c, from) && mwi_usd_node_at(c, from)->age == original.age;
        if (!is_class(c, child) || is_same_hierarchy || original.is_dropped) {
            continue;
        }
        mw_index implied = find_implied(c, to, original.arc);
        if (implied == MW_NONE) {
            const mwi_usd_arc arc = {.kind = original.arc->kind,
                                     .position = original.arc->position};
            const mwi_usd_path *path = mwi_usd_path_without_variants(c->store, original.path);
            implied =
                mwi_usd_add_class(c, to, arc, mwi_usd_map_out(c->store, through, path), &original);
        }
        if (implied != MW_NONE) {
            imply_subtree(c, child, implied, through, false);
        }
    }
}

bool mwi_usd_imply_classes(mwi_usd_composer *c, mw_index top) {
    for (size_t node = c->index->nodes.count; c->nodes_to_imply > 0 && --node > top;) {
        mwi_usd_node *at = mwi_usd_node_at(c, (mw_index)node);
        c->steps++;
        if (at->has_classes_to_imply) {
            at->has_classes_to_imply = false;
            c->nodes_to_imply--;
            mwi_usd_arc through = *at->arc;
            through.is_internal = true;
            imply_subtree(c, (mw_index)node, at->parent, &through, true);
            return true;
        }
    }
    return false;
}
