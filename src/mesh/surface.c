#include "mesh/surface.h"

#include "base/map.h"
#include "base/pages.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "mesh/weld.h"

#include <string.h>

enum {
    FAN_BATCH = 8,
    MANY_CORNERS = 1 << 19 /* enough for two threads to sort half each */
};

static bool is_placed(const mw_mesh *mesh) {
    return mwi_mesh_array(mesh, MW_POSITION, 0) != NULL;
}

static bool shares_vertices(const mwi_surface *surface, size_t index) {
    return index > 0 && mwi_mesh_same_vertices(surface->meshes[index], surface->meshes[index - 1]);
}

static bool number_meshes(mwi_job *job, mwi_surface *surface) {
    for (size_t i = 0; i < surface->mesh_count; i++) {
        const mw_mesh *mesh = surface->meshes[i];
        const bool shared = shares_vertices(surface, i);
        surface->first_vertices[i] =
            shared ? surface->first_vertices[i - 1] : (uint32_t)surface->vertex_count;
        surface->first_triangles[i] = (uint32_t)surface->triangle_count;
        if (is_placed(mesh)) {
            surface->vertex_count =
                mwi_size_sum(surface->vertex_count, shared ? 0 : mesh->vertex_count);
            surface->triangle_count =
                mwi_size_sum(surface->triangle_count, mw_mesh_triangle_count(mesh));
        }
    }
    surface->first_triangles[surface->mesh_count] = (uint32_t)surface->triangle_count;
    const size_t most =
        mwi_max(surface->vertex_count, mwi_size_product(3, surface->triangle_count));
    return most <= job->ctx->opts.max_elements ||
           mwi_fail(job, MW_ERROR_LIMIT,
                    "a mesh has %zu vertices or corners, which passes the limit" MWI_32_BIT_NOTE,
                    most);
}

static void read_mesh(const mw_context *ctx, mwi_surface *surface, size_t index) {
    const mw_mesh *mesh = surface->meshes[index];
    const uint32_t first = surface->first_vertices[index];
    if (!shares_vertices(surface, index)) {
        const mw_bounds bounds = mw_mesh_bounds(mesh);
        mwi_bounds_join(&surface->bounds, &bounds);
        mwi_view_read_all(ctx, &mwi_mesh_array(mesh, MW_POSITION, 0)->view,
                          surface->positions + (size_t)3 * first);
    }
    uint32_t *corners = surface->corners + (size_t)3 * surface->first_triangles[index];
    const size_t count = 3 * mw_mesh_triangle_count(mesh);
    mw_mesh_read_triangles(mesh, corners);
    for (size_t i = 0; first > 0 && i < count; i++) {
        corners[i] += first;
    }
}

bool mwi_surface_create(mwi_job *job, mw_mesh *const *meshes, size_t count, mwi_surface *surface) {
    *surface = (mwi_surface){.meshes = meshes,
                             .mesh_count = count,
                             .first_vertices = mwi_alloc(job, count, sizeof(uint32_t)),
                             .first_triangles = mwi_alloc(job, count + 1, sizeof(uint32_t)),
                             .bounds = mwi_bounds_empty()};
    if (!mwi_ok(job) || !number_meshes(job, surface)) {
        return false;
    }
    surface->positions = mwi_alloc_prefaulted(job, surface->vertex_count, 3 * sizeof(double));
    surface->corners = mwi_alloc_prefaulted(job, surface->triangle_count, 3 * sizeof(uint32_t));
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        if (is_placed(meshes[i])) {
            read_mesh(job->ctx, surface, i);
        }
    }
    return mwi_ok(job);
}

void mwi_surface_free(const mw_context *ctx, mwi_surface *surface) {
    mwi_free(ctx, surface->first_vertices);
    mwi_free(ctx, surface->first_triangles);
    mwi_free(ctx, surface->positions);
    mwi_free(ctx, surface->corners);
    *surface = (mwi_surface){0};
}

size_t mwi_surface_mesh_of(const mwi_surface *surface, uint32_t vertex) {
    size_t low = 0;
    for (size_t high = surface->mesh_count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(surface->first_vertices[middle] <= vertex ? &low : &high) = middle;
    }
    return low;
}

double mwi_surface_step(const mwi_surface *surface, double share) {
    const double size =
        surface->vertex_count > 0 ? mwi_length(mwi_bounds_size(&surface->bounds)) : 0;
    return isnormal(size * share) ? ldexp(1, ilogb(size * share)) : 0;
}

typedef struct round_task {
    const double *positions;
    double *rounded;
    double step;
} round_task;

