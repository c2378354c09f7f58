/* A deforming shape, as a point cache and the curve that shows its samples in turn. */
#include "formats/alembic/importer.h"
#include "formats/point_cache.h"

typedef struct sample_reader {
    mwi_abc_importer *im;
    const mwi_abc_geom *geom;
    const mwi_abc_frame *frame;
    const mwi_abc_param *normals; /* NULL unless they change */
    const double *times;
    mwi_abc_sample open_points;
    mwi_abc_items open_normals; /* with no values when they do not change, or the sample has none */
} sample_reader;

static bool is_unchanged(const sample_reader *work, const mwi_abc_property *property, size_t key) {
    return mwi_abc_same_sample(mwi_abc_at(work->im, property, work->times[key - 1]),
                               mwi_abc_at(work->im, property, work->times[key]));
}

static bool repeats(void *user, size_t key) {
    const sample_reader *work = user;
    const mwi_abc_param *normals = work->normals;
    return is_unchanged(work, work->geom->points, key) &&
           (normals == NULL || (is_unchanged(work, normals->values, key) &&
                                is_unchanged(work, normals->indices, key)));
}

static bool open_sample(void *user, size_t key) {
    sample_reader *work = user;
    work->open_points = mwi_abc_at(work->im, work->geom->points, work->times[key]);
    if (work->normals == NULL || !mwi_abc_open_items(work->im, work->frame, work->normals,
                                                     work->times[key], &work->open_normals)) {
        work->open_normals = (mwi_abc_items){0};
    }
    return work->open_normals.scope != MWI_PER_POINT;
}

static mwi_vec3 point_at(void *user, size_t point) {
    const sample_reader *work = user;
    return mwi_abc_point(work->im, work->geom, work->open_points, point);
}

static mwi_vec3 normal_at(void *user, size_t face, size_t corner) {
    const sample_reader *work = user;
    const size_t index = mwi_abc_choose_value(work->frame, &work->open_normals, face, corner);
    double normal[3] = {0};
    if (index < work->open_normals.value_count) {
        mwi_abc_numbers(work->open_normals.values, 3 * index, 3, normal);
    }
    return mwi_all_finite(normal, 3) ? mwi_vec3_load(normal) : (mwi_vec3){0, 0, 0};
}

static bool budget(void *user, uint64_t count, uint64_t size) {
    const sample_reader *work = user;
    return mwi_abc_budget(work->im, count, size);
}

static void bake_weights(mwi_job *job, const double *times, const uint32_t *shown, size_t count,
                         mw_curve *curve) {
    const size_t width = shown[count - 1];
    double *values = mwi_alloc_zeroed(job, count + 1, width * sizeof *values);
    if (values == NULL) {
        return;
    }
    for (size_t key = 0; key < count; key++) {
        if (shown[key] > 0) {
            values[key * width + shown[key] - 1] = 1;
        }
    }
    const double *zeros = values + count * width;
    const mwi_samples samples = {MW_MORPH_WEIGHTS, times, values, count, width, zeros};
    mwi_keys_bake(job, &samples, curve);
    mwi_free(job->ctx, values);
}

bool mwi_abc_build_pieces(mwi_abc_importer *im, const mwi_abc_geom *geom, mwi_abc_frame *frame,
                          const double *times, size_t count, mwi_submeshes *pieces,
                          mw_curve *weights) {
    sample_reader work = {.im = im, .geom = geom, .frame = frame, .times = times};
    const mwi_abc_param *normals = mwi_abc_normals(geom);
    if (normals != NULL && count > 1 && frame->layers[0].attribute == MW_NORMAL &&
        (mwi_abc_changes(normals->values) || mwi_abc_changes(normals->indices))) {
        work.normals = normals;
    }
    const mwi_point_cache cache = {.first = &frame->polygons,
                                   .sample_count = count,
                                   .normals_change = work.normals != NULL,
                                   .stage = "reading",
                                   .user = &work,
                                   .repeats = repeats,
                                   .open = open_sample,
                                   .point = point_at,
                                   .normal = normal_at,
                                   .budget = budget};
    uint32_t *shown = mwi_arena_alloc(im->job, frame->arena, count, sizeof *shown);
    if (shown != NULL && mwi_point_cache_build(im->job, &cache, pieces, shown) &&
        shown[count - 1] > 0) {
        bake_weights(im->job, times, shown, count, weights);
    }
    return mwi_ok(im->job);
}
