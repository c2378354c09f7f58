/* The inside of weights. They are kept by vertex, since a dab works on all bones of a few vertices.
 */
#ifndef MWI_RIG_WEIGHTS_H
#define MWI_RIG_WEIGHTS_H

#include "mesh/influences.h"

#include <meshwright/weights.h>

typedef MWI_LIST(mwi_influence) mwi_influence_list;

/* One vertex's influences, in order of bone, and all above 0. */
typedef struct mwi_row {
    const mwi_influence *items;
    size_t count;
} mwi_row;

/* Where a row lies in the pool. Its room never shrinks, so what it once held always fits again. */
typedef struct mwi_row_place {
    size_t start;
    uint32_t count;
    uint32_t room;
} mwi_row_place;

struct mw_weights {
    mw_context *ctx;
    size_t vertex_count;
    mwi_row_place *places;
    mwi_influence_list pool;
};

mw_weights *mwi_weights_create(mwi_job *job, size_t vertex_count);

/* Ends a job that made weights, which are freed if the job failed. */
mw_weights *mwi_weights_finish(mwi_job *job, mw_weights *weights, mw_error *err);

/* Fails the job unless they have as many vertices as the mesh. */
bool mwi_weights_check_mesh(mwi_job *job, const mw_weights *weights, const mw_mesh *mesh);

/* It lasts until the next call of mwi_weights_reserve. */
static inline mwi_row mwi_weights_row(const mw_weights *weights, size_t vertex) {
    const mwi_row_place place = weights->places[vertex];
    return (mwi_row){weights->pool.items + place.start, place.count};
}

/* Makes room for `count` influences and changes no weight. An edit reserves all that it needs
 * before it stores anything, so that it cannot fail half way. */
bool mwi_weights_reserve(mwi_job *job, mw_weights *weights, size_t vertex, size_t count);
void mwi_weights_store(mw_weights *weights, size_t vertex, mwi_row row);

/* Fails the job unless the value is from 0 to 1. */
bool mwi_check_share(mwi_job *job, double value, const char *what);

double mwi_row_weight(mwi_row row, mw_index bone);
bool mwi_rows_equal(mwi_row a, mwi_row b);

/* Gives a bone another weight, or none with 0, and returns the row's new length. */
size_t mwi_row_set(mwi_influence *items, size_t count, mw_index bone, double weight);

/* Makes a row of a list in any order: its `most` strongest, summing to 1. Returns the length. */
size_t mwi_row_rescale(mwi_influence *items, size_t count, size_t most);

#endif
