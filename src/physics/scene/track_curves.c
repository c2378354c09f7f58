/* From where a body was in the world to where its node is within its parent. */
#include "math/bounds.h"
#include "physics/scene/fitting.h"
#include "physics/scene/track.h"
#include "scene/keys.h"

#define USUAL_SHARE 1e-3 /* of a body's diagonal */
#define USUAL_METRES 1e-3
#define LOSSLESS 1e-12

/* Of the tolerance, for each of the translation and the rotation. The rest is left for floats. */
#define CURVE_SHARE 0.45

typedef struct tracker {
    mwi_job *job;
    const mwi_simulation *run;
    const mwi_actor *actor;
    const mwi_footing *footing;
    double tolerance; /* metres, for each curve */

    /* For each sample. */
    double *points;
    double *rotations;
    double *times;
} tracker;

/* The bodies below a bearer are keyed against its exact motion, so it may not stray at all. */
static double tolerance_for(const mwi_simulation *run, const mwi_actor *actor) {
    const mw_tolerance given = run->opts.tolerance;
    const double size = mwi_length(mwi_bounds_size(&actor->bounds));
    if (given.amount != 0 && (actor->bears || run->opts.rest)) {
        return LOSSLESS * size;
    }
    if (isnan(given.amount)) {
        return fmin(USUAL_SHARE * size, USUAL_METRES);
    }
    return given.amount * (given.relative ? mwi_length(mwi_bounds_size(&run->extent)) : 1);
}

static const mwi_foothold *hold_at(const tracker *work, size_t sample) {
    return &work->footing->holds[work->footing->shifts ? sample : 0];
}

/* Where the body is as its bearer sees it, had the bearer stayed at the start. */
static mwi_placing placing_at(const tracker *work, size_t sample) {
    const mwi_placing *own = mwi_simulation_sample(work->run, work->actor->slot, sample);
    if (work->actor->bearer == MW_NONE) {
        return *own;
    }
    const mwi_actor *bearer = &work->run->actors.items[work->actor->bearer];
    const mwi_placing *now = mwi_simulation_sample(work->run, bearer->slot, sample);
    const mwi_quat within = mwi_quat_multiply(mwi_quat_conjugate(now->rotation), own->rotation);
    return (mwi_placing){mwi_placing_apply(&bearer->start, mwi_placing_undo(now, own->position)),
                         mwi_quat_multiply(bearer->start.rotation, within)};
}

/* How the body has turned within its footing since the start, on top of `first`. */
static void find_rotations(const tracker *work, mwi_quat first) {
    const mwi_quat to_shape = mwi_quat_multiply(mwi_quat_conjugate(work->actor->start.rotation),
                                                hold_at(work, 0)->rotation);
    const mwi_quat inner = mwi_quat_multiply(to_shape, first);
    for (size_t i = 0; i < work->run->sample_count; i++) {
        const mwi_quat outer = mwi_quat_multiply(mwi_quat_conjugate(hold_at(work, i)->rotation),
                                                 placing_at(work, i).rotation);
        mwi_quat_store(work->rotations + 4 * i, mwi_quat_multiply(outer, inner));
    }
}

/* Where a point of the shape's frame is within the footing, with its stretch undone. */
static void find_points(const tracker *work, mwi_vec3 pivot) {
    for (size_t i = 0; i < work->run->sample_count; i++) {
        const mwi_placing placing = placing_at(work, i);
        const mwi_vec3 point = mwi_placing_apply(&placing, pivot);
        mwi_vec3_store(work->points + 3 * i, mwi_matrix_point(&hold_at(work, i)->inverse, point));
    }
}

static double lever_about(const tracker *work, mwi_vec3 pivot) {
    const mw_bounds *bounds = &work->actor->bounds;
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
    const mwi_matrix local = mwi_pose_local_matrix(work->run->start, work->actor->node);
    if (!work->footing->steady) {
        return "moves under a changing scale";
    }
    if (!mwi_matrix_is_square(&local)) {
        return "has shear";
    }
    if (!work->footing->plain && turns(work)) {
        return "turns under an uneven scale";
    }
    if (!work->run->opts.rest && mwi_has_far_pivot(&work->actor->bounds) && turns(work)) {
        return "turns far from its own origin";
    }
    return NULL;
}

/* Of the rotations, or for another property of the points. */
static bool make_curve(const tracker *work, mw_property property, double tolerance,
                       mw_curve *curve) {
    const bool turning = property == MW_ROTATION;
    double *values = turning ? work->rotations : work->points;
    const mwi_samples samples = {property,        work->times, values, work->run->sample_count,
                                 turning ? 4 : 3, values};
    return mwi_keys_reduce(work->job, &samples, tolerance, curve);
}

