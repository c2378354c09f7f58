/* Several meshes as one, with the union of their attributes. */
#include "base/sizes.h"
#include "base/threads.h"
#include "mesh/toolkit/shading.h"

#include <string.h>

typedef struct piece {
    mw_mesh *mesh;
    size_t first_vertex;
    size_t first_corner;
} piece;

typedef struct merge_task {
    MWI_LIST(piece) pieces;
    mw_mesh *merged;
} merge_task;

static mw_topology list_topology(mw_topology topology) {
    if (topology >= MW_TRIANGLES) {
        return MW_TRIANGLES;
    }
    return topology == MW_POINTS ? MW_POINTS : MW_LINES;
}

static size_t list_corner_count(const mw_mesh *mesh) {
    return mesh->topology == MW_POINTS
               ? mwi_mesh_corner_count(mesh)
               : 3 * mw_mesh_triangle_count(mesh) + 2 * mwi_mesh_line_count(mesh);
}

static void take_piece(mwi_job *job, merge_task *work, const mw_mesh *mesh, size_t index) {
    static const char *const nouns[] = {
        [MW_POINTS] = "points", [MW_LINES] = "lines", [MW_TRIANGLES] = "triangles"};
    const mw_topology topology = list_topology(mesh->topology);
    if (work->pieces.count > 0 && topology != work->merged->topology) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "mesh %zu has %s, which cannot be merged with %s",
                      index, nouns[topology], nouns[work->merged->topology]);
        return;
    }
    work->merged->topology = topology;
    if (mesh->targets.count > 0) {
        mwi_warn(job, "feature-dropped",
                 "the morph targets of mesh %zu cannot be merged, and were dropped", index);
    }
    piece *added = MWI_PUSH(job, &work->pieces);
    if (added != NULL && (added->mesh = mwi_mesh_copy(job, mesh)) != NULL) {
        mwi_mesh_remove_targets(added->mesh);
    }
}

static const mw_mesh *first_with(const merge_task *work, mw_attribute attribute) {
    for (size_t i = 0; i < work->pieces.count; i++) {
        if (mwi_mesh_array(work->pieces.items[i].mesh, attribute, 0) != NULL) {
            return work->pieces.items[i].mesh;
        }
    }
    return NULL;
}

/* For lines and points, and where there are no UVs: any unit normal, and a perpendicular
 * tangent. */
static void put_any_direction(mwi_job *job, mw_mesh *mesh, mw_attribute attribute) {
    const uint32_t components = attribute == MW_NORMAL ? 3 : 4;
    mw_array *array = mwi_array_create(job, MW_F64, components, mesh->vertex_count);
    const mw_array *normals = mwi_mesh_array(mesh, MW_NORMAL, 0);
    for (size_t i = 0; array != NULL && i < mesh->vertex_count; i++) {
        double values[4] = {0, 0, 0, 1};
        mwi_vec3_store(values, MWI_DEFAULT_NORMAL);
        if (normals != NULL) {
            mwi_view_read(job->ctx, &normals->view, i, 1, values);
        }
        if (attribute == MW_TANGENT) {
            mwi_vec3_store(values, mwi_perpendicular(mwi_vec3_load(values)));
        }
        memcpy((double *)mwi_array_data(array) + components * i, values,
               components * sizeof *values);
    }
    mwi_streams_put(job, &mesh->streams, attribute, 0, array);
}

static void complete_normals(mwi_job *job, mw_mesh **place) {
    const mw_normal_opts opts = {.mode = MW_NORMALS_MISSING};
    if (mwi_mesh_array(*place, MW_NORMAL, 0) == NULL && mwi_compute_normals(job, place, 1, &opts) &&
        mwi_mesh_array(*place, MW_NORMAL, 0) == NULL) {
        put_any_direction(job, *place, MW_NORMAL);
    }
}

static void complete_tangents(mwi_job *job, mw_mesh **place, mw_index uv_set) {
    const mw_tangent_opts opts = {.method = MW_TANGENTS_MIKKTSPACE, .uv_set = uv_set};
    if ((uv_set == MW_NONE || mwi_compute_tangents(job, place, 1, &opts)) &&
        mwi_mesh_array(*place, MW_TANGENT, 0) == NULL) {
        put_any_direction(job, *place, MW_TANGENT);
    }
}

