/* Comparing clips. The vertices are followed through time to find when the models are furthest
 * apart, and that one pose is then measured in full.
 *
 * A vertex's distance to the triangle that was last nearest is an upper bound on its distance to
 * the surface. So only a vertex whose bound is over both the tolerance and the largest so far needs
 * a search, and most poses need no BVH. */
#include "base/report.h"
#include "base/sizes.h"
#include "base/sort.h"
#include "base/threads.h"
#include "diff/comparison.h"
#include "scene/clip_times.h"
#include "scene/curve.h"

enum {
    MIN_TIMES = 32,
    MAX_TIMES = 2048,
    VERTEX_BUDGET = 40000000, /* posed in all the clips of one model, between those two limits */
    LARGE_MESH = 100000,
    GRAIN = 8192,
    MAX_TASKS = 64,
    SMALL_SHARE = 64 /* a clip is local if it moves less than one node in so many */
};

/* Formats round a key's time differently, so a step is sampled a little after it. */
#define AFTER_KEY 2e-4
#define DURATION_TOLERANCE 2e-3
#define POINTER_TOLERANCE 0.01

typedef MWI_LIST(double) numbers;

typedef struct clip_pair {
    mw_index indices[2];
    const mw_clip *clips[2];
    double starts[2]; /* 0, unless there are keys before that */
    numbers times;    /* from the start */
    bool pointers_differ;
} clip_pair;

typedef struct clip_work {
    const mwi_diff *diff;
    clip_pair *pairs;
    size_t count;
    size_t task_count;
    mw_pose_distance *distances;
} clip_work;

typedef struct tracker {
    const mwi_world_mesh *from;
    mwi_world_mesh *to;
    MWI_LIST(uint32_t) nearest;
    numbers bounds; /* squared; negative for a vertex that no triangle shows */
    double enough;  /* a bound that need not be made tighter */
} tracker;

static void bound_vertices(void *data, size_t begin, size_t end) {
    const tracker *t = data;
    for (size_t i = begin; i < end; i++) {
        if (t->bounds.items[i] == 0) {
            mwi_vec3 corners[3];
            const uint32_t last = t->nearest.items[i];
            mwi_world_triangle(t->to, last < mwi_world_triangle_count(t->to) ? last : 0, corners);
            const mwi_vec3 p = mwi_vec3_at(t->from->positions.items, i);
            double bound = HUGE_VAL;
            for (size_t k = 0; k < 3; k++) {
                bound = mwi_lesser(bound, mwi_dot(mwi_sub(corners[k], p), mwi_sub(corners[k], p)));
            }
            t->bounds.items[i] =
                bound <= t->enough ? bound : mwi_triangle_nearest(corners, p).squared_distance;
        }
    }
}

