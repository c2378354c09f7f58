/* The geometry of nodes: meshes, their instances and their morph targets. */
#include "mesh/operations.h"
#include "scene/build/build.h"

static bool check_mesh(mwi_job *job, const mw_scene *scene, const mw_node *node,
                       const mw_mesh *mesh) {
    if (mesh->ctx != scene->ctx) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the mesh was made with another context");
    }
    if (!mwi_mesh_check_values(job, mesh) || !mwi_mesh_check_indices(job, mesh)) {
        return false;
    }
    if (node->geometry == MW_NONE) {
        return mwi_build_check_joints(job, scene, mesh, node->skin);
    }
    const size_t target_count = mwi_node_target_count(scene, node);
    if (target_count != mesh->targets.count) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the mesh has %zu morph targets, and the others %zu", mesh->targets.count,
                        target_count);
    }
    const bool jointed = mwi_mesh_array(mesh, MW_JOINTS, 0) != NULL;
    for (size_t i = 0; jointed && i < scene->nodes.count && mwi_ok(job); i++) {
        if (scene->nodes.items[i].geometry == node->geometry) {
            mwi_build_check_joints(job, scene, mesh, scene->nodes.items[i].skin);
        }
    }
    return mwi_ok(job);
}

static void add_part(mwi_job *job, mw_scene *scene, mw_node *node, mw_mesh *mesh,
                     mw_index material) {
    const bool fresh = node->geometry == MW_NONE;
    mw_geometry geometry =
        fresh ? (mw_geometry){.name = mwi_arena_string(job, scene->arena, mesh->name),
                              .target_count = mesh->targets.count}
              : scene->geometries.items[node->geometry];
    mw_part *part = MWI_APPEND(job, scene->arena, geometry.parts, geometry.part_count);
    if (fresh) {
        node->geometry = MWI_BUILD_ADD(job, &scene->geometries, geometry);
    }
    if (part == NULL || !mwi_ok(job)) {
        return;
    }
    if (mesh->exposed) {
        mw_mesh_invalidate(mesh);
        mesh->exposed = false;
    }
    *part = (mw_part){.mesh = mw_mesh_retain(mesh), .material = material};
    scene->geometries.items[node->geometry] = geometry;
}

mw_status mw_scene_add_mesh(mw_scene *scene, mw_index node, mw_mesh *mesh, mw_index material,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record != NULL && mwi_build_check_link(&job, scene, MW_MATERIALS, material) &&
        check_mesh(&job, scene, record, mesh)) {
        add_part(&job, scene, record, mesh, material);
    }
    return mwi_job_end(&job, err);
}

mw_status mw_scene_set_geometry(mw_scene *scene, mw_index node, mw_index geometry, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record != NULL && record->geometry != MW_NONE) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "node %u has a geometry already", node);
    }
    if (record != NULL && mwi_build_geometry(&job, scene, geometry) != NULL &&
        mwi_build_check_skinned(&job, scene, geometry, record->skin)) {
        record->geometry = geometry;
    }
    return mwi_job_end(&job, err);
}

static bool check_instances(mwi_job *job, const mw_node *node, const mw_transform *transforms,
                            size_t count) {
    if (count > 0 && (node->geometry == MW_NONE || node->skin != MW_NONE)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "instances need a node with a geometry and no skin");
    }
    const mw_view all = mw_view_make(transforms, MW_F64, 1, count);
    for (size_t i = 0; mwi_view_check(job, &all, "instances") && i < count; i++) {
        if (!mwi_transform_is_finite(&transforms[i])) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "instance %zu is not finite", i);
        }
    }
    return mwi_ok(job);
}

static void add_instance_attribute(mwi_job *job, mw_scene *scene, mw_node *node, const char *name,
                                   const double *first, uint32_t components) {
    mw_view view = mw_view_make(first, MW_F64, components, node->instance_count);
    view.stride = sizeof(mw_transform);
    mw_instance_attribute *attribute =
        MWI_APPEND(job, scene->arena, node->instance_attributes, node->instance_attribute_count);
    if (attribute != NULL) {
        *attribute = (mw_instance_attribute){name, mwi_array_copy(job, &view)};
    }
}

/* A temporary node that holds only the instances. */
static mw_node hold_instances(mwi_job *job, mw_scene *scene, const mw_transform *transforms,
                              size_t count) {
    mw_node holder = {.instance_count = count};
    if (count > 0) {
        add_instance_attribute(job, scene, &holder, "TRANSLATION", transforms->translation, 3);
        add_instance_attribute(job, scene, &holder, "ROTATION", transforms->rotation, 4);
        add_instance_attribute(job, scene, &holder, "SCALE", transforms->scale, 3);
    }
    if (count > 0 && mwi_ok(job)) {
        mwi_quats_make_unit(mwi_array_data(mwi_node_instance_array(&holder, "ROTATION")), count, 4);
    }
    return holder;
}

mw_status mw_scene_set_instances(mw_scene *scene, mw_index node, const mw_transform *transforms,
                                 size_t count, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record == NULL || !check_instances(&job, record, transforms, count)) {
        return mwi_job_end(&job, err);
    }
    mw_node holder = hold_instances(&job, scene, transforms, count);
    if (mwi_ok(&job)) {
        holder.geometry = record->geometry;
        holder.weights = record->weights;
        mwi_node_clear_instances(record);
        mwi_node_move_geometry(&holder, record);
    }
    mwi_node_clear_instances(&holder);
    return mwi_job_end(&job, err);
}

mw_status mw_scene_set_target_name(mw_scene *scene, mw_index geometry, size_t target,
                                   const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_geometry *record = mwi_build_geometry(&job, scene, geometry);
    if (record != NULL && target >= record->target_count) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no morph target %zu, of %zu in all",
                      target, record->target_count);
    }
    const char *kept = mwi_build_name(&job, scene, name != NULL ? name : "");
    if (record == NULL || kept == NULL) {
        return mwi_job_end(&job, err);
    }

    /* Copies of the scene share the list, so it is replaced. */
    const char **names = mwi_arena_alloc(&job, scene->arena, record->target_count, sizeof *names);
    if (names != NULL) {
        for (size_t i = 0; i < record->target_count; i++) {
            names[i] = record->target_names != NULL ? record->target_names[i] : "";
        }
        names[target] = kept;
        record->target_names = names;
    }
    return mwi_job_end(&job, err);
}

mw_status mw_scene_set_morph_weights(mw_scene *scene, mw_index node, const double *weights,
                                     size_t count, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record == NULL) {
        return mwi_job_end(&job, err);
    }
    const size_t target_count = mwi_node_target_count(scene, record);
    if (count == 0) {
        record->weights = NULL;
    } else if (count != target_count) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there are %zu weights for %zu morph targets", count,
                      target_count);
    } else if (mwi_check_ranges(&job, "a weight", weights, count, -DBL_MAX, DBL_MAX)) {
        const double *copy = mwi_arena_copy(&job, scene->arena, weights, count, sizeof *weights);
        record->weights = copy != NULL ? copy : record->weights;
    }
    return mwi_job_end(&job, err);
}
