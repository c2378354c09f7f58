/* Applying the rules to the nodes that they name. */
#include "base/glob.h"
#include "base/names.h"
#include "base/text.h"
#include "physics/scene/simulation.h"

#include <stdio.h>

typedef struct matcher {
    mwi_simulation *run;
    mwi_names names;     /* the first node of each name */
    mw_index *namesakes; /* for each node, the next with its name */
    bool *is_shown;
    mwi_indices found;
} matcher;

static const char *name_of(const matcher *work, mw_index node) {
    return mwi_name_or_empty(work->run->source->nodes.items[node].name);
}

/* A file may have a rule for each of thousands of nodes, so names are looked up and not scanned. */
static bool index_names(matcher *work) {
    mwi_simulation *run = work->run;
    work->namesakes = mwi_alloc(run->job, run->source->nodes.count, sizeof *work->namesakes);
    work->is_shown = mwi_alloc_zeroed(run->job, run->source->nodes.count, sizeof(bool));
    MWI_RESERVE(run->job, &work->found, run->order.count);
    for (size_t i = 0; i < run->order.count && mwi_ok(run->job); i++) {
        const mw_index node = run->order.items[i];
        const mw_index first = mwi_names_get(&work->names, name_of(work, node));
        work->is_shown[node] = true;
        if (first == MW_NONE) {
            work->namesakes[node] = MW_NONE;
            mwi_names_add(run->job, &work->names, name_of(work, node), node);
        } else {
            work->namesakes[node] = work->namesakes[first];
            work->namesakes[first] = node;
        }
    }
    return mwi_ok(run->job);
}

static void find_numbered(matcher *work, mw_index node) {
    if (node < work->run->source->nodes.count && work->is_shown[node]) {
        work->found.items[work->found.count++] = node;
    }
}

static void find_nodes(matcher *work, const mw_body_rule *rule) {
    const mwi_indices *order = &work->run->order;
    const char *pattern = rule->node;
    work->found.count = 0;
    if (pattern == NULL) {
        find_numbered(work, rule->node_number);
        return;
    }
    const mw_index named = mwi_names_match(&work->names, pattern);
    for (mw_index node = named; node != MW_NONE; node = work->namesakes[node]) {
        work->found.items[work->found.count++] = node;
    }
    for (size_t i = 0; named == MW_NONE && i < order->count; i++) {
        if (mwi_glob_matches(pattern, name_of(work, order->items[i]))) {
            work->found.items[work->found.count++] = order->items[i];
        }
    }
}

static mwi_node_label quote(const mw_body_rule *rule) {
    mwi_node_label label;
    if (rule->node != NULL) {
        snprintf(label.text, sizeof label.text, "\"%.100s\"", rule->node);
    } else {
        snprintf(label.text, sizeof label.text, "number %u", rule->node_number);
    }
    return label;
}

static void override(double *values, const double *given, size_t count) {
    if (!isnan(given[0])) {
        memcpy(values, given, count * sizeof *values);
    }
}

static void apply_rule(const mw_body_rule *rule, mw_index index, mwi_node_physics *role) {
    mw_body_opts *body = &role->body;
    role->matched = true;
    role->last_rule = index;
    if (rule->type != MW_UNSET) {
        body->type = (mw_body_type)rule->type;
    }
    if (rule->shape != MW_UNSET) {
        role->shape = (mw_shape_kind)rule->shape;
        role->shape_rule = index;
    }
    if (!isnan(rule->density)) {
        body->density = rule->density;
        body->mass = 0;
    }
    override(&body->mass, &rule->mass, 1);
    override(&body->friction, &rule->friction, 1);
    override(&body->restitution, &rule->restitution, 1);
    override(body->velocity, rule->velocity, 3);
    override(body->spin, rule->spin, 3);
}

static bool apply_rules(matcher *work) {
    const mwi_simulation *run = work->run;
    const mw_bodies *bodies = run->opts.bodies;
    const size_t count = bodies->rules.count;
    for (mw_index i = 0; i < count && mwi_progress(run->job, "matching", i, count); i++) {
        const mw_body_rule *rule = &bodies->rules.items[i];
        find_nodes(work, rule);
        if (work->found.count == 0) {
            return mwi_bodies_refuse(run->job, bodies, i, "node",
                                     "%s matches no node that the scene shows", quote(rule).text);
        }
        for (size_t k = 0; k < work->found.count; k++) {
            apply_rule(rule, i, &run->roles[work->found.items[k]]);
        }
    }
    return mwi_ok(run->job);
}

static bool found_any_mesh(const matcher *work) {
    for (size_t i = 0; i < work->found.count; i++) {
        const mw_index node = work->found.items[i];
        if (work->run->source->nodes.items[node].geometry != MW_NONE ||
            work->run->roles[node].first_mesh != MW_NONE) {
            return true;
        }
    }
    return false;
}

static bool check_yields(matcher *work) {
    const mw_bodies *bodies = work->run->opts.bodies;
    for (size_t i = 0; i < bodies->rules.count; i++) {
        const mw_body_rule *rule = &bodies->rules.items[i];
        find_nodes(work, rule);
        if (!found_any_mesh(work)) {
            return mwi_bodies_refuse(work->run->job, bodies, i, "node",
                                     "%s gives no body: what it matches has no mesh, and moves "
                                     "none that is not in another body",
                                     quote(rule).text);
        }
    }
    return true;
}

static bool make_roles(mwi_simulation *run) {
    const mw_scene *source = run->source;
    mwi_node_physics blank = {.shape = MW_SHAPE_BOX,
                              .first_mesh = MW_NONE,
                              .next_mesh = MW_NONE,
                              .leader = MW_NONE,
                              .moves_until = -HUGE_VAL,
                              .bearer = MW_NONE,
                              .footing = MW_NONE};
    mw_body_opts_init(&blank.body, sizeof blank.body);
    const bool takes_all = run->opts.bodies->rules.count == 0;
    run->roles = mwi_alloc(run->job, source->nodes.count, sizeof *run->roles);
    for (size_t i = 0; run->roles != NULL && i < source->nodes.count; i++) {
        run->roles[i] = blank;
        run->roles[i].matched = takes_all && source->nodes.items[i].geometry != MW_NONE;
    }
    return run->roles != NULL &&
           mwi_stage_list_nodes(run->job, source, mw_scene_default_stage(source), &run->order);
}

bool mwi_simulation_match(mwi_simulation *run) {
    matcher work = {.run = run};
    const bool matched = make_roles(run) && index_names(&work) && apply_rules(&work) &&
                         mwi_simulation_find_members(run) && check_yields(&work);
    mwi_names_free(run->job->ctx, &work.names);
    mwi_free(run->job->ctx, work.namesakes);
    mwi_free(run->job->ctx, work.is_shown);
    mwi_free(run->job->ctx, work.found.items);
    return matched;
}
