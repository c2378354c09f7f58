/* Weights sum to 1, so changing them moves a vertex by the sum of each change times the gap between
 * where that joint and the strongest one would put it. The widest gap of each pair of joints gives
 * a quick bound for every vertex, and only those with the highest bounds are posed. */
#include "optimize/motion/skin_error.h"

#include "base/map.h"
#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "optimize/measure/measure.h"

/* A vertex whose quick bound is under this share of the whole bound is not worth posing. */
#define NEGLIGIBLE_SHARE 0.02

enum {
    /* Past these, clips are posed at only some of their keys. */
    MOST_JOINT_POSES = 1 << 19,
    MOST_NODE_POSES = 1 << 23,

    /* Past this, vertices keep their quick bounds. */
    FREE_VERTEX_POSES = 1 << 20,
    POSES_PER_VERTEX = 64,

    POSE_RUN = 32 /* in a task */
};

static size_t number_joints(const mw_scene *scene, mw_index *row_of) {
    mw_index count = 0;
    memset(row_of, 0xff, scene->nodes.count * sizeof *row_of);
    for (size_t i = 0; i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            mw_index *row = &row_of[scene->skins.items[i].joints[k]];
            *row = *row == MW_NONE ? count++ : *row;
        }
    }
    return count;
}

static void record_pose(const mw_pose *pose, const mwi_joint_poses *poses, size_t column) {
    for (size_t i = 0; i < pose->scene->nodes.count; i++) {
        if (poses->row_of[i] != MW_NONE) {
            poses->rows[poses->row_of[i] * poses->count + column] = pose->nodes[i].world;
        }
    }
}

typedef struct posing {
    const mw_scene *scene;
    const mwi_joint_poses *poses;
    mwi_clip_times clip_times; /* the first is the stored pose */
} posing;

static bool pose_run(mwi_job *job, void *data, size_t run) {
    const posing *work = data;
    const size_t count = work->poses->count;
    mw_pose *pose = mwi_pose_create(job, work->scene);
    if (pose == NULL) {
        return false;
    }
    mw_pose_follow_pointers(pose, true);
    for (size_t i = run * POSE_RUN; i < mwi_min(count, (run + 1) * POSE_RUN); i++) {
        const mwi_clip_time *at = &work->clip_times.items[i * work->clip_times.count / count];
        mwi_pose_set_clip(pose, mw_scene_clip(work->scene, at->clip), at->time);
        record_pose(pose, work->poses, i);
    }
    mw_pose_free(pose);
    return true;
}

bool mwi_joint_poses_create(mwi_job *job, const mwi_rig *rig, mwi_joint_poses *poses) {
    const mw_scene *scene = rig->scene;
    posing work = {.scene = scene, .poses = poses};
    poses->row_of = mwi_arena_alloc(job, rig->arena, scene->nodes.count, sizeof(mw_index));
    if (poses->row_of != NULL && MWI_PUSH(job, &work.clip_times) != NULL &&
        mwi_clip_times_list(job, scene, SIZE_MAX, &work.clip_times)) {
        work.clip_times.items[0].clip = MW_NONE;
        const size_t joints = number_joints(scene, poses->row_of);
        const size_t most =
            mwi_min(MOST_JOINT_POSES / (joints + 1), MOST_NODE_POSES / (scene->nodes.count + 1));
        poses->count = mwi_min(work.clip_times.count, mwi_max(most, POSE_RUN));
        poses->rows = mwi_arena_alloc(job, rig->arena, joints * poses->count, sizeof(mwi_matrix));
    }
    if (mwi_ok(job)) {
        const size_t runs = (poses->count + POSE_RUN - 1) / POSE_RUN;
        mwi_parallel_tasks(job, NULL, runs, pose_run, &work);
    }
    mwi_free(job->ctx, work.clip_times.items);
    return mwi_ok(job);
}

typedef struct joint_pair {
    uint32_t strongest, other;
    mw_bounds box; /* of the vertices that have both */
    double gap;    /* the widest, in any pose */
    double turn;   /* the most that a unit of morphing adds to it */
} joint_pair;

typedef struct gauge {
    mwi_job *job;
    const mwi_skin_weights *source;
    const mwi_skin_change *change;
    const mw_skin *skin;
    const mwi_joint_poses *poses;
    double morph_radius;
    double *points;
    mwi_matrix *palette; /* a row of poses for each joint */
    bool *made;          /* for each row */
    MWI_LIST(joint_pair) pairs;
    mwi_map pair_numbers;
    mwi_vec3 *moves; /* for each pose */
} gauge;

