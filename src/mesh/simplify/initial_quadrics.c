/* The initial quadrics of the points and wedges. A task has a range of the points, and measures
 * each triangle that touches them once. */

#include "base/simd.h"
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

enum {
    POINTS_IN_TASK = 1 << 12,
    BATCH = 32,
    RUN = 384 /* corners */
};

typedef struct initializing {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    const mwi_simplifier *to;
    uint32_t first_wedge, wedge_count;
    double *values;            /* the features of those wedges */
    mwi_influence *influences; /* scratch space */
} initializing;

/* Sums which show that most points have no feature edge, without visiting their edges. */
typedef struct fan_sums {
    mwi_vec3 normals; /* the sum of the faces' unit ones */
    uint64_t balance; /* a hash of the neighbours ahead, less that of those behind */
} fan_sums;

/* Faces as a structure of arrays, so that the compiler can vectorise over them. */
typedef struct batch {
    size_t count;
    uint32_t points[BATCH][3], wedges[BATCH][3];
    double sides[2][3][BATCH]; /* from the first corner to the others */

    /* How much each feature rises along the two sides, a and b, and the sums of a², ab and b². */
    double rises[BATCH][MWI_MOST_FEATURES][2];
    double sums[3][BATCH];

    double quadrics[6][BATCH];
    double normals[3][BATCH], unit_normals[3][BATCH];
    double weights[BATCH];
    double duals[2][3][BATCH]; /* times the weight */
} batch;

static inline mwi_vec3 get_vector(double rows[3][BATCH], size_t i) {
    return (mwi_vec3){rows[0][i], rows[1][i], rows[2][i]};
}

static inline void set_vector(double rows[3][BATCH], size_t i, mwi_vec3 v) {
    rows[0][i] = v.x;
    rows[1][i] = v.y;
    rows[2][i] = v.z;
}

static const double *values_of(const initializing *work, uint32_t wedge) {
    return work->values + (wedge - work->first_wedge) * work->s->layout.count;
}

/* A wedge beyond the task's points is read into `spare`. */
static const double *values_anywhere(const initializing *work, uint32_t wedge, double *spare) {
    if (wedge - work->first_wedge < work->wedge_count) {
        return values_of(work, wedge);
    }
    mwi_features_read(work->s, work->patch, wedge, 1, work->influences, spare);
    return spare;
}

static void read_face(const initializing *work, batch *b, size_t i) {
    const mwi_simplifier *s = work->s;
    const uint32_t *points = b->points[i];
    const uint32_t *wedges = b->wedges[i];
    set_vector(b->sides[0], i, mwi_sub(s->positions[points[1]], s->positions[points[0]]));
    set_vector(b->sides[1], i, mwi_sub(s->positions[points[2]], s->positions[points[0]]));
    double spare[3][MWI_MOST_FEATURES];
    const double *values[3];
    for (size_t k = 0; k < 3; k++) {
        values[k] = values_anywhere(work, wedges[k], spare[k]);
    }
    double sums[3] = {0, 0, 0};
    for (size_t k = 0; k < s->layout.count; k++) {
        const double one = b->rises[i][k][0] = values[1][k] - values[0][k];
        const double other = b->rises[i][k][1] = values[2][k] - values[0][k];
        sums[0] += one * one;
        sums[1] += one * other;
        sums[2] += other * other;
    }
    set_vector(b->sums, i, mwi_vec3_load(sums));
}

/* The gradient of a function that is linear on a face is a blend of two dual vectors. A sliver's
 * would be huge and mean little, so they are damped. The tiny terms keep a face with no area from
 * dividing by zero, with no branch. */
