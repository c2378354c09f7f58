#include "formats/obj/writer.h"

#include "math/color.h"

void mwi_obj_add_word(mwi_text *text, const char *name) {
    const size_t start = text->bytes.count;
    mwi_text_printable(text, name);
    for (size_t i = start; i < text->bytes.count; i++) {
        if (strchr(" #\\", text->bytes.items[i]) != NULL) {
            text->bytes.items[i] = '_';
        }
    }
}

void mwi_obj_add_rounded(mwi_text *text, const double *values, size_t count) {
    const double steps = 1e8;
    for (size_t i = 0; i < count; i++) {
        const double value = fabs(values[i]) < steps ? round(values[i] * steps) / steps : values[i];
        mwi_text_char(text, ' ');
        mwi_text_double(text, value + 0.0);
    }
}

static void add_exact(mwi_text *text, const double *values, size_t count) {
    if (!mwi_all_finite(values, count)) {
        mwi_set_error(text->job, MW_ERROR_LIMIT, "a number has grown too large to be written");
    }
    for (size_t i = 0; i < count; i++) {
        mwi_text_char(text, ' ');
        mwi_text_double(text, values[i] + 0.0);
    }
}

static void format_point(mwi_text *text, const void *data, size_t row) {
    const mwi_obj_mesh *mesh = data;
    const mwi_vec3 local = mwi_vec3_at(mesh->points, row);
    double point[3];
    mwi_vec3_store(point, mesh->matrix != NULL ? mwi_matrix_point(mesh->matrix, local) : local);
    mwi_text_char(text, 'v');
    add_exact(text, point, 3);
    for (size_t k = 0; mesh->colors != NULL && k < 3; k++) {
        const double value = mwi_linear_to_srgb(mesh->colors[4 * row + k]);
        mwi_obj_add_rounded(text, &value, 1);
    }
    mwi_text_char(text, '\n');
}

static void format_uv(mwi_text *text, const void *data, size_t row) {
    const mwi_obj_writer *writer = data;
    const double *uv = writer->mesh.uvs + 2 * row;
    const double from_bottom_left[2] = {uv[0], 1 - uv[1]};
    mwi_text_put(text, "vt");
    (writer->exact ? add_exact : mwi_obj_add_rounded)(text, from_bottom_left, 2);
    mwi_text_char(text, '\n');
}

static void format_normal(mwi_text *text, const void *data, size_t row) {
    const mwi_obj_writer *writer = data;
    const mwi_vec3 local = mwi_vec3_at(writer->mesh.normals, row);
    double normal[3];
    mwi_vec3_store(normal,
                   writer->mesh.matrix != NULL
                       ? mwi_unit_or(mwi_matrix_vector(&writer->normal_matrix, local), local)
                       : local);
    mwi_text_put(text, "vn");
    (writer->exact ? add_exact : mwi_obj_add_rounded)(text, normal, 3);
    mwi_text_char(text, '\n');
}

static bool has_normals(const mwi_obj_writer *writer, size_t first_corner) {
    const mwi_obj_mesh *mesh = &writer->mesh;
    bool all = mesh->normals != NULL;
    for (size_t k = 0; all && writer->exact && k < mesh->primitive_size; k++) {
        const mwi_vec3 normal = mwi_vec3_at(mesh->normals, mesh->corner_vertices[first_corner + k]);
        all = mwi_dot(normal, normal) > 0;
    }
    return all;
}

static void format_primitive(mwi_text *text, const void *data, size_t row) {
    static const char keyword_by_size[] = " plf";
    const mwi_obj_writer *writer = data;
    const mwi_obj_mesh *mesh = &writer->mesh;
    const size_t size = mesh->primitive_size;
    const size_t first_corner = size * (writer->first_primitive + row);
    const bool normals = has_normals(writer, first_corner);
    mwi_text_char(text, keyword_by_size[size]);
    for (size_t k = 0; k < size; k++) {
        const size_t corner = first_corner + (writer->mirrored && k > 0 ? size - k : k);
        mwi_text_char(text, ' ');
        mwi_text_unsigned(text, writer->points_before + mesh->corner_points[corner] + 1);
        if (mesh->uvs != NULL || normals) {
            mwi_text_char(text, '/');
        }
        if (mesh->uvs != NULL) {
            mwi_text_unsigned(text, writer->uvs_before + mesh->corner_vertices[corner] + 1);
        }
        if (normals) {
            mwi_text_char(text, '/');
            mwi_text_unsigned(text, writer->normals_before + mesh->corner_vertices[corner] + 1);
        }
    }
    mwi_text_char(text, '\n');
}

/* A final backslash would continue the line, even with spaces after it. */
static bool ends_in_backslash(const char *name) {
    const char *last = strrchr(name, '\\');
    return last != NULL && last[1 + strspn(last + 1, " ")] == '\0';
}

void mwi_obj_write_name(mwi_obj_writer *writer, const char *keyword, const char *name,
                        const char *fallback, size_t number) {
    mwi_text *text = &writer->text;
    mwi_text_format(text, "%s ", keyword);
    if (name == NULL || name[0] == '\0') {
        mwi_text_format(text, "%s_%zu", fallback, number);
    } else if (writer->exact) {
        mwi_text_printable(text, name);
        mwi_text_put(text, ends_in_backslash(name) ? "_" : "");
    } else {
        mwi_obj_add_word(text, name);
    }
    mwi_text_char(text, '\n');
}

void mwi_obj_write_vertices(mwi_obj_writer *writer, const mwi_obj_mesh *mesh) {
    writer->points_before += writer->mesh.point_count;
    writer->uvs_before += writer->mesh.uvs != NULL ? writer->mesh.vertex_count : 0;
    writer->normals_before += writer->mesh.normals != NULL ? writer->mesh.vertex_count : 0;
    writer->mesh = *mesh;
    writer->mirrored = mesh->matrix != NULL && mwi_matrix_determinant(mesh->matrix) < 0;
    if (mesh->matrix != NULL) {
        writer->normal_matrix = mwi_matrix_for_normals(mesh->matrix);
    }
    mwi_output *output = writer->output;
    mwi_output_drain(output, &writer->text);
    mwi_output_rows(output, mesh->point_count, format_point, mesh);
    mwi_output_rows(output, mesh->uvs != NULL ? mesh->vertex_count : 0, format_uv, writer);
    mwi_output_rows(output, mesh->normals != NULL ? mesh->vertex_count : 0, format_normal, writer);
}

void mwi_obj_write_primitives(mwi_obj_writer *writer, size_t first, size_t count) {
    writer->first_primitive = first;
    mwi_output_drain(writer->output, &writer->text);
    mwi_output_rows(writer->output, count, format_primitive, writer);
}
