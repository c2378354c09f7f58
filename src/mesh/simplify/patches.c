/* From a group's meshes to points, wedges and triangles. */
#include "base/pages.h"
#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "mesh/simplify/simplifier.h"

/* Positions are welded within this fraction of the mesh's size, to allow for float rounding. */
#define SAME_PLACE 1e-6

enum {
    PREFETCH_DISTANCE = 64,
    NEIGHBOURHOOD = 16 /* wedges, among which the order of triangles does not matter */
};

static bool is_flat_triangle(const mw_mesh *mesh, size_t triangle) {
    uint32_t vertices[3];
    double positions[9];
    double normals[9];
    mwi_mesh_read_triangles(mesh, triangle, 1, vertices);
    for (size_t k = 0; k < 3; k++) {
        mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_POSITION, 0)->view, vertices[k], 1,
                      positions + 3 * k);
        mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_NORMAL, 0)->view, vertices[k], 1,
                      normals + 3 * k);
    }
    const mwi_vec3 first = mwi_vec3_at(normals, 0);
    const mwi_vec3 face = mwi_triangle_cross(mwi_vec3_at(positions, 0), mwi_vec3_at(positions, 1),
                                             mwi_vec3_at(positions, 2));
    return mwi_length(mwi_sub(first, mwi_vec3_at(normals, 1))) < 1e-5 &&
           mwi_length(mwi_sub(first, mwi_vec3_at(normals, 2))) < 1e-5 && mwi_dot(face, first) >= 0;
}

/* Whether the mesh is faceted. One made of large planes keeps its own normals well enough. */
static bool is_flat_shaded(const mw_mesh *mesh) {
    const size_t triangles = mw_mesh_triangle_count(mesh);
    bool flat = mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL && triangles > 0 &&
                mwi_mesh_array(mesh, MW_POSITION, 0) != NULL && mesh->vertex_count > triangles;
    for (size_t i = 0; flat && i < triangles; i++) {
        flat = is_flat_triangle(mesh, i);
    }
    return flat;
}

static bool take_mesh(mwi_job *job, mwi_patch *patch, size_t index) {
    mw_mesh *const *given = patch->group.meshes;
    mw_mesh **mesh = &patch->meshes[index];
    const bool shared =
        (index > 0 && mwi_mesh_same_vertices(given[index], given[index - 1])) ||
        (index + 1 < patch->group.count && mwi_mesh_same_vertices(given[index], given[index + 1]));
    *mesh = mwi_mesh_copy(job, given[index]);
    if (*mesh == NULL || (shared && !mwi_mesh_drop_unused(job, mesh))) {
        return false;
    }

    /* The surface would give two meshes with the very same arrays one run of vertices. */
    mw_array *positions = mwi_mesh_array(*mesh, MW_POSITION, 0);
    if (shared && positions != NULL) {
        mwi_streams_put(job, &(*mesh)->streams, MW_POSITION, 0,
                        mwi_array_wrap(job, positions->blob, positions->view));
    }
    patch->flat[index] = is_flat_shaded(*mesh);
    if (patch->flat[index]) {
        mwi_mesh_remove(*mesh, MW_NORMAL, 0);
        mwi_mesh_remove(*mesh, MW_TANGENT, 0);
    }
    return mwi_ok(job);
}

static uint32_t *split_copy(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                            mwi_trait trait) {
    uint32_t *copy = leaders != NULL ? mwi_alloc(job, surface->vertex_count, sizeof *copy) : NULL;
    if (copy != NULL) {
        memcpy(copy, leaders, surface->vertex_count * sizeof *copy);
        mwi_surface_split(job, surface, trait, copy);
    }
    return copy;
}

