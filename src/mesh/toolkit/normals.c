/* Computes missing and smooth normals, and holds the entry point for every normal mode. */
#include "base/number.h"
#include "base/threads.h"
#include "mesh/toolkit/shading.h"

#include <string.h>

#define DEFAULT_ROUNDING 1e-5
#define MIN_NORMAL_LENGTH 1e-12

void mw_normal_opts_init(mw_normal_opts *opts, size_t size) {
    const mw_normal_opts defaults = {.mode = MW_NORMALS_MISSING, .crease_degrees = 30};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

mw_normal_opts mwi_normal_opts_read(mwi_job *job, const mw_normal_opts *given) {
    mw_normal_opts opts;
    mw_normal_opts_init(&opts, sizeof opts);
    mwi_opts_read(job, &opts, given);
    if ((unsigned)opts.mode > MW_NORMALS_CREASE) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "%d is not a mode for normals", (int)opts.mode);
    }
    if (!isfinite(opts.rounding) || opts.rounding < 0) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the rounding is %s, and must be 0 or more",
                      mwi_show(opts.rounding).text);
    }
    if (!(opts.crease_degrees >= 0)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the crease angle is %s, and must be 0 or more",
                      mwi_show(opts.crease_degrees).text);
    }
    return opts;
}

uint32_t *mwi_weld_for_normals(mwi_job *job, const mwi_surface *surface,
                               const mw_normal_opts *opts) {
    const double step =
        opts->rounding > 0 ? opts->rounding : mwi_surface_step(surface, DEFAULT_ROUNDING);
    return mwi_surface_weld(job, surface, step);
}

static void straighten_range(void *data, size_t begin, size_t end) {
    const mwi_vertices *work = data;
    for (size_t i = begin; i < end; i++) {
        double *tangent = work->tangents + 4 * i;
        const mwi_vec3 normal = mwi_unit(mwi_vec3_at(work->normals, i));
        mwi_vec3_store(tangent, mwi_unit_across(mwi_vec3_load(tangent), normal));
    }
}

void mwi_straighten_tangents(const mw_context *ctx, mwi_vertices vertices, size_t count) {
    mwi_parallel_for(ctx, count, MWI_VERTEX_GRAIN, straighten_range, &vertices);
}

bool mwi_mesh_put_normals(mwi_job *job, mw_mesh *mesh, mw_array *normals) {
    if (!mwi_streams_put(job, &mesh->streams, MW_NORMAL, 0, normals)) {
        return false;
    }
    const mw_array *before = mwi_mesh_array(mesh, MW_TANGENT, 0);
    mw_array *tangents = before != NULL ? mwi_array_convert(job, before, MW_F64) : NULL;
    if (tangents == NULL) {
        return before == NULL;
    }
    const mwi_vertices vertices = {NULL, mwi_array_data(normals), mwi_array_data(tangents)};
    mwi_straighten_tangents(job->ctx, vertices, mesh->vertex_count);
    return mwi_streams_put(job, &mesh->streams, MW_TANGENT, 0, tangents);
}

static bool is_missing(mwi_vec3 normal) {
    return mwi_taxicab_length(normal) < MIN_NORMAL_LENGTH;
}

static bool has_missing(const mw_mesh *mesh) {
    const mw_array *normals = mwi_mesh_array(mesh, MW_NORMAL, 0);
    bool found = normals == NULL;
    for (size_t first = 0; !found && first < mesh->vertex_count; first += MWI_BLOCK) {
        double block[3 * MWI_BLOCK];
        const size_t count = mwi_min(MWI_BLOCK, mesh->vertex_count - first);
        mwi_view_read(mesh->ctx, &normals->view, first, count, block);
        for (size_t i = 0; i < count; i++) {
            found |= is_missing(mwi_vec3_at(block, i));
        }
    }
    return found;
}

static bool any_has_missing(mw_mesh *const *meshes, size_t count) {
    bool found = false;
    for (size_t i = 0; !found && i < count; i = mwi_run_end(meshes, count, i)) {
        found = has_missing(meshes[i]);
    }
    return found;
}

/* The arrays start at a run's first vertex. */
typedef struct recompute_task {
    mw_normal_mode mode;
    const double *smooth;
    bool *renewed;
    double *normals;
    atomic_bool differs;
} recompute_task;

static void recompute_range(void *data, size_t begin, size_t end) {
    recompute_task *work = data;
    bool differs = false;
    for (size_t i = begin; i < end; i++) {
        const mwi_vec3 own = mwi_vec3_at(work->normals, i);
        const mwi_vec3 smooth = mwi_vec3_at(work->smooth, i);
        work->renewed[i] =
            is_missing(own) || (work->mode == MW_NORMALS_SMOOTH && !is_missing(smooth));
        if (work->renewed[i]) {
            const mwi_vec3 normal = is_missing(smooth) ? MWI_DEFAULT_NORMAL : smooth;
            differs |= !mwi_same_normal(own, normal);
            mwi_vec3_store(work->normals + 3 * i, normal);
        }
    }
    if (differs) {
        atomic_store(&work->differs, true);
    }
}

