/* Solving a sparse, symmetric, positive definite system for many right-hand sides. */
#ifndef MWI_RIG_SPARSE_H
#define MWI_RIG_SPARSE_H

#include "base/job.h"

enum {
    MWI_SOLVE_WIDTH = 8 /* right-hand sides that are solved together */
};

/* Row i has entries from starts[i] to starts[i + 1], in rising order of column. Both halves are
 * given, and the diagonal apart. */
typedef struct mwi_sparse {
    size_t size;
    size_t *starts;
    uint32_t *columns;
    double *values;
    double *diagonal;
} mwi_sparse;

typedef struct mwi_factor mwi_factor;

/* Orders the unknowns and factors the matrix as L D Lᵀ, with progress. The matrix may then be
 * freed. A pivot that rounding has left at or near 0 is raised, so that there is always an answer.
 */
mwi_factor *mwi_factor_create(mwi_job *job, const mwi_sparse *matrix);
void mwi_factor_free(const mw_context *ctx, mwi_factor *factor);

/* Replaces right-hand sides with solutions. `values` has MWI_SOLVE_WIDTH numbers for each unknown,
 * in the matrix's own order. It works on the calling thread, and many threads may call it at once.
 * Numbers below 1e-90 become 0 on the way, so the system should not be scaled far from 1. */
bool mwi_factor_solve(mwi_job *job, const mwi_factor *factor, double *values);

#endif
