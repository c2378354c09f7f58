/* Normals from smoothing groups. Corners at one point form a fan for as far as the edges between
 * their faces are smooth, and a fan shares one normal. */
#include "base/map.h"
#include "base/sets.h"
#include "mesh/polygons.h"

typedef struct smoother {
    const mwi_polygons *in;
    mwi_smoothing smoothing;
    uint32_t *fans;  /* a union-find forest over the corners */
    uint32_t *faces; /* for each corner */
    mwi_map edges;   /* maps a pair of points to the first half-edge between them */
} smoother;

static uint32_t next_corner(const smoother *work, uint32_t corner) {
    const uint32_t *starts = work->in->face_starts + work->faces[corner];
    return corner + 1 < starts[1] ? corner + 1 : starts[0];
}

static bool is_smooth(const smoother *work, uint32_t one, uint32_t other) {
    const mwi_smoothing *smoothing = &work->smoothing;
    if (smoothing->face_masks != NULL) {
        return (smoothing->face_masks[work->faces[one]] &
                smoothing->face_masks[work->faces[other]]) != 0;
    }
    if (smoothing->face_groups != NULL) {
        const uint32_t group = smoothing->face_groups[work->faces[one]];
        return group != 0 && group == smoothing->face_groups[work->faces[other]];
    }
    return smoothing->smooth_edges[one] || smoothing->smooth_edges[other];
}

static bool visit_edge(mwi_job *job, smoother *work, uint32_t corner) {
    const uint32_t *points = work->in->corners;
    const uint32_t next = next_corner(work, corner);
    const uint64_t key = (uint64_t)mwi_min(points[corner], points[next]) << 32 |
                         mwi_max(points[corner], points[next]);
    const uint32_t other = mwi_map_get(&work->edges, key);
    if (other == MW_NONE) {
        return mwi_map_set(job, &work->edges, key, corner);
    }
    if (is_smooth(work, corner, other)) {
        const bool opposed = points[other] != points[corner];
        mwi_sets_join(work->fans, opposed ? next : corner, other);
        mwi_sets_join(work->fans, opposed ? corner : next, next_corner(work, other));
    }
    return true;
}

static void share_normals(const smoother *work, double *normals) {
    const mwi_polygons *in = work->in;
    for (size_t face = 0; face < in->face_count; face++) {
        const uint32_t start = in->face_starts[face];
        const uint32_t end = in->face_starts[face + 1];
        const mwi_vec3 normal = mwi_polygon_normal(in->points, in->corners + start, end - start);
        for (uint32_t corner = start; corner < end; corner++) {
            double *sum = normals + (size_t)3 * mwi_sets_find(work->fans, corner);
            mwi_vec3_store(sum, mwi_add(mwi_vec3_load(sum), normal));
        }
    }
    for (uint32_t corner = 0; corner < in->face_starts[in->face_count]; corner++) {
        mwi_vec3_store(normals + (size_t)3 * corner,
                       mwi_vec3_at(normals, mwi_sets_find(work->fans, corner)));
    }
}

double *mwi_polygons_smooth_normals(mwi_job *job, const mwi_polygons *polygons,
                                    mwi_smoothing smoothing) {
    const size_t count = polygons->face_starts[polygons->face_count];
    smoother work = {polygons,
                     smoothing,
                     mwi_alloc(job, count, sizeof(uint32_t)),
                     mwi_alloc(job, count, sizeof(uint32_t)),
                     {0}};
    bool sound = work.fans != NULL && work.faces != NULL;
    for (uint32_t corner = 0, face = 0; sound && corner < count; corner++) {
        face += corner == polygons->face_starts[face + 1];
        work.fans[corner] = corner;
        work.faces[corner] = face;
    }
    for (uint32_t corner = 0; sound && corner < count; corner++) {
        sound = visit_edge(job, &work, corner);
    }
    mwi_map_free(job->ctx, &work.edges);
    double *normals = sound ? mwi_alloc_zeroed(job, count, 3 * sizeof(double)) : NULL;
    if (normals != NULL) {
        share_normals(&work, normals);
    }
    mwi_free(job->ctx, work.fans);
    mwi_free(job->ctx, work.faces);
    return normals;
}
