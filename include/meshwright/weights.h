/* Skin weights in double, as a sparse layer for each bone. docs/rigging.md has the methods. */
#ifndef MESHWRIGHT_WEIGHTS_H
#define MESHWRIGHT_WEIGHTS_H

#include "skeleton.h"

typedef struct mw_weights mw_weights;

typedef enum mw_weight_method {
    MW_WEIGHTS_HEAT,
    MW_WEIGHTS_ENVELOPE,
    MW_WEIGHTS_TRANSFER /* from a skinned model, so only for mw_scene_rig */
} mw_weight_method;

/* How strongly heat flows along an edge. */
typedef enum mw_edge_weights {
    MW_EDGES_COTANGENT,
    MW_EDGES_INVERSE_SQUARE /* of its length */
} mw_edge_weights;

typedef struct mw_weight_opts {
    size_t size;
    mw_weight_method method;      /* default MW_WEIGHTS_HEAT */
    mw_edge_weights edge_weights; /* default MW_EDGES_COTANGENT */
    size_t max_influences;        /* from 1; default 4 */

    /* Bones whose names match one of these patterns, with *, ? and [a-z], get no weight. */
    const char *const *skip_bones;
    size_t skip_bone_count;
} mw_weight_opts;

MW_API void mw_weight_opts_init(mw_weight_opts *opts, size_t size);

/* Fixed. What computing weights came upon. Each repair is a warning too. */
typedef struct mw_weight_result {
    uint64_t points;          /* the vertices, once welded */
    uint64_t parts;           /* connected pieces of surface */
    uint64_t borrowing_parts; /* that saw no bone or matched nothing, and took their neighbour's */
    uint64_t matched_points;  /* by transfer; the rest were smoothed */
    uint64_t outside_bones;   /* that got no weight, since they lie outside the body */
    uint64_t skipped_bones;   /* by name */
} mw_weight_result;

/* Weights for a mesh that is in the skeleton's frame. Every vertex gets some, and they sum to 1.
 * `result` may be NULL. Free them with mw_weights_free. */
MW_API mw_weights *mw_weights_compute(const mw_mesh *mesh, const mw_skeleton *skeleton,
                                      const mw_weight_opts *opts, mw_weight_result *result,
                                      mw_error *err);
MW_API void mw_weights_free(mw_weights *weights);

#endif
