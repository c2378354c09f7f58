/* Solves bone heat diffusion, after Baran and Popović, "Automatic rigging and animation of 3D
 * characters", 2007. The matrix is factored once, and each bone is a right-hand side. */
#include "rig/automatic/diffuse.h"

#include "base/threads.h"

#define MIN_WEIGHT 0.01

bool mwi_table_create(mwi_job *job, size_t rows, size_t slots, mwi_weight_table *table) {
    *table =
        (mwi_weight_table){mwi_alloc_zeroed(job, rows, slots * sizeof(mwi_influence)), slots, rows};
    return table->entries != NULL;
}

static bool is_stronger(mwi_influence a, mwi_influence b) {
    return a.weight > b.weight || (a.weight == b.weight && a.joint < b.joint);
}

/* Insertion sort step: moves an influence from `at` towards the front until it is in order. */
static void insert_sorted(mwi_influence *row, size_t at, mwi_influence influence) {
    for (; at > 0 && is_stronger(influence, row[at - 1]); at--) {
        row[at] = row[at - 1];
    }
    row[at] = influence;
}

void mwi_table_offer(const mwi_weight_table *table, size_t row, mwi_influence offered) {
    mwi_influence *entries = mwi_table_row(table, row);
    if (offered.weight > 0 && is_stronger(offered, entries[table->slots - 1])) {
        insert_sorted(entries, table->slots - 1, offered);
    }
}

void mwi_table_add(const mwi_weight_table *table, size_t row, mwi_influence added) {
    mwi_influence *entries = mwi_table_row(table, row);
    for (size_t i = 0; i < table->slots && entries[i].weight > 0; i++) {
        if (entries[i].joint == added.joint) {
            insert_sorted(entries, i,
                          (mwi_influence){added.joint, entries[i].weight + added.weight});
            return;
        }
    }
    mwi_table_offer(table, row, added);
}

void mwi_table_rescale(const mwi_weight_table *table, size_t row) {
    mwi_influence *entries = mwi_table_row(table, row);
    const double total = mwi_influences_total(entries, table->slots);
    for (size_t i = 0; total > 0 && i < table->slots; i++) {
        entries[i].weight /= total;
    }
}

bool mwi_table_finish(mwi_job *job, const mwi_proxy *proxy, const mwi_weight_table *points,
                      size_t most, mwi_weight_table *vertices) {
    if (!mwi_table_create(job, proxy->vertex_count, mwi_min(most, points->slots), vertices)) {
        return false;
    }
    for (size_t vertex = 0; vertex < proxy->vertex_count; vertex++) {
        const mwi_influence *from = mwi_table_row(points, proxy->point_of[vertex]);
        mwi_influence *to = mwi_table_row(vertices, vertex);
        for (size_t i = 0; i < vertices->slots && (i == 0 || from[i].weight >= MIN_WEIGHT); i++) {
            to[i] = from[i];
        }
        mwi_table_rescale(vertices, vertex);
    }
    return true;
}

#define NEGLIGIBLE 1e-4
#define MIN_SOURCE_DISTANCE 0.005 /* caps the heat, so that every point is smoothed */

enum {
    MIN_SLOTS = 4,
    MAX_SOLVE_BYTES = 256 << 20 /* for right-hand sides solved at once */
};

bool mwi_diffusion_create(mwi_job *job, const mwi_proxy *proxy, const mw_weight_opts *opts,
                          size_t bone_count, mwi_diffusion *diffusion) {
    *diffusion = (mwi_diffusion){.proxy = proxy,
                                 .edge_weights = opts->edge_weights,
                                 .sharp = opts->method == MW_WEIGHTS_SHARP_HEAT,
                                 .sharpness = opts->sharpness,
                                 .bone_count = bone_count,
                                 .heats = mwi_alloc_zeroed(job, proxy->point_count, sizeof(double)),
                                 .heated = mwi_alloc(job, proxy->parts.count, sizeof(bool))};
    const size_t slots = mwi_max(mwi_min(opts->max_influences, bone_count), MIN_SLOTS);
    return mwi_table_create(job, proxy->point_count, slots, &diffusion->weights) &&
           diffusion->heats != NULL && diffusion->heated != NULL;
}

