/* The motion error of clips. Sample vertices are compared at every clip time, and then all
 * vertices at the clip times that were worst. Only what a clip moves is posed and compared. */
#include "base/sizes.h"
#include "base/sort.h"
#include "base/threads.h"
#include "diff/measure/measure.h"
#include "scene/clip_player.h"
#include "scene/clip_times.h"

#include <float.h>

enum {
    /* Budgets for a whole scene: of vertices that are compared, and of nodes that are posed. */
    VERTEX_BUDGET = 1 << 20,
    NODE_BUDGET = 1 << 23,
    SAMPLE_VERTICES_PER_NODE = 4, /* posing a node costs as much as comparing so many */

    FEWEST_TIMES_PER_CLIP = 16,
    FEWEST_FULL_CLIP_TIMES = 4,
    SAMPLED_INSTANCES = 16,
    MOST_TASKS = 16
};

typedef struct sweep {
    const mwi_comparison *comparison;
    mw_index *first_pairs[MWI_SIDES]; /* for each node, its first part pair or MW_NONE */
    const mwi_clip_time *clip_times;
    uint64_t *entries; /* each has a clip time's number, and gets its error for a key */
    size_t count;
    size_t task_count;
    bool in_full; /* or else the sample vertices alone */
    double errors[MOST_TASKS];
} sweep;

/* One side of a task. */
typedef struct player {
    mwi_clip_player clips;
    mwi_palette palette;
    mw_index skin; /* that the palette is of, or MW_NONE */
    double *positions;
} player;

static bool deform(mwi_job *job, player *side, mw_index node, const mw_mesh *mesh) {
    const mw_scene *scene = side->clips.pose->scene;
    const mw_node *record = &scene->nodes.items[node];
    mwi_deformation deformation = {.weights = mwi_pose_active_weights(side->clips.pose, node)};
    if (mwi_node_is_skinned(scene, record)) {
        if (side->skin != record->skin) {
            mwi_palette_free(job->ctx, &side->palette);
            if (!mwi_pose_deformation(job, side->clips.pose, node, &deformation)) {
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
        const size_t placement = mwi_size_share(total - 1, i, mwi_max(count - 1, 1));
        mwi_matrix matrices[MWI_SIDES];
        for (size_t side = 0; side < MWI_SIDES; side++) {
            matrices[side] =
                mwi_pose_placement(sides[side].clips.pose, part_pair->nodes[side], placement);
        }
        const mw_mesh *mesh = meshes[MWI_SOURCE];
        *worst = fmax(*worst, rigid ? rigid_error(group, mesh, matrices, *worst)
                                    : deformed_error(sides, matrices, mesh->vertex_count));
    }
    return true;
}

/* What a task needs in order to play clips on both sides. */
typedef struct playback {
    player sides[MWI_SIDES];
    mw_index clip;
    mwi_indices moved; /* the part pairs that it moves, on either side */
} playback;

/* A node's part pairs are consecutive. */
static void list_moved(const sweep *work, playback *play, size_t side) {
    const mwi_comparison *comparison = work->comparison;
    const mwi_part_pair *pairs = comparison->part_pairs.items;
    const mwi_indices *affected = &play->sides[side].clips.affected;
    const bool *in_source = play->sides[MWI_SOURCE].clips.is_affected;
    for (size_t i = 0; i < affected->count; i++) {
        const mw_index node = affected->items[i];
        for (size_t k = work->first_pairs[side][node];
             k < comparison->part_pairs.count && pairs[k].nodes[side] == node; k++) {
            if (side == MWI_SOURCE || !in_source[pairs[k].nodes[MWI_SOURCE]]) {
                play->moved.items[play->moved.count++] = (mw_index)k;
            }
        }
    }
}

static void select_clip(const sweep *work, playback *play, mw_index clip) {
    if (clip != play->clip) {
        play->clip = clip;
        play->moved.count = 0;
        for (size_t side = 0; side < MWI_SIDES; side++) {
            mwi_clip_player_select(&play->sides[side].clips,
                                   mw_scene_clip(work->comparison->scenes[side], clip));
            list_moved(work, play, side);
        }
    }
}

static bool compare_clip_time(mwi_job *job, const sweep *work, playback *play,
                              mwi_clip_time clip_time, double *worst) {
    select_clip(work, play, clip_time.clip);
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mwi_clip_player_seek(&play->sides[side].clips, clip_time.time);
        play->sides[side].skin = MW_NONE;
    }
    for (size_t i = 0; i < play->moved.count; i++) {
        const mwi_part_pair *part_pair = &work->comparison->part_pairs.items[play->moved.items[i]];
        if (!compare_part_pair(job, work, play->sides, part_pair, worst)) {
            return false;
        }
    }
    return true;
}

static bool start_playback(mwi_job *job, const sweep *work, playback *play) {
    const mwi_comparison *comparison = work->comparison;
    size_t most = 0;
    for (size_t i = 0; i < comparison->part_pairs.count; i++) {
        mw_mesh *const *meshes =
            meshes_of(comparison, &comparison->part_pairs.items[i], work->in_full);
        if (meshes != NULL && meshes[MWI_DECODED] != NULL) {
            most = mwi_max(most, meshes[MWI_DECODED]->vertex_count);
        }
    }
    *play = (playback){.clip = MW_NONE};
    for (size_t side = 0; side < MWI_SIDES && mwi_ok(job); side++) {
        play->sides[side].positions = mwi_alloc(job, most, 3 * sizeof(double));
        mwi_clip_player_create(job, comparison->scenes[side], &play->sides[side].clips);
    }
    return mwi_ok(job) && MWI_RESERVE(job, &play->moved, comparison->part_pairs.count);
}

static void free_playback(const mw_context *ctx, playback *play) {
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mwi_clip_player_free(ctx, &play->sides[side].clips);
        mwi_palette_free(ctx, &play->sides[side].palette);
        mwi_free(ctx, play->sides[side].positions);
    }
    mwi_free(ctx, play->moved.items);
}

