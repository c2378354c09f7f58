/* Error limits for each geometry and node, from connected components and the gaps between surfaces.
 */
#include "optimize/limits.h"

#include "base/threads.h"
#include "mesh/influence_block.h"
#include "optimize/geometry/layers.h"
#include "optimize/motion/rig.h"
#include "scene/clip_player.h"

/* Of an animated piece's limit, the stored pose takes at most this, and clips take the rest. */
#define STORED_SHARE 0.3

typedef struct limiting {
    mwi_grid_groups *all;
    mwi_connected_pieces *pieces; /* for each group */
    double tolerance;
} limiting;

static bool find_pieces(mwi_job *job, void *data, size_t index) {
    const limiting *work = data;
    return mwi_connected_pieces_find(job, &work->all->groups.items[index], work->tolerance,
                                     &work->pieces[index]);
}

static void note_movers(const mwi_rig *rig, const mw_index *movers, const limiting *work) {
    const mw_node *nodes = rig->scene->nodes.items;
    for (mw_index i = 0; i < rig->scene->nodes.count; i++) {
        if (nodes[i].geometry != MW_NONE) {
            work->pieces[work->all->group_of[nodes[i].geometry]].mover = movers[i];
        }
    }
    for (mw_index i = 0; i < rig->scene->nodes.count; i++) {
        if (nodes[i].geometry != MW_NONE) {
            mwi_connected_pieces *pieces = &work->pieces[work->all->group_of[nodes[i].geometry]];
            pieces->animated |= rig->nodes[i].morphs || mwi_rig_shown_moves(rig, i);
            pieces->skinned |= mwi_node_is_skinned(rig->scene, &nodes[i]);
            pieces->has_movers |= pieces->mover != movers[i];
        }
    }
}

static bool note_motion(mwi_job *job, mw_scene *scene, const limiting *work) {
    mwi_rig rig;
    mw_index *movers =
        mwi_rig_create(job, scene, NULL, &rig) ? mwi_scene_find_movers(job, scene) : NULL;
    if (movers != NULL) {
        note_movers(&rig, movers, work);
    }
    mwi_free(job->ctx, movers);
    mwi_rig_free(&rig);
    return mwi_ok(job);
}

/* Each joint answers only for the pieces that it moves. */
static void limit_joints(const mw_skin *skin, const mwi_connected_pieces *pieces, size_t index,
                         uint32_t set, double *nodes) {
    const mw_mesh *mesh = pieces->surface.meshes[index];
    const uint32_t *piece_of = pieces->piece_of + pieces->surface.first_vertices[index];
    const size_t total = mwi_mesh_array(mesh, MW_POSITION, 0) != NULL ? mesh->vertex_count : 0;
    for (size_t first = 0; first < total; first += MWI_BLOCK) {
        mwi_influence_block block;
        mwi_influence_block_read(mesh, set, first, &block);
        for (size_t i = 0; i < 4 * block.count; i++) {
            if (block.weights[i] != 0 && block.joints[i] < skin->joint_count) {
                const double limit = pieces->items[piece_of[first + i / 4]].limit;
                double *joint = &nodes[skin->joints[block.joints[i]]];
                if (limit < *joint) {
                    *joint = limit;
                }
            }
        }
    }
}

static void limit_nodes(mwi_job *job, const mw_scene *scene, const limiting *work, double *nodes) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        nodes[i] = HUGE_VAL;
    }
    for (size_t i = 0; i < scene->nodes.count && mwi_ok(job); i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->geometry == MW_NONE) {
            continue;
        }
        const mwi_connected_pieces *pieces = &work->pieces[work->all->group_of[node->geometry]];
        if (!mwi_node_is_skinned(scene, node)) {
            nodes[i] = fmin(nodes[i], fmin(pieces->limit.world, pieces->moving_gap));
            continue;
        }
        for (size_t k = 0; k < pieces->surface.mesh_count; k++) {
            for (uint32_t set = 0;
                 set < mw_mesh_attribute_count(pieces->surface.meshes[k], MW_JOINTS); set++) {
                limit_joints(&scene->skins.items[node->skin], pieces, k, set, nodes);
            }
        }
    }
    const double morphs = mwi_scene_target_count(scene) > 0 ? MWI_LIMIT_MORPH_SHARE : 0;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        nodes[i] -= fmin(work->tolerance, STORED_SHARE * nodes[i]);
        nodes[i] *= 1 - MWI_LIMIT_TRANSFORM_SHARE - morphs;
    }
}

static void limit_geometries(const mw_scene *scene, const limiting *work, mwi_limits *limits) {
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mwi_connected_pieces *pieces = &work->pieces[work->all->group_of[i]];
        const double share = pieces->animated ? STORED_SHARE : 1;
        const mwi_limit group = {share * pieces->limit.local, share * pieces->limit.world};
        limits->geometries[i] = mwi_limit_least(group, pieces->gap);
    }
}

bool mwi_limits_find(mwi_job *job, mw_scene *scene, double tolerance, mwi_limits *limits) {
    *limits = (mwi_limits){mwi_alloc(job, scene->geometries.count, sizeof(mwi_limit)),
                           mwi_alloc(job, scene->nodes.count, sizeof(double))};
    const mwi_geometry_goal unrounded = {.compression = MW_COMPRESS_NONE};
    mwi_grid_groups all;
    limiting work = {&all, NULL, tolerance};
    if (mwi_grid_groups_find(job, scene, &unrounded, &all) &&
        mwi_grid_groups_place(job, scene, &all)) {
        work.pieces = mwi_alloc_zeroed(job, all.groups.count, sizeof *work.pieces);
    }
    if (work.pieces != NULL &&
        mwi_parallel_by_size(job, "finding pieces", all.groups.count, mwi_grid_group_is_large,
                             find_pieces, &work) &&
        note_motion(job, scene, &work) && mwi_find_gaps(job, &all, work.pieces, tolerance)) {
        limit_geometries(scene, &work, limits);
        limit_nodes(job, scene, &work, limits->nodes);
    }
    for (size_t i = 0; work.pieces != NULL && i < all.groups.count; i++) {
        mwi_connected_pieces_free(job->ctx, &work.pieces[i]);
    }
    mwi_free(job->ctx, work.pieces);
    mwi_grid_groups_free(job->ctx, &all);
    return mwi_ok(job);
}

void mwi_limits_free(const mw_context *ctx, mwi_limits *limits) {
    mwi_free(ctx, limits->geometries);
    mwi_free(ctx, limits->nodes);
}
