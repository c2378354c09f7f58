/* Normals for morph targets. A vertex's stored normal rotates as the smooth normal of its faces
 * does, so custom normals are preserved. */
#include "base/threads.h"
#include "mesh/toolkit/shading.h"
#include "mesh/weld.h"

#include <string.h>

typedef struct derivation {
    const mwi_surface *surface;
    const uint32_t *leaders;
    const bool *renewed;
    double *normals; /* as stored in the meshes */
    double *at_rest; /* smooth normals of the unmorphed faces */
} derivation;

static mwi_vec3 reflect(mwi_vec3 v, mwi_vec3 normal) {
    return mwi_sub(v, mwi_scale(normal, 2 * mwi_dot(v, normal)));
}

/* The change in `v` under the shortest-arc rotation between two unit vectors, computed as two
 * reflections. */
static mwi_vec3 rotation_delta(mwi_vec3 v, mwi_vec3 from, mwi_vec3 to) {
    if (mwi_dot(from, from) == 0 || mwi_dot(to, to) == 0 ||
        mwi_taxicab_length(mwi_sub(from, to)) < 1e-14) {
        return (mwi_vec3){0, 0, 0};
    }
    const mwi_vec3 sum = mwi_add(from, to);
    const mwi_vec3 halfway = mwi_length(sum) > 1e-7 ? mwi_unit(sum) : mwi_perpendicular(from);
    return mwi_sub(reflect(reflect(v, from), halfway), v);
}

static const mw_array *target_array(const mw_mesh *mesh, size_t target, mw_attribute attribute) {
    return target < mesh->targets.count
               ? mwi_streams_find(&mesh->targets.items[target], attribute, 0)
               : NULL;
}

static bool lacks_normals(const mw_mesh *mesh, size_t target) {
    return target_array(mesh, target, MW_POSITION) != NULL &&
           target_array(mesh, target, MW_NORMAL) == NULL;
}

static bool is_wanted(const derivation *work, size_t index, size_t target) {
    const mw_mesh *mesh = work->surface->meshes[index];
    if (work->renewed == NULL) {
        return lacks_normals(mesh, target);
    }
    const bool *renewed = work->renewed + work->surface->first_vertices[index];
    return target < mesh->targets.count && memchr(renewed, true, mesh->vertex_count) != NULL;
}

/* NULL if the target moves no vertex, or no mesh needs its normals. */
static double *morph_positions(mwi_job *job, const derivation *work, size_t target) {
    const mwi_surface *surface = work->surface;
    bool moves = false;
    bool wanted = false;
    for (size_t i = 0; i < surface->mesh_count; i = mwi_surface_run_end(surface, i)) {
        moves |= target_array(surface->meshes[i], target, MW_POSITION) != NULL;
        wanted |= is_wanted(work, i, target);
    }
    double *positions =
        moves && wanted ? mwi_alloc(job, surface->vertex_count, 3 * sizeof(double)) : NULL;
    if (positions == NULL) {
        return NULL;
    }
    memcpy(positions, surface->positions, surface->vertex_count * 3 * sizeof(double));
    for (size_t i = 0; i < surface->mesh_count; i = mwi_surface_run_end(surface, i)) {
        const mw_array *shifts = target_array(surface->meshes[i], target, MW_POSITION);
        if (shifts != NULL) {
            mwi_view_add_scaled(job->ctx, &shifts->view, 0, shifts->view.count, 1,
                                positions + (size_t)3 * surface->first_vertices[i], 3);
        }
    }
    return positions;
}

/* Also NULL if the target changes neither the positions nor the normals of this mesh. */
static mw_array *make_deltas(mwi_job *job, const derivation *work, size_t index, size_t target,
                             const double *morphed) {
    const mw_mesh *mesh = work->surface->meshes[index];
    const mw_array *own = target_array(mesh, target, MW_NORMAL);
    mw_array *shifts = own != NULL ? mwi_array_convert(job, own, MW_F64)
                                   : mwi_array_create(job, MW_F64, 3, mesh->vertex_count);
    if (shifts == NULL) {
        return NULL;
    }
    double *out = mwi_array_data(shifts);
    bool needed = own != NULL || target_array(mesh, target, MW_POSITION) != NULL;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const size_t vertex = work->surface->first_vertices[index] + i;
        if (work->renewed == NULL || work->renewed[vertex]) {
            const mwi_vec3 shift =
                rotation_delta(mwi_vec3_at(work->normals, vertex),
                               mwi_vec3_at(work->at_rest, vertex), mwi_vec3_at(morphed, vertex));
            needed |= mwi_taxicab_length(shift) > 0;
            mwi_vec3_store(out + 3 * i, shift);
        } else if (own == NULL) {
            mwi_vec3_store(out + 3 * i, (mwi_vec3){0, 0, 0});
        }
    }
    if (!needed) {
        mwi_array_replace(&shifts, NULL);
    }
    return shifts;
}

