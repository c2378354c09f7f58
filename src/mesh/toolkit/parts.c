#include "mesh/toolkit/parts.h"

bool mwi_part_has_vertices(const mw_mesh *mesh, const void *opts) {
    (void)opts;
    return mesh->vertex_count > 0 && mwi_mesh_array(mesh, MW_POSITION, 0) != NULL;
}

bool mwi_part_has_faces(const mw_mesh *mesh, const void *opts) {
    return mwi_part_has_vertices(mesh, opts) && mw_mesh_triangle_count(mesh) > 0;
}

bool mwi_parts_apply(mwi_job *job, mw_mesh **meshes, size_t count, mwi_part_test *test,
                     mwi_operation *operation, const void *opts) {
    mw_mesh **chosen = mwi_alloc(job, count, sizeof(mw_mesh *));
    size_t *places = mwi_alloc(job, count, sizeof *places);
    size_t chosen_count = 0;
    for (size_t i = 0; i < count && chosen != NULL && places != NULL; i++) {
        if (test(meshes[i], opts)) {
            places[chosen_count] = i;
            chosen[chosen_count++] = meshes[i];
        }
    }
    if (chosen_count > 0 && mwi_ok(job)) {
        operation(job, chosen, chosen_count, opts);
    }
    for (size_t i = 0; i < chosen_count; i++) {
        meshes[places[i]] = chosen[i];
    }
    mwi_free(job->ctx, chosen);
    mwi_free(job->ctx, places);
    return mwi_ok(job);
}

size_t mwi_run_end(mw_mesh *const *meshes, size_t count, size_t first) {
    size_t end = first + 1;
    while (end < count && mwi_mesh_same_vertices(meshes[first], meshes[end])) {
        end++;
    }
    return end;
}

size_t mwi_surface_run_end(const mwi_surface *surface, size_t first) {
    size_t end = first + 1;
    while (end < surface->mesh_count &&
           surface->first_vertices[end] == surface->first_vertices[first]) {
        end++;
    }
    return end;
}

bool mwi_run_set_vertices(mwi_job *job, mw_mesh **run, size_t count, const mw_mesh *vertices) {
    for (size_t i = 0; i < count; i++) {
        mw_mesh *copy = mwi_mesh_copy(job, run[i]);
        if (copy == NULL || !mwi_mesh_share_vertices(job, copy, vertices)) {
            mw_mesh_release(copy);
            return false;
        }
        mwi_mesh_replace(&run[i], copy);
    }
    return true;
}

bool mwi_part_set_corners(mwi_job *job, mw_mesh *mesh, mw_topology topology,
                          const uint32_t *corners, size_t count) {
    const mw_view view = mw_view_make(corners, MW_U32, 1, count);
    mw_array *indices = mwi_array_copy(job, &view);
    if (indices != NULL) {
        mesh->topology = topology;
        mwi_array_replace(&mesh->indices, indices);
    }
    return indices != NULL;
}

bool mwi_run_indices_create(mwi_job *job, size_t part_count, size_t most_corners,
                            mwi_run_indices *reindexed) {
    *reindexed = (mwi_run_indices){.indices = mwi_array_create(job, MW_U32, 1, most_corners),
                                   .parts = mwi_alloc(job, part_count, sizeof *reindexed->parts)};
    if (reindexed->indices == NULL || reindexed->parts == NULL) {
        return false;
    }
    reindexed->corners = mwi_array_data(reindexed->indices);
    return true;
}

void mwi_run_indices_free(const mw_context *ctx, mwi_run_indices *reindexed) {
    mwi_array_release(reindexed->indices);
    mwi_free(ctx, reindexed->parts);
    *reindexed = (mwi_run_indices){0};
}

bool mwi_run_reindex(mwi_job *job, mw_mesh **run, size_t count, const mw_mesh *vertices,
                     const mwi_run_indices *reindexed) {
    reindexed->indices->view.count = reindexed->corner_count;
    mw_mesh *used =
        mwi_mesh_reindex(job, vertices, MW_POINTS, mwi_array_retain(reindexed->indices));
    const bool shared = used != NULL && mwi_run_set_vertices(job, run, count, used);
    size_t start = 0;
    for (size_t i = 0; shared && i < count && mwi_ok(job); i++) {
        const struct mwi_wired_part *part = &reindexed->parts[i];
        mwi_part_set_corners(job, run[i], part->topology, reindexed->corners + start,
                             part->end - start);
        start = part->end;
    }
    mw_mesh_release(used);
    return mwi_ok(job);
}

double *mwi_surface_read(mwi_job *job, const mwi_surface *surface, mw_attribute attribute,
                         uint32_t set, size_t components) {
    double *values = mwi_alloc_zeroed(job, surface->vertex_count, components * sizeof *values);
    for (size_t i = 0; values != NULL && i < surface->mesh_count;
         i = mwi_surface_run_end(surface, i)) {
        const mw_array *array = mwi_mesh_array(surface->meshes[i], attribute, set);
        if (array != NULL) {
            mwi_view_read_all(job->ctx, &array->view,
                              values + components * surface->first_vertices[i]);
        }
    }
    return values;
}
