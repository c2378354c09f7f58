/* Weights from meshes, whether stored or computed, and back into meshes and scenes. */
#include "rig/weights.h"

#include "mesh/operations.h"
#include "rig/automatic.h"
#include "scene/scene.h"

static mw_weights *read_source(mwi_job *job, const mwi_influence_source *source,
                               size_t vertex_count) {
    mw_weights *weights = mwi_weights_create(job, vertex_count);
    mwi_influence *list = mwi_alloc(job, source->slots, sizeof *list);
    for (size_t vertex = 0; weights != NULL && list != NULL && vertex < vertex_count; vertex++) {
        const size_t given = source->read(source->data, vertex, list);
        for (size_t i = 0; i < given; i++) {
            if (list[i].weight < 0) {
                mwi_warn(job, "weights-mended", "vertex %zu has a weight below 0, which is dropped",
                         vertex);
            }
        }
        const mwi_row row = {list, mwi_row_rescale(list, given, SIZE_MAX)};
        if (!mwi_weights_reserve(job, weights, vertex, row.count)) {
            break;
        }
        mwi_weights_store(weights, vertex, row);
    }
    mwi_free(job->ctx, list);
    return weights;
}

mw_weights *mw_weights_from_mesh(const mw_mesh *mesh, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mwi_influence_source source = mwi_influences_of(mesh);
    mw_weights *weights =
        mwi_mesh_check_values(&job, mesh) ? read_source(&job, &source, mesh->vertex_count) : NULL;
    return mwi_weights_finish(&job, weights, err);
}

static size_t read_from_table(const void *data, size_t vertex, mwi_influence *out) {
    const mwi_weight_table *table = data;
    memcpy(out, mwi_table_row(table, vertex), table->slots * sizeof *out);
    return table->slots;
}

static mw_weights *compute(mwi_job *job, const mw_mesh *mesh, const mw_skeleton *skeleton,
                           const mw_weight_opts *opts, mw_weight_result *result) {
    mw_mesh *only_read = (mw_mesh *)mesh;
    mwi_surface surface;
    mwi_weight_table table = {0};
    mw_weights *weights = NULL;
    if (mwi_surface_create(job, &only_read, 1, &surface) &&
        mwi_compute_weights(job, &surface, skeleton, opts, &table, result)) {
        const mwi_influence_source source = {read_from_table, &table, table.slots};
        weights = read_source(job, &source, table.vertex_count);
    }
    mwi_free(job->ctx, table.entries);
    mwi_surface_free(job->ctx, &surface);
    return weights;
}

mw_weights *mw_weights_compute(const mw_mesh *mesh, const mw_skeleton *skeleton,
                               const mw_weight_opts *opts, mw_weight_result *result,
                               mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mw_weight_opts chosen = mwi_weight_opts_read(&job, opts);
    if (mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the mesh has no positions");
    }
    mw_weight_result counts = {0};
    mw_weights *weights = NULL;
    if (mwi_mesh_check_values(&job, mesh) && mwi_mesh_check_indices(&job, mesh)) {
        weights = compute(&job, mesh, skeleton, &chosen, &counts);
    }
    weights = mwi_weights_finish(&job, weights, err);
    if (weights != NULL && result != NULL) {
        *result = counts;
    }
    return weights;
}

static size_t read_row(const void *weights, size_t vertex, mwi_influence *out) {
    const mwi_row row = mwi_weights_row(weights, vertex);
    memcpy(out, row.items, row.count * sizeof *out);
    return row.count;
}

/* A copy of the mesh that has these weights. Release it even on failure. */
static mw_mesh *with_weights(mwi_job *job, const mw_mesh *mesh, const mw_weights *weights,
                             size_t joint_count) {
    if (!mwi_weights_check_mesh(job, weights, mesh)) {
        return NULL;
    }
    const mwi_influence_rules rules = {SIZE_MAX, (uint32_t)mwi_min(joint_count, UINT16_MAX + 1),
                                       MW_NONE};
    mwi_influence_source source = {read_row, weights, 1};
    for (size_t vertex = 0; vertex < weights->vertex_count; vertex++) {
        const mwi_row row = mwi_weights_row(weights, vertex);
        if (row.count > 0 && row.items[row.count - 1].joint >= rules.joint_count) {
            mwi_set_error(job, MW_ERROR_ARGUMENT,
                          "vertex %zu has weight on bone %u, but joints must be below %u", vertex,
                          row.items[row.count - 1].joint, rules.joint_count);
            return NULL;
        }
        source.slots = mwi_max(source.slots, row.count);
    }
    mw_mesh *copy = mwi_mesh_copy(job, mesh);
    mwi_influence_changes changes = {0};
    if (copy != NULL) {
        mwi_influences_write(job, copy, &source, &rules, &changes);
    }
    return copy;
}

bool mwi_weights_check_mesh(mwi_job *job, const mw_weights *weights, const mw_mesh *mesh) {
    return weights->vertex_count == mesh->vertex_count ||
           mwi_fail(job, MW_ERROR_ARGUMENT,
                    "the weights are for %zu vertices, and the mesh has %zu", weights->vertex_count,
                    mesh->vertex_count);
}

mw_status mw_mesh_set_weights(mw_mesh *mesh, const mw_weights *weights, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    mw_mesh *edited =
        mwi_mesh_check_unshared(&job, mesh) ? with_weights(&job, mesh, weights, SIZE_MAX) : NULL;
    return mwi_mesh_commit(&job, mesh, edited, NULL, err);
}

static mw_part *find_skinned_part(mwi_job *job, mw_scene *scene, mw_index index, size_t part) {
    if (!mwi_scene_check_index(job, scene, MW_NODES, index)) {
        return NULL;
    }
    const mw_node *node = &scene->nodes.items[index];
    if (node->geometry == MW_NONE || node->skin == MW_NONE) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "node %u has no skinned geometry", index);
        return NULL;
    }
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    if (part >= geometry->part_count) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no part %zu: node %u has %zu", part, index,
                      geometry->part_count);
        return NULL;
    }
    return &geometry->parts[part];
}

/* Nodes may show one geometry with different skins, and its joints must suit them all. */
static size_t fewest_joints(const mw_scene *scene, mw_index geometry) {
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->geometry == geometry && node->skin != MW_NONE) {
            fewest = mwi_min(fewest, scene->skins.items[node->skin].joint_count);
        }
    }
    return fewest;
}

mw_status mw_scene_set_weights(mw_scene *scene, mw_index node, size_t part,
                               const mw_weights *weights, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_part *found = find_skinned_part(&job, scene, node, part);
    if (found != NULL) {
        const size_t joint_count = fewest_joints(scene, scene->nodes.items[node].geometry);
        mw_mesh *edited = with_weights(&job, found->mesh, weights, joint_count);
        if (mwi_ok(&job)) {
            mwi_mesh_replace(&found->mesh, mw_mesh_retain(edited));
        }
        mw_mesh_release(edited);
    }
    return mwi_job_end(&job, err);
}
