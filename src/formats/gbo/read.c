#include "formats/formats.h"

#include "base/bytes.h"
#include "formats/gbo/layout.h"
#include "scene/nodes.h"

typedef struct gbo_file {
    const uint8_t *bytes;
    mwi_gbo_header header;
    mwi_gbo_layout layout;
} gbo_file;

static bool open_file(mwi_slice bytes, gbo_file *file) {
    if (bytes.size < sizeof file->header) {
        return false;
    }
    file->bytes = bytes.data;
    memcpy(&file->header, bytes.data, sizeof file->header);
    file->layout = mwi_gbo_layout_of(&file->header);
    return true;
}

static uint16_t number_at(const gbo_file *file, size_t array, size_t index) {
    return mwi_load_u16(file->bytes + array + sizeof(uint16_t) * index);
}

static bool has_its_size(const gbo_file *file, size_t size) {
    return size >= file->layout.end && size <= file->layout.padded_end;
}

/* The first axis whose range is not finite or runs backwards, or 3. */
static size_t find_bad_axis(const gbo_file *file) {
    for (size_t axis = 0; axis < 3; axis++) {
        const float *range = file->header.ranges[axis];
        if (!isfinite(range[0]) || !isfinite(range[1]) || range[0] > range[1]) {
            return axis;
        }
    }
    return 3;
}

/* The first index that names no vertex, or the count. */
static size_t find_bad_index(const gbo_file *file) {
    size_t i = 0;
    while (i < file->header.index_count &&
           number_at(file, file->layout.indices, i) < file->header.vertex_count) {
        i++;
    }
    return i;
}

/* There is no signature, and the counts can spell another format's: 123 vertices begin with "{". */
bool mwi_gbo_recognize(mwi_slice bytes) {
    gbo_file file;
    return open_file(bytes, &file) && has_its_size(&file, bytes.size) &&
           file.header.index_count > 0 && find_bad_axis(&file) == 3 &&
           find_bad_index(&file) == file.header.index_count;
}

static bool check_file(mwi_job *job, const gbo_file *file, size_t size) {
    const unsigned vertices = file->header.vertex_count;
    const unsigned indices = file->header.index_count;
    if (!has_its_size(file, size)) {
        return mwi_fail(job, MW_ERROR_MALFORMED,
                        "byte %zu: %u vertices and %u indices need %zu bytes, and the file has %zu",
                        mwi_min(size, file->layout.padded_end), vertices, indices,
                        file->layout.padded_end, size);
    }
    if (indices % 3 != 0) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte 2: %u indices are not whole triangles",
                        indices);
    }
    if (mwi_max(vertices, indices) > job->ctx->opts.max_elements) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "byte 0: %u vertices and %u indices pass the limit for an array", vertices,
                        indices);
    }
    const size_t axis = find_bad_axis(file);
    if (indices > 0 && axis < 3) {
        return mwi_fail(job, MW_ERROR_MALFORMED,
                        "byte %zu: the range of %c is not finite, or runs backwards",
                        offsetof(mwi_gbo_header, ranges) + 2 * sizeof(float) * axis, "xyz"[axis]);
    }
    const size_t bad = find_bad_index(file);
    if (bad < indices) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte %zu: index %u, and there are %u vertices",
                        file->layout.indices + sizeof(uint16_t) * bad,
                        (unsigned)number_at(file, file->layout.indices, bad), vertices);
    }
    return true;
}

static double fraction_at(const gbo_file *file, size_t array, size_t index) {
    return (double)number_at(file, array, index) / UINT16_MAX;
}

static mw_array *read_positions(mwi_job *job, const gbo_file *file) {
    mw_array *array = mwi_array_create(job, MW_F64, 3, file->header.vertex_count);
    for (size_t i = 0; array != NULL && i < 3 * array->view.count; i++) {
        const double low = (double)file->header.ranges[i % 3][0];
        const double high = (double)file->header.ranges[i % 3][1];
        double *values = mwi_array_data(array);
        values[i] = fraction_at(file, file->layout.positions, i) * (high - low) + low;
    }
    return array;
}

/* No stored normal is zero, since 0 falls between two quantisation levels. */
static mw_array *read_normals(mwi_job *job, const gbo_file *file) {
    mw_array *array = mwi_array_create(job, MW_F64, 3, file->header.vertex_count);
    for (size_t i = 0; array != NULL && i < array->view.count; i++) {
        double *normal = (double *)mwi_array_data(array) + 3 * i;
        for (size_t k = 0; k < 3; k++) {
            normal[k] = fraction_at(file, file->layout.normals, 3 * i + k) * 2 - 1;
        }
        mwi_vec3_store(normal, mwi_unit(mwi_vec3_load(normal)));
    }
    return array;
}

static mw_array *copy_numbers(mwi_job *job, const uint8_t *bytes, uint32_t components, size_t count,
                              bool normalized) {
    mw_array *array = mwi_array_create(job, MW_U16, components, count);
    if (array != NULL) {
        memcpy(mwi_array_data(array), bytes, mwi_array_bytes(array));
        array->view.normalized = normalized;
    }
    return array;
}

static mw_mesh *read_mesh(mwi_job *job, const gbo_file *file) {
    const size_t count = file->header.vertex_count;
    mw_mesh *mesh = mwi_mesh_create(job, MW_TRIANGLES, count);
    if (mesh != NULL) {
        mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, read_positions(job, file));
        mwi_streams_put(job, &mesh->streams, MW_NORMAL, 0, read_normals(job, file));
        mwi_streams_put(job, &mesh->streams, MW_UV, 0,
                        copy_numbers(job, file->bytes + file->layout.uvs, 2, count, true));
        mesh->indices = copy_numbers(job, file->bytes + file->layout.indices, 1,
                                     file->header.index_count, false);
    }
    return mesh;
}

static bool add_mesh(mwi_job *job, mw_scene *scene, const gbo_file *file) {
    const mw_index node = mwi_node_add(job, scene);
    mw_part *part = mwi_arena_array(job, scene->arena, NULL, 1, sizeof *part);
    mw_geometry *geometry = MWI_PUSH(job, &scene->geometries);
    if (node == MW_NONE || part == NULL || geometry == NULL) {
        return false;
    }
    *part = (mw_part){.mesh = read_mesh(job, file), .material = MW_NONE};
    *geometry = (mw_geometry){.parts = part, .part_count = 1};
    scene->nodes.items[node].geometry = 0;
    return mwi_ok(job) && mwi_scene_add_root(job, scene, node);
}

bool mwi_gbo_read(mwi_source *source, mw_scene *scene) {
    mwi_job *job = source->job;
    gbo_file file;
    if (!open_file(source->bytes, &file)) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte %zu: the file ends within its header",
                        source->bytes.size);
    }
    if (!check_file(job, &file, source->bytes.size)) {
        return false;
    }
    if (file.header.index_count == 0) {
        mwi_warn(job, "empty-dropped", "the mesh has no triangles");
        return true;
    }
    return add_mesh(job, scene, &file);
}
