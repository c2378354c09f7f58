/* Infers bone tails. Files store only joint positions, but weighting needs a segment for each bone.
 * */
#include "base/threads.h"
#include "rig/automatic/proxy.h"
#include "rig/automatic/roles.h"

#define MIN_SEPARATION 1e-4 /* heads that are nearer than this coincide */

#define ALIGNED_COSINE 0.9 /* the cosine within which a child lies along its parent's axis */

#define TAIL_FRACTION 0.9 /* a tail's length over the distance to the surface */
#define MARKER_RATIO 0.1  /* of the parent's length; a shorter leaf is an end marker */
#define TIP_RATIO 0.5     /* the same for a leaf that is named as one */

enum {
    MAX_SAMPLES = 1 << 15 /* surface points that are assigned to leaf joints */
};

typedef struct joint {
    mwi_vec3 head;
    mwi_vec3 tail;
    mwi_vec3 axis; /* unit, or 0 where the file's joints follow no convention */
    size_t child_count;
    mwi_vec3 child_sum;
    mwi_vec3 best_child;
    double best_cosine;

    /* For a leaf: the surface beyond it. */
    mwi_vec3 moment; /* area-weighted sum of offsets to its points */
    double extent;   /* its extent along the leaf's direction */
} joint;

typedef struct tail_context {
    const mw_context *ctx;
    mwi_proxy proxy;
    const mw_bone *bones;
    mwi_joint_role *roles;
    joint *joints;
    size_t count;
    mwi_segments links;
    bool axes_point_onward; /* no joint has its axis reversed */
    size_t stride;
    mw_index *owners; /* for each sample, its leaf or MW_NONE */
} tail_context;

/* The offset from a joint's parent to it, or 0 for a root and where the two coincide. */
static mwi_vec3 offset_from_parent(const tail_context *work, size_t index) {
    const mw_index parent = work->bones[index].parent;
    const mwi_vec3 offset = parent != MW_NONE
                                ? mwi_sub(work->joints[index].head, work->joints[parent].head)
                                : (mwi_vec3){0, 0, 0};
    return mwi_length(offset) > MIN_SEPARATION ? offset : (mwi_vec3){0, 0, 0};
}

/* Most tools point one axis of every joint at its child. Mirrored limbs may have it reversed. */
static void try_axis(tail_context *work, const mwi_matrix *frames, size_t axis) {
    size_t forward = 0;
    size_t backward = 0;
    size_t only_children = 0;
    for (size_t i = 0; i < work->count; i++) {
        const mw_index parent = work->bones[i].parent;
        const mwi_vec3 offset = mwi_unit(offset_from_parent(work, i));
        if (mwi_length(offset) > 0 && work->roles[i] != MWI_JOINT_CONTROL &&
            work->roles[parent] != MWI_JOINT_ROOT && work->joints[parent].child_count == 1) {
            const double cosine =
                mwi_dot(offset, mwi_unit(mwi_matrix_column(&frames[parent], axis)));
            only_children++;
            forward += cosine > 0.99;
            backward += cosine < -0.99;
        }
    }
    if (5 * (forward + backward) > 3 * only_children) {
        work->axes_point_onward = forward == 0 || backward == 0;
        for (size_t i = 0; i < work->count; i++) {
            const mwi_vec3 direction = mwi_unit(mwi_matrix_column(&frames[i], axis));
            work->joints[i].axis = mwi_scale(direction, forward > 0 ? 1 : -1);
        }
    }
}

/* A socket or a control says where its parent ends only if it lies along that one's axis. */
static bool continues_parent(const tail_context *work, size_t index) {
    const mwi_vec3 offset = offset_from_parent(work, index);
    return mwi_length(offset) > 0 &&
           (work->roles[index] != MWI_JOINT_CONTROL ||
            mwi_dot(mwi_unit(offset), work->joints[work->bones[index].parent].axis) > 0.99);
}

static void note_children(const tail_context *work) {
    for (size_t i = 0; i < work->count; i++) {
        work->joints[i].child_count = 0;
        work->joints[i].child_sum = (mwi_vec3){0, 0, 0};
    }
    for (size_t i = 0; i < work->count; i++) {
        if (continues_parent(work, i)) {
            joint *parent = &work->joints[work->bones[i].parent];
            parent->child_count++;
            parent->child_sum = mwi_add(parent->child_sum, offset_from_parent(work, i));
        }
    }
}

