/* Binary STL: a header of 80 bytes, a count, and 50 bytes for each triangle. */
#include "formats/stl/stl.h"

#include "base/number.h"
#include "scene/world.h"

enum {
    TITLE_SIZE = 80,
    FACET_SIZE = 50
};

static void add_vector(mwi_text *text, mwi_vec3 vector) {
    const float values[3] = {(float)vector.x, (float)vector.y, (float)vector.z};
    mwi_text_add(text, values, sizeof values);
}

static void format_facet(mwi_text *text, const void *data, size_t row) {
    const mwi_world_mesh *mesh = data;
    const uint16_t no_attributes = 0;
    add_vector(text, mwi_world_face_normal(mesh, row));
    for (size_t k = 0; k < 3; k++) {
        add_vector(text, mwi_vec3_at(mesh->positions, mesh->corners[3 * row + k]));
    }
    mwi_text_add(text, &no_attributes, sizeof no_attributes);
}

static bool check_fit(mwi_job *job, const mwi_world *world) {
    if (world->triangle_count > UINT32_MAX) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%zu triangles are more than STL can count",
                        world->triangle_count);
    }
    const double loss = mwi_world_float_loss(world);
    if (isinf(loss)) {
        return mwi_fail(job, MW_ERROR_LIMIT, "a position is too large for STL's floats");
    }
    if (loss > 0) {
        mwi_warn(job, "precision-lost",
                 "STL's floats move points by up to %s; OBJ and PLY would keep them",
                 mwi_show(loss).text);
    }
    return true;
}

static void write_world(mwi_output *output, const mwi_world *world) {
    /* A title that began with "solid" would pass for ASCII. */
    static const char title[TITLE_SIZE] = "Binary STL from Meshwright";
    const uint32_t count = (uint32_t)world->triangle_count;
    mwi_output_open(output, NULL, sizeof title + sizeof count + (uint64_t)FACET_SIZE * count);
    mwi_output_write(output, title, sizeof title);
    mwi_output_write(output, &count, sizeof count);
    for (size_t i = 0; i < world->meshes.count; i++) {
        const mwi_world_mesh *mesh = &world->meshes.items[i];
        mwi_output_rows(output, mesh->element_count, format_facet, mesh);
    }
}

bool mwi_stl_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    static const mwi_world_form form = {.name = "STL"};
    (void)opts;
    mwi_world world;
    if (mwi_world_create(output->job, scene, &form, &world) && check_fit(output->job, &world)) {
        write_world(output, &world);
    }
    mwi_world_free(output->job->ctx, &world);
    return mwi_ok(output->job);
}
