/* Reading a mesh through the API. */
#include "mesh/mesh.h"

#include "math/bounds.h"

const char *mw_mesh_name(const mw_mesh *mesh) {
    return mesh->name;
}

uint64_t mw_mesh_revision(const mw_mesh *mesh) {
    return mesh->revision;
}

mw_index mw_mesh_tangent_uv_set(const mw_mesh *mesh) {
    return mwi_mesh_array(mesh, MW_TANGENT, 0) != NULL ? mesh->tangent_uv_set : MW_NONE;
}

mw_topology mw_mesh_topology(const mw_mesh *mesh) {
    return mesh->topology;
}

size_t mw_mesh_vertex_count(const mw_mesh *mesh) {
    return mesh->vertex_count;
}

mw_view mw_mesh_indices(const mw_mesh *mesh) {
    return mw_array_view(mesh->indices);
}

uint32_t mw_mesh_attribute_count(const mw_mesh *mesh, mw_attribute attribute) {
    uint32_t count = 0;
    for (size_t i = 0; i < mesh->streams.count; i++) {
        count += mesh->streams.items[i].attribute == attribute;
    }
    return count;
}

mw_view mw_mesh_attribute(const mw_mesh *mesh, mw_attribute attribute, uint32_t set) {
    return mw_array_view(mwi_mesh_array(mesh, attribute, set));
}

const char *mw_mesh_custom_name(const mw_mesh *mesh, uint32_t set) {
    return set < mesh->custom_names.count ? mesh->custom_names.items[set] : NULL;
}

size_t mw_mesh_target_count(const mw_mesh *mesh) {
    return mesh->targets.count;
}

mw_view mw_mesh_target(const mw_mesh *mesh, size_t target, mw_attribute attribute, uint32_t set) {
    if (target >= mesh->targets.count) {
        return mw_array_view(NULL);
    }
    return mw_array_view(mwi_streams_find(&mesh->targets.items[target], attribute, set));
}

mw_bounds mw_mesh_bounds(const mw_mesh *mesh) {
    mw_bounds bounds = mwi_bounds_empty();
    mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
    if (positions == NULL || mesh->vertex_count == 0) {
        return bounds;
    }
    const mwi_range range = mwi_array_range(positions);
    const double divisor = mwi_view_divisor(&positions->view);
    const double floor = positions->view.normalized ? -1 : -HUGE_VAL;
    for (size_t axis = 0; axis < 3; axis++) {
        bounds.low[axis] = fmax(range.low[axis] / divisor, floor);
        bounds.high[axis] = fmax(range.high[axis] / divisor, floor);
    }
    return bounds;
}
