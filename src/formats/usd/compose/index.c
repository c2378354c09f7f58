#include "formats/usd/compose/index.h"

enum {
    MOST_NODES = 10000,
    FREE_STEPS = 1 << 25,
    STEPS_PER_SPEC = 1024,
    STEPS_PER_LOOKUP = 4
};

bool mwi_usd_spend(mwi_usd_composer *c, uint64_t steps) {
    c->steps += steps;
    if (c->steps > FREE_STEPS &&
        c->steps - FREE_STEPS > c->steps_earned + STEPS_PER_SPEC * mwi_usd_spec_total(c->stage)) {
        return mwi_fail(c->job, MW_ERROR_LIMIT,
                        "%s: the arcs multiply: composing them takes far more work than the size "
                        "of the layers explains",
                        mwi_usd_show(mwi_usd_node_at(c, 0)->path).text);
    }
    return mwi_ok(c->job);
}

/* ---- Paths ---- */

static const mwi_usd_path *map_path(mwi_usd_store *store, const mwi_usd_path *path,
                                    const mwi_usd_path *from, const mwi_usd_path *to,
                                    bool passes_others) {
    if (path == NULL || from == to) {
        return path == NULL || passes_others || mwi_usd_path_has_prefix(path, from) ? path : NULL;
    }
    if (mwi_usd_path_has_prefix(path, from)) {
        return mwi_usd_path_move(store, path, from, to);
    }
    /* The mapping is one to one, and the paths below `to` are taken. */
    return passes_others && !mwi_usd_path_has_prefix(path, to) ? path : NULL;
}

const mwi_usd_path *mwi_usd_map_out(mwi_usd_store *store, const mwi_usd_arc *arc,
                                    const mwi_usd_path *path) {
    return map_path(store, path, arc->source, arc->target, arc->is_internal);
}

const mwi_usd_path *mwi_usd_map_in(mwi_usd_store *store, const mwi_usd_arc *arc,
                                   const mwi_usd_path *path) {
    return map_path(store, path, arc->target, arc->source, arc->is_internal);
}

const mwi_usd_path *mwi_usd_with_variants(mwi_usd_store *store, const mwi_usd_path *path,
                                          const mwi_usd_path *model) {
    for (; path != NULL && model != NULL; model = model->parent) {
        const mwi_usd_path *owner = model->kind == MWI_USD_PATH_VARIANT
                                        ? mwi_usd_path_without_variants(store, model)
                                        : NULL;
        if (owner != NULL && mwi_usd_path_has_prefix(path, owner)) {
            return mwi_usd_path_move(store, path, owner, model);
        }
    }
    return path;
}

/* ---- Strength ---- */

static mw_index node_of_arc(mwi_usd_composer *c, const mwi_usd_arc *arc) {
    mw_index node = 0;
    while (node < c->index->nodes.count && mwi_usd_node_at(c, node)->arc != arc) {
        node++;
    }
    c->steps += node;
    return node < c->index->nodes.count ? node : MW_NONE;
}

static uint32_t rank_subtree(mwi_usd_composer *c, mw_index node, uint32_t rank) {
    mwi_usd_node *at = mwi_usd_node_at(c, node);
    at->rank = rank++;
    c->steps++;
    for (mw_index child = at->first_child; child != MW_NONE;
         child = mwi_usd_node_at(c, child)->next_sibling) {
        rank = rank_subtree(c, child, rank);
    }
    return rank;
}

static bool is_stronger_sibling(mwi_usd_composer *c, const mwi_usd_node *a, const mwi_usd_node *b) {
    if (a->arc->kind != b->arc->kind) {
        return a->arc->kind < b->arc->kind;
    }
    if (a->age != b->age) {
        return a->age < b->age;
    }
    if (a->arc->implied_by == NULL || b->arc->implied_by == NULL) {
        return b->arc->implied_by != NULL ||
               (a->arc->implied_by == NULL && a->arc->position < b->arc->position);
    }
    const mw_index first = node_of_arc(c, a->arc->implied_by);
    const mw_index second = node_of_arc(c, b->arc->implied_by);
    return first != MW_NONE && second != MW_NONE &&
           mwi_usd_node_at(c, first)->rank < mwi_usd_node_at(c, second)->rank;
}

