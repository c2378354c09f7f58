/* Rounding takes a vertex to the nearest point of a grid, so a source vertex's counterpart is among
 * the nearest decoded ones. Decoded vertices that none has chosen then look for a source of their
 * own, so that neither a missing nor an extra vertex goes unseen. */
#include "diff/measure/match.h"
#include "base/threads.h"

enum {
    RUN = 512
};

typedef struct marking {
    const double *positions;
    double step;
    bool *drawn;
} marking;

static inline bool coincide(const marking *work, uint32_t a, uint32_t b) {
    if (work->positions == NULL) {
        return a == b;
    }
    const mwi_vec3 gap = mwi_sub(mwi_vec3_at(work->positions, a), mwi_vec3_at(work->positions, b));
    return mwi_largest_component(gap) <= work->step;
}

static inline void mark_primitive(const marking *work, const uint32_t *corners, size_t size) {
    const uint32_t a = corners[0];
    const uint32_t b = corners[size / 2];
    const uint32_t c = corners[size - 1];
    if (work->drawn[a] && work->drawn[b] && work->drawn[c]) {
        return;
    }
    if ((size < 2 || !coincide(work, a, b)) &&
        (size < 3 || (!coincide(work, b, c) && !coincide(work, c, a)))) {
        work->drawn[a] = work->drawn[b] = work->drawn[c] = true;
    }
}

/* Flags the vertices of the primitives that are not degenerate. With `positions`, a triangle or a
 * line is degenerate if two corners are within `step` along every axis; without, if they are one
 * vertex. The caller frees the flags. */
static bool *find_drawn(mwi_job *job, const mw_mesh *mesh, const double *positions, double step) {
    const marking work = {positions, step, mwi_alloc_zeroed(job, mesh->vertex_count, sizeof(bool))};
    const size_t size = mwi_mesh_primitive_size(mesh);
    const size_t total = mwi_mesh_primitive_count(mesh);
    for (size_t first = 0; work.drawn != NULL && first < total; first += RUN) {
        uint32_t corners[3 * RUN];
        const size_t count = mwi_min(RUN, total - first);
        mwi_mesh_read_primitives(mesh, first, count, corners);
        for (size_t i = 0; i < count; i++) {
            mark_primitive(&work, corners + size * i, size);
        }
    }
    return work.drawn;
}

/* More than rounding explains. */
static const double doubtful_dissimilarity = 4;

typedef struct seeking {
    const mwi_points *query_points;
    const uint32_t *listed; /* the query points to answer, or NULL for all */
    size_t count;
    const mwi_points *sought;
    const bool *members;
    double reach;
    double tolerance;
    mwi_point_grid grid;
    mwi_point_tree tree;
    uint32_t *answers;
} seeking;

static mwi_candidate find(const seeking *work, const mwi_query *query) {
    return work->tree.points != NULL ? mwi_point_tree_find(&work->tree, query)
                                     : mwi_point_grid_find(&work->grid, query);
}

/* Morph targets are rounded too, so a morphed vertex may end up nearer to another vertex than to
 * its counterpart. One that is much more alike, and within the tolerance, is then the better
 * answer. */
static uint32_t answer(const seeking *work, size_t query_point) {
    const mwi_points *query_points = work->query_points;
    mwi_query query = {mwi_vec3_at(query_points->positions, query_point),
                       query_points->features + query_points->feature_count * query_point,
                       work->reach};
    const mwi_candidate nearest = find(work, &query);
    if (nearest.point == MW_NONE || nearest.dissimilarity <= doubtful_dissimilarity) {
        return nearest.point;
    }
    query.reach = work->tolerance;
    const mwi_candidate likest = find(work, &query);
    return likest.point == MW_NONE || 4 * likest.dissimilarity < nearest.dissimilarity
               ? likest.point
               : nearest.point;
}

static void answer_range(void *data, size_t begin, size_t end) {
    const seeking *work = data;
    const bool in_runs = work->listed == NULL && work->tree.points == NULL;
    for (size_t i = begin; i < end; i++) {
        if (in_runs && (i - begin) % MWI_GRID_RUN == 0) {
            mwi_point_grid_fetch(&work->grid, work->query_points->positions + 3 * i,
                                 mwi_min(MWI_GRID_RUN, end - i));
        }
        if (work->answers[i] == MW_NONE) {
            work->answers[i] = answer(work, work->listed != NULL ? work->listed[i] : i);
        }
    }
}

static bool all_answered(const seeking *work) {
    bool all = true;
    for (size_t i = 0; i < work->count; i++) {
        all &= work->answers[i] != MW_NONE;
    }
    return all;
}

/* Answers are MW_NONE if there is nothing to find. */
static bool seek(mwi_job *job, seeking *work) {
    const size_t grain = MWI_VERTEX_GRAIN;
    memset(work->answers, 0xff, work->count * sizeof *work->answers);
    if (work->count == 0 || work->sought->count == 0) {
        return true;
    }
    if (mwi_point_grid_create(job, &work->grid, work->sought, work->members, work->tolerance)) {
        mwi_parallel_for(job->ctx, work->count, grain, answer_range, work);
    }
    mwi_point_grid_free(job->ctx, &work->grid);
    if (mwi_ok(job) && !all_answered(work) &&
        mwi_point_tree_create(job, &work->tree, work->sought, work->members, work->tolerance)) {
        mwi_parallel_for(job->ctx, work->count, grain, answer_range, work);
    }
    mwi_point_tree_free(job->ctx, &work->tree);
    return mwi_ok(job);
}

