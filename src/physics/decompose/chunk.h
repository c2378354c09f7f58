/* A chunk is what some planes cut out of the solid. Lengths are in the field's cells. */
#ifndef MWI_PHYSICS_DECOMPOSE_CHUNK_H
#define MWI_PHYSICS_DECOMPOSE_CHUNK_H

#include "physics/decompose/field.h"
#include "physics/shapes/polytope.h"

/* Points that are this near to a plane lie in it. */
#define MWI_CUT_WIDTH 0.02

enum {
    MWI_MOST_CUTS = 24,
    MWI_MOST_INNER_CORNERS = MWI_MOST_CUTS /* that one cut makes */
};

typedef struct mwi_cut {
    mwi_vec3 normal; /* unit, and away from the side that is kept */
    double offset;
} mwi_cut;

static inline double mwi_cut_height(mwi_cut cut, mwi_vec3 p) {
    return mwi_dot(cut.normal, p) - cut.offset;
}

/* The same, but 0 for a point that lies in the plane. */
static inline double mwi_cut_side(mwi_cut cut, mwi_vec3 p) {
    const double height = mwi_cut_height(cut, p);
    return fabs(height) > MWI_CUT_WIDTH ? height : 0;
}

static inline mwi_cut mwi_cut_flip(mwi_cut cut) {
    return (mwi_cut){mwi_negate(cut.normal), -cut.offset};
}

/* Where a segment with these heights at its ends meets the plane. */
static inline mwi_vec3 mwi_cut_crossing(mwi_vec3 a, mwi_vec3 b, double height_a, double height_b) {
    return mwi_add_scaled(a, mwi_sub(b, a), height_a / (height_a - height_b));
}

/* How badly a hull fits the solid. */
typedef struct mwi_concavity {
    double depth;     /* the greatest distance from a point of the hull to the solid */
    mwi_vec3 deepest; /* that point */
    double excess;    /* the part of its bulk that is outside the solid */
} mwi_concavity;

mwi_concavity mwi_measure_concavity(const mwi_field *field, const mwi_hull *hull);

/* Its volume with a thin skin, which gives a measure to sheets too. */
double mwi_hull_bulk(const mwi_hull *hull);

/* Its cut faces need no triangles, since their corners are all that the hull takes. Those that are
 * not on the surface stand in the soup as triangles of one point. */
typedef struct mwi_chunk {
    mwi_soup soup;
    mwi_cut cuts[MWI_MOST_CUTS];
    size_t cut_count;
    mwi_hull hull;
    mwi_concavity concavity;
    bool is_stalled; /* the cut that made it left it about as concave as before */
} mwi_chunk;

/* Finds the hull of a chunk's soup, and its concavity. */
bool mwi_chunk_measure(mwi_job *job, const mwi_field *field, mwi_chunk *chunk);

/* The corners within the solid where a new cut meets two of the chunk's. Returns how many. */
size_t mwi_chunk_inner_corners(const mwi_field *field, const mwi_chunk *chunk, mwi_cut cut,
                               mwi_vec3 corners[MWI_MOST_INNER_CORNERS]);

/* Makes the soup and the cuts of what lies behind the cut, and of what lies in front. Free their
 * soups even on failure. */
bool mwi_chunk_cut(mwi_job *job, const mwi_field *field, const mwi_chunk *chunk, mwi_cut cut,
                   mwi_chunk halves[2]);

/* False if no plane divides the chunk, or if the job fails. */
bool mwi_choose_cut(mwi_job *job, const mwi_field *field, const mwi_chunk *chunk, mwi_cut *cut);

/* The depth that a piece may have: `fine`, or `coarse` while there are more than `few` pieces, or
 * any while there are more than `most`. */
typedef struct mwi_piece_budget {
    double fine;
    double coarse;
    size_t few;
    size_t most;
} mwi_piece_budget;

/* Joins hulls as far as the budget allows, and leaves `count` of the chunks at the front. Their
 * soups have been freed. */
bool mwi_merge_chunks(mwi_job *job, const mwi_field *field, mwi_piece_budget budget,
                      mwi_chunk *chunks, size_t *count);

/* The hulls that are cut and merged are finer than those that are given out. */
#define MWI_CHUNK_HULL ((mwi_hull_limits){160, 0.1})

/* A rough hull of at least one point. A speck gets a small box. */
bool mwi_hull_of_vectors(mwi_job *job, const mwi_vec3 *points, size_t count, mwi_hull_limits limits,
                         mwi_hull *hull);

#endif
