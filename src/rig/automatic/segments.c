/* Choosing the bones that get weight. */
#include "rig/automatic/proxy.h"

#include "base/glob.h"
#include "base/text.h"
#include "base/threads.h"
#include "rig/automatic/roles.h"

#define SAME_JOINT 0.002
#define SURFACE_TOLERANCE 0.01 /* a bone this near the surface is not outside it */
#define SKIN_REACH 0.05        /* a bone that stays this near the surface follows it */

enum {
    SAMPLES = 5,
    MAX_NAMED = 12
};

bool *mwi_find_skipped_bones(mwi_job *job, const mw_skeleton *skeleton, const mw_weight_opts *opts,
                             mw_weight_result *result) {
    bool *skipped = mwi_alloc_zeroed(job, skeleton->count, sizeof *skipped);
    size_t count = 0;
    for (size_t i = 0; skipped != NULL && i < opts->skip_bone_count; i++) {
        bool matched = false;
        for (size_t bone = 0; bone < skeleton->count; bone++) {
            if (mwi_glob_matches(opts->skip_bones[i], skeleton->bones[bone].name)) {
                count += !skipped[bone];
                skipped[bone] = matched = true;
            }
        }
        if (!matched) {
            mwi_warn(job, "option-ignored", "no bone to skip is named like \"%s\"",
                     opts->skip_bones[i]);
        }
    }
    if (count == skeleton->count) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no bone left to give weights to");
    }
    result->skipped_bones += count;
    return skipped;
}

/* A bone's relation to the mesh and to the hierarchy. */
typedef struct bone_state {
    bool touches;      /* some of it is within the mesh */
    bool rooted;       /* its head, or nearly all of it, is within the mesh */
    bool follows_skin; /* it runs along the outside, as on a thin wing; only for sharp heat */
    bool has_child;
    bool shares_head; /* with a child */
    mw_index tree;    /* the root bone of its tree, or MW_NONE */
    size_t depth;     /* below that root */
    size_t size;      /* for a root: the size of its tree */
    bool is_control;  /* for a root: whether its tree holds control bones */
    bool outside;
} bone_state;

typedef struct bone_filter {
    const mwi_proxy *proxy;
    const mw_skeleton *skeleton;
    bool *excluded;        /* for each bone */
    bone_state *states;    /* for each bone */
    mwi_joint_role *roles; /* for each bone */
    bool sharp;
} bone_filter;

static mwi_segment segment_of(const bone_filter *work, uint32_t bone) {
    const mw_bone *record = &work->skeleton->bones[bone];
    return (mwi_segment){mwi_proxy_normalize(work->proxy, record->head),
                         mwi_proxy_normalize(work->proxy, record->tail), bone};
}

static bool is_within(const mwi_proxy *proxy, mwi_vec3 place) {
    return mwi_proxy_distance(proxy, place) < SURFACE_TOLERANCE || mwi_proxy_encloses(proxy, place);
}

static size_t samples_within(const mwi_proxy *proxy, const mwi_segment *segment) {
    size_t count = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        count += is_within(proxy, mwi_segment_at(segment, ((double)i + 0.5) / SAMPLES));
    }
    return count;
}

static bool follows_skin(const mwi_proxy *proxy, const mwi_segment *segment) {
    bool close = true;
    for (size_t i = 0; close && i < SAMPLES; i++) {
        close = mwi_proxy_distance(proxy, mwi_segment_at(segment, ((double)i + 0.5) / SAMPLES)) <
                SKIN_REACH;
    }
    return close;
}

/* A joint that is named as the root mostly stands on the floor to carry the character's travel, so
 * it takes more to count it as a part of the body. */
