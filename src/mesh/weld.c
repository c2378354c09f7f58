#include "mesh/weld.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/threads.h"
#include "math/vec3.h"
#include "mesh/view.h"

#include <string.h>

enum {
    MIN_SHARD_SIZE = 1 << 15,
    MAX_SHARDS = 16,
    BATCH = 256,
    NEARBY_BATCH = 16
};

/* Vertices are sharded by hash, so equal ones fall in the same shard, in input order. */
typedef struct weld_context {
    const mwi_weld_input *input;
    uint32_t *hashes;
    uint32_t *leaders;
    size_t shard_count;
} weld_context;

typedef struct table_entry {
    uint32_t hash;
    uint32_t vertex; /* MW_NONE marks a free entry */
} table_entry;

/* Adding 0 turns -0 into 0, so that equal numbers have equal bits. */
static uint64_t hash_numbers(uint64_t hash, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double number = numbers[i] + 0.0;
        uint64_t bits = 0;
        memcpy(&bits, &number, sizeof bits);
        hash = mwi_hash_mix(hash, bits);
    }
    return hash;
}

static const double *key_of(const mwi_weld_input *input, size_t vertex) {
    return input->keys != NULL ? input->keys + vertex * input->key_width : NULL;
}

static bool same_keys(const mwi_weld_input *input, size_t a, size_t b) {
    return input->keys == NULL ||
           mwi_all_equal(key_of(input, a), key_of(input, b), input->key_width);
}

static uint64_t hash_key(const mwi_weld_input *input, size_t vertex) {
    return input->keys != NULL ? hash_numbers(0, key_of(input, vertex), input->key_width) : 0;
}

static void hash_range(void *data, size_t begin, size_t end) {
    const weld_context *work = data;
    const mwi_weld_input *input = work->input;
    for (size_t i = begin; i < end; i++) {
        work->hashes[i] = (uint32_t)hash_numbers(hash_key(input, i), input->positions + 3 * i, 3);
    }
}

static size_t table_size(size_t least) {
    size_t size = 16;
    while (size < least) {
        size *= 2;
    }
    return size;
}

static size_t shard_of(const weld_context *work, uint32_t hash) {
    return (size_t)((uint64_t)hash * work->shard_count >> 32);
}

static uint32_t find_or_add(const weld_context *work, table_entry *table, size_t mask,
                            uint32_t vertex) {
    const double *positions = work->input->positions;
    const uint32_t hash = work->hashes[vertex];
    size_t at = hash & mask;
    for (; table[at].vertex != MW_NONE; at = (at + 1) & mask) {
        const size_t other = table[at].vertex;
        if (table[at].hash == hash &&
            mwi_all_equal(positions + 3 * other, positions + (size_t)3 * vertex, 3) &&
            same_keys(work->input, other, vertex)) {
            return table[at].vertex;
        }
    }
    table[at] = (table_entry){hash, vertex};
    return vertex;
}

/* The table is far larger than the cache, so a batch of entries is prefetched first. */
static void weld_batch(const weld_context *work, size_t shard, table_entry *table, size_t mask,
                       size_t first) {
    uint32_t mine[BATCH];
    size_t count = 0;
    for (size_t i = first; i < mwi_min(first + BATCH, work->input->count); i++) {
        mine[count] = (uint32_t)i;
        count += shard_of(work, work->hashes[i]) == shard;
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&table[work->hashes[mine[i]] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t leader = find_or_add(work, table, mask, mine[i]);
        if (leader != mine[i]) {
            work->leaders[mine[i]] = leader;
        }
    }
}

static bool weld_shard(mwi_job *job, void *data, size_t shard) {
    const weld_context *work = data;
    size_t members = 0;
    for (size_t i = 0; i < work->input->count; i++) {
        members += shard_of(work, work->hashes[i]) == shard;
    }
    const size_t size = table_size(members + members / 2);
    table_entry *table = mwi_alloc(job, size, sizeof *table);
    if (table == NULL) {
        return false;
    }
    memset(table, 0xff, size * sizeof *table);
    for (size_t first = 0; first < work->input->count; first += BATCH) {
        weld_batch(work, shard, table, size - 1, first);
    }
    mwi_free(job->ctx, table);
    return true;
}

static bool weld_exactly(mwi_job *job, const mwi_weld_input *input, uint32_t *leaders) {
    const size_t worthwhile = mwi_min(input->count / MIN_SHARD_SIZE + 1, MAX_SHARDS);
    weld_context work = {input, mwi_alloc(job, input->count, sizeof *work.hashes), leaders,
                         mwi_min(job->ctx->opts.threads, worthwhile)};
    if (work.hashes == NULL) {
        return false;
    }
    for (size_t i = 0; i < input->count; i++) {
        leaders[i] = (uint32_t)i;
    }
    mwi_parallel_for(job->ctx, input->count, MWI_VERTEX_GRAIN, hash_range, &work);
    mwi_parallel_tasks(job, NULL, work.shard_count, weld_shard, &work);
    mwi_free(job->ctx, work.hashes);
    return mwi_ok(job);
}

/* A spatial hash grid, with the points of each cell in a chain. Cells are wide enough that a search
 * touches at most two along each axis, and cells that collide share a chain. Most cells that a
 * search touches are empty, which a bit mask in the slot shows without walking the chain. */
typedef struct grid_slot {
    uint32_t latest;
    uint32_t cell_bits;
} grid_slot;

typedef struct point_grid {
    const mwi_weld_input *input;
    grid_slot *slots;
    size_t mask;
    uint32_t *earlier;
} point_grid;

/* The hashes of the cells within the weld distance of a point, with its own cell first. */
typedef struct neighborhood {
    uint64_t cells[8];
    size_t count;
} neighborhood;

static uint32_t bit_of(uint64_t cell) {
    return UINT32_C(1) << (cell >> 59);
}

static double cell_of(const point_grid *grid, double coordinate) {
    return floor(coordinate / (4 * grid->input->distance));
}

static void find_neighborhood(const point_grid *grid, size_t vertex, neighborhood *near) {
    const double *p = grid->input->positions + 3 * vertex;
    const uint64_t key = hash_key(grid->input, vertex);
    double cells[2][3];
    unsigned split_axes = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const double below = cell_of(grid, p[axis] - grid->input->distance);
        const double above = cell_of(grid, p[axis] + grid->input->distance);
        cells[0][axis] = cell_of(grid, p[axis]);
        cells[1][axis] = below != cells[0][axis] ? below : above;
        split_axes |= (unsigned)(below != above) << axis;
    }
    near->count = 0;
    for (unsigned corner = 0; corner < 8; corner++) {
        const double cell[3] = {cells[corner & 1][0], cells[corner >> 1 & 1][1],
                                cells[corner >> 2][2]};
        if ((corner & ~split_axes) == 0) {
            const uint64_t hash = near->cells[near->count++] = hash_numbers(key, cell, 3);
            __builtin_prefetch(&grid->slots[hash & grid->mask]);
        }
    }
}

