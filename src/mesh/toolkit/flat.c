/* Flat normals: three vertices and one normal for each triangle. */
#include "base/sizes.h"
#include "base/threads.h"
#include "mesh/toolkit/shading.h"

#include <string.h>

typedef struct flat_normal_task {
    const mw_mesh *mesh;
    uint32_t *corners;
    size_t triangle_count;
    double *normals; /* for each corner */
    atomic_bool differs;
} flat_normal_task;

static void drop_invalid_triangles(mwi_job *job, flat_normal_task *work) {
    const size_t vertex_count = work->mesh->vertex_count;
    size_t kept = 0;
    for (size_t i = 0; i < work->triangle_count; i++) {
        const uint32_t *corners = work->corners + 3 * i;
        const size_t highest = mwi_max(corners[0], mwi_max(corners[1], corners[2]));
        if (highest < vertex_count) {
            memmove(work->corners + 3 * kept++, corners, 3 * sizeof *corners);
        } else {
            mwi_warn(job, "data-dropped",
                     "triangle %zu was dropped: it has index %zu, and there are %zu vertices", i,
                     highest, vertex_count);
        }
    }
    work->triangle_count = kept;
}

/* Zeros where there is no array. */
static void read_corners(const flat_normal_task *work, const mw_array *array, size_t triangle,
                         mwi_vec3 *out) {
    for (size_t k = 0; k < 3; k++) {
        double values[3] = {0};
        if (array != NULL) {
            mwi_view_read(array->ctx, &array->view, work->corners[3 * triangle + k], 1, values);
        }
        out[k] = mwi_vec3_load(values);
    }
}

static void facet_range(void *data, size_t begin, size_t end) {
    flat_normal_task *work = data;
    const mw_array *positions = mwi_mesh_array(work->mesh, MW_POSITION, 0);
    const mw_array *normals = mwi_mesh_array(work->mesh, MW_NORMAL, 0);
    bool differs = false;
    for (size_t i = begin; i < end; i++) {
        mwi_vec3 points[3];
        mwi_vec3 own[3];
        read_corners(work, positions, i, points);
        const mwi_vec3 cross = mwi_triangle_cross(points[0], points[1], points[2]);
        const double size = mwi_taxicab_length(cross);
        read_corners(work, differs && isnormal(size) ? NULL : normals, i, own);
        const mwi_vec3 normal = isnormal(size) ? mwi_unit(mwi_scale(cross, 1 / size))
                                               : mwi_unit_or(own[0], MWI_DEFAULT_NORMAL);
        for (size_t k = 0; k < 3; k++) {
            differs |= !mwi_same_normal(own[k], normal);
            mwi_vec3_store(work->normals + 9 * i + 3 * k, normal);
        }
    }
    if (differs) {
        atomic_store(&work->differs, true);
    }
}

static bool uses_each_vertex_once(mwi_job *job, const flat_normal_task *work) {
    const size_t count = work->mesh->vertex_count;
    bool *used = count == 3 * work->triangle_count ? mwi_alloc_zeroed(job, count, 1) : NULL;
    bool once = used != NULL;
    for (size_t i = 0; once && i < count; i++) {
        once = !used[work->corners[i]];
        used[work->corners[i]] = true;
    }
    mwi_free(job->ctx, used);
    return once;
}

static void follow_with_targets(mwi_job *job, mw_mesh *mesh) {
    mwi_surface surface = {0};
    bool *renewed = mwi_alloc(job, mesh->vertex_count, sizeof *renewed);
    if (renewed != NULL && mwi_surface_create(job, &mesh, 1, &surface)) {
        memset(renewed, true, mesh->vertex_count * sizeof *renewed);
        mwi_derive_target_normals(job, &surface, NULL, renewed);
    }
    mwi_surface_free(job->ctx, &surface);
    mwi_free(job->ctx, renewed);
}

static mw_mesh *split_mesh(mwi_job *job, const flat_normal_task *work, mw_array *normals) {
    mw_mesh *bare = mwi_mesh_copy(job, work->mesh);
    if (bare == NULL) {
        return NULL;
    }
    /* The old normals are about to be replaced, so they are not copied. */
    if (bare->targets.count == 0) {
        mwi_mesh_remove(bare, MW_NORMAL, 0);
    }
    mw_mesh *split = mwi_mesh_select(job, bare, work->corners, 3 * work->triangle_count);
    mw_mesh_release(bare);
    if (split != NULL && mwi_mesh_put_normals(job, split, mwi_array_retain(normals))) {
        split->topology = MW_TRIANGLES;
        if (split->targets.count > 0 && split->vertex_count > 0) {
            follow_with_targets(job, split);
        }
    }
    return split;
}

static void flatten_mesh(mwi_job *job, mw_mesh **place) {
    const size_t count = mw_mesh_triangle_count(*place);
    if (3 * count > job->ctx->opts.max_elements) {
        mwi_set_error(job, MW_ERROR_LIMIT,
                      "flat normals need %zu vertices, which passes the limit" MWI_32_BIT_NOTE,
                      3 * count);
        return;
    }
    flat_normal_task work = {.mesh = *place,
                             .corners = mwi_alloc(job, count, 3 * sizeof(uint32_t)),
                             .triangle_count = count};
    if (work.corners == NULL) {
        return;
    }
    mw_mesh_read_triangles(*place, work.corners);
    drop_invalid_triangles(job, &work);
    mw_array *normals = mwi_array_create(job, MW_F64, 3, 3 * work.triangle_count);
    if (normals != NULL) {
        work.normals = mwi_array_data(normals);
        mwi_parallel_for(job->ctx, work.triangle_count, MWI_VERTEX_GRAIN, facet_range, &work);
        const bool flat = !atomic_load(&work.differs) && work.triangle_count == count &&
                          uses_each_vertex_once(job, &work);
        mw_mesh *split = flat ? NULL : split_mesh(job, &work, normals);
        if (split != NULL) {
            mwi_mesh_replace(place, split);
        }
    }
    mwi_array_release(normals);
    mwi_free(job->ctx, work.corners);
}

bool mwi_flatten_normals(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    (void)opts;
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        flatten_mesh(job, &meshes[i]);
    }
    return mwi_ok(job);
}
