/* Removing objects from a scene. Those that stay keep their order and are renumbered, in all that
 * refers to them too. Whatever a removal leaves unused goes with it, and so do the channels that
 * lose their targets. On failure the scene is as it was. docs/editing.md has the details. */
#ifndef MESHWRIGHT_REMOVE_H
#define MESHWRIGHT_REMOVE_H

#include "scene.h"

/* Removes `count` objects of one kind. The indices may be in any order, and may repeat.
 *
 * A node goes with all below it, and a joint's weight goes to its nearest kept ancestor. A stage
 * takes with it the nodes that no other needs, and an image the textures that have no other. */
MW_API mw_status mw_scene_remove(mw_scene *scene, mw_kind kind, const mw_index *indices,
                                 size_t count, mw_error *err);

/* The same for the objects whose names match a list of globs, such as "*Sword*,Cape". A glob that
 * matches nothing is an error. */
MW_API mw_status mw_scene_remove_named(mw_scene *scene, mw_kind kind, const char *globs,
                                       mw_error *err);

#endif
