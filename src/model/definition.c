/* From vertices to a welded surface. */
#include "base/sizes.h"
#include "base/threads.h"
#include "mesh/weld.h"
#include "model/model.h"
#include "scene/plain_material.h"

typedef struct definition_builder {
    mwi_job *job;
    const mw_geometry *geometry;
    mwi_vertex_table table;
    uint32_t *point_numbers; /* for each vertex; until they are known, its point's first vertex */
    size_t triangle_count;
    uint32_t *corners;
    uint32_t *triangles;
    mw_index *materials;
    atomic_size_t dropped;
} definition_builder;

typedef struct part_reader {
    const mw_part *part;
    mw_index material;
    uint32_t first_vertex;
    bool reverse;
    uint32_t *corners;
    mw_index *materials;
} part_reader;

static void read_triangle_range(void *data, size_t begin, size_t end) {
    const part_reader *work = data;
    mwi_mesh_read_triangles(work->part->mesh, begin, end - begin, work->corners + 3 * begin);
    for (size_t i = begin; i < end; i++) {
        uint32_t *corner = work->corners + 3 * i;
        const uint32_t second = corner[work->reverse ? 2 : 1];
        const uint32_t third = corner[work->reverse ? 1 : 2];
        corner[0] += work->first_vertex;
        corner[1] = second + work->first_vertex;
        corner[2] = third + work->first_vertex;
        work->materials[i] = work->material;
    }
}

static bool allocate_triangles(definition_builder *work, mw_definition *definition) {
    mwi_job *job = work->job;
    for (size_t i = 0; i < work->geometry->part_count; i++) {
        const mw_part *part = &work->geometry->parts[i];
        work->triangle_count =
            mwi_size_sum(work->triangle_count,
                         mwi_part_has_surface(part) ? mw_mesh_triangle_count(part->mesh) : 0);
    }
    if (UINT64_C(3) * work->triangle_count > job->ctx->opts.max_elements) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "a mesh has %zu triangles, which passes the limit" MWI_32_BIT_NOTE,
                        work->triangle_count);
    }
    const size_t count = work->triangle_count;
    definition->corner_vertices = work->corners = mwi_alloc(job, count, 3 * sizeof(uint32_t));
    definition->triangles = work->triangles = mwi_alloc(job, count, 3 * sizeof(uint32_t));
    definition->materials = work->materials = mwi_alloc(job, count, sizeof(mw_index));
    return mwi_ok(job);
}

static void read_triangles(const definition_builder *work, const mw_scene *scene, bool reverse) {
    size_t first = 0;
    for (size_t i = 0; i < work->geometry->part_count; i++) {
        const mw_part *part = &work->geometry->parts[i];
        const size_t count = mwi_part_has_surface(part) ? mw_mesh_triangle_count(part->mesh) : 0;
        part_reader reading = {part,
                               mwi_part_is_bare(scene, part) ? MW_NONE : part->material,
                               (uint32_t)work->table.first_vertices[i],
                               reverse,
                               work->corners + 3 * first,
                               work->materials + first};
        mwi_parallel_for(work->job->ctx, count, MWI_VERTEX_GRAIN, read_triangle_range, &reading);
        first += count;
    }
}

/* Points are numbered in the order of their first vertices, and replace the positions. A point that
 * no triangle uses is left out. */
static bool number_points(definition_builder *work, mw_definition *definition) {
    mwi_vertex_table *table = &work->table;
    uint32_t *numbers = work->point_numbers;
    bool *used = mwi_alloc_zeroed(work->job, table->count, sizeof *used);
    if (used == NULL) {
        return false;
    }
    for (size_t i = 0; i < 3 * work->triangle_count; i++) {
        used[numbers[work->corners[i]]] = true;
    }
    uint32_t count = 0;
    for (size_t vertex = 0; vertex < table->count; vertex++) {
        if (used[vertex]) {
            mwi_vec3_store(table->positions + (size_t)3 * count,
                           mwi_vec3_at(table->positions, vertex));
            numbers[vertex] = count++;
        } else {
            numbers[vertex] = numbers[numbers[vertex]];
        }
    }
    mwi_free(work->job->ctx, used);
    definition->point_count = count;
    return true;
}

