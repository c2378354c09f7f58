/* Merging the static meshes of each stage into one geometry, with their transforms baked in. */
#include "scene/toolkit.h"

#include "base/map.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/threads.h"
#include "scene/extensions.h"
#include "scene/pose_iterator.h"

#include <inttypes.h>

/* One instance of one part. */
typedef struct placed_part {
    mw_mesh *mesh;
    mwi_matrix matrix;
    mw_index batch;
} placed_part;

/* The parts that share a material and a merge key. */
typedef struct batch {
    mw_index material;
    size_t first;
    size_t count;
} batch;

typedef struct merger {
    mwi_job *job;
    mw_scene *scene;
    const mw_pose *pose;
    const bool *kept;
    mwi_merge_rules rules;
    mw_index *stage_of;
    bool *merged;
    MWI_LIST(placed_part) placed_parts;
    MWI_LIST(batch) batches;
    mwi_map batch_by_key;
    uint64_t corner_count;
} merger;

/* A `json` holds extras, or an extension such as that of Gaussian splats. */
bool mwi_geometry_can_merge(const mw_geometry *geometry) {
    bool plain = geometry != NULL && geometry->target_count == 0 && geometry->json == NULL;
    for (size_t i = 0; plain && i < geometry->part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        plain = part->mapping_count == 0 && part->json == NULL &&
                mwi_mesh_array(part->mesh, MW_POSITION, 0) != NULL;
    }
    return plain;
}

bool mwi_geometry_has_volume(const mw_scene *scene, const mw_geometry *geometry) {
    const char *volume = "KHR_materials_volume";
    bool found = false;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        found |= mwi_material_has_extension(mw_scene_material(scene, part->material), volume);
        for (size_t k = 0; k < part->mapping_count; k++) {
            found |= mwi_material_has_extension(
                mw_scene_material(scene, part->mappings[k].material), volume);
        }
    }
    return found;
}

/* Custom attributes are, for example, a colour or a feature ID for each instance. */
static bool has_custom_instance_attributes(const mw_node *node) {
    const size_t usual = (size_t)(mwi_node_instance_array(node, "TRANSLATION") != NULL) +
                         (mwi_node_instance_array(node, "ROTATION") != NULL) +
                         (mwi_node_instance_array(node, "SCALE") != NULL);
    return node->instance_attribute_count > usual;
}

static bool keeps_lengths(const mwi_matrix *matrix) {
    bool keeps = true;
    for (size_t axis = 0; axis < 3; axis++) {
        keeps &= fabs(mwi_length(mwi_matrix_column(matrix, axis)) - 1) <= 1e-6;
    }
    return keeps;
}

static bool can_merge(const merger *m, mw_index index) {
    const mw_node *node = &m->scene->nodes.items[index];
    const mw_geometry *geometry = mw_scene_geometry(m->scene, node->geometry);
    bool can = !m->kept[index] && (m->rules.wanted == NULL || m->rules.wanted[index]) &&
               mwi_geometry_can_merge(geometry) && !mwi_node_is_skinned(m->scene, node) &&
               !has_custom_instance_attributes(node);
    const bool volume = can && mwi_geometry_has_volume(m->scene, geometry);
    mwi_pose_iterator it = mwi_pose_iterate(m->job, m->pose, &index, 1);
    while (can && mwi_pose_next(&it)) {
        mwi_matrix inverse;
        can = mwi_matrix_invert(&it.matrix, &inverse) && (!volume || keeps_lengths(&it.matrix));
    }
    return can;
}

/* The lowest two bits tell points, lines and triangles apart, which must never be mixed. */
uint32_t mwi_mesh_merge_key(const mw_mesh *mesh, bool by_attributes) {
    const uint32_t kind =
        (uint32_t)(mesh->topology != MW_POINTS) + (mesh->topology >= MW_TRIANGLES);
    uint64_t attributes = 0;
    for (size_t i = 0; by_attributes && i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        const char *name =
            stream->attribute == MW_CUSTOM ? mesh->custom_names.items[stream->set] : NULL;
        const uint64_t set = name != NULL ? mwi_hash_bytes(name, strlen(name)) : stream->set;
        attributes += mwi_hash_mix(mwi_hash_mix(set, (uint64_t)stream->attribute << 32),
                                   stream->array->view.components);
    }
    return (uint32_t)attributes << 2 | kind;
}

static mw_index batch_of(merger *m, const mw_part *part) {
    const uint64_t kind = mwi_mesh_merge_key(part->mesh, m->rules.by_attributes);
    const uint64_t key = kind << 32 | part->material;
    const mw_index known = mwi_map_get(&m->batch_by_key, key);
    batch *added = known == MW_NONE ? MWI_PUSH(m->job, &m->batches) : NULL;
    if (added == NULL) {
        return known;
    }
    added->material = part->material;
    mwi_map_set(m->job, &m->batch_by_key, key, (mw_index)m->batches.count - 1);
    return (mw_index)m->batches.count - 1;
}

static bool add_placed_parts(merger *m, mw_index index) {
    const uint64_t limit = m->job->ctx->opts.max_elements;
    for (mwi_pose_iterator it = mwi_pose_iterate(m->job, m->pose, &index, 1); mwi_pose_next(&it);) {
        for (size_t i = 0; i < it.geometry->part_count; i++) {
            const mw_part *part = &it.geometry->parts[i];
            m->corner_count += mwi_mesh_corner_count(part->mesh) + 1;
            if (m->corner_count > limit || m->placed_parts.count >= m->job->ctx->opts.max_objects) {
                return mwi_fail(m->job, MW_ERROR_LIMIT,
                                "the merged mesh would pass the limit of %" PRIu64
                                " indices" MWI_32_BIT_NOTE,
                                limit);
            }
            const mw_index number = batch_of(m, part);
            placed_part *added = number != MW_NONE ? MWI_PUSH(m->job, &m->placed_parts) : NULL;
            if (added == NULL) {
                return false;
            }
            *added = (placed_part){mw_mesh_retain(part->mesh), it.matrix, number};
            m->batches.items[number].count++;
        }
    }
    return mwi_ok(m->job);
}

