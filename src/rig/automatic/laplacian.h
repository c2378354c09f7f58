/* The matrix L + M H of a diffusion, over the parts that have heat. */
#ifndef MWI_RIG_AUTOMATIC_LAPLACIAN_H
#define MWI_RIG_AUTOMATIC_LAPLACIAN_H

#include "rig/automatic/diffuse.h"
#include "rig/sparse.h"

/* The caller frees both arrays, even on failure. */
typedef struct mwi_unknowns {
    size_t count;
    uint32_t *points;
    double *pulls; /* M H */
} mwi_unknowns;

mwi_factor *mwi_laplacian_factor(mwi_job *job, const mwi_diffusion *diffusion,
                                 mwi_unknowns *unknowns);

#endif
