/* Vertex cache optimisation, through meshoptimizer, and the spatial order of vertices. */
#include "optimize/geometry/grid_groups.h"

#include "base/map.h"
#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "optimize/geometry/vertex_cache.h"

enum {
    /* A large mesh is ordered in patches of so many vertices, which fit a processor's cache. */
    PATCH_VERTICES = 1 << 16,
    CELLS = 1024,

    /* From about this many triangles, spirals compress better than meshoptimizer's strips. */
    SPIRAL_TRIANGLES = 1 << 13,

    /* Ordering takes the square of the triangles at one vertex, so larger fans stay as they are. */
    HUB_VALENCE = 2048
};

typedef struct keying {
    const mw_array *positions;
    mwi_vec3 low;
    double scale;
    uint64_t *keyed;
} keying;

static void key_range(void *data, size_t begin, size_t end) {
    const keying *work = data;
    double values[3 * MWI_BLOCK];
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        mwi_view_read(work->positions->ctx, &work->positions->view, first, count, values);
        for (size_t i = 0; i < count; i++) {
            const mwi_vec3 cell =
                mwi_scale(mwi_sub(mwi_vec3_at(values, i), work->low), work->scale);
            const uint32_t key =
                mwi_morton_key((uint32_t)cell.x, (uint32_t)cell.y, (uint32_t)cell.z);
            work->keyed[first + i] = mwi_keyed(key, (uint32_t)(first + i));
        }
    }
}

uint32_t *mwi_order_by_place(mwi_job *job, const mw_mesh *mesh) {
    const size_t count = mesh->vertex_count;
    const mw_bounds bounds = mw_mesh_bounds(mesh);
    const mwi_vec3 size = mwi_bounds_size(&bounds);
    const double scale = (CELLS - 1) / fmax(size.x, fmax(size.y, size.z));
    keying work = {mwi_mesh_array(mesh, MW_POSITION, 0), mwi_vec3_load(bounds.low),
                   isfinite(scale) ? scale : 0, mwi_alloc(job, count, 2 * sizeof(uint64_t))};
    uint32_t *order = work.keyed != NULL ? mwi_alloc(job, count, sizeof *order) : NULL;
    if (order != NULL) {
        mwi_parallel_for(job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, key_range, &work);
        mwi_sort_keyed(work.keyed, work.keyed + count, count);
        for (size_t i = 0; i < count; i++) {
            order[i] = (uint32_t)work.keyed[i];
        }
    }
    mwi_free(job->ctx, work.keyed);
    return order;
}

static bool order_for_cache(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count,
                            bool for_codec) {
#if MWI_WITH_MESHOPT
    if (!mwi_order_for_vertex_cache(corners, count, vertex_count, for_codec)) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory while ordering %zu triangles", count);
    }
#else
    (void)corners;
    (void)count;
    (void)vertex_count;
    (void)for_codec;
#endif
    return mwi_ok(job);
}

static bool touches_hub(const uint32_t *corners, const uint32_t *valences) {
    return valences[corners[0]] > HUB_VALENCE || valences[corners[1]] > HUB_VALENCE ||
           valences[corners[2]] > HUB_VALENCE;
}

/* Moves the triangles that touch a hub (a vertex of very high valence) to the end, in their order.
 * Returns how many others. */
static size_t set_hubs_aside(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count) {
    uint32_t *valences = mwi_alloc_zeroed(job, vertex_count, sizeof *valences);
    bool has_hub = false;
    for (size_t i = 0; valences != NULL && i < 3 * count; i++) {
        has_hub |= ++valences[corners[i]] > HUB_VALENCE;
    }
    uint32_t *aside = has_hub ? mwi_alloc(job, count, 3 * sizeof *aside) : NULL;
    size_t kept = aside != NULL ? 0 : count;
    for (size_t i = 0; aside != NULL && i < count; i++) {
        uint32_t *to =
            touches_hub(corners + 3 * i, valences) ? aside + 3 * (i - kept) : corners + 3 * kept++;
        memmove(to, corners + 3 * i, 3 * sizeof *to);
    }
    if (aside != NULL) {
        memcpy(corners + 3 * kept, aside, 3 * (count - kept) * sizeof *aside);
    }
    mwi_free(job->ctx, aside);
    mwi_free(job->ctx, valences);
    return kept;
}

static bool order_whole(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count,
                        bool for_codec) {
    const size_t ordinary =
        count > HUB_VALENCE ? set_hubs_aside(job, corners, count, vertex_count) : count;
    return mwi_ok(job) && order_for_cache(job, corners, ordinary, vertex_count, for_codec);
}

