/* Putting two models in one scene. docs/editing.md has the rules. */
#ifndef MESHWRIGHT_ADD_MODEL_H
#define MESHWRIGHT_ADD_MODEL_H

#include "scene.h"

/* Adds every object of `other`, which shares the context and may be freed afterwards. They follow
 * the scene's own, whose indices stay. The default stages become one, and so do variants of one
 * name. Meshes, keys and images are shared, not copied. */
MW_API mw_status mw_scene_add_model(mw_scene *scene, const mw_scene *other, mw_error *err);

#endif