/* A joint with several children points at the one along its axis, or else at their centroid. */
static void aim_at_children(const tail_context *work) {
    for (size_t i = 0; i < work->count; i++) {
        const mwi_vec3 offset = offset_from_parent(work, i);
        joint *parent = continues_parent(work, i) ? &work->joints[work->bones[i].parent] : NULL;
        const double cosine = parent != NULL ? fabs(mwi_dot(mwi_unit(offset), parent->axis)) : 0;
        if (parent != NULL && cosine > parent->best_cosine + 1e-3) {
            parent->best_cosine = cosine;
            parent->best_child = offset;
        }
    }
    for (joint *item = work->joints; item < work->joints + work->count; item++) {
        const mwi_vec3 middle =
            mwi_scale(item->child_sum, 1 / (double)mwi_max(item->child_count, 1));
        item->tail =
            mwi_add(item->head, item->best_cosine > ALIGNED_COSINE ? item->best_child : middle);
    }
}

/* The lines between joints inside the mesh, and each leaf as a point. */
static bool list_links(mwi_job *job, tail_context *work) {
    for (uint32_t i = 0; i < work->count; i++) {
        if (work->roles[i] == MWI_JOINT_CONTROL) {
            continue;
        }
        const joint *item = &work->joints[i];
        const mwi_segment link = {mwi_sub(item->head, offset_from_parent(work, i)), item->head,
                                  MW_NONE};
        if (mwi_proxy_encloses(&work->proxy, mwi_segment_at(&link, 0.3))) {
            MWI_ADD(job, &work->links, link);
        }
        if (item->child_count == 0) {
            MWI_ADD(job, &work->links, (mwi_segment){item->head, item->head, i});
        }
    }
    return mwi_ok(job);
}

/* The leaf that is visible from a point, if no bone behind the point is nearer. */
static mw_index leaf_for(const tail_context *work, uint32_t point) {
    const mwi_vec3 p = mwi_vec3_at(work->proxy.points, point);
    const mwi_vec3 normal = mwi_vec3_at(work->proxy.normals, point);
    double least = HUGE_VAL;
    mw_index leaf = MW_NONE;
    for (size_t i = 0; i < work->links.count; i++) {
        const mwi_segment *link = &work->links.items[i];
        const mwi_vec3 offset = mwi_sub(mwi_segment_closest_point(link, p), p);

        /* A leaf wins the tie with the line that leads to it. */
        const double squared = mwi_dot(offset, offset) * (link->bone != MW_NONE ? 0.998 : 1);
        if (squared < least && mwi_dot(offset, normal) <= 0) {
            least = squared;
            leaf = link->bone;
        }
    }
    return leaf != MW_NONE && mwi_proxy_sees(&work->proxy, point, work->joints[leaf].head)
               ? leaf
               : MW_NONE;
}

static void assign_range(void *data, size_t begin, size_t end) {
    const tail_context *work = data;
    for (size_t sample = begin; sample < end; sample++) {
        work->owners[sample] = leaf_for(work, (uint32_t)(sample * work->stride));
    }
}

/* A leaf points along its axis, or else towards the surface points that are assigned to it. */
static mwi_vec3 direction_of(const tail_context *work, size_t index) {
    const joint *item = &work->joints[index];
    const mwi_vec3 onward = mwi_unit_or(offset_from_parent(work, index), (mwi_vec3){0, 1, 0});
    const mwi_vec3 to_centroid = mwi_unit_or(item->moment, onward);
    if (mwi_length(item->axis) == 0) {
        return to_centroid;
    }
    const bool reversed = !work->axes_point_onward && mwi_dot(to_centroid, item->axis) < 0;
    return mwi_scale(item->axis, reversed ? -1 : 1);
}

static mwi_vec3 offset_to_sample(const tail_context *work, size_t sample) {
    return mwi_sub(mwi_vec3_at(work->proxy.points, sample * work->stride),
                   work->joints[work->owners[sample]].head);
}

static void measure_leaves(const tail_context *work) {
    const size_t samples = work->proxy.point_count / work->stride;
    mwi_parallel_for(work->ctx, samples, MWI_BLOCK, assign_range, (void *)work);
    for (size_t i = 0; i < samples; i++) {
        if (work->owners[i] != MW_NONE) {
            joint *leaf = &work->joints[work->owners[i]];
            leaf->moment = mwi_add(leaf->moment, mwi_scale(offset_to_sample(work, i),
                                                           work->proxy.areas[i * work->stride]));
        }
    }
    for (size_t i = 0; i < samples; i++) {
        if (work->owners[i] != MW_NONE) {
            joint *leaf = &work->joints[work->owners[i]];
            leaf->extent = fmax(leaf->extent, mwi_dot(offset_to_sample(work, i),
                                                      direction_of(work, work->owners[i])));
        }
    }
}