static void complete_shading(mwi_job *job, const merge_task *work) {
    const bool with_normals = first_with(work, MW_NORMAL) != NULL;
    const mw_mesh *model = first_with(work, MW_TANGENT);
    const bool with_tangents = model != NULL;
    work->merged->tangent_uv_set = with_tangents ? model->tangent_uv_set : 0;
    for (size_t i = 0; i < work->pieces.count && mwi_ok(job); i++) {
        if (with_normals) {
            complete_normals(job, &work->pieces.items[i].mesh);
        }
        if (with_tangents && mwi_ok(job)) {
            complete_tangents(job, &work->pieces.items[i].mesh, work->merged->tangent_uv_set);
        }
    }
}

/* Custom sets are matched by name, since each mesh numbers its own. */
static const mw_array *array_in(const mw_mesh *mesh, const mw_mesh *merged,
                                const mwi_stream *stream) {
    if (stream->attribute != MW_CUSTOM) {
        return mwi_mesh_array(mesh, stream->attribute, stream->set);
    }
    for (uint32_t set = 0; set < mesh->custom_names.count; set++) {
        if (strcmp(mesh->custom_names.items[set], merged->custom_names.items[stream->set]) == 0) {
            return mwi_mesh_array(mesh, MW_CUSTOM, set);
        }
    }
    return NULL;
}

static bool same_form(const mw_view *a, const mw_view *b) {
    return a->type == b->type && a->normalized == b->normalized && a->components == b->components;
}

/* An array in the pieces' own type if they agree on one, and otherwise in double. */
static mw_array *create_array(mwi_job *job, const merge_task *work, const mwi_stream *stream,
                              const mw_array *model) {
    bool uniform = true;
    uint32_t components = model->view.components;
    for (size_t i = 0; i < work->pieces.count; i++) {
        const mw_array *own = array_in(work->pieces.items[i].mesh, work->merged, stream);
        uniform &=
            own != NULL ? same_form(&own->view, &model->view) : stream->attribute != MW_COLOR;
        if (own != NULL && own->view.components > components) {
            components = own->view.components;
        }
    }
    mw_array *array = mwi_array_create(job, uniform ? model->view.type : MW_F64, components,
                                       work->merged->vertex_count);
    if (array != NULL) {
        array->view.normalized = uniform && model->view.normalized;
        array->columns = components == model->view.components ? model->columns : 1;
    }
    return array;
}

static void add_streams(mwi_job *job, const merge_task *work, const mw_mesh *mesh) {
    mw_mesh *merged = work->merged;
    for (size_t i = 0; i < mesh->streams.count && mwi_ok(job); i++) {
        mwi_stream stream = mesh->streams.items[i];
        if (stream.attribute == MW_CUSTOM) {
            stream.set = mwi_mesh_custom_set(job, merged, mesh->custom_names.items[stream.set]);
        }
        if (mwi_ok(job) && mwi_mesh_array(merged, stream.attribute, stream.set) == NULL) {
            mwi_streams_put(job, &merged->streams, stream.attribute, stream.set,
                            create_array(job, work, &stream, stream.array));
        }
    }
}

static void copy_values(const mw_array *own, const mwi_stream *stream, const piece *from) {
    const mw_view *to = &stream->array->view;
    const size_t count = from->mesh->vertex_count;
    void *out = (char *)mwi_array_data(stream->array) + from->first_vertex * to->stride;
    if (own != NULL && same_form(&own->view, to)) {
        mwi_view_gather(&own->view, 0, count, out, to->stride);
    } else if (own != NULL && own->view.components == to->components) {
        mwi_view_read(own->ctx, &own->view, 0, count, out);
    } else if (own == NULL && stream->attribute != MW_COLOR) {
        memset(out, 0, count * to->stride);
    } else {
        double *values = out;
        for (size_t i = 0; i < count * to->components; i++) {
            values[i] = stream->attribute == MW_COLOR;
        }
        for (size_t i = 0; own != NULL && i < count; i++) {
            mwi_view_read(own->ctx, &own->view, i, 1, values + i * to->components);
        }
    }
}

static void copy_corners(const piece *from, uint32_t *out) {
    const mw_mesh *mesh = from->mesh;
    const size_t count = list_corner_count(mesh);
    if (mesh->topology >= MW_TRIANGLES) {
        mw_mesh_read_triangles(mesh, out);
    } else if (mesh->topology <= MW_LINES) {
        mwi_mesh_read_corners(mesh, 0, count, out);
    } else {
        for (size_t i = 0; i < count; i++) {
            mwi_mesh_read_corners(mesh, (i + 1) / 2 % mwi_mesh_corner_count(mesh), 1, out + i);
        }
    }
    for (size_t i = 0; i < count; i++) {
        out[i] += (uint32_t)from->first_vertex;
    }
}