bool mwi_patch_open(mwi_job *job, void *simplifier, size_t index) {
    mwi_patch *patch = &((mwi_simplifier *)simplifier)->patches[index];
    const mwi_surface *surface = &patch->surface;
    patch->meshes = mwi_alloc_zeroed(job, patch->group.count, sizeof(mw_mesh *));
    patch->flat = mwi_alloc_zeroed(job, patch->group.count, sizeof *patch->flat);
    for (size_t i = 0; i < patch->group.count && mwi_ok(job); i++) {
        take_mesh(job, patch, i);
    }
    if (!mwi_ok(job) ||
        !mwi_surface_create(job, patch->meshes, patch->group.count, &patch->surface)) {
        return false;
    }
    patch->points = mwi_surface_weld(job, surface, mwi_surface_step(surface, SAME_PLACE));
    if (patch->points == NULL ||
        !mwi_surface_split(job, surface, MWI_TRAIT_MOTION, patch->points)) {
        return false;
    }
    patch->charts = split_copy(job, surface, patch->points, MWI_TRAIT_PAINT);
    patch->wedges = split_copy(job, surface, patch->charts, MWI_TRAIT_SHADING);
    if (patch->wedges == NULL) {
        return false;
    }
    for (uint32_t vertex = 0; vertex < surface->vertex_count; vertex++) {
        patch->point_count += patch->points[vertex] == vertex;
        patch->wedge_count += patch->wedges[vertex] == vertex;
        patch->has_hard_edges |= patch->wedges[vertex] != patch->charts[vertex];
    }
    patch->triangle_count = surface->triangle_count;
    return mwi_ok(job);
}

static uint32_t cell_number(double steps) {
    return steps < 1023 ? (uint32_t)steps : 1023;
}

static uint32_t place_key(const mwi_surface *surface, double steps_per_unit, uint32_t vertex) {
    const mwi_vec3 offset =
        mwi_sub(mwi_vec3_at(surface->positions, vertex), mwi_vec3_load(surface->bounds.low));
    const mwi_vec3 cell = mwi_scale(offset, steps_per_unit);
    return mwi_morton_key(cell_number(cell.x), cell_number(cell.y), cell_number(cell.z));
}

/* Lists the wedges' leaders, with those of a point together. `starts` is scratch space. */
static void list_wedges(const mwi_patch *patch, uint32_t *starts, uint64_t *order) {
    const size_t count = patch->surface.vertex_count;
    memset(starts, 0, count * sizeof *starts);
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        starts[patch->points[vertex]] += patch->wedges[vertex] == vertex;
    }
    for (uint32_t vertex = 0, total = 0; vertex < count; vertex++) {
        const uint32_t size = starts[vertex];
        starts[vertex] = total;
        total += size;
    }
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (patch->wedges[vertex] == vertex) {
            order[starts[patch->points[vertex]]++] = vertex;
        }
    }
}

typedef struct numbering {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    uint64_t *order; /* each wedge's place on the curve, and its leader */
} numbering;

static void find_places(void *data, size_t begin, size_t end) {
    const numbering *work = data;
    const mwi_surface *surface = &work->patch->surface;
    const mwi_vec3 size = mwi_bounds_size(&surface->bounds);
    const double steps_per_unit = 1023 / fmax(fmax(size.x, size.y), fmax(size.z, 1e-300));
    for (size_t i = begin; i < end; i++) {
        const uint32_t vertex = (uint32_t)work->order[i];
        work->order[i] =
            mwi_keyed(place_key(surface, steps_per_unit, work->patch->points[vertex]), vertex);
    }
}

/* A point's first wedge is the one that has its leader, and that wedge writes the point. */
static void write_wedges(void *data, size_t begin, size_t end) {
    const numbering *work = data;
    const mwi_simplifier *s = work->s;
    const mwi_patch *patch = work->patch;
    for (size_t i = begin; i < end; i++) {
        const uint32_t vertex = (uint32_t)work->order[i];
        const uint32_t wedge = patch->first_wedge + (uint32_t)i;
        const uint32_t point = s->original.points[wedge];
        if (patch->points[vertex] == vertex) {
            const bool seam = i + 1 < patch->wedge_count && s->original.points[wedge + 1] == point;
            s->positions[point] = mwi_vec3_at(patch->surface.positions, vertex);
            s->flags[point] = (uint8_t)(MWI_POINT_FRESH | (seam ? MWI_POINT_SEAM : 0));
        }
        s->original.vertices[wedge] = vertex;
        s->original.charts[wedge] = patch->charts[vertex];
        patch->points[vertex] = wedge;
    }
}

/* Numbers the points along a Morton curve, and the wedges point by point. Afterwards
 * `patch->wedges` has the number of each vertex's wedge. */
