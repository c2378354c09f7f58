/* Distances come from a vector distance transform (Danielsson, 1980). A sample is inside the solid
 * unless a ball can roll to it from outside, which cracks and small holes do not allow, or the
 * winding numbers along the axes agree that it is in a hollow, as in a bottle with a narrow neck.
 * Neither test needs the triangles to be joined, or to face one way. */
#include "physics/decompose/field.h"

#include "base/threads.h"
#include "math/hull_2d.h"

static const float ball_radius = 2.5F;
static const float wall = 0.65F; /* of two neighbours across a surface, one is nearer to it */
static const double sample_spacing = 0.6;
static const float unknown = 1e3F;

enum {
    HOLLOW_VOTES = 5 /* of six */
};

/* From each sample to the nearest point of the surface that is known so far. */
typedef struct offsets {
    const mwi_field *field; /* whose distances are their squared lengths meanwhile */
    float (*to_surface)[3];
} offsets;

static inline void offer(const offsets *o, size_t sample, float x, float y, float z) {
    const float squared = x * x + y * y + z * z;
    if (squared < o->field->distances[sample]) {
        o->field->distances[sample] = squared;
        memcpy(o->to_surface[sample], (float[]){x, y, z}, sizeof *o->to_surface);
    }
}

static inline void seed_cell(void *data, mwi_vec3 p, double area) {
    (void)area;
    const offsets *o = data;
    const size_t *stride = o->field->stride;
    const int x = (int)p.x;
    const int y = (int)p.y;
    const int z = (int)p.z;
    const size_t first = (size_t)x + (size_t)y * stride[1] + (size_t)z * stride[2];
    const float within[3] = {(float)(p.x - x), (float)(p.y - y), (float)(p.z - z)};
    for (size_t k = 0; k < 2; k++) {
        for (size_t j = 0; j < 2; j++) {
            const size_t row = first + j * stride[1] + k * stride[2];
            offer(o, row, within[0], within[1] - (float)j, within[2] - (float)k);
            offer(o, row + 1, within[0] - 1, within[1] - (float)j, within[2] - (float)k);
        }
    }
}

/* Each sample in turn offers its nearest point to the next along an axis, and then back. A step
 * from the end of one row to the start of the next is left out. */
static inline void sweep(const offsets *o, size_t axis) {
    const size_t stride = o->field->stride[axis];
    const size_t span = stride * o->field->size[axis];
    float step[3] = {0};
    step[axis] = 1;
    for (size_t first = 0; first < o->field->count; first += span) {
        for (size_t i = first + stride; i < first + span; i++) {
            const float *from = o->to_surface[i - stride];
            offer(o, i, from[0] - step[0], from[1] - step[1], from[2] - step[2]);
        }
        for (size_t i = first + span - stride; i-- > first;) {
            const float *from = o->to_surface[i + stride];
            offer(o, i, from[0] + step[0], from[1] + step[1], from[2] + step[2]);
        }
    }
}

static bool measure_distances(mwi_job *job, const mwi_soup *soup, const mwi_field *field) {
    offsets o = {field, mwi_alloc(job, field->count, sizeof *o.to_surface)};
    if (o.to_surface == NULL) {
        return false;
    }
    for (size_t i = 0; i < field->count; i++) {
        o.to_surface[i][0] = o.to_surface[i][1] = o.to_surface[i][2] = unknown;
        field->distances[i] = unknown * unknown;
    }
    for (size_t i = 0; i < soup->corners.count / 3; i++) {
        mwi_vec3 corners[3];
        mwi_soup_triangle(soup, i, corners);
        mwi_sample_triangle(corners, sample_spacing, seed_cell, &o);
    }
    sweep(&o, 0);
    sweep(&o, 1);
    sweep(&o, 2);
    for (size_t i = 0; i < field->count; i++) {
        field->distances[i] = sqrtf(field->distances[i]);
    }
    mwi_free(job->ctx, o.to_surface);
    return true;
}

/* Adds the triangle's facing, 1 or -1, to the first sample past it on each line along the axis. */
static void add_crossings(const mwi_field *field, const mwi_vec3 corners[3], size_t axis,
                          uint8_t *crossings) {
    const size_t u = (axis + 1) % 3;
    const size_t v = (axis + 2) % 3;
    mwi_point_2d flat[3];
    double depths[3];
    mwi_point_2d low = {HUGE_VAL, HUGE_VAL, 0};
    mwi_point_2d high = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        const double p[3] = {corners[k].x, corners[k].y, corners[k].z};
        flat[k] = (mwi_point_2d){p[u], p[v], k};
        depths[k] = p[axis];
        low = (mwi_point_2d){mwi_lesser(low.x, p[u]), mwi_lesser(low.y, p[v]), 0};
        high = (mwi_point_2d){mwi_greater(high.x, p[u]), mwi_greater(high.y, p[v]), 0};
    }
    for (int y = (int)low.y + 1; y <= high.y; y++) {
        for (int x = (int)low.x + 1; x <= high.x; x++) {
            const mwi_point_2d line = {x, y, 0};
            const double a = mwi_orient_2d(line, flat[1], flat[2]);
            const double b = mwi_orient_2d(line, flat[2], flat[0]);
            const double c = mwi_orient_2d(line, flat[0], flat[1]);
            if ((a > 0 && b > 0 && c > 0) || (a < 0 && b < 0 && c < 0)) {
                const double depth = (a * depths[0] + b * depths[1] + c * depths[2]) / (a + b + c);
                uint8_t *at = crossings + (size_t)x * field->stride[u] +
                              (size_t)y * field->stride[v] +
                              ((size_t)depth + 1) * field->stride[axis];
                *at = (uint8_t)(*at + (a > 0 ? 1 : -1));
            }
        }
    }
}

