/* All that the page needs to draw a scene, but for its pose. */
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_UV_SETS = 4
};

static void print_instances(view_call *call, const mw_node *node) {
    static const char *const keys[][2] = {{"TRANSLATION", ", \"translation\": "},
                                          {"ROTATION", ", \"rotation\": "},
                                          {"SCALE", ", \"scale\": "}};
    if (node->instance_count == 0) {
        fputs("null", call->json);
        return;
    }
    fprintf(call->json, "{\"count\": %zu", node->instance_count);
    for (size_t i = 0; i < node->instance_attribute_count * CLI_COUNT(keys); i++) {
        const mw_instance_attribute *attribute = &node->instance_attributes[i / CLI_COUNT(keys)];
        const char *const *key = keys[i % CLI_COUNT(keys)];
        const mw_view view = mw_array_view(attribute->values);
        double *values = strcmp(attribute->name, key[0]) == 0
                             ? view_add_array(call, key[1], VIEW_F64, view.count * view.components)
                             : NULL;
        if (values != NULL) {
            mw_view_read_doubles(view, values);
        }
    }
    fputc('}', call->json);
}

static void print_nodes(view_call *call, const mw_scene *scene) {
    FILE *json = call->json;
    const mw_stage *stage = mw_scene_stage(scene, mw_scene_default_stage(scene));
    const size_t count = mw_scene_count(scene, MW_NODES);
    const char *comma = "";
    fputs(", \"roots\": [", json);
    for (mw_index i = 0; i < (stage != NULL ? stage->root_count : count); i++) {
        if (stage != NULL || mw_scene_node(scene, i)->parent == MW_NONE) {
            cli_print_index(json, comma, stage != NULL ? stage->roots[i] : i);
            comma = ", ";
        }
    }
    fputs("], \"nodes\": [", json);
    for (mw_index i = 0; i < count; i++) {
        const mw_node *node = mw_scene_node(scene, i);
        cli_print_string(json, i > 0 ? ", {\"name\": " : "{\"name\": ", node->name);
        cli_print_index(json, ", \"parent\": ", node->parent);
        cli_print_index(json, ", \"geometry\": ", node->geometry);
        cli_print_index(json, ", \"skin\": ", node->skin);
        fputs(", \"instances\": ", json);
        print_instances(call, node);
        fputc('}', json);
    }
    fputc(']', json);
}

static void print_attribute(view_call *call, const char *before, mw_view view) {
    if (view.count == 0) {
        fprintf(call->json, "%snull", before);
        return;
    }
    float *values = view_add_array(call, before, VIEW_F32, view.count * view.components);
    if (values != NULL) {
        mw_view_read_floats(view, values);
    }
}

/* Those with no alpha are spread out where they lie, from the last one back. */
static void print_colors(view_call *call, mw_view view) {
    if (view.components != 3 || view.count == 0) {
        print_attribute(call, ", \"colors\": ", view);
        return;
    }
    float *colors = view_add_array(call, ", \"colors\": ", VIEW_F32, 4 * view.count);
    if (colors != NULL) {
        mw_view_read_floats(view, colors);
        for (size_t i = view.count; i-- > 0;) {
            memmove(colors + 4 * i, colors + 3 * i, sizeof(float[3]));
            colors[4 * i + 3] = 1;
        }
    }
}

/* NULL for a view of nothing. */
static double *read_doubles(view_call *call, mw_view view) {
    double *values =
        view.count > 0 ? view_alloc(call, view.count, view.components * sizeof *values) : NULL;
    if (values != NULL) {
        mw_view_read_doubles(view, values);
    }
    return values;
}

