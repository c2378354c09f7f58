/* After Baran and Popović, "Automatic rigging and animation of 3D characters", 2007. */
#include "rig/automatic/diffuse.h"

#include "base/threads.h"
#include "rig/automatic/laplacian.h"

#define NEGLIGIBLE 1e-4
#define NEAREST_LENDER 0.005 /* even a point that touches one listens to its neighbours */

enum {
    FEWEST_SLOTS = 4,
    WAVE_BYTES = 256 << 20 /* of right-hand sides in work at once */
};

bool mwi_diffusion_create(mwi_job *job, const mwi_body *body, const mw_weight_opts *opts,
                          size_t bone_count, mwi_diffusion *diffusion) {
    *diffusion = (mwi_diffusion){.body = body,
                                 .edge_weights = opts->edge_weights,
                                 .sharpness = opts->sharpness,
                                 .bone_count = bone_count,
                                 .heats = mwi_alloc_zeroed(job, body->point_count, sizeof(double)),
                                 .heated = mwi_alloc(job, body->parts.count, sizeof(bool))};
    const size_t slots = mwi_max(mwi_min(opts->max_influences, bone_count), FEWEST_SLOTS);
    return mwi_table_create(job, body->point_count, slots, &diffusion->weights) &&
           diffusion->heats != NULL && diffusion->heated != NULL;
}

void mwi_diffusion_free(const mw_context *ctx, mwi_diffusion *diffusion) {
    mwi_free(ctx, diffusion->heats);
    mwi_free(ctx, diffusion->heated);
    mwi_free(ctx, diffusion->weights.entries);
}

size_t mwi_diffusion_count_cold(const mwi_diffusion *diffusion) {
    const mwi_body *body = diffusion->body;
    size_t cold = body->parts.count;
    memset(diffusion->heated, 0, cold * sizeof(bool));
    for (size_t i = 0; i < body->point_count; i++) {
        if (diffusion->heats[i] > 0 && !diffusion->heated[body->part_of[i]]) {
            diffusion->heated[body->part_of[i]] = true;
            cold--;
        }
    }
    return cold;
}

typedef struct solving {
    const mwi_diffusion *diffusion;
    mwi_unknowns unknowns;
    mwi_factor *factor;
    mwi_weight_table solved; /* by unknown */
    uint32_t *columns;       /* for each bone, its place among those that have heat */
    uint32_t *bones;         /* the reverse */
    size_t column_count;

    /* A wave is some batches of columns, solved at once. */
    size_t first_batch;
    size_t batch_count;
    double *values;
} solving;

static void number_columns(solving *work) {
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
    const solving *work = data;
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
                    work->unknowns.pulls[i] * row[k].weight;
            }
        }
    }
    return mwi_factor_solve(job, work->factor, values);
}

static void collect_range(void *data, size_t begin, size_t end) {
    const solving *work = data;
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

static bool solve_columns(mwi_job *job, solving *work) {
    const size_t batches = (work->column_count + MWI_SOLVE_WIDTH - 1) / MWI_SOLVE_WIDTH;
    const size_t batch_bytes = work->unknowns.count * MWI_SOLVE_WIDTH * sizeof(double);
    const size_t batches_that_fit = 1 + WAVE_BYTES / mwi_max(batch_bytes, 1);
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

static void put_back(const solving *work) {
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
    if (mwi_diffusion_count_cold(diffusion) == diffusion->body->parts.count) {
        return true;
    }
    solving work = {.diffusion = diffusion,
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
                            work.solved.entries, work.unknowns.points, work.unknowns.pulls};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    mwi_factor_free(job->ctx, work.factor);
    return mwi_ok(job);
}

void mwi_diffusion_copy(const mwi_diffusion *diffusion, size_t point, mwi_lender lender,
                        mw_index triangle, const mwi_nearest *place) {
    const mwi_weight_table *weights = &diffusion->weights;
    memset(mwi_table_row(weights, point), 0, weights->slots * sizeof(mwi_influence));
    for (size_t slot = 0; slot < lender.weights->slots; slot++) {
        for (size_t k = 0; k < 3; k++) {
            const uint32_t corner = lender.bvh->corners[(size_t)3 * triangle + k];
            const mwi_influence lent = mwi_table_row(lender.weights, corner)[slot];
            mwi_table_add(weights, point,
                          (mwi_influence){lent.joint, lent.weight * place->weights[k]});
        }
    }
    mwi_table_rescale(weights, point);
}

typedef struct borrowing {
    const mwi_diffusion *diffusion;
    mwi_lender lender;
} borrowing;

/* The farther a point is from the lender, the more it follows its own neighbours. */
static void borrow_range(void *data, size_t begin, size_t end) {
    const borrowing *work = data;
    const mwi_diffusion *diffusion = work->diffusion;
    for (size_t i = begin; i < end; i++) {
        mwi_nearest place;
        const mw_index triangle =
            diffusion->heated[diffusion->body->part_of[i]]
                ? MW_NONE
                : mwi_bvh_nearest(work->lender.bvh, mwi_vec3_at(diffusion->body->points, i),
                                  &place);
        if (triangle != MW_NONE) {
            mwi_diffusion_copy(diffusion, i, work->lender, triangle, &place);

            diffusion->heats[i] =
                mwi_table_row(&diffusion->weights, i)->weight > 0
                    ? 1 / (place.squared_distance + NEAREST_LENDER * NEAREST_LENDER)
                    : 0;
        }
    }
}

bool mwi_diffusion_borrow(mwi_job *job, const mwi_diffusion *diffusion, mwi_lender lender) {
    borrowing work = {diffusion, lender};
    mwi_parallel_for(job->ctx, diffusion->body->point_count, MWI_BLOCK, borrow_range, &work);
    return mwi_diffuse(job, diffusion);
}
