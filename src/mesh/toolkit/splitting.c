#include "mesh/toolkit/splitting.h"

static uint32_t vertex_with_group(mwi_job *job, mwi_splitting *work, uint32_t vertex,
                                  uint32_t group) {
    const uint32_t held = work->groups.items[vertex];
    if (held == MW_NONE) {
        work->groups.items[vertex] = group;
    }
    if (held == MW_NONE || group == held || group == MW_NONE ||
        mwi_all_equal(work->values + work->width * held, work->values + work->width * group,
                      work->width)) {
        return vertex;
    }
    const uint64_t key = (uint64_t)vertex << 32 | group;
    uint32_t copy = mwi_map_get(&work->copies, key);
    if (copy == MW_NONE && MWI_PUSH(job, &work->sources) && MWI_PUSH(job, &work->groups)) {
        copy = (uint32_t)work->groups.count - 1;
        work->sources.items[copy] = vertex;
        work->groups.items[copy] = group;
        mwi_map_set(job, &work->copies, key, copy);
    }
    return copy;
}

mw_mesh *mwi_splitting_begin(mwi_job *job, mwi_splitting *work) {
    const mwi_surface *surface = work->surface;
    const mw_mesh *mesh = surface->meshes[work->first];
    const size_t end = mwi_surface_run_end(surface, work->first);
    const size_t count = mesh->vertex_count;
    const uint32_t start = surface->first_vertices[work->first];
    const uint32_t *groups = work->corner_groups;
    if (!MWI_EXTEND(job, &work->sources, count) || !MWI_EXTEND(job, &work->groups, count)) {
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        work->sources.items[i] = i;
        work->groups.items[i] = groups != NULL ? MW_NONE : start + i;
    }
    for (size_t i = (size_t)3 * surface->first_triangles[work->first];
         groups != NULL && i < (size_t)3 * surface->first_triangles[end] && mwi_ok(job); i++) {
        surface->corners[i] = vertex_with_group(job, work, surface->corners[i] - start, groups[i]);
    }
    if (!mwi_ok(job)) {
        return NULL;
    }
    return work->sources.count > count
               ? mwi_mesh_select(job, mesh, work->sources.items, work->sources.count)
               : mwi_mesh_copy(job, mesh);
}

void mwi_splitting_finish(mwi_job *job, mwi_splitting *work, mw_mesh **meshes, mw_mesh *vertices) {
    const mwi_surface *surface = work->surface;
    const size_t end = mwi_surface_run_end(surface, work->first);
    if (vertices != NULL && mwi_ok(job)) {
        mwi_run_set_vertices(job, meshes + work->first, end - work->first, vertices);
    }
    for (size_t i = work->first; work->copies.count > 0 && i < end && mwi_ok(job); i++) {
        const size_t start = surface->first_triangles[i];
        mwi_part_set_corners(job, meshes[i], MW_TRIANGLES, surface->corners + 3 * start,
                             3 * (surface->first_triangles[i + 1] - start));
    }
    mw_mesh_release(vertices);
    mwi_free(job->ctx, work->sources.items);
    mwi_free(job->ctx, work->groups.items);
    mwi_map_free(job->ctx, &work->copies);
}