static void copy_range(void *data, size_t begin, size_t end) {
    const merge_task *work = data;
    const mw_mesh *merged = work->merged;
    for (const piece *from = work->pieces.items + begin; from < work->pieces.items + end; from++) {
        for (size_t i = 0; i < merged->streams.count; i++) {
            const mwi_stream *stream = &merged->streams.items[i];
            copy_values(array_in(from->mesh, merged, stream), stream, from);
        }
        copy_corners(from, (uint32_t *)mwi_array_data(merged->indices) + from->first_corner);
    }
}

static bool lay_out(mwi_job *job, const merge_task *work) {
    mw_mesh *merged = work->merged;
    size_t corner_count = 0;
    for (size_t i = 0; i < work->pieces.count; i++) {
        piece *next = &work->pieces.items[i];
        next->first_vertex = merged->vertex_count;
        next->first_corner = corner_count;
        merged->vertex_count = mwi_size_sum(merged->vertex_count, next->mesh->vertex_count);
        corner_count = mwi_size_sum(corner_count, list_corner_count(next->mesh));
    }
    const size_t most = mwi_max(merged->vertex_count, corner_count);
    if (most > job->ctx->opts.max_elements) {
        return mwi_fail(
            job, MW_ERROR_LIMIT,
            "the merged mesh has %zu vertices or corners, which passes the limit" MWI_32_BIT_NOTE,
            most);
    }
    merged->indices = mwi_array_create(job, MW_U32, 1, corner_count);
    for (size_t i = 0; i < work->pieces.count; i++) {
        add_streams(job, work, work->pieces.items[i].mesh);
    }
    return mwi_ok(job);
}

static void join_pieces(mwi_job *job, merge_task *work) {
    mw_mesh *merged = work->merged;
    complete_shading(job, work);
    if (!mwi_ok(job) || !lay_out(job, work)) {
        return;
    }
    const size_t count = work->pieces.count;
    const size_t grain = mwi_size_product(count, MWI_VERTEX_GRAIN) / merged->vertex_count + 1;
    mwi_parallel_for(job->ctx, count, grain, copy_range, work);
    const mw_array *joints = NULL;
    for (uint32_t set = 0; (joints = mwi_mesh_array(merged, MW_JOINTS, set)) != NULL; set++) {
        if (joints->view.type == MW_F64) {
            mwi_streams_put(job, &merged->streams, MW_JOINTS, set,
                            mwi_array_convert(job, joints, MW_U16));
        }
    }
}

mw_mesh *mwi_merge_meshes(mwi_job *job, mw_mesh *const *meshes, size_t count) {
    merge_task work = {.merged = mwi_mesh_create(job, MW_TRIANGLES, 0)};
    if (work.merged == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        if (mwi_part_has_vertices(meshes[i], NULL)) {
            take_piece(job, &work, meshes[i], i);
        }
    }
    if (work.pieces.count == 0) {
        mwi_streams_put(job, &work.merged->streams, MW_POSITION, 0,
                        mwi_array_create(job, MW_F64, 3, 0));
    } else if (mwi_ok(job)) {
        join_pieces(job, &work);
    }
    for (size_t i = 0; i < work.pieces.count; i++) {
        mw_mesh_release(work.pieces.items[i].mesh);
    }
    mwi_free(job->ctx, work.pieces.items);
    if (!mwi_ok(job)) {
        mwi_mesh_replace(&work.merged, NULL);
    }
    return work.merged;
}

mw_mesh *mw_mesh_merge(mw_context *ctx, mw_mesh *const *meshes, size_t count, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    for (size_t i = 0; i < count && mwi_ok(&job); i++) {
        if (meshes == NULL || meshes[i] == NULL || meshes[i]->ctx != ctx) {
            mwi_set_error(&job, MW_ERROR_ARGUMENT, "mesh %zu is missing, or of another context", i);
        } else {
            job.subject = meshes[i]->name;
            mwi_mesh_check_values(&job, meshes[i]);
            mwi_mesh_check_indices(&job, meshes[i]);
            job.subject = NULL;
        }
    }
    return mwi_mesh_finish(&job, mwi_ok(&job) ? mwi_merge_meshes(&job, meshes, count) : NULL, err);
}
