/* A posed geometry's vertices, in double and Z up, ready to be welded. */
#include "base/sizes.h"
#include "base/threads.h"
#include "mesh/influences.h"
#include "model/model.h"

typedef struct gather_context {
    mwi_job *job;
    const mw_geometry *geometry;
    mwi_deformation deformation;
    const mw_pose *pose;
    mw_index node;
    mwi_vertex_table *table;
    double *normals;
    double **uvs;
    double **colors;
} gather_context;

bool mwi_part_has_surface(const mw_part *part) {
    return mw_mesh_triangle_count(part->mesh) > 0 &&
           mwi_mesh_array(part->mesh, MW_POSITION, 0) != NULL;
}

/* Parts that share a vertex buffer are consecutive, and its vertices are added only once. */
static bool adds_vertices(const mw_geometry *geometry, size_t part) {
    const mw_part *own = &geometry->parts[part];
    return mwi_part_has_surface(own) && (part == 0 || !mwi_part_has_surface(own - 1) ||
                                         !mwi_mesh_same_vertices(own->mesh, own[-1].mesh));
}

static size_t max_set_count(const mw_geometry *geometry, mw_attribute attribute) {
    size_t most = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        if (mwi_part_has_surface(&geometry->parts[i])) {
            most = mwi_max(most, mw_mesh_attribute_count(geometry->parts[i].mesh, attribute));
        }
    }
    return most;
}

static bool number_vertices(const gather_context *work) {
    const mw_geometry *geometry = work->geometry;
    mwi_vertex_table *table = work->table;
    table->first_vertices = mwi_alloc(work->job, geometry->part_count, sizeof(size_t));
    size_t first = 0;
    for (size_t i = 0; table->first_vertices != NULL && i < geometry->part_count; i++) {
        if (adds_vertices(geometry, i)) {
            first = table->count;
            table->count = mwi_size_sum(table->count, geometry->parts[i].mesh->vertex_count);
        }
        table->first_vertices[i] = first;
    }
    if (table->count > work->job->ctx->opts.max_elements) {
        return mwi_fail(work->job, MW_ERROR_LIMIT,
                        "a mesh has %zu vertices, which passes the limit" MWI_32_BIT_NOTE,
                        table->count);
    }
    return table->first_vertices != NULL;
}

static double **allocate_sets(mwi_job *job, size_t sets, size_t count, size_t components) {
    double **arrays = sets > 0 ? mwi_alloc_zeroed(job, sets, sizeof *arrays) : NULL;
    for (size_t set = 0; arrays != NULL && set < sets; set++) {
        arrays[set] = mwi_alloc(job, count, components * sizeof(double));
    }
    return arrays;
}

static bool allocate(gather_context *work, mw_definition *definition) {
    mwi_job *job = work->job;
    mwi_vertex_table *table = work->table;
    table->positions = mwi_alloc(job, table->count, 3 * sizeof(double));
    table->influence_width = 8 * max_set_count(work->geometry, MW_JOINTS);
    if (table->influence_width > 0) {
        table->influences =
            mwi_alloc_zeroed(job, table->count, table->influence_width * sizeof(double));
    }
    if (max_set_count(work->geometry, MW_NORMAL) > 0) {
        definition->normals = work->normals = mwi_alloc(job, table->count, 3 * sizeof(double));
    }
    definition->vertex_count = table->count;
    definition->uv_set_count = max_set_count(work->geometry, MW_UV);
    definition->color_set_count = max_set_count(work->geometry, MW_COLOR);
    work->uvs = allocate_sets(job, definition->uv_set_count, table->count, 2);
    work->colors = allocate_sets(job, definition->color_set_count, table->count, 4);
    definition->uvs = (const double *const *)work->uvs;
    definition->colors = (const double *const *)work->colors;
    return mwi_ok(job);
}

typedef struct z_up_task {
    mwi_vertices vertices;
    atomic_bool finite;
} z_up_task;

static void vectors_to_z_up(double *vectors, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        mwi_vec3_store(vectors + 3 * i, mwi_z_up(mwi_vec3_at(vectors, i)));
    }
}

static void range_to_z_up(void *data, size_t begin, size_t end) {
    z_up_task *work = data;
    vectors_to_z_up(work->vertices.positions, begin, end);
    if (work->vertices.normals != NULL) {
        vectors_to_z_up(work->vertices.normals, begin, end);
    }
    if (!mwi_all_finite(work->vertices.positions + 3 * begin, 3 * (end - begin))) {
        atomic_store(&work->finite, false);
    }
}

