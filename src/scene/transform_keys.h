/* From a node's matrices over time to the transforms and keys that glTF can hold. */
#ifndef MWI_SCENE_TRANSFORM_KEYS_H
#define MWI_SCENE_TRANSFORM_KEYS_H

#include "scene/scene.h"

/* Decomposes each matrix into `inner`. If any has shear it returns true, and each matrix is then
 * `outer` times `inner`, which takes two nodes. */
bool mwi_matrices_decompose(const mwi_matrix *matrices, size_t count, mw_transform *outer,
                            mw_transform *inner);

/* Puts a node at the first transform, and gives it keys for the others. Times rise from 0. */
bool mwi_clip_add_transforms(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_index node,
                             const double *times, const mw_transform *transforms, size_t count);

#endif
