/* Making actors of the nodes that hold meshes, and finding what moves each of them. */
#include "physics/scene/fitting.h"
#include "scene/curve.h"

typedef struct casting {
    mwi_simulation *run;
    mwi_fitter fitter;
    mwi_node_physics world; /* stands for the parent of the roots */
} casting;

/* Exporters key every property of a node, and most of those curves hold one value. */
static bool varies(const mw_curve *curve) {
    const mwi_range range = mwi_array_range(curve->values);
    return !mwi_all_equal(range.low, range.high, curve->values->view.components);
}

static void note_driven_nodes(const mwi_simulation *run) {
    for (size_t i = 0; run->driver != NULL && i < run->driver->channel_count; i++) {
        const mw_channel *channel = &run->driver->channels[i];
        const mw_curve *curve = &run->driver->curves[channel->curve];
        const mwi_node_target target = mwi_channel_target(run->source, channel);
        const double end = mwi_array_highest(curve->times);
        if (target.node == MW_NONE || end <= run->opts.from || !varies(curve)) {
            continue;
        }
        mwi_node_physics *role = &run->roles[target.node];
        role->morphed |= target.property == MW_MORPH_WEIGHTS;
        if (target.property <= MW_SCALE) {
            role->moves_until = fmax(role->moves_until, end);
            role->driven = true;
        }
    }
}

static mwi_node_physics *role_above(casting *work, mw_index node) {
    const mw_index parent = work->run->source->nodes.items[node].parent;
    return parent != MW_NONE ? &work->run->roles[parent] : &work->world;
}

/* What the clip will show is what the other bodies must meet. */
static void settle_type(const mwi_simulation *run, mwi_actor *actor, bool borne) {
    const mwi_node_physics *role = &run->roles[actor->node];
    const bool moved = role->moves_until > run->opts.from;
    if (actor->body.type == MW_BODY_STATIC && moved) {
        actor->body.type = MW_BODY_ANIMATED;
        mwi_warn(run->job, "body-retyped", "%s is static, but the clip moves it, so it is animated",
                 mwi_simulation_label(run, role->leader).text);
    } else if (actor->body.type == MW_BODY_ANIMATED && !moved) {
        mwi_warn(run->job, "body-retyped", "%s is animated, but no clip moves it, so it stays put",
                 mwi_simulation_label(run, role->leader).text);
    }
    if (actor->body.type != MW_BODY_DYNAMIC && borne) {
        mwi_warn(run->job, "body-detached",
                 "%s lies below a dynamic body, and does not follow it, since it is not dynamic",
                 mwi_simulation_label(run, role->leader).text);
    }
}

/* Skins have a warning of their own, and need not lie below the node that moves them. */
static void warn_of_changing_meshes(const mwi_simulation *run, mw_index holder) {
    const mw_node *nodes = run->source->nodes.items;
    for (mw_index mesh = run->roles[holder].first_mesh; mesh != MW_NONE;
         mesh = run->roles[mesh].next_mesh) {
        bool changes = run->roles[mesh].morphed;
        const bool skinned = mwi_node_is_skinned(run->source, &nodes[mesh]);
        for (mw_index node = mesh; !skinned && node != holder; node = nodes[node].parent) {
            changes |= run->roles[node].driven;
        }
        if (changes && !skinned) {
            mwi_warn(run->job, "body-rigid",
                     "the clip morphs %s or moves it within its body, which keeps its first shape",
                     mwi_simulation_label(run, mesh).text);
        }
    }
}

/* A skin's vertices are in the world's frame, and the axes of its root bone mean nothing. */
static void find_start(const mwi_simulation *run, mwi_actor *actor) {
    const mwi_node_physics *role = &run->roles[actor->node];
    const bool skinned =
        mwi_node_is_skinned(run->source, &run->source->nodes.items[role->first_mesh]);
    actor->start_world = mwi_matrix_decompose(&run->start->nodes[actor->node].world);
    actor->start.position = mwi_vec3_load(actor->start_world.translation);
    actor->start.rotation =
        skinned ? (mwi_quat){0, 0, 0, 1} : mwi_quat_load(actor->start_world.rotation);
    mwi_vec3_store(actor->body.position, actor->start.position);
    mwi_quat_store(actor->body.rotation, actor->start.rotation);
}

