/* Judging whether two pieces lie apart, from the pairs of their faces that overlap. */
#ifndef MWI_OPTIMIZE_GEOMETRY_LAYERS_H
#define MWI_OPTIMIZE_GEOMETRY_LAYERS_H

#include "base/map.h"
#include "base/memory.h"
#include "math/vec3.h"
#include "mesh/surface.h"
#include "optimize/geometry/grid_groups.h"

typedef struct mwi_face {
    mwi_vec3 corners[3];
    mwi_vec3 normal; /* unit */
    double area;
} mwi_face;

/* Fills in the normal and the area from the corners. False if it has no area. */
bool mwi_face_measure(mwi_face *face);

/* How far a face is from the plane of `base`, where it lies over it. */
typedef struct mwi_overlap {
    double nearest; /* below 0 if it passes through */
    double farthest;
    double share; /* of the smaller face's area */
    bool in_front;
    bool same_way; /* their normals agree */
} mwi_overlap;

/* False unless the faces are about parallel, facing either way, and overlap. */
bool mwi_faces_overlap(const mwi_face *base, const mwi_face *other, mwi_overlap *overlap);

/* Of a gap, for each of its surfaces. Half is left between layers, which are seen one over the
 * other. Faces that look opposite ways, as in a thin wall, need only stay apart. */
#define MWI_LAYER_SHARE 0.25
#define MWI_WALL_SHARE 0.45

typedef struct mwi_placed_piece {
    mw_index placement;
    uint32_t piece;
} mwi_placed_piece;

/* What lies between two pieces, or within one. Pieces that cut through each other come arbitrarily
 * close beside the cut, and so do the folds of a scan, so there only parallel faces count, and
 * not the few that are parallel by chance. */
typedef struct mwi_gap {
    mwi_placed_piece sides[2];
    double parallel_limit; /* in metres, by the parallel faces */
    double any_limit;      /* and by all */
    size_t parallel;       /* pairs of faces */
    size_t meeting;
    size_t on_top[2]; /* parallel pairs that face one way, by the side that is in front */
} mwi_gap;

typedef MWI_LIST(mwi_gap) mwi_gaps;

/* Of one pair of faces. Those within `noise` of each other meet. */
mwi_gap mwi_gap_between(mwi_placed_piece base, mwi_placed_piece other, const mwi_overlap *overlap,
                        double noise);

/* Appends it, or merges it with a recent one between the same pieces. */
void mwi_gaps_add(mwi_job *job, mwi_gaps *found, const mwi_gap *added);

/* Merges more into a list that has one for each pair of pieces. `numbers` is that list's index. */
void mwi_gaps_gather(mwi_job *job, mwi_gaps *pairs, mwi_map *numbers, const mwi_gaps *more);

/* How far each side may move, in metres. HUGE_VAL if they do not lie apart. */
double mwi_gap_limit(const mwi_gap *pair);

/* A group's connected pieces, and the limits that they and their neighbours set on rounding. */

/* A piece is a connected component, with coincident vertices welded. A point cloud is one piece. */
typedef struct mwi_connected_piece {
    uint32_t extremes[6]; /* its lowest and its highest vertex on each axis */
    uint32_t triangles;   /* with three different corners */
    double limit;         /* in metres; HUGE_VAL for a negligible piece */
} mwi_connected_piece;

typedef struct mwi_connected_pieces {
    MWI_LIST(mw_mesh *) meshes; /* the group's, with outlines in place of point clouds */
    mwi_surface surface;        /* of those */
    uint32_t *piece_of;         /* for each vertex */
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
