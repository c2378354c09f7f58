/* Building and changing a scene through the API. */
#include "scene/nodes.h"

#include "mesh/influences.h"
#include "mesh/operations.h"

#include <string.h>

static mw_index add_node(mwi_job *job, mw_scene *scene, mw_index parent, const char *name) {
    if (parent != MW_NONE && !mwi_scene_check_index(job, scene, MW_NODES, parent)) {
        return MW_NONE;
    }
    const char *kept_name = mwi_arena_string(job, scene->arena, name);
    const mw_index node = mwi_ok(job) ? mwi_node_add(job, scene) : MW_NONE;
    if (node == MW_NONE) {
        return MW_NONE;
    }
    scene->nodes.items[node].name = kept_name;
    if (parent != MW_NONE) {
        mwi_node_link(scene, parent, node);
    } else if (!mwi_scene_add_root(job, scene, node)) {
        scene->nodes.count--;
        return MW_NONE;
    }
    return node;
}

mw_index mw_scene_add_node(mw_scene *scene, mw_index parent, const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_index node = add_node(&job, scene, parent, name);
    mwi_job_end(&job, err);
    return node;
}

mw_status mw_scene_set_transform(mw_scene *scene, mw_index node, const mw_transform *transform,
                                 mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (!mwi_transform_is_finite(transform)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the transform for node %u is not finite", node);
    } else if (mwi_scene_check_index(&job, scene, MW_NODES, node)) {
        mw_node *record = &scene->nodes.items[node];
        record->matrix = NULL;
        record->transform = *transform;
        mwi_quat_store(record->transform.rotation,
                       mwi_quat_unit(mwi_quat_load(transform->rotation)));
    }
    return mwi_job_end(&job, err);
}

static bool add_part(mwi_job *job, mw_scene *scene, mw_node *node, mw_mesh *mesh,
                     mw_index material) {
    if (mesh->ctx != scene->ctx) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the mesh was made with another context");
    }
    const bool fresh = node->geometry == MW_NONE;
    const char *name = mwi_arena_string(job, scene->arena, mesh->name);
    if (!mwi_mesh_check_values(job, mesh) || !mwi_mesh_check_indices(job, mesh) ||
        !MWI_RESERVE(job, &scene->geometries, 1)) {
        return false;
    }
    const mw_index index = fresh ? (mw_index)scene->geometries.count : node->geometry;
    mw_geometry geometry = fresh ? (mw_geometry){.name = name, .target_count = mesh->targets.count}
                                 : scene->geometries.items[index];
    if (geometry.target_count != mesh->targets.count) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the mesh has %zu morph targets, and the others %zu", mesh->targets.count,
                        geometry.target_count);
    }
    mw_part *part = MWI_APPEND(job, scene->arena, geometry.parts, geometry.part_count);
    if (part == NULL) {
        return false;
    }
    if (mesh->exposed) {
        mw_mesh_invalidate(mesh);
        mesh->exposed = false;
    }
    *part = (mw_part){.mesh = mw_mesh_retain(mesh), .material = material};
    scene->geometries.items[index] = geometry;
    scene->geometries.count += fresh;
    node->geometry = index;
    return true;
}

mw_status mw_scene_add_mesh(mw_scene *scene, mw_index node, mw_mesh *mesh, mw_index material,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (mwi_scene_check_index(&job, scene, MW_NODES, node) &&
        (material == MW_NONE || mwi_scene_check_index(&job, scene, MW_MATERIALS, material))) {
        add_part(&job, scene, &scene->nodes.items[node], mesh, material);
    }
    return mwi_job_end(&job, err);
}

static bool limit_geometry(mwi_job *job, const mw_geometry *geometry, const mw_geometry *before,
                           unsigned count, mwi_influence_changes *changes) {
    const mwi_influence_rules rules = {count, UINT16_MAX + 1, MW_NONE};
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        const mw_mesh *mesh = before->parts[i].mesh;
        mw_mesh *limited = mwi_influence_slots(mesh) > count ? mwi_mesh_copy(job, mesh) : NULL;
        if (limited == NULL) {
            continue;
        }
        if (i > 0 && mwi_mesh_same_vertices(mesh, before->parts[i - 1].mesh)) {
            mwi_mesh_share_vertices(job, limited, geometry->parts[i - 1].mesh);
        } else {
            mwi_influences_rewrite(job, limited, &rules, changes);
        }
        mwi_mesh_replace(&geometry->parts[i].mesh, limited);
    }
    return mwi_ok(job);
}

mw_status mw_scene_limit_influences(mw_scene *scene, unsigned count, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (count == 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a vertex must keep at least one influence");
    }
    mw_scene *limited = mwi_scene_copy(&job, scene);
    mwi_influence_changes changes = {0};
    for (size_t i = 0; limited != NULL && i < scene->geometries.count; i++) {
        limit_geometry(&job, &limited->geometries.items[i], &scene->geometries.items[i], count,
                       &changes);
    }
    if (changes.shortened > 0) {
        mwi_warn(&job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %u",
                 changes.shortened, count);
    }
    return mwi_scene_commit(&job, scene, limited, err);
}

bool mwi_scene_declare(mwi_job *job, mw_scene *scene, const char *name, bool required) {
    const size_t most = 1024;
    const mwi_extension *known = mwi_scene_extension(scene, name);
    if (known != NULL) {
        scene->extensions[known - scene->extensions].required |= required;
        return true;
    }
    if (scene->extension_count == most) {
        return mwi_fail(job, MW_ERROR_LIMIT, "it uses more extensions than the limit of %zu", most);
    }
    mwi_extension *added = MWI_APPEND(job, scene->arena, scene->extensions, scene->extension_count);
    if (added != NULL) {
        *added = (mwi_extension){name, required};
    }
    return added != NULL;
}
