/* The factor is kept as panels, also called supernodes: runs of columns of L that have entries in
 * the same rows, and so can be worked on as dense blocks.
 *
 *   order.c     chooses the order of elimination
 *   symbolic.c  finds the elimination tree, the panels, their rows and their updates
 *   panel.c     works out a panel's numbers
 *   factor.c    runs these, and shares the panels among threads
 *   solve.c     substitutes forward and back */
#ifndef MWI_RIG_SPARSE_FACTOR_H
#define MWI_RIG_SPARSE_FACTOR_H

#include "base/memory.h"
#include "rig/sparse.h"

/* Orders of elimination that keep a factor sparse. */

typedef enum mwi_order_method {
    MWI_ORDER_BEST,      /* minimum degree, where the build has libamd */
    MWI_ORDER_DISSECTION /* nested dissection alone */
} mwi_order_method;

/* Two permutations, each the inverse of the other. */
typedef struct mwi_order {
    const mwi_sparse *matrix;
    uint32_t *unknowns; /* in the order of elimination */
    uint32_t *places;
} mwi_order;

/* Places whose unknowns are joined only to each other and to unknowns whose places are final. So
 * parts can be ordered at the same time. */
typedef struct mwi_part {
    uint32_t begin, end;
} mwi_part;

static inline bool mwi_part_holds(mwi_part part, uint32_t place) {
    return place - part.begin < part.end - part.begin;
}

/* Fills both arrays. */
bool mwi_order_unknowns(mwi_job *job, const mwi_order *order, mwi_order_method method);

/* Puts the unknowns of `sorted`, which has the part's size, in the part's places. */
void mwi_order_assign(const mwi_order *order, mwi_part part, const uint32_t *sorted);

/* Reorders a part as two halves and then the unknowns that separate them. False if it has no
 * separator. Both scratch arrays have the matrix's size, and other parts may share them. */
bool mwi_bisect(const mwi_order *order, mwi_part part, uint32_t *queue, uint32_t *levels,
                mwi_part halves[2]);

/* mwi_factor_create, with a choice. */
mwi_factor *mwi_factor_create_by(mwi_job *job, const mwi_sparse *matrix, mwi_order_method method);

enum {
    MWI_MAX_PANEL_WIDTH = 64,
    MWI_BAND_HEIGHT = 256 /* rows of a panel that are worked on at once */
};

/* Its first `width` rows are its own columns: a triangle, with D in place of L's diagonal of ones.
 * The rest are full. Values are stored row after row. */
typedef struct mwi_panel {
    uint32_t width;
    uint32_t height;
    uint32_t *rows; /* rising places while factoring; afterwards, their unknowns */
    double *values;
} mwi_panel;

static inline size_t mwi_panel_offset(size_t width, size_t row) {
    const size_t in_triangle = mwi_min(row, width);
    return in_triangle * (in_triangle + 1) / 2 + (row - in_triangle) * width;
}

static inline double *mwi_panel_row(const mwi_panel *panel, size_t row) {
    return panel->values + mwi_panel_offset(panel->width, row);
}

struct mwi_factor {
    mwi_panel *panels; /* each subtree is a run that ends with its root */
    size_t panel_count;
    uint32_t *rows;
    size_t row_count;
    double *values;
};

/* The rows of panel `source` from `begin` to `end` are columns of the panel that it updates. */
typedef struct mwi_update {
    uint32_t source;
    uint32_t begin, end;
} mwi_update;

/* What is needed only while factoring. */
typedef struct mwi_elimination {
    mwi_factor *factor;
    mwi_order order;
    uint32_t *panel_at; /* by place */
    uint32_t *parents;  /* by panel; MW_NONE at a root */
    size_t *update_starts;
    mwi_update *updates; /* for each panel, in rising order of source */
} mwi_elimination;

/* Makes the panels, with their sizes and parents, and reorders so that each is a run of places. */
bool mwi_group_columns(mwi_job *job, mwi_elimination *e);

/* Gives the panels their rows, their updates and room for their values. */
bool mwi_find_pattern(mwi_job *job, mwi_elimination *e);

/* Needs the panels below it in the tree. With `shared` it uses all threads, for the same bits. */
void mwi_factor_panel(const mw_context *ctx, const mwi_elimination *e, size_t index, bool shared);

#endif
