/* Time-sampled points and normals, as a point cache. */
#include "formats/point_cache.h"
#include "formats/usd/deform/deform.h"

typedef struct sample_reader {
    const mwi_usd_prim *prim;
    mwi_usd_surface *surface;
    mwi_usd_attribute points;
    mwi_usd_primvar normals;
    bool normals_change;
    const double *times;
    uint64_t last_hash;

    double *open_points;
    mwi_layer open_normals; /* with no values if the sample has none */
} sample_reader;

bool mwi_usd_has_cache(const mwi_usd_importer *im, const mwi_usd_prim *gprim) {
    return im->end > im->start && mwi_usd_object_of(im, gprim)->role != MWI_USD_ROLE_IMPLICIT &&
           (mwi_usd_attribute_of(gprim, "points").sample_count > 1 ||
            mwi_usd_find_normals(gprim).values.sample_count > 1);
}

/* A sample with another number of points leaves the last one in place. */
static void read_points(const sample_reader *work, size_t key) {
    const mwi_usd_bracket bracket = mwi_usd_bracket_at(&work->points, work->times[key]);
    if (mwi_usd_element_count(bracket.before, 3) == work->surface->polygons.point_count) {
        mwi_usd_read_between(work->surface->job, bracket, work->open_points);
    }
}

static void close_normals(sample_reader *work) {
    if (work->open_normals.values != NULL) {
        mwi_usd_release_layer(work->surface, &work->open_normals);
    }
    work->open_normals = (mwi_layer){0};
}

static void read_normals(sample_reader *work, size_t key) {
    close_normals(work);
    if (mwi_ok(work->surface->job) &&
        !mwi_usd_read_normals(work->surface, work->prim, work->times[key], work->open_points,
                              &work->open_normals)) {
        work->open_normals = (mwi_layer){0};
    }
}

/* Smooth normals follow from the points, so they need not be computed for this. */
static uint64_t hash_sample(sample_reader *work, size_t key) {
    read_points(work, key);
    uint64_t hash =
        mwi_hash_bytes(work->open_points, work->surface->polygons.point_count * sizeof(mwi_vec3));
    if (work->normals_change && !work->surface->has_smooth_normals) {
        read_normals(work, key);
        const mwi_layer *layer = &work->open_normals;
        if (layer->values != NULL) {
            hash = mwi_hash_mix(
                hash, mwi_hash_bytes(layer->values, layer->value_count * sizeof(mwi_vec3)));
        }
        if (layer->indices != NULL) {
            hash = mwi_hash_mix(
                hash, mwi_hash_bytes(layer->indices, layer->index_count * sizeof(uint32_t)));
        }
    }
    return hash;
}

static bool budget(void *user, uint64_t count, uint64_t size) {
    const sample_reader *work = user;
    return mwi_usd_budget(work->surface->job, work->prim, count, size);
}

/* The samples are asked for in order. */
static bool repeats(void *user, size_t key) {
    sample_reader *work = user;
    const uint64_t before = work->last_hash;
    if (budget(work, work->surface->polygons.point_count, 1)) {
        work->last_hash = hash_sample(work, key);
    }
    return work->last_hash == before;
}

static bool open_sample(void *user, size_t key) {
    sample_reader *work = user;
    read_points(work, key);
    if (work->normals_change) {
        read_normals(work, key);
    }
    return work->open_normals.scope != MWI_PER_POINT;
}

static mwi_vec3 point_at(void *user, size_t point) {
    const sample_reader *work = user;
    if (!mwi_all_finite(work->open_points + 3 * point, 3)) {
        mwi_warn(work->surface->job, "value-mended",
                 "a sample of %s has a point that is not finite, which stays where it began",
                 mwi_usd_show(work->prim->path).text);
        return mwi_vec3_at(work->surface->polygons.points, point);
    }
    return mwi_vec3_at(work->open_points, point);
}

static mwi_vec3 normal_at(void *user, size_t face, size_t corner) {
    const sample_reader *work = user;
    const double *normal =
        mwi_layer_value(&work->open_normals, &work->surface->polygons, face, corner);
    return normal != NULL && mwi_all_finite(normal, 3) ? mwi_vec3_load(normal)
                                                       : (mwi_vec3){0, 0, 0};
}

/* The shape's `begin`, and the samples between that and its `end`. */
static bool find_times(mwi_usd_importer *im, const mwi_usd_shape *shape, const sample_reader *work,
                       mwi_usd_cache *cache) {
    mwi_usd_times all = {0};
    mwi_usd_times_add_during(im, &all, &work->points, shape->begin, shape->end);
    if (work->normals_change) {
        mwi_usd_times_add_during(im, &all, &work->normals.values, shape->begin, shape->end);
        mwi_usd_times_add_during(im, &all, &work->normals.indices, shape->begin, shape->end);
    }
    if (mwi_usd_times_finish(im, &all)) {
        all.items[0] = shape->begin;
        size_t count = 1;
        for (size_t i = 1; i < all.count; i++) {
            if (all.items[i] > shape->begin && all.items[i] < shape->end) {
                all.items[count++] = all.items[i];
            }
        }
        cache->times = mwi_arena_copy(im->job, im->arena, all.items, count, sizeof *all.items);
        cache->shown = mwi_arena_alloc(im->job, im->arena, count, sizeof *cache->shown);
        cache->count = count;
    }
    mwi_free(im->job->ctx, all.items);
    return mwi_ok(im->job);
}

bool mwi_usd_build_cache(mwi_usd_importer *im, mwi_usd_shape *shape, mwi_usd_surface *surface,
                         mwi_usd_cache *cache) {
    const mwi_polygons *polygons = &surface->polygons;
    sample_reader work = {.prim = shape->prim,
                          .surface = surface,
                          .points = mwi_usd_attribute_of(shape->prim, "points"),
                          .normals = mwi_usd_find_normals(shape->prim)};
    work.normals_change = polygons->layer_count > 0 && polygons->layers[0].attribute == MW_NORMAL &&
                          (surface->has_smooth_normals || work.normals.values.sample_count > 1 ||
                           work.normals.indices.sample_count > 1);
    work.open_points = mwi_usd_surface_alloc(surface, polygons->point_count, sizeof(mwi_vec3));
    if (work.open_points == NULL || !find_times(im, shape, &work, cache)) {
        return false;
    }
    if (cache->count == 1) {
        return mwi_polygons_build(surface->job, polygons, &shape->submeshes);
    }
    memcpy(work.open_points, polygons->points, polygons->point_count * sizeof(mwi_vec3));
    work.times = cache->times;
    work.last_hash = hash_sample(&work, 0);
    const mwi_point_cache samples = {.first = polygons,
                                     .sample_count = cache->count,
                                     .normals_change = work.normals_change,
                                     .stage = "reading",
                                     .user = &work,
                                     .repeats = repeats,
                                     .open = open_sample,
                                     .point = point_at,
                                     .normal = normal_at,
                                     .budget = budget};
    const bool built =
        mwi_point_cache_build(surface->job, &samples, &shape->submeshes, cache->shown);
    close_normals(&work);
    return built;
}
