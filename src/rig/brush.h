/* The inside of a brush. It numbers the vertices of all its meshes in one run. */
#ifndef MWI_RIG_BRUSH_H
#define MWI_RIG_BRUSH_H

#include "base/job.h"
#include "math/vec3.h"
#include "mesh/surface.h"
#include "rig/weights.h"

#include <meshwright/brush.h>

/* Finding the vertices inside a ball, at a cost that follows their number. */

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

/* One of the meshes. */
typedef struct mwi_paint_target {
    mw_weights *weights;
    uint32_t first_vertex;
    mwi_ball_index index;
    mw_index *changed; /* with room for all of its vertices */
    size_t changed_count;
} mwi_paint_target;

/* Rows for some vertices, to be stored in place of those that they have. */
typedef struct mwi_patch_entry {
    uint32_t vertex;
    uint32_t count;
    size_t start;
} mwi_patch_entry;

typedef struct mwi_row_patch {
    MWI_LIST(mwi_patch_entry) entries;
    mwi_influence_list influences;
} mwi_row_patch;

/* A stroke is the patch that undoes it or, once it is undone, the one that redoes it. */
typedef struct mwi_history {
    MWI_LIST(mwi_row_patch) strokes;
    size_t done_count;
    mwi_row_patch open; /* the stroke that has not ended */
    uint32_t *entry_of; /* for each vertex; it counts only if that entry of `open` names it back */
    size_t bytes;       /* of `strokes` */
    size_t most_bytes;
} mwi_history;

/* A point that a dab paints. One with a falloff of 0 is only read, as a neighbour. */
typedef struct mwi_visit {
    uint32_t point;
    double falloff;
    double weight; /* the bone's, before the dab; below 0 until it is needed */
} mwi_visit;

struct mw_brush {
    mw_context *ctx;
    mwi_paint_target *targets;
    size_t target_count;
    mw_index *parents;
    size_t bone_count;

    size_t vertex_count;
    uint32_t *target_of; /* for each vertex */
    uint32_t *point_of;  /* likewise */
    mwi_fans members;    /* the vertices of each point */
    mwi_fans neighbours; /* the points that share an edge with it, each once */

    /* Scratch for a dab. `visit_of` and `visits` form a sparse set, so neither needs clearing. */
    MWI_LIST(mwi_visit) visits;
    uint32_t *visit_of;
    mwi_row_patch painted;

    mwi_history history;
};

static inline mwi_paint_target *mwi_brush_target(const mw_brush *brush, uint32_t vertex) {
    return &brush->targets[brush->target_of[vertex]];
}

static inline mwi_row mwi_brush_row(const mw_brush *brush, uint32_t vertex) {
    const mwi_paint_target *target = mwi_brush_target(brush, vertex);
    return mwi_weights_row(target->weights, vertex - target->first_vertex);
}

/* Stores a patch, which names no vertex twice, as part of the open stroke. All or nothing. */
bool mwi_brush_commit(mwi_job *job, mw_brush *brush, const mwi_row_patch *patch);

void mwi_row_patch_free(const mw_context *ctx, mwi_row_patch *patch);
void mwi_history_free(const mw_context *ctx, mwi_history *history);

#endif
