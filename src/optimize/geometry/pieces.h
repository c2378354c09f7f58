/* A group's connected pieces, and the limits that they and their neighbours set on rounding. */
#ifndef MWI_OPTIMIZE_GEOMETRY_PIECES_H
#define MWI_OPTIMIZE_GEOMETRY_PIECES_H

#include "mesh/surface.h"
#include "optimize/geometry/grid_groups.h"

/* A piece is a connected component, with coincident vertices welded. A point cloud is one piece. */
typedef struct mwi_connected_piece {
    uint32_t extremes[6]; /* its lowest and its highest vertex on each axis */
    uint32_t triangles;   /* with three different corners */
    double limit;         /* in metres; HUGE_VAL for a negligible piece */
} mwi_connected_piece;

typedef struct mwi_connected_pieces {
    mwi_surface surface;
    uint32_t *piece_of; /* for each vertex */
    mwi_connected_piece *items;
    size_t count;
    mwi_limit limit;   /* that keeps each piece's outline */
    mwi_limit gap;     /* that keeps it apart from itself and its neighbours */
    double moving_gap; /* in metres: the same, for neighbours that clips move otherwise */

    bool animated; /* some clip moves or morphs it */
    bool skinned;
    mw_index mover;  /* the lowest node with keys that moves all its placements, or MW_NONE */
    bool has_movers; /* more than one, counting none as one */
} mwi_connected_pieces;

/* Fills in the pieces and `limit`. `tolerance` is the scene's. Free the pieces even on failure. */
bool mwi_connected_pieces_find(mwi_job *job, const mwi_grid_group *group, double tolerance,
                               mwi_connected_pieces *pieces);
void mwi_connected_pieces_free(const mw_context *ctx, mwi_connected_pieces *pieces);

/* Fills in the gaps of `pieces`, which has an element for each group. */
bool mwi_find_gaps(mwi_job *job, const mwi_grid_groups *all, mwi_connected_pieces *pieces,
                   double tolerance);

#endif
