/* A pose, for the page to draw. */
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

static void print_nodes(view_call *call, const mw_scene *scene, const mw_pose *pose) {
    const size_t count = mw_scene_count(scene, MW_NODES);
    double *matrices = view_add_array(call, "{\"matrices\": ", VIEW_F64, 16 * count);
    for (size_t i = 0; matrices != NULL && i < count; i++) {
        memcpy(matrices + 16 * i, mw_pose_world_matrix(pose, (mw_index)i), sizeof(double[16]));
    }
    uint8_t *visible = view_add_array(call, ", \"visible\": ", VIEW_U8, count);
    for (mw_index i = 0; visible != NULL && i < count; i++) {
        visible[i] = mw_pose_is_visible(pose, i);
    }
}

static void print_vertices(view_call *call, const mw_pose *pose, mw_index node, size_t part,
                           const mw_mesh *mesh) {
    const size_t count = mw_mesh_vertex_count(mesh);
    double *positions = view_alloc(call, count, sizeof(double[6]));
    if (positions != NULL && view_ok(call) &&
        mw_pose_read_vertices(pose, node, part, positions, positions + 3 * count, &call->error) ==
            MW_OK) {
        view_add_positions(call, positions, count);
        if (mw_mesh_attribute_count(mesh, MW_NORMAL) > 0) {
            view_add_floats(call, ", \"normals\": ", positions + 3 * count, 3 * count);
        } else {
            fputs(", \"normals\": null", call->json);
        }
    }
    free(positions);
}

static bool is_skinned(const mw_node *node, const mw_geometry *geometry) {
    bool has_joints = false;
    for (size_t i = 0; i < geometry->part_count; i++) {
        has_joints |= mw_mesh_attribute_count(geometry->parts[i].mesh, MW_JOINTS) > 0;
    }
    return node->skin != MW_NONE && has_joints;
}

void view_print_frame(view_call *call, const mw_scene *scene, const mw_pose *pose) {
    print_nodes(call, scene, pose);
    fputs(", \"parts\": [", call->json);
    const char *comma = "";
    for (mw_index i = 0; i < mw_scene_count(scene, MW_NODES) && view_ok(call); i++) {
        const mw_node *node = mw_scene_node(scene, i);
        const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
        const bool in_world = geometry != NULL && is_skinned(node, geometry);
        const bool deforms = geometry != NULL && (in_world || geometry->target_count > 0);
        for (size_t part = 0; deforms && part < geometry->part_count; part++, comma = ", ") {
            fprintf(call->json, "%s{\"node\": %u, \"part\": %zu, ", comma, i, part);
            print_vertices(call, pose, i, part, geometry->parts[part].mesh);
            cli_print_truth(call->json, ", \"in_world\": ", in_world);
            fputc('}', call->json);
        }
    }
    fputs("]}", call->json);
}

void view_get_frame(view_call *call) {
    const mw_scene *scene = view_chosen_scene(call);
    mw_pose *pose = scene != NULL ? view_pose_like(call, scene, call->document->clip) : NULL;
    if (pose != NULL) {
        view_print_frame(call, scene, pose);
    }
    mw_pose_free(pose);
}

/* A model has Z up: its (x, y, z) is the scene's (x, z, -y). */
static void place_point(const double m[16], const double *p, double out[3]) {
    out[0] = m[0] * p[0] + m[4] * p[1] + m[8] * p[2] + m[12];
    out[1] = m[2] * p[0] + m[6] * p[1] + m[10] * p[2] + m[14];
    out[2] = -(m[1] * p[0] + m[5] * p[1] + m[9] * p[2] + m[13]);
}

static bool add_edges(const mw_definition *surface, const double matrix[16], view_buffer *ends) {
    for (mw_index edge = 0; edge < 3 * surface->triangle_count; edge++) {
        const unsigned flags = surface->edge_flags[edge];
        if ((flags & MW_EDGE_FIRST) == 0 || (flags & (MW_EDGE_SHARP | MW_EDGE_BORDER)) == 0) {
            continue;
        }
        double *both = view_buffer_extend(ends, sizeof(double[6]));
        if (both == NULL) {
            return false;
        }
        const size_t points[] = {surface->triangles[edge],
                                 surface->triangles[mw_half_edge_next(edge)]};
        place_point(matrix, surface->points + 3 * points[0], both);
        place_point(matrix, surface->points + 3 * points[1], both + 3);
    }
    return true;
}

void view_get_edges(view_call *call) {
    const mw_pose *pose = view_pose(call);
    mw_model *model = pose != NULL ? mw_model_create(pose, NULL, &call->error) : NULL;
    view_buffer ends = {0};
    for (mw_index i = 0; model != NULL && i < mw_model_placement_count(model) && view_ok(call);
         i++) {
        const mw_placement *placement = mw_model_placement(model, i);
        if (!placement->hidden && !add_edges(mw_model_definition(model, placement->definition),
                                             placement->matrix, &ends)) {
            view_fail_for_memory(call);
        }
    }
    fputc('{', call->json);
    view_add_positions(call, (const double *)ends.bytes, ends.size / sizeof(double[3]));
    fputc('}', call->json);
    free(ends.bytes);
    mw_model_free(model);
}