/* Strips and loops become lists. */
static void print_lines_or_points(view_call *call, const mw_mesh *mesh) {
    const mw_topology topology = mw_mesh_topology(mesh);
    const mw_view view = mw_mesh_indices(mesh);
    const size_t corners = view.count > 0 ? view.count : mw_mesh_vertex_count(mesh);
    const bool is_joined = topology >= MW_LINE_LOOP && corners > 0;
    const size_t count = is_joined ? 2 * (corners - (topology == MW_LINE_STRIP)) : corners;
    double *given = read_doubles(call, view);
    cli_print_string(call->json, ", \"mode\": ", topology == MW_POINTS ? "points" : "lines");
    uint32_t *indices = view_add_array(call, ", \"indices\": ", VIEW_U32, count);
    for (size_t i = 0; indices != NULL && i < count; i++) {
        const size_t corner = is_joined ? (i + 1) / 2 % corners : i;
        indices[i] = given != NULL ? (uint32_t)given[corner] : (uint32_t)corner;
    }
    free(given);
}

static void print_part(view_call *call, const mw_part *part) {
    const mw_mesh *mesh = part->mesh;
    const mw_view view = mw_mesh_attribute(mesh, MW_POSITION, 0);
    double *positions = read_doubles(call, view);
    view_add_positions(call, positions, positions != NULL ? view.count : 0);
    free(positions);
    cli_print_index(call->json, ", \"material\": ", part->material);
    if (mw_mesh_topology(mesh) < MW_TRIANGLES) {
        print_lines_or_points(call, mesh);
    } else {
        uint32_t *indices =
            view_add_array(call, ", \"mode\": \"triangles\", \"indices\": ", VIEW_U32,
                           3 * mw_mesh_triangle_count(mesh));
        if (indices != NULL) {
            mw_mesh_read_triangles(mesh, indices);
        }
    }
    print_attribute(call, ", \"normals\": ", mw_mesh_attribute(mesh, MW_NORMAL, 0));
    print_attribute(call, ", \"tangents\": ", mw_mesh_attribute(mesh, MW_TANGENT, 0));
    print_colors(call, mw_mesh_attribute(mesh, MW_COLOR, 0));
    fputs(", \"uvs\": [", call->json);
    for (uint32_t set = 0; set < mw_mesh_attribute_count(mesh, MW_UV) && set < MOST_UV_SETS;
         set++) {
        print_attribute(call, set > 0 ? ", " : "", mw_mesh_attribute(mesh, MW_UV, set));
    }
    fputc(']', call->json);
}

static void print_geometries(view_call *call, const mw_scene *scene) {
    fputs(", \"geometries\": [", call->json);
    for (mw_index i = 0; i < mw_scene_count(scene, MW_GEOMETRIES) && view_ok(call); i++) {
        const mw_geometry *geometry = mw_scene_geometry(scene, i);
        cli_print_string(call->json, i > 0 ? ", {\"name\": " : "{\"name\": ", geometry->name);
        fputs(", \"parts\": [", call->json);
        for (size_t part = 0; part < geometry->part_count; part++) {
            fputs(part > 0 ? ", {" : "{", call->json);
            print_part(call, &geometry->parts[part]);
            fputc('}', call->json);
        }
        fputs("]}", call->json);
    }
    fputc(']', call->json);
}

static void print_clips(FILE *json, const mw_scene *scene) {
    fputs(", \"clips\": [", json);
    for (mw_index i = 0; i < mw_scene_count(scene, MW_CLIPS); i++) {
        cli_print_string(json,
                         i > 0 ? ", {\"name\": " : "{\"name\": ", mw_scene_clip(scene, i)->name);
        cli_print_number(json, ", \"duration\": ", mw_scene_clip(scene, i)->duration);
        fputc('}', json);
    }
    fputc(']', json);
}

void view_get_scene(view_call *call) {
    const mw_scene *scene = view_chosen_scene(call);
    mw_describe_opts opts;
    mw_describe_opts_init(&opts, sizeof opts);
    opts.json = true;
    mw_bytes info = {0};
    if (scene == NULL || mw_scene_describe(scene, &info, &opts, &call->error) != MW_OK) {
        return;
    }
    fprintf(call->json, "{\"info\": %s", (const char *)info.data);
    mw_bytes_free(call->document->run->ctx, &info);
    print_nodes(call, scene);
    print_geometries(call, scene);
    print_clips(call->json, scene);
    view_print_materials(call, scene);
    view_print_morphs(call, scene);
    view_print_bones(call, scene);
    fputc('}', call->json);
}