static uint32_t first_in_range(const point_grid *grid, uint64_t cell, uint32_t vertex,
                               uint32_t best) {
    const mwi_weld_input *input = grid->input;
    const grid_slot slot = grid->slots[cell & grid->mask];
    const mwi_vec3 p = mwi_vec3_at(input->positions, vertex);
    uint32_t other = (slot.cell_bits & bit_of(cell)) != 0 ? slot.latest : MW_NONE;
    for (; other != MW_NONE; other = grid->earlier[other]) {
        const double gap = mwi_length(mwi_sub(p, mwi_vec3_at(input->positions, other)));
        if (other < best && gap <= input->distance && same_keys(input, other, vertex)) {
            best = other;
        }
    }
    return best;
}

/* Returns the vertex's leader. A vertex that finds none becomes a point of the grid. */
static uint32_t join_or_add(const point_grid *grid, const neighborhood *near, uint32_t vertex) {
    uint32_t best = vertex;
    for (size_t i = 0; i < near->count; i++) {
        best = first_in_range(grid, near->cells[i], vertex, best);
    }
    if (best == vertex) {
        grid_slot *slot = &grid->slots[near->cells[0] & grid->mask];
        grid->earlier[vertex] = slot->cell_bits != 0 ? slot->latest : MW_NONE;
        *slot = (grid_slot){vertex, slot->cell_bits | bit_of(near->cells[0])};
    }
    return best;
}

static void weld_nearby_batch(const point_grid *grid, size_t first, uint32_t *leaders) {
    neighborhood near[NEARBY_BATCH] = {0};
    const size_t end = mwi_min(first + NEARBY_BATCH, grid->input->count);
    for (size_t vertex = first; vertex < end; vertex++) {
        if (leaders[vertex] == vertex) {
            find_neighborhood(grid, vertex, &near[vertex - first]);
        }
    }
    for (size_t vertex = first; vertex < end; vertex++) {
        const uint32_t equal = leaders[vertex];
        leaders[vertex] =
            equal != vertex ? leaders[equal] : join_or_add(grid, &near[vertex - first], equal);
    }
}

/* A weld distance below the coordinates' precision has no effect, and dividing by it could put
 * every point in the cell at infinity. */
static bool reaches_anything(const mwi_weld_input *input) {
    return input->distance >= 1e-150;
}

static bool weld_nearby(mwi_job *job, const mwi_weld_input *input, uint32_t *leaders) {
    const size_t size = table_size(input->count);
    const point_grid grid = {input, mwi_alloc_zeroed(job, size, sizeof(grid_slot)), size - 1,
                             mwi_alloc(job, input->count, sizeof(uint32_t))};
    const bool ready = grid.slots != NULL && grid.earlier != NULL;
    for (size_t first = 0; ready && first < input->count; first += NEARBY_BATCH) {
        weld_nearby_batch(&grid, first, leaders);
    }
    mwi_free(job->ctx, grid.slots);
    mwi_free(job->ctx, grid.earlier);
    return ready;
}

bool mwi_weld(mwi_job *job, const mwi_weld_input *input, uint32_t *leaders) {
    return weld_exactly(job, input, leaders) &&
           (!reaches_anything(input) || weld_nearby(job, input, leaders));
}