/* What the rounding has been seen to do. */
typedef struct seen_rounding {
    double distance;
    double along_axis;
} seen_rounding;

static seen_rounding observe_rounding(const mwi_match *match) {
    const double limit = 1.01 * match->tolerance * match->tolerance;
    double distance = 0;
    double along_axis = 0;
    for (size_t i = 0; i < match->pair_count; i++) {
        if (match->pairs[MWI_DECODED][i] == MW_NONE) {
            continue;
        }
        const mwi_vec3 gap = mwi_match_offset(match, i);
        const double squared = mwi_dot(gap, gap);
        if (squared <= limit) {
            const double largest = mwi_largest_component(gap);
            distance = squared > distance ? squared : distance;
            along_axis = largest > along_axis ? largest : along_axis;
        }
    }
    return (seen_rounding){sqrt(distance), along_axis};
}

static bool pair_source(mwi_job *job, mwi_match *match, const bool *decoded_drawn) {
    seeking work = {.query_points = &match->points[MWI_SOURCE],
                    .count = match->points[MWI_SOURCE].count,
                    .sought = &match->points[MWI_DECODED],
                    .members = decoded_drawn,
                    .tolerance = match->tolerance,
                    .answers = match->pairs[MWI_DECODED]};
    for (uint32_t i = 0; i < work.count; i++) {
        match->pairs[MWI_SOURCE][i] = i;
    }
    match->pair_count = work.count;
    return seek(job, &work);
}

/* Keeps the pairs that are whole, of the source vertices that are flagged, or of all with NULL. */
static void keep_pairs(mwi_match *match, size_t first, const bool *source_drawn) {
    size_t kept = first;
    for (size_t i = first; i < match->pair_count; i++) {
        const uint32_t source = match->pairs[MWI_SOURCE][i];
        const uint32_t decoded = match->pairs[MWI_DECODED][i];
        if (source_drawn != NULL && !source_drawn[source]) {
            continue;
        }
        if (source == MW_NONE || decoded == MW_NONE) {
            match->unmatched = true;
            continue;
        }
        match->pairs[MWI_SOURCE][kept] = source;
        match->pairs[MWI_DECODED][kept++] = decoded;
    }
    match->pair_count = kept;
}

/* A triangle with two corners in one step of the grid may rightly be gone, with its vertices. */
static bool drop_collapsed(mwi_job *job, mwi_match *match, seen_rounding seen) {
    const double step = 2.25 * seen.along_axis;
    bool *drawn =
        find_drawn(job, match->meshes[MWI_SOURCE], match->points[MWI_SOURCE].positions, step);
    if (drawn == NULL) {
        return false;
    }
    keep_pairs(match, 0, drawn);
    mwi_free(job->ctx, drawn);
    return true;
}

/* A decoded vertex's own source need not be the nearest, but is no farther than `reach`. */
static bool pair_unchosen(mwi_job *job, mwi_match *match, bool *unchosen, double reach) {
    const size_t first = match->pair_count;
    uint32_t *decoded = match->pairs[MWI_DECODED];
    for (size_t i = 0; i < first; i++) {
        unchosen[decoded[i]] = false;
    }
    for (uint32_t i = 0; i < match->points[MWI_DECODED].count; i++) {
        if (unchosen[i]) {
            decoded[match->pair_count++] = i;
        }
    }
    seeking work = {.query_points = &match->points[MWI_DECODED],
                    .listed = decoded + first,
                    .count = match->pair_count - first,
                    .sought = &match->points[MWI_SOURCE],
                    .reach = reach,
                    .tolerance = match->tolerance,
                    .answers = match->pairs[MWI_SOURCE] + first};
    if (!seek(job, &work)) {
        return false;
    }
    keep_pairs(match, first, NULL);
    return true;
}

bool mwi_match_pair(mwi_job *job, mwi_match *match) {
    const size_t most = match->points[MWI_SOURCE].count + match->points[MWI_DECODED].count;
    for (size_t side = 0; side < MWI_SIDES; side++) {
        match->pairs[side] = mwi_alloc(job, most, sizeof(uint32_t));
        if (match->pairs[side] == NULL) {
            return false;
        }
    }
    bool *drawn = find_drawn(job, match->meshes[MWI_DECODED], NULL, 0);
    bool paired = drawn != NULL && pair_source(job, match, drawn);
    if (paired) {
        const seen_rounding seen = observe_rounding(match);
        paired = drop_collapsed(job, match, seen) &&
                 pair_unchosen(job, match, drawn, (1 + 1e-9) * seen.distance);
    }
    mwi_free(job->ctx, drawn);
    return paired;
}

void mwi_match_free(const mw_context *ctx, mwi_match *match) {
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mwi_free(ctx, match->points[side].positions);
        mwi_free(ctx, match->points[side].features);
        mwi_free(ctx, match->pairs[side]);
    }
    *match = (mwi_match){0};
}
