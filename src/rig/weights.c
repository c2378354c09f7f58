/* Weights, their rows and their layers. */
#include "rig/weights.h"

#include "base/number.h"
#include "base/threads.h"

#include <inttypes.h>

bool mwi_check_share(mwi_job *job, double value, const char *what) {
    return (value >= 0 && value <= 1) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "%s is %s, and must be from 0 to 1", what,
                    mwi_show(value).text);
}

double mwi_row_weight(mwi_row row, mw_index bone) {
    for (size_t i = 0; i < row.count; i++) {
        if (row.items[i].joint == bone) {
            return row.items[i].weight;
        }
    }
    return 0;
}

bool mwi_rows_equal(mwi_row a, mwi_row b) {
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = a.items[i].joint == b.items[i].joint && a.items[i].weight == b.items[i].weight;
    }
    return equal;
}

size_t mwi_row_set(mwi_influence *items, size_t count, mw_index bone, double weight) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].joint != bone) {
            items[kept++] = items[i];
        }
    }
    return weight > 0 ? mwi_influences_insert(items, kept, (mwi_influence){bone, weight}) : kept;
}

size_t mwi_row_rescale(mwi_influence *items, size_t count, size_t most) {
    if (count == 0) {
        return 0;
    }
    const mwi_influence_rules rules = {most, MW_NONE, MW_NONE};
    mwi_influence_changes changes = {0};
    count = mwi_influences_apply_rules(items, count, &rules, &changes);
    size_t sorted = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].weight > 0) {
            sorted = mwi_influences_insert(items, sorted, items[i]);
        }
    }
    return sorted;
}

mw_weights *mwi_weights_create(mwi_job *job, size_t vertex_count) {
    const uint64_t most = job->ctx->opts.max_elements;
    if (vertex_count > most) {
        mwi_set_error(job, MW_ERROR_LIMIT, "there are %zu vertices, and the limit is %" PRIu64,
                      vertex_count, most);
        return NULL;
    }
    mw_weights *weights = mwi_alloc_zeroed(job, 1, sizeof *weights);
    if (weights == NULL) {
        return NULL;
    }
    weights->ctx = job->ctx;
    weights->vertex_count = vertex_count;
    weights->places = mwi_alloc_zeroed(job, vertex_count, sizeof *weights->places);
    if (weights->places == NULL || !MWI_RESERVE(job, &weights->pool, vertex_count)) {
        mw_weights_free(weights);
        return NULL;
    }
    return weights;
}

mw_weights *mwi_weights_finish(mwi_job *job, mw_weights *weights, mw_error *err) {
    if (mwi_job_end(job, err) != MW_OK) {
        mw_weights_free(weights);
        return NULL;
    }
    return weights;
}

mw_weights *mw_weights_create(mw_context *ctx, size_t vertex_count, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_weights_finish(&job, mwi_weights_create(&job, vertex_count), err);
}

void mw_weights_free(mw_weights *weights) {
    if (weights != NULL) {
        mwi_free(weights->ctx, weights->places);
        mwi_free(weights->ctx, weights->pool.items);
        mwi_free(weights->ctx, weights);
    }
}

/* A row that outgrows its capacity moves to the pool's end. The capacity at least doubles, so the
 * gaps that a row leaves add up to less than its capacity. */
bool mwi_weights_reserve(mwi_job *job, mw_weights *weights, size_t vertex, size_t count) {
    mwi_row_place *place = &weights->places[vertex];
    if (count <= place->room) {
        return true;
    }
    const size_t room = mwi_max(count, (size_t)2 * place->room);
    mwi_influence *moved = MWI_EXTEND(job, &weights->pool, room);
    if (moved == NULL) {
        return false;
    }
    memcpy(moved, weights->pool.items + place->start, place->count * sizeof *moved);
    place->start = weights->pool.count - room;
    place->room = (uint32_t)room;
    return true;
}

static mwi_influence *items_of(mw_weights *weights, size_t vertex) {
    return weights->pool.items + weights->places[vertex].start;
}

void mwi_weights_store(mw_weights *weights, size_t vertex, mwi_row row) {
    memcpy(items_of(weights, vertex), row.items, row.count * sizeof *row.items);
    weights->places[vertex].count = (uint32_t)row.count;
}

size_t mw_weights_vertex_count(const mw_weights *weights) {
    return weights->vertex_count;
}

size_t mw_weights_read_layer(const mw_weights *weights, mw_index bone, mw_index *vertices,
                             double *values) {
    size_t count = 0;
    for (mw_index vertex = 0; vertex < weights->vertex_count; vertex++) {
        const double value = mwi_row_weight(mwi_weights_row(weights, vertex), bone);
        if (value == 0) {
            continue;
        }
        if (vertices != NULL) {
            vertices[count] = vertex;
        }
        if (values != NULL) {
            values[count] = value;
        }
        count++;
    }
    return count;
}

