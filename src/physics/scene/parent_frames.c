/* The parent frames in which recorded bodies are animated.
 *
 * By the singular value decomposition, a parent's matrix is U Σ Vᵀ. Unless Σ is uniform, it shears
 * whatever rotates within it. One node with the rotation V and the scale Σ⁻¹ undoes that, and
 * leaves U. */
#include "physics/scene/simulation.h"

#define SCALE_TOLERANCE 1e-5 /* rounding error that exporters leave in a scale */

/* Skeletons often have scales that are slightly uneven. The shear does not show, and helper nodes
 * between the bones would. */
#define BONE_SCALE_TOLERANCE 0.02

static size_t frame_sample_count(const mwi_simulation *run, const mwi_parent_frame *parent_frame) {
    return parent_frame->moves ? run->sample_count : 1;
}

/* Each node's world matrix in the pose, but with every recorded body where it started. */
static void hold_bodies_still(const mwi_simulation *run, const mw_pose *pose, mwi_matrix *worlds) {
    for (size_t i = 0; i < run->order.count; i++) {
        const mw_index node = run->order.items[i];
        const mw_index parent = run->source->nodes.items[node].parent;
        if (!run->nodes[node].moves) {
            worlds[node] = run->start->nodes[node].world;
        } else {
            const mwi_matrix local = mwi_pose_local_matrix(pose, node);
            worlds[node] = parent != MW_NONE ? mwi_matrix_multiply(&worlds[parent], &local) : local;
        }
    }
}

/* Until a parent frame is resolved, each of its samples holds the matrix itself in `inverse`. */
static bool sample_moving_frames(const mwi_simulation *run) {
    mw_pose *pose = mwi_simulation_pose(run->job, run->source);
    mwi_matrix *worlds = mwi_alloc(run->job, run->source->nodes.count, sizeof *worlds);
    const size_t count = run->sample_count;
    for (size_t i = 1; i < count && mwi_progress(run->job, "posing", i, count); i++) {
        mwi_pose_set_clip(pose, run->driver, run->opts.from + mwi_simulation_time(run, i));
        hold_bodies_still(run, pose, worlds);
        for (size_t k = 0; k < run->parent_frames.count; k++) {
            const mwi_parent_frame *parent_frame = &run->parent_frames.items[k];
            if (parent_frame->moves) {
                parent_frame->samples[i].inverse = worlds[parent_frame->node];
            }
        }
    }
    mwi_free(run->job->ctx, worlds);
    mw_pose_free(pose);
    return mwi_ok(run->job);
}

/* `undo` holds the previous sample's V. That is kept if it still fits, and otherwise rotated as
 * little as possible, so that its keys interpolate. Returns whether it was kept. */
static bool factor(mwi_frame_sample *sampled, mw_transform undo) {
    mwi_vec3_store(undo.scale, (mwi_vec3){1, 1, 1});
    const mwi_matrix turn = mwi_matrix_compose(&undo);
    const mwi_matrix turned = mwi_matrix_multiply(&sampled->inverse, &turn);
    const bool kept = mwi_matrix_has_orthogonal_axes(&turned);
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
    sampled->undo = undo;
    sampled->rotation = mwi_quat_load(outer.rotation);
    return kept;
}

static bool is_about(double scale, double other, double tolerance) {
    return fabs(scale - other) <= tolerance * fabs(other);
}

/* The first sample is never singular, since nodes with zero scale get no body. */
static void factor_all(const mwi_simulation *run, mwi_parent_frame *parent_frame) {
    mwi_frame_sample *samples = parent_frame->samples;
    const double *first = samples[0].undo.scale;
    factor(&samples[0], mwi_transform_identity());
    parent_frame->fixed_scale = true;
    bool flattens = false;
    for (size_t i = 1; i < frame_sample_count(run, parent_frame); i++) {
        mwi_matrix inverse;
        if (!mwi_matrix_invert(&samples[i].inverse, &inverse)) {
            samples[i].inverse = samples[i - 1].inverse;
            flattens = true;
        }
        parent_frame->fixed_scale &= factor(&samples[i], samples[i - 1].undo);
        for (size_t axis = 0; axis < 3; axis++) {
            parent_frame->fixed_scale &=
                is_about(samples[i].undo.scale[axis], first[axis], SCALE_TOLERANCE);
        }
    }
    const bool is_bone =
        parent_frame->node != MW_NONE && run->nodes[parent_frame->node].ragdoll != MW_NONE;
    const double uneven = is_bone ? BONE_SCALE_TOLERANCE : SCALE_TOLERANCE;
    parent_frame->is_similarity = parent_frame->fixed_scale &&
                                  is_about(fabs(first[0]), first[1], uneven) &&
                                  is_about(first[2], first[1], uneven);
    if (flattens) {
        mwi_warn(run->job, "body-flattened",
                 "the clip at times flattens %s, and with it the bodies below",
                 mwi_simulation_label(run, parent_frame->node).text);
    }
}

/* A similarity keeps its scale, and its rotation is U Vᵀ. A mirror in x is a scale of -1 and half a
 * turn about x. */
static void resolve(const mwi_simulation *run, mwi_parent_frame *parent_frame) {
    factor_all(run, parent_frame);
    const mw_transform first =
        parent_frame->is_similarity ? mwi_transform_identity() : parent_frame->samples[0].undo;
    const bool mirrored = parent_frame->is_similarity && parent_frame->samples[0].undo.scale[0] < 0;
    for (size_t i = 0; i < frame_sample_count(run, parent_frame); i++) {
        mwi_frame_sample *sampled = &parent_frame->samples[i];
        if (mirrored) {
            sampled->rotation = mwi_quat_multiply(sampled->rotation, (mwi_quat){1, 0, 0, 0});
        }
        if (parent_frame->is_similarity) {
            sampled->rotation = mwi_quat_multiply(
                sampled->rotation, mwi_quat_conjugate(mwi_quat_load(sampled->undo.rotation)));
        }
        sampled->undo = parent_frame->fixed_scale ? first : sampled->undo;
        const mwi_matrix undo = mwi_matrix_compose(&sampled->undo);
        const mwi_matrix frame = mwi_matrix_multiply(&sampled->inverse, &undo);
        mwi_matrix_invert(&frame, &sampled->inverse);
    }
}

bool mwi_simulation_sample_parents(mwi_simulation *run) {
    bool any_moves = false;
    for (size_t i = 0; i < run->parent_frames.count; i++) {
        mwi_parent_frame *parent_frame = &run->parent_frames.items[i];
        parent_frame->samples = mwi_alloc(run->job, frame_sample_count(run, parent_frame),
                                          sizeof *parent_frame->samples);
        if (parent_frame->samples == NULL) {
            return false;
        }
        parent_frame->samples[0].inverse = parent_frame->node != MW_NONE
                                               ? run->start->nodes[parent_frame->node].world
                                               : mwi_matrix_identity();
        any_moves |= parent_frame->moves;
    }
    if (any_moves && !sample_moving_frames(run)) {
        return false;
    }
    for (size_t i = 0; i < run->parent_frames.count; i++) {
        resolve(run, &run->parent_frames.items[i]);
    }
    return mwi_ok(run->job);
}
