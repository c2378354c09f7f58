/* The geometry that each node moves (carries), and how much of the motion error bound is left for
 * it.
 *
 * A vertex is carried by its node, or by its joints. An error of a node's matrix is affine in the
 * point, so it is largest at a corner of the bounding box of what the node carries; and a skinned
 * vertex is a blend, so its error is no larger than with its worst joint alone. */
#ifndef MWI_OPTIMIZE_MOTION_RIG_H
#define MWI_OPTIMIZE_MOTION_RIG_H

#include "base/map.h"
#include "base/memory.h"
#include "math/displacement.h"
#include "mesh/array.h"
#include "optimize/steps.h"
#include "scene/pose.h"

/* It starts as all zeros. */
typedef struct mwi_array_pool {
    MWI_LIST(mw_array *) arrays;
    mwi_map by_hash;
} mwi_array_pool;

void mwi_array_pool_free(const mw_context *ctx, mwi_array_pool *pool);

/* Of its contents and its `use`. */
uint64_t mwi_array_hash(const mw_array *array, unsigned use);

/* Replaces `*array` with an equal one that was given before with that hash, if there was one. */
bool mwi_array_pool_share(mwi_job *job, mwi_array_pool *pool, uint64_t hash, mw_array **array);

/* The steps that take from the bound before the keys of transforms do, in order. */
typedef enum mwi_expense {
    MWI_SPENT_ON_CACHES,
    MWI_SPENT_ON_SKINS,
    MWI_SPENT_ON_WEIGHT_KEYS,
    MWI_EXPENSE_COUNT
} mwi_expense;

typedef struct mwi_rig_node {
    mw_index preorder, end; /* its subtree, as a range of the rig's `order` */
    bool moves;             /* some clip drives its transform, or one above it */
    double stretch;         /* the most that its world matrix lengthens anything, in any clip */
    mw_bounds box;          /* of what it carries, in its own frame */
    double spent[MWI_EXPENSE_COUNT]; /* metres, for the vertices that it carries */

    /* For the geometry that it shows. */
    bool morphs;             /* some clip drives its weights */
    double morph_radius;     /* the farthest that its weights move a vertex, in the mesh's units */
    double weight_tolerance; /* for the keys of its weights, in those units too */
} mwi_rig_node;

typedef struct mwi_rig {
    mw_scene *scene;
    const mwi_motion_goal *goal;
    mwi_arena *arena;
    mw_pose *stored; /* only for its world matrices */
    mwi_indices order;
    mwi_rig_node *nodes;
    size_t key_count;      /* of all channels that drive nodes */
    double **target_reach; /* for each geometry and target: its longest displacement */
} mwi_rig;

/* Fills in the tree, `moves`, `stretch` and `morphs`. Free the rig either way. */
bool mwi_rig_create(mwi_job *job, mw_scene *scene, const mwi_motion_goal *goal, mwi_rig *rig);
void mwi_rig_free(mwi_rig *rig);

/* Fills in `target_reach` and `morph_radius`. */
bool mwi_rig_measure_morphs(mwi_job *job, mwi_rig *rig);

/* Fills in the boxes. */
bool mwi_rig_find_boxes(mwi_job *job, mwi_rig *rig);

/* Fills in `weight_tolerance`, and spends it. */
void mwi_rig_budget_weight_keys(mwi_rig *rig);

/* The bound, in metres, for the geometry that a node shows. */
double mwi_rig_shown_bound(const mwi_rig *rig, mw_index node);

/* Whether some clip moves a node that carries it. */
bool mwi_rig_shown_moves(const mwi_rig *rig, mw_index node);

/* What is left of the bound, in metres, for the vertices that a node carries. */
double mwi_rig_allowance(const mwi_rig *rig, mw_index node);

/* The least that is left of the bound for any vertex of the geometry that a node shows. */
double mwi_rig_shown_allowance(const mwi_rig *rig, mw_index node);

/* The largest world scale of that geometry, in metres for one of its units. */
double mwi_rig_shown_stretch(const mwi_rig *rig, mw_index node);

/* Records that a step moved that geometry's vertices by so many metres. */
void mwi_rig_spend(mwi_rig *rig, mw_index node, mwi_expense expense, double metres);

/* NULL stands for zeros. */
const double *mwi_node_stored_weights(const mw_scene *scene, const mw_node *node);

/* The most that a curve reaches: a translation's length, a scale's largest factor, or for weights
 * the sum of each times its `reach`. */
double mwi_curve_peak(mwi_job *job, const mw_curve *curve, mw_property property,
                      const double *reach);

/* The steps, in order. */
bool mwi_reduce_caches(mwi_job *job, mwi_rig *rig);
bool mwi_reduce_skins(mwi_job *job, mwi_rig *rig, mw_optimize_report *report);
bool mwi_reduce_clips(mwi_job *job, const mwi_rig *rig);

#endif
