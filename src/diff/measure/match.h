/* Pairing the vertices of a mesh with those of its rounded, welded and reordered copy. */
#ifndef MWI_DIFF_MEASURE_MATCH_H
#define MWI_DIFF_MEASURE_MATCH_H

#include "diff/measure/search.h"
#include "mesh/mesh.h"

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

#endif
