/* A recorded body's motion as curves for nodes.
 *
 * Most bodies' own nodes can take the keys. One that cannot keeps its transform, and gets helpers
 * above it, which together change nothing until the clip plays:
 *
 *     parent ─ unscale ─ motion ─ offset ─ node
 *
 * `unscale` is there only under a parent frame that is not a similarity. `motion` turns about the
 * body's centre and puts the scale back, and `offset` returns to the parent's origin and axes. */
#include "base/threads.h"
#include "math/bounds.h"
#include "physics/scene/simulation.h"
#include "scene/keys.h"

typedef struct track_curves {
    const char *obstacle; /* why it needs helpers, for a message; or NULL */
    mw_transform first;   /* of the node that takes the keys, at the start */
    mw_curve translation;
    mw_curve rotation;

    /* For `unscale`, where the parent frame changes its scale. */
    mw_curve undo_rotation;
    mw_curve undo_scale;
} track_curves;

#define DEFAULT_FRACTION 1e-3 /* of a body's diagonal */
#define DEFAULT_METRES 1e-3
#define LOSSLESS 1e-12

/* The translation and the rotation each get this fraction of the tolerance. The rest is left for
 * rounding to floats. */
#define CURVE_FRACTION 0.45

typedef struct tracker {
    mwi_job *job;
    const mwi_simulation *run;
    const mwi_scene_body *body;
    const mwi_parent_frame *parent_frame;
    double tolerance; /* metres, for each curve */

    /* For each sample. */
    double *points;
    double *rotations;
    double *times;
} tracker;

/* The bodies below a carrier are animated against its exact motion, so its own curves may have no
 * error. */
static double tolerance_for(const mwi_simulation *run, const mwi_scene_body *body) {
    const mw_tolerance given = run->opts.tolerance;
    const double size = mwi_length(mwi_bounds_size(&body->bounds));
    if (given.amount != 0 && (body->is_carrier || run->opts.rest)) {
        return LOSSLESS * size;
    }
    if (isnan(given.amount)) {
        return fmin(DEFAULT_FRACTION * size, DEFAULT_METRES);
    }
    return given.amount * (given.relative ? mwi_length(mwi_bounds_size(&run->extent)) : 1);
}

static const mwi_frame_sample *frame_sample_at(const tracker *work, size_t sample) {
    return &work->parent_frame->samples[work->parent_frame->moves ? sample : 0];
}

/* The body's transform relative to its carrier, as if the carrier had stayed at the start. */
static mwi_rigid_pose placement_at(const tracker *work, size_t sample) {
    const mwi_rigid_pose *own = mwi_simulation_sample(work->run, work->body->slot, sample);
    if (work->body->carrier == MW_NONE) {
        return *own;
    }
    const mwi_scene_body *carrier = &work->run->bodies.items[work->body->carrier];
    const mwi_rigid_pose *now = mwi_simulation_sample(work->run, carrier->slot, sample);
    const mwi_quat within = mwi_quat_multiply(mwi_quat_conjugate(now->rotation), own->rotation);
    return (mwi_rigid_pose){
        mwi_rigid_pose_apply(&carrier->start, mwi_rigid_pose_undo(now, own->position)),
        mwi_quat_multiply(carrier->start.rotation, within)};
}

/* The body's rotation within its parent frame since the start, composed with `first`. */
static void find_rotations(const tracker *work, mwi_quat first) {
    const mwi_quat to_shape = mwi_quat_multiply(mwi_quat_conjugate(work->body->start.rotation),
                                                frame_sample_at(work, 0)->rotation);
    const mwi_quat inner = mwi_quat_multiply(to_shape, first);
    for (size_t i = 0; i < work->run->sample_count; i++) {
        const mwi_quat outer = mwi_quat_multiply(
            mwi_quat_conjugate(frame_sample_at(work, i)->rotation), placement_at(work, i).rotation);
        mwi_quat_store(work->rotations + 4 * i, mwi_quat_multiply(outer, inner));
    }
}

/* Transforms a point from the shape's frame to the parent frame, with the parent's scale undone. */
static void find_points(const tracker *work, mwi_vec3 pivot) {
    for (size_t i = 0; i < work->run->sample_count; i++) {
        const mwi_rigid_pose placement = placement_at(work, i);
        const mwi_vec3 point = mwi_rigid_pose_apply(&placement, pivot);
        mwi_vec3_store(work->points + 3 * i,
                       mwi_matrix_point(&frame_sample_at(work, i)->inverse, point));
    }
}

static double lever_about(const tracker *work, mwi_vec3 pivot) {
    const mw_bounds *bounds = &work->body->bounds;
    const double offset = mwi_length(mwi_sub(mwi_bounds_centre(bounds), pivot));
    return offset + mwi_length(mwi_bounds_size(bounds)) / 2;
}

