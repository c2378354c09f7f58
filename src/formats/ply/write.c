/* Little-endian PLY: all meshes as one list of vertices, then the faces, then the edges. */
#include "formats/formats.h"

#include "base/bytes.h"
#include "formats/side_files.h"
#include "scene/snapshot.h"

#include <float.h>

/* The properties that every vertex has, and the mesh whose rows are being written. */
typedef struct ply_rows {
    bool doubles;
    bool normals;
    bool uvs;
    bool colors;
    const mwi_snapshot_mesh *mesh;
    uint32_t first_vertex;
} ply_rows;

static ply_rows choose_properties(mwi_job *job, const mwi_snapshot *snapshot) {
    ply_rows rows = {.doubles = !mwi_snapshot_fits_floats(snapshot), .normals = true};
    bool any_normals = false;
    bool any_points = false;
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        any_normals |= mesh->normals != NULL;
        rows.normals &= mesh->normals != NULL || mesh->primitive_size < 3;
        any_points |= mesh->primitive_size == 1;
        rows.uvs |= mesh->uvs != NULL;
        rows.colors |= mesh->colors != NULL;
    }
    if (any_normals && !rows.normals) {
        mwi_warn(job, "attribute-dropped",
                 "only some meshes have normals, and PLY has them for all vertices or for none");
    }
    if (any_points && snapshot->triangle_count + snapshot->line_count > 0) {
        mwi_warn(job, "feature-dropped",
                 "beside faces or edges, PLY holds points only as vertices that nothing uses");
    }
    rows.normals &= any_normals;
    return rows;
}

static void add_properties(mwi_text *text, const char *type, const char *const *names) {
    for (; *names != NULL; names++) {
        mwi_text_format(text, "property %s %s\n", type, *names);
    }
}

static bool body_begins_with_lf(const mwi_snapshot *snapshot, const ply_rows *rows) {
    const double wide = snapshot->meshes.items[0].positions[0];
    if (rows->doubles) {
        return (uint8_t)mwi_load_u16(&wide) == '\n';
    }
    const float narrow = (float)wide;
    return (uint8_t)mwi_load_u16(&narrow) == '\n';
}

static void write_lines(mwi_output *output, const mwi_text *text, bool crlf) {
    for (size_t i = 0; i < text->bytes.count; i++) {
        if (crlf && text->bytes.items[i] == '\n') {
            mwi_output_write(output, "\r", 1);
        }
        mwi_output_write(output, &text->bytes.items[i], 1);
    }
}

static void write_header(mwi_output *output, const mw_scene *scene, const mwi_snapshot *snapshot,
                         const ply_rows *rows) {
    mwi_text text = mwi_text_begin(output->job);
    mwi_text_put(&text, "ply\nformat binary_little_endian 1.0\ncomment Meshwright\n");
    if (snapshot->image != MW_NONE) {
        mwi_text_put(&text, "comment TextureFile");
        mwi_side_file_begin_reference(&text, output);
        mwi_side_file_add_image_name(&text, output, scene, snapshot->image);
        mwi_text_char(&text, '\n');
    }
    mwi_text_format(&text, "element vertex %zu\n", snapshot->vertex_count);
    add_properties(&text, rows->doubles ? "double" : "float",
                   (const char *[]){"x", "y", "z", NULL});
    if (rows->normals) {
        add_properties(&text, "float", (const char *[]){"nx", "ny", "nz", NULL});
    }
    if (rows->uvs) {
        add_properties(&text, "float", (const char *[]){"s", "t", NULL});
    }
    if (rows->colors) {
        add_properties(&text, "uchar", (const char *[]){"red", "green", "blue", "alpha", NULL});
    }
    if (snapshot->triangle_count > 0) {
        mwi_text_format(&text, "element face %zu\n", snapshot->triangle_count);
        mwi_text_put(&text, "property list uchar int vertex_indices\n");
    }
    if (snapshot->line_count > 0) {
        mwi_text_format(&text, "element edge %zu\n", snapshot->line_count);
        add_properties(&text, "int", (const char *[]){"vertex1", "vertex2", NULL});
    }
    mwi_text_put(&text, "end_header\n");

    /* assimp takes an LF at the start of the body for part of the header, unless the header ends in
     * CRLF. */
    write_lines(output, &text, body_begins_with_lf(snapshot, rows));
    mwi_text_free(&text);
}

