/* Which meshes make each body. A matched node takes its own mesh or, with none, the unmatched
 * meshes below it. A skin ignores its node, so its mesh counts as being at its skeleton's root. */
#include "physics/scene/simulation.h"

typedef struct lineage {
    size_t rank; /* from 1 in the stage's order, or 0 outside it */
    bool is_joint;
    mw_index top_joint; /* the highest joint at or above it */
    mw_index group;     /* the nearest matched node at or above it, unless that has a mesh */
} lineage;

static void trace(const mwi_simulation *run, lineage *lineages) {
    const mw_scene *source = run->source;
    for (size_t i = 0; i < source->skins.count; i++) {
        for (size_t k = 0; k < source->skins.items[i].joint_count; k++) {
            lineages[source->skins.items[i].joints[k]].is_joint = true;
        }
    }
    const lineage world = {.top_joint = MW_NONE, .group = MW_NONE};
    for (size_t i = 0; i < run->order.count; i++) {
        const mw_index index = run->order.items[i];
        const mw_node *node = &source->nodes.items[index];
        const lineage *above = node->parent != MW_NONE ? &lineages[node->parent] : &world;
        lineage *own = &lineages[index];
        own->rank = i + 1;
        own->top_joint = above->top_joint == MW_NONE && own->is_joint ? index : above->top_joint;
        own->group = above->group;
        if (run->roles[index].matched) {
            own->group = node->geometry == MW_NONE ? index : MW_NONE;
        }
    }
}

/* The lowest node that has all joints at or below it is the first, going up from the last of them,
 * that comes no later than the first of them. Skins that use parts of one skeleton go together. */
static mw_index skeleton_root(const mw_scene *source, const lineage *lineages,
                              const mw_skin *skin) {
    size_t first_rank = SIZE_MAX;
    mw_index node = MW_NONE;
    for (size_t i = 0; i < skin->joint_count; i++) {
        const size_t rank = lineages[skin->joints[i]].rank;
        first_rank = mwi_min(first_rank, rank);
        node = node == MW_NONE || rank > lineages[node].rank ? skin->joints[i] : node;
    }
    if (first_rank == 0) {
        return MW_NONE;
    }
    while (node != MW_NONE && lineages[node].rank > first_rank) {
        node = source->nodes.items[node].parent;
    }
    return node != MW_NONE && lineages[node].top_joint != MW_NONE ? lineages[node].top_joint : node;
}

/* Of the matched nodes that come together in one body, the one with the latest rule leads. */
static void offer_leader(mwi_node_physics *roles, mw_index holder, mw_index node) {
    const mw_index leader = roles[holder].leader;
    if (roles[node].matched &&
        (leader == MW_NONE || roles[node].last_rule > roles[leader].last_rule)) {
        roles[holder].leader = node;
    }
}

static void join(mwi_node_physics *roles, mw_index holder, mw_index mesh) {
    roles[mesh].next_mesh = roles[holder].first_mesh;
    roles[holder].first_mesh = mesh;
    offer_leader(roles, holder, mesh);
    offer_leader(roles, holder, holder);
}

static void place_skinned_mesh(const mwi_simulation *run, const lineage *lineages, mw_index node) {
    const mw_scene *source = run->source;
    const mw_skin *skin = &source->skins.items[source->nodes.items[node].skin];
    const mw_index root = skeleton_root(source, lineages, skin);
    mwi_node_physics *role = &run->roles[node];
    if (root == MW_NONE && role->matched) {
        if (role->body.type != MW_BODY_STATIC) {
            mwi_warn(run->job, "body-retyped",
                     "%s is skinned to joints with no common root, so it is static",
                     mwi_simulation_label(run, node).text);
        }
        role->body.type = MW_BODY_STATIC;
        join(run->roles, node, node);
    }
    const mw_index holder = role->matched || root == MW_NONE ? root : lineages[root].group;
    if (holder != MW_NONE) {
        mwi_warn(run->job, "body-rigid",
                 "%s is skinned: it keeps its first shape, and goes with %s",
                 mwi_simulation_label(run, node).text, mwi_simulation_label(run, holder).text);
        join(run->roles, holder, node);
    }
}

bool mwi_simulation_find_members(mwi_simulation *run) {
    const mw_scene *source = run->source;
    lineage *lineages = mwi_alloc_zeroed(run->job, source->nodes.count, sizeof *lineages);
    if (lineages == NULL) {
        return false;
    }
    trace(run, lineages);
    for (size_t i = 0; i < run->order.count; i++) {
        const mw_index index = run->order.items[i];
        const mw_node *node = &source->nodes.items[index];
        const mw_index holder = run->roles[index].matched ? index : lineages[index].group;
        if (mwi_node_is_skinned(source, node)) {
            place_skinned_mesh(run, lineages, index);
        } else if (node->geometry != MW_NONE && holder != MW_NONE) {
            join(run->roles, holder, index);
        }
    }
    mwi_free(run->job->ctx, lineages);
    return mwi_ok(run->job);
}
