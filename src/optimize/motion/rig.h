/* What each node carries, and how much of the bound is left for it.
 *
 * A vertex is carried by its node, or by its joints. An error of a node's matrix is affine in the
 * point, so it is largest at a corner of a box round what the node carries; and a skinned vertex is
 * a blend, so it strays no farther than it would with its worst joint alone. */
#ifndef MWI_OPTIMIZE_MOTION_RIG_H
#define MWI_OPTIMIZE_MOTION_RIG_H

#include "optimize/steps.h"
#include "scene/pose.h"

/* The steps that take from the bound before the keys of transforms do, in order. */
typedef enum mwi_expense {
    MWI_SPENT_ON_CACHES,
    MWI_SPENT_ON_SKINS,
    MWI_SPENT_ON_WEIGHT_KEYS,
    MWI_EXPENSE_COUNT
} mwi_expense;

typedef struct mwi_rig_node {
    mw_index place, end; /* its subtree, as a range of the rig's `order` */
    bool moves;          /* some clip drives its transform, or one above it */
    double stretch;      /* the most that its world matrix lengthens anything, in any clip */
    mw_bounds box;       /* round what it carries, in its own frame */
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

/* For the geometry that a node shows: the least that is left for any of its vertices, */
double mwi_rig_shown_allowance(const mwi_rig *rig, mw_index node);

/* the most metres that one of its units ever becomes, */
double mwi_rig_shown_stretch(const mwi_rig *rig, mw_index node);

/* and a record that a step moved its vertices so far. */
void mwi_rig_spend(mwi_rig *rig, mw_index node, mwi_expense expense, double metres);

/* The farthest from the origin that the matrix takes a point of the box. */
double mwi_box_reach(const mw_bounds *box, const mwi_matrix *matrix);

/* NULL stands for zeros. */
const double *mwi_node_stored_weights(const mw_scene *scene, const mw_node *node);

mwi_matrix mwi_matrix_difference(const mwi_matrix *a, const mwi_matrix *b);

/* The most that a curve reaches: a translation's length, a scale's largest factor, or for weights
 * the sum of each times its `reach`. */
double mwi_curve_peak(mwi_job *job, const mw_curve *curve, mw_property property,
                      const double *reach);

/* The steps, in order. */
bool mwi_reduce_caches(mwi_job *job, mwi_rig *rig);
bool mwi_reduce_skins(mwi_job *job, mwi_rig *rig, mw_optimize_report *report);
bool mwi_reduce_clips(mwi_job *job, const mwi_rig *rig);

#endif
