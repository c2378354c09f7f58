/* Painting the weights of a whole scene, on its posed surface. Bones are nodes here, and a dab
 * reaches every mesh whose skin has its bone. brush.h paints meshes that are in no scene. */
#ifndef MESHWRIGHT_PAINTER_H
#define MESHWRIGHT_PAINTER_H

#include "brush.h"
#include "pose.h"

typedef struct mw_painter mw_painter;

/* It copies the scene's weights, and the scene need not outlive it. */
MW_API mw_painter *mw_painter_create(const mw_scene *scene, mw_error *err);
MW_API void mw_painter_free(mw_painter *painter);

/* Dabs land on this pose, of the scene or of a copy that differs only in weights. It is borrowed
 * until the next is set; set it again when it has changed. NULL, the default, is the stored pose.
 */
MW_API void mw_painter_set_pose(mw_painter *painter, const mw_pose *pose);

/* Applies the dabs in order, as part of the current stroke. Their centres are in the world, and
 * their `bone` is a node. Dabs before one that fails stay applied. */
MW_API mw_status mw_painter_paint(mw_painter *painter, const mw_dab *dabs, size_t count,
                                  mw_error *err);

/* Whether any weight has changed since the last stroke ended. */
MW_API bool mw_painter_has_stroke(const mw_painter *painter);

/* Ends the stroke, and stores the weights of the meshes that it changed in `scene`, which is the
 * painter's scene or a copy. A vertex keeps no more influences than its mesh had room for. Nodes
 * that share a geometry share its weights, so the last of them decides. */
MW_API mw_status mw_painter_end_stroke(mw_painter *painter, mw_scene *scene, mw_error *err);

/* A record of one skinned mesh: a part of a node's geometry. */
typedef struct mw_painter_part {
    mw_index node;
    size_t part;
    const mw_weights *weights; /* as painted so far */
    const mw_index *changed;   /* the vertices that the last mw_painter_paint changed, ascending */
    size_t changed_count;
} mw_painter_part;

/* The parts come skin by skin. NULL past the end. */
MW_API const mw_painter_part *mw_painter_part_at(const mw_painter *painter, size_t index);

/* The bone that stands for a node in that part's weights, or MW_NONE if its skin has none. */
MW_API mw_index mw_painter_find_bone(const mw_painter *painter, size_t index, mw_index node);

#endif
