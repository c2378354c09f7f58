/* Vertex cache optimisation, through meshoptimizer. */
#include "optimize/geometry/grid_groups.h"

#include "base/map.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "optimize/geometry/vertex_cache.h"

enum {
    /* A large mesh is ordered in patches of so many vertices, which fit a processor's cache. */
    PATCH_VERTICES = 1 << 16,

    /* From about this many triangles, meshopt codes spirals better than meshoptimizer's strips.
     * Plain indices gzip worse in spirals at any size. */
    SPIRAL_TRIANGLES = 1 << 11,

    /* Ordering takes the square of the triangles at one vertex, so larger fans stay as they are. */
    HUB_VALENCE = 2048
};

static bool order_for_cache(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count,
                            bool for_codec) {
#if MWI_WITH_MESHOPT
    if (!mwi_order_for_vertex_cache(corners, count, vertex_count, for_codec)) {
        mwi_set_error(job, MW_ERROR_MEMORY,
                      "out of memory while ordering %zu triangles" MWI_32_BIT_NOTE, count);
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
    bool for_codec;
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
    if (mwi_ok(job) &&
        order_whole(job, corners, count, PATCH_VERTICES + borrowed.count, work->for_codec)) {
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

bool mwi_order_for_meshopt(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count,
                           size_t total) {
    return total >= SPIRAL_TRIANGLES ? mwi_order_in_spirals(job, corners, count, vertex_count)
                                     : order_whole(job, corners, count, vertex_count, true);
}

bool mwi_order_triangles(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count,
                         mw_compression codec) {
    if (codec == MW_COMPRESS_MESHOPT) {
        return mwi_order_as_mirrored(job, mesh, corners, count)
                   ? mwi_ok(job)
                   : mwi_order_for_meshopt(job, corners, count, mesh->vertex_count, count);
    }
    const bool for_codec = codec != MW_COMPRESS_NONE;
    const size_t patch_count = (mesh->vertex_count + PATCH_VERTICES - 1) / PATCH_VERTICES;
    if (patch_count <= 2 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        return order_whole(job, corners, count, mesh->vertex_count, for_codec);
    }
    patching work = {mwi_order_by_place(job, mesh),
                     mwi_alloc(job, mesh->vertex_count, sizeof(uint32_t)),
                     mwi_alloc_zeroed(job, patch_count + 2, sizeof(size_t)),
                     mwi_alloc(job, count, 3 * sizeof(uint32_t)),
                     corners,
                     for_codec};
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