void mwi_diffusion_free(const mw_context *ctx, mwi_diffusion *diffusion) {
    mwi_free(ctx, diffusion->heats);
    mwi_free(ctx, diffusion->heated);
    mwi_free(ctx, diffusion->weights.entries);
}

size_t mwi_diffusion_count_unheated(const mwi_diffusion *diffusion) {
    const mwi_proxy *proxy = diffusion->proxy;
    size_t unheated = proxy->parts.count;
    memset(diffusion->heated, 0, unheated * sizeof(bool));
    for (size_t i = 0; i < proxy->point_count; i++) {
        if (diffusion->heats[i] > 0 && !diffusion->heated[proxy->part_of[i]]) {
            diffusion->heated[proxy->part_of[i]] = true;
            unheated--;
        }
    }
    return unheated;
}

typedef struct solve_context {
    const mwi_diffusion *diffusion;
    mwi_unknowns unknowns;
    mwi_factor *factor;
    mwi_weight_table solved; /* indexed by unknown */
    uint32_t *columns;       /* for each bone, its index among the heat sources */
    uint32_t *bones;         /* for each column, its bone */
    size_t column_count;

    /* The batches of right-hand sides that are being solved in parallel. */
    size_t first_batch;
    size_t batch_count;
    double *values;
} solve_context;

static void number_columns(solve_context *work) {
    const mwi_weight_table *sources = &work->diffusion->weights;
    for (size_t i = 0; i < work->unknowns.count; i++) {
        const mwi_influence *row = mwi_table_row(sources, work->unknowns.points[i]);
        for (size_t k = 0; k < sources->slots && row[k].weight > 0; k++) {
            work->columns[row[k].joint] = 1;
        }
    }
    for (uint32_t bone = 0; bone < work->diffusion->bone_count; bone++) {
        const bool used = work->columns[bone] != 0;
        work->columns[bone] = (uint32_t)work->column_count;
        work->bones[work->column_count] = bone;
        work->column_count += used;
    }
}

static bool solve_batch(mwi_job *job, void *data, size_t index) {
    const solve_context *work = data;
    const mwi_weight_table *sources = &work->diffusion->weights;
    const size_t count = work->unknowns.count;
    double *values = memset(work->values + index * count * MWI_SOLVE_WIDTH, 0,
                            count * MWI_SOLVE_WIDTH * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const mwi_influence *row = mwi_table_row(sources, work->unknowns.points[i]);
        for (size_t k = 0; k < sources->slots && row[k].weight > 0; k++) {
            const size_t column = work->columns[row[k].joint];
            if (column / MWI_SOLVE_WIDTH == work->first_batch + index) {
                values[i * MWI_SOLVE_WIDTH + column % MWI_SOLVE_WIDTH] =
                    work->unknowns.mass_heats[i] * row[k].weight;
            }
        }
    }
    return mwi_factor_solve(job, work->factor, values);
}

static void collect_range(void *data, size_t begin, size_t end) {
    const solve_context *work = data;
    for (size_t batch = 0; batch < work->batch_count; batch++) {
        const double *values = work->values + batch * work->unknowns.count * MWI_SOLVE_WIDTH;
        const size_t first = (work->first_batch + batch) * MWI_SOLVE_WIDTH;
        const size_t width = mwi_min(MWI_SOLVE_WIDTH, work->column_count - first);
        for (size_t i = begin; i < end; i++) {
            for (size_t k = 0; k < width; k++) {
                const double weight = values[i * MWI_SOLVE_WIDTH + k];
                if (weight > NEGLIGIBLE && isfinite(weight)) {
                    mwi_table_offer(&work->solved, i,
                                    (mwi_influence){work->bones[first + k], weight});
                }
            }
        }
    }
}

static bool solve_columns(mwi_job *job, solve_context *work) {
    const size_t batches = (work->column_count + MWI_SOLVE_WIDTH - 1) / MWI_SOLVE_WIDTH;
    const size_t batch_bytes = work->unknowns.count * MWI_SOLVE_WIDTH * sizeof(double);
    const size_t batches_that_fit = 1 + MAX_SOLVE_BYTES / mwi_max(batch_bytes, 1);
    const size_t wave = mwi_min(mwi_min(batches, mw_context_threads(job->ctx)), batches_that_fit);
    work->values = mwi_alloc(job, wave, batch_bytes);
    for (;
         work->first_batch < batches && mwi_progress(job, "weighting", work->first_batch, batches);
         work->first_batch += wave) {
        work->batch_count = mwi_min(wave, batches - work->first_batch);
        if (mwi_parallel_tasks(job, NULL, work->batch_count, solve_batch, work)) {
            mwi_parallel_for(job->ctx, work->unknowns.count, MWI_VERTEX_GRAIN, collect_range, work);
        }
    }
    return mwi_ok(job);
}

