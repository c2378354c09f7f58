/* Posing the joints of skins at the keys of all clips. */
#include "optimize/motion/joint_poses.h"

#include "base/threads.h"
#include "optimize/measure/measure.h"

enum {
    /* Past these, clips are posed at only some of their keys. */
    MOST_JOINT_POSES = 1 << 19,
    MOST_NODE_POSES = 1 << 23,
    FEWEST_POSES = 32,

    /* A clip with more samples than this has only one between two keys. */
    DENSE_CLIP_SAMPLES = 65,

    TASK_BLOCKS = 4
};

typedef struct posing {
    const mw_scene *scene;
    const mwi_joint_poses *poses;
    mwi_indices joints;
    mwi_clip_times clip_times; /* the first is the stored pose */
} posing;

static bool number_joints(mwi_job *job, posing *work) {
    const mw_scene *scene = work->scene;
    memset(work->poses->row_of, 0xff, scene->nodes.count * sizeof(mw_index));
    for (size_t i = 0; i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            const mw_index node = scene->skins.items[i].joints[k];
            mw_index *row = &work->poses->row_of[node];
            mw_index *added = *row == MW_NONE ? MWI_PUSH(job, &work->joints) : NULL;
            if (added != NULL) {
                *added = node;
                *row = (mw_index)work->joints.count - 1;
            }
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

static void record_pose(const posing *work, const mw_pose *pose, size_t column) {
    const double scale = 1 / work->poses->unit;
    const double *origin = pose->nodes[work->joints.items[0]].world.m + 12;
    const size_t lane = column % MWI_POSE_LANES;
    for (size_t i = 0; i < work->joints.count; i++) {
        const double *world = pose->nodes[work->joints.items[i]].world.m;
        mwi_pose_block *block =
            &work->poses->blocks[i * work->poses->block_count + column / MWI_POSE_LANES];
        for (size_t row = 0; row < 3; row++) {
            for (size_t k = 0; k < 3; k++) {
                block->m[row][k][lane] = (float)(world[4 * k + row] * scale);
            }
            block->m[row][3][lane] = (float)((world[12 + row] - origin[row]) * scale);
        }
    }
}

static bool pose_blocks(mwi_job *job, void *data, size_t task) {
    const posing *work = data;
    const size_t count = work->poses->block_count * MWI_POSE_LANES;
    const size_t run = (size_t)TASK_BLOCKS * MWI_POSE_LANES;
    mw_pose *pose = mwi_pose_create(job, work->scene);
    if (pose == NULL) {
        return false;
    }
    mw_pose_follow_pointers(pose, true);
    for (size_t i = task * run; i < mwi_min(count, (task + 1) * run); i++) {
        const mwi_clip_time *at = &work->clip_times.items[i * work->clip_times.count / count];
        mwi_pose_set_clip(pose, mw_scene_clip(work->scene, at->clip), at->time);
        record_pose(work, pose, i);
    }
    mw_pose_free(pose);
    return true;
}

bool mwi_joint_poses_create(mwi_job *job, const mwi_rig *rig, mwi_joint_poses *poses) {
    const mw_scene *scene = rig->scene;
    *poses = (mwi_joint_poses){.row_of = mwi_alloc(job, scene->nodes.count, sizeof(mw_index)),
                               .unit = isnormal(rig->goal->bound) ? fabs(rig->goal->bound) : 1};
    posing work = {.scene = scene, .poses = poses};
    if (poses->row_of != NULL && number_joints(job, &work) && work.joints.count > 0 &&
        MWI_PUSH(job, &work.clip_times) != NULL &&
        mwi_clip_times_list(job, scene, SIZE_MAX, &work.clip_times)) {
        work.clip_times.items[0].clip = MW_NONE;
        keep_keys_of_dense_clips(&work.clip_times);
        const size_t most =
            mwi_min(MOST_JOINT_POSES / work.joints.count, MOST_NODE_POSES / scene->nodes.count);
        const size_t count = mwi_min(work.clip_times.count, mwi_max(most, FEWEST_POSES));
        poses->block_count = (count + MWI_POSE_LANES - 1) / MWI_POSE_LANES;
        poses->blocks =
            mwi_alloc(job, work.joints.count * poses->block_count, sizeof(mwi_pose_block));
    }
    if (poses->blocks != NULL) {
        const size_t tasks = (poses->block_count + TASK_BLOCKS - 1) / TASK_BLOCKS;
        mwi_parallel_tasks(job, NULL, tasks, pose_blocks, &work);
    }
    mwi_free(job->ctx, work.joints.items);
    mwi_free(job->ctx, work.clip_times.items);
    return mwi_ok(job);
}

void mwi_joint_poses_free(const mw_context *ctx, mwi_joint_poses *poses) {
    mwi_free(ctx, poses->row_of);
    mwi_free(ctx, poses->blocks);
}
