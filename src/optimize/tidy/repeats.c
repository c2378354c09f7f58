#include "optimize/tidy/repeats.h"

#include "optimize/tidy/tidy.h"
#include "scene/toolkit.h"

/* Rough sizes in a quantised file, in bytes. */
enum {
    NUMBER_BYTES = 2,
    INSTANCE_BYTES = 28,
    NODE_BYTES = 100,
    GROUP_BYTES = 400, /* a node's JSON, with the accessors of its instances */
    PART_BYTES = 500   /* a primitive's JSON, with its accessors */
};

#define MOST_SHEAR 2e-6 /* what a matrix of floats leaves */

static bool can_take_part(const mw_scene *scene, const mw_node *node) {
    const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
    return geometry != NULL && node->skin == MW_NONE && node->instance_count == 0 &&
           geometry->target_count == 0 && !mwi_geometry_has_volume(scene, geometry);
}

/* three.js ignores the instances of lines and points. */
static mwi_repeat_kind kind_of(const mw_geometry *geometry, const mwi_matrix *world) {
    const mw_transform nearest = mwi_matrix_decompose(world);
    mwi_matrix inverse;
    bool regular =
        mwi_matrix_invert(world, &inverse) && mwi_matrix_shear(world, &nearest) <= MOST_SHEAR;
    for (size_t i = 0; i < geometry->part_count; i++) {
        regular &= geometry->parts[i].mesh->topology >= MW_TRIANGLES;
    }
    if (!regular) {
        return MWI_REPEAT_IRREGULAR;
    }
    return mwi_matrix_determinant(world) < 0 ? MWI_REPEAT_MIRRORED : MWI_REPEAT_PLAIN;
}

/* Puts the node first in its group. */
static void add_node(mwi_job *job, mwi_repeats *repeats, mwi_map *numbers, mw_index node,
                     mw_index stage) {
    const mw_scene *scene = repeats->pose->scene;
    const mw_index geometry = scene->nodes.items[node].geometry;
    const mwi_repeat_kind kind =
        kind_of(&scene->geometries.items[geometry], &repeats->pose->nodes[node].world);
    const uint64_t key = (uint64_t)stage * scene->geometries.count + geometry;
    const mw_index number = mwi_map_get(&numbers[kind], key);
    mwi_repeat *group =
        number != MW_NONE ? &repeats->groups.items[number] : MWI_PUSH(job, &repeats->groups);
    if (group == NULL) {
        return;
    }
    if (number == MW_NONE) {
        *group = (mwi_repeat){stage, geometry, kind, .first_node = MW_NONE};
        mwi_map_set(job, &numbers[kind], key, (mw_index)repeats->groups.count - 1);
    }
    repeats->next_node[node] = group->first_node;
    group->first_node = node;
    group->count++;
}

static bool find_groups(mwi_job *job, const mw_scene *scene, mwi_repeats *repeats) {
    bool *kept = mwi_scene_find_kept_nodes(job, scene);
    mw_index *stages = mwi_scene_find_stages(job, scene);
    mwi_map numbers[MWI_REPEAT_IRREGULAR + 1] = {0};
    for (mw_index i = (mw_index)scene->nodes.count; i-- > 0 && mwi_ok(job);) {
        if (!kept[i] && stages[i] < scene->stages.count &&
            can_take_part(scene, &scene->nodes.items[i])) {
            add_node(job, repeats, numbers, i, stages[i]);
        }
    }
    for (size_t i = 0; i < MWI_COUNT(numbers); i++) {
        mwi_map_free(job->ctx, &numbers[i]);
    }
    mwi_free(job->ctx, kept);
    mwi_free(job->ctx, stages);
    return mwi_ok(job);
}

static double mesh_bytes(const mw_mesh *mesh) {
    const size_t corners = mwi_mesh_corner_count(mesh);
    size_t numbers = corners;
    for (size_t i = 0; i < mesh->streams.count; i++) {
        numbers +=
            mwi_min(mesh->vertex_count, corners) * mesh->streams.items[i].array->view.components;
    }
    return (double)numbers * NUMBER_BYTES;
}

/* A mesh that stays as it is costs each of its placements an equal share. */
static bool merging_is_smaller(const mw_geometry *geometry, const mwi_repeat *group,
                               const mwi_mesh_table *table, const size_t *placements) {
    const double count = (double)group->count;
    const bool instanced = group->kind != MWI_REPEAT_IRREGULAR && group->count > 1;
    double apart = instanced ? GROUP_BYTES + count * INSTANCE_BYTES : count * NODE_BYTES;
    double merged = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        const double copies = count * mesh_bytes(part->mesh);
        apart += PART_BYTES + copies / (double)placements[mwi_mesh_table_find(table, part)];
        merged += copies;
    }
    return merged <= apart && mwi_geometry_can_merge(geometry);
}

bool mwi_repeats_find(mwi_job *job, const mw_scene *scene, mwi_repeats *repeats) {
    *repeats = (mwi_repeats){.next_node = mwi_alloc(job, scene->nodes.count, sizeof(mw_index)),
                             .pose = mwi_pose_create(job, scene)};
    mwi_mesh_table table;
    size_t *placements = mwi_mesh_table_take(job, scene, &table) && find_groups(job, scene, repeats)
                             ? mwi_alloc_zeroed(job, table.meshes.count, sizeof *placements)
                             : NULL;
    for (size_t i = 0; placements != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
        for (size_t k = 0; geometry != NULL && k < geometry->part_count; k++) {
            placements[mwi_mesh_table_find(&table, &geometry->parts[k])] +=
                mwi_max(node->instance_count, 1);
        }
    }
    for (size_t i = 0; placements != NULL && i < repeats->groups.count; i++) {
        mwi_repeat *group = &repeats->groups.items[i];
        group->merges = merging_is_smaller(&scene->geometries.items[group->geometry], group, &table,
                                           placements);
    }
    mwi_free(job->ctx, placements);
    mwi_mesh_table_free(job->ctx, &table);
    return mwi_ok(job);
}

void mwi_repeats_free(const mw_context *ctx, mwi_repeats *repeats) {
    mwi_free(ctx, repeats->groups.items);
    mwi_free(ctx, repeats->next_node);
    mw_pose_free(repeats->pose);
}
