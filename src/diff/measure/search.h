/* Finding, for a vertex of one mesh, its counterpart in another. */
#ifndef MWI_DIFF_MEASURE_SEARCH_H
#define MWI_DIFF_MEASURE_SEARCH_H

#include "base/memory.h"
#include "math/bounds.h"

enum {
    MWI_MOST_FEATURES = 9,
    MWI_GRID_RUN = 64
};

/* A feature vector tells coincident vertices apart: a normal, and how the vertex moves. They are
 * scaled so that rounding changes them by about 1. */
typedef struct mwi_points {
    size_t count;
    size_t feature_count;
    double *positions;
    float *features;
} mwi_points;

typedef struct mwi_query {
    mwi_vec3 position;
    const float *features;
    double reach; /* points this near are candidates, as are those that tie with the nearest */
} mwi_query;

typedef struct mwi_candidate {
    uint32_t point;
    double dissimilarity; /* the squared distance between the features */
    double squared_distance;
} mwi_candidate;

/* In size, whatever its sign. */
static inline double mwi_largest_component(mwi_vec3 v) {
    const double level = fabs(v.x) > fabs(v.z) ? fabs(v.x) : fabs(v.z);
    return level > fabs(v.y) ? level : fabs(v.y);
}

static inline double mwi_query_distance(const mwi_query *query, const mwi_points *points,
                                        uint32_t point) {
    const mwi_vec3 gap = mwi_sub(mwi_vec3_at(points->positions, point), query->position);
    return mwi_dot(gap, gap);
}

/* Within what squared distance points are candidates, given that of the nearest. */
static inline double mwi_query_range(const mwi_query *query, double nearest) {
    const double tied = 1.002 * nearest;
    const double reached = query->reach * query->reach;
    return tied > reached ? tied : reached;
}

static inline double mwi_dissimilarity(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = (double)a[i] - (double)b[i];
        sum += gap * gap;
    }
    return sum;
}

static inline mwi_candidate mwi_no_candidate(void) {
    return (mwi_candidate){MW_NONE, HUGE_VAL, HUGE_VAL};
}

/* The best candidate is the most alike, and of those the nearest. */
static inline bool mwi_candidate_beats(const mwi_candidate *a, const mwi_candidate *b) {
    return a->dissimilarity < b->dissimilarity ||
           (a->dissimilarity == b->dissimilarity && a->squared_distance < b->squared_distance);
}

static inline void mwi_query_consider(const mwi_query *query, const mwi_points *points,
                                      uint32_t point, double squared_distance,
                                      mwi_candidate *best) {
    const size_t count = points->feature_count;
    const double dissimilarity =
        mwi_dissimilarity(query->features, points->features + count * point, count);
    const mwi_candidate candidate = {point, dissimilarity, squared_distance};
    if (mwi_candidate_beats(&candidate, best)) {
        *best = candidate;
    }
}

/* A spatial hash, which is quick to build and to query, and answers nearly every query. */
typedef struct mwi_point_grid {
    const mwi_points *points;
    mwi_vec3 origin;
    double cell;
    double per_cell;
    double spread; /* how far any point is from its cell's centre along an axis, in cells */
    uint32_t mask;
    uint32_t *firsts; /* for each bucket */
    uint32_t *nexts;  /* for each point */
} mwi_point_grid;

/* `members` flags the points to hold, or is NULL for all. `rounding` is how far a query is likely
 * to be from its answer, at most. */
bool mwi_point_grid_create(mwi_job *job, mwi_point_grid *grid, const mwi_points *points,
                           const bool *members, double rounding);
void mwi_point_grid_free(const mw_context *ctx, mwi_point_grid *grid);

/* Brings into the cache what a run of queries at these packed positions will read. */
void mwi_point_grid_fetch(const mwi_point_grid *grid, const double *positions, size_t count);

/* Gives no candidate where the answer is several cells away, or the place is crowded. */
mwi_candidate mwi_point_grid_find(const mwi_point_grid *grid, const mwi_query *query);

/* A k-d tree over both positions and features, which answers the rest. */
typedef struct mwi_point_tree {
    const mwi_points *points;
    size_t count;
    uint32_t *order;
    double *boxes; /* for each node, the lowest of each coordinate and then the highest */
} mwi_point_tree;

bool mwi_point_tree_create(mwi_job *job, mwi_point_tree *tree, const mwi_points *points,
                           const bool *members, double rounding);
void mwi_point_tree_free(const mw_context *ctx, mwi_point_tree *tree);

/* Gives no candidate only if the tree is empty. */
mwi_candidate mwi_point_tree_find(const mwi_point_tree *tree, const mwi_query *query);

#endif
