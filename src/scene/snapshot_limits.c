#include "scene/snapshot_limits.h"

#include <inttypes.h>

void mwi_snapshot_count_elements(const mw_mesh *mesh, mwi_snapshot_mesh *out) {
    if (mesh->topology >= MW_TRIANGLES) {
        out->element_size = 3;
        out->element_count = mw_mesh_triangle_count(mesh);
    } else if (mesh->topology == MW_POINTS) {
        out->element_size = 1;
        out->element_count = mwi_mesh_corner_count(mesh);
    } else {
        out->element_size = 2;
        out->element_count = mwi_mesh_line_count(mesh);
    }
}

bool mwi_is_scaled_to_nothing(const mwi_matrix *matrix) {
    double total = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        total += mwi_length(mwi_matrix_column(matrix, axis));
    }
    return total == 0;
}

static uint64_t bytes_in_copy(const mwi_snapshot_form *form, const mw_geometry *geometry) {
    const uint64_t vertex_size = sizeof(double) * (form->normals ? 8 : 3);
    uint64_t bytes = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        mwi_snapshot_mesh shape = {0};
        mwi_snapshot_count_elements(mesh, &shape);
        const size_t corner_count = shape.element_count * shape.element_size;
        if (shape.element_size == 3 || form->lines_and_points) {
            bytes += sizeof shape + corner_count * sizeof(uint32_t) +
                     mwi_min(mesh->vertex_count, corner_count) * vertex_size;
        }
    }
    return bytes;
}

static bool take_budget(mwi_job *job, const mw_pose *pose, const mwi_snapshot_form *form,
                        mw_index node) {
    const mw_scene *scene = pose->scene;
    const mw_node *record = &scene->nodes.items[node];
    if (record->geometry == MW_NONE || pose->nodes[node].hidden_in_tree) {
        return true;
    }
    const uint64_t bytes = bytes_in_copy(form, &scene->geometries.items[record->geometry]);
    for (mw_index i = 0; i < mwi_max(record->instance_count, 1); i++) {
        const mwi_matrix matrix = mwi_pose_placement(pose, node, i);
        if (!mwi_is_scaled_to_nothing(&matrix) && !mwi_budget_take(job, bytes)) {
            return mwi_fail(job, MW_ERROR_LIMIT,
                            "with a copy for each instance, the meshes pass the limit of %" PRIu64
                            " bytes",
                            job->ctx->opts.max_decoded_bytes);
        }
    }
    return true;
}

bool mwi_snapshot_check_limits(mwi_job *job, const mw_pose *pose, const mwi_snapshot_form *form,
                               const mwi_indices *nodes) {
    const uint64_t most = job->ctx->opts.max_objects;
    uint64_t placements = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const mw_node *record = &pose->scene->nodes.items[nodes->items[i]];
        placements += record->geometry != MW_NONE ? mwi_max(record->instance_count, 1) : 0;
    }
    bool sound =
        placements <= most ||
        mwi_fail(job, MW_ERROR_LIMIT, "there are more instances than the limit of %" PRIu64, most);
    for (size_t i = 0; sound && i < nodes->count; i++) {
        sound = take_budget(job, pose, form, nodes->items[i]);
    }
    return sound;
}
