/* Quantising and reordering every mesh for one codec: grids first, then each mesh in parallel. */
#include "base/threads.h"
#include "formats/gltf/write/conform.h"
#include "optimize/geometry/grid_groups.h"

/* Of the tolerance: for the floats that viewers compute in, and for pins that overshoot. */
#define FLOAT_SHARE 0.01

enum {
    LARGE_MESH = 1 << 16
};

typedef struct shaping {
    mwi_grid_groups *all;
    const mwi_geometry_goal *goal;
} shaping;

static bool is_large(const void *data, size_t index) {
    return ((const shaping *)data)->all->items.items[index].mesh->vertex_count >= LARGE_MESH;
}

static bool group_item(mwi_job *job, void *data, size_t index) {
    const shaping *work = data;
    mwi_grid_group_item *item = &work->all->items.items[index];
    const bool rounds = work->goal->compression != MW_COMPRESS_NONE;
    return (!rounds ||
            mwi_item_round(job, item, &work->all->groups.items[item->group], work->goal)) &&
           mwi_item_arrange(job, item, work->goal);
}

static void put_meshes_back(mw_scene *scene, const mwi_grid_groups *all) {
    const mw_index *item = all->item_of.items;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            mwi_mesh_replace(&geometry->parts[k].mesh,
                             mw_mesh_retain(all->items.items[*item++].mesh));
        }
    }
}

static bool scale_integers_back(mwi_job *job, mw_scene *scene, const mwi_grid_groups *all) {
    mwi_reframing *frames = mwi_alloc(job, scene->geometries.count, sizeof *frames);
    for (size_t i = 0; frames != NULL && i < scene->geometries.count; i++) {
        const mwi_grid *grid = &all->groups.items[all->group_of[i]].grid;
        frames[i] = (mwi_reframing){grid->origin, grid->step.x, grid->integers};
    }
    const bool done = frames != NULL && mwi_gltf_reframe(job, scene, frames, true);
    mwi_free(job->ctx, frames);
    return done;
}

/* A position moves by at most half a cell's diagonal, unless it is pinned to a neighbour's. Morphs,
 * instances and the floats of a group with no grid are only known to keep within the tolerance. */
static double error_bound(const mwi_grid_groups *all, double tolerance) {
    double bound = 0;
    for (size_t i = 0; i < all->groups.count; i++) {
        const mwi_grid_group *group = &all->groups.items[i];
        if (group->grid.step.x == 0 || group->stored_weight > 0 || group->instanced) {
            return tolerance;
        }
        const double pinned = group->grid.pins.count > 0 ? group->tolerance : 0;
        bound = fmax(bound, group->stretch * fmax(pinned, mwi_length(group->grid.step) / 2));
    }
    return bound + FLOAT_SHARE * tolerance;
}

bool mwi_optimize_geometry(mwi_job *job, mw_scene *scene, const mwi_geometry_goal *goal,
                           double *error) {
    mwi_grid_groups all;
    shaping work = {&all, goal};
    if (mwi_grid_groups_find(job, scene, goal, &all) && goal->compression != MW_COMPRESS_NONE &&
        mwi_grid_groups_place(job, scene, &all) && mwi_grid_groups_lay_grids(job, &all, goal) &&
        mwi_grid_groups_close_cracks(job, &all, goal->tolerance)) {
        mwi_grid_groups_round_instances(job, scene, &all, goal->tolerance);
    }
    if (mwi_ok(job) &&
        mwi_parallel_by_size(job, "ordering", all.items.count, is_large, group_item, &work)) {
        put_meshes_back(scene, &all);
        scale_integers_back(job, scene, &all);
    }
    if (error != NULL) {
        *error = error_bound(&all, goal->tolerance);
    }
    mwi_grid_groups_free(job->ctx, &all);
    return mwi_ok(job);
}