/* A triangle that is to be dropped gets MW_NONE for its first point. */
static void weld_triangle_range(void *data, size_t begin, size_t end) {
    definition_builder *work = data;
    const double *points = work->table.positions;
    size_t dropped = 0;
    for (size_t i = begin; i < end; i++) {
        uint32_t *triangle = work->triangles + 3 * i;
        for (size_t k = 0; k < 3; k++) {
            triangle[k] = work->point_numbers[work->corners[3 * i + k]];
        }
        const mwi_vec3 cross =
            mwi_triangle_cross(mwi_vec3_at(points, triangle[0]), mwi_vec3_at(points, triangle[1]),
                               mwi_vec3_at(points, triangle[2]));
        if (mwi_dot(cross, cross) <= MWI_NO_AREA * MWI_NO_AREA || triangle[1] == triangle[2]) {
            triangle[0] = MW_NONE;
            dropped++;
        }
    }
    atomic_fetch_add(&work->dropped, dropped);
}

static void compact_triangles(const definition_builder *work) {
    size_t kept = 0;
    for (size_t i = 0; i < work->triangle_count; i++) {
        if (work->triangles[3 * i] != MW_NONE) {
            memmove(work->triangles + 3 * kept, work->triangles + 3 * i, 3 * sizeof(uint32_t));
            memmove(work->corners + 3 * kept, work->corners + 3 * i, 3 * sizeof(uint32_t));
            work->materials[kept++] = work->materials[i];
        }
    }
}

static bool weld(definition_builder *work, double distance, mw_definition *definition) {
    mwi_job *job = work->job;
    const mwi_vertex_table *table = &work->table;
    const mwi_weld_input input = {table->positions, table->count, table->influences,
                                  table->influence_width, distance};
    work->point_numbers = mwi_alloc(job, table->count, sizeof(uint32_t));
    if (work->point_numbers == NULL || !mwi_weld(job, &input, work->point_numbers) ||
        !number_points(work, definition)) {
        return false;
    }
    mwi_parallel_for(job->ctx, work->triangle_count, MWI_VERTEX_GRAIN, weld_triangle_range, work);
    definition->dropped_triangles = atomic_load(&work->dropped);
    definition->triangle_count = work->triangle_count - definition->dropped_triangles;
    if (definition->dropped_triangles > 0) {
        compact_triangles(work);
    }
    definition->points = work->table.positions;
    work->table.positions = NULL;
    return true;
}

bool mwi_definition_build(mwi_job *job, const mw_pose *pose, mw_index node,
                          const mw_model_opts *opts, mw_definition *definition) {
    const mw_scene *scene = pose->scene;
    definition_builder work = {.job = job,
                               .geometry = &scene->geometries.items[definition->geometry]};
    bool sound = mwi_gather_vertices(job, pose, node, &work.table, definition) &&
                 allocate_triangles(&work, definition);
    if (sound) {
        read_triangles(&work, scene, mwi_pose_mirrors_skin(pose, node));
        sound = weld(&work, opts->weld_distance, definition);
    }
    mwi_free(job->ctx, work.point_numbers);
    mwi_vertex_table_free(job->ctx, &work.table);
    return sound && mwi_definition_link_edges(job, definition, opts);
}

static void free_sets(const mw_context *ctx, const double *const *sets, size_t count) {
    for (size_t i = 0; sets != NULL && i < count; i++) {
        mwi_free(ctx, (void *)sets[i]);
    }
    mwi_free(ctx, (void *)sets);
}

void mwi_definition_free(const mw_context *ctx, mw_definition *definition) {
    const void *const arrays[] = {definition->points,     definition->triangles,
                                  definition->materials,  definition->twins,
                                  definition->edge_flags, definition->corner_vertices,
                                  definition->normals};
    for (size_t i = 0; i < MWI_COUNT(arrays); i++) {
        mwi_free(ctx, (void *)arrays[i]);
    }
    free_sets(ctx, definition->uvs, definition->uv_set_count);
    free_sets(ctx, definition->colors, definition->color_set_count);
}