static void number_wedges(const mwi_simplifier *s, const mwi_patch *patch, uint64_t *order) {
    const size_t count = patch->wedge_count;
    numbering work = {s, patch, order};
    mwi_parallel_for(s->job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, find_places, &work);
    mwi_sort_keyed(order, order + count, count);
    for (uint32_t i = 0, next = patch->first_point; i < count; i++) {
        next += patch->points[(uint32_t)order[i]] == (uint32_t)order[i];
        s->original.points[patch->first_wedge + i] = next - 1;
    }
    mwi_parallel_for(s->job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, write_wedges, &work);
    uint32_t *restrict wedges = patch->wedges;
    const uint32_t *restrict numbers = patch->points;
    for (size_t vertex = 0, end = patch->surface.vertex_count; vertex < end; vertex++) {
        wedges[vertex] = numbers[wedges[vertex]];
    }
}

static uint32_t wedge_at(const mwi_patch *patch, size_t corner) {
    return patch->wedges[patch->surface.corners[corner]];
}

typedef struct ordering {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    uint32_t *keys;
    mwi_fans order;
} ordering;

static void find_keys(void *data, size_t begin, size_t end) {
    const ordering *work = data;
    for (size_t i = begin; i < end; i++) {
        work->keys[i] = (wedge_at(work->patch, 3 * i) - work->patch->first_wedge) / NEIGHBOURHOOD;
    }
}

static void write_triangles(void *data, size_t begin, size_t end) {
    const ordering *work = data;
    const mwi_simplifier *s = work->s;
    for (size_t i = begin; i < end; i++) {
        const size_t coming = work->order.corners[mwi_min(i + PREFETCH_DISTANCE, end - 1)];
        __builtin_prefetch(work->patch->surface.corners + 3 * coming);
        uint32_t wedges[3];
        uint32_t points[3];
        for (size_t k = 0; k < 3; k++) {
            wedges[k] = wedge_at(work->patch, (size_t)3 * work->order.corners[i] + k);
            points[k] = s->original.points[wedges[k]];
        }
        if (points[0] == points[1] || points[1] == points[2] || points[2] == points[0]) {
            points[0] = points[1] = points[2] = MW_NONE;
        }
        memcpy(s->corner_wedges + 3 * (work->patch->first_triangle + i), wedges, sizeof wedges);
        memcpy(s->corner_points + 3 * (work->patch->first_triangle + i), points, sizeof points);
    }
}

/* Triangles follow their first wedges, so that neighbours are near in memory too. */
static void number_triangles(mwi_job *job, const mwi_simplifier *s, const mwi_patch *patch) {
    const size_t count = patch->triangle_count;
    ordering work = {s, patch, mwi_alloc_prefaulted(job, count, sizeof(uint32_t)), {0}};
    if (work.keys == NULL) {
        return;
    }
    mwi_parallel_for(job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, find_keys, &work);
    if (mwi_fans_create(job, work.keys, count, patch->wedge_count / NEIGHBOURHOOD + 1,
                        &work.order)) {
        mwi_parallel_for(job->ctx, count, (size_t)16 * MWI_VERTEX_GRAIN, write_triangles, &work);
    }
    mwi_fans_free(job->ctx, &work.order);
    mwi_free(job->ctx, work.keys);
}

bool mwi_patch_number(mwi_job *job, void *simplifier, size_t index) {
    const mwi_simplifier *s = simplifier;
    mwi_patch *patch = &s->patches[index];
    uint64_t *order = mwi_alloc_prefaulted(job, patch->wedge_count, 2 * sizeof *order);
    uint32_t *starts = mwi_alloc(job, patch->surface.vertex_count, sizeof *starts);
    if (order != NULL && starts != NULL) {
        list_wedges(patch, starts, order);
        number_wedges(s, patch, order);
        number_triangles(job, s, patch);
    }
    void *const blocks[] = {order, starts, patch->points, patch->charts, patch->wedges};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    patch->points = patch->charts = patch->wedges = NULL;
    return mwi_ok(job);
}

uint32_t mwi_first_wedge_of(const mwi_simplifier *s, size_t point) {
    size_t low = 0;
    for (size_t high = s->wedge_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (s->original.points[middle] < point) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}