static bool find_bounds(mwi_job *job, tracker *t) {
    const size_t count = mwi_world_vertex_count(t->from);
    if ((count > t->nearest.count && !MWI_EXTEND(job, &t->nearest, count - t->nearest.count)) ||
        !MWI_RESERVE(job, &t->bounds, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        t->bounds.items[i] = -1;
    }
    double *bounds = t->bounds.items;
    for (size_t i = 0; i < mwi_world_triangle_count(t->from); i++) {
        const uint32_t *vertices = t->from->corners.items + 3 * i;
        if (bounds[vertices[0]] + bounds[vertices[1]] + bounds[vertices[2]] < 0 &&
            !mwi_world_triangle_is_collapsed(t->from, i)) {
            bounds[vertices[0]] = bounds[vertices[1]] = bounds[vertices[2]] = 0;
        }
    }
    mwi_parallel_for(job->ctx, count, GRAIN, bound_vertices, t);
    return true;
}

/* Raises `largest`, a squared distance, to that of the furthest vertex. */
static void track(mwi_job *job, tracker *t, double tolerance, double *largest) {
    if (t->from->corners.count == 0) {
        return;
    }
    t->enough = *largest;
    if (t->to->corners.count == 0 || !find_bounds(job, t)) {
        *largest = HUGE_VAL;
        return;
    }
    for (size_t i = 0; i < mwi_world_vertex_count(t->from) && mwi_ok(job); i++) {
        mwi_nearest found = {.squared_distance = t->bounds.items[i]};
        if (found.squared_distance > mwi_greater(*largest, tolerance * tolerance) &&
            mwi_world_mesh_index(job, t->to)) {
            const mwi_vec3 p = mwi_vec3_at(t->from->positions.items, i);
            t->nearest.items[i] = mwi_bvh_nearest(&t->to->bvh, p, &found);
        }
        *largest = mwi_greater(*largest, found.squared_distance);
    }
}

static bool pose_both(mwi_job *job, const clip_pair *pair, mwi_world_mesh meshes[2], double time) {
    return mwi_world_mesh_pose(job, &meshes[0], pair->clips[0], pair->starts[0] + time) &&
           mwi_world_mesh_pose(job, &meshes[1], pair->clips[1], pair->starts[1] + time);
}

static void free_trackers(const mw_context *ctx, tracker trackers[2]) {
    for (size_t side = 0; side < 2; side++) {
        mwi_free(ctx, trackers[side].nearest.items);
        mwi_free(ctx, trackers[side].bounds.items);
    }
}

static double find_worst_time(mwi_job *job, const mwi_diff *diff, const clip_pair *pair,
                              mwi_world_mesh meshes[2], bool whole) {
    tracker trackers[2] = {{.from = &meshes[0], .to = &meshes[1]},
                           {.from = &meshes[1], .to = &meshes[0]}};
    for (size_t side = 0; side < 2; side++) {
        const size_t count = mwi_world_vertex_count(&diff->stored[side]);
        if (whole && count > 0 && MWI_EXTEND(job, &trackers[side].nearest, count)) {
            memcpy(trackers[side].nearest.items, diff->nearest[side], count * sizeof(uint32_t));
        }
    }
    double largest = 0;
    double worst = 0;
    for (size_t i = 0; i < pair->times.count && mwi_ok(job); i++) {
        const double time = pair->times.items[i];
        const double before = largest;
        if ((i == 0 || time > pair->times.items[i - 1] + AFTER_KEY) &&
            pose_both(job, pair, meshes, time + AFTER_KEY) &&
            !mwi_world_meshes_equal(&meshes[0], &meshes[1])) {
            track(job, &trackers[0], diff->tolerance, &largest);
            track(job, &trackers[1], diff->tolerance, &largest);
        }
        worst = largest > before ? time : worst;
    }
    free_trackers(job->ctx, trackers);
    return worst;
}

/* A pointer to what no pose shows, such as a material's colour. */
static bool drives_property(const mw_scene *scene, const mw_channel *channel) {
    return channel->property == MW_POINTER && mwi_channel_target(scene, channel).node == MW_NONE;
}

/* Objects are numbered differently in each file, so only the paths' words count. */
static bool same_path(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || *a == '\0') {
            return *a == *b;
        }
    }
}

static bool curves_agree(const clip_pair *pair, size_t side, const mw_curve *own,
                         const mw_curve *other) {
    double values[2][16];
    const size_t width = mwi_curve_width(own);
    bool agree = width == mwi_curve_width(other);
    for (size_t i = 0; agree && width <= MWI_COUNT(values[0]) && i < pair->times.count; i++) {
        const double time = pair->times.items[i] + AFTER_KEY;
        mwi_curve_evaluate(own, pair->starts[side] + time, false, values[0]);
        mwi_curve_evaluate(other, pair->starts[!side] + time, false, values[1]);
        for (size_t k = 0; k < width; k++) {
            agree &= fabs(values[0][k] - values[1][k]) <=
                     POINTER_TOLERANCE * mwi_greater(1, fabs(values[0][k]));
        }
    }
    return agree;
}

/* Each search starts after the last match, since channels mostly keep their order. */
static bool has_unmatched_pointer(const mwi_diff *diff, const clip_pair *pair, size_t side) {
    const mw_clip *own = pair->clips[side];
    const mw_clip *other = pair->clips[!side];
    size_t next = 0;
    bool found = true;
    for (size_t i = 0; found && i < own->channel_count; i++) {
        const mw_channel *channel = &own->channels[i];
        found = !drives_property(diff->scenes[side], channel);
        for (size_t tried = 0; !found && tried < other->channel_count; tried++) {
            const mw_channel *match = &other->channels[next++ % other->channel_count];
            found = match->property == MW_POINTER && same_path(channel->pointer, match->pointer) &&
                    curves_agree(pair, side, &own->curves[channel->curve],
                                 &other->curves[match->curve]);
        }
    }
    return !found;
}