/* Each task touches only its own target's streams. */
static bool derive_target(mwi_job *job, void *data, size_t target) {
    const derivation *work = data;
    const mwi_surface *surface = work->surface;
    double *positions = morph_positions(job, work, target);
    double *morphed =
        positions != NULL ? mwi_smooth_normals(job, surface, positions, work->leaders) : NULL;
    for (size_t first = 0, end = 0; morphed != NULL && first < surface->mesh_count; first = end) {
        end = mwi_surface_run_end(surface, first);
        mw_array *shifts =
            is_wanted(work, first, target) ? make_deltas(job, work, first, target, morphed) : NULL;
        for (size_t i = first; shifts != NULL && i < end; i++) {
            mwi_streams_put(job, &surface->meshes[i]->targets.items[target], MW_NORMAL, 0,
                            mwi_array_retain(shifts));
        }
        mwi_array_release(shifts);
    }
    mwi_free(job->ctx, positions);
    mwi_free(job->ctx, morphed);
    return mwi_ok(job);
}

bool mwi_derive_target_normals(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                               const bool *renewed) {
    size_t target_count = 0;
    for (size_t i = 0; i < surface->mesh_count; i++) {
        target_count = mwi_max(target_count, surface->meshes[i]->targets.count);
    }
    if (target_count == 0) {
        return true;
    }
    derivation work = {surface, leaders, renewed, mwi_surface_read(job, surface, MW_NORMAL, 0, 3),
                       mwi_smooth_normals(job, surface, surface->positions, leaders)};
    if (mwi_ok(job)) {
        mwi_parallel_tasks(job, NULL, target_count, derive_target, &work);
    }
    mwi_free(job->ctx, work.normals);
    mwi_free(job->ctx, work.at_rest);
    return mwi_ok(job);
}

/* Vertices with the same position and normal rotate together, so a UV seam stays smooth and a hard
 * edge hard. */
static void derive_for_own_normals(mwi_job *job, const mwi_surface *surface, const bool *renewed) {
    double *normals = mwi_surface_read(job, surface, MW_NORMAL, 0, 3);
    uint32_t *leaders = mwi_alloc(job, surface->vertex_count, sizeof *leaders);
    const mwi_weld_input input = {surface->positions, surface->vertex_count, normals, 3, 0};
    if (mwi_ok(job) && mwi_weld(job, &input, leaders)) {
        mwi_derive_target_normals(job, surface, leaders, renewed);
    }
    mwi_free(job->ctx, normals);
    mwi_free(job->ctx, leaders);
}

bool mwi_renew_target_normals(mwi_job *job, mw_mesh *const *meshes, size_t count) {
    bool morphs = false;
    for (size_t i = 0; i < count; i++) {
        morphs |= meshes[i]->targets.count > 0;
    }
    mwi_surface surface = {0};
    bool *renewed = morphs && mwi_surface_create(job, meshes, count, &surface)
                        ? mwi_alloc(job, surface.vertex_count, sizeof *renewed)
                        : NULL;
    if (renewed != NULL) {
        memset(renewed, true, surface.vertex_count * sizeof *renewed);
        derive_for_own_normals(job, &surface, renewed);
    }
    mwi_free(job->ctx, renewed);
    mwi_surface_free(job->ctx, &surface);
    return mwi_ok(job);
}

static bool derive_for_mesh(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    bool lacking = false;
    for (size_t target = 0; target < meshes[0]->targets.count; target++) {
        lacking |= lacks_normals(meshes[0], target);
    }
    if (!lacking || !mwi_part_has_faces(meshes[0], opts) ||
        mwi_mesh_array(meshes[0], MW_NORMAL, 0) == NULL) {
        return true;
    }
    mwi_surface surface = {0};
    if (mwi_run_set_vertices(job, meshes, count, meshes[0]) &&
        mwi_surface_create(job, meshes, count, &surface)) {
        derive_for_own_normals(job, &surface, NULL);
    }
    mwi_surface_free(job->ctx, &surface);
    return mwi_ok(job);
}

mw_status mw_mesh_derive_target_normals(mw_mesh *mesh, bool *changed, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    return mwi_mesh_apply(&job, mesh, derive_for_mesh, NULL, changed, err);
}