static double change_of(const gauge *work, size_t slot) {
    return work->change->weights[slot] - work->source->weights[slot];
}

static joint_pair *pair_of(gauge *work, size_t vertex, size_t k) {
    const uint32_t *joints = work->source->joints + vertex * work->source->slots;
    const uint64_t key = mwi_keyed(joints[0], joints[k]);
    const mw_index found = mwi_map_get(&work->pair_numbers, key);
    if (found != MW_NONE) {
        return &work->pairs.items[found];
    }
    joint_pair *added = MWI_PUSH(work->job, &work->pairs);
    if (added != NULL) {
        *added = (joint_pair){joints[0], joints[k], mwi_bounds_empty(), 0, 0};
        mwi_map_set(work->job, &work->pair_numbers, key, (mw_index)work->pairs.count - 1);
    }
    return added;
}

/* Made on first use, as a mesh may have only a few of its skin's joints. */
static const mwi_matrix *poses_of(const gauge *work, uint32_t joint) {
    const size_t count = work->poses->count;
    mwi_matrix *row = work->palette + joint * count;
    if (!work->made[joint]) {
        const mwi_matrix bind = mwi_skin_inverse_bind(work->job->ctx, work->skin, joint);
        const mwi_matrix *worlds =
            work->poses->rows + work->poses->row_of[work->skin->joints[joint]] * count;
        for (size_t i = 0; i < count; i++) {
            row[i] = mwi_matrix_multiply(&worlds[i], &bind);
        }
        work->made[joint] = true;
    }
    return row;
}

static bool measure_pairs(gauge *work) {
    const size_t slots = work->source->slots;
    for (size_t vertex = 0; vertex < work->source->vertex_count; vertex++) {
        for (size_t k = 1; k < slots; k++) {
            joint_pair *pair =
                change_of(work, vertex * slots + k) != 0 ? pair_of(work, vertex, k) : NULL;
            if (pair != NULL) {
                mwi_bounds_add(&pair->box, mwi_vec3_at(work->points, vertex));
            }
        }
    }
    for (size_t i = 0; i < work->pairs.count; i++) {
        joint_pair *pair = &work->pairs.items[i];
        const mwi_matrix *strongest = poses_of(work, pair->strongest);
        const mwi_matrix *other = poses_of(work, pair->other);
        for (size_t pose = 0; pose < work->poses->count; pose++) {
            const mwi_matrix gap = mwi_matrix_difference(&other[pose], &strongest[pose]);
            pair->gap = fmax(pair->gap, mwi_box_reach(&pair->box, &gap));
            pair->turn = work->morph_radius > 0 ? fmax(pair->turn, mwi_matrix_stretch(&gap)) : 0;
        }
    }
    return mwi_ok(work->job);
}

/* Also gives the part of it that is for morphs. */
static double quick_bound(gauge *work, size_t vertex, double *morphing) {
    double bound = 0;
    *morphing = 0;
    for (size_t k = 1; k < work->source->slots; k++) {
        const double change = fabs(change_of(work, vertex * work->source->slots + k));
        const joint_pair *pair = change > 0 ? pair_of(work, vertex, k) : NULL;
        if (pair != NULL) {
            bound += change * pair->gap;
            *morphing += change * pair->turn * work->morph_radius;
        }
    }
    return bound + *morphing;
}

static double posed_error(const gauge *work, size_t vertex) {
    const size_t first = vertex * work->source->slots;
    const mwi_vec3 point = mwi_vec3_at(work->points, vertex);
    memset(work->moves, 0, work->poses->count * sizeof *work->moves);
    for (size_t slot = first; slot < first + work->source->slots; slot++) {
        const mwi_matrix *poses = poses_of(work, work->source->joints[slot]);
        const double change = change_of(work, slot);
        for (size_t i = 0; change != 0 && i < work->poses->count; i++) {
            work->moves[i] =
                mwi_add(work->moves[i], mwi_scale(mwi_matrix_point(&poses[i], point), change));
        }
    }
    double farthest = 0;
    for (size_t i = 0; i < work->poses->count; i++) {
        const double squared = mwi_dot(work->moves[i], work->moves[i]);
        farthest = squared > farthest ? squared : farthest;
    }
    return sqrt(farthest);
}

