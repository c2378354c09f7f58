/* A file has joints, which are points, and weights need bones, which are lines. */
#include "base/threads.h"
#include "rig/automatic/segments.h"

#define APART 1e-4       /* heads that are nearer than this are in one place */
#define STUB_LENGTH 1e-3 /* of a bone that has nowhere to go */
#define IN_LINE 0.9      /* the cosine within which a child lies along its parent's axis */

enum {
    MOST_VOTERS = 1 << 15 /* points that are asked which leaf they belong to */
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
    double area;
    mwi_vec3 area_sum;
    double extent;
} joint;

typedef struct inferring {
    mwi_body body;
    const mw_bone *bones;
    joint *joints;
    size_t count;
    mwi_segments links;
    size_t stride;
    mw_index *owners; /* for each voter, its leaf or MW_NONE */
} inferring;

/* From a joint's parent to it, or 0 for a root and where the two are in one place. */
static mwi_vec3 way_to(const inferring *work, size_t index) {
    const mw_index parent = work->bones[index].parent;
    const mwi_vec3 way = parent != MW_NONE
                             ? mwi_sub(work->joints[index].head, work->joints[parent].head)
                             : (mwi_vec3){0, 0, 0};
    return mwi_length(way) > APART ? way : (mwi_vec3){0, 0, 0};
}

/* Most tools point one axis of every joint at its child. Mirrored limbs may have it reversed. */
static void find_axes(const inferring *work, const mwi_matrix *frames) {
    size_t votes[3] = {0};
    size_t voters = 0;
    for (size_t i = 0; i < work->count; i++) {
        const mw_index parent = work->bones[i].parent;
        const mwi_vec3 way = mwi_unit(way_to(work, i));
        if (mwi_length(way) > 0 && work->joints[parent].child_count == 1) {
            voters++;
            for (size_t axis = 0; axis < 3; axis++) {
                votes[axis] +=
                    fabs(mwi_dot(way, mwi_unit(mwi_matrix_column(&frames[parent], axis)))) > 0.99;
            }
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        for (size_t i = 0; 10 * votes[axis] > 6 * voters && i < work->count; i++) {
            work->joints[i].axis = mwi_unit(mwi_matrix_column(&frames[i], axis));
        }
    }
}

static void note_children(const inferring *work) {
    for (size_t i = 0; i < work->count; i++) {
        const mwi_vec3 way = way_to(work, i);
        if (mwi_length(way) > 0) {
            joint *parent = &work->joints[work->bones[i].parent];
            parent->child_count++;
            parent->child_sum = mwi_add(parent->child_sum, way);
        }
    }
}

/* A joint with several children goes on to the one along its axis, or else to their middle. */
static void aim_at_children(const inferring *work) {
    for (size_t i = 0; i < work->count; i++) {
        const mwi_vec3 way = way_to(work, i);
        joint *parent = mwi_length(way) > 0 ? &work->joints[work->bones[i].parent] : NULL;
        const double cosine = parent != NULL ? fabs(mwi_dot(mwi_unit(way), parent->axis)) : 0;
        if (parent != NULL && cosine > parent->best_cosine + 1e-3) {
            parent->best_cosine = cosine;
            parent->best_child = way;
        }
    }
    for (joint *item = work->joints; item < work->joints + work->count; item++) {
        const mwi_vec3 middle =
            mwi_scale(item->child_sum, 1 / (double)mwi_max(item->child_count, 1));
        item->tail = mwi_add(item->head, item->best_cosine > IN_LINE ? item->best_child : middle);
    }
}

/* The lines between joints inside the body, and each leaf as a point. */
static bool list_links(mwi_job *job, inferring *work) {
    for (uint32_t i = 0; i < work->count; i++) {
        const joint *item = &work->joints[i];
        const mwi_segment link = {mwi_sub(item->head, way_to(work, i)), item->head, MW_NONE};
        const bool inside = mwi_body_encloses(&work->body, mwi_segment_at(&link, 0.3));
        mwi_segment *added =
            MWI_EXTEND(job, &work->links, (size_t)inside + (item->child_count == 0));
        if (added == NULL) {
            return false;
        }
        if (inside) {
            *added++ = link;
        }
        if (item->child_count == 0) {
            *added = (mwi_segment){item->head, item->head, i};
        }
    }
    return true;
}

/* A point belongs to the leaf that it sees, if no bone is nearer. */
static void vote_range(void *data, size_t begin, size_t end) {
    const inferring *work = data;
    for (size_t voter = begin; voter < end; voter++) {
        const uint32_t point = (uint32_t)(voter * work->stride);
        const mwi_vec3 p = mwi_vec3_at(work->body.points, point);
        double least = HUGE_VAL;
        work->owners[voter] = MW_NONE;
        for (const mwi_segment *link = work->links.items;
             link < work->links.items + work->links.count; link++) {
            const double distance =
                mwi_segment_distance(link, p) * (link->bone != MW_NONE ? 0.999 : 1);
            const mwi_vec3 way = mwi_sub(mwi_segment_place(link, p), p);
            if (distance < least && mwi_dot(way, mwi_vec3_at(work->body.normals, point)) <= 0) {
                least = distance;
                work->owners[voter] = link->bone;
            }
        }
    }
}

static mwi_vec3 leaf_direction(const inferring *work, size_t index) {
    const joint *leaf = &work->joints[index];
    const mwi_vec3 onward =
        mwi_unit_or(way_to(work, index), mwi_unit_or(leaf->axis, (mwi_vec3){0, 1, 0}));
    const mwi_vec3 to_flesh = mwi_unit_or(leaf->area_sum, onward);
    const double cosine = mwi_dot(to_flesh, leaf->axis);
    return fabs(cosine) > 0.8 ? mwi_scale(leaf->axis, copysign(1, cosine)) : to_flesh;
}

static void aim_leaves(const inferring *work, size_t voters) {
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t voter = 0; voter < voters; voter++) {
            const size_t point = voter * work->stride;
            if (work->owners[voter] == MW_NONE) {
                continue;
            }
            joint *leaf = &work->joints[work->owners[voter]];
            const mwi_vec3 way = mwi_sub(mwi_vec3_at(work->body.points, point), leaf->head);
            const double area = fmax(work->body.areas[point], MWI_SHORTEST * MWI_SHORTEST);
            if (pass == 0) {
                leaf->area += area;
                leaf->area_sum = mwi_add(leaf->area_sum, mwi_scale(way, area));
            } else {
                leaf->extent =
                    fmax(leaf->extent, mwi_dot(way, leaf_direction(work, work->owners[voter])));
            }
        }
    }
    for (size_t i = 0; i < work->count; i++) {
        joint *leaf = &work->joints[i];
        if (leaf->child_count == 0 && leaf->area > 0) {
            const double middle = mwi_length(leaf->area_sum) / leaf->area;
            const double length = fmin(0.9 * leaf->extent, 2 * middle);
            leaf->tail = mwi_add(leaf->head, mwi_scale(leaf_direction(work, i), length));
        }
    }
}

