#include "formats/point_cache.h"

#include "base/map.h"

/* A temporary attribute that tells each built vertex which face and corner to read normals from. */
#define SOURCE_CORNER MW_WEIGHTS

typedef struct cache_builder {
    mwi_job *job;
    const mwi_point_cache *cache;
    const uint32_t *shown;
    size_t corner_count;
} cache_builder;

/* The next sample that makes a target. The count of samples when none does, or on failure. */
static size_t next_target(const cache_builder *work, size_t sample) {
    const mwi_point_cache *cache = work->cache;
    do {
        sample++;
    } while (sample < cache->sample_count && work->shown[sample] == work->shown[sample - 1]);
    const bool goes_on = cache->stage != NULL && sample < cache->sample_count
                             ? mwi_progress(work->job, cache->stage, sample, cache->sample_count)
                             : mwi_ok(work->job);
    return goes_on ? sample : cache->sample_count;
}

/* Folds the open sample's normal at each corner into its hash. */
static void hash_normals(const mwi_point_cache *cache, uint64_t *hashes) {
    const mwi_polygons *polygons = cache->first;
    for (size_t face = 0; face < polygons->face_count; face++) {
        for (size_t i = polygons->face_starts[face]; i < polygons->face_starts[face + 1]; i++) {
            const mwi_vec3 normal = cache->normal(cache->user, face, i);
            uint64_t bits[3];
            memcpy(bits, &normal, sizeof bits);
            for (size_t axis = 0; axis < 3; axis++) {
                hashes[i] = mwi_hash_mix(hashes[i], bits[axis]);
            }
        }
    }
}

/* Gives each corner the face and the number of the first one with its hash. */
static void find_sources(mwi_job *job, const mwi_polygons *polygons, const uint64_t *hashes,
                         double *sources) {
    mwi_map firsts = {0};
    for (size_t face = 0; face < polygons->face_count && mwi_ok(job); face++) {
        for (size_t i = polygons->face_starts[face]; i < polygons->face_starts[face + 1]; i++) {
            const size_t first = mwi_map_get(&firsts, hashes[i]);
            if (first == MW_NONE) {
                mwi_map_set(job, &firsts, hashes[i], (mw_index)i);
                sources[2 * i] = (double)face;
                sources[2 * i + 1] = (double)i;
            } else {
                memcpy(sources + 2 * i, sources + 2 * first, 2 * sizeof *sources);
            }
        }
    }
    mwi_map_free(job->ctx, &firsts);
}

static void hash_corners(const cache_builder *work, uint64_t *hashes) {
    const mwi_point_cache *cache = work->cache;
    for (size_t i = 0; i < work->corner_count; i++) {
        hashes[i] = mwi_hash_mix(1, cache->first->corners[i]);
    }
    for (size_t at = next_target(work, 0); at < cache->sample_count; at = next_target(work, at)) {
        if (cache->open(cache->user, at) && cache->budget(cache->user, work->corner_count, 1)) {
            hash_normals(cache, hashes);
        }
    }
}

/* Splits vertices whose corners have equal normals in the first sample but not in a later one. */
static bool build_with_sources(const cache_builder *work, mwi_polygons polygons,
                               mwi_submeshes *pieces) {
    mwi_job *job = work->job;
    uint64_t *hashes = mwi_alloc(job, work->corner_count, sizeof *hashes);
    double *sources = mwi_alloc(job, work->corner_count, 2 * sizeof *sources);
    mwi_layer *layers = mwi_alloc(job, polygons.layer_count + 1, sizeof *layers);
    if (hashes != NULL && sources != NULL && layers != NULL) {
        hash_corners(work, hashes);
        find_sources(job, &polygons, hashes, sources);
        memcpy(layers, polygons.layers, polygons.layer_count * sizeof *layers);
        layers[polygons.layer_count++] = (mwi_layer){.attribute = SOURCE_CORNER,
                                                     .components = 2,
                                                     .values = sources,
                                                     .value_count = work->corner_count};
        polygons.layers = layers;
    }
    const bool built = mwi_ok(job) && mwi_polygons_build(job, &polygons, pieces);
    mwi_free(job->ctx, hashes);
    mwi_free(job->ctx, sources);
    mwi_free(job->ctx, layers);
    return built;
}