static bool sweep_task(mwi_job *job, void *data, size_t task) {
    sweep *work = data;
    playback play;
    bool going = start_playback(job, work, &play);
    const size_t end = mwi_size_share(work->count, task + 1, work->task_count);
    for (size_t i = mwi_size_share(work->count, task, work->task_count); going && i < end; i++) {
        const uint32_t clip_time = (uint32_t)work->entries[i];
        double error = 0;
        going = compare_clip_time(job, work, &play, work->clip_times[clip_time], &error);
        work->entries[i] = mwi_keyed(mwi_float_key((float)fmin(error, (double)FLT_MAX)), clip_time);
        work->errors[task] = fmax(work->errors[task], error);
    }
    free_playback(job->ctx, &play);
    return going;
}

static bool run_sweep(mwi_job *job, sweep *work) {
    /* A task that compares all vertices has large arrays of its own to fill. */
    work->task_count = mwi_min(work->in_full ? (work->count + 3) / 4 : work->count, MOST_TASKS);
    return mwi_parallel_tasks(job, NULL, work->task_count, sweep_task, work);
}

/* The vertices that one time of the selected clip compares. */
static size_t count_vertices(const mwi_comparison *comparison, const playback *play, bool in_full) {
    size_t total = 0;
    for (size_t i = 0; i < play->moved.count; i++) {
        const mwi_part_pair *part_pair = &comparison->part_pairs.items[play->moved.items[i]];
        mw_mesh *const *meshes = meshes_of(comparison, part_pair, in_full);
        if (meshes != NULL) {
            const size_t placements = mwi_part_pair_placement_count(comparison, part_pair);
            const size_t compared = placements_to_compare(placements, in_full);
            total =
                mwi_size_sum(total, mwi_size_product(meshes[MWI_SOURCE]->vertex_count, compared));
        }
    }
    return total;
}

typedef struct costs {
    size_t sampled;       /* in nodes, of one time in every clip */
    size_t most_vertices; /* that any clip moves */
} costs;

static costs find_costs(mwi_job *job, const sweep *work) {
    const mwi_comparison *comparison = work->comparison;
    costs found = {0};
    playback play;
    const bool started = start_playback(job, work, &play);
    for (mw_index i = 0; started && i < comparison->scenes[MWI_SOURCE]->clips.count; i++) {
        select_clip(work, &play, i);
        found.sampled += 1 + play.sides[MWI_SOURCE].clips.affected.count +
                         count_vertices(comparison, &play, false) / SAMPLE_VERTICES_PER_NODE;
        found.most_vertices = mwi_max(found.most_vertices, count_vertices(comparison, &play, true));
    }
    free_playback(job->ctx, &play);
    return found;
}

static mw_index *find_first_pairs(mwi_job *job, const mwi_comparison *comparison, size_t side) {
    const size_t count = comparison->scenes[side]->nodes.count;
    mw_index *first = mwi_alloc(job, count, sizeof *first);
    if (first == NULL) {
        return NULL;
    }
    memset(first, 0xff, count * sizeof *first);
    for (size_t i = comparison->part_pairs.count; i-- > 0;) {
        const mw_index node = comparison->part_pairs.items[i].nodes[side];
        if (node != MW_NONE) {
            first[node] = (mw_index)i;
        }
    }
    return first;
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

static void sweep_clips(mwi_job *job, sweep *work) {
    const costs cost = find_costs(job, work);
    if (cost.most_vertices == 0) {
        return;
    }
    const size_t most = mwi_max(NODE_BUDGET / cost.sampled, FEWEST_TIMES_PER_CLIP);
    mwi_clip_times times = {0};
    uint64_t *entries = mwi_clip_times_list(job, work->comparison->scenes[MWI_SOURCE], most, &times)
                            ? mwi_alloc(job, times.count, 2 * sizeof *entries)
                            : NULL;
    if (entries != NULL) {
        work->clip_times = times.items;
        work->entries = entries;
        work->count = times.count;
        sweep_clip_times(job, work,
                         mwi_max(VERTEX_BUDGET / cost.most_vertices, FEWEST_FULL_CLIP_TIMES));
    }
    mwi_free(job->ctx, entries);
    mwi_free(job->ctx, times.items);
}

bool mwi_comparison_measure_motion(mwi_job *job, const mwi_comparison *comparison, double *error) {
    *error = 0;
    if (comparison->scenes[MWI_SOURCE]->clips.count == 0) {
        return true;
    }
    sweep work = {.comparison = comparison};
    for (size_t side = 0; side < MWI_SIDES; side++) {
        work.first_pairs[side] = find_first_pairs(job, comparison, side);
    }
    if (mwi_ok(job)) {
        sweep_clips(job, &work);
    }
    for (size_t i = 0; i < MOST_TASKS; i++) {
        *error = fmax(*error, work.errors[i]);
    }
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mwi_free(job->ctx, work.first_pairs[side]);
    }
    return mwi_ok(job);
}