static void write_tails(const inferring *work, const mwi_matrix *frames, mw_bone *bones) {
    for (size_t i = 0; i < work->count; i++) {
        mwi_vec3 way = mwi_sub(work->joints[i].tail, work->joints[i].head);
        const double shortest =
            fmax(STUB_LENGTH, 1e-9 * mwi_length(mwi_vec3_load(bones[i].head)) * work->body.scale);
        if (!(mwi_length(way) >= APART)) {
            way = mwi_scale(leaf_direction(work, i), shortest);
        }
        mwi_vec3_store(bones[i].tail,
                       mwi_add(mwi_vec3_load(bones[i].head), mwi_scale(way, 1 / work->body.scale)));
        bones[i].roll_degrees = mwi_bone_roll_towards(&bones[i], mwi_matrix_column(&frames[i], 2));
    }
}

bool mwi_infer_tails(mwi_job *job, const mwi_surface *surface, const mwi_matrix *frames,
                     mw_bone *bones, size_t count) {
    inferring work = {.bones = bones,
                      .joints = mwi_alloc_zeroed(job, count, sizeof(joint)),
                      .count = count,
                      .owners = mwi_alloc(job, MOST_VOTERS, sizeof(mw_index))};
    if (work.joints != NULL && work.owners != NULL && mwi_body_create(job, surface, &work.body)) {
        for (size_t i = 0; i < count; i++) {
            work.joints[i].head = mwi_body_place(&work.body, bones[i].head);
        }
        note_children(&work);
        find_axes(&work, frames);
        aim_at_children(&work);
        work.stride = work.body.point_count / MOST_VOTERS + 1;
        const size_t voters = work.body.point_count / work.stride;
        if (list_links(job, &work)) {
            mwi_parallel_for(job->ctx, voters, MWI_BLOCK, vote_range, &work);
            aim_leaves(&work, voters);
            write_tails(&work, frames, bones);
        }
    }
    mwi_body_free(job->ctx, &work.body);
    mwi_free(job->ctx, work.joints);
    mwi_free(job->ctx, work.owners);
    mwi_free(job->ctx, work.links.items);
    return mwi_ok(job);
}
