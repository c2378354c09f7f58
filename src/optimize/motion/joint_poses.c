/* Posing the joints of skins at the keys of all clips. A block first holds its node's local
 * transform, with the translation, the rotation and the scale in its three rows. */
#include "optimize/motion/joint_poses.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "scene/clip_times.h"
#include "scene/curve.h"

#include <float.h>

enum {
    LANES = MWI_POSE_LANES,

    /* Past this, clips are posed at only some of their keys. */
    MOST_JOINT_POSES = 1 << 19,
    FEWEST_POSES = 32,

    /* A clip with more samples than this does without every second one. */
    DENSE_CLIP_SAMPLES = 33,

    TASK_BLOCKS = 8,
    TASK_POSES = TASK_BLOCKS * LANES,
    MOST_KEYS_AT_ONCE = 4 * TASK_POSES
};

typedef struct posing {
    const mw_scene *scene;
    const mwi_joint_poses *poses;
    mwi_indices nodes;         /* of the rows, parents first */
    size_t shared_rows;        /* so many of the first move all joints alike */
    mwi_clip_times clip_times; /* the first is the stored pose */
} posing;

/* How many of its skin's first joints a node's vertices may name. Rigs often end with controls that
 * move none. */
static size_t named_joints(const mw_scene *scene, const mw_node *node) {
    const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
    double highest = 0;
    for (size_t i = 0; geometry != NULL && i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        for (uint32_t set = 0; set < mw_mesh_attribute_count(mesh, MW_JOINTS); set++) {
            mw_array *joints = mwi_mesh_array(mesh, MW_JOINTS, set);
            highest = joints != NULL ? fmax(highest, mwi_array_highest(joints)) : highest;
        }
    }
    return (size_t)fmin(highest + 1, (double)scene->skins.items[node->skin].joint_count);
}

static bool number_rows(mwi_job *job, const mwi_rig *rig, posing *work) {
    const mw_scene *scene = work->scene;
    mw_index *row_of = work->poses->row_of;
    memset(row_of, 0xff, scene->nodes.count * sizeof *row_of);
    mw_index first = MW_NONE;
    mw_index last = 0;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *shown = &scene->nodes.items[i];
        const size_t count = shown->skin != MW_NONE ? named_joints(scene, shown) : 0;
        for (size_t k = 0; k < count; k++) {
            mw_index node = scene->skins.items[shown->skin].joints[k];
            first = (mw_index)mwi_min(first, rig->nodes[node].preorder);
            last = (mw_index)mwi_max(last, rig->nodes[node].preorder);
            for (; node != MW_NONE && row_of[node] == MW_NONE;
                 node = scene->nodes.items[node].parent) {
                row_of[node] = 0;
            }
        }
    }
    for (size_t i = 0; i < rig->order.count; i++) {
        const mw_index node = rig->order.items[i];
        mw_index *added = row_of[node] != MW_NONE ? MWI_PUSH(job, &work->nodes) : NULL;
        if (added != NULL) {
            *added = node;
            row_of[node] = (mw_index)work->nodes.count - 1;
            work->shared_rows += i <= first && rig->nodes[node].end > last;
        }
    }
    return mwi_ok(job);
}

/* Joints are farthest apart at keys, or very nearly so where those are close together. */
static void keep_keys_of_dense_clips(mwi_clip_times *times) {
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < times->count; first = end) {
        while (end < times->count && times->items[end].clip == times->items[first].clip) {
            end++;
        }
        for (size_t i = first; i<end; i += end - first> DENSE_CLIP_SAMPLES ? 2 : 1) {
            times->items[kept++] = times->items[i];
        }
    }
    times->count = kept;
}

static mwi_joint_block *row_blocks(const posing *work, size_t row) {
    return work->poses->blocks + row * work->poses->block_count;
}

static inline void set_lanes(float *lanes, double value) {
    for (size_t i = 0; i < LANES; i++) {
        lanes[i] = (float)value;
    }
}

static mwi_joint_block block_of_transform(const mw_transform *transform) {
    mwi_joint_block block = {0};
    for (size_t k = 0; k < 4; k++) {
        set_lanes(block.m[MW_ROTATION][k], transform->rotation[k]);
    }
    for (size_t k = 0; k < 3; k++) {
        set_lanes(block.m[MW_TRANSLATION][k], transform->translation[k]);
        set_lanes(block.m[MW_SCALE][k], transform->scale[k]);
    }
    return block;
}

static mwi_joint_block block_of_matrix(const double *matrix) {
    mwi_joint_block block;
    for (size_t row = 0; row < 3; row++) {
        for (size_t k = 0; k < 4; k++) {
            set_lanes(block.m[row][k], matrix[4 * k + row]);
        }
    }
    return block;
}

/* Consecutive poses of one clip. */
typedef struct pose_run {
    size_t first, count;
    double times[TASK_POSES];
} pose_run;

/* The last key that is not after the time, or else the first. */
static size_t key_before(const mw_array *times, double time) {
    size_t low = 0;
    for (size_t high = times->view.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        double key_time = 0;
        mwi_view_read(times->ctx, &times->view, middle, 1, &key_time);
        *(key_time <= time ? &low : &high) = middle;
    }
    return low;
}

