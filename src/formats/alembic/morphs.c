/* A deforming shape: its first sample as the mesh, and each later one as a morph target. */
#include "formats/alembic/importer.h"

/* The builder carries this layer to the vertices, where it names a corner that has their normals.
 */
#define SOURCE_CORNER MW_WEIGHTS

typedef struct morpher {
    mwi_abc_importer *im;
    const mwi_abc_shape *shape;
    mwi_abc_frame *frame;
    const mwi_abc_param *normals; /* NULL unless they change */
    const double *times;
    size_t count;
    uint32_t *targets; /* for each time: 0 for the mesh itself, or a target's number plus 1 */
    size_t target_count;
} morpher;

static bool holds(const morpher *work, const mwi_abc_property *property, size_t key) {
    return mwi_abc_same_sample(mwi_abc_at(work->im, property, work->times[key - 1]),
                               mwi_abc_at(work->im, property, work->times[key]));
}

static void number_targets(morpher *work) {
    const mwi_abc_param *normals = work->normals;
    for (size_t key = 1; key < work->count; key++) {
        const bool same = holds(work, work->shape->points, key) &&
                          (normals == NULL || (holds(work, normals->values, key) &&
                                               holds(work, normals->indices, key)));
        work->target_count += same ? 0 : 1;
        work->targets[key] = (uint32_t)work->target_count;
    }
}

static bool starts_target(const morpher *work, size_t key) {
    return work->targets[key] != work->targets[key - 1];
}

/* A layer with no values when they do not change, or this sample has none. */
static mwi_layer read_normals(const morpher *work, mwi_arena *arena, size_t key) {
    mwi_layer layer = {0};
    if (work->normals != NULL && arena != NULL) {
        mwi_abc_read_layer(work->im, arena, work->frame, work->normals, work->times[key], &layer);
    }
    return layer;
}

static void hash_normals(const morpher *work, size_t key, uint64_t *hashes) {
    mwi_arena *arena = mwi_arena_create(work->im->job, NULL);
    const mwi_layer layer = read_normals(work, arena, key);
    for (size_t i = 0; i < layer.index_count; i++) {
        const double *normal = mwi_layer_value(&layer, &work->frame->polygons, 0, i);
        if (normal != NULL) {
            hashes[i] = mwi_hash_mix(hashes[i], mwi_hash_bytes(normal, 3 * sizeof *normal));
        }
    }
    mwi_arena_release(arena);
}

/* Corners that shade alike at first may part later, so they share a vertex only if they never do.
 */
static bool add_source_layer(const morpher *work) {
    mwi_job *job = work->im->job;
    mwi_abc_frame *frame = work->frame;
    uint64_t *hashes = mwi_arena_alloc(job, frame->arena, frame->corner_count, sizeof *hashes);
    double *sources = mwi_arena_alloc(job, frame->arena, frame->corner_count, 2 * sizeof *sources);
    if (hashes == NULL || sources == NULL) {
        return false;
    }
    for (size_t key = 1; key < work->count && mwi_ok(job); key++) {
        if (starts_target(work, key)) {
            hash_normals(work, key, hashes);
        }
    }
    mwi_map firsts = {0};
    for (mw_index i = 0; i < frame->corner_count && mwi_ok(job); i++) {
        const mw_index first = mwi_map_get(&firsts, hashes[i]);
        if (first == MW_NONE) {
            mwi_map_set(job, &firsts, hashes[i], i);
        }
        sources[2 * (size_t)i] = first == MW_NONE ? i : first;
    }
    mwi_map_free(job->ctx, &firsts);
    frame->layers[frame->polygons.layer_count++] = (mwi_layer){.attribute = SOURCE_CORNER,
                                                               .components = 2,
                                                               .values = sources,
                                                               .value_count = frame->corner_count};
    return mwi_ok(job);
}

/* Offsets are floats, as the samples were: they are most of a cache's memory. */
static float *add_offsets(const morpher *work, const mw_mesh *mesh, mwi_streams *target,
                          mw_attribute attribute) {
    mw_array *array = mwi_abc_afford(work->im, mesh->vertex_count, 3 * sizeof(float))
                          ? mwi_array_create(work->im->job, MW_F32, 3, mesh->vertex_count)
                          : NULL;
    const bool added = array != NULL && mwi_streams_put(work->im->job, target, attribute, 0, array);
    return added ? mwi_array_data(array) : NULL;
}

