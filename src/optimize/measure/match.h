/* Pairing the vertices of a mesh with those of its rounded, welded and reordered copy. */
#ifndef MWI_MEASURE_MATCH_H
#define MWI_MEASURE_MATCH_H

#include "mesh/mesh.h"
#include "optimize/measure/search.h"

/* Indices into the arrays that have an element for the source and one for the decoded scene. */
enum {
    MWI_SOURCE,
    MWI_DECODED,
    MWI_SIDES
};

typedef struct mwi_match {
    const mw_mesh *meshes[MWI_SIDES];
    mwi_points points[MWI_SIDES]; /* both in the source's frame */
    double tolerance;             /* in that frame */

    /* Each vertex that is drawn is in one pair or more. */
    uint32_t *pairs[MWI_SIDES];
    size_t pair_count;
    bool unmatched; /* one mesh draws something, and the other nothing */
} mwi_match;

/* Fills in the pairs from what comes before them. */
bool mwi_match_pair(mwi_job *job, mwi_match *match);
void mwi_match_free(const mw_context *ctx, mwi_match *match);

/* From the source's vertex of a pair to the decoded one. */
static inline mwi_vec3 mwi_match_offset(const mwi_match *match, size_t pair) {
    return mwi_sub(
        mwi_vec3_at(match->points[MWI_DECODED].positions, match->pairs[MWI_DECODED][pair]),
        mwi_vec3_at(match->points[MWI_SOURCE].positions, match->pairs[MWI_SOURCE][pair]));
}

static inline const float *mwi_match_features(const mwi_match *match, size_t side, size_t pair) {
    const mwi_points *points = &match->points[side];
    return points->features + points->feature_count * match->pairs[side][pair];
}

/* Flags the vertices of the primitives that are not degenerate. With `positions`, a triangle or a
 * line is degenerate if two corners are within `step` along every axis; without, if they are one
 * vertex. The caller frees the flags. */
bool *mwi_find_drawn(mwi_job *job, const mw_mesh *mesh, const double *positions, double step);

#endif
