/* Putting the curves of the keyed actors in the clip, and their helpers in the tree. */
#include "base/threads.h"
#include "physics/scene/track.h"
#include "scene/keys.h"

typedef struct tracking {
    mwi_simulation *run;
    mw_clip *clip;
    mwi_track_curves *curves; /* for each slot */
} tracking;

static bool make_curves(mwi_job *job, void *data, size_t slot) {
    const tracking *work = data;
    const mwi_actor *actor = &work->run->actors.items[work->run->keyed.items[slot]];
    return mwi_track_curves_make(job, work->run, actor, &work->curves[slot]);
}

static void add_curve(const tracking *work, mw_index node, mw_property property, mw_curve *curve) {
    mwi_simulation *run = work->run;
    if (curve->times != NULL && mwi_ok(run->job)) {
        run->report.keys += run->opts.rest ? 0 : curve->times->view.count;
        mwi_clip_add(run->job, run->scene, work->clip,
                     (mw_channel){.node = node, .property = property}, curve);
    }
}

/* What the driving clip had made of a property at the start stays so, unless it has keys. */
static void hold_start(const tracking *work, mw_index node, mw_property property) {
    const mw_transform *stored = &work->run->source->nodes.items[node].transform;
    const mw_transform *start = &work->run->start->nodes[node].transform;
    const double *const before[] = {stored->translation, stored->rotation, stored->scale};
    const double *const wanted[] = {start->translation, start->rotation, start->scale};
    const size_t width = property == MW_ROTATION ? 4 : 3;
    mw_curve curve;
    if (mwi_ok(work->run->job) && !mwi_all_equal(before[property], wanted[property], width) &&
        mwi_curve_constant(work->run->job, property, wanted[property], width, &curve)) {
        add_curve(work, node, property, &curve);
    }
}

/* Adds a node directly above `node`. MW_NONE reports failure. */
static mw_index add_helper(const tracking *work, mw_index node, const char *purpose,
                           const mw_transform *transform) {
    mwi_job *job = work->run->job;
    mw_scene *scene = work->run->scene;
    const mw_index helper = mwi_ok(job) ? mwi_node_insert_parent(job, scene, node) : MW_NONE;
    if (helper != MW_NONE) {
        scene->nodes.items[helper].transform = *transform;
        mwi_node_name_helper(job, scene, helper, node, purpose);
    }
    return helper;
}

/* `unscale` and `motion` start as V Σ⁻¹ T(m) Σ = V T(Σ⁻¹ m), and this is the inverse of that. */
static mw_transform offset_after(const mw_transform *unscale, const mw_transform *motion) {
    mw_transform offset = mwi_transform_identity();
    for (size_t axis = 0; axis < 3; axis++) {
        offset.translation[axis] = 0 - unscale->scale[axis] * motion->translation[axis];
    }
    mwi_quat_store(offset.rotation, mwi_quat_conjugate(mwi_quat_load(unscale->rotation)));
    return offset;
}

/* Returns the one that takes the body's keys. */
static mw_index add_helpers(const tracking *work, const mwi_actor *actor,
                            mwi_track_curves *curves) {
    const mwi_footing *footing = &work->run->footings.items[actor->footing];
    const mw_transform *undo = &footing->holds[0].undo;
    mwi_warn_as(work->run->job, "node-added", curves->obstacle,
                "%s %s, so helper nodes above it carry its motion",
                mwi_simulation_label(work->run, actor->node).text, curves->obstacle);
    if (!footing->plain) {
        const mw_index unscale = add_helper(work, actor->node, "unscale", undo);
        add_curve(work, unscale, MW_ROTATION, &curves->undo_rotation);
        add_curve(work, unscale, MW_SCALE, &curves->undo_scale);
    }
    const mw_transform offset = offset_after(undo, &curves->first);
    const mw_index motion = add_helper(work, actor->node, "motion", &curves->first);
    add_helper(work, actor->node, "offset", &offset);
    hold_start(work, actor->node, MW_TRANSLATION);
    hold_start(work, actor->node, MW_ROTATION);
    return motion;
}

static void add_track(const tracking *work, const mwi_actor *actor, mwi_track_curves *curves) {
    mw_node *node = &work->run->scene->nodes.items[actor->node];
    mw_index moved = actor->node;
    if (curves->obstacle != NULL) {
        moved = add_helpers(work, actor, curves);
    } else if (node->matrix != NULL) {
        node->matrix = NULL;
        node->transform = curves->first;
    }
    add_curve(work, moved, MW_TRANSLATION, &curves->translation);
    add_curve(work, moved, MW_ROTATION, &curves->rotation);
    hold_start(work, actor->node, MW_SCALE);
}

bool mwi_simulation_add_tracks(mwi_simulation *run, mw_clip *clip) {
    const size_t count = run->keyed.count;
    tracking work = {run, clip, mwi_alloc_zeroed(run->job, count, sizeof *work.curves)};
    if (work.curves == NULL) {
        return false;
    }
    mwi_parallel_tasks(run->job, "making keys", count, make_curves, &work);
    for (size_t slot = 0; slot < count; slot++) {
        if (mwi_ok(run->job)) {
            add_track(&work, &run->actors.items[run->keyed.items[slot]], &work.curves[slot]);
        }
        mwi_track_curves_clear(&work.curves[slot]);
    }
    mwi_free(run->job->ctx, work.curves);
    return mwi_ok(run->job);
}