typedef struct patching {
    uint32_t *by_place;
    uint32_t *ranks;  /* the reverse */
    size_t *starts;   /* the first triangle of each patch, and one more */
    uint32_t *ranked; /* the triangles by patch, with ranks for corners */
    uint32_t *corners;
} patching;

/* A patch numbers its own vertices from 0, and after them those that it borrows from others. */
static bool order_patch(mwi_job *job, void *data, size_t index) {
    const patching *work = data;
    const uint32_t base = (uint32_t)(index * PATCH_VERTICES);
    const size_t count = work->starts[index + 1] - work->starts[index];
    uint32_t *corners = work->ranked + 3 * work->starts[index];
    MWI_LIST(uint32_t) borrowed = {0};
    mwi_map numbers = {0};
    for (size_t i = 0; i < 3 * count && mwi_ok(job); i++) {
        const uint32_t rank = corners[i];
        corners[i] = rank - base < PATCH_VERTICES ? rank - base : mwi_map_get(&numbers, rank);
        if (corners[i] == MW_NONE && MWI_PUSH(job, &borrowed) != NULL) {
            corners[i] = (uint32_t)(PATCH_VERTICES + borrowed.count - 1);
            borrowed.items[borrowed.count - 1] = rank;
            mwi_map_set(job, &numbers, rank, corners[i]);
        }
    }
    if (mwi_ok(job) && order_whole(job, corners, count, PATCH_VERTICES + borrowed.count, false)) {
        uint32_t *out = work->corners + 3 * work->starts[index];
        for (size_t i = 0; i < 3 * count; i++) {
            const bool own = corners[i] < PATCH_VERTICES || borrowed.items == NULL;
            out[i] = work->by_place[own ? base + corners[i]
                                        : borrowed.items[corners[i] - PATCH_VERTICES]];
        }
    }
    mwi_free(job->ctx, borrowed.items);
    mwi_map_free(job->ctx, &numbers);
    return mwi_ok(job);
}

static void rank_range(void *data, size_t begin, size_t end) {
    const patching *work = data;
    for (size_t i = begin; i < end; i++) {
        work->corners[i] = work->ranks[work->corners[i]];
    }
}

static size_t patch_of(const uint32_t *ranks) {
    return mwi_min(ranks[0], mwi_min(ranks[1], ranks[2])) / PATCH_VERTICES;
}

/* `starts` has two entries to spare, and is one place ahead while it is being filled. */
static void deal_into_patches(const patching *work, size_t count, size_t patch_count) {
    for (size_t i = 0; i < count; i++) {
        work->starts[patch_of(work->corners + 3 * i) + 2]++;
    }
    for (size_t i = 0; i < patch_count; i++) {
        work->starts[i + 2] += work->starts[i + 1];
    }
    for (size_t i = 0; i < count; i++) {
        const size_t place = work->starts[patch_of(work->corners + 3 * i) + 1]++;
        memcpy(work->ranked + 3 * place, work->corners + 3 * i, 3 * sizeof(uint32_t));
    }
}

bool mwi_order_triangles(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count,
                         bool for_codec) {
    if (for_codec && count >= SPIRAL_TRIANGLES) {
        return mwi_order_in_spirals(job, corners, count, mesh->vertex_count);
    }
    const size_t patch_count = (mesh->vertex_count + PATCH_VERTICES - 1) / PATCH_VERTICES;
    if (for_codec || patch_count <= 2 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        return order_whole(job, corners, count, mesh->vertex_count, for_codec);
    }
    patching work = {mwi_order_by_place(job, mesh),
                     mwi_alloc(job, mesh->vertex_count, sizeof(uint32_t)),
                     mwi_alloc_zeroed(job, patch_count + 2, sizeof(size_t)),
                     mwi_alloc(job, count, 3 * sizeof(uint32_t)), corners};
    if (work.by_place != NULL && work.ranks != NULL && work.starts != NULL && work.ranked != NULL) {
        for (uint32_t i = 0; i < mesh->vertex_count; i++) {
            work.ranks[work.by_place[i]] = i;
        }
        mwi_parallel_for(job->ctx, 3 * count, (size_t)16 * MWI_VERTEX_GRAIN, rank_range, &work);
        deal_into_patches(&work, count, patch_count);
        mwi_parallel_tasks(job, NULL, patch_count, order_patch, &work);
    }
    mwi_free(job->ctx, work.by_place);
    mwi_free(job->ctx, work.ranks);
    mwi_free(job->ctx, work.starts);
    mwi_free(job->ctx, work.ranked);
    return mwi_ok(job);
}
