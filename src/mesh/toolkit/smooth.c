/* Area-weighted normals. Faces add to their points on one thread: sorting the corners by point, so
 * that threads could gather them, takes longer than the sums themselves. */
#include "base/threads.h"
#include "mesh/toolkit/shading.h"

typedef struct face_sum {
    mwi_vec3 direction;
    double size;
} face_sum;

typedef struct smooth_context {
    const mwi_surface *surface;
    const double *positions;
    const uint32_t *leaders;
    face_sum *sums; /* for each leader */
    double *normals;
    atomic_bool any_cancelled;
} smooth_context;

static face_sum *sum_of(const smooth_context *work, size_t vertex) {
    return &work->sums[work->leaders != NULL ? work->leaders[vertex] : vertex];
}

static bool is_cancelled(const face_sum *sum) {
    return mwi_taxicab_length(sum->direction) < 1e-6 * sum->size;
}

static void add_faces(const smooth_context *work) {
    const uint32_t *corners = work->surface->corners;
    for (size_t i = 0; i < work->surface->triangle_count; i++, corners += 3) {
        const mwi_vec3 cross = mwi_face_cross(work->positions, corners);
        const double size = mwi_taxicab_length(cross);
        for (size_t k = 0; k < 3 && isfinite(size); k++) {
            face_sum *sum = sum_of(work, corners[k]);
            *sum = (face_sum){mwi_add(sum->direction, cross), sum->size + size};
        }
    }
}

static void share_range(void *data, size_t begin, size_t end) {
    smooth_context *work = data;
    for (size_t vertex = begin; vertex < end; vertex++) {
        const face_sum *sum = sum_of(work, vertex);
        mwi_vec3 normal = {0, 0, 0};
        if (is_cancelled(sum)) {
            atomic_store_explicit(&work->any_cancelled, true, memory_order_relaxed);
        } else if (isnormal(sum->size)) {
            normal = mwi_unit(mwi_scale(sum->direction, 1 / sum->size));
        }
        mwi_vec3_store(work->normals + 3 * vertex, normal);
    }
}

/* The normals of back-to-back faces cancel. A vertex there uses only its own faces, on one side. */
static void use_one_side(const smooth_context *work) {
    const mwi_surface *surface = work->surface;
    for (size_t corner = 0; corner < 3 * surface->triangle_count; corner++) {
        const size_t vertex = surface->corners[corner];
        const face_sum *sum = sum_of(work, vertex);
        if (!is_cancelled(sum)) {
            continue;
        }
        const mwi_vec3 cross = mwi_face_cross(work->positions, surface->corners + corner / 3 * 3);
        const mwi_vec3 share = mwi_scale(cross, 1 / sum->size);
        const mwi_vec3 own = mwi_vec3_at(work->normals, vertex);
        if (mwi_dot(own, share) >= 0 && isfinite(mwi_taxicab_length(share))) {
            mwi_vec3_store(work->normals + 3 * vertex, mwi_add(own, share));
        }
    }
    for (size_t vertex = 0; vertex < surface->vertex_count; vertex++) {
        if (is_cancelled(sum_of(work, vertex))) {
            mwi_vec3_store(work->normals + 3 * vertex,
                           mwi_unit(mwi_vec3_at(work->normals, vertex)));
        }
    }
}

double *mwi_smooth_normals(mwi_job *job, const mwi_surface *surface, const double *positions,
                           const uint32_t *leaders) {
    const size_t count = surface->vertex_count;
    smooth_context work = {.surface = surface, .positions = positions, .leaders = leaders};
    work.sums = mwi_alloc_zeroed(job, count, sizeof *work.sums);
    work.normals = work.sums != NULL ? mwi_alloc(job, count, 3 * sizeof(double)) : NULL;
    if (work.normals != NULL) {
        add_faces(&work);
        mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN, share_range, &work);
        if (atomic_load(&work.any_cancelled)) {
            use_one_side(&work);
        }
    }
    mwi_free(job->ctx, work.sums);
    return work.normals;
}