/* A leaf extends to the surface, limited by the extent of its own points. On an open sheet only
 * that extent is known. */
static double leaf_length(const tail_context *work, size_t index) {
    const joint *leaf = &work->joints[index];
    const double parent_length = mwi_length(offset_from_parent(work, index));
    const double exit_distance =
        mwi_proxy_exit_distance(&work->proxy, leaf->head, direction_of(work, index));
    const double extent = leaf->extent > 0 ? leaf->extent : fmin(exit_distance, parent_length);
    const double length = fmax(fmin(exit_distance, 1.2 * extent), fmin(extent, 2 * parent_length));
    const double marker_length = work->roles[index] == MWI_JOINT_TIP
                                     ? TIP_RATIO * parent_length
                                     : fmin(MARKER_RATIO * parent_length, 10 * MWI_STUB_LENGTH);
    return length < marker_length ? 0 : TAIL_FRACTION * length;
}

/* A joint such as the head has no child along its axis, so it extends along the axis to the
 * surface. */
static double branch_joint_length(const tail_context *work, size_t index) {
    const joint *hub = &work->joints[index];
    const double exit_distance = mwi_proxy_exit_distance(&work->proxy, hub->head, hub->axis);
    return fmin(exit_distance, fmax(TAIL_FRACTION * exit_distance,
                                    mwi_dot(mwi_sub(hub->tail, hub->head), hub->axis)));
}

static mwi_vec3 offset_to_tail(const tail_context *work, size_t index) {
    const joint *item = &work->joints[index];
    if (item->child_count == 0) {
        return mwi_scale(direction_of(work, index), leaf_length(work, index));
    }
    if (item->best_cosine > ALIGNED_COSINE) {
        return mwi_scale(item->axis, mwi_dot(item->best_child, item->axis));
    }
    const mwi_vec3 to_children = mwi_sub(item->tail, item->head);
    const double length = work->axes_point_onward ? branch_joint_length(work, index) : 0;

    /* An axis that leaves the body well short of an only child runs across its limb. */
    const double least = item->child_count == 1 ? mwi_length(to_children) / 2 : 0;
    return length > least ? mwi_scale(item->axis, length) : to_children;
}

static void write_tails(const tail_context *work, const mwi_matrix *frames, mw_bone *bones) {
    for (size_t i = 0; i < work->count; i++) {
        const mwi_vec3 head = mwi_vec3_load(bones[i].head);
        mwi_vec3 offset = mwi_scale(offset_to_tail(work, i), 1 / work->proxy.scale);
        const double shortest = fmax(MIN_SEPARATION / work->proxy.scale, 1e-9 * mwi_length(head));
        if (!(mwi_length(offset) >= shortest)) {
            offset = mwi_scale(direction_of(work, i), shortest * MWI_STUB_LENGTH / MIN_SEPARATION);
        }
        mwi_vec3_store(bones[i].tail, mwi_add(head, offset));
        bones[i].roll_degrees = mwi_bone_roll_towards(&bones[i], mwi_matrix_column(&frames[i], 2));
    }
}

bool mwi_infer_tails(mwi_job *job, const mwi_surface *surface, const mwi_matrix *frames,
                     mw_bone *bones, size_t count) {
    tail_context work = {.ctx = job->ctx,
                         .bones = bones,
                         .roles = mwi_find_joint_roles(job, bones, count),
                         .joints = mwi_alloc_zeroed(job, count, sizeof(joint)),
                         .count = count,
                         .owners = mwi_alloc(job, MAX_SAMPLES, sizeof(mw_index))};
    if (work.roles != NULL && work.joints != NULL && work.owners != NULL &&
        mwi_proxy_create(job, surface, &work.proxy)) {
        for (size_t i = 0; i < count; i++) {
            work.joints[i].head = mwi_proxy_normalize(&work.proxy, bones[i].head);
        }
        note_children(&work);
        for (size_t axis = 0; axis < 3; axis++) {
            try_axis(&work, frames, axis);
        }
        note_children(&work); /* again, now that the axes are known */
        aim_at_children(&work);
        work.stride = work.proxy.point_count / MAX_SAMPLES + 1;
        if (list_links(job, &work)) {
            measure_leaves(&work);
            write_tails(&work, frames, bones);
        }
    }
    mwi_proxy_free(job->ctx, &work.proxy);
    mwi_free(job->ctx, work.roles);
    mwi_free(job->ctx, work.joints);
    mwi_free(job->ctx, work.owners);
    mwi_free(job->ctx, work.links.items);
    return mwi_ok(job);
}
