/* Painting weights, with undo. docs/rigging.md has the formulas. */
#ifndef MESHWRIGHT_BRUSH_H
#define MESHWRIGHT_BRUSH_H

#include "weights.h"

typedef struct mw_brush mw_brush;

typedef struct mw_brush_opts {
    size_t size;

    /* Past this the oldest strokes are forgotten, but never the newest. Default 64 MiB. */
    size_t history_bytes;
} mw_brush_opts;

MW_API void mw_brush_opts_init(mw_brush_opts *opts, size_t size);

/* Each blends the bone's weight towards something. */
typedef enum mw_dab_mode {
    MW_DAB_ADD,      /* 1 */
    MW_DAB_SUBTRACT, /* 0 */
    MW_DAB_SET,      /* the dab's value */
    MW_DAB_SMOOTH    /* the mean of the neighbours, as they were before the dab */
} mw_dab_mode;

/* Fixed. At a distance d within the radius r, it blends by (1 - d² ÷ r²)² × strength. */
typedef struct mw_dab {
    double center[3];
    double radius;
    double strength; /* from 0 to 1 */
    double value;    /* from 0 to 1 */
    mw_index bone;
    mw_dab_mode mode;
} mw_dab;

/* A brush over `count` meshes in one frame, each with weights of its own that number the bones
 * alike. Vertices at one place, in any of the meshes, are painted as one point. The brush changes
 * the weights, which must outlive it; the meshes need not. Give it bones before the first dab. */
MW_API mw_brush *mw_brush_create(mw_context *ctx, mw_mesh *const *meshes,
                                 mw_weights *const *weights, size_t count,
                                 const mw_brush_opts *opts, mw_error *err);
MW_API void mw_brush_free(mw_brush *brush);

/* Either says which bones there are, and copies their parents; a root has MW_NONE. They may be
 * called again, as when a bone is added. */
MW_API mw_status mw_brush_set_skeleton(mw_brush *brush, const mw_skeleton *skeleton, mw_error *err);
MW_API mw_status mw_brush_set_parents(mw_brush *brush, const mw_index *parents, size_t count,
                                      mw_error *err);

/* Moves one mesh's vertices, for painting on a posed surface. Copies three numbers for each, as
 * mw_pose_read_vertices writes them. The points and the history stay as they are. */
MW_API mw_status mw_brush_set_positions(mw_brush *brush, size_t mesh, const double *positions,
                                        mw_error *err);

/* Every vertex that it touches sums to 1 afterwards. The first dab to change something begins a
 * stroke, and forgets the strokes that were undone. */
MW_API mw_status mw_brush_dab(mw_brush *brush, const mw_dab *dab, mw_error *err);
MW_API void mw_brush_end_stroke(mw_brush *brush);

/* Undoing ends the stroke, and gives the vertices that the last one changed the very weights that
 * they had before it. With no stroke to undo or redo, these change nothing. */
MW_API mw_status mw_brush_undo(mw_brush *brush, mw_error *err);
MW_API mw_status mw_brush_redo(mw_brush *brush, mw_error *err);
MW_API size_t mw_brush_undo_count(const mw_brush *brush);
MW_API size_t mw_brush_redo_count(const mw_brush *brush);

/* The vertices of one mesh that the last dab, undo or redo changed, each once and in no order. */
MW_API const mw_index *mw_brush_changed(const mw_brush *brush, size_t mesh, size_t *count);

#endif
