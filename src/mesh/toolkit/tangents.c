/* Per-vertex tangents, and splitting vertices for the per-corner tangents of MikkTSpace. */
#include "base/threads.h"
#include "mesh/toolkit/shading.h"
#include "mesh/toolkit/splitting.h"

#include <string.h>

void mw_tangent_opts_init(mw_tangent_opts *opts, size_t size) {
    const mw_tangent_opts defaults = {.method = MW_TANGENTS_MIKKTSPACE, .uv_set = MW_NONE};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

mw_tangent_opts mwi_tangent_opts_read(mwi_job *job, const mw_tangent_opts *given) {
    mw_tangent_opts opts;
    mw_tangent_opts_init(&opts, sizeof opts);
    if (mwi_opts_read(job, &opts, given) && (unsigned)opts.method > MW_TANGENTS_PER_VERTEX) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "%d is not a method for tangents", (int)opts.method);
    }
    return opts;
}

static uint32_t uv_set_of(const mw_tangent_opts *opts) {
    return opts->uv_set != MW_NONE ? opts->uv_set : 0;
}

static void normalise_range(void *data, size_t begin, size_t end) {
    double *normals = data;
    for (size_t i = begin; i < end; i++) {
        mwi_vec3_store(normals + 3 * i, mwi_unit(mwi_vec3_at(normals, i)));
    }
}

typedef struct vertex_sums {
    const double *normals;
    struct frame_sum {
        mwi_vec3 u, v;
    } * sums;
    double *tangents;
} vertex_sums;

static void finish_sums_range(void *data, size_t begin, size_t end) {
    const vertex_sums *work = data;
    for (size_t i = begin; i < end; i++) {
        const mwi_vec3 normal = mwi_vec3_at(work->normals, i);
        const mwi_vec3 tangent = mwi_unit_across(work->sums[i].u, normal);
        mwi_vec3_store(work->tangents + 4 * i, tangent);
        work->tangents[4 * i + 3] =
            mwi_dot(mwi_cross(normal, tangent), work->sums[i].v) > 0 ? -1 : 1;
    }
}

/* Weighted by area, so that a sliver with near-degenerate UVs does not dominate its neighbours.
 * Each vertex is a group of its own, and so `out` has no list of groups. */
static bool sum_at_vertices(mwi_job *job, const mwi_mapping *mapping, mwi_corner_tangents *out) {
    const mwi_surface *surface = &mapping->surface;
    out->tangents = mwi_alloc(job, surface->vertex_count, 4 * sizeof(double));
    vertex_sums work = {mapping->normals,
                        mwi_alloc_zeroed(job, surface->vertex_count, sizeof *work.sums),
                        out->tangents};
    for (size_t i = 0; work.sums != NULL && i < surface->triangle_count; i++) {
        const uint32_t *corners = surface->corners + 3 * i;
        const mwi_uv_frame frame = mwi_uv_frame_of(mapping, i);
        const double area = mwi_length(mwi_face_cross(surface->positions, corners));
        for (size_t k = 0; k < 3; k++) {
            struct frame_sum *sum = &work.sums[corners[k]];
            sum->u = mwi_add(sum->u, mwi_scale(frame.u, area));
            sum->v = mwi_add(sum->v, mwi_scale(frame.v, area));
        }
    }
    if (mwi_ok(job)) {
        mwi_parallel_for(job->ctx, surface->vertex_count, MWI_VERTEX_GRAIN, finish_sums_range,
                         &work);
    }
    mwi_free(job->ctx, work.sums);
    return mwi_ok(job);
}

typedef struct fill_task {
    const mwi_splitting *split;
    const double *normals; /* from the run's first vertex */
    double *tangents;
} fill_task;

static void fill_range(void *data, size_t begin, size_t end) {
    const fill_task *work = data;
    for (size_t i = begin; i < end; i++) {
        const size_t group = work->split->groups.items[i];
        double *tangent = work->tangents + 4 * i;
        if (group != MW_NONE) {
            memcpy(tangent, work->split->values + 4 * group, 4 * sizeof *tangent);
        } else {
            /* MikkTSpace falls back to the X axis here, even if that is parallel to the normal. */
            const mwi_vec3 normal = mwi_vec3_at(work->normals, i);
            mwi_vec3_store(tangent, mwi_unit_across((mwi_vec3){1, 0, 0}, normal));
            tangent[3] = 1;
        }
    }
}