static bool is_rooted(const bone_filter *work, const mwi_segment *segment, size_t within) {
    if (work->roles[segment->bone] == MWI_JOINT_ROOT) {
        const bool on_surface = mwi_proxy_distance(work->proxy, segment->from) < SAME_JOINT;
        return (on_surface && within == SAMPLES) ||
               mwi_proxy_encloses(work->proxy, segment->from) ||
               mwi_proxy_encloses(work->proxy, mwi_segment_at(segment, 0.5 / SAMPLES));
    }
    return within >= SAMPLES - 1 || is_within(work->proxy, segment->from);
}

static void locate_range(void *data, size_t begin, size_t end) {
    const bone_filter *work = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_segment segment = segment_of(work, (uint32_t)i);
        const size_t within = samples_within(work->proxy, &segment);
        work->states[i].touches = within > 0;
        work->states[i].follows_skin =
            work->sharp && within == 0 && follows_skin(work->proxy, &segment);
        work->states[i].rooted = is_rooted(work, &segment, within);
    }
}

/* A tree starts at each topmost bone that lies inside the mesh. Bones above it, such as root motion
 * bones, get no weight. Returns the largest tree. */
static mw_index find_trees(const bone_filter *work) {
    mw_index largest = MW_NONE;
    for (size_t i = 0; i < work->skeleton->count; i++) {
        const mw_index bone = work->skeleton->order[i];
        const mw_index parent = work->skeleton->bones[bone].parent;
        bone_state *own = &work->states[bone];
        own->tree = own->rooted ? bone : MW_NONE;
        if (parent != MW_NONE) {
            bone_state *above = &work->states[parent];
            above->has_child = true;
            above->shares_head |=
                mwi_length(mwi_sub(segment_of(work, bone).from, segment_of(work, parent).from)) <
                MWI_STUB_LENGTH;
            own->tree = above->tree != MW_NONE ? above->tree : own->tree;
            own->depth = above->tree != MW_NONE ? above->depth + 1 : 0;
        }
        if (own->tree != MW_NONE) {
            const size_t size = ++work->states[own->tree].size;
            largest = largest == MW_NONE || size > work->states[largest].size ? own->tree : largest;
        }
    }
    return largest;
}

/* An IK target is a tree of its own that sits on a joint of the main one, such as a wrist. Two
 * halves of a mesh meet at their roots, so those do not count. */
static void find_controls(const bone_filter *work, mw_index main_tree) {
    const bone_state *all = work->states;
    for (uint32_t bone = 0; bone < work->skeleton->count; bone++) {
        bone_state *tree = all[bone].tree != MW_NONE && all[bone].tree != main_tree
                               ? &work->states[all[bone].tree]
                               : NULL;
        const mwi_vec3 head = segment_of(work, bone).from;
        for (uint32_t other = 0; tree != NULL && !tree->is_control && other < work->skeleton->count;
             other++) {
            tree->is_control = all[other].tree == main_tree && all[other].depth >= 2 &&
                               mwi_length(mwi_sub(segment_of(work, other).from, head)) < SAME_JOINT;
        }
    }
}

/* A stub at the end of a chain only marks where the bone before it ends, and one on its child's
 * head is only a pivot for that child. */
static void find_outside(const mw_context *ctx, bone_filter *work) {
    mwi_parallel_for(ctx, work->skeleton->count, 1, locate_range, work);
    find_controls(work, find_trees(work));
    for (uint32_t bone = 0; bone < work->skeleton->count; bone++) {
        bone_state *own = &work->states[bone];
        const mwi_segment segment = segment_of(work, bone);
        const bool marker = (!own->has_child || own->shares_head) &&
                            mwi_length(mwi_sub(segment.to, segment.from)) < 1.01 * MWI_STUB_LENGTH;
        const bool in_reach = own->touches || (own->follows_skin && own->tree != MW_NONE);
        const bool loose = own->tree == MW_NONE && own->has_child;
        const bool is_control = work->roles[bone] == MWI_JOINT_CONTROL ||
                                (own->tree != MW_NONE && work->states[own->tree].is_control);
        own->outside = !work->excluded[bone] && (!in_reach || loose || is_control || marker);
    }
}