static void round_range(void *data, size_t begin, size_t end) {
    const round_task *work = data;
    for (size_t i = 3 * begin; i < 3 * end; i++) {
        const double steps = rint(work->positions[i] / work->step);
        work->rounded[i] = isfinite(steps) ? steps : work->positions[i];
    }
}

uint32_t *mwi_surface_weld(mwi_job *job, const mwi_surface *surface, double step) {
    const size_t count = surface->vertex_count;
    uint32_t *leaders = mwi_alloc(job, count, sizeof *leaders);
    round_task work = {surface->positions, NULL, step};
    if (step > 0 && (work.rounded = mwi_alloc_prefaulted(job, count, 3 * sizeof(double))) != NULL) {
        mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN, round_range, &work);
    }
    const mwi_weld_input input = {.positions = step > 0 ? work.rounded : surface->positions,
                                  .count = count};
    if (!mwi_ok(job) || !mwi_weld(job, &input, leaders)) {
        mwi_free(job->ctx, leaders);
        leaders = NULL;
    }
    mwi_free(job->ctx, work.rounded);
    return leaders;
}

typedef struct split_task {
    const mwi_surface *surface;
    unsigned traits;
    const uint32_t *leaders;
    bool *has_duplicates; /* for each leader, whether other vertices are welded to it */
    uint64_t *hashes;     /* for each vertex of such a leader */
} split_task;

/* The sum does not depend on stream order, and an all-zero stream hashes like a missing one. */
static uint64_t hash_streams(const split_task *work, const mwi_streams *streams, size_t target,
                             size_t vertex) {
    uint64_t sum = 0;
    for (size_t i = 0; i < streams->count; i++) {
        const mwi_stream *stream = &streams->items[i];
        if ((mwi_trait_of(stream->attribute) & work->traits) == 0 ||
            (target == 0 && stream->attribute == MW_POSITION)) {
            continue;
        }
        double values[MWI_MAX_COMPONENTS];
        mwi_view_read(stream->array->ctx, &stream->array->view, vertex, 1, values);
        const uint64_t name = (uint64_t)target << 32 | stream->set << 8 | stream->attribute << 4;
        for (uint32_t k = 0; k < stream->array->view.components; k++) {
            uint64_t bits = 0;
            memcpy(&bits, &values[k], sizeof bits);
            sum += values[k] != 0 ? mwi_hash_mix(mwi_hash_mix(0, name + k), bits) : 0;
        }
    }
    return sum;
}

static void hash_range(void *data, size_t begin, size_t end) {
    const split_task *work = data;
    for (uint32_t vertex = (uint32_t)begin; vertex < end; vertex++) {
        if (!work->has_duplicates[work->leaders[vertex]]) {
            continue;
        }
        const size_t index = mwi_surface_mesh_of(work->surface, vertex);
        const mw_mesh *mesh = work->surface->meshes[index];
        const size_t own = vertex - work->surface->first_vertices[index];
        uint64_t hash = hash_streams(work, &mesh->streams, 0, own);
        for (size_t i = 0; i < mesh->targets.count; i++) {
            hash += hash_streams(work, &mesh->targets.items[i], i + 1, own);
        }
        work->hashes[vertex] = work->traits & MWI_TRAIT_PAINT ? mwi_hash_mix(hash, index) : hash;
    }
}

/* Vertices are compared by a hash of 64 bits, since they may have thousands of morph values. */
bool mwi_surface_split(mwi_job *job, const mwi_surface *surface, unsigned traits,
                       uint32_t *leaders) {
    const size_t count = surface->vertex_count;
    split_task work = {surface, traits, leaders, mwi_alloc_zeroed(job, count, sizeof(bool)),
                       mwi_alloc(job, count, sizeof(uint64_t))};
    mwi_map parted = {0};
    const bool ready = work.has_duplicates != NULL && work.hashes != NULL;
    if (ready) {
        for (size_t vertex = 0; vertex < count; vertex++) {
            work.has_duplicates[leaders[vertex]] |= leaders[vertex] != vertex;
        }
        mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN, hash_range, &work);
    }
    for (uint32_t vertex = 0; ready && vertex < count && mwi_ok(job); vertex++) {
        const uint32_t leader = leaders[vertex];
        if (leader != vertex && work.hashes[vertex] != work.hashes[leader]) {
            const uint64_t key = mwi_hash_mix(work.hashes[vertex], leader);
            leaders[vertex] = mwi_map_get(&parted, key);
            if (leaders[vertex] == MW_NONE) {
                leaders[vertex] = vertex;
                mwi_map_set(job, &parted, key, vertex);
            }
        }
    }
    mwi_map_free(job->ctx, &parted);
    mwi_free(job->ctx, work.has_duplicates);
    mwi_free(job->ctx, work.hashes);
    return mwi_ok(job);
}

