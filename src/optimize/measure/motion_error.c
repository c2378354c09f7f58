/* The motion error of clips. Sample vertices are compared at every clip time, and then all
 * vertices at the clip times that were worst. */
#include "base/sort.h"
#include "base/threads.h"
#include "optimize/measure/measure.h"

#include <float.h>

enum {
    /* Budgets for a whole scene: of vertices that are compared, and of nodes that are posed. */
    VERTEX_BUDGET = 1 << 20,
    NODE_BUDGET = 1 << 23,
    SAMPLE_VERTICES_PER_NODE = 4, /* posing a node costs as much as comparing so many */

    FEWEST_CLIP_CLIP_TIMES = 16,
    FEWEST_FULL_CLIP_TIMES = 4,
    SAMPLED_INSTANCES = 16,
    MOST_TASKS = 16
};

typedef struct sweep {
    const mwi_comparison *comparison;
    const mwi_clip_time *clip_times;
    uint64_t *entries; /* each has a clip time's number, and gets its error for a key */
    size_t count;
    size_t task_count;
    bool in_full; /* or else the sample vertices alone */
    double errors[MOST_TASKS];
} sweep;

/* One side of a task. */
typedef struct player {
    mw_pose *pose;
    mwi_palette palette;
    mw_index skin; /* that the palette is of, or MW_NONE */
    double *positions;
} player;

static bool deform(mwi_job *job, player *side, mw_index node, const mw_mesh *mesh) {
    const mw_scene *scene = side->pose->scene;
    const mw_node *record = &scene->nodes.items[node];
    mwi_deformation deformation = {.weights = mwi_pose_active_weights(side->pose, node)};
    if (mwi_node_is_skinned(scene, record)) {
        if (side->skin != record->skin) {
            mwi_palette_free(job->ctx, &side->palette);
            if (!mwi_pose_deformation(job, side->pose, node, &deformation)) {
                return false;
            }
            side->palette = deformation.palette;
            side->skin = record->skin;
        }
        deformation.palette = side->palette;
    }
    mwi_deform(mesh, &deformation, (mwi_vertices){.positions = side->positions});
    return true;
}

static double deformed_error(const player *sides, const mwi_matrix *placements, size_t count) {
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 source = mwi_vec3_at(sides[MWI_SOURCE].positions, i);
        const mwi_vec3 decoded = mwi_vec3_at(sides[MWI_DECODED].positions, i);
        const mwi_vec3 error = mwi_sub(mwi_matrix_point(&placements[MWI_DECODED], decoded),
                                       mwi_matrix_point(&placements[MWI_SOURCE], source));
        worst = mwi_dot(error, error) > worst ? mwi_dot(error, error) : worst;
    }
    return sqrt(worst);
}

/* May give 0 for an error that is no more than `known`. */
static double rigid_error(const mwi_part_pair_group *group, const mw_mesh *mesh,
                          const mwi_matrix *placements, double known) {
    const mwi_matrix decoded = mwi_matrix_multiply(&placements[MWI_DECODED], &group->inverse_frame);
    const mwi_matrix gap = mwi_matrix_difference(&decoded, &placements[MWI_SOURCE]);
    if (mesh != group->sample_vertices[MWI_SOURCE]) {
        const mw_bounds box = mw_mesh_bounds(mesh);
        if (mwi_box_reach(&box, &gap) <= known) {
            return 0;
        }
    }
    const double *positions = mwi_mesh_array(mesh, MW_POSITION, 0)->view.data;
    double worst = 0;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const mwi_vec3 error = mwi_matrix_point(&gap, mwi_vec3_at(positions, i));
        worst = mwi_dot(error, error) > worst ? mwi_dot(error, error) : worst;
    }
    return sqrt(worst);
}

/* NULL if there is nothing of the part pair to compare. */
static mw_mesh *const *meshes_of(const mwi_comparison *comparison, const mwi_part_pair *part_pair,
                                 bool in_full) {
    const mwi_part_pair_group *group = &comparison->groups.items[part_pair->group];
    if (!part_pair->moves || group->paired[MWI_SOURCE] == NULL) {
        return NULL;
    }
    return in_full ? group->paired : group->sample_vertices;
}

static size_t placements_to_compare(size_t placements, bool in_full) {
    return in_full ? placements : mwi_min(placements, SAMPLED_INSTANCES);
}

static bool compare_part_pair(mwi_job *job, const sweep *work, player *sides,
                              const mwi_part_pair *part_pair, double *worst) {
    const mwi_part_pair_group *group = &work->comparison->groups.items[part_pair->group];
    mw_mesh *const *meshes = meshes_of(work->comparison, part_pair, work->in_full);
    if (meshes == NULL) {
        return true;
    }
    const bool rigid = mwi_group_is_rigid(group);
    for (size_t side = 0; side < MWI_SIDES && !rigid; side++) {
        if (!deform(job, &sides[side], part_pair->nodes[side], meshes[side])) {
            return false;
        }
    }
    const size_t total = mwi_part_pair_placement_count(work->comparison, part_pair);
    const size_t count = placements_to_compare(total, work->in_full);
    for (size_t i = 0; i < count; i++) {
        const size_t placement = (size_t)((uint64_t)i * (total - 1) / mwi_max(count - 1, 1));
        mwi_matrix matrices[MWI_SIDES];
        for (size_t side = 0; side < MWI_SIDES; side++) {
            matrices[side] =
                mwi_pose_placement(sides[side].pose, part_pair->nodes[side], placement);
        }
        const mw_mesh *mesh = meshes[MWI_SOURCE];
        *worst = fmax(*worst, rigid ? rigid_error(group, mesh, matrices, *worst)
                                    : deformed_error(sides, matrices, mesh->vertex_count));
    }
    return true;
}

