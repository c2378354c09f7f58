/* Nearest-neighbour queries in a spatial hash. */
#include "diff/measure/search.h"

enum {
    MOST_VISITS = 256,
    FETCHED_DEPTH = 3,    /* of a bucket's points */
    FARTHEST_CELL = 3,    /* from a query's own */
    MOST_CELLS = 1 << 24, /* along an axis */
    SAMPLES = 4096
};

typedef struct grid_cell {
    int32_t x, y, z;
} grid_cell;

/* In cells, with the origin at the centre of the middle one. */
static inline mwi_vec3 place_of(const mwi_point_grid *grid, mwi_vec3 position) {
    const double middle = MOST_CELLS / 2.0 + 0.5;
    return mwi_add(mwi_scale(mwi_sub(position, grid->origin), grid->per_cell),
                   (mwi_vec3){middle, middle, middle});
}

static inline int32_t cell_along(double place) {
    const double raised = place > 0 ? place : 0;
    return (int32_t)(raised < MOST_CELLS ? raised : MOST_CELLS);
}

static inline grid_cell cell_at(mwi_vec3 place, double shift) {
    return (grid_cell){cell_along(place.x + shift), cell_along(place.y + shift),
                       cell_along(place.z + shift)};
}

static inline mwi_vec3 off_centre(mwi_vec3 place, grid_cell cell) {
    return (mwi_vec3){fabs(place.x - cell.x - 0.5), fabs(place.y - cell.y - 0.5),
                      fabs(place.z - cell.z - 0.5)};
}

/* Cells that are neighbours along X share a cache line. */
static inline uint32_t bucket_of(const mwi_point_grid *grid, grid_cell cell) {
    const uint64_t row = (uint64_t)cell.y * UINT64_C(0x9e3779b97f4a7c15) +
                         (uint64_t)cell.z * UINT64_C(0xc2b2ae3d27d4eb4f);
    return ((uint32_t)(row >> 32) + (uint32_t)cell.x) & grid->mask;
}

static size_t sample_stride(const mwi_points *points) {
    return points->count / SAMPLES + 1;
}

/* Rounded points lie on a lattice, and some that follow each other are one step apart along some
 * axis. Gives 0 if the samples show none, or one that is much finer than `rounding`. */
static double guess_lattice_step(const mwi_points *points, double rounding) {
    const double *positions = points->positions;
    double step = HUGE_VAL;
    for (size_t i = 1; i < points->count; i += sample_stride(points)) {
        for (size_t k = 3 * i; k < 3 * i + 3; k++) {
            const double gap = fabs(positions[k] - positions[k - 3]);
            step = gap > rounding / 4 && gap < step ? gap : step;
        }
    }
    for (size_t i = 1; i < points->count; i += sample_stride(points)) {
        for (size_t axis = 0; axis < 3; axis++) {
            const double steps = (positions[3 * i + axis] - positions[axis]) / step;
            if (fabs(steps) > MOST_CELLS / 4.0 || fabs(steps - rint(steps)) > 0.01) {
                return 0;
            }
        }
    }
    return step < 4 * rounding ? step : 0;
}

/* A cell should hold few points, and most queries should need no other. A lattice serves best. */
static void choose_cells(mwi_point_grid *grid, double rounding) {
    const mwi_points *points = grid->points;
    double cell = guess_lattice_step(points, rounding);
    if (cell == 0) {
        mw_bounds box = mwi_bounds_empty();
        for (size_t i = 0; i < points->count; i += sample_stride(points)) {
            mwi_bounds_add(&box, mwi_vec3_at(points->positions, i));
        }
        const double size = mwi_length(mwi_bounds_size(&box));
        cell = mwi_clamp(16 * rounding, 4 * size / MOST_CELLS, size / sqrt((double)points->count));
    }
    grid->origin = mwi_vec3_at(points->positions, 0);
    grid->cell = isnormal(cell) ? cell : 1;
    grid->per_cell = 1 / grid->cell;
}

/* Buckets are all over memory, so a run's are asked for together, before the first is needed.
 * Returns the run's spread. */
static double fetch_buckets(const mwi_point_grid *grid, const double *positions, size_t count,
                            uint32_t *buckets) {
    double spread = 0;
    for (size_t i = 0; i < count; i++) {
        const mwi_vec3 place = place_of(grid, mwi_vec3_at(positions, i));
        const grid_cell cell = cell_at(place, 0);
        const double off = mwi_largest_component(off_centre(place, cell));
        spread = off > spread ? off : spread;
        buckets[i] = bucket_of(grid, cell);
        __builtin_prefetch(&grid->firsts[buckets[i]]);
    }
    return spread;
}

static void fill_buckets(mwi_point_grid *grid, const bool *members) {
    const mwi_points *points = grid->points;
    double spread = 0;
    for (size_t first = 0; first < points->count; first += MWI_GRID_RUN) {
        const size_t count = mwi_min(MWI_GRID_RUN, points->count - first);
        uint32_t buckets[MWI_GRID_RUN];
        spread = fmax(spread, fetch_buckets(grid, points->positions + 3 * first, count, buckets));
        for (size_t i = 0; i < count; i++) {
            if (members == NULL || members[first + i]) {
                grid->nexts[first + i] = grid->firsts[buckets[i]];
                grid->firsts[buckets[i]] = (uint32_t)(first + i);
            }
        }
    }
    grid->spread = fmin(spread, 0.5) + 1e-6;
}