static void measure_worst_pose(mwi_job *job, const mwi_diff *diff, const clip_pair *pair,
                               mwi_world_mesh meshes[2], bool whole, mw_pose_distance *out) {
    *out = (mw_pose_distance){.time = find_worst_time(job, diff, pair, meshes, whole)};
    if (pose_both(job, pair, meshes, out->time + AFTER_KEY)) {
        mwi_diff_measure(job, diff, meshes, out);
    }
}

static bool agree_at_rest(mwi_job *job, const mwi_diff *diff, mwi_world_mesh meshes[2]) {
    if (!mwi_world_mesh_pose(job, &meshes[0], NULL, 0) ||
        !mwi_world_mesh_pose(job, &meshes[1], NULL, 0)) {
        return false;
    }
    tracker trackers[2] = {{.from = &meshes[0], .to = &meshes[1]},
                           {.from = &meshes[1], .to = &meshes[0]}};
    double largest = 0;
    track(job, &trackers[0], diff->tolerance, &largest);
    track(job, &trackers[1], diff->tolerance, &largest);
    free_trackers(job->ctx, trackers);
    return meshes[0].parts.count == meshes[1].parts.count &&
           largest <= diff->tolerance * diff->tolerance;
}

/* Where the stored poses agree, and both clips move the same few parts, the other parts still
 * agree. Then the moved parts alone can show that the clips are alike, which keeps a scene with a
 * clip for each object from taking quadratic time. */
static bool moved_parts_agree(mwi_job *job, const mwi_diff *diff, const clip_pair *pair,
                              mwi_world_mesh meshes[2], mw_pose_distance *out) {
    bool local = !diff->result->view.stored.differs &&
                 diff->stored[0].parts.count == diff->stored[1].parts.count;
    for (size_t side = 0; side < 2; side++) {
        const size_t moved = mwi_world_mesh_narrow(&meshes[side], pair->clips[side]);
        local &= mwi_max(moved, 1) * SMALL_SHARE < diff->scenes[side]->nodes.count;
    }
    local = local && agree_at_rest(job, diff, meshes);
    if (local) {
        measure_worst_pose(job, diff, pair, meshes, false, out);
    }
    mwi_world_mesh_narrow(&meshes[0], NULL);
    mwi_world_mesh_narrow(&meshes[1], NULL);
    return local && !out->differs;
}

/* Consecutive clips share their meshes, since making those visits every node. */
static bool compare_run(mwi_job *job, void *data, size_t task) {
    const clip_work *work = data;
    const mwi_diff *diff = work->diff;
    mwi_world_mesh meshes[2] = {0};
    for (size_t side = 0; side < 2 && mwi_ok(job); side++) {
        mwi_world_mesh_create(job, diff->scenes[side], &meshes[side]);
    }
    const size_t end = mwi_size_share(work->count, task + 1, work->task_count);
    for (size_t i = mwi_size_share(work->count, task, work->task_count); i < end && mwi_ok(job);
         i++) {
        clip_pair *pair = &work->pairs[i];
        if (!moved_parts_agree(job, diff, pair, meshes, &work->distances[i]) && mwi_ok(job)) {
            measure_worst_pose(job, diff, pair, meshes, true, &work->distances[i]);
        }
        pair->pointers_differ =
            has_unmatched_pointer(diff, pair, 0) || has_unmatched_pointer(diff, pair, 1);
    }
    mwi_world_mesh_free(job->ctx, &meshes[0]);
    mwi_world_mesh_free(job->ctx, &meshes[1]);
    return mwi_ok(job);
}

static bool is_large(const void *data, size_t index) {
    (void)index;
    return mwi_world_vertex_count(&((const clip_work *)data)->diff->stored[0]) > LARGE_MESH;
}

