/* Finding the vertices inside a ball, at a cost that follows their number. */
#ifndef MWI_RIG_BRUSH_INDEX_H
#define MWI_RIG_BRUSH_INDEX_H

#include "base/job.h"
#include "math/vec3.h"

/* A complete binary tree of boxes over the vertices in Morton order. Unlike a grid, it has no cell
 * size that would suit only some radii. */
typedef struct mwi_ball_index {
    size_t count;
    size_t leaf_count;   /* a power of two */
    mw_bounds *boxes;    /* the root is 1, and the children of n are 2n and 2n + 1 */
    uint32_t *vertices;  /* in the order of the leaves */
    mwi_vec3 *positions; /* likewise */
} mwi_ball_index;

/* Copies the positions, which are finite. Free it even on failure. */
bool mwi_ball_index_create(mwi_job *job, const double *positions, size_t count,
                           mwi_ball_index *index);
void mwi_ball_index_free(const mw_context *ctx, mwi_ball_index *index);

/* `reach` is d² ÷ r², and below 1. Returning false ends the search, which then returns false. */
typedef bool mwi_ball_visitor(void *data, uint32_t vertex, double reach);
bool mwi_ball_index_search(const mwi_ball_index *index, mwi_vec3 center, double radius,
                           mwi_ball_visitor *visit, void *data);

#endif
