/* Fitting a standard skeleton to a person. docs/humanoid-fit.md has the details. */
#ifndef MESHWRIGHT_FIT_H
#define MESHWRIGHT_FIT_H

#include "skeleton.h"

/* Bones that are named as in VRM 1.0, placed in what the default stage shows, for mw_scene_rig.
 * That must be one person in a T or an A pose, with Y up, facing +Z. Skinned meshes count in their
 * bind pose. Any other shape is MW_ERROR_ARGUMENT, and the message gives the reason. */
MW_API mw_skeleton *mw_skeleton_fit_humanoid(const mw_scene *scene, mw_error *err);

#endif