static void link_to_parent(mwi_usd_composer *c, mw_index node) {
    mwi_usd_node *added = mwi_usd_node_at(c, node);
    if (added->arc->implied_by != NULL) {
        rank_subtree(c, 0, 0);
    }
    mw_index *link = &mwi_usd_node_at(c, added->parent)->first_child;
    while (*link != MW_NONE && !is_stronger_sibling(c, added, mwi_usd_node_at(c, *link))) {
        link = &mwi_usd_node_at(c, *link)->next_sibling;
        c->steps++;
    }
    added->next_sibling = *link;
    *link = node;
}

/* The node of the arc that a layer has, of which this may be an implied repeat. */
static mw_index authored_node(mwi_usd_composer *c, mw_index node) {
    const mwi_usd_arc *arc = mwi_usd_node_at(c, node)->arc;
    while (arc->implied_by != NULL) {
        arc = arc->implied_by;
    }
    const mw_index authored = node_of_arc(c, arc);
    return authored != MW_NONE ? authored : node;
}

static bool is_below(const mwi_usd_composer *c, mw_index node, mw_index ancestor) {
    while (node != MW_NONE && node > ancestor) {
        node = mwi_usd_node_at(c, node)->parent;
    }
    return node == ancestor;
}

static bool is_stronger_specialize(mwi_usd_composer *c, mw_index a, mw_index b) {
    const mw_index first = authored_node(c, a);
    const mw_index second = authored_node(c, b);
    const mwi_usd_node *x = mwi_usd_node_at(c, a);
    const mwi_usd_node *y = mwi_usd_node_at(c, b);
    if (x->age != y->age && !is_below(c, first, second) && !is_below(c, second, first)) {
        return x->age < y->age;
    }
    if (first != second) {
        return mwi_usd_node_at(c, first)->rank < mwi_usd_node_at(c, second)->rank;
    }
    return x->rank > y->rank; /* an implied one follows the arc that it came through */
}

static void add_to_order(mwi_usd_composer *c, mw_index node) {
    c->order.items[c->order.count++] = node;
    for (mw_index child = mwi_usd_node_at(c, node)->first_child; child != MW_NONE;
         child = mwi_usd_node_at(c, child)->next_sibling) {
        if (mwi_usd_node_at(c, child)->arc->kind != MWI_USD_ARC_SPECIALIZE) {
            add_to_order(c, child);
        }
    }
}

