/* Orders of elimination that keep a factor sparse. Each fills `order` with every unknown once. */
#ifndef MWI_RIG_SPARSE_ORDER_H
#define MWI_RIG_SPARSE_ORDER_H

#include "rig/sparse.h"

bool mwi_order_unknowns(mwi_job *job, const mwi_sparse *matrix, uint32_t *order);

#endif
