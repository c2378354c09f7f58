/* Morph weights, skinning matrices and instance matrices of a posed node, and its deformed
 * vertices. */
#include "scene/pose.h"

const double *mwi_pose_active_weights(const mw_pose *pose, mw_index node) {
    const double *weights = pose->nodes[node].weights;
    const size_t count = mwi_node_target_count(pose->scene, &pose->scene->nodes.items[node]);
    for (size_t i = 0; i < count; i++) {
        if (weights[i] != 0) {
            return weights;
        }
    }
    return NULL;
}

bool mwi_node_is_skinned(const mw_scene *scene, const mw_node *node) {
    if (node->skin == MW_NONE || node->geometry == MW_NONE) {
        return false;
    }
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    for (size_t i = 0; i < geometry->part_count; i++) {
        if (mwi_mesh_array(geometry->parts[i].mesh, MW_JOINTS, 0) != NULL) {
            return true;
        }
    }
    return false;
}

mwi_matrix mwi_skin_inverse_bind(const mw_context *ctx, const mw_skin *skin, size_t joint) {
    mwi_matrix inverse_bind = mwi_matrix_identity();
    if (skin->inverse_binds != NULL) {
        mwi_view_read(ctx, &skin->inverse_binds->view, joint, 1, inverse_bind.m);
    }
    return inverse_bind;
}

mwi_matrix mwi_pose_joint_matrix(const mw_pose *pose, const mw_skin *skin, size_t joint) {
    const mwi_matrix inverse_bind = mwi_skin_inverse_bind(pose->scene->ctx, skin, joint);
    return mwi_matrix_multiply(&pose->nodes[skin->joints[joint]].world, &inverse_bind);
}

/* Where the joint was bound, in the mesh's frame. */
static mwi_vec3 bound_position(const mw_context *ctx, const mw_skin *skin, size_t joint) {
    const mwi_matrix inverse_bind = mwi_skin_inverse_bind(ctx, skin, joint);
    mwi_matrix bind;
    return mwi_matrix_invert(&inverse_bind, &bind) ? mwi_matrix_column(&bind, 3)
                                                   : (mwi_vec3){0, 0, 0};
}

static bool add_dual_joints(mwi_job *job, const mw_pose *pose, const mw_skin *skin,
                            const mwi_matrix *joints, mwi_palette *palette) {
    palette->takes_shares = pose->skinning == MW_SKINNING_AS_MARKED;
    if ((palette->takes_shares ? skin->skinning : pose->skinning) != MW_SKINNING_DUAL_QUATERNION) {
        return true;
    }
    palette->dual_joints = mwi_alloc(job, skin->joint_count, sizeof *palette->dual_joints);
    if (palette->dual_joints == NULL) {
        mwi_palette_free(job->ctx, palette);
        return false;
    }
    mwi_dual_joints_split(palette->dual_joints, joints, skin->joint_count);
    for (size_t i = 0; i < skin->joint_count; i++) {
        palette->dual_joints[i].pivot = bound_position(job->ctx, skin, i);
    }
    return true;
}

static bool make_palette(mwi_job *job, const mw_pose *pose, const mw_skin *skin,
                         mwi_palette *palette) {
    mwi_matrix *joints = mwi_alloc(job, skin->joint_count, sizeof *joints);
    if (joints == NULL) {
        return false;
    }
    for (size_t i = 0; i < skin->joint_count; i++) {
        joints[i] = mwi_pose_joint_matrix(pose, skin, i);
    }
    const bool made = mwi_palette_create(job, palette, joints, skin->joint_count) &&
                      add_dual_joints(job, pose, skin, joints, palette);
    mwi_free(job->ctx, joints);
    return made;
}

bool mwi_pose_deformation(mwi_job *job, const mw_pose *pose, mw_index node, mwi_deformation *out) {
    const mw_scene *scene = pose->scene;
    const mw_node *record = &scene->nodes.items[node];
    *out = (mwi_deformation){.weights = mwi_pose_active_weights(pose, node)};
    return !mwi_node_is_skinned(scene, record) ||
           make_palette(job, pose, &scene->skins.items[record->skin], &out->palette);
}

mwi_matrix mwi_pose_placement(const mw_pose *pose, mw_index node, size_t instance) {
    const mw_node *record = &pose->scene->nodes.items[node];
    const mwi_matrix *world = &pose->nodes[node].world;
    const bool skinned = mwi_node_is_skinned(pose->scene, record);
    if (record->instance_count == 0) {
        return skinned ? mwi_matrix_identity() : *world;
    }
    const mw_transform transform = mwi_node_instance(pose->scene->ctx, record, instance);
    const mwi_matrix local = mwi_matrix_compose(&transform);
    const mwi_matrix placed = mwi_matrix_multiply(world, &local);
    mwi_matrix to_node;
    if (!skinned) {
        return placed;
    }
    return mwi_matrix_invert(world, &to_node) ? mwi_matrix_multiply(&placed, &to_node) : local;
}

void mwi_pose_deform(const mw_pose *pose, mw_index node, const mw_mesh *mesh,
                     const mwi_deformation *deformation, mwi_vertices out) {
    mwi_deform(mesh, deformation, out);
    if (deformation->palette.count > 0 && !mwi_deformation_skins(deformation, mesh)) {
        mwi_vertices_transform(mesh->ctx, out, mesh->vertex_count, &pose->nodes[node].world);
    }
}

double *mwi_pose_points(mwi_job *job, const mw_pose *pose, mw_index node, const mw_mesh *mesh,
                        const mwi_deformation *deformation) {
    const mwi_vertices vertices = {.positions =
                                       mwi_alloc(job, mesh->vertex_count, 3 * sizeof(double))};
    if (vertices.positions == NULL) {
        return NULL;
    }
    mwi_pose_deform(pose, node, mesh, deformation, vertices);
    return vertices.positions;
}

static const mw_mesh *find_part(mwi_job *job, const mw_scene *scene, mw_index node, size_t part) {
    if (!mwi_scene_check_index(job, scene, MW_NODES, node)) {
        return NULL;
    }
    const mw_geometry *geometry = mw_scene_geometry(scene, scene->nodes.items[node].geometry);
    if (geometry == NULL || part >= geometry->part_count ||
        mwi_mesh_array(geometry->parts[part].mesh, MW_POSITION, 0) == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "node %u has no part %zu with positions", node, part);
        return NULL;
    }
    return geometry->parts[part].mesh;
}

mw_status mw_pose_read_vertices(const mw_pose *pose, mw_index node, size_t part, double *positions,
                                double *normals, mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    const mw_mesh *mesh = find_part(&job, pose->scene, node, part);
    mwi_deformation deformation;
    if (mesh != NULL && mwi_pose_deformation(&job, pose, node, &deformation)) {
        mwi_vertices out = {0};
        out.positions = positions;
        out.normals = mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL ? normals : NULL;
        mwi_deform(mesh, &deformation, out);
        mwi_palette_free(job.ctx, &deformation.palette);
    }
    return mwi_job_end(&job, err);
}
