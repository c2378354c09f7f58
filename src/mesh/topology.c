/* Lists, strips and fans, all seen as triangles. */
#include "mesh/mesh.h"

size_t mwi_mesh_corner_count(const mw_mesh *mesh) {
    return mesh->indices != NULL ? mesh->indices->view.count : mesh->vertex_count;
}

size_t mw_mesh_triangle_count(const mw_mesh *mesh) {
    const size_t corners = mwi_mesh_corner_count(mesh);
    if (mesh->topology < MW_TRIANGLES || corners < 3) {
        return 0;
    }
    return mesh->topology == MW_TRIANGLES ? corners / 3 : corners - 2;
}

size_t mwi_mesh_line_count(const mw_mesh *mesh) {
    const size_t corners = mwi_mesh_corner_count(mesh);
    if (mesh->topology == MW_POINTS || mesh->topology >= MW_TRIANGLES || corners < 2) {
        return 0;
    }
    return mesh->topology == MW_LINES ? corners / 2 : corners - (mesh->topology == MW_LINE_STRIP);
}

void mwi_mesh_read_corners(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out) {
    if (mesh->indices != NULL) {
        mwi_view_read_whole(&mesh->indices->view, first, count, UINT32_MAX, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = (uint32_t)(first + i);
    }
}

void mwi_mesh_read_triangles(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out) {
    if (mesh->topology == MW_TRIANGLES) {
        mwi_mesh_read_corners(mesh, 3 * first, 3 * count, out);
        return;
    }
    for (size_t i = first; i < first + count; i++, out += 3) {
        if (mesh->topology == MW_TRIANGLE_FAN) {
            mwi_mesh_read_corners(mesh, i + 1, 2, out);
            mwi_mesh_read_corners(mesh, 0, 1, out + 2);
        } else {
            /* Every second triangle of a strip has its winding reversed, to match its
             * neighbours. */
            mwi_mesh_read_corners(mesh, i, 1, out);
            mwi_mesh_read_corners(mesh, i + 1 + i % 2, 1, out + 1);
            mwi_mesh_read_corners(mesh, i + 2 - i % 2, 1, out + 2);
        }
    }
}

void mw_mesh_read_triangles(const mw_mesh *mesh, uint32_t *out) {
    mwi_mesh_read_triangles(mesh, 0, mw_mesh_triangle_count(mesh), out);
}

bool mwi_mesh_reverse_winding(mwi_job *job, mw_mesh *mesh) {
    const size_t count = mw_mesh_triangle_count(mesh);
    if (count == 0) {
        return true;
    }
    mw_array *reversed = mwi_array_create(job, MW_U32, 1, 3 * count);
    if (reversed == NULL) {
        return false;
    }
    uint32_t *corners = mwi_array_data(reversed);
    mwi_mesh_read_triangles(mesh, 0, count, corners);
    for (size_t i = 0; i < count; i++, corners += 3) {
        const uint32_t second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
    }
    mwi_array_replace(&mesh->indices, reversed);
    mesh->topology = MW_TRIANGLES;
    return true;
}

uint32_t mwi_mesh_primitive_size(const mw_mesh *mesh) {
    if (mesh->topology == MW_POINTS) {
        return 1;
    }
    return mesh->topology >= MW_TRIANGLES ? 3 : 2;
}

size_t mwi_mesh_primitive_count(const mw_mesh *mesh) {
    return mesh->topology == MW_POINTS ? mwi_mesh_corner_count(mesh)
                                       : mw_mesh_triangle_count(mesh) + mwi_mesh_line_count(mesh);
}

void mwi_mesh_read_primitives(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out) {
    const size_t size = mwi_mesh_primitive_size(mesh);
    if (size == 3) {
        mwi_mesh_read_triangles(mesh, first, count, out);
    } else if (mesh->topology == MW_POINTS || mesh->topology == MW_LINES) {
        mwi_mesh_read_corners(mesh, size * first, size * count, out);
    } else {
        for (size_t i = first; i < first + count; i++, out += 2) {
            mwi_mesh_read_corners(mesh, i, 1, out);
            mwi_mesh_read_corners(mesh, (i + 1) % mwi_mesh_corner_count(mesh), 1, out + 1);
        }
    }
}
