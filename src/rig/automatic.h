/* Automatic skin weights, and the inference of bone tails, from the shape of a surface. */
#ifndef MWI_RIG_AUTOMATIC_H
#define MWI_RIG_AUTOMATIC_H

#include "mesh/influences.h"
#include "mesh/surface.h"
#include "rig/skeleton.h"

#include <meshwright/weights.h>

/* `slots` influences for each vertex, strongest first. Those that are not used have a weight of 0.
 * The caller frees `entries`, even on failure. */
typedef struct mwi_weight_table {
    mwi_influence *entries;
    size_t slots;
    size_t vertex_count;
} mwi_weight_table;

static inline mwi_influence *mwi_table_row(const mwi_weight_table *table, size_t row) {
    return table->entries + row * table->slots;
}

/* The defaults with the caller's options over them. Fails the job on a bad value. */
mw_weight_opts mwi_weight_opts_read(mwi_job *job, const mw_weight_opts *given);

/* Of a surface these read only the positions, the corners and their counts. So its positions may be
 * changed first, to bring all into one frame; triangles must then still face outwards. */

/* Gives tails and rolls to bones that have names, parents and heads. `frames` are their joints'.
 * Every bone comes out with some length. */
bool mwi_infer_tails(mwi_job *job, const mwi_surface *surface, const mwi_matrix *frames,
                     mw_bone *bones, size_t count);

/* By heat or envelope. These add to the counts in `result`. */
bool mwi_compute_weights(mwi_job *job, const mwi_surface *surface, const mw_skeleton *skeleton,
                         const mw_weight_opts *opts, mwi_weight_table *out,
                         mw_weight_result *result);

/* A surface in the same frame, with weights for the same skeleton. */
typedef struct mwi_skinned_surface {
    const mwi_surface *surface;
    const mwi_weight_table *weights;
} mwi_skinned_surface;

bool mwi_transfer_weights(mwi_job *job, const mwi_surface *surface, const mw_skeleton *skeleton,
                          mwi_skinned_surface reference, const mw_weight_opts *opts,
                          mwi_weight_table *out, mw_weight_result *result);

#endif
