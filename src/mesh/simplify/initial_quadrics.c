/* The initial quadrics of the points and wedges. A task has a range of the points, and measures
 * each triangle that touches them once. */

#include "base/simd.h"
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

enum {
    POINTS_IN_TASK = 1 << 12
};

typedef struct initializing {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    const double *values; /* the features of the patch's wedges */
} initializing;

/* Sums which show that most points have no feature edge, without visiting their edges. */
typedef struct fan_sums {
    mwi_vec3 normals; /* the sum of the faces' unit ones */
    uint64_t balance; /* a hash of the neighbours ahead, less that of those behind */
} fan_sums;

typedef struct face {
    mwi_summary summary;
    mwi_vec3 unit_normal;
    mwi_feature gradients[MWI_MOST_FEATURES]; /* times the weight */
} face;

static const double *values_of(const initializing *work, uint32_t wedge) {
    return work->values + (wedge - work->patch->first_wedge) * work->s->layout.count;
}

/* The gradient of a function that is linear on a face is a blend of two dual vectors. A sliver's
 * would be huge and mean little, so they are damped. */
static inline void find_gradients(const initializing *work, const uint32_t *wedges, mwi_vec3 u,
                                  mwi_vec3 v, face *out) {
    const mwi_vec3 normal = out->summary.normal;
    const double weight = out->summary.weight;
    const double sides = mwi_dot(u, u) + mwi_dot(v, v);
    const double divisor = mwi_clamp(mwi_dot(normal, normal), 2e-5 * sides * sides, HUGE_VAL);
    const double factor = divisor > 1e-290 ? 1 / divisor : 0;
    const mwi_vec3 duals[2] = {mwi_scale(mwi_cross(v, normal), factor),
                               mwi_scale(mwi_cross(normal, u), factor)};
    const double *values[3] = {values_of(work, wedges[0]), values_of(work, wedges[1]),
                               values_of(work, wedges[2])};
    const mwi_feature first = {mwi_scale(duals[0], weight), 0};
    const mwi_feature second = {mwi_scale(duals[1], weight), 0};
    double sums[3] = {0, 0, 0};
    for (size_t k = 0; k < work->s->layout.count; k++) {
        const double a = values[1][k] - values[0][k];
        const double b = values[2][k] - values[0][k];
        out->gradients[k] = mwi_feature_blend(&first, a, &second, b);
        sums[0] += a * a;
        sums[1] += a * b;
        sums[2] += b * b;
    }

    /* The sum over the features of (a u + b v)², as three squares. */
    mwi_quadric_add_square(&out->summary.quadric, duals[0], weight * (sums[0] - sums[1]));
    mwi_quadric_add_square(&out->summary.quadric, duals[1], weight * (sums[2] - sums[1]));
    mwi_quadric_add_square(&out->summary.quadric, mwi_add(duals[0], duals[1]), weight * sums[1]);
}

static inline void measure_face(const initializing *work, size_t first_corner, face *out) {
    const mwi_simplifier *s = work->s;
    const uint32_t *points = s->corner_points + first_corner;
    const mwi_vec3 u = mwi_sub(s->positions[points[1]], s->positions[points[0]]);
    const mwi_vec3 v = mwi_sub(s->positions[points[2]], s->positions[points[0]]);
    const mwi_vec3 normal = mwi_cross(u, v);
    const double length = mwi_length(normal);
    const double scale = work->patch->scale;
    out->unit_normal = mwi_scale(normal, length > 1e-150 ? 1 / length : 0);
    out->summary = (mwi_summary){.normal = normal, .weight = mwi_face_weight(scale, length / 2)};
    mwi_quadric_add_square(&out->summary.quadric, out->unit_normal,
                           out->summary.weight * scale * scale);
    if (s->layout.count > 0) {
        find_gradients(work, s->corner_wedges + first_corner, u, v, out);
    }
}

/* A wedge's weight is negative while its sums are open. */
static inline void add_face(const mwi_simplifier *s, const face *added, size_t corner) {
    mwi_summary *summary = &s->summaries[s->corner_points[corner]];
    const uint32_t wedge = s->corner_wedges[corner];
    mwi_feature *features = s->features + wedge * s->layout.count;
    summary->quadric = mwi_quadric_sum(&summary->quadric, &added->summary.quadric);
    summary->normal = mwi_add(summary->normal, added->summary.normal);
    summary->weight += added->summary.weight;
    s->wedge_weights[wedge] -= added->summary.weight;
    for (size_t k = 0; k < s->layout.count; k++) {
        features[k] = mwi_feature_blend(&features[k], 1, &added->gradients[k], 1);
    }
}

static void add_faces(const initializing *work, uint32_t first, uint32_t end, fan_sums *sums) {
    const mwi_simplifier *s = work->s;
    for (uint32_t i = s->fans.starts[first]; i < s->fans.starts[end]; i++) {
        const size_t start = (size_t)(s->fans.corners[i] / 3) * 3;
        const uint32_t *points = s->corner_points + start;
        const bool ours[3] = {points[0] - first < end - first, points[1] - first < end - first,
                              points[2] - first < end - first};
        if (s->fans.corners[i] != start + !ours[0] + (!ours[0] & !ours[1])) {
            continue;
        }
        face each;
        uint64_t hashes[3];
        measure_face(work, start, &each);
        for (size_t k = 0; k < 3; k++) {
            const uint64_t spread = s->corner_wedges[start + k] * UINT64_C(0x9e3779b97f4a7c15);
            hashes[k] = spread ^ spread >> 29;
        }
        for (size_t k = 0; k < 3; k++) {
            if (ours[k]) {
                fan_sums *fan = &sums[points[k] - first];
                add_face(s, &each, start + k);
                fan->normals = mwi_add(fan->normals, each.unit_normal);
                fan->balance += hashes[(k + 1) % 3] - hashes[(k + 2) % 3];
            }
        }
    }
}