bool mwi_point_grid_create(mwi_job *job, mwi_point_grid *grid, const mwi_points *points,
                           const bool *members, double rounding) {
    size_t buckets = 1;
    while (buckets < 2 * points->count) {
        buckets *= 2;
    }
    *grid = (mwi_point_grid){.points = points, .mask = (uint32_t)(buckets - 1)};
    grid->firsts = mwi_alloc(job, buckets, sizeof *grid->firsts);
    grid->nexts = mwi_alloc(job, points->count, sizeof *grid->nexts);
    if (grid->firsts == NULL || grid->nexts == NULL) {
        return false;
    }
    choose_cells(grid, rounding);
    memset(grid->firsts, 0xff, buckets * sizeof *grid->firsts);
    fill_buckets(grid, members);
    return true;
}

void mwi_point_grid_free(const mw_context *ctx, mwi_point_grid *grid) {
    mwi_free(ctx, grid->firsts);
    mwi_free(ctx, grid->nexts);
    *grid = (mwi_point_grid){0};
}

void mwi_point_grid_fetch(const mwi_point_grid *grid, const double *positions, size_t count) {
    const mwi_points *points = grid->points;
    uint32_t links[MWI_GRID_RUN];
    fetch_buckets(grid, positions, count, links);
    const uint32_t *table = grid->firsts;
    for (size_t depth = 0; depth < FETCHED_DEPTH; depth++, table = grid->nexts) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            links[kept] = table[links[i]];
            kept += links[kept] != MW_NONE;
        }
        count = kept;
        for (size_t i = 0; i < count; i++) {
            const double *position = points->positions + (size_t)3 * links[i];
            __builtin_prefetch(position);
            __builtin_prefetch(position + 2); /* which may be in the next line */
            __builtin_prefetch(points->features + points->feature_count * links[i]);
            __builtin_prefetch(grid->nexts + links[i]);
        }
    }
}

typedef struct visited_points {
    size_t count;
    double nearest;
    uint32_t points[MOST_VISITS];
    double distances[MOST_VISITS]; /* squared */
} visited_points;

static inline void visit_cell(const mwi_point_grid *grid, const mwi_query *query, grid_cell cell,
                              visited_points *visited) {
    uint32_t point = grid->firsts[bucket_of(grid, cell)];
    size_t count = visited->count;
    double nearest = visited->nearest;
    for (; point != MW_NONE && count < MOST_VISITS; point = grid->nexts[point]) {
        const double distance = mwi_query_distance(query, grid->points, point);
        nearest = distance < nearest ? distance : nearest;
        visited->points[count] = point;
        visited->distances[count++] = distance;
    }
    visited->count = count;
    visited->nearest = nearest;
}

/* The least squared distance, in cells, at which another cell could have a point. */
static inline double clearance(const mwi_point_grid *grid, mwi_vec3 off) {
    const mwi_vec3 gaps = {off.x > grid->spread ? off.x - grid->spread : 0,
                           off.y > grid->spread ? off.y - grid->spread : 0,
                           off.z > grid->spread ? off.z - grid->spread : 0};
    const double widest = mwi_largest_component(gaps);
    const double across = 1 - grid->spread - mwi_largest_component(off);
    return across > 0 ? mwi_dot(gaps, gaps) - widest * widest + across * across : 0;
}

static double radius_in_cells(const mwi_point_grid *grid, const mwi_query *query, double nearest) {
    return sqrt(mwi_query_range(query, nearest)) * grid->per_cell;
}

/* Visits the other cells that could have candidates. False if some are beyond `limit`. */
static bool visit_neighbours(const mwi_point_grid *grid, const mwi_query *query, double limit,
                             visited_points *visited) {
    const mwi_vec3 place = place_of(grid, query->position);
    const double radius = mwi_clamp(radius_in_cells(grid, query, visited->nearest), 0, limit);
    const grid_cell home = cell_at(place, 0);
    const grid_cell low = cell_at(place, -radius);
    const grid_cell high = cell_at(place, radius);
    for (int32_t z = low.z; z <= high.z; z++) {
        for (int32_t y = low.y; y <= high.y; y++) {
            for (int32_t x = low.x; x <= high.x; x++) {
                if (x != home.x || y != home.y || z != home.z) {
                    visit_cell(grid, query, (grid_cell){x, y, z}, visited);
                }
            }
        }
    }
    return radius_in_cells(grid, query, visited->nearest) <= limit;
}

mwi_candidate mwi_point_grid_find(const mwi_point_grid *grid, const mwi_query *query) {
    visited_points visited;
    visited.count = 0;
    visited.nearest = HUGE_VAL;
    const mwi_vec3 place = place_of(grid, query->position);
    const grid_cell home = cell_at(place, 0);
    visit_cell(grid, query, home, &visited);
    const double clear = clearance(grid, off_centre(place, home)) * grid->cell * grid->cell;
    const bool covered = mwi_query_range(query, visited.nearest) < clear ||
                         visit_neighbours(grid, query, 1, &visited) ||
                         visit_neighbours(grid, query, FARTHEST_CELL, &visited);

    mwi_candidate best = mwi_no_candidate();
    if (!covered || visited.count == MOST_VISITS) {
        return best;
    }
    const double range = mwi_query_range(query, visited.nearest);
    for (size_t i = 0; i < visited.count; i++) {
        if (visited.distances[i] <= range) {
            mwi_query_consider(query, grid->points, visited.points[i], visited.distances[i], &best);
        }
    }
    return best;
}
