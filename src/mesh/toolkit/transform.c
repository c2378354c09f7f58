/* Baking a matrix into vertices and their morph targets. */
#include "base/checks.h"
#include "base/threads.h"
#include "mesh/toolkit/shading.h"

mwi_matrix mwi_transform_matrix_read(mwi_job *job, const double *given) {
    if (given == NULL) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no matrix");
        return mwi_matrix_identity();
    }
    const mwi_matrix matrix = mwi_matrix_load(given);
    mwi_matrix inverse;
    if (mwi_check_affine(job, "the matrix", given) && !mwi_matrix_invert(&matrix, &inverse)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the matrix is singular");
    }
    return matrix;
}

static bool is_translation(const mwi_matrix *matrix) {
    const mwi_matrix translation = mwi_matrix_translation(mwi_matrix_column(matrix, 3));
    return mwi_all_equal(matrix->m, translation.m, 16);
}

typedef struct delta_task {
    mwi_matrix matrix;
    const mw_array *directions; /* the deltas' base vectors, if those are normalised */
    double *deltas;
    size_t components;
} delta_task;

/* A displacement is scaled by the factor that normalises its base direction, which is right at
 * every morph weight. */
static void transform_delta_range(void *data, size_t begin, size_t end) {
    const delta_task *work = data;
    for (size_t i = begin; i < end; i++) {
        double length = 1;
        if (work->directions != NULL) {
            double direction[4];
            mwi_view_read(work->directions->ctx, &work->directions->view, i, 1, direction);
            length = mwi_length(mwi_matrix_vector(&work->matrix, mwi_vec3_load(direction)));
        }
        double *shift = work->deltas + work->components * i;
        const mwi_vec3 turned = mwi_matrix_vector(&work->matrix, mwi_vec3_load(shift));
        mwi_vec3_store(shift, isnormal(length) ? mwi_scale(turned, 1 / length) : turned);
    }
}

static bool check_finite(mwi_job *job, mw_array *array, mw_attribute attribute) {
    return mwi_array_range(array).finite ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the matrix makes the %s too large to hold",
                    mwi_attribute_noun(attribute));
}

/* The mesh's own normals and tangents are still the old ones. */
static void transform_target(mwi_job *job, const mw_mesh *mesh, const mwi_streams *target,
                             const mwi_matrix *matrix) {
    for (size_t i = 0; i < target->count; i++) {
        mwi_stream *stream = &target->items[i];
        const mw_attribute attribute = stream->attribute;
        mw_array *deltas =
            attribute <= MW_TANGENT ? mwi_array_convert(job, stream->array, MW_F64) : NULL;
        if (deltas != NULL) {
            delta_task work = {attribute == MW_NORMAL ? mwi_matrix_for_normals(matrix) : *matrix,
                               attribute == MW_POSITION ? NULL : mwi_mesh_array(mesh, attribute, 0),
                               mwi_array_data(deltas), deltas->view.components};
            mwi_parallel_for(job->ctx, mesh->vertex_count, MWI_VERTEX_GRAIN, transform_delta_range,
                             &work);
            mwi_array_replace(&stream->array, deltas);
            check_finite(job, deltas, attribute);
        }
    }
}

/* Gives the mesh its own copy in double. NULL if it has no such attribute. */
static double *widen(mwi_job *job, mw_mesh *mesh, mw_attribute attribute) {
    mwi_stream *stream = mwi_streams_entry(&mesh->streams, attribute, 0);
    mw_array *wide = stream != NULL ? mwi_array_convert(job, stream->array, MW_F64) : NULL;
    if (wide == NULL) {
        return NULL;
    }
    mwi_array_replace(&stream->array, wide);
    return mwi_array_data(wide);
}

static void transform_vertices(mwi_job *job, mw_mesh *mesh, const mwi_matrix *matrix) {
    mwi_vertices vertices = {.positions = widen(job, mesh, MW_POSITION)};
    if (!is_translation(matrix)) {
        for (size_t i = 0; i < mesh->targets.count && mwi_ok(job); i++) {
            transform_target(job, mesh, &mesh->targets.items[i], matrix);
        }
        vertices.normals = widen(job, mesh, MW_NORMAL);
        vertices.tangents = widen(job, mesh, MW_TANGENT);
    }
    if (!mwi_ok(job)) {
        return;
    }
    mwi_vertices_transform(job->ctx, vertices, mesh->vertex_count, matrix);
    if (vertices.normals != NULL && vertices.tangents != NULL) {
        /* A non-uniform scale magnifies the rounding error in a file's tangents. */
        mwi_straighten_tangents(job->ctx, vertices, mesh->vertex_count);
    }
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        if (stream->attribute <= MW_TANGENT) {
            check_finite(job, stream->array, stream->attribute);
        }
    }
}

static bool transform_placed(mwi_job *job, mw_mesh **meshes, size_t count, const void *matrix) {
    for (size_t first = 0, end = 0; first < count && mwi_ok(job); first = end) {
        end = mwi_run_end(meshes, count, first);
        mw_mesh *moved = mwi_mesh_copy(job, meshes[first]);
        if (moved != NULL) {
            transform_vertices(job, moved, matrix);
        }
        if (mwi_ok(job)) {
            mwi_run_set_vertices(job, meshes + first, end - first, moved);
        }
        mw_mesh_release(moved);
    }
    for (size_t i = 0; mwi_matrix_determinant(matrix) < 0 && i < count && mwi_ok(job); i++) {
        mwi_mesh_reverse_winding(job, meshes[i]);
    }
    return mwi_ok(job);
}

bool mwi_transform_meshes(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    return mwi_matrix_is_identity(opts) ||
           mwi_parts_apply(job, meshes, count, mwi_part_has_vertices, transform_placed, opts);
}

mw_status mw_mesh_transform(mw_mesh *mesh, const double matrix[16], bool *changed, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mwi_matrix own = mwi_transform_matrix_read(&job, matrix);
    return mwi_mesh_apply(&job, mesh, mwi_transform_meshes, &own, changed, err);
}