/* A point with one wedge needs to visit it only once. */
static size_t corners_to_visit(const mwi_simplifier *s, uint32_t point) {
    const size_t count = mwi_fan_size(&s->fans, point);
    return s->flags[point] & MWI_POINT_SEAM ? count : mwi_min(count, 1);
}

static void clear_sums(const mwi_simplifier *s, uint32_t point) {
    const uint32_t *corners = s->fans.corners + s->fans.starts[point];
    s->summaries[point] = (mwi_summary){0};
    for (size_t i = 0; i < corners_to_visit(s, point); i++) {
        const uint32_t wedge = s->corner_wedges[corners[i]];
        s->wedge_weights[wedge] = 0;
        memset(s->features + wedge * s->layout.count, 0, s->layout.count * sizeof *s->features);
    }
}

/* Each wedge's sums become means, and the quadric keeps the variance about them. */
static void sums_to_means(const initializing *work, uint32_t point) {
    const mwi_simplifier *s = work->s;
    const uint32_t *corners = s->fans.corners + s->fans.starts[point];
    mwi_quadric quadric = s->summaries[point].quadric;
    for (size_t i = 0; i < corners_to_visit(s, point); i++) {
        const uint32_t wedge = s->corner_wedges[corners[i]];
        const double weight = -s->wedge_weights[wedge];
        mwi_feature *features = s->features + wedge * s->layout.count;
        for (size_t k = 0; weight > 0 && k < s->layout.count; k++) {
            const mwi_vec3 mean = mwi_scale(features[k].gradient, 1 / weight);
            mwi_quadric_add_square(&quadric, mean, -weight);
            features[k] =
                (mwi_feature){mean, values_of(work, wedge)[k] - mwi_dot(mean, s->positions[point])};
        }
        s->wedge_weights[wedge] = fabs(weight);
    }
    s->summaries[point].quadric = quadric;
}

/* Two of n unit normals that are an angle apart keep their sum under n - 2 + 2 cos(angle ÷ 2). */
static bool has_no_feature_edges(const mwi_simplifier *s, uint32_t point, const fan_sums *fan,
                                 double half_cosine) {
    return fan->balance == 0 && (s->flags[point] & MWI_POINT_SEAM) == 0 &&
           mwi_length(fan->normals) > (double)mwi_fan_size(&s->fans, point) - 2 + 2 * half_cosine;
}

static bool init_points(mwi_job *job, void *data, size_t task) {
    const initializing *work = data;
    const mwi_simplifier *s = work->s;
    const uint32_t first = work->patch->first_point + (uint32_t)task * POINTS_IN_TASK;
    const uint32_t end =
        (uint32_t)mwi_min((size_t)first + POINTS_IN_TASK,
                          (size_t)work->patch->first_point + work->patch->point_count);
    fan_sums *sums = mwi_alloc_zeroed(job, end - first, sizeof *sums);
    if (sums == NULL) {
        return false;
    }
    for (uint32_t point = first; point < end; point++) {
        clear_sums(s, point);
    }
    add_faces(work, first, end, sums);
    const double crease = fmin(s->opts->crease_degrees, 180) * MWI_PI / 180;
    const double half_cosine = cos(crease / 2);
    mwi_feature_edge_finder finder = {
        .s = s, .scale = work->patch->scale, .crease_cosine = cos(crease) - 1e-12};
    for (uint32_t point = first; point < end && mwi_ok(job); point++) {
        sums_to_means(work, point);
        if (!has_no_feature_edges(s, point, &sums[point - first], half_cosine)) {
            mwi_add_edge_constraints(job, &finder, point);
        }
    }
    mwi_free(job->ctx, finder.faces.items);
    mwi_free(job->ctx, finder.sides.items);
    mwi_free(job->ctx, sums);
    return mwi_ok(job);
}

MWI_SIMD_VARIANT(bool, init_points, (mwi_job * job, void *data, size_t task),
                 return init_points(job, data, task))

bool mwi_patch_init_quadrics(mwi_job *job, void *simplifier, size_t index) {
    const mwi_simplifier *s = simplifier;
    mwi_patch *patch = &s->patches[index];
    double *values = mwi_features_read(job, s, patch);
    mwi_free(job->ctx, patch->surface.corners); /* the simplifier has its own from here on */
    patch->surface.corners = NULL;
    initializing work = {s, patch, values};
    const size_t tasks = (patch->point_count + (size_t)POINTS_IN_TASK - 1) / POINTS_IN_TASK;
    mwi_parallel_tasks(job, NULL, tasks, MWI_TUNED(job->ctx, init_points), &work);
    mwi_free(job->ctx, values);
    return mwi_ok(job);
}
