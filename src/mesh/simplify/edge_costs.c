/* A lower bound on each edge's collapse cost, which ignores the wedges, the locks and the faces
 * round the edge. */
#include "base/simd.h"
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

/* Breaks ties in favour of short edges. It is a fraction of the quadric's trace. */
#define LENGTH_COST 1e-8

enum {
    ROWS = sizeof(mwi_quadric) / sizeof(double),
    BATCH = 32,
    RUN = 512 /* triangles */
};

/* Edges as a structure of arrays, so that the compiler can vectorise over them. */
typedef struct batch {
    double quadrics[2][ROWS][BATCH];
    double along[3][BATCH];
    double costs[BATCH];
} batch;

static inline mwi_quadric quadric_in(double q[ROWS][BATCH], size_t i) {
    return (mwi_quadric){
        q[0][i], q[1][i], q[2][i], q[3][i], q[4][i], q[5][i], {q[6][i], q[7][i], q[8][i]}, q[9][i]};
}

static void solve(batch *b) {
    for (size_t i = 0; i < BATCH; i++) {
        const mwi_vec3 along = {b->along[0][i], b->along[1][i], b->along[2][i]};
        const mwi_quadric first = quadric_in(b->quadrics[0], i);
        const mwi_quadric second =
            mwi_quadric_moved(quadric_in(b->quadrics[1], i), mwi_scale(along, -1));
        const mwi_quadric sum = mwi_quadric_sum(&first, &second);
        const double trace = fabs(mwi_quadric_trace(&sum));
        const mwi_vec3 lowest = mwi_quadric_lowest(&sum, mwi_scale(along, 0.5), MWI_PULL * trace);
        b->costs[i] = mwi_quadric_at(&sum, lowest) + LENGTH_COST * trace * mwi_dot(along, along);
    }
}

typedef struct listed_edge {
    uint32_t corner;
    uint32_t ends[2];
} listed_edge;

/* Two doubles are a native vector everywhere. GCC builds wider ones a number at a time. */
typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(8), may_alias));

/* Transposes the quadrics at one end of two edges into a batch. */
static inline void gather_quadrics(const mwi_summary *summaries, const listed_edge *edges,
                                   size_t end, batch *b, size_t column) {
    const pair *first = (const pair *)&summaries[edges[0].ends[end]].quadric;
    const pair *second = (const pair *)&summaries[edges[1].ends[end]].quadric;
    for (size_t row = 0; row < ROWS; row += 2) {
        const pair one = first[row / 2];
        const pair other = second[row / 2];
        *(pair *)&b->quadrics[end][row][column] = (pair){one[0], other[0]};
        *(pair *)&b->quadrics[end][row + 1][column] = (pair){one[1], other[1]};
    }
}

/* It reads a whole batch of edges, and keeps the costs of the first `count`. */
static void bound_batch(const mwi_simplifier *s, const listed_edge *edges, size_t count) {
    batch b;
    for (size_t i = 0; i < BATCH; i++) {
        const mwi_vec3 along =
            mwi_sub(s->positions[edges[i].ends[1]], s->positions[edges[i].ends[0]]);
        b.along[0][i] = along.x;
        b.along[1][i] = along.y;
        b.along[2][i] = along.z;
    }
    for (size_t i = 0; i < BATCH; i += 2) {
        gather_quadrics(s->summaries, edges + i, 0, &b, i);
        gather_quadrics(s->summaries, edges + i, 1, &b, i);
    }
    solve(&b);
    for (size_t i = 0; i < count; i++) {
        s->costs[edges[i].corner] = mwi_cost_narrow(b.costs[i]);
    }
}

/* The half-edge towards the higher-numbered point holds the cost. An irregular edge may lack it. */
static size_t list_edges(const mwi_simplifier *s, size_t first, size_t end, uint32_t *corners) {
    uint8_t wanted[3 * RUN]; /* the ends' flags, and 1 if this half-edge holds the cost */
    const size_t total = 3 * (end - first);
    const uint32_t *all_points = s->corner_points + 3 * first;
    const uint8_t *all_flags = s->flags;
    float *costs = s->costs + 3 * first;
    for (size_t corner = 0; corner < total; corner += 3) {
        const uint32_t *at = all_points + corner;
        const uint32_t points[4] = {at[0], at[1], at[2], at[0]};
        const unsigned flags[4] = {all_flags[at[0]], all_flags[at[1]], all_flags[at[2]],
                                   all_flags[at[0]]};
        for (size_t k = 0; k < 3; k++) {
            const unsigned either =
                (flags[k] | flags[k + 1]) & (MWI_POINT_FRESH | MWI_POINT_FROZEN);
            const bool irregular = (flags[k] & flags[k + 1] & MWI_POINT_IRREGULAR) != 0;
            wanted[corner + k] =
                (uint8_t)(either | (unsigned)(points[k] < points[k + 1]) | irregular);
        }
    }
    for (size_t i = 0; i < total; i++) {
        const float cost = costs[i];
        costs[i] = wanted[i] & MWI_POINT_FRESH ? MWI_COST_NONE : cost;
    }
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        corners[count] = (uint32_t)(3 * first + i);
        count += wanted[i] == (MWI_POINT_FRESH | 1);
    }
    return count;
}

static void bound_triangles(const mwi_simplifier *s, size_t first, size_t end) {
    listed_edge edges[3 * RUN + BATCH];
    uint32_t corners[3 * RUN];
    const size_t count = first < end ? list_edges(s, first, end, corners) : 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t corner = corners[i];
        edges[i] = (listed_edge){
            corner, {s->corner_points[corner], s->corner_points[mwi_corner_after(corner)]}};
    }
    for (size_t i = count; i % BATCH != 0; i++) {
        edges[i] = edges[0];
    }
    for (size_t i = 0; i < count; i += BATCH) {
        for (size_t k = i + BATCH; k < mwi_min(i + (size_t)2 * BATCH, count); k++) {
            const mwi_quadric *coming = &s->summaries[edges[k].ends[1]].quadric;
            __builtin_prefetch(coming);
            __builtin_prefetch(&coming->c);
        }
        bound_batch(s, edges + i, mwi_min(BATCH, count - i));
    }
}

MWI_SIMD_VARIANT(void, bound_triangles, (const mwi_simplifier *s, size_t first, size_t end),
                 bound_triangles(s, first, end))

/* Making the fans is work for one thread, so it is the first task. */
static void run_tasks(void *data, size_t begin, size_t end) {
    const mwi_simplifier *s = data;
    for (size_t task = begin; task < end; task++) {
        if (task > 0) {
            MWI_TUNED(s->job->ctx, bound_triangles)
            (s, (task - 1) * RUN, mwi_min(task * RUN, s->triangle_count));
        } else if (s->fans.starts != s->original.fans.starts) {
            mwi_fans_fill(s->corner_points, 3 * s->triangle_count, s->point_count, &s->fans);
        }
    }
}

void mwi_simplifier_bound_costs(mwi_simplifier *s) {
    mwi_parallel_for(s->job->ctx, s->triangle_count / RUN + 2, 16, run_tasks, s);
    uint8_t *flags = s->flags;
    for (size_t point = 0, count = s->point_count; point < count; point++) {
        flags[point] &= (uint8_t) ~(MWI_POINT_FRESH | MWI_POINT_CLAIMED);
    }
}