/* Offsets are floats, as the samples were: they are most of a cache's memory. */
static float *add_offsets(const cache_builder *work, const mw_mesh *mesh, mwi_streams *target,
                          mw_attribute attribute) {
    const size_t overhead = 32; /* the size of an array's header, in vertices */
    mw_array *array =
        work->cache->budget(work->cache->user, mesh->vertex_count + overhead, 3 * sizeof(float))
            ? mwi_array_create(work->job, MW_F32, 3, mesh->vertex_count)
            : NULL;
    const bool added = array != NULL && mwi_streams_put(work->job, target, attribute, 0, array);
    return added ? mwi_array_data(array) : NULL;
}

static void store_offset(float *offsets, size_t vertex, mwi_vec3 offset) {
    const double largest = 1e38;
    offsets[3 * vertex] = (float)mwi_clamp(offset.x, -largest, largest);
    offsets[3 * vertex + 1] = (float)mwi_clamp(offset.y, -largest, largest);
    offsets[3 * vertex + 2] = (float)mwi_clamp(offset.z, -largest, largest);
}

static void add_normal_offsets(const cache_builder *work, const mw_mesh *mesh,
                               mwi_streams *target) {
    const mwi_point_cache *cache = work->cache;
    const double *sources = mwi_array_data(mwi_mesh_array(mesh, SOURCE_CORNER, 0));
    const double *base = mwi_array_data(mwi_mesh_array(mesh, MW_NORMAL, 0));
    const mwi_matrix turn = mwi_matrix_for_normals(&cache->first->matrix);
    float *offsets = add_offsets(work, mesh, target, MW_NORMAL);
    for (size_t i = 0; offsets != NULL && i < mesh->vertex_count; i++) {
        const mwi_vec3 from = mwi_vec3_at(base, i);
        const mwi_vec3 to =
            cache->normal(cache->user, (size_t)sources[2 * i], (size_t)sources[2 * i + 1]);
        store_offset(offsets, i, mwi_sub(mwi_unit_or(mwi_matrix_vector(&turn, to), from), from));
    }
}

static void add_target(const cache_builder *work, const mwi_submesh *piece) {
    const mwi_point_cache *cache = work->cache;
    mwi_streams *target = MWI_PUSH(work->job, &piece->mesh->targets);
    float *offsets = target != NULL ? add_offsets(work, piece->mesh, target, MW_POSITION) : NULL;
    for (size_t i = 0; offsets != NULL && i < piece->mesh->vertex_count; i++) {
        const mwi_vec3 shift = mwi_sub(cache->point(cache->user, piece->points[i]),
                                       mwi_vec3_at(cache->first->points, piece->points[i]));
        store_offset(offsets, i, mwi_matrix_vector(&cache->first->matrix, shift));
    }
    if (offsets != NULL && cache->normals_change) {
        add_normal_offsets(work, piece->mesh, target);
    }
}

bool mwi_point_cache_build(mwi_job *job, const mwi_point_cache *cache, mwi_submeshes *pieces,
                           uint32_t *shown) {
    const size_t count = cache->sample_count;
    mwi_polygons polygons = *cache->first;
    polygons.release_layer = NULL;
    const cache_builder work = {job, cache, shown, polygons.face_starts[polygons.face_count]};
    shown[0] = 0;
    for (size_t i = 1; i < count; i++) {
        shown[i] = shown[i - 1] + (cache->repeats(cache->user, i) ? 0 : 1);
    }

    /* The clip will hold a weight for each target at each sample. */
    if (!cache->budget(cache->user, (uint64_t)count * shown[count - 1], sizeof(double)) ||
        !(cache->normals_change ? build_with_sources(&work, polygons, pieces)
                                : mwi_polygons_build(job, &polygons, pieces))) {
        return false;
    }
    for (size_t at = next_target(&work, 0); at < count; at = next_target(&work, at)) {
        cache->open(cache->user, at);
        for (size_t i = 0; i < pieces->count && mwi_ok(job); i++) {
            add_target(&work, &pieces->items[i]);
        }
    }
    for (size_t i = 0; i < pieces->count; i++) {
        mwi_mesh_remove(pieces->items[i].mesh, SOURCE_CORNER, 0);
    }
    return mwi_ok(job);
}
