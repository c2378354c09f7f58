/* Choosing each group's grid: as coarse as the tolerance allows, and finer only where its limit
 * asks for it or triangles would collapse. Grids with one step on all axes are laid through one
 * point of the world, so that groups with parallel axes share theirs. */
#include "base/threads.h"
#include "math/bounds.h"
#include "optimize/geometry/grid_groups.h"

#include <float.h>

#define MOST_COLLAPSED_SHARE 0.001

/* Of the tolerance. The rest is for the floats that viewers compute in. */
#define SAFE_SHARE 0.995

enum {
    STEP_BITS = 8,       /* a step with so few makes every point of the grid an exact float */
    FINE_STEPS = 1024,   /* within one step */
    FEWEST_FLOATS = 512, /* within one step, for its rounding to floats not to matter */
    MOST_HALVINGS = 20,
    TRIANGLE_GRAIN = 1 << 15
};

typedef struct laying {
    mwi_grid_groups *all;
    const mwi_geometry_goal *goal;
    mwi_vec3 anchor; /* in the world */
} laying;

/* The distance between floats at the group's farthest coordinate. */
static double float_spacing(const mwi_grid_group *group, double tolerance) {
    double largest = tolerance;
    for (size_t axis = 0; axis < 3; axis++) {
        largest = fmax(largest, fmax(-group->bounds.low[axis], group->bounds.high[axis]));
    }
    return ldexp(mwi_power_of_two_below(largest + 2 * tolerance), -23);
}

/* Powers of two come in coarse sizes, so as many axes as the tolerance allows take the next one. */
static mwi_vec3 dyadic_steps(double tolerance, bool uniform) {
    const double step = mwi_power_of_two_below(2 * tolerance / sqrt(3));
    const double room = uniform ? 0 : 2 * tolerance / step;
    return (mwi_vec3){room >= sqrt(6) ? 2 * step : step, step, room >= 3 ? 2 * step : step};
}

static double uniform_step(double tolerance) {
    const double step = 2 * tolerance / sqrt(3);
    const double unit = ldexp(mwi_power_of_two_below(step), 1 - STEP_BITS);
    return floor(step / unit) * unit;
}

static mwi_vec3 phase_of(const mwi_grid_group *group, mwi_vec3 anchor, double step,
                         double spacing) {
    mwi_matrix inverse;
    if (group->frames.count != 1 || !mwi_matrix_invert(&group->frames.items[0], &inverse)) {
        return (mwi_vec3){0, 0, 0};
    }
    double phase[3];
    mwi_vec3_store(phase, mwi_matrix_point(&inverse, anchor));
    for (size_t axis = 0; axis < 3; axis++) {
        phase[axis] =
            isfinite(phase[axis]) ? round(remainder(phase[axis], step) / spacing) * spacing : 0;
    }
    return mwi_vec3_load(phase);
}

static bool fits_in_shorts(const mwi_grid_group *group, double step) {
    const mwi_vec3 size = mwi_bounds_size(&group->bounds);
    return fmax(size.x, fmax(size.y, size.z)) / step < UINT16_MAX - 4;
}

/* Positions that are integers already gain nothing from a grid about as fine as theirs. */
static bool is_coarse_already(const mwi_grid_group *group, double step) {
    bool coarse = true;
    for (size_t i = 0; i < group->meshes.count; i++) {
        const mw_view view = mw_array_view(mwi_mesh_array(group->meshes.items[i], MW_POSITION, 0));
        coarse &= !mwi_type_is_float(view.type) && step * mwi_view_divisor(&view) < 1.5;
    }
    return coarse;
}

/* A grid has no step where floats themselves are as coarse. */
static mwi_grid grid_for(const laying *work, const mwi_grid_group *group, double tolerance) {
    const mw_compression codec = work->goal->compression;
    const double step = uniform_step(tolerance);
    const double spacing = float_spacing(group, tolerance);
    if (step < 8 * spacing || step < 1e-20 || step > 1e20 || is_coarse_already(group, step)) {
        return (mwi_grid){0};
    }
    mwi_grid grid = {.integers = !group->keeps_frame && fits_in_shorts(group, step)};
    if (grid.integers || (codec == MW_COMPRESS_DRACO && step >= FEWEST_FLOATS * spacing)) {
        grid.step = (mwi_vec3){step, step, step};
        grid.origin = phase_of(group, work->anchor, step, spacing);
    } else {
        grid.step = dyadic_steps(tolerance, codec == MW_COMPRESS_DRACO);
    }
    if (grid.integers) {
        /* One step to spare, for a pin that is on the far side of its position. */
        grid.origin = mwi_sub(mwi_grid_nearest(&grid, mwi_vec3_load(group->bounds.low)), grid.step);
    }
    grid.fine_step =
        grid.step.y / fmin(FINE_STEPS, mwi_power_of_two_below(grid.step.y / spacing / 4));
    return grid;
}

typedef struct areas {
    double whole;
    double collapsed;
} areas;

typedef struct collapsing {
    const mw_mesh *mesh;
    const mw_array *positions; /* floats, to be quick */
    const float *cells;
    areas *sums; /* for each range of triangles */
} collapsing;

static inline mwi_vec3 triangle_cross(const mw_view *floats, const uint32_t *corners) {
    mwi_vec3 p[3];
    for (size_t k = 0; k < 3; k++) {
        const float *value = mwi_view_at(floats, corners[k]);
        p[k] = (mwi_vec3){(double)value[0], (double)value[1], (double)value[2]};
    }
    return mwi_triangle_cross(p[0], p[1], p[2]);
}