static bool turns(const tracker *work) {
    const double allowed = fmax(work->tolerance / lever_about(work, (mwi_vec3){0, 0, 0}), LOSSLESS);
    find_rotations(work, (mwi_quat){0, 0, 0, 1});
    for (size_t i = 0; i < work->run->sample_count; i++) {
        if (2 * mwi_length(mwi_vec3_load(work->rotations + 4 * i)) > allowed) {
            return true;
        }
    }
    return false;
}

static const char *find_obstacle(const tracker *work) {
    const mwi_matrix local = mwi_pose_local_matrix(work->run->start, work->body->node);
    if (!work->parent_frame->fixed_scale) {
        return "moves under a changing scale";
    }
    if (!mwi_matrix_has_orthogonal_axes(&local)) {
        return "has shear";
    }
    if (!work->parent_frame->is_similarity && turns(work)) {
        return "turns under an uneven scale";
    }
    if (!work->run->opts.rest && mwi_has_far_pivot(&work->body->bounds) && turns(work)) {
        return "turns far from its own origin";
    }
    return NULL;
}

/* Reduces the sampled rotations, or for any other property the sampled points. */
static bool make_curve(const tracker *work, mw_property property, double tolerance,
                       mw_curve *curve) {
    const bool turning = property == MW_ROTATION;
    double *values = turning ? work->rotations : work->points;
    const mwi_samples samples = {property,        work->times, values, work->run->sample_count,
                                 turning ? 4 : 3, values};
    return mwi_keys_reduce(work->job, &samples, tolerance, curve);
}

/* The maximum length in metres of one unit of the parent frame. */
static double max_parent_scale(const tracker *work) {
    const mw_index parent = work->parent_frame->node;
    return parent != MW_NONE ? mwi_matrix_stretch(&work->run->start->nodes[parent].world) : 1;
}

/* Under a non-uniform scale, this is only called for a node that does not rotate. */
static bool track_own_node(const tracker *work, track_curves *curves) {
    const mwi_posed_node *posed = &work->run->start->nodes[work->body->node];
    const mwi_matrix local = mwi_pose_local_matrix(work->run->start, work->body->node);
    const mwi_vec3 pivot = {0, 0, 0};
    curves->first = posed->matrix != NULL ? mwi_matrix_decompose(&local) : posed->transform;
    const mwi_quat first = mwi_quat_unit(mwi_quat_load(curves->first.rotation));
    find_rotations(work, first);
    find_points(work, pivot);
    const mwi_matrix undo = mwi_matrix_compose(&frame_sample_at(work, 0)->undo);
    for (size_t i = 0; !work->parent_frame->is_similarity && i < work->run->sample_count; i++) {
        mwi_vec3_store(work->points + 3 * i, mwi_matrix_point(&undo, mwi_vec3_at(work->points, i)));
        mwi_quat_store(work->rotations + 4 * i, first);
    }
    return (work->body->only_turns ||
            make_curve(work, MW_TRANSLATION, work->tolerance / max_parent_scale(work),
                       &curves->translation)) &&
           make_curve(work, MW_ROTATION, work->tolerance / lever_about(work, pivot),
                      &curves->rotation);
}

static bool track_motion_helper(const tracker *work, track_curves *curves) {
    const mwi_vec3 pivot = mwi_bounds_centre(&work->body->bounds);
    const double stretch = work->parent_frame->is_similarity ? max_parent_scale(work) : 1;
    find_rotations(work, (mwi_quat){0, 0, 0, 1});
    find_points(work, pivot);
    curves->first = mwi_transform_identity();
    for (size_t axis = 0; axis < 3; axis++) {
        curves->first.translation[axis] = work->points[axis];
        curves->first.scale[axis] = 1 / frame_sample_at(work, 0)->undo.scale[axis];
    }
    return make_curve(work, MW_TRANSLATION, work->tolerance / stretch, &curves->translation) &&
           make_curve(work, MW_ROTATION, work->tolerance / lever_about(work, pivot),
                      &curves->rotation);
}

static bool track_unscale_helper(const tracker *work, track_curves *curves) {
    for (size_t i = 0; i < work->run->sample_count; i++) {
        const mw_transform *undo = &frame_sample_at(work, i)->undo;
        memcpy(work->points + 3 * i, undo->scale, sizeof undo->scale);
        memcpy(work->rotations + 4 * i, undo->rotation, sizeof undo->rotation);
    }
    return make_curve(work, MW_SCALE, LOSSLESS, &curves->undo_scale) &&
           make_curve(work, MW_ROTATION, LOSSLESS, &curves->undo_rotation);
}

