/* Welding. Points snap together over the whole surface, so that no crack stays; vertices are then
 * joined within each run, where their values allow it. */
#include "mesh/weld.h"

#include "base/number.h"
#include "mesh/toolkit/parts.h"

#include <string.h>

void mw_weld_opts_init(mw_weld_opts *opts, size_t size) {
    const mw_weld_opts defaults = {.distance = 0};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

mw_weld_opts mwi_weld_opts_read(mwi_job *job, const mw_weld_opts *given) {
    mw_weld_opts opts;
    mw_weld_opts_init(&opts, sizeof opts);
    if (mwi_opts_read(job, &opts, given) && (!isfinite(opts.distance) || opts.distance < 0)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the weld distance is %s, and must be 0 or more",
                      mwi_show(opts.distance).text);
    }
    return opts;
}

/* Moves the run's vertices to their points, in the surface and in the meshes. */
static void snap_run(mwi_job *job, mw_mesh **meshes, const mwi_surface *surface, size_t first,
                     const uint32_t *points) {
    const size_t start = surface->first_vertices[first];
    const size_t count = meshes[first]->vertex_count;
    bool moved = false;
    for (size_t i = start; i < start + count; i++) {
        const double *point = surface->positions + (size_t)3 * points[i];
        if (points[i] != i && !mwi_all_equal(surface->positions + 3 * i, point, 3)) {
            memcpy(surface->positions + 3 * i, point, 3 * sizeof *point);
            moved = true;
        }
    }
    mw_mesh *snapped = moved ? mwi_mesh_copy(job, meshes[first]) : NULL;
    if (snapped != NULL &&
        mwi_streams_put(job, &snapped->streams, MW_POSITION, 0,
                        mwi_array_of_doubles(job, surface->positions + 3 * start, 3, count))) {
        mwi_run_set_vertices(job, meshes + first, mwi_surface_run_end(surface, first) - first,
                             snapped);
    }
    mw_mesh_release(snapped);
}

/* Maps each vertex to the first vertex of its run that is at the same point. */
static bool lead_within_runs(mwi_job *job, const mwi_surface *surface, uint32_t *leaders) {
    uint32_t *latest = mwi_alloc(job, surface->vertex_count, sizeof *latest);
    for (size_t i = 0; latest != NULL && i < surface->mesh_count;
         i = mwi_surface_run_end(surface, i)) {
        const uint32_t start = surface->first_vertices[i];
        for (uint32_t vertex = start; vertex < start + surface->meshes[i]->vertex_count; vertex++) {
            const uint32_t point = leaders[vertex];
            if (point == vertex || latest[point] < start) {
                latest[point] = vertex;
            }
            leaders[vertex] = latest[point];
        }
    }
    mwi_free(job->ctx, latest);
    return latest != NULL;
}

static void weld_surface(mwi_job *job, mw_mesh **meshes, const mwi_surface *surface,
                         const mw_weld_opts *opts, uint32_t *leaders) {
    const size_t count = surface->mesh_count;
    for (size_t i = 0; opts->distance > 0 && i < count && mwi_ok(job);
         i = mwi_surface_run_end(surface, i)) {
        snap_run(job, meshes, surface, i, leaders);
    }
    if (mwi_ok(job) && lead_within_runs(job, surface, leaders) && !opts->across_seams) {
        mwi_surface_split(job, surface, MWI_TRAIT_ALL, leaders);
    }
    for (size_t first = 0, end = 0; first < count && mwi_ok(job); first = end) {
        end = mwi_surface_run_end(surface, first);
        const uint32_t start = surface->first_vertices[first];
        for (size_t i = 0; start > 0 && i < meshes[first]->vertex_count; i++) {
            leaders[start + i] -= start;
        }
        mwi_clean_run(job, meshes + first, end - first, surface->positions + (size_t)3 * start,
                      leaders + start);
    }
}

static bool weld_placed(mwi_job *job, mw_mesh **meshes, size_t count, const void *options) {
    const mw_weld_opts *opts = options;
    mwi_surface surface;
    uint32_t *leaders = mwi_surface_create(job, meshes, count, &surface)
                            ? mwi_alloc(job, surface.vertex_count, sizeof *leaders)
                            : NULL;
    const mwi_weld_input input = {
        .positions = surface.positions, .count = surface.vertex_count, .distance = opts->distance};
    if (leaders != NULL && mwi_weld(job, &input, leaders)) {
        weld_surface(job, meshes, &surface, opts, leaders);
    }
    mwi_free(job->ctx, leaders);
    mwi_surface_free(job->ctx, &surface);
    return mwi_ok(job);
}

bool mwi_weld_meshes(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    /* An unused vertex must not give its position or its values to one that is drawn. */
    const mw_weld_opts *own = opts;
    const bool lends = own->distance > 0 || own->across_seams;
    return (!lends || mwi_clean_meshes(job, meshes, count, NULL)) &&
           mwi_parts_apply(job, meshes, count, mwi_part_has_vertices, weld_placed, opts);
}

mw_status mw_mesh_weld(mw_mesh *mesh, const mw_weld_opts *opts, bool *changed, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mw_weld_opts own = mwi_weld_opts_read(&job, opts);
    return mwi_mesh_apply(&job, mesh, mwi_weld_meshes, &own, changed, err);
}
