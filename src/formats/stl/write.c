/* Binary STL, or ASCII with every digit if rounding to float would move the points too far. */
#include "formats/formats.h"

#include "scene/snapshot.h"

enum {
    TITLE_SIZE = 80,
    FACET_SIZE = 50
};

static void add_floats(mwi_text *text, mwi_vec3 vector) {
    const float values[3] = {(float)vector.x, (float)vector.y, (float)vector.z};
    mwi_text_add(text, values, sizeof values);
}

static void format_binary_facet(mwi_text *text, const void *data, size_t row) {
    const mwi_snapshot_mesh *mesh = data;
    const uint16_t no_attributes = 0;
    add_floats(text, mwi_snapshot_face_normal(mesh, row));
    for (size_t k = 0; k < 3; k++) {
        add_floats(text, mwi_vec3_at(mesh->positions, mesh->corners[3 * row + k]));
    }
    mwi_text_add(text, &no_attributes, sizeof no_attributes);
}

static void add_line(mwi_text *text, const char *keyword, mwi_vec3 vector) {
    const double values[3] = {vector.x, vector.y, vector.z};
    mwi_text_put(text, keyword);
    for (size_t k = 0; k < 3; k++) {
        mwi_text_char(text, ' ');
        mwi_text_double(text, values[k] + 0.0);
    }
    mwi_text_char(text, '\n');
}

static void format_ascii_facet(mwi_text *text, const void *data, size_t row) {
    const mwi_snapshot_mesh *mesh = data;
    add_line(text, "facet normal", mwi_snapshot_face_normal(mesh, row));
    mwi_text_put(text, "outer loop\n");
    for (size_t k = 0; k < 3; k++) {
        add_line(text, "vertex", mwi_vec3_at(mesh->positions, mesh->corners[3 * row + k]));
    }
    mwi_text_put(text, "endloop\nendfacet\n");
}

static void write_facets(mwi_output *output, const mwi_snapshot *snapshot,
                         mwi_row_formatter *format) {
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        mwi_output_rows(output, mesh->primitive_count, format, mesh);
    }
}

static void write_ascii(mwi_output *output, const mwi_snapshot *snapshot) {
    static const char first[] = "solid model\n";
    static const char last[] = "endsolid model\n";
    mwi_output_open(output, NULL, 0);
    mwi_output_write(output, first, sizeof first - 1);
    write_facets(output, snapshot, format_ascii_facet);
    mwi_output_write(output, last, sizeof last - 1);
}

static void write_binary(mwi_output *output, const mwi_snapshot *snapshot) {
    /* A title that began with "solid" would pass for ASCII. */
    static const char title[TITLE_SIZE] = "Binary STL from Meshwright";
    const uint32_t count = (uint32_t)snapshot->triangle_count;
    mwi_output_open(output, NULL, sizeof title + sizeof count + (uint64_t)FACET_SIZE * count);
    mwi_output_write(output, title, sizeof title);
    mwi_output_write(output, &count, sizeof count);
    write_facets(output, snapshot, format_binary_facet);
}

bool mwi_stl_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    static const mwi_format_features features = {.name = "STL"};
    mwi_snapshot snapshot;
    if (mwi_snapshot_create(output->job, scene, &features, opts, &snapshot)) {
        if (snapshot.triangle_count <= UINT32_MAX && mwi_snapshot_fits_floats(&snapshot)) {
            write_binary(output, &snapshot);
        } else {
            write_ascii(output, &snapshot);
        }
    }
    mwi_snapshot_free(output->job->ctx, &snapshot);
    return mwi_ok(output->job);
}