static bool gather_shape(const gather_context *work, const mw_mesh *mesh, size_t first) {
    z_up_task task = {{work->table->positions + 3 * first, NULL, NULL}, true};
    if (mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL) {
        task.vertices.normals = work->normals + 3 * first;
    } else if (work->normals != NULL) {
        memset(work->normals + 3 * first, 0, 3 * mesh->vertex_count * sizeof(double));
    }
    mwi_pose_deform(work->pose, work->node, mesh, &work->deformation, task.vertices);
    mwi_parallel_for(mesh->ctx, mesh->vertex_count, MWI_VERTEX_GRAIN, range_to_z_up, &task);
    return atomic_load(&task.finite) ||
           mwi_fail(work->job, MW_ERROR_LIMIT,
                    "the pose puts vertices beyond the range of doubles");
}

static void gather_set(const gather_context *work, const mw_mesh *mesh, mw_attribute attribute,
                       uint32_t set, double *out) {
    const size_t components = attribute == MW_COLOR ? 4 : 2;
    const mw_array *array = mwi_mesh_array(mesh, attribute, set);
    if (array == NULL) {
        for (size_t i = 0; i < components * mesh->vertex_count; i++) {
            out[i] = attribute == MW_COLOR ? 1 : 0;
        }
        return;
    }
    mwi_morph_stream(mesh, &work->deformation, attribute, set, out);
    for (size_t i = mesh->vertex_count; array->view.components == 3 && i-- > 0;) {
        mwi_vec3_store(out + 4 * i, mwi_vec3_at(out, i));
        out[4 * i + 3] = 1;
    }
}

typedef struct weld_key_task {
    const mw_mesh *mesh;
    double *keys;
    size_t width;
} weld_key_task;

static bool fill_weld_keys(mwi_job *job, void *data, size_t chunk) {
    const weld_key_task *work = data;
    mwi_influence *list = mwi_alloc(job, work->width, sizeof *list);
    const size_t end = mwi_min((chunk + 1) * MWI_VERTEX_GRAIN, work->mesh->vertex_count);
    for (size_t vertex = chunk * MWI_VERTEX_GRAIN; list != NULL && vertex < end; vertex++) {
        const size_t count = mwi_influences_read(work->mesh, vertex, list);
        for (size_t i = 0; i < count; i++) {
            work->keys[vertex * work->width + 2 * i] = list[i].joint;
            work->keys[vertex * work->width + 2 * i + 1] = list[i].weight;
        }
    }
    mwi_free(job->ctx, list);
    return list != NULL;
}

static bool gather_part(const gather_context *work, const mw_definition *definition, size_t part) {
    const mw_mesh *mesh = work->geometry->parts[part].mesh;
    const mwi_vertex_table *table = work->table;
    const size_t first = table->first_vertices[part];
    for (uint32_t set = 0; set < definition->uv_set_count; set++) {
        gather_set(work, mesh, MW_UV, set, work->uvs[set] + 2 * first);
    }
    for (uint32_t set = 0; set < definition->color_set_count; set++) {
        gather_set(work, mesh, MW_COLOR, set, work->colors[set] + 4 * first);
    }
    if (table->influences != NULL) {
        weld_key_task keys = {mesh, table->influences + first * table->influence_width,
                              table->influence_width};
        mwi_parallel_tasks(work->job, NULL, mesh->vertex_count / MWI_VERTEX_GRAIN + 1,
                           fill_weld_keys, &keys);
    }
    return mwi_ok(work->job) && gather_shape(work, mesh, first);
}

bool mwi_gather_vertices(mwi_job *job, const mw_pose *pose, mw_index node, mwi_vertex_table *table,
                         mw_definition *definition) {
    gather_context work = {.job = job,
                           .geometry = &pose->scene->geometries.items[definition->geometry],
                           .pose = pose,
                           .node = node,
                           .table = table};
    bool sound = mwi_pose_deformation(job, pose, node, &work.deformation) &&
                 number_vertices(&work) && allocate(&work, definition);
    for (size_t part = 0; sound && part < work.geometry->part_count; part++) {
        sound = !adds_vertices(work.geometry, part) || gather_part(&work, definition, part);
    }
    mwi_palette_free(job->ctx, &work.deformation.palette);
    return sound;
}

void mwi_vertex_table_free(const mw_context *ctx, mwi_vertex_table *table) {
    mwi_free(ctx, table->first_vertices);
    mwi_free(ctx, table->positions);
    mwi_free(ctx, table->influences);
}
