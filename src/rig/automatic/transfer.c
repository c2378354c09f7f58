/* Weight transfer, after Abdrashitov and others, "Robust skin weights transfer via weight
 * inpainting", 2023. Points that match the reference surface are pinned to its weights, and the
 * rest are filled by diffusion. */
#include "rig/automatic/diffuse.h"

#include "base/threads.h"
#include "math/bounds.h"

#define MAX_MATCH_DISTANCE 0.05 /* of the reference's diagonal */
#define MIN_COSINE 0.819        /* of 35° */
#define PINNING_HEAT 1e16       /* far above any edge weight */

typedef struct match_context {
    const mwi_diffusion *diffusion;
    double *positions; /* the reference's, in the mesh's frame */
    double *normals;
    uint32_t *corners; /* of its triangles that have weights */
    mwi_weight_table weights;
    mwi_bvh bvh;
    double reach;
    atomic_size_t matched;
} match_context;

static void copy_vertices(match_context *work, mwi_skinned_surface reference, const bool *skipped) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < reference.surface->vertex_count; i++) {
        const mwi_vec3 place =
            mwi_proxy_normalize(work->diffusion->proxy, reference.surface->positions + 3 * i);
        mwi_vec3_store(work->positions + 3 * i, place);
        mwi_bounds_add(&bounds, place);
        const mwi_influence *row = mwi_table_row(reference.weights, i);
        for (size_t k = 0; k < reference.weights->slots; k++) {
            if (row[k].weight > 0 && !skipped[row[k].joint]) {
                mwi_table_add(&work->weights, i, row[k]);
            }
        }
        mwi_table_rescale(&work->weights, i);
    }
    work->reach = MAX_MATCH_DISTANCE * mwi_length(mwi_bounds_size(&bounds));
}

/* Returns how many there are. */
static size_t copy_triangles(const match_context *work, const mwi_surface *surface) {
    size_t count = 0;
    for (const uint32_t *corners = surface->corners;
         corners < surface->corners + 3 * surface->triangle_count; corners += 3) {
        const mwi_vec3 cross = mwi_triangle_cross(mwi_vec3_at(work->positions, corners[0]),
                                                  mwi_vec3_at(work->positions, corners[1]),
                                                  mwi_vec3_at(work->positions, corners[2]));
        bool weighted = true;
        for (size_t k = 0; k < 3; k++) {
            double *normal = work->normals + (size_t)3 * corners[k];
            mwi_vec3_store(normal, mwi_add(mwi_vec3_load(normal), cross));
            weighted &= mwi_table_row(&work->weights, corners[k])->weight > 0;
            work->corners[3 * count + k] = corners[k];
        }
        count += weighted;
    }
    return count;
}

/* Opposite normals match too, since a garment's lining faces inwards. */
static bool matches(const match_context *work, size_t point, mw_index triangle,
                    const mwi_nearest *place) {
    mwi_vec3 theirs = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 normal = mwi_vec3_at(work->normals, work->corners[(size_t)3 * triangle + k]);
        theirs = mwi_add(theirs, mwi_scale(mwi_unit(normal), place->weights[k]));
    }
    const mwi_vec3 ours = mwi_vec3_at(work->diffusion->proxy->normals, point);
    const double distance = sqrt(place->squared_distance);
    const bool aligned = fabs(mwi_dot(ours, mwi_unit(theirs))) >= MIN_COSINE * mwi_length(ours);
    return distance <= work->reach / 1000 || (distance <= work->reach && aligned);
}

static void match_range(void *data, size_t begin, size_t end) {
    match_context *work = data;
    size_t matched = 0;
    for (size_t i = begin; i < end; i++) {
        mwi_nearest place;
        const mw_index triangle =
            mwi_bvh_nearest(&work->bvh, mwi_vec3_at(work->diffusion->proxy->points, i), &place);
        if (triangle != MW_NONE && matches(work, i, triangle, &place)) {
            mwi_diffusion_copy(work->diffusion, i, (mwi_weight_source){&work->bvh, &work->weights},
                               triangle, &place);
            work->diffusion->heats[i] = PINNING_HEAT;
            matched++;
        }
    }
    atomic_fetch_add(&work->matched, matched);
}

static void match_and_smooth(mwi_job *job, match_context *work, mw_weight_result *result) {
    const mwi_diffusion *diffusion = work->diffusion;
    mwi_parallel_for(job->ctx, diffusion->proxy->point_count, MWI_BLOCK, match_range, work);
    const size_t unheated = mwi_diffusion_count_unheated(diffusion);
    result->matched_points += atomic_load(&work->matched);
    result->borrowing_parts += unheated;
    if (mwi_diffuse(job, diffusion) && unheated > 0) {
        mwi_warn(job, "weights-repaired",
                 "%zu of %zu parts matched nothing of the skinned model, and took the weights "
                 "nearest to them",
                 unheated, diffusion->proxy->parts.count);
        mwi_diffusion_fill_unheated(job, diffusion,
                                    (mwi_weight_source){&work->bvh, &work->weights});
    }
}

bool mwi_weigh_by_transfer(mwi_job *job, const mwi_diffusion *diffusion,
                           mwi_skinned_surface reference, const bool *skipped,
                           mw_weight_result *result) {
    const mwi_surface *surface = reference.surface;
    match_context work = {.diffusion = diffusion,
                          .positions = mwi_alloc(job, surface->vertex_count, 3 * sizeof(double)),
                          .normals =
                              mwi_alloc_zeroed(job, surface->vertex_count, 3 * sizeof(double)),
                          .corners = mwi_alloc(job, surface->triangle_count, 3 * sizeof(uint32_t))};
    if (work.positions != NULL && work.normals != NULL && work.corners != NULL &&
        mwi_table_create(job, surface->vertex_count, mwi_max(reference.weights->slots, 1),
                         &work.weights)) {
        copy_vertices(&work, reference, skipped);
        if (mwi_bvh_create(job, work.positions, work.corners, copy_triangles(&work, surface),
                           &work.bvh)) {
            match_and_smooth(job, &work, result);
        }
    }
    mwi_bvh_free(job->ctx, &work.bvh);
    mwi_free(job->ctx, work.positions);
    mwi_free(job->ctx, work.normals);
    mwi_free(job->ctx, work.corners);
    mwi_free(job->ctx, work.weights.entries);
    return mwi_ok(job);
}
