/* Making joints between the bodies that the joint rules name. */
#include "physics/scene/node_finder.h"

typedef struct joiner {
    mwi_simulation *run;
    mw_world *world;
    mwi_node_finder finder;
    mw_index *body_of; /* for each node, the body that moves it, or MW_NONE */
    size_t *last_seen; /* for each body, the last search that found it */
    size_t search;
    size_t rule;
} joiner;

/* A node that is not a body goes with the one above it. */
static void find_bodies_of_nodes(const joiner *work) {
    const mwi_simulation *run = work->run;
    for (size_t i = 0; i < run->source->nodes.count; i++) {
        work->body_of[i] = MW_NONE;
    }
    for (mw_index i = 0; i < run->bodies.count; i++) {
        const mw_index node = run->bodies.items[i].node;
        for (mw_index mesh = run->nodes[node].first_mesh; mesh != MW_NONE;
             mesh = run->nodes[mesh].next_mesh) {
            work->body_of[mesh] = i;
        }
        work->body_of[node] = i;
    }
    for (size_t i = 0; i < run->order.count; i++) {
        const mw_index node = run->order.items[i];
        const mw_index parent = run->source->nodes.items[node].parent;
        if (work->body_of[node] == MW_NONE && parent != MW_NONE) {
            work->body_of[node] = work->body_of[parent];
        }
    }
}

/* Leaves in the finder one node for each body that matches. There is at least one. */
static bool find_bodies(joiner *work, const char *key, const char *pattern, mw_index number) {
    mwi_indices *found = &work->finder.found;
    mwi_find_nodes(&work->finder, pattern, number);
    const size_t matches = found->count;
    found->count = 0;
    work->search++;
    for (size_t i = 0; i < matches; i++) {
        const mw_index body = work->body_of[found->items[i]];
        if (body != MW_NONE && work->last_seen[body] != work->search) {
            work->last_seen[body] = work->search;
            found->items[found->count++] = found->items[i];
        }
    }
    return found->count > 0 ||
           mwi_bodies_refuse_joint(work->run->job, work->run->opts.bodies, work->rule, key,
                                   "%s names no body: %s", mwi_quote_pattern(pattern, number).text,
                                   matches > 0 ? "what it matches is not among the bodies"
                                               : "it matches no node that the scene shows");
}

/* MW_NONE for the world, and on failure. */
static mw_index find_other_node(joiner *work, const mw_joint_rule *rule) {
    if ((rule->to == NULL && rule->joint.to == MW_NONE) ||
        !find_bodies(work, "to", rule->to, rule->joint.to)) {
        return MW_NONE;
    }
    if (work->finder.found.count > 1) {
        mwi_bodies_refuse_joint(work->run->job, work->run->opts.bodies, work->rule, "to",
                                "%s names %zu bodies, and must name one",
                                mwi_quote_pattern(rule->to, rule->joint.to).text,
                                work->finder.found.count);
    }
    return work->finder.found.items[0];
}

/* An artist puts a door's origin on its hinge, but a rope is best tied to the centre of mass. */
static void place_ends(const joiner *work, mw_index node, mw_joint_opts *opts) {
    const size_t size = sizeof opts->at;
    if (opts->type != MW_JOINT_DISTANCE) {
        const mw_transform world = mwi_matrix_decompose(&work->run->start->nodes[node].world);
        if (isnan(opts->at[0])) {
            memcpy(opts->at, world.translation, size);
        }
        memcpy(opts->to_at, opts->at, size);
        return;
    }
    if (isnan(opts->to_at[0]) && opts->to == MW_NONE) {
        memcpy(opts->to_at, opts->at, size);
        opts->at[0] = (double)NAN;
    } else if (isnan(opts->to_at[0])) {
        memcpy(opts->to_at, mw_world_body(work->world, opts->to)->center, size);
    }
    if (isnan(opts->at[0])) {
        memcpy(opts->at, mw_world_body(work->world, opts->body)->center, size);
    }
}

static bool is_dynamic(const joiner *work, mw_index body) {
    return body != MW_NONE && mw_world_body(work->world, body)->type == MW_BODY_DYNAMIC;
}

static void add_joint(const joiner *work, mw_index node, mw_joint_opts opts) {
    mwi_simulation *run = work->run;
    mw_error error = {0};
    if (!is_dynamic(work, opts.body) && !is_dynamic(work, opts.to)) {
        mwi_warn(run->job, "joint-dropped",
                 "the joint of %s was left out, since neither of its ends is dynamic",
                 mwi_simulation_label(run, node).text);
        return;
    }
    place_ends(work, node, &opts);
    if (mw_world_add_joint(work->world, &opts, &error) == MW_NONE) {
        mwi_set_error(run->job, error.status, "%s: %s", mwi_simulation_label(run, node).text,
                      error.message);
    }
}

/* A glob may match the body that the others are joined to. */
static bool apply_rule(joiner *work, const mw_joint_rule *rule) {
    mwi_job *job = work->run->job;
    const mwi_indices *found = &work->finder.found;
    const mw_index other = find_other_node(work, rule);
    if (!mwi_ok(job) || !find_bodies(work, "body", rule->body, rule->joint.body)) {
        return false;
    }
    mw_joint_opts opts = rule->joint;
    opts.to = other != MW_NONE ? work->body_of[other] : MW_NONE;
    for (size_t i = 0; i < found->count && mwi_ok(job); i++) {
        opts.body = work->body_of[found->items[i]];
        if (opts.body != opts.to) {
            add_joint(work, found->items[i], opts);
        } else if (found->count == 1) {
            mwi_bodies_refuse_joint(
                job, work->run->opts.bodies, work->rule, "to", "joins the body of %s to itself",
                mwi_simulation_label(work->run, work->run->bodies.items[opts.to].node).text);
        }
    }
    return mwi_ok(job);
}

bool mwi_simulation_add_joints(mwi_simulation *run, mw_world *world) {
    const size_t count = run->opts.bodies->joints.count;
    if (count == 0) {
        return true;
    }
    joiner work = {.run = run,
                   .world = world,
                   .finder = {.run = run},
                   .body_of = mwi_alloc(run->job, run->source->nodes.count, sizeof(mw_index)),
                   .last_seen = mwi_alloc_zeroed(run->job, run->bodies.count, sizeof(size_t))};
    if (work.body_of != NULL && work.last_seen != NULL && mwi_node_finder_index(&work.finder)) {
        find_bodies_of_nodes(&work);
        while (work.rule < count && mwi_progress(run->job, "joining", work.rule, count) &&
               apply_rule(&work, &run->opts.bodies->joints.items[work.rule])) {
            work.rule++;
        }
    }
    mwi_node_finder_free(&work.finder);
    mwi_free(run->job->ctx, work.body_of);
    mwi_free(run->job->ctx, work.last_seen);
    return mwi_ok(run->job);
}

void mwi_simulation_count_joints(mwi_simulation *run, const mw_world *world) {
    run->report.joints = mw_world_joint_count(world);
    run->report.broken_joints = 0;
    for (mw_index i = 0; i < run->report.joints; i++) {
        run->report.broken_joints += mw_world_joint(world, i)->broken;
    }
}
