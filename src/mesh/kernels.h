/* The inner loops, on plain packed arrays, in two SIMD variants: portable and AVX2.
 *
 * The variants do the same operations in the same order and never fuse a multiply with an add, so
 * their results are equal bit for bit. */
#ifndef MWI_MESH_KERNELS_H
#define MWI_MESH_KERNELS_H

#include "base/context.h"

#include <meshwright/array.h>

enum {
    MWI_TYPE_COUNT = MW_F64 + 1
};

/* A vertex whose weights sum to this or less is not skinned. */
#define MWI_NO_WEIGHT 1e-9

/* Of the first four components, as stored: normalised integers are not scaled. */
typedef struct mwi_range {
    double low[4];
    double high[4];
    bool finite;
} mwi_range;

/* The three rows of an affine matrix. */
typedef struct mwi_joint_matrix {
    double rows[3][4];
} mwi_joint_matrix;

/* Memory that the next run will need: the same number of bytes for each vertex. */
typedef struct mwi_upcoming {
    const char *start;
    size_t stride;
} mwi_upcoming;

enum {
    MWI_UPCOMING_COUNT = 6
};

/* A run of vertices that is being skinned. */
typedef struct mwi_skin_block {
    size_t count;
    mwi_joint_matrix *blended; /* Σ w J for each vertex */
    double *totals;            /* Σ w */
    double origin[3];          /* which was taken off each J's translation */
    mwi_upcoming upcoming[MWI_UPCOMING_COUNT];
} mwi_skin_block;

/* Prefetches the next run's data a little at a time, so that the cache misses overlap the
 * arithmetic. Call it for every second vertex. */
static inline void mwi_fetch_ahead(const mwi_skin_block *block, size_t vertex) {
    for (size_t i = 0; i < MWI_UPCOMING_COUNT; i++) {
        __builtin_prefetch(block->upcoming[i].start + vertex * block->upcoming[i].stride, 0, 2);
    }
}

typedef struct mwi_kernels {
    /* Widens `range` over `count` numbers that come in elements of 1 to 4 `components`. */
    void (*measure[MWI_TYPE_COUNT])(const void *in, size_t count, size_t components,
                                    mwi_range *range);
    void (*widen[MWI_TYPE_COUNT])(const void *in, size_t count, double *out);

    /* values = max(values ÷ divisor, -1) */
    void (*normalize)(double *values, size_t count, double divisor);

    /* out += weight × in */
    void (*add_floats)(const float *in, size_t count, double weight, double *out);
    void (*add_doubles)(const double *in, size_t count, double weight, double *out);

    /* Starts the block from, or adds to it, four joints and weights for each vertex. */
    void (*blend)(const mwi_skin_block *block, const mwi_joint_matrix *matrices,
                  const uint32_t *joints, const double *weights, bool first_set);

    /* In place. `normals` may be NULL. */
    void (*skin)(const mwi_skin_block *block, double *positions, double *normals);
} mwi_kernels;

extern const mwi_kernels mwi_portable_kernels;
extern const mwi_kernels mwi_avx2_kernels;

static inline const mwi_kernels *mwi_kernels_for(const mw_context *ctx) {
#if MWI_HAS_AVX2
    return ctx->use_avx2 ? &mwi_avx2_kernels : &mwi_portable_kernels;
#else
    (void)ctx;
    return &mwi_portable_kernels;
#endif
}

#endif
