/* The model as OBJ: an object for each placement, in the world's frame, Z up. */
#include "model/model.h"

typedef struct placed {
    const mw_model *model;
    const mw_definition *definition;
    mwi_matrix matrix;
    mwi_matrix for_normals;
    bool mirrored;

    /* OBJ numbers each of its three lists from 1, through the whole file. */
    uint64_t first_point;
    uint64_t first_uv;
    uint64_t first_normal;
    mw_index material; /* the one in force when the object begins */
} placed;

static void add_line(mwi_text *text, const char *keyword, const double *values, size_t count) {
    if (!mwi_all_finite(values, count)) {
        mwi_set_error(text->job, MW_ERROR_LIMIT, "a number has grown too large to be written");
    }
    mwi_text_put(text, keyword);
    for (size_t i = 0; i < count; i++) {
        mwi_text_char(text, ' ');
        mwi_text_double(text, values[i] + 0.0);
    }
    mwi_text_char(text, '\n');
}

static void format_point(mwi_text *text, const void *data, size_t row) {
    const placed *object = data;
    double point[3];
    mwi_vec3_store(point,
                   mwi_matrix_point(&object->matrix, mwi_vec3_at(object->definition->points, row)));
    add_line(text, "v", point, 3);
}

/* OBJ has its UV origin at the bottom left. */
static void format_uv(mwi_text *text, const void *data, size_t row) {
    const double *uv = ((const placed *)data)->definition->uvs[0] + 2 * row;
    const double flipped[2] = {uv[0], 1 - uv[1]};
    add_line(text, "vt", flipped, 2);
}

static void format_normal(mwi_text *text, const void *data, size_t row) {
    const placed *object = data;
    const mwi_vec3 own = mwi_vec3_at(object->definition->normals, row);
    double normal[3];
    mwi_vec3_store(normal, mwi_unit_or(mwi_matrix_vector(&object->for_normals, own), own));
    add_line(text, "vn", normal, 3);
}

/* That would continue the line, even with spaces after it. */
static bool ends_in_backslash(const char *name) {
    const char *last = strrchr(name, '\\');
    return last != NULL && last[1 + strspn(last + 1, " ")] == '\0';
}

static void add_name_line(mwi_text *text, const char *keyword, const char *name,
                          const char *fallback, size_t number) {
    mwi_text_format(text, "%s ", keyword);
    if (name != NULL && name[0] != '\0') {
        mwi_text_printable(text, name);
        mwi_text_put(text, ends_in_backslash(name) ? "_" : "");
    } else {
        mwi_text_format(text, "%s_%zu", fallback, number);
    }
    mwi_text_char(text, '\n');
}

static void add_material(mwi_text *text, const mw_model *model, mw_index material) {
    add_name_line(text, "usemtl", material != MW_NONE ? model->material_names[material] : "default",
                  "material", material);
}

static bool has_normals(const mw_definition *definition, size_t triangle) {
    bool all = definition->normals != NULL;
    for (size_t k = 0; all && k < 3; k++) {
        const mwi_vec3 normal =
            mwi_vec3_at(definition->normals, definition->corner_vertices[3 * triangle + k]);
        all = mwi_dot(normal, normal) > 0;
    }
    return all;
}

static void format_face(mwi_text *text, const void *data, size_t row) {
    const placed *object = data;
    const mw_definition *definition = object->definition;
    const bool uvs = definition->uv_set_count > 0;
    const bool normals = has_normals(definition, row);
    if (definition->materials[row] !=
        (row > 0 ? definition->materials[row - 1] : object->material)) {
        add_material(text, object->model, definition->materials[row]);
    }
    mwi_text_char(text, 'f');
    for (size_t k = 0; k < 3; k++) {
        const size_t corner = 3 * row + (object->mirrored ? (3 - k) % 3 : k);
        mwi_text_char(text, ' ');
        mwi_text_unsigned(text, object->first_point + definition->triangles[corner]);
        mwi_text_add(text, "/", uvs || normals);
        if (uvs) {
            mwi_text_unsigned(text, object->first_uv + definition->corner_vertices[corner]);
        }
        if (normals) {
            mwi_text_char(text, '/');
            mwi_text_unsigned(text, object->first_normal + definition->corner_vertices[corner]);
        }
    }
    mwi_text_char(text, '\n');
}

static void write_object(mwi_output *output, placed *object, const mw_placement *placement) {
    const mw_definition *definition = &object->model->definitions.items[placement->definition];
    const size_t uvs = definition->uv_set_count > 0 ? definition->vertex_count : 0;
    const size_t normals = definition->normals != NULL ? definition->vertex_count : 0;
    object->definition = definition;
    object->matrix = mwi_matrix_load(placement->matrix);
    object->for_normals = mwi_matrix_for_normals(&object->matrix);
    object->mirrored = mwi_matrix_determinant(&object->matrix) < 0;

    mwi_output_rows(output, definition->point_count, format_point, object);
    mwi_output_rows(output, uvs, format_uv, object);
    mwi_output_rows(output, normals, format_normal, object);
    mwi_output_rows(output, definition->triangle_count, format_face, object);
    object->first_point += definition->point_count;
    object->first_uv += uvs;
    object->first_normal += normals;
    if (definition->triangle_count > 0) {
        object->material = definition->materials[definition->triangle_count - 1];
    }
}

void mwi_model_write_obj(mwi_output *output, const mw_model *model) {
    placed object = {
        .model = model, .first_point = 1, .first_uv = 1, .first_normal = 1, .material = MW_NONE};
    mwi_text text = mwi_text_begin(output->job);
    mwi_text_put(&text, "# Meshwright model: metres, Z up\n");
    for (size_t i = 0; i < model->placements.count && mwi_ok(output->job); i++) {
        add_name_line(&text, "o", model->placements.items[i].name, "object", i);
        mwi_output_drain(output, &text);
        write_object(output, &object, &model->placements.items[i]);
    }
    mwi_output_drain(output, &text);
    mwi_text_free(&text);
}