static inline void count_corners(const uint32_t *points, size_t count, uint32_t *starts) {
    uint32_t own[FAN_BATCH];
    for (size_t i = 0; i < count; i++) {
        own[i] = points[i];
    }
    for (size_t i = 0; i < count; i++) {
        starts[own[i]]++;
    }
}

static inline void place_corners(const uint32_t *points, size_t first, size_t count,
                                 mwi_fans fans) {
    uint32_t own[FAN_BATCH];
    for (size_t i = 0; i < count; i++) {
        own[i] = points[first + i];
    }
    for (size_t i = count; i-- > 0;) {
        own[i] = --fans.starts[own[i]];
    }
    for (size_t i = 0; i < count; i++) {
        fans.corners[own[i]] = (uint32_t)(first + i);
    }
}

/* One run of the corners in a counting sort. Each start begins at the end of the run's part of its
 * list, and is decremented as that fills. A batch is read before any of it is written: where
 * speculative store bypass is off, as on many virtual machines, a load waits for the addresses of
 * all earlier stores. */
typedef struct corner_run {
    const uint32_t *points;
    size_t first, end, point_count;
    mwi_fans fans;
} corner_run;

static void count_runs(void *data, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        const corner_run run = ((const corner_run *)data)[i];
        size_t corner = run.first;
        memset(run.fans.starts, 0, (run.point_count + 1) * sizeof *run.fans.starts);
        for (; run.end - corner >= FAN_BATCH; corner += FAN_BATCH) {
            count_corners(run.points + corner, FAN_BATCH, run.fans.starts);
        }
        count_corners(run.points + corner, (run.end - corner) % FAN_BATCH, run.fans.starts);
    }
}

static void place_runs(void *data, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        const corner_run run = ((const corner_run *)data)[i];
        size_t corner = run.end;
        for (; corner - run.first >= FAN_BATCH; corner -= FAN_BATCH) {
            place_corners(run.points, corner - FAN_BATCH, FAN_BATCH, run.fans);
        }
        place_corners(run.points, run.first, (corner - run.first) % FAN_BATCH, run.fans);
    }
}

void mwi_fans_fill(const uint32_t *points, size_t corner_count, size_t point_count,
                   const mwi_fans *fans) {
    corner_run all = {points, 0, corner_count, point_count, *fans};
    count_runs(&all, 0, 1);
    for (size_t point = 1; point <= point_count; point++) {
        all.fans.starts[point] += all.fans.starts[point - 1];
    }
    place_runs(&all, 0, 1);
}

static bool fill_in_halves(mwi_job *job, const uint32_t *points, size_t corner_count,
                           size_t point_count, const mwi_fans *fans) {
    uint32_t *starts = fans->starts;
    uint32_t *later = mwi_alloc(job, point_count + 1, sizeof *later);
    if (later == NULL) {
        return false;
    }
    corner_run halves[2] = {
        {points, 0, corner_count / 2, point_count, *fans},
        {points, corner_count / 2, corner_count, point_count, {later, fans->corners}}};
    mwi_parallel_for(job->ctx, 2, 1, count_runs, halves);
    uint32_t total = 0;
    for (size_t point = 0; point <= point_count; point++) {
        starts[point] = total += starts[point];
        later[point] = total += later[point];
    }
    mwi_parallel_for(job->ctx, 2, 1, place_runs, halves);
    mwi_free(job->ctx, later);
    return true;
}

bool mwi_fans_create(mwi_job *job, const uint32_t *points, size_t corner_count, size_t point_count,
                     mwi_fans *fans) {
    fans->starts = mwi_alloc(job, point_count + 1, sizeof *fans->starts);
    fans->corners = mwi_alloc_prefaulted(job, corner_count, sizeof *fans->corners);
    if (fans->starts == NULL || fans->corners == NULL) {
        return false;
    }
    if (corner_count >= MANY_CORNERS && job->ctx->opts.threads > 1) {
        return fill_in_halves(job, points, corner_count, point_count, fans);
    }
    mwi_fans_fill(points, corner_count, point_count, fans);
    return true;
}

void mwi_fans_free(const mw_context *ctx, mwi_fans *fans) {
    mwi_free(ctx, fans->starts);
    mwi_free(ctx, fans->corners);
    *fans = (mwi_fans){0};
}
