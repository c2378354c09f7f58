/* Sorting vertices by their Morton code (Z-order). They are dealt into coarse cells by the code's
 * high bits, and each cell is then sorted by itself, within a processor's cache. */
#include "optimize/geometry/grid_groups.h"

#include "base/simd.h"
#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"

enum {
    /* For each axis. */
    COARSE_BITS = 4,
    FINE_BITS = 8,

    CELLS = 1 << 3 * COARSE_BITS,
    RUN = 1 << 16, /* vertices that one thread deals at a time */
    SORTING_TASKS = 256
};

typedef struct sorting {
    const mw_array *positions;
    mwi_vec3 low;
    double scale;
    size_t run_count;
    uint32_t *places; /* for each run and cell: a count, and then the next place in `keyed` */
    uint64_t *keyed;
    uint32_t *order;
    size_t task_cells;
} sorting;

static void find_codes(const sorting *work, const double *restrict values, size_t count,
                       uint32_t *restrict cells, uint32_t *restrict keys) {
    const mwi_vec3 low = work->low;
    const double scale = work->scale;
    const uint32_t fine = (1U << FINE_BITS) - 1;
    for (size_t i = 0; i < count; i++) {
        const uint32_t x = (uint32_t)(int32_t)((values[3 * i] - low.x) * scale);
        const uint32_t y = (uint32_t)(int32_t)((values[3 * i + 1] - low.y) * scale);
        const uint32_t z = (uint32_t)(int32_t)((values[3 * i + 2] - low.z) * scale);
        cells[i] = mwi_morton_key(x >> FINE_BITS, y >> FINE_BITS, z >> FINE_BITS) % CELLS;
        keys[i] = mwi_morton_key(x & fine, y & fine, z & fine);
    }
}

MWI_SIMD_VARIANT(void, find_codes,
                 (const sorting *work, const double *restrict values, size_t count,
                  uint32_t *restrict cells, uint32_t *restrict keys),
                 find_codes(work, values, count, cells, keys))

/* Only counts, until there is a `keyed` to deal into. */
static void deal_run(void *data, size_t begin, size_t end) {
    const sorting *work = data;
    const mw_context *ctx = work->positions->ctx;
    uint32_t *places = work->places + begin / RUN * CELLS;
    uint64_t *keyed = work->keyed;
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        double values[3 * MWI_BLOCK];
        uint32_t cells[MWI_BLOCK];
        uint32_t keys[MWI_BLOCK];
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        mwi_view_read(ctx, &work->positions->view, first, count, values);
        MWI_TUNED(ctx, find_codes)(work, values, count, cells, keys);
        for (size_t i = 0; i < count; i++) {
            const uint32_t place = places[cells[i]]++;
            if (keyed != NULL) {
                keyed[place] = mwi_keyed(keys[i], (uint32_t)(first + i));
            }
        }
    }
}

static void counts_to_places(const sorting *work) {
    uint32_t next = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        for (size_t run = 0; run < work->run_count; run++) {
            const uint32_t count = work->places[run * CELLS + cell];
            work->places[run * CELLS + cell] = next;
            next += count;
        }
    }
}

/* After dealing, the last run's next place in a cell is where the following cell starts. */
static size_t cell_start(const sorting *work, size_t cell) {
    return cell > 0 ? work->places[(work->run_count - 1) * CELLS + cell - 1] : 0;
}

static bool sort_cells(mwi_job *job, void *data, size_t task) {
    const sorting *work = data;
    const size_t first = task * work->task_cells;
    const size_t end = first + work->task_cells;
    size_t largest = 0;
    for (size_t cell = first; cell < end; cell++) {
        largest = mwi_max(largest, cell_start(work, cell + 1) - cell_start(work, cell));
    }
    uint64_t *spare = largest > 0 ? mwi_alloc(job, largest, sizeof *spare) : NULL;
    for (size_t cell = first; spare != NULL && cell < end; cell++) {
        const size_t start = cell_start(work, cell);
        const size_t count = cell_start(work, cell + 1) - start;
        mwi_sort_keyed(work->keyed + start, spare, count);
        for (size_t i = start; i < start + count; i++) {
            work->order[i] = (uint32_t)work->keyed[i];
        }
    }
    mwi_free(job->ctx, spare);
    return mwi_ok(job);
}

uint32_t *mwi_order_by_place(mwi_job *job, const mw_mesh *mesh) {
    const size_t count = mesh->vertex_count;
    const mw_bounds bounds = mw_mesh_bounds(mesh);
    const mwi_vec3 size = mwi_bounds_size(&bounds);
    const double scale =
        ((1 << (COARSE_BITS + FINE_BITS)) - 1) / fmax(size.x, fmax(size.y, size.z));
    sorting work = {.positions = mwi_mesh_array(mesh, MW_POSITION, 0),
                    .low = mwi_vec3_load(bounds.low),
                    .scale = isfinite(scale) ? scale : 0,
                    .run_count = mwi_max((count + RUN - 1) / RUN, 1),
                    .order = mwi_alloc(job, count, sizeof(uint32_t)),
                    .task_cells = count > RUN ? CELLS / SORTING_TASKS : CELLS};
    work.places = mwi_alloc_zeroed(job, work.run_count, CELLS * sizeof *work.places);
    uint64_t *keyed = mwi_alloc(job, count, sizeof *keyed);
    if (work.order != NULL && work.places != NULL && keyed != NULL) {
        mwi_parallel_for(job->ctx, count, RUN, deal_run, &work);
        counts_to_places(&work);
        work.keyed = keyed;
        mwi_parallel_for(job->ctx, count, RUN, deal_run, &work);
        mwi_parallel_tasks(job, NULL, CELLS / work.task_cells, sort_cells, &work);
    }
    mwi_free(job->ctx, work.places);
    mwi_free(job->ctx, keyed);
    if (!mwi_ok(job)) {
        mwi_free(job->ctx, work.order);
        return NULL;
    }
    return work.order;
}
