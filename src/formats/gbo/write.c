/* Writes all triangles as one mesh, merging the vertices that quantise to the same values. */
#include "formats/formats.h"

#include "base/map.h"
#include "base/number.h"
#include "formats/gbo/layout.h"
#include "scene/snapshot.h"

#include <float.h>

enum {
    MAX_TRIANGLES = UINT16_MAX / 3
};

typedef struct gbo_vertex {
    uint16_t position[3];
    uint16_t uv[2];
    uint16_t normal[3];
} gbo_vertex;

typedef struct gbo_mesh {
    mwi_gbo_header header;
    gbo_vertex *vertices;
    uint16_t *indices;
    mwi_map vertex_by_hash;
    double tile[2]; /* subtracted from the current mesh's UVs */
} gbo_mesh;

static size_t stored_triangles(const mw_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            count += mw_mesh_triangle_count(geometry->parts[k].mesh);
        }
    }
    return count;
}

/* Only used vertices are written, so they fit whenever the indices do. --simplify counts a shared
 * mesh once, so its copies must be merged first. */
static bool check_count(mwi_job *job, const mw_scene *scene, size_t triangles) {
    if (triangles <= MAX_TRIANGLES) {
        return true;
    }
    return mwi_fail(job, MW_ERROR_LIMIT,
                    "%zu triangles need %zu indices, and GBO holds 65535: "
                    "`meshwright mesh IN OUT %s--simplify %d` would fit",
                    triangles, 3 * triangles, triangles > stored_triangles(scene) ? "--merge " : "",
                    MAX_TRIANGLES);
}

/* Rounded outwards, so that every point is inside. */
static bool choose_ranges(mwi_job *job, const mw_bounds *bounds, mwi_gbo_header *header) {
    double size = 0;
    double stored_size = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double low = bounds->low[axis];
        const double high = bounds->high[axis];
        if (low < -(double)FLT_MAX || high > (double)FLT_MAX) {
            return mwi_fail(job, MW_ERROR_LIMIT, "a position is too large for GBO's floats");
        }
        float *range = header->ranges[axis];
        range[0] = (double)(float)low > low ? nextafterf((float)low, -FLT_MAX) : (float)low;
        range[1] = (double)(float)high < high ? nextafterf((float)high, FLT_MAX) : (float)high;
        size = fmax(size, high - low);
        stored_size = fmax(stored_size, (double)range[1] - (double)range[0]);
    }
    if (size > 0 && stored_size > 2 * size) {
        mwi_warn(job, "precision-lost", "so far from the origin, GBO's steps are %s apart",
                 mwi_show(stored_size / UINT16_MAX).text);
    }
    return true;
}

/* An empty range quantises everything to 0. */
static uint16_t nearest_step(double value, double low, double high) {
    const double fraction = high > low ? (value - low) / (high - low) : 0;
    return (uint16_t)lround(mwi_clamp(fraction, 0, 1) * UINT16_MAX);
}

/* With no normals a mesh is flat-shaded, as glTF shows it. */
static mwi_vec3 normal_at(const mwi_snapshot_mesh *mesh, size_t corner) {
    const mwi_vec3 up = {0, 1, 0};
    const mwi_vec3 flat = mwi_unit_or(mwi_snapshot_face_normal(mesh, corner / 3), up);
    if (mesh->normals == NULL) {
        return flat;
    }
    return mwi_unit_or(mwi_vec3_at(mesh->normals, mesh->corners[corner]), flat);
}

/* UVs that stay within one repeat of a texture show the same when moved to 0 to 1. */
static double choose_tile(mwi_job *job, const mwi_snapshot_mesh *mesh, size_t axis) {
    const double half_step = 0.5 / UINT16_MAX;
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        low = fmin(low, mesh->uvs[2 * i + axis] + half_step);
        high = fmax(high, mesh->uvs[2 * i + axis] - half_step);
    }
    if (low >= 0 && high <= 1) {
        return 0;
    }
    if (high <= floor(low) + 1) {
        mwi_warn(job, "value-mended",
                 "GBO holds UVs from 0 to 1, and those outside were moved by whole repeats");
        return floor(low);
    }
    mwi_warn(job, "value-mended", "GBO holds UVs from 0 to 1, and those outside were clamped");
    return 0;
}

