/* Filling weight tables. Here their rows are a body's points. */
#ifndef MWI_RIG_AUTOMATIC_TABLE_H
#define MWI_RIG_AUTOMATIC_TABLE_H

#include "rig/automatic/body.h"

/* With no weight anywhere. */
bool mwi_table_create(mwi_job *job, size_t rows, size_t slots, mwi_weight_table *table);

static inline mwi_influence *mwi_table_row(const mwi_weight_table *table, size_t row) {
    return table->entries + row * table->slots;
}

/* Takes in a bone that the row does not have, if it is among the strongest. The outcome does not
 * depend on the order of the offers. */
void mwi_table_offer(const mwi_weight_table *table, size_t row, mwi_influence offered);

/* Adds to a bone's weight. */
void mwi_table_add(const mwi_weight_table *table, size_t row, mwi_influence added);

/* Makes a row sum to 1, unless it is empty. */
void mwi_table_rescale(const mwi_weight_table *table, size_t row);

/* Gives each vertex its point's strongest weights, without the faint ones, rescaled. */
bool mwi_table_finish(mwi_job *job, const mwi_body *body, const mwi_weight_table *points,
                      size_t most, mwi_weight_table *vertices);

#endif