/* A sample gets a vote from each end of its line from which its winding number is 0. */
static void vote_along(const mwi_field *field, const mwi_soup *soup, size_t axis, uint8_t *windings,
                       uint8_t *votes) {
    memset(windings, 0, field->count);
    for (size_t i = 0; i < soup->corners.count / 3; i++) {
        mwi_vec3 corners[3];
        mwi_soup_triangle(soup, i, corners);
        add_crossings(field, corners, axis, windings);
    }
    const size_t stride = field->stride[axis];
    const size_t span = stride * field->size[axis];
    for (size_t first = 0; first < field->count; first += span) {
        for (size_t i = first + stride; i < first + span; i++) {
            windings[i] += windings[i - stride];
        }
        const uint8_t *totals = windings + first + span - stride;
        for (size_t row = first; row < first + span; row += stride) {
            for (size_t i = 0; i < stride; i++) {
                votes[row + i] +=
                    (uint8_t)((windings[row + i] == 0) + (windings[row + i] == totals[i]));
            }
        }
    }
}

typedef struct flood {
    const mwi_field *field;
    uint8_t *reached;
    uint32_t *queue;
    size_t count;
} flood;

/* A step may wrap round to the other side of the grid, since all of its border is outside. */
static inline void spread(flood *f, size_t sample, float least, float most) {
    for (size_t k = 0; k < 6; k++) {
        const size_t stride = f->field->stride[k / 2];
        const size_t next = k % 2 == 0 ? sample + stride : sample - stride;
        if (next < f->field->count && !f->reached[next] && f->field->distances[next] > least &&
            f->field->distances[next] <= most) {
            f->reached[next] = true;
            f->queue[f->count++] = (uint32_t)next;
        }
    }
}

/* From where its centre gets to, the flood goes on towards the surface only. That takes it into
 * corners, and not through holes. */
static void roll_ball(flood *f) {
    memset(f->reached, 0, f->field->count);
    f->reached[0] = true;
    f->queue[f->count++] = 0;
    for (size_t i = 0; i < f->count; i++) {
        spread(f, f->queue[i], ball_radius, unknown);
    }
    for (size_t i = 0; i < f->count; i++) {
        const float distance = f->field->distances[f->queue[i]];
        if (distance < 2 * ball_radius) {
            spread(f, f->queue[i], wall, distance);
        }
    }
}

typedef struct field_builder {
    const mwi_soup *soup;
    mwi_field *field;
    uint8_t *reached;
    uint8_t *votes;
} field_builder;

static bool find_outside(mwi_job *job, const field_builder *work) {
    flood f = {.field = work->field, .reached = work->reached};
    if (measure_distances(job, work->soup, work->field)) {
        f.queue = mwi_alloc(job, work->field->count, sizeof *f.queue);
    }
    if (f.queue != NULL) {
        roll_ball(&f);
    }
    mwi_free(job->ctx, f.queue);
    return mwi_ok(job);
}

static bool find_hollows(mwi_job *job, const field_builder *work) {
    uint8_t *windings = mwi_alloc(job, work->field->count, 1);
    for (size_t axis = 0; windings != NULL && axis < 3; axis++) {
        vote_along(work->field, work->soup, axis, windings, work->votes);
    }
    mwi_free(job->ctx, windings);
    return mwi_ok(job);
}

static bool run_test(mwi_job *job, void *data, size_t index) {
    return index == 0 ? find_outside(job, data) : find_hollows(job, data);
}

bool mwi_field_create(mwi_job *job, const mwi_soup *soup, const size_t size[3], mwi_field *field) {
    const size_t count = size[0] * size[1] * size[2];
    *field = (mwi_field){{size[0], size[1], size[2]},
                         {1, size[0], size[0] * size[1]},
                         count,
                         mwi_alloc(job, count, sizeof *field->distances)};
    field_builder work = {soup, field, mwi_alloc(job, count, 1), mwi_alloc_zeroed(job, count, 1)};
    if (field->distances != NULL && work.reached != NULL && work.votes != NULL &&
        mwi_parallel_tasks(job, NULL, 2, run_test, &work)) {
        for (size_t i = 0; i < count; i++) {
            const bool is_outside = work.reached[i] || work.votes[i] >= HOLLOW_VOTES;
            field->distances[i] = is_outside ? field->distances[i] : 0;
        }
    }
    mwi_free(job->ctx, work.reached);
    mwi_free(job->ctx, work.votes);
    return mwi_ok(job);
}
