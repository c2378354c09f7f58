/* What every operation's call of the API does before and after. */
#include "mesh/operations.h"

bool mwi_mesh_check_unshared(mwi_job *job, const mw_mesh *mesh) {
    return atomic_load(&mesh->references) == 1 ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the mesh is shared, and so cannot be changed");
}

/* These measure afresh, since the caller may have edited on without invalidating. */
bool mwi_mesh_check_values(mwi_job *job, const mw_mesh *mesh) {
    for (size_t i = 0; i < mesh->streams.count && mwi_ok(job); i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        if (mesh->exposed && !mwi_view_measure(mesh->ctx, &stream->array->view).finite) {
            mwi_array_check_within(job, stream->array, -HUGE_VAL, HUGE_VAL,
                                   mwi_attribute_noun(stream->attribute));
        }
    }
    return mwi_ok(job);
}

bool mwi_mesh_check_indices(mwi_job *job, const mw_mesh *mesh) {
    const double last = (double)mesh->vertex_count - 1;
    return !mesh->exposed || mesh->indices == NULL ||
           mwi_view_measure(mesh->ctx, &mesh->indices->view).high[0] <= last ||
           mwi_array_check_within(job, mesh->indices, 0, last, "indices");
}

mw_status mwi_mesh_commit(mwi_job *job, mw_mesh *mesh, mw_mesh *result, bool *changed,
                          mw_error *err) {
    const bool differs = mwi_job_flush(job) && result != NULL && result != mesh;
    if (differs) {
        mwi_mesh_swap_contents(mesh, result);
        mesh->revision++;
    }
    if (changed != NULL) {
        *changed = differs;
    }
    mw_mesh_release(result);
    return mwi_job_end(job, err);
}

mw_status mwi_mesh_apply(mwi_job *job, mw_mesh *mesh, mwi_operation *operation, const void *opts,
                         bool *changed, mw_error *err) {
    mw_mesh *result = NULL;
    if (mwi_mesh_check_unshared(job, mesh) && mwi_mesh_check_values(job, mesh) &&
        mwi_mesh_check_indices(job, mesh)) {
        result = mw_mesh_retain(mesh);
        operation(job, &result, 1, opts);
    }
    return mwi_mesh_commit(job, mesh, result, changed, err);
}
