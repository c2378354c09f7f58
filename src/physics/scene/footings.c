/* The frames that keyed actors move within.
 *
 * A parent's matrix is U Σ Vᵀ: a turn, a scale and a turn. Unless Σ is even, it shears whatever
 * turns within it. One node with the rotation V and the scale Σ⁻¹ undoes that, and leaves U. */
#include "physics/scene/simulation.h"

#define SCALE_NOISE 1e-5 /* what floats and exporters leave in a scale */

static size_t hold_count(const mwi_simulation *run, const mwi_footing *footing) {
    return footing->shifts ? run->sample_count : 1;
}

/* Each node's world matrix in the pose, but with every keyed actor where it started. */
static void hold_actors_still(const mwi_simulation *run, const mw_pose *pose, mwi_matrix *worlds) {
    for (size_t i = 0; i < run->order.count; i++) {
        const mw_index node = run->order.items[i];
        const mw_index parent = run->source->nodes.items[node].parent;
        if (!run->roles[node].shifts) {
            worlds[node] = run->start->nodes[node].world;
        } else {
            const mwi_matrix local = mwi_pose_local_matrix(pose, node);
            worlds[node] = parent != MW_NONE ? mwi_matrix_multiply(&worlds[parent], &local) : local;
        }
    }
}

/* Until a footing is resolved, each of its holds has the frame itself in place of the inverse. */
static bool sample_shifting_frames(const mwi_simulation *run) {
    mw_pose *pose = mwi_simulation_pose(run->job, run->source);
    mwi_matrix *worlds = mwi_alloc(run->job, run->source->nodes.count, sizeof *worlds);
    const size_t count = run->sample_count;
    for (size_t i = 1; i < count && mwi_progress(run->job, "posing", i, count); i++) {
        mwi_pose_set_clip(pose, run->driver, run->opts.from + mwi_simulation_time(run, i));
        hold_actors_still(run, pose, worlds);
        for (size_t k = 0; k < run->footings.count; k++) {
            const mwi_footing *footing = &run->footings.items[k];
            if (footing->shifts) {
                footing->holds[i].inverse = worlds[footing->node];
            }
        }
    }
    mwi_free(run->job->ctx, worlds);
    mw_pose_free(pose);
    return mwi_ok(run->job);
}

/* `undo` comes with the V of the sample before. That is kept if it will do, and otherwise turned
 * as little as can be, so that its keys interpolate. Returns whether it was kept. */
static bool factor(mwi_foothold *hold, mw_transform undo) {
    mwi_vec3_store(undo.scale, (mwi_vec3){1, 1, 1});
    const mwi_matrix turn = mwi_matrix_compose(&undo);
    const mwi_matrix turned = mwi_matrix_multiply(&hold->inverse, &turn);
    const bool kept = mwi_matrix_is_square(&turned);
    mw_transform outer = mwi_matrix_decompose(&turned);
    if (!kept) {
        mw_transform inner;
        mwi_matrix_split(&turned, &outer, &inner);
        const mwi_quat more = mwi_quat_conjugate(mwi_quat_load(inner.rotation));
        mwi_quat_store(undo.rotation, mwi_quat_multiply(mwi_quat_load(undo.rotation), more));
    }
    for (size_t axis = 0; axis < 3; axis++) {
        undo.scale[axis] = 1 / outer.scale[axis];
    }
    hold->undo = undo;
    hold->rotation = mwi_quat_load(outer.rotation);
    return kept;
}

static bool is_about(double scale, double other) {
    return fabs(scale - other) <= SCALE_NOISE * fabs(other);
}

/* The first frame is never flat: what stands on such a one is no body. */
static void factor_all(const mwi_simulation *run, mwi_footing *footing) {
    mwi_foothold *holds = footing->holds;
    const double *first = holds[0].undo.scale;
    factor(&holds[0], mwi_transform_identity());
    footing->steady = true;
    bool flattens = false;
    for (size_t i = 1; i < hold_count(run, footing); i++) {
        mwi_matrix inverse;
        if (!mwi_matrix_invert(&holds[i].inverse, &inverse)) {
            holds[i].inverse = holds[i - 1].inverse;
            flattens = true;
        }
        footing->steady &= factor(&holds[i], holds[i - 1].undo);
        for (size_t axis = 0; axis < 3; axis++) {
            footing->steady &= is_about(holds[i].undo.scale[axis], first[axis]);
        }
    }
    footing->plain =
        footing->steady && is_about(fabs(first[0]), first[1]) && is_about(first[2], first[1]);
    if (flattens) {
        mwi_warn(run->job, "body-flattened",
                 "the clip at times flattens %s, and with it the bodies below",
                 mwi_simulation_label(run, footing->node).text);
    }
}

/* A plain frame keeps its scale. A mirror in x is a scale of -1 and half a turn about x. */
static void resolve(const mwi_simulation *run, mwi_footing *footing) {
    factor_all(run, footing);
    const mw_transform first = footing->plain ? mwi_transform_identity() : footing->holds[0].undo;
    const bool mirrored = footing->plain && footing->holds[0].undo.scale[0] < 0;
    for (size_t i = 0; i < hold_count(run, footing); i++) {
        mwi_foothold *hold = &footing->holds[i];
        hold->undo = footing->steady ? first : hold->undo;
        if (mirrored) {
            hold->rotation = mwi_quat_multiply(hold->rotation, (mwi_quat){1, 0, 0, 0});
        }
        const mwi_matrix undo = mwi_matrix_compose(&hold->undo);
        const mwi_matrix frame = mwi_matrix_multiply(&hold->inverse, &undo);
        mwi_matrix_invert(&frame, &hold->inverse);
    }
}

bool mwi_simulation_find_footholds(mwi_simulation *run) {
    bool any_shifts = false;
    for (size_t i = 0; i < run->footings.count; i++) {
        mwi_footing *footing = &run->footings.items[i];
        footing->holds = mwi_alloc(run->job, hold_count(run, footing), sizeof *footing->holds);
        if (footing->holds == NULL) {
            return false;
        }
        footing->holds[0].inverse = footing->node != MW_NONE
                                        ? run->start->nodes[footing->node].world
                                        : mwi_matrix_identity();
        any_shifts |= footing->shifts;
    }
    if (any_shifts && !sample_shifting_frames(run)) {
        return false;
    }
    for (size_t i = 0; i < run->footings.count; i++) {
        resolve(run, &run->footings.items[i]);
    }
    return mwi_ok(run->job);
}
