#include "meshes.h"

#include "base/map.h"

double component_of(mw_view view, size_t element, size_t component) {
    double values[MWI_MAX_COMPONENTS];
    assert_true(element < view.count && component < view.components);
    view.data = mwi_view_at(&view, element);
    view.count = 1;
    mw_view_read_doubles(view, values);
    return values[component];
}

void check_view(mw_view actual, mw_view expected, double tolerance, const char *file, int line) {
    check_near((double)actual.count, (double)expected.count, 0, file, line);
    check_near(actual.components, expected.components, 0, file, line);
    for (size_t i = 0; i < expected.count; i++) {
        for (size_t k = 0; k < expected.components; k++) {
            check_near(component_of(actual, i, k), component_of(expected, i, k), tolerance, file,
                       line);
        }
    }
}

mw_mesh *triangles(const fixture *f, mw_view positions, mw_view indices) {
    mw_mesh *mesh = mw_mesh_create(f->ctx, MW_TRIANGLES, positions, indices, NULL);
    assert_non_null(mesh);
    return mesh;
}

void put(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_view values) {
    assert_ok(mw_mesh_set_attribute(mesh, attribute, set, values, NULL));
}

mw_mesh *make_fold(const fixture *f) {
    return triangles(f, DOUBLES(3, 0, 0, 0, 0, 1, 0, -2, 0, 0, 0, 0, 0, 0, 0, -1, 0, 1, 0),
                     INDICES(0, 1, 2, 3, 4, 5));
}

mw_mesh *make_soup(const fixture *f, size_t vertex_count, size_t triangle_count) {
    double *values = test_calloc(vertex_count, 3 * sizeof *values);
    uint32_t *corners = test_calloc(triangle_count, 3 * sizeof *corners);
    random_fill(values, 3 * vertex_count, -1, 1);
    for (size_t i = 0; i < 3 * triangle_count; i++) {
        corners[i] = random_below(vertex_count);
    }
    mw_mesh *mesh = triangles(f, mw_view_make(values, MW_F64, 3, vertex_count),
                              mw_view_make(corners, MW_U32, 1, 3 * triangle_count));
    random_fill(values, 2 * vertex_count, 0, 1);
    put(mesh, MW_UV, 0, mw_view_make(values, MW_F64, 2, vertex_count));
    test_free(values);
    test_free(corners);
    return mesh;
}

mw_mesh *make_part(const mw_mesh *mesh, mw_topology topology, mw_view indices) {
    mw_mesh *part = mw_mesh_copy(mesh, NULL);
    assert_ok(mw_mesh_set_indices(part, topology, indices, NULL));
    return part;
}

mwi_vec3 element_of(mw_view view, size_t element) {
    return (mwi_vec3){component_of(view, element, 0), component_of(view, element, 1),
                      component_of(view, element, 2)};
}

mwi_vec3 value_of(const mw_mesh *mesh, mw_attribute attribute, size_t vertex) {
    return element_of(mw_mesh_attribute(mesh, attribute, 0), vertex);
}

uint32_t vertex_at(const mw_mesh *mesh, size_t corner) {
    const mw_view indices = mw_mesh_indices(mesh);
    return indices.count > 0 ? (uint32_t)component_of(indices, corner, 0) : (uint32_t)corner;
}

mwi_vec3 cross_of(const mw_mesh *mesh, size_t triangle) {
    return mwi_triangle_cross(value_of(mesh, MW_POSITION, vertex_at(mesh, 3 * triangle)),
                              value_of(mesh, MW_POSITION, vertex_at(mesh, 3 * triangle + 1)),
                              value_of(mesh, MW_POSITION, vertex_at(mesh, 3 * triangle + 2)));
}

double volume_of(const mw_mesh *mesh) {
    double volume = 0;
    for (size_t i = 0; i < mw_mesh_triangle_count(mesh); i++) {
        volume += mwi_dot(value_of(mesh, MW_POSITION, vertex_at(mesh, 3 * i)), cross_of(mesh, i));
    }
    return volume / 6;
}

static uint64_t hash_array(uint64_t hash, const mw_array *array) {
    for (size_t i = 0; array != NULL && i < array->view.count; i++) {
        hash = mwi_hash_mix(hash, mwi_hash_bytes(mwi_view_at(&array->view, i),
                                                 mwi_view_element_size(&array->view)));
    }
    return hash;
}

static uint64_t hash_streams(uint64_t hash, const mwi_streams *streams) {
    for (size_t i = 0; i < streams->count; i++) {
        hash = hash_array(hash + streams->items[i].attribute, streams->items[i].array);
    }
    return hash;
}

uint64_t hash_of(const mw_mesh *mesh) {
    uint64_t hash = hash_streams(hash_array(mesh->topology, mesh->indices), &mesh->streams);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        hash = hash_streams(hash, &mesh->targets.items[i]);
    }
    return hash;
}

void assert_idle(fixture *f, mw_mesh *mesh, mwi_operation *operation, const void *opts) {
    const uint64_t revision = mw_mesh_revision(mesh);
    const void *positions = mw_mesh_attribute(mesh, MW_POSITION, 0).data;
    mwi_job job = mwi_job_begin(f->ctx, NULL);
    bool changed = true;
    assert_ok(mwi_mesh_apply(&job, mesh, operation, opts, &changed, NULL));
    assert_false(changed);
    assert_int_equal(mw_mesh_revision(mesh), revision);
    assert_ptr_equal(mw_mesh_attribute(mesh, MW_POSITION, 0).data, positions);
}
