/* A deforming shape: its first sample as the mesh, and each later one as a morph target. */
#include "formats/alembic/importer.h"

/* A temporary attribute that tells each built vertex which face and corner to read normals from. */
#define SOURCE_CORNER MW_WEIGHTS

typedef struct morph_builder {
    mwi_abc_importer *im;
    const mwi_abc_geom *geom;
    mwi_abc_frame *frame;
    const mwi_abc_param *normals; /* NULL unless they change */
    const double *times;
    size_t count;
    uint32_t *targets; /* for each time: 0 for the mesh itself, or a target's number plus 1 */
    size_t target_count;
} morph_builder;

static bool is_unchanged(const morph_builder *work, const mwi_abc_property *property, size_t key) {
    return mwi_abc_same_sample(mwi_abc_at(work->im, property, work->times[key - 1]),
                               mwi_abc_at(work->im, property, work->times[key]));
}

static void number_targets(morph_builder *work) {
    const mwi_abc_param *normals = work->normals;
    for (size_t key = 1; key < work->count; key++) {
        const bool same = is_unchanged(work, work->geom->points, key) &&
                          (normals == NULL || (is_unchanged(work, normals->values, key) &&
                                               is_unchanged(work, normals->indices, key)));
        work->target_count += same ? 0 : 1;
        work->targets[key] = (uint32_t)work->target_count;
    }
}

static bool starts_target(const morph_builder *work, size_t key) {
    return work->targets[key] != work->targets[key - 1];
}

/* With no values when they do not change, or this sample has none. */
static mwi_abc_items open_normals(const morph_builder *work, size_t key) {
    mwi_abc_items items;
    const bool usable =
        work->normals != NULL &&
        mwi_abc_open_items(work->im, work->frame, work->normals, work->times[key], &items);
    return usable ? items : (mwi_abc_items){0};
}

/* Zeros where there is none. */
static mwi_vec3 normal_at(const morph_builder *work, const mwi_abc_items *normals, size_t face,
                          size_t corner) {
    const size_t index = mwi_abc_choose_value(work->frame, normals, face, corner);
    double normal[3] = {0};
    if (index < normals->value_count) {
        mwi_abc_numbers(normals->values, 3 * index, 3, normal);
    }
    return mwi_all_finite(normal, 3) ? mwi_vec3_load(normal) : (mwi_vec3){0, 0, 0};
}

/* Hashes each corner's normal. Per-point normals are skipped, as they never split a vertex. */
static void hash_normals(const morph_builder *work, size_t key, uint64_t *hashes) {
    const mwi_abc_items normals = open_normals(work, key);
    const mwi_polygons *polygons = &work->frame->polygons;
    if (normals.scope == MWI_PER_POINT || !mwi_abc_budget(work->im, work->frame->corner_count, 1)) {
        return;
    }
    for (size_t face = 0; face < polygons->face_count; face++) {
        for (size_t i = polygons->face_starts[face]; i < polygons->face_starts[face + 1]; i++) {
            const mwi_vec3 normal = normal_at(work, &normals, face, i);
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

/* Splits vertices whose corners have equal normals in the first sample but not in a later one. */
static bool add_source_layer(const morph_builder *work) {
    mwi_job *job = work->im->job;
    mwi_abc_frame *frame = work->frame;
    uint64_t *hashes = mwi_arena_alloc(job, frame->arena, frame->corner_count, sizeof *hashes);
    double *sources = mwi_arena_alloc(job, frame->arena, frame->corner_count, 2 * sizeof *sources);
    if (hashes == NULL || sources == NULL) {
        return false;
    }
    for (size_t i = 0; i < frame->corner_count; i++) {
        hashes[i] = mwi_hash_mix(1, frame->corners[i]);
    }
    for (size_t key = 1; key < work->count && mwi_progress(job, "reading", key, work->count);
         key++) {
        if (starts_target(work, key)) {
            hash_normals(work, key, hashes);
        }
    }
    find_sources(job, &frame->polygons, hashes, sources);
    frame->layers[frame->polygons.layer_count++] = (mwi_layer){.attribute = SOURCE_CORNER,
                                                               .components = 2,
                                                               .values = sources,
                                                               .value_count = frame->corner_count};
    return mwi_ok(job);
}

/* Offsets are floats, as the samples were: they are most of a cache's memory. */
static float *add_offsets(const morph_builder *work, const mw_mesh *mesh, mwi_streams *target,
                          mw_attribute attribute) {
    const size_t overhead = 32; /* the size of an array's header, in vertices */
    mw_array *array = mwi_abc_budget(work->im, mesh->vertex_count + overhead, 3 * sizeof(float))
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

static void add_normal_offsets(const morph_builder *work, const mw_mesh *mesh, mwi_streams *target,
                               const mwi_abc_items *normals) {
    const double *sources = mwi_array_data(mwi_mesh_array(mesh, SOURCE_CORNER, 0));
    const double *base = mwi_array_data(mwi_mesh_array(mesh, MW_NORMAL, 0));
    float *offsets = add_offsets(work, mesh, target, MW_NORMAL);
    for (size_t i = 0; offsets != NULL && i < mesh->vertex_count; i++) {
        const mwi_vec3 from = mwi_vec3_at(base, i);
        const mwi_vec3 to =
            normal_at(work, normals, (size_t)sources[2 * i], (size_t)sources[2 * i + 1]);
        store_offset(offsets, i, from, mwi_unit_or(to, from));
    }
}

static void add_target(const morph_builder *work, size_t key, const mwi_submeshes *pieces) {
    mwi_job *job = work->im->job;
    const mwi_abc_sample points = mwi_abc_at(work->im, work->geom->points, work->times[key]);
    const mwi_abc_items normals = open_normals(work, key);
    for (size_t i = 0; i < pieces->count && mwi_ok(job); i++) {
        const mwi_submesh *piece = &pieces->items[i];
        mwi_streams *target = MWI_PUSH(job, &piece->mesh->targets);
        float *offsets =
            target != NULL ? add_offsets(work, piece->mesh, target, MW_POSITION) : NULL;
        for (size_t k = 0; offsets != NULL && k < piece->mesh->vertex_count; k++) {
            store_offset(offsets, k, mwi_vec3_at(work->frame->polygons.points, piece->points[k]),
                         mwi_abc_point(work->im, work->geom, points, piece->points[k]));
        }
        if (offsets != NULL && work->normals != NULL) {
            add_normal_offsets(work, piece->mesh, target, &normals);
        }
    }
}

static void bake_weights(const morph_builder *work, mw_curve *curve) {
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

bool mwi_abc_build_pieces(mwi_abc_importer *im, const mwi_abc_geom *geom, mwi_abc_frame *frame,
                          const double *times, size_t count, mwi_submeshes *pieces,
                          mw_curve *weights) {
    morph_builder work = {.im = im, .geom = geom, .frame = frame, .times = times, .count = count};
    const mwi_abc_param *normals = mwi_abc_normals(geom);
    if (normals != NULL && count > 1 && frame->layers[0].attribute == MW_NORMAL &&
        (mwi_abc_changes(normals->values) || mwi_abc_changes(normals->indices))) {
        work.normals = normals;
    }
    work.targets = mwi_arena_alloc(im->job, frame->arena, count, sizeof *work.targets);
    if (work.targets == NULL) {
        return false;
    }
    number_targets(&work);
    if (!mwi_abc_budget(im, (uint64_t)count * work.target_count, sizeof(double)) ||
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
