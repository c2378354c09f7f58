/* The model as JSON. docs/commands.md describes the form. */
#include "base/json_writer.h"
#include "model/model.h"

typedef struct model_writer {
    mwi_json_writer json;
    mwi_output *output;
} model_writer;

static void format_point(mwi_text *text, const void *points, size_t row) {
    for (size_t axis = 0; axis < 3; axis++) {
        mwi_text_add(text, ",", row + axis > 0);
        mwi_text_double(text, ((const double *)points)[3 * row + axis]);
    }
}

static void format_triangle(mwi_text *text, const void *triangles, size_t row) {
    for (size_t k = 0; k < 3; k++) {
        mwi_text_add(text, ",", row + k > 0);
        mwi_text_unsigned(text, ((const uint32_t *)triangles)[3 * row + k]);
    }
}

static void format_material(mwi_text *text, const void *materials, size_t row) {
    const mw_index material = ((const mw_index *)materials)[row];
    mwi_text_add(text, ",", row > 0);
    if (material == MW_NONE) {
        mwi_text_put(text, "-1");
    } else {
        mwi_text_unsigned(text, material);
    }
}

typedef struct edge_list {
    const mw_definition *definition;
    unsigned flags;
    size_t first; /* the first half-edge that has them */
} edge_list;

static bool is_listed(const edge_list *list, size_t half_edge) {
    return (list->definition->edge_flags[half_edge] & list->flags) == list->flags;
}

static void format_edge(mwi_text *text, const void *data, size_t row) {
    const edge_list *list = data;
    const mw_index half_edge = (mw_index)(list->first + row);
    if (is_listed(list, half_edge)) {
        const uint32_t from = list->definition->triangles[half_edge];
        const uint32_t to = list->definition->triangles[mw_half_edge_next(half_edge)];
        mwi_text_add(text, ",", row > 0);
        mwi_text_unsigned(text, mwi_min(from, to));
        mwi_text_char(text, ',');
        mwi_text_unsigned(text, mwi_max(from, to));
    }
}

static void put_rows(model_writer *w, const char *key, size_t count, mwi_row_formatter *format,
                     const void *data) {
    mwi_json_open_array(&w->json, key);
    mwi_output_drain(w->output, &w->json.text);
    mwi_output_rows(w->output, count, format, data);
    mwi_json_close(&w->json);
}

static void put_edges(model_writer *w, const char *key, const mw_definition *definition,
                      mw_edge_flag flag) {
    const size_t half_edges = 3 * definition->triangle_count;
    edge_list list = {definition, flag | MW_EDGE_FIRST, 0};
    while (list.first < half_edges && !is_listed(&list, list.first)) {
        list.first++;
    }
    put_rows(w, key, half_edges - list.first, format_edge, &list);
}

static void open_named(model_writer *w, const char *name) {
    mwi_json_open_object(&w->json, NULL);
    mwi_json_put_string(&w->json, "name", mwi_name_or_empty(name));
}

static void write_definition(model_writer *w, const mw_definition *definition) {
    open_named(w, definition->name);
    put_rows(w, "points", definition->point_count, format_point, definition->points);
    put_rows(w, "triangles", definition->triangle_count, format_triangle, definition->triangles);
    put_rows(w, "materials", definition->triangle_count, format_material, definition->materials);
    put_edges(w, "sharp_edges", definition, MW_EDGE_SHARP);
    put_edges(w, "border_edges", definition, MW_EDGE_BORDER);
    put_edges(w, "non_manifold_edges", definition, MW_EDGE_NON_MANIFOLD);
    put_edges(w, "flipped_edges", definition, MW_EDGE_FLIPPED);
    mwi_json_put_unsigned(&w->json, "dropped_triangles", definition->dropped_triangles);
    mwi_json_close(&w->json);
}

static void write_placement(model_writer *w, const mw_placement *placement) {
    open_named(w, placement->name);
    mwi_json_put_index(&w->json, "definition", placement->definition);
    mwi_json_put_doubles(&w->json, "matrix", placement->matrix, 16);
    mwi_json_put_index(&w->json, "node", placement->node);
    mwi_json_put_index(&w->json, "instance", placement->instance);
    mwi_json_put_bool(&w->json, "hidden", placement->hidden);
    mwi_json_close(&w->json);
    mwi_output_drain(w->output, &w->json.text);
}

static void write_lamp(model_writer *w, const mw_lamp *lamp) {
    open_named(w, lamp->name);
    mwi_json_put_string(&w->json, "type", mwi_light_type_names[lamp->type]);
    mwi_json_put_doubles(&w->json, "position", lamp->position, 3);
    mwi_json_put_doubles(&w->json, "direction", lamp->direction, 3);
    mwi_json_put_double(&w->json, "lumens", lamp->lumens);
    mwi_json_put_doubles(&w->json, "color", lamp->color, 3);
    mwi_json_close(&w->json);
}

static void write_viewpoint(model_writer *w, const mw_viewpoint *view) {
    open_named(w, view->name);
    mwi_json_put_doubles(&w->json, "eye", view->eye, 3);
    mwi_json_put_doubles(&w->json, "target", view->target, 3);
    mwi_json_put_doubles(&w->json, "up", view->up, 3);
    mwi_json_put_double(&w->json, "vertical_fov_degrees", view->vertical_fov_degrees);
    mwi_json_put_double(&w->json, "parallel_height", view->parallel_height);
    mwi_json_close(&w->json);
}

static void write_lists(model_writer *w, const mw_model *model) {
    mwi_json_writer *json = &w->json;
    mwi_json_open_array(json, "definitions");
    for (size_t i = 0; i < model->definitions.count; i++) {
        write_definition(w, &model->definitions.items[i]);
    }
    mwi_json_close(json);
    mwi_json_open_array(json, "placements");
    for (size_t i = 0; i < model->placements.count; i++) {
        write_placement(w, &model->placements.items[i]);
    }
    mwi_json_close(json);
    mwi_json_open_array(json, "lamps");
    for (size_t i = 0; i < model->lamps.count; i++) {
        write_lamp(w, &model->lamps.items[i]);
    }
    mwi_json_close(json);
    mwi_json_open_array(json, "views");
    for (size_t i = 0; i < model->viewpoints.count; i++) {
        write_viewpoint(w, &model->viewpoints.items[i]);
    }
    mwi_json_close(json);
}

void mwi_model_write_json(mwi_output *output, const mw_model *model) {
    model_writer w = {.output = output};
    mwi_json_writer_init(&w.json, output->job, true);
    mwi_json_open_object(&w.json, NULL);
    mwi_json_put_string(&w.json, "up", "z");
    write_lists(&w, model);
    mwi_json_open_array(&w.json, "materials");
    for (size_t i = 0; i < model->material_count; i++) {
        mwi_json_put_string(&w.json, NULL, mwi_name_or_empty(model->material_names[i]));
    }
    mwi_json_close_many(&w.json, 2);
    mwi_text_char(&w.json.text, '\n');
    mwi_output_drain(output, &w.json.text);
    mwi_json_writer_free(&w.json);
}