static mw_array *widen_normals(mwi_job *job, const mw_mesh *mesh) {
    const mw_array *own = mwi_mesh_array(mesh, MW_NORMAL, 0);
    if (own != NULL) {
        return mwi_array_convert(job, own, MW_F64);
    }
    mw_array *zeros = mwi_array_create(job, MW_F64, 3, mesh->vertex_count);
    if (zeros != NULL) {
        memset(mwi_array_data(zeros), 0, mwi_array_bytes(zeros));
    }
    return zeros;
}

static void recompute_run(mwi_job *job, mw_mesh **run, size_t count, recompute_task *work) {
    const size_t vertex_count = run[0]->vertex_count;
    mw_array *normals = widen_normals(job, run[0]);
    if (normals == NULL) {
        return;
    }
    work->normals = mwi_array_data(normals);
    mwi_parallel_for(job->ctx, vertex_count, MWI_VERTEX_GRAIN, recompute_range, work);
    mw_mesh *edited = atomic_load(&work->differs) ? mwi_mesh_copy(job, run[0]) : NULL;
    if (edited == NULL) {
        memset(work->renewed, 0, vertex_count * sizeof(bool));
    } else if (mwi_mesh_put_normals(job, edited, mwi_array_retain(normals))) {
        mwi_run_set_vertices(job, run, count, edited);
    }
    mw_mesh_release(edited);
    mwi_array_release(normals);
}

static void recompute_surface(mwi_job *job, mw_mesh **meshes, const mwi_surface *surface,
                              const mw_normal_opts *opts) {
    uint32_t *leaders = mwi_weld_for_normals(job, surface, opts);
    double *smooth =
        leaders != NULL ? mwi_smooth_normals(job, surface, surface->positions, leaders) : NULL;
    bool *renewed = mwi_alloc(job, surface->vertex_count, sizeof *renewed);
    for (size_t first = 0, end = 0; first < surface->mesh_count && mwi_ok(job); first = end) {
        end = mwi_surface_run_end(surface, first);
        const size_t start = surface->first_vertices[first];
        recompute_task work = {
            .mode = opts->mode, .smooth = smooth + 3 * start, .renewed = renewed + start};
        recompute_run(job, meshes + first, end - first, &work);
    }
    mwi_free(job->ctx, smooth);
    if (mwi_ok(job)) {
        mwi_derive_target_normals(job, surface, leaders, renewed);
    }
    mwi_free(job->ctx, leaders);
    mwi_free(job->ctx, renewed);
}

static bool smooth_meshes(mwi_job *job, mw_mesh **meshes, size_t count, const void *options) {
    const mw_normal_opts *opts = options;
    if (opts->mode == MW_NORMALS_MISSING && !any_has_missing(meshes, count)) {
        return true;
    }
    mwi_surface surface;
    if (mwi_surface_create(job, meshes, count, &surface)) {
        recompute_surface(job, meshes, &surface, opts);
    }
    mwi_surface_free(job->ctx, &surface);
    return mwi_ok(job);
}

bool mwi_compute_normals(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    static mwi_operation *const by_mode[] = {[MW_NORMALS_MISSING] = smooth_meshes,
                                             [MW_NORMALS_SMOOTH] = smooth_meshes,
                                             [MW_NORMALS_FLAT] = mwi_flatten_normals,
                                             [MW_NORMALS_CREASE] = mwi_crease_normals};
    const mw_normal_mode mode = ((const mw_normal_opts *)opts)->mode;
    return mwi_parts_apply(job, meshes, count, mwi_part_has_faces, by_mode[mode], opts);
}

mw_status mw_mesh_compute_normals(mw_mesh *mesh, const mw_normal_opts *opts, bool *changed,
                                  mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mw_normal_opts own = mwi_normal_opts_read(&job, opts);
    if (own.mode != MW_NORMALS_FLAT || !mwi_part_has_faces(mesh, NULL)) {
        return mwi_mesh_apply(&job, mesh, mwi_compute_normals, &own, changed, err);
    }
    /* Flat normals drop the triangles with an index out of range, so those are no error. */
    mw_mesh *result = NULL;
    if (mwi_mesh_check_unshared(&job, mesh) && mwi_mesh_check_values(&job, mesh)) {
        result = mw_mesh_retain(mesh);
        mwi_compute_normals(&job, &result, 1, &own);
    }
    return mwi_mesh_commit(&job, mesh, result, changed, err);
}