static void measure_vertices(gauge *work, double negligible, uint64_t *order, double *errors) {
    const mwi_skin_weights *source = work->source;
    double morphing = 0;
    for (uint32_t i = 0; i < source->vertex_count; i++) {
        order[i] = mwi_keyed(~mwi_float_key((float)quick_bound(work, i, &morphing)), i);
    }
    mwi_sort_keyed(order, order + source->vertex_count, source->vertex_count);
    size_t posable =
        (FREE_VERTEX_POSES + POSES_PER_VERTEX * source->vertex_count) / work->poses->count;
    for (size_t i = 0; i < source->vertex_count; i++) {
        const size_t vertex = (uint32_t)order[i];
        const uint32_t *joints = source->joints + vertex * source->slots;
        const double *weights = work->change->weights + vertex * source->slots;
        double error = quick_bound(work, vertex, &morphing);
        bool telling = false;
        for (size_t k = 0; k < source->slots; k++) {
            telling |= weights[k] > 0 && error > fmax(errors[joints[k]], negligible);
        }
        if (telling && posable > 0) {
            posable--;
            error = posed_error(work, vertex) + morphing;
        }
        work->change->errors[vertex] = fmax(work->change->errors[vertex], error);
        for (size_t k = 0; k < source->slots; k++) {
            errors[joints[k]] = fmax(errors[joints[k]], weights[k] > 0 ? error : 0);
        }
    }
}

double mwi_skin_error(mwi_job *job, const mwi_rig *rig, const mwi_joint_poses *poses,
                      const mwi_skin_use *use, const mwi_skin_weights *source,
                      const mwi_skin_change *change) {
    const mw_skin *skin = &rig->scene->skins.items[rig->scene->nodes.items[use->node].skin];
    gauge work = {.job = job,
                  .source = source,
                  .change = change,
                  .skin = skin,
                  .poses = poses,
                  .morph_radius = rig->nodes[use->node].morph_radius,
                  .points = mwi_alloc(job, source->vertex_count, 3 * sizeof(double)),
                  .palette = mwi_alloc(job, skin->joint_count * poses->count, sizeof(mwi_matrix)),
                  .made = mwi_alloc_zeroed(job, skin->joint_count, sizeof(bool)),
                  .moves = mwi_alloc(job, poses->count, sizeof(mwi_vec3))};
    uint64_t *order = mwi_alloc(job, source->vertex_count, 2 * sizeof *order);
    memset(use->errors, 0, skin->joint_count * sizeof *use->errors);
    if (mwi_ok(job)) {
        mwi_view_read_all(job->ctx, &use->positions->view, work.points);
        if (measure_pairs(&work)) {
            measure_vertices(&work, NEGLIGIBLE_SHARE * mwi_rig_shown_bound(rig, use->node), order,
                             use->errors);
        }
    }
    void *const blocks[] = {work.points, work.palette,     work.made,
                            work.moves,  work.pairs.items, order};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    mwi_map_free(job->ctx, &work.pair_numbers);
    double largest = 0;
    for (size_t i = 0; i < skin->joint_count; i++) {
        largest = fmax(largest, use->errors[i]);
    }
    return largest;
}

double mwi_skin_stored_error(mwi_job *job, const mwi_rig *rig, const mwi_joint_poses *poses,
                             const mwi_skin_use *use, const mwi_skin_weights *source,
                             const mwi_skin_change *change, double scale) {
    const mw_skin *skin = &rig->scene->skins.items[rig->scene->nodes.items[use->node].skin];
    mwi_matrix *palette = mwi_alloc(job, skin->joint_count, sizeof *palette);
    for (size_t i = 0; palette != NULL && i < skin->joint_count; i++) {
        const mwi_matrix bind = mwi_skin_inverse_bind(job->ctx, skin, i);
        palette[i] =
            mwi_matrix_multiply(&poses->rows[poses->row_of[skin->joints[i]] * poses->count], &bind);
    }
    double largest = 0;
    for (size_t vertex = 0; palette != NULL && vertex < source->vertex_count; vertex++) {
        double point[3];
        mwi_view_read(job->ctx, &use->positions->view, vertex, 1, point);
        mwi_vec3 move = {0, 0, 0};
        for (size_t slot = vertex * source->slots; slot < (vertex + 1) * source->slots; slot++) {
            const mwi_vec3 placed =
                mwi_matrix_point(&palette[source->joints[slot]], mwi_vec3_load(point));
            move = mwi_add(move, mwi_scale(placed, change->weights[slot] - source->weights[slot]));
        }
        largest = fmax(largest, mwi_length(move));
        change->errors[vertex] = fmax(change->errors[vertex], scale * mwi_length(move));
    }
    mwi_free(job->ctx, palette);
    return largest;
}