void mw_weights_read_dense(const mw_weights *weights, mw_index bone, double *values) {
    for (size_t vertex = 0; vertex < weights->vertex_count; vertex++) {
        values[vertex] = mwi_row_weight(mwi_weights_row(weights, vertex), bone);
    }
}

/* How many of a row's influences come before this one, by weight and then by bone. */
static size_t rank_of(mwi_row row, size_t index) {
    const double weight = row.items[index].weight;
    size_t rank = 0;
    for (size_t i = 0; i < row.count; i++) {
        rank += row.items[i].weight > weight || (row.items[i].weight == weight && i < index);
    }
    return rank;
}

size_t mw_weights_read_vertex(const mw_weights *weights, size_t vertex, mw_influence *out,
                              size_t room) {
    if (vertex >= weights->vertex_count) {
        return 0;
    }
    const mwi_row row = mwi_weights_row(weights, vertex);
    for (size_t i = 0; i < row.count; i++) {
        const size_t rank = rank_of(row, i);
        if (rank < room) {
            out[rank] = (mw_influence){row.items[i].joint, row.items[i].weight};
        }
    }
    return row.count;
}

/* Expands a sparse layer to all vertices. Those that it does not list get a negative value. */
static bool expand_layer(mwi_job *job, const mw_index *vertices, const double *values, size_t count,
                         double *dense, size_t vertex_count) {
    for (size_t vertex = 0; vertex < vertex_count; vertex++) {
        dense[vertex] = -1;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t vertex = vertices != NULL ? vertices[i] : i;
        if (vertex >= vertex_count) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no vertex %zu: the weights have %zu",
                            vertex, vertex_count);
        }
        if (dense[vertex] >= 0) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "the layer names vertex %zu twice", vertex);
        }
        if (!mwi_check_share(job, values[i], "a layer's value")) {
            return false;
        }
        dense[vertex] = values[i];
    }
    return true;
}

static void store_layer(mwi_job *job, mw_weights *weights, mw_index bone, const double *dense) {
    for (size_t vertex = 0; vertex < weights->vertex_count; vertex++) {
        const mwi_row row = mwi_weights_row(weights, vertex);
        const bool grows = dense[vertex] > 0 && mwi_row_weight(row, bone) == 0;
        if (!mwi_weights_reserve(job, weights, vertex, row.count + grows)) {
            return;
        }
    }
    for (size_t vertex = 0; vertex < weights->vertex_count; vertex++) {
        uint32_t *count = &weights->places[vertex].count;
        *count = (uint32_t)mwi_row_set(items_of(weights, vertex), *count, bone, dense[vertex]);
    }
}

mw_status mw_weights_set_layer(mw_weights *weights, mw_index bone, const mw_index *vertices,
                               const double *values, size_t count, mw_error *err) {
    mwi_job job = mwi_job_begin(weights->ctx, NULL);
    if (bone == MW_NONE || (values == NULL && count > 0)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a layer needs a bone and values");
        return mwi_job_end(&job, err);
    }
    double *dense = mwi_alloc(&job, weights->vertex_count, sizeof *dense);
    if (dense != NULL &&
        expand_layer(&job, vertices, values, count, dense, weights->vertex_count)) {
        store_layer(&job, weights, bone, dense);
    }
    mwi_free(job.ctx, dense);
    return mwi_job_end(&job, err);
}

typedef struct prune_task {
    mw_weights *weights;
    size_t most;
    double threshold;
} prune_task;

static void prune_range(void *data, size_t begin, size_t end) {
    const prune_task *work = data;
    for (size_t vertex = begin; vertex < end; vertex++) {
        mwi_influence *items = items_of(work->weights, vertex);
        uint32_t *count = &work->weights->places[vertex].count;
        size_t strong = 0;
        for (size_t i = 0; i < *count; i++) {
            strong += items[i].weight >= work->threshold;
        }
        *count = (uint32_t)mwi_row_rescale(items, *count, mwi_min(mwi_max(strong, 1), work->most));
    }
}

static mw_status prune(mwi_job *job, prune_task work, mw_error *err) {
    if (mwi_ok(job)) {
        mwi_parallel_for(job->ctx, work.weights->vertex_count, MWI_VERTEX_GRAIN, prune_range,
                         &work);
    }
    return mwi_job_end(job, err);
}

mw_status mw_weights_limit(mw_weights *weights, size_t count, mw_error *err) {
    mwi_job job = mwi_job_begin(weights->ctx, NULL);
    if (count == 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a vertex must keep at least one influence");
    }
    return prune(&job, (prune_task){weights, count, 0}, err);
}

mw_status mw_weights_prune(mw_weights *weights, double threshold, mw_error *err) {
    mwi_job job = mwi_job_begin(weights->ctx, NULL);
    mwi_check_share(&job, threshold, "the threshold");
    return prune(&job, (prune_task){weights, SIZE_MAX, threshold}, err);
}
