/* L D Lᵀ, a row at a time. */
#include "base/memory.h"
#include "rig/sparse/order.h"

#include <math.h>

#define NONE UINT32_MAX

struct mwi_factor {
    size_t size;
    uint32_t *order;
    size_t *starts;
    uint32_t *rows;
    double *values;
    double *pivots;
};

typedef struct scratch {
    uint32_t *place, *parent, *seen, *path, *filled;
    double *row;
} scratch;

/* Lists the columns of row k, children first, from the returned index to the end of `path`. */
static size_t find_row(const mwi_sparse *a, const mwi_factor *f, const scratch *s, uint32_t k) {
    size_t top = f->size;
    s->seen[k] = k;
    for (size_t e = a->starts[f->order[k]]; e < a->starts[f->order[k] + 1]; e++) {
        uint32_t j = s->place[a->columns[e]];
        size_t length = 0;
        for (; j < k && s->seen[j] != k; j = s->parent[j]) {
            s->parent[j] = s->parent[j] == NONE ? k : s->parent[j];
            s->seen[j] = k;
            s->path[length++] = j;
        }
        while (length > 0) {
            s->path[--top] = s->path[--length];
        }
    }
    return top;
}

static void factor_row(const mwi_sparse *a, mwi_factor *f, const scratch *s, uint32_t k) {
    const uint32_t unknown = f->order[k];
    for (size_t e = a->starts[unknown]; e < a->starts[unknown + 1]; e++) {
        const uint32_t j = s->place[a->columns[e]];
        s->row[j] = j < k ? a->values[e] : 0;
    }
    double pivot = a->diagonal[unknown];
    for (size_t i = find_row(a, f, s, k); i < f->size; i++) {
        const uint32_t j = s->path[i];
        const double value = s->row[j];
        const size_t end = f->starts[j] + s->filled[j]++;
        s->row[j] = 0;
        for (size_t e = f->starts[j]; e < end; e++) {
            s->row[f->rows[e]] -= f->values[e] * value;
        }
        f->rows[end] = k;
        f->values[end] = value / f->pivots[j];
        pivot -= f->values[end] * value;
    }
    f->pivots[k] = fmax(pivot, fmax(1e-15 * a->diagonal[unknown], 1e-150));
}

static bool fill(mwi_job *job, const mwi_sparse *a, mwi_factor *f, const scratch *s) {
    for (uint32_t k = 0; k < f->size; k++) {
        s->place[f->order[k]] = k;
        s->parent[k] = NONE;
    }
    for (uint32_t k = 0; k < f->size; k++) {
        for (size_t i = find_row(a, f, s, k); i < f->size; i++) {
            f->starts[s->path[i] + 1]++;
        }
    }
    for (size_t k = 0; k < f->size; k++) {
        f->starts[k + 1] += f->starts[k];
    }
    f->rows = mwi_alloc(job, f->starts[f->size], sizeof *f->rows);
    f->values = mwi_alloc(job, f->starts[f->size], sizeof *f->values);
    for (uint32_t k = 0; k < f->size && mwi_ok(job); k++) {
        factor_row(a, f, s, k);
    }
    return mwi_ok(job);
}

mwi_factor *mwi_factor_create(mwi_job *job, const mwi_sparse *matrix) {
    const size_t n = matrix->size;
    mwi_factor *f = mwi_alloc_zeroed(job, 1, sizeof *f);
    if (f == NULL) {
        return NULL;
    }
    f->size = n;
    f->order = mwi_alloc(job, n, sizeof *f->order);
    f->starts = mwi_alloc_zeroed(job, n + 1, sizeof *f->starts);
    f->pivots = mwi_alloc(job, n, sizeof *f->pivots);
    uint32_t *work = mwi_alloc_zeroed(job, 5 * n, sizeof *work);
    double *row = mwi_alloc_zeroed(job, n, sizeof *row);
    if (mwi_ok(job) && mwi_order_unknowns(job, matrix, f->order)) {
        const scratch s = {work, work + n, work + 2 * n, work + 3 * n, work + 4 * n, row};
        fill(job, matrix, f, &s);
    }
    mwi_free(job->ctx, work);
    mwi_free(job->ctx, row);
    if (!mwi_ok(job)) {
        mwi_factor_free(job->ctx, f);
        return NULL;
    }
    return f;
}

void mwi_factor_free(const mw_context *ctx, mwi_factor *factor) {
    if (factor != NULL) {
        mwi_free(ctx, factor->order);
        mwi_free(ctx, factor->starts);
        mwi_free(ctx, factor->rows);
        mwi_free(ctx, factor->values);
        mwi_free(ctx, factor->pivots);
        mwi_free(ctx, factor);
    }
}

static void subtract(double *restrict from, const double *restrict row, double times) {
    for (size_t i = 0; i < MWI_SOLVE_WIDTH; i++) {
        from[i] -= row[i] * times;
    }
}

bool mwi_factor_solve(mwi_job *job, const mwi_factor *factor, double *values) {
    const size_t width = MWI_SOLVE_WIDTH;
    const uint32_t *order = factor->order;
    for (size_t k = 0; k < factor->size; k++) {
        double *x = values + width * order[k];
        for (size_t e = factor->starts[k]; e < factor->starts[k + 1]; e++) {
            subtract(values + width * order[factor->rows[e]], x, factor->values[e]);
        }
        for (size_t i = 0; i < width; i++) {
            x[i] /= factor->pivots[k];
        }
    }
    for (size_t k = factor->size; k-- > 0;) {
        double *x = values + width * order[k];
        for (size_t e = factor->starts[k]; e < factor->starts[k + 1]; e++) {
            subtract(x, values + width * order[factor->rows[e]], factor->values[e]);
        }
    }
    return mwi_ok(job);
}