static void add_floats(mwi_text *text, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float value = (float)mwi_clamp(values[i], -(double)FLT_MAX, (double)FLT_MAX);
        mwi_text_add(text, &value, sizeof value);
    }
}

static void add_color(mwi_text *text, const double *color) {
    uint8_t bytes[4];
    for (size_t k = 0; k < 4; k++) {
        const double value = k < 3 ? mwi_linear_to_srgb(color[k]) : mwi_clamp(color[k], 0, 1);
        bytes[k] = (uint8_t)lround(value * UINT8_MAX);
    }
    mwi_text_add(text, bytes, sizeof bytes);
}

static void format_vertex(mwi_text *text, const void *data, size_t row) {
    static const double zeros[3] = {0};
    static const double white[4] = {1, 1, 1, 1};
    const ply_rows *rows = data;
    const mwi_snapshot_mesh *mesh = rows->mesh;
    if (rows->doubles) {
        mwi_text_add(text, mesh->positions + 3 * row, 3 * sizeof(double));
    } else {
        add_floats(text, mesh->positions + 3 * row, 3);
    }
    if (rows->normals) {
        add_floats(text, mesh->normals != NULL ? mesh->normals + 3 * row : zeros, 3);
    }
    if (rows->uvs) {
        const double *uv = mesh->uvs != NULL ? mesh->uvs + 2 * row : zeros;
        const double from_bottom_left[2] = {uv[0], 1 - uv[1]};
        add_floats(text, from_bottom_left, 2);
    }
    if (rows->colors) {
        add_color(text, mesh->colors != NULL ? mesh->colors + 4 * row : white);
    }
}

/* A face is a list, which begins with its length. An edge is not. */
static void format_primitive(mwi_text *text, const void *data, size_t row) {
    const ply_rows *rows = data;
    const size_t size = rows->mesh->primitive_size;
    if (size == 3) {
        mwi_text_char(text, 3);
    }
    for (size_t k = 0; k < size; k++) {
        const uint32_t vertex = rows->first_vertex + rows->mesh->corners[size * row + k];
        mwi_text_add(text, &vertex, sizeof vertex);
    }
}

static void write_primitives(mwi_output *output, const mwi_snapshot *snapshot,
                             size_t primitive_size) {
    ply_rows rows = {0};
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        rows.mesh = &snapshot->meshes.items[i];
        if (rows.mesh->primitive_size == primitive_size) {
            mwi_output_rows(output, rows.mesh->primitive_count, format_primitive, &rows);
        }
        rows.first_vertex += (uint32_t)rows.mesh->vertex_count;
    }
}

static void write_snapshot(mwi_output *output, const mw_scene *scene,
                           const mwi_snapshot *snapshot) {
    if (snapshot->vertex_count > INT32_MAX) {
        mwi_set_error(output->job, MW_ERROR_LIMIT, "%zu vertices are more than PLY can number",
                      snapshot->vertex_count);
        return;
    }
    ply_rows rows = choose_properties(output->job, snapshot);
    if (snapshot->image != MW_NONE) {
        mwi_side_file_write_image(output, scene, snapshot->image);
    }
    mwi_output_open(output, NULL, 0);
    write_header(output, scene, snapshot, &rows);
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        rows.mesh = &snapshot->meshes.items[i];
        mwi_output_rows(output, rows.mesh->vertex_count, format_vertex, &rows);
    }
    write_primitives(output, snapshot, 3);
    write_primitives(output, snapshot, 2);
}

bool mwi_ply_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    const mwi_format_features features = {.name = "PLY",
                                          .normals = true,
                                          .uvs = true,
                                          .colors = true,
                                          .one_texture = output->path != NULL,
                                          .lines_and_points = true};
    mwi_snapshot snapshot;
    if (mwi_snapshot_create(output->job, scene, &features, opts, &snapshot)) {
        write_snapshot(output, scene, &snapshot);
    }
    mwi_snapshot_free(output->job->ctx, &snapshot);
    return mwi_ok(output->job);
}