static void measure_faces(batch *b, double scale) {
    for (size_t i = 0; i < b->count; i++) {
        const mwi_vec3 u = get_vector(b->sides[0], i);
        const mwi_vec3 v = get_vector(b->sides[1], i);
        const mwi_vec3 normal = mwi_cross(u, v);
        const double squared = mwi_dot(normal, normal);
        const double length = sqrt(squared);
        const double weight = mwi_face_weight(scale, length / 2);
        const mwi_vec3 unit_normal = mwi_scale(normal, 1 / (length + 1e-150));
        const double sides = mwi_dot(u, u) + mwi_dot(v, v);
        const double least = 2e-5 * sides * sides + 1e-290;
        const double factor = 1 / (squared > least ? squared : least);
        const mwi_vec3 duals[2] = {mwi_scale(mwi_cross(v, normal), factor),
                                   mwi_scale(mwi_cross(normal, u), factor)};

        /* The plane, and the sum over the features of their squared gradients, as three squares. */
        const mwi_vec3 sums = get_vector(b->sums, i);
        mwi_quadric q = {0};
        mwi_quadric_add_square(&q, unit_normal, weight * scale * scale);
        mwi_quadric_add_square(&q, duals[0], weight * (sums.x - sums.y));
        mwi_quadric_add_square(&q, duals[1], weight * (sums.z - sums.y));
        mwi_quadric_add_square(&q, mwi_add(duals[0], duals[1]), weight * sums.y);
        set_vector(b->quadrics, i, (mwi_vec3){q.xx, q.xy, q.xz});
        set_vector(b->quadrics + 3, i, (mwi_vec3){q.yy, q.yz, q.zz});
        set_vector(b->normals, i, normal);
        set_vector(b->unit_normals, i, unit_normal);
        set_vector(b->duals[0], i, mwi_scale(duals[0], weight));
        set_vector(b->duals[1], i, mwi_scale(duals[1], weight));
        b->weights[i] = weight;
    }
}

/* The points of a task. */
typedef struct point_range {
    uint32_t first, count;
    fan_sums *sums;
} point_range;

static void add_face(const mwi_simplifier *to, const point_range *range, batch *b, size_t i) {
    const uint32_t points[3] = {b->points[i][0], b->points[i][1], b->points[i][2]};
    const uint32_t wedges[3] = {b->wedges[i][0], b->wedges[i][1], b->wedges[i][2]};
    const size_t width = to->layout.count;
    const mwi_lanes quadric = {b->quadrics[0][i], b->quadrics[1][i], b->quadrics[2][i],
                               b->quadrics[3][i]};
    const mwi_lanes normal_and_weight = {b->normals[0][i], b->normals[1][i], b->normals[2][i],
                                         b->weights[i]};
    const mwi_lanes one = {b->duals[0][0][i], b->duals[0][1][i], b->duals[0][2][i], 0};
    const mwi_lanes other = {b->duals[1][0][i], b->duals[1][1][i], b->duals[1][2][i], 0};
    mwi_feature unwanted[MWI_MOST_FEATURES];
    mwi_lanes *features[3];
    uint64_t hashes[3];
    for (size_t k = 0; k < 3; k++) {
        const uint64_t spread = wedges[k] * UINT64_C(0x9e3779b97f4a7c15);
        hashes[k] = spread ^ spread >> 29;
    }
    for (size_t k = 0; k < 3; k++) {
        const uint32_t wedge = wedges[k] - to->first_wedge;
        if (points[k] - range->first >= range->count) {
            features[k] = memset(unwanted, 0, width * sizeof *unwanted);
            continue;
        }
        mwi_summary *summary = &to->summaries[points[k] - to->first_point];
        fan_sums *fan = &range->sums[points[k] - range->first];
        features[k] = (mwi_lanes *)(to->features + wedge * width);
        to->wedge_weights[wedge] += b->weights[i];
        summary->quadric.yz += b->quadrics[4][i];
        summary->quadric.zz += b->quadrics[5][i];
        fan->normals = mwi_add(fan->normals, get_vector(b->unit_normals, i));
        fan->balance += hashes[(k + 1) % 3] - hashes[(k + 2) % 3];
        *(mwi_lanes *)&summary->quadric += quadric;
        *(mwi_lanes *)&summary->normal += normal_and_weight;
    }
    for (size_t k = 0; k < width; k++) {
        const mwi_lanes gradient = one * b->rises[i][k][0] + other * b->rises[i][k][1];
        features[0][k] += gradient;
        features[1][k] += gradient;
        features[2][k] += gradient;
    }
}