static bool can_be_keyed(const mwi_simulation *run, mw_index node) {
    const mw_index parent = run->source->nodes.items[node].parent;
    mwi_matrix inverse;
    if (parent == MW_NONE || mwi_matrix_invert(&run->start->nodes[parent].world, &inverse)) {
        return true;
    }
    mwi_warn(run->job, "body-dropped", "%s is flattened by a node above it, and was left out",
             mwi_simulation_label(run, node).text);
    return false;
}

static void make_keyed(casting *work, mwi_actor *actor) {
    mwi_simulation *run = work->run;
    mwi_node_physics *above = role_above(work, actor->node);
    if (above->footing == MW_NONE && MWI_PUSH(run->job, &run->footings) != NULL) {
        above->footing = (mw_index)run->footings.count - 1;
        run->footings.items[above->footing] = (mwi_footing){
            .node = run->source->nodes.items[actor->node].parent, .shifts = above->shifts};
    }
    if (MWI_PUSH(run->job, &run->keyed) == NULL) {
        return;
    }
    actor->slot = (mw_index)run->keyed.count - 1;
    actor->footing = above->footing;
    actor->bearer = above->bearer;
    if (above->bearer != MW_NONE) {
        run->actors.items[above->bearer].bears = true;
    }
    run->keyed.items[actor->slot] = (mw_index)run->actors.count;
    run->roles[actor->node].bearer = (mw_index)run->actors.count;
    run->roles[actor->node].shifts = false;
}

static void add_actor(casting *work, mw_index node) {
    mwi_simulation *run = work->run;
    const mw_index leader = run->roles[node].leader;
    const mwi_node_physics *rules = &run->roles[leader];
    const bool dynamic = rules->body.type == MW_BODY_DYNAMIC;
    if (dynamic && rules->shape == MW_SHAPE_MESH) {
        mwi_bodies_refuse(run->job, run->opts.bodies, rules->shape_rule, "shape",
                          "%s is dynamic, so it cannot be a mesh: make it a hull, or static",
                          mwi_simulation_label(run, leader).text);
        return;
    }
    mwi_actor actor = {
        .node = node, .body = rules->body, .slot = MW_NONE, .footing = MW_NONE, .bearer = MW_NONE};
    const bool borne = role_above(work, node)->bearer != MW_NONE;
    const bool keyed = dynamic || borne;
    find_start(run, &actor);
    if ((keyed && !can_be_keyed(run, node)) || !MWI_RESERVE(run->job, &run->actors, 1) ||
        !mwi_fit_shape(&work->fitter, &actor, rules->shape)) {
        return;
    }
    settle_type(run, &actor, borne);
    warn_of_changing_meshes(run, node);
    if (keyed) {
        make_keyed(work, &actor);
    }
    run->report.bodies[actor.body.type]++;
    run->actors.items[run->actors.count++] = actor;
}

bool mwi_simulation_cast(mwi_simulation *run) {
    casting work = {.run = run,
                    .fitter = {.run = run},
                    .world = {.moves_until = -HUGE_VAL, .bearer = MW_NONE, .footing = MW_NONE}};
    note_driven_nodes(run);
    const size_t count = run->order.count;
    for (size_t i = 0; i < count && mwi_progress(run->job, "fitting shapes", i, count); i++) {
        const mw_index node = run->order.items[i];
        const mwi_node_physics *above = role_above(&work, node);
        mwi_node_physics *role = &run->roles[node];
        role->moves_until = fmax(role->moves_until, above->moves_until);
        role->shifts = role->driven || above->shifts;
        role->bearer = above->bearer;
        if (role->first_mesh != MW_NONE) {
            add_actor(&work, node);
        }
    }
    mwi_map_free(run->job->ctx, &work.fitter.fitted);
    if (run->actors.count == 0) {
        return mwi_fail(run->job, MW_ERROR_ARGUMENT, "it shows no mesh that can be a body");
    }
    return mwi_ok(run->job);
}