/* Thread-safe. `curves` must start zeroed, and must be cleared even on failure. */
static bool make_track_curves(mwi_job *job, const mwi_simulation *run, const mwi_scene_body *body,
                              track_curves *curves) {
    const size_t count = run->sample_count;
    double *room = mwi_alloc(job, count, 8 * sizeof(double));
    if (room == NULL) {
        return false;
    }
    const tracker work = {.job = job,
                          .run = run,
                          .body = body,
                          .parent_frame = &run->parent_frames.items[body->parent_frame],
                          .tolerance = CURVE_FRACTION * tolerance_for(run, body),
                          .points = room,
                          .rotations = room + 3 * count,
                          .times = room + 7 * count};
    for (size_t i = 0; i < count; i++) {
        work.times[i] = mwi_simulation_time(run, i);
    }
    curves->obstacle = find_obstacle(&work);
    if (curves->obstacle == NULL) {
        track_own_node(&work, curves);
    } else if (track_motion_helper(&work, curves) && !work.parent_frame->fixed_scale) {
        track_unscale_helper(&work, curves);
    }
    mwi_free(job->ctx, room);
    return mwi_ok(job);
}

static void clear_track_curves(track_curves *curves) {
    mw_curve *const all[] = {&curves->translation, &curves->rotation, &curves->undo_rotation,
                             &curves->undo_scale};
    for (size_t i = 0; i < sizeof all / sizeof(mw_curve *); i++) {
        mwi_array_replace(&all[i]->times, NULL);
        mwi_array_replace(&all[i]->values, NULL);
    }
}

typedef struct track_task {
    mwi_simulation *run;
    mw_clip *clip;
    track_curves *curves; /* for each slot */
} track_task;

static bool make_curves(mwi_job *job, void *data, size_t slot) {
    const track_task *work = data;
    const mwi_scene_body *body = &work->run->bodies.items[work->run->recorded.items[slot]];
    return make_track_curves(job, work->run, body, &work->curves[slot]);
}

static void add_curve(const track_task *work, mw_index node, mw_property property,
                      mw_curve *curve) {
    mwi_simulation *run = work->run;
    if (curve->times != NULL && mwi_ok(run->job)) {
        run->report.keys += run->opts.rest ? 0 : curve->times->view.count;
        mwi_clip_add(run->job, run->scene, work->clip,
                     (mw_channel){.node = node, .property = property}, curve);
    }
}

/* A property with no keys holds the value that the driving clip gave it at the start. */
static void hold_start(const track_task *work, mw_index node, mw_property property) {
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
static mw_index add_helper(const track_task *work, mw_index node, const char *purpose,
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

/* Returns the helper node that takes the body's keys. */
static mw_index add_helpers(const track_task *work, const mwi_scene_body *body,
                            track_curves *curves) {
    const mwi_parent_frame *parent_frame = &work->run->parent_frames.items[body->parent_frame];
    const mw_transform *undo = &parent_frame->samples[0].undo;
    mwi_warn_as(work->run->job, "node-added", curves->obstacle,
                "%s %s, so helper nodes above it carry its motion",
                mwi_simulation_label(work->run, body->node).text, curves->obstacle);
    if (!parent_frame->is_similarity) {
        const mw_index unscale = add_helper(work, body->node, "unscale", undo);
        add_curve(work, unscale, MW_ROTATION, &curves->undo_rotation);
        add_curve(work, unscale, MW_SCALE, &curves->undo_scale);
    }
    const mw_transform offset = offset_after(undo, &curves->first);
    const mw_index motion = add_helper(work, body->node, "motion", &curves->first);
    add_helper(work, body->node, "offset", &offset);
    hold_start(work, body->node, MW_TRANSLATION);
    hold_start(work, body->node, MW_ROTATION);
    return motion;
}

static void add_track(const track_task *work, const mwi_scene_body *body, track_curves *curves) {
    mw_node *node = &work->run->scene->nodes.items[body->node];
    mw_index moved = body->node;
    if (curves->obstacle != NULL) {
        moved = add_helpers(work, body, curves);
    } else if (node->matrix != NULL) {
        node->matrix = NULL;
        node->transform = curves->first;
    }
    if (curves->obstacle == NULL && body->only_turns) {
        hold_start(work, body->node, MW_TRANSLATION);
    }
    add_curve(work, moved, MW_TRANSLATION, &curves->translation);
    add_curve(work, moved, MW_ROTATION, &curves->rotation);
    hold_start(work, body->node, MW_SCALE);
}

bool mwi_simulation_add_tracks(mwi_simulation *run, mw_clip *clip) {
    const size_t count = run->recorded.count;
    track_task work = {run, clip, mwi_alloc_zeroed(run->job, count, sizeof *work.curves)};
    if (work.curves == NULL) {
        return false;
    }
    mwi_parallel_tasks(run->job, "making keys", count, make_curves, &work);
    for (size_t slot = 0; slot < count; slot++) {
        if (mwi_ok(run->job)) {
            add_track(&work, &run->bodies.items[run->recorded.items[slot]], &work.curves[slot]);
        }
        clear_track_curves(&work.curves[slot]);
    }
    mwi_free(run->job->ctx, work.curves);
    return mwi_ok(run->job);
}