static void sum_range(void *data, size_t begin, size_t end) {
    const collapsing *work = data;
    const mw_view cells = mw_view_make(work->cells, MW_F32, 3, work->mesh->vertex_count);
    areas sum = {0, 0};
    uint32_t corners[3 * MWI_BLOCK];
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        mwi_mesh_read_triangles(work->mesh, first, count, corners);
        for (size_t i = 0; i < count; i++) {
            const double area = mwi_length(triangle_cross(&work->positions->view, corners + 3 * i));
            const mwi_vec3 rounded = triangle_cross(&cells, corners + 3 * i);
            sum.whole += area;
            sum.collapsed += mwi_dot(rounded, rounded) == 0 ? area : 0;
        }
    }
    work->sums[begin / TRIANGLE_GRAIN] = sum;
}

static bool collapses(mwi_job *job, const mw_mesh *mesh, mwi_grid grid) {
    mw_array *given = mwi_mesh_array(mesh, MW_POSITION, 0);
    const size_t triangles = mw_mesh_triangle_count(mesh);
    if (given == NULL || triangles == 0 || grid.step.x == 0) {
        return false;
    }
    grid.integers = true;
    const size_t range_count = (triangles + TRIANGLE_GRAIN - 1) / TRIANGLE_GRAIN;
    mw_array *floats = given->view.type == MW_F32 ? mwi_array_retain(given)
                                                  : mwi_array_convert(job, given, MW_F32);
    mw_array *cells = mwi_array_map(job, given, MW_F32, mwi_grid_round, &grid);
    areas *sums = mwi_alloc_zeroed(job, range_count, sizeof *sums);
    areas total = {0, 0};
    if (floats != NULL && cells != NULL && sums != NULL) {
        collapsing work = {mesh, floats, mwi_array_data(cells), sums};
        mwi_parallel_for(job->ctx, triangles, TRIANGLE_GRAIN, sum_range, &work);
        for (size_t i = 0; i < range_count; i++) {
            total = (areas){total.whole + sums[i].whole, total.collapsed + sums[i].collapsed};
        }
    }
    mwi_array_release(floats);
    mwi_array_release(cells);
    mwi_free(job->ctx, sums);
    return total.collapsed > MOST_COLLAPSED_SHARE * total.whole;
}

static double largest_shift(const mw_mesh *mesh) {
    double largest = 0;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const mwi_streams *target = &mesh->targets.items[i];
        for (size_t k = 0; k < target->count; k++) {
            if (target->items[k].attribute == MW_POSITION) {
                largest = fmax(largest, mwi_max_abs(target->items[k].array));
            }
        }
    }
    return largest;
}

/* With integers for positions, instances and morphs are counted in steps too, and so are rounded to
 * floats a second time. */
static bool floats_bear_rescaling(const mwi_grid_group *group, double tolerance) {
    double reach = group->spread;
    for (size_t i = 0; i < group->meshes.count; i++) {
        reach = fmax(reach, largest_shift(group->meshes.items[i]) * group->stretch);
    }
    return reach * (double)FLT_EPSILON / 2 <= (1 - SAFE_SHARE) * tolerance;
}

/* A grid that is halved still has the points of its coarser neighbours', if it has any. Grids of
 * powers of two always do. */
static double within_limit(const laying *work, double tolerance, double limit) {
    if (work->all->groups.count == 1 || work->goal->compression == MW_COMPRESS_MESHOPT) {
        return fmin(tolerance, limit);
    }
    while (tolerance > limit) {
        tolerance /= 2;
    }
    return tolerance;
}

/* Morphs that are in force as stored, and instance sets, each take half of the tolerance. */
static bool lay_grid(mwi_job *job, void *data, size_t index) {
    const laying *work = data;
    mwi_grid_group *group = &work->all->groups.items[index];
    const double share =
        SAFE_SHARE / (group->stored_weight > 0 ? 2 : 1) / (group->instanced ? 2 : 1);
    group->tolerance = share * work->goal->tolerance / group->stretch;
    if (mwi_bounds_is_empty(&group->bounds) || !isnormal(group->tolerance)) {
        return true;
    }
    group->tolerance = within_limit(work, group->tolerance, share * group->limit.local);
    group->keeps_frame =
        group->keeps_frame || (group->named && work->goal->keep_named_meshes) ||
        !floats_bear_rescaling(group, fmin(work->goal->tolerance, group->limit.world));
    int halvings = 0;
    group->grid = grid_for(work, group, group->tolerance);
    for (size_t i = 0; i < group->meshes.count; i++) {
        while (halvings < MOST_HALVINGS && collapses(job, group->meshes.items[i], group->grid)) {
            group->grid = grid_for(work, group, ldexp(group->tolerance, -++halvings));
        }
    }
    return mwi_ok(job);
}

bool mwi_grid_groups_lay_grids(mwi_job *job, mwi_grid_groups *all, const mwi_geometry_goal *goal) {
    laying work = {all, goal, {0, 0, 0}};
    for (size_t i = all->groups.count; i-- > 0;) {
        if (all->groups.items[i].frames.count == 1) {
            work.anchor = mwi_matrix_column(&all->groups.items[i].frames.items[0], 3);
        }
    }
    return mwi_parallel_by_size(job, "rounding", all->groups.count, mwi_grid_group_is_large,
                                lay_grid, &work);
}