/* A part may use few of the vertices that it shares with others, or have joints and no skin. */
static bool transform_part(mwi_job *job, void *data, size_t index) {
    placed_part *placed = &((merger *)data)->placed_parts.items[index];
    if (mw_mesh_attribute_count(placed->mesh, MW_JOINTS) > 0) {
        mwi_mesh_replace(&placed->mesh, mwi_mesh_copy(job, placed->mesh));
        if (placed->mesh == NULL) {
            return false;
        }
        mwi_mesh_remove(placed->mesh, MW_JOINTS, 0);
        mwi_mesh_remove(placed->mesh, MW_WEIGHTS, 0);
    }
    return mwi_mesh_drop_unused(job, &placed->mesh) &&
           mwi_transform_meshes(job, &placed->mesh, 1, &placed->matrix);
}

static bool is_large(const void *data, size_t index) {
    return ((const merger *)data)->placed_parts.items[index].mesh->vertex_count > MWI_VERTEX_GRAIN;
}

static void merge_batches(merger *m, mw_geometry *geometry) {
    mw_mesh **sorted = mwi_alloc(m->job, m->placed_parts.count, sizeof(mw_mesh *));
    for (size_t i = 0, first = 0; i < m->batches.count; i++) {
        batch *each = &m->batches.items[i];
        each->first = first;
        first += each->count;
        each->count = 0;
    }
    for (size_t i = 0; sorted != NULL && i < m->placed_parts.count; i++) {
        batch *own = &m->batches.items[m->placed_parts.items[i].batch];
        sorted[own->first + own->count++] = m->placed_parts.items[i].mesh;
    }
    for (size_t i = 0; i < m->batches.count && mwi_ok(m->job); i++) {
        const batch *each = &m->batches.items[i];
        mw_part *part = MWI_APPEND(m->job, m->scene->arena, geometry->parts, geometry->part_count);
        if (part != NULL) {
            part->material = each->material;
            part->mesh = mwi_merge_meshes(m->job, sorted + each->first, each->count);
        }
    }
    mwi_free(m->job->ctx, sorted);
}

static void add_merged_node(merger *m, mw_index stage) {
    mw_scene *scene = m->scene;
    const mw_index node = mwi_node_add(m->job, scene);
    mw_geometry *geometry = node != MW_NONE ? MWI_PUSH(m->job, &scene->geometries) : NULL;
    if (geometry == NULL) {
        return;
    }
    geometry->name = scene->nodes.items[node].name = "merged";
    scene->nodes.items[node].geometry = (mw_index)scene->geometries.count - 1;
    if (stage == MW_NONE || mwi_stage_add_root(m->job, scene, stage, node)) {
        merge_batches(m, geometry);
    }
}

static bool is_merged_already(const merger *m, size_t node_count) {
    return m->placed_parts.count == 0 ||
           (node_count == 1 && m->placed_parts.count == m->batches.count &&
            mwi_matrix_is_identity(&m->placed_parts.items[0].matrix));
}

static bool merge_stage(merger *m, mw_index stage) {
    mwi_indices nodes = {0};
    size_t taken = 0;
    mwi_stage_list_nodes(m->job, m->scene, stage, &nodes);
    for (size_t i = 0; i < nodes.count && mwi_ok(m->job); i++) {
        const mw_index node = nodes.items[i];
        if (m->stage_of[node] == stage && can_merge(m, node) && add_placed_parts(m, node)) {
            nodes.items[taken++] = node;
        }
    }
    const bool merges =
        !is_merged_already(m, taken) &&
        mwi_parallel_by_size(m->job, "merging", m->placed_parts.count, is_large, transform_part, m);
    if (merges) {
        add_merged_node(m, stage);
    }
    for (size_t i = 0; merges && i < taken; i++) {
        m->merged[nodes.items[i]] = true;
    }
    for (; m->placed_parts.count > 0; m->placed_parts.count--) {
        mw_mesh_release(m->placed_parts.items[m->placed_parts.count - 1].mesh);
    }
    m->batches.count = 0;
    mwi_map_free(m->job->ctx, &m->batch_by_key);
    mwi_free(m->job->ctx, nodes.items);
    return merges;
}

bool mwi_scene_merge(mwi_job *job, mw_scene *scene, mwi_merge_rules rules) {
    const size_t stages = mwi_max(scene->stages.count, 1);
    mw_pose *pose = mwi_pose_create(job, scene);
    bool *kept = mwi_scene_find_kept_nodes(job, scene);
    merger m = {.job = job,
                .scene = scene,
                .pose = pose,
                .kept = kept,
                .rules = rules,
                .stage_of = mwi_scene_find_stages(job, scene),
                .merged = mwi_alloc_zeroed(job, scene->nodes.count + stages, sizeof(bool))};
    bool changed = false;
    for (mw_index stage = 0; stage < stages && mwi_ok(job); stage++) {
        changed |= merge_stage(&m, scene->stages.count > 0 ? stage : MW_NONE);
    }
    if (changed && mwi_ok(job)) {
        mwi_scene_retire(job, scene, m.merged);
    }
    void *const blocks[] = {kept, m.stage_of, m.merged, m.placed_parts.items, m.batches.items};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    mw_pose_free(pose);
    return changed;
}