/* Gives each pair the times of one side's clip. */
static bool add_times(mwi_diff *diff, clip_pair *pairs, size_t count, size_t side) {
    mwi_job *job = diff->job;
    const mw_scene *scene = diff->scenes[side];
    const size_t vertices =
        mwi_max(mwi_world_vertex_count(&diff->stored[0]), mwi_world_vertex_count(&diff->stored[1]));
    const size_t affordable = VERTEX_BUDGET / count / (vertices + 8 * scene->nodes.count + 1);
    mwi_clip_times times = {0};
    mwi_map places = {0};
    mwi_clip_times_list(job, scene, mwi_min(mwi_max(affordable, MIN_TIMES), MAX_TIMES), &times);
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        mwi_map_set(job, &places, pairs[i].indices[side], (mw_index)i);
    }
    for (size_t i = 0; i < times.count && mwi_ok(job); i++) {
        const mw_index place = mwi_map_get(&places, times.items[i].clip);
        if (place != MW_NONE) {
            clip_pair *pair = &pairs[place];
            pair->starts[side] = mwi_lesser(pair->starts[side], times.items[i].time);
            (void)MWI_ADD(job, &pair->times, times.items[i].time - pair->starts[side]);
        }
    }
    mwi_map_free(job->ctx, &places);
    mwi_free(job->ctx, times.items);
    return mwi_ok(job);
}

static void note_edits(mwi_diff *diff, const clip_pair *pair) {
    const double a = pair->clips[0]->duration - pair->starts[0];
    const double b = pair->clips[1]->duration - pair->starts[1];
    if (fabs(a - b) > DURATION_TOLERANCE) {
        mwi_text detail = mwi_text_begin(diff->job);
        mwi_text_format(&detail, "duration from %s s to %s s", mwi_quantity_fixed(a, 3).text,
                        mwi_quantity_fixed(b, 3).text);
        mwi_diff_note(diff, MW_CLIPS, MW_CHANGE_EDITED, pair->indices[0], mwi_text_string(&detail),
                      true);
        mwi_text_free(&detail);
    }
    if (pair->pointers_differ) {
        mwi_diff_note(diff, MW_CLIPS, MW_CHANGE_EDITED, pair->indices[0], "animated properties",
                      true);
    }
}

static void compare_pairs(mwi_diff *diff, clip_pair *pairs, size_t count) {
    clip_work work = {
        diff, pairs, count, mwi_min(count, MAX_TASKS),
        mwi_arena_alloc(diff->job, diff->result->arena, count, sizeof *work.distances)};
    if (work.distances == NULL || !add_times(diff, pairs, count, 0) ||
        !add_times(diff, pairs, count, 1)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].times.count > 0) {
            mwi_sort_doubles(pairs[i].times.items, pairs[i].times.count);
        }
    }
    mwi_parallel_by_size(diff->job, "comparing clips", work.task_count, is_large, compare_run,
                         &work);
    for (size_t i = 0; i < count && mwi_ok(diff->job); i++) {
        work.distances[i].clip = mwi_diff_label(diff, 0, MW_CLIPS, pairs[i].indices[0]);
        note_edits(diff, &pairs[i]);
    }
    diff->result->view.clips = work.distances;
    diff->result->view.clip_count = count;
}

static bool same_duration(const mwi_diff *diff, mw_index a, mw_index b) {
    return fabs(diff->scenes[0]->clips.items[a].duration -
                diff->scenes[1]->clips.items[b].duration) <= DURATION_TOLERANCE;
}

bool mwi_diff_compare_clips(mwi_diff *diff) {
    mwi_job *job = diff->job;
    const mw_scene *a = diff->scenes[0];
    mw_index *matches = mwi_diff_match_names(diff, MW_CLIPS);
    clip_pair *pairs = mwi_alloc(job, a->clips.count, sizeof *pairs);
    size_t count = 0;
    if (pairs != NULL && mwi_diff_note_unmatched(diff, MW_CLIPS, matches, same_duration, true)) {
        for (mw_index i = 0; i < a->clips.count; i++) {
            if (matches[i] != MW_NONE) {
                pairs[count++] = (clip_pair){
                    .indices = {i, matches[i]},
                    .clips = {&a->clips.items[i], &diff->scenes[1]->clips.items[matches[i]]}};
            }
        }
    }
    if (count > 0) {
        compare_pairs(diff, pairs, count);
    }
    for (size_t i = 0; i < count; i++) {
        mwi_free(job->ctx, pairs[i].times.items);
    }
    mwi_free(job->ctx, pairs);
    mwi_free(job->ctx, matches);
    return mwi_ok(job);
}