/* Specializes are weaker than all else, wherever in the tree they are. */
static void sort_specializes(mwi_usd_composer *c, mw_index top) {
    c->specializes.count = 0;
    for (mw_index node = top + 1; node < c->index->nodes.count; node++) {
        if (mwi_usd_node_at(c, node)->arc->kind != MWI_USD_ARC_SPECIALIZE) {
            continue;
        }
        if (c->specializes.count == 0) {
            rank_subtree(c, 0, 0);
        }
        if (!mwi_usd_spend(c, 1) || MWI_PUSH(c->job, &c->specializes) == NULL) {
            return;
        }
        mw_index *sorted = c->specializes.items;
        size_t at = c->specializes.count - 1;
        for (; at > 0 && is_stronger_specialize(c, node, sorted[at - 1]); at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = node;
    }
}

bool mwi_usd_order_nodes(mwi_usd_composer *c, mw_index top) {
    c->order.count = 0;
    if (!MWI_RESERVE(c->job, &c->order, c->index->nodes.count)) {
        return false;
    }
    add_to_order(c, top);
    sort_specializes(c, top);
    for (size_t i = 0; i < c->specializes.count; i++) {
        add_to_order(c, c->specializes.items[i]);
    }
    return mwi_usd_spend(c, c->order.count);
}

/* ---- Nodes ---- */

static mw_index push_node(mwi_usd_composer *c, mwi_usd_node node) {
    node.first_child = node.next_sibling = MW_NONE;
    return MWI_ADD(c->job, &c->index->nodes, node) ? (mw_index)c->index->nodes.count - 1 : MW_NONE;
}

_Static_assert(MWI_USD_FIELD_COUNT <= 64, "a node has a bit for each field");

static void add_opinion(mwi_usd_composer *c, mwi_usd_node *node, mwi_usd_opinion opinion) {
    if (opinion.spec != NULL && MWI_ADD(c->job, &c->index->opinions, opinion)) {
        node->opinion_count++;
        for (uint32_t i = 0; i < opinion.spec->field_count; i++) {
            node->unread_fields |= UINT64_C(1) << opinion.spec->fields[i].key;
        }
    }
}

static void gather_opinions(mwi_usd_composer *c, mwi_usd_node *node) {
    const mwi_usd_layer_stack *stack = node->arc->stack;
    for (size_t i = 0; i < stack->count; i++) {
        const mwi_usd_sublayer *sublayer = &stack->layers[i];
        const mwi_usd_spec *spec = mwi_usd_find_spec(sublayer->layer, node->path);
        if (spec != NULL) {
            const mwi_usd_origin origin = {sublayer->layer, node->arc,
                                           mwi_usd_retime(node->arc->time, sublayer->time)};
            const mwi_usd_opinion opinion = {
                spec, mwi_arena_copy(c->job, c->store->arena, &origin, 1, sizeof origin)};
            add_opinion(c, node, opinion);
        }
    }
    c->steps += STEPS_PER_LOOKUP * (stack->count + node->opinion_count);
}

mw_index mwi_usd_index_add_node(mwi_usd_composer *c, mw_index parent, const mwi_usd_arc *arc,
                                const mwi_usd_path *path, bool is_muted) {
    if (c->index->nodes.count >= MOST_NODES) {
        mwi_set_error(c->job, MW_ERROR_LIMIT, "%s: the arcs multiply: this prim has more than %d",
                      mwi_usd_show(mwi_usd_node_at(c, 0)->path).text, MOST_NODES);
    }
    const mwi_usd_node added = {
        .arc = mwi_arena_copy(c->job, c->store->arena, arc, 1, sizeof *arc),
        .path = path,
        .parent = parent,
        .first_opinion = (uint32_t)c->index->opinions.count,
        .is_muted = is_muted,
    };
    const mw_index node = push_node(c, added);
    if (node == MW_NONE) {
        return MW_NONE;
    }
    if (!is_muted) {
        gather_opinions(c, mwi_usd_node_at(c, node));
    }
    if (parent != MW_NONE) {
        link_to_parent(c, node);
    }
    return mwi_usd_spend(c, 8 * (uint64_t)STEPS_PER_LOOKUP) ? node : MW_NONE;
}

static void mute(mwi_usd_node *node) {
    node->is_muted = true;
    node->opinion_count = 0;
}

void mwi_usd_drop_subtree(mwi_usd_composer *c, mw_index node) {
    mwi_usd_node_at(c, node)->is_dropped = true;
    mute(mwi_usd_node_at(c, node));
    for (mw_index child = mwi_usd_node_at(c, node)->first_child; child != MW_NONE;
         child = mwi_usd_node_at(c, child)->next_sibling) {
        mwi_usd_drop_subtree(c, child);
    }
}

/* A layer can have a prim only where it has the parent. `from` may be the index being built. */
static void take_to_child(mwi_usd_composer *c, const mwi_usd_index *from, mwi_usd_node *node,
                          mwi_usd_token name) {
    const mwi_usd_node old = *node;
    node->path = mwi_usd_path_child(c->store, old.path, MWI_USD_PATH_PRIM, name);
    node->first_opinion = (uint32_t)c->index->opinions.count;
    node->opinion_count = 0;
    node->unread_fields = 0;
    node->age++;
    for (uint32_t i = 0; i < old.opinion_count; i++) {
        mwi_usd_opinion opinion = from->opinions.items[old.first_opinion + i];
        if (opinion.spec->children.first != NULL) {
            opinion.spec = mwi_usd_find_spec(opinion.origin->layer, node->path);
            add_opinion(c, node, opinion);
        }
    }
    c->steps += STEPS_PER_LOOKUP * (1 + (uint64_t)old.opinion_count);
}

bool mwi_usd_descend(mwi_usd_composer *c, mw_index top, mwi_usd_token name) {
    for (mw_index node = top; node < c->index->nodes.count && mwi_ok(c->job); node++) {
        take_to_child(c, c->index, mwi_usd_node_at(c, node), name);
    }
    return mwi_usd_spend(c, 0);
}

/* Specializes are never left out, since the order of their implied repeats depends on them. */
static mw_index copy_subtree(mwi_usd_composer *c, const mwi_usd_index *from, mw_index original,
                             mw_index parent, mwi_usd_token name) {
    mwi_usd_node copy = from->nodes.items[original];
    const mw_index first_child = copy.first_child;
    const bool may_go = parent != MW_NONE && copy.arc->kind != MWI_USD_ARC_SPECIALIZE;
    if (may_go && first_child == MW_NONE &&
        mwi_usd_find_path(c->store, copy.path, MWI_USD_PATH_PRIM, name) == NULL) {
        c->steps++;
        return MW_NONE; /* no layer names it, so the store need not learn its path */
    }
    take_to_child(c, from, &copy, name);
    copy.parent = parent;
    const mw_index node = push_node(c, copy);
    if (node == MW_NONE) {
        return MW_NONE;
    }
    mw_index last = MW_NONE;
    for (mw_index child = first_child; child != MW_NONE;
         child = from->nodes.items[child].next_sibling) {
        const mw_index kept = copy_subtree(c, from, child, node, name);
        if (kept != MW_NONE) {
            *(last == MW_NONE ? &mwi_usd_node_at(c, node)->first_child
                              : &mwi_usd_node_at(c, last)->next_sibling) = kept;
            last = kept;
        }
    }
    if (may_go && last == MW_NONE && copy.opinion_count == 0) {
        c->index->nodes.count = node;
        return MW_NONE;
    }
    return node;
}

bool mwi_usd_begin_child(mwi_usd_composer *c, const mwi_usd_index *parent, mwi_usd_token name) {
    c->index->parent = parent;
    c->index->nodes.count = 0;
    c->index->opinions.count = 0;
    return copy_subtree(c, parent, 0, MW_NONE, name) != MW_NONE && mwi_usd_spend(c, 0);
}

/* ---- Instances ---- */

static bool is_instanceable(const mwi_usd_composer *c) {
    for (size_t i = 0; i < c->order.count; i++) {
        const mwi_usd_opinion *opinions = mwi_usd_opinions_at(c, c->order.items[i]);
        for (uint32_t k = 0; k < mwi_usd_node_at(c, c->order.items[i])->opinion_count; k++) {
            const mwi_usd_value *value = mwi_usd_get(opinions[k].spec, MWI_USD_FIELD_INSTANCEABLE);
            if (value != NULL) {
                return mwi_usd_number(value, 0) != 0;
            }
        }
    }
    return false;
}

/* Whether it came by an arc on this very prim, and not only by those of ancestors. */
static bool is_shared(const mwi_usd_composer *c, mw_index node, mw_index top) {
    while (node != top && mwi_usd_node_at(c, node)->age > 0) {
        node = mwi_usd_node_at(c, node)->parent;
    }
    return node != top;
}

bool mwi_usd_seal_instance(mwi_usd_composer *c) {
    const mw_index top = c->order.items[0];
    if (c->order.count == 1 || !is_instanceable(c)) {
        return false;
    }
    bool has_prototype = false;
    for (mw_index node = top; node < c->index->nodes.count && !has_prototype; node++) {
        has_prototype = mwi_usd_node_at(c, node)->opinion_count > 0 && is_shared(c, node, top);
    }
    for (mw_index node = top; node < c->index->nodes.count && has_prototype; node++) {
        if (!is_shared(c, node, top)) {
            mute(mwi_usd_node_at(c, node));
        }
    }
    return has_prototype;
}
