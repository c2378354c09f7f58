/* Passes that make a scene valid glTF. They edit the writer's own copy of the scene. The rules that
 * concern one array at a time are in roles.h. */
#ifndef MWI_FORMATS_GLTF_CONFORM_H
#define MWI_FORMATS_GLTF_CONFORM_H

#include "formats/gltf/vocabulary.h"
#include "scene/nodes.h"
#include "scene/remove.h"

bool mwi_gltf_conform(mwi_job *job, mw_scene *scene);

/* Those of its passes that are in other files. */
bool mwi_gltf_conform_textures(mwi_job *job, mw_scene *scene);
bool mwi_gltf_conform_skins(mwi_job *job, mw_scene *scene);
bool mwi_gltf_recentre(mwi_job *job, mw_scene *scene);
bool mwi_gltf_anchor(mwi_job *job, mw_scene *scene);

/* Replaces the part's mesh by a copy that may be edited, and returns that. NULL on failure. */
mw_mesh *mwi_gltf_edit_part(mwi_job *job, mw_part *part);

/* Adds a child that shows `geometry` with the node's morph weights and their animation. */
mw_index mwi_gltf_add_mesh_child(mwi_job *job, mw_scene *scene, mw_index node, mw_index geometry);

/* The transform that restores a geometry's positions after recentring or quantization: each old
 * position is `offset` plus `scale` times the new. */
typedef struct mwi_reframing {
    mwi_vec3 offset;
    double scale;
    bool needed;
} mwi_reframing;

/* Folds each geometry's transform into the nodes or the skins that show it. The geometries of one
 * skin must have the same transform. If anything else depends on a node's transform, or with
 * `spare_named` if it has a name or extras, its geometry moves to a new child node. */
bool mwi_gltf_reframe(mwi_job *job, mw_scene *scene, const mwi_reframing *frames, bool spare_named);

/* The trees of the node hierarchy, for giving each skin's joints a common root. */

typedef struct mwi_trees {
    mwi_job *job;
    mw_scene *scene;
    mwi_indices tops; /* a union-find forest (base/sets.h) that leads to each node's root */
} mwi_trees;

/* The caller frees `tops`. Until mwi_trees_conform, an mw_stage may list roots that have a
 * parent. */
mwi_trees mwi_trees_begin(mwi_job *job, mw_scene *scene);

/* Puts all of the skin's trees under one new node that never moves. MW_NONE reports failure. */
mw_index mwi_trees_join(mwi_trees *trees, mw_index skin);

void mwi_trees_conform(mwi_trees *trees);

#endif
