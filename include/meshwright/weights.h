/* Skin weights in double, as a sparse layer for each bone. docs/rigging.md has the methods. */
#ifndef MESHWRIGHT_WEIGHTS_H
#define MESHWRIGHT_WEIGHTS_H

#include "skeleton.h"

/* A value from 0 to 1 for each vertex of one mesh and each bone. Bones are known by number alone:
 * their place in a skeleton, or in a skin's joints. One that was never set has an empty layer. */
typedef struct mw_weights mw_weights;

/* Fixed. */
typedef struct mw_influence {
    mw_index bone;
    double weight;
} mw_influence;

/* With every layer empty. */
MW_API mw_weights *mw_weights_create(mw_context *ctx, size_t vertex_count, mw_error *err);
MW_API void mw_weights_free(mw_weights *weights);

/* From all sets of joints and weights, as shares of each vertex's sum. A bone that a vertex names
 * twice adds up. A mesh with no sets gives empty layers. */
MW_API mw_weights *mw_weights_from_mesh(const mw_mesh *mesh, mw_error *err);

/* Replaces the joints and weights of a mesh that is not shared, with as many sets as it takes. Each
 * vertex's come strongest first and are rescaled to 1; one that has none gets zeros. */
MW_API mw_status mw_mesh_set_weights(mw_mesh *mesh, const mw_weights *weights, mw_error *err);

/* The same for one part of a skinned node's geometry, whose bones are the skin's joints. Every node
 * that shows this geometry changes with it. Poses of the scene must be made again. */
MW_API mw_status mw_scene_set_weights(mw_scene *scene, mw_index node, size_t part,
                                      const mw_weights *weights, mw_error *err);

MW_API size_t mw_weights_vertex_count(const mw_weights *weights);

/* Writes the vertices on which the bone has weight, in rising order, and their values. Returns how
 * many there are. Either list may be NULL. */
MW_API size_t mw_weights_read_layer(const mw_weights *weights, mw_index bone, mw_index *vertices,
                                    double *values);

/* Writes the bone's value for every vertex, as a heat map needs. */
MW_API void mw_weights_read_dense(const mw_weights *weights, mw_index bone, double *values);

/* Writes a vertex's influences, strongest first, up to `room` of them. Returns how many it has,
 * which may be more; a vertex that is out of range has none. */
MW_API size_t mw_weights_read_vertex(const mw_weights *weights, size_t vertex, mw_influence *out,
                                     size_t room);

/* Replaces a bone's layer, and leaves the others alone. The vertices may come in any order, each
 * once; NULL stands for 0 to `count` - 1. */
MW_API mw_status mw_weights_set_layer(mw_weights *weights, mw_index bone, const mw_index *vertices,
                                      const double *values, size_t count, mw_error *err);

/* Keeps each vertex's `count` strongest, and rescales them to 1. The lower bone wins a tie. */
MW_API mw_status mw_weights_limit(mw_weights *weights, size_t count, mw_error *err);

/* Drops the weights under `threshold`, but never a vertex's strongest, and rescales to 1. */
MW_API mw_status mw_weights_prune(mw_weights *weights, double threshold, mw_error *err);

typedef enum mw_weight_method {
    MW_WEIGHTS_HEAT, /* the plain heat equation */
    MW_WEIGHTS_ENVELOPE,
    MW_WEIGHTS_TRANSFER,  /* from a skinned model, so only for mw_scene_rig */
    MW_WEIGHTS_SHARP_HEAT /* with blends half as wide, as artists paint them */
} mw_weight_method;

/* How strongly heat flows along an edge. */
typedef enum mw_edge_weights {
    MW_EDGES_COTANGENT,
    MW_EDGES_INVERSE_SQUARE /* of its length */
} mw_edge_weights;

typedef struct mw_weight_opts {
    size_t size;
    mw_weight_method method;      /* default MW_WEIGHTS_SHARP_HEAT */
    mw_edge_weights edge_weights; /* default MW_EDGES_COTANGENT */
    size_t max_influences;        /* from 1; default 4 */

    /* Bones whose names match one of these patterns, with *, ? and [a-z], get no weight. */
    const char *const *skip_bones;
    size_t skip_bone_count;

    /* Multiplies the heat of bones. Above 1, the blend across a joint is narrower. Default 1. */
    double sharpness;
} mw_weight_opts;

MW_API void mw_weight_opts_init(mw_weight_opts *opts, size_t size);

/* Fixed. What computing weights came upon. Each repair is a warning too. */
typedef struct mw_weight_result {
    uint64_t points;          /* the vertices, once welded */
    uint64_t parts;           /* connected pieces of surface */
    uint64_t borrowing_parts; /* that saw no bone or matched nothing, and took their neighbour's */
    uint64_t matched_points;  /* by transfer; the rest were smoothed */
    uint64_t outside_bones;   /* that got no weight, as they lie outside or only steer */
    uint64_t skipped_bones;   /* by name */
} mw_weight_result;

/* Weights for a mesh that is in the skeleton's frame. Every vertex gets some, and they sum to 1.
 * `result` may be NULL. Free them with mw_weights_free. */
MW_API mw_weights *mw_weights_compute(const mw_mesh *mesh, const mw_skeleton *skeleton,
                                      const mw_weight_opts *opts, mw_weight_result *result,
                                      mw_error *err);

#endif