static gbo_vertex quantize(const gbo_mesh *out, const mwi_snapshot_mesh *mesh, size_t corner) {
    const size_t vertex = mesh->corners[corner];
    gbo_vertex stored = {0};
    double normal[3];
    mwi_vec3_store(normal, normal_at(mesh, corner));
    for (size_t k = 0; k < 3; k++) {
        const float *range = out->header.ranges[k];
        stored.position[k] =
            nearest_step(mesh->positions[3 * vertex + k], (double)range[0], (double)range[1]);
        stored.normal[k] = nearest_step(normal[k], -1, 1);
    }
    for (size_t k = 0; mesh->uvs != NULL && k < 2; k++) {
        stored.uv[k] = nearest_step(mesh->uvs[2 * vertex + k] - out->tile[k], 0, 1);
    }
    return stored;
}

static void add_corner(mwi_job *job, gbo_mesh *out, gbo_vertex vertex) {
    const uint64_t hash = mwi_hash_bytes(&vertex, sizeof vertex);
    mw_index index = mwi_map_get(&out->vertex_by_hash, hash);
    if (index == MW_NONE || memcmp(&out->vertices[index], &vertex, sizeof vertex) != 0) {
        index = out->header.vertex_count++;
        out->vertices[index] = vertex;
        mwi_map_set(job, &out->vertex_by_hash, hash, index);
    }
    out->indices[out->header.index_count++] = (uint16_t)index;
}

static bool merge(mwi_job *job, const mwi_snapshot *snapshot, gbo_mesh *out) {
    out->vertices = mwi_alloc(job, 3 * snapshot->triangle_count, sizeof *out->vertices);
    out->indices = mwi_alloc(job, 3 * snapshot->triangle_count, sizeof *out->indices);
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        for (size_t k = 0; mesh->uvs != NULL && k < 2; k++) {
            out->tile[k] = choose_tile(job, mesh, k);
        }
        for (size_t corner = 0; corner < 3 * mesh->primitive_count && mwi_ok(job); corner++) {
            add_corner(job, out, quantize(out, mesh, corner));
        }
    }
    return mwi_ok(job);
}

static void write_member(mwi_output *output, const gbo_mesh *mesh, size_t offset, size_t count) {
    for (size_t i = 0; i < mesh->header.vertex_count; i++) {
        mwi_output_write(output, (const char *)&mesh->vertices[i] + offset,
                         count * sizeof(uint16_t));
    }
}

static void write_mesh(mwi_output *output, const gbo_mesh *mesh) {
    static const uint8_t zeros[4] = {0};
    const mwi_gbo_layout layout = mwi_gbo_layout_of(&mesh->header);
    mwi_output_open(output, NULL, layout.padded_end);
    mwi_output_write(output, &mesh->header, sizeof mesh->header);
    write_member(output, mesh, offsetof(gbo_vertex, position), 3);
    write_member(output, mesh, offsetof(gbo_vertex, uv), 2);
    write_member(output, mesh, offsetof(gbo_vertex, normal), 3);
    mwi_output_write(output, mesh->indices, layout.end - layout.indices);
    mwi_output_write(output, zeros, layout.padded_end - layout.end);
}

bool mwi_gbo_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    static const mwi_format_features features = {.name = "GBO", .normals = true, .uvs = true};
    mwi_job *job = output->job;
    mwi_snapshot snapshot;
    gbo_mesh mesh = {0};
    if (mwi_snapshot_create(job, scene, &features, opts, &snapshot) &&
        check_count(job, scene, snapshot.triangle_count) &&
        choose_ranges(job, &snapshot.bounds, &mesh.header) && merge(job, &snapshot, &mesh)) {
        write_mesh(output, &mesh);
    }
    mwi_free(job->ctx, mesh.vertices);
    mwi_free(job->ctx, mesh.indices);
    mwi_map_free(job->ctx, &mesh.vertex_by_hash);
    mwi_snapshot_free(job->ctx, &snapshot);
    return mwi_ok(job);
}