static void put_back(const solve_context *work) {
    const mwi_weight_table *weights = &work->diffusion->weights;
    for (size_t i = 0; i < work->unknowns.count; i++) {
        const uint32_t point = work->unknowns.points[i];
        if (mwi_table_row(&work->solved, i)->weight > 0) {
            memcpy(mwi_table_row(weights, point), mwi_table_row(&work->solved, i),
                   weights->slots * sizeof(mwi_influence));
        }
        work->diffusion->heats[point] = 0;
    }
}

bool mwi_diffuse(mwi_job *job, const mwi_diffusion *diffusion) {
    if (mwi_diffusion_count_unheated(diffusion) == diffusion->proxy->parts.count) {
        return true;
    }
    solve_context work = {.diffusion = diffusion,
                          .columns = mwi_alloc_zeroed(job, diffusion->bone_count, sizeof(uint32_t)),
                          .bones = mwi_alloc(job, diffusion->bone_count, sizeof(uint32_t))};
    work.factor = mwi_laplacian_factor(job, diffusion, &work.unknowns);
    if (work.factor != NULL && work.columns != NULL && work.bones != NULL &&
        mwi_table_create(job, work.unknowns.count, diffusion->weights.slots, &work.solved)) {
        number_columns(&work);
        if (solve_columns(job, &work)) {
            put_back(&work);
        }
    }
    void *const blocks[] = {work.columns,        work.bones,           work.values,
                            work.solved.entries, work.unknowns.points, work.unknowns.mass_heats};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    mwi_factor_free(job->ctx, work.factor);
    return mwi_ok(job);
}

void mwi_diffusion_copy(const mwi_diffusion *diffusion, size_t point, mwi_weight_source source,
                        mw_index triangle, const mwi_nearest *place) {
    const mwi_weight_table *weights = &diffusion->weights;
    memset(mwi_table_row(weights, point), 0, weights->slots * sizeof(mwi_influence));
    for (size_t slot = 0; slot < source.weights->slots; slot++) {
        for (size_t k = 0; k < 3; k++) {
            const uint32_t corner = source.bvh->corners[(size_t)3 * triangle + k];
            const mwi_influence influence = mwi_table_row(source.weights, corner)[slot];
            mwi_table_add(weights, point,
                          (mwi_influence){influence.joint, influence.weight * place->weights[k]});
        }
    }
    mwi_table_rescale(weights, point);
}

typedef struct nearest_copy {
    const mwi_diffusion *diffusion;
    mwi_weight_source source;
} nearest_copy;

/* Heat falls with distance from the source, so distant points are smoothed more. */
static void copy_nearest_range(void *data, size_t begin, size_t end) {
    const nearest_copy *work = data;
    const mwi_diffusion *diffusion = work->diffusion;
    for (size_t i = begin; i < end; i++) {
        mwi_nearest place;
        const mw_index triangle =
            diffusion->heated[diffusion->proxy->part_of[i]]
                ? MW_NONE
                : mwi_bvh_nearest(work->source.bvh, mwi_vec3_at(diffusion->proxy->points, i),
                                  &place);
        if (triangle != MW_NONE) {
            mwi_diffusion_copy(diffusion, i, work->source, triangle, &place);

            diffusion->heats[i] =
                mwi_table_row(&diffusion->weights, i)->weight > 0
                    ? 1 / (place.squared_distance + MIN_SOURCE_DISTANCE * MIN_SOURCE_DISTANCE)
                    : 0;
        }
    }
}

bool mwi_diffusion_fill_unheated(mwi_job *job, const mwi_diffusion *diffusion,
                                 mwi_weight_source source) {
    nearest_copy work = {diffusion, source};
    mwi_parallel_for(job->ctx, diffusion->proxy->point_count, MWI_BLOCK, copy_nearest_range, &work);
    return mwi_diffuse(job, diffusion);
}
