/* Builds a mesh from a subset of another's vertices. Values keep their types. */
#include "base/threads.h"
#include "mesh/mesh.h"

#include <string.h>

typedef struct selection {
    const mw_view *from;
    const uint32_t *elements;
    char *out;
} selection;

/* The stores could alias `work`, so all that the loop needs is read before it. */
static inline void copy_elements(const selection *work, size_t begin, size_t end, size_t size) {
    const mw_view from = *work->from;
    const uint32_t *elements = work->elements;
    char *out = work->out;
    for (size_t i = begin; i < end; i++) {
        memcpy(out + i * size, mwi_view_at(&from, elements[i]), size);
    }
}

/* The common sizes have their own cases, so that each copy is a few moves and not a call. */
static void select_range(void *data, size_t begin, size_t end) {
    const selection *work = data;
    const size_t size = mwi_view_element_size(work->from);
    if (size == 4) {
        copy_elements(work, begin, end, 4);
    } else if (size == 6) {
        copy_elements(work, begin, end, 6);
    } else if (size == 8) {
        copy_elements(work, begin, end, 8);
    } else if (size == 12) {
        copy_elements(work, begin, end, 12);
    } else if (size == 16) {
        copy_elements(work, begin, end, 16);
    } else if (size == 24) {
        copy_elements(work, begin, end, 24);
    } else {
        copy_elements(work, begin, end, size);
    }
}

mw_array *mwi_array_select(mwi_job *job, const mw_array *array, const uint32_t *elements,
                           size_t count) {
    const mw_view *view = &array->view;
    mw_array *chosen = mwi_array_create(job, view->type, view->components, count);
    if (chosen != NULL) {
        chosen->view.normalized = view->normalized;
        chosen->columns = array->columns;
        mwi_array_copy_rounding(chosen, array);
        selection work = {view, elements, mwi_array_data(chosen)};
        mwi_parallel_for(job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, select_range, &work);
    }
    return chosen;
}

static void select_streams(mwi_job *job, const mwi_streams *streams, const uint32_t *vertices,
                           size_t count) {
    for (size_t i = 0; i < streams->count && mwi_ok(job); i++) {
        mw_array **place = &streams->items[i].array;
        mwi_array_replace(place, mwi_array_select(job, *place, vertices, count));
    }
}

mw_mesh *mwi_mesh_select(mwi_job *job, const mw_mesh *mesh, const uint32_t *vertices,
                         size_t count) {
    mw_mesh *chosen = mwi_mesh_copy(job, mesh);
    if (chosen == NULL) {
        return NULL;
    }
    chosen->vertex_count = count;
    mwi_array_replace(&chosen->indices, NULL);
    select_streams(job, &chosen->streams, vertices, count);
    for (size_t i = 0; i < chosen->targets.count; i++) {
        select_streams(job, &chosen->targets.items[i], vertices, count);
    }
    if (!mwi_ok(job)) {
        mwi_mesh_replace(&chosen, NULL);
    }
    return chosen;
}

/* Returns how many vertices are used, and lists them. */
static size_t renumber(uint32_t *corners, size_t corner_count, uint32_t *numbers, uint32_t *used,
                       size_t vertex_count) {
    for (size_t i = 0; i < corner_count; i++) {
        numbers[corners[i]] = 1;
    }
    uint32_t count = 0;
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++) {
        const uint32_t is_used = numbers[vertex];
        numbers[vertex] = count;
        used[count] = vertex;
        count += is_used;
    }
    for (size_t i = 0; i < corner_count; i++) {
        corners[i] = numbers[corners[i]];
    }
    return count;
}

mw_mesh *mwi_mesh_reindex(mwi_job *job, const mw_mesh *mesh, mw_topology topology,
                          mw_array *indices) {
    uint32_t *numbers = mwi_alloc_zeroed(job, mesh->vertex_count, sizeof *numbers);
    uint32_t *used = mwi_alloc(job, mesh->vertex_count, sizeof *used);
    mw_mesh *made = NULL;
    if (indices != NULL && numbers != NULL && used != NULL) {
        const size_t count = renumber(mwi_array_data(indices), indices->view.count, numbers, used,
                                      mesh->vertex_count);
        made = count == mesh->vertex_count ? mwi_mesh_copy(job, mesh)
                                           : mwi_mesh_select(job, mesh, used, count);
    }
    if (made != NULL) {
        made->topology = topology;
        mwi_array_replace(&made->indices, mwi_array_retain(indices));
    }
    mwi_array_release(indices);
    mwi_free(job->ctx, numbers);
    mwi_free(job->ctx, used);
    return made;
}

bool mwi_mesh_drop_unused(mwi_job *job, mw_mesh **mesh) {
    const mw_mesh *before = *mesh;
    if (before->indices == NULL) {
        return true;
    }
    mw_mesh *after = mwi_mesh_reindex(job, before, before->topology,
                                      mwi_array_convert(job, before->indices, MW_U32));
    if (after != NULL && after->vertex_count < before->vertex_count) {
        mwi_mesh_replace(mesh, mw_mesh_retain(after));
    }
    mw_mesh_release(after);
    return after != NULL;
}
