/* Orders of elimination that keep a factor sparse. */
#ifndef MWI_RIG_SPARSE_ORDER_H
#define MWI_RIG_SPARSE_ORDER_H

#include "rig/sparse.h"

typedef enum mwi_order_method {
    MWI_ORDER_BEST,      /* minimum degree, where the build has libamd */
    MWI_ORDER_DISSECTION /* nested dissection alone */
} mwi_order_method;

/* Two permutations, each the inverse of the other. */
typedef struct mwi_order {
    const mwi_sparse *matrix;
    uint32_t *unknowns; /* in the order of elimination */
    uint32_t *places;
} mwi_order;

/* Places whose unknowns are joined only to each other and to unknowns whose places are final. So
 * parts can be ordered at the same time. */
typedef struct mwi_part {
    uint32_t begin, end;
} mwi_part;

static inline bool mwi_part_holds(mwi_part part, uint32_t place) {
    return place - part.begin < part.end - part.begin;
}

/* Fills both arrays. */
bool mwi_order_unknowns(mwi_job *job, const mwi_order *order, mwi_order_method method);

/* Puts the unknowns of `sorted`, which has the part's size, in the part's places. */
void mwi_order_assign(const mwi_order *order, mwi_part part, const uint32_t *sorted);

/* Reorders a part as two halves and then the unknowns that separate them. False if it has no
 * separator. Both scratch arrays have the matrix's size, and other parts may share them. */
bool mwi_bisect(const mwi_order *order, mwi_part part, uint32_t *queue, uint32_t *levels,
                mwi_part halves[2]);

/* mwi_factor_create, with a choice. */
mwi_factor *mwi_factor_create_by(mwi_job *job, const mwi_sparse *matrix, mwi_order_method method);

#endif
