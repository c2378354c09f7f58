/* glTF wants a skin's joints under one root, in each scene that shows what they move. */
#ifndef MWI_FORMATS_GLTF_WRITE_SKIN_TREES_H
#define MWI_FORMATS_GLTF_WRITE_SKIN_TREES_H

#include "scene/nodes.h"

typedef struct mwi_trees {
    mwi_job *job;
    mw_scene *scene;
    mwi_indices tops; /* for each node, a way to the top of its tree, as in base/sets.h */
} mwi_trees;

/* The caller frees `tops`. Until mwi_trees_conform, the stages may list roots that are none. */
mwi_trees mwi_trees_begin(mwi_job *job, mw_scene *scene);

/* Puts all of the skin's trees under one new node that never moves. MW_NONE reports failure. */
mw_index mwi_trees_join(mwi_trees *trees, mw_index skin);

void mwi_trees_conform(mwi_trees *trees);

#endif