/* Lists the first corners of the faces at a run of corners. A face is taken at its first corner
 * that is in the range. */
static size_t list_faces(const mwi_simplifier *s, const point_range *range, const uint32_t *corners,
                         size_t total, uint32_t *faces) {
    uint8_t taken[RUN];
    for (size_t i = 0; i < total; i++) {
        const uint32_t start = corners[i] / 3 * 3;
        const uint32_t skips_one = s->corner_points[start] - range->first >= range->count;
        const uint32_t skips_two = s->corner_points[start + 1] - range->first >= range->count;
        faces[i] = start;
        taken[i] = corners[i] == start + skips_one + (skips_one & skips_two);
    }
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        faces[count] = faces[i];
        count += taken[i];
    }
    return count;
}

static void add_batch(const initializing *work, const point_range *range, const uint32_t *faces,
                      size_t count) {
    const mwi_simplifier to = *work->to; /* a copy, which no store can alias */
    batch b;
    b.count = count;
    for (size_t i = 0; i < count; i++) {
        memcpy(b.points[i], work->s->corner_points + faces[i], sizeof b.points[i]);
        memcpy(b.wedges[i], work->s->corner_wedges + faces[i], sizeof b.wedges[i]);
    }
    for (size_t i = 0; i < count; i++) {
        read_face(work, &b, i);
    }
    measure_faces(&b, work->patch->scale);
    for (size_t i = 0; i < count; i++) {
        add_face(&to, range, &b, i);
    }
}

static void add_faces(const initializing *work, const point_range *range) {
    const mwi_fans *fans = &work->s->fans;
    const size_t end = fans->starts[range->first + range->count];
    uint32_t faces[RUN] = {0};
    for (size_t at = fans->starts[range->first]; at < end; at += RUN) {
        const size_t count =
            list_faces(work->s, range, fans->corners + at, mwi_min(RUN, end - at), faces);
        for (size_t i = 0; i < count; i += BATCH) {
            add_batch(work, range, faces + i, mwi_min(BATCH, count - i));
        }
    }
}

static void clear_sums(const initializing *work, uint32_t first, uint32_t end) {
    const mwi_simplifier *to = work->to;
    const size_t wedge = work->first_wedge - to->first_wedge;
    const size_t width = to->layout.count;
    memset(to->summaries + (first - to->first_point), 0, (end - first) * sizeof *to->summaries);
    memset(to->wedge_weights + wedge, 0, work->wedge_count * sizeof *to->wedge_weights);
    memset(to->features + wedge * width, 0, work->wedge_count * width * sizeof *to->features);
    for (uint32_t point = first; point < end; point++) {
        if (work->s->flags[point] & MWI_POINT_SEAM) {
            to->seams[point - to->first_point] = (mwi_quadric){0};
        }
    }
}

/* A wedge's sums become means, and its point's quadric keeps the variance about them. */
static void sums_to_means(const initializing *work, uint32_t wedge) {
    const mwi_simplifier *s = work->s;
    const mwi_simplifier *to = work->to;
    const uint32_t point = s->original.points[wedge];
    const mwi_vec3 position = s->positions[point];
    const double weight = to->wedge_weights[wedge - to->first_wedge];
    const double *values = values_of(work, wedge);
    mwi_feature *features = to->features + (wedge - to->first_wedge) * s->layout.count;
    mwi_summary *summary = &to->summaries[point - to->first_point];
    mwi_quadric quadric = summary->quadric;
    const double reciprocal = weight > 0 ? 1 / weight : 0;
    for (size_t k = 0; weight > 0 && k < s->layout.count; k++) {
        const mwi_vec3 mean = mwi_scale(features[k].gradient, reciprocal);
        mwi_quadric_add_square(&quadric, mean, -weight);
        features[k] = (mwi_feature){mean, values[k] - mwi_dot(mean, position)};
    }
    summary->quadric = quadric;
}