static inline void set_value(mwi_joint_block *blocks, size_t pose, mw_property property,
                             const double *value) {
    for (size_t k = 0; k < 4; k++) {
        blocks[pose / LANES].m[property][k][pose % LANES] = (float)value[k];
    }
}

/* Rotations are blended along the chord. That gives the same ones as slerp, at slightly other
 * times. `values` has four numbers to read at each key. */
static void blend_keys(const double *times, const double *values, size_t count, bool stepped,
                       mw_property property, const pose_run *run, mwi_joint_block *blocks) {
    const size_t width = property == MW_ROTATION ? 4 : 3;
    for (size_t i = 0, key = 0; i < run->count; i++) {
        while (key + 1 < count && times[key + 1] <= run->times[i]) {
            key++;
        }
        const double *from = values + key * width;
        double blend[4];
        if (!stepped && key + 1 < count && times[key] < run->times[i]) {
            const double *to = from + width;
            const double share = (run->times[i] - times[key]) / (times[key + 1] - times[key]);
            const bool opposed =
                width == 4 && mwi_quat_dot(mwi_quat_load(from), mwi_quat_load(to)) < 0;
            for (size_t k = 0; k < 4; k++) {
                blend[k] = (1 - share) * from[k] + (opposed ? -share : share) * to[k];
            }
            from = blend;
        }
        set_value(blocks, run->first + i, property, from);
    }
}

static void play_curve(const mw_curve *curve, mw_property property, const pose_run *run,
                       mwi_joint_block *blocks) {
    const mw_view *keys = &curve->times->view;
    const bool few = keys->count <= TASK_POSES;
    const size_t first = few ? 0 : key_before(curve->times, run->times[0]);
    const size_t last = few ? keys->count : key_before(curve->times, run->times[run->count - 1]);
    const size_t count = mwi_min(last + 2, keys->count) - first;
    if (curve->interpolation == MW_CUBIC || count > MOST_KEYS_AT_ONCE) {
        for (size_t i = 0; i < run->count; i++) {
            double value[4] = {0};
            mwi_curve_evaluate(curve, run->times[i], property == MW_ROTATION, value);
            set_value(blocks, run->first + i, property, value);
        }
        return;
    }
    double times[MOST_KEYS_AT_ONCE];
    double values[4 * MOST_KEYS_AT_ONCE + 1];
    const size_t width = property == MW_ROTATION ? 4 : 3;
    const size_t elements = width / curve->values->view.components;
    mwi_view_read(curve->times->ctx, keys, first, count, times);
    mwi_view_read(curve->values->ctx, &curve->values->view, first * elements, count * elements,
                  values);
    values[count * width] = 0;
    blend_keys(times, values, count, curve->interpolation == MW_STEP, property, run, blocks);
}

/* Whether all keys are the stored value, as nearly as floats tell. Most baked channels are so. */
static bool is_at_rest(const mw_curve *curve, mw_property property, const mw_transform *stored) {
    const double *const places[] = {stored->translation, stored->rotation, stored->scale};
    const size_t width = property == MW_ROTATION ? 4 : 3;
    const mw_view *values = &curve->values->view;
    if (curve->interpolation == MW_CUBIC || values->normalized || values->components != width) {
        return false;
    }
    const mwi_range range = mwi_array_range(curve->values);
    double size = 0;
    double apart = 0;
    for (size_t k = 0; k < width; k++) {
        size += fabs(places[property][k]);
        apart +=
            fabs(range.low[k] - places[property][k]) + fabs(range.high[k] - places[property][k]);
    }
    return apart <= 16 * (double)FLT_EPSILON * size;
}

static void play_clip(const posing *work, const mw_clip *clip, const pose_run *run) {
    for (size_t i = 0; clip != NULL && i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(work->scene, &clip->channels[i]);
        const mw_curve *curve = &clip->curves[clip->channels[i].curve];
        if (target.node != MW_NONE && target.property <= MW_SCALE &&
            work->poses->row_of[target.node] != MW_NONE &&
            !is_at_rest(curve, target.property, &work->scene->nodes.items[target.node].transform)) {
            play_curve(curve, target.property, run,
                       row_blocks(work, work->poses->row_of[target.node]));
        }
    }
}

static void play_clips(const posing *work, size_t begin, size_t end) {
    const size_t count = work->poses->block_count * LANES;
    pose_run run = {.first = begin};
    for (size_t i = begin; i < end; i++) {
        const mwi_clip_time *at =
            &work->clip_times.items[mwi_size_share(work->clip_times.count, i, count)];
        run.times[run.count++] = at->time;
        if (i + 1 == end ||
            work->clip_times.items[mwi_size_share(work->clip_times.count, i + 1, count)].clip !=
                at->clip) {
            play_clip(work, mw_scene_clip(work->scene, at->clip), &run);
            run.first = i + 1;
            run.count = 0;
        }
    }
}