static void store_offset(float *offsets, size_t vertex, mwi_vec3 from, mwi_vec3 to) {
    const double largest = 1e38;
    offsets[3 * vertex] = (float)mwi_clamp(to.x - from.x, -largest, largest);
    offsets[3 * vertex + 1] = (float)mwi_clamp(to.y - from.y, -largest, largest);
    offsets[3 * vertex + 2] = (float)mwi_clamp(to.z - from.z, -largest, largest);
}

static void add_normal_offsets(const morpher *work, const mw_mesh *mesh, mwi_streams *target,
                               const mwi_layer *normals) {
    const double *sources = mwi_array_data(mwi_mesh_array(mesh, SOURCE_CORNER, 0));
    const double *base = mwi_array_data(mwi_mesh_array(mesh, MW_NORMAL, 0));
    float *offsets = add_offsets(work, mesh, target, MW_NORMAL);
    for (size_t i = 0; offsets != NULL && i < mesh->vertex_count; i++) {
        const double *normal =
            mwi_layer_value(normals, &work->frame->polygons, 0, (size_t)sources[2 * i]);
        const mwi_vec3 from = mwi_vec3_at(base, i);
        const bool known = normal != NULL && mwi_all_finite(normal, 3);
        store_offset(offsets, i, from, known ? mwi_unit_or(mwi_vec3_load(normal), from) : from);
    }
}

static void add_target(const morpher *work, size_t key, const mwi_pieces *pieces) {
    mwi_job *job = work->im->job;
    mwi_arena *arena = mwi_arena_create(job, NULL);
    if (arena == NULL) {
        return;
    }
    const double *points = mwi_abc_read_points(work->im, arena, work->shape, work->times[key]);
    const mwi_layer normals = read_normals(work, arena, key);
    for (size_t i = 0; i < pieces->count && mwi_ok(job); i++) {
        const mwi_piece *piece = &pieces->items[i];
        mwi_streams *target = MWI_PUSH(job, &piece->mesh->targets);
        float *offsets =
            target != NULL ? add_offsets(work, piece->mesh, target, MW_POSITION) : NULL;
        for (size_t k = 0; offsets != NULL && k < piece->mesh->vertex_count; k++) {
            store_offset(offsets, k, mwi_vec3_at(work->frame->polygons.points, piece->points[k]),
                         mwi_vec3_at(points, piece->points[k]));
        }
        if (offsets != NULL && work->normals != NULL) {
            add_normal_offsets(work, piece->mesh, target, &normals);
        }
    }
    mwi_arena_release(arena);
}

static void bake_weights(const morpher *work, mw_curve *curve) {
    mwi_job *job = work->im->job;
    const size_t width = work->target_count;
    double *values = mwi_alloc_zeroed(job, work->count + 1, width * sizeof *values);
    if (values == NULL) {
        return;
    }
    for (size_t key = 0; key < work->count; key++) {
        if (work->targets[key] > 0) {
            values[key * width + work->targets[key] - 1] = 1;
        }
    }
    const double *zeros = values + work->count * width;
    const mwi_samples samples = {MW_MORPH_WEIGHTS, work->times, values, work->count, width, zeros};
    mwi_keys_bake(job, &samples, curve);
    mwi_free(job->ctx, values);
}

bool mwi_abc_build_pieces(mwi_abc_importer *im, const mwi_abc_shape *shape, mwi_abc_frame *frame,
                          const double *times, size_t count, mwi_pieces *pieces,
                          mw_curve *weights) {
    morpher work = {.im = im, .shape = shape, .frame = frame, .times = times, .count = count};
    const mwi_abc_param *normals = mwi_abc_normals(shape);
    if (normals != NULL && count > 1 && frame->layers[0].attribute == MW_NORMAL &&
        (mwi_abc_changes(normals->values) || mwi_abc_changes(normals->indices))) {
        work.normals = normals;
    }
    work.targets = mwi_arena_alloc(im->job, frame->arena, count, sizeof *work.targets);
    if (work.targets == NULL) {
        return false;
    }
    number_targets(&work);
    if (!mwi_abc_afford(im, (uint64_t)count * work.target_count, sizeof(double)) ||
        (work.normals != NULL && !add_source_layer(&work)) ||
        !mwi_polygons_build(im->job, &frame->polygons, pieces)) {
        return false;
    }
    for (size_t key = 1; key < count && mwi_progress(im->job, "reading", key, count); key++) {
        if (starts_target(&work, key)) {
            add_target(&work, key, pieces);
        }
    }
    for (size_t i = 0; i < pieces->count; i++) {
        mwi_mesh_remove(pieces->items[i].mesh, SOURCE_CORNER, 0);
    }
    if (work.target_count > 0 && mwi_ok(im->job)) {
        bake_weights(&work, weights);
    }
    return mwi_ok(im->job);
}