static bool compare_clip_time(mwi_job *job, const sweep *work, player *sides,
                              mwi_clip_time clip_time, double *worst) {
    const mwi_comparison *comparison = work->comparison;
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mwi_pose_set_clip(sides[side].pose, mw_scene_clip(comparison->scenes[side], clip_time.clip),
                          clip_time.time);
        sides[side].skin = MW_NONE;
    }
    for (size_t i = 0; i < comparison->part_pairs.count; i++) {
        if (!compare_part_pair(job, work, sides, &comparison->part_pairs.items[i], worst)) {
            return false;
        }
    }
    return true;
}

static bool start_player(mwi_job *job, const sweep *work, size_t side, player *out) {
    const mwi_comparison *comparison = work->comparison;
    size_t most = 0;
    for (size_t i = 0; i < comparison->part_pairs.count; i++) {
        mw_mesh *const *meshes =
            meshes_of(comparison, &comparison->part_pairs.items[i], work->in_full);
        if (meshes != NULL && meshes[MWI_DECODED] != NULL) {
            most = mwi_max(most, meshes[MWI_DECODED]->vertex_count);
        }
    }
    out->positions = mwi_alloc(job, most, 3 * sizeof *out->positions);
    out->pose = mwi_pose_create(job, comparison->scenes[side]);
    if (out->positions == NULL || out->pose == NULL) {
        return false;
    }
    mw_pose_follow_pointers(out->pose, true);
    return true;
}

static bool sweep_task(mwi_job *job, void *data, size_t task) {
    sweep *work = data;
    player sides[MWI_SIDES] = {0};
    bool going = start_player(job, work, MWI_SOURCE, &sides[MWI_SOURCE]) &&
                 start_player(job, work, MWI_DECODED, &sides[MWI_DECODED]);
    const size_t end = work->count * (task + 1) / work->task_count;
    for (size_t i = work->count * task / work->task_count; going && i < end; i++) {
        const uint32_t clip_time = (uint32_t)work->entries[i];
        double error = 0;
        going = compare_clip_time(job, work, sides, work->clip_times[clip_time], &error);
        work->entries[i] = mwi_keyed(mwi_float_key((float)fmin(error, (double)FLT_MAX)), clip_time);
        work->errors[task] = fmax(work->errors[task], error);
    }
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mw_pose_free(sides[side].pose);
        mwi_palette_free(job->ctx, &sides[side].palette);
        mwi_free(job->ctx, sides[side].positions);
    }
    return going;
}

static bool run_sweep(mwi_job *job, sweep *work) {
    /* A task that compares all vertices has large arrays of its own to fill. */
    work->task_count = mwi_min(work->in_full ? (work->count + 3) / 4 : work->count, MOST_TASKS);
    return mwi_parallel_tasks(job, NULL, work->task_count, sweep_task, work);
}

/* The vertices that one clip time compares. */
static size_t count_vertices(const mwi_comparison *comparison, bool in_full) {
    size_t total = 0;
    for (size_t i = 0; i < comparison->part_pairs.count; i++) {
        const mwi_part_pair *part_pair = &comparison->part_pairs.items[i];
        mw_mesh *const *meshes = meshes_of(comparison, part_pair, in_full);
        if (meshes != NULL) {
            const size_t placements = mwi_part_pair_placement_count(comparison, part_pair);
            total += meshes[MWI_SOURCE]->vertex_count * placements_to_compare(placements, in_full);
        }
    }
    return total;
}

static bool sweep_clip_times(mwi_job *job, sweep *work, size_t full_count) {
    for (uint32_t i = 0; i < work->count; i++) {
        work->entries[i] = i;
    }
    if (full_count < work->count) {
        if (!run_sweep(job, work)) {
            return false;
        }
        mwi_sort_keyed(work->entries, work->entries + work->count, work->count);
        work->entries += work->count - full_count;
        work->count = full_count;
    }
    work->in_full = true;
    return run_sweep(job, work);
}

bool mwi_comparison_measure_motion(mwi_job *job, const mwi_comparison *comparison, double *error) {
    const mw_scene *source = comparison->scenes[MWI_SOURCE];
    const size_t vertices = count_vertices(comparison, true);
    *error = 0;
    if (vertices == 0 || source->clips.count == 0) {
        return true;
    }
    const size_t cost =
        source->nodes.count + count_vertices(comparison, false) / SAMPLE_VERTICES_PER_NODE;
    const size_t most = mwi_max(NODE_BUDGET / cost / source->clips.count, FEWEST_CLIP_CLIP_TIMES);
    mwi_clip_times clip_times = {0};
    uint64_t *entries = mwi_clip_times_list(job, source, most, &clip_times)
                            ? mwi_alloc(job, clip_times.count, 2 * sizeof *entries)
                            : NULL;
    sweep work = {comparison, clip_times.items, entries, .count = clip_times.count};
    if (entries != NULL &&
        sweep_clip_times(job, &work, mwi_max(VERTEX_BUDGET / vertices, FEWEST_FULL_CLIP_TIMES))) {
        for (size_t i = 0; i < MOST_TASKS; i++) {
            *error = fmax(*error, work.errors[i]);
        }
    }
    mwi_free(job->ctx, entries);
    mwi_free(job->ctx, clip_times.items);
    return mwi_ok(job);
}
