/* The separating axis test (SAT) for two boxes, over their fifteen axes. */
#include "physics/collision/convex.h"

/* Edges whose cross product is shorter than this are parallel, and their faces decide. */
#define PARALLEL_TOLERANCE 1e-6

/* The second box in the first one's frame. */
typedef struct boxes {
    double halves[2][3];
    double axes[3][3];  /* the second's, each in the first's frame */
    double spans[3][3]; /* their absolute values */
    double offset[3];
} boxes;

static boxes compare(const mwi_convex *a, const mwi_convex *b) {
    boxes both;
    mwi_vec3_store(both.halves[0], a->core->corners[7]);
    mwi_vec3_store(both.halves[1], b->core->corners[7]);
    mwi_vec3_store(both.offset, mwi_convex_turn_back(a, mwi_sub(b->origin, a->origin)));
    for (size_t j = 0; j < 3; j++) {
        for (size_t i = 0; i < 3; i++) {
            both.axes[j][i] = mwi_dot(b->axes[j], a->axes[i]);
            both.spans[j][i] = fabs(both.axes[j][i]);
        }
    }
    return both;
}

static mwi_separation best_face(const mwi_convex *a, const mwi_convex *b, const boxes *both) {
    double gaps[6];
    for (size_t i = 0; i < 3; i++) {
        const mwi_vec3 across = {both->spans[0][i], both->spans[1][i], both->spans[2][i]};
        const double along = mwi_dot(mwi_vec3_load(both->offset), mwi_vec3_load(both->axes[i]));
        gaps[i] = fabs(both->offset[i]) - both->halves[0][i] -
                  mwi_dot(across, mwi_vec3_load(both->halves[1]));
        gaps[3 + i] = fabs(along) - both->halves[1][i] -
                      mwi_dot(mwi_vec3_load(both->spans[i]), mwi_vec3_load(both->halves[0]));
    }
    size_t best = 0;
    for (size_t i = 1; i < 6; i++) {
        best = gaps[i] > gaps[best] ? i : best;
    }
    return (mwi_separation){.normal = (best < 3 ? a : b)->axes[best % 3], .gap = gaps[best]};
}

/* The separation along the cross product of the first box's axis `i` and the second's `j`. */
static double edge_separation(const boxes *both, size_t i, size_t j) {
    const size_t next[] = {(i + 1) % 3, (j + 1) % 3};
    const size_t last[] = {(i + 2) % 3, (j + 2) % 3};
    const double *axis = both->axes[j];
    const double length = sqrt(axis[next[0]] * axis[next[0]] + axis[last[0]] * axis[last[0]]);
    const double along =
        both->offset[last[0]] * axis[next[0]] - both->offset[next[0]] * axis[last[0]];
    const double reaches = both->halves[0][next[0]] * both->spans[j][last[0]] +
                           both->halves[0][last[0]] * both->spans[j][next[0]] +
                           both->halves[1][next[1]] * both->spans[last[1]][i] +
                           both->halves[1][last[1]] * both->spans[next[1]][i];
    return length > PARALLEL_TOLERANCE ? (fabs(along) - reaches) / length : -HUGE_VAL;
}

/* Finds where the two edges cross. False if that is beyond the end of either. */
static bool cross_edges(const mwi_convex *a, const mwi_convex *b, const boxes *both, size_t i,
                        size_t j, mwi_separation *separation) {
    const size_t first = mwi_polytope_support(a->core, mwi_convex_turn_back(a, separation->normal));
    const size_t second =
        mwi_polytope_support(b->core, mwi_convex_turn_back(b, mwi_negate(separation->normal)));
    const mwi_vec3 start = mwi_convex_corner(b, second & ~((size_t)1 << j));
    const mwi_vec3 between = mwi_sub(start, mwi_convex_corner(a, first & ~((size_t)1 << i)));
    const double cosine = both->axes[j][i];
    const double along_first = mwi_dot(between, a->axes[i]);
    const double on_second =
        (cosine * along_first - mwi_dot(between, b->axes[j])) / (1 - cosine * cosine);
    const double on_first = along_first + cosine * on_second;
    separation->point = mwi_add_scaled(start, b->axes[j], on_second);
    return on_first >= 0 && on_first <= 2 * both->halves[0][i] && on_second >= 0 &&
           on_second <= 2 * both->halves[1][j];
}

bool mwi_boxes_separation(const mwi_convex *a, const mwi_convex *b, double enough, double scale,
                          mwi_separation *separation) {
    const boxes both = compare(a, b);
    *separation = best_face(a, b, &both);
    size_t edges = 9;
    double to_beat = separation->gap + 1e-7 * scale;
    if (separation->gap <= enough) {
#pragma GCC unroll 9
        for (size_t k = 0; k < 9; k++) {
            const double gap = edge_separation(&both, k / 3, k % 3);
            edges = gap > to_beat ? k : edges;
            to_beat = mwi_greater(gap, to_beat);
        }
    }
    if (edges < 9) {
        separation->normal = mwi_unit(mwi_cross(a->axes[edges / 3], b->axes[edges % 3]));
        separation->gap = to_beat;
    }
    if (mwi_dot(separation->normal, mwi_sub(b->origin, a->origin)) < 0) {
        separation->normal = mwi_negate(separation->normal);
    }
    return edges < 9 && cross_edges(a, b, &both, edges / 3, edges % 3, separation);
}