/* Two of n unit normals that are an angle apart keep their sum under n - 2 + 2 cos(angle ÷ 2). */
static bool has_no_feature_edges(const mwi_simplifier *s, uint32_t point, const fan_sums *fan,
                                 double half_cosine) {
    return fan->balance == 0 && (s->flags[point] & MWI_POINT_SEAM) == 0 &&
           mwi_length(fan->normals) > (double)mwi_fan_size(&s->fans, point) - 2 + 2 * half_cosine;
}

static bool init_points(mwi_job *job, const initializing *work, uint32_t first, uint32_t end) {
    const mwi_simplifier *s = work->s;
    fan_sums *sums = mwi_alloc_zeroed(job, end - first, sizeof *sums);
    if (sums == NULL) {
        return false;
    }
    clear_sums(work, first, end);
    add_faces(work, &(point_range){first, end - first, sums});
    for (uint32_t i = 0; i < work->wedge_count; i++) {
        sums_to_means(work, work->first_wedge + i);
    }
    const double crease = fmin(s->opts->crease_degrees, 180) * MWI_PI / 180;
    const double half_cosine = cos(crease / 2);
    mwi_feature_edge_finder finder = {
        .s = s, .to = work->to, .scale = work->patch->scale, .crease_cosine = cos(crease) - 1e-12};
    for (uint32_t point = first; point < end && mwi_ok(job); point++) {
        if (!has_no_feature_edges(s, point, &sums[point - first], half_cosine)) {
            mwi_add_edge_constraints(job, &finder, point);
        }
    }
    mwi_free(job->ctx, finder.faces.items);
    mwi_free(job->ctx, finder.sides.items);
    mwi_free(job->ctx, sums);
    return mwi_ok(job);
}

MWI_SIMD_VARIANT(bool, init_points,
                 (mwi_job * job, const initializing *work, uint32_t first, uint32_t end),
                 return init_points(job, work, first, end))

bool mwi_init_quadrics(mwi_job *job, const mwi_simplifier *s, const mwi_patch *patch,
                       uint32_t first, uint32_t end, const mwi_simplifier *to) {
    const size_t width = s->layout.count;
    initializing work = {
        .s = s, .patch = patch, .to = to, .first_wedge = mwi_first_wedge_of(s, first)};
    work.wedge_count = mwi_first_wedge_of(s, end) - work.first_wedge;
    work.values = mwi_alloc(job, work.wedge_count, width * sizeof *work.values);
    work.influences = mwi_alloc(job, patch->slots, sizeof *work.influences);
    if (work.values != NULL && work.influences != NULL) {
        mwi_features_read(s, patch, work.first_wedge, work.wedge_count, work.influences,
                          work.values);
        MWI_TUNED(job->ctx, init_points)(job, &work, first, end);
    }
    mwi_free(job->ctx, work.values);
    mwi_free(job->ctx, work.influences);
    return mwi_ok(job);
}

static bool init_task(mwi_job *job, void *data, size_t task) {
    const initializing *work = data;
    const mwi_patch *patch = work->patch;
    const size_t first = patch->first_point + task * POINTS_IN_TASK;
    const size_t end =
        mwi_min(first + POINTS_IN_TASK, (size_t)patch->first_point + patch->point_count);
    return mwi_init_quadrics(job, work->s, patch, (uint32_t)first, (uint32_t)end, work->to);
}

bool mwi_patch_init_quadrics(mwi_job *job, void *simplifier, size_t index) {
    const mwi_simplifier *s = simplifier;
    const mwi_patch *patch = &s->patches[index];
    initializing work = {.s = s, .patch = patch, .to = s};
    const size_t tasks = (patch->point_count + (size_t)POINTS_IN_TASK - 1) / POINTS_IN_TASK;
    return mwi_parallel_tasks(job, NULL, tasks, init_task, &work);
}
