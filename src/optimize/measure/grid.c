#include "optimize/measure/search.h"

enum {
    MOST_VISITS = 256,
    MOST_CELLS = 1 << 30, /* along an axis */
    BOX_SAMPLES = 4096
};

typedef struct grid_cell {
    int32_t x, y, z;
} grid_cell;

static int32_t cell_along(const mwi_point_grid *grid, double offset) {
    return (int32_t)mwi_clamp(offset * grid->per_cell + MOST_CELLS / 2.0, 0, MOST_CELLS);
}

static inline grid_cell cell_at(const mwi_point_grid *grid, mwi_vec3 position, double shift) {
    const mwi_vec3 offset = mwi_sub(position, grid->origin);
    return (grid_cell){cell_along(grid, offset.x + shift), cell_along(grid, offset.y + shift),
                       cell_along(grid, offset.z + shift)};
}

static uint32_t bucket_of(const mwi_point_grid *grid, grid_cell cell) {
    /* Cells that are neighbours along X share a cache line. */
    const uint64_t row = (uint64_t)cell.y * UINT64_C(0x9e3779b97f4a7c15) +
                         (uint64_t)cell.z * UINT64_C(0xc2b2ae3d27d4eb4f);
    return ((uint32_t)(row >> 32) + (uint32_t)cell.x) & grid->mask;
}

/* A cell should hold few points, and be wide enough that most queries stay inside one. */
static void choose_cells(mwi_point_grid *grid, double rounding) {
    const mwi_points *points = grid->points;
    mw_bounds box = mwi_bounds_empty();
    for (size_t i = 0; i < points->count; i += points->count / BOX_SAMPLES + 1) {
        mwi_bounds_add(&box, mwi_vec3_at(points->positions, i));
    }
    const double spacing = mwi_length(mwi_bounds_size(&box)) / sqrt((double)points->count);
    const double cell = rounding > 0 ? fmin(1.5 * spacing, 16 * rounding) : spacing;
    grid->origin = mwi_bounds_centre(&box);
    grid->cell = isnormal(cell) ? cell : 1;
    grid->per_cell = 1 / grid->cell;
}

bool mwi_point_grid_create(mwi_job *job, mwi_point_grid *grid, const mwi_points *points,
                           const bool *members, double rounding) {
    size_t buckets = 1;
    while (buckets < points->count) {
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
    for (uint32_t i = 0; i < points->count; i++) {
        if (members == NULL || members[i]) {
            const grid_cell cell = cell_at(grid, mwi_vec3_at(points->positions, i), 0);
            uint32_t *first = &grid->firsts[bucket_of(grid, cell)];
            grid->nexts[i] = *first;
            *first = i;
        }
    }
    return true;
}

void mwi_point_grid_free(const mw_context *ctx, mwi_point_grid *grid) {
    mwi_free(ctx, grid->firsts);
    mwi_free(ctx, grid->nexts);
    *grid = (mwi_point_grid){0};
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

static void visit_neighbours(const mwi_point_grid *grid, const mwi_query *query, grid_cell home,
                             visited_points *visited) {
    const double radius = mwi_clamp(sqrt(mwi_query_range(query, visited->nearest)), 0, grid->cell);
    const grid_cell low = cell_at(grid, query->position, -radius);
    const grid_cell high = cell_at(grid, query->position, radius);
    for (int32_t z = low.z; z <= high.z; z++) {
        for (int32_t y = low.y; y <= high.y; y++) {
            for (int32_t x = low.x; x <= high.x; x++) {
                if (x != home.x || y != home.y || z != home.z) {
                    visit_cell(grid, query, (grid_cell){x, y, z}, visited);
                }
            }
        }
    }
}

mwi_candidate mwi_point_grid_find(const mwi_point_grid *grid, const mwi_query *query) {
    visited_points visited;
    visited.count = 0;
    visited.nearest = HUGE_VAL;
    const grid_cell home = cell_at(grid, query->position, 0);
    visit_cell(grid, query, home, &visited);
    visit_neighbours(grid, query, home, &visited);

    mwi_candidate best = mwi_no_candidate();
    const double range = mwi_query_range(query, visited.nearest);
    if (visited.count == MOST_VISITS || range > grid->cell * grid->cell) {
        return best;
    }
    for (size_t i = 0; i < visited.count; i++) {
        if (visited.distances[i] <= range) {
            mwi_query_consider(query, grid->points, visited.points[i], visited.distances[i], &best);
        }
    }
    return best;
}