static void warn_of_outside(mwi_job *job, const bone_filter *work, size_t count) {
    mwi_text names = mwi_text_begin(job);
    for (size_t i = 0, named = 0; i < work->skeleton->count && named < MAX_NAMED; i++) {
        if (work->states[i].outside) {
            mwi_text_format(&names, "%s\"%s\"", named++ > 0 ? ", " : "",
                            work->skeleton->bones[i].name);
        }
    }
    mwi_warn(job, "bone-outside",
             "%zu bone%s outside the body, or only steer%s it, and got no weight: %s%s", count,
             count == 1 ? " lies" : "s lie", count == 1 ? "s" : "", mwi_text_string(&names),
             count > MAX_NAMED ? " ..." : "");
    mwi_text_free(&names);
}

static void leave_out_outside(mwi_job *job, const bone_filter *work, mw_weight_result *result) {
    size_t outside = 0;
    size_t left = 0;
    for (size_t i = 0; i < work->skeleton->count; i++) {
        outside += work->states[i].outside;
        left += !work->states[i].outside && !work->excluded[i];
    }
    if (left == 0) {
        mwi_warn(job, "bone-outside",
                 "no bone lies inside the body, so those outside it got weight");
        return;
    }
    for (size_t i = 0; i < work->skeleton->count; i++) {
        work->excluded[i] |= work->states[i].outside;
    }
    if (outside > 0) {
        warn_of_outside(job, work, outside);
    }
    result->outside_bones += outside;
}

/* Adds a segment from a bone's head to a child's, so that palms, pelvises and chests belong to the
 * parent. */
static void add_link(mwi_job *job, const bone_filter *work, uint32_t child,
                     mwi_segments *segments) {
    const mw_index parent = work->skeleton->bones[child].parent;
    if (parent == MW_NONE || work->excluded[parent] || work->excluded[child]) {
        return;
    }
    const mwi_segment own = segment_of(work, parent);
    const mwi_vec3 head = segment_of(work, child).from;
    const mwi_segment link = {own.from, head, parent};
    if (mwi_segment_distance(&own, head) > 100 * MWI_SHORTEST &&
        samples_within(work->proxy, &link) >= SAMPLES - 1) {
        MWI_ADD(job, segments, link);
    }
}

static void list_segments(mwi_job *job, const bone_filter *work, bool linked,
                          mwi_segments *segments) {
    for (uint32_t bone = 0; bone < work->skeleton->count; bone++) {
        if (!work->excluded[bone]) {
            MWI_ADD(job, segments, segment_of(work, bone));
        }
    }
    for (uint32_t bone = 0; linked && bone < work->skeleton->count; bone++) {
        add_link(job, work, bone, segments);
    }
}

bool mwi_segments_create(mwi_job *job, const mwi_proxy *proxy, const mw_skeleton *skeleton,
                         const mw_weight_opts *opts, mwi_segments *segments,
                         mw_weight_result *result) {
    bone_filter work = {proxy,
                        skeleton,
                        mwi_find_skipped_bones(job, skeleton, opts, result),
                        mwi_alloc_zeroed(job, skeleton->count, sizeof(bone_state)),
                        mwi_find_joint_roles(job, skeleton->bones, skeleton->count),
                        opts->method == MW_WEIGHTS_SHARP_HEAT};
    if (work.excluded != NULL && work.states != NULL && work.roles != NULL && mwi_ok(job)) {
        if (proxy->triangle_count > 0) {
            find_outside(job->ctx, &work);
            leave_out_outside(job, &work, result);
        }
        list_segments(job, &work, opts->method == MW_WEIGHTS_HEAT, segments);
    }
    mwi_free(job->ctx, work.excluded);
    mwi_free(job->ctx, work.states);
    mwi_free(job->ctx, work.roles);
    return mwi_ok(job);
}