static inline void compose(const mwi_joint_block *restrict trs, mwi_joint_block *restrict out) {
    for (size_t i = 0; i < LANES; i++) {
        const float x = trs->m[MW_ROTATION][0][i];
        const float y = trs->m[MW_ROTATION][1][i];
        const float z = trs->m[MW_ROTATION][2][i];
        const float w = trs->m[MW_ROTATION][3][i];
        const float s = 2 / (x * x + y * y + z * z + w * w + FLT_MIN);
        const float turn[3][3] = {
            {1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)},
            {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)},
            {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}};
        for (size_t row = 0; row < 3; row++) {
            for (size_t k = 0; k < 3; k++) {
                out->m[row][k][i] = turn[row][k] * trs->m[MW_SCALE][k][i];
            }
            out->m[row][3][i] = trs->m[MW_TRANSLATION][row][i];
        }
    }
}

static inline void multiply(const mwi_joint_block *restrict a, const mwi_joint_block *restrict b,
                            mwi_joint_block *restrict out) {
    for (size_t row = 0; row < 3; row++) {
        for (size_t k = 0; k < 4; k++) {
            for (size_t i = 0; i < LANES; i++) {
                out->m[row][k][i] = a->m[row][0][i] * b->m[0][k][i] +
                                    a->m[row][1][i] * b->m[1][k][i] +
                                    a->m[row][2][i] * b->m[2][k][i];
            }
        }
        for (size_t i = 0; i < LANES; i++) {
            out->m[row][3][i] += a->m[row][3][i];
        }
    }
}

/* Turns the local transforms of these blocks into world matrices. */
static void place_rows(const posing *work, size_t begin, size_t end) {
    const double scale = 1 / work->poses->unit;
    const mwi_joint_block world =
        block_of_matrix((double[16]){[0] = scale, [5] = scale, [10] = scale});
    for (size_t row = 0; row < work->nodes.count; row++) {
        const mw_node *node = &work->scene->nodes.items[work->nodes.items[row]];
        const mwi_joint_block *parents =
            node->parent != MW_NONE ? mwi_joint_poses_of(work->poses, node->parent) : NULL;
        mwi_joint_block *blocks = row_blocks(work, row);
        for (size_t i = begin; i < end; i++) {
            mwi_joint_block local;
            if (node->matrix != NULL) {
                local = block_of_matrix(node->matrix);
            } else {
                compose(&blocks[i], &local);
            }
            for (size_t axis = 0; row < work->shared_rows && axis < 3; axis++) {
                set_lanes(local.m[axis][3], 0);
            }
            multiply(parents != NULL ? &parents[i] : &world, &local, &blocks[i]);
        }
    }
}

MWI_SIMD_VARIANT(void, place_rows, (const posing *work, size_t begin, size_t end),
                 place_rows(work, begin, end))

static void pose_blocks(void *data, size_t begin, size_t end) {
    const posing *work = data;
    for (size_t row = 0; row < work->nodes.count; row++) {
        const mwi_joint_block stored =
            block_of_transform(&work->scene->nodes.items[work->nodes.items[row]].transform);
        for (size_t i = begin; i < end; i++) {
            row_blocks(work, row)[i] = stored;
        }
    }
    play_clips(work, begin * LANES, end * LANES);
    MWI_TUNED(work->scene->ctx, place_rows)(work, begin, end);
}

bool mwi_joint_poses_create(mwi_job *job, const mwi_rig *rig, mwi_joint_poses *poses) {
    const mw_scene *scene = rig->scene;
    *poses = (mwi_joint_poses){.row_of = mwi_alloc(job, scene->nodes.count, sizeof(mw_index)),
                               .unit = isnormal(rig->goal->bound) ? fabs(rig->goal->bound) : 1};
    posing work = {.scene = scene, .poses = poses};
    if (poses->row_of != NULL && number_rows(job, rig, &work) && work.nodes.count > 0 &&
        MWI_PUSH(job, &work.clip_times) != NULL &&
        mwi_clip_times_list(job, scene, SIZE_MAX, &work.clip_times)) {
        work.clip_times.items[0].clip = MW_NONE;
        keep_keys_of_dense_clips(&work.clip_times);
        const size_t most = MOST_JOINT_POSES / work.nodes.count;
        const size_t count = mwi_min(work.clip_times.count, mwi_max(most, FEWEST_POSES));
        poses->block_count = (count + LANES - 1) / LANES;
        poses->blocks =
            mwi_alloc(job, work.nodes.count * poses->block_count, sizeof(mwi_joint_block));
    }
    if (poses->blocks != NULL) {
        mwi_parallel_for(job->ctx, poses->block_count, TASK_BLOCKS, pose_blocks, &work);
    }
    mwi_free(job->ctx, work.nodes.items);
    mwi_free(job->ctx, work.clip_times.items);
    return mwi_ok(job);
}

void mwi_joint_poses_free(const mw_context *ctx, mwi_joint_poses *poses) {
    mwi_free(ctx, poses->row_of);
    mwi_free(ctx, poses->blocks);
}