static void drop_old_tangents(mwi_job *job, mw_mesh *mesh) {
    for (size_t i = 0; i < mesh->targets.count; i++) {
        if (mwi_streams_find(&mesh->targets.items[i], MW_TANGENT, 0) != NULL) {
            mwi_warn(job, "attribute-dropped",
                     "the tangents of morph target %zu were dropped with the ones they moved", i);
        }
    }
    mwi_mesh_remove(mesh, MW_TANGENT, 0);
}

static void give_to_run(mwi_job *job, mw_mesh **meshes, size_t first, const mwi_mapping *mapping,
                        const mwi_corner_tangents *made, uint32_t uv_set) {
    mwi_splitting split = {.surface = &mapping->surface,
                           .first = first,
                           .corner_groups = made->groups,
                           .values = made->tangents,
                           .width = 4};
    mw_mesh *vertices = mwi_splitting_begin(job, &split);
    const size_t count = split.groups.count;
    mw_array *tangents = vertices != NULL ? mwi_array_create(job, MW_F64, 4, count) : NULL;
    if (tangents != NULL) {
        fill_task work = {&split,
                          mapping->normals + (size_t)3 * mapping->surface.first_vertices[first],
                          mwi_array_data(tangents)};
        mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN, fill_range, &work);
        drop_old_tangents(job, vertices);
        mwi_streams_put(job, &vertices->streams, MW_TANGENT, 0, tangents);
        vertices->tangent_uv_set = uv_set;
    }
    mwi_splitting_finish(job, &split, meshes, vertices);
}

static bool read_mapping(mwi_job *job, mw_mesh *const *meshes, size_t count, uint32_t uv_set,
                         mwi_mapping *mapping) {
    if (!mwi_surface_create(job, meshes, count, &mapping->surface)) {
        return false;
    }
    mapping->normals = mwi_surface_read(job, &mapping->surface, MW_NORMAL, 0, 3);
    mapping->uvs = mwi_surface_read(job, &mapping->surface, MW_UV, uv_set, 2);
    if (mapping->normals != NULL) {
        mwi_parallel_for(job->ctx, mapping->surface.vertex_count, MWI_VERTEX_GRAIN, normalise_range,
                         mapping->normals);
    }
    return mwi_ok(job);
}

static bool any_lacks_tangents(mw_mesh *const *meshes, size_t count, uint32_t uv_set) {
    bool lacks = false;
    for (size_t i = 0; i < count; i++) {
        lacks |= mw_mesh_tangent_uv_set(meshes[i]) != uv_set;
    }
    return lacks;
}

/* Meshes that keep their tangents still count as neighbours. */
static bool compute_for_mapped(mwi_job *job, mw_mesh **meshes, size_t count, const void *options) {
    const mw_tangent_opts *opts = options;
    const uint32_t uv_set = uv_set_of(opts);
    mwi_mapping mapping = {0};
    mwi_corner_tangents made = {0};
    const bool computed =
        any_lacks_tangents(meshes, count, uv_set) &&
        read_mapping(job, meshes, count, uv_set, &mapping) &&
        (opts->method == MW_TANGENTS_MIKKTSPACE ? mwi_mikktspace(job, &mapping, &made)
                                                : sum_at_vertices(job, &mapping, &made));
    for (size_t first = 0, end = 0; computed && first < count && mwi_ok(job); first = end) {
        end = mwi_surface_run_end(&mapping.surface, first);
        if (any_lacks_tangents(meshes + first, end - first, uv_set)) {
            give_to_run(job, meshes, first, &mapping, &made, uv_set);
        }
    }
    mwi_free(job->ctx, made.groups);
    mwi_free(job->ctx, made.tangents);
    mwi_free(job->ctx, mapping.normals);
    mwi_free(job->ctx, mapping.uvs);
    mwi_surface_free(job->ctx, &mapping.surface);
    return mwi_ok(job);
}

static bool is_mapped(const mw_mesh *mesh, const void *opts) {
    return mwi_part_has_faces(mesh, opts) && mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL &&
           mwi_mesh_array(mesh, MW_UV, uv_set_of(opts)) != NULL;
}

bool mwi_compute_tangents(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    return mwi_parts_apply(job, meshes, count, is_mapped, compute_for_mapped, opts);
}

mw_status mw_mesh_compute_tangents(mw_mesh *mesh, const mw_tangent_opts *opts, bool *changed,
                                   mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    const mw_tangent_opts own = mwi_tangent_opts_read(&job, opts);
    return mwi_mesh_apply(&job, mesh, mwi_compute_tangents, &own, changed, err);
}
