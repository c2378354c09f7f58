/* A lower bound on each edge's collapse cost, which ignores the wedges, the locks and the faces
 * round the edge. */
#include "base/simd.h"
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

/* Breaks ties in favour of short edges. It is a fraction of the quadric's trace. */
#define LENGTH_COST 1e-8

enum {
    ROWS = 12, /* the numbers of a quadric, rounded up to whole lanes */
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

/* Transposes the quadrics at one end of four edges into a batch. */
static inline void gather_quadrics(const mwi_summary *summaries, const listed_edge *edges,
                                   size_t end, batch *b, size_t column) {
    for (size_t row = 0; row < ROWS; row += MWI_LANES) {
        mwi_lanes in[MWI_LANES];
        for (size_t i = 0; i < MWI_LANES; i++) {
            in[i] = ((const mwi_lanes *)&summaries[edges[i].ends[end]])[row / MWI_LANES];
        }
        const mwi_lanes pairs[MWI_LANES] = {(mwi_lanes){in[0][0], in[1][0], in[0][2], in[1][2]},
                                            (mwi_lanes){in[0][1], in[1][1], in[0][3], in[1][3]},
                                            (mwi_lanes){in[2][0], in[3][0], in[2][2], in[3][2]},
                                            (mwi_lanes){in[2][1], in[3][1], in[2][3], in[3][3]}};
        for (size_t k = 0; k < 2; k++) {
            *(mwi_lanes *)&b->quadrics[end][row + k][column] =
                (mwi_lanes){pairs[k][0], pairs[k][1], pairs[k + 2][0], pairs[k + 2][1]};
            *(mwi_lanes *)&b->quadrics[end][row + k + 2][column] =
                (mwi_lanes){pairs[k][2], pairs[k][3], pairs[k + 2][2], pairs[k + 2][3]};
        }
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
    for (size_t i = 0; i < BATCH; i += MWI_LANES) {
        gather_quadrics(s->summaries, edges + i, 0, &b, i);
        gather_quadrics(s->summaries, edges + i, 1, &b, i);
    }
    solve(&b);
    for (size_t i = 0; i < count; i++) {
        s->costs[edges[i].corner] = mwi_cost_narrow(b.costs[i]);
    }
}

/* The half-edge towards the higher-numbered point holds the cost. An irregular edge may lack it. */
static size_t list_edges(const mwi_simplifier *s, size_t first, size_t end, listed_edge *edges) {
    size_t count = 0;
    float *costs = s->costs;
    for (uint32_t corner = 3 * (uint32_t)first; corner < 3 * end; corner += 3) {
        const uint32_t *at = s->corner_points + corner;
        const uint32_t points[4] = {at[0], at[1], at[2], at[0]};
        const unsigned flags[4] = {s->flags[at[0]], s->flags[at[1]], s->flags[at[2]],
                                   s->flags[at[0]]};
        for (uint32_t k = 0; k < 3; k++) {
            const unsigned either = flags[k] | flags[k + 1];
            const bool fresh = (either & MWI_POINT_FRESH) != 0;
            const bool open = (either & (MWI_POINT_FRESH | MWI_POINT_FROZEN)) == MWI_POINT_FRESH;
            const bool irregular = (flags[k] & flags[k + 1] & MWI_POINT_IRREGULAR) != 0;
            const float choices[2] = {costs[corner + k], MWI_COST_NONE};
            costs[corner + k] = choices[fresh];
            edges[count] = (listed_edge){corner + k, {points[k], points[k + 1]}};
            count += (size_t)(open & ((points[k] < points[k + 1]) | irregular));
        }
    }
    return count;
}

static void bound_triangles(const mwi_simplifier *s, size_t first, size_t end) {
    listed_edge edges[3 * RUN + BATCH];
    const size_t count = list_edges(s, first, end, edges);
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