/* The most metres that a unit within the footing may come to. */
static double stretch_of_parent(const tracker *work) {
    const mw_index parent = work->footing->node;
    return parent != MW_NONE ? mwi_matrix_stretch(&work->run->start->nodes[parent].world) : 1;
}

/* Under an uneven scale the node gets here only if it does not turn. */
static bool track_own_node(const tracker *work, mwi_track_curves *curves) {
    const mwi_posed_node *posed = &work->run->start->nodes[work->actor->node];
    const mwi_matrix local = mwi_pose_local_matrix(work->run->start, work->actor->node);
    const mwi_vec3 pivot = {0, 0, 0};
    curves->first = posed->matrix != NULL ? mwi_matrix_decompose(&local) : posed->transform;
    const mwi_quat first = mwi_quat_unit(mwi_quat_load(curves->first.rotation));
    find_rotations(work, first);
    find_points(work, pivot);
    const mwi_matrix undo = mwi_matrix_compose(&hold_at(work, 0)->undo);
    for (size_t i = 0; !work->footing->plain && i < work->run->sample_count; i++) {
        mwi_vec3_store(work->points + 3 * i, mwi_matrix_point(&undo, mwi_vec3_at(work->points, i)));
        mwi_quat_store(work->rotations + 4 * i, first);
    }
    return make_curve(work, MW_TRANSLATION, work->tolerance / stretch_of_parent(work),
                      &curves->translation) &&
           make_curve(work, MW_ROTATION, work->tolerance / lever_about(work, pivot),
                      &curves->rotation);
}

static bool track_motion_helper(const tracker *work, mwi_track_curves *curves) {
    const mwi_vec3 pivot = mwi_bounds_centre(&work->actor->bounds);
    const double stretch = work->footing->plain ? stretch_of_parent(work) : 1;
    find_rotations(work, (mwi_quat){0, 0, 0, 1});
    find_points(work, pivot);
    curves->first = mwi_transform_identity();
    for (size_t axis = 0; axis < 3; axis++) {
        curves->first.translation[axis] = work->points[axis];
        curves->first.scale[axis] = 1 / hold_at(work, 0)->undo.scale[axis];
    }
    return make_curve(work, MW_TRANSLATION, work->tolerance / stretch, &curves->translation) &&
           make_curve(work, MW_ROTATION, work->tolerance / lever_about(work, pivot),
                      &curves->rotation);
}

static bool track_unscale_helper(const tracker *work, mwi_track_curves *curves) {
    for (size_t i = 0; i < work->run->sample_count; i++) {
        const mw_transform *undo = &hold_at(work, i)->undo;
        memcpy(work->points + 3 * i, undo->scale, sizeof undo->scale);
        memcpy(work->rotations + 4 * i, undo->rotation, sizeof undo->rotation);
    }
    return make_curve(work, MW_SCALE, LOSSLESS, &curves->undo_scale) &&
           make_curve(work, MW_ROTATION, LOSSLESS, &curves->undo_rotation);
}

bool mwi_track_curves_make(mwi_job *job, const mwi_simulation *run, const mwi_actor *actor,
                           mwi_track_curves *curves) {
    const size_t count = run->sample_count;
    double *room = mwi_alloc(job, count, 8 * sizeof(double));
    if (room == NULL) {
        return false;
    }
    const tracker work = {.job = job,
                          .run = run,
                          .actor = actor,
                          .footing = &run->footings.items[actor->footing],
                          .tolerance = CURVE_SHARE * tolerance_for(run, actor),
                          .points = room,
                          .rotations = room + 3 * count,
                          .times = room + 7 * count};
    for (size_t i = 0; i < count; i++) {
        work.times[i] = mwi_simulation_time(run, i);
    }
    curves->obstacle = find_obstacle(&work);
    if (curves->obstacle == NULL) {
        track_own_node(&work, curves);
    } else if (track_motion_helper(&work, curves) && !work.footing->steady) {
        track_unscale_helper(&work, curves);
    }
    mwi_free(job->ctx, room);
    return mwi_ok(job);
}

void mwi_track_curves_clear(mwi_track_curves *curves) {
    mw_curve *const all[] = {&curves->translation, &curves->rotation, &curves->undo_rotation,
                             &curves->undo_scale};
    for (size_t i = 0; i < sizeof all / sizeof(mw_curve *); i++) {
        mwi_array_replace(&all[i]->times, NULL);
        mwi_array_replace(&all[i]->values, NULL);
    }
}
